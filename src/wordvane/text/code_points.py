"""Text as an array of code points, on which NumPy works faster than regular expressions, and without the GIL."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
    """Applies a function to every character of a text, but shows it each distinct one only once.

    The function takes some characters, and returns a number other than 0 for each. Threads may share a table, as they
    would write the same values to it.
    """

    def __init__(self, function: Callable[[str], ArrayLike]) -> None:
        self._function = function
        self._values = np.zeros(1 << CODE_BITS, np.uint32)  # untouched pages cost nothing

    def __call__(self, codes: Codes) -> Codes:
        """Return the function's value for each code point."""
        values = self._values.take(codes)
        if values.all():
            return values
        new_codes = np.flatnonzero(np.bincount(codes[values == _UNKNOWN])).astype(np.uint32)
        self._values[new_codes] = self._function(to_text(new_codes))
        return self._values.take(codes)
