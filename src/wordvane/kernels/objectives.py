"""One step of gradient descent for some input rows that all meet the same output rows.

For an input row v and an output row u, every objective takes the same step:

    step = learning_rate (label - probability)
    v += step u
    u += step v

In `logistic_step` the probability is σ(u·v), and in `softmax_step` it is the softmax of u·v over all output rows.

The functions of `wordvane.reference` move the rows after each input. Here a whole tile of inputs is scored before any
row moves, so no input sees the steps of the others. The difference is of the order of the learning rate squared.
"""

import math
from typing import NamedTuple

from wordvane.kernels.jit import inline
from wordvane.kernels.tiles import CELLS, EVERY_INPUT, WIDTH, logistic_steps, score_tile, six_rows, update_tile
from wordvane.kernels.vector import Pointer, advance

_ONE_INPUT = (1 << WIDTH) - 1  # the mask of the first input's cells


class Inputs(NamedTuple):
    """One tile's input rows."""

    rows: tuple[Pointer, ...]
    destinations: tuple[Pointer, ...]  # where their changes are added: in skip-gram, to the rows themselves
    size: int  # rows from this one on are padding. It may be below 0, or above the number of rows


class Outputs(NamedTuple):
    """The rows of the output table that the inputs meet."""

    table: Pointer
    stride: int
    dim: int
    rows: Pointer  # their numbers, padded to whole tiles with valid rows, which get steps of 0
    size: int  # how many there are without the padding
    answer: int  # for `logistic_step`, bit j is the label of output j; for `softmax_step`, which output is right


@inline
def logistic_step(
    upper: Inputs, lower: Inputs, outputs: Outputs, learning_rate: float, cells: Pointer, measure: bool
) -> float:
    """Take a step on `reference.logistic_loss` for two tiles of inputs. Return the loss, or 0 without `measure`.

    This is both negative sampling and the hierarchical softmax, which differ only in their outputs and labels. `cells`
    is scratch space for the cells of four tiles. The steps use an approximate sigmoid, and the loss the exact one.
    """
    upper_scores = cells
    lower_scores = advance(cells, CELLS)
    upper_steps = advance(cells, 2 * CELLS)
    lower_steps = advance(cells, 3 * CELLS)
    loss = 0.0
    first = 0  # the first of the WIDTH outputs in this tile
    while first < outputs.size:
        rows = six_rows(outputs.table, advance(outputs.rows, first), outputs.stride)
        # Masks with a bit for each cell. A shift of 64 bits or more is undefined.
        labels = ((outputs.answer >> min(first, 63)) & _ONE_INPUT) * EVERY_INPUT
        real_outputs = ((1 << min(outputs.size - first, WIDTH)) - 1) * EVERY_INPUT
        upper_active = real_outputs & _real_inputs(upper)
        lower_active = real_outputs & _real_inputs(lower)

        # Both tiles are scored before either is updated, which hides the wait for the sigmoids.
        score_tile(upper_scores, upper.rows, rows, outputs.dim)
        logistic_steps(upper_steps, upper_scores, upper.rows, labels, upper_active, learning_rate)
        if lower.size > 0:
            score_tile(lower_scores, lower.rows, rows, outputs.dim)
            logistic_steps(lower_steps, lower_scores, lower.rows, labels, lower_active, learning_rate)

        update_tile(upper_steps, upper.rows, rows, upper.destinations, outputs.dim)
        if lower.size > 0:
            update_tile(lower_steps, lower.rows, rows, lower.destinations, outputs.dim)

        if measure:
            upper_loss = _logistic_loss(upper_scores, labels, upper_active)
            lower_loss = _logistic_loss(lower_scores, labels, lower_active)
            loss += upper_loss + lower_loss
        first += WIDTH
    return loss


@inline
def _real_inputs(inputs: Inputs) -> int:
    """Return the mask of the cells whose input is not padding."""
    count = max(0, min(inputs.size, len(inputs.rows)))
    return (1 << (count * WIDTH)) - 1


@inline
def _logistic_loss(scores: Pointer, labels: int, active: int) -> float:
    """Return the sum over the active cells of -log σ(score) for the label 1, and -log σ(-score) for the label 0."""
    loss = 0.0
    for cell in range(CELLS):
        if (active >> cell) & 1:
            x = -scores[cell] if (labels >> cell) & 1 else scores[cell]
            # -log σ(-x) = max(x, 0) + log(1 + e^-|x|), which cannot overflow.
            loss += (x + abs(x)) / 2 + math.log1p(math.exp(-abs(x)))
    return loss


@inline
def softmax_step(inputs: Inputs, outputs: Outputs, learning_rate: float, cells: Pointer) -> float:
    """Take a step on `reference.full_softmax` for one tile of inputs, and return the loss.

    `cells` is scratch space for as many tiles as the outputs fill. It holds first the scores, and then the steps.
    """
    tiles = (outputs.size + WIDTH - 1) // WIDTH
    for tile in range(tiles):
        rows = six_rows(outputs.table, advance(outputs.rows, tile * WIDTH), outputs.stride)
        score_tile(advance(cells, tile * CELLS), inputs.rows, rows, outputs.dim)

    loss = 0.0
    for i in range(len(inputs.rows)):
        values = advance(cells, i * WIDTH)  # this input's value for output j is values[_offset(j)]
        count = outputs.size if i < inputs.size else 0
        if count:
            # loss = log Σ e^score - the right output's score. Less the top score, no power overflows.
            top = values[0]
            for j in range(count):
                top = max(top, values[_offset(j)])
            loss += top - values[_offset(outputs.answer)]
            total = 0.0
            for j in range(count):
                values[_offset(j)] = math.exp(values[_offset(j)] - top)
                total += values[_offset(j)]
            loss += math.log(total)

            # step = learning_rate * (label - probability)
            factor = -learning_rate / total
            for j in range(count):
                values[_offset(j)] *= factor
            values[_offset(outputs.answer)] += learning_rate
        for j in range(count, tiles * WIDTH):  # padding takes no step
            values[_offset(j)] = 0

    for tile in range(tiles):
        rows = six_rows(outputs.table, advance(outputs.rows, tile * WIDTH), outputs.stride)
        update_tile(advance(cells, tile * CELLS), inputs.rows, rows, inputs.destinations, outputs.dim)
    return loss


@inline
def _offset(output: int) -> int:
    """Return how far an input's cell for this output lies from its cell for output 0, in tiles that lie end to end."""
    return (output // WIDTH) * CELLS + output % WIDTH
