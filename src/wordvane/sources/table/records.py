"""Tables whose rows are dictionaries or lists: JSON, and such rows in memory."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice, repeat
from typing import Any

from wordvane.errors import InputError, SettingsError
from wordvane.sources.table.base import BATCH_CHARACTERS, SAMPLE_ROWS, Row, Table, rows_per_batch
from wordvane.sources.table.cells import is_list
from wordvane.sources.table.headings import Column, follow_path
from wordvane.sources.table.json_layouts import find_key_of_rows, find_layout
from wordvane.sources.table.json_values import array_start, parse_values

_MAX_HEADINGS = 1_000  # that are gathered from the sample


def _take_sample(batches: Iterator[list[Any]]) -> tuple[list[Any], Iterator[list[Any]]]:
    """Return the first records, and all the batches again. It looks at two at most, so that long rows take no more."""
    first_batches = list(islice(batches, 1))
    if first_batches and len(first_batches[0]) < SAMPLE_ROWS:
        first_batches += islice(batches, 1)
    return list(islice(chain.from_iterable(first_batches), SAMPLE_ROWS)), chain(first_batches, batches)


def _look_up(records: list[Any], keys: Sequence[Any]) -> list[Any]:
    """Return what exact keys lead to through plain dictionaries, else None. Most rows need no more than this."""
    cells = records
    for key in keys:
        if set(map(type, cells)) == {dict}:
            cells = list(map(dict.get, cells, repeat(key)))
        else:
            cells = [cell.get(key) if type(cell) is dict else None for cell in cells]
    return cells


class _RecordTable(Table):
    """Records, each of which is a mapping, a list of cells, or with no column named a document."""

    def _open(self, read: Callable[[], Iterator[list[Any]]]) -> None:
        """Take the sample. `read` returns the records from the start, in batches."""
        self._read = read
        self._prefix = ""  # the key of the list of rows, with which a column's path may begin
        self._records, self._unread = _take_sample(read())
        self._is_read = False
        mappings = [record for record in self._records if isinstance(record, Mapping)]
        self._keys = list(dict.fromkeys(chain.from_iterable(mappings)))[:_MAX_HEADINGS]
        self.header = list(map(str, self._keys))
        self.width = len(self._keys) or max(map(len, map(self._cells_of, self._records)), default=1)

    def _batches_of_records(self) -> Iterator[list[Any]]:
        batches = self._read() if self._is_read else self._unread
        self._is_read = True
        return batches

    def _cells_of(self, record: Any) -> list[Any]:
        if isinstance(record, Mapping):
            return list(map(record.get, self._keys))
        return list(record) if is_list(record) else [record]

    @property
    def sample(self) -> list[list[Any]]:
        """The first rows. A cell that an object lacks is None."""
        return [cells for cells in map(self._cells_of, self._records) if len(cells) == self.width]

    def rows(self, everything: bool = False) -> Iterator[Row]:
        """Yield the rows. A mapping gives its cells in the order of the header."""
        records = chain.from_iterable(self._batches_of_records())
        return (Row(number, self._cells_of(record)) for number, record in enumerate(records, 1))

    def sample_cells(self, column: Column) -> list[Any]:
        """Return a column's cells in the first rows that have it."""
        key = self._key_of(column)
        cells = []
        for record in self._records:
            with suppress(KeyError):
                cells.append(self._cell_of(record, column, key))
        return cells

    def _key_of(self, column: Column) -> Any:
        """Return a column's own key in the sample, under which nearly all records will have it; or None."""
        index = self.find(column) if self.header and column != "" else None
        return None if index is None else self._keys[index]

    def _columns_by_default(self) -> Sequence[Column]:
        """Return the empty path, which leads to the record itself, if the records are texts or token lists."""
        return super()._columns_by_default() if self.header else [""]

    def _read_columns(self, columns: Sequence[Column]) -> Iterator[list[list[Any]]]:
        """Yield the cells of those columns. A row may lack a column, but not all rows."""
        never_found = set(columns)
        keys = list(map(self._key_of, columns))
        for records in self._batches_of_records():
            batch = []
            for column, key in zip(columns, keys, strict=True):
                cells = _look_up(records, str(column).split(".") if key is None else [key])
                unfound = [row for row, cell in enumerate(cells) if cell is None]
                if key is not None or len(unfound) < len(cells):
                    never_found.discard(column)
                for row in unfound:
                    try:
                        cells[row] = self._cell_of(records[row], column, key)
                    except KeyError:
                        continue
                    never_found.discard(column)
                batch.append(cells)
            yield batch
        if never_found and self._records:
            raise self._no_column([column for column in columns if column in never_found])

    def _cell_of(self, record: Any, column: Column, key: Any) -> Any:
        """Return a record's cell, or raise KeyError. `key` is the column's in the sample, or None."""
        if column == "" or record is None:
            return record
        if isinstance(record, Mapping):
            if key in record:
                return record[key]
            return follow_path(self.name, record, str(column).removeprefix(self._prefix))
        if is_list(record) and str(column).isdecimal() and 1 <= int(column) <= len(record):
            return record[int(column) - 1]
        if is_list(record) and len(record) and isinstance(record[0], Mapping):
            return follow_path(self.name, record, str(column))
        error_class = SettingsError if self.format == "memory" else InputError
        raise error_class(
            f"{self.name} has no column {column!r}: `column` applies to tables, and by number to rows that are lists. "
            f"This is {record!r:.60}."
        )


