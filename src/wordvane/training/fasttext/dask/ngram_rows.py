"""Passing what fastText's words learnt in a round on to their n-gram rows.

One process does that every few visits to a word, in small explicit steps. A cluster can do it only once a round, by
when most words have undone much of their error. Explicit steps of that length overshoot wherever words share rows, and
steps short enough to be safe leave the rows undertrained. So the steps are implicit, as `absorb_changes` derives.
"""

from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wordvane._util.parallel import ThreadPool
from wordvane.embeddings.search import Floats
from wordvane.kernels.merging import Damping
from wordvane.kernels.subwords import Composition, absorb_changes, compose_words
from wordvane.kernels.tiles import aligned_zeros
from wordvane.kernels.vector import LINE
from wordvane.training.core.padded import block_rows


def self_gains_of(composition: Composition) -> Floats:
    """Return, for each word, how far the mean of its rows moves when it passes them a step of 1.

    A row that the word has m times, as "hahaha" has that of "ha", takes the step m times and counts m times.
    """
    words = len(composition.copies)
    ones = np.ones(len(composition.shared), np.float32)
    uses = csr_array((ones, composition.shared, composition.starts), shape=(words, len(composition.table)), copy=True)
    uses.sum_duplicates()
    move_of_sum = composition.copies * composition.gains[:words] + uses.power(2) @ composition.gains
    row_counts = composition.copies + np.diff(composition.starts)
    return np.asarray(move_of_sum / row_counts, np.float32)


def absorb_round(
    composition: Composition,
    self_gains: Floats,
    after: Floats,
    before: Floats,
    visits: Floats,
    damping: Damping,
    pool: ThreadPool,
) -> None:
    """Move the rows by the words' changes in a round, and set both tables of vectors to the rows' new means.

    The curvature is greater along `damping.direction` than across it. All columns are first solved with the curvature
    across it, since they then do not affect each other and threads can share them out. The steps are linear in the
    changes, so the component along the direction can be put right apart: it is solved as a table of one column, once
    with each curvature, and the difference corrects the rows.

    Args:
        composition: The rows, and how they make up the words.
        self_gains: What `self_gains_of` gives.
        after: (words, stride): the words' vectors with the round's merged changes.
        before: The same without those changes, which are the means of the rows.
        visits: (words,): how often each word was visited in the round, on all ranks.
        damping: The curvature of the words' vectors.
        pool: The threads. Their number does not change the result.
    """
    rows = composition.table
    stride = after.shape[1]
    block_size = block_rows(stride)
    words = np.flatnonzero(visits)[::-1].copy()  # the commonest come last, so that no rare word disturbs them
    responses_across = _responses(visits, damping.across)
    responses_along = _responses(visits, damping.along)

    # A table of one column has a cache line for each row, of which only the first number is used.
    changes_along = aligned_zeros(len(after), LINE)
    right_moves = aligned_zeros(len(rows), LINE)  # of the rows, along the direction
    taken_moves = aligned_zeros(len(rows), LINE)  # the same, as `solve_columns` makes them

    def project(block: slice) -> None:
        changes_along[block, 0] = (after[block] - before[block]) @ damping.direction

    def solve_columns(start: int, stop: int) -> None:
        scratch = aligned_zeros(2, stride)
        absorb_changes(words, after, before, responses_across, self_gains, composition, start, stop - start, scratch)

    def solve_along(responses: NDArray[np.float64], moves: Floats) -> None:
        zeros = aligned_zeros(len(after), LINE)
        one_column = composition._replace(table=moves)
        scratch = aligned_zeros(2, LINE)
        absorb_changes(words, changes_along, zeros, responses, self_gains, one_column, 0, LINE, scratch)

    def correct(block: slice) -> None:
        rows[block] += np.outer(right_moves[block, 0] - taken_moves[block, 0], damping.direction)

    def compose(block: slice) -> None:
        compose_words(block.start, block.stop, after, composition, stride)
        before[block] = after[block]

    pool.map_slices(len(after), block_size, project)
    jobs = [partial(solve_columns, start, stop) for start, stop in _split_columns(stride, pool.threads)]
    jobs.append(partial(solve_along, responses_along, right_moves))
    jobs.append(partial(solve_along, responses_across, taken_moves))
    pool.run(jobs)
    pool.map_slices(len(rows), block_size, correct)
    pool.map_slices(len(after), block_size, compose)


def _responses(visits: Floats, curvature: float) -> NDArray[np.float64]:
    """Return the share of each word's error that its visits undo: nc / (1 + nc) for n visits, as merging assumes."""
    weights = visits.astype(np.float64) * curvature
    return weights / (1 + weights)


def _split_columns(stride: int, threads: int) -> list[tuple[int, int]]:
    """Return the start and stop of each thread's columns, in whole cache lines. There may be fewer than threads."""
    cache_lines = stride // LINE
    edges = {LINE * (cache_lines * thread // threads) for thread in range(threads + 1)}
    return list(pairwise(sorted(edges)))
