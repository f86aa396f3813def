"""One stream of documents from whatever a user gives as a corpus."""

import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from wordvane._io.outputs import PathLike
from wordvane._util.validation import require_choice
from wordvane.errors import InputError, SettingsError
from wordvane.sources import items, tables
from wordvane.sources.decoding import decode, find_encoding
from wordvane.sources.delimited import Column, lines_of
from wordvane.sources.file_names import listed_file
from wordvane.sources.files import STANDARD_INPUT, find_files, open_contents, read_stream

Source = PathLike | Iterable[Any]


class TextFile(NamedTuple):
    name: str
    parts: Iterable[str]


Document = str | list[Any] | TextFile  # a text, a token list, or a whole file

_HEAD = 200_000  # characters that tell what a file is
_SAMPLE_LINES = 1_000


def is_missing(value: Any) -> bool:
    return (
        value is None or type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value)
    )


def is_frame(value: Any) -> bool:
    return hasattr(value, "columns") or hasattr(value, "column_names")


def _as_columns(column: Column | Sequence[Column] | None) -> tuple[Column, ...]:
    columns = () if column is None else tuple(column) if isinstance(column, list | tuple) else (column,)
    if not all(type(one) is int or isinstance(one, str) for one in columns):
        raise SettingsError(f"column must be a name or a number, or a list of them, not {column!r:.60}.")
    return columns


