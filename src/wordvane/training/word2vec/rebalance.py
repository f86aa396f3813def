"""Keeping the means of word2vec's two tables in the proportion that plain training gives them.

Negative sampling asks for a negative offset in every score. That is the product of the two tables' means, which point
opposite ways, so either table could supply it. Damping slows the table whose partner has the longer mean. Left alone,
one table therefore takes all of the offset, and that distorts the cosines between input vectors.

The remedy is to scale the inputs by some factor along the direction of the means, and the outputs by its inverse,
which changes no score. A GPU does that throughout its run, in small steps, whenever the proportion leaves a range.
A cluster does it once, after its last round. Small steps in each of its rounds would leave the proportion at the
bottom of the range, which costs Chinese fastText up to 3 points on similarity.

The functions take NumPy arrays or PyTorch tensors. None reads a tensor's value, which would wait for the GPU.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from wordvane.training.core.padded import block_rows

Array = Any  # a NumPy array or a PyTorch tensor, of float32

_MAX_REBALANCINGS = 200  # in a run on a GPU
_MIN_RATIO = 1  # of the outputs' second moment along the means' direction, to the inputs'
_MAX_RATIO = 4
_MOMENT_OFFSET = 0.1  # added to both moments, so that a run leaves its tables alone while their means are short
_MIN_FACTOR = 0.8  # of one rebalancing during a run
_MAX_FACTOR = 1.25
_MIN_LENGTH = 1e-12  # guards a division


def is_due(done_before: int, done_after: int, total_positions: int) -> bool:
    """Return whether a rebalancing falls between those two positions of the run."""
    return done_before * _MAX_REBALANCINGS // total_positions != done_after * _MAX_REBALANCINGS // total_positions


def rebalance(
    inputs: Array, outputs: Array, sample: Array, input_parts: Iterable[Array] = (), *, is_final: bool = False
) -> None:
    """Scale both tables in place, so that their means come closer to the right proportion.

    Args:
        inputs: (words, stride): the input table.
        outputs: (words, stride): the output table.
        sample: The numbers of the rows that stand for a table, from `sample_rows`.
        input_parts: Other tables that must be scaled as the inputs are, such as the rows that compose them.
        is_final: Whether training is over. The inputs are then shrunk in one step, to the top of the ratio's range.
    """
    direction, ratio = _measure_means(inputs[sample], outputs[sample])

    # Scaling the inputs by f and the outputs by 1 / f divides the ratio by about f⁴.
    if is_final:
        factor = ((ratio / _MAX_RATIO) ** 0.25).clip(max=1)
    else:
        excess = ratio / ratio.clip(_MIN_RATIO, _MAX_RATIO)
        factor = (excess**0.25).clip(_MIN_FACTOR, _MAX_FACTOR)

    scale_along(outputs, direction, 1 / factor)
    for table in (inputs, *input_parts):
        scale_along(table, direction, factor)


def _measure_means(input_rows: Array, output_rows: Array) -> tuple[Array, Array]:
    """From a sample of each table, return the means' direction, and the outputs' moment along it over the inputs'."""
    difference = output_rows.mean(0) - input_rows.mean(0)
    length = (difference * difference).sum() ** 0.5
    direction = difference / length.clip(min=_MIN_LENGTH)
    return direction, _moment_along(output_rows, direction) / _moment_along(input_rows, direction)


def _moment_along(rows: Array, direction: Array) -> Array:
    """Return the mean square of the rows' components along the direction, plus `_MOMENT_OFFSET`."""
    components = (rows * direction).sum(1)
    return (components * components).mean() + _MOMENT_OFFSET


def scale_along(table: Array, direction: Array, factor: Array) -> None:
    """Multiply each row's component along a unit direction by the factor, with no temporary as large as the table."""
    change = (factor - 1) * direction  # of a row whose component is 1
    if not isinstance(table, np.ndarray):
        table.addr_(table @ direction, change)  # adds their outer product in place, which NumPy cannot do
        return
    step = block_rows(table.shape[1])
    for start in range(0, len(table), step):
        block = table[start : start + step]
        block += np.outer(block @ direction, change)
