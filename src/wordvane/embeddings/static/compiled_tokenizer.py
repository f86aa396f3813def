"""A tokenizer as the tables of `kernels.pieces`, and the calls that cut texts with them."""

import codecs
import sys
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.static.characters import CharacterTable
from wordvane.kernels import byte_pairs, piece_symbols, piece_table
from wordvane.kernels import pieces as kernels
from wordvane.text.pieces.description import SPACE_MARK, Description, byte_letters
from wordvane.text.pieces.recipe import Recipe, recipe_for
from wordvane.text.pieces.tokenizer import PieceTokenizer, lengths_of

CodePoints = NDArray[np.uint16] | NDArray[np.uint32]

_UNKNOWN_PENALTY = 10.0  # by which SentencePiece scores an unknown character below its rarest piece
_METHODS = {"WordPiece": kernels.WORDPIECE, "Unigram": kernels.UNIGRAM, "BPE": kernels.BYTE_PAIRS}
_LONE_CODES = 1 << 16  # the code points whose ids WordPiece finds without a hash
_MAX_BYTES = 4  # of a character in UTF-8


def code_points(text: str) -> CodePoints:
    """Return a text's code points. They are copied sooner as 16 bits each, if they all fit."""
    with suppress(UnicodeEncodeError):  # at half of a broken pair
        units, _ = codecs.utf_16_le_encode(text)
        if len(units) == 2 * len(text):
            return np.frombuffer(units, "<u2")
    return np.array([text]).view(np.uint32)


class Workspace:
    """The arrays for cutting so many texts, with so many characters in all and in the longest.

    Attributes:
        ids: The ids of the texts' pieces, end to end.
        counts: Each text's number of them, which is negative if the text is left to `tokenizers`.
        arrays: All of them, as the kernel takes them. Memory is taken only for the parts that it uses.
    """

    def __init__(self, texts: int, characters: int, longest: int) -> None:
        symbols = piece_symbols.MAX_EXPANSION * longest + 3
        self.ids = np.empty(_MAX_BYTES * (piece_symbols.MAX_EXPANSION * characters + texts), np.int32)
        self.counts = np.empty(texts, np.int64)
        scratch = np.empty(max(4 * symbols, byte_pairs.MAX_MERGED_BYTES), np.int64)
        self.arrays = (np.empty(symbols, np.int32), scratch, np.empty(symbols), self.ids, self.counts)


