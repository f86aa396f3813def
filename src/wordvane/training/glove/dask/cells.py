"""Counting GloVe's cells on a cluster, within each worker's memory budget.

Each lane counts its own shard. Then each is sent all lanes' counts of the cells that it is to fit, a few bands of rows
at a time, and adds them up. The budget decides only what waits in memory and what on disk, so it changes no result.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.counter import Band, Counter
from wordvane.embeddings.sampling import keep_probabilities
from wordvane.errors import InputError
from wordvane.kernels.glove import CELL
from wordvane.progress import Progress, reporter
from wordvane.training.core.job import Job
from wordvane.training.engines.dask.budget import BlockStore, worker_budget, working_space
from wordvane.training.engines.dask.reading import SpreadCorpus
from wordvane.training.engines.dask.shards import Shard
from wordvane.training.engines.dask.streaming import Parcel, stream
from wordvane.training.engines.dask.tasks import Task
from wordvane.training.glove.cells import CellTotals, tile_band
from wordvane.training.glove.partitions import round_robin
from wordvane.training.glove.settings import GloVe

COUNT = np.dtype([("key", np.int64), ("value", np.float64)])  # key = row << 32 | column, as in a band

# Shares of a worker's budget. Counts that wait to be sent take less than cells, so that they leave room for those.
_WORKING_SHARE = 1 / 2
_CELLS_SHARE = 1 / 2
_COUNTS_SHARE = 1 / 4
_BATCH_COUNTS = 1 << 19  # that a lane is sent at a time; or two for each word, if that is more

Summary = tuple[
    list[CellTotals], NDArray[np.bool_]
]  # of a lane's cells: each turn's totals, and which words have a cell


class Draw:
    """Who meets whom. In turn t, a lane has the classes pairs[t][lane], of which the first lies first in its tables.

    In the first turn it also has the cells within each of the two.
    """

    def __init__(self, words: int, lanes: int) -> None:
        self.words, self.classes, self.pairs = words, 2 * lanes, round_robin(2 * lanes)[:-1]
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

    def lanes_of(self, keys: NDArray[np.int64]) -> NDArray[np.int32]:
        """The lane that fits each cell."""
        return self._blocks[(keys >> 32) % self.classes, (keys & 0xFFFFFFFF) % self.classes] // np.int32(self.turns)

    def split(self, keys: NDArray[np.int64], values: NDArray[np.float64]) -> Iterator[tuple[int, Band]]:
        """One lane's sorted cells as bands, each with its turn. Words become their rows in that turn's tables."""
        rows, row_classes = np.divmod(keys >> 32, self.classes)
        columns, column_classes = np.divmod(keys & 0xFFFFFFFF, self.classes)
        shifts = self._shifts[row_classes, column_classes]
        keys = ((rows + shifts) << 32) | (columns + self._shifts[column_classes, row_classes])
        turns = self._blocks[row_classes, column_classes] % self.turns
        del rows, columns, row_classes, column_classes
        # A turn has a band for each of its two classes, since their rows lie far apart in its tables.
        order, edges = _grouped(2 * turns + (shifts > 0), 2 * self.turns)
        for group in np.flatnonzero(np.diff(edges)).tolist():
            own = order[edges[group] : edges[group + 1]]
            first_row, last_row = keys[own[[0, -1]]] >> 32
            yield group // 2, Band(range(first_row, last_row + 1), keys[own], values[own])


def _grouped(groups: NDArray[np.integer], count: int) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """A stable order of items by their groups, which are numbered below `count`, and the groups' edges in it."""
    order = np.argsort(groups.astype(np.min_scalar_type(count)), kind="stable")  # narrow keys get a radix sort
    return order, np.cumsum([0, *np.bincount(groups, minlength=count)])


class _ShardCounts(NamedTuple):
    """A shard's counts. Block b of the store is band b, in which a lane's counts lie between two of edges[b]."""

    store: BlockStore
    edges: NDArray[np.int64]  # (bands, lanes + 1)

    def sizes(self) -> NDArray[np.int64]:
        """(bands, lanes): how many counts of each band each lane gets."""
        return np.diff(self.edges)

    def take(self, lane: int, bands: range) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The keys and values of that lane's counts in those bands."""
        parts = [self.store.read(band, *self.edges[band, lane : lane + 2].tolist()) for band in bands]
        return np.concatenate([part["key"] for part in parts]), np.concatenate([part["value"] for part in parts])


def _count(
    settings: GloVe, outline: Corpus, draw: Draw, memory: int | str | None, shard: Shard, threads: int, seed: int
) -> _ShardCounts:
    """Count a shard. The bands follow from `outline`, which has the whole corpus's word counts, so all shards agree."""
    budget = worker_budget(memory)
    lanes = draw.classes // 2
    corpus = replace(outline, ids=shard.ids())
    keep = keep_probabilities(outline.counts, settings.sample, "paper")
    all_edges: list[NDArray[np.int64]] = []

    def by_lane(band: Band) -> tuple[NDArray[Any], NDArray[np.int64]]:
        order, edges = _grouped(draw.lanes_of(band.keys), lanes)
        counts = np.empty(len(order), COUNT)
        counts["key"] = band.keys[order]
        counts["value"] = band.values[order]
        return counts, edges

    def take(sorted_band: tuple[NDArray[Any], NDArray[np.int64]]) -> None:
        counts, edges = sorted_band
        store.add(counts)
        all_edges.append(edges)

    with working_space(), suppress(InputError):  # that there are no cells, which matters only if no shard has any
        store = BlockStore(COUNT, _COUNTS_SHARE * budget)
        if len(corpus.ids):
            how: dict[str, Any] = {"memory": int(_WORKING_SHARE * budget), "threads": threads, "seed": seed}
            counter = Counter(corpus, keep, int(settings.window), settings.weights, triangle=True, **how)
            counter.count(by_lane, take, reporter(None))
    return _ShardCounts(store, np.array(all_edges, np.int64).reshape(-1, lanes + 1))


