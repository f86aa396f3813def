"""The vocabulary of a static model, whose rows belong to word pieces."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any, NoReturn, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from wordvane.errors import SettingsError
from wordvane.text.pieces.tokenizer import PieceTokenizer, TextRule
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.vocabulary import Key, Vocabulary, is_key


class PieceVocabulary(Vocabulary):
    """Maps word pieces to rows. A piece's row is its id, and a query finds the one piece that it is cut into.

    Attributes:
        pieces: The tokenizer that leads from texts to rows.
    """

    pieces: PieceTokenizer

    @classmethod
    def from_tokenizer(cls, pieces: PieceTokenizer, ids: dict[str, int]) -> Self:
        """Make the vocabulary of a tokenizer, whose pieces have these ids."""
        vocabulary = cls(pieces.spellings(ids), None)
        vocabulary.pieces = pieces
        return vocabulary

    def to_arrays(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """Convert the vocabulary to the form in which a file holds it, with its tokenizer.json and its rule."""
        metadata, arrays = super().to_arrays()
        metadata["pieces"] = asdict(self.pieces.rule)
        arrays["pieces"] = np.frombuffer(self.pieces.source, np.uint8)
        return metadata, arrays

    @classmethod
    def from_arrays(cls, metadata: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Make a vocabulary from the form in which a model's file holds it."""
        vocabulary = super().from_arrays(metadata, arrays)
        rule = msgspec.convert(metadata["pieces"], TextRule)
        vocabulary.pieces = PieceTokenizer(arrays["pieces"].tobytes(), rule, len(arrays["inputs"]))
        return vocabulary

    def first(self, size: int) -> NoReturn:
        """Refuse to cut the vocabulary short."""
        raise SettingsError(
            f"A static model's tokenizer needs all its {len(self.words):,} pieces, which are not in the order of their "
            f"counts, so it cannot keep only {size:,}. To make it smaller, shrink it with `dim` or `precision`."
        )

    def find(self, word: Key) -> int | None:
        """Return the row of a piece as it is spelt, or else of the only piece of a word. None if there is none."""
        row = super().find(word)
        if row is not None or not isinstance(word, str):
            return row
        [ids] = self.pieces.word_ids([word])
        return ids[0] if len(ids) == 1 else None

    def split(self, text: str | Iterable[Key], tokenizer: Tokenizer | None = None) -> list[Key]:
        """Return all the pieces of a text."""
        return [self.words[row] for row in self.piece_ids(text, tokenizer)]

    def known_rows(self, text: str | Iterable[Key], tokenizer: Tokenizer | None = None) -> list[int]:
        """Return the rows of a text's pieces, without those that stand for unknown text."""
        return [row for row in self.piece_ids(text, tokenizer) if row != self.pieces.unknown_id]

    def piece_ids(self, text: str | Iterable[Key], tokenizer: Tokenizer | None = None) -> list[int]:
        """Return the ids of all pieces of a text, which a `tokenizer` first turns into a list of words.

        In a list, a token is a piece if it spells one, and otherwise a word.
        """
        if tokenizer is not None:
            text = super().split(text, tokenizer)
        if isinstance(text, str):
            return self.pieces.encode([text])[0]
        tokens = list(text) if isinstance(text, Iterable) and not isinstance(text, bytes) else None
        if tokens is None or not all(map(is_key, tokens)):
            raise SettingsError(f"A text is a string or a list of tokens, not {text!r:.60}.")
        ids = []
        for token in map(str, tokens):
            row = self._rows.get(token)
            ids += self.pieces.encode_words([token])[0] if row is None else [row]
        return ids

    def _explain_absence(self, word: Key, suggestions: list[Key]) -> str:
        """Return a sentence on why a word is no piece."""
        if not isinstance(word, str) or not word.strip():
            return ""
        [ids] = self.pieces.word_ids([word])
        if not ids:
            return "The model has no pieces for a part of it."
        return f"The model cuts it into pieces: {' '.join(str(self.words[row]) for row in ids)}."
