"""A static model's tokenizer, with the rule by which its own library turns a text into a vector."""

import re
from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from wordvane._util.extras import require_packages
from wordvane.errors import FormatError, InputError
from wordvane.text.pieces.description import SPACE_MARK, Description, Outline, byte_letters, is_byte_level, marks_spaces
from wordvane.text.pieces.recipe import splits_at_spaces
from wordvane.text.pieces.spelling import ids_by_spelling, is_unspaced

NO_PIECE = -1  # in place of an id

_MIN_TEXTS_FOR_THREADS = 8
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class TextRule:
    """How a text's vector is made from the mean of its pieces' vectors. Files store these fields.

    Attributes:
        origin: The library whose rule this is.
        prompt: What is put before every text.
        max_characters: Only so many of a text's first characters are read.
        max_pieces: Only so many of its pieces count, unknown ones included.
        keeps_end: Those are its last pieces, and not its first.
        drops_unknown: The piece that stands for unknown text is then left out of the mean.
        normalizes: The mean is scaled to length 1.
    """

    origin: str
    prompt: str = ""
    max_characters: int | None = None
    max_pieces: int | None = None
    keeps_end: bool = False
    drops_unknown: bool = False
    normalizes: bool = False


class PieceIds(NamedTuple):
    """The pieces of several texts, end to end. Those of text i are ids[starts[i] : starts[i + 1]]."""

    ids: NDArray[np.int32]
    starts: NDArray[np.int64]

    @classmethod
    def from_lists(cls, lists: Sequence[list[int]]) -> "PieceIds":
        """Make one from a list of ids for each text."""
        starts = np.array([0, *accumulate(map(len, lists))], np.int64)
        return cls(np.fromiter(chain.from_iterable(lists), np.int32, starts[-1]), starts)


def lengths_of(texts: Sequence[Sized]) -> NDArray[np.int64]:
    """Return each text's length."""
    return np.fromiter(map(len, texts), np.int64, len(texts))


