"""GloVe on deterministic threads: a round trains blocks of the matrix that share no vector, so it needs no copies."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import product

import numpy as np
from numpy.typing import NDArray

from wordvane.training.core.job import Job
from wordvane.training.core.plan import TrainingPlan
from wordvane.training.core.schedule import Chunk, Schedule
from wordvane.training.core.state import LossStats
from wordvane.training.engines.lockstep import LockstepEngine
from wordvane.training.glove.cells import StoredCells, store_cells
from wordvane.training.glove.partitions import round_robin
from wordvane.training.glove.settings import GloVe
from wordvane.training.glove.tables import GloVeTables

_MAX_PARTITIONS = 32
_MIN_CELLS_PER_BLOCK = 4_000  # that a block should be able to hold; fewer would not repay handing it to a thread
_CHUNK_WORK = 1e7  # cells × dim, about 5 ms


def prepare(
    settings: GloVe, job: Job, seen: NDArray[np.bool_], cleanup: ExitStack
) -> tuple[GloVeTables, TrainingPlan, LockstepEngine]:
    """Count the cells, and set up the tables and the engine that trains them."""
    counter = job.counter(settings, triangle=True)
    partitions = _count_partitions(counter.max_cells)
    stored = store_cells(counter, settings, job, partitions=partitions, seen=seen, cleanup=cleanup)
    tables = GloVeTables.initialize(len(seen), settings, job.random)
    with job.reporting_compilation():
        engine = GloVeLockstepEngine(stored, tables, settings, job, partitions)
    return tables, engine.plan, engine


def _count_partitions(max_cells: int) -> int:
    """An even number of partitions, for a matrix of up to so many cells."""
    max_blocks = max_cells / _MIN_CELLS_PER_BLOCK
    return max(2, min(_MAX_PARTITIONS, 2 * int(max_blocks**0.5 / 2)))


class GloVeLockstepEngine(LockstepEngine):
    """Trains the blocks by a round-robin schedule.

    The cells are stored band after band, so a block lies in one range for each band. A block is trained in several
    chunks, each of which takes the same share of every range.
    """

    def __init__(self, stored: StoredCells, tables: GloVeTables, settings: GloVe, job: Job, partitions: int) -> None:
        self._cells = stored.cells
        self._bounds = stored.bounds
        self._tables = tables
        self._settings = settings
        largest_block = np.diff(stored.bounds).sum(axis=0).max()
        self._chunks_per_block = max(2, int(largest_block * settings.dim / _CHUNK_WORK))

        # A schedule speaks of positions, so each chunk is given a range of them, and is known by where that starts.
        self._rounds: list[list[range]] = []
        self._chunk_at: dict[int, tuple[int, int]] = {}  # its block, and its number in the block
        position = 0
        for pairs, number in product(round_robin(partitions), range(self._chunks_per_block)):
            spans = []
            for block in (a * partitions + b for a, b in pairs):
                size = int(np.diff(self._ranges(block, number)).sum())
                if size:
                    spans.append(range(position, position + size))
                    self._chunk_at[position] = (block, number)
                    position += size
            self._rounds.append(spans)

        plan = stored.totals.plan(settings)
        schedule = Schedule(plan, self._shuffled_rounds, job.random)
        super().__init__(plan, schedule, threads=min(job.threads, partitions // 2))
        tables.fit_cells(self._cells[:0], settings, 0)  # compiles the kernel, or loads it, on the caller's thread

    def _shuffled_rounds(self, random: np.random.Generator) -> Iterator[list[range]]:
        return (self._rounds[number] for number in random.permutation(len(self._rounds)))

    def _ranges(self, block: int, number: int) -> NDArray[np.int64]:
        """(bands, 2): where the cells of a block's chunk of that number start and stop, in each band."""
        bounds = self._bounds[:, block]
        return np.asarray(bounds[:, :1] + np.diff(bounds) * np.array([number, number + 1]) // self._chunks_per_block)

    def train_chunk(self, rank: int, chunk: Chunk) -> LossStats:
        """Train one chunk of a block, with its bands in random order."""
        ranges = self._ranges(*self._chunk_at[chunk.start])
        random = np.random.default_rng([chunk.seed, chunk.start])
        cells = self._cells.gather(random.permutation(ranges))
        return self._tables.fit_cells(cells, self._settings, chunk.learning_rates[0])
