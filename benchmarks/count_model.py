"""The baseline for the masked language model: counts of the piece on each side of a gap.

P(w | l, r) ∝ P(w | l) P(r | l, w), from a trigram model with interpolated modified Kneser-Ney smoothing. That is the
exact posterior of the gap under that model, given those two neighbours. The weaker P(w | l) P(r | w) is given too.
"""

import numpy as np
from scipy import sparse


def _discounted(counts: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
    """Each row's discounted shares, and what is left for the lower order (Chen and Goodman 1998)."""
    n = np.bincount(np.minimum(counts.data, 5).astype(int), minlength=6).clip(1)
    y = n[1] / (n[1] + 2 * n[2])
    discounts = np.array([0, *(np.clip(k - (k + 1) * y * n[k + 1] / n[k], 0.1, k - 0.05) for k in (1, 2, 3))])
    shares, totals = counts.astype(float), counts.sum(axis=1).clip(1)
    shares.data = (shares.data - discounts[np.minimum(counts.data, 3)]) / np.repeat(totals, np.diff(counts.indptr))
    return shares, 1 - shares.sum(axis=1)


def _table(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.coo_array((np.ones(len(rows), np.int64), (rows, columns)), shape).tocsr()


def losses(text: np.ndarray, size: int, left: np.ndarray, answers: np.ndarray, right: np.ndarray) -> np.ndarray:
    """(gaps, 2): -log P(answer | left, right) by the triples of `text`, and by its pairs alone."""
    pairs, pair_of = np.unique(text[:-2] * size + text[1:-1], return_inverse=True)
    triples = _table(pair_of, text[2:], (len(pairs), size))
    seen = triples.tocoo()
    continued = _table(pairs[seen.row] % size, seen.col, (size, size))  # the kinds of piece before each pair
    single = np.bincount(continued.indices, minlength=size) + 0.5
    single /= single.sum()
    first, first_rest = _discounted(_table(text[:-1], text[1:], (size, size)))
    lower, lower_rest = _discounted(continued)
    third, third_rest = _discounted(triples)
    lower, backwards, found = lower.T.tocsr(), first.T.tocsr(), []
    for before, answer, after in zip(left, answers, right, strict=True):
        entering = first[[before]].toarray()[0] + first_rest[before] * single
        leaving = lower[[after]].toarray()[0] + lower_rest * single[after]
        start, stop = np.searchsorted(pairs, [before * size, (before + 1) * size])
        middles = pairs[start:stop] % size
        leaving[middles] = third[start:stop, [after]].toarray()[:, 0] + third_rest[start:stop] * leaving[middles]
        by_pairs = backwards[[after]].toarray()[0] + first_rest * single[after]
        found.append([-np.log(entering[answer] * one[answer] / (entering @ one)) for one in (leaving, by_pairs)])
    return np.array(found)
