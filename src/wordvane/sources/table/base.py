"""What every table offers, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Any, Literal, NamedTuple

from wordvane.errors import InputError
from wordvane.sources.table.cells import as_number
from wordvane.sources.table.conditions import RowFilter, Where
from wordvane.sources.table.headings import Column, find_heading, has_role
from wordvane.sources.table.quoting import Dialect

SAMPLE_ROWS = 1_000  # from which a table's layout and the kinds of its columns are told
BATCH_CHARACTERS = 1 << 20  # about as many are in a batch

_MAX_BATCH_ROWS = 8_192
_MAX_LISTED_COLUMNS = 30  # in an error


class Row(NamedTuple):
    """A row's cells, and its number from 1: that of its first line, of its row in a sheet, or of its record."""

    number: int
    cells: list[Any]


class Batch(NamedTuple):
    """Some consecutive rows, by column.

    Attributes:
        numbers: Each row's number from 1. Titles, the header and blank rows do not count, but rows that were not
            chosen do.
        columns: The cells of each column that was asked for.
        kept: Those of each further column to keep, by the name that it was given by.
        are_tokens: From `text_batches`, whether each of `columns` holds token lists, and not texts.
    """

    numbers: Sequence[int]
    columns: list[list[Any]]
    kept: dict[str, list[Any]]
    are_tokens: tuple[bool, ...] = ()


