"""What the network sees of a token: its word vector, and its rows in the tables of words, capitals and affixes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats, normalized
from wordvane.tagger.settings import Settings
from wordvane.text import chinese
from wordvane.text.tokenizer import Tokenizer, cut_chinese

Longs = NDArray[np.int64]

# Every table of features begins with these rows.
UNKNOWN = 0  # for what training did not see
PADDING = 1  # for the positions beyond a sentence
RESERVED_ROWS = 2


class _Capitals(IntEnum):
    """The other rows of the table of capitals."""

    LOWER = 2
    NUMBER = 3
    CASELESS = 4
    UPPER = 5
    TITLE = 6
    MIXED = 7


CAPITALS_ROWS = RESERVED_ROWS + len(_Capitals)

_MIN_AFFIX_COUNT = 2  # in distinct tokens, for an affix to get a row
_MAX_TOKEN_LENGTH = 100  # characters that count for affixes and shape
_MAX_SHAPE_LENGTH = 12
_MIN_CHINESE_TOKENS = 10  # for data to be by character
_MIN_SINGLE_CHARACTER_SHARE = 0.95  # of those tokens
_PUNCTUATION_TO_ASCII = str.maketrans(
    dict.fromkeys("“”„«»", '"') | dict.fromkeys("‘’", "'") | {"—": "--", "…": "...", "€": "$", "£": "$"}
)


class Token(NamedTuple):
    """A word; or a character, with the word that it is in."""

    text: str
    word: str = ""
    position: str = ""  # of the character in that word: B, M or E, or S if it is the whole word


_PADDING_TOKEN = Token("", position="padding")  # no real token equals it


class Encoded(NamedTuple):
    """Sentences end to end, with `window` positions of padding around each. Each distinct token is described once."""

    rows: Longs  # (padded length,): each position's distinct token. Row 0 is the padding
    positions: Longs  # (tokens,): where the real tokens are in `rows`
    bounds: Longs  # (sentences + 1,): sentence s is positions[bounds[s]:bounds[s + 1]]
    vectors: Floats  # (distinct, dim), or (distinct, 2 × dim) where a character has its word's vector too
    words: Longs  # (distinct,): rows of the table of fine-tuned changes
    capitals: Longs  # (distinct,)
    affixes: Longs  # (distinct, affixes of a token)


def padded_positions(lengths: Longs, padding: int) -> tuple[Longs, int]:
    """Return where the tokens are when sentences of those lengths have padding around each, and the whole length."""
    padding_before = padding * np.repeat(np.arange(1, len(lengths) + 1), lengths)
    tokens = len(padding_before)
    return np.arange(tokens) + padding_before, tokens + padding * (len(lengths) + 1)


def _is_by_character(sentences: Iterable[Sequence[str]]) -> bool:
    """Return whether the sentences are Chinese, with a token for each character."""
    lengths = [len(token) for tokens in sentences for token in tokens if chinese.find_han(token) >= 0]
    return len(lengths) >= _MIN_CHINESE_TOKENS and lengths.count(1) > _MIN_SINGLE_CHARACTER_SHARE * len(lengths)


def _fold(text: str) -> str:
    """Return the text in lower case, with 0 for every digit."""
    return re.sub(r"\d", "0", text.lower())


def _capitals(text: str) -> _Capitals:
    if text.lower() == text:
        if text.islower():
            return _Capitals.LOWER
        return _Capitals.NUMBER if any(map(str.isdigit, text)) else _Capitals.CASELESS
    if text.isupper():
        return _Capitals.UPPER
    return _Capitals.TITLE if text[0].isupper() else _Capitals.MIXED


def _character_class(character: str) -> str:
    if character.isupper():
        return "X"
    if character.islower():
        return "x"
    if character.isdigit():
        return "0"
    return "字" if character.isalpha() else character


def _shape(text: str) -> str:
    """Return the text's character classes, with long runs cut to two: `Xxx-00` for `Covid-19`."""
    classes = "".join(map(_character_class, text))
    return re.sub(r"(.)\1\1+", r"\1\1", classes)[:_MAX_SHAPE_LENGTH]


