"""Excel's .xlsx files."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordvane._util.extras import missing_extra
from wordvane.sources.files import reading_errors
from wordvane.sources.table.base import SAMPLE_ROWS, Row, Table, rows_per_batch
from wordvane.sources.table.cells import spell
from wordvane.sources.table.grid import Grid, find_grid, find_named_grid
from wordvane.sources.table.headings import Column

if TYPE_CHECKING:
    from zipfile import ZipFile


def is_workbook(archive: "ZipFile") -> bool:
    """Return whether a zip archive is an .xlsx file."""
    return "xl/workbook.xml" in archive.namelist()


def sheet_table(name: str, content: Path | bytes, *, columns: Sequence[Column] = ()) -> Table:
    """Open an .xlsx file, by its path or its bytes: the sheet with `columns` nearest its top, else the first filled."""
    return _SheetTable(name, content, columns)


def _rows_of(sheet: Any) -> Iterator[Row]:
    """Yield a sheet's rows as strings, without the empty cells at their ends."""
    sheet.reset_dimensions()  # some programs record a wrong size, at which openpyxl would stop
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [spell(value).replace("_x000D_", "") for value in values]  # Excel's escape for the CR of a CRLF
        while cells and not cells[-1].strip():
            cells.pop()
        yield Row(number, cells)


def _padded(row: Row, width: int) -> Row:
    return Row(row.number, row.cells + [""] * (width - len(row.cells)))


class _SheetTable(Table):
    """One sheet of a workbook. Its cells are strings, as they would be in CSV."""

    format = "sheet"

    def __init__(self, name: str, content: Path | bytes, columns: Sequence[Column]) -> None:
        super().__init__(name)
        self._content = content
        grids: dict[str, Grid] = {}  # by the sheet's title
        with self._open() as book:
            # A hidden sheet comes last.
            for sheet in sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible"):
                rows = list(islice((row for row in _rows_of(sheet) if row.cells), SAMPLE_ROWS))
                if rows:
                    width = max(len(row.cells) for row in rows)
                    rows = [_padded(row, width) for row in rows]
                    grids[sheet.title] = find_named_grid(rows, columns) or find_grid(rows)
        # A codebook lists the names too, but further down than the sheet that they head.
        named = [title for title, grid in grids.items() if grid.is_named]
        self._title = min(named, key=lambda title: len(grids[title].titles), default=next(iter(grids), None))
        if named and self._title:  # of sheets with one header, the first is read, even if it alone has a title
            header = grids[self._title].header
            self._title = next(title for title in named if grids[title].header == header)
        self._grid = grids.pop(self._title) if self._title else Grid([])
        if grids:
            others = ", ".join(map(repr, grids))
            self.notes.append(f"Of {name}, only the sheet {self._title!r} was read, and not {others}.")
        self.header = self._grid.header
        self.width = self._grid.width

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            import openpyxl
        except ImportError:
            raise missing_extra("tables", "Reading .xlsx (unlike .csv) needs openpyxl") from None
        # Given a path, openpyxl would go by its ending.
        with (
            reading_errors(self.name),
            io.BytesIO(self._content) if isinstance(self._content, bytes) else self._content.open("rb") as file,
        ):
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of styles, which do not matter here
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            with closing(book):
                yield book

    @property
    def sample(self) -> list[list[Any]]:
        """The first rows below the header."""
        return self._grid.body if self._title else []

    @property
    def description(self) -> str:
        """The sheet's title, and its header."""
        return f"the sheet {self._title!r}, with {self._grid.describe_header()}" if self._title else "an empty workbook"

    def keep_every_row(self) -> None:
        """From now on, give the rows that other programs see."""
        super().keep_every_row()
        self._grid.take_titles_for_data()

    def rows(self, everything: bool = False) -> Iterator[Row]:
        """Yield the rows. `everything` adds titles, the header, and blank rows, which have no cells."""
        if self._title is None:
            return
        first_number = self._grid.first_number + bool(self.header) if self.header or self._grid.skips_titles else 1
        next_number = first_number
        with self._open() as book:
            for row in _rows_of(book[self._title]):
                if everything or (row.number >= first_number and row.cells):
                    if (
                        self._keeps_every_row and not everything
                    ):  # the blank rows above it. Those at the end are no rows
                        yield from (Row(number, [""] * self.width) for number in range(next_number, row.number))
                    next_number = row.number + 1
                    yield _padded(row, self.width) if row.cells else row

    def _read_columns(self, columns: Sequence[Column]) -> Iterator[list[list[Any]]]:
        if self._title is None:
            return
        indexes = self._indexes_of(columns)
        size = rows_per_batch(self.sample)
        rows = self.rows()
        while batch := list(islice(rows, size)):
            yield [[row.cells[index] for row in batch] for index in indexes]
