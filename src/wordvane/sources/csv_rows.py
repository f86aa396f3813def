"""Python's CSV reader, for cells of any length.

The csv module has one limit on a cell's length for the whole process. It is raised only while a long row is parsed.
"""

import csv
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from wordvane._util.process_state import SharedChange

MAX_ROW_LENGTH = 100_000_000  # characters
_DEFAULT_CELL_LIMIT = 131_072  # the csv module's own


@contextmanager
def _raise_cell_limit() -> Iterator[None]:
    """Allow cells of up to `MAX_ROW_LENGTH` for the length of the block."""
    previous_limit = csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_LENGTH))
    try:
        yield
    finally:
        csv.field_size_limit(previous_limit)


_LONG_CELLS = SharedChange(_raise_cell_limit)


def csv_row(line: str, **dialect: Any) -> list[str]:
    """Return the cells of a row that is one line. It is quicker than `csv_rows`, and otherwise the same."""
    if len(line) <= min(csv.field_size_limit(), _DEFAULT_CELL_LIMIT):
        return next(csv.reader([line], **dialect))
    with _LONG_CELLS.in_force():
        return next(csv.reader([line], **dialect))


def csv_rows(lines: Iterable[str], **dialect: Any) -> Iterator[tuple[list[str], int]]:
    """Yield each row's cells, and how many lines have been read by its end. `dialect` is as for `csv.reader`."""
    limit = min(csv.field_size_limit(), _DEFAULT_CELL_LIMIT)  # a higher one may be another thread's, and end any time
    row_length = 0  # of the present row, so far

    def watch_length(long_row: ExitStack) -> Iterator[str]:
        """Pass the lines on, and raise the limit when a row outgrows it."""
        nonlocal row_length
        for line in lines:
            if row_length <= limit < row_length + len(line):
                long_row.enter_context(_LONG_CELLS.in_force())
            row_length += len(line)
            yield line

    with ExitStack() as long_row:
        reader = csv.reader(watch_length(long_row), **dialect)
        for cells in reader:
            if row_length > limit:
                long_row.close()
            row_length = 0
            yield cells, reader.line_num
