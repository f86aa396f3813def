"""The rules of pooling: what each token adds to its text's vector.

Every rule is a weighted mean, so a token's part can be worked out once and kept as a *record*: its vector times its
weight, and then four tallies. The sum of a text's records holds all that is needed for its vector and its coverage.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.finding import UNKNOWN
from wordvane.embeddings.lookup import Lookup
from wordvane.embeddings.ngrams import LINE_END, mask_line_end, run_buckets, word_hashes
from wordvane.embeddings.row_sums import sum_rows
from wordvane.embeddings.search import Floats, RowNumbers, inverse_lengths, normalized
from wordvane.text.vocabulary import Key

# The tallies, in their order after the vector
WEIGHT = 0
TOKENS = 1  # always 1
KNOWN = 2  # 1 if the token is in the vocabulary
WITH_VECTOR = 3  # 1 if it is, or if its n-grams give it a vector
TALLIES = 4

_LABEL_PREFIX = "__label__"  # fastText's
_LABEL_HASH = 1 << 32  # which no word has

Hashes = NDArray[np.int64]


class Means(NamedTuple):
    """The weighted mean vector of each of some texts, of shape (texts, dim), and the sums of its tokens' tallies."""

    vectors: Floats
    tallies: Floats


class Records(NamedTuple):
    """The records of some tokens. Those that are not among `places` have the rule's `blank` one."""

    places: RowNumbers
    values: Floats


class Rule:
    """The mean of the vectors that the model gives to a text's tokens. Subclasses change the vectors and the weights.

    Attributes:
        vectors: The model's.
        words: Its keys.
        finder: What finds their rows.
        has_other_names: Whether a folded word that is no key may still find a row, as an alias does.
        dim: The length of a vector.
        blank: The record of a token that has no vector.
        has_word_ngrams: Whether a text's vector depends on the order of its tokens, through `add_text_rows`.
        needs_finishing: Whether `finish` does anything.
    """

    has_word_ngrams = False
    needs_finishing = False

    def __init__(self, model: Lookup) -> None:
        self._model = model
        self.vectors = model.vectors
        self.words = model.data.vocabulary.words
        self.finder = model._finder
        own = model.tokenizer
        self.has_other_names = bool(model.data.vocabulary.phrases or (own and (own.aliases or own.simplify)))
        self._composes = model.data.tables.subwords is not None
        self.dim = model.dim
        self.blank = np.zeros(self.dim + TALLIES, np.float32)
        self.blank[self.dim + TOKENS] = 1
        self._blank_bytes = self.blank.tobytes()
        self._known_tallies = np.ones(TALLIES, np.float32).tobytes()  # of a known word that weighs 1

    def records(self, tokens: Sequence[Key], rows: RowNumbers | None = None) -> Records:
        """Return the records of distinct tokens, whose rows may have been found already."""
        rows = self.finder.find_all(tokens) if rows is None else rows
        known = np.flatnonzero(rows != UNKNOWN)
        unknown = np.flatnonzero(rows == UNKNOWN) if self.counts_unknown_tokens() else known[:0]

        values = np.empty((len(known) + len(unknown), self.dim + TALLIES), np.float32)
        vectors = values[:, : self.dim]
        tallies = values[:, self.dim :]
        tallies[:] = 1
        if len(known):
            part = slice(len(known))
            vectors[part], tallies[part, WEIGHT] = self._known(rows[known])
        if len(unknown):
            part = slice(len(known), None)
            unknown_tokens = [tokens[i] for i in unknown.tolist()]
            vectors[part], tallies[part, WEIGHT], tallies[part, WITH_VECTOR] = self._unknown(unknown_tokens)
            tallies[part, KNOWN] = 0
        if (tallies[:, WEIGHT] != 1).any():
            vectors *= tallies[:, WEIGHT, None]
        return Records(np.concatenate([known, unknown]), values)

    def quick_record(self, token: Key) -> bytes | None:
        """Return the bytes of one token's record, or None if it takes `records`, which costs some 20 µs a call."""
        row = self.finder.find(token)
        if row is None:
            return None if self.counts_unknown_tokens() else self._blank_bytes
        return self._quick_known(row)

    def _quick_known(self, row: int) -> bytes | None:
        vector: Floats = self.vectors[row]
        return vector.tobytes() + self._known_tallies

    def row_factors(self) -> tuple[Floats, Floats] | None:
        """Return what each row of `vectors` is multiplied by in its word's record, and its weight; if that is all."""
        ones = np.ones(len(self.vectors), np.float32)
        return ones, ones

    def counts_unknown_tokens(self) -> bool:
        """Return whether a token that is not in the vocabulary may add anything to a text's vector."""
        return self._composes

    def _known(self, rows: RowNumbers) -> tuple[Floats, Floats]:
        """Return the vectors and the weights of the words in these rows."""
        return self.vectors.take(rows, axis=0), np.ones(len(rows), np.float32)

    def _unknown(self, tokens: list[Key]) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """Return the vectors and the weights of unknown tokens, and which of them the model has a vector for."""
        vectors, has_vector = self._model._compose_all(tokens)
        return vectors, has_vector.astype(np.float32), has_vector

    def hashes(self, tokens: Sequence[Key]) -> Hashes:
        """Return what `add_text_rows` needs to know of each token, in a rule that `has_word_ngrams`."""
        raise NotImplementedError

    def add_text_rows(self, means: Means, hashes: Hashes, starts: RowNumbers) -> None:
        """Add the n-grams of words to the means. Text t has the hashes hashes[starts[t] : starts[t + 1]]."""
        raise NotImplementedError

    def last_words(self, tokens: list[Key]) -> list[Key]:
        """Return those of the tokens that an n-gram of words could share with any that follow."""
        raise NotImplementedError

    def finish(self, means: Means) -> None:
        """Take whatever last step the vectors of whole texts need, in place."""


