"""word2vec's binary format: a header line, then for each word its bytes, a space, floats and perhaps a line feed."""

import re
from typing import IO, Any

import numpy as np

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats
from wordvane.errors import FormatError
from wordvane.formats import binary_keys
from wordvane.formats.assembly import VectorCollector
from wordvane.formats.keys import word2vec_keys
from wordvane.formats.stream import Stream, fields_after
from wordvane.formats.word2vec_text import parse_header

_PEEK_BYTES = 100  # more than a header has
_BLOCK_BYTES = 1 << 18  # that are written at a time


def read(stream: Stream, codec: str, limit: int | None) -> Embeddings:
    """Read the first `limit` words, or all. `codec` is Python's name for the words' encoding."""
    header_line = stream.read(stream.peek(_PEEK_BYTES).find(b"\n") + 1)
    header = parse_header(header_line.removesuffix(b"\n").decode("latin-1"))
    if not header:
        raise stream.damaged("it has a header, but is neither text nor word2vec's binary format")
    collector = VectorCollector(stream, dim=header.dim, promised=header.words, limit=limit, min_bytes_per_number=4)
    stream.require(collector.expected * (1 + 4 * header.dim), collector.promise)
    while len(collector.words) < collector.expected:
        words, vectors = _read_block(stream, collector, codec)
        collector.add(words, vectors)
    if collector.expected == header.words and stream.peek(_PEEK_BYTES).strip():
        raise stream.damaged(f"it goes on after {collector.promise}")
    return collector.finish()


def _read_block(stream: Stream, collector: VectorCollector, codec: str) -> tuple[list[str], Floats]:
    """Read the next words, at least one, and their vectors."""
    width = 4 * collector.dim
    words_read = len(collector.words)
    words_left = collector.expected - words_read

    # First take each key to end at its first space, as nearly all do.
    data, keys = stream.peek_records(
        terminator=b" ", width=width, max_records=words_left, records_read=words_read, what=collector.promise
    )
    fields, size = fields_after(keys, data, width)
    vectors = fields.view("<f4")
    if binary_keys.are_whole(keys, vectors, codec):
        # The last record is left for the next block, where the key after it can be seen.
        last_key = keys.pop()
        size -= len(last_key) + width
        vectors = vectors[:-1]
    else:
        finder = binary_keys.KeyFinder(data, collector.dim, codec)
        keys = finder.keys(words_left)
        fields, size = fields_after(keys, data, width)
        vectors = fields.view("<f4")
        misread_row = finder.first_misread(keys, vectors)
        if misread_row is not None:
            raise _wrong_length_error(stream, words_read + misread_row, collector.dim)

    # All keys are decoded in one call, with a NUL between them, which no key may hold.
    text = b"\0".join([b" ", *keys, b""]).decode(codec, "surrogateescape")
    words = re.split(" \0\n*", text)[1:-1]
    if len(words) != len(keys) or text.count("\0") != len(keys) + 1:
        raise _wrong_length_error(stream, words_read, collector.dim)
    stream.advance(size)
    return words, vectors


def _wrong_length_error(stream: Stream, words_read: int, dim: int) -> FormatError:
    return stream.damaged(f"after word {words_read:,}, its vectors are not {dim:,} numbers long")


def write(model: Embeddings, file: IO[bytes]) -> None:
    """Write the words and their vectors, with a line feed after each vector, as word2vec.c does."""
    keys = word2vec_keys(model.words)
    file.write(b"%d %d\n" % model.vectors.shape)
    row_type = np.dtype((np.void, 4 * model.dim))  # whose `tolist` gives each row's bytes
    rows_per_block = max(1, _BLOCK_BYTES // row_type.itemsize)
    for start in range(0, len(keys), rows_per_block):
        span = slice(start, start + rows_per_block)
        rows: list[Any] = np.ascontiguousarray(model.vectors[span], "<f4").view(row_type).ravel().tolist()
        pieces = [b"", b" ", b"", b"\n"] * len(rows)
        pieces[0::4] = keys[span]
        pieces[2::4] = rows
        file.write(b"".join(pieces))