@dataclass
class Opener:
    """Opens sources, and counts in `seen` what it met and decided."""

    encoding: str | None = None
    encoding_errors: str = "strict"
    column: Column | Sequence[Column] | None = None
    plain: bool = False  # no file is a table
    are_ids: bool = False  # a line or a text is a sequence of items
    seen: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        require_choice("encoding_errors", self.encoding_errors, ("strict", "replace"))
        find_encoding(self.encoding)
        self._columns, self._opened = _as_columns(self.column), set[tuple[int, int]]()
        if self._columns and self.plain:
            raise SettingsError("Plain text has no columns. Leave out one of column and plain.")

    def documents(self, source: Source) -> Iterator[Document]:
        found = self._documents(source)
        return self._as_sequences(found) if self.are_ids else found

    def _documents(self, source: Source) -> Iterator[Document]:
        for are_rows, group in groupby(enumerate(_items(source), 1), lambda pair: isinstance(pair[1], Mapping)):
            if are_rows:
                rows = tables.mapping_rows("The corpus", (item for _, item in group), self._columns, "a list of rows")
                yield from self._cells("The corpus", rows)
            else:
                yield from chain.from_iterable(self._item(*pair) for pair in group)

    def _item(self, number: int, item: Any) -> Iterable[Document]:
        if isinstance(item, os.PathLike):
            return chain.from_iterable(map(self._path, find_files(item)))
        if isinstance(item, io.IOBase):
            name = str(getattr(item, "name", f"File {number}"))
            return self._file(
                name, read_stream(name, item), "utf-8" if isinstance(item, io.TextIOBase) else self.encoding
            )
        if is_frame(item):
            return self._cells("The corpus", tables.frame_rows(item, self._columns))
        if self._columns:
            return self._cells("The corpus", [tables.by_number("The corpus", item, self._columns)])
        if (document := self._value(item, "Item", number, "the corpus")) is None:
            self.seen["missing"] += 1
        return () if document is None else (document,)

    def _value(self, value: Any, place: str, number: int, name: str) -> str | list[Any] | None:
        if isinstance(value, str):
            return value
        if hasattr(value, "as_py"):  # Arrow's
            return self._value(value.as_py(), place, number, name)
        if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray | Mapping):
            return value.tolist() if hasattr(value, "tolist") else list(value)
        if is_missing(value):
            return None
        raise InputError(
            f"{place} {number:,} of {name} is {value!r:.60}, of type {type(value).__name__}. Each must be a text, a "
            "list of tokens or a Path: decode bytes, and reach into an object with a column such as 'review.text'."
        )

    def _cells(self, name: str, rows: Iterable[tables.Row]) -> Iterator[Document]:
        """A row is one document. Its cells are units of it."""
        for number, row in enumerate(rows, 1):
            if len(row) == 1 and type(row[0]) is str and row[0].strip():
                yield row[0]
                continue
            values = [
                str(cell) if type(cell) in (int, bool) or (type(cell) is float and cell == cell) else cell
                for cell in row
            ]
            cells = [self._texts_or_tokens(self._value(value, "Row", number, name)) for value in values]
            if not (cells := [cell for cell in cells if (cell.strip() if isinstance(cell, str) else cell)]):
                self.seen["missing"] += 1
            elif all(isinstance(cell, str) for cell in cells) and not self.are_ids:
                yield "\n\n".join(map(str, cells))
            else:
                yield from filter(None, cells)

    def _texts_or_tokens(self, cell: str | list[Any] | None) -> str | list[Any] | None:
        """A list in a cell is sentences or paragraphs, if most have a space or end as one does."""
        if isinstance(cell, list) and not self.are_ids and all(isinstance(one, str) for one in cell):
            texts = sum(" " in one or (len(one) > 3 and one.endswith(tuple("。！？"))) for one in cell)
            return "\n\n".join(cell) if 2 * texts > len(cell) else cell
        return cell

    def _path(self, path: Path) -> Iterator[Document]:
        if path != STANDARD_INPUT and os.path.isfile(path):
            status = path.stat()
            if status.st_ino and (status.st_dev, status.st_ino) in self._opened:
                self.seen["same file"] += 1
                return
            self._opened.add((status.st_dev, status.st_ino))
        for name, chunks in open_contents(path):
            yield from self._file(name, chunks, self.encoding, path)

    def _file(
        self, name: str, chunks: Iterator[bytes], encoding: str | None, path: Path | None = None
    ) -> Iterator[Document]:
        first = next(chunks, b"")
        if first.startswith(tables.PARQUET):
            self.seen["tables"] += 1
            content = path if path and _begins_with(path, first[:4]) else b"".join(chain([first], chunks))
            yield from self._cells(name, tables.parquet_rows(name, content, self._columns))
            return
        head, parts = "", decode(name, chain([first], chunks) if first else (), encoding, self.encoding_errors)
        while len(head) < _HEAD and (part := next(parts, None)) is not None:
            head += part
        head = items.without_preamble(head) if self.are_ids and not self._columns else head
        rows = None if self.plain else tables.text_rows(name, head, parts, self._columns, self.are_ids)
        self.seen["files" if rows is None else "tables"] += 1
        if rows is not None:
            yield from self._cells(name, rows)
        elif self.are_ids and (separator := self._separator(head.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES])) != " ":
            yield from (items.split_items(line, separator) for line in lines_of(name, chain([head], parts)))
        else:
            yield TextFile(name, chain([head], parts))

    def _separator(self, lines: Sequence[str]) -> str:
        separator = items.find_separator(lines)
        self.seen[f"split at {items.name_separator(separator)}"] += 1
        return separator

    def _as_sequences(self, documents: Iterator[Document]) -> Iterator[Document]:
        for are_texts, group in groupby(documents, lambda document: isinstance(document, str)):
            if are_texts:
                first: list[Any] = list(islice(group, _SAMPLE_LINES))
                separator = self._separator(first)
                yield from (items.split_items(text, separator) for text in chain[Any](first, group))
            else:
                yield from group


def _begins_with(path: Path, start: bytes) -> bool:
    """Whether the file itself does, and not what it unpacks to."""
    if not os.path.isfile(path):
        return False
    with path.open("rb") as file:
        return file.read(len(start)) == start


def _items(source: Source) -> Iterator[Any]:
    if isinstance(source, str | os.PathLike):
        return iter(find_files(source))
    if isinstance(source, io.IOBase) or is_frame(source):
        return iter([source])
    if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping):
        raise SettingsError(
            "A corpus is a file, a folder, a table, or an iterable of Paths, texts or token lists, "
            f"not a {type(source).__name__}."
        )
    found = iter(sorted(source, key=str) if isinstance(source, Set) else source)  # a set's order changes between runs
    # A generator may hand out one list again and again, so looking ahead stops at the first item that is not a text.
    first = []
    for item in islice(found, 64):
        first.append(item)
        if not isinstance(item, str):
            break
    if name := listed_file([item for item in first if isinstance(item, str)]):
        raise InputError(
            f"The corpus looks like a list of file names, such as {name!r}, but a string in a list is a text. "
            "To read the files, pass Paths: [pathlib.Path(name) for name in names]."
        )
    return chain(first, found)
