"""Ranges of a file's bytes, by which several workers share one large file."""

import codecs
import mmap
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from wordvane.errors import InputError
from wordvane.sources import items, markup
from wordvane.sources.decoding import find_encoding
from wordvane.sources.files import STANDARD_INPUT, is_zip, open_decompressed, open_plain, read_stream
from wordvane.sources.table import Table
from wordvane.sources.table.json_values import array_start
from wordvane.sources.table.quoting import Dialect
from wordvane.sources.vector_files import holds_vectors
from wordvane.text import layout

if TYPE_CHECKING:
    from wordvane.sources.documents import DocumentReader

_LINE_END = rb"(?:\r\n?+|\n)"
_EMPTY_LINE = _LINE_END + rb"[ \t]*" + _LINE_END
_SAMPLE_BYTES = 1 << 20
# Encodings in which a line cannot be found, or decoded, without what comes before it
_STATEFUL_ENCODINGS = ("utf-16", "utf-32", "utf-7", "iso2022", "hz")


class FileRange(NamedTuple):
    """The bytes `start:stop` of an uncompressed file, which are whole lines. It is a source, as a `Path` is.

    Attributes:
        path: The file.
        start: The offset of the first byte.
        stop: The offset after the last.
        is_prose: Whether the file is one document, which this range is a part of, and not a document to a row.
        first_row: The offset at which the file's first range starts, which is below a table's header.
    """

    path: Path
    start: int
    stop: int
    is_prose: bool = True
    first_row: int = 0

    @property
    def is_first(self) -> bool:
        """Whether no range of the file comes before this one."""
        return self.start == self.first_row

    @property
    def name(self) -> str:
        """What messages call the range. Their lines count from its start."""
        return f"{self.path} from byte {self.start:,} on" if self.start else str(self.path)

    def chunks(self) -> Iterator[bytes]:
        """Yield the range's bytes."""
        left = self.stop - self.start
        with open_plain(self.path) as file:
            file.seek(self.start)
            for chunk in read_stream(self.name, file):
                yield chunk[:left]
                left -= len(chunk)
                if left <= 0:
                    return
        raise InputError(f"{self.path} ends before byte {self.stop:,}. Is it the same file on every machine?")

    def encoding(self, named_encoding: str | None) -> str | None:
        """Return the encoding of the whole file, whose byte-order mark overrules the one that was named."""
        with open_plain(self.path) as file:
            return "utf-8" if file.read(3) == codecs.BOM_UTF8 else named_encoding


def split_file(path: Path, parts: int, reader: "DocumentReader", unit: str = "auto") -> list[FileRange] | list[Path]:
    """Cut a file into ranges of about equal size, which together read as the whole file does.

    Args:
        path: The file.
        parts: The most ranges to make.
        reader: One with the options by which the ranges will be read.
        unit: As in `Corpus.read`. No range ends within a unit.

    Returns:
        The ranges, in order; or just the path, if the file can only be read from its start.
    """
    if parts < 2 or not _is_seekable_text(path, reader):
        return [path]
    head, rest = reader.open_text(path)
    table = reader.table_in(str(path), head, rest)
    with open_plain(path) as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if table:
            cuts = _cuts_between_rows(content, parts, table, head)
        else:
            boundary = _end_of_unit(head, reader, unit)
            cuts = _find_cuts(content, parts, 0, partial(_after_match, content, boundary)) if boundary else []
    is_prose = not table and (not reader.are_ids or items.LineSplitter.for_file(str(path), head).leaves_text)
    if len(cuts) <= 2:
        return [path]
    return [FileRange(path, start, stop, is_prose, first_row=cuts[0]) for start, stop in pairwise(cuts)]


def _is_seekable_text(path: Path, reader: "DocumentReader") -> bool:
    """Return whether the file is text that can be decoded from any line on."""
    if path == STANDARD_INPUT or not os.path.isfile(path):
        return False
    with open_plain(path) as file:
        start = file.read(_SAMPLE_BYTES)
        file.seek(0)
        if not start or is_zip(file) or next(read_stream(str(path), open_decompressed(file)), b"")[:64] != start[:64]:
            return False
    is_binary = b"\0" in start or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"PAR1"))
    is_stateful = find_encoding(reader.encoding).codec_info.name.startswith(_STATEFUL_ENCODINGS)
    return not (is_binary or is_stateful or holds_vectors(start, may_be_table=bool(reader.column)))


