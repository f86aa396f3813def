"""Word2vec on a cluster. Each lane trains a replica of the tables on its shard for a round. Then each merges all lanes'
changes to one part of the rows, and all add the merged changes to the tables that they began with."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from operator import getitem
from typing import NamedTuple

import numpy as np

from wordvane._util.parallel import thread_pool
from wordvane.corpus.encoder import Ids
from wordvane.kernels.merging import Damping, add_visits
from wordvane.training.core import loop, padded
from wordvane.training.core.job import Job
from wordvane.training.core.schedule import Chunk
from wordvane.training.core.state import LossStats
from wordvane.training.engines.dask.reading import SpreadCorpus
from wordvane.training.engines.dask.rounds import Report, Rounds
from wordvane.training.engines.dask.shards import Shard
from wordvane.training.engines.dask.tasks import Task, same
from wordvane.training.engines.hogwild import run_hogwild
from wordvane.training.fasttext.dask.ngram_rows import absorb_round, self_gains_of
from wordvane.training.fasttext.tables import SubwordTables
from wordvane.training.word2vec import hogwild
from wordvane.training.word2vec.curvature import Curvature, node_visits
from wordvane.training.word2vec.dask.changes import Changes, merged
from wordvane.training.word2vec.dask.damping import FEW_LANES, rebalance, shared_damping
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.tables import WordTables

_ROUNDS, _GROWTH = 60, 1.3  # of full length in a run; from one of the first rounds to the next
_FIRST_ROUND = 50_000  # positions, for each lane


def round_edges(positions: int, lanes: int) -> list[float]:
    """Where rounds end, as shares of a run of so many positions.

    Replicas that start from noise and train long apart learn unrelated spaces, so the first rounds are short. After
    them, rounds lengthen as the rate falls, so that rows travel about as far in each.
    """
    travelled, step = [0.0], _FIRST_ROUND * lanes / positions
    while travelled[-1] < 1:
        travelled.append(min(1.0, travelled[-1] + min(step, 1 / _ROUNDS)))
        step *= _GROWTH
    return [1 - (1 - share) ** 0.5 for share in travelled]


class _Plan:
    """What every task of a run needs."""

    def __init__(self, steps: Word2VecPlan, tables: WordTables, seed: int, lanes: int) -> None:
        self.steps, self.curvature, self.seed = steps, Curvature(steps), seed
        self.parts = [range(*ends) for ends in pairwise(np.linspace(0, steps.words, lanes + 1, dtype=int).tolist())]
        if isinstance(tables, SubwordTables):
            self.self_gains = self_gains_of(tables.composition())

    def chunks(self, lane: int, positions: int, shares: tuple[float, float]) -> Iterator[Chunk]:
        """Those of a lane between two shares of the run."""
        course, size = self.steps, self.steps.chunk_size
        in_epoch = -(-positions // size)
        total, whole = course.epochs * in_epoch, course.total_positions
        first, last = (round(share * total) for share in shares)
        for epoch in range(first // max(1, in_epoch), -(-last // max(1, in_epoch))):
            random, base = np.random.default_rng([self.seed, lane, epoch]), epoch * in_epoch
            seed, order = int(random.integers(2**62)), random.permutation(in_epoch)
            for number in range(max(first, base), min(last, base + in_epoch)):
                start = size * int(order[number - base])
                rates = (
                    course.learning_rate_at(whole * number // total),
                    course.learning_rate_at(whole * (number + 1) // total),
                )
                yield Chunk(start, min(positions, start + size), rates, seed, epoch)


class _Lesson(NamedTuple):
    """What a lane learnt about one part of the rows: for the inputs, and for the outputs."""

    changes: tuple[Changes, ...]
    dampings: tuple[Damping, ...]


def _train(
    plan: _Plan, tables: WordTables, shard: Shard, lane: int, threads: int, first: float, last: float
) -> list[_Lesson | Report]:
    """A lesson for each part of the rows, and then the report."""
    steps, curvature, report = plan.steps, plan.curvature, Report()
    ids = shard.ids()
    before, visits = (tables.inputs, tables.outputs), np.zeros((threads, 2, steps.words))
    with thread_pool(threads) as pool:
        inputs, outputs = (padded.copy_table(table, hogwild.spare_rows(steps, threads), pool) for table in before)

    def watch(thread: int, words: Ids, noise: Ids) -> None:
        add_visits(visits[thread, 0], words, 1.0)
        add_visits(visits[thread, 1], noise, curvature.noise_weight)

    def after(chunk: Chunk, loss_stats: LossStats) -> None:
        report.append((chunk.epoch, chunk.stop - chunk.start, loss_stats))

    workers = [
        hogwild.make_worker(steps, ids, inputs, outputs, thread=i, threads=threads, on_sample=partial(watch, i))
        for i in range(threads)
    ]
    run_hogwild(plan.chunks(lane, len(ids), (first, last)), workers, after)
    words, noise = visits.sum(axis=0, dtype=np.float32)
    noise += 0 if steps.settings.negatives else curvature.noise_weight  # the softmax meets every word
    counted = words, node_visits(words, steps.paths, steps.words) if steps.paths else words + noise
    with thread_pool(threads) as pool:
        since = partial(Changes.between, dim=steps.settings.dim, pool=pool)
        changes = list(map(since, before, (inputs, outputs), counted))
    middle = round((first + last) / 2 * steps.total_positions)
    dampings = curvature.measure(inputs, outputs, steps.learning_rate_at(middle))
    return [*(_Lesson(tuple(one.within(rows) for one in changes), dampings) for rows in plan.parts), _by_epoch(report)]


def _by_epoch(report: Report) -> Report:
    sums: dict[int, tuple[int, LossStats]] = {}
    for epoch, positions, loss_stats in report:
        size, total = sums.get(epoch, (0, LossStats(0, 0, 0.0)))
        sums[epoch] = size + positions, total.plus(loss_stats)
    return [(epoch, size, total) for epoch, (size, total) in sorted(sums.items())]


def _merge(rows: range, threads: int, *lessons: _Lesson) -> _Lesson:
    """What all lanes learnt about those rows, as one lesson."""
    dampings = tuple(shared_damping([one.dampings[i] for one in lessons]) for i in (0, 1))
    with thread_pool(threads) as pool:
        changes = tuple(merged([one.changes[i] for one in lessons], rows, dampings[i], pool) for i in (0, 1))
    return _Lesson(changes, dampings)


def _updated(plan: _Plan, tables: WordTables, threads: int, *parts: _Lesson) -> WordTables:
    """A copy of the tables with the merged lessons of all parts of the rows."""
    visits = np.zeros(len(tables.inputs), np.float32)
    with thread_pool(threads) as pool:
        tables = tables.copy(pool)
        for to_inputs, to_outputs in (part.changes for part in parts):
            to_inputs.add_to(tables.inputs, pool)
            to_outputs.add_to(tables.outputs, pool)
            visits[to_inputs.rows] = to_inputs.visits
        if isinstance(tables, SubwordTables):
            damping = parts[0].dampings[0]  # the same in every part
            absorb_round(tables.composition(), plan.self_gains, tables.inputs, tables.synced, visits, damping, pool)
    return tables


class Replicas(Rounds):
    def __init__(
        self, steps: Word2VecPlan, tables: WordTables, edges: list[float], corpus: SpreadCorpus, seed: int
    ) -> None:
        super().__init__(corpus.team, steps, len(edges) - 1)
        self._tables, self._edges, self._shards, self._steps = tables, edges, corpus.shards, steps
        plan = _Plan(steps, tables, seed, len(self.team))
        self._parts, self._plan = plan.parts, self.team.submit(0, same, plan)

    def send(self) -> list[Task]:
        return [self.team.submit(0, same, self._tables)] * len(self.team)

    def submit(self, state: list[Task], number: int) -> tuple[list[Task], list[Task]]:
        team, shares, lanes = self.team, self._edges[number : number + 2], range(len(self.team))
        trained = [
            team.submit(lane, _train, self._plan, state[lane], self._shards[lane], lane, team.threads(lane), *shares)
            for lane in lanes
        ]
        pieces = [[team.submit(lane, getitem, trained[lane], i) for i in range(len(team) + 1)] for lane in lanes]
        parts = [
            team.submit(i, _merge, rows, team.threads(i), *(own[i] for own in pieces))
            for i, rows in enumerate(self._parts)
        ]
        updated = [team.submit(lane, _updated, self._plan, state[lane], team.threads(lane), *parts) for lane in lanes]
        return updated, [own[-1] for own in pieces]

    def fetch(self, state: list[Task], meanwhile: Callable[[], object]) -> None:
        [fetched] = self.team.results([self.team.submit(0, type(self._tables).arrays, state[0])], meanwhile)
        for name, array in self._tables.arrays().items():
            np.copyto(array, fetched[name])

    def finish(self) -> None:
        inputs_mean_grows = len(self.team) > FEW_LANES or isinstance(self._tables, SubwordTables)
        if inputs_mean_grows and self._steps.settings.negatives:  # the other objectives need no shared mean
            rebalance(self._tables, self._steps.visits)


def prepare(steps: Word2VecPlan, job: Job, kind: type[WordTables] = WordTables) -> tuple[WordTables, loop.Engine]:
    assert isinstance(job.corpus, SpreadCorpus)
    job.corpus.identify(job.checkpoints)
    edges = round_edges(steps.total_positions, job.corpus.workers)
    pauses = -(-steps.positions // steps.chunk_size)  # as on one thread, so that n-gram rows get the same gains
    tables = kind(steps, job, 0, pauses)
    return tables, Replicas(steps, tables, edges, job.corpus, int(job.random.integers(2**62)))
