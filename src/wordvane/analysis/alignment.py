"""`wordvane.align`: one model turned onto another, to translate words or to see which ones changed."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._io.outputs import PathLike
from wordvane._util import metrics
from wordvane._util.thread_limits import within_quota
from wordvane._util.validation import require_real, require_whole
from wordvane.embeddings.directions import no_direction
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.embeddings.lookup import Hits, several
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.search import Floats, Index, RowNumbers, normalized, top_rows
from wordvane.embeddings.tables import Tables
from wordvane.errors import InputError, SettingsError
from wordvane.sources.word_pairs import read_pairs
from wordvane.text.vocabulary import Key

Dictionary = PathLike | Iterable[tuple[Key, Key]]

_NEIGHBOURS, _CROWD = 10, 10_000  # CSLS measures how crowded a word is by its nearest among so many of the other side
_EVEN_RANKS = 100  # added to ranks, as the first few say little of frequency
_CENTRED, _CELLS = 30_000, 1 << 23  # words whose mean is the centre; scores held at a time
_HELD_OUT = 5  # every fifth word of a dictionary
_LEAST_WORDS = 10
_ANCHORS, _STABLE = 10_000, 0.9  # the commonest shared words; the share of those that the second fit keeps
_PEERS = 500  # words of like frequency that a word's distance is judged against
_LEAST_COUNT = 20


class Change(NamedTuple):
    """`distance` is 1 - cosine. `score` is how far that lies above those of words as frequent, in their spread."""

    word: Key
    score: float
    distance: float
    counts: tuple[int, int] | None


@dataclass(frozen=True)
class Precision:
    """The share of held-out words with a right translation first, and among the first five."""

    at_1: float
    at_5: float
    interval: tuple[float, float]  # of `at_1`, at 95%
    held_out: int
    fitted: int
    unknown: int  # source words of the dictionary that were left out, as a model lacks them or their translations


class _Space:
    """A model's vectors at length 1, less their mean, and at length 1 again: rotations fit those best."""

    def __init__(self, model: Embeddings, rows: RowNumbers | slice) -> None:
        self.model, self._mean = model, normalized(model.vectors[rows]).mean(axis=0)
        self.vectors = self.prepared(model.vectors)

    def prepared(self, vectors: Floats) -> Floats:
        return normalized((normalized(vectors) - self._mean) * vectors.any(axis=-1, keepdims=True))


def _rotation(source: Floats, target: Floats) -> Floats:
    """Orthogonal Procrustes: U V' from the SVD of source' target."""
    left, _, right = np.linalg.svd(source.T.astype(float) @ target, full_matrices=False)
    return np.asarray(left @ right, np.float32)


def _crowding(vectors: Floats, others: Floats) -> Floats:
    """Each vector's mean cosine with its nearest among the others."""
    nearest = Index(others[:_CROWD]).best(Index.scores, vectors, [()] * len(vectors), _NEIGHBOURS)
    return np.array([scores.mean() for _, scores in nearest], np.float32)


