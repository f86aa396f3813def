"""A word and its numbers on each line: word2vec text and fastText `.vec` with a header, GloVe without.

Only an ASCII space or a tab parts fields, and only CR or LF ends a line: real words hold U+00A0 and U+0085.
"""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO

import numpy as np
import webencodings

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats
from wordvane.errors import FormatError
from wordvane.formats.rows import HEADER, Rows, encode_words
from wordvane.text.decoding import find_encoding

_NUMBER = re.compile(r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|nan|inf(?:inity)?)", re.IGNORECASE)
_GAP = re.compile("[ \t]+")
_LONGEST_LINE = 1 << 24  # characters


def count_numbers(line: str) -> int:
    """How many numbers end the line, after its first field."""
    fields = _GAP.split(line.rstrip(" \t\r"))[1:]
    return next((i for i, field in enumerate(reversed(fields)) if not _NUMBER.fullmatch(field)), len(fields))


def _line_batches(name: str, chunks: Iterable[bytes], encoding: str | None) -> Iterator[list[str]]:
    """The last line of all is what follows the last line end."""
    pending, newlines = "", io.IncrementalNewlineDecoder(None, translate=True)
    try:  # word2vec.c cuts words in mid-character: such bytes are kept as they are
        for text in webencodings.iter_decode(chunks, find_encoding(encoding), "surrogateescape")[0]:
            *lines, pending = (pending + newlines.decode(text)).split("\n")
            if len(pending) > _LONGEST_LINE:
                raise FormatError(
                    f"{name} has a line of over {_LONGEST_LINE:,} characters, so it is not a file of vectors."
                )
            yield lines
    except UnicodeError as error:
        raise FormatError(f"{name} is damaged, or in another encoding: {error}.") from None
    yield (pending + newlines.decode("", final=True)).split("\n")


def _parse_plain(lines: list[str], dim: int) -> tuple[list[str], Floats] | None:
    """The fast way, for lines of one word and its numbers."""
    words, _, numbers = zip(*(line.partition("\t" if "\t" in lines[0] else " ") for line in lines), strict=True)
    with suppress(ValueError):
        if all(numbers) and not any("\t" in word for word in words):
            vectors = np.loadtxt(numbers, np.float32, comments=None, ndmin=2)
            if vectors.shape == (len(lines), dim):
                return list(words), vectors
    return None


def _parse_line(name: str, number: int, line: str, dim: int) -> tuple[str, list[str]]:
    """The last `dim` fields are the vector, which recovers a word that was written with a space in it."""
    word, *fields = _GAP.sub(" ", line).rsplit(" ", dim)
    if (found := count_numbers(line)) != dim:
        raise FormatError(
            f"{name}, line {number:,}: expected a word and {dim:,} numbers, found {found:,} in {line[:40]!r}. "
            "The file is cut off or damaged; mend the line or copy it again."
        )
    return word, fields


def read(name: str, chunks: Iterable[bytes], encoding: str | None) -> Embeddings:
    rows, seen, batch = None, 0, [""]
    for batch in _line_batches(name, chunks, encoding):
        lines = {number: kept for number, line in enumerate(batch, seen + 1) if (kept := line.rstrip(" \t\r"))}
        seen += len(batch)
        if rows is None and lines:
            if header := HEADER.fullmatch(lines[min(lines)]):
                rows = Rows(name, int(header[2]), int(header[1]))
                del lines[min(lines)]
            else:
                rows = Rows(name, count_numbers(lines[min(lines)]), None)
        if rows and lines:
            if parsed := _parse_plain(list(lines.values()), rows.dim):
                rows.add(*parsed)
                continue
            words, fields = zip(
                *(_parse_line(name, number, line, rows.dim) for number, line in lines.items()), strict=True
            )
            with np.errstate(over="ignore"):
                rows.add(words, np.array(fields, np.float32))
    if rows is None:
        raise FormatError(f"{name} holds no vectors.")
    if batch[-1].strip():
        rows.notes.append(
            "The last line has no line end. If the file was cut off, its last number may be short of digits."
        )
    return rows.finish()


def write(model: Embeddings, file: IO[bytes], header: bool) -> None:
    words, numbers = encode_words(model.words), b" %.9g" * model.dim + b"\n"  # nine digits restore any float32
    if header:
        file.write(b"%d %d\n" % model.vectors.shape)
    file.writelines(word + numbers % tuple(vector.tolist()) for word, vector in zip(words, model.vectors, strict=True))
