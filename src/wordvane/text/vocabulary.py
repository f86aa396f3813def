"""A model's words, and how a query finds its row among them."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property, partial
from itertools import compress, count, islice, repeat
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wordvane._util.frozen import FrozenList
from wordvane.errors import SettingsError, UnknownWordError, WordvaneError
from wordvane.text.chinese import find_han
from wordvane.text.phrases import PHRASE_DELIMITER, PhraseJoiner
from wordvane.text.prose_splitter import ProseSplitter
from wordvane.text.splitter import Splitter, TokenizerSplitter
from wordvane.text.tokenizer import Tokenizer, as_token, as_tokenizer
from wordvane.text.unknown_words import explain_replacement, explain_split, find_marked_keys

Key = str | int  # a word or an item's id; never a row number

# A dict takes True and 1.0 for the key 1, so only keys of exactly these types may be looked up without a check.
PLAIN_KEY_TYPES = frozenset({str, int})

_MAX_WORDS_SEARCHED = 200_000  # for near spellings

_INTEGER = re.compile("0|-?[1-9][0-9]{0,40}")  # as Python spells one. "007" is an id of its own
INTEGER_STARTS = frozenset("-0123456789")
_MAX_INTEGER = 10**41

# The marks of the stored form are bytes that UTF-8 never uses.
_BETWEEN_KEYS = b"\xff"
_INTEGER_MARK = b"\xfe"  # before the digits of an integer id


def is_key(value: object) -> bool:
    """Return whether the value is a string or an integer, NumPy's included. A bool is neither."""
    return isinstance(value, str | Integral) and not isinstance(value, bool)


def other_form(word: Key) -> Key | None:
    """Return 7 for "7", and "7" for 7; or None for a string that is no integer's digits."""
    if not isinstance(word, str):
        return str(word) if -_MAX_INTEGER < word < _MAX_INTEGER else None
    return int(word) if word[:1] in INTEGER_STARTS and _INTEGER.fullmatch(word) else None


def as_key(known: Any, word: Key) -> Key:
    """Return the word; or 7 for "7", or "7" for 7, if only that form is a key of `known`.

    A vocabulary finds either form. This is for showing or storing the one that it has. `known` is a vocabulary,
    something that has one, or a set of keys.
    """
    other = other_form(word) if is_key(word) else None
    if other is None:
        return word
    vocabulary = getattr(known, "_vocabulary", known)
    keys = vocabulary._rows if isinstance(vocabulary, Vocabulary) else known
    return other if word not in keys and other in keys else word


def _pack_key(word: Key) -> bytes:
    """Return a key as a file stores it: UTF-8, or a mark and digits."""
    if isinstance(word, str):
        return word.encode("utf-8", "surrogatepass")
    return b"%b%d" % (_INTEGER_MARK, word)


def _pack_keys(words: Sequence[Any]) -> bytes:
    """Return the keys as a file stores them. Plain words are encoded in one call, for speed."""
    with suppress(TypeError):  # of an integer id
        packed = "\0".join(words).encode("utf-8", "surrogatepass")
        if packed.count(b"\0") == len(words) - 1:
            return packed.replace(b"\0", _BETWEEN_KEYS)
    return _BETWEEN_KEYS.join(map(_pack_key, words))


def _unpack_key(packed: bytes) -> Key:
    """Return the key that `_pack_key` packed."""
    if packed[:1] == _INTEGER_MARK:
        return int(packed[1:])
    return packed.decode("utf-8", "surrogatepass")


def _unpack_keys(packed: bytes) -> Iterable[Key]:
    """Return the keys that a file stores. Plain words are decoded in one call, for speed."""
    if _INTEGER_MARK in packed or b"\0" in packed:
        return map(_unpack_key, packed.split(_BETWEEN_KEYS))
    return packed.replace(_BETWEEN_KEYS, b"\0").decode("utf-8", "surrogatepass").split("\0")


