"""What the columns of an evaluation set's table hold, and where its titles and its header end."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

from wordvane.errors import InputError
from wordvane.sources.small_tables import (
    MAX_TITLE_ROWS,
    as_text,
    column_of,
    has_records,
    holds_numbers,
    is_default_header,
    place_of,
    report_titles,
    take_header,
)
from wordvane.sources.table import Row, Table, as_number, has_role

_SAMPLE_ROWS = 5_000  # spread over the file, from which its columns are told
_MIN_NUMBERED_ROWS = 3  # fewer may have scores that count up by chance
# What stands where a score is missing or mistyped, and is no heading: nothing, "about 3", "#DIV/0!", "N/A".
_BAD_SCORE = re.compile(r"|.*\d.*|#.*|-?(nan|inf.*|n/?a|null|none|[-?]+)", re.IGNORECASE)
_SENTENCE_HEADING = r"(sentence|sent|text|question|句子|文本|问题)[12ab]|[12]string|premise|hypothesis"
EXPECTED_LINES = (
    "Lines must be 'word word score', or 'a b c d' for analogies, or two sentences and a score between tabs or commas."
)


class Layout(NamedTuple):
    """A set's items, and what its columns hold. Columns are numbered from 0, and empty ones are in neither list."""

    header: list[str]
    rows: list[Row]  # below the header
    text_columns: list[int]
    numeric_columns: list[int]  # without one that numbers the rows
    has_row_numbers: bool
    width: int  # up to the last column that is used

    def headed(self, *roles: str) -> list[int]:
        """Return the columns whose heading has one of those roles."""
        return [column for column, heading in enumerate(self.header) if has_role(heading, *roles)]


def is_number(cell: str) -> bool:
    """Return whether a cell holds a finite number."""
    return as_number(cell) is not None


def has_heading(heading: str, pattern: str) -> bool:
    """Return whether a heading matches a pattern of lower-case letters and digits, whatever else is between them."""
    letters = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).lower())
    return bool(re.fullmatch(pattern, letters))


def heads_sentences(heading: str) -> bool:
    """Return whether a heading names one sentence of a pair, as `sentence1`, `Text B` and `#1 String` do."""
    return has_heading(heading, _SENTENCE_HEADING)


def section_of(cells: list[str]) -> str | None:
    """Return the name of the section of analogies that a row begins, as `: capitals` or `:capitals` does; or None."""
    first, *rest = filter(None, cells)
    is_section = first.startswith(":") and (not rest or re.match(r":(\s|$)", first))
    return " ".join([first, *rest]).strip(": ") if is_section else None


def _used_width(cells: list[str]) -> int:
    """Return the number of cells up to the last that is not empty."""
    return max(column for column, cell in enumerate(cells, 1) if cell)


