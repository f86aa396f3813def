"""word2vec's binary format: a header line, then for each word its bytes, a space, floats and perhaps a line feed."""

from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import FormatError
from wordvane.formats.rows import Rows, encode_words
from wordvane.text.decoding import find_encoding

_LONGEST_WORD = 1 << 20  # bytes


def read(name: str, chunks: Iterable[bytes], promised: int, dim: int, encoding: str | None) -> Embeddings:
    """`chunks` begin after the header."""
    rows, pending, codec = Rows(name, dim, promised), bytearray(), find_encoding(encoding).codec_info.name
    for chunk in chunks:
        pending += chunk
        words, numbers, start = [], [], 0
        while (space := pending.find(b" ", start)) >= 0 and (end := space + 1 + 4 * dim) <= len(pending):
            words.append(pending[start:space].lstrip(b"\n").decode(codec, "surrogateescape"))
            numbers.append(pending[space + 1 : end])
            start = end
        del pending[:start]
        if (space < 0 and len(pending) > _LONGEST_WORD) or any("\0" in word for word in words):
            raise FormatError(
                f"{name} is damaged after word {len(rows.words):,}, or its vectors are not {dim:,} numbers long."
            )
        if words:
            rows.add(words, np.frombuffer(b"".join(numbers), "<f4").reshape(-1, dim))
    if len(rows.words) > promised or (len(rows.words) == promised and pending.strip()):
        raise FormatError(f"{name} is damaged: it goes on after the {promised:,} vectors that its header promises.")
    return rows.finish()


def _records(model: Embeddings) -> Iterator[bytes]:
    for word, vector in zip(encode_words(model.words), model.vectors, strict=True):
        yield b"%b %b\n" % (word, vector.astype("<f4").tobytes())


def write(model: Embeddings, file: IO[bytes]) -> None:
    file.write(b"%d %d\n" % model.vectors.shape)
    file.writelines(_records(model))
