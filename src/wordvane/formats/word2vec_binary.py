"""word2vec's binary format: a header line, then for each word its bytes, a space, floats and perhaps a line feed."""

import re
from typing import IO

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats
from wordvane.errors import FormatError
from wordvane.formats import binary_keys
from wordvane.formats.rows import HEADER, Rows, spell_word2vec
from wordvane.formats.stream import Stream, fields_after


def _wrong_length(stream: Stream, rows: Rows, more_done: int = 0) -> FormatError:
    return stream.damaged(f"after word {len(rows.words) + more_done:,}, its vectors are not {rows.dim:,} numbers long")


def _read_batch(stream: Stream, rows: Rows, codec: str) -> tuple[list[str], Floats]:
    """The next words, at least one, and their vectors."""
    width = 4 * rows.dim
    missing = rows.wanted - len(rows.words)
    data, keys = stream.peek_records(missing, b" ", width, len(rows.words), rows.promise)
    fields, size = fields_after(keys, data, width)
    vectors = fields.view("<f4")
    if binary_keys.are_whole(keys, vectors, codec):
        size -= len(keys.pop()) + width  # the last is read again, once the key after it can be seen
        vectors = vectors[:-1]
    else:
        finder = binary_keys.KeyFinder(data, rows.dim, codec)
        keys = finder.keys(missing)
        fields, size = fields_after(keys, data, width)
        vectors = fields.view("<f4")
        if (misread := finder.first_misread(keys, vectors)) is not None:
            raise _wrong_length(stream, rows, misread)
    # All are decoded in one call, with a NUL between them, which no key may hold.
    text = b"\0".join([b" ", *keys, b""]).decode(codec, "surrogateescape")
    words = re.split(" \0\n*", text)[1:-1]
    if len(words) != len(keys) or text.count("\0") != len(keys) + 1:
        raise _wrong_length(stream, rows)
    stream.advance(size)
    return words, vectors


def read(stream: Stream, codec: str, limit: int | None) -> Embeddings:
    if not (header := HEADER.fullmatch(stream.read(stream.peek(100).find(b"\n") + 1)[:-1].decode("latin-1"))):
        raise stream.damaged("it has a header, but is neither text nor word2vec's binary format")
    rows = Rows(stream, int(header[2]), int(header[1]), limit, 4)
    stream.require(rows.wanted * (1 + 4 * rows.dim), rows.promise)
    while len(rows.words) < rows.wanted:
        rows.add(*_read_batch(stream, rows, codec))
    if rows.wanted == rows.promised and stream.peek(100).strip():
        raise stream.damaged(f"it goes on after {rows.promise}")
    return rows.finish()


def write(model: Embeddings, file: IO[bytes]) -> None:
    words = spell_word2vec(model.words)
    file.write(b"%d %d\n" % model.vectors.shape)
    file.writelines(
        b"%b %b\n" % (word, row.astype("<f4").tobytes()) for word, row in zip(words, model.vectors, strict=True)
    )
