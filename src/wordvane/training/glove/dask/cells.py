"""Counting GloVe's cells on a cluster, within each worker's memory budget.

Each rank counts its own shard. Then each is sent all ranks' counts of the cells that it is to fit, a few bands of rows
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
from wordvane.corpus.counter import Band, CooccurrenceCounter
from wordvane.embeddings.sampling import keep_probabilities
from wordvane.errors import InputError
from wordvane.kernels.glove import CELL
from wordvane.progress import Progress, reporter
from wordvane.training.core.job import Job
from wordvane.training.engines.dask.budget import ArrayStore, worker_budget, working_space
from wordvane.training.engines.dask.sharded_corpus import ShardedCorpus
from wordvane.training.engines.dask.shards import Shard
from wordvane.training.engines.dask.streaming import Transfer, stream
from wordvane.training.engines.dask.tasks import Task
from wordvane.training.glove.cells import CellTotals, tile_band
from wordvane.training.glove.dask.strata import Strata, sort_by_label
from wordvane.training.glove.settings import GloVe

Counts = tuple[NDArray[np.int64], NDArray[np.float64]]  # the keys of some cells, as in a band, and their values
_STORED_COUNT = np.dtype([("key", np.int64), ("value", np.float64)])

# Shares of a worker's budget. Counts that wait to be sent take less than cells, so that they leave room for those.
_WORKING_SHARE = 1 / 2
_CELLS_SHARE = 1 / 2
_COUNTS_SHARE = 1 / 4

_COUNTS_PER_STEP = 1 << 19  # that a rank is sent at a time; or two for each word, if that is more


class CellSummary(NamedTuple):
    """What the client needs to know of one rank's cells."""

    totals: list[CellTotals]  # for each stratum
    seen: NDArray[np.bool_]  # for each word, whether it has a cell among them


class CellSpan(NamedTuple):
    """Some consecutive cells in an `ArrayStore`."""

    array: int
    start: int
    stop: int


class RankCells:
    """The cells that one rank fits, on its worker.

    Attributes:
        store: The cells.
        totals: Their totals in each stratum.
    """

    def __init__(self, settings: GloVe, strata: Strata, rank: int, seed: int) -> None:
        with working_space():
            self.store = ArrayStore(CELL, _CELLS_SHARE * worker_budget(settings.memory))
        self._settings = settings
        self._strata = strata
        self._seed = seed

        # Each of these has an item for each stratum.
        self._pairs = [pairs[rank] for pairs in strata.pairs]
        self.totals = [CellTotals() for _ in self._pairs]
        self._arrays = [list[int]() for _ in self._pairs]  # their numbers in the store
        self._has_cell = [np.zeros(len(strata.words_of(*pair)), bool) for pair in self._pairs]  # by local row

    def add(self, *shard_counts: Counts) -> Self:
        """Add up all shards' counts for some more rows, store them as cells, and return this object."""
        with working_space():
            for stratum, band in self._strata.split(*_sum_counts(shard_counts)):
                tiled = tile_band(band, self._settings, partitions=0, seen=self._has_cell[stratum], seed=self._seed)
                self._arrays[stratum].append(self.store.add(tiled.cells))
                self.totals[stratum] = self.totals[stratum].plus(tiled.totals)
        self.store.pin()
        return self

    def spans(self, stratum: int, size: int) -> list[CellSpan]:
        """Return the stratum's cells, in spans of at most that size."""
        return [
            CellSpan(array, start, start + size)
            for array in self._arrays[stratum]
            for start in range(0, self.store.length(array), size)
        ]

    def summary(self) -> CellSummary:
        """Return each stratum's totals, and which words have a cell here."""
        seen = np.zeros(self._strata.words, bool)
        for pair, has_cell in zip(self._pairs, self._has_cell, strict=True):
            seen[self._strata.words_of(*pair)[has_cell]] = True
        return CellSummary(self.totals, seen)


def count_cells(
    corpus: ShardedCorpus, settings: GloVe, strata: Strata, job: Job
) -> tuple[list[Task], list[CellSummary]]:
    """Count the corpus. Return a task for each rank's `RankCells`, and their summaries."""
    group = corpus.group
    seed = job.draw_seed()

    def report(share: float) -> None:
        job.progress(Progress("counting", round(share * len(corpus)), len(corpus)))

    metadata = Corpus(words=[], counts=job.counts, ids=corpus.ids, tokenizer=None, summary=corpus.summary)
    count_shard = partial(_count_shard, settings, metadata, strata)
    shard_counts = [
        group.mark_reusable(group.submit(rank, count_shard, shard, group.threads(rank), seed + rank))
        for rank, shard in enumerate(corpus.shards)
    ]
    size_tasks = [group.submit(rank, _ShardCounts.sizes, shard_counts[rank]) for rank in group.ranks]
    sizes = group.gather(size_tasks, partial(report, 0))

    cells = []
    counts_per_step = max(_COUNTS_PER_STEP, 2 * strata.words)
    for rank in group.ranks:
        no_cells_yet = group.submit(rank, RankCells, settings, strata, rank, seed)
        steps = _transfers_to(rank, shard_counts, sizes, counts_per_step)
        cells.append(group.mark_reusable(stream(group, rank, no_cells_yet, RankCells.add, steps)))
    shard_counts.clear()  # so that the workers can free them once they are sent

    summary_tasks = [group.submit(rank, RankCells.summary, cells[rank]) for rank in group.ranks]
    summaries = group.gather(summary_tasks, partial(report, 0.5))
    report(1)
    return cells, summaries


