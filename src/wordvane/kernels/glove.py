"""GloVe's weighted least squares (Pennington, Socher and Manning 2014), by AdaGrad.

`reference.glove_loss` and `reference.adagrad_step` are the textbook forms. For the cell of word i and context j:

    error = w_i·c_j + b_i + b'_j - target,   where the target is the logarithm of the count
    loss  = ½ weight error²

The counts are symmetric, so only the cells (i, j) with j <= i are stored, and each is fitted in both directions. Row 2i
of the table is w_i, and row 2i + 1 is c_i. `state` has a line for each row of the table, with its bias and AdaGrad's
sums.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.sampling import random_below, random_bits
from wordvane.kernels.tiles import prefetch_row
from wordvane.kernels.vector import LINE, Code, Pointer, Value, advance, operation, pointer, prefetch

CELL = np.dtype([("row", np.int32), ("column", np.int32), ("target", np.float32), ("weight", np.float32)])

# The places in a line of `state`.
BIAS = 0
BIAS_SQUARES = 1  # AdaGrad's sum of squared gradients for the bias
SQUARES = 2  # and for the vector
STATE = 4  # the length of a line

SCRATCH = LINE  # floats of scratch space that `fit_cells` needs

# Plain numbers would widen the arithmetic to float64.
_ZERO = np.float32(0)
_ONE = np.float32(1)
_MAX_DAMPING = np.float32(8)  # the most that a step is divided by

_AHEAD = 8  # cells between prefetching rows and using them


class _Rates(NamedTuple):
    """What scales AdaGrad's steps and sums."""

    vector: np.float32  # the learning rate of the vectors
    bias: np.float32  # that of the biases
    growth: np.float32  # what a vector's squared gradient is multiplied by before it joins the sum


@kernel
def fit_cells(
    cells: Any, table: Any, state: Any, dim: int, learning_rate: float, bias_rate: float, scale: float, scratch: Any
) -> tuple[int, float]:
    """Take a step for each cell in each direction. Return the number of steps, and the sum of their losses.

    `learning_rate` is for the vectors and `bias_rate` for the biases, and `scale` multiplies both. This departs from
    `reference.adagrad_step` as Stanford's program does in the first two ways, and then in three more:

    - A sum of squares starts at 1, and a step uses the sum from before its own gradient is added.
    - A vector's sum gathers the squares of learning_rate × gradient, and not of the gradient.
    - A vector has one sum, which is the mean over its numbers.
    - A step that would overshoot is damped: see `_adagrad_step`.
    - A cell's dot products are taken before the cell just ahead of it has moved its rows.
    """
    vectors = pointer(table)
    stride = table.shape[1]
    lines = pointer(state)
    products = pointer(scratch)
    rates = _Rates(
        vector=np.float32(learning_rate * scale),
        bias=np.float32(bias_rate * scale),
        growth=np.float32(learning_rate * learning_rate / dim),
    )

    step_count = 0
    twice_the_loss = 0.0
    steps = (_ZERO, _ZERO, _ZERO, _ZERO)  # of the four rows of a cell
    last = len(cells) - 1
    stop = last + 2 if last >= 0 else -1  # without cells there are no iterations
    # A pipeline: iteration k works out the steps of cell k, while it moves the rows of cell k - 1 and takes the
    # products of cell k + 1. So none of the three waits for another.
    for k in range(-1, stop):
        later = cells[min(k + _AHEAD, last)]
        prefetch_row(advance(vectors, 2 * stride * later.column), 2 * stride)
        prefetch(advance(lines, 2 * STATE * later.column))

        previous_steps = steps
        if 0 <= k <= last:
            cell = cells[k]
            word_i = advance(lines, 2 * STATE * cell.row)
            word_j = advance(lines, 2 * STATE * cell.column)
            context_i = advance(word_i, STATE)
            context_j = advance(word_j, STATE)
            has_mirror = cell.row != cell.column  # a cell on the diagonal has only one direction
            mirror_weight = cell.weight * np.float32(has_mirror)

            loss_ij, step_word_i, step_context_j = _adagrad_step(
                word_i, context_j, products[0], products[2], products[3], cell.target, cell.weight, rates
            )
            loss_ji, step_word_j, step_context_i = _adagrad_step(
                word_j, context_i, products[1], products[4], products[5], cell.target, mirror_weight, rates
            )
            steps = (step_word_i, step_context_j, step_word_j, step_context_i)
            step_count += 1 + (cell.row != cell.column)
            twice_the_loss += loss_ij + loss_ji

        previous_rows = _rows_of(cells[max(k - 1, 0)], vectors, stride)
        next_rows = _rows_of(cells[min(k + 1, last)], vectors, stride)
        _move_and_multiply(previous_rows, previous_steps, next_rows, products, dim)
    return step_count, twice_the_loss / 2


@inline
def _rows_of(cell: Any, table: Pointer, stride: int) -> tuple[Pointer, ...]:
    """Return pointers to the four rows of the cell (i, j): w_i and c_j, then w_j and c_i."""
    word_i = advance(table, 2 * stride * cell.row)
    word_j = advance(table, 2 * stride * cell.column)
    return word_i, advance(word_j, stride), word_j, advance(word_i, stride)


