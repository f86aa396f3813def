"""GloVe in lockstep. Words fall into classes, and a block holds the cells between two of them.

Blocks that share no class share no vector, so a round trains several side by side, exactly as if they came in turn.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._io.spill import SpillingArray
from wordvane.training.core import loop
from wordvane.training.core.job import Job
from wordvane.training.core.loop import Chunk, LossStats, TrainingPlan
from wordvane.training.engines.lockstep import LockstepEngine
from wordvane.training.glove.tables import GloVeTables
from wordvane.training.recipe import GloVeRecipe

_CLASSES, _LEAST_BLOCK = 32, 4_000  # at most; cells that a block should be able to hold
_STRETCH_WORK = 1e7  # cells × dim, about 5 ms


def round_robin(classes: int) -> list[list[tuple[int, int]]]:
    """Rounds in which each of an even number of classes meets one other; and a last one, in which it meets itself."""
    last = classes - 1
    rounds = [
        [(last, turn), *(((turn + i) % last, (turn - i) % last) for i in range(1, classes // 2))]
        for turn in range(last)
    ]
    return [*([(max(pair), min(pair)) for pair in pairs] for pairs in rounds), [(one, one) for one in range(classes)]]


def classes_for(most_cells: int) -> int:
    return max(2, min(_CLASSES, 2 * int((most_cells / _LEAST_BLOCK) ** 0.5 / 2)))


class Blocks(LockstepEngine):
    """Cells are stored band after band, so a block lies in pieces. ends[band, a * classes + b] bounds one.

    A large block is trained in parts, each of which takes the same share of every piece.
    """

    def __init__(
        self,
        cells: SpillingArray,
        ends: NDArray[np.int64],
        tables: GloVeTables,
        course: TrainingPlan,
        recipe: GloVeRecipe,
        job: Job,
    ) -> None:
        self._cells, self._ends, self._tables, self._recipe = cells, ends, tables, recipe
        classes = round(ends.shape[1] ** 0.5)
        self._parts = max(2, int(np.diff(ends).sum(axis=0).max() * recipe.dim / _STRETCH_WORK))
        # The schedule speaks of positions, so each part of a block is given a range of them.
        self._rounds, self._starting_at, position = list[list[range]](), dict[int, tuple[int, int]](), 0
        for pairs, part in product(round_robin(classes), range(self._parts)):
            self._rounds.append([])
            for block in (a * classes + b for a, b in pairs):
                if size := int(np.diff(self._pieces(block, part)).sum()):
                    self._rounds[-1].append(range(position, position + size))
                    self._starting_at[position], position = (block, part), position + size
        super().__init__(course, loop.Schedule(course, self._cut, job.random), min(job.threads, classes // 2))
        tables.fit(cells[:0], recipe, 0)  # compiles, or loads from the cache, on the caller's thread

    def _cut(self, random: np.random.Generator) -> Iterator[list[range]]:
        return (self._rounds[number] for number in random.permutation(len(self._rounds)))

    def _pieces(self, block: int, part: int) -> NDArray[np.int64]:
        ends = self._ends[:, block]
        return np.asarray(ends[:, :1] + np.diff(ends) * np.array([part, part + 1]) // self._parts)

    def train_lane(self, lane: int, chunk: Chunk) -> LossStats:
        pieces = self._pieces(*self._starting_at[chunk.start])
        cells: NDArray[Any] = self._cells.gather(np.random.default_rng([chunk.seed, chunk.start]).permutation(pieces))
        return self._tables.fit(cells, self._recipe, chunk.rates[0])
