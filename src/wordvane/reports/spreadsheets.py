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
from wordvane._util.hints import hints_keywords
from wordvane.errors import OutputError, SettingsError
from wordvane.sources.small_tables import FORMULA

Cell = str | float | None

# Excel's limits
_MAX_ROWS = 1_048_576
_MAX_COLUMNS = 16_384
_MAX_CELL_LENGTH = 32_767  # in UTF-16 code units, of which an emoji takes two
_MIN_ROUNDED = 10**15  # it keeps 15 digits of a number
_MIN_SCIENTIFIC = 10**11  # from here on it shows 1E+11, unless the cell has a format

_FORMULA = re.compile(FORMULA)
_MAX_COLUMN_WIDTH = 90  # in characters
_ROWS_FOR_WIDTH = 1000  # a column is made wide enough for so many of the first rows
_FIRST_WIDE_CHARACTER = "\u2e80"  # the CJK blocks start here, and their characters are twice as wide


def _to_cell(value: object) -> Cell:
    """Return a value as text that can be encoded, a plain int or finite float, or None."""
    if value is None or type(value) is int or (type(value) is str and value.isascii()):
        return value
    if not isinstance(value, float):  # this spares floats the tests for abstract classes, which are slow
        if isinstance(value, str | bool) or not isinstance(value, Real):
            return str(value).encode("utf-8", "backslashreplace").decode()
        if isinstance(value, Integral):  # a float would round a 64-bit id
            return int(value)
    number = float(value)
    if not math.isfinite(number):
        return str(number)
    return int(number) if number.is_integer() and abs(number) < _MIN_ROUNDED else number


def _to_csv_cell(value: object) -> Cell:
    """Return what `_to_cell` does, with an apostrophe before a text that a spreadsheet would run as a formula."""
    if type(value) is str and value.isalnum():  # as most words are, in any script
        return value
    cell = _to_cell(value)
    return f"'{cell}" if type(cell) is str and _FORMULA.match(cell) else cell


def _write_csv(path: Path, rows: list[Sequence[object]]) -> None:
    """Write CSV with a byte-order mark, without which Excel would not read it as UTF-8."""
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("\ufeff")  # the codec utf-8-sig would, but runs Python code for every row
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_to_csv_cell, row) for row in rows)


def _workbook_class() -> Any:
    """Return XlsxWriter's Workbook, or raise the error that says how to install it."""
    try:
        from xlsxwriter import Workbook
    except ImportError:
        raise missing_extra("tables", "Writing .xlsx (unlike .csv) needs XlsxWriter") from None
    return Workbook


def _require_fit(path: PathLike, rows: list[list[Cell]]) -> None:
    """Raise if a sheet cannot hold the table. XlsxWriter would silently drop or cut the rest."""

    def too_large(reason: str) -> OutputError:
        return OutputError(f"Cannot write {path}: {reason}. Write .csv, which has no such limit.")

    if len(rows) > _MAX_ROWS:
        raise too_large(f"a sheet holds {_MAX_ROWS:,} rows, and this table has {len(rows):,} with its header")
    columns = max(map(len, rows))
    if columns > _MAX_COLUMNS:
        raise too_large(f"a sheet holds {_MAX_COLUMNS:,} columns, and this table has {columns:,}")
    for y, row in enumerate(rows, 1):
        for x, cell in enumerate(row, 1):
            length = len(cell.encode("utf-16-le")) // 2 if isinstance(cell, str) else 0
            if length > _MAX_CELL_LENGTH:
                raise too_large(
                    f"a sheet holds {_MAX_CELL_LENGTH:,} characters in a cell, "
                    f"and row {y:,}, column {x:,} has {length:,}"
                )


def _long_ids_as_text(rows: list[list[Cell]]) -> list[list[Cell]]:
    """Turn a column's integers into text if Excel would round any of them, so that all sort and match alike."""
    columns = {x for row in rows for x, cell in enumerate(row) if isinstance(cell, int) and abs(cell) >= _MIN_ROUNDED}
    if not columns:
        return rows
    return [
        [str(cell) if x in columns and isinstance(cell, int) else cell for x, cell in enumerate(row)] for row in rows
    ]


def _width(cell: Cell) -> int:
    """Return about how many characters of Latin text a cell is as wide as."""
    return sum(2 if character >= _FIRST_WIDE_CHARACTER else 1 for character in str(cell))


def _write_xlsx(path: Path, rows: list[list[Cell]]) -> None:
    """Write a workbook of one sheet, whose first row is bold and stays in view."""
    content = io.BytesIO()
    with _workbook_class()(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        text_format = book.add_format({"num_format": "@", "bold": False})
        heading_format = book.add_format({"num_format": "@", "bold": True})
        all_digits_format = book.add_format({"num_format": "0"})
        for y, row in enumerate(rows):
            for x, cell in enumerate(row):
                if isinstance(cell, str) and cell.startswith("<r>"):
                    # XlsxWriter would pass this on as markup. In parts, it is escaped.
                    sheet.write_rich_string(y, x, cell[:1], cell[1:2], cell[2:], text_format)
                elif isinstance(cell, str):
                    sheet.write_string(y, x, cell, heading_format if y == 0 else text_format)
                elif isinstance(cell, int) and abs(cell) >= _MIN_SCIENTIFIC:
                    sheet.write_number(y, x, cell, all_digits_format)
                elif cell is not None:
                    sheet.write_number(y, x, cell)
        for x, column in enumerate(zip(*rows[:_ROWS_FOR_WIDTH], strict=False)):
            sheet.set_column(x, x, min(_MAX_COLUMN_WIDTH, 2 + max(map(_width, column))))
        sheet.freeze_panes(1, 0)
    path.write_bytes(content.getvalue())


def check_table(path: PathLike) -> None:
    """Raise if no table can be written under this name."""
    ending = ending_of(path)
    if ending == ".xlsx":
        _workbook_class()
    elif ending != ".csv":
        raise SettingsError(f"A table is written as .xlsx or .csv, so {str(path)!r} must end in one of those.")


@hints_keywords
def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table that a spreadsheet opens as it was meant: no word becomes a formula, a date or a number.

    Integers keep every digit. Excel keeps only 15, so in .xlsx a column with a longer one is written as text.

    Args:
        path: The file to write, ending in .xlsx or .csv. An existing file is replaced.
        header: The columns' names.
        rows: The cells. Numbers stay numbers, None is an empty cell, and all else is written as text.

    Raises:
        SettingsError: The name has another ending.
        WordvaneError: The name ends in .xlsx, and the extra [tables] is not installed.
        OutputError: The file cannot be written, or the table is too large for an .xlsx sheet.

    Example:
        >>> model = wv.Embeddings(["cat", "dog", "apple"], [[1, 0], [1, 1], [0, 1]])
        >>> wv.write_table("neighbours.csv", ["Word", "Cosine"], model.most_similar("cat"))
        >>> wv.read_words("neighbours.csv")
        ['dog', 'apple']
    """
    check_table(path)
    all_rows = [header, *rows]
    if ending_of(path) == ".csv":
        with replacing(path) as draft:
            _write_csv(draft, all_rows)
        return
    cells = [list(map(_to_cell, row)) for row in all_rows]
    _require_fit(path, cells)
    with replacing(path) as draft:
        _write_xlsx(draft, _long_ids_as_text(cells))
