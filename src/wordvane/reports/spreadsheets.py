"""`wordvane.write_table`: results as .xlsx, or as CSV that Excel opens right. Text stays text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from wordvane._io.endings import ending_of
from wordvane._io.outputs import PathLike, replacing
from wordvane._util.extras import missing_extra
from wordvane.errors import OutputError, SettingsError
from wordvane.sources.word_lists import FORMULA

Cell = str | float | None

# Excel's limits
_MOST_ROWS = 1_048_576
_MOST_COLUMNS = 16_384
_LONGEST_CELL = 32_767  # in UTF-16 code units, of which an emoji takes two
_FIRST_ROUNDED = 10**15  # it keeps 15 digits of a number
_FIRST_SCIENTIFIC = 10**11  # from here on it shows 1E+11, unless the cell has a format

_WIDEST = 90  # characters in a column


def _cell(value: object) -> Cell:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value).encode("utf-8", "backslashreplace").decode()
    if isinstance(value, Integral):  # a float would round a 64-bit id
        return int(value)
    number = float(value)
    if not math.isfinite(number):
        return str(number)
    return int(number) if number.is_integer() and abs(number) < _FIRST_ROUNDED else number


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


def _require_fit(path: PathLike, rows: list[list[Cell]]) -> None:
    """XlsxWriter would drop or cut, without a word, whatever a sheet cannot hold."""

    def refuse(found: str) -> OutputError:
        return OutputError(f"Cannot write {path}: {found}. Write .csv, which has no such limit.")

    if len(rows) > _MOST_ROWS:
        raise refuse(f"a sheet holds {_MOST_ROWS:,} rows, and this table has {len(rows):,} with its header")
    if (columns := max(map(len, rows))) > _MOST_COLUMNS:
        raise refuse(f"a sheet holds {_MOST_COLUMNS:,} columns, and this table has {columns:,}")
    for y, row in enumerate(rows, 1):
        for x, cell in enumerate(row, 1):
            if isinstance(cell, str) and (length := len(cell.encode("utf-16-le")) // 2) > _LONGEST_CELL:
                raise refuse(
                    f"a sheet holds {_LONGEST_CELL:,} characters in a cell, and row {y:,}, column {x:,} has {length:,}"
                )


def _long_ids_as_text(rows: list[list[Cell]]) -> list[list[Cell]]:
    """Where Excel would round one integer of a column, all become text, so that the column sorts and matches alike."""
    columns = {x for row in rows for x, cell in enumerate(row) if isinstance(cell, int) and abs(cell) >= _FIRST_ROUNDED}
    if not columns:
        return rows
    return [
        [str(cell) if x in columns and isinstance(cell, int) else cell for x, cell in enumerate(row)] for row in rows
    ]


def _write_xlsx(path: Path, rows: list[list[Cell]]) -> None:
    content = io.BytesIO()
    with _workbook_class()(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        text, heading = (book.add_format({"num_format": "@", "bold": bold}) for bold in (False, True))
        all_digits = book.add_format({"num_format": "0"})
        for y, row in enumerate(rows):
            for x, cell in enumerate(row):
                if isinstance(cell, str) and cell.startswith("<r>"):  # XlsxWriter would pass it on as markup
                    sheet.write_rich_string(y, x, cell[:1], cell[1:2], cell[2:], text)
                elif isinstance(cell, str):
                    sheet.write_string(y, x, cell, text if y else heading)
                elif isinstance(cell, int) and abs(cell) >= _FIRST_SCIENTIFIC:
                    sheet.write_number(y, x, cell, all_digits)
                elif cell is not None:
                    sheet.write_number(y, x, cell)
        for x, column in enumerate(zip(*rows[:1000], strict=False)):
            widths = (len(str(cell)) + sum(character > "\u2e7f" for character in str(cell)) for cell in column)
            sheet.set_column(x, x, min(_WIDEST, 2 + max(widths)))
        sheet.freeze_panes(1, 0)
    path.write_bytes(content.getvalue())


def check_table(path: PathLike) -> None:
    """Raise now if no table can be written under this name."""
    if (ending := ending_of(path)) == ".xlsx":
        _workbook_class()
    elif ending != ".csv":
        raise SettingsError(f"A table is written as .xlsx or .csv, so {str(path)!r} must end in one of those.")


def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write .xlsx or .csv, as the name says. Numbers are numbers, None is an empty cell, and all else is text.

    Integers keep every digit. Excel keeps only 15, so in .xlsx a column with a longer one is written as text.
    """
    check_table(path)
    cells = [list(map(_cell, row)) for row in (header, *rows)]
    if ending_of(path) == ".csv":
        with replacing(path) as draft:
            _write_csv(draft, cells)
        return
    _require_fit(path, cells)
    with replacing(path) as draft:
        _write_xlsx(draft, _long_ids_as_text(cells))
