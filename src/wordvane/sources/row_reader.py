"""Any source as rows: exactly one text for each line, table row or element, in order, with its id.

Training may pass over whatever has no words. A vector for each row may not, or every later vector would belong to the
wrong row. So an empty or missing text is kept, and nothing that is guessed from a file changes the number of its rows.
Nor may a row's text depend on the other rows, so markup stays in lines and cells.
"""

import io
import os
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import chain, groupby
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from wordvane._util.validation import require_choice
from wordvane._util.wording import count
from wordvane.errors import InputError, SettingsError
from wordvane.sources import elements, items, markup
from wordvane.sources.batches import Batch, IdMatrix, Rows, TextBatch, TextFile, TokenBatch
from wordvane.sources.documents import DocumentReader, Source
from wordvane.sources.fasttext_labels import without_labels
from wordvane.sources.file_names import refuse_list_of_files
from wordvane.sources.file_ranges import FileRange
from wordvane.sources.files import count_members, find_files
from wordvane.sources.row_documents import TextConverter
from wordvane.sources.row_ids import IdReader, RowId
from wordvane.sources.table import Column, Table, Where, blocks_of, is_frame, text_batches
from wordvane.text import layout

RowUnit = Literal["line", "paragraph", "file"]

READING_OPTIONS = ("column", "where", "unit", "plain", "encoding", "encoding_errors")

_MAX_ROWS = 16_384  # in a batch, so that the vectors of many short texts take little memory
_FULL_BATCH = 1 << 19  # characters or tokens. Smaller batches, as of many small files, are put together
_MAX_LAYOUTS_LISTED = 3
_ID = "id"  # the cells of `Rows` under which ids travel


class RowBatch(NamedTuple):
    """Consecutive rows. Their texts are all strings, or all lists of tokens."""

    ids: Sequence[RowId]
    texts: list[Any]


def is_streamed(source: Any) -> bool:
    """Return whether a source holds files or tables, and not the texts themselves. A string is always a text."""
    if isinstance(source, list | tuple) and source:
        source = source[0]
    return isinstance(source, os.PathLike | io.IOBase) or is_frame(source)


