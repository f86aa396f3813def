"""`wordvane.Axis`: where words lie between two poles, and whether two sets of words lie apart (WEAT)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.hints import hints_in_methods
from wordvane._util.validation import require_whole
from wordvane.embeddings.directions import NoDirectionError, sum_terms
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import as_query_list
from wordvane.embeddings.search import Floats, Index, normalized, top_rows
from wordvane.errors import SettingsError
from wordvane.text.vocabulary import Key

Words = Key | Iterable[Key]

_REFERENCE_WORDS = 30_000  # a model's first words, which a position is set against. The rarest would add mostly noise
_TIE_TOLERANCE = 1e-6  # positions that differ by less are equal but for the rounding of float32
_MAX_PERMUTATIONS = 100_000  # with more possible splits, WEAT tries this many random ones
_MAX_CELLS = 1 << 22  # values that are permuted at a time


class Place(NamedTuple):
    """Where a word lies on an `Axis`.

    Attributes:
        word: The word.
        position: Its cosine with the axis: below 0 to the left, and above 0 to the right.
        deviations: That position as a z-score among the model's first 30,000 words.
        percentile: The percentage of those words that lie further left.
        count: How often the word occurred; None if the model has no counts.
    """

    word: Key
    position: float
    deviations: float
    percentile: float
    count: int | None  # type: ignore[assignment]


@dataclass(frozen=True)
class Association:
    """The result of the word embedding association test, WEAT (Caliskan, Bryson and Narayanan 2017).

    Attributes:
        effect_size: How much further left the first set lies than the second, in standard deviations of their words.
        p_value: The share of ways to split those words that set the first part as far to the left, or further.
        is_exact: Whether every split was tried, and not 100,000 random ones.
    """

    effect_size: float
    p_value: float
    is_exact: bool


@hints_in_methods
class Axis:
    """A direction of meaning: from the mean of one pole's words to that of the other's, each word at length 1.

    This is the semantic axis of An, Kwak and Ahn (2018), and of Kozlowski, Taddy and Evans (2019).

    Args:
        model: The model whose vectors are used.
        left: The word or words of one pole.
        right: Those of the other.

    Attributes:
        left: The left pole's words, as the model spells them.
        right: The right pole's.
        direction: The vector from left to right, at length 1.

    Raises:
        UnknownWordError: The model has no vector for a word.
        InputError: A pole has only words whose vectors are all zeros.
        SettingsError: A pole is empty, a word is in both, or their means are the same.

    Example:
        >>> model = wv.Embeddings(["cold", "hot", "ice", "fire"], [[-1, 1], [1, 1], [-3, 4], [4, 3]])
        >>> axis = wv.Axis(model, "cold", "hot")
        >>> [place.word for place in axis.place(["fire", "ice"])]
        ['ice', 'fire']
    """

    def __init__(self, model: Embeddings, left: Words, right: Words) -> None:
        require_model(model)
        self._model = model
        self.left = _distinct_words(model, left, "The left pole")
        self.right = _distinct_words(model, right, "The right pole")
        _require_disjoint(self.left, self.right, "poles")
        left_mean = _pole_mean(model, self.left, "left")
        right_mean = _pole_mean(model, self.right, "right")
        self.direction: Floats = normalized(sum_terms(np.array([-left_mean, right_mean])))
        if not self.direction.any():
            raise SettingsError("The poles have the same mean vector, so there is no axis between them.")

        reference_vectors = model.vectors[:_REFERENCE_WORDS]
        self._positions_by_row = Index(reference_vectors).scores(self.direction[None])[0]
        self._reference_positions = np.sort(self._positions_by_row[reference_vectors.any(axis=1)])

    def place(self, words: Words) -> list[Place]:
        """Find where words lie on the axis.

        Args:
            words: One word or several.

        Returns:
            A `Place` for each distinct word, from left to right.

        Raises:
            UnknownWordError: The model has no vector for a word.
            SettingsError: There are no words.

        Example:
            >>> model = wv.Embeddings(["cold", "hot", "ice", "fire"], [[-1, 1], [1, 1], [-3, 4], [4, 3]])
            >>> [(place.word, round(place.position, 1)) for place in wv.Axis(model, "cold", "hot").place(model.words)]
            [('cold', -0.7), ('ice', -0.6), ('hot', 0.7), ('fire', 0.8)]
        """
        distinct = _distinct_words(self._model, words, "Placing")
        positions = normalized(self._model[distinct]) @ self.direction
        reference = self._reference_positions
        z_scores = (positions - reference.mean()) / max(1e-9, float(reference.std()))
        # The words that tie with a position count as half to its left.
        further_left = np.searchsorted(reference, positions - _TIE_TOLERANCE)
        left_or_tied = np.searchsorted(reference, positions + _TIE_TOLERANCE)
        ranks = (further_left + left_or_tied) / 2
        percentiles = 100 * ranks / len(reference)
        places = [
            Place(
                word=word,
                position=float(positions[i]),
                deviations=float(z_scores[i]),
                percentile=float(percentiles[i]),
                count=self._model.count(word),
            )
            for i, word in enumerate(distinct)
        ]
        return sorted(places, key=lambda place: place.position)

    def extremes(self, k: int = 10) -> list[Place]:
        """Find the words that lie furthest to each side, among the model's first 30,000 and but for the poles' own.

        Args:
            k: How many words to take from each side.

        Returns:
            Their places, from left to right. If the model has no other words, those of the poles.

        Raises:
            SettingsError: `k` is not a positive whole number.

        Example:
            >>> model = wv.Embeddings(["cold", "hot", "ice", "tea", "fire"], [[-1, 1], [1, 1], [-3, 4], [1, 9], [4, 3]])
            >>> [place.word for place in wv.Axis(model, "cold", "hot").extremes(1)]
            ['ice', 'fire']
        """
        k = require_whole("k", k, 1)
        pole_words = {*self.left, *self.right}
        extreme_words = []
        for sign in (-1, 1):
            rows = top_rows(sign * self._positions_by_row, k + len(pole_words)).tolist()
            candidates = [self._model.words[row] for row in rows]
            extreme_words += [word for word in candidates if word not in pole_words][:k]
        return self.place(extreme_words or pole_words)

    def weat(self, first: Words, second: Words, *, seed: int = 1) -> Association:
        """Test whether the first words go more with the left pole than the second words do.

        This is the word embedding association test (Caliskan, Bryson and Narayanan 2017). With X and Y the two sets,

            s(w) = the mean of cos(w, left word) - the mean of cos(w, right word)
            effect size = (the mean of s over X - that over Y) / the standard deviation of s over both

        The p-value is one-sided, from a permutation test of the sum of s over X.

        Args:
            first: The words of one set.
            second: Those of the other.
            seed: The seed of the random splits, which are used if there are over 100,000 possible ones.

        Returns:
            The effect size and the p-value.

        Raises:
            UnknownWordError: The model has no vector for a word.
            SettingsError: A set is empty, a word is in both, or the seed is negative.

        Example:
            >>> vectors = [[-1, 1], [1, 1], [-3, 4], [-4, 3], [4, 3], [3, 4]]
            >>> model = wv.Embeddings(["cold", "hot", "ice", "snow", "fire", "sun"], vectors)
            >>> result = wv.Axis(model, "cold", "hot").weat(["ice", "snow"], ["fire", "sun"])
            >>> round(result.effect_size, 2), round(result.p_value, 2)  # the most extreme of 6 splits
            (1.71, 0.17)
        """
        first_words = _distinct_words(self._model, first, "The first set")
        second_words = _distinct_words(self._model, second, "The second set")
        _require_disjoint(first_words, second_words, "sets")
        # s(w) is a fixed positive multiple of this, which changes neither the effect size nor the p-value.
        associations = -(normalized(self._model[first_words + second_words]) @ self.direction).astype(float)
        seed = require_whole("seed", seed, 0)
        size = len(first_words)

        deviation = associations.std(ddof=1)
        effect_size = 0.0
        if deviation > 1e-9:
            effect_size = float((associations[:size].mean() - associations[size:].mean()) / deviation)

        observed_sum = associations[:size].sum() - 1e-9  # less its rounding, so that the observed split itself counts
        is_exact = math.comb(len(associations), size) <= _MAX_PERMUTATIONS
        if is_exact:
            sums = _all_subset_sums(associations, size)
            p_value = int(np.count_nonzero(sums >= observed_sum)) / len(sums)
        else:
            # The observed split counts as one more, so the p-value is never 0 (Phipson and Smyth 2010).
            sums = _random_subset_sums(associations, size, seed)
            p_value = (int(np.count_nonzero(sums >= observed_sum)) + 1) / (len(sums) + 1)
        return Association(effect_size=effect_size, p_value=p_value, is_exact=is_exact)


def _distinct_words(model: Embeddings, words: Words, subject: str) -> list[Key]:
    """Return the words as the model spells them, each once. `subject` begins the error if there are none."""
    distinct = list(dict.fromkeys(map(model.spelling, as_query_list(words))))
    if not distinct:
        raise SettingsError(f"{subject} needs at least one word.")
    return distinct


def _require_disjoint(first: list[Key], second: list[Key], plural_noun: str) -> None:
    """Raise if a word is in both lists."""
    for word in first:
        if word in second:
            raise SettingsError(f"{word!r} is in both {plural_noun}. Take it out of one.")


def _pole_mean(model: Embeddings, words: list[Key], side: str) -> Floats:
    """Return the mean of the words' vectors at length 1, without those that are all zeros."""
    vectors = normalized(model[words])
    if not vectors.any():
        raise NoDirectionError(
            f"The {side} pole has only words whose vectors are all zeros, such as {words[0]!r}. Choose commoner words."
        )
    return np.asarray(vectors[vectors.any(axis=1)].mean(axis=0))


def _all_subset_sums(values: NDArray[np.float64], size: int) -> NDArray[np.float64]:
    """Return the sum of every choice of `size` of the values."""
    if 2 * size > len(values):  # listing the values that are left out takes less memory
        return np.asarray(values.sum() - _all_subset_sums(values, len(values) - size))
    subsets = np.array(list(combinations(range(len(values)), size)))
    return np.asarray(values[subsets].sum(axis=1))


def _random_subset_sums(values: NDArray[np.float64], size: int, seed: int) -> NDArray[np.float64]:
    """Return the sums of random choices of `size` of the values."""
    random = np.random.default_rng(seed)
    batch_size = max(1, _MAX_CELLS // len(values))
    sums = []
    for start in range(0, _MAX_PERMUTATIONS, batch_size):
        copies = np.tile(values, (min(batch_size, _MAX_PERMUTATIONS - start), 1))
        sums.append(random.permuted(copies, axis=1)[:, :size].sum(axis=1))
    return np.concatenate(sums)