class LaneCells:
    """The cells that one lane fits.

    Attributes:
        totals: Those of each turn.
    """

    def __init__(self, settings: GloVe, draw: Draw, memory: int | str | None, lane: int, seed: int) -> None:
        with working_space():
            self.store = BlockStore(CELL, _CELLS_SHARE * worker_budget(memory))
        self.totals = [CellTotals()] * draw.turns
        self._recipe = settings
        self._draw = draw
        self._seed = seed
        self._pairs = [pairs[lane] for pairs in draw.pairs]
        self._blocks = [list[int]() for _ in self._pairs]  # for each turn, their numbers in the store
        self._has_cell = [np.zeros(len(draw.members(*pair)), bool) for pair in self._pairs]  # by turn and row

    def add(self, *parts: tuple[NDArray[np.int64], NDArray[np.float64]]) -> Self:
        """Add up all shards' keys and values for some more rows, store them as cells, and return this object."""
        with working_space():
            for turn, band in self._draw.split(*_summed(*parts)):
                tiled = tile_band(band, self._recipe, partitions=0, seen=self._has_cell[turn], seed=self._seed)
                self._blocks[turn].append(self.store.add(tiled.cells))
                self.totals[turn] = self.totals[turn].plus(tiled.totals)
        self.store.pin()
        return self

    def spans(self, turn: int, size: int) -> list[tuple[int, int, int]]:
        """The turn's cells in runs of at most that size: a block of the store, a start and a stop for each."""
        blocks = self._blocks[turn]
        return [(block, start, start + size) for block in blocks for start in range(0, self.store.length(block), size)]

    def summary(self) -> Summary:
        """Each turn's totals, and which words have a cell here."""
        seen = np.zeros(self._draw.words, bool)
        for pair, has_cell in zip(self._pairs, self._has_cell, strict=True):
            seen[self._draw.members(*pair)[has_cell]] = True
        return self.totals, seen


def _summed(*parts: tuple[NDArray[np.int64], NDArray[np.float64]]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The distinct keys of all parts in order, and the sum of the values of each."""
    keys = np.concatenate([keys for keys, _ in parts])
    values = np.concatenate([values for _, values in parts])
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[starts], np.add.reduceat(values[order], starts)


def _batches(counted: list[Task], sizes: list[NDArray[np.int64]], lane: int, most: int) -> Iterator[list[Parcel]]:
    """All shards' counts for the lane. A batch has as many whole bands as hold at most so many counts, or else one."""
    senders = [sender for sender, own in enumerate(sizes) if own[:, lane].any()]
    if not senders:
        return
    ends = np.cumsum(sum(sizes[sender][:, lane] for sender in senders))  # the counts up to each band's end
    first = 0
    sent = 0
    while sent < ends[-1]:
        next_with_counts = int(np.searchsorted(ends, sent, "right"))
        last = max(next_with_counts + 1, int(np.searchsorted(ends, sent + most, "right")))
        yield [Parcel(sender, _ShardCounts.take, (counted[sender], lane, range(first, last))) for sender in senders]
        first = last
        sent = ends[last - 1]


def count_cells(corpus: SpreadCorpus, settings: GloVe, draw: Draw, job: Job) -> tuple[list[Task], list[Summary]]:
    """Count the corpus. Returns a task for each lane's `LaneCells`, and their summaries."""
    team = corpus.team
    lanes = range(len(team))
    seed = int(job.random.integers(2**62))
    outline = Corpus([], job.counts, corpus.ids, None, corpus.summary)

    def report(share: float) -> None:
        job.progress(Progress("counting", round(share * len(corpus)), len(corpus)))

    counting = partial(_count, settings, outline, draw, settings.memory)
    counted = [team.submit(lane, counting, corpus.shards[lane], team.threads(lane), seed + lane) for lane in lanes]
    counted = [team.keep(task) for task in counted]
    sizes = team.results([team.submit(lane, _ShardCounts.sizes, counted[lane]) for lane in lanes], partial(report, 0))

    shares = []
    for lane in lanes:
        empty = team.submit(lane, LaneCells, settings, draw, settings.memory, lane, seed)
        batches = _batches(counted, sizes, lane, max(_BATCH_COUNTS, 2 * draw.words))
        shares.append(team.keep(stream(team, lane, empty, LaneCells.add, batches)))
    counted.clear()  # so that workers can free them
    summaries = [team.submit(lane, LaneCells.summary, shares[lane]) for lane in lanes]
    found = team.results(summaries, partial(report, 0.5))
    report(1)
    return shares, found
