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


def _responses(visits: Floats, curvature: float) -> NDArray[np.float64]:
    """The share of a word's error that its visits undo, as merging reckons it."""
    weights = visits.astype(np.float64) * curvature
    return weights / (1 + weights)


def self_gains_of(rows: Composition) -> Floats:
    """For each word, how far the mean of its rows moves when it hands them a step of 1.

    A row that the word has m times, as "hahaha" has that of "ha", takes the step m times and counts m times.
    """
    words = len(rows.copies)
    ones = np.ones(len(rows.shared), np.float32)
    uses = csr_array((ones, rows.shared, rows.starts), shape=(words, len(rows.table)), copy=True)
    uses.sum_duplicates()
    moves = rows.copies * rows.gains[:words] + uses.power(2) @ rows.gains
    return np.asarray(moves / (rows.copies + np.diff(rows.starts)), np.float32)


def absorb_round(
    rows: Composition,
    self_gains: Floats,
    after: Floats,
    before: Floats,
    visits: Floats,
    damping: Damping,
    pool: ThreadPool,
) -> None:
    """Move the rows by the words' changes in a round, and set both tables of vectors to the rows' new means.

    The size of the pool does not change the result.

    Args:
        self_gains: As `self_gains_of` gives them.
        after: The words' vectors with the round's merged changes.
        before: The same without them, which are the means of the rows.
        visits: Each word's, in all lanes.
        damping: The curvature of the words' vectors.
    """
    stride = after.shape[1]
    block = block_rows(stride)
    words = np.flatnonzero(visits)[::-1].copy()  # the commonest come last, so that no rare word disturbs them
    across = _responses(visits, damping.across)
    along = _responses(visits, damping.along)

    # Columns do not affect each other, so threads share them out. That takes one curvature for all directions.
    lines = stride // LINE
    edges = sorted({LINE * (lines * part // pool.threads) for part in range(pool.threads + 1)})
    solve_across = partial(absorb_changes, words, after, before, across, self_gains, rows)
    jobs = [partial(solve_across, first, last - first, aligned_zeros(2, stride)) for first, last in pairwise(edges)]

    # Vectors are stiffer along `damping.direction`. The steps are linear, so that component is solved as a table of
    # one column, once with each curvature, and the difference corrects the rows.
    reach = aligned_zeros(len(after), LINE)

    def project(part: slice) -> None:
        reach[part, 0] = (after[part] - before[part]) @ damping.direction

    def solve_along(responses: NDArray[np.float64], moves: Floats) -> None:
        zeros = aligned_zeros(len(after), LINE)
        column = rows._replace(table=moves)
        absorb_changes(words, reach, zeros, responses, self_gains, column, 0, LINE, aligned_zeros(2, LINE))

    right_moves = aligned_zeros(len(rows.table), LINE)
    taken_moves = aligned_zeros(len(rows.table), LINE)
    pool.over(len(after), block, project)
    pool.run([*jobs, partial(solve_along, along, right_moves), partial(solve_along, across, taken_moves)])

    def correct(part: slice) -> None:
        rows.table[part] += np.outer(right_moves[part, 0] - taken_moves[part, 0], damping.direction)

    def compose(part: slice) -> None:
        compose_words(part.start, part.stop, after, rows, stride)
        before[part] = after[part]

    pool.over(len(rows.table), block, correct)
    pool.over(len(after), block, compose)
