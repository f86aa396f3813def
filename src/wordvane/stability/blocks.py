"""Cutting a corpus into the blocks that the bootstrap draws: documents, single lines, or runs of lines.

Lines of one article share its words, so drawing single lines understates how much the text could have differed. The
block bootstrap draws runs of lines instead (Carlstein 1986). Their length is found by blocking (Flyvbjerg and Petersen
1989): neighbouring blocks are merged, again and again, for as long as their word counts are correlated.

A line here is the corpus's unit, which may be a paragraph too.
"""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.encoder import Ids
from wordvane.corpus.id_file import spans
from wordvane.kernels.pretokens import DOCUMENT_END, UNIT_END

Edges = NDArray[np.int64]  # block i is ids[edges[i]:edges[i + 1]]
Resample = Literal["auto", "documents", "units"]

MIN_BLOCKS = 5  # to draw from at all
_MIN_MERGED_BLOCKS = 20  # fewer would leave the spread of the runs too uncertain, unless they are whole documents
_MIN_AUTO_DOCUMENTS = 30  # for "auto" to draw documents without a test
_SHORT_TEXT_TOKENS = 500  # one-line texts that average fewer may be the sentences or paragraphs of longer ones
_MAX_INITIAL_BLOCKS = 4_096  # so many give the same spread as single lines do, if those are independent
_COUNTED_WORDS = 2_000  # the commonest, whose counts are compared
_MIN_CORRELATION = 0.02  # of neighbours, that matters. Merging them would add this share to the variance
_MIN_Z_SCORE = 2.5  # standard errors, for a correlation to be more than chance


class Blocks(NamedTuple):
    """The parts of a corpus that are drawn."""

    edges: Edges
    noun: str  # what users are told that one is: "document", "block", or the corpus's unit

    @property
    def total(self) -> int:
        """The number of blocks."""
        return len(self.edges) - 1


def choose_blocks(corpus: Corpus, resample: Resample) -> Blocks:
    """Return the blocks that `resample` asks for. `wordvane.stability.train` says what each choice means."""
    summary = corpus.summary
    documents = Blocks(_find_edges(corpus.ids, DOCUMENT_END), "document")
    if resample == "documents":
        return documents
    unit_noun = summary.unit.split()[0].replace("token", "token list")
    lines = Blocks(_find_edges(corpus.ids, UNIT_END), unit_noun)
    if resample == "units":
        return lines

    if summary.documents < _MIN_AUTO_DOCUMENTS:
        edges = _merge_until_independent(corpus.ids, lines.edges, documents.edges)
        if len(edges) == len(lines.edges):
            return lines
    else:
        are_short_lines = summary.units == summary.documents and summary.tokens < _SHORT_TEXT_TOKENS * summary.documents
        if not are_short_lines:
            return documents
        # A list of texts, or a table, can be one long text cut into lines. So it is merged as one document.
        edges = _merge_until_independent(corpus.ids, lines.edges, documents=lines.edges[[0, -1]])
    return Blocks(edges, "document" if len(edges) == len(documents.edges) else "block")


def _find_edges(ids: Ids, end_marker: int) -> Edges:
    """Return the edges of the documents or the units, as `end_marker` says. A document's end is a unit's too."""
    after_markers = [start + 1 + np.flatnonzero(span <= end_marker) for start, span in spans(ids)]
    edges = np.concatenate([[0], *after_markers])
    starts_with_word = ids[edges[:-1]] >= 0  # a marker that follows a marker goes with it
    return np.asarray(edges[np.append(starts_with_word, True)])


def _merge_until_independent(ids: Ids, lines: Edges, documents: Edges) -> Edges:
    """Return the edges of the shortest blocks of lines that are uncorrelated, and whose merged forms are too.

    Args:
        ids: The corpus.
        lines: The edges of its lines.
        documents: Edges that no block crosses. They are among those of the lines. If there are enough documents to
            draw from, blocks may grow to be whole ones.
    """
    edges = lines
    if len(lines) - 1 > _MAX_INITIAL_BLOCKS:
        even_cuts = np.linspace(0, lines[-1], _MAX_INITIAL_BLOCKS + 1)
        edges = np.union1d(lines[np.searchsorted(lines, even_cuts)], documents)
    counts = _count_words(ids, edges)
    min_blocks = 1 if len(documents) - 1 >= MIN_BLOCKS else _MIN_MERGED_BLOCKS

    chosen_edges = edges
    while True:
        is_continued = ~np.isin(edges[1:-1], documents)  # for each block but the last: by the next, in one document
        starts = _merged_starts(edges, documents)
        if not is_continued.any() or len(starts) < min_blocks:
            return chosen_edges
        is_correlated = _neighbours_are_correlated(counts, is_continued)
        edges = np.append(edges[starts], edges[-1])
        counts = np.add.reduceat(counts, starts)
        if is_correlated:
            chosen_edges = edges


def _count_words(ids: Ids, edges: Edges) -> NDArray[np.float32]:
    """Return (blocks, words): how often each block has each of the commonest words."""
    counts = np.zeros((len(edges) - 1, _COUNTED_WORDS), np.float32)
    for start, span in spans(ids):
        positions = np.flatnonzero((span >= 0) & (span < _COUNTED_WORDS))
        blocks = np.searchsorted(edges, start + positions, "right") - 1
        np.add.at(counts.reshape(-1), blocks * _COUNTED_WORDS + span[positions], np.float32(1))
    return counts[:, counts.any(axis=0)]


def _merged_starts(edges: Edges, documents: Edges) -> NDArray[np.intp]:
    """Return which blocks begin a new one when each document's are merged in twos. An odd last one makes three."""
    first_blocks = np.searchsorted(edges, documents)
    return np.concatenate([np.arange(start, max(start + 1, stop - 1), 2) for start, stop in pairwise(first_blocks)])


def _neighbours_are_correlated(counts: NDArray[np.float32], is_continued: NDArray[np.bool_]) -> bool:
    """Return whether a word that is common in one block tends to be common in the next.

    This tests the autocorrelation at lag 1 of each word's counts, less those that the blocks' sizes lead one to expect,
    on average over the words.
    """
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())
    residuals = counts - expected
    deviations = residuals.std(axis=0)
    varies = deviations > 1e-3
    if not varies.any():
        return False
    z_scores = residuals[:, varies] / deviations[varies]
    products = np.einsum("bw,bw->b", z_scores[:-1], z_scores[1:])[is_continued] / varies.sum()
    # Residuals sum to zero, which gives independent blocks a correlation of -1 / (blocks - 1).
    correlation = products.mean() + 1 / (len(counts) - 1)
    significance_threshold = _MIN_Z_SCORE * products.std() / np.sqrt(len(products))
    return bool(correlation > max(_MIN_CORRELATION, significance_threshold))
