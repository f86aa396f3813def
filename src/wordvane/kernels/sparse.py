"""The product of a sparse matrix and a dense one, in which a randomized SVD spends its time."""

from typing import Any

from wordvane.kernels.jit import kernel
from wordvane.kernels.tiles import WIDTH, prefetch_row, six_rows
from wordvane.kernels.vector import Code, Value, advance, operation, pointer

_AHEAD = 2 * WIDTH  # cells between prefetching a dense row and using it


@kernel
def multiply_rows(product: Any, cursors: Any, ends: Any, columns: Any, values: Any, dense: Any, panel: int) -> None:
    """Do product += matrix @ dense. The rows of `product` and `dense` are padded to whole cache lines.

    The matrix is in CSR form. Row i has the cells from cursors[i] up to ends[i] of `columns` and `values`, with rising
    columns. The cursors are overwritten.

    The columns are taken `panel` at a time, so that all rows of the matrix find the same dense rows in the cache.
    """
    dense_rows = pointer(dense)
    stride = dense.shape[1]
    cell_columns = pointer(columns)
    cell_values = pointer(values)
    is_one_panel = panel >= len(dense)  # then the dense rows are not in the cache, and are prefetched

    for panel_end in range(panel, len(dense) + panel, panel):
        for row in range(len(product)):
            total = advance(pointer(product), row * stride)
            cell = cursors[row]
            end = ends[row]
            while cell + WIDTH <= end and cell_columns[cell] < panel_end:
                if is_one_panel and cell + _AHEAD + WIDTH <= len(columns):
                    for i in range(WIDTH):
                        prefetch_row(advance(dense_rows, cell_columns[cell + _AHEAD + i] * stride), stride)
                rows = six_rows(dense_rows, advance(cell_columns, cell), stride)
                _add_rows(total, rows, advance(cell_values, cell), stride)
                cell += WIDTH
            cursors[row] = cell

    # Each row has fewer than WIDTH cells left, which are added one by one.
    for row in range(len(product)):
        total = advance(pointer(product), row * stride)
        for cell in range(cursors[row], ends[row]):
            dense_row = advance(dense_rows, cell_columns[cell] * stride)
            _add_rows(total, (dense_row,), advance(cell_values, cell), stride)


@operation
def _add_rows(code: Code, total: Value, rows: Value, factors: Value, stride: Value) -> None:
    """Do total += factors @ rows."""
    rows = code.unpack(rows)
    weights = [code.splat(code.item(factors, i)) for i in range(len(rows))]
    with code.loop(stride) as d:
        result = code.load(total, d)
        for weight, row in zip(weights, rows, strict=True):
            result += weight * code.load(row, d)
        code.store(total, d, result)
