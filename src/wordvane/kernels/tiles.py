"""The arithmetic of training: a few input rows against six output rows, as small matrix products in registers.

Rows are passed as tuples of pointers. Cell i * WIDTH + j of a tile belongs to input i and output j.
"""

from functools import reduce
from operator import add

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline
from wordvane.kernels.vector import LANES, LINE, Code, Pointer, Value, Vector, advance, operation

WIDTH = 6  # output rows in a tile: a word and the usual five negatives
HEIGHT = 3  # input rows in a tile, at most
CELLS = 32  # floats set aside for a tile's cells: HEIGHT * WIDTH, in whole vectors
EVERY_INPUT = sum(1 << i * WIDTH for i in range(HEIGHT))  # multiplying by it repeats one input's bits for all


def aligned_zeros(rows: int, stride: int) -> NDArray[np.float32]:
    """Starting on a cache line. NumPy asks the system for huge pages, which spare random rows a page-table walk."""
    flat = np.zeros(rows * stride + LINE, np.float32)
    skip = -flat.ctypes.data // 4 % LINE
    return flat[skip : skip + rows * stride].reshape(rows, stride)


@inline
def three_rows(table: Pointer, rows: Pointer, stride: int) -> tuple[Pointer, ...]:
    return advance(table, rows[0] * stride), advance(table, rows[1] * stride), advance(table, rows[2] * stride)


@inline
def six_rows(table: Pointer, rows: Pointer, stride: int) -> tuple[Pointer, ...]:
    return three_rows(table, rows, stride) + three_rows(table, advance(rows, 3), stride)


@operation
def prefetch_row(code: Code, row: Value, stride: Value) -> None:
    with code.along(stride, step=LINE) as d:
        code.prefetch(row, d)


@operation
def preread_row(code: Code, row: Value, stride: Value) -> None:
    """Unlike `prefetch_row`, it leaves other cores their copies."""
    with code.along(stride, step=LINE) as d:
        code.prefetch(row, d, for_writing=False)


def _passes(inputs: list[Value]) -> list[range]:
    """The output rows to handle in each pass. AVX-512's 32 registers hold a whole tile; 16 hold half of one."""
    return [range(WIDTH)] if LANES == 16 or len(inputs) == 1 else [range(WIDTH // 2), range(WIDTH // 2, WIDTH)]


@operation
def score_tile(code: Code, scores: Value, inputs: Value, outputs: Value, dim: Value) -> None:
    """scores[i, j] = inputs[i] · outputs[j]."""
    inputs, outputs, by_cell = code.unpack(inputs), code.unpack(outputs), dict[int, Vector]()
    for columns in _passes(inputs):
        cells = [(i, j) for j in columns for i in range(len(inputs))]
        partial = [code.splat(0.0)] * len(cells)
        with code.along(dim, partial) as d:
            vs, us = [code.load(row, d) for row in inputs], {j: code.load(outputs[j], d) for j in columns}
            for k, (i, j) in enumerate(cells):
                partial[k] += vs[i] * us[j]
        by_cell |= {i * WIDTH + j: total for (i, j), total in zip(cells, partial, strict=True)}
    sums = [by_cell[cell] for cell in sorted(by_cell)]
    for k, totals in enumerate(code.totals(sums)):
        code.store(scores, k * LANES, totals)


@operation
def logistic_steps(
    code: Code, steps: Value, scores: Value, inputs: Value, labels: Value, live: Value, rate: Value
) -> None:
    """steps = rate * (label - sigmoid(scores)) in live cells, else 0. `labels` and `live` have a bit for each cell."""
    zero, one, rates = code.splat(0.0), code.splat(1.0), code.splat(rate)
    for cell in range(0, len(code.unpack(inputs)) * WIDTH, LANES):
        missing = rates / (one + code.exp(code.load(scores, cell)))  # rate * (1 - sigmoid)
        code.store(steps, cell, code.where(live, cell, missing - code.where(labels, cell, zero, rates), zero))


@operation
def update_tile(code: Code, steps: Value, inputs: Value, outputs: Value, learners: Value, dim: Value) -> None:
    """learners += steps @ outputs and outputs += steps.T @ inputs. The learners may be the inputs themselves."""
    inputs, outputs, learners = code.unpack(inputs), code.unpack(outputs), code.unpack(learners)
    for columns in _passes(inputs):
        cells = {(i, j): code.splat(code.item(steps, i * WIDTH + j)) for i in range(len(inputs)) for j in columns}
        with code.along(dim) as d:
            vs, us = [code.load(row, d) for row in inputs], dict[int, Vector]()
            # A row is loaded after the last was stored, so the changes to a row that is listed twice add up.
            for j in columns:
                us[j] = code.load(outputs[j], d)
                code.store(outputs[j], d, reduce(add, (cells[i, j] * v for i, v in enumerate(vs)), us[j]))
            for i, row in enumerate(learners):
                code.store(row, d, reduce(add, (cells[i, j] * us[j] for j in columns), code.load(row, d)))


def _weights(code: Code, count: Value, weight: Value, rows: int) -> list[Vector]:
    """`weight` for each of the first `count` rows, and 0 for the padding."""
    used = (code.builder.icmp_signed(">", count, count.type(i)) for i in range(rows))
    return [code.splat(code.builder.select(flag, weight, weight.type(0))) for flag in used]


@operation
def gather_rows(
    code: Code, total: Value, earlier: Value, rows: Value, count: Value, weight: Value, stride: Value
) -> None:
    """total = earlier + weight * the sum of the first `count` rows."""
    rows = code.unpack(rows)
    weights = _weights(code, count, weight, len(rows))
    with code.along(stride) as d:
        terms = (factor * code.load(row, d) for factor, row in zip(weights, rows, strict=True))
        code.store(total, d, reduce(add, terms, code.load(earlier, d)))


@operation
def spread_row(code: Code, change: Value, rows: Value, count: Value, weight: Value, stride: Value) -> None:
    """Add weight * change to each of the first `count` rows."""
    rows = code.unpack(rows)
    weights = _weights(code, count, weight, len(rows))
    with code.along(stride) as d:
        step = code.load(change, d)
        for factor, row in zip(weights, rows, strict=True):
            code.store(row, d, factor * step + code.load(row, d))


@operation
def clear_row(code: Code, row: Value, stride: Value) -> None:
    with code.along(stride) as d:
        code.store(row, d, code.splat(0.0))