class RowReader(DocumentReader):
    """Reads what training reads, and gives one text for each row.

    A row's id is its cell in `id_column`. Without one it is the row's number from 1, in which rows that `where` leaves
    out count too. Of several files, it is the file's name and that number, as in "a.txt:7"; with `unit="file"`, the
    name alone.

    Args:
        column: The column, or columns, of a table that hold the text. Those of one row are one text.
        where: Which rows of a table to read.
        unit: What a row of a text file is. An empty line is a row, but there are no empty paragraphs.
        plain: fastText's labels and the markup of paragraphs and files are kept, and without `column` no text file is
            taken for a table.
        encoding: That of files without a byte-order mark.
        encoding_errors: `strict` or `replace`.
        id_column: The column of a table that holds the ids.
        are_ids: A line or a cell is a sequence of items' ids, and not prose.
    """

    def __init__(
        self,
        *,
        column: Column | Sequence[Column] | None = None,
        where: Where | None = None,
        unit: RowUnit = "line",
        plain: bool = False,
        encoding: str | None = None,
        encoding_errors: str = "strict",
        id_column: Column | None = None,
        are_ids: bool = False,
    ) -> None:
        require_choice("unit", unit, get_args(RowUnit))
        super().__init__(encoding, encoding_errors, column, plain, are_ids, where=where, keep_columns=id_column)
        self.unit = unit
        self._has_several_files = False

    def read(self, source: Source) -> Iterator[RowBatch]:
        """Yield all the rows of a source, in order. Texts that are given in Python stay as they are.

        Raises:
            InputError: If a file cannot be read, a column is not there, or `where` chooses no row.
            SettingsError: If the source is of no known kind, or `unit` does not apply to it.
        """
        if isinstance(source, str):
            raise SettingsError("A string is a text. To read a file, pass a pathlib.Path.")
        self._has_several_files = _has_several_files(source)
        # Training would sort a set, and pass over the rows of an array that has no columns.
        if isinstance(source, Set) or (isinstance(source, np.ndarray) and not source.size):
            source = list(source)
        return _evenly(map(_as_row_batch, self.batches(source)))

    def notes(self) -> list[str]:
        """Return sentences on what was decided or left out, once the source has been read."""
        stats = self.stats
        names_by_layout = dict(reversed(stats.table_layouts))  # the first file of each
        notes = [f"{name} was read as {description}." for description, name in reversed(names_by_layout.items())]
        del notes[_MAX_LAYOUTS_LISTED:]
        if stats.rows_tested:
            notes.append(f"`where` chose {stats.rows_chosen:,} of {count(stats.rows_tested, 'row')}.")
        for kind, place in dict(reversed(stats.markup)).items():
            if self.unit == "line":
                advice = "Strip it first; or for whole pages, pass `unit='file'`."
                notes.append(f"Markup ({kind}) in {place} was taken as part of the texts. {advice}")
            else:
                notes.append(f"Markup ({kind}) was stripped from {place}. To keep it, pass `plain=True`.")
        if stats.fasttext_labels:
            notes.append(f"fastText's labels were left out of the texts: {stats.fasttext_labels:,}.")
        if stats.vector_files:
            notes.append(f"Files of vectors were left out: {len(stats.vector_files):,}, as {stats.vector_files[0]}.")
        if stats.hard_wrapped:
            notes.append("The lines look like wrapped prose. For a vector a paragraph, pass `unit='paragraph'`.")
        return list(dict.fromkeys(notes + stats.table_notes))

    def _is_new_file(self, path: Path) -> bool:
        """Take every file for new: one that is named twice has its rows twice."""
        return True

    def _new_batcher(self) -> elements.ElementBatcher:
        return elements.ElementBatcher(keeps_missing=True)

    def _require_no_table_options(self, name: str) -> None:
        if self._kept_columns:
            raise InputError(
                f"{name} is not read as a table, so it has no column of ids. Leave out `id`, and its rows are "
                "numbered; or if it is a table, name the `column` that holds the text."
            )
        super()._require_no_table_options(name)

    def _require_no_unit(self, name: str) -> None:
        if self.unit != "line":
            raise SettingsError(f"unit applies only to text files. {name} has rows, and each is one text.")

    def _from_list(self, batches: Iterator[TextBatch | TokenBatch]) -> Iterator[Batch]:
        self._require_no_table_options("The source")
        self._require_no_unit("The source")
        return batches

    def _from_table(self, table: Table, part: FileRange | None = None) -> Iterator[Batch]:
        """Yield a text for each of a table's chosen rows."""
        self._require_no_unit(table.name)
        table.keep_every_row()
        converters = self._converters_for(table)
        id_readers = {str(column): IdReader(table, column) for column in self._kept_columns}
        where = self._row_filter
        for batch in text_batches(table, self._columns, keep=self._kept_columns, where=where, are_ids=self.are_ids):
            columns = [
                cells if are_tokens else _texts_or_items(converter, cells)
                for cells, are_tokens, converter in zip(batch.columns, batch.are_tokens, converters, strict=True)
            ]
            rows = self._numbered(table.name, batch.numbers)
            for column, id_reader in id_readers.items():
                rows = Rows(batch.numbers, {_ID: id_reader.read(batch.kept[column])})
            yield _as_batch(_joined(columns), rows)
        self._record_table(table, converters, part)

    def _from_lines(self, file: TextFile, head: str) -> Iterator[Batch]:
        """Yield a text for each line or paragraph of a text file, or one for all of it."""
        if self._columns:  # with which only a blank file is not read as a table
            return
        if head.strip():
            self._require_no_table_options(file.name)
        if not self.plain and not self.are_ids:
            refuse_list_of_files(file.name, head)
        self.stats.files += 1
        number = 1
        for texts in self._sequences_of(file, head) if self.are_ids else self._texts_of(file, head):
            rows = self._numbered(file.name, range(number, number + len(texts)))
            number += len(texts)
            if texts:
                yield _as_batch(texts, rows)

    def _texts_of(self, file: TextFile, head: str) -> Iterator[list[Any]]:
        """Yield the texts of a file of prose, some at a time."""
        kind = self.markup_of(head)
        if kind == "HTML tags" and self.unit == "paragraph":  # which only the other paragraphs may have shown
            kind = None
        if kind:
            self.stats.markup.append((kind, os.path.basename(file.name)))
        if self.unit == "line":
            self.stats.hard_wrapped += self.stats.files == 1 and layout.is_hard_wrapped(head)
            for block in blocks_of(file.name, file.parts):
                yield _lines_of(self._without_labels(block))
            return

        parts = markup.strip_file(kind, file.parts) if kind else file.parts
        if self.unit == "file":
            yield [self._without_labels("".join(parts))]
            return
        blocks = layout.cut_into_blocks(file.name, parts, at_punctuation=True)
        paragraphs = (layout.join_lines(block, keep_paragraphs=True, mend_words=True) for block in blocks)
        for block in blocks_of(file.name, paragraphs):
            yield list(filter(None, map(str.strip, _lines_of(self._without_labels(block)))))

    def _sequences_of(self, file: TextFile, head: str) -> Iterator[list[Any]]:
        """Yield the items of each line of a file, for some lines at a time."""
        self._require_no_unit(file.name)
        splitter = items.LineSplitter.for_file(file.name, head)
        splitter.record(self.stats)
        parts = iter(file.parts)
        if splitter.has_pandas_header:
            parts = chain([items.without_preamble(next(parts)).partition("\n")[2]], parts)
        return (splitter.split(_lines_of(block)) for block in blocks_of(file.name, parts))

    def _without_labels(self, text: str) -> str:
        """Return the text without fastText's labels. A last line that was only a label stays a line."""
        return text if self.plain else without_labels(text, self.stats, replacement=" ")

    def _numbered(self, name: str, numbers: Sequence[int]) -> Rows:
        """Return a file's rows, with the ids that they have if no column gives any."""
        if self.unit == "file":
            return Rows(numbers, {_ID: [name]})
        if self._has_several_files and not self._kept_columns:
            return Rows(numbers, {_ID: [f"{name}:{number}" for number in numbers]})
        return Rows(numbers, {})


