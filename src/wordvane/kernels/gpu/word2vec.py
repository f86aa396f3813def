"""Negative sampling (Mikolov et al. 2013), as matrix products on tensor cores.

A program owns a tile of consecutive tokens, whose input rows it loads once for all their windows. It meets their
targets a tile at a time: first the centres around them, of which a band matrix links each token to its own, and then
noise words, which all its tokens share. Beyond 128 dimensions, several programs share a tile, and each adds up the
changes of one block of columns.

Skip-gram's step is `fit_pairs`. CBOW's is `average_contexts`, then `fit_pairs` on the means, and `scatter_to_contexts`.
REACH is how many tokens a pair may lie apart, so (2 TILE + 2 REACH - 1) // TILE tiles cover all that one tile can meet.
"""

import triton
import triton.language as tl

from wordvane.kernels.gpu import shapes
from wordvane.kernels.gpu.rows import CURVATURE, STEP_STATS, add_change, load_rows, store_rows
from wordvane.kernels.gpu.shapes import ParamState, Tensor, WindowBatch

TILE = tl.constexpr(shapes.TILE)
_MAX_WIDTH = 128  # columns in one program's block
_BATCH_BOUNDS = ["first", "last", "token_count"]  # if Triton specialized, it would compile anew when 16 divides one


@triton.jit
def _is_in_context(tokens, centres, starts, stops):
    """Return (tokens, centres): whether the token is in the centre's context. `starts` and `stops` are the centres'."""
    is_in_window = (tokens[:, None] >= starts[None, :]) & (tokens[:, None] < stops[None, :])
    return is_in_window & (tokens[:, None] != centres[None, :])


