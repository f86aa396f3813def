"""The kernels' table of characters, which is learnt by asking the model's own tokenizer about each one that is met."""

import sys
from collections.abc import Iterable

import msgspec
import numpy as np
import regex
import tokenizers

from wordvane.kernels import piece_symbols
from wordvane.text.pieces.description import SPACE_MARK, Description
from wordvane.text.pieces.recipe import Recipe

_UNASSIGNED = regex.compile(r"[\p{Cn}\p{Cs}]")  # what these do is not known here, or they are not text at all
_SORTED_MARK = regex.compile(r"\P{ccc=0}")  # Unicode's normal forms sort a run of these
# Marks, Korean vowels and finals, and all else that may be one grapheme with what is before or after it
_JOINING = regex.compile(
    r"[\p{M}\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}\p{GCB=Prepend}\p{GCB=RI}\p{GCB=L}\p{GCB=V}\p{GCB=T}]"
)
_WHITESPACE = regex.compile(r"\p{White_Space}")


class CharacterTable:
    """What each character becomes, in the form that `kernels.piece_symbols` describes.

    Threads need no lock: an entry is written last, and whoever learns a character writes the same.

    Attributes:
        entries: One for every code point. Memory is taken only for the parts that are used.
        expansions: The symbols of the characters that have more than one.
        added_tokens: The tokens that are looked for before all else, such as [CLS]: normalized, and without spaces.
    """

    def __init__(self, description: Description, recipe: Recipe) -> None:
        self._recipe = recipe
        steps = {
            "normalizer": {"type": "Sequence", "normalizers": recipe.character_steps},
            "pre_tokenizer": description["pre_tokenizer"],
            "model": {"type": "WordLevel", "vocab": {}, "unk_token": ""},
        }
        probe = tokenizers.Tokenizer.from_buffer(msgspec.json.encode(steps))
        self._normalize = probe.normalizer.normalize_str
        self._split = probe.pre_tokenizer.pre_tokenize_str

        self.entries = np.zeros(sys.maxunicode + 1, np.int32)
        self.expansions = np.zeros((sys.maxunicode + 1, piece_symbols.MAX_EXPANSION), np.int32)
        normalized = ("".join(map(self._normalize, token["content"])) for token in description["added_tokens"])
        self.added_tokens = [_WHITESPACE.sub("", token) for token in normalized]
        self._added_starts = {token[:1] for token in self.added_tokens}
        self.learn(range(128))

    def learn(self, codes: Iterable[int]) -> None:
        """Fill in the entries of these code points."""
        for code in codes:
            symbols = self._symbols_of(chr(code))
            if symbols is None or len(symbols) > piece_symbols.MAX_EXPANSION:
                self.entries[code] = piece_symbols.UNSURE
            elif len(symbols) == 1:
                self.entries[code] = symbols[0]
            else:
                self.expansions[code, : len(symbols)] = symbols
                self.entries[code] = piece_symbols.EXPANDS - len(symbols)

    def _symbols_of(self, character: str) -> list[int] | None:
        """Return the symbols that a character becomes, or None if they may depend on its neighbours."""
        recipe = self._recipe
        if _UNASSIGNED.match(character):
            return None
        normalized = self._normalize(character)
        if recipe.composes and _JOINING.search(character + normalized):
            return None
        if recipe.composes and character == "\r" and not (recipe.collapses_spaces and normalized == " "):
            return None  # with a line feed it is one grapheme, which SentencePiece replaces as a whole
        if recipe.character_steps and _SORTED_MARK.search(normalized):
            return None

        if recipe.method == "WordPiece" and len(normalized) == 3 and normalized[0] == normalized[2] == " ":
            middle = normalized[1]  # as BERT sets a Chinese character apart
            return [self._symbol(middle, piece_symbols.SPACE if _WHITESPACE.match(middle) else piece_symbols.ALONE)]
        if recipe.method == "Unigram":
            if recipe.drops_whitespace:
                normalized = _WHITESPACE.sub(" ", normalized)
            if SPACE_MARK in normalized or _WHITESPACE.search(normalized.replace(" ", "")):
                return None
        return [self._symbol(part, self._kind_of(part)) for part in normalized]

    def _symbol(self, character: str, kind: int) -> int:
        return ord(character) | kind | (piece_symbols.MAY_BEGIN_ADDED if character in self._added_starts else 0)

    def _kind_of(self, character: str) -> int:
        """Return a normalized character's kind, by which neighbours the pre-tokenizer keeps in one word with it."""
        if self._recipe.method == "Unigram":
            return piece_symbols.SPACE if character == " " else piece_symbols.LETTER
        if self._recipe.method == "WordPiece":
            words = len(self._split(2 * character))
            if words != 1:
                return piece_symbols.ALONE if words else piece_symbols.SPACE
        for neighbour, kind in (("a", piece_symbols.LETTER), ("1", piece_symbols.NUMBER), ("!", piece_symbols.OTHER)):
            if len(self._split(neighbour + character)) == 1:
                return kind
        return piece_symbols.SPACE