class Alignment:
    """A rotation from one model's space to another's. Get one from `wordvane.align`.

    Attributes:
        matrix: (source dim, target dim), orthogonal.
        precision: With a dictionary, the result on its held-out words, from a fit without them.
    """

    def __init__(self, source: _Space, target: _Space, pairs: RowNumbers, rarity: float) -> None:
        self._source, self._target, self._rarity = source, target, rarity
        self.matrix = _rotation(source.vectors[pairs[:, 0]], target.vectors[pairs[:, 1]])
        self.precision: Precision | None = None

    @cached_property
    def source(self) -> Embeddings:
        """The source model, turned. Its vectors can be compared with those of `target`."""
        return _with_vectors(self._source.model, self._source.vectors @ self.matrix)

    @cached_property
    def target(self) -> Embeddings:
        """The target model, centred and at length 1."""
        return _with_vectors(self._target.model, self._target.vectors)

    @cached_property
    def _penalties(self) -> Floats:
        """How crowded each target word is. One with a zero vector is never a translation."""
        vectors = self._target.vectors
        return np.where(vectors.any(axis=1), _crowding(vectors, self.source.vectors), np.float32(np.inf))

    def _best(self, vectors: Floats, ranks: RowNumbers, k: int) -> Iterator[tuple[RowNumbers, Floats]]:
        """By CSLS (Conneau et al. 2018), which keeps a word near to everything from being everything's translation.

        A word seldom translates to a much rarer one, and rare words are many, so those pay for each e-fold of rank.
        """
        turned, targets = normalized(vectors @ self.matrix), self._target.vectors
        own, step = _crowding(turned, targets), max(1, _CELLS // len(targets))
        rarities = np.log(np.arange(len(targets), dtype=np.float32) + _EVEN_RANKS)
        for start in range(0, len(turned), step):
            for i, cosines in enumerate(turned[start : start + step] @ targets.T, start):
                rarer = np.maximum(0, rarities - np.float32(math.log(ranks[i] + _EVEN_RANKS)))
                scores = 2 * cosines - self._penalties - own[i] - np.float32(self._rarity) * rarer
                rows = top_rows(scores, k) if turned[i].any() else np.zeros(0, np.intp)
                yield rows, scores[rows]

    @within_quota()
    def translate_each(self, words: Iterable[Key], k: int = 5) -> list[Hits]:
        """For each source word, its k likeliest translations with their scores; none if its vector is all zeros."""
        words, source, targets = several(words), self._source.model, self._target.model.words
        ranks = np.array([source.index(word) if word in source else len(source) for word in words], np.intp)
        found = self._best(self._source.prepared(source[words]), ranks, require_whole("k", k, 1))
        return [
            Hits(zip(map(targets.__getitem__, rows), scores.tolist(), strict=True), [word] * (word not in source))
            for word, (rows, scores) in zip(words, found, strict=True)
        ]

    def translate(self, word: Key, k: int = 5) -> Hits:
        """The word's k likeliest translations, with their scores. A word whose vector is all zeros is an error."""
        vectors = self._source.model[[word]]
        if not vectors.any():
            raise no_direction([word], vectors)
        return self.translate_each([word], k)[0]

    @within_quota()
    def changes(self, min_count: int | None = None) -> list[Change]:
        """The words of both models, those whose meaning differs most first.

        Rare words differ between any two runs, so a distance is judged against those of words about as frequent.

        Args:
            min_count: Leave out words that are rarer in either model; by default 20, if the models have counts.
        """
        models = self._source.model, self._target.model
        pairs, counts = _shared_rows(*models), None
        if models[0].counts is None or models[1].counts is None:
            if min_count is not None:
                raise SettingsError("min_count needs counts, which one of the models lacks. Leave it out.")
            rarity = pairs.max(axis=1) + 1.0  # files list words by falling count
        else:
            counts = np.column_stack([models[0].counts[pairs[:, 0]], models[1].counts[pairs[:, 1]]])
            kept = counts.min(axis=1) >= require_whole("min_count", _LEAST_COUNT if min_count is None else min_count, 1)
            pairs, counts = pairs[kept], counts[kept]
            rarity = (1 / counts).sum(axis=1)  # as the variance of a difference of two means goes
        if len(pairs) < _LEAST_WORDS:
            raise InputError(f"The models share only {len(pairs)} words that are frequent enough. Lower --min-count.")
        cosines = np.einsum("wd,wd->w", self.source.vectors[pairs[:, 0]], self._target.vectors[pairs[:, 1]])
        distances = np.maximum(0, 1 - cosines)
        scores = _against_peers(distances, np.log(rarity))
        return [
            Change(
                models[0].words[pairs[i, 0]],
                float(scores[i]),
                float(distances[i]),
                None if counts is None else tuple(counts[i].tolist()),
            )
            for i in np.argsort(-scores, kind="stable")
        ]


def _against_peers(values: Floats, places: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each value less the median of those at like places, over their robust standard deviation."""
    bands = np.array_split(
        np.argsort(places, kind="stable"), max(1, min(len(values) // 50, max(10, len(values) // _PEERS)))
    )
    middles, medians = ([np.median(of[band]) for band in bands] for of in (places, values))
    excess = values - np.interp(places, middles, medians)
    spreads = [1.4826 * np.median(np.abs(excess[band])) for band in bands]
    return np.asarray(excess / np.maximum(1e-3, np.interp(places, middles, spreads)))


def _with_vectors(model: Embeddings, vectors: Floats) -> Embeddings:
    return Embeddings.from_data(ModelData(model.data.vocabulary, Tables(vectors), model.counts))


def _usable_row(model: Embeddings, word: Key) -> int | None:
    row = model.data.vocabulary.find(word)
    return row if row is not None and model.vectors[row].any() else None


def _shared_rows(source: Embeddings, target: Embeddings) -> RowNumbers:
    """(words, 2), the commonest in both first."""
    rows = dict(zip(target.words, range(len(target)), strict=True))
    pairs = np.array([(row, rows[word]) for row, word in enumerate(source.words) if word in rows], np.intp)
    pairs = pairs.reshape(-1, 2)
    pairs = pairs[source.vectors[pairs[:, 0]].any(axis=1) & target.vectors[pairs[:, 1]].any(axis=1)]
    return pairs[np.argsort(pairs.max(axis=1), kind="stable")]


def _by_shared_words(source: Embeddings, target: Embeddings, rarity: float) -> Alignment:
    anchors = _shared_rows(source, target)[:_ANCHORS]
    if len(anchors) < max(_LEAST_WORDS, 2 * min(source.dim, target.dim)):
        raise InputError(
            f"The models share {len(anchors):,} words, and a rotation in {min(source.dim, target.dim)} dimensions "
            "could fit so few whatever they mean. Give a dictionary, or train with a lower --dim."
        )
    spaces = _Space(source, anchors[:, 0]), _Space(target, anchors[:, 1])
    turned = spaces[0].vectors[anchors[:, 0]] @ Alignment(*spaces, anchors, rarity).matrix
    cosines = np.einsum("wd,wd->w", turned, spaces[1].vectors[anchors[:, 1]])
    return Alignment(
        *spaces, anchors[cosines >= np.quantile(cosines, 1 - _STABLE)], rarity
    )  # changed words must not steer it


def _by_dictionary(
    source: Embeddings, target: Embeddings, given: Sequence[tuple[Key, Key]], limit: int | None, rarity: float
) -> Alignment:
    entries: dict[int, set[int]] = {}
    unknown: set[Key] = {word for word, _ in given}
    for word, translation in given:
        if (row := _usable_row(source, word)) is not None and (other := _usable_row(target, translation)) is not None:
            entries.setdefault(row, set()).add(other)
            unknown.discard(word)
    if len(entries) < _LEAST_WORDS:
        is_reversed = sum(word in target and translation in source for word, translation in given) > len(entries)
        raise InputError(
            f"The models cover {len(entries)} of the dictionary's words, and {_LEAST_WORDS} are needed. "
            + (
                "Its columns seem to be the other way round: swap the models."
                if is_reversed
                else "Each line needs a source word and then its translation."
            )
        )
    words, spaces = list(entries)[:limit], (_Space(source, slice(_CENTRED)), _Space(target, slice(_CENTRED)))

    def fitted(rows: Iterable[int]) -> Alignment:
        return Alignment(*spaces, np.array([(row, other) for row in rows for other in sorted(entries[row])]), rarity)

    held_out = words[_HELD_OUT - 1 :: _HELD_OUT]
    trial = fitted(row for place, row in enumerate(words, 1) if place % _HELD_OUT)
    found = list(trial._best(spaces[0].vectors[held_out], np.array(held_out), 5))
    first, five = (
        sum(not entries[row].isdisjoint(best[:k].tolist()) for row, (best, _) in zip(held_out, found, strict=True))
        for k in (1, 5)
    )
    alignment, size = fitted(words), len(held_out)
    alignment.precision = Precision(
        first / size, five / size, metrics.proportion_interval(first, size), size, len(words) - size, len(unknown)
    )
    return alignment


@within_quota()
def align(
    source: Embeddings,
    target: Embeddings,
    dictionary: Dictionary | None = None,
    *,
    limit: int | None = None,
    rarity: float = 0.1,
    encoding: str | None = None,
) -> Alignment:
    """Find the rotation that best turns `source` onto `target`.

    Args:
        dictionary: Pairs of a source word and a translation, or a file of them. Without one, the words that the
            models share are their own translations.
        limit: Use only so many of the dictionary's first source words that the models cover.
        rarity: What a translation loses for each e-fold by which its rank exceeds the word's; 0 for plain CSLS.
    """
    require_model(source)
    require_model(target)
    rarity = require_real("rarity", rarity, 0, 10)
    if dictionary is None:
        if limit is not None:
            raise SettingsError("limit applies only to a dictionary. Leave it out.")
        return _by_shared_words(source, target, rarity)
    if isinstance(dictionary, str | os.PathLike):
        dictionary = read_pairs(dictionary, encoding)
    pairs: list[Any] = list(dictionary.items() if isinstance(dictionary, Mapping) else dictionary)
    if bad := [pair for pair in pairs if isinstance(pair, str) or len(pair) != 2]:
        raise SettingsError(f"A dictionary holds pairs of words, not {bad[0]!r:.60}.")
    pairs = [(word, translation) for word, translations in pairs for translation in several(translations)]
    return _by_dictionary(
        source, target, pairs, None if limit is None else require_whole("limit", limit, _LEAST_WORDS), rarity
    )