class WeightedRule(Rule):
    """The mean with a weight for each word of the vocabulary. An unseen word that is composed weighs 1."""

    def __init__(self, model: Lookup, weights: Floats) -> None:
        super().__init__(model)
        self._weights = weights

    def row_factors(self) -> tuple[Floats, Floats]:
        """Return the weights, as both."""
        return self._weights, self._weights

    def _quick_known(self, row: int) -> bytes:
        weight: np.float32 = self._weights[row]
        return bytes(self.vectors[row] * weight) + weight.tobytes() + self._known_tallies[weight.nbytes :]

    def _known(self, rows: RowNumbers) -> tuple[Floats, Floats]:
        return self.vectors.take(rows, axis=0), self._weights[rows]


class UnitRule(Rule):
    """fastText's mean of the vectors at length 1, in which a vector of zeros does not count."""

    def row_factors(self) -> tuple[Floats, Floats]:
        """Return each vector's inverse length, and 1; or 0 for both."""
        scales = inverse_lengths(self.vectors)
        return scales, np.sign(scales)

    def _quick_known(self, row: int) -> bytes | None:
        vector = self.vectors[row]
        length = math.hypot(*vector.tolist())
        return bytes(vector / np.float32(length)) + self._known_tallies if length else None

    def _known(self, rows: RowNumbers) -> tuple[Floats, Floats]:
        vectors = self.vectors.take(rows, axis=0)
        return normalized(vectors), np.asarray(vectors.any(axis=1), np.float32)

    def _unknown(self, tokens: list[Key]) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        vectors, has_vector = self._model._compose_all(tokens)
        return normalized(vectors), np.asarray(vectors.any(axis=1), np.float32), has_vector


class FrequencyWeightedRule(Rule):
    """The rule of `pooling="frequency"`, which `embeddings/frequency.py` defines."""

    needs_finishing = True

    def __init__(self, model: Lookup) -> None:
        from wordvane.embeddings.frequency import FrequencyRule  # here, as it is slow to import

        super().__init__(model)
        self._frequency = FrequencyRule(model)

    def _quick_known(self, row: int) -> None:
        return None

    def row_factors(self) -> tuple[Floats, Floats] | None:
        """Return None, since a word's spelling is added to its vector."""
        return None

    def counts_unknown_tokens(self) -> bool:
        """Return True, since any token has a spelling."""
        return True

    def _known(self, rows: RowNumbers) -> tuple[Floats, Floats]:
        return self._frequency.known(rows)

    def _unknown(self, tokens: list[Key]) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        composed, has_vector = self._model._compose_all(tokens)
        return *self._frequency.unknown(tokens, composed), has_vector

    def finish(self, means: Means) -> None:
        """Give zeros to a text that has nothing but spellings."""
        means.vectors[means.tallies[:, WITH_VECTOR] == 0] = 0


