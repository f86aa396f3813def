"""Which known words the new words of an update were seen with."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.id_file import spans
from wordvane.embeddings.sampling import keep_probabilities
from wordvane.embeddings.search import Floats, normalized

_WINDOW = 8  # tokens on each side
_SUBSAMPLING = 1e-4  # word2vec's threshold, above which a context word's frequency counts against it
_ENOUGH_USES = 30  # of a new word. A commoner word's uses are sampled down to this many
_SHARPNESS = 8.0  # a context word weighs exp(this × its cosine with the new word)
_PAIRS_AT_A_TIME = 4_096  # whose vectors stay in the cache


def context_weights(text: Corpus, vectors: Floats, counts: NDArray[np.int64], known: int) -> sparse.csr_array:
    """A matrix of (new words, known words), whose row averages the known words around a new word's uses.

    A context word weighs more the nearer it stood, the rarer it is, and the more its vector is like the new word's.
    A row sums to 1, or to 0 if the word was never seen with a known one.

    Args:
        text: The new text. Its first `known` words are the known ones, and the rest are new.
        vectors: A row for each of the text's words.
        counts: How often each of the text's words occurs in language at large, in any unit.
    """
    pairs = _cooccurrences(text, known).tocoo()
    directions = normalized(vectors)
    cosines = np.empty(pairs.nnz, np.float32)
    for start in range(0, pairs.nnz, _PAIRS_AT_A_TIME):
        some = slice(start, start + _PAIRS_AT_A_TIME)
        cosines[some] = np.einsum("pd,pd->p", directions[known + pairs.row[some]], directions[pairs.col[some]])

    rarity = keep_probabilities(np.maximum(1, counts), _SUBSAMPLING, "paper")
    has_vector = vectors.any(axis=1)
    weights = pairs.data * (rarity * has_vector)[pairs.col] * np.exp(_SHARPNESS * cosines)
    totals = np.bincount(pairs.row, weights, pairs.shape[0])
    weights /= np.where(totals > 0, totals, 1)[pairs.row]
    return sparse.csr_array((weights.astype(np.float32), (pairs.row, pairs.col)), shape=pairs.shape)


def _cooccurrences(text: Corpus, known: int) -> sparse.csr_array:
    """(new words, known words): how often they share a window, with weights that fall in a line with distance."""
    shape = (len(text.words) - known, known)
    total: sparse.csr_array = sparse.csr_array(shape)
    random = np.random.default_rng(0)
    for _, span in spans(text.ids):
        ids = np.pad(span, _WINDOW, constant_values=-1)  # a negative id ends a line
        uses = np.flatnonzero(ids >= known)
        uses = uses[random.random(len(uses)) * text.counts[ids[uses]] < _ENOUGH_USES]
        for side in (-1, 1):
            distances = np.arange(1, _WINDOW + 1)
            around = ids[uses[:, None] + side * distances]  # (uses, window)
            is_in_line = np.logical_and.accumulate(around >= 0, axis=1)
            use, place = np.nonzero(is_in_line & (around < known))
            cells = (ids[uses[use]] - known, around[use, place])
            total = total + sparse.csr_array((1 - place / _WINDOW, cells), shape=shape)
    return total
