"""Word2vec on a cluster, as the client sees it: it submits the tasks of `local_sgd.py`, round after round."""

from itertools import pairwise
from operator import getitem

import numpy as np

from wordvane.training.core.job import Job
from wordvane.training.core.row_sample import sample_rows
from wordvane.training.engines.dask.engine import DaskEngine
from wordvane.training.engines.dask.sharded_corpus import ShardedCorpus
from wordvane.training.engines.dask.tasks import Task, identity
from wordvane.training.engines.dask.waiting import OnWait
from wordvane.training.word2vec.curvature import Curvature
from wordvane.training.word2vec.dask.local_sgd import Replica, RunContext, apply_updates, merge_updates, train_shard
from wordvane.training.word2vec.dask.schedule import plan_rounds
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.rebalance import rebalance
from wordvane.training.word2vec.tables import WordTables


def prepare(plan: Word2VecPlan, job: Job, tables_class: type[Replica] = Replica) -> tuple[WordTables, DaskEngine]:
    """Set up the tables, and the engine that trains them."""
    assert isinstance(job.corpus, ShardedCorpus)
    job.corpus.identify(job.checkpoints)
    # The syncs are given as they would be on one thread, so that the tables start as they do there.
    tables = tables_class(plan, job, spare_rows=0, syncs_per_epoch=plan.chunks_per_epoch)
    return tables, Word2VecDaskEngine(plan, tables, job.corpus, job.draw_seed())


class Word2VecDaskEngine(DaskEngine):
    """Trains by local SGD. Its remote tables are one replica for each rank."""

    plan: Word2VecPlan

    def __init__(self, plan: Word2VecPlan, tables: Replica, corpus: ShardedCorpus, seed: int) -> None:
        self._schedule = plan_rounds(plan.total_positions, corpus.workers)
        super().__init__(corpus.group, plan, rounds=len(self._schedule))
        self._tables = tables
        self._shards = corpus.shards
        row_edges = np.linspace(0, plan.words, corpus.workers + 1, dtype=int).tolist()
        self._row_ranges = [range(start, stop) for start, stop in pairwise(row_edges)]
        self._context = self.group.submit(0, identity, RunContext(plan, Curvature(plan), self._row_ranges, seed))

    def send_tables(self) -> list[Task]:
        """Put the tables on the first rank's worker, from which the others copy them."""
        replica = self.group.submit(0, identity, self._tables)
        return [replica for _ in self.group.ranks]

    def submit_round(self, remote_tables: list[Task], number: int) -> tuple[list[Task], list[Task]]:
        """Submit a round's training, merging and updating. Return the new replicas, and each rank's statistics."""
        group = self.group
        round_ = self._schedule[number]
        trained = [
            group.submit(rank, train_shard, self._context, replica, shard, round_, rank, group.threads(rank))
            for rank, replica, shard in zip(group.ranks, remote_tables, self._shards, strict=True)
        ]

        # Each item of a result becomes a task of its own, so that a rank is sent only the updates that it merges.
        updates = []  # by the rank that has trained, and then by the rank that is to merge
        stats = []
        for rank, result in enumerate(trained):
            updates.append([group.submit(rank, getitem, result, receiver) for receiver in group.ranks])
            stats.append(group.submit(rank, getitem, result, -1))

        merged_updates = [
            group.submit(rank, merge_updates, rows, group.threads(rank), *(sent[rank] for sent in updates))
            for rank, rows in enumerate(self._row_ranges)
        ]
        replicas = [
            group.submit(rank, apply_updates, replica, group.threads(rank), *merged_updates)
            for rank, replica in enumerate(remote_tables)
        ]
        return replicas, stats

    def fetch_tables(self, remote_tables: list[Task], on_wait: OnWait) -> None:
        """Copy the first rank's replica, which equals all others."""
        arrays_task = self.group.submit(0, type(self._tables).arrays, remote_tables[0])
        [fetched] = self.group.gather([arrays_task], on_wait)
        for name, array in self._tables.arrays().items():
            np.copyto(array, fetched[name])

    def finish(self) -> None:
        """Rebalance the tables' means if they need it. Only negative sampling gives the tables long means."""
        tables = self._tables
        if self.plan.negatives and tables.needs_rebalancing(len(self.group)):
            sample = sample_rows(self.plan.visits)
            rebalance(tables.inputs, tables.outputs, sample, tables.input_parts(), is_final=True)
