"""A word and its numbers on each line: word2vec's text and fastText's .vec with a header, and GloVe's text without.

Only an ASCII space or a tab separates fields, and only CR or LF ends a line: real words hold U+00A0 and U+0085.

A block of lines goes to the fastest of three parsers that takes it: decimals.py for the usual layout, NumPy's `loadtxt`
for numbers in any spelling, and `_parse_line` for words with spaces. The last also says what is wrong with a line.
"""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, takewhile
from typing import IO, NamedTuple

import numpy as np
import webencodings

from wordvane._util.machine import usable_threads
from wordvane._util.parallel import for_each
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats
from wordvane.errors import FormatError
from wordvane.formats import decimals
from wordvane.formats.assembly import VectorCollector
from wordvane.formats.keys import word2vec_keys
from wordvane.formats.stream import CHUNK_BYTES, Stream
from wordvane.sources.decoding import find_encoding

_HEADER = re.compile(r"[ \t]*([0-9]{1,18})[ \t]+([0-9]{1,18})[ \t\r]*")
_NUMBER = re.compile(r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|nan|inf(?:inity)?)", re.IGNORECASE)
_SEPARATOR = re.compile("[ \t]+")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

_MAX_LINE_BYTES = 1 << 24
_BLOCK_BYTES = 1 << 19  # that are parsed at a time
_MAX_THREADS = 4  # more would wait for each other
_MIN_LINES_JUDGED = 10  # fewer cannot show that a file is not a model
_MAX_LINES_JUDGED = 1_000


class Header(NamedTuple):
    """The first line of word2vec's formats, text and binary."""

    words: int
    dim: int


def parse_header(line: str) -> Header | None:
    """Return the header that a line is, or None if it is not two whole numbers."""
    match = _HEADER.fullmatch(line)
    return Header(words=int(match[1]), dim=int(match[2])) if match else None


def count_numbers(line: str) -> int:
    """Return how many numbers end the line, after its first field."""
    fields = _SEPARATOR.split(line.rstrip(" \t\r"))[1:]
    for count, field in enumerate(reversed(fields)):
        if not _NUMBER.fullmatch(field):
            return count
    return len(fields)


def begins_like_vectors(stream: Stream, encoding: str | None) -> bool:
    """Return whether a text begins with a header, or with a word and several numbers.

    One number is not enough: a licence may begin with "Version 2.0", and a list of words and counts is no model either.
    """
    text, _ = webencodings.decode(stream.peek(CHUNK_BYTES), find_encoding(encoding), "replace")
    first_line, _, _ = text.lstrip().partition("\n")
    return parse_header(first_line) is not None or count_numbers(first_line) > 1


def read(stream: Stream, encoding: str | None, limit: int | None) -> Embeddings:
    """Read the first `limit` words, or all. Threads parse the blocks of lines, which are then added in order."""
    blocks = _read_blocks(stream, encoding)
    first_block = next(blocks)
    first_line, _, after_first_line = first_block.lstrip(b" \t\n").partition(b"\n")
    header = parse_header(_decode(first_line))
    if header:
        collector = VectorCollector(stream, dim=header.dim, promised=header.words, limit=limit, min_bytes_per_number=1)
        lines_read = first_block.count(b"\n") - after_first_line.count(b"\n")
        first_block = after_first_line
    else:
        dim = count_numbers(_decode(first_line))
        collector = VectorCollector(stream, dim=dim, promised=None, limit=limit, min_bytes_per_number=1)
        lines_read = 0

    def add_block(block: bytes, parsed: tuple[list[bytes], Floats] | None) -> None:
        nonlocal lines_read
        if parsed:
            words, vectors = parsed
            collector.add(list(map(_decode, words)), vectors)
            lines_read += len(words)
        else:
            _add_irregular_block(collector, block, first_line_number=lines_read + 1)
            lines_read += block.count(b"\n")

    blocks_within_limit = takewhile(lambda _: collector.room != 0, chain([first_block], blocks))
    parse_block = partial(decimals.parse_lines, dim=collector.dim)
    threads = min(_MAX_THREADS, usable_threads(None))
    for_each(blocks_within_limit, parse_block, add_block, threads)
    if not header:
        _refuse_lookalikes(collector)
    return collector.finish()


def write(model: Embeddings, file: IO[bytes], header: bool, spaces: bool = False) -> None:
    """Write a line for each word, after a `header` or not.

    With `spaces`, a key may have those inside it. `read` recovers such a key, but other tools do not.
    """
    keys = word2vec_keys(model.words, inner_spaces=spaces)
    numbers_format = b" %.9g" * model.dim + b"\n"  # nine digits restore any float32
    if header:
        file.write(b"%d %d\n" % model.vectors.shape)
    file.writelines(
        key + numbers_format % tuple(vector.tolist()) for key, vector in zip(keys, model.vectors, strict=True)
    )


def _decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")  # word2vec.c cuts words in mid-character: such bytes are kept


