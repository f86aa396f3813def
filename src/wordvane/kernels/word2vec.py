"""Skip-gram and CBOW (Mikolov, Chen et al. 2013), over the windows that `sampling.plan_windows` has laid out.

`reference.skipgram_step` and `reference.cbow_step` are the textbook forms. With negative sampling (Mikolov, Sutskever
et al. 2013), an input vector v takes a step down the gradient of

    loss = -log σ(u_centre·v) - Σ_(n in negatives) log σ(-u_n·v)

For each window, `_list_context` lists the input rows, and `_list_outputs` the output rows with their labels. Then
`objectives.logistic_step` takes the step, by the three operations of tiles.py.

The kernels depart from the textbook in these ways, which are all for speed:

- In skip-gram, the context words predict the centre and not the other way round, as in word2vec.c. The pairs are the
  same, and so a whole window meets the same output rows.
- A window's pairs share their negatives (Ji et al. 2016). That makes the window a few small matrix products.
- A noise word serves several windows: see REUSE.
- Up to six pairs are scored before any row moves: see objectives.py.

The objective is negative sampling if `noise` is given, the hierarchical softmax if `paths` is, and else the full
softmax. Numba compiles each of these cases apart.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.objectives import Inputs, Outputs, logistic_step, softmax_step
from wordvane.kernels.sampling import Windows
from wordvane.kernels.tiles import (
    CELLS,
    HEIGHT,
    WIDTH,
    add_to_rows,
    aligned_zeros,
    clear_row,
    prefetch_row,
    six_rows,
    sum_rows,
    three_rows,
)
from wordvane.kernels.vector import Pointer, advance, pointer

MAX_DEPTH = 62  # of the Huffman tree, since a path's labels are the bits of one integer

REUSE = 5  # windows that one noise word serves, while its row is in the cache
# Tokens between those windows. It is further than a window of 5 reaches: if an input meets the same noise word again
# and again, the model scores 3 points less on analogies.
GAP = 11

_AHEAD = 3  # windows between prefetching a row and using it
_BLOCK = 2 * HEIGHT  # context words that are handled at a time
_CACHED_NODES = 256  # at the top of the Huffman tree, which never leave the cache


class TableViews(NamedTuple):
    """The input and output tables, as one thread sees them. Both are (rows, stride).

    The commonest words' rows would pass from core to core all the time. So for a word w < hot_rows, the thread uses its
    own copy in row w + hot_offset. `merge_hot_rows` merges those.
    """

    inputs: NDArray[np.float32]
    outputs: NDArray[np.float32]
    words: int
    dim: int
    hot_rows: int
    hot_offset: int


class Noise(NamedTuple):
    """The negatives of a chunk."""

    negatives: int  # for each window
    words: NDArray[np.int32]  # at least `noise_needed` draws from the noise distribution


class Paths(NamedTuple):
    """The words' Huffman codes, from the leaf up.

    Word w's path is nodes[starts[w]:starts[w + 1]], and bit j of codes[w] is its label at the path's node j.
    """

    starts: NDArray[np.int64]
    nodes: NDArray[np.int32]
    codes: NDArray[np.int64]


class Centres(NamedTuple):
    """Which windows to train, and how: those of the tokens from `first` up to `last`."""

    first: int
    last: int
    first_learning_rate: float  # the learning rate at `first`
    last_learning_rate: float  # the learning rate at `last`; it falls evenly in between
    window: int  # how far a window reaches at most
    measure_every: int  # the loss is computed for one window in so many


class Scratch(NamedTuple):
    """One thread's scratch space."""

    context: NDArray[np.int64]  # the numbers of a window's input rows
    outputs: NDArray[np.int64]  # the numbers of its output rows
    cells: NDArray[np.float32]  # the scores and steps of its tiles
    rows: NDArray[np.float32]  # (2, stride): CBOW's hidden vector, and the change to it


def noise_needed(tokens: int, negatives: int) -> int:
    """Return how many noise words to draw for so many tokens, including those that are only read ahead."""
    draws_per_token = (negatives + REUSE - 1) // REUSE
    return (tokens + _AHEAD + REUSE * GAP) * draws_per_token


