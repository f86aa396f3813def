"""Joining, in a query, the phrases that were learnt from a corpus. `corpus/phrases.py` learns them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

Phrase = tuple[str, ...]  # a word, any connectors, and another word

PHRASE_DELIMITER = "_"  # between the words of a joined phrase
MAX_CONNECTORS = 3  # in a row, inside one phrase

# The separators of the stored form are bytes that UTF-8 never uses.
_BETWEEN_WORDS = b"\xff"
_BETWEEN_PHRASES = b"\xfe"
_BETWEEN_PASSES = b"\xfd"
_PAIRS_FIRST = b"\xfc"  # before all else, if the joiner has `pairs_first`


class _PassIndex(NamedTuple):
    """The phrases of one pass, for looking up."""

    first_words: set[str]
    phrases: set[Phrase]

    def phrase_at(self, tokens: list[Any], start: int) -> Phrase | None:
        """Return the shortest phrase that begins with tokens[start], which is one of `first_words`; or None."""
        last_stop = min(len(tokens), start + 2 + MAX_CONNECTORS)
        for stop in range(start + 2, last_stop + 1):
            if not isinstance(tokens[stop - 1], str):
                return None
            candidate = tuple(tokens[start:stop])
            if candidate in self.phrases:
                return candidate
        return None

    def cuts_a_pair(self, tokens: list[Any], start: int, phrase: Phrase) -> bool:
        """Return whether the phrase at `start` has connectors, and its last word is a phrase with the next token."""
        stop = start + len(phrase)
        if len(phrase) == 2 or stop == len(tokens) or not isinstance(tokens[stop], str):
            return False
        return (phrase[-1], tokens[stop]) in self.phrases


@dataclass(frozen=True, repr=False)
class PhraseJoiner:
    """Joins the words of known phrases.

    Attributes:
        passes: The phrases of each pass of learning. Those of a later pass can have those of an earlier one for words.
        pairs_first: A phrase with connectors is not joined if its last word begins a phrase without any. So
            `attack on pearl harbor` keeps `pearl_harbor` whole.
    """

    passes: tuple[tuple[Phrase, ...], ...]
    pairs_first: bool = False

    def phrases_among(self, words: Iterable[Any]) -> list[str]:
        """Return those of the words that are joined phrases."""
        joined = {PHRASE_DELIMITER.join(phrase) for phrases in self.passes for phrase in phrases}
        return [word for word in words if word in joined]

    @cached_property
    def _indexes(self) -> list[_PassIndex]:
        return [_PassIndex({phrase[0] for phrase in phrases}, set(phrases)) for phrases in self.passes]

    def join(self, tokens: list[Any], is_known: Callable[[str], bool]) -> list[Any]:
        """Join the phrases among the tokens as the corpus's were: from the left, and pass by pass.

        A phrase that the model does not know, as it fell below the minimum count, is split into its words again.
        """
        words_of: dict[str, Phrase] = {}  # each phrase that was joined here
        for index in self._indexes:
            first_words = index.first_words
            joined = []
            position = 0
            while position < len(tokens):
                token = tokens[position]
                may_begin_phrase = isinstance(token, str) and token in first_words
                phrase = index.phrase_at(tokens, position) if may_begin_phrase else None
                if phrase and not (self.pairs_first and index.cuts_a_pair(tokens, position, phrase)):
                    token = PHRASE_DELIMITER.join(phrase)
                    words_of[token] = phrase
                    position += len(phrase)
                else:
                    position += 1
                joined.append(token)
            tokens = joined

        def split_unknown(words: Iterable[Any]) -> Iterator[Any]:
            for word in words:
                if isinstance(word, str) and word in words_of and not is_known(word):
                    yield from split_unknown(words_of[word])
                else:
                    yield word

        return list(split_unknown(tokens)) if words_of else tokens

    def pack(self) -> bytes:
        """Return the phrases as a model's file stores them."""
        packed = _BETWEEN_PASSES.join(_BETWEEN_PHRASES.join(map(_pack_phrase, phrases)) for phrases in self.passes)
        return _PAIRS_FIRST + packed if self.pairs_first else packed

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        """Make a joiner from what `pack` returned."""
        pairs_first = packed.startswith(_PAIRS_FIRST)
        packed = packed.removeprefix(_PAIRS_FIRST)
        passes = (packed_pass.split(_BETWEEN_PHRASES) for packed_pass in packed.split(_BETWEEN_PASSES))
        return cls(tuple(tuple(map(_unpack_phrase, phrases)) for phrases in passes), pairs_first)


def _pack_phrase(phrase: Phrase) -> bytes:
    return _BETWEEN_WORDS.join(word.encode("utf-8", "surrogatepass") for word in phrase)


def _unpack_phrase(packed: bytes) -> Phrase:
    return tuple(word.decode("utf-8", "surrogatepass") for word in packed.split(_BETWEEN_WORDS))