class CompiledTokenizer:
    """Cuts texts into the same pieces as a `PieceTokenizer` does. Threads may share one."""

    def __init__(self, description: Description, recipe: Recipe, characters: CharacterTable, unknown_id: int) -> None:
        self._characters = characters
        self._hints = np.zeros((1 << piece_table.HINT_BITS) // 64, np.int64)
        self._scores = np.zeros(0)
        self._made_ids = np.zeros(0, np.int32)
        self._options = np.zeros(piece_symbols.OPTION_COUNT, np.int64)
        self._options[piece_symbols.METHOD] = _METHODS[recipe.method]
        self._options[piece_symbols.UNKNOWN_ID] = unknown_id
        self._options[piece_symbols.PREPENDS_SPACE] = recipe.prepends_space
        self._options[piece_symbols.COLLAPSES_SPACES] = recipe.collapses_spaces
        self._options[piece_symbols.STRIPS_START] = recipe.strips_start
        self._options[piece_symbols.STRIPS_END] = recipe.strips_end
        self._options[piece_symbols.SPLITS_AT_SPACES] = recipe.splits_at_spaces

        fill = {"WordPiece": self._fill_wordpiece, "Unigram": self._fill_unigram, "BPE": self._fill_byte_pairs}
        fill[recipe.method](description["model"])
        self._insert(dict.fromkeys(characters.added_tokens, 0), piece_table.ADDED, with_prefixes=True)
        own_tables = (self._slots, self._hints, self._options, self._scores, self._made_ids)
        self._tables = (characters.entries, characters.expansions, *own_tables)

    @classmethod
    def of(cls, pieces: PieceTokenizer) -> "CompiledTokenizer | None":
        """Return the tables for a tokenizer, or None if the kernels cannot do its work."""
        description = pieces.describe()
        model = description["model"]
        recipe = recipe_for(description)
        if recipe is None or max(len(model["vocab"]), len(model.get("merges", ()))) >= piece_table.PREFIX_ONLY:
            return None
        characters = CharacterTable(description, recipe)
        if not all(characters.added_tokens):  # one of nothing but spaces would not be found
            return None
        return cls(description, recipe, characters, pieces.unknown_id)

    def _make_slots(self, entries: int) -> None:
        """Make a hash table that so many entries, and the added tokens, will fill by less than half."""
        entries += sum(map(len, self._characters.added_tokens))
        self._slots = np.zeros(2 << entries.bit_length(), np.int64)

    def _insert(self, values: dict[str, int], seed: int, *, with_prefixes: bool = False) -> None:
        """Put strings into the hash table. The earlier ones get the slots that are tried first."""
        starts = np.append(0, lengths_of(list(values)).cumsum())
        numbers = np.fromiter(values.values(), np.int64, len(values))
        text = code_points("".join(values)).astype(np.uint32)
        piece_table.insert_strings(text, starts, numbers, seed, with_prefixes, self._slots, self._hints)

    def _fill_wordpiece(self, model: Description) -> None:
        ids: dict[str, int] = model["vocab"]
        prefix = model["continuing_subword_prefix"]
        later_ids = {piece[len(prefix) :]: piece_id for piece, piece_id in ids.items() if piece.startswith(prefix)}
        self._make_slots(len(ids) + len(later_ids))
        max_word = min(model["max_input_chars_per_word"], sys.maxsize)
        first_ids = {piece: piece_id for piece, piece_id in ids.items() if len(piece) <= max_word}
        self._insert(first_ids, piece_table.BEGINS_WORD)
        self._insert(later_ids, piece_table.GOES_ON)
        self._options[piece_symbols.MAX_WORD] = max_word
        self._options[piece_symbols.LONGEST_PIECE] = max(map(len, ids))
        self._made_ids = np.full(_LONE_CODES, ids[model["unk_token"]], np.int32)
        for piece, piece_id in first_ids.items():
            if len(piece) == 1 and ord(piece) < _LONE_CODES:
                self._made_ids[ord(piece)] = piece_id

    def _fill_unigram(self, model: Description) -> None:
        pieces, scores = zip(*model["vocab"], strict=True)
        ids = {piece.replace(SPACE_MARK, " "): i for i, piece in enumerate(pieces) if " " not in piece}
        self._make_slots(sum(map(len, ids)) // 2)  # at least as many slots as there can be prefixes
        self._insert(ids, piece_table.BEGINS_WORD, with_prefixes=True)
        self._scores = np.array([*scores, min(scores) - _UNKNOWN_PENALTY], np.float64)

    def _fill_byte_pairs(self, model: Description) -> None:
        ids: dict[str, int] = model["vocab"]
        merges = model["merges"]
        self._make_slots(len(merges))
        pairs = np.array([(ids[left], ids[right]) for left, right in merges], np.int64).reshape(-1, 2)
        piece_table.insert_merges(pairs, self._slots)
        self._made_ids = np.array([ids[piece] for piece in [*byte_letters(), *map("".join, merges)]], np.int32)

    def split(self, text: CodePoints, lengths: NDArray[np.int64], workspace: Workspace) -> int:
        """Cut the texts, whose code points lie end to end, into the workspace. Return how many were left."""
        left = kernels.split_texts(text, lengths, *self._tables, *workspace.arrays)
        if left:
            new_codes = text[self._characters.entries[text] == piece_symbols.UNLEARNT]
            if len(new_codes):
                self._characters.learn(np.unique(new_codes).tolist())
                left = kernels.split_texts(text, lengths, *self._tables, *workspace.arrays)
        return left
