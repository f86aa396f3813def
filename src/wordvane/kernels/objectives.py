"""One step of gradient ascent for some input rows that share their targets."""

import math
from typing import NamedTuple

from wordvane.kernels.jit import inline
from wordvane.kernels.tiles import CELLS, EVERY_INPUT, WIDTH, logistic_steps, score_tile, six_rows, update_tile
from wordvane.kernels.vector import Pointer, advance


class Inputs(NamedTuple):
    """One tile's input rows, of which `size` are real and the rest padding. Their changes are added to `learners`."""

    rows: tuple[Pointer, ...]
    learners: tuple[Pointer, ...]
    size: int


class Targets(NamedTuple):
    """Rows of the output table. The list is padded to whole tiles with valid rows, which get steps of 0."""

    table: Pointer
    stride: int
    dim: int  # the rest of a row is zeros
    rows: Pointer
    size: int
    truth: int  # for the logistic step, bit j is target j's label; for the softmax, the number of the right target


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
def _cells_of(inputs: Inputs) -> int:
    return (1 << max(0, min(inputs.size, len(inputs.rows))) * WIDTH) - 1


@inline
def logistic_step(upper: Inputs, lower: Inputs, targets: Targets, rate: float, cells: Pointer, measure: bool) -> float:
    """Teach two tiles of inputs which targets are true. Gives the loss, if asked to measure it.

    Negative sampling and hierarchical softmax differ only in their targets.
    """
    stride, loss = targets.stride, 0.0
    lower_cells, steps, lower_steps = advance(cells, CELLS), advance(cells, 2 * CELLS), advance(cells, 3 * CELLS)
    j = 0
    while j < targets.size:
        outputs = six_rows(targets.table, advance(targets.rows, j), stride)
        labels = (targets.truth >> min(j, 63) & (1 << WIDTH) - 1) * EVERY_INPUT
        columns = ((1 << min(targets.size - j, WIDTH)) - 1) * EVERY_INPUT
        live, lower_live = columns & _cells_of(upper), columns & _cells_of(lower)
        # Both tiles are scored before either is updated, which hides the wait for the sigmoids.
        score_tile(cells, upper.rows, outputs, targets.dim)
        logistic_steps(steps, cells, upper.rows, labels, live, rate)
        if lower.size > 0:
            score_tile(lower_cells, lower.rows, outputs, targets.dim)
            logistic_steps(lower_steps, lower_cells, lower.rows, labels, lower_live, rate)
        update_tile(steps, upper.rows, outputs, upper.learners, targets.dim)
        if lower.size > 0:
            update_tile(lower_steps, lower.rows, outputs, lower.learners, targets.dim)
        if measure:
            loss += _logistic_loss(cells, labels, live) + _logistic_loss(lower_cells, labels, lower_live)
        j += WIDTH
    return loss


@inline
def _cell(target: int) -> int:
    return target // WIDTH * CELLS + target % WIDTH


@inline
def softmax_step(inputs: Inputs, targets: Targets, rate: float, cells: Pointer) -> float:
    """Teach one tile of inputs to pick the right target out of all. Gives the loss."""
    stride, loss = targets.stride, 0.0
    tiles = (targets.size + WIDTH - 1) // WIDTH
    for tile in range(tiles):
        outputs = six_rows(targets.table, advance(targets.rows, tile * WIDTH), stride)
        score_tile(advance(cells, tile * CELLS), inputs.rows, outputs, targets.dim)
    for i in range(len(inputs.rows)):
        row, used = advance(cells, i * WIDTH), targets.size if i < inputs.size else 0
        if used:
            top, total = row[0], 0.0
            for j in range(used):
                top = max(top, row[_cell(j)])
            loss += top - row[_cell(targets.truth)]
            for j in range(used):
                row[_cell(j)] = math.exp(row[_cell(j)] - top)
                total += row[_cell(j)]
            loss += math.log(total)
            factor = -rate / total
            for j in range(used):  # step = rate * (label - probability)
                row[_cell(j)] *= factor
            row[_cell(targets.truth)] += rate
        for j in range(used, tiles * WIDTH):
            row[_cell(j)] = 0
    for tile in range(tiles):
        outputs = six_rows(targets.table, advance(targets.rows, tile * WIDTH), stride)
        update_tile(advance(cells, tile * CELLS), inputs.rows, outputs, inputs.learners, targets.dim)
    return loss