def _check_keys(words: Iterable[Any]) -> FrozenList[Key]:
    """Return the words as plain strings and integers, and raise if one is neither."""
    keys = FrozenList(words)
    if set(map(type, keys)) <= PLAIN_KEY_TYPES:
        return keys
    for word in keys:
        if not is_key(word):
            raise SettingsError(f"Words must be strings or integers, not {word!r:.60}.")
    return FrozenList(str(word) if isinstance(word, str) else int(word) for word in keys)


class Vocabulary:
    """Maps words to rows.

    An exact key always wins. Otherwise 301 finds "301", and "301" finds 301; and a query is folded, and joined into a
    phrase, as the training text was.

    Attributes:
        words: The key of each row.
        tokenizer: That of the training text, or None if queries are taken as they are.
        phrases: What joins the phrases of the training text, or None if it had none.
        is_imported: Whether the words are another tool's, whose tokenizer is not known. A text is then split into the
            keys that it holds, whatever its capitals and punctuation.
        pieces: A static model's tokenizer of word pieces, and otherwise None.
    """

    is_imported = False
    pieces: Any = None

    def __init__(
        self,
        words: Iterable[Key],
        tokenizer: Tokenizer | None,
        phrases: PhraseJoiner | None = None,
        *,
        is_imported: bool = False,
    ) -> None:
        self.words = _check_keys(words)
        self.tokenizer = None if tokenizer is None else as_tokenizer(tokenizer)
        self.phrases = phrases
        self.is_imported = is_imported
        self._rows = dict(zip(self.words, range(len(self.words)), strict=True))
        if len(self._rows) < len(self.words):
            repeated = next(word for row, word in enumerate(self.words) if self._rows[word] != row)
            raise SettingsError(f"The word {repeated!r} is listed twice.")

    def to_arrays(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """Convert the vocabulary to the form in which a file holds it.

        Returns:
            Metadata that is fit for JSON, and arrays of bytes.

        Example:
            >>> metadata, arrays = wv.Corpus.read([["tea", "milk"]]).vocabulary(2).to_arrays()
            >>> metadata, list(arrays)
            ({'tokenizer': None}, ['words'])
        """
        packed_words = _pack_keys(self.words)
        arrays = {"words": np.frombuffer(packed_words, np.uint8)}
        if self.phrases:
            arrays["phrases"] = np.frombuffer(self.phrases.pack(), np.uint8)
        metadata: dict[str, Any] = {"tokenizer": asdict(self.tokenizer) if self.tokenizer else None}
        if self.is_imported:
            metadata["is_imported"] = True
        return metadata, arrays

    @classmethod
    def from_arrays(cls, metadata: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Make a vocabulary from the form in which a file holds it.

        Args:
            metadata: The file's metadata. Keys other than the vocabulary's are ignored.
            arrays: Its arrays, likewise.

        Returns:
            The vocabulary.

        Example:
            >>> vocabulary = wv.Corpus.read(["tea and milk"]).vocabulary(3)
            >>> vocabulary.from_arrays(*vocabulary.to_arrays()).words
            ['tea', 'and', 'milk']
        """
        words = _unpack_keys(arrays["words"].tobytes())
        tokenizer = Tokenizer(**metadata["tokenizer"]) if metadata["tokenizer"] else None
        phrases = PhraseJoiner.unpack(arrays["phrases"].tobytes()) if "phrases" in arrays else None
        return cls(words, tokenizer, phrases, is_imported=metadata.get("is_imported", False))

    def first(self, size: int) -> Self:
        """Cut the vocabulary short.

        Args:
            size: How many words to keep.

        Returns:
            A new one of the first words, with the same tokenizer and phrases.

        Example:
            >>> wv.Corpus.read(["tea and milk"]).vocabulary(3).first(2).words
            ['tea', 'and']
        """
        return type(self)(self.words[:size], self.tokenizer, self.phrases, is_imported=self.is_imported)

    def find(self, word: Key) -> int | None:
        """Look a word up: as it is, then as an integer or its digits, then folded or by its alias, then as a phrase.

        Args:
            word: A word or an item's id.

        Returns:
            Its row, or None if it has none.

        Example:
            >>> vocabulary = wv.Corpus.read(["tea and milk"]).vocabulary(3)
            >>> vocabulary.find("Milk"), vocabulary.find("sugar")
            (2, None)
        """
        if not is_key(word):
            return None
        row = self._rows.get(word)
        if row is None and (other := other_form(word)) is not None:
            row = self._rows.get(other)
        if row is not None or not isinstance(word, str):
            return row
        if self.tokenizer:
            row = self._find_folded(word, self.tokenizer)
        if row is None and self.phrases:
            stretches = self._own_splitter.stretches(word)
            if len(stretches) == 1 and len(stretches[0]) > 1:
                row = self._rows.get(PHRASE_DELIMITER.join(stretches[0]))
        return row

    def _find_folded(self, word: str, tokenizer: Tokenizer) -> int | None:
        """Return the row of a word as the tokenizer spells it, or of the word that it is an alias of."""
        folded = as_token(tokenizer, word) if tokenizer.whole_words else tokenizer.fold(word)
        return self._rows.get(tokenizer.replacements.get(folded) or folded)

    def __contains__(self, word: Key) -> bool:
        return self.find(word) is not None

    def row(self, word: Key, remark: str = "") -> int:
        """Look a word up as `find` does, but raise if it is unknown.

        Args:
            word: A word or an item's id.
            remark: What the error is to add to "... is not in the vocabulary".

        Returns:
            Its row.

        Raises:
            UnknownWordError: If it has none.
            SettingsError: If it is neither a string nor an integer.

        Example:
            >>> wv.Corpus.read(["tea and milk"]).vocabulary(3).row("milk")
            2
        """
        row = self.find(word)
        if row is not None:
            return row
        if not is_key(word):
            raise SettingsError(f"A word is a string or an integer id, not {word!r:.60}.")
        raise UnknownWordError(word, partial(self.near_spellings, word), remark, partial(self._explain_absence, word))

    def _explain_absence(self, word: Key, suggestions: list[Key]) -> str:
        """Return sentences on why a word is unknown, or the empty string if it is simply not there."""
        if not isinstance(word, str):
            return ""
        if self.tokenizer and (cause := explain_replacement(word, self.tokenizer)):
            return cause
        if any(find_marked_keys(word, suggestions)):
            return "The model has it only with a prefix or a tag."
        try:
            parts = self.split(word)
        except WordvaneError as error:  # the extra that cuts the model's language is missing
            return str(error)
        by_character = find_han(word) >= 0 and self.is_of_characters
        return explain_split(word, parts, self.tokenizer, by_character=by_character)

    def split(self, text: str | Iterable[Key], tokenizer: Tokenizer | None = None) -> list[Key]:
        """Split a text as the training text was, and join its phrases. A known word between spaces stays whole.

        Args:
            text: A string, or a list of tokens.
            tokenizer: One to use in place of the vocabulary's own. With neither, a string is split at spaces,
                and further if the vocabulary `is_imported`.

        Returns:
            The tokens, known or not.

        Raises:
            SettingsError: If the text is neither a string nor a list.

        Example:
            >>> wv.Corpus.read(["tea and milk"]).vocabulary(3).split("Milk, no sugar.")
            ['milk', 'no', 'sugar']
        """
        if isinstance(text, bytes) or not isinstance(text, Iterable):
            raise SettingsError(f"A text is a string or a list of tokens, not {text!r:.60}.")
        splitter = self._splitter(tokenizer)
        return splitter.split(text) if isinstance(text, str) else splitter.join_phrases(list(text))

    def _splitter(self, tokenizer: Tokenizer | None = None) -> Splitter:
        """Return what splits texts, with this tokenizer or the vocabulary's own. It is kept, as it remembers words."""
        if not tokenizer:
            return self._own_splitter
        tokenizer = as_tokenizer(tokenizer)
        splitter = self.__dict__.get("_other_splitter")
        if splitter is None or not (splitter.tokenizer is tokenizer or splitter.tokenizer == tokenizer):
            splitter = TokenizerSplitter(self._rows, self.phrases, tokenizer)
            self._other_splitter = splitter
        return splitter

    @cached_property
    def _own_splitter(self) -> Splitter:
        if self.tokenizer:
            return TokenizerSplitter(self._rows, self.phrases, self.tokenizer)
        return ProseSplitter(self._rows) if self.is_imported else Splitter(self._rows, self.phrases)

    @property
    def is_of_characters(self) -> bool:
        """Whether there are Chinese characters, but no two in one word. A segmenter's words would all be unknown."""
        return self._own_splitter.is_of_characters

    def known_rows(self, text: str | Iterable[Key], tokenizer: Tokenizer | None = None) -> list[int]:
        """Split a text, and look its tokens up.

        Args:
            text: A string, or a list of tokens.
            tokenizer: One to use in place of the vocabulary's own.

        Returns:
            The rows of the tokens that are known, in the text's order.

        Raises:
            SettingsError: If the text is neither a string nor a list.

        Example:
            >>> wv.Corpus.read(["tea and milk"]).vocabulary(3).known_rows("Milk in my tea.")
            [2, 0]
        """
        rows = map(self.find, self.split(text, tokenizer))
        return [row for row in rows if row is not None]

    @cached_property
    def _lower_case_words(self) -> list[str]:
        """Each row's word in lower case."""
        return [str(word).lower() for word in self.words]

    def completions(self, start: str, limit: int) -> list[Key]:
        """Find the words that begin in a certain way, whatever their case.

        Args:
            start: The beginning. A space in it also matches a phrase's underscore.
            limit: The most words to give.

        Returns:
            The word itself if it is known, and then the others in the order of their rows.

        Example:
            >>> wv.Corpus.read(["the team had tea"]).vocabulary(4).completions("tea", 5)
            ['tea', 'team']
        """
        prefix = self.tokenizer.fold(start) if self.tokenizer else start
        prefix = prefix.lower()
        prefixes = (prefix, prefix.replace(" ", PHRASE_DELIMITER))
        # These iterators scan the words without a loop in Python, and stop once there are enough.
        is_match = map(str.startswith, self._lower_case_words, repeat(prefixes))
        matching_rows = islice(compress(count(), is_match), limit)
        rows = dict.fromkeys([self.find(start), *matching_rows])
        return [self.words[row] for row in rows if row is not None][:limit]

    @cached_property
    def _word_by_lower_case(self) -> dict[str, Key]:
        """For each lower-case spelling among the first words, the first word that has it."""
        return {str(word).lower(): word for word in reversed(self.words[:_MAX_WORDS_SEARCHED])}

    def near_spellings(self, word: Key, limit: int = 3) -> list[Key]:
        """Find the known words that are spelt much like a word.

        Args:
            word: A word, known or not.
            limit: The most words to give.

        Returns:
            The closest first, with a leaning to common ones. If there are keys that are the word with a prefix or a
            tag, such as `/c/en/fork` or `boat_NOUN`, only those.

        Example:
            >>> wv.Corpus.read(["tea and milk"]).vocabulary(3).near_spellings("mlik")
            ['milk']
        """
        if isinstance(word, str) and (marked_keys := list(islice(find_marked_keys(word[:100], self.words), limit))):
            return list(marked_keys)
        wanted = str(word).lower()[:100]
        wanted_letters = set(wanted)
        min_similarity = 0.5 if find_han(wanted) >= 0 else 0.7  # a Chinese word often has only two characters
        matcher = difflib.SequenceMatcher(b=wanted)
        ranking = []
        for spelling, key in self._word_by_lower_case.items():
            # The cheap tests come first.
            if abs(len(spelling) - len(wanted)) > 2 or len(wanted_letters.symmetric_difference(spelling)) > 3:
                continue
            matcher.set_seq1(spelling)
            if matcher.quick_ratio() < min_similarity:
                continue
            similarity = matcher.ratio()
            if sorted(spelling) == sorted(wanted):  # swapped letters are one slip, which the ratio counts as two
                similarity += 0.15
            if similarity >= min_similarity:
                row = self._rows[key]
                rarity = 0.01 * row.bit_length()  # 0.01 for each doubling of the rank
                # A word that differs only in case sorts before all others.
                ranking.append((spelling != wanted, rarity - similarity, row))
        return [self.words[row] for *_, row in sorted(ranking)[:limit]]
