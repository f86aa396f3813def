"""Joining the words of phrases that were learnt from a corpus."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

Phrase = tuple[str, ...]

JOINT = "_"
MOST_CONNECTORS = 3  # in a row, inside one phrase
_AFTER_WORD, _AFTER_PHRASE, _AFTER_PASS = b"\xff", b"\xfe", b"\xfd"  # bytes that UTF-8 never uses


@dataclass(frozen=True, repr=False)
class Joiner:
    """The phrases of each pass. Those of a later pass can have those of an earlier one for words."""

    passes: tuple[tuple[Phrase, ...], ...]

    def among(self, words: Iterable[Any]) -> list[str]:
        """Those of the words that are phrases."""
        joined = {JOINT.join(phrase) for phrases in self.passes for phrase in phrases}
        return [word for word in words if word in joined]

    @cached_property
    def _tables(self) -> list[tuple[set[str], set[Phrase]]]:
        return [({phrase[0] for phrase in phrases}, set(phrases)) for phrases in self.passes]

    def join(self, tokens: list[Any], is_known: Callable[[str], bool]) -> list[Any]:
        """As the corpus was joined: from the left, pass by pass. A phrase that is not known falls apart again."""
        parts: dict[str, Phrase] = {}
        for first_words, phrases in self._tables:
            joined, at = [], 0
            while at < len(tokens):
                token, length = tokens[at], 1
                if isinstance(token, str) and token in first_words:
                    for end in range(at + 2, min(len(tokens), at + 2 + MOST_CONNECTORS) + 1):
                        if not isinstance(tokens[end - 1], str):
                            break
                        if (phrase := tuple(tokens[at:end])) in phrases:
                            token, length = JOINT.join(phrase), len(phrase)
                            parts[token] = phrase
                joined.append(token)
                at += length
            tokens = joined

        def known_parts(words: Iterable[Any]) -> Iterator[Any]:
            for word in words:
                falls_apart = isinstance(word, str) and word in parts and not is_known(word)
                yield from known_parts(parts[word]) if falls_apart else (word,)

        return list(known_parts(tokens)) if parts else tokens

    def packed(self) -> bytes:
        return _AFTER_PASS.join(
            _AFTER_PHRASE.join(_AFTER_WORD.join(word.encode("utf-8", "surrogatepass") for word in one) for one in found)
            for found in self.passes
        )

    @classmethod
    def unpacked(cls, packed: bytes) -> Self:
        def words(phrase: bytes) -> Phrase:
            return tuple(word.decode("utf-8", "surrogatepass") for word in phrase.split(_AFTER_WORD))

        return cls(tuple(tuple(map(words, found.split(_AFTER_PHRASE))) for found in packed.split(_AFTER_PASS)))
