"""One step of gradient ascent for some input rows that share their targets."""

import math
from typing import NamedTuple

from wordvane.kernels.jit import inline
from wordvane.kernels.tiles import CELLS, EVERY_INPUT, WIDTH, logistic_steps, score_tile, six_rows, update_tile
from wordvane.kernels.vector import Pointer, advance

Rows = tuple[Pointer, ...]


class Targets(NamedTuple):
    """Rows of the output table. The list is padded to whole tiles with valid rows, which get steps of 0."""

    table: Pointer
    stride: int
    rows: Pointer
    size: int


@inline
def _logistic_loss(scores: Pointer, labels: int, live: int) -> float:
    """The sum of -log sigmoid(±score)."""
    loss = 0.0
    for cell in range(CELLS):
        if live >> cell & 1:
            wrong = -scores[cell] if labels >> cell & 1 else scores[cell]
            loss += (wrong + abs(wrong)) / 2 + math.log1p(math.exp(-abs(wrong)))
    return loss


@inline
def logistic_step(
    upper: Rows, lower: Rows, size: int, targets: Targets, labels: int, rate: float, cells: Pointer, measure: bool
) -> float:
    """Teach the first `size` of the rows upper + lower that target j is true if bit j of `labels` is set.

    Negative sampling and hierarchical softmax differ only in their targets. Gives the loss, if asked to measure it.
    """
    stride, height, loss = targets.stride, len(upper), 0.0
    lower_cells, steps, lower_steps = advance(cells, CELLS), advance(cells, 2 * CELLS), advance(cells, 3 * CELLS)
    for j in range(0, targets.size, WIDTH):
        outputs = six_rows(targets.table, advance(targets.rows, j), stride)
        true = (labels & (1 << WIDTH) - 1) * EVERY_INPUT
        labels >>= WIDTH
        columns = ((1 << min(targets.size - j, WIDTH)) - 1) * EVERY_INPUT
        live = columns & (1 << min(size, height) * WIDTH) - 1
        lower_live = columns & (1 << max(size - height, 0) * WIDTH) - 1
        # Both halves are scored before either is updated, which hides the wait for the sigmoids.
        score_tile(cells, upper, outputs, stride)
        logistic_steps(steps, cells, upper, true, live, rate)
        if lower_live:
            score_tile(lower_cells, lower, outputs, stride)
            logistic_steps(lower_steps, lower_cells, lower, true, lower_live, rate)
        update_tile(steps, upper, outputs, stride)
        if lower_live:
            update_tile(lower_steps, lower, outputs, stride)
        if measure:
            loss += _logistic_loss(cells, true, live) + _logistic_loss(lower_cells, true, lower_live)
    return loss


@inline
def _cell(target: int) -> int:
    return target // WIDTH * CELLS + target % WIDTH


@inline
def softmax_step(inputs: Rows, size: int, targets: Targets, true: int, rate: float, cells: Pointer) -> float:
    """Teach the first `size` of `inputs` to pick target number `true` out of all. Gives the loss."""
    stride, loss = targets.stride, 0.0
    tiles = (targets.size + WIDTH - 1) // WIDTH
    for tile in range(tiles):
        outputs = six_rows(targets.table, advance(targets.rows, tile * WIDTH), stride)
        score_tile(advance(cells, tile * CELLS), inputs, outputs, stride)
    for i in range(len(inputs)):
        row, used = advance(cells, i * WIDTH), targets.size if i < size else 0
        if used:
            top, total = row[0], 0.0
            for j in range(used):
                top = max(top, row[_cell(j)])
            loss += top - row[_cell(true)]
            for j in range(used):
                row[_cell(j)] = math.exp(row[_cell(j)] - top)
                total += row[_cell(j)]
            loss += math.log(total)
            factor = -rate / total
            for j in range(used):  # step = rate * (label - probability)
                row[_cell(j)] *= factor
            row[_cell(true)] += rate
        for j in range(used, tiles * WIDTH):
            row[_cell(j)] = 0
    for tile in range(tiles):
        outputs = six_rows(targets.table, advance(targets.rows, tile * WIDTH), stride)
        update_tile(advance(cells, tile * CELLS), inputs, outputs, stride)
    return loss
