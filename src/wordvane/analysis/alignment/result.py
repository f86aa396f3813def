"""The `Alignment` that `wordvane.align` returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wordvane._util.hints import hints_in_methods
from wordvane._util.thread_limits import within_quota
from wordvane._util.validation import require_whole
from wordvane.analysis.alignment.change import Change, rank_changes
from wordvane.analysis.alignment.csls import CslsIndex
from wordvane.analysis.alignment.procrustes import CentredSpace
from wordvane.embeddings.directions import no_direction_error
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.lookup import Hits, as_query_list
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.search import Floats, normalized
from wordvane.embeddings.tables import Tables
from wordvane.text.vocabulary import Key


@dataclass(frozen=True)
class Precision:
    """How well a rotation translates the words of a dictionary that it was not fitted to.

    Attributes:
        at_1: The share of the held-out words whose first translation is right.
        at_5: The share that have a right one among the first five.
        interval: The 95% confidence interval of `at_1` (Wilson 1927).
        held_out: The number of held-out words.
        fitted: The number of words that this rotation was fitted to.
        unknown: The number of the dictionary's words that were left out, as a model lacks them or their translations.
    """

    at_1: float
    at_5: float
    interval: tuple[float, float]
    held_out: int
    fitted: int
    unknown: int


@hints_in_methods
class Alignment:
    """A rotation from one model's space to another's. Get one from `wordvane.align`.

    Attributes:
        matrix: The rotation: an orthogonal matrix of shape (source dim, target dim).
        precision: With a dictionary, the result on its held-out words, from a fit without them; otherwise None.
    """

    def __init__(
        self,
        source: CentredSpace,
        target: CentredSpace,
        matrix: Floats,
        *,
        rarity: float,
        precision: Precision | None = None,
    ) -> None:
        self._source_space = source
        self._target_space = target
        self._rarity = rarity
        self.matrix = matrix
        self.precision = precision

    @cached_property
    def source(self) -> Embeddings:
        """The source model, rotated. Its vectors can be compared with those of `target`."""
        return _with_vectors(self._source_space.model, self._source_space.vectors @ self.matrix)

    @cached_property
    def target(self) -> Embeddings:
        """The target model, centred and at length 1."""
        return _with_vectors(self._target_space.model, self._target_space.vectors)

    @cached_property
    def _csls_index(self) -> CslsIndex:
        return CslsIndex(self._source_space, self._target_space, self.matrix, self._rarity)

    def translate(self, word: Key, k: int = 5) -> Hits:
        """Find a source word's likeliest translations.

        They are ranked by CSLS (Conneau et al. 2018): 2 cos(x, y) - r(x) - r(y), where r is a word's mean cosine with
        its 10 nearest of the other model. Rarer translations also pay the penalty that `align`'s `rarity` sets.

        Args:
            word: A word of the source model, or one that it can compose.
            k: How many translations to return.

        Returns:
            (target word, score) pairs, the best first.

        Raises:
            UnknownWordError: The source model has no vector for the word.
            InputError: Its vector is all zeros.
            SettingsError: `k` is not a positive whole number.

        Example:
            >>> vectors = np.random.default_rng(0).normal(size=(50, 4))
            >>> english = wv.Embeddings([f"en{i}" for i in range(50)], vectors)
            >>> french = wv.Embeddings([f"fr{i}" for i in range(50)], vectors[:, ::-1])
            >>> alignment = wv.align(english, french, {f"en{i}": f"fr{i}" for i in range(20)})
            >>> alignment.translate("en42", k=1)
            [('fr42', ...)]
        """
        vectors = self._source_space.model[[word]]
        if not vectors.any():
            raise no_direction_error([word], vectors)
        return self.translate_each([word], k)[0]

    @within_quota()
    def translate_each(self, words: Iterable[Key], k: int = 5) -> list[Hits]:
        """Find the translations of many words at once, as `translate` does for one.

        Args:
            words: Words of the source model, or ones that it can compose.
            k: How many translations to return for each.

        Returns:
            For each word, (target word, score) pairs, the best first; none if its vector is all zeros.

        Raises:
            UnknownWordError: The source model has no vector for one of the words.
            SettingsError: `k` is not a positive whole number.

        Example:
            >>> vectors = np.random.default_rng(0).normal(size=(50, 4))
            >>> english = wv.Embeddings([f"en{i}" for i in range(50)], vectors)
            >>> french = wv.Embeddings([f"fr{i}" for i in range(50)], vectors[:, ::-1])
            >>> alignment = wv.align(english, french, {f"en{i}": f"fr{i}" for i in range(20)})
            >>> [hits[0][0] for hits in alignment.translate_each(["en30", "en42"])]
            ['fr30', 'fr42']
        """
        words = as_query_list(words)
        source = self._source_space.model
        target_words = self._target_space.model.words
        # A composed word counts as rarer than any known one.
        ranks = np.array([source.index(word) if word in source else len(source) for word in words], np.intp)
        queries = normalized(self._source_space.transform(source[words]) @ self.matrix)
        k = require_whole("k", k, 1)

        translations = []
        for word, (rows, scores) in zip(words, self._csls_index.search(queries, ranks, k), strict=True):
            pairs = zip([target_words[row] for row in rows], scores.tolist(), strict=True)
            composed = [] if word in source else [word]
            translations.append(Hits(pairs, composed))
        return translations

    @within_quota()
    def changes(self, min_count: int | None = None) -> list[Change]:
        """Rank the words of both models by how much their meaning differs.

        A word's distance is 1 - the cosine of its two vectors (Hamilton, Leskovec and Jurafsky 2016). Rare words
        differ between any two runs, so a distance is judged against those of words about as frequent.

        Args:
            min_count: Leave out words that are rarer in either model; by default 20, if the models have counts.

        Returns:
            A `Change` for each word, the most changed first.

        Raises:
            InputError: Fewer than 10 words are frequent enough in both models.
            SettingsError: `min_count` is not a positive whole number, or one of the models has no counts.

        Example:
            >>> words = [f"w{i}" for i in range(50)]
            >>> then = np.random.default_rng(0).normal(size=(50, 4))
            >>> now = then.copy()
            >>> now[7] *= -1
            >>> wv.align(wv.Embeddings(words, then), wv.Embeddings(words, now)).changes()[0].word
            'w7'
        """
        return rank_changes(
            source=self._source_space.model,
            target=self._target_space.model,
            source_vectors=self.source.vectors,
            target_vectors=self._target_space.vectors,
            min_count=min_count,
        )


def _with_vectors(model: Embeddings, vectors: Floats) -> Embeddings:
    """Return a model with the same words and counts, and with these vectors."""
    return Embeddings.from_data(ModelData(model.data.vocabulary, Tables(vectors), model.counts))
