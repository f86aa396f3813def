"""word2vec's binary format: a header line, then for each word its bytes, a space, floats and perhaps a line feed."""

import re
from typing import IO

from wordvane.embeddings.embeddings import Embeddings
from wordvane.formats.rows import HEADER, Rows, spell_word2vec
from wordvane.formats.stream import Stream


def read(stream: Stream, codec: str, limit: int | None) -> Embeddings:
    if not (header := HEADER.fullmatch(stream.read(stream.peek(100).find(b"\n") + 1)[:-1].decode("latin-1"))):
        raise stream.damaged("it has a header, but is neither text nor word2vec's binary format")
    rows = Rows(stream, int(header[2]), int(header[1]), limit, 4)
    for spelt, numbers in stream.records(rows.wanted, b" ", 4 * rows.dim, rows.promise):
        text = b"".join([b" ", *spelt]).decode(codec, "surrogateescape")
        words = re.split(" \n*", text)[1:-1]
        if "\0" in text or len(words) != len(spelt):
            raise stream.damaged(f"after word {len(rows.words):,}, its vectors are not {rows.dim:,} numbers long")
        rows.add(words, numbers.view("<f4"))
    if rows.wanted == rows.promised and stream.peek(100).strip():
        raise stream.damaged(f"it goes on after {rows.promise}")
    return rows.finish()


def write(model: Embeddings, file: IO[bytes]) -> None:
    words = spell_word2vec(model.words)
    file.write(b"%d %d\n" % model.vectors.shape)
    file.writelines(
        b"%b %b\n" % (word, row.astype("<f4").tobytes()) for word, row in zip(words, model.vectors, strict=True)
    )
