"""GloVe on lock-free threads."""

from contextlib import ExitStack

import numpy as np
from numpy.typing import NDArray

from wordvane.training.core.job import Job
from wordvane.training.core.plan import TrainingPlan, ceil_div
from wordvane.training.core.schedule import Chunk, Schedule, shuffled_chunks
from wordvane.training.core.state import LossStats
from wordvane.training.engines.hogwild import HogwildEngine
from wordvane.training.glove.cells import store_cells
from wordvane.training.glove.settings import GloVe
from wordvane.training.glove.tables import GloVeTables

_MAX_CHUNK_SIZE = 8_192  # cells
_CHUNK_WORK = 8_192_000  # cells × dim


def chunk_size_for(settings: GloVe, cells: int) -> int:
    """The cells in a chunk. Chunks come in random order, so short ones keep the whole order close to a shuffle."""
    by_work = _CHUNK_WORK // settings.dim
    by_matrix = max(1_000, cells // 256)
    return max(1, min(_MAX_CHUNK_SIZE, by_work, by_matrix))


def prepare(
    settings: GloVe, job: Job, seen: NDArray[np.bool_], cleanup: ExitStack
) -> tuple[GloVeTables, TrainingPlan, HogwildEngine]:
    """Count the cells, and set up the tables and the engine that trains them."""
    counter = job.counter(settings, triangle=True)
    cells, _, totals = store_cells(counter, settings, job, partitions=0, seen=seen, cleanup=cleanup)
    tables = GloVeTables.initialize(len(seen), settings, job.random)
    plan = totals.plan(settings)

    def train_chunk(chunk: Chunk) -> LossStats:
        return tables.fit_cells(cells[chunk.start : chunk.stop], settings, chunk.learning_rates[0])

    chunk_size = chunk_size_for(settings, len(cells))
    threads = min(job.threads, ceil_div(len(cells), chunk_size))
    schedule = Schedule(plan, shuffled_chunks(len(cells), chunk_size), job.random)
    with job.reporting_compilation():
        return tables, plan, HogwildEngine(plan, schedule, [train_chunk] * threads)
