"""Python's CSV reader, for cells of any length."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from wordvane._util.process_state import SharedChange

LONGEST_ROW = 100_000_000  # characters
_USUAL_LIMIT = 131_072  # the csv module's own, on a cell


@contextmanager
def _raised_limit() -> Iterator[None]:
    before = csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    try:
        yield
    finally:
        csv.field_size_limit(before)


_LONG_CELLS = SharedChange(_raised_limit)


def csv_row(line: str, **dialect: Any) -> list[str]:
    """The cells of a row that is one line. It is quicker than `csv_rows`, which it is like in all else."""
    if len(line) <= min(csv.field_size_limit(), _USUAL_LIMIT):
        return next(csv.reader([line], **dialect))
    with _LONG_CELLS.in_force():
        return next(csv.reader([line], **dialect))


def csv_rows(lines: Iterable[str], **dialect: Any) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and how many lines have been read by its end. `dialect` is as for `csv.reader`.

    The csv module has one limit on a cell for the whole process. It is raised only while a long row is being parsed.
    """
    limit = min(csv.field_size_limit(), _USUAL_LIMIT)
    size = 0  # of the present row, so far

    def measured(long_row: ExitStack) -> Iterator[str]:
        nonlocal size
        for line in lines:
            if size <= limit < size + len(line):
                long_row.enter_context(_LONG_CELLS.in_force())
            size += len(line)
            yield line

    with ExitStack() as long_row:
        reader = csv.reader(measured(long_row), **dialect)
        for cells in reader:
            if size > limit:
                long_row.close()
            size = 0
            yield cells, reader.line_num
