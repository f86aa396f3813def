"""`wordvane.write_table`: results as .xlsx, or as CSV that Excel opens right. Text stays text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

from wordvane.errors import OutputError, SettingsError
from wordvane.extras import missing_extra
from wordvane.outputs import PathLike, as_path, replacing
from wordvane.text.word_lists import FORMULA

Cell = str | float | None

_MOST_ROWS, _LONGEST_CELL = 1_048_576, 32_767  # Excel's limits
_WIDEST = 90  # characters in a column


def _cell(value: object) -> Cell:
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        return str(number) if not math.isfinite(number) else int(number) if number.is_integer() else number
    return None if value is None else str(value).encode("utf-8", "backslashreplace").decode()


def _write_csv(path: Path, rows: list[list[Cell]]) -> None:
    """Excel needs the byte-order mark to read UTF-8. An apostrophe in front keeps a text from being a formula."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(
            [f"'{cell}" if isinstance(cell, str) and re.match(FORMULA, cell) else cell for cell in row] for row in rows
        )


def _workbook_class() -> Any:
    try:
        from xlsxwriter import Workbook
    except ImportError:
        raise missing_extra("tables", "Writing .xlsx (unlike .csv) needs XlsxWriter") from None
    return Workbook


def _write_xlsx(path: Path, rows: list[list[Cell]]) -> None:
    if len(rows) > _MOST_ROWS or any(
        isinstance(cell, str) and len(cell) > _LONGEST_CELL for row in rows for cell in row
    ):
        raise OutputError(f"A sheet holds {_MOST_ROWS:,} rows, and {_LONGEST_CELL:,} characters in a cell. Write .csv.")
    content = io.BytesIO()
    with _workbook_class()(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        text, heading = (book.add_format({"num_format": "@", "bold": bold}) for bold in (False, True))
        for y, row in enumerate(rows):
            for x, cell in enumerate(row):
                if isinstance(cell, str) and cell.startswith("<r>"):  # XlsxWriter would pass it on as markup
                    sheet.write_rich_string(y, x, cell[:1], cell[1:2], cell[2:], text)
                elif isinstance(cell, str):
                    sheet.write_string(y, x, cell, text if y else heading)
                elif cell is not None:
                    sheet.write_number(y, x, cell)
        for x, column in enumerate(zip(*rows[:1000], strict=False)):
            widths = (len(str(cell)) + sum(character > "\u2e7f" for character in str(cell)) for cell in column)
            sheet.set_column(x, x, min(_WIDEST, 2 + max(widths)))
        sheet.freeze_panes(1, 0)
    path.write_bytes(content.getvalue())


def check_table(path: PathLike) -> None:
    """Raise now if no table can be written under this name."""
    if (ending := as_path(path).suffix.lower()) == ".xlsx":
        _workbook_class()
    elif ending != ".csv":
        raise SettingsError(f"A table is written as .xlsx or .csv, so {str(path)!r} must end in one of those.")


def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write .xlsx or .csv, as the name says. Numbers are numbers, None is an empty cell, and all else is text."""
    check_table(path)
    cells = [list(map(_cell, row)) for row in (header, *rows)]
    with replacing(path) as draft:
        (_write_csv if as_path(path).suffix.lower() == ".csv" else _write_xlsx)(draft, cells)
