"""Negative sampling, as matrix products on tensor cores.

A program owns a tile of consecutive tokens, whose input rows it loads once for all their windows. It meets their
targets a tile at a time: first the centres around, through a band of links, then noise words, which its tokens share.
Beyond 128 dimensions, several programs share a tile, each moving its own columns.
"""

import triton
import triton.language as tl

from wordvane.kernels.gpu import shapes
from wordvane.kernels.gpu.rows import CURVATURE, NOTES, add_change, load_rows, store_rows
from wordvane.kernels.gpu.shapes import Batch, ParamState, Tensor

TILE = tl.constexpr(shapes.TILE)
_CHANGING = ["first", "last", "total"]  # or Triton would compile again for those that 16 divides


@triton.jit
def _links(tokens, centres, starts, stops):
    """(tokens, centres): whether the token is in the centre's context."""
    inside = (tokens[:, None] >= starts[None, :]) & (tokens[:, None] < stops[None, :])
    return inside & (tokens[:, None] != centres[None, :])


@triton.jit(do_not_specialize=_CHANGING)
def pairs_kernel(
    inputs, input_changes, input_notes, outputs, output_changes, output_notes, words, starts, stops, noise, tally,
    first, last, total, noise_weight,
    REACH: tl.constexpr, NOISE_TILES: tl.constexpr, POOLED: tl.constexpr, STRIDE: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    tile, part, lanes = tl.program_id(0), tl.program_id(1), tl.arange(0, TILE)
    here, columns = first + tile * TILE + lanes, part * WIDTH + tl.arange(0, WIDTH)
    live = here < last
    rows = here - first if POOLED else tl.load(words + here, live, 0)
    x = load_rows(inputs, rows, live, columns, STRIDE)
    x_squares, change = tl.sum(x * x, 1), tl.zeros((TILE, WIDTH), tl.float32)
    pairs, curvature, loss = tl.zeros((TILE,), tl.float32), tl.zeros((TILE,), tl.float32), tl.zeros((TILE,), tl.float32)
    TRUE_TILES: tl.constexpr = (2 * TILE + 2 * REACH - 1) // TILE
    PARTS: tl.constexpr = (STRIDE + WIDTH - 1) // WIDTH
    for turn in range(TRUE_TILES + NOISE_TILES):
        is_true, there = turn + 0 * lanes < TRUE_TILES, here - REACH + turn * TILE
        is_centre = is_true & (there >= 0) & (there < total)
        low, high = tl.load(starts + there, is_centre, 0), tl.load(stops + there, is_centre, 0)
        if POOLED:
            linked = (here[:, None] == there[None, :]) & (high - low > 1)[None, :]
        else:
            linked = _links(here, there, low, high)
        links = (linked & live[:, None]).to(tl.float32)
        pairs += tl.sum(links, 1)
        weights = tl.where(is_true[None, :], links, (pairs * noise_weight)[:, None])
        met = tl.sum(weights, 0) > 0
        drawn = tl.load(noise + (tile * NOISE_TILES + turn - TRUE_TILES) * TILE + lanes, met & ~is_true, 0)
        targets = tl.load(words + there, met & is_true, 0) + drawn
        y = load_rows(outputs, targets, met, columns, STRIDE)
        scores = tl.dot(x, tl.trans(y))
        for other in range(1, PARTS):
            beside = (part + other) % PARTS * WIDTH + tl.arange(0, WIDTH)
            more = load_rows(outputs, targets, met, beside, STRIDE)
            scores += tl.dot(load_rows(inputs, rows, live, beside, STRIDE), tl.trans(more))
        signs = tl.where(is_true, 1.0, -1.0)[None, :]
        margins = signs * scores
        tail = tl.exp(-tl.abs(margins))
        errors = tl.where(margins > 0, tail, 1.0) / (1 + tail)  # 1 - sigmoid(margin)
        # The sigmoid's slope, held at its peak for a pair that is wrong: a long step would bring it there.
        steps, slopes = weights * signs * errors, weights * tl.where(margins > 0, errors * (1 - errors), 0.25)
        loss += tl.sum(weights * (tl.maximum(-margins, 0.0) + tl.log(1 + tail)), 1)
        change += tl.dot(steps, y)
        curvature += tl.sum(slopes * tl.sum(y * y, 1)[None, :], 1)
        theirs = tl.sum(slopes * x_squares[:, None], 0)
        add_change(output_changes, output_notes, targets, met, columns, tl.dot(tl.trans(steps), x), theirs, STRIDE)
    add_change(input_changes, input_notes, rows, pairs > 0, columns, change, curvature, STRIDE)
    if part == 0:
        tl.atomic_add(tally, tl.sum(pairs), sem="relaxed")
        tl.atomic_add(tally + 1, tl.sum(loss), sem="relaxed")


@triton.jit(do_not_specialize=_CHANGING)
def pool_kernel(
    means, inputs, words, starts, stops, first, last, total,
    REACH: tl.constexpr, STRIDE: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    here, columns = first + tl.program_id(0) * TILE + tl.arange(0, TILE), tl.program_id(1) * WIDTH + tl.arange(0, WIDTH)
    low, high = tl.load(starts + here, here < last, 0), tl.load(stops + here, here < last, 0)
    sums = tl.zeros((TILE, WIDTH), tl.float32)
    for turn in range((2 * TILE + 2 * REACH - 1) // TILE):
        there = here - REACH + turn * TILE
        links = _links(there, here, low, high).to(tl.float32)
        met = tl.sum(links, 1) > 0
        sums += tl.dot(tl.trans(links), load_rows(inputs, tl.load(words + there, met, 0), met, columns, STRIDE))
    sizes = tl.maximum(high - low - 1, 1).to(tl.float32)
    store_rows(means, here - first, here < last, columns, sums / sizes[:, None], STRIDE)


@triton.jit(do_not_specialize=_CHANGING)
def spread_kernel(
    changes, notes, mean_changes, mean_notes, words, starts, stops, first, last, total,
    REACH: tl.constexpr, STRIDE: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    part = tl.program_id(1)
    here, columns = first - REACH + tl.program_id(0) * TILE + tl.arange(0, TILE), part * WIDTH + tl.arange(0, WIDTH)
    change, curvature = tl.zeros((TILE, WIDTH), tl.float32), tl.zeros((TILE,), tl.float32)
    for turn in range((2 * TILE + 2 * REACH - 1) // TILE):
        there = here - REACH + turn * TILE
        is_centre = (there >= first) & (there < last)
        links = _links(here, there, tl.load(starts + there, is_centre, 0), tl.load(stops + there, is_centre, 0))
        change += tl.dot(links.to(tl.float32), load_rows(mean_changes, there - first, is_centre, columns, STRIDE))
        theirs = tl.load(mean_notes + (there - first) * NOTES + CURVATURE, is_centre, 0.0)
        curvature += tl.sum(tl.where(links, theirs[None, :], 0.0), 1)
    live, curvature = (here >= 0) & (here < total), curvature / tl.num_programs(1)  # each part adds its share
    add_change(changes, notes, tl.load(words + here, live, 0), live, columns, change, curvature, STRIDE)


def _launch(kernel: triton.JITFunction, tokens: int, stride: int, *arguments: object, **constants: object) -> None:
    width = min(128, triton.next_power_of_2(stride))
    grid = triton.cdiv(tokens, shapes.TILE), triton.cdiv(stride, width)
    # Without stages: rows are gathered by ids that the loop itself loads, and each stage would cost shared memory.
    kernel[grid](*arguments, **constants, STRIDE=stride, WIDTH=width, num_warps=4, num_stages=1)


def learn_pairs(
    inputs: ParamState, outputs: ParamState, batch: Batch, noise: Tensor, negatives: int, pooled: bool, tally: Tensor
) -> None:
    """Each token learns to predict the centres whose context it is in; `pooled`, each mean learns its own centre.

    `noise` is (tiles, a multiple of TILE). A token meets its tile's, with the weight of `negatives` for each pair.
    `tally` gains the number of pairs and their loss.
    """
    sizes = batch.first, batch.last, len(batch.words), negatives / noise.shape[1]
    constants = {"REACH": 0 if pooled else batch.window, "NOISE_TILES": noise.shape[1] // shapes.TILE, "POOLED": pooled}
    arguments = *inputs[:3], *outputs[:3], *batch[:3], noise, tally, *sizes
    _launch(pairs_kernel, batch.last - batch.first, inputs.table.shape[1], *arguments, **constants)


def pool(means: ParamState, inputs: ParamState, batch: Batch) -> None:
    """Row i of `means` becomes the mean of the context of the batch's centre i."""
    arguments = means.table, inputs.table, *batch[:5], len(batch.words)
    _launch(pool_kernel, batch.last - batch.first, inputs.table.shape[1], *arguments, REACH=batch.window)


def spread(means: ParamState, inputs: ParamState, batch: Batch) -> None:
    """As in word2vec.c, each context word gets the whole change of its mean."""
    arguments = *inputs[1:3], *means[1:3], *batch[:5], len(batch.words)
    tokens = batch.last - batch.first + 2 * batch.window
    _launch(spread_kernel, tokens, inputs.table.shape[1], *arguments, REACH=batch.window)
