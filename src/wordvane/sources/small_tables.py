"""What the readers of word lists, dictionaries and evaluation sets share: a table whole, as rows of text."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from wordvane._io.outputs import PathLike
from wordvane._util.choices import report_choice
from wordvane._util.wording import count
from wordvane.sources.r_tables import RTable, as_r_table
from wordvane.sources.table import DELIMITER_NAMES, Row, Table, as_number, has_role, read_table
from wordvane.sources.table.cells import spell

MAX_TITLE_ROWS = 30  # above a header
FORMULA = r"\s*[-+=@＝＋－＠]|[\t\r]"  # what a spreadsheet takes for the start of a formula

_FORMULA_GUARD = re.compile(f"^'(?={FORMULA})")  # the apostrophe that `write_table` puts before such a word
_FORMAT_NAMES = {"json": "JSON", "parquet": "Parquet", "sheet": "a sheet", "memory": "a table"}
_MIN_ROWS_FOR_CATEGORIES = 8  # among fewer, a value may recur by chance


def read_small_table(path: PathLike, encoding: str | None, **options: Any) -> Table:
    """Open a file as `read_table` does with those options, or as a table of R's if it is one."""
    table = read_table(path, encoding, **options)
    return as_r_table(table) or table


def has_records(table: Table) -> bool:
    """Return whether the format names the columns itself, as JSON and Parquet do, so that no row is a header."""
    return table.format not in ("delimited", "sheet")


def as_text(cell: Any) -> str:
    """Return a cell of any format as text, without the spaces around it."""
    return spell(cell).strip()


def without_guard(word: str) -> str:
    """Remove the apostrophe that keeps a spreadsheet from running a word as a formula."""
    return _FORMULA_GUARD.sub("", word) if word.startswith("'") else word


def only_object(table: Table) -> dict[str, Any]:
    """Return the object that a file of JSON is, with all its keys; an empty one if the file is anything else."""
    if table.format != "json" or not table.header or len(table.sample) != 1:
        return {}
    (record,) = next(table.batches([""])).columns[0]  # the empty path leads to the record itself
    return dict(record)


def is_code_fence(cells: Sequence[str]) -> bool:
    """Return whether a row is one of the lines that enclose a table copied from Markdown."""
    return cells[0].startswith("```") and not any(cells[1:])


def text_rows(table: Table) -> list[Row]:
    """Return all rows that are not blank, titles and the header too. The header of records is row 0."""
    rows = [Row(0, list(table.header))] if has_records(table) and table.header else []
    for number, raw_cells in table.rows(everything=True):
        cells = list(map(as_text, raw_cells))
        if any(cells) and not is_code_fence(cells):
            rows.append(Row(number, cells))
    return rows


def split_at_header(
    table: Table, rows: list[Row], is_header: Callable[[list[str]], object]
) -> tuple[list[str], list[Row]]:
    """Return the header and the rows below it; or no header, and all rows.

    Only the caller knows the headings of its kind of file, so `is_header` is asked about the rows down to the first
    that the table takes for data.
    """
    if has_records(table):
        return (rows[0].cells, rows[1:]) if table.header else ([], rows)
    first_data_row = next(iter(table.rows()), None)
    for index, (number, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
        if is_header(cells):
            return take_header(rows[index:], is_header)
        if first_data_row is not None and number >= first_data_row.number:
            break
    return [], rows


def is_default_header(cells: Sequence[str], rows: Sequence[Row]) -> bool:
    """Return whether a row is the first, and is what R or pandas writes above columns that have no names of their own.

    That is V1, V2 and so on, or 0, 1 and so on above words; or any names, after an empty cell above the row numbers.
    """
    if len(rows) < 2 or len(cells) < 2 or cells != rows[0].cells:
        return False
    below = [row.cells for row in rows if row.cells != cells]
    if not cells[0] and all(cells[1:]) and all(row[0].isdecimal() for row in below):
        return True
    names = list(cells if cells[0] else cells[1:])
    if names == [f"V{number}" for number in range(1, len(names) + 1)]:
        return True
    has_words = any(as_number(cell) is None for cell in rows[1].cells)
    return has_words and names == list(map(str, range(len(names))))


def take_header(rows: list[Row], is_header: Callable[[list[str]], object]) -> tuple[list[str], list[Row]]:
    """Return the header with which the rows begin, and the rows below it.

    It is the second row if the first only names groups of columns. Where it recurs, as in files that were joined end to
    end, it is left out.
    """
    header = rows[0].cells
    body = rows[1:]
    if body and not any(map(has_role, header)) and any(map(has_role, body[0].cells)) and is_header(body[0].cells):
        header = body.pop(0).cells
    return header, [row for row in body if row.cells != header]


def column_of(rows: Sequence[Row], index: int) -> list[str]:
    """Return the cells of a column that are not empty."""
    return [cells[index] for _, cells in rows if index < len(cells) and cells[index]]


def holds_numbers(cells: Sequence[str]) -> bool:
    """Return whether there are cells, and at least half of them are numbers."""
    return bool(cells) and 2 * sum(as_number(cell) is not None for cell in cells) >= len(cells)


def counts_up(cells: Sequence[str]) -> bool:
    """Return whether there are several cells, and they number their rows from 0 or from 1."""
    return len(cells) > 1 and any(all(cell == str(n) for n, cell in enumerate(cells, start)) for start in (0, 1))


def holds_categories(cells: Sequence[str]) -> bool:
    """Return whether a few values recur, as parts of speech do."""
    return len(cells) >= _MIN_ROWS_FOR_CATEGORIES and len(set(cells)) <= len(cells) / 4


def place_of(table: Table, number: int) -> str:
    """Return what an error calls a row, such as "pairs.csv, line 3"."""
    unit = "line" if table.format == "delimited" else "row"
    return f"{table.name}, {unit} {number:,}"


def report_titles(table: Table, rows: Sequence[Row], header: Sequence[str], body: Sequence[Row]) -> None:
    """Name the rows that were passed over above a table with no header, where they might have been meant as data."""
    titles = len(rows) - len(body)
    if titles and not header:
        first = " ".join(filter(None, rows[0].cells))[:60]
        report_choice(f"Note: {table.name} begins with {count(titles, 'row')} taken for a title: {first!r}.")


def report_columns(table: Table, header: Sequence[str], found: str, columns: Mapping[str, Sequence[int]]) -> None:
    """Say how a table was read.

    Args:
        table: The table.
        header: The row that was taken for its header, if any.
        found: What it holds, such as "353 pairs".
        columns: The indexes of the columns that were used, by what they hold, such as "the scores".
    """
    layout = "a table of R's" if isinstance(table, RTable) else _FORMAT_NAMES.get(table.format)
    if layout is None:
        layout = f"cells between {DELIMITER_NAMES[table.delimiter]}" if table.delimiter else "lines"
    if not has_records(table):
        layout += ", with a header" if header else ", with no header"

    def name_column(index: int) -> str:
        return repr(header[index]) if index < len(header) and header[index] else f"column {index + 1}"

    uses = [f"{what} from {', '.join(map(name_column, indexes))}" for what, indexes in columns.items() if indexes]
    report_choice(f"Read {found} in {table.name} ({layout}): {'; '.join(uses)}.")
    for note in table.notes:
        report_choice(f"Note: {note}")
