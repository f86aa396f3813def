"""Keys, and how a query finds its row."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import cached_property, partial
from itertools import compress, count, islice, repeat
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wordvane._util.frozen import FrozenList
from wordvane.errors import SettingsError, UnknownWordError
from wordvane.text.chinese import find_han
from wordvane.text.phrases import JOINT, Joiner
from wordvane.text.tokenizer import Tokenizer, as_tokenizer

Key = str | int  # a word or an item's id; never a row number

_SEARCHED_FOR_SPELLINGS = 200_000
_BETWEEN, _INTEGER = b"\xff", b"\xfe"  # bytes that UTF-8 never uses


def is_key(value: object) -> bool:
    return isinstance(value, str | Integral) and not isinstance(value, bool)


def as_key(known: Any, word: Key) -> Key:
    """A command line or a file has no integers, but a model of items may; or it has strings for a caller's integers."""
    if word in known or not re.fullmatch("0|-?[1-9][0-9]{0,40}", str(word)):
        return word
    other = int(word) if isinstance(word, str) else str(word)
    return other if other in known else word


def _encode(word: Key) -> bytes:
    return word.encode("utf-8", "surrogatepass") if isinstance(word, str) else b"%b%d" % (_INTEGER, word)


def _decode(word: bytes) -> Key:
    return int(word[1:]) if word[:1] == _INTEGER else word.decode("utf-8", "surrogatepass")


def _decode_all(packed: bytes) -> Iterable[Key]:
    if _INTEGER in packed or b"\0" in packed:
        return map(_decode, packed.split(_BETWEEN))
    return packed.replace(_BETWEEN, b"\0").decode("utf-8", "surrogatepass").split("\0")  # in one call, for speed


class Vocabulary:
    """An exact key always wins. Otherwise a query is folded and joined into a phrase as the training text was."""

    def __init__(self, words: Iterable[Key], tokenizer: Tokenizer | None, phrases: Joiner | None = None) -> None:
        keys = FrozenList(words)
        if not set(map(type, keys)) <= {str, int}:
            if bad := [word for word in keys if not is_key(word)]:
                raise SettingsError(f"Words must be strings or integers, not {bad[0]!r:.60}.")
            keys = FrozenList(str(word) if isinstance(word, str) else int(word) for word in keys)
        self.words, self.tokenizer = keys, None if tokenizer is None else as_tokenizer(tokenizer)
        self.phrases = phrases
        self._rows = dict(zip(self.words, range(len(self.words)), strict=True))
        if len(self._rows) < len(self.words):
            repeated = next(word for row, word in enumerate(self.words) if self._rows[word] != row)
            raise SettingsError(f"The word {repeated!r} is listed twice.")

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """The facts and the arrays that a file holds."""
        arrays = {"words": np.frombuffer(_BETWEEN.join(map(_encode, self.words)), np.uint8)}
        if self.phrases:
            arrays["phrases"] = np.frombuffer(self.phrases.packed(), np.uint8)
        return {"tokenizer": asdict(self.tokenizer) if self.tokenizer else None}, arrays

    @classmethod
    def restored(cls, facts: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(
            _decode_all(arrays["words"].tobytes()),
            Tokenizer(**facts["tokenizer"]) if facts["tokenizer"] else None,
            Joiner.unpacked(arrays["phrases"].tobytes()) if "phrases" in arrays else None,
        )

    def first(self, size: int) -> Self:
        return type(self)(self.words[:size], self.tokenizer, self.phrases)

    def find(self, word: Key) -> int | None:
        if not is_key(word):
            return None
        row = self._rows.get(word)
        if row is None and self.tokenizer and isinstance(word, str):
            row = self._rows.get(self.tokenizer.fold(word))
        if (
            row is None
            and self.phrases
            and isinstance(word, str)
            and len(words := self._words(word, self.tokenizer)) > 1
        ):
            row = self._rows.get(JOINT.join(map(str, words)))
        return row

    def __contains__(self, word: Key) -> bool:
        return self.find(word) is not None

    def row(self, word: Key, remark: str = "") -> int:
        row = self.find(word)
        if row is not None:
            return row
        if not is_key(word):
            raise SettingsError(f"A word is a string or an integer id, not {word!r:.60}.")
        raise UnknownWordError(word, partial(self.near_spellings, word), remark)

    def split(self, text: str | Iterable[Key], tokenizer: Tokenizer | None = None) -> list[Key]:
        """The tokens of a text, known or not. A piece between spaces that is a known word stays whole."""
        if isinstance(text, bytes) or not isinstance(text, Iterable):
            raise SettingsError(f"A text is a string or a list of tokens, not {text!r:.60}.")
        tokenizer = as_tokenizer(tokenizer) if tokenizer else self.tokenizer
        tokens = self._words(text, tokenizer) if isinstance(text, str) else list(text)
        return self.phrases.join(tokens, self._rows.__contains__) if self.phrases else tokens

    def _words(self, text: str, tokenizer: Tokenizer | None) -> list[Key]:
        tokens: list[Key] = []
        for piece in text.split():
            if piece in self._rows or tokenizer is None:
                tokens.append(piece)
                continue
            words = tokenizer.words(piece)
            if tokenizer.segment is not False and not piece.isascii() and not all(word in self._rows for word in words):
                words = tokenizer.words(tokenizer.space_out(piece))
            tokens += words
        return tokens

    def known_rows(self, text: str | Iterable[Key], tokenizer: Tokenizer | None = None) -> list[int]:
        return [row for token in self.split(text, tokenizer) if (row := self.find(token)) is not None]

    @cached_property
    def _spellings(self) -> dict[str, Key]:
        return {str(word).lower(): word for word in reversed(self.words[:_SEARCHED_FOR_SPELLINGS])}

    @cached_property
    def _lowered(self) -> list[str]:
        return [str(word).lower() for word in self.words]

    def completions(self, start: str, limit: int) -> list[Key]:
        wanted = (self.tokenizer.fold(start) if self.tokenizer else start).lower()
        starts = (wanted, wanted.replace(" ", JOINT))
        rows = islice(compress(count(), map(str.startswith, self._lowered, repeat(starts))), limit)
        return [self.words[row] for row in dict.fromkeys([self.find(start), *rows]) if row is not None][:limit]

    def near_spellings(self, word: Key, limit: int = 3) -> list[Key]:
        """Known words that are spelt much like `word`: the closest first, with a leaning to common ones."""
        wanted = str(word).lower()[:100]
        letters, cutoff = set(wanted), 0.5 if find_han(wanted) >= 0 else 0.7
        matcher, scored = difflib.SequenceMatcher(b=wanted), []
        for spelling, key in self._spellings.items():
            if abs(len(spelling) - len(wanted)) <= 2 and len(letters.symmetric_difference(spelling)) <= 3:
                matcher.set_seq1(spelling)
                if matcher.quick_ratio() >= cutoff:
                    swapped = sorted(spelling) == sorted(wanted)  # one slip, which the ratio counts as two
                    closeness, row = matcher.ratio() + 0.15 * swapped, self._rows[key]
                    if closeness >= cutoff:
                        scored.append((spelling != wanted, 0.01 * row.bit_length() - closeness, row))
        return [self.words[row] for *_, row in sorted(scored)[:limit]]