def find_layout(table: Table, rows: list[Row]) -> Layout:
    """Tell the columns apart by a sample of the items, and then find where titles and the header end."""
    step = len(rows) // _SAMPLE_ROWS + 1
    sample = [row for row in rows[::step] if sum(map(bool, row.cells)) >= 3 and section_of(row.cells) is None]
    if not sample:
        raise InputError(f"{table.name} holds no pairs or questions. {EXPECTED_LINES}")
    if table.delimiter == " ":  # a title has as many cells as words
        # Counted from the end, so that a tie goes to the items.
        width = Counter(len(row.cells) for row in reversed(sample)).most_common(1)[0][0]
        sample = [row for row in sample if len(row.cells) == width]
    else:
        widths = sorted(_used_width(row.cells) for row in sample)
        width = max(widths[len(widths) // 2], len(table.header))
    columns = {column: cells for column in range(width) if 2 * len(cells := column_of(sample, column)) >= len(sample)}
    numeric_columns = [column for column, cells in columns.items() if holds_numbers(cells)]
    text_columns = [column for column in columns if column not in numeric_columns]

    header, body = _split_at_header(table, rows, width, numeric_columns)
    report_titles(table, rows, header, body)
    outer_columns = [
        column for column in (min(columns, default=0), max(columns, default=0)) if column in numeric_columns
    ]
    row_numbers = [column for column in outer_columns if _numbers_rows(column, header, body, columns, text_columns)]
    numeric_columns = [column for column in numeric_columns if column not in row_numbers[:1]]
    return Layout(header, body, text_columns, numeric_columns, bool(row_numbers), width)


def _split_at_header(
    table: Table, rows: list[Row], width: int, numeric_columns: list[int]
) -> tuple[list[str], list[Row]]:
    """Return the header, if there is one, and the rows from the first item or section on."""

    def pad(cells: list[str]) -> list[str]:
        return cells + [""] * (width - len(cells))

    if has_records(table):
        return (rows[0].cells, rows[1:]) if table.header else ([], rows)
    for index, (_, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
        if section_of(cells) is not None:
            return [], rows[index:]
        is_title = len(cells) != width if table.delimiter == " " else sum(map(bool, cells)) < 2
        if is_title:
            continue
        padded = pad(cells)
        if is_default_header(cells, rows) or _is_header(table, padded, numeric_columns):
            header, body = take_header(rows[index:], lambda below: _is_header(table, pad(below), numeric_columns))
            return pad(header), body
        # A first pair whose score is bad must not pass for a title.
        if not numeric_columns or _BAD_SCORE.fullmatch(padded[numeric_columns[-1]]):
            is_above_header = any(_names_columns(row.cells) for row in rows[index + 1 : index + 3])
            if not is_above_header or sum(map(bool, cells)) >= 3:
                return [], rows[index:]
        elif any(is_number(padded[column]) for column in numeric_columns):
            return [], rows[index:]
    return [], rows


def _names_columns(cells: list[str]) -> bool:
    """Return whether a row has headings such as word1; or only letters and other headings, as in A, A*, B, B*."""
    numbered = [cell for cell in cells if has_role(cell, "numbered_word")]
    if len(numbered) < 2 or any(map(is_number, cells)):
        return False
    return any(len(cell) > 1 for cell in numbered) or all(has_role(cell.rstrip("*'")) for cell in cells if cell)


def _is_header(table: Table, cells: list[str], numeric_columns: list[int]) -> bool:
    """Return whether a row has names above the numbers, or has the usual names for words."""
    above_numbers = [cells[column] for column in numeric_columns]
    if any(has_role(cell, "score") for cell in above_numbers):  # beside it, the raters may have numbers
        return True
    if any(map(is_number, above_numbers)):
        return False
    if above_numbers and sum(map(heads_sentences, cells)) == 2:
        return True
    is_beside_row_numbers = numeric_columns == [0] and len(cells) > 3
    if above_numbers and not is_beside_row_numbers:
        return not _BAD_SCORE.fullmatch(above_numbers[-1])
    if is_beside_row_numbers or _names_columns(cells):
        return True
    return len(cells) > 4 and (cells == list(map(as_text, table.header)) or any(has_role(c, "section") for c in cells))


def _numbers_rows(
    column: int, header: list[str], rows: list[Row], columns: Collection[int], text_columns: list[int]
) -> bool:
    """Return whether the first or the last column, which has numbers, is headed like an id or counts up."""
    is_first = column == min(columns)
    if header and (has_role(header[column], "id") or (is_first and not header[column])):
        return True
    if len(columns) < 4 or (header and has_role(header[column], "score", "numbered_word")):
        return False
    cells = column_of([row for row in rows if section_of(row.cells) is None], column)
    if len(cells) < _MIN_NUMBERED_ROWS or not all(map(str.isdecimal, cells)):
        return False
    numbers = list(map(int, cells))
    if len(text_columns) >= 4:  # then they need not be the scores, and may be those of a selection
        return all(before < after for before, after in pairwise(numbers))
    return is_first and numbers[0] <= 1 and all(before + 1 == after for before, after in pairwise(numbers))


def unexpected(table: Table, row: Row, expected: str) -> InputError:
    """Return the error for a row that is no item of its set."""
    return InputError(
        f"{place_of(table, row.number)}: expected {expected}, found {' '.join(row.cells).strip()[:60]!r}."
    )
