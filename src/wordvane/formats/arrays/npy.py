"""One array in NumPy's .npy format. Unlike `numpy.load`, this takes no memory on the word of the header alone."""

import io
import math
import tokenize
import warnings
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import DTypeLike, NDArray

from wordvane.formats.stream import Stream

MAGIC = b"\x93NUMPY"

_MAX_HEADER_BYTES = 1 << 14
_HEADER_ERRORS = (ValueError, TypeError, LookupError, OverflowError, RecursionError, SyntaxError, tokenize.TokenError)


class Header(NamedTuple):
    """What a .npy file says of its array.

    Attributes:
        shape: The length of each axis.
        dtype: The type of its items.
        is_fortran: Whether it is stored by column.
        size: The header's own bytes.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    is_fortran: bool
    size: int

    @property
    def array_bytes(self) -> int:
        """The bytes that follow the header."""
        return math.prod(self.shape) * self.dtype.itemsize

    def __str__(self) -> str:
        return f"{self.dtype} of shape {self.shape}"


def read_header(stream: Stream) -> Header:
    """Read the header, and leave the stream at the array."""
    head = io.BytesIO(stream.peek(_MAX_HEADER_BYTES))
    try:
        with warnings.catch_warnings(action="ignore"):  # of Python 2's headers
            is_first_version = npy_format.read_magic(head) == (1, 0)
            parse = npy_format.read_array_header_1_0 if is_first_version else npy_format.read_array_header_2_0
            shape, is_fortran, dtype = parse(head)
    except _HEADER_ERRORS as error:
        raise stream.damaged("it is not a NumPy array") from error
    if min(shape, default=0) < 0 or not dtype.itemsize:
        raise stream.damaged("its header gives a negative length, or items of no size")
    stream.skip(head.tell(), "its header")
    return Header(shape, dtype, is_fortran, head.tell())


def read_array(stream: Stream, header: Header, limit: int | None = None) -> NDArray[Any]:
    """Read the array after a header, or its first `limit` rows. It must have an axis, and hold no Python objects."""
    stream.require(header.array_bytes, "its array")
    if header.is_fortran:
        return stream.array(header.dtype, header.shape[::-1], "its array").T[:limit]
    rows = min(header.shape[0], limit or header.shape[0])
    return stream.array(header.dtype, (rows, *header.shape[1:]), "its array")


def write_header(file: IO[bytes], dtype: DTypeLike, shape: tuple[int, ...]) -> None:
    """Write the header of an array that is stored by row. NumPy pads it, so more rows do not make it longer."""
    fields = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
    npy_format.write_array_header_1_0(file, fields)
