"""Spelling word pieces for people, in BERT's style: `bank` begins a word, and `##ing` goes on with one."""

import unicodedata
from collections.abc import Sequence

import regex

# Scripts that put no spaces between words. Unicode's "complex context" is Thai, Lao, Khmer, Burmese and their like.
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Tibetan}\p{Line_Break=Complex_Context}]")


def ids_by_spelling(ids: Sequence[int], pieces: Sequence[str], marked: Sequence[bool]) -> dict[str, int]:
    """Return the pieces' ids by their spellings. Of two with one spelling the first is kept, and blank ones have none.

    In a script without spaces, such as Chinese, any piece may begin a word, and is spelt as it is. If there is also a
    piece for the same characters after a space, that one is spelt `▁中国`.

    Args:
        ids: The id of each piece.
        pieces: What each adds to a text, with the space before it if it has one.
        marked: Whether the vocabulary itself marks the piece as going on with a word.
    """
    unspaced = {piece for piece, has_mark in zip(pieces, marked, strict=True) if not has_mark and is_unspaced(piece)}
    found: dict[str, int] = {}
    for piece_id, piece, has_mark in zip(ids, pieces, marked, strict=True):
        if not piece.strip() or "\ufffd" in piece or piece.startswith(" [unused"):
            continue
        if piece[0].isspace():
            spelling = f"▁{piece.strip()}" if piece.strip() in unspaced else piece.strip()
        elif has_mark or (_is_part_of_word(piece[0]) and piece not in unspaced):
            spelling = f"##{piece}"
        else:
            spelling = piece.strip()
        found.setdefault(spelling, piece_id)
    return found


def is_unspaced(text: str) -> bool:
    """Return whether the text begins in a script that puts no spaces between words."""
    return not text.isascii() and bool(_UNSPACED.match(text))


def _is_part_of_word(character: str) -> bool:
    """Return whether the character is a letter, a number or a combining mark."""
    return unicodedata.category(character)[0] in "LNM"