def _read_as_utf8(stream: Stream, encoding: str | None) -> Iterator[bytes]:
    """Read the file in chunks, converted to UTF-8. A byte-order mark overrules `encoding`."""
    fallback_encoding = find_encoding(encoding)
    has_mark = stream.peek(3).startswith(_BYTE_ORDER_MARKS)
    if fallback_encoding.name == "utf-8" and not has_mark:
        yield from stream.chunks(_BLOCK_BYTES)
        return
    try:
        texts, _ = webencodings.iter_decode(stream.chunks(), fallback_encoding, "surrogateescape")
        for text in texts:
            yield text.encode("utf-8", "surrogateescape")
    except UnicodeError as error:
        raise FormatError(f"{stream.name} is damaged, or in another encoding: {error}.") from None


def _read_blocks(stream: Stream, encoding: str | None) -> Iterator[bytes]:
    """Yield blocks of whole lines, with every line end made a line feed; and last, what follows the last line end."""
    partial_line = b""
    for chunk in chain(_read_as_utf8(stream, encoding), [b""]):
        block = partial_line + chunk
        if b"\r" in block:
            # A carriage return at the very end is held back, since its line feed may be in the next chunk.
            held_back = b"\r" if chunk and block.endswith(b"\r") else b""
            block = block.removesuffix(held_back).replace(b"\r\n", b"\n").replace(b"\r", b"\n") + held_back
        end_of_lines = block.rfind(b"\n") + 1
        partial_line = block[end_of_lines:]
        if len(partial_line) > _MAX_LINE_BYTES:
            raise FormatError(
                f"{stream.name} has a line of over {_MAX_LINE_BYTES:,} bytes, so it is not a file of vectors."
            )
        if end_of_lines:
            yield block[:end_of_lines]
    yield partial_line


def _add_irregular_block(collector: VectorCollector, block: bytes, first_line_number: int) -> None:
    """Parse and add a block that decimals.py would not take. Blank lines, and those beyond the limit, are skipped."""
    if block.strip() and not block.endswith(b"\n") and collector.room != 0:
        collector.notes.append(
            "The last line has no line end. If the file was cut off, its last number may be short of digits."
        )
    all_lines = (line.rstrip(" \t") for line in _decode(block).split("\n"))
    numbered_lines = ((number, line) for number, line in enumerate(all_lines, first_line_number) if line)
    lines = dict(islice(numbered_lines, collector.room))
    if not lines:
        return
    parsed = _parse_with_numpy(list(lines.values()), collector.dim)
    if parsed:
        collector.add(*parsed)
        return
    parsed_lines = [_parse_line(collector.stream.name, number, line, collector.dim) for number, line in lines.items()]
    words, numbers = zip(*parsed_lines, strict=True)
    with np.errstate(over="ignore"):
        collector.add(words, np.array(numbers, np.float32))


def _parse_with_numpy(lines: list[str], dim: int) -> tuple[list[str], Floats] | None:
    """Parse lines of one word and `dim` numbers, however those are spelled and spaced. None if a line is otherwise."""
    separator = "\t" if "\t" in lines[0] else " "
    words, _, numbers = zip(*(line.partition(separator) for line in lines), strict=True)
    if not all(numbers) or any("\t" in word for word in words):
        return None
    try:
        vectors = np.loadtxt(numbers, np.float32, comments=None, ndmin=2)
    except ValueError:
        return None
    if vectors.shape != (len(lines), dim):
        return None
    return list(words), vectors


def _parse_line(name: str, line_number: int, line: str, dim: int) -> tuple[str, list[str]]:
    """Return a line's word and numbers. The last `dim` fields are the numbers, so the word may have spaces in it."""
    number_count = count_numbers(line)
    if number_count != dim:
        raise FormatError(
            f"{name}, line {line_number:,}: expected a word and {dim:,} numbers, found {number_count:,} in "
            f"{line[:40]!r}. The file is cut off or damaged; mend the line or copy it again."
        )
    word, *numbers = _SEPARATOR.sub(" ", line).rsplit(" ", dim)
    return word, numbers


def _refuse_lookalikes(collector: VectorCollector) -> None:
    """Raise if a file without a header was no model, but one of the other files whose lines end in numbers."""
    name = collector.stream.name
    words = collector.words[:_MAX_LINES_JUDGED]
    numbers = collector.vectors()[:_MAX_LINES_JUDGED]
    if len(words) < _MIN_LINES_JUDGED:
        return
    # Whole numbers may be the ids of items, but a matrix has the odd exact 0 or 1 too.
    if all(_NUMBER.fullmatch(word) and not word.isdecimal() for word in words if word not in ("0", "1")):
        raise FormatError(
            f"{name} is a matrix without words, such as the projector's. "
            "Use wordvane.Embeddings(words, numpy.loadtxt(path))."
        )
    if collector.dim == 1 and (all(" " in word for word in words) or (numbers == np.round(numbers)).all()):
        raise FormatError(f"{name} is a list with a count or a score on each line, and not a model.")
