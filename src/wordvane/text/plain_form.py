"""The form in which a text is looked up in dictionaries. It has a character for each of the text's own."""

import unicodedata

import numpy as np
from numpy.typing import NDArray

from wordvane._util.patterns import compile_once
from wordvane.text import chinese
from wordvane.text.code_points import CODE_BITS, SPACE, CharacterTable, Codes, to_codes, to_text

# Flags beside a code point
_IS_HAN = 1 << CODE_BITS
_IS_TRADITIONAL = 2 << CODE_BITS

_CLAUSES = "(?:[\u4e00-\u9fff]++[，。、：；！？\n]?)++"
_simplified: set[str] = set()  # the characters of such clauses that are known to be no traditional ones


def _describe(characters: str) -> Codes:
    """Return the code of each character's plain form, with the flags that describe it."""
    normal_forms = [unicodedata.normalize("NFKC", character) for character in characters]
    plain = "".join(form if len(form) == 1 else old for old, form in zip(characters, normal_forms, strict=True))
    codes = to_codes(plain.replace("\0", "\n")).copy()
    han = np.flatnonzero(chinese.are_han(codes))
    han_characters = to_text(codes[han])
    simplified = chinese.simplify(" ".join(han_characters)).split()
    is_traditional = np.array([old != new for old, new in zip(han_characters, simplified, strict=True)], bool)
    codes[han] |= _IS_HAN
    codes[han[is_traditional]] |= _IS_TRADITIONAL
    return codes


_descriptions = CharacterTable(_describe)


def plain_form(codes: Codes) -> tuple[Codes, NDArray[np.bool_]]:
    """Return a text as dictionaries spell it, character for character, and which of its characters are Chinese.

    That is with letters of the usual width, in simplified characters, and with a line feed for a NUL.
    """
    described = _descriptions(codes)
    is_han = described >= _IS_HAN
    traditional = (described >= _IS_TRADITIONAL).nonzero()[0]
    plain = described & np.uint32(_IS_HAN - 1)
    if len(traditional):
        _simplify_runs(plain, is_han, traditional)
    return plain, is_han


def is_plain_chinese(text: str) -> bool:
    """Return whether a text has only the usual simplified characters, in clauses with single marks between them."""
    if not compile_once(_CLAUSES).fullmatch(text):
        return False
    if _simplified.issuperset(text):
        return True
    if (_descriptions(to_codes(text)) >= _IS_TRADITIONAL).any():
        return False
    _simplified.update(text)
    return True


def _simplify_runs(plain: Codes, is_han: NDArray[np.bool_], traditional: NDArray[np.intp]) -> None:
    """Simplify in place each run of Chinese characters that holds one of the positions `traditional`.

    OpenCC needs the whole run, since it keeps the 乾 of 乾隆 but not that of 乾燥. Other runs are left out for speed.
    """
    run_ends = np.concatenate([[-1], np.flatnonzero(~is_han), [len(plain)]])
    runs = np.unique(np.searchsorted(run_ends, traditional))
    starts = run_ends[runs - 1] + 1
    lengths = run_ends[runs] - starts
    offsets = np.cumsum(lengths) - lengths  # of the runs, when they are put end to end
    positions = np.arange(lengths.sum()) + np.repeat(starts - offsets, lengths)
    parted = np.insert(plain[positions], offsets, SPACE)
    simplified = to_codes(chinese.simplify(to_text(parted)))
    if len(simplified) == len(parted):  # as it is with OpenCC's own tables
        plain[positions] = simplified[parted != SPACE]
