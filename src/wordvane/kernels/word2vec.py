"""Skip-gram and CBOW over planned windows.

As in word2vec.c, a window's context words are the inputs and its centre is what they predict. They all face the
same output rows, so a window is a few tiles.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.objectives import Targets, logistic_step, softmax_step
from wordvane.kernels.sampling import Windows
from wordvane.kernels.tiles import CELLS, HEIGHT, WIDTH, add_row, prefetch_row, scale_row, three_rows
from wordvane.kernels.vector import Pointer, advance, pointer

NEGATIVE, HIERARCHICAL, SOFTMAX = range(3)
MAX_DEPTH = 62  # a path's turns are the bits of one integer

# A noise word serves REUSE windows while its row is in the cache. They lie GAP tokens apart, further than a window
# of 5 reaches: when one input met the same noise word repeatedly, analogies fell by 3 points.
REUSE, GAP = 5, 11
AHEAD = 3  # windows between fetching a row and using it


class Tables(NamedTuple):
    """Both are (rows, stride). For word w < hot, this thread uses its private copy, row w + shift."""

    inputs: NDArray[np.float32]
    outputs: NDArray[np.float32]
    hot: int
    shift: int


class Objective(NamedTuple):
    kind: int
    size: int  # negatives for each window; the most nodes on a path; or the words of the softmax
    path_starts: NDArray[np.int64]  # word w's path is path_nodes[path_starts[w]:path_starts[w + 1]]
    path_nodes: NDArray[np.int32]
    path_turns: NDArray[np.int64]  # bit j is the label at the path's node j


class Scratch(NamedTuple):
    noise: NDArray[np.int32]
    context: NDArray[np.int64]
    targets: NDArray[np.int64]
    cells: NDArray[np.float32]
    hidden: NDArray[np.float32]


def noise_needed(tokens: int, negatives: int) -> int:
    return (tokens + AHEAD + REUSE * GAP) * -(-negatives // REUSE)


def allocate(tokens: int, window: int, stride: int, objective: Objective) -> tuple[Windows, Scratch]:
    """One thread's room for stretches of up to `tokens` ids. Zeros, as reading ahead must find valid words."""
    room, targets = tokens + 2 * window + 1, objective.size + 1 + WIDTH
    windows = Windows(*(np.zeros(room + window + AHEAD + 2 * HEIGHT, np.int32) for _ in range(3)))
    return windows, Scratch(
        noise=np.zeros(noise_needed(room, objective.size if objective.kind == NEGATIVE else 0), np.int32),
        context=np.zeros(2 * window + 2 * HEIGHT, np.int64),
        targets=np.zeros(targets, np.int64),
        cells=np.zeros(CELLS * (4 + targets // WIDTH), np.float32),
        hidden=np.zeros(2 * stride, np.float32),
    )


@inline
def _row(word: int, tables: Tables) -> int:
    return word + tables.shift * (word < tables.hot)


@inline
def _fetch(table: Pointer, word: int, tables: Tables) -> None:
    stride = tables.inputs.shape[1]
    prefetch_row(advance(table, _row(word, tables) * stride), stride)


@inline
def _list_targets(at: int, words: Pointer, tables: Tables, objective: Objective, scratch: Scratch) -> tuple[int, int]:
    """List the output rows for the centre at `at` and fetch a later centre's. Gives their number and their labels."""
    outputs, rows = pointer(tables.outputs), pointer(scratch.targets)
    word, later = words[at], words[at + AHEAD]
    if objective.kind == NEGATIVE:
        streams = (objective.size + REUSE - 1) // REUSE
        noise = advance(pointer(scratch.noise), at * streams)
        _fetch(outputs, later, tables)
        rows[0] = _row(word, tables)
        for stream in range(streams):
            _fetch(outputs, noise[(AHEAD + (REUSE - 1) * GAP) * streams + stream], tables)
            for use in range(REUSE):  # the surplus is padding
                rows[1 + stream * REUSE + use] = _row(noise[(REUSE - 1 - use) * GAP * streams + stream], tables)
        return objective.size + 1, 1
    if objective.kind == HIERARCHICAL:
        starts, nodes = pointer(objective.path_starts), pointer(objective.path_nodes)
        for i in range(starts[later], starts[later + 1]):
            if nodes[i] >= 256:  # the top of the tree never leaves the cache
                _fetch(outputs, nodes[i], tables)
        depth = starts[word + 1] - starts[word]
        for j in range(depth):
            rows[j] = _row(nodes[starts[word] + j], tables)
        return depth, pointer(objective.path_turns)[word]
    return objective.size, word


@inline
def _begin(tables: Tables, objective: Objective, scratch: Scratch) -> None:
    """The softmax has one list of targets for all windows. For the others, this makes the padding valid."""
    for j in range(len(scratch.targets)):
        scratch.targets[j] = _row(j if objective.kind == SOFTMAX and j < objective.size else 0, tables)


@inline
def _list_context(at: int, windows: Windows, window: int, tables: Tables, context: Pointer) -> int:
    """List the input rows around `at`, padded to whole pairs of tiles with the words that follow."""
    words, start = pointer(windows.words), pointer(windows.starts)[at]
    size = pointer(windows.stops)[at] - start - 1
    _fetch(pointer(tables.inputs), words[at + window + AHEAD], tables)
    for block in range(0, size, 2 * HEIGHT):
        for i in range(2 * HEIGHT):
            other = start + block + i
            context[block + i] = _row(words[other + (other >= at)], tables)
    return int(size)


@kernel
def train_skipgram(
    windows: Windows,
    centres: tuple[int, int],
    window: int,
    tables: Tables,
    objective: Objective,
    scratch: Scratch,
    rates: tuple[float, float],
    measure_every: int,
) -> tuple[int, int, float]:
    """Train the centres in a range, at a rate that falls from rates[0] to rates[1].

    Gives the number of pairs trained, the number whose loss was measured, and the sum of those losses.
    """
    inputs, stride = pointer(tables.inputs), tables.inputs.shape[1]
    context, cells = pointer(scratch.context), pointer(scratch.cells)
    rate, decay = rates[0], (rates[0] - rates[1]) / (centres[1] - centres[0])
    trained, measured, loss, wait = 0, 0, 0.0, 0
    _begin(tables, objective, scratch)
    for at in range(centres[0], centres[1]):
        size = _list_context(at, windows, window, tables, context)
        count, labels = _list_targets(at, pointer(windows.words), tables, objective, scratch)
        targets = Targets(pointer(tables.outputs), stride, pointer(scratch.targets), count)
        measure = wait == 0 or objective.kind == SOFTMAX
        wait = (wait or measure_every) - 1
        if objective.kind == SOFTMAX:
            for i in range(0, size, HEIGHT):
                rows = three_rows(inputs, advance(context, i), stride)
                loss += softmax_step(rows, size - i, targets, labels, rate, cells)
        else:
            for i in range(0, size, 2 * HEIGHT):
                upper = three_rows(inputs, advance(context, i), stride)
                lower = three_rows(inputs, advance(context, i + HEIGHT), stride)
                loss += logistic_step(upper, lower, min(size - i, 2 * HEIGHT), targets, labels, rate, cells, measure)
        trained, measured, rate = trained + size, measured + size * measure, rate - decay
    return trained, measured, loss


@kernel
def train_cbow(
    windows: Windows,
    centres: tuple[int, int],
    window: int,
    tables: Tables,
    objective: Objective,
    scratch: Scratch,
    rates: tuple[float, float],
    measure_every: int,
) -> tuple[int, int, float]:
    """As `train_skipgram`, but the mean of a context predicts the centre, and windows are counted, not pairs."""
    inputs, stride = pointer(tables.inputs), tables.inputs.shape[1]
    context, cells = pointer(scratch.context), pointer(scratch.cells)
    hidden, before = pointer(scratch.hidden), advance(pointer(scratch.hidden), stride)
    rate, decay = rates[0], (rates[0] - rates[1]) / (centres[1] - centres[0])
    trained, measured, loss, wait = 0, 0, 0.0, 0
    _begin(tables, objective, scratch)
    for at in range(centres[0], centres[1]):
        size = _list_context(at, windows, window, tables, context)
        count, labels = _list_targets(at, pointer(windows.words), tables, objective, scratch)
        if size:
            targets = Targets(pointer(tables.outputs), stride, pointer(scratch.targets), count)
            measure = wait == 0 or objective.kind == SOFTMAX
            wait = (wait or measure_every) - 1
            scale_row(hidden, 1 / size, advance(inputs, context[0] * stride), stride)
            for i in range(1, size):
                add_row(hidden, 1 / size, advance(inputs, context[i] * stride), stride)
            scale_row(before, 1.0, hidden, stride)
            if objective.kind == SOFTMAX:
                loss += softmax_step((hidden,), 1, targets, labels, rate, cells)
            else:
                loss += logistic_step((hidden,), (hidden,), 1, targets, labels, rate, cells, measure)
            # As in word2vec.c, each context word moves as far as the mean did, not by its share.
            add_row(hidden, -1.0, before, stride)
            for i in range(size):
                add_row(advance(inputs, context[i] * stride), 1.0, hidden, stride)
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