class Table(ABC):
    """An open table, whose layout has been decided.

    Attributes:
        name: What messages call it.
        format: Its kind.
        delimiter: What parts the cells of a text file, if anything does. A space stands for any run of spaces.
        header: The names of its columns, or none.
        width: The number of its columns.
        notes: What a summary should say beside the `description`. Reading may add to them.
    """

    format: Literal["delimited", "json", "parquet", "sheet", "memory"]
    delimiter: str | None = None
    header: list[str]
    width: int
    _keeps_every_row = False

    def __init__(self, name: str) -> None:
        self.name = name
        self.notes: list[str] = []
        self._text_columns: Sequence[Column] = ()  # those that `batches` was asked for, apart from `keep` and `where`

    @property
    @abstractmethod
    def sample(self) -> list[list[Any]]:
        """The first rows below the header, without those of another width."""

    @property
    @abstractmethod
    def description(self) -> str:
        """What the table was taken for, such as "CSV with semicolons and a header"."""

    @abstractmethod
    def rows(self, everything: bool = False) -> Iterator[Row]:
        """Yield the rows, of any width. `everything` adds titles, the header, and blank rows, which have no cells."""

    @abstractmethod
    def _read_columns(self, columns: Sequence[Column]) -> Iterator[list[list[Any]]]:
        """Yield the cells of those columns, for some rows at a time. Raise `_no_column` for one that is not there."""

    def keep_every_row(self) -> None:
        """From now on, give the rows that other programs see, so that results line up with theirs.

        Those include a row of empty cells, a repeated header, and what looks like a title where there is no header.
        """
        self._keeps_every_row = True

    def is_evident(self, are_ids: bool = False) -> bool:
        """Return whether this is surely a table, and not prose; or with `are_ids`, not lines of sequences."""
        return True

    @property
    def dialect(self) -> Dialect | None:
        """How the cells of delimited text are written; None for other tables, or until some quotes have shown it."""
        return None

    def lines(self) -> Iterator[str]:
        """Yield all the lines of delimited text as they stand, without their line feeds."""
        raise InputError(f"{self.name} is {self.description}, and not lines of text.")

    def over(self, parts: Iterable[str]) -> "Table":
        """Return the same table over another part of its file's text, which begins at a row and has no header."""
        raise InputError(f"{self.name} is {self.description}, which cannot be read in parts.")

    def find(self, column: Column) -> int | None:
        """Return a column's index, or None. A string such as "2" is a number only if no column has it for a name."""
        is_text_file = self.format in ("delimited", "sheet")  # elsewhere a heading may itself be a number
        index = None if isinstance(column, int) and is_text_file else find_heading(self.name, column, self.header)
        has_numbers = is_text_file or not any(map(str.isdecimal, self.header))
        if index is None and has_numbers and str(column).isdecimal() and 1 <= int(column) <= self.width:
            return int(column) - 1
        return index

    def sample_cells(self, column: Column) -> list[Any]:
        """Return a column's cells in the first rows; none if there is no such column."""
        index = self.find(column)
        return [] if index is None else [row[index] for row in self.sample]

    def find_role(self, role: str) -> int | None:
        """Return the index of the first column whose heading is a usual one for that role, or None."""
        return next((index for index, heading in enumerate(self.header) if has_role(heading, role)), None)

    def batches(
        self, columns: Sequence[Column], *, keep: Sequence[Column] = (), where: Where | RowFilter | None = None
    ) -> Iterator[Batch]:
        """Yield the cells of some columns, as they are, for many rows at a time.

        Args:
            columns: The columns to read.
            keep: Further ones, for `Batch.kept`.
            where: The rows to choose. A `RowFilter` may serve several tables, so its `check` is left to the caller.

        Raises:
            InputError: If a column is not there or none is named, a row is malformed, or `where` matches nothing.
        """
        row_filter = where if isinstance(where, RowFilter) else RowFilter(where)
        columns = columns or self._columns_by_default()
        self._text_columns = columns
        needed = list(dict.fromkeys([*columns, *keep, *row_filter.columns]))
        next_number = 1
        for cells_by_column in self._read_columns(needed):
            cells = dict(zip(needed, cells_by_column, strict=True))
            numbers: Sequence[int] = range(next_number, next_number + len(cells_by_column[0]))
            next_number += len(numbers)
            if row_filter:
                chosen = row_filter.choose(cells)
                numbers = list(compress(numbers, chosen))
                cells = {column: list(compress(cells[column], chosen)) for column in {*columns, *keep}}
            if numbers:
                kept = {str(column): cells[column] for column in keep}
                yield Batch(numbers, [cells[column] for column in columns], kept)
        if row_filter is not where:
            row_filter.check()

    def _columns_by_default(self) -> Sequence[Column]:
        """Return the columns to read if none is named. Most tables have none, since their syntax is no prose."""
        raise InputError(f"{self.name} is a table ({self.description}), not plain text. {self.advice_on_text()}")

    def _indexes_of(self, columns: Sequence[Column]) -> list[int]:
        """Return the index of each column, or raise if one is not there."""
        indexes = [self.find(column) for column in columns]
        if None in indexes:
            raise self._no_column([column for column, index in zip(columns, indexes, strict=True) if index is None])
        return [index for index in indexes if index is not None]

    def _no_column(self, missing: Sequence[Column]) -> InputError:
        """Return the error for columns that were asked for in vain."""
        is_text = any(column in self._text_columns for column in missing)
        advice = self.advice_on_text() if is_text else self._list_of_columns()
        return InputError(f"{self.name} has no column {' and '.join(map(repr, missing))}. {advice}")

    def advice_on_text(self) -> str:
        """Return sentences that suggest the likeliest column of text, and list all columns."""
        lengths: dict[Column, int] = {}  # of the texts in the sample, by the path that leads to them
        for index in range(self.width):
            heading = self.header[index] if self.header and self.header[index] else index + 1
            for row in self.sample:
                for path, length in _text_lengths(heading, row[index]):
                    lengths[path] = lengths.get(path, 0) + length
        likeliest = max(filter(lengths.get, lengths), key=lengths.__getitem__, default=None)
        example = f", such as `column={likeliest!r}`" if likeliest else ""
        return f"Name the column that holds the text{example}. {self._list_of_columns()}"

    def advice_on_sequences(self) -> str:
        """Return sentences on which column to name for sequences of items. A log has none to suggest."""
        return (
            "Name the `column` that has a whole sequence in each cell. If each row is one event, group the log by user "
            f"first. {self._list_of_columns()}"
        )

    def _list_of_columns(self) -> str:
        if not self.width:
            return "It is empty."
        if not self.header:
            return f"It has no header, so its columns have numbers from 1 to {self.width}."
        listed = ", ".join(repr(heading[:30]) for heading in self.header[:_MAX_LISTED_COLUMNS])
        more = f" and {self.width - _MAX_LISTED_COLUMNS:,} more" if self.width > _MAX_LISTED_COLUMNS else ""
        return f"Its columns are {listed}{more}."


def _text_lengths(path: Column, cell: Any) -> Iterator[tuple[Column, int]]:
    """Yield the length of each string in a cell, after the dotted path that leads to it."""
    if isinstance(cell, str):
        yield path, 0 if as_number(cell[:40]) is not None else len(cell)
    elif isinstance(cell, dict):
        for key, value in cell.items():
            yield from _text_lengths(f"{path}.{key}", value)
    elif isinstance(cell, list):
        for element in cell:
            yield from _text_lengths(path, element)


def rows_per_batch(sample: Sequence[Any]) -> int:
    """Return how many rows like those of the sample make a batch."""
    some_rows = sample[:: len(sample) // 20 + 1]
    characters = sum(len(str(row)) for row in some_rows)
    return max(1, min(_MAX_BATCH_ROWS, BATCH_CHARACTERS * len(some_rows) // max(characters, 1)))
