"""One stream of documents from whatever a user gives as a corpus."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from wordvane._io.outputs import PathLike
from wordvane._util.validation import require_choice
from wordvane.errors import InputError, SettingsError
from wordvane.sources import elements, items, markup, tables
from wordvane.sources.batches import Batch, Document, TextBatch, TokenBatch, documents_of
from wordvane.sources.batches import TextFile as TextFile
from wordvane.sources.decoding import decode, find_encoding
from wordvane.sources.delimited import Column, lines_of
from wordvane.sources.elements import is_missing as is_missing
from wordvane.sources.file_names import find_listed_file
from wordvane.sources.file_ranges import FileRange
from wordvane.sources.files import STANDARD_INPUT, find_files, name_of, open_contents, open_plain, read_stream
from wordvane.sources.reading_stats import ReadingStats
from wordvane.sources.vector_files import holds_vectors
from wordvane.text.layout import BLOCK_SIZE

Source = PathLike | Iterable[Any]


_HEAD_CHARACTERS = BLOCK_SIZE  # from which a file's kind is told
_SAMPLE_LINES = 1_000  # from which the separator of items is told
_UNNAMED = "The corpus"  # what errors call a source that is no file


def is_frame(value: Any) -> bool:
    """Return whether the value is a table of pandas, Polars, Arrow or Hugging Face, without importing any of them."""
    return hasattr(value, "columns") or hasattr(value, "column_names")


def _as_columns(column: Column | Sequence[Column] | None) -> tuple[Column, ...]:
    """Return the argument `column` as a tuple of none, one or several."""
    if column is None:
        return ()
    columns = tuple(column) if isinstance(column, list | tuple) else (column,)
    if not all(type(name) is int or isinstance(name, str) for name in columns):
        raise SettingsError(f"column must be a name or a number, or a list of them, not {column!r:.60}.")
    return columns


@dataclass
class DocumentReader:
    """Opens sources, and yields their documents. The first four attributes are as in `Corpus.read`.

    Attributes:
        encoding: That of files without a byte-order mark.
        encoding_errors: `strict` or `replace`.
        column: The column, or columns, of a table that hold the text.
        plain: Markup is kept, and without `column` no file is taken for a table.
        are_ids: A line or a text is a sequence of items' ids, and not prose.
        stats: What has been met and decided so far.
    """

    encoding: str | None = None
    encoding_errors: str = "strict"
    column: Column | Sequence[Column] | None = None
    plain: bool = False
    are_ids: bool = False
    stats: ReadingStats = field(default_factory=ReadingStats)

    def __post_init__(self) -> None:
        require_choice("encoding_errors", self.encoding_errors, ("strict", "replace"))
        find_encoding(self.encoding)  # to refuse an unknown one before anything is read
        self._columns = _as_columns(self.column)
        self._opened_files: set[tuple[int, int]] = set()  # by device and inode

    def batches(self, source: Source) -> Iterator[Batch]:
        """Yield the source's documents in batches, in order. A `TextFile` must be read before the next is asked for."""
        if elements.is_id_matrix(source) and not self._columns:
            yield from elements.matrix_batches(source)  # type: ignore[arg-type]
            return
        batcher = elements.ElementBatcher()
        runs = map(_with_first, groupby(_elements_of(source), type))
        for are_values, group in groupby(runs, lambda run: self._is_value(run[0])):
            if are_values:
                must_copy = not isinstance(source, list | tuple)
                values = chain.from_iterable(elements.as_plain_values(*run, must_copy=must_copy) for run in group)
                yield from self._finish_texts("the texts", _refuse_file_names(batcher.batches(values)))
            else:
                yield from self._from_containers(chain.from_iterable(run for _, run in group))
        self.stats.empty_rows += batcher.missing
        if self.stats.vector_files and not (self.stats.files or self.stats.tables or batcher.count):
            raise InputError(
                f"{self.stats.vector_files[0]} is a model or a file of vectors, and not text. "
                "Name the corpus's text; a model is opened with wordvane.load."
            )

    def documents(self, source: Source) -> Iterator[Document]:
        """Yield the source's documents one by one. A `TextFile` must be read before the next is asked for."""
        return documents_of(self.batches(source))

    def _is_value(self, element: Any) -> bool:
        """Return whether an element of a source is itself a document, and not a file, a table or a row."""
        return not (
            self._columns or isinstance(element, os.PathLike | FileRange | io.IOBase | Mapping) or is_frame(element)
        )

    def _from_containers(self, containers: Iterator[Any]) -> Iterator[Batch]:
        """Yield the documents of files, tables and rows. Consecutive dictionaries are the rows of one table."""
        for are_rows, group in groupby(containers, lambda element: isinstance(element, Mapping)):
            if are_rows:
                documents = self._from_rows(
                    _UNNAMED, tables.mapping_rows(_UNNAMED, group, self._columns, "a list of rows")
                )
            else:
                documents = chain.from_iterable(map(self._from_element, group))
            batcher = elements.ElementBatcher()
            for are_files, run in groupby(documents, lambda document: isinstance(document, TextFile)):
                yield from run if are_files else self._finish_texts("the table", batcher.batches(run))  # type: ignore[misc]  # noqa: B031

    def _from_element(self, element: Any) -> Iterable[Document]:
        """Return the documents of a path, an open file, a data frame or a row."""
        if isinstance(element, os.PathLike):
            return chain.from_iterable(map(self._from_path, find_files(element)))
        if isinstance(element, FileRange):
            return self._from_range(element)
        if isinstance(element, io.IOBase):
            name = str(getattr(element, "name", "The open file"))
            encoding = "utf-8" if isinstance(element, io.TextIOBase) else self.encoding  # see `read_stream`
            return self._from_file(name, read_stream(name, element), encoding)
        if is_frame(element):
            return self._from_rows(_UNNAMED, tables.frame_rows(element, self._columns))
        return self._from_rows(_UNNAMED, [tables.cells_by_number(_UNNAMED, element, self._columns)])

    def _from_rows(self, name: str, rows: Iterable[tables.Row]) -> Iterator[Document]:
        """Yield a row of texts as one document, whose units are its cells. Other rows give a document for each cell."""
        for number, row in enumerate(rows, 1):
            if len(row) == 1 and type(row[0]) is str and row[0].strip():  # a short cut for the usual row
                yield row[0]
                continue
            cells = []
            for value in row:
                is_number = type(value) in (int, bool) or (type(value) is float and value == value)  # NaN is missing
                cell = str(value) if is_number else _as_text_or_list(value, "Row", number, name)
                if isinstance(cell, list) and not self.are_ids and _are_sentences(cell):
                    cell = "\n\n".join(cell)
                is_filled = cell.strip() if isinstance(cell, str) else cell
                if cell is not None and is_filled:
                    cells.append(cell)
            if not cells:
                self.stats.empty_rows += 1
            elif all(isinstance(cell, str) for cell in cells) and not self.are_ids:
                yield "\n\n".join(map(str, cells))
            else:
                yield from cells

    def _from_path(self, path: Path) -> Iterator[Document]:
        """Yield the documents of a file or an archive, unless it has been read under another name."""
        if path != STANDARD_INPUT and os.path.isfile(path):
            status = path.stat()
            identity = (status.st_dev, status.st_ino)
            if status.st_ino and identity in self._opened_files:  # some file systems give every file the inode 0
                self.stats.duplicate_files += 1
                return
            self._opened_files.add(identity)
        for name, chunks in open_contents(path):
            yield from self._from_file(name, chunks, self.encoding, path)

    def _from_file(
        self, name: str, chunks: Iterator[bytes], encoding: str | None, path: Path | None = None
    ) -> Iterator[Document]:
        """Tell from a file's first bytes whether it is Parquet or text, and yield its documents."""
        first_chunk = next(chunks, b"")
        chunks = chain([first_chunk], chunks) if first_chunk else iter(())
        if holds_vectors(first_chunk, may_be_table=bool(self._columns)):
            self.stats.vector_files.append(os.path.basename(name))
            return
        if not first_chunk.startswith(tables.PARQUET_MAGIC):
            yield from self._from_text_file(name, decode(name, chunks, encoding, self.encoding_errors))
            return
        self.stats.tables += 1
        # Parquet is read from its end. One that is piped or compressed must therefore be held in memory.
        content = path if path and _begins_with(path, first_chunk[:4]) else b"".join(chunks)
        yield from self._from_rows(name, tables.parquet_rows(name, content, self._columns))

    def _from_text_file(self, name: str, parts: Iterator[str]) -> Iterator[Document]:
        """Tell from a file's head whether it is a table, sequences of items or prose, and yield its documents."""
        head = _take_head(parts)
        if self.are_ids and not self._columns:
            head = items.without_preamble(head)
        is_markup = not self.are_ids and not self._columns and markup.find_declared_markup(head)
        is_plain = is_markup or (self.plain and not self._columns)
        rows = None if is_plain else tables.text_rows(name, head, parts, self._columns, are_ids=self.are_ids)
        if rows is not None:
            self.stats.tables += 1
            yield from self._from_rows(name, rows)
        else:
            yield from self._from_lines(TextFile(name, chain([head], parts)), head)

    def _from_range(self, part: FileRange) -> Iterator[Document]:
        """Yield the documents of a range of a file, which is read as the whole file's head decides."""
        head = self.head_of(part.path)
        parts = decode(part.name, part.chunks(), part.encoding(self.encoding), self.encoding_errors)
        if self.are_ids:
            head = items.without_preamble(head)
            parts = chain([items.without_preamble(_take_head(parts)) if part.start == 0 else ""], parts)
        yield from self._from_lines(TextFile(part.name, parts, head, is_first=part.start == 0), head)

    def head_of(self, path: Path) -> str:
        """Return the start of an uncompressed file's text, which decides how all of it is read."""
        name = name_of(path)
        with open_plain(path) as file:
            return _take_head(decode(name, read_stream(name, file), self.encoding, self.encoding_errors))

    def markup_of(self, head: str) -> markup.Markup | None:
        """Return the markup that is to be stripped from a file that begins so and is no table."""
        if self.plain or self.are_ids:
            return None
        return markup.find_declared_markup(head) or markup.find_tags_in_file(head)

    def _from_lines(self, file: TextFile, head: str) -> Iterator[Document]:
        """Yield the documents of a file that is no table, given the start of its text."""
        if not self.plain and not self.are_ids:
            _refuse_list_of_files(file.name, head)
        self.stats.files += file.is_first
        separator = self.separator_of(head) if self.are_ids else " "  # the tokenizer splits at spaces anyway
        if separator != " ":
            yield from (items.split_items(line, separator) for line in lines_of(file.name, file.parts))
        elif kind := self.markup_of(head):
            if file.is_first:
                self.stats.markup.append((kind, os.path.basename(file.name)))
            stripped_head = "".join(markup.strip_file(kind, [file.head]))
            yield file._replace(parts=markup.strip_file(kind, file.parts), head=stripped_head)
        else:
            yield file

    def _finish_texts(self, place: str, batches: Iterator[TextBatch | TokenBatch]) -> Iterator[TextBatch | TokenBatch]:
        """Split the texts of one column or list into items, or else strip their markup."""
        if self.are_ids:
            return self._split_into_items(batches)
        return batches if self.plain else self._without_markup(place, batches)

    def _without_markup(
        self, place: str, batches: Iterator[TextBatch | TokenBatch]
    ) -> Iterator[TextBatch | TokenBatch]:
        """Strip from all the texts the markup that the first batch of them shows."""
        is_decided = False
        kind = None
        for batch in batches:
            if isinstance(batch, TextBatch) and not is_decided:
                is_decided = True
                kind = markup.find_markup_in_texts(batch.texts)
                self.stats.markup += [(kind, place)] if kind else []
            if isinstance(batch, TextBatch) and kind:
                batch = TextBatch(markup.strip_texts(kind, batch.texts), batch.rows)
            yield batch

    def separator_of(self, head: str) -> str:
        """Return what stands between the items of a file that begins so, and record it."""
        return self._choose_separator(items.without_preamble(head).split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES])

    def _choose_separator(self, lines: Sequence[str]) -> str:
        """Return what stands between the items of these lines, and record it."""
        separator = items.find_separator(lines)
        self.stats.item_separators.add(items.SEPARATOR_NAMES[separator])
        return separator

    def _split_into_items(self, batches: Iterator[TextBatch | TokenBatch]) -> Iterator[TextBatch | TokenBatch]:
        """With `are_ids`, turn each text into a list of items. They have one separator, which the first ones show."""
        separator = None
        for batch in batches:
            if self.are_ids and isinstance(batch, TextBatch):
                separator = separator or self._choose_separator(batch.texts[:_SAMPLE_LINES])
                yield TokenBatch([items.split_items(text, separator) for text in batch.texts], batch.rows)
            else:
                yield batch


