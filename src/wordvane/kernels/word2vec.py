"""Skip-gram and CBOW over planned windows.

As in word2vec.c, a window's context words are the inputs and its centre is what they predict. They all face the
same output rows, so a window is a few tiles.

The objective is negative sampling if `noise` is given, hierarchical softmax if `paths` is, and else the full softmax.
Numba compiles each case apart.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.objectives import Inputs, Targets, logistic_step, softmax_step
from wordvane.kernels.sampling import Windows
from wordvane.kernels.tiles import (
    CELLS,
    HEIGHT,
    WIDTH,
    aligned_zeros,
    clear_row,
    gather_rows,
    prefetch_row,
    six_rows,
    spread_row,
    three_rows,
)
from wordvane.kernels.vector import Pointer, advance, pointer

MAX_DEPTH = 62  # a path's turns are the bits of one integer

# A noise word serves REUSE windows while its row is in the cache. They lie GAP tokens apart, further than a window
# of 5 reaches: an input that meets the same noise word repeatedly scores 3 points less on analogies.
REUSE, GAP = 5, 11
AHEAD = 3  # windows between fetching a row and using it
_BLOCK = 2 * HEIGHT  # context words handled at a time


class TableViews(NamedTuple):
    """Both are (rows, stride). For word w < hot, this thread uses its private copy, row w + shift."""

    inputs: NDArray[np.float32]
    outputs: NDArray[np.float32]
    words: int
    dim: int
    hot: int
    shift: int


class Noise(NamedTuple):
    negatives: int
    words: NDArray[np.int32]  # at least `noise_needed` draws


class Paths(NamedTuple):
    """Word w's path up the tree is nodes[starts[w]:starts[w + 1]], and bit j of turns[w] is its label at node j."""

    starts: NDArray[np.int64]
    nodes: NDArray[np.int32]
    turns: NDArray[np.int64]


class Centres(NamedTuple):
    """Train the centres from `first` up to `last`, at a rate that falls evenly from one value to the other."""

    first: int
    last: int
    first_rate: float
    last_rate: float
    window: int
    measure_every: int  # the loss is computed for one window in so many


class Scratch(NamedTuple):
    context: NDArray[np.int64]
    targets: NDArray[np.int64]
    cells: NDArray[np.float32]
    rows: NDArray[np.float32]


