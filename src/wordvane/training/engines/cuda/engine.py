"""The GPU's engine: the tables are mirrored on the device, and the host prepares each round while the last one runs."""

import threading
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from wordvane.kernels.gpu.shapes import STEP_STATS, ParamState, Tensor
from wordvane.training.core import padded
from wordvane.training.core.plan import TrainingPlan
from wordvane.training.core.schedule import Chunk, Schedule
from wordvane.training.core.state import LossStats, TrainState
from wordvane.training.engines.cuda.device import Device

STEPS_PER_ROUND = 16  # roughly
_MIN_STEPS = 2_000  # in a run. A short one gets smaller batches
_EARLY_STEPS = 64  # the first of a run, in each of which the tables change beyond recognition
_OTHER_NUMBERS_PER_WORD = 8  # GloVe's biases and AdaGrad sums, or word2vec's tables for sampling


def choose_batch_size(examples: float, *, multiple_of: int, max_size: int) -> int:
    """The size of a batch, for a run of so many examples."""
    multiples = max(1, examples // _MIN_STEPS // multiple_of)
    return int(min(max_size, multiples * multiple_of))


def new_param_state(table: Tensor, adagrad_state: Tensor = None) -> ParamState:
    """The table, with changes and step statistics of zeros."""
    return ParamState(
        table=table,
        changes=torch.zeros_like(table),
        step_stats=table.new_zeros((len(table), STEP_STATS)),
        adagrad_state=adagrad_state,
    )


def param_bytes(words: int, dim: int) -> int:
    """The bytes that a model takes on the device: two tables, each with its changes and its step statistics."""
    return padded.table_bytes(4 * words, dim) + 4 * words * (2 * STEP_STATS + _OTHER_NUMBERS_PER_WORD)


class _QueuedRound(NamedTuple):
    """A round that the device may still be working on."""

    epoch: int
    positions: int
    loss_stats: Tensor


class CudaEngine(ABC):
    """The `Engine` of a GPU. A method gets its tables from `mirror`, and fills in `train_round`.

    A call to the device only queues work, and reading a result waits for all that is queued. So a round's loss is
    read only after the host has prepared the next round.
    """

    pauses_quickly = True
    threads = 1

    def __init__(self, device: Device, plan: TrainingPlan, schedule: Schedule) -> None:
        self.device = device
        self.plan = plan
        self._schedule = schedule
        self._mirrors: list[tuple[NDArray[np.float32], Tensor]] = []

    def upload(self, array: NDArray[Any]) -> Tensor:
        """A copy of the array on the device."""
        return torch.tensor(array, device=self.device.torch_device)

    def upload_async(self, array: NDArray[Any]) -> Tensor:
        """The array on the device, without waiting for the work that is queued there."""
        tensor = torch.from_numpy(array)
        if not self.device.is_cuda:
            return tensor
        return tensor.pin_memory().to(self.device.torch_device, non_blocking=True)

    def mirror(self, array: NDArray[np.float32]) -> Tensor:
        """A tensor that is copied from the array whenever training goes on, and back to it at each pause."""
        tensor = torch.empty(array.shape, dtype=torch.float32, device=self.device.torch_device)
        self._mirrors.append((array, tensor))
        return tensor

    def load_round(self, chunks: list[Chunk]) -> Tensor | None:
        """Send a round's data to the device, if they are not there already. The round before is still running."""
        return None

    @abstractmethod
    def train_round(self, chunks: list[Chunk], data: Tensor | None, is_early: bool) -> Tensor:
        """Queue a round's steps, and return (n, 2): the examples and the loss of each of n parts of its work.

        Args:
            chunks: The round.
            data: What `load_round` gave.
            is_early: Whether the tables still change so fast that their moments must be measured at every step, and
                not only at the round's first.
        """

    def end_round(self, done_before: int, done_after: int) -> None:  # noqa: B027
        """Queue what falls due between those two positions of the run."""

    def advance(self, state: TrainState, pause: threading.Event, abandon: threading.Event) -> None:
        """Train until the run ends or `pause` is set."""
        with self.device.as_current():
            for array, tensor in self._mirrors:
                tensor.copy_(torch.from_numpy(array))
            self._train_rounds(state, pause)
            for array, tensor in self._mirrors:
                torch.from_numpy(array).copy_(tensor)

    def _train_rounds(self, state: TrainState, pause: threading.Event) -> None:
        queued = None
        for chunks in self._schedule.rounds(state, pause):
            data = self.load_round(chunks)
            positions = sum(chunk.size for chunk in chunks)
            if queued:
                self._record(queued, state)
            is_early = state.rounds * STEPS_PER_ROUND <= _EARLY_STEPS
            queued = _QueuedRound(chunks[0].epoch, positions, self.train_round(chunks, data, is_early))
            self.end_round(state.done, state.done + positions)
        if queued:
            self._record(queued, state)

    def _record(self, queued: _QueuedRound, state: TrainState) -> None:
        """Wait for the device to finish the round, and count it as trained."""
        examples, loss = queued.loss_stats.sum(0, dtype=torch.float64).tolist()
        stats = LossStats(examples=round(examples), measured=round(examples), loss=loss)
        state.record(self.plan, queued.epoch, queued.positions, stats)
