"""The arithmetic of word2vec, as small matrix products that are held in registers; and operations on whole rows.

A tile is up to three input rows V against six output rows U. It has a cell for each pair of them: cell i * WIDTH + j
belongs to input i and output j. One step of `reference.logistic_loss` for all those pairs is three operations:

    score_tile       scores = V Uᵀ
    logistic_steps   steps  = learning_rate (labels - σ(scores))
    update_tile      V += steps U,  and  U += stepsᵀ V

Rows are passed as tuples of pointers. vector.py explains how to read an `@operation`.
"""

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline
from wordvane.kernels.vector import LANES, LINE, Code, Pointer, Value, Vector, advance, operation

WIDTH = 6  # output rows in a tile: a word and the usual five negatives
HEIGHT = 3  # input rows in a tile, at most
CELLS = 32  # floats set aside for a tile's cells: HEIGHT * WIDTH, rounded up to whole vectors

# A mask has a bit for each cell. Multiplying the WIDTH bits of one input by this repeats them for every input.
EVERY_INPUT = sum(1 << (i * WIDTH) for i in range(HEIGHT))


def aligned_zeros(rows: int, stride: int) -> NDArray[np.float32]:
    """Return a table of zeros that starts on a cache line.

    NumPy asks the system for huge pages, which save a walk of the page table on each visit to a random row.
    """
    flat = np.zeros(rows * stride + LINE, np.float32)
    skip = (-flat.ctypes.data // flat.itemsize) % LINE
    return flat[skip : skip + rows * stride].reshape(rows, stride)


@inline
def three_rows(table: Pointer, rows: Pointer, stride: int) -> tuple[Pointer, ...]:
    """Return pointers to the three rows of the table whose numbers are rows[0:3]."""
    return advance(table, rows[0] * stride), advance(table, rows[1] * stride), advance(table, rows[2] * stride)


@inline
def six_rows(table: Pointer, rows: Pointer, stride: int) -> tuple[Pointer, ...]:
    """Return pointers to the six rows of the table whose numbers are rows[0:6]."""
    return three_rows(table, rows, stride) + three_rows(table, advance(rows, 3), stride)


def _passes(inputs: int) -> list[range]:
    """Return the outputs to handle in each pass. AVX-512's 32 registers hold a whole tile, and AVX2's 16 hold half."""
    if LANES == 16 or inputs == 1:
        return [range(WIDTH)]
    return [range(WIDTH // 2), range(WIDTH // 2, WIDTH)]


@operation
def score_tile(code: Code, scores: Value, inputs: Value, outputs: Value, dim: Value) -> None:
    """Set scores[i, j] = inputs[i] · outputs[j]."""
    inputs = code.unpack(inputs)
    outputs = code.unpack(outputs)
    products: dict[tuple[int, int], Vector] = {}  # for each cell, a vector whose lanes add up to its score
    for columns in _passes(len(inputs)):
        cells = [(i, j) for j in columns for i in range(len(inputs))]
        sums = [code.splat(0.0)] * len(cells)
        with code.loop(dim, sums) as d:
            v = [code.load(row, d) for row in inputs]
            u = {j: code.load(outputs[j], d) for j in columns}
            for k, (i, j) in enumerate(cells):
                sums[k] += v[i] * u[j]
        products.update(zip(cells, sums, strict=True))

    in_order = [products[cell] for cell in sorted(products)]
    for k, totals in enumerate(code.horizontal_sums(in_order)):
        code.store(scores, k * LANES, totals)


@operation
def logistic_steps(
    code: Code, steps: Value, scores: Value, inputs: Value, labels: Value, active: Value, learning_rate: Value
) -> None:
    """Set steps = learning_rate * (label - σ(scores)) in the active cells, and 0 in those that are padding.

    `labels` and `active` are masks. Of `inputs`, only their number matters.
    """
    zero = code.splat(0.0)
    one = code.splat(1.0)
    learning_rates = code.splat(learning_rate)
    for cell in range(0, len(code.unpack(inputs)) * WIDTH, LANES):
        # 1 - σ(x) = 1 / (1 + e^x) is right for the label 1. The label 0 has 1 less.
        step_if_true = learning_rates / (one + code.exp(code.load(scores, cell)))
        step = step_if_true - code.where(labels, cell, zero, learning_rates)
        code.store(steps, cell, code.where(active, cell, step, zero))


@operation
def update_tile(code: Code, steps: Value, inputs: Value, outputs: Value, destinations: Value, dim: Value) -> None:
    """Do destinations += steps @ outputs, and outputs += steps.T @ inputs. The destinations may be the inputs."""
    inputs = code.unpack(inputs)
    outputs = code.unpack(outputs)
    destinations = code.unpack(destinations)
    for columns in _passes(len(inputs)):
        step = {(i, j): code.splat(code.item(steps, i * WIDTH + j)) for i in range(len(inputs)) for j in columns}
        with code.loop(dim) as d:
            v = [code.load(row, d) for row in inputs]
            u: dict[int, Vector] = {}
            # A row is loaded after the one before it was stored, so the changes to a row that is listed twice add up.
            for j in columns:
                u[j] = code.load(outputs[j], d)
                moved = u[j]
                for i in range(len(inputs)):
                    moved += step[i, j] * v[i]
                code.store(outputs[j], d, moved)
            for i, row in enumerate(destinations):
                moved = code.load(row, d)
                for j in columns:
                    moved += step[i, j] * u[j]
                code.store(row, d, moved)


def _row_weights(code: Code, count: Value, weight: Value, rows: int) -> list[Vector]:
    """Return a vector for each row: `weight` for the first `count` rows, and 0 for the rest, which are padding."""
    weights = []
    for i in range(rows):
        is_real = code.builder.icmp_signed(">", count, count.type(i))
        weights.append(code.splat(code.builder.select(is_real, weight, weight.type(0))))
    return weights


@operation
def sum_rows(code: Code, total: Value, base: Value, rows: Value, count: Value, weight: Value, stride: Value) -> None:
    """Set total = base + weight * the sum of the first `count` rows."""
    rows = code.unpack(rows)
    weights = _row_weights(code, count, weight, len(rows))
    with code.loop(stride) as d:
        result = code.load(base, d)
        for row_weight, row in zip(weights, rows, strict=True):
            result += row_weight * code.load(row, d)
        code.store(total, d, result)


@operation
def add_to_rows(code: Code, change: Value, rows: Value, count: Value, weight: Value, stride: Value) -> None:
    """Add weight * change to each of the first `count` rows."""
    rows = code.unpack(rows)
    weights = _row_weights(code, count, weight, len(rows))
    with code.loop(stride) as d:
        step = code.load(change, d)
        for row_weight, row in zip(weights, rows, strict=True):
            code.store(row, d, row_weight * step + code.load(row, d))


@operation
def clear_row(code: Code, row: Value, stride: Value) -> None:
    """Set the row to zeros."""
    with code.loop(stride) as d:
        code.store(row, d, code.splat(0.0))


@operation
def prefetch_row(code: Code, row: Value, stride: Value) -> None:
    """Start bringing a row that will be written into the cache."""
    with code.loop(stride, step=LINE) as d:
        code.prefetch(row, d)


@operation
def prefetch_row_to_read(code: Code, row: Value, stride: Value) -> None:
    """Start bringing a row into the cache. Unlike `prefetch_row`, this lets other cores keep their copies of it."""
    with code.loop(stride, step=LINE) as d:
        code.prefetch(row, d, for_writing=False)
