"""One look at the whole corpus: the tables that describe contexts, and a sample of each word's uses."""

import numpy as np

from wordvane._util.parallel import for_each
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.id_file import spans
from wordvane.embeddings.search import Floats, normalized
from wordvane.kernels import senses as kernels
from wordvane.senses.contexts import OFFSETS, REACH, Contexts
from wordvane.senses.inventory import Longs
from wordvane.senses.settings import Settings

_SAMPLE = 1_200  # uses of a word that are clustered
_FILLER_WORDS, _FILLER_DOUBT = 10_000, 5  # neighbours that suggest fillers; uses that count as telling nothing


class Survey:
    def __init__(self, corpus: Corpus, vectors: Floats, examined: Longs, settings: Settings, threads: int) -> None:
        """`vectors` has a row for each of the corpus's first words, and `examined` lists some of those."""
        self._ids, size = corpus.ids, len(vectors)
        counts, slots = np.array(corpus.counts[:size]), np.zeros(size + 1, np.int64)
        slots[examined + 1] = np.minimum(counts[examined], _SAMPLE)
        self._bounds = np.cumsum(slots)
        self._samples = np.zeros(self._bounds[-1], np.int64)
        units, last_unit, seen, done = np.zeros(size, np.int64), np.full(size, -1), np.zeros(size, np.int64), 0
        for start, span in spans(self._ids):
            tallies = units, last_unit, done, seen, counts, self._bounds, self._samples
            done = kernels.tally_text(self._ids, start, start + len(span), *tallies)
        # A corpus in a few huge units is weighed as though it were cut at the global context's reach.
        stretches = len(corpus) / (2 * REACH)
        shares = units / (done + 1) if done >= stretches else -np.expm1(-counts / stretches)
        idf = np.log(1.01 / shares).astype(np.float32)
        vectors = normalized(vectors)
        self.contexts = Contexts(vectors * idf[:, None], self._fillers(vectors, counts, threads), settings)
        self._tables = *self.contexts[:2], self.contexts.nearness, REACH, self.contexts.lengths

    def _fillers(self, vectors: Floats, counts: Longs, threads: int) -> Floats:
        """For each offset and neighbour, how the words that have it there differ from words in general."""
        weights = np.minimum(1, np.sqrt(1e-4 * counts.sum() / counts)).astype(np.float32)  # as subsampling thins them
        weighted = np.hstack([vectors, np.ones((len(vectors), 1), np.float32)]) * weights[:, None]

        def table(offset: int) -> Floats:
            sums = np.zeros((min(len(vectors), _FILLER_WORDS), weighted.shape[1]))
            for start, span in spans(self._ids):
                part = np.zeros(sums.shape, np.float32)
                kernels.sum_fillers(part, self._ids, start, start + len(span), offset, weighted)
                sums += part
            totals, uses = sums[:, :-1], sums[:, -1:]
            means = (totals - uses * totals.sum(axis=0) / max(1e-9, uses.sum())) / (uses + _FILLER_DOUBT)
            # Function words suggest little, but are heard; and the second neighbour counts half.
            lengths = np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 0.03)
            return np.asarray(means / np.sqrt(lengths) / abs(offset), np.float32)

        tables = list[Floats]()
        for_each(OFFSETS, table, lambda _, found: tables.append(found), threads)
        return np.stack(tables)

    def places(self, word: int) -> Longs:
        return self._samples[self._bounds[word] : self._bounds[word + 1]]

    def describe(self, places: Longs) -> Floats:
        """(places, 3 × dim)."""
        out = np.empty((len(places), 3, self.contexts.weighted.shape[1]), np.float32)
        kernels.describe(out, self._ids, np.ascontiguousarray(places), *self._tables)
        return out.reshape(len(places), 3 * out.shape[2])
