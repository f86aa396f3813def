"""One stream of documents from whatever a user gives as a corpus."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass, field
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from wordvane._io.outputs import PathLike
from wordvane._util.validation import require_choice
from wordvane.errors import InputError, SettingsError
from wordvane.sources import elements, items, markup
from wordvane.sources.batches import Batch, Document, TextBatch, TextFile, TokenBatch, documents_of
from wordvane.sources.decoding import decode, find_encoding
from wordvane.sources.file_names import refuse_file_names, refuse_list_of_files
from wordvane.sources.file_ranges import FileRange
from wordvane.sources.files import (
    STANDARD_INPUT,
    begins_like_zip,
    find_files,
    open_contents,
    read_stream,
    read_workbook,
)
from wordvane.sources.reading_stats import ReadingStats
from wordvane.sources.row_documents import TextConverter, row_batches
from wordvane.sources.table import (
    Column,
    RowFilter,
    Table,
    Where,
    as_columns,
    is_frame,
    is_parquet,
    memory_table,
    parquet_table,
    sheet_table,
    text_batches,
    text_table,
)
from wordvane.sources.vector_files import belongs_to_vectors, holds_vectors, is_table_of_vectors
from wordvane.text.layout import BLOCK_SIZE

Source = PathLike | Iterable[Any]

_HEAD_CHARACTERS = BLOCK_SIZE  # from which a file's kind is told
_UNNAMED = "The corpus"  # what errors call a source that is no file


@dataclass
class DocumentReader:
    """Opens sources, and yields their documents. Most attributes are arguments of `Corpus.read`.

    Attributes:
        encoding: That of files without a byte-order mark.
        encoding_errors: `strict` or `replace`.
        column: The column, or columns, of a table that hold the text.
        plain: Markup is kept, and without `column` no text file is taken for a table.
        are_ids: A line or a text is a sequence of items' ids, and not prose.
        stats: What has been met and decided so far.
        where: Which rows of a table to read.
        keep_columns: The columns whose cells go with each document.
        is_part: The source is only a part of a corpus, so it may lack any text, and any row that `where` chooses.
    """

    encoding: str | None = None
    encoding_errors: str = "strict"
    column: Column | Sequence[Column] | None = None
    plain: bool = False
    are_ids: bool = False
    stats: ReadingStats = field(default_factory=ReadingStats)
    _: KW_ONLY
    where: Where | None = None
    keep_columns: Column | Sequence[Column] | None = None
    is_part: bool = False

    def __post_init__(self) -> None:
        require_choice("encoding_errors", self.encoding_errors, ("strict", "replace"))
        find_encoding(self.encoding)  # to refuse an unknown one before anything is read
        self._columns = as_columns(self.column)
        self._kept_columns = as_columns(self.keep_columns, "keep_columns")
        self._row_filter = RowFilter(self.where)
        self._opened_files: set[tuple[int, int]] = set()  # by device and inode

    def batches(self, source: Source) -> Iterator[Batch]:
        """Yield the source's documents in batches, in order. A `TextFile` must be read before the next is asked for."""
        items.refuse_sparse_matrix(source)
        if elements.is_id_matrix(source) and not self._columns:
            self._require_no_table_options(_UNNAMED)
            yield from elements.matrix_batches(source)  # type: ignore[arg-type]
            return

        if isinstance(source, Mapping) and self._columns:  # a list of cells for each column
            yield from self._from_table(memory_table(_UNNAMED, source, columns=self._columns))
            self._finish(has_listed_documents=False)
            return

        batcher = self._new_batcher()
        must_copy = not isinstance(source, list | tuple)
        runs = map(_with_first, groupby(_elements_of(source), type))  # so that each run is looked at, not each element
        for kind, group in groupby(runs, lambda run: self._kind_of(run[0])):
            if kind == "documents":
                values = chain.from_iterable(elements.as_plain_values(*run, must_copy=must_copy) for run in group)
                yield from self._from_list(batcher.batches(values))
                continue
            members = chain.from_iterable(run for _, run in group)
            if kind == "rows":
                yield from self._from_table(memory_table(_UNNAMED, members, columns=self._columns))
            else:
                yield from chain.from_iterable(map(self._from_container, members))
        self.stats.empty_rows += batcher.missing
        self._finish(has_listed_documents=batcher.count > 0)

    def documents(self, source: Source) -> Iterator[Document]:
        """Yield the source's documents one by one. A `TextFile` must be read before the next is asked for."""
        return documents_of(self.batches(source))

    def _new_batcher(self) -> elements.ElementBatcher:
        """Return what gathers the texts and token lists of an iterable."""
        return elements.ElementBatcher()

    def _finish(self, *, has_listed_documents: bool) -> None:
        """Record and check what shows only once the whole source has been read."""
        stats = self.stats
        stats.rows_tested = self._row_filter.rows_seen
        stats.rows_chosen = self._row_filter.rows_chosen
        stats.table_notes += self._row_filter.notes
        if not self.is_part:
            self._row_filter.check()
            if not has_listed_documents:
                require_documents(stats)

    def _kind_of(self, element: Any) -> str:
        """Return whether elements like this one are "containers" of documents, a table's "rows", or "documents"."""
        if isinstance(element, os.PathLike | FileRange | io.IOBase) or is_frame(element):
            return "containers"
        return "rows" if self._columns or isinstance(element, Mapping) else "documents"

    def _require_no_table_options(self, name: str) -> None:
        """Raise if rows were to be chosen, or columns kept, of a source that is not read as a table."""
        if self._row_filter or self._kept_columns:
            option = "`where`" if self._row_filter else "`keep_columns`"
            raise InputError(
                f"{name} is not read as a table, so {option} does not apply to it. Leave that out; or if it is a "
                "table, name the `column` that holds the text."
            )

    def _from_list(self, batches: Iterator[TextBatch | TokenBatch]) -> Iterator[Batch]:
        """Yield texts and token lists that were given in Python. The texts are treated as a table's column is."""
        self._require_no_table_options(_UNNAMED)
        converter = TextConverter((), are_ids=self.are_ids, plain=self.plain)
        for number, batch in enumerate(batches):
            if isinstance(batch, TokenBatch):
                yield batch
                continue
            if number == 0:
                refuse_file_names(batch.texts)
            converted = converter.convert(batch.texts)
            yield TokenBatch(converted, batch.rows) if self.are_ids else TextBatch(converted, batch.rows)
        converter.record(self.stats, "the texts")

    def _from_container(self, element: Any) -> Iterable[Batch]:
        """Return the documents of a path, a range of a file, an open file or a data frame."""
        if isinstance(element, os.PathLike):
            return chain.from_iterable(map(self._from_path, find_files(element)))
        if isinstance(element, FileRange):
            return self._from_range(element)
        if isinstance(element, io.IOBase):
            name = str(getattr(element, "name", "The open file"))
            encoding = "utf-8" if isinstance(element, io.TextIOBase) else self.encoding  # see `read_stream`
            return self._from_file(name, read_stream(name, element), encoding)
        return self._from_table(memory_table(_UNNAMED, element, columns=self._columns))

    def _from_table(self, table: Table, part: FileRange | None = None) -> Iterator[Batch]:
        """Yield the documents of a table's chosen rows. `part` is the range of its file that it is over, if any."""
        converters = self._converters_for(table)
        where = self._row_filter
        for batch in text_batches(table, self._columns, keep=self._kept_columns, where=where, are_ids=self.are_ids):
            yield from row_batches(batch, converters, self.stats)
        self._record_table(table, converters, part)

    def _converters_for(self, table: Table) -> list[TextConverter]:
        """Return what strips the markup of each column of text, or splits it into items."""
        return [
            TextConverter(_sample_of(table, column), are_ids=self.are_ids, plain=self.plain)
            for column in self._columns or [""]  # the empty path leads to a value of JSON itself
        ]

    def _record_table(self, table: Table, converters: list[TextConverter], part: FileRange | None) -> None:
        """Add to the statistics what was decided for a table that has been read."""
        self.stats.table_notes += table.notes
        if part and not part.is_first:
            return
        file_name = os.path.basename(part.path if part else table.name)
        if table.format != "memory":
            self.stats.tables += 1
            self.stats.table_layouts.append((table.description, file_name))
        places = [f"the column {column!r}" for column in self._columns] or [file_name]
        for converter, place in zip(converters, places, strict=True):
            converter.record(self.stats, place)

    def _from_path(self, path: Path) -> Iterator[Batch]:
        """Yield the documents of a file or an archive, unless it has been read under another name."""
        if not self._is_new_file(path):
            self.stats.duplicate_files += 1
            return
        if belongs_to_vectors(path):
            self.stats.vector_files.append(path.name)
            return
        for name, chunks in open_contents(path, whole_workbooks=True):
            yield from self._from_file(name, chunks, self.encoding, path)

    def _is_new_file(self, path: Path) -> bool:
        """Return whether a file is met for the first time, under any name, and remember it."""
        if path == STANDARD_INPUT or not os.path.isfile(path):
            return True
        status = path.stat()
        identity = (status.st_dev, status.st_ino)
        is_new = identity not in self._opened_files or not status.st_ino  # some file systems give all files inode 0
        self._opened_files.add(identity)
        return is_new

    def _from_file(
        self, name: str, chunks: Iterator[bytes], encoding: str | None, path: Path | None = None
    ) -> Iterator[Batch]:
        """Yield a file's documents. Its first bytes tell whether it is vectors, Parquet, a workbook or text."""
        first_chunk = next(chunks, b"")
        chunks = chain([first_chunk], chunks) if first_chunk else iter(())
        if holds_vectors(first_chunk, may_be_table=bool(self._columns)):
            self.stats.vector_files.append(os.path.basename(name))
        elif is_parquet(first_chunk):
            # Parquet is read from its end. One that is piped or compressed must therefore be held in memory.
            content = path if path and _begins_with(path, first_chunk[:4]) else b"".join(chunks)
            parquet = parquet_table(name, content)
            if is_table_of_vectors(parquet.header) and not (
                self._columns and all(map(parquet.sample_cells, self._columns))
            ):
                self.stats.vector_files.append(os.path.basename(name))
            else:
                yield from self._from_table(parquet)
        elif begins_like_zip(first_chunk):
            yield from self._from_table(sheet_table(name, read_workbook(name, chunks), columns=self._columns))
        else:
            parts = decode(name, chunks, encoding, self.encoding_errors)
            head = _take_head(parts)
            table = self.table_in(name, head, parts)
            yield from (
                self._from_table(table) if table else self._from_lines(TextFile(name, chain([head], parts)), head)
            )

    def _from_range(self, part: FileRange) -> Iterator[Batch]:
        """Yield the documents of a range of a file, which is read as the whole file's head decides."""
        head, rest = self.open_text(part.path)
        table = self.table_in(str(part.path), head, rest)
        parts = decode(part.name, part.chunks(), part.encoding(self.encoding), self.encoding_errors)
        if table:
            table = table.over(parts)
            table.name = part.name
            yield from self._from_table(table, part)
        else:
            yield from self._from_lines(TextFile(part.name, parts, head, part.is_first), head)

    def open_text(self, path: Path) -> tuple[str, Iterator[str]]:
        """Return the start of an uncompressed file's text, which decides how all of it is read, and the rest."""
        chunks = FileRange(path, 0, os.path.getsize(path)).chunks()
        parts = decode(str(path), chunks, self.encoding, self.encoding_errors)
        return _take_head(parts), parts

    def table_in(self, name: str, head: str, rest: Iterator[str]) -> Table | None:
        """Return the table that a text file is. If it is none, return None and leave `rest` untouched.

        Raises:
            InputError: If it is evidently a table, and no column was named.
        """
        if not head or head.isspace():
            return None
        if self._columns:
            return text_table(name, head, rest, columns=self._columns)
        if self.plain or (not self.are_ids and markup.find_declared_markup(head)):
            return None
        if self.are_ids:
            head = items.without_preamble(head)
            if items.LineSplitter.for_file(name, head).has_pandas_header:
                return None
        table = text_table(name, head, rest)
        if not table.is_evident(self.are_ids):
            return None
        if table.format == "json" and not table.header:  # its values are themselves texts or token lists
            return table
        advice = table.advice_on_sequences() if self.are_ids else table.advice_on_text()
        raise InputError(
            f"{name} is a table ({table.description}), not plain text. {advice} To read it as it is, pass `plain=True`."
        )

    def markup_of(self, head: str) -> markup.Markup | None:
        """Return the markup that is to be stripped from a file that begins so and is no table."""
        if self.plain or self.are_ids:
            return None
        return markup.find_declared_markup(head) or markup.find_tags_in_file(head)

    def _from_lines(self, file: TextFile, head: str) -> Iterator[Batch]:
        """Yield the documents of a text file that is no table, given the start of the whole file's text."""
        if head.strip():
            self._require_no_table_options(file.name)
        self.stats.files += file.is_first
        if self.are_ids:
            splitter = items.LineSplitter.for_file(file.name, head)
            splitter.record(self.stats)
            yield from splitter.read_file(file)
            return
        if not self.plain:
            refuse_list_of_files(file.name, head)
        if kind := self.markup_of(head):
            if file.is_first:
                self.stats.markup.append((kind, os.path.basename(file.name)))
            stripped_head = "".join(markup.strip_file(kind, [file.head]))
            file = file._replace(parts=self._stripped(kind, file), head=stripped_head)
        yield file

    def _stripped(self, kind: markup.Markup, file: TextFile) -> Iterator[str]:
        """Yield a file's text without its markup, and record it if nothing is left."""
        has_text = False
        for part in markup.strip_file(kind, file.parts):
            has_text = has_text or bool(part.strip())
            yield part
        if not has_text and not file.head:  # a range says nothing of its whole file
            self.stats.textless_files.append(os.path.basename(file.name))


