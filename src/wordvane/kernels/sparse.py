"""A sparse matrix times a dense one."""

from functools import reduce
from operator import add
from typing import Any

from wordvane.kernels.jit import kernel
from wordvane.kernels.tiles import WIDTH, prefetch_row, six_rows
from wordvane.kernels.vector import Code, Value, advance, operation, pointer

_AHEAD = 2 * WIDTH  # cells between fetching a row and using it


@operation
def _add_rows(code: Code, total: Value, rows: Value, factors: Value, width: Value) -> None:
    """total += factors @ rows."""
    rows = code.unpack(rows)
    weights = [code.splat(code.item(factors, i)) for i in range(len(rows))]
    with code.along(width) as d:
        terms = (weight * code.load(row, d) for weight, row in zip(weights, rows, strict=True))
        code.store(total, d, reduce(add, terms, code.load(total, d)))


@kernel
def multiply_rows(product: Any, cursors: Any, ends: Any, columns: Any, values: Any, dense: Any, panel: int) -> None:
    """product += matrix @ dense. Row i of the matrix has the cells from cursors[i] to ends[i], in rising columns.

    The columns are taken `panel` at a time, so that the rows share them in the cache. Dense rows are padded.
    """
    table, stride, found, factors = pointer(dense), dense.shape[1], pointer(columns), pointer(values)
    for limit in range(panel, len(dense) + panel, panel):
        for row in range(len(product)):
            total, cell, end = advance(pointer(product), row * stride), cursors[row], ends[row]
            while cell + WIDTH <= end and found[cell] < limit:
                if panel >= len(dense) and cell + _AHEAD + WIDTH <= len(columns):
                    for i in range(WIDTH):
                        prefetch_row(advance(table, found[cell + _AHEAD + i] * stride), stride)
                _add_rows(total, six_rows(table, advance(found, cell), stride), advance(factors, cell), stride)
                cell += WIDTH
            cursors[row] = cell
    for row in range(len(product)):
        total = advance(pointer(product), row * stride)
        for cell in range(cursors[row], ends[row]):
            _add_rows(total, (advance(table, found[cell] * stride),), advance(factors, cell), stride)