def _take_head(parts: Iterator[str]) -> str:
    """Return the first parts of a text, joined: enough for every decision that is made on it."""
    head = ""
    for part in parts:
        head += part
        if len(head) > _HEAD_CHARACTERS:
            break
    return head


def _refuse_list_of_files(name: str, head: str) -> None:
    """Raise if a file's first lines are the names of files."""
    lines = head[:4000].split("\n")
    listed_file = find_listed_file(lines if len(head) <= 4000 else lines[:-1])
    if listed_file:
        raise InputError(
            f"{name} looks like a list of file names, such as {listed_file!r}, and not like text. "
            "Name the files themselves, or their folder without this list."
        )


def _with_first(group: tuple[type, Iterator[Any]]) -> tuple[Any, Iterator[Any]]:
    """Return the first element of one of `groupby`'s groups, and all of its elements."""
    _, run = group
    first = next(run)
    return first, chain([first], run)


def _refuse_file_names(batches: Iterator[TextBatch | TokenBatch]) -> Iterator[TextBatch | TokenBatch]:
    """Pass the batches on, unless the first texts are the names of files."""
    for number, batch in enumerate(batches):
        if number == 0 and isinstance(batch, TextBatch) and (listed_file := find_listed_file(batch.texts)):
            raise InputError(
                f"The corpus is a list of file names, such as {listed_file!r}, but a string in a list is a text. "
                "To read the files, pass Paths: [pathlib.Path(name) for name in names]."
            )
        yield batch


