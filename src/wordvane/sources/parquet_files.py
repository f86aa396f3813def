"""Recognizing and opening a Parquet file, for the reader of tables and that of vectors."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wordvane.errors import InputError

_PARQUET_MAGIC = b"PAR1\x15"  # with which such a file begins
_PARQUET_BUFFER = 1 << 20  # bytes. Without one, Arrow reads a column of a whole row group at once


def is_parquet(first_bytes: bytes) -> bool:
    """Return whether a file that begins with these bytes is Parquet."""
    return first_bytes.startswith(_PARQUET_MAGIC)


@contextmanager
def open_parquet(name: str, content: Path | bytes) -> Iterator[Any]:
    """Provide pyarrow's `ParquetFile` for a path or for bytes. Its errors in the block become an `InputError`."""
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        from wordvane._util.extras import missing_extra

        raise missing_extra("tables", f"{name} is a Parquet file. Reading it needs pyarrow") from None
    source = io.BytesIO(content) if isinstance(content, bytes) else content
    try:
        with parquet.ParquetFile(source, buffer_size=_PARQUET_BUFFER, pre_buffer=False) as file:
            yield file
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {name} as Parquet: {error}. It may be cut off; copy it again.") from None