def allocate(ids: int, window: int, targets: int, stride: int) -> tuple[Windows, Scratch]:
    """Return one thread's arrays, for chunks of up to `ids` ids whose windows meet up to `targets` output rows.

    They start as zeros, since padding and reading ahead must find valid words.
    """
    planned = ids + 2 * window + 1  # what `plan_windows` needs
    length = planned + window + _AHEAD + _BLOCK
    windows = Windows(
        words=np.zeros(length, np.int32), starts=np.zeros(length, np.int32), stops=np.zeros(length, np.int32)
    )
    scratch = Scratch(
        context=np.zeros(2 * window + _BLOCK, np.int64),
        outputs=np.zeros(targets + WIDTH, np.int64),
        cells=aligned_zeros(4 + targets // WIDTH, CELLS),
        rows=aligned_zeros(2, stride),
    )
    return windows, scratch


@kernel
def train_skipgram(
    centres: Centres,
    windows: Windows,
    tables: TableViews,
    noise: Noise | None,
    paths: Paths | None,
    scratch: Scratch,
) -> tuple[int, int, float]:
    """Train the windows by skip-gram: each context word's input row predicts the centre.

    Returns the number of pairs trained, the number whose loss was measured, and the sum of those losses.
    """
    inputs = pointer(tables.inputs)
    stride = tables.inputs.shape[1]
    context = pointer(scratch.context)
    cells = pointer(scratch.cells)
    is_softmax = noise is None and paths is None
    learning_rate = centres.first_learning_rate
    decay = (centres.first_learning_rate - centres.last_learning_rate) / (centres.last - centres.first)

    trained = 0
    measured = 0
    loss = 0.0
    countdown = 0  # windows until the next one whose loss is measured
    _list_all_words(tables, scratch)
    for centre in range(centres.first, centres.last):
        size = _list_context(centre, windows, centres.window, tables, context)
        outputs = _list_outputs(centre, pointer(windows.words), tables, noise, paths, pointer(scratch.outputs))
        measure = countdown == 0 or is_softmax  # whose loss costs nothing more
        countdown = _count_down(countdown, centres.measure_every)

        done = 0  # context words
        while done < size:
            upper_rows = three_rows(inputs, advance(context, done), stride)
            lower_rows = three_rows(inputs, advance(context, done + HEIGHT), stride)
            upper = Inputs(rows=upper_rows, destinations=upper_rows, size=size - done)
            lower = Inputs(rows=lower_rows, destinations=lower_rows, size=size - done - HEIGHT)
            if is_softmax:
                loss += softmax_step(upper, outputs, learning_rate, cells)
                done += HEIGHT
            else:
                loss += logistic_step(upper, lower, outputs, learning_rate, cells, measure)
                done += _BLOCK

        trained += size
        if measure:
            measured += size
        learning_rate -= decay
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
    """Train the windows by CBOW: the mean of the context's input rows predicts the centre.

    As in word2vec.c, each context word gets the whole change to the mean: `reference.cbow_step` with divide=False.

    Returns the number of windows trained, the number whose loss was measured, and the sum of those losses.
    """
    inputs = pointer(tables.inputs)
    stride = tables.inputs.shape[1]
    context = pointer(scratch.context)
    cells = pointer(scratch.cells)
    hidden = pointer(scratch.rows)
    change = advance(hidden, stride)
    is_softmax = noise is None and paths is None
    learning_rate = centres.first_learning_rate
    decay = (centres.first_learning_rate - centres.last_learning_rate) / (centres.last - centres.first)

    trained = 0
    measured = 0
    loss = 0.0
    countdown = 0  # windows until the next one whose loss is measured
    _list_all_words(tables, scratch)
    for centre in range(centres.first, centres.last):
        size = _list_context(centre, windows, centres.window, tables, context)
        outputs = _list_outputs(centre, pointer(windows.words), tables, noise, paths, pointer(scratch.outputs))
        if size:
            measure = countdown == 0 or is_softmax  # whose loss costs nothing more
            countdown = _count_down(countdown, centres.measure_every)

            # hidden = the mean of the context's rows. The sum starts from `change`, which is zeros for now.
            clear_row(change, stride)
            for done in range(0, size, _BLOCK):
                rows = six_rows(inputs, advance(context, done), stride)
                sum_so_far = hidden if done else change
                sum_rows(hidden, sum_so_far, rows, size - done, 1 / size, stride)

            mean = Inputs(rows=(hidden,), destinations=(change,), size=1)
            if is_softmax:
                loss += softmax_step(mean, outputs, learning_rate, cells)
            else:
                no_inputs = Inputs(rows=(hidden,), destinations=(change,), size=0)
                loss += logistic_step(mean, no_inputs, outputs, learning_rate, cells, measure)

            for done in range(0, size, _BLOCK):
                rows = six_rows(inputs, advance(context, done), stride)
                add_to_rows(change, rows, size - done, 1.0, stride)

            trained += 1
            if measure:
                measured += 1
        learning_rate -= decay
    return trained, measured, loss


@inline
def _list_context(centre: int, windows: Windows, window: int, tables: TableViews, context: Pointer) -> int:
    """Write the input rows of the words around token `centre` to `context`, and return how many they are.

    The list is padded to whole blocks with the words that follow. A row that a later window needs is prefetched.
    """
    words = pointer(windows.words)
    start = pointer(windows.starts)[centre]
    size: int = pointer(windows.stops)[centre] - start - 1
    _prefetch_word(tables.inputs, words[centre + window + _AHEAD], tables)
    done = 0
    while done < size:
        for i in range(_BLOCK):
            token = start + done + i
            is_past_centre = token >= centre  # which is skipped
            context[done + i] = _row_of(words[token + is_past_centre], tables)
        done += _BLOCK
    return size


@inline
def _list_outputs(
    centre: int, words: Pointer, tables: TableViews, noise: Noise | None, paths: Paths | None, rows: Pointer
) -> Outputs:
    """Write the output rows that the window of token `centre` meets to `rows`, and prefetch those of a later window."""
    word = words[centre]
    later_word = words[centre + _AHEAD]

    # The full softmax meets every word, and `_list_all_words` has listed them.
    size = tables.words
    answer = word

    # Negative sampling meets the word with the label 1, and then its negatives with the label 0. The noise is a table
    # with a line of draws for each token. A window takes its own line, and those GAP, 2 * GAP, ... tokens later.
    if noise is not None:
        draws_per_token = (noise.negatives + REUSE - 1) // REUSE
        draws = advance(pointer(noise.words), centre * draws_per_token)
        _prefetch_word(tables.outputs, later_word, tables)
        rows[0] = _row_of(word, tables)
        for draw in range(draws_per_token):
            first_needed_later = _AHEAD + (REUSE - 1) * GAP
            _prefetch_word(tables.outputs, draws[first_needed_later * draws_per_token + draw], tables)
            for use in range(REUSE):  # any beyond the number of negatives are padding
                line = (REUSE - 1 - use) * GAP
                rows[1 + draw * REUSE + use] = _row_of(draws[line * draws_per_token + draw], tables)
        size = 1 + noise.negatives
        answer = 1

    # The hierarchical softmax meets the nodes of the word's path, with its Huffman code for labels.
    if paths is not None:
        starts = pointer(paths.starts)
        nodes = pointer(paths.nodes)
        for i in range(starts[later_word], starts[later_word + 1]):
            if nodes[i] < _CACHED_NODES:
                break
            _prefetch_word(tables.outputs, nodes[i], tables)
        size = starts[word + 1] - starts[word]
        answer = pointer(paths.codes)[word]
        for j in range(size):
            rows[j] = _row_of(nodes[starts[word] + j], tables)

    return Outputs(
        table=pointer(tables.outputs),
        stride=tables.outputs.shape[1],
        dim=tables.dim,
        rows=rows,
        size=size,
        answer=answer,
    )


@inline
def _list_all_words(tables: TableViews, scratch: Scratch) -> None:
    """List every word's output row. The full softmax keeps this list, and for the others it makes the padding valid."""
    for j in range(len(scratch.outputs)):
        scratch.outputs[j] = _row_of(min(j, tables.words - 1), tables)


@inline
def _row_of(word: int, tables: TableViews) -> int:
    """Return the row that this thread uses for a word, or for a node of the tree."""
    is_hot = word < tables.hot_rows
    return word + tables.hot_offset * is_hot


@inline
def _prefetch_word(table: Any, word: int, tables: TableViews) -> None:
    """Start bringing the word's row of one of the two tables into the cache."""
    stride = tables.inputs.shape[1]
    prefetch_row(advance(pointer(table), _row_of(word, tables) * stride), stride)


@inline
def _count_down(countdown: int, period: int) -> int:
    """Return the number after `countdown` in the cycle period - 1, ..., 1, 0."""
    if countdown == 0:
        countdown = period
    return countdown - 1


@kernel
def merge_hot_rows(table: Any, hot_rows: int, hot_offset: int, share: float) -> None:
    """Add `share` of what a thread's own copies of the hot rows have learned to the shared rows, and copy those anew.

    The copies begin at row `hot_offset`, and are followed by their values at the last merge.
    """
    size = hot_rows * table.shape[1]
    shared = pointer(table)
    own = advance(shared, hot_offset * table.shape[1])
    at_last_merge = advance(own, size)
    for i in range(size):
        merged = shared[i] + np.float32(share) * (own[i] - at_last_merge[i])
        shared[i] = merged
        own[i] = merged
        at_last_merge[i] = merged