def _as_text_or_list(value: Any, noun: str, number: int, name: str) -> str | list[Any] | None:
    """Return a string or a plain list, or None for a missing value. An error says "`noun` `number` of `name`"."""
    if isinstance(value, str):
        return value
    if hasattr(value, "as_py"):  # a scalar of Arrow's
        return _as_text_or_list(value.as_py(), noun, number, name)
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray | Mapping):
        return value.tolist() if hasattr(value, "tolist") else list(value)
    if is_missing(value):
        return None
    raise InputError(
        f"{noun} {number:,} of {name} is {value!r:.60}, of type {type(value).__name__}. Each must be a text, a "
        "list of tokens or a Path: decode bytes, and reach into an object with a column such as 'review.text'."
    )


def _are_sentences(cell: list[Any]) -> bool:
    """Return whether a list in a cell holds sentences, and not tokens: most have a space or end as Chinese ones do."""
    if not all(isinstance(text, str) for text in cell):
        return False
    sentences = sum(" " in text or (len(text) > 3 and text.endswith(("。", "！", "？"))) for text in cell)
    return 2 * sentences > len(cell)


def _begins_with(path: Path, start: bytes) -> bool:
    """Return whether the file itself begins with these bytes, and not just what it unpacks to."""
    if not os.path.isfile(path):
        return False
    with path.open("rb") as file:
        return file.read(len(start)) == start


def _elements_of(source: Source) -> Iterator[Any]:
    """Return the source as an iterator of paths, open files, data frames, rows, texts or token lists."""
    if isinstance(source, str | os.PathLike):
        return iter(find_files(source))
    if isinstance(source, io.IOBase | FileRange) or is_frame(source):
        return iter([source])
    if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping):
        raise SettingsError(
            "A corpus is a file, a folder, a table, or an iterable of Paths, texts or token lists, "
            f"not a {type(source).__name__}."
        )
    if isinstance(source, Set):
        source = sorted(source, key=str)  # a set's order changes between runs
    return elements.iterate(source)
