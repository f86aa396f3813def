"""GloVe on a cluster, by stratified SGD (Gemulla et al. 2011).

The cells stay on their workers, and the tables travel, cut up by the partitions of the words. A round trains one of the
strata that `strata.py` describes: each rank fits the cells between two partitions, and passes their vectors on. No
vector is trained in two places at once, so nothing needs merging.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack
from functools import reduce
from operator import getitem
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.counter import empty_matrix_error
from wordvane.training.core import padded
from wordvane.training.core.job import Job
from wordvane.training.core.plan import TrainingPlan
from wordvane.training.core.schedule import Chunk, Schedule
from wordvane.training.core.state import LossStats, TrainState
from wordvane.training.engines.dask.engine import DaskEngine, EpochStats
from wordvane.training.engines.dask.sharded_corpus import ShardedCorpus
from wordvane.training.engines.dask.tasks import Task
from wordvane.training.engines.dask.waiting import OnWait
from wordvane.training.engines.dask.worker_group import WorkerGroup
from wordvane.training.engines.hogwild import run_hogwild
from wordvane.training.glove.cells import CellTotals
from wordvane.training.glove.dask.cells import RankCells, count_cells
from wordvane.training.glove.dask.strata import Strata
from wordvane.training.glove.hogwild import chunk_size_for
from wordvane.training.glove.settings import GloVe
from wordvane.training.glove.tables import GloVeTables


def prepare(
    settings: GloVe, job: Job, seen: NDArray[np.bool_], cleanup: ExitStack
) -> tuple[GloVeTables, TrainingPlan, DaskEngine]:
    """Count the cells on the workers, and set up the tables and the engine that trains them."""
    corpus = job.corpus
    assert isinstance(corpus, ShardedCorpus)
    corpus.identify(job.checkpoints)
    strata = Strata(len(seen), corpus.workers)
    cells, summaries = count_cells(corpus, settings, strata, job)
    cleanup.callback(cells.clear)  # which frees them on the workers

    stratum_totals = [
        reduce(CellTotals.plus, (summary.totals[stratum] for summary in summaries)) for stratum in range(len(strata))
    ]
    totals = reduce(CellTotals.plus, stratum_totals)
    if not totals.stored:
        raise empty_matrix_error(corpus)
    for summary in summaries:
        seen |= summary.seen

    tables = GloVeTables.initialize(len(seen), settings, job.random)
    plan = totals.plan(settings)
    rounds = _plan_rounds(plan, [stratum.stored for stratum in stratum_totals], job.random)
    engine = GloVeDaskEngine(
        corpus.group, plan, rounds=rounds, settings=settings, tables=tables, strata=strata, cells=cells
    )
    return tables, plan, engine


class Round(NamedTuple):
    """One pass over one stratum."""

    stratum: int
    epoch: int
    learning_rates: tuple[float, float]  # at its start and at its end
    seed: int  # the same for all rounds of an epoch


def _plan_rounds(plan: TrainingPlan, stratum_sizes: list[int], random: np.random.Generator) -> list[Round]:
    """Return the rounds of a run. Each epoch takes the strata that have any cells, in another random order."""
    # A schedule speaks of positions, so each stratum is given a range of them, and is known by where that starts.
    spans = []
    stratum_at = {}
    position = 0
    for stratum, size in enumerate(stratum_sizes):
        if size:
            spans.append(range(position, position + size))
            stratum_at[position] = stratum
            position += size

    def shuffled_strata(random: np.random.Generator) -> Iterator[list[range]]:
        return ([spans[number]] for number in random.permutation(len(spans)))

    never_paused = threading.Event()
    return [
        Round(stratum_at[chunk.start], chunk.epoch, chunk.learning_rates, chunk.seed)
        for [chunk] in Schedule(plan, shuffled_strata, random).rounds(TrainState(), never_paused)
    ]


class GloVeDaskEngine(DaskEngine):
    """Trains one stratum in each round. Its remote tables are one `GloVeTables` for each partition.

    Args:
        group: The workers.
        plan: The run's sizes.
        rounds: Its rounds.
        settings: The method's settings.
        tables: The client's tables.
        strata: The partitions of the words, and their pairs.
        cells: A task for each rank's `RankCells`.
    """

    def __init__(
        self,
        group: WorkerGroup,
        plan: TrainingPlan,
        *,
        rounds: list[Round],
        settings: GloVe,
        tables: GloVeTables,
        strata: Strata,
        cells: list[Task],
    ) -> None:
        super().__init__(group, plan, rounds=len(rounds))
        self._schedule = rounds
        self._settings = settings
        self._tables = tables
        self._strata = strata
        self._cells = cells

    def send_tables(self) -> list[Task]:
        """Put two partitions of the tables on each rank's worker."""
        tasks = []
        for partition in range(self._strata.partitions):
            rows = self._rows_of(partition)
            rank = partition // 2
            tasks.append(self.group.submit(rank, GloVeTables, self._tables.table[rows], self._tables.state[rows]))
        return tasks

    def submit_round(self, remote_tables: list[Task], number: int) -> tuple[list[Task], list[Task]]:
        """Have each rank fit its pair of partitions. Return all partitions' new tables, and each rank's statistics."""
        group = self.group
        round_ = self._schedule[number]
        new_tables = list(remote_tables)
        stats = []
        for rank, (first, second) in enumerate(self._strata.pairs[round_.stratum]):
            pair = (remote_tables[first], remote_tables[second])
            fitted = group.submit(
                rank, _fit_pair, self._settings, self._cells[rank], round_, group.threads(rank), *pair
            )
            # Each item of the result becomes a task of its own, since the two partitions go separate ways.
            new_tables[first] = group.submit(rank, getitem, fitted, 0)
            new_tables[second] = group.submit(rank, getitem, fitted, 1)
            stats.append(group.submit(rank, getitem, fitted, 2))
        return new_tables, stats

    def fetch_tables(self, remote_tables: list[Task], on_wait: OnWait) -> None:
        """Copy all partitions into the client's tables."""
        for partition, fetched in enumerate(self.group.gather(remote_tables, on_wait)):
            rows = self._rows_of(partition)
            self._tables.table[rows] = fetched.table
            self._tables.state[rows] = fetched.state

    def _rows_of(self, partition: int) -> NDArray[np.int64]:
        """Return the rows of the client's tables that belong to the partition's words, of which each has two."""
        words = self._strata.words_of(partition)
        return np.column_stack([2 * words, 2 * words + 1]).ravel()