def _has_several_files(source: Source) -> bool:
    """Return whether the numbers of a source's rows could recur. A folder counts as several, whatever it holds."""
    if isinstance(source, list | tuple) and len(source) == 1:
        source = source[0]
    if isinstance(source, os.PathLike):
        return os.path.isdir(os.path.expanduser(source)) or count_members(find_files(source)[0]) > 1
    return isinstance(source, list | tuple) and is_streamed(source)


def _texts_or_items(converter: TextConverter, cells: list[str]) -> list[Any]:
    """Return cells as lists of items, or else as they are. Their markup is only looked for, to be named in a note."""
    converter.decide(cells)
    return converter.convert(cells) if converter.are_ids else cells


def _lines_of(block: str) -> list[str]:
    """Return the lines of a block that is not empty, without their line feeds."""
    lines = block.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def _joined(columns: list[list[Any]]) -> list[Any]:
    """Return each row's cells as one text; or as one list of tokens, if every column holds such lists."""
    if len(columns) == 1:
        return columns[0]
    if all(isinstance(cells[0], list) for cells in columns):
        return [list(chain.from_iterable(row)) for row in zip(*columns, strict=True)]
    texts = [[cell if isinstance(cell, str) else " ".join(map(str, cell)) for cell in cells] for cells in columns]
    return ["\n\n".join(filter(None, row)) for row in zip(*texts, strict=True)]


def _as_batch(texts: list[Any], rows: Rows) -> Batch:
    return TextBatch(texts, rows) if isinstance(texts[0], str) else TokenBatch(texts, rows)


def _as_row_batch(batch: Batch) -> RowBatch:
    assert not isinstance(batch, TextFile)
    texts = batch.ids.tolist() if isinstance(batch, IdMatrix) else batch[0]
    return RowBatch(batch.rows.cells.get(_ID, batch.rows.numbers), texts)


def _evenly(batches: Iterable[RowBatch]) -> Iterator[RowBatch]:
    """Yield the same rows in batches that are neither tiny nor of more than `_MAX_ROWS`."""
    for _, alike in groupby(batches, lambda batch: isinstance(batch.texts[0], str)):
        ids: list[RowId] = []
        texts: list[Any] = []
        size = 0
        for batch in alike:
            ids += batch.ids
            texts += batch.texts
            size += sum(map(len, batch.texts)) + len(batch.texts)
            if size >= _FULL_BATCH or len(texts) >= _MAX_ROWS:
                yield from _cut(ids, texts)
                ids = []
                texts = []
                size = 0
        yield from _cut(ids, texts)


def _cut(ids: list[RowId], texts: list[Any]) -> Iterator[RowBatch]:
    for start in range(0, len(texts), _MAX_ROWS):
        span = slice(start, start + _MAX_ROWS)
        yield RowBatch(ids[span], texts[span])
