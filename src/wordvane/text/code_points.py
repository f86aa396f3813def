"""Text as an array of code points, on which NumPy works faster than regular expressions, and without the GIL."""

import unicodedata
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from wordvane.text import chinese

Codes = NDArray[np.uint32]

CODE_BITS = 21  # that hold any code point
SPACE = ord(" ")
_UNKNOWN = 0


def to_codes(text: str) -> Codes:
    """Return the code point of each character, lone surrogates included. The array is read-only."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def to_text(codes: Codes) -> str:
    """Return the text that has these code points."""
    return str(np.ascontiguousarray(codes, "<u4").data, "utf-32-le", "surrogatepass")


class CharacterTable:
    """Applies a function to every character of a text, but calls it only once for each distinct one.

    The function returns a number other than 0. Threads may share a table, as they would write the same values to it.
    """

    def __init__(self, function: Callable[[str], int]) -> None:
        self._function = function
        self._values = np.zeros(1 << CODE_BITS, np.uint32)  # untouched pages cost nothing

    def __call__(self, codes: Codes) -> Codes:
        """Return the function's value for each code point."""
        values = self._values.take(codes)
        if values.all():
            return values
        for code in set(codes[values == _UNKNOWN].tolist()):
            self._values[code] = self._function(chr(code))
        return self._values.take(codes)


def _describe(character: str) -> int:
    """Return the code of a character's plain form, with the flags that describe it."""
    plain = unicodedata.normalize("NFKC", character)
    if len(plain) != 1:
        plain = character
    if chinese.find_han(plain) < 0:
        return ord(plain) or SPACE
    return ord(plain) | _IS_HAN | (_IS_TRADITIONAL if chinese.simplify(plain) != plain else 0)


_IS_HAN = 1 << CODE_BITS
_IS_TRADITIONAL = 2 << CODE_BITS
_descriptions = CharacterTable(_describe)


def plain_form(codes: Codes) -> tuple[Codes, NDArray[np.bool_]]:
    """Return a text as dictionaries spell it, character for character, and which of its characters are Chinese.

    That is with letters of the usual width, in simplified characters, and with a space for a NUL.
    """
    described = _descriptions(codes)
    is_han = described >= _IS_HAN
    traditional = np.flatnonzero(described >= _IS_TRADITIONAL)
    plain = described & np.uint32(_IS_HAN - 1)
    if len(traditional):
        _simplify_runs(plain, is_han, traditional)
    return plain, is_han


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
