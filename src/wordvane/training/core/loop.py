"""The training loop: epochs of short chunks in random order.

It owns the rate, the loss history, progress, checkpoints and stopping. An engine supplies the work: threads that race,
lanes in lockstep, or a cluster.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from wordvane.errors import TrainingError
from wordvane.progress import OnProgress, Progress
from wordvane.training.core.checkpoints import Arrays, Checkpoints

_REPORT_EVERY = 0.1  # seconds
_LAST_RATE = 1e-4  # as a share of the first

Cut = Callable[[np.random.Generator], Iterable[Sequence[range]]]  # an epoch's positions, as rounds of chunks


class TrainingPlan(NamedTuple):
    epochs: int
    lr: float
    final_lr: float
    positions: int  # in one epoch
    tokens: int  # that those stand for
    unit: str  # what `tokens` counts
    untrained_loss: float

    @property
    def length(self) -> int:
        """The positions of the whole run."""
        return self.epochs * self.positions

    def rate(self, done: int) -> float:
        return self.lr + (self.final_lr - self.lr) * min(1 - _LAST_RATE, done / self.length)


class Chunk(NamedTuple):
    """Positions start to stop of an epoch, to be trained at a rate that falls from rates[0] to rates[1]."""

    start: int = 0
    stop: int = 0
    rates: tuple[float, float] = (0.0, 0.0)
    seed: int = 0  # the same for the whole epoch
    epoch: int = 0


class LossStats(NamedTuple):
    examples: int
    measured: int  # the examples whose loss was computed
    loss: float  # their sum

    def plus(self, other: "LossStats") -> "LossStats":
        return LossStats(self.examples + other.examples, self.measured + other.measured, self.loss + other.loss)


@dataclass
class TrainState:
    """How far a run has come. With the tables, it is all that a checkpoint needs."""

    rounds: int = 0
    done: int = 0  # positions
    examples: int = 0
    losses: list[float | None] = field(default_factory=list)  # None for an epoch without examples
    begun: list[list[Any]] = field(default_factory=list)  # for each later epoch: positions, examples measured, loss

    def fits(self, course: TrainingPlan) -> bool:
        """Whether its epochs, finished and begun, add up to the positions that are done."""
        in_epochs = len(self.losses) * course.positions + sum(positions for positions, *_ in self.begun)
        return self.done == in_epochs <= course.length

    def record(self, course: TrainingPlan, epoch: int, positions: int, loss_stats: LossStats) -> None:
        if not loss_stats.loss <= 1000 * max(1, course.untrained_loss) * loss_stats.measured:  # NaN too
            raise diverged(f"the loss blew up in epoch {epoch + 1}", course.lr)
        self.done, self.examples, place = (
            self.done + positions,
            self.examples + loss_stats.examples,
            epoch - len(self.losses),
        )
        self.begun += [[0, 0, 0.0] for _ in range(place + 1 - len(self.begun))]
        self.begun[place] = [a + b for a, b in zip(self.begun[place], (positions, *loss_stats[1:]), strict=True)]
        while self.begun and self.begun[0][0] == course.positions:
            _, measured, loss = self.begun.pop(0)
            self.losses.append(loss / measured if measured else None)


class Engine(Protocol):
    threads: int
    pauses_quickly: bool  # enough for Ctrl-C to wait, and keep a checkpoint

    def advance(self, train_state: TrainState, pause: threading.Event, abandon: threading.Event) -> None:
        """Train on from where the train_state stands, for a while or until `pause`. The tables then match the train_state.

        After `abandon`, they need not.
        """


def diverged(reason: str, lr: float) -> TrainingError:
    return TrainingError(
        f"Training diverged: {reason}. The rate {lr:g} is too high for this corpus; try --lr {min(lr / 4, 0.05):g}."
    )


def require_bounded(tables: Iterable[NDArray[np.float32]], lr: float) -> None:
    if not all(-1e6 < table.min() <= table.max() < 1e6 for table in tables):  # NaN too
        raise diverged("some vectors blew up", lr)


def shuffled(positions: int, chunk: int, lanes: int = 1) -> Cut:
    def cut(random: np.random.Generator) -> Iterator[list[range]]:
        starts = chunk * random.permutation(-(-positions // chunk))
        for first in range(0, len(starts), lanes):
            yield [range(start, min(start + chunk, positions)) for start in starts[first : first + lanes].tolist()]

    return cut


class Schedule:
    """The rounds of a whole run. They follow from the seed alone, so a resumed run finds its place by counting."""

    def __init__(self, course: TrainingPlan, cut: Cut, random: np.random.Generator) -> None:
        self._rounds = enumerate(self._all(course, cut, random))

    @staticmethod
    def _all(course: TrainingPlan, cut: Cut, random: np.random.Generator) -> Iterator[list[Chunk]]:
        done = 0
        for epoch in range(course.epochs):
            seed = int(random.integers(2**62))
            for spans in cut(random):
                chunks = []
                for span in spans:
                    rates, done = (course.rate(done), course.rate(done + len(span))), done + len(span)
                    chunks.append(Chunk(span.start, span.stop, rates, seed, epoch))
                yield chunks

    def rounds(self, train_state: TrainState, pause: threading.Event) -> Iterator[list[Chunk]]:
        """Each is counted as it is handed out. There is at least one, so that no pause can stall a run."""
        for number, chunks in self._rounds:
            if number >= train_state.rounds:
                train_state.rounds += 1
                yield chunks
                if pause.is_set():
                    return


def run(
    engine: Engine, course: TrainingPlan, arrays: Arrays, progress: OnProgress, checkpoints: Checkpoints
) -> TrainState:
    """Train `arrays`, calling `progress` from this thread. Any exception, Ctrl-C included, stops the engine."""
    train_state, total = TrainState(**checkpoints.restore(arrays)), course.length
    if not train_state.fits(course):
        raise checkpoints.misfit()
    pause, abandon = threading.Event(), threading.Event()

    def report() -> None:
        tokens, all_tokens = train_state.done * course.tokens // course.positions, course.epochs * course.tokens
        progress(Progress("training", tokens, all_tokens, course.epochs, tuple(train_state.losses), course.unit))

    report()
    with ThreadPoolExecutor(1, "wordvane") as pool:
        while train_state.done < total:
            pause.clear()
            advancing = None
            rounds_before = train_state.rounds
            try:
                advancing = pool.submit(engine.advance, train_state, pause, abandon)
                while wait([advancing], _REPORT_EVERY).not_done:
                    report()
                    if checkpoints.is_due():
                        pause.set()
                advancing.result()
                report()
            except BaseException:
                pause.set()
                if not engine.pauses_quickly:
                    abandon.set()
                elif advancing and checkpoints.is_worth_keeping() and not advancing.exception():
                    checkpoints.save(asdict(train_state), arrays)
                raise
            if train_state.rounds == rounds_before:  # every advance takes a round, unless the run has none left
                raise checkpoints.misfit()
            if train_state.done < total and checkpoints.is_due():
                checkpoints.save(asdict(train_state), arrays)
    if (train_state.losses[-1] or 0) > 2 * course.untrained_loss:
        raise diverged(f"its last loss, {train_state.losses[-1]:.3g}, is worse than an untrained model's", course.lr)
    return train_state