def _end_of_unit(head: str, reader: "DocumentReader", unit: str) -> bytes | None:
    """Return the pattern after which a file that begins so, and is no table, may be cut; or None if there is none."""
    kind = reader.markup_of(head)
    if unit == "file" or kind not in (None, "HTML tags", "WikiExtractor's output"):  # the others span lines
        return None
    if unit == "auto" and not reader.are_ids:
        text = "".join(markup.strip_file(kind, [head])) if kind else head
        unit = "paragraph" if layout.is_hard_wrapped(text) else "line"
    return _EMPTY_LINE if unit == "paragraph" else _LINE_END


def _after_match(content: mmap.mmap, pattern: bytes, _previous_cut: int, offset: int) -> int:
    """Return the end of the pattern's first match from the offset on, or else the end of the file."""
    match = re.compile(pattern).search(content, offset)
    return match.end() if match else len(content)


def _find_cuts(content: mmap.mmap, parts: int, start: int, next_cut: Callable[[int, int], int]) -> list[int]:
    """Return offsets from `start` to the end. `next_cut` takes the previous one, and where the next should be."""
    cuts = [start]
    for part in range(1, parts):
        cut = next_cut(cuts[-1], max(cuts[-1], start + (len(content) - start) * part // parts))
        if cut == len(content):
            break
        cuts.append(cut)
    return [*cuts, len(content)]


def _cuts_between_rows(content: mmap.mmap, parts: int, table: Table, head: str) -> list[int]:
    """Return offsets from a table's first row to its end, each at the start of a row; or none if they are unsure."""
    after_line = partial(_after_match, content, _LINE_END)
    if table.format == "json":
        return _find_cuts(content, parts, 0, after_line) if _has_value_per_line(head) else []
    first_row = next(table.rows(), None)
    if first_row is None:
        return []
    start = 0
    for _ in range(first_row.number - 1):
        start = after_line(start, start)

    dialect = table.dialect
    if dialect is None:  # the head has not shown how cells are quoted, and ranges might not agree on that
        return _find_cuts(content, parts, start, after_line) if content.find(b'"', start) < 0 else []
    if dialect.quote is None:
        return _find_cuts(content, parts, start, after_line)
    return [] if dialect.escape else _find_cuts(content, parts, start, partial(_after_row, content, dialect))


def _has_value_per_line(head: str) -> bool:
    """Return whether JSON that begins so is JSON Lines, and not an array or indented objects."""
    lines = [line.strip() for line in head.split("\n")[:-1] if line.strip()]
    return len(lines) > 1 and all(line[0] + line[-1] in ("{}", "[]", '""') for line in lines) and not array_start(head)


def _after_row(content: mmap.mmap, dialect: Dialect, row_start: int, offset: int) -> int:
    """Return the end of the row that holds the offset, given the start of an earlier row.

    A line end may lie within quotes, and only reading on from a row's start can tell. As in the csv module, a quote
    opens a cell only at the cell's start, so that one in the middle, as in 5" disk, is text.
    """
    quote = dialect.quote
    follows_delimiter = rf"(?<![^{re.escape(dialect.delimiter)}\r\n])"
    if dialect.is_csv:
        follows_delimiter += rf"|(?<=[{re.escape(dialect.delimiter)}\r\n] )"
    opening = rf"(?:{follows_delimiter}|(?<=\xef\xbb\xbf)){quote}"  # the second is a byte-order mark
    quoted_cell = re.compile(rf"{opening}(?:[^{quote}]++|{quote}{quote})*+{quote}".encode())
    whole_cells = re.compile(rf"(?:[^{quote}]++|{quoted_cell.pattern.decode()}|(?!{opening}){quote})*+".encode())
    position = row_start
    while True:
        line_end = _after_match(content, _LINE_END, position, max(position, offset))
        position = whole_cells.match(content, position, line_end).end()  # type: ignore[union-attr]
        if position == line_end:
            return position
        rest_of_cell = quoted_cell.match(content, position)
        if rest_of_cell is None:  # it is never closed, which reading will report
            return len(content)
        position = rest_of_cell.end()