def require_documents(stats: ReadingStats) -> None:
    """Raise an `InputError` if a whole corpus had only vectors, only markup, or no row that `where` chose."""
    if stats.vector_files and not (stats.files or stats.tables):
        raise InputError(
            f"{stats.vector_files[0]} is a model or a file of vectors, and not text. Name the text to be read."
        )
    if stats.textless_files and len(stats.textless_files) == stats.files and not stats.tables:
        raise InputError(
            f"{stats.textless_files[0]} has no text once its markup is stripped. If the text is in attributes, "
            "save those as a table; or pass `plain=True` to keep the markup."
        )
    if stats.rows_tested and not stats.rows_chosen:
        raise InputError(f"`where` chose none of the {stats.rows_tested:,} rows. Check its values against the table's.")


def _sample_of(table: Table, column: Column) -> list[str]:
    """Return a column's first texts, whatever rows are chosen, which may be none."""
    return [cell for cell in table.sample_cells(column) if isinstance(cell, str) and cell.strip()]


def _take_head(parts: Iterator[str]) -> str:
    """Return the first parts of a text, joined: enough for every decision that is made on it."""
    head = ""
    for part in parts:
        head += part
        if len(head) > _HEAD_CHARACTERS:
            break
    return head


def _with_first(group: tuple[type, Iterator[Any]]) -> tuple[Any, Iterator[Any]]:
    """Return the first element of one of `groupby`'s groups, and all of its elements."""
    _, run = group
    first = next(run)
    return first, chain([first], run)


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
    if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping) or getattr(source, "ndim", 1) == 0:
        raise SettingsError(
            "A corpus is a file, a folder, a table, or an iterable of Paths, texts or token lists, "
            f"not a {type(source).__name__}."
        )
    if isinstance(source, Set):
        source = sorted(source, key=str)  # a set's order changes between runs
    return elements.iterate(source)
