"""GloVe's weighted least squares (Pennington, Socher and Manning 2014).

A cell's loss is ½ weight × error², where error = log count - both biases - word vector · context vector.
A program fits a strip of one row's cells. Only a triangle of the matrix is stored, so it fits each in both directions.
"""

import math

import triton
import triton.language as tl

from wordvane.kernels.gpu import shapes
from wordvane.kernels.gpu.rows import CURVATURE, SQUARED_TERMS, STEP_STATS, add_rows, load_rows
from wordvane.kernels.gpu.shapes import CellStrips, ParamState, Tensor

STRIP = tl.constexpr(shapes.STRIP)
BIAS_CHANGE = tl.constexpr(shapes.BIAS_CHANGE)
BIAS_CURVATURE = tl.constexpr(shapes.BIAS_CURVATURE)
BIAS_SQUARES = tl.constexpr(shapes.BIAS_SQUARES)
VECTOR_SQUARES = tl.constexpr(shapes.VECTOR_SQUARES)
STATE = tl.constexpr(4)  # the length of a row of `ParamState.adagrad_state`, which starts with the bias


@triton.jit
def _cell_stats(weighted_errors, weights, partner_squares):
    """Return (cells, STEP_STATS): what each cell adds to the step statistics of a row.

    `partner_squares` are the squared lengths of the rows that it meets in those cells.
    """
    column = tl.arange(0, STEP_STATS)[None, :]
    g = weighted_errors[:, None]
    weight = weights[:, None]
    squares = partner_squares[:, None]
    stats = tl.where((column == SQUARED_TERMS) | (column == VECTOR_SQUARES), g * g * squares, 0.0)
    stats += tl.where(column == CURVATURE, weight * squares, 0.0) + tl.where(column == BIAS_CHANGE, g, 0.0)
    return stats + tl.where(column == BIAS_CURVATURE, weight, 0.0) + tl.where(column == BIAS_SQUARES, g * g, 0.0)


@triton.jit
def _fit_row(
    table, changes, step_stats, state,
    partner_table, partner_changes, partner_stats, partner_state,
    row, partners, is_cell, targets, weights,
    STRIDE: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    """Add up the changes from the cells between one row of a table and STRIP rows of the other. Return their loss."""
    columns = tl.arange(0, WIDTH)
    stat_columns = tl.arange(0, STEP_STATS)
    x = tl.load(table + row * STRIDE + columns, columns < STRIDE, 0.0)  # (WIDTH,)
    y = load_rows(partner_table, partners, is_cell, columns, STRIDE)  # (STRIP, WIDTH)
    biases = tl.load(state + STATE * row) + tl.load(partner_state + STATE * partners.to(tl.int64), is_cell, 0.0)
    errors = targets - biases - tl.sum(x[None, :] * y, 1)
    weights = tl.where(is_cell, weights, 0.0)
    weighted_errors = weights * errors  # minus the derivative of the loss by the score

    # Each partner has one cell.
    add_rows(partner_changes, partners, is_cell, columns, weighted_errors[:, None] * x[None, :], STRIDE)
    x_squares = tl.sum(x * x) + 0 * weights  # (STRIP,)
    stats_of_partners = _cell_stats(weighted_errors, weights, x_squares)
    add_rows(partner_stats, partners, is_cell, stat_columns, stats_of_partners, STEP_STATS)

    # The row has all of them, and their sum counts as one term of its change.
    change = tl.sum(weighted_errors[:, None] * y, 0)
    stats = tl.sum(_cell_stats(weighted_errors, weights, tl.sum(y * y, 1)), 0)
    tl.atomic_add(changes + row * STRIDE + columns, change, columns < STRIDE, sem="relaxed")
    stat_addresses = step_stats + row * STEP_STATS + stat_columns
    stats = tl.where(stat_columns == SQUARED_TERMS, tl.sum(change * change), stats)
    tl.atomic_add(stat_addresses, stats, sem="relaxed")
    return tl.sum(weighted_errors * errors) / 2


@triton.jit(do_not_specialize_on_alignment=["order", "loss_stats"])  # they are slices, which may start anywhere
def strips_kernel(
    words, word_changes, word_stats, word_state,
    contexts, context_changes, context_stats, context_state,
    strip_rows, strip_columns, strip_targets,
    order, loss_stats, log_x_max, alpha,
    STRIDE: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    """Fit one strip: its row as a word with its columns as contexts, and then the other way round."""
    strip = tl.load(order + tl.program_id(0))
    cells = strip * STRIP + tl.arange(0, STRIP)
    row = tl.load(strip_rows + strip).to(tl.int64)
    partners = tl.load(strip_columns + cells)
    targets = tl.load(strip_targets + cells)
    weights = tl.exp(tl.minimum(alpha * (targets - log_x_max), 0.0))  # min(1, (count / x_max) ** alpha)
    is_cell = partners >= 0
    is_off_diagonal = is_cell & (partners != row)
    loss = _fit_row(
        words, word_changes, word_stats, word_state,
        contexts, context_changes, context_stats, context_state,
        row, partners, is_cell, targets, weights, STRIDE, WIDTH,
    )  # fmt: skip
    loss += _fit_row(
        contexts, context_changes, context_stats, context_state,
        words, word_changes, word_stats, word_state,
        row, partners, is_off_diagonal, targets, weights, STRIDE, WIDTH,
    )  # fmt: skip
    tl.store(loss_stats + 2 * tl.program_id(0), tl.sum(is_cell.to(tl.float32) + is_off_diagonal.to(tl.float32)))
    tl.store(loss_stats + 2 * tl.program_id(0) + 1, loss)


def fit_strips(
    words: ParamState,
    contexts: ParamState,
    strips: CellStrips,
    order: Tensor,
    *,
    x_max: float,
    alpha: float,
    loss_stats: Tensor,
) -> None:
    """Add up the changes and step statistics of a batch of strips. No table moves yet.

    Args:
        words: The word vectors.
        contexts: The context vectors.
        strips: All strips.
        order: (batch,): the numbers of those to fit, as int64.
        x_max: The count from which a cell has its full weight.
        alpha: The exponent of the weights.
        loss_stats: (batch, 2): is overwritten with each strip's number of cells, both ways, and their loss.
    """
    stride = words.table.shape[1]
    width = triton.next_power_of_2(stride)
    strips_kernel[(len(order),)](
        *words,
        *contexts,
        *strips,
        order,
        loss_stats,
        math.log(x_max),
        alpha,
        STRIDE=stride,
        WIDTH=width,
        num_warps=max(2, width // 64),
    )