class _ShardCounts(NamedTuple):
    """A shard's counts, on its worker. Array b of the store is band b, sorted by the rank that is to fit each cell."""

    store: ArrayStore
    edges: NDArray[np.int64]  # (bands, ranks + 1): in band b, rank r's counts lie from [b, r] up to [b, r + 1]

    def sizes(self) -> NDArray[np.int64]:
        """Return (bands, ranks): how many counts of each band each rank gets."""
        return np.diff(self.edges)

    def take(self, rank: int, bands: range) -> Counts:
        """Return that rank's counts in those bands."""
        arrays = []
        for band in bands:
            start, stop = self.edges[band, rank : rank + 2].tolist()
            arrays.append(self.store.read(band, start, stop))
        return np.concatenate([array["key"] for array in arrays]), np.concatenate([array["value"] for array in arrays])


def _count_shard(
    settings: GloVe, metadata: Corpus, strata: Strata, shard: Shard, threads: int, seed: int
) -> _ShardCounts:
    """On a worker: count a shard. `metadata` has the whole corpus's word counts, so all shards get the same bands."""
    budget = worker_budget(settings.memory)
    corpus = replace(metadata, ids=shard.ids())
    keep = keep_probabilities(metadata.counts, settings.sample, "paper")
    edges_by_band: list[NDArray[np.int64]] = []

    def sort_by_rank(band: Band) -> tuple[NDArray[Any], NDArray[np.int64]]:
        order, edges = sort_by_label(strata.ranks_of(band.keys), strata.ranks)
        counts = np.empty(len(order), _STORED_COUNT)
        counts["key"] = band.keys[order]
        counts["value"] = band.values[order]
        return counts, edges

    def store_band(sorted_band: tuple[NDArray[Any], NDArray[np.int64]]) -> None:
        counts, edges = sorted_band
        store.add(counts)
        edges_by_band.append(edges)

    # The error says that there are no cells, which matters only if no shard has any.
    with working_space(), suppress(InputError):
        store = ArrayStore(_STORED_COUNT, _COUNTS_SHARE * budget)
        if len(corpus.ids):
            counter = CooccurrenceCounter(
                corpus,
                keep,
                int(settings.window),
                settings.weights,
                triangle=True,
                memory=int(_WORKING_SHARE * budget),
                threads=threads,
                seed=seed,
            )
            counter.count(sort_by_rank, store_band, reporter(None))
    return _ShardCounts(store, np.array(edges_by_band, np.int64).reshape(-1, strata.ranks + 1))


def _transfers_to(
    rank: int, shard_counts: list[Task], sizes: list[NDArray[np.int64]], counts_per_step: int
) -> Iterator[list[Transfer]]:
    """Yield the steps that bring the rank its counts from all shards. `sizes` has each shard's `_ShardCounts.sizes`.

    A step has as many whole bands as hold at most `counts_per_step`, or one band if that alone holds more.
    """
    senders = [sender for sender, shard_sizes in enumerate(sizes) if shard_sizes[:, rank].any()]
    if not senders:
        return
    ends = np.cumsum(sum(sizes[sender][:, rank] for sender in senders))  # the counts up to each band's end
    first_band = 0
    sent = 0
    while sent < ends[-1]:
        next_band_with_counts = int(np.searchsorted(ends, sent, "right"))
        first_band_too_many = int(np.searchsorted(ends, sent + counts_per_step, "right"))
        bands = range(first_band, max(next_band_with_counts + 1, first_band_too_many))
        yield [Transfer(sender, _ShardCounts.take, (shard_counts[sender], rank, bands)) for sender in senders]
        first_band = bands.stop
        sent = ends[bands.stop - 1]


def _sum_counts(shard_counts: tuple[Counts, ...]) -> Counts:
    """Return the distinct keys of all shards' counts in order, and the sum of each key's values."""
    keys = np.concatenate([keys for keys, _ in shard_counts])
    values = np.concatenate([values for _, values in shard_counts])
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[starts], np.add.reduceat(values[order], starts)
