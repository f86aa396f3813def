"""Local SGD (McDonald et al. 2010; Stich 2019): the tasks that make up a round, which run on the workers.

Every rank holds a replica of the tables. In a round:

1. `train_shard`: each rank trains a copy of its replica on its own shard.
2. `merge_updates`: each rank merges all ranks' changes to one range of the rows.
3. `apply_updates`: each rank adds the merged changes of all ranges to its replica, so the replicas stay the same.

The last two are the reduce-scatter and the all-gather of an all-reduce. The papers average the replicas, which would
waste most of what a rare word has learnt on any one of them. Here the changes are summed and damped, as `curvature.py`
explains.
"""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from wordvane._util.parallel import ThreadPool, thread_pool
from wordvane.corpus.encoder import Ids
from wordvane.embeddings.search import Floats
from wordvane.kernels.merging import Damping, add_visits
from wordvane.training.core import padded
from wordvane.training.core.state import LossStats
from wordvane.training.engines.dask.engine import EpochStats
from wordvane.training.engines.dask.shards import Shard
from wordvane.training.engines.hogwild import run_hogwild
from wordvane.training.word2vec import hogwild
from wordvane.training.word2vec.curvature import Curvature, node_visits
from wordvane.training.word2vec.dask.changes import Changes, merge_changes
from wordvane.training.word2vec.dask.damping import FEW_WORKERS, combine_dampings
from wordvane.training.word2vec.dask.schedule import Round, chunks_of_round
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.tables import WordTables


class Replica(WordTables):
    """The tables on a cluster. A method that builds on word2vec overrides what it does differently there."""

    def end_round(self, input_visits: Floats, damping: Damping, pool: ThreadPool) -> None:
        """Do what must follow a round's merge. Only fastText has anything to do.

        Args:
            input_visits: (words,): how often each input row was visited in the round, on all ranks.
            damping: The damping with which the inputs' changes were merged.
            pool: The worker's threads.
        """

    def needs_rebalancing(self, workers: int) -> bool:
        """Return whether a run on so many workers lets the inputs' mean grow."""
        return workers > FEW_WORKERS

    def input_parts(self) -> list[Floats]:
        """Return the other tables that must be scaled whenever the inputs are."""
        return []


class RunContext(NamedTuple):
    """What `train_shard` needs in every round, and so is sent to the workers only once."""

    plan: Word2VecPlan
    curvature: Curvature
    row_ranges: list[range]  # the rows that each rank merges
    seed: int


class TableUpdate(NamedTuple):
    """The changes to some rows of one table, and the damping that suits that table."""

    changes: Changes
    damping: Damping


class Update(NamedTuple):
    """What was learnt in a round about one range of the rows, from one shard or from all."""

    inputs: TableUpdate
    outputs: TableUpdate


def train_shard(
    context: RunContext, replica: Replica, shard: Shard, round_: Round, rank: int, threads: int
) -> list[Update | list[EpochStats]]:
    """Train a copy of the replica for one round. Return an update for each range of rows, and then the statistics."""
    plan = context.plan
    ids = shard.ids()
    spare_rows = hogwild.spare_rows(plan, threads)
    with thread_pool(threads) as pool:
        inputs = padded.copy_table(replica.inputs, spare_rows, pool)
        outputs = padded.copy_table(replica.outputs, spare_rows, pool)

    visits = _VisitCounter(plan, context.curvature.noise_weight, threads)
    workers = [
        hogwild.make_worker(
            plan, ids, inputs, outputs, thread=thread, threads=threads, on_sample=partial(visits.add, thread)
        )
        for thread in range(threads)
    ]
    chunks = chunks_of_round(plan, round_, rank=rank, shard_size=len(ids), seed=context.seed)
    chunk_stats: list[EpochStats] = []
    run_hogwild(chunks, workers, lambda chunk, stats: chunk_stats.append(EpochStats(chunk.epoch, chunk.size, stats)))

    input_visits, output_visits = visits.totals()
    with thread_pool(threads) as pool:
        input_changes = Changes.between(replica.inputs, inputs, input_visits, plan.settings.dim, pool)
        output_changes = Changes.between(replica.outputs, outputs, output_visits, plan.settings.dim, pool)
    middle_of_round = round((round_.start + round_.stop) / 2 * plan.total_positions)
    input_damping, output_damping = context.curvature.measure(inputs, outputs, plan.learning_rate_at(middle_of_round))

    updates = [
        Update(
            inputs=TableUpdate(input_changes.within(rows), input_damping),
            outputs=TableUpdate(output_changes.within(rows), output_damping),
        )
        for rows in context.row_ranges
    ]
    return [*updates, _sum_by_epoch(chunk_stats)]


def merge_updates(rows: range, threads: int, *by_rank: Update) -> Update:
    """Merge what all ranks have learnt about one range of the rows."""

    def merge(updates: list[TableUpdate], pool: ThreadPool) -> TableUpdate:
        damping = combine_dampings([update.damping for update in updates])
        return TableUpdate(merge_changes([update.changes for update in updates], rows, damping, pool), damping)

    with thread_pool(threads) as pool:
        return Update(
            inputs=merge([update.inputs for update in by_rank], pool),
            outputs=merge([update.outputs for update in by_rank], pool),
        )


def apply_updates(replica: Replica, threads: int, *by_range: Update) -> Replica:
    """Return a copy of the replica, to which the merged updates of all ranges of the rows have been added."""
    input_visits = np.zeros(len(replica.inputs), np.float32)
    with thread_pool(threads) as pool:
        updated = replica.copy(pool)
        for inputs, outputs in by_range:
            inputs.changes.add_to(updated.inputs, pool)
            outputs.changes.add_to(updated.outputs, pool)
            input_visits[inputs.changes.rows] = inputs.changes.visits
        updated.end_round(input_visits, by_range[0].inputs.damping, pool)  # all ranges have the same damping
    return updated


class _VisitCounter:
    """Counts how often a rank visits each row in a round. Each thread has counts of its own, so none needs a lock."""

    def __init__(self, plan: Word2VecPlan, noise_weight: float, threads: int) -> None:
        self._plan = plan
        self._noise_weight = noise_weight
        self._as_token = np.zeros((threads, plan.words))
        self._as_noise = np.zeros((threads, plan.words))

    def add(self, thread: int, tokens: Ids, noise: Ids) -> None:
        """Count the tokens and the noise words of a chunk that the thread trains."""
        add_visits(self._as_token[thread], tokens, 1.0)
        add_visits(self._as_noise[thread], noise, self._noise_weight)

    def totals(self) -> tuple[Floats, Floats]:
        """Return the visits of each input row, and those of each output row."""
        plan = self._plan
        as_token = self._as_token.sum(axis=0, dtype=np.float32)
        if plan.paths:
            return as_token, node_visits(as_token, plan.paths, plan.words)
        as_noise = self._as_noise.sum(axis=0, dtype=np.float32)
        if not plan.negatives:
            as_noise += self._noise_weight  # the full softmax meets every word
        return as_token, as_token + as_noise


def _sum_by_epoch(chunk_stats: Iterable[EpochStats]) -> list[EpochStats]:
    """Add up the statistics of each epoch's chunks, and return the sums in the order of the epochs."""
    sums: dict[int, EpochStats] = {}
    for epoch, positions, stats in chunk_stats:
        so_far = sums.get(epoch, EpochStats(epoch, 0, LossStats(0, 0, 0.0)))
        sums[epoch] = EpochStats(epoch, so_far.positions + positions, so_far.stats.plus(stats))
    return [sums[epoch] for epoch in sorted(sums)]
