"""GloVe's weighted least squares. A program fits a strip of one row's cells, in both directions."""

import math

import triton
import triton.language as tl

from wordvane.kernels.gpu import shapes
from wordvane.kernels.gpu.rows import CURVATURE, ENERGY, NOTES, add_rows, load_rows
from wordvane.kernels.gpu.shapes import ParamState, Strips, Tensor

STRIP, GRADIENT, WEIGHT = map(tl.constexpr, (shapes.STRIP, shapes.GRADIENT, shapes.WEIGHT))
GRADIENT_SQUARES, SQUARES = map(tl.constexpr, (shapes.GRADIENT_SQUARES, shapes.SQUARES))


@triton.jit
def _notes(gradients, weights, partner_squares):
    """(cells, NOTES), for a row that has one cell."""
    kinds, g, w, squares = tl.arange(0, NOTES)[None, :], gradients[:, None], weights[:, None], partner_squares[:, None]
    notes = tl.where((kinds == ENERGY) | (kinds == SQUARES), g * g * squares, 0.0)
    notes += tl.where(kinds == CURVATURE, w * squares, 0.0) + tl.where(kinds == GRADIENT, g, 0.0)
    return notes + tl.where(kinds == WEIGHT, w, 0.0) + tl.where(kinds == GRADIENT_SQUARES, g * g, 0.0)


@triton.jit
def _fit(
    table, changes, notes, state, other_table, other_changes, other_notes, other_state,
    row, others, live, targets, weights, STRIDE: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    """One row of a table against some of the other's. Gives the loss."""
    columns, kinds = tl.arange(0, WIDTH), tl.arange(0, NOTES)
    x = tl.load(table + row * STRIDE + columns, columns < STRIDE, 0.0)
    y = load_rows(other_table, others, live, columns, STRIDE)
    biases = tl.load(state + 4 * row) + tl.load(other_state + 4 * others.to(tl.int64), live, 0.0)
    errors, weights = targets - biases - tl.sum(x[None, :] * y, 1), tl.where(live, weights, 0.0)
    gradients = weights * errors  # downhill
    add_rows(other_changes, others, live, columns, gradients[:, None] * x[None, :], STRIDE)
    add_rows(other_notes, others, live, kinds, _notes(gradients, weights, tl.sum(x * x) + 0 * weights), NOTES)
    change, own = tl.sum(gradients[:, None] * y, 0), tl.sum(_notes(gradients, weights, tl.sum(y * y, 1)), 0)
    tl.atomic_add(changes + row * STRIDE + columns, change, columns < STRIDE, sem="relaxed")
    tl.atomic_add(notes + row * NOTES + kinds, tl.where(kinds == ENERGY, tl.sum(change * change), own), sem="relaxed")
    return tl.sum(gradients * errors) / 2


@triton.jit(do_not_specialize_on_alignment=["order", "tallies"])
def strips_kernel(
    words, word_changes, word_notes, word_state, contexts, context_changes, context_notes, context_state,
    rows, columns, targets, order, tallies, log_x_max, alpha, STRIDE: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    strip = tl.load(order + tl.program_id(0))
    cells, row = strip * STRIP + tl.arange(0, STRIP), tl.load(rows + strip).to(tl.int64)
    others, logs = tl.load(columns + cells), tl.load(targets + cells)
    weights, live = tl.exp(tl.minimum(alpha * (logs - log_x_max), 0.0)), others >= 0
    mirrored = live & (others != row)
    loss = _fit(
        words, word_changes, word_notes, word_state, contexts, context_changes, context_notes, context_state,
        row, others, live, logs, weights, STRIDE, WIDTH,
    )  # fmt: skip
    loss += _fit(
        contexts, context_changes, context_notes, context_state, words, word_changes, word_notes, word_state,
        row, others, mirrored, logs, weights, STRIDE, WIDTH,
    )  # fmt: skip
    tl.store(tallies + 2 * tl.program_id(0), tl.sum(live.to(tl.float32) + mirrored.to(tl.float32)))
    tl.store(tallies + 2 * tl.program_id(0) + 1, loss)


def fit_strips(
    words: ParamState, contexts: ParamState, strips: Strips, order: Tensor, x_max: float, alpha: float, tallies: Tensor
) -> None:
    """Fit the strips that `order` lists. `tallies` gets, for each, its number of steps and their ½ weight error²."""
    stride = words.table.shape[1]
    width = triton.next_power_of_2(stride)
    arguments = *words, *contexts, *strips, order, tallies, math.log(x_max), alpha
    strips_kernel[(len(order),)](*arguments, STRIDE=stride, WIDTH=width, num_warps=max(2, width // 64))