@triton.jit(do_not_specialize=_BATCH_BOUNDS)
def pairs_kernel(
    inputs, input_changes, input_stats,
    outputs, output_changes, output_stats,
    words, starts, stops, noise, loss_stats,
    first, last, token_count, noise_weight,
    REACH: tl.constexpr, NOISE_TILES: tl.constexpr, CBOW: tl.constexpr, STRIDE: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    """Add up the changes from all the pairs of one tile of tokens, in one block of columns."""
    tile = tl.program_id(0)
    block = tl.program_id(1)
    lanes = tl.arange(0, TILE)
    tokens = first + tile * TILE + lanes
    columns = block * WIDTH + tl.arange(0, WIDTH)
    is_in_batch = tokens < last
    rows = tokens - first if CBOW else tl.load(words + tokens, is_in_batch, 0)
    x = load_rows(inputs, rows, is_in_batch, columns, STRIDE)  # (TILE, WIDTH)
    x_squares = tl.sum(x * x, 1)

    # For each token, summed over its targets.
    change = tl.zeros((TILE, WIDTH), tl.float32)
    pairs = tl.zeros((TILE,), tl.float32)
    curvature = tl.zeros((TILE,), tl.float32)
    loss = tl.zeros((TILE,), tl.float32)

    CENTRE_TILES: tl.constexpr = (2 * TILE + 2 * REACH - 1) // TILE
    BLOCKS: tl.constexpr = (STRIDE + WIDTH - 1) // WIDTH
    for target_tile in range(CENTRE_TILES + NOISE_TILES):
        # The weight of each pair, (tokens, targets): 1 for a centre that the token predicts, and for a noise word so
        # much that the token has `negatives` for each of its pairs. The centres come first, so those are counted.
        is_positive = target_tile + 0 * lanes < CENTRE_TILES  # (TILE,), and the same in all lanes
        centres = tokens - REACH + target_tile * TILE
        is_centre = is_positive & (centres >= 0) & (centres < token_count)
        context_starts = tl.load(starts + centres, is_centre, 0)
        context_stops = tl.load(stops + centres, is_centre, 0)
        if CBOW:  # a mean predicts its own centre, if that has any context
            is_pair = (tokens[:, None] == centres[None, :]) & (context_stops - context_starts > 1)[None, :]
        else:
            is_pair = _is_in_context(tokens, centres, context_starts, context_stops)
        links = (is_pair & is_in_batch[:, None]).to(tl.float32)
        pairs += tl.sum(links, 1)
        weights = tl.where(is_positive[None, :], links, (pairs * noise_weight)[:, None])

        # The targets' rows. Of the two loads of their words, one gives zeros.
        is_met = tl.sum(weights, 0) > 0
        noise_addresses = noise + (tile * NOISE_TILES + target_tile - CENTRE_TILES) * TILE + lanes
        noise_words = tl.load(noise_addresses, is_met & ~is_positive, 0)
        targets = tl.load(words + centres, is_met & is_positive, 0) + noise_words
        y = load_rows(outputs, targets, is_met, columns, STRIDE)  # (TILE, WIDTH)

        # A score needs all columns, so the other blocks are read too.
        scores = tl.dot(x, tl.trans(y))
        for offset in range(1, BLOCKS):
            other_columns = (block + offset) % BLOCKS * WIDTH + tl.arange(0, WIDTH)
            other_y = load_rows(outputs, targets, is_met, other_columns, STRIDE)
            other_x = load_rows(inputs, rows, is_in_batch, other_columns, STRIDE)
            scores += tl.dot(other_x, tl.trans(other_y))

        # A pair's loss is -log sigmoid(margin). Only exp(-|margin|) is taken, which cannot overflow.
        signs = tl.where(is_positive, 1.0, -1.0)[None, :]
        margins = signs * scores
        tail = tl.exp(-tl.abs(margins))
        errors = tl.where(margins > 0, tail, 1.0) / (1 + tail)  # 1 - sigmoid(margin)
        score_changes = weights * signs * errors  # minus the derivative of the loss by the score
        # The sigmoid's slope, held at its peak for a pair that is wrong: a long step would bring it there.
        slopes = weights * tl.where(margins > 0, errors * (1 - errors), 0.25)
        loss += tl.sum(weights * (tl.maximum(-margins, 0.0) + tl.log(1 + tail)), 1)

        change += tl.dot(score_changes, y)
        curvature += tl.sum(slopes * tl.sum(y * y, 1)[None, :], 1)
        target_curvature = tl.sum(slopes * x_squares[:, None], 0)
        target_change = tl.dot(tl.trans(score_changes), x)
        add_change(output_changes, output_stats, targets, is_met, columns, target_change, target_curvature, STRIDE)

    add_change(input_changes, input_stats, rows, pairs > 0, columns, change, curvature, STRIDE)
    if block == 0:  # all blocks have the same
        tl.atomic_add(loss_stats, tl.sum(pairs), sem="relaxed")
        tl.atomic_add(loss_stats + 1, tl.sum(loss), sem="relaxed")


@triton.jit(do_not_specialize=_BATCH_BOUNDS)
def average_kernel(
    means, inputs,
    words, starts, stops, first, last, token_count,
    REACH: tl.constexpr, STRIDE: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    """Store the means of the contexts of one tile of centres, in one block of columns."""
    centres = first + tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * WIDTH + tl.arange(0, WIDTH)
    context_starts = tl.load(starts + centres, centres < last, 0)
    context_stops = tl.load(stops + centres, centres < last, 0)
    sums = tl.zeros((TILE, WIDTH), tl.float32)
    for token_tile in range((2 * TILE + 2 * REACH - 1) // TILE):
        tokens = centres - REACH + token_tile * TILE
        links = _is_in_context(tokens, centres, context_starts, context_stops).to(tl.float32)  # (tokens, centres)
        is_met = tl.sum(links, 1) > 0
        links_by_centre = tl.trans(links)
        rows = tl.load(words + tokens, is_met, 0)
        sums += tl.dot(links_by_centre, load_rows(inputs, rows, is_met, columns, STRIDE))
    context_sizes = tl.maximum(context_stops - context_starts - 1, 1).to(tl.float32)
    store_rows(means, centres - first, centres < last, columns, sums / context_sizes[:, None], STRIDE)


@triton.jit(do_not_specialize=_BATCH_BOUNDS)
def scatter_kernel(
    input_changes, input_stats, mean_changes, mean_stats,
    words, starts, stops, first, last, token_count,
    REACH: tl.constexpr, STRIDE: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    """Give one tile of tokens the changes of all the means that they are part of, in one block of columns."""
    block = tl.program_id(1)
    tokens = first - REACH + tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = block * WIDTH + tl.arange(0, WIDTH)
    change = tl.zeros((TILE, WIDTH), tl.float32)
    curvature = tl.zeros((TILE,), tl.float32)
    for centre_tile in range((2 * TILE + 2 * REACH - 1) // TILE):
        centres = tokens - REACH + centre_tile * TILE
        is_centre = (centres >= first) & (centres < last)
        context_starts = tl.load(starts + centres, is_centre, 0)
        context_stops = tl.load(stops + centres, is_centre, 0)
        is_pair = _is_in_context(tokens, centres, context_starts, context_stops)
        change += tl.dot(is_pair.to(tl.float32), load_rows(mean_changes, centres - first, is_centre, columns, STRIDE))
        mean_curvature = tl.load(mean_stats + (centres - first) * STEP_STATS + CURVATURE, is_centre, 0.0)
        curvature += tl.sum(tl.where(is_pair, mean_curvature[None, :], 0.0), 1)
    is_token = (tokens >= 0) & (tokens < token_count)
    curvature = curvature / tl.num_programs(1)  # the program of each block of columns adds its share
    rows = tl.load(words + tokens, is_token, 0)
    add_change(input_changes, input_stats, rows, is_token, columns, change, curvature, STRIDE)


def _launch(kernel: triton.JITFunction, *arguments: object, tokens: int, stride: int, **constants: object) -> None:
    """Run a program for each tile of so many tokens, and for each block of columns."""
    width = min(_MAX_WIDTH, triton.next_power_of_2(stride))
    grid = (triton.cdiv(tokens, shapes.TILE), triton.cdiv(stride, width))
    # Without stages: rows are gathered by ids that the loop itself loads, and each stage would cost shared memory.
    kernel[grid](*arguments, **constants, STRIDE=stride, WIDTH=width, num_warps=4, num_stages=1)


def fit_pairs(
    inputs: ParamState,
    outputs: ParamState,
    batch: WindowBatch,
    noise: Tensor,
    *,
    negatives: int,
    is_cbow: bool,
    loss_stats: Tensor,
) -> None:
    """Add up the changes and step statistics of a batch's pairs. No table moves yet.

    Args:
        inputs: In skip-gram, the words' rows: each token predicts the centres whose context it is in.
            In CBOW, the means from `average_contexts`: each predicts its own centre.
        outputs: The rows that are predicted.
        batch: The tokens.
        noise: (tiles, a multiple of TILE): the noise words of each tile of tokens.
        negatives: For each of a token's pairs, its tile's noise words together weigh so much.
        is_cbow: Whether `inputs` holds means.
        loss_stats: The number of pairs is added to its first element, and their loss to its second.
    """
    noise_per_tile = noise.shape[1]
    _launch(
        pairs_kernel,
        *(inputs.table, inputs.changes, inputs.step_stats),
        *(outputs.table, outputs.changes, outputs.step_stats),
        *(batch.words, batch.starts, batch.stops, noise, loss_stats),
        *(batch.first, batch.last, len(batch.words), negatives / noise_per_tile),
        tokens=batch.last - batch.first,
        stride=inputs.table.shape[1],
        REACH=0 if is_cbow else batch.window,
        NOISE_TILES=noise_per_tile // shapes.TILE,
        CBOW=is_cbow,
    )


def average_contexts(means: ParamState, inputs: ParamState, batch: WindowBatch) -> None:
    """Make row i of `means` the mean of the input rows of the context of the batch's token i."""
    _launch(
        average_kernel,
        *(means.table, inputs.table),
        *(batch.words, batch.starts, batch.stops, batch.first, batch.last, len(batch.words)),
        tokens=batch.last - batch.first,
        stride=inputs.table.shape[1],
        REACH=batch.window,
    )


def scatter_to_contexts(means: ParamState, inputs: ParamState, batch: WindowBatch) -> None:
    """Add each mean's change to the changes of its context words. As in word2vec.c, each gets the whole of it."""
    _launch(
        scatter_kernel,
        *(inputs.changes, inputs.step_stats, means.changes, means.step_stats),
        *(batch.words, batch.starts, batch.stops, batch.first, batch.last, len(batch.words)),
        tokens=batch.last - batch.first + 2 * batch.window,  # contexts reach beyond both ends of the batch
        stride=inputs.table.shape[1],
        REACH=batch.window,
    )
