"""Word2vec on threads that race. They would pass the commonest rows from core to core all the time, so each trains its
own copies of those, which lie after the words' rows."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels import word2vec as kernels
from wordvane.training.core.loop import Chunk, LossStats
from wordvane.training.engines.hogwild import Worker
from wordvane.training.word2vec.plan import Word2VecPlan, Workspace

_HOT_ROWS, _HOT_VISITS = 256, 5_000

Watch = Callable[[NDArray[np.int32], NDArray[np.int32]], object]  # takes a chunk's centre words and noise words


def spare_rows(steps: Word2VecPlan, threads: int) -> int:
    """A row is hot if one thread's share of its visits is enough to learn it."""
    often = int(np.count_nonzero(steps.visits * steps.recipe.epochs >= _HOT_VISITS * threads))
    return 2 * threads * min(_HOT_ROWS, often) if threads > 1 else 0


def hogwild_worker(
    steps: Word2VecPlan,
    ids: NDArray[np.int32],
    inputs: NDArray[np.float32],
    outputs: NDArray[np.float32],
    thread: int,
    threads: int,
    watch: Watch | None = None,
) -> Worker:
    hot, workspace = (len(inputs) - steps.words) // (2 * threads), Workspace(steps, ids)
    tables = kernels.TableViews(inputs, outputs, steps.words, steps.recipe.dim, hot, steps.words + 2 * hot * thread)
    # Each copy of a hot row gets all the way to its optimum between merges, so whole changes would overshoot.
    share = 1 / (threads - 0.5)

    def merge(share: float) -> None:
        for table in (inputs, outputs):
            kernels.merge_hot_rows(table, hot, tables.shift, share)

    def train(chunk: Chunk) -> LossStats:
        centres, noise = workspace.plan(chunk)
        if watch:
            watch(workspace.windows.words[centres.first : centres.last], noise)
        merge(0.0)
        loss_stats = workspace.train(centres, tables, steps.paths)
        merge(share)
        return loss_stats

    return train
