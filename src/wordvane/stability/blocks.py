"""Blocks of consecutive lines that are long enough to be resampled as if they were independent.

Lines of one article share its words, so drawing single lines understates how much the text could have differed. The
block bootstrap draws runs of lines instead (Carlstein 1986). Their length is found by blocking (Flyvbjerg and Petersen
1989): neighbouring blocks are merged, again and again, for as long as their word counts are correlated.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.encoder import Ids
from wordvane.corpus.id_file import spans

Edges = NDArray[np.int64]  # piece i is ids[edges[i]:edges[i + 1]]

MIN_BLOCKS = 20  # fewer would leave the spread of the runs too uncertain, unless they are whole documents
_MAX_BLOCKS = 4_096  # to start from. So many give the same spread as single lines do, if those are independent
_MAX_WORDS = 2_000  # the commonest, whose counts are compared
_NEGLIGIBLE = 0.02  # a correlation of neighbours. Merging them would add this share to the variance
_SIGNIFICANT = 2.5  # standard errors


def independent_blocks(ids: Ids, lines: Edges, documents: Edges, min_documents: int) -> Edges:
    """The edges of the shortest blocks of lines that are uncorrelated, and whose merged forms are too.

    Args:
        lines: The edges of the lines.
        documents: Edges that no block crosses. They are among those of the lines.
        min_documents: With at least so many documents, blocks may grow to be whole documents.
    """
    edges = lines
    if len(lines) - 1 > _MAX_BLOCKS:
        edges = np.union1d(lines[np.searchsorted(lines, np.linspace(0, lines[-1], _MAX_BLOCKS + 1))], documents)
    counts = _word_counts(ids, edges)
    fewest = 1 if len(documents) - 1 >= min_documents else MIN_BLOCKS

    chosen = edges
    while True:
        is_continued = ~np.isin(edges[1:-1], documents)  # for each block but the last: by the next, in one document
        starts = _merged_starts(edges, documents)
        if not is_continued.any() or len(starts) < fewest:
            return chosen
        is_correlated = _neighbours_are_correlated(counts, is_continued)
        edges = np.append(edges[starts], edges[-1])
        counts = np.add.reduceat(counts, starts)
        if is_correlated:
            chosen = edges


def _word_counts(ids: Ids, edges: Edges) -> NDArray[np.float32]:
    """(blocks, words): how often each block has each of the commonest words."""
    counts = np.zeros((len(edges) - 1, _MAX_WORDS), np.float32)
    for start, span in spans(ids):
        places = np.flatnonzero((span >= 0) & (span < _MAX_WORDS))
        blocks = np.searchsorted(edges, start + places, "right") - 1
        np.add.at(counts.reshape(-1), blocks * _MAX_WORDS + span[places], np.float32(1))
    return counts[:, counts.any(axis=0)]


def _merged_starts(edges: Edges, documents: Edges) -> NDArray[np.intp]:
    """Which blocks begin a new one, when each document's blocks are merged in twos. An odd last one makes three."""
    firsts = np.searchsorted(edges, documents)
    return np.concatenate([np.arange(first, max(first + 1, last - 1), 2) for first, last in pairwise(firsts)])


def _neighbours_are_correlated(counts: NDArray[np.float32], is_continued: NDArray[np.bool_]) -> bool:
    """Whether a word that is common in one block tends to be common in the next, on average over the words."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())
    residuals = counts - expected
    spreads = residuals.std(axis=0)
    varies = spreads > 1e-3
    if not varies.any():
        return False
    standard = residuals[:, varies] / spreads[varies]
    products = np.einsum("bw,bw->b", standard[:-1], standard[1:])[is_continued] / varies.sum()
    # Residuals sum to zero, which gives independent blocks a correlation of -1 / (blocks - 1).
    correlation = products.mean() + 1 / (len(counts) - 1)
    return bool(correlation > max(_NEGLIGIBLE, _SIGNIFICANT * products.std() / np.sqrt(len(products))))