def without_surrogates(text: str) -> str:
    """Return the text with U+FFFD for each half of a broken pair, which `tokenizers` does not take."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


class PieceTokenizer:
    """Cuts texts into pieces with Hugging Face's `tokenizers`, which is imported when the first text comes.

    Attributes:
        source: The content of its tokenizer.json.
        rule: How the pieces make a text's vector.
        size: The number of rows that the model has for them, once that is known.
    """

    def __init__(self, source: bytes, rule: TextRule, size: int | None = None) -> None:
        self.source = source
        self.rule = rule
        self.size = size

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it without what it has worked out."""
        return PieceTokenizer, (self.source, self.rule, self.size)

    @cached_property
    def backend(self) -> Any:
        """The tokenizer of `tokenizers`, which neither pads nor cuts."""
        require_packages("static", "A static model", "tokenizers")
        import tokenizers

        try:
            backend = tokenizers.Tokenizer.from_buffer(self.source)
        except Exception as error:  # the library raises plain Exception
            raise FormatError(f"The model's tokenizer cannot be read: {error}. Download the model again.") from error
        if self.size is not None and max(backend.get_vocab().values(), default=0) >= self.size:
            raise FormatError("The model's file is damaged: its tokenizer has pieces without vectors. Save it again.")
        backend.no_padding()
        backend.no_truncation()
        return backend

    def describe(self) -> Description:
        """Return the tokenizer's steps and pieces, with every field that an older tokenizer.json leaves out."""
        description: Description = msgspec.json.decode(self.backend.to_str())
        return description

    @cached_property
    def _outline(self) -> Description:
        """The description without the pieces and the merges, which are passed over and not decoded."""
        self.backend  # noqa: B018  (it raises if the source is no tokenizer)
        outline: Description = msgspec.to_builtins(msgspec.json.decode(self.source, type=Outline))
        return outline

    @cached_property
    def unknown_id(self) -> int:
        """The id of the piece that stands for unknown text, or `NO_PIECE`."""
        model = self._outline["model"]
        found: int | None = model.get("unk_id")
        if model.get("unk_token") is not None:
            found = self.backend.token_to_id(model["unk_token"])
        return NO_PIECE if found is None else found

    @cached_property
    def splits_at_spaces(self) -> bool:
        """Whether a text's pieces are those of the parts between its spaces, each cut by itself."""
        return splits_at_spaces(self._outline)

    def prepare(self, texts: list[str]) -> list[str]:
        """Return the texts as the tokenizer is to see them: after the prompt, and cut to the most characters."""
        rule = self.rule
        if rule.prompt:
            texts = [rule.prompt + text for text in texts]
        if rule.max_characters is not None:
            texts = [text[: rule.max_characters] for text in texts]
        return texts

    def encode(self, texts: list[str], threads: int = 1) -> list[list[int]]:
        """Return the ids of all pieces of each text. Given more than one thread, `tokenizers` uses its own pool."""
        backend = self.backend
        texts = list(map(without_surrogates, texts))
        try:
            if threads > 1 and len(texts) >= _MIN_TEXTS_FOR_THREADS:
                return [encoded.ids for encoded in backend.encode_batch_fast(texts, add_special_tokens=False)]
            return [backend.encode(text, add_special_tokens=False).ids for text in texts]
        except Exception as error:  # as when it meets unknown text, and has no piece for that
            raise InputError(f"The model's tokenizer cannot cut a text into pieces: {error}.") from error

    def counted(self, ids: list[int]) -> list[int]:
        """Return those of a text's pieces that are within the rule's limit."""
        limit = self.rule.max_pieces
        if limit is None or len(ids) <= limit:
            return ids
        return ids[len(ids) - limit :] if self.rule.keeps_end else ids[:limit]

    def word_ids(self, words: Sequence[str]) -> list[list[int]]:
        """Return each word's pieces, or none if a part of it is unknown."""
        return [[] if self.unknown_id in ids else ids for ids in self.encode_words(words)]

    def encode_words(self, words: Sequence[str]) -> list[list[int]]:
        """Return all of each word's pieces as it has them within a sentence."""
        words = [word.strip() for word in words]
        if self._needs_space:
            words = [f" {word}" if word and not is_unspaced(word) else word for word in words]
        return self.encode(words)

    @cached_property
    def _needs_space(self) -> bool:
        """Whether a word has other pieces at the start of a text than after a space."""
        return is_byte_level(self._outline)

    def spellings(self, ids: dict[str, int]) -> list[str]:
        """Return a different name for each id, given the pieces' ids. One that cannot be spelt is like `[piece7]`."""
        size = max(ids.values()) + 1
        if is_byte_level(self._outline) or marks_spaces(self._outline):
            added = {token["content"]: token["id"] for token in self._outline["added_tokens"]}
            pieces = sorted(ids.keys() - added.keys(), key=ids.__getitem__)
            texts = self._texts_of(pieces)
            ids = ids_by_spelling([ids[piece] for piece in pieces], texts, [False] * len(pieces)) | added
        by_id = {piece_id: spelling for spelling, piece_id in ids.items()}
        return [by_id.get(piece_id) or f"[piece{piece_id}]" for piece_id in range(size)]

    def _texts_of(self, pieces: list[str]) -> list[str]:
        """Return what each piece adds to a text. A part of a character's bytes gives U+FFFD."""
        if not is_byte_level(self._outline):
            return [piece.replace(SPACE_MARK, " ") for piece in pieces]
        bytes_by_letter = {ord(letter): byte for byte, letter in enumerate(byte_letters())}
        raw_pieces = (piece.translate(bytes_by_letter).encode("latin-1", "replace") for piece in pieces)
        return [raw.decode("utf-8", "replace") for raw in raw_pieces]

    def summary(self) -> Iterator[tuple[str, str]]:
        """Yield the lines that describe the tokenizer and the rule, for `wordvane info`."""
        rule = self.rule
        yield "Tokenizer", f"word pieces, of a static model of {rule.origin}"
        if rule.prompt:
            yield "Prompt", repr(rule.prompt)
        parts = ["the mean of its known pieces" if rule.drops_unknown else "the mean of its pieces"]
        if rule.max_pieces is not None:
            parts.append(f"among the {'last' if rule.keeps_end else 'first'} {rule.max_pieces:,}")
        if rule.normalizes:
            parts.append("at length 1")
        yield "A text's vector", ", ".join(parts)
