"""Word2vec on lock-free threads.

All threads update the rows of the commonest words, the hot rows, so the cores would pass those to and fro all the
time. Instead each thread trains private copies of them, and merges these after every chunk. A table is laid out as:

    the words' rows | thread 0's copies | their values at the last merge | thread 1's copies | ...
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels import word2vec as kernels
from wordvane.training.core.job import Job
from wordvane.training.core.schedule import Chunk, Schedule, shuffled_chunks
from wordvane.training.core.state import LossStats
from wordvane.training.engines.hogwild import HogwildEngine, Worker
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.tables import WordTables
from wordvane.training.word2vec.workspace import Workspace

_MAX_HOT_ROWS = 256  # more are no faster, and analogies fall
_MIN_HOT_VISITS = 5_000  # by each thread in a run: enough for it to learn the row alone

OnSample = Callable[[NDArray[np.int32], NDArray[np.int32]], object]  # takes a chunk's centre words and noise words


def prepare(
    plan: Word2VecPlan, job: Job, tables_class: type[WordTables] = WordTables
) -> tuple[WordTables, HogwildEngine]:
    """Set up the tables, and the engine that trains them."""
    threads = min(job.threads, plan.chunks_per_epoch)
    tables = tables_class(plan, job, spare_rows(plan, threads), syncs_per_epoch=plan.chunks_per_epoch / threads)
    workers = [
        make_worker(plan, job.corpus.ids, tables.inputs, tables.outputs, thread=thread, threads=threads)
        for thread in range(threads)
    ]
    schedule = Schedule(plan, shuffled_chunks(plan.positions, plan.chunk_size), job.random)
    return tables, HogwildEngine(plan, schedule, workers, after_chunk=tables.sync)


def spare_rows(plan: Word2VecPlan, threads: int) -> int:
    """How many rows a table needs after the words' rows, for all threads' copies of the hot rows."""
    if threads == 1:
        return 0
    common_words = int(np.count_nonzero(plan.visits * plan.epochs >= _MIN_HOT_VISITS * threads))
    return 2 * threads * min(_MAX_HOT_ROWS, common_words)


def make_worker(
    plan: Word2VecPlan,
    ids: NDArray[np.int32],
    inputs: NDArray[np.float32],
    outputs: NDArray[np.float32],
    *,
    thread: int,
    threads: int,
    on_sample: OnSample | None = None,
) -> Worker:
    """The function with which one thread trains a chunk of `ids`. The tables must have their `spare_rows`."""
    workspace = Workspace(plan, ids)
    hot_rows = (len(inputs) - plan.words) // (2 * threads)
    first_copy = plan.words + 2 * hot_rows * thread
    views = kernels.TableViews(inputs, outputs, plan.words, plan.settings.dim, hot_rows, first_copy)
    # Each copy of a hot row gets all the way to its optimum between merges, so adding whole changes would overshoot.
    share_to_merge = 1 / (threads - 0.5)

    def merge_hot_rows(share: float) -> None:
        for table in (inputs, outputs):
            kernels.merge_hot_rows(table, hot_rows, first_copy, share)

    def train_chunk(chunk: Chunk) -> LossStats:
        centres, noise = workspace.sample(chunk)
        if on_sample:
            on_sample(workspace.windows.words[centres.first : centres.last], noise)
        merge_hot_rows(0.0)  # only brings the copies up to date
        stats = workspace.train(centres, views, plan.paths)
        merge_hot_rows(share_to_merge)
        return stats

    return train_chunk
