"""The training loop: epochs of short stretches in random order, on threads that share the tables without locks.

It owns the rate, the loss history, progress and stopping. A method supplies the work.
"""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from wordvane.errors import TrainingError
from wordvane.kernels.jit import when_compiling
from wordvane.progress import OnProgress, Progress

_REPORT_EVERY = 0.1  # seconds
_LAST_RATE = 1e-4  # as a share of the first


class Stretch(NamedTuple):
    """Positions start to stop of an epoch, to be trained at a rate that falls from rates[0] to rates[1]."""

    start: int
    stop: int
    rates: tuple[float, float]
    seed: int  # the same for the whole epoch


class Tally(NamedTuple):
    examples: int
    measured: int  # the examples whose loss was computed
    loss: float  # their sum


class Trainer(Protocol):
    positions: int  # in one epoch
    tokens: int  # that those stand for
    unit: str  # what `tokens` counts
    stretch: int  # positions that take well under 100 ms
    untrained_loss: float

    def worker(self, thread: int) -> Callable[[Stretch], Tally]:
        """A function for one thread to train with. It owns its scratch space."""


@dataclass
class History:
    losses: list[float | None] = field(default_factory=list)  # None for an epoch without examples
    examples: int = 0


def diverged(reason: str, lr: float) -> TrainingError:
    return TrainingError(
        f"Training diverged: {reason}. The rate {lr:g} is too high for this corpus; try --lr {min(lr / 4, 0.05):g}."
    )


def require_bounded(tables: Iterable[NDArray[np.float32]], lr: float) -> None:
    if not all(-1e6 < table.min() <= table.max() < 1e6 for table in tables):  # NaN too
        raise diverged("some vectors blew up", lr)


def _schedule(
    trainer: Trainer, epochs: int, lr: float, final_lr: float, random: np.random.Generator
) -> Iterator[tuple[int, Stretch]]:
    done, total = 0, epochs * trainer.positions
    for epoch in range(epochs):
        seed = int(random.integers(2**62))
        for number in random.permutation(math.ceil(trainer.positions / trainer.stretch)):
            start = int(number) * trainer.stretch
            stop = min(start + trainer.stretch, trainer.positions)
            first, last = (lr + (final_lr - lr) * min(1 - _LAST_RATE, at / total) for at in (done, done + stop - start))
            done += stop - start
            yield epoch, Stretch(start, stop, (first, last), seed)


class _Run:
    """What the threads share, behind one lock."""

    def __init__(self, trainer: Trainer, lr: float, schedule: Iterator[tuple[int, Stretch]]) -> None:
        self.trainer, self.lr, self.history, self.done = trainer, lr, History(), 0
        self.stop, self._lock = threading.Event(), threading.Lock()
        self._schedule = schedule
        self._open_epochs: dict[int, tuple[int, int, float]] = {}  # positions done, examples measured, their loss

    def work(self, train: Callable[[Stretch], Tally]) -> None:
        while not self.stop.is_set():
            with self._lock:
                job = next(self._schedule, None)
            if job is None:
                return
            tally = train(job[1])
            if not tally.loss <= 1000 * max(1, self.trainer.untrained_loss) * tally.measured:  # NaN too
                raise diverged(f"the loss blew up in epoch {job[0] + 1}", self.lr)
            with self._lock:
                self._record(*job, tally)

    def _record(self, epoch: int, stretch: Stretch, tally: Tally) -> None:
        self.done += stretch.stop - stretch.start
        self.history.examples += tally.examples
        positions, measured, loss = self._open_epochs.get(epoch, (0, 0, 0.0))
        self._open_epochs[epoch] = (
            positions + stretch.stop - stretch.start,
            measured + tally.measured,
            loss + tally.loss,
        )
        while self._open_epochs.get(oldest := len(self.history.losses), (0,))[0] == self.trainer.positions:
            _, measured, loss = self._open_epochs.pop(oldest)
            self.history.losses.append(loss / measured if measured else None)


def run(
    trainer: Trainer,
    epochs: int,
    lr: float,
    threads: int,
    random: np.random.Generator,
    progress: OnProgress,
    final_lr: float = 0,
) -> History:
    """Train, calling `progress` from this thread. Any exception, Ctrl-C included, stops the others and is passed on."""
    with when_compiling(lambda: progress(Progress("compiling"))):
        workers = [trainer.worker(thread) for thread in range(threads)]
    shared = _Run(trainer, lr, _schedule(trainer, epochs, lr, final_lr, random))

    def report() -> None:
        tokens = shared.done * trainer.tokens // trainer.positions
        progress(
            Progress("training", tokens, epochs * trainer.tokens, epochs, tuple(shared.history.losses), trainer.unit)
        )

    report()
    with ThreadPoolExecutor(threads, "wordvane") as pool:
        try:
            pending = {pool.submit(shared.work, worker) for worker in workers}
            while pending:
                finished, pending = wait(pending, _REPORT_EVERY, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                report()
        finally:
            shared.stop.set()
    if (shared.history.losses[-1] or 0) > 2 * trainer.untrained_loss:
        raise diverged(f"its last loss, {shared.history.losses[-1]:.3g}, is worse than an untrained model's", lr)
    return shared.history
