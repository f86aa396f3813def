"""Reading and writing rows of a table, from inside a kernel.

Each function takes the numbers of some `rows`, a `mask` that says which of those count, and the numbers of `columns`.
Their values are (rows, columns).
"""

import triton
import triton.language as tl

from wordvane.kernels.gpu import shapes

# A kernel can read a global only if it is a constexpr.
STEP_STATS = tl.constexpr(shapes.STEP_STATS)
CURVATURE = tl.constexpr(shapes.CURVATURE)
SQUARED_TERMS = tl.constexpr(shapes.SQUARED_TERMS)


@triton.jit
def load_rows(table, rows, mask, columns, STRIDE: tl.constexpr):
    """Return the rows' values, with zeros for rows that are masked out and for columns past the end."""
    addresses = table + rows.to(tl.int64)[:, None] * STRIDE + columns[None, :]
    return tl.load(addresses, mask[:, None] & (columns < STRIDE)[None, :], 0.0)


@triton.jit
def store_rows(table, rows, mask, columns, values, STRIDE: tl.constexpr):
    """Overwrite the rows with the values."""
    addresses = table + rows.to(tl.int64)[:, None] * STRIDE + columns[None, :]
    tl.store(addresses, values, mask[:, None] & (columns < STRIDE)[None, :])


@triton.jit
def add_rows(table, rows, mask, columns, values, STRIDE: tl.constexpr):
    """Add the values to the rows, atomically: a row that is listed twice, here or by another program, gets both."""
    addresses = table + rows.to(tl.int64)[:, None] * STRIDE + columns[None, :]
    tl.atomic_add(addresses, values, mask[:, None] & (columns < STRIDE)[None, :], sem="relaxed")


@triton.jit
def add_change(changes, step_stats, rows, mask, columns, change, curvature, STRIDE: tl.constexpr):
    """Add one term to each row's change, and its curvature and its squared length to the row's step statistics."""
    add_rows(changes, rows, mask, columns, change, STRIDE)
    stat_columns = tl.arange(0, 2)  # CURVATURE and SQUARED_TERMS
    stats = tl.where(stat_columns[None, :] == CURVATURE, curvature[:, None], tl.sum(change * change, 1)[:, None])
    add_rows(step_stats, rows, mask, stat_columns, stats, STEP_STATS)
