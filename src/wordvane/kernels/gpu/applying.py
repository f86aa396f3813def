"""The end of a step: moving rows by their changes, damped so that a row which a batch meets often does not overshoot.

With rate r and curvature c in some direction, the implicit step there is r / (1 + r c). The notes give c summed over
all directions, and a table's profile says what share of that lies along its partners' mean and across it.
"""

import triton
import triton.language as tl

from wordvane.kernels.gpu.glove import GRADIENT, GRADIENT_SQUARES, SQUARES, WEIGHT
from wordvane.kernels.gpu.rows import CURVATURE, ENERGY, NOTES, load_rows, store_rows
from wordvane.kernels.gpu.shapes import BIAS_RIVALS, LONGEST, OVERSHOOT, RIVALS, ParamState, Tensor

_RIVALS, _BIAS_RIVALS, _OVERSHOOT = map(tl.constexpr, (RIVALS, BIAS_RIVALS, OVERSHOOT))


@triton.jit
def apply_kernel(
    table, changes, notes, state, profile, count, rate, bias_rate, growth, longest,
    ADAGRAD: tl.constexpr, STRIDE: tl.constexpr, WIDTH: tl.constexpr, ROWS: tl.constexpr,
):  # fmt: skip
    rows, columns = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS), tl.arange(0, WIDTH)
    own = notes + rows * NOTES
    curvature, energy = tl.load(own + CURVATURE, rows < count, 0.0), tl.load(own + ENERGY, rows < count, 0.0)
    live, rates = (curvature != 0) | (energy != 0), rate + 0 * curvature
    if ADAGRAD:
        line, weight = state + 4 * rows, tl.load(own + WEIGHT, rows < count, 0.0)
        live |= weight != 0
        bias, bias_squares, squares = (
            tl.load(line, live, 0.0),
            tl.load(line + 1, live, 1.0),
            tl.load(line + 2, live, 1.0),
        )
        rates, bias_rates = rate / tl.sqrt(squares), bias_rate / tl.sqrt(bias_squares)
        bias += bias_rates * tl.load(own + GRADIENT, live, 0.0) / (1 + _BIAS_RIVALS * bias_rates * weight)
        bias_squares += tl.load(own + GRADIENT_SQUARES, live, 0.0)
        squares += growth * tl.load(own + SQUARES, live, 0.0)
    direction, change = (
        tl.load(profile + columns, columns < STRIDE, 0.0),
        load_rows(changes, rows, live, columns, STRIDE),
    )
    stiffness, reach = _RIVALS * rates * curvature, tl.sum(change * direction[None, :], 1)
    along, across = 1 / (1 + stiffness * tl.load(profile + STRIDE)), 1 / (1 + stiffness * tl.load(profile + STRIDE + 1))
    # ModelData of a change that agree show a row that is stiffer than most, as in a tight cluster.
    limit = _OVERSHOOT * energy / tl.maximum(tl.sum(change * change, 1) - reach * reach, 1e-30)
    across = tl.minimum(across, tl.maximum(limit, 1 / (1 + stiffness)))
    step = (rates * across)[:, None] * change + (rates * (along - across) * reach)[:, None] * direction[None, :]
    shortened = longest / tl.maximum(tl.sqrt(tl.sum(step * step, 1)), longest)
    moved = load_rows(table, rows, live, columns, STRIDE) + shortened[:, None] * step
    tl.debug_barrier()  # several threads hold a row's notes and state, and all must read them before any writes
    store_rows(table, rows, live, columns, moved, STRIDE)
    store_rows(changes, rows, live, columns, tl.zeros((ROWS, WIDTH), tl.float32), STRIDE)
    store_rows(notes, rows, live, tl.arange(0, NOTES), tl.zeros((ROWS, NOTES), tl.float32), NOTES)
    if ADAGRAD:
        tl.store(line, bias, live)
        tl.store(line + 1, bias_squares, live)
        tl.store(line + 2, squares, live)


def apply(side: ParamState, profile: Tensor, rate: float, bias_rate: float = 0.0, growth: float = 0.0) -> None:
    """`profile` is a direction and the shares along and across it. AdaGrad's sums gain `growth` × noted squares."""
    count, stride = side.table.shape
    width, is_adagrad = triton.next_power_of_2(stride), side.state is not None
    rows, state = max(4, 2_048 // width), side.state if is_adagrad else side.notes
    arguments = *side[:3], state, profile, count, float(rate), float(bias_rate), float(growth), LONGEST[is_adagrad]
    apply_kernel[(triton.cdiv(count, rows),)](*arguments, ADAGRAD=is_adagrad, STRIDE=stride, WIDTH=width, ROWS=rows)
