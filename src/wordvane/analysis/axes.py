"""`wordvane.Axis`: where words lie between two poles, and whether two sets of words lie apart (WEAT)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.validation import require_whole
from wordvane.embeddings.directions import NoDirectionError, total
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import several
from wordvane.embeddings.search import Floats, Index, normalized, top_rows
from wordvane.errors import SettingsError
from wordvane.text.vocabulary import Key

Words = Key | Iterable[Key]

_COMMON = 30_000  # words whose spread is the yardstick. The rarest would add mostly noise
_PERMUTATIONS, _AT_A_TIME = 100_000, 1 << 22


class Place(NamedTuple):
    """`position` is the cosine with the axis: below 0 to the left, above 0 to the right.

    `deviations` and `percentile` set that against the vocabulary. `count` is None if the model has no counts.
    """

    word: Key
    position: float
    deviations: float
    percentile: float
    count: int | None  # type: ignore[assignment]


@dataclass(frozen=True)
class Association:
    """WEAT (Caliskan, Bryson and Narayanan 2017).

    Attributes:
        effect_size: How much further left the first set lies than the second, in standard deviations of their words.
        p_value: The share of ways to split those words that set the first part as far to the left, or further.
        is_exact: Whether every split was tried, or 100,000 random ones.
    """

    effect_size: float
    p_value: float
    is_exact: bool


def _distinct(model: Embeddings, words: Words, what: str) -> list[Key]:
    if not (found := list(dict.fromkeys(map(model.spelling, several(words))))):
        raise SettingsError(f"{what} needs at least one word.")
    return found


def _require_apart(first: list[Key], second: list[Key], what: str) -> None:
    if both := [word for word in first if word in second]:
        raise SettingsError(f"{both[0]!r} is in both {what}. Take it out of one.")


def _pole(model: Embeddings, words: list[Key], side: str) -> Floats:
    """The mean of the words' vectors at length 1, without those that are all zeros."""
    vectors = normalized(model[words])
    if not vectors.any():
        raise NoDirectionError(
            f"The {side} pole has only words whose vectors are all zeros, such as {words[0]!r}. Choose commoner words."
        )
    return np.asarray(vectors[vectors.any(axis=1)].mean(axis=0))


class Axis:
    """The direction from the mean of one pole's words to that of the other's, each word at length 1."""

    def __init__(self, model: Embeddings, left: Words, right: Words) -> None:
        require_model(model)
        self.left, self.right = _distinct(model, left, "The left pole"), _distinct(model, right, "The right pole")
        _require_apart(self.left, self.right, "poles")
        ends = np.array([-_pole(model, self.left, "left"), _pole(model, self.right, "right")])
        self.direction: Floats = normalized(total(ends))
        if not self.direction.any():
            raise SettingsError("The poles have the same mean vector, so there is no axis between them.")
        self._model, common = model, model.vectors[:_COMMON]
        self._positions = Index(common).scores(self.direction[None])[0]
        self._spread = np.sort(self._positions[common.any(axis=1)])

    def place(self, words: Words) -> list[Place]:
        """The words, from left to right."""
        keys, model, spread = _distinct(self._model, words, "Placing"), self._model, self._spread
        positions = normalized(model[keys]) @ self.direction
        deviations = (positions - spread.mean()) / max(1e-9, float(spread.std()))
        below = (np.searchsorted(spread, positions - 1e-6) + np.searchsorted(spread, positions + 1e-6)) / 2
        numbers = np.column_stack([positions, deviations, 100 * below / len(spread)]).tolist()
        places = (Place(word, *row, model.count(word)) for word, row in zip(keys, numbers, strict=True))  # type: ignore[call-arg]
        return sorted(places, key=lambda place: place.position)

    def extremes(self, k: int = 10) -> list[Place]:
        """The k common words that lie furthest to each side, but for the poles' own."""
        k, poles = require_whole("k", k, 1), {*self.left, *self.right}
        sides = (top_rows(sign * self._positions, k + len(poles)).tolist() for sign in (-1, 1))
        words = ([word for row in rows if (word := self._model.words[row]) not in poles][:k] for rows in sides)
        return self.place([word for side in words for word in side] or poles)

    def weat(self, first: Words, second: Words, *, seed: int = 1) -> Association:
        """Test whether the first words go more with the left pole than the second words do."""
        sets = _distinct(self._model, first, "The first set"), _distinct(self._model, second, "The second set")
        _require_apart(*sets, "sets")
        # A word's mean cosine with the left words less that with the right ones is a fixed multiple of this.
        leanings = -(normalized(self._model[sets[0] + sets[1]]) @ self.direction).astype(float)
        size, spread = len(sets[0]), leanings.std(ddof=1)
        effect = (leanings[:size].mean() - leanings[size:].mean()) / spread if spread > 1e-9 else 0.0
        is_exact = math.comb(len(leanings), size) <= _PERMUTATIONS
        sums = _split_sums(leanings, size, is_exact, require_whole("seed", seed, 0))
        as_far = int(np.count_nonzero(sums >= leanings[:size].sum() - 1e-9))
        return Association(float(effect), as_far / len(sums) if is_exact else (as_far + 1) / (len(sums) + 1), is_exact)


def _split_sums(values: NDArray[np.float64], size: int, is_exact: bool, seed: int) -> NDArray[np.float64]:
    """The sums of all choices of `size` values, or of random ones."""
    if is_exact:
        fewer = min(size, len(values) - size)
        sums = values[np.array(list(combinations(range(len(values)), fewer)))].sum(axis=1)
        return np.asarray(sums if fewer == size else values.sum() - sums)
    random, step = np.random.default_rng(seed), max(1, _AT_A_TIME // len(values))
    copies = (np.tile(values, (min(step, _PERMUTATIONS - start), 1)) for start in range(0, _PERMUTATIONS, step))
    return np.concatenate([random.permuted(some, axis=1)[:, :size].sum(axis=1) for some in copies])
