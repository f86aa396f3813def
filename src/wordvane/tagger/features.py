"""What the network sees of a token: word vectors, and the names of its other features."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats, normalized
from wordvane.tagger.settings import Settings
from wordvane.text import chinese
from wordvane.text.tokenizer import Tokenizer

UNKNOWN, EDGE = 0, 1  # the first rows of every table: for what training did not see, and for beyond a sentence
CAPITALS = 8  # rows: those two, and the kinds of `_capitals`
_TYPED = str.maketrans(
    dict.fromkeys("“”„«»", '"') | dict.fromkeys("‘’", "'") | {"—": "--", "…": "...", "€": "$", "£": "$"}
)
_LEAST_USES = 2  # of an affix, in distinct tokens


class Token(NamedTuple):
    """By character, also the word that it is in, and its place there."""

    text: str
    word: str = ""
    place: str = ""


class Encoded(NamedTuple):
    """Sentences end to end, with `window` edges around each, as rows of tables of their distinct tokens."""

    rows: NDArray[np.int64]
    places: NDArray[np.int64]  # where the tokens are in `rows`
    bounds: NDArray[np.int64]  # sentence s is places[bounds[s]:bounds[s + 1]]
    vectors: Floats  # (distinct, numbers); row 0 is the edge's
    words: NDArray[np.int64]  # (distinct,): rows of the table of fine-tuned changes
    capitals: NDArray[np.int64]
    affixes: NDArray[np.int64]  # (distinct, slots)


def lay_out(lengths: NDArray[np.int64], reach: int) -> tuple[NDArray[np.int64], int]:
    """With `reach` edges around each sentence: where the tokens are, and how long it all is."""
    edges_before = reach * np.repeat(np.arange(1, len(lengths) + 1), lengths)
    return np.arange(len(edges_before)) + edges_before, len(edges_before) + reach * (len(lengths) + 1)


def is_by_character(sentences: Iterable[Sequence[str]]) -> bool:
    chinese_tokens = [token for tokens in sentences for token in tokens if chinese.find_han(token) >= 0]
    return len(chinese_tokens) >= 10 and sum(len(token) == 1 for token in chinese_tokens) > 0.95 * len(chinese_tokens)


def plain(text: str) -> str:
    return re.sub(r"\d", "0", text.lower())


def _capitals(text: str) -> int:
    if text.lower() == text:
        return 2 if text.islower() else 3 if any(map(str.isdigit, text)) else 4
    return 5 if text.isupper() else 6 if text[0].isupper() else 7


def _shape(text: str) -> str:
    """Runs of more than two of a kind count as two."""
    kinds = (
        "X" if c.isupper() else "x" if c.islower() else "0" if c.isdigit() else "字" if c.isalpha() else c for c in text
    )
    return re.sub(r"(.)\1\1+", r"\1\1", "".join(kinds))[:12]


def _affixes(token: Token) -> list[str]:
    if token.place:
        word = plain(token.word)
        return [f"@{token.place}", f"={token.place}{word}", f"<{word[:1]}", f">{word[-1:]}", f"#{_shape(token.word)}"]
    text = plain(token.text[:100])
    ends = [f"<{text[:size]}" for size in (1, 2, 3)] + [f">{text[-size:]}" for size in (1, 2, 3, 4)]
    return [*ends, f"#{_shape(token.text[:100])}"]


@dataclass(frozen=True, eq=False)
class Features:
    model: Embeddings
    settings: Settings
    by_character: bool
    words: list[str]  # of the training data
    affixes: list[str]

    @classmethod
    def of_training(cls, model: Embeddings, settings: Settings, sentences: Sequence[Sequence[str]]) -> "Features":
        blank = cls(model, settings, is_by_character(sentences), [], [])
        tokens = dict.fromkeys(token for sentence in sentences for token in blank._tokens(sentence))
        words = [] if settings.freeze else list(dict.fromkeys(plain(token.text) for token in tokens))
        uses = Counter(affix for token in tokens for affix in _affixes(token)) if settings.affixes else Counter()
        return cls(model, settings, blank.by_character, words, [name for name in uses if uses[name] >= _LEAST_USES])

    @cached_property
    def _numbers(self) -> list[dict[str, int]]:
        return [{name: row for row, name in enumerate(names, EDGE + 1)} for names in (self.words, self.affixes)]

    @property
    def has_word_vectors(self) -> bool:
        """Whether each character has its word's vector beside its own."""
        return self.by_character and self.settings.unseen

    def _tokens(self, sentence: Sequence[str]) -> list[Token]:
        if not self.by_character:
            return list(map(Token, sentence))
        tokens: list[Token] = []
        for word in chinese.cut("".join(text[:1] or " " for text in sentence), tuple(self._tokenizer.user_words)):
            places = "S" if len(word) == 1 else "B" + "M" * (len(word) - 2) + "E"
            tokens += [Token(sentence[len(tokens) + i], word, place) for i, place in enumerate(places)]
        return tokens

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        own = self.model.tokenizer
        return own if own and own.kind == "words" else Tokenizer()

    def familiar(self, token: str) -> str:
        """A mark that training never saw would pass for an unknown name, so it stands as a plain one."""
        if token.isascii() or token.lower() in self._numbers[0]:
            return token
        typed = token.translate(_TYPED)
        return typed if typed.isascii() or any(map(str.isalnum, typed)) else "-"

    def vectors_of(self, texts: Sequence[str]) -> Floats:
        """At length 1, so that any model's scale will do; zeros for a word that has none."""
        model, find = self.model, self.model.data.vocabulary.find
        rows = {text: find(text.lower()) if (row := find(text)) is None else row for text in set(texts)}
        unknown = [text for text, row in rows.items() if row is None and any(map(str.isalnum, text))]
        made: dict[object, Floats] = {}
        if self.settings.unseen and unknown:
            parts = model.embed(unknown, tokenizer=self._tokenizer)
            for i in np.flatnonzero(~parts.any(axis=1)).tolist():
                if chinese.has_dense_script(unknown[i]):
                    parts[i] = model.embed([list(unknown[i])])[0]
            made = dict(zip(unknown, parts, strict=True))
        found = np.array([-1 if (row := rows[text]) is None else row for text in texts], np.intp)
        vectors = model.vectors[found]
        for i in np.flatnonzero(found < 0).tolist():
            vectors[i] = made.get(texts[i], 0)
        return normalized(vectors)

    def encode(self, sentences: Sequence[Sequence[str]]) -> Encoded:
        distinct, reach, (words, affixes) = {Token("", place="edge"): 0}, self.settings.window, self._numbers
        rows = [distinct.setdefault(token, len(distinct)) for one in sentences for token in self._tokens(one)]
        bounds = np.cumsum([0, *map(len, sentences)])
        places, size = lay_out(np.diff(bounds), reach)
        laid = np.zeros(size, np.int64)
        laid[places] = rows

        tokens = list(distinct)[1:]
        vectors = self.vectors_of([token.text for token in tokens])
        if self.has_word_vectors:
            vectors = np.hstack([vectors, self.vectors_of([token.word for token in tokens])])
        slots = [[affixes.get(name, UNKNOWN) for name in _affixes(token)] if affixes else [] for token in tokens]
        return Encoded(
            laid,
            places,
            bounds,
            np.pad(vectors, ((1, 0), (0, 0))),
            np.array([EDGE, *(words.get(plain(token.text), UNKNOWN) for token in tokens)]),
            np.array([EDGE, *(_capitals(token.text) for token in tokens)]),
            np.pad(np.array(slots, np.int64), ((1, 0), (0, 0)), constant_values=EDGE),
        )
