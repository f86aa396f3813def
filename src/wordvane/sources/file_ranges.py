"""Ranges of a file's bytes, by which several workers share one large file."""

import codecs
import mmap
import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from wordvane.errors import InputError
from wordvane.sources import markup, tables
from wordvane.sources.decoding import find_encoding
from wordvane.sources.files import STANDARD_INPUT, is_zip, open_decompressed, open_plain, read_stream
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
    """

    path: Path
    start: int
    stop: int
    is_prose: bool = True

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
    head = reader.head_of(path)
    if reader.column or (not reader.plain and tables.is_json(str(path), head)):
        return [path]
    if not reader.plain and not markup.find_declared_markup(head):
        tables.text_rows(str(path), head, iter(()), (), are_ids=reader.are_ids)
    kind = reader.markup_of(head)
    if unit == "file" or kind not in (None, "HTML tags", "WikiExtractor's output"):
        return [path]
    if unit == "auto" and not reader.are_ids:
        text = "".join(markup.strip_file(kind, [head])) if kind else head
        unit = "paragraph" if layout.is_hard_wrapped(text) else "line"
    with open_plain(path) as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        cuts = _find_cuts(content, parts, _EMPTY_LINE if unit == "paragraph" else _LINE_END)
    is_prose = not reader.are_ids or reader.separator_of(head) == " "
    return [FileRange(path, start, stop, is_prose) for start, stop in pairwise(cuts)] if len(cuts) > 2 else [path]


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


def _find_cuts(content: mmap.mmap, parts: int, boundary: bytes) -> list[int]:
    """Return offsets from 0 to the end, with each one between them just after a match of `boundary`."""
    cuts = [0]
    for part in range(1, parts):
        match = re.compile(boundary).search(content, max(cuts[-1], len(content) * part // parts))
        if match is None or match.end() == len(content):
            break
        cuts.append(match.end())
    return [*cuts, len(content)]
