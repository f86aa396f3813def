"""GloVe on a cluster. The tables are cut into slabs, one for each class of words and two for each lane.

In a turn, a lane fits the cells between two slabs, and passes them on. Cells stay put, and nothing needs merging.
"""

import threading
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial, reduce
from itertools import chain
from operator import getitem
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.counter import Band, Counter, no_cells
from wordvane.corpus.encoder import Ids
from wordvane.embeddings.sampling import keep_probabilities
from wordvane.errors import InputError
from wordvane.machine import memory_budget
from wordvane.progress import Progress, reporter
from wordvane.training import loop, padded
from wordvane.training.blocks import tournament
from wordvane.training.cluster.reading import SpreadCorpus
from wordvane.training.cluster.rounds import Report, Rounds
from wordvane.training.cluster.team import Future, Team
from wordvane.training.glove_tables import GloVeTables, Totals, stretch_for, tile
from wordvane.training.job import Job
from wordvane.training.loop import Course, Stretch, Tally
from wordvane.training.racing import race
from wordvane.training.recipe import GloVeRecipe

Counts = tuple[NDArray[np.int64], NDArray[np.float64]]  # keys and values, as in a band


class Draw:
    """Who meets whom. In turn t, a lane has the classes pairs[t][lane], of which the first lies first in its tables.

    In the first turn it also has the cells within each of the two.
    """

    def __init__(self, words: int, lanes: int) -> None:
        self.words, self.classes, self.pairs = words, 2 * lanes, tournament(2 * lanes)[:-1]
        self.turns = len(self.pairs)
        # For two classes: lane * turns + turn, and what the first one's words are shifted by.
        self._blocks, self._shifts = np.zeros((2, self.classes, self.classes), np.int32)
        for turn, pairs in enumerate(self.pairs):
            for lane, (a, b) in enumerate(pairs):
                for one, other in [(a, b), (b, a), *[(a, a), (b, b)] * (turn == 0)]:
                    self._blocks[one, other] = lane * self.turns + turn
                    self._shifts[one, other] = len(self.members(a)) * (one == b)

    def members(self, *classes: int) -> NDArray[np.int64]:
        return np.concatenate([np.arange(one, self.words, self.classes) for one in classes])

    def split(self, band: Band) -> list[Counts]:
        """By lane and turn, with each word as its row in the lane's tables."""
        (row, a), (column, b) = (
            np.divmod(band.keys >> 32, self.classes),
            np.divmod(band.keys & 0xFFFFFFFF, self.classes),
        )
        keys, blocks = row + self._shifts[a, b] << 32 | column + self._shifts[b, a], self._blocks[a, b]
        count = self.turns * self.classes // 2
        order = np.argsort(blocks.astype(np.min_scalar_type(count)), kind="stable")
        edges = np.cumsum(np.bincount(blocks, minlength=count))[:-1]
        return list(zip(np.split(keys[order], edges), np.split(band.values[order], edges), strict=True))


def _joined(parts: list[Counts]) -> Counts:
    keys, values = zip((np.empty(0, np.int64), np.empty(0)), *parts, strict=True)
    return np.concatenate(keys), np.concatenate(values)


