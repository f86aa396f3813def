"""A word and its numbers on each line: word2vec text and fastText `.vec` with a header, GloVe without.

Only an ASCII space or a tab parts fields, and only CR or LF ends a line: real words hold U+00A0 and U+0085.
"""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, takewhile
from typing import IO

import numpy as np
import webencodings

from wordvane._util.machine import usable_threads
from wordvane._util.parallel import for_each
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats
from wordvane.errors import FormatError
from wordvane.formats import decimals
from wordvane.formats.rows import HEADER, Rows, spell_word2vec
from wordvane.formats.stream import CHUNK, Stream
from wordvane.sources.decoding import find_encoding

_NUMBER = re.compile(r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|nan|inf(?:inity)?)", re.IGNORECASE)
_GAP = re.compile("[ \t]+")
_LONGEST_LINE = 1 << 24  # bytes
_BLOCK = 1 << 19  # bytes parsed at a time
_MOST_THREADS = 4  # more would wait for each other


def count_numbers(line: str) -> int:
    """How many numbers end the line, after its first field."""
    fields = _GAP.split(line.rstrip(" \t\r"))[1:]
    return next((i for i, field in enumerate(reversed(fields)) if not _NUMBER.fullmatch(field)), len(fields))


def opens_like_vectors(stream: Stream, encoding: str | None) -> bool:
    """A licence may begin with "Version 2.0", and a list of words and counts is no model either."""
    first = webencodings.decode(stream.peek(CHUNK), find_encoding(encoding), "replace")[0].lstrip().partition("\n")[0]
    return bool(HEADER.fullmatch(first)) or count_numbers(first) > 1


def _text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")  # word2vec.c cuts words in mid-character: such bytes are kept


def _as_utf8(stream: Stream, encoding: str | None) -> Iterator[bytes]:
    fallback, head = find_encoding(encoding), stream.peek(3)
    if fallback.name == "utf-8" and not head.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield from stream.chunks(_BLOCK)
        return
    try:
        for text in webencodings.iter_decode(stream.chunks(), fallback, "surrogateescape")[0]:
            yield text.encode("utf-8", "surrogateescape")
    except UnicodeError as error:
        raise FormatError(f"{stream.name} is damaged, or in another encoding: {error}.") from None


def _blocks(stream: Stream, encoding: str | None) -> Iterator[bytes]:
    """Whole lines that end in a line feed; and last, what follows the last of them."""
    pending = b""
    for chunk in chain(_as_utf8(stream, encoding), [b""]):
        block = pending + chunk
        if b"\r" in block:
            held = b"\r" * (block.endswith(b"\r") and bool(chunk))  # its line feed may be in the next chunk
            block = block.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\r", b"\n") + held
        cut = block.rfind(b"\n") + 1
        if len(pending := block[cut:]) > _LONGEST_LINE:
            raise FormatError(
                f"{stream.name} has a line of over {_LONGEST_LINE:,} bytes, so it is not a file of vectors."
            )
        if cut:
            yield block[:cut]
    yield pending


def _parse_plain(lines: list[str], dim: int) -> tuple[list[str], Floats] | None:
    """For lines of one word and its numbers, however those are spelt and spaced."""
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


def _add_irregular(rows: Rows, block: bytes, first_number: int) -> None:
    numbered = enumerate((line.rstrip(" \t") for line in _text(block).split("\n")), first_number)
    if not (lines := dict(islice(((number, line) for number, line in numbered if line), rows.room))):
        return
    if parsed := _parse_plain(list(lines.values()), rows.dim):
        rows.add(*parsed)
        return
    words, fields = zip(*(_parse_line(rows.stream.name, *line, rows.dim) for line in lines.items()), strict=True)
    with np.errstate(over="ignore"):
        rows.add(words, np.array(fields, np.float32))


def _refuse_lookalikes(rows: Rows) -> None:
    """Other files end their lines with numbers too."""
    words, numbers = rows.words[:1_000], rows.vectors()[:1_000]
    if len(words) < 10:
        return
    if all(_NUMBER.fullmatch(word) and not word.isdecimal() for word in words if word not in ("0", "1")):
        what = "a matrix without words, such as the projector's. Use wordvane.Embeddings(words, numpy.loadtxt(path))"
    elif rows.dim == 1 and (all(" " in word for word in words) or (numbers == np.round(numbers)).all()):
        what = "a list with a count or a score on each line, and not a model"
    else:
        return
    raise FormatError(f"{rows.stream.name} is {what}.")


def read(stream: Stream, encoding: str | None, limit: int | None) -> Embeddings:
    blocks = _blocks(stream, encoding)
    first = next(blocks)
    start = len(first) - len(first.lstrip(b" \t\n"))
    line = first[start:].partition(b"\n")[0]
    if header := HEADER.fullmatch(_text(line)):
        rows, start = Rows(stream, int(header[2]), int(header[1]), limit, 1), start + len(line) + 1
    else:
        rows, start = Rows(stream, count_numbers(_text(line)), None, limit, 1), 0
    lines_read = first.count(b"\n", 0, start)

    def take(block: bytes, parsed: tuple[list[bytes], Floats] | None) -> None:
        nonlocal lines_read
        if parsed:
            rows.add(list(map(_text, parsed[0])), parsed[1])
        else:
            if block.strip() and not block.endswith(b"\n") and rows.room != 0:
                rows.notes.append(
                    "The last line has no line end. If the file was cut off, its last number may be short of digits."
                )
            _add_irregular(rows, block, lines_read + 1)
        lines_read += len(parsed[0]) if parsed else block.count(b"\n")

    wanted = takewhile(lambda _: rows.room != 0, chain([first[start:]], blocks))
    for_each(
        wanted, lambda block: decimals.parse_lines(block, rows.dim), take, min(_MOST_THREADS, usable_threads(None))
    )
    if not header:
        _refuse_lookalikes(rows)
    return rows.finish()


def write(model: Embeddings, file: IO[bytes], header: bool, spaces: bool = False) -> None:
    """With `spaces`, a key may have those inside it, which `read` recovers and other tools do not."""
    words, numbers = (
        spell_word2vec(model.words, spaces),
        b" %.9g" * model.dim + b"\n",
    )  # nine digits restore any float32
    if header:
        file.write(b"%d %d\n" % model.vectors.shape)
    file.writelines(word + numbers % tuple(vector.tolist()) for word, vector in zip(words, model.vectors, strict=True))