class ClassifierRule(Rule):
    """The hidden vector of fastText's classifier (Joulin et al. 2017).

    That is one mean over all rows together: the words' own, their character n-grams', and those of the runs of words.
    So a token weighs as many as it has rows. Labels are left out, and every text ends with the token LINE_END.
    """

    needs_finishing = True

    def __init__(self, model: Lookup) -> None:
        super().__init__(model)
        self._subwords = model.data.tables.subwords
        self._has_ngrams = self._subwords is not None and self._subwords.max_n > 0
        self.has_word_ngrams = self._subwords is not None and self._subwords.word_ngrams > 1
        places, values = self.records([LINE_END])
        self._line_end = values[0] if len(places) else self.blank

    def row_factors(self) -> tuple[Floats, Floats] | None:
        """Return None if a word's weight takes the counting of its n-grams."""
        return None if self._has_ngrams else super().row_factors()

    def _quick_known(self, row: int) -> bytes | None:
        return None if self._has_ngrams else super()._quick_known(row)

    def _known(self, rows: RowNumbers) -> tuple[Floats, Floats]:
        # A known word's vector is the mean of its own row and its n-grams', so their sum is a multiple of it.
        vectors, weights = super()._known(rows)
        if self._subwords and self._subwords.max_n:
            words = [self.words[row] for row in rows.tolist()]
            weights += self._subwords.sum_ngrams(mask_line_end(words)).ngram_counts[:, 0]
        return vectors, weights

    def _unknown(self, tokens: list[Key]) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        assert self._subwords  # or no unknown token would count
        words = [LINE_END if word.startswith(_LABEL_PREFIX) else word for word in map(str, tokens)]
        sums = self._subwords.sum_ngrams(mask_line_end(words))
        weights = sums.ngram_counts[:, 0]
        return np.asarray(sums.totals / np.maximum(sums.ngram_counts, 1), np.float32), weights, weights > 0

    def hashes(self, tokens: Sequence[Key]) -> Hashes:
        """Return fastText's hash of each token, and a mark for a label."""
        assert self._subwords
        words = list(map(str, tokens))
        hashes = word_hashes(words, self._subwords.encoding).astype(np.int64)
        hashes[[i for i, word in enumerate(words) if word.startswith(_LABEL_PREFIX)]] = _LABEL_HASH
        return hashes

    def add_text_rows(self, means: Means, hashes: Hashes, starts: RowNumbers) -> None:
        """Add the rows of the runs of words to the means."""
        assert self._subwords
        subwords = self._subwords
        labels = np.flatnonzero(hashes == _LABEL_HASH)
        if len(labels):
            hashes = np.delete(hashes, labels)
            starts = starts - np.searchsorted(labels, starts)
        texts = np.arange(len(starts))
        with_line_ends = np.insert(hashes.astype(np.int32), starts[1:], self._line_end_hash)
        buckets, owners = run_buckets(with_line_ends, starts + texts, subwords.word_ngrams, subwords.buckets)
        rows, has_row = subwords.rows_of(buckets)
        row_starts = np.searchsorted(owners[has_row], texts)
        _add_to_means(means, sum_rows(subwords.rows, rows, row_starts), np.diff(row_starts).astype(np.float32))

    def last_words(self, tokens: list[Key]) -> list[Key]:
        """Return the last tokens that are no labels, one fewer than a run has."""
        assert self._subwords
        words = (token for token in reversed(tokens) if not str(token).startswith(_LABEL_PREFIX))
        return list(islice(words, self._subwords.word_ngrams - 1))[::-1]

    @cached_property
    def _line_end_hash(self) -> int:
        return int(self.hashes([LINE_END])[0])

    def finish(self, means: Means) -> None:
        """Add the row of LINE_END to each text."""
        _add_to_means(means, self._line_end[: self.dim], self._line_end[self.dim + WEIGHT])


def _add_to_means(means: Means, sums: Floats, weights: Floats) -> None:
    """Take further rows into the means, given their sum and their number."""
    vectors, tallies = means
    vectors *= tallies[:, WEIGHT, None]
    vectors += sums
    tallies[:, WEIGHT] += weights
    vectors /= np.maximum(tallies[:, WEIGHT, None], 1)
