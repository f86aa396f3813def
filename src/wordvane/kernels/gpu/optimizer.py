"""The end of a step: moving rows by their changes, damped so that a row which a batch meets often does not overshoot.

With learning rate r and curvature c in some direction, an implicit (backward Euler) step there has the rate
r / (1 + r c). A row's step statistics give c summed over all directions. The moments of its partners, the rows of the
other table, say what share of that lies along their mean, and what share in the steepest direction across it.

Word2vec's rows all have one learning rate. GloVe's have their own, by AdaGrad (Duchi, Hazan and Singer 2011).
"""

import triton
import triton.language as tl

from wordvane.kernels.gpu import shapes
from wordvane.kernels.gpu.glove import BIAS_CHANGE, BIAS_CURVATURE, BIAS_SQUARES, STATE, VECTOR_SQUARES
from wordvane.kernels.gpu.rows import CURVATURE, SQUARED_TERMS, STEP_STATS, load_rows, store_rows
from wordvane.kernels.gpu.shapes import ParamState, Tensor

_DAMPING_FACTOR = tl.constexpr(shapes.DAMPING_FACTOR)
_BIAS_DAMPING_FACTOR = tl.constexpr(shapes.BIAS_DAMPING_FACTOR)
_MAX_OVERSHOOT = tl.constexpr(shapes.MAX_OVERSHOOT)

_NUMBERS_PER_PROGRAM = 2_048  # rows × WIDTH
_MIN_ROWS_PER_PROGRAM = 4


@triton.jit
def apply_kernel(
    table, changes, step_stats, adagrad_state,
    partner_moments, row_count, learning_rate, bias_learning_rate, squares_scale, max_step,
    ADAGRAD: tl.constexpr, STRIDE: tl.constexpr, WIDTH: tl.constexpr, ROWS: tl.constexpr,
):  # fmt: skip
    """Move ROWS consecutive rows by their damped changes, and clear what the step added up for them."""
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    columns = tl.arange(0, WIDTH)
    stats = step_stats + rows * STEP_STATS
    curvature = tl.load(stats + CURVATURE, rows < row_count, 0.0)
    squared_terms = tl.load(stats + SQUARED_TERMS, rows < row_count, 0.0)
    was_met = (curvature != 0) | (squared_terms != 0)
    learning_rates = learning_rate + 0 * curvature  # (ROWS,)

    if ADAGRAD:
        state = adagrad_state + STATE * rows
        bias_curvature = tl.load(stats + BIAS_CURVATURE, rows < row_count, 0.0)
        was_met |= bias_curvature != 0
        bias = tl.load(state, was_met, 0.0)
        bias_squares = tl.load(state + 1, was_met, 1.0)
        vector_squares = tl.load(state + 2, was_met, 1.0)
        learning_rates = learning_rate / tl.sqrt(vector_squares)
        bias_learning_rates = bias_learning_rate / tl.sqrt(bias_squares)
        bias_step = bias_learning_rates * tl.load(stats + BIAS_CHANGE, was_met, 0.0)
        bias += bias_step / (1 + _BIAS_DAMPING_FACTOR * bias_learning_rates * bias_curvature)
        bias_squares += tl.load(stats + BIAS_SQUARES, was_met, 0.0)
        vector_squares += squares_scale * tl.load(stats + VECTOR_SQUARES, was_met, 0.0)

    # The shares of the change that are taken, along the partners' mean and across it.
    direction = tl.load(partner_moments + columns, columns < STRIDE, 0.0)
    change = load_rows(changes, rows, was_met, columns, STRIDE)
    damping = _DAMPING_FACTOR * learning_rates * curvature
    change_along = tl.sum(change * direction[None, :], 1)
    share_along = 1 / (1 + damping * tl.load(partner_moments + STRIDE))
    share_across = 1 / (1 + damping * tl.load(partner_moments + STRIDE + 1))
    # Terms of a change that agree show a row with more curvature than most, as in a tight cluster.
    allowance = _MAX_OVERSHOOT * squared_terms
    max_share = allowance / tl.maximum(tl.sum(change * change, 1) - change_along * change_along, 1e-30)
    share_across = tl.minimum(share_across, tl.maximum(max_share, 1 / (1 + damping)))

    step = (learning_rates * share_across)[:, None] * change
    step += (learning_rates * (share_along - share_across) * change_along)[:, None] * direction[None, :]
    clipping = max_step / tl.maximum(tl.sqrt(tl.sum(step * step, 1)), max_step)
    new_rows = load_rows(table, rows, was_met, columns, STRIDE) + clipping[:, None] * step

    tl.debug_barrier()  # several threads hold a row's statistics and state, and all must read them before any writes
    store_rows(table, rows, was_met, columns, new_rows, STRIDE)
    store_rows(changes, rows, was_met, columns, tl.zeros((ROWS, WIDTH), tl.float32), STRIDE)
    stat_columns = tl.arange(0, STEP_STATS)
    store_rows(step_stats, rows, was_met, stat_columns, tl.zeros((ROWS, STEP_STATS), tl.float32), STEP_STATS)
    if ADAGRAD:
        tl.store(state, bias, was_met)
        tl.store(state + 1, bias_squares, was_met)
        tl.store(state + 2, vector_squares, was_met)


def apply_changes(
    params: ParamState,
    partner_moments: Tensor,
    learning_rate: float,
    bias_learning_rate: float = 0.0,
    squares_scale: float = 0.0,
) -> None:
    """Move the rows that the step has met, and clear their changes and step statistics.

    Args:
        params: The table, with what the step has added up.
        partner_moments: (stride + 2,): the direction of the partners' mean, and then the shares of their second
            moment along it and across it.
        learning_rate: That of the vectors.
        bias_learning_rate: That of GloVe's biases.
        squares_scale: AdaGrad's sum for a vector gains this times the step's `VECTOR_SQUARES`.
    """
    row_count, stride = params.table.shape
    width = triton.next_power_of_2(stride)
    rows_per_program = max(_MIN_ROWS_PER_PROGRAM, _NUMBERS_PER_PROGRAM // width)
    is_adagrad = params.adagrad_state is not None
    apply_kernel[(triton.cdiv(row_count, rows_per_program),)](
        params.table,
        params.changes,
        params.step_stats,
        params.adagrad_state if is_adagrad else params.step_stats,  # without AdaGrad it is not read, so any will do
        partner_moments,
        row_count,
        float(learning_rate),
        float(bias_learning_rate),
        float(squares_scale),
        shapes.MAX_ADAGRAD_STEP if is_adagrad else shapes.MAX_SGD_STEP,
        ADAGRAD=is_adagrad,
        STRIDE=stride,
        WIDTH=width,
        ROWS=rows_per_program,
    )