def _count(
    recipe: GloVeRecipe, outline: Corpus, draw: Draw, budget: int, ids: Ids, threads: int, seed: int
) -> list[list[Counts]]:
    """A shard's counts, for each lane and turn. The whole corpus's word counts are a bound on its own."""
    bands, keep = list[list[Counts]](), keep_probabilities(outline.counts, recipe.sample, "paper")
    how: dict[str, Any] = {"memory": min(budget, memory_budget(None)), "threads": threads, "seed": seed}
    with suppress(InputError):  # that there are none, which matters only if no shard has any
        if len(ids):
            counter = Counter(replace(outline, ids=ids), keep, recipe.window, recipe.weights, triangle=True, **how)
            counter.count(draw.split, bands.append, reporter(None))
    lanes, turns = range(draw.classes // 2), range(draw.turns)
    return [[_joined([band[lane * draw.turns + turn] for band in bands]) for turn in turns] for lane in lanes]


class _Share(NamedTuple):
    """A lane's."""

    cells: list[NDArray[Any]]  # for each turn
    facts: tuple[list[Totals], NDArray[np.bool_]]  # of each turn; and which words have a cell


def _add_up(recipe: GloVeRecipe, draw: Draw, lane: int, seed: int, *shards: list[Counts]) -> _Share:
    share = _Share([], ([], np.zeros(draw.words, bool)))
    for turn, pairs in enumerate(draw.pairs):
        keys, values = _joined([shard[turn] for shard in shards])
        order, words = np.argsort(keys, kind="stable"), draw.members(*pairs[lane])
        starts, seen = np.flatnonzero(np.diff(keys[order], prepend=-1)), np.zeros(len(words), bool)
        band = Band(range(len(words)), keys[order[starts]], np.add.reduceat(values[order], starts))
        tiled = tile(band, recipe, 0, seen, seed)
        share.cells.append(tiled.cells)
        share.facts[0].append(tiled.totals)
        share.facts[1][words[seen]] = True
    return share


def _fit(
    recipe: GloVeRecipe, share: _Share, turn: int, whole: Stretch, threads: int, a: GloVeTables, b: GloVeTables
) -> tuple[GloVeTables, GloVeTables, Report]:
    """The two slabs after a turn, whose rates and seed are those of `whole`."""
    tables = GloVeTables(padded.copied(a.table, len(b.table)), np.concatenate([a.state, b.state]))
    tables.table[len(a.table) :], cells, tallies = b.table, share.cells[turn], [Tally(0, 0, 0.0)]
    size = stretch_for(recipe, len(cells))
    starts = (size * np.random.default_rng([whole.seed, turn]).permutation(-(-len(cells) // size))).tolist()
    rates = np.linspace(*whole.rates, len(starts), endpoint=False).tolist()
    stretches = (Stretch(start, start + size, (rate, rate)) for start, rate in zip(starts, rates, strict=True))

    def train(stretch: Stretch) -> Tally:
        return tables.fit(cells[stretch.start : stretch.stop], recipe, stretch.rates[0])

    race(stretches, [train] * threads, lambda _, tally: tallies.append(tally))
    first, second = (
        GloVeTables(*halves) for halves in zip(*(np.split(one, [len(a.table)]) for one in tables), strict=True)
    )
    return first, second, [(whole.epoch, len(cells), reduce(Tally.plus, tallies))] if len(cells) else []


class Slabs(Rounds):
    def __init__(
        self,
        team: Team,
        draw: Draw,
        shares: list[Future],
        sizes: list[int],
        tables: GloVeTables,
        course: Course,
        recipe: GloVeRecipe,
        job: Job,
    ) -> None:
        self._draw, self._shares, self._tables, self._recipe = draw, shares, tables, recipe
        ends = np.cumsum(sizes).tolist()
        turns = {range(end - size, end): turn for turn, (end, size) in enumerate(zip(ends, sizes, strict=True)) if size}
        spans = list(turns)
        schedule = loop.Schedule(
            course, lambda random: ([spans[i]] for i in random.permutation(len(spans))), job.random
        )
        stretches = chain.from_iterable(schedule.rounds(loop.Ledger(), threading.Event()))
        self._turns = [(turns[range(one.start, one.stop)], one) for one in stretches]
        super().__init__(team, course, len(self._turns))

    def _rows(self, one: int) -> NDArray[np.int64]:
        return np.add.outer(2 * self._draw.members(one), np.arange(2)).ravel()

    def send(self) -> list[Future]:
        slabs = ([array[self._rows(one)] for array in self._tables] for one in range(self._draw.classes))
        return [self.team.submit(one // 2, GloVeTables, *slab) for one, slab in enumerate(slabs)]

    def submit(self, state: list[Future], number: int) -> tuple[list[Future], list[Future]]:
        team, (turn, whole), state, reports = self.team, self._turns[number], list(state), []
        for lane, (a, b) in enumerate(self._draw.pairs[turn]):
            given = self._recipe, self._shares[lane], turn, whole, team.threads(lane), state[a], state[b]
            fitted = team.submit(lane, _fit, *given)
            state[a], state[b], report = (team.submit(lane, getitem, fitted, i) for i in range(3))
            reports.append(report)
        return state, reports

    def fetch(self, state: list[Future]) -> None:
        for one, slab in enumerate(self.team.results(state)):
            for array, part in zip(self._tables, slab, strict=True):
                array[self._rows(one)] = part


def prepare(
    recipe: GloVeRecipe, job: Job, seen: NDArray[np.bool_], stack: ExitStack
) -> tuple[GloVeTables, Course, loop.Engine]:
    corpus = job.corpus
    assert isinstance(corpus, SpreadCorpus)
    team, draw, seed = corpus.team, Draw(len(seen), corpus.workers), int(job.random.integers(2**62))
    lanes, outline = range(len(team)), Corpus([], job.counts, corpus.ids, None, corpus.summary)
    counting = partial(_count, recipe, outline, draw, job.memory)
    counted = [team.submit(lane, counting, corpus.shards[lane], team.threads(lane), seed + lane) for lane in lanes]
    shares = [
        team.submit(
            lane, _add_up, recipe, draw, lane, seed, *(team.submit(i, getitem, counted[i], lane) for i in lanes)
        )
        for lane in lanes
    ]
    del counted  # so that workers can free them
    stack.callback(shares.clear)

    def report(share: float) -> None:
        job.progress(Progress("counting", round(share * len(corpus)), len(corpus)))

    facts = team.results([team.submit(lane, getitem, shares[lane], 1) for lane in lanes], partial(report, 0))
    report(1)
    by_turn = [reduce(Totals.plus, totals) for totals in zip(*(totals for totals, _ in facts), strict=True)]
    if not (totals := reduce(Totals.plus, by_turn)).stored:
        raise no_cells(corpus)
    seen |= reduce(np.logical_or, (marks for _, marks in facts))
    tables, course = GloVeTables.started(len(seen), recipe, job.random), totals.course(recipe)
    return tables, course, Slabs(team, draw, shares, [one.stored for one in by_turn], tables, course, recipe, job)