def _affixes(token: Token) -> list[str]:
    """Return the names of a token's affix features. `<` marks a prefix, `>` a suffix and `#` a shape."""
    if token.position:
        word = _fold(token.word)
        position_features = [f"@{token.position}", f"={token.position}{word}"]
        return [*position_features, f"<{word[:1]}", f">{word[-1:]}", f"#{_shape(token.word)}"]
    text = token.text[:_MAX_TOKEN_LENGTH]
    folded = _fold(text)
    prefixes = [f"<{folded[:length]}" for length in (1, 2, 3)]
    suffixes = [f">{folded[-length:]}" for length in (1, 2, 3, 4)]
    return [*prefixes, *suffixes, f"#{_shape(text)}"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Features:
    """Turns sentences into the network's inputs."""

    model: Embeddings
    settings: Settings
    by_character: bool
    words: list[str]  # those of the training data that are fine-tuned, folded
    affixes: list[str]  # those of the training data that have rows

    @classmethod
    def from_training_data(cls, model: Embeddings, settings: Settings, sentences: Sequence[Sequence[str]]) -> Self:
        """Collect the words and the affixes of those sentences."""
        empty = cls(model=model, settings=settings, by_character=_is_by_character(sentences), words=[], affixes=[])
        tokens = dict.fromkeys(token for sentence in sentences for token in empty._tokens(sentence))
        words = []
        if not settings.freeze:
            words = list(dict.fromkeys(_fold(token.text) for token in tokens))
        affixes = []
        if settings.affixes:
            counts = Counter(affix for token in tokens for affix in _affixes(token))
            affixes = [affix for affix, count in counts.items() if count >= _MIN_AFFIX_COUNT]
        return replace(empty, words=words, affixes=affixes)

    @cached_property
    def _word_rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words, RESERVED_ROWS)}

    @cached_property
    def _affix_rows(self) -> dict[str, int]:
        return {affix: row for row, affix in enumerate(self.affixes, RESERVED_ROWS)}

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        """The model's tokenizer, if it is one of words; otherwise fixed rules, as stored taggers need."""
        tokenizer = self.model.tokenizer
        return tokenizer if tokenizer and tokenizer.kind == "words" else Tokenizer(rules=1)

    @property
    def has_word_vectors(self) -> bool:
        """Whether each character has its word's vector beside its own."""
        return self.by_character and self.settings.unseen

    def _tokens(self, sentence: Sequence[str]) -> list[Token]:
        """Return a sentence's tokens. Characters are segmented into words, to tell each one its word."""
        if not self.by_character:
            return list(map(Token, sentence))
        characters = "".join(text[:1] or " " for text in sentence)
        tokens: list[Token] = []
        tokenizer = self._tokenizer
        for word in cut_chinese(tokenizer, characters):
            positions = "S" if len(word) == 1 else "B" + "M" * (len(word) - 2) + "E"
            for position in positions:
                tokens.append(Token(sentence[len(tokens)], word, position))
        return tokens

    def simplify_punctuation(self, token: str) -> str:
        """Return a plain mark in place of one that training never saw, which would pass for an unknown name."""
        if token.isascii() or token.lower() in self._word_rows:
            return token
        plain = token.translate(_PUNCTUATION_TO_ASCII)
        return plain if plain.isascii() or any(map(str.isalnum, plain)) else "-"

    def vectors_of(self, texts: Sequence[str]) -> Floats:
        """Return the words' vectors at length 1, so that any model's scale will do; zeros for a word that has none."""
        vocabulary = self.model.data.vocabulary
        rows = {}  # -1 for a word that the model lacks
        for text in set(texts):
            row = vocabulary.find(text)
            if row is None:
                row = vocabulary.find(text.lower())
            rows[text] = -1 if row is None else row

        unknown = [text for text, row in rows.items() if row < 0 and any(map(str.isalnum, text))]
        composed = self._compose(unknown) if self.settings.unseen and unknown else {}
        text_rows = np.array([rows[text] for text in texts], np.intp)
        vectors = self.model.vectors[text_rows]
        for i in np.flatnonzero(text_rows < 0).tolist():
            vectors[i] = composed.get(texts[i], 0)
        return normalized(vectors)

    def _compose(self, words: list[str]) -> dict[str, Floats]:
        """Return vectors for unknown words: the means of their n-grams or parts, or of their Chinese characters."""
        vectors = self.model.embed(words, tokenizer=self._tokenizer)
        for i in np.flatnonzero(~vectors.any(axis=1)).tolist():
            if chinese.has_dense_script(words[i]):
                vectors[i] = self.model.embed([list(words[i])])[0]
        return dict(zip(words, vectors, strict=True))

    def encode(self, sentences: Sequence[Sequence[str]]) -> Encoded:
        """Return the network's inputs for sentences, none of which may be empty."""
        distinct = {_PADDING_TOKEN: 0}
        token_rows = [
            distinct.setdefault(token, len(distinct)) for sentence in sentences for token in self._tokens(sentence)
        ]
        bounds = np.cumsum([0, *map(len, sentences)])
        positions, padded_length = padded_positions(np.diff(bounds), self.settings.window)
        rows = np.zeros(padded_length, np.int64)
        rows[positions] = token_rows

        tokens = list(distinct)[1:]
        vectors = self.vectors_of([token.text for token in tokens])
        if self.has_word_vectors:
            vectors = np.hstack([vectors, self.vectors_of([token.word for token in tokens])])
        words = [self._word_rows.get(_fold(token.text), UNKNOWN) for token in tokens]
        capitals = [_capitals(token.text) for token in tokens]
        if self.affixes:
            affixes = [[self._affix_rows.get(affix, UNKNOWN) for affix in _affixes(token)] for token in tokens]
        else:
            affixes = [[] for _ in tokens]

        first_row = ((1, 0), (0, 0))  # which np.pad adds for the padding token
        return Encoded(
            rows=rows,
            positions=positions,
            bounds=bounds,
            vectors=np.pad(vectors, first_row),
            words=np.array([PADDING, *words], np.int64),
            capitals=np.array([PADDING, *capitals], np.int64),
            affixes=np.pad(np.array(affixes, np.int64), first_row, constant_values=PADDING),
        )
