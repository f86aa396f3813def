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
    """Of one table."""

    rows: NDArray[np.int32]  # rising
    visits: Floats
    packed: NDArray[np.uint16]  # (rows, dim)

    @classmethod
    def between(
        cls, before: Floats, after: Floats, visits: Floats, dim: int, pool: ThreadPool = SINGLE_THREAD
    ) -> "Changes":
        rows = np.flatnonzero(visits).astype(np.int32)
        packed = np.empty((len(rows), dim), np.uint16)

        def pack(part: slice) -> None:
            merging.pack_changes(packed[part], after, before, rows[part], np.empty(dim, np.float32))

        pool.over(len(rows), block_rows(dim), pack)
        return cls(rows, visits[rows], packed)

    def within(self, rows: range) -> "Changes":
        part = slice(*np.searchsorted(self.rows, np.array([rows.start, rows.stop], np.int32)))
        return Changes(self.rows[part], self.visits[part], self.packed[part])

    def add_to(self, table: Floats, pool: ThreadPool = SINGLE_THREAD) -> None:
        dim = self.packed.shape[1]

        def add(part: slice) -> None:
            merging.add_packed(table, self.rows[part], self.packed[part], np.empty(dim, np.float32))

        pool.over(len(self.rows), block_rows(dim), add)


def merged(lanes: list[Changes], rows: range, damping: merging.Damping, pool: ThreadPool = SINGLE_THREAD) -> Changes:
    """The lanes' changes to those rows, as one. They are unpacked a block at a time, which stays in the cache."""
    step = max(merging.BLOCK, block_rows(lanes[0].packed.shape[1] * len(lanes)))
    blocks = pool.over(len(rows), step, lambda part: _merged_block(lanes, rows[part], damping))
    return Changes(*map(np.concatenate, zip(lanes[0].within(range(0)), *blocks, strict=True)))


def _merged_block(lanes: list[Changes], rows: range, damping: merging.Damping) -> Changes:
    """A change is a copy of a row of zeros."""
    lanes = [one.within(rows) for one in lanes]
    dim, edges = lanes[0].packed.shape[1], np.cumsum([0, *(len(one.rows) for one in lanes)])
    values, table = aligned_zeros(edges[-1], stride_for(dim)), aligned_zeros(len(rows), stride_for(dim))
    for one, start, stop in zip(lanes, edges, edges[1:], strict=False):
        one._replace(rows=np.arange(start, stop, dtype=np.int32)).add_to(values)
    copied = np.concatenate([one.rows for one in lanes]) - np.int32(rows.start)
    visits = np.concatenate([one.visits for one in lanes])
    copies = merging.Copies(values, copied, visits, np.column_stack([edges[:-1], edges[1:]]))
    scratch = merging.allocate(len(lanes), table.shape[1])
    merging.merge_rows(table, 0, copies, damping, np.zeros(len(rows), bool), scratch)
    totals = np.bincount(copied, visits, len(rows)).astype(np.float32)
    changes = Changes.between(np.zeros(table.shape, np.float32), table, totals, dim)
    return changes._replace(rows=changes.rows + np.int32(rows.start))
