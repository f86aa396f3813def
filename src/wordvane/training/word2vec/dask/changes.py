"""What word2vec's replicas send each other: the rows that changed, and by how much, in bfloat16."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.parallel import SINGLE_THREAD, ThreadPool
from wordvane.embeddings.search import Floats
from wordvane.kernels import merging
from wordvane.kernels.tiles import aligned_zeros
from wordvane.training.core.padded import block_rows, stride_for


class Changes(NamedTuple):
    """The changes to some rows of one table.

    Attributes:
        rows: The numbers of those rows, rising.
        visits: How often training visited each of them.
        packed: (rows, dim): what was added to each of them, in bfloat16.
    """

    rows: NDArray[np.int32]
    visits: Floats
    packed: NDArray[np.uint16]

    @classmethod
    def between(
        cls, before: Floats, after: Floats, visits: Floats, dim: int, pool: ThreadPool = SINGLE_THREAD
    ) -> "Changes":
        """Return the changes from one padded table to another, in the rows that have any visits."""
        rows = np.flatnonzero(visits).astype(np.int32)
        packed = np.empty((len(rows), dim), np.uint16)

        def pack(block: slice) -> None:
            scratch = np.empty(dim, np.float32)
            merging.pack_changes(packed[block], after, before, rows[block], scratch)

        pool.map_slices(len(rows), block_rows(dim), pack)
        return cls(rows, visits[rows], packed)

    @property
    def dim(self) -> int:
        """The length of a row, without padding."""
        return int(self.packed.shape[1])

    def within(self, rows: range) -> "Changes":
        """Return the changes to that range of rows, without copying them."""
        start, stop = np.searchsorted(self.rows, np.array([rows.start, rows.stop], np.int32))
        return Changes(self.rows[start:stop], self.visits[start:stop], self.packed[start:stop])

    def add_to(self, table: Floats, pool: ThreadPool = SINGLE_THREAD) -> None:
        """Add the changes to their rows of a padded table."""

        def add(block: slice) -> None:
            scratch = np.empty(self.dim, np.float32)
            merging.add_packed(table, self.rows[block], self.packed[block], scratch)

        pool.map_slices(len(self.rows), block_rows(self.dim), add)


def merge_changes(
    by_rank: list[Changes], rows: range, damping: merging.Damping, pool: ThreadPool = SINGLE_THREAD
) -> Changes:
    """Return the damped sum of all ranks' changes to those rows.

    They are unpacked one block of rows at a time, which stays in the cache.
    """
    block_size = max(merging.BLOCK, block_rows(by_rank[0].dim * len(by_rank)))
    blocks = pool.map_slices(len(rows), block_size, lambda block: _merge_block(by_rank, rows[block], damping))
    if not blocks:
        return by_rank[0].within(range(0))
    return Changes(
        rows=np.concatenate([block.rows for block in blocks]),
        visits=np.concatenate([block.visits for block in blocks]),
        packed=np.concatenate([block.packed for block in blocks]),
    )


def _merge_block(by_rank: list[Changes], rows: range, damping: merging.Damping) -> Changes:
    """Return the damped sum of all ranks' changes to a few rows.

    The kernel merges trained copies of rows into their table. A change is such a copy, of a row that was zero.
    """
    dim = by_rank[0].dim
    copies = _as_copies([changes.within(rows) for changes in by_rank], rows.start)
    sums = aligned_zeros(len(rows), stride_for(dim))
    frozen = np.zeros(len(rows), bool)
    scratch = merging.allocate(len(by_rank), stride_for(dim))
    merging.merge_rows(sums, 0, copies, damping, frozen, scratch)

    visits = np.bincount(copies.rows, copies.visits, len(rows)).astype(np.float32)
    changes = Changes.between(np.zeros(sums.shape, np.float32), sums, visits, dim)
    return changes._replace(rows=changes.rows + np.int32(rows.start))


def _as_copies(by_rank: list[Changes], first_row: int) -> merging.RowCopies:
    """Unpack the ranks' changes into one array, with a span for each rank. Rows are counted from `first_row`."""
    edges = np.cumsum([0, *(len(changes.rows) for changes in by_rank)])
    spans = np.column_stack([edges[:-1], edges[1:]])
    values = aligned_zeros(edges[-1], stride_for(by_rank[0].dim))
    for changes, (start, stop) in zip(by_rank, spans.tolist(), strict=True):
        slots = np.arange(start, stop, dtype=np.int32)
        changes._replace(rows=slots).add_to(values)
    return merging.RowCopies(
        values=values,
        rows=np.concatenate([changes.rows for changes in by_rank]) - np.int32(first_row),
        visits=np.concatenate([changes.visits for changes in by_rank]),
        spans=spans,
    )