@inline
def _adagrad_step(
    word: Pointer,
    context: Pointer,
    dot: Any,
    word_square: Any,
    context_square: Any,
    target: Any,
    weight: Any,
    rates: _Rates,
) -> tuple[Any, Any, Any]:
    """Work out one direction of a cell, and update the two lines of `state` that `word` and `context` point at.

    `dot` is w·c, `word_square` is w·w and `context_square` is c·c. Returns weight × error², the multiple of c to add to
    w, and the multiple of w to add to c.
    """
    error = dot + word[BIAS] + context[BIAS] - target
    word_rate = rates.vector / math.sqrt(word[SQUARES])
    context_rate = rates.vector / math.sqrt(context[SQUARES])
    word_bias_rate = rates.bias / math.sqrt(word[BIAS_SQUARES])
    context_bias_rate = rates.bias / math.sqrt(context[BIAS_SQUARES])
    gradient = weight * error  # for either bias. That for w is this times c, and that for c is this times w

    # A full step would take `gain` times the error off the error. Above 1 it would overshoot, so it is damped.
    gain = weight * (word_rate * context_square + context_rate * word_square + (word_bias_rate + context_bias_rate))
    step = -gradient / min(max(gain, _ONE), _MAX_DAMPING)

    squared_gradient = gradient * gradient
    word[BIAS] += step * word_bias_rate
    context[BIAS] += step * context_bias_rate
    word[BIAS_SQUARES] += squared_gradient
    context[BIAS_SQUARES] += squared_gradient
    word[SQUARES] += squared_gradient * rates.growth * context_square
    context[SQUARES] += squared_gradient * rates.growth * word_square
    return gradient * error, step * word_rate, step * context_rate


@operation
def _move_and_multiply(code: Code, moving: Value, steps: Value, measured: Value, products: Value, dim: Value) -> None:
    """Move the four rows of one cell and take the products of another's, in one pass.

    Each cell has the rows (a, b, c, d), in which a and b are partners, and so are c and d. A moving row gains its step
    times its partner. Of the measured rows, products = (a·b, c·d, a·a, b·b, c·c, d·d).
    """
    moving = code.unpack(moving)
    steps = [code.splat(step) for step in code.unpack(steps)]
    measured = code.unpack(measured)
    sums = [code.splat(0.0)] * 6
    with code.loop(dim, sums) as offset:
        for first in (0, 2):  # one pair after the other, since on the diagonal they are the same rows
            word = code.load(moving[first], offset)
            context = code.load(moving[first + 1], offset)
            code.store(moving[first], offset, word + steps[first] * context)
            code.store(moving[first + 1], offset, context + steps[first + 1] * word)
        a, b, c, d = (code.load(row, offset) for row in measured)
        for i, term in enumerate((a * b, c * d, a * a, b * b, c * c, d * d)):
            sums[i] += term
    code.store(products, 0, code.horizontal_sums(sums)[0])


@kernel
def scatter_to_tiles(
    cells: Any, keys: Any, targets: Any, weights: Any, rows: int, columns: int, ends: Any, seen: Any, seed: int
) -> None:
    """Write the cells tile by tile, each tile's in random order. A tile's cells use few enough rows to fit the cache.

    A cell's key is row << 32 | column, and the keys rise. There are two ways to make tiles:

    - If `rows` is above 0, a tile has the cells with the same (row // rows, column % columns), where rows count from
      the first key's. `columns` is then a power of two.
    - If `rows` is 0, word w is in partition w % columns, for any number of partitions. Tile a * columns + b has the
      cells between the partitions a >= b.

    `ends` is zeros of (tiles, 2), and gets where each tile starts and stops. Words with a cell are marked in `seen`.
    """
    first_row = keys[0] >> 32 if len(keys) else 0

    # A counting sort: count each tile's cells, and then start each tile, empty, after room for those before it.
    for key in keys:
        ends[_tile_of(key, first_row, rows, columns), 1] += 1
    total = 0
    for tile in range(len(ends)):
        size = ends[tile, 1]
        ends[tile, 0] = total
        ends[tile, 1] = total
        total += size

    for i in range(len(keys)):
        tile = _tile_of(keys[i], first_row, rows, columns)
        start = ends[tile, 0]
        stop = ends[tile, 1]
        # The shuffle of Fisher and Yates: the new cell takes a random place, and the one that was there goes last.
        place = start + random_below(random_bits(seed, keys[i]), stop - start + 1)
        cells[stop] = cells[place]
        cell = cells[place]
        key = keys[i]
        cell.row = key >> 32
        cell.column = key & 0xFFFFFFFF
        cell.target = targets[i]
        cell.weight = weights[i]
        ends[tile, 1] += 1
        if not (seen[cell.row] and seen[cell.column]):  # all threads use it, so it is not written needlessly
            seen[cell.row] = True
            seen[cell.column] = True


@inline
def _tile_of(key: int, first_row: int, rows: int, columns: int) -> int:
    """Return the number of the tile that a cell belongs to, as `scatter_to_tiles` describes."""
    row = key >> 32
    column = key & 0xFFFFFFFF
    if rows:
        return (row - first_row) // rows * columns + (column & (columns - 1))
    row_partition = row % columns
    column_partition = column % columns
    return max(row_partition, column_partition) * columns + min(row_partition, column_partition)
