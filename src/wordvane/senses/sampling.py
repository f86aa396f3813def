"""What is learnt from the whole corpus before clustering: the tables that describe contexts, and a sample of uses."""

import numpy as np

from wordvane._util.parallel import for_each
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.id_file import spans
from wordvane.embeddings.search import Floats, normalized
from wordvane.kernels import senses as kernels
from wordvane.senses.contexts import OFFSETS, PARTS, REACH, Contexts, Longs
from wordvane.senses.settings import Settings

_MAX_SAMPLED_USES = 1_200  # of a word
_MAX_FILLER_NEIGHBOURS = 10_000  # the commonest words, which alone suggest fillers
_FILLER_SMOOTHING = 5  # a neighbour's mean filler is shrunk as though so many more uses had suggested nothing
_MIN_FILLER_LENGTH = 0.03  # a shorter mean is not scaled up any further
_SUBSAMPLING_THRESHOLD = 1e-4  # commoner words count less as fillers, as word2vec's subsampling thins them


class ContextSample:
    """A sample of some words' uses in a corpus, and the means to describe any position's context.

    Args:
        corpus: The text.
        vectors: A row for each of the corpus's first words.
        sampled_words: The ids of those whose uses are sampled.
        settings: For the window, and the weight of the global context.
        threads: How many to use.
    """

    def __init__(
        self, corpus: Corpus, vectors: Floats, sampled_words: Longs, settings: Settings, *, threads: int
    ) -> None:
        self._ids = corpus.ids
        counts = np.array(corpus.counts[: len(vectors)])

        sample_sizes = np.zeros(len(vectors), np.int64)
        sample_sizes[sampled_words] = np.minimum(counts[sampled_words], _MAX_SAMPLED_USES)
        self._bounds = np.append(0, np.cumsum(sample_sizes))  # of each word's part of `_positions`
        self._positions = np.zeros(self._bounds[-1], np.int64)
        units_with_word, units = self._sample_and_count_units(counts)

        idf = _inverse_document_frequencies(corpus, counts, units_with_word, units)
        vectors = normalized(vectors)
        self.contexts = Contexts(vectors * idf[:, None], _filler_tables(corpus, vectors, counts, threads), settings)
        self._nearness = self.contexts.nearness
        self._lengths = self.contexts.lengths

    def _sample_and_count_units(self, counts: Longs) -> tuple[Longs, int]:
        """Fill `_positions` with evenly spaced uses. Return how many units have each word, and how many there are."""
        units_with_word = np.zeros(len(counts), np.int64)
        last_unit_with_word = np.full(len(counts), -1)
        uses_seen = np.zeros(len(counts), np.int64)
        units = 0
        for start, ids in spans(self._ids):
            units = kernels.count_units_and_sample(
                self._ids,
                start,
                start + len(ids),
                units_with_word,
                last_unit_with_word,
                units,
                uses_seen,
                counts,
                self._bounds,
                self._positions,
            )
        return units_with_word, units

    def positions_of(self, word: int) -> Longs:
        """Return where in the corpus the sampled uses of the word with that id are."""
        return self._positions[self._bounds[word] : self._bounds[word + 1]]

    def contexts_at(self, positions: Longs) -> Floats:
        """Return the contexts at those positions of the corpus: (positions, 3 × dim)."""
        weighted, fillers, _ = self.contexts
        parts = np.empty((len(positions), PARTS, weighted.shape[1]), np.float32)
        positions = np.ascontiguousarray(positions)
        kernels.describe_contexts(parts, self._ids, positions, weighted, fillers, self._nearness, REACH, self._lengths)
        return parts.reshape(len(positions), self.contexts.dim)


def _inverse_document_frequencies(corpus: Corpus, counts: Longs, units_with_word: Longs, units: int) -> Floats:
    """Return each word's idf, with the corpus's units as the documents."""
    # A corpus in a few huge units is weighed as though it were cut into chunks the size of a global context, over which
    # each word fell at random.
    chunks = len(corpus) / (2 * REACH)
    has_enough_units = units >= chunks
    shares = units_with_word / (units + 1) if has_enough_units else -np.expm1(-counts / chunks)
    return np.asarray(np.log(1.01 / shares), np.float32)


def _filler_tables(corpus: Corpus, vectors: Floats, counts: Longs, threads: int) -> Floats:
    """Return, for each offset and neighbour, how the words that have it there differ from words in general."""
    weights = np.minimum(1, np.sqrt(_SUBSAMPLING_THRESHOLD * counts.sum() / counts)).astype(np.float32)
    # A last column of ones makes the same pass sum the weights too.
    weighted = np.hstack([vectors, np.ones((len(vectors), 1), np.float32)]) * weights[:, None]

    def table_for(offset: int) -> Floats:
        sums = np.zeros((min(len(vectors), _MAX_FILLER_NEIGHBOURS), weighted.shape[1]))
        for start, ids in spans(corpus.ids):
            chunk_sums = np.zeros(sums.shape, np.float32)
            kernels.sum_fillers(chunk_sums, corpus.ids, start, start + len(ids), offset, weighted)
            sums += chunk_sums
        vector_sums = sums[:, :-1]
        uses = sums[:, -1:]
        sums_by_chance = uses * vector_sums.sum(axis=0) / max(1e-9, uses.sum())
        means = (vector_sums - sums_by_chance) / (uses + _FILLER_SMOOTHING)
        # A function word's mean is short. Dividing by the length's root lets it still count, though less. The second
        # neighbour counts half.
        lengths = np.maximum(np.linalg.norm(means, axis=1, keepdims=True), _MIN_FILLER_LENGTH)
        return np.asarray(means / np.sqrt(lengths) / abs(offset), np.float32)

    tables: list[Floats] = []
    for_each(OFFSETS, table_for, lambda _, table: tables.append(table), threads)
    return np.stack(tables)
