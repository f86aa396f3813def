"""Reading and adding to rows of a table, from inside a kernel."""

import triton
import triton.language as tl

from wordvane.kernels.gpu import shapes

NOTES, CURVATURE, ENERGY = map(tl.constexpr, (shapes.NOTES, shapes.CURVATURE, shapes.ENERGY))


@triton.jit
def load_rows(table, rows, wanted, columns, STRIDE: tl.constexpr):
    """Zeros for rows that are not wanted, and for columns past the end."""
    places = table + rows.to(tl.int64)[:, None] * STRIDE + columns[None, :]
    return tl.load(places, wanted[:, None] & (columns < STRIDE)[None, :], 0.0)


@triton.jit
def store_rows(table, rows, wanted, columns, values, STRIDE: tl.constexpr):
    places = table + rows.to(tl.int64)[:, None] * STRIDE + columns[None, :]
    tl.store(places, values, wanted[:, None] & (columns < STRIDE)[None, :])


@triton.jit
def add_rows(table, rows, wanted, columns, values, STRIDE: tl.constexpr):
    """A row that is listed twice, here or by another program, gets both."""
    places = table + rows.to(tl.int64)[:, None] * STRIDE + columns[None, :]
    tl.atomic_add(places, values, wanted[:, None] & (columns < STRIDE)[None, :], sem="relaxed")


@triton.jit
def add_change(changes, notes, rows, wanted, columns, change, curvature, STRIDE: tl.constexpr):
    add_rows(changes, rows, wanted, columns, change, STRIDE)
    kinds = tl.arange(0, 2)
    both = tl.where(kinds[None, :] == CURVATURE, curvature[:, None], tl.sum(change * change, 1)[:, None])
    add_rows(notes, rows, wanted, kinds, both, NOTES)
