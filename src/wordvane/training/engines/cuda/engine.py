"""What the GPU's engines share: tables that visit the card, and rounds that the host prepares ahead of it."""

import threading
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from wordvane.kernels.gpu.shapes import NOTES, ParamState, Tensor
from wordvane.training.core.plan import TrainingPlan
from wordvane.training.core.row_sample import SPREAD_DIRECTIONS, sample_rows
from wordvane.training.core.schedule import Chunk, Schedule
from wordvane.training.core.state import LossStats, TrainState
from wordvane.training.engines.cuda.device import Device

STEPS = 16  # in a round, roughly
_LEAST_STEPS = 2_000  # in a run. A short one gets smaller batches
_UNSETTLED = 64  # the first steps, in each of which the tables change beyond recognition


def batch_size(examples: float, unit: int, most: int) -> int:
    """For a run of so many: a multiple of `unit`."""
    return int(min(most, max(1, examples // _LEAST_STEPS // unit) * unit))


class CudaEngine:
    """A method fills in `stage` and `train_round`, and gets its tables from `visiting`."""

    pauses_quickly, threads = True, 1

    def __init__(self, card: Device, course: TrainingPlan, schedule: Schedule) -> None:
        self.card, self.course, self._schedule = card, course, schedule
        self._visitors: list[tuple[NDArray[Any], Tensor]] = []
        self.sides: list[ParamState] = []

    def put(self, array: NDArray[Any]) -> Tensor:
        return torch.tensor(array, device=self.card.device)

    def stream(self, array: NDArray[Any]) -> Tensor:
        """`put`, without waiting for the work that is queued on the card."""
        tensor = torch.from_numpy(array)
        return (
            tensor.pin_memory().to(self.card.device, non_blocking=True) if self.card.device.type == "cuda" else tensor
        )

    def visiting(self, array: NDArray[np.float32]) -> Tensor:
        """The card's copy, which is filled from the array whenever training goes on, and fills it at each pause."""
        self._visitors.append((array, torch.empty(array.shape, dtype=torch.float32, device=self.card.device)))
        return self._visitors[-1][1]

    def add_sides(self, sides: list[ParamState], weights: NDArray[Any], dim: int, pooled: int = 1) -> None:
        """Each is the other's partner, whose rows it meets by those weights; the second, as means of `pooled` rows."""
        self.sides, self._sample, self._pooled = sides, self.put(sample_rows(weights)), (1, pooled)
        self._directions, self._profiles = min(SPREAD_DIRECTIONS, dim, len(weights)), list[Tensor]()

    def profiles(self, step: int, is_early: bool) -> list[Tensor]:
        """For each side: its partners' mean direction, and the shares of their second moment along and across it."""
        if step == 0 or is_early:
            self._profiles = []
            for partner, pooled in zip(self.sides[::-1], self._pooled, strict=True):
                rows = partner.table[self._sample]
                direction = torch.nn.functional.normalize(rows.mean(0), dim=0)
                reaches = (rows * direction).sum(1)
                residues = rows - reaches[:, None] * direction
                along, rest = reaches.square().mean(), residues.square().sum(1).mean().clamp(min=1e-30)
                # Σλ² / Σλ is about the largest eigenvalue, where a few directions hold the rest.
                stiffest = ((residues @ residues.T).square().mean() / rest).maximum(rest / self._directions)
                shares = torch.stack([along, stiffest / pooled]) / (along + rest / pooled)
                self._profiles.append(torch.cat([direction, shares]))
        return self._profiles

    def stage(self, chunks: list[Chunk]) -> Any:
        """The host's part of a round, which it does while the card works on the last."""

    def train_round(self, chunks: list[Chunk], staged: Any, is_early: bool) -> Tensor:
        """Queue the round's steps. Gives (parts, 2): numbers of examples, and their losses."""
        raise NotImplementedError

    def after_round(self, before: int, after: int) -> None:
        """Queue what falls due between those positions of the run."""

    def advance(self, train_state: TrainState, pause: threading.Event, abandon: threading.Event) -> None:
        with self.card.in_use():
            for array, tensor in self._visitors:
                tensor.copy_(torch.from_numpy(array))
            self._train(train_state, pause)
            for array, tensor in self._visitors:
                torch.from_numpy(array).copy_(tensor)

    def _train(self, train_state: TrainState, pause: threading.Event) -> None:
        def record(epoch: int, size: int, tallies: Tensor) -> None:
            examples, loss = tallies.sum(0, dtype=torch.float64).tolist()  # waits for the card
            train_state.record(self.course, epoch, size, LossStats(round(examples), round(examples), loss))

        queued = None
        for chunks in self._schedule.rounds(train_state, pause):
            staged, size = self.stage(chunks), sum(one.stop - one.start for one in chunks)
            if queued:
                record(*queued)
            queued = chunks[0].epoch, size, self.train_round(chunks, staged, train_state.rounds * STEPS <= _UNSETTLED)
            self.after_round(train_state.done, train_state.done + size)
        if queued:
            record(*queued)


def side_of(table: Tensor, state: Tensor = None) -> ParamState:
    return ParamState(table, torch.zeros_like(table), table.new_zeros((len(table), NOTES)), state)