class MemoryRecords(_RecordTable):
    """Dictionaries or lists from an iterable."""

    format = "memory"

    def __init__(self, name: str, records: Iterable[Any]) -> None:
        super().__init__(name)

        def read() -> Iterator[list[Any]]:
            # A generator may hand out one object again and again.
            copies = iter(records) if isinstance(records, Sequence) else map(copy.copy, records)
            batch = list(islice(copies, SAMPLE_ROWS // 2))
            size = rows_per_batch(batch)
            while batch:
                yield batch
                batch = list(islice(copies, size))

        self._open(read)

    @property
    def description(self) -> str:
        """What the table was taken for."""
        return "a list of rows"


class JsonTable(_RecordTable):
    """JSON Lines, an array, or an object that holds the rows. See `text_table` for the arguments."""

    format = "json"

    def __init__(self, name: str, head: str, rest: Iterable[str], columns: Sequence[Column]) -> None:
        super().__init__(name)
        self._start = array_start(head)

        def read_values() -> Iterator[list[Any]]:
            first_end = self._start + BATCH_CHARACTERS
            starts = range(first_end, len(head), BATCH_CHARACTERS)
            parts = chain((head[start : start + BATCH_CHARACTERS] for start in starts), rest)
            return parse_values(name, head[:first_end], parts, self._start)

        values, first_reading = _take_sample(read_values())
        self._is_one_object = len(values) == 1 and isinstance(values[0], dict) and not self._start
        self._key_of_rows = None
        self._unwrap = find_layout(name, values[0], columns) if self._is_one_object else None
        if self._unwrap is None:
            self._key_of_rows = find_key_of_rows(name, values, columns, is_one_object=self._is_one_object)
            self._unwrap = None if self._key_of_rows is None else self._rows_under_key

        readings = chain([first_reading], iter(read_values, None))
        self._open(lambda: self._rows_of(next(readings)))
        self._prefix = f"{self._key_of_rows}." if self._key_of_rows else ""

    def _rows_under_key(self, value: Any) -> list[Any]:
        try:
            rows = follow_path(self.name, value, self._key_of_rows or "")
        except KeyError:
            return [value]
        return rows if isinstance(rows, list) else [value]

    def _rows_of(self, batches: Iterator[list[Any]]) -> Iterator[list[Any]]:
        """Yield the rows that the values are, or that they hold."""
        for values in batches:
            if self._unwrap is None:
                yield values
                continue
            rows = list(chain.from_iterable(map(self._unwrap, values)))
            size = rows_per_batch(rows)
            yield from (rows[start : start + size] for start in range(0, len(rows), size))

    @property
    def description(self) -> str:
        """The kind of JSON, and where its rows are."""
        kind = "a JSON array" if self._start else "a JSON object" if self._is_one_object else "JSON Lines"
        if self._key_of_rows is not None:
            return f"{kind} with its rows under {self._key_of_rows!r}"
        return f"{kind} that holds a whole table" if self._unwrap else kind

    def over(self, parts: Iterable[str]) -> Table:
        """Return the same table over another part of its file's text, which begins at a line."""
        if self._start:
            return super().over(parts)
        table = copy.copy(self)
        table._read = lambda: self._rows_of(parse_values(self.name, "", iter(parts), 0))
        table._is_read = True
        return table
