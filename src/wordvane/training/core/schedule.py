"""The order of a run's work.

An epoch is cut into chunks, each of which takes a kernel some milliseconds, and these come in random order. Chunks
that are trained side by side make up a round.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wordvane.training.core.plan import TrainingPlan, ceil_div
from wordvane.training.core.state import TrainState

# Gives one epoch's rounds, each as the ranges of positions of its chunks.
EpochOrder = Callable[[np.random.Generator], Iterable[Sequence[range]]]


class Chunk(NamedTuple):
    """The positions from `start` up to `stop` of one epoch. The default is an empty chunk."""

    start: int = 0
    stop: int = 0
    learning_rates: tuple[float, float] = (0.0, 0.0)  # at its start and at its end
    seed: int = 0  # the same for all chunks of an epoch
    epoch: int = 0

    @property
    def size(self) -> int:
        """The number of its positions."""
        return self.stop - self.start


def shuffled_chunks(positions: int, chunk_size: int, chunks_per_round: int = 1) -> EpochOrder:
    """The usual order of an epoch: chunks of equal size, shuffled anew each time."""

    def rounds(random: np.random.Generator) -> Iterator[list[range]]:
        starts = chunk_size * random.permutation(ceil_div(positions, chunk_size))
        for first in range(0, len(starts), chunks_per_round):
            round_starts = starts[first : first + chunks_per_round].tolist()
            yield [range(start, min(start + chunk_size, positions)) for start in round_starts]

    return rounds


class Schedule:
    """The rounds of a whole run. They follow from the seed alone, so a resumed run finds its place by counting."""

    def __init__(self, plan: TrainingPlan, order: EpochOrder, random: np.random.Generator) -> None:
        self._rounds = enumerate(_all_rounds(plan, order, random))

    def rounds(self, state: TrainState, pause: threading.Event) -> Iterator[list[Chunk]]:
        """The rounds that are left, until `pause` is set. Each is counted in `state` as it is handed out.

        It gives at least one, so that a run which is paused again and again still gets on.
        """
        for number, chunks in self._rounds:
            if number >= state.rounds:
                state.rounds += 1
                yield chunks
                if pause.is_set():
                    return


def _all_rounds(plan: TrainingPlan, order: EpochOrder, random: np.random.Generator) -> Iterator[list[Chunk]]:
    done = 0
    for epoch in range(plan.epochs):
        seed = int(random.integers(2**62))
        for spans in order(random):
            chunks = []
            for span in spans:
                learning_rates = (plan.learning_rate_at(done), plan.learning_rate_at(done + len(span)))
                chunks.append(Chunk(span.start, span.stop, learning_rates, seed, epoch))
                done += len(span)
            yield chunks
