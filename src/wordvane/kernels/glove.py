"""GloVe's weighted least squares, by AdaGrad.

The counts are symmetric, so only the cells (i, j) with j <= i are stored, and each is fitted in both directions.
Row 2i of the table is word i's word vector and row 2i + 1 its context vector; `state` has a line for each row.
"""

import math
from typing import Any

import numpy as np

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.sampling import random_below, random_bits
from wordvane.kernels.tiles import prefetch_row
from wordvane.kernels.vector import LINE, Code, Pointer, Value, advance, operation, pointer, prefetch

CELL = np.dtype([("row", np.int32), ("column", np.int32), ("target", np.float32), ("weight", np.float32)])
BIAS, BIAS_SQUARES, SQUARES, STATE = 0, 1, 2, 4  # places in a line of `state`, and its length
SCRATCH = LINE

_ZERO, _ONE, _MOST_SHORTENING = np.float32(0), np.float32(1), np.float32(8)
_AHEAD = 8  # cells between fetching rows and using them


@inline
def _tile_of(key: int, top: int, rows: int, columns: int) -> int:
    row, column = key >> 32, key & 0xFFFFFFFF
    if rows:
        return (row - top) // rows * columns + (column & columns - 1)
    return max(row % columns, column % columns) * columns + min(row % columns, column % columns)


@kernel
def scatter_to_tiles(
    cells: Any, keys: Any, targets: Any, weights: Any, rows: int, columns: int, ends: Any, seen: Any, seed: int
) -> None:
    """Group cells by (row // rows, column % columns), each group in random order. `columns` is a power of two.

    A group's vectors fit in the cache. With `rows` of 0, word w is of class w % columns, for any number of classes, and
    group a * columns + b holds the cells between the classes a >= b.
    `ends` is zeros, with two places for each group of the rows in `keys`. Words that have a cell are marked in `seen`.
    """
    top = keys[0] >> 32 if len(keys) else 0
    for key in keys:
        ends[_tile_of(key, top, rows, columns), 1] += 1
    start = 0
    for tile in range(len(ends)):
        size = ends[tile, 1]
        ends[tile, 0] = ends[tile, 1] = start
        start += size
    for i in range(len(keys)):
        tile = _tile_of(keys[i], top, rows, columns)
        first, last = ends[tile, 0], ends[tile, 1]
        place = first + random_below(random_bits(seed, keys[i]), last - first + 1)  # Fisher and Yates
        cells[last] = cells[place]
        cell = cells[place]
        cell.row, cell.column, cell.target, cell.weight = keys[i] >> 32, keys[i] & 0xFFFFFFFF, targets[i], weights[i]
        ends[tile, 1] += 1
        if not (seen[cell.row] and seen[cell.column]):  # threads share it, so it is not written needlessly
            seen[cell.row] = seen[cell.column] = True


@operation
def _move_and_measure(code: Code, moving: Value, steps: Value, measured: Value, sums: Value, dim: Value) -> None:
    """Each takes four rows (a, b, c, d), in which a's partner is b, and c's is d.

    A moving row gains its step times its partner. Then sums = a·b, c·d and the four squared lengths of the others.
    """
    moving, steps = code.unpack(moving), [code.splat(step) for step in code.unpack(steps)]
    measured, totals = code.unpack(measured), [code.splat(0.0)] * 6
    with code.along(dim, totals) as offset:
        for first in (0, 2):  # one pair after the other, as on the diagonal they are the same rows
            u, v = code.load(moving[first], offset), code.load(moving[first + 1], offset)
            code.store(moving[first], offset, u + steps[first] * v)
            code.store(moving[first + 1], offset, v + steps[first + 1] * u)
        a, b, c, d = (code.load(row, offset) for row in measured)
        for i, term in enumerate((a * b, c * d, a * a, b * b, c * c, d * d)):
            totals[i] += term
    code.store(sums, 0, code.totals(totals)[0])


@inline
def _rows_of(cell: Any, table: Pointer, stride: int) -> tuple[Pointer, ...]:
    i, j = advance(table, 2 * stride * cell.row), advance(table, 2 * stride * cell.column)
    return i, advance(j, stride), j, advance(i, stride)


@inline
def _step(
    a: Pointer, b: Pointer, dot: Any, squares_a: Any, squares_b: Any, target: Any, weight: Any, rates: Any
) -> Any:
    """For two rows' lines of `state`: update those, and give weight × error² and each row's step along the other."""
    rate, bias_rate, growth = rates
    error = dot + a[BIAS] + b[BIAS] - target
    rate_a, rate_b = rate / math.sqrt(a[SQUARES]), rate / math.sqrt(b[SQUARES])
    bias_a, bias_b = bias_rate / math.sqrt(a[BIAS_SQUARES]), bias_rate / math.sqrt(b[BIAS_SQUARES])
    # A full step takes reach × error off the error. One that would overshoot is shortened, within limits.
    gradient, reach = weight * error, weight * (rate_a * squares_b + rate_b * squares_a + (bias_a + bias_b))
    step, square = -gradient / min(max(reach, _ONE), _MOST_SHORTENING), gradient * gradient
    a[BIAS], b[BIAS] = a[BIAS] + step * bias_a, b[BIAS] + step * bias_b
    a[BIAS_SQUARES], b[BIAS_SQUARES] = a[BIAS_SQUARES] + square, b[BIAS_SQUARES] + square
    a[SQUARES], b[SQUARES] = a[SQUARES] + square * growth * squares_b, b[SQUARES] + square * growth * squares_a
    return gradient * error, step * rate_a, step * rate_b


@kernel
def fit_cells(
    cells: Any, table: Any, state: Any, dim: int, rate: float, bias_rate: float, pace: float, scratch: Any
) -> tuple[int, float]:
    """One step for each cell, in each direction. Gives the number of steps and the sum of their ½ weight error².

    As in Stanford's program, a row's sum of squares starts at 1 and gathers rate × gradient, not the gradient, and a
    step uses the sum from before it. Here a row has one sum, the mean over its numbers. `pace` scales every step.
    """
    vectors, stride, lines, last = pointer(table), table.shape[1], pointer(state), len(cells) - 1
    sums = pointer(scratch)
    rates = np.float32(rate * pace), np.float32(bias_rate * pace), np.float32(rate * rate / dim)
    steps, loss, moves = 0, 0.0, (_ZERO, _ZERO, _ZERO, _ZERO)
    # Turn k works out cell k's steps while it moves cell k - 1 and measures cell k + 1, so that none waits for another.
    for k in range(-1, last + 2 if last >= 0 else -1):
        later, due = cells[min(k + _AHEAD, last)], moves
        prefetch_row(advance(vectors, 2 * stride * later.column), 2 * stride)
        prefetch(advance(lines, 2 * STATE * later.column))
        if 0 <= k <= last:
            cell = cells[k]
            i, j = advance(lines, 2 * STATE * cell.row), advance(lines, 2 * STATE * cell.column)
            mirror = cell.weight * np.float32(cell.row != cell.column)
            first = _step(i, advance(j, STATE), sums[0], sums[2], sums[3], cell.target, cell.weight, rates)
            second = _step(j, advance(i, STATE), sums[1], sums[4], sums[5], cell.target, mirror, rates)
            steps, loss, moves = (
                steps + 1 + (cell.row != cell.column),
                loss + (first[0] + second[0]),
                first[1:] + second[1:],
            )
        moving, measured = (
            _rows_of(cells[max(k - 1, 0)], vectors, stride),
            _rows_of(cells[min(k + 1, last)], vectors, stride),
        )
        _move_and_measure(moving, due, measured, sums, dim)
    return steps, loss / 2