def noise_needed(tokens: int, negatives: int) -> int:
    return (tokens + AHEAD + REUSE * GAP) * -(-negatives // REUSE)


def allocate(ids: int, window: int, targets: int, stride: int) -> tuple[Windows, Scratch]:
    """One thread's room for stretches of up to `ids` ids. Zeros, as padding and reading ahead must find valid words."""
    windows = Windows(*(np.zeros(ids + 3 * window + 1 + AHEAD + _BLOCK, np.int32) for _ in range(3)))
    return windows, Scratch(
        context=np.zeros(2 * window + _BLOCK, np.int64),
        targets=np.zeros(targets + WIDTH, np.int64),
        cells=aligned_zeros(4 + targets // WIDTH, CELLS),
        rows=aligned_zeros(2, stride),
    )


@inline
def _row(word: int, tables: TableViews) -> int:
    return word + tables.shift * (word < tables.hot)


@inline
def _fetch(table: Any, word: int, tables: TableViews) -> None:
    stride = tables.inputs.shape[1]
    prefetch_row(advance(pointer(table), _row(word, tables) * stride), stride)


@inline
def _list_all_words(tables: TableViews, scratch: Scratch) -> None:
    """The softmax keeps this one list of targets. For the others, it makes the padding valid."""
    for j in range(len(scratch.targets)):
        scratch.targets[j] = _row(min(j, tables.words - 1), tables)


@inline
def _list_targets(
    at: int, words: Pointer, tables: TableViews, noise: Noise | None, paths: Paths | None, rows: Pointer
) -> Targets:
    """List the output rows for the centre at `at`, and fetch those of a later centre."""
    word, later = words[at], words[at + AHEAD]
    size, truth = tables.words, word
    if noise is not None:
        streams = (noise.negatives + REUSE - 1) // REUSE
        drawn = advance(pointer(noise.words), at * streams)
        _fetch(tables.outputs, later, tables)
        rows[0] = _row(word, tables)
        for stream in range(streams):
            _fetch(tables.outputs, drawn[(AHEAD + (REUSE - 1) * GAP) * streams + stream], tables)
            for use in range(REUSE):  # the surplus is padding
                rows[1 + stream * REUSE + use] = _row(drawn[(REUSE - 1 - use) * GAP * streams + stream], tables)
        size, truth = 1 + noise.negatives, 1
    if paths is not None:
        starts, nodes = pointer(paths.starts), pointer(paths.nodes)
        for i in range(starts[later], starts[later + 1]):
            if nodes[i] < 256:  # the top of the tree never leaves the cache
                break
            _fetch(tables.outputs, nodes[i], tables)
        size, truth = starts[word + 1] - starts[word], pointer(paths.turns)[word]
        for j in range(size):
            rows[j] = _row(nodes[starts[word] + j], tables)
    return Targets(pointer(tables.outputs), tables.outputs.shape[1], tables.dim, rows, size, truth)


@inline
def _list_context(at: int, windows: Windows, window: int, tables: TableViews, context: Pointer) -> int:
    """List the input rows around `at`, padded to whole blocks with the words that follow, and fetch a later one."""
    words, start = pointer(windows.words), pointer(windows.starts)[at]
    size: int = pointer(windows.stops)[at] - start - 1
    _fetch(tables.inputs, words[at + window + AHEAD], tables)
    block = 0
    while block < size:
        for i in range(_BLOCK):
            other = start + block + i
            context[block + i] = _row(words[other + (other >= at)], tables)
        block += _BLOCK
    return size


@kernel
def train_skipgram(
    centres: Centres,
    windows: Windows,
    tables: TableViews,
    noise: Noise | None,
    paths: Paths | None,
    scratch: Scratch,
) -> tuple[int, int, float]:
    """Gives the number of pairs trained, the number whose loss was measured, and the sum of those losses."""
    inputs, stride = pointer(tables.inputs), tables.inputs.shape[1]
    context, cells, exact = pointer(scratch.context), pointer(scratch.cells), noise is None and paths is None
    rate, decay = centres.first_rate, (centres.first_rate - centres.last_rate) / (centres.last - centres.first)
    trained, measured, loss, wait = 0, 0, 0.0, 0
    _list_all_words(tables, scratch)
    for at in range(centres.first, centres.last):
        size = _list_context(at, windows, centres.window, tables, context)
        targets = _list_targets(at, pointer(windows.words), tables, noise, paths, pointer(scratch.targets))
        measure, wait = wait == 0 or exact, (wait or centres.measure_every) - 1
        i = 0
        while i < size:
            first, second = (
                three_rows(inputs, advance(context, i), stride),
                three_rows(inputs, advance(context, i + HEIGHT), stride),
            )
            upper, lower = Inputs(first, first, size - i), Inputs(second, second, size - i - HEIGHT)
            if exact:
                loss += softmax_step(upper, targets, rate, cells)
            else:
                loss += logistic_step(upper, lower, targets, rate, cells, measure)
            i += HEIGHT if exact else _BLOCK
        trained, measured, rate = trained + size, measured + size * measure, rate - decay
    return trained, measured, loss


@kernel
def train_cbow(
    centres: Centres,
    windows: Windows,
    tables: TableViews,
    noise: Noise | None,
    paths: Paths | None,
    scratch: Scratch,
) -> tuple[int, int, float]:
    """As `train_skipgram`, but the mean of a context predicts the centre, and windows are counted, not pairs."""
    inputs, stride = pointer(tables.inputs), tables.inputs.shape[1]
    context, cells, exact = pointer(scratch.context), pointer(scratch.cells), noise is None and paths is None
    hidden, change = pointer(scratch.rows), advance(pointer(scratch.rows), stride)
    rate, decay = centres.first_rate, (centres.first_rate - centres.last_rate) / (centres.last - centres.first)
    trained, measured, loss, wait = 0, 0, 0.0, 0
    _list_all_words(tables, scratch)
    for at in range(centres.first, centres.last):
        size = _list_context(at, windows, centres.window, tables, context)
        targets = _list_targets(at, pointer(windows.words), tables, noise, paths, pointer(scratch.targets))
        if size:
            measure, wait = wait == 0 or exact, (wait or centres.measure_every) - 1
            clear_row(change, stride)
            for i in range(0, size, _BLOCK):
                rows = six_rows(inputs, advance(context, i), stride)
                gather_rows(hidden, hidden if i else change, rows, size - i, 1 / size, stride)
            mean = Inputs((hidden,), (change,), 1)
            if exact:
                loss += softmax_step(mean, targets, rate, cells)
            else:
                loss += logistic_step(mean, Inputs((hidden,), (change,), 0), targets, rate, cells, measure)
            # As in word2vec.c, each context word gets the mean's whole change, not its share.
            for i in range(0, size, _BLOCK):
                spread_row(change, six_rows(inputs, advance(context, i), stride), size - i, 1.0, stride)
            trained, measured = trained + 1, measured + measure
        rate -= decay
    return trained, measured, loss


@kernel
def merge_hot_rows(table: Any, hot: int, shift: int, share: float) -> None:
    """Add `share` of what a thread's private rows have learned to the shared ones, and start again from those.

    The private rows begin at `shift`, and are followed by their values at the last merge.
    """
    size = hot * table.shape[1]
    shared = pointer(table)
    private = advance(shared, shift * table.shape[1])
    base = advance(private, size)
    for i in range(size):
        shared[i] = private[i] = base[i] = shared[i] + np.float32(share) * (private[i] - base[i])
