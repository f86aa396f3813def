"""Tables that are stored by column: Parquet, data frames, and dictionaries of columns."""

import sys
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from wordvane.errors import SettingsError
from wordvane.sources.parquet_files import open_parquet
from wordvane.sources.table.base import SAMPLE_ROWS, Row, Table, rows_per_batch
from wordvane.sources.table.headings import Column, follow_path, split_path

_PROBE_ROWS = 16  # from which the size of a batch is told


def is_frame(value: Any) -> bool:
    """Return whether the value is a table of pandas, Polars, Arrow or Hugging Face, without importing any of them."""
    return hasattr(value, "columns") or hasattr(value, "column_names")


def parquet_table(name: str, content: Path | bytes) -> Table:
    """Open a Parquet file, by its path or its bytes."""
    return _ParquetTable(name, content)


class _ColumnarTable(Table):
    """A table with a header, of which any columns can be read without the others."""

    @abstractmethod
    def _slices(self, indexes: Sequence[int], size: int) -> Iterator[list[list[Any]]]:
        """Yield the cells of those columns as Python's values, for up to `size` rows at a time."""

    def _first_rows(self, indexes: Sequence[int], count: int) -> list[list[Any]]:
        return list(map(list, zip(*next(self._slices(indexes, count), []), strict=True)))

    def _batch_size(self, indexes: Sequence[int]) -> int:
        return rows_per_batch(self._first_rows(indexes, _PROBE_ROWS))

    def _start_of(self, column: Column) -> tuple[int, str] | None:
        """Return the index at which a column's path starts, and the rest of the path; or None."""
        index = self.find(column)
        return split_path(self.name, column, self.header) if index is None else (index, "")

    def sample_cells(self, column: Column) -> list[Any]:
        """Return a column's cells in the first rows; none if there is no such column."""
        start = self._start_of(column) if column != "" else None
        if start is None:
            return []
        index, path = start
        cells = [cell for (cell,) in self._first_rows([index], min(SAMPLE_ROWS, self._batch_size([index])))]
        self._follow(cells, path)
        return cells

    @cached_property
    def sample(self) -> list[list[Any]]:
        """The first rows."""
        return self._first_rows(range(self.width), min(SAMPLE_ROWS, self._batch_size(range(self.width))))

    def rows(self, everything: bool = False) -> Iterator[Row]:
        """Yield the rows."""
        slices = self._slices(range(self.width), SAMPLE_ROWS)
        rows = chain.from_iterable(zip(*columns, strict=True) for columns in slices)
        return (Row(number, list(cells)) for number, cells in enumerate(rows, 1))

    def _read_columns(self, columns: Sequence[Column]) -> Iterator[list[list[Any]]]:
        starts = {column: start for column in columns if (start := self._start_of(column))}
        if len(starts) < len(columns):
            raise self._no_column([column for column in columns if column not in starts])

        indexes = [index for index, _ in starts.values()]
        size = self._batch_size(indexes)
        paths = {column: path for column, (_, path) in starts.items() if path}
        never_found = set(paths)
        has_rows = False
        for batch in self._slices(indexes, size):
            has_rows = True
            for column, cells in zip(columns, batch, strict=True):
                if column in paths and self._follow(cells, paths[column]):
                    never_found.discard(column)
            yield batch
        if never_found and has_rows:
            raise self._no_column([column for column in columns if column in never_found])

    def _follow(self, cells: list[Any], path: str) -> bool:
        """Replace each cell by what the path leads to within it, or by None. Return whether it led anywhere."""
        is_found = False
        for row, cell in enumerate(cells):
            try:
                cells[row] = follow_path(self.name, cell, path)
                is_found = True
            except KeyError:
                cells[row] = None
        return is_found


class _ParquetTable(_ColumnarTable):
    """A Parquet file."""

    format = "parquet"

    def __init__(self, name: str, content: Path | bytes) -> None:
        super().__init__(name)
        self._content = content
        with open_parquet(self.name, self._content) as file:
            self.header = list(file.schema_arrow.names)
        self.width = len(self.header)

    @property
    def description(self) -> str:
        """The format."""
        return "Parquet"

    def _slices(self, indexes: Sequence[int], size: int) -> Iterator[list[list[Any]]]:
        labels = [self.header[index] for index in indexes]
        with open_parquet(self.name, self._content) as file:
            for chunk in file.iter_batches(size, columns=list(dict.fromkeys(labels)), use_threads=False):
                yield [_as_list(chunk.column(label)) for label in labels]


class FrameTable(_ColumnarTable):
    """A table of pandas, Polars, Arrow or Hugging Face, or a mapping from headings to equally long columns."""

    format = "memory"

    def __init__(self, name: str, frame: Any) -> None:
        super().__init__(name)
        self._frame = frame
        if isinstance(frame, Mapping):
            self._labels = list(frame)
            self._length = _common_length(name, frame)
        else:
            self._labels = list(frame.column_names if hasattr(frame, "column_names") else frame.columns)
            self._length = len(frame)
        self.header = list(map(str, self._labels))
        self.width = len(self.header)

    @property
    def description(self) -> str:
        """What the table was taken for."""
        return "a dictionary of columns" if isinstance(self._frame, Mapping) else "a data frame"

    def _slices(self, indexes: Sequence[int], size: int) -> Iterator[list[list[Any]]]:
        if hasattr(self._frame, "iloc"):  # pandas, whose labels may recur
            columns = [self._frame.iloc[:, index] for index in indexes]
        else:
            columns = [self._frame[self._labels[index]] for index in indexes]
        by_position = [getattr(column, "iloc", column) for column in columns]
        for start in range(0, self._length, size):
            yield [_as_list(column[start : start + size]) for column in by_position]


def _common_length(name: str, columns: Mapping[Any, Any]) -> int:
    """Return the length of a mapping's columns, or raise if they are no columns of one table."""
    if any(map(is_frame, columns.values())):
        raise SettingsError(
            f"{name} holds several tables: {', '.join(map(repr, columns))}. Pass one, or a list of them."
        )
    lengths = set()
    for cells in columns.values():
        is_column = hasattr(cells, "__len__") and not isinstance(cells, str | bytes | Mapping | set)
        lengths.add(len(cells) if is_column else -1)
    if len(lengths) != 1 or -1 in lengths:
        raise SettingsError(f"{name} is a dictionary, so its values must be columns: lists that are equally long.")
    return lengths.pop()


def _as_list(cells: Any) -> list[Any]:
    """Return a new list of Python's values, from a column of any library."""
    if hasattr(cells, "to_pylist"):
        # `to_numpy` is a little quicker, but not by the time that it would take to import pandas.
        if str(cells.type) in ("string", "large_string") and "pandas" in sys.modules:
            cells = cells.to_numpy(zero_copy_only=False)  # which makes the strings in one loop, and None for a null
        else:
            return list(cells.to_pylist())
    for method in ("tolist", "to_list"):
        if hasattr(cells, method):
            return list(getattr(cells, method)())
    return list(cells)
