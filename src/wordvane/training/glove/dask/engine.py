"""GloVe on a cluster. The tables are cut into slabs, one for each class of words and two for each lane.

In a turn, a lane fits the cells between two slabs, and passes them on. Cells stay put, and nothing needs merging.
"""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import reduce
from itertools import chain
from operator import getitem

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.counter import no_cells
from wordvane.training.core import loop, padded
from wordvane.training.core.job import Job
from wordvane.training.core.plan import TrainingPlan
from wordvane.training.core.schedule import Chunk, Schedule
from wordvane.training.core.state import LossStats, TrainState
from wordvane.training.engines.dask.reading import SpreadCorpus
from wordvane.training.engines.dask.rounds import Report, Rounds
from wordvane.training.engines.dask.tasks import Task
from wordvane.training.engines.dask.worker_group import WorkerGroup
from wordvane.training.engines.hogwild import run_hogwild
from wordvane.training.glove.cells import CellTotals
from wordvane.training.glove.dask.cells import Draw, LaneCells, count_cells
from wordvane.training.glove.hogwild import chunk_size_for
from wordvane.training.glove.settings import GloVe
from wordvane.training.glove.tables import GloVeTables


def _fit(
    settings: GloVe, cells: LaneCells, turn: int, whole: Chunk, threads: int, a: GloVeTables, b: GloVeTables
) -> tuple[GloVeTables, GloVeTables, Report]:
    """The two slabs after a turn, whose rates and seed are those of `whole`."""
    tables = GloVeTables(padded.copy_table(a.table, len(b.table)), np.concatenate([a.state, b.state]))
    tables.table[len(a.table) :] = b.table
    tallies = [LossStats(0, 0, 0.0)]
    size = cells.totals[turn].stored
    spans = cells.spans(turn, chunk_size_for(settings, size))
    spans = [spans[i] for i in np.random.default_rng([whole.seed, turn]).permutation(len(spans))]
    rates = np.linspace(*whole.learning_rates, len(spans), endpoint=False).tolist()
    chunks = (Chunk(i, i + 1, (rate, rate)) for i, rate in enumerate(rates))  # their positions count spans

    def train(chunk: Chunk) -> LossStats:
        return tables.fit_cells(cells.store.read(*spans[chunk.start]), settings, chunk.learning_rates[0])

    run_hogwild(chunks, [train] * threads, lambda _, loss_stats: tallies.append(loss_stats))
    first, second = (
        GloVeTables(*halves) for halves in zip(*(np.split(one, [len(a.table)]) for one in tables), strict=True)
    )
    return first, second, [(whole.epoch, size, reduce(LossStats.plus, tallies))] if size else []


class Slabs(Rounds):
    def __init__(
        self,
        team: WorkerGroup,
        draw: Draw,
        shares: list[Task],
        sizes: list[int],
        tables: GloVeTables,
        course: TrainingPlan,
        settings: GloVe,
        job: Job,
    ) -> None:
        self._draw, self._shares, self._tables, self._recipe = draw, shares, tables, settings
        ends = np.cumsum(sizes).tolist()
        turns = {range(end - size, end): turn for turn, (end, size) in enumerate(zip(ends, sizes, strict=True)) if size}
        spans = list(turns)
        schedule = Schedule(course, lambda random: ([spans[i]] for i in random.permutation(len(spans))), job.random)
        chunks = chain.from_iterable(schedule.rounds(TrainState(), threading.Event()))
        self._turns = [(turns[range(one.start, one.stop)], one) for one in chunks]
        super().__init__(team, course, len(self._turns))

    def _rows(self, one: int) -> NDArray[np.int64]:
        return np.add.outer(2 * self._draw.members(one), np.arange(2)).ravel()

    def send(self) -> list[Task]:
        slabs = ([array[self._rows(one)] for array in self._tables] for one in range(self._draw.classes))
        return [self.team.submit(one // 2, GloVeTables, *slab) for one, slab in enumerate(slabs)]

    def submit(self, state: list[Task], number: int) -> tuple[list[Task], list[Task]]:
        team, (turn, whole), state, reports = self.team, self._turns[number], list(state), []
        for lane, (a, b) in enumerate(self._draw.pairs[turn]):
            given = self._recipe, self._shares[lane], turn, whole, team.threads(lane), state[a], state[b]
            fitted = team.submit(lane, _fit, *given)
            state[a], state[b], report = (team.submit(lane, getitem, fitted, i) for i in range(3))
            reports.append(report)
        return state, reports

    def fetch(self, state: list[Task], meanwhile: Callable[[], object]) -> None:
        for one, slab in enumerate(self.team.results(state, meanwhile)):
            for array, part in zip(self._tables, slab, strict=True):
                array[self._rows(one)] = part


def prepare(
    settings: GloVe, job: Job, seen: NDArray[np.bool_], stack: ExitStack
) -> tuple[GloVeTables, TrainingPlan, loop.Engine]:
    corpus = job.corpus
    assert isinstance(corpus, SpreadCorpus)
    corpus.identify(job.checkpoints)
    team = corpus.team
    draw = Draw(len(seen), corpus.workers)
    shares, facts = count_cells(corpus, settings, draw, job)
    stack.callback(shares.clear)  # which frees them on the workers
    by_turn = [reduce(CellTotals.plus, totals) for totals in zip(*(totals for totals, _ in facts), strict=True)]
    if not (totals := reduce(CellTotals.plus, by_turn)).stored:
        raise no_cells(corpus)
    seen |= reduce(np.logical_or, (marks for _, marks in facts))
    tables, course = GloVeTables.initialize(len(seen), settings, job.random), totals.plan(settings)
    return tables, course, Slabs(team, draw, shares, [one.stored for one in by_turn], tables, course, settings, job)
