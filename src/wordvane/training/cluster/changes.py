"""What word2vec's replicas send each other: the rows that changed, and by how much, in bfloat16."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats
from wordvane.kernels import merging
from wordvane.kernels.tiles import aligned_zeros
from wordvane.training.padded import stride_for


class Changes(NamedTuple):
    """Of one table."""

    rows: NDArray[np.int32]  # rising
    visits: Floats
    packed: NDArray[np.uint16]  # (rows, dim)

    @classmethod
    def between(cls, before: Floats, after: Floats, visits: Floats, dim: int) -> "Changes":
        rows = np.flatnonzero(visits).astype(np.int32)
        packed = np.empty((len(rows), dim), np.uint16)
        merging.pack_changes(packed, after, before, rows, np.empty(dim, np.float32))
        return cls(rows, visits[rows], packed)

    def within(self, rows: range) -> "Changes":
        part = slice(*np.searchsorted(self.rows, [rows.start, rows.stop]))
        return Changes(self.rows[part], self.visits[part], self.packed[part])

    def add_to(self, table: Floats, rows: NDArray[np.int32] | None = None) -> None:
        rows = self.rows if rows is None else rows
        merging.add_packed(table, rows, self.packed, np.empty(self.packed.shape[1], np.float32))


def merged(lanes: list[Changes], rows: range, damping: merging.Damping) -> Changes:
    """The lanes' changes to those rows, as one. A change is a copy of a row of zeros."""
    dim, edges = lanes[0].packed.shape[1], np.cumsum([0, *(len(one.rows) for one in lanes)])
    values, table = aligned_zeros(edges[-1], stride_for(dim)), aligned_zeros(len(rows), stride_for(dim))
    for one, start in zip(lanes, edges, strict=False):
        one.add_to(values, np.arange(start, start + len(one.rows), dtype=np.int32))
    copied, visits = np.concatenate([one.rows for one in lanes]), np.concatenate([one.visits for one in lanes])
    copies = merging.Copies(values, copied, visits, np.column_stack([edges[:-1], edges[1:]]))
    scratch = merging.allocate(len(lanes), table.shape[1])
    merging.merge_rows(table, rows.start, copies, damping, np.zeros(rows.stop, bool), scratch)
    totals = np.bincount(copied - rows.start, visits, len(rows)).astype(np.float32)
    changes = Changes.between(np.zeros(table.shape, np.float32), table, totals, dim)
    return changes._replace(rows=changes.rows + np.int32(rows.start))