def _fit_pair(
    settings: GloVe, cells: RankCells, round_: Round, threads: int, first: GloVeTables, second: GloVeTables
) -> tuple[GloVeTables, GloVeTables, list[EpochStats]]:
    """On a worker: fit a rank's cells of one stratum. Return both partitions' new tables, and the statistics."""
    boundary = len(first.table)
    tables = GloVeTables(
        table=padded.copy_table(first.table, spare_rows=len(second.table)),
        state=np.concatenate([first.state, second.state]),
    )
    tables.table[boundary:] = second.table

    size = cells.totals[round_.stratum].stored
    spans = cells.spans(round_.stratum, chunk_size_for(settings, size))
    order = np.random.default_rng([round_.seed, round_.stratum]).permutation(len(spans))
    learning_rates = np.linspace(*round_.learning_rates, len(spans), endpoint=False)
    chunks = (  # a chunk's one position is the number of a span
        Chunk(number, number + 1, (learning_rate, learning_rate))
        for number, learning_rate in zip(order.tolist(), learning_rates.tolist(), strict=True)
    )

    def train_chunk(chunk: Chunk) -> LossStats:
        return tables.fit_cells(cells.store.read(*spans[chunk.start]), settings, chunk.learning_rates[0])

    chunk_stats = [LossStats(0, 0, 0.0)]
    run_hogwild(chunks, [train_chunk] * threads, lambda _, stats: chunk_stats.append(stats))
    epoch_stats = [EpochStats(round_.epoch, size, reduce(LossStats.plus, chunk_stats))] if size else []
    return (
        GloVeTables(tables.table[:boundary], tables.state[:boundary]),
        GloVeTables(tables.table[boundary:], tables.state[boundary:]),
        epoch_stats,
    )
