"""Which known words the new words of an update were seen with, and how much each of those says about them."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.id_file import spans
from wordvane.embeddings.sampling import keep_probabilities
from wordvane.embeddings.search import Floats, normalized

_WINDOW = 8  # tokens on each side
_SAMPLE_THRESHOLD = 1e-4  # word2vec's threshold, above which a context word's frequency counts against it
_MAX_USES = 30  # of a new word. A commoner word's uses are sampled down to this many
_SHARPNESS = 8.0  # a context word weighs exp(this × its cosine with the new word)
_PAIRS_AT_A_TIME = 4_096  # whose vectors stay in the cache


def context_weights(text: Corpus, vectors: Floats, counts: NDArray[np.int64], known: int) -> sparse.csr_array:
    """Return a matrix of (new words, known words), whose row averages the known words around a new word's uses.

    A context word weighs more the nearer it stood, the rarer it is, and the more its vector is like the new word's.
    A row sums to 1, or to 0 if the word was never seen with a known one.

    Args:
        text: The new text.
        vectors: A row for each of the text's words.
        counts: How often each of the text's words occurs in language at large, on any scale.
        known: The number of its first words that are known ones. The rest are new.
    """
    pairs = _count_cooccurrences(text, known).tocoo()
    directions = normalized(vectors)
    cosines = np.empty(pairs.nnz, np.float32)
    for start in range(0, pairs.nnz, _PAIRS_AT_A_TIME):
        block = slice(start, start + _PAIRS_AT_A_TIME)
        new_words = directions[known + pairs.row[block]]
        context_words = directions[pairs.col[block]]
        cosines[block] = np.einsum("pd,pd->p", new_words, context_words)

    rarity = keep_probabilities(np.maximum(1, counts), _SAMPLE_THRESHOLD, "paper")
    has_vector = vectors.any(axis=1)
    weights = pairs.data * (rarity * has_vector)[pairs.col] * np.exp(_SHARPNESS * cosines)
    totals = np.bincount(pairs.row, weights, pairs.shape[0])
    weights /= np.where(totals > 0, totals, 1)[pairs.row]
    return sparse.csr_array((weights.astype(np.float32), (pairs.row, pairs.col)), shape=pairs.shape)


def _count_cooccurrences(text: Corpus, known: int) -> sparse.csr_array:
    """Return (new words, known words): how often they share a window. A pair's weight falls linearly with distance."""
    shape = (len(text.words) - known, known)
    total: sparse.csr_array = sparse.csr_array(shape)
    random = np.random.default_rng(0)
    distances = np.arange(1, _WINDOW + 1)
    for _, span in spans(text.ids):
        ids = np.pad(span, _WINDOW, constant_values=-1)  # a negative id ends a unit
        uses = np.flatnonzero(ids >= known)
        uses = uses[random.random(len(uses)) * text.counts[ids[uses]] < _MAX_USES]
        for side in (-1, 1):
            around = ids[uses[:, None] + side * distances]  # (uses, window)
            is_in_unit = np.logical_and.accumulate(around >= 0, axis=1)
            use, offset = np.nonzero(is_in_unit & (around < known))
            cells = (ids[uses[use]] - known, around[use, offset])
            total = total + sparse.csr_array((1 - offset / _WINDOW, cells), shape=shape)
    return total
