"""CSV and TSV: telling them from prose, finding the header, and taking columns out.

In this module and in `tables.py`, `name` is what errors call the file, and `head` is the first part of its text.
"""

import csv
import re
import statistics
import unicodedata
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from wordvane.errors import InputError
from wordvane.sources.csv_rows import MAX_ROW_LENGTH, csv_row, csv_rows
from wordvane.text.chinese import find_han

Column = str | int  # a name, or a number from 1

_DELIMITERS = "\t;|,"
_NO_DELIMITER = "\x1f"  # a character that text does not have, for a table of one column

_SAMPLE_LINES = 5_000
_SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 30  # above a table
_MAX_QUOTED_LINES = 10_000  # that one cell of TSV may span

_NUMBER = re.compile(r"[-+]?\d[\d.,:/TZ +-]*")  # or a date
_TIMESTAMP = re.compile(r"1\d{9}(\d{3})?|\d{4}-\d\d-\d\d.*")  # Unix seconds or milliseconds, or an ISO date
_QUOTED_CELL = re.compile(f'[{_DELIMITERS}]"[^"]*"([{_DELIMITERS}]|$)')

# The names of columns: any that is possible (up to four short words), and those that are usual for texts and for logs
_POSSIBLE_NAME = re.compile(r"(?:[^\W\d]|#)[\w#().:/-]{0,30}(?: [\w#().:/-]{1,20}){0,3}(?<!\.)")
_USUAL_NAME = re.compile(
    r"(\w+[ _])?(id|text|sentence|review|body|content|comment|title|label|category|tweet|word|term)s?(_\w+)?"
    "|文本|内容|评论|标题|正文|标签|类别|词语?",
    re.IGNORECASE,
)
_EVENT_NAME = re.compile(r"(user|session|customer|visitor|order|time|rating).*|用户.*", re.IGNORECASE)


class TableSample(NamedTuple):
    """A file's first rows, under one guess at its delimiter and at where its table starts."""

    delimiter: str
    first_line: int  # from 0: the header's, or that of the first row
    rows: list[list[str]]  # from there on

    @property
    def width(self) -> int:
        """The number of cells in the first row."""
        return len(self.rows[0])

    @property
    def regularity(self) -> float:
        """The share of the rows that are as wide as the first."""
        width = self.width
        return statistics.fmean(len(row) == width for row in self.rows)

    @property
    def is_regular(self) -> bool:
        """Whether nearly all rows are as wide as the first."""
        return self.regularity >= 0.9

    @property
    def columns(self) -> list[tuple[str, ...]]:
        """The cells below the first row, by column. Rows of another width are left out."""
        width = self.width
        return list(zip(*(row for row in self.rows[1:] if len(row) == width), strict=True))

    def has_header(self) -> bool:
        """Return whether the first row names the columns.

        It must have distinct short names that do not recur below. They must also stand above numbers, or be usual
        ones, or be single words above many texts.
        """
        cells = [cell.strip() for cell in self.rows[0]]
        names = list(filter(None, cells))
        if not names or len(set(names)) < len(names) or not all(map(_POSSIBLE_NAME.fullmatch, names)):
            return False
        columns = self.columns
        if any(name and column.count(name) > len(column) / 20 for name, column in zip(cells, columns, strict=False)):
            return False
        if any(map(are_mostly_numbers, columns)) or all(map(_USUAL_NAME.fullmatch, names)):
            return True
        are_single_words = len(names) > 1 and not any(" " in name or _are_mostly_texts([name]) for name in names)
        has_usual_name = any(map(_USUAL_NAME.fullmatch, names))
        look_like_names = has_usual_name or (are_single_words and len(self.rows) > 5)
        return look_like_names and any(map(_are_mostly_texts, columns))

    def is_log(self) -> bool:
        """Return whether rows of ids are events or labelled sequences, and not the sequences themselves."""
        if self.width < 2 or len(self.rows) < 2 or not self.is_regular:
            return False
        first_row, second_row = self.rows[:2]
        names_events = (
            all(map(_POSSIBLE_NAME.fullmatch, first_row))
            and any(map(_EVENT_NAME.fullmatch, first_row))
            and not any(map(_EVENT_NAME.fullmatch, second_row))  # or those are ids, such as user1
        )
        is_time = [all(map(_TIMESTAMP.fullmatch, column)) for column in self.columns]
        has_time_column = any(is_time) and not all(is_time)
        has_spaces = [2 * sum(" " in cell.strip() for cell in column) > len(column) for column in self.columns]
        is_label_and_sequence = has_spaces == [False, True]
        return self.has_header() or names_events or has_time_column or is_label_and_sequence

    def is_clearly_a_table(self) -> bool:
        """Return whether there is a header, or texts beside labels. Verse and lists of ids can be just as regular."""
        if self.width < 2 or not self.is_regular:
            return False
        if self.has_header():
            return True
        columns = self.columns
        has_texts = any(_are_mostly_texts(column) and 2 * len(set(column)) > len(column) for column in columns)
        has_labels = any(map(_are_labels, columns))
        is_spaced_like_prose = all(cell.startswith(" ") for column in columns[1:] for cell in column)
        return has_texts and has_labels and len(self.rows) > 3 and not is_spaced_like_prose

    def longest_column(self) -> int:
        """Return the index of the column with the most characters, which is the likeliest to hold the text."""
        lengths = [sum(map(len, column)) for column in self.columns]
        return max(range(len(lengths)), key=lengths.__getitem__, default=0)


def are_mostly_numbers(cells: Sequence[str]) -> bool:
    """Return whether over 80% of the cells are numbers or dates."""
    return sum(bool(_NUMBER.fullmatch(cell.strip())) for cell in cells) > 0.8 * len(cells)


def _are_mostly_texts(cells: Sequence[str]) -> bool:
    """Return whether most cells have several words, or over five characters with Chinese among them."""
    candidates = (cell for cell in cells if not _NUMBER.fullmatch(cell))
    texts = sum(" " in cell.strip() or (len(cell) > 5 and find_han(cell) >= 0) for cell in candidates)
    return 2 * texts > len(cells)


def _are_labels(cells: Sequence[str]) -> bool:
    """Return whether the cells are numbers, or a few short values that recur."""
    has_few_values = 1 < len(set(cells)) <= len(cells) / 4
    return are_mostly_numbers(cells) or (has_few_values and not _are_mostly_texts(cells))


def lines_of(name: str, parts: Iterable[str]) -> Iterator[str]:
    """Yield the lines, with their line feeds, of a text that arrives in parts."""
    unfinished: list[str] = []  # the parts of a line whose end has not come yet
    unfinished_length = 0
    for part in parts:
        *lines, rest = part.split("\n")
        for line in lines:
            if unfinished:
                yield "".join([*unfinished, line, "\n"])
                unfinished = []
                unfinished_length = 0
            else:
                yield f"{line}\n"
        unfinished.append(rest)
        unfinished_length += len(rest)
        if unfinished_length > MAX_ROW_LENGTH:
            raise InputError(f"{name} has a line of over {MAX_ROW_LENGTH:,} characters. Is it the right file?")
    if unfinished_length:
        yield "".join(unfinished)


def _parse_strictly(lines: Iterable[str], delimiter: str) -> Iterator[tuple[list[str], int]]:
    """Parse as `csv_rows` does, and raise `csv.Error` for a stray quote."""
    return csv_rows(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _candidate_samples(head: str, delimiters: str) -> Iterator[TableSample]:
    """Yield a sample for each delimiter, and for each of the first rows at which the table could start."""
    lines = [f"{line}\n" for line in head.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]]
    for delimiter in delimiters:
        rows: list[list[str]] = []
        first_lines: list[int] = []  # of those rows
        line = 0
        for cells, lines_read in islice(csv_rows(lines, delimiter=delimiter), _SAMPLE_ROWS):
            if any(map(str.strip, cells)):
                rows.append(cells)
                first_lines.append(line)
            line = lines_read
        for start in range(min(_MAX_TITLE_ROWS, len(rows))):
            yield TableSample(delimiter, first_lines[start], rows[start:])


def _plausibility(sample: TableSample) -> tuple[float, ...]:
    """Return a key that is greatest for the sample with the right delimiter. Its earlier members count for more."""
    regularity = round(sample.regularity, 1) if sample.width > 1 else 0.0
    is_tab_separated = sample.delimiter == "\t"
    # A wrong delimiter leaves quotes inside the cells, and prose has a space after its commas.
    is_misquoted = any(_QUOTED_CELL.search(cell) for row in sample.rows for cell in row)
    is_spaced_like_prose = all(cell.startswith(" ") for row in sample.rows for cell in row[1:])
    return regularity, is_tab_separated, not is_misquoted, not is_spaced_like_prose, sample.width, -sample.first_line


def _starts_at_table(sample: TableSample) -> bool:
    """Return whether the first row is as wide as most, and is not a title that a sheet has padded with empty cells."""
    usual_width = Counter(map(len, sample.rows)).most_common(1)[0][0]
    first_row = sample.rows[0]
    is_title = usual_width > 1 and first_row[0] and not any(first_row[1:])
    return sample.width == usual_width and not is_title


def sniff_table(head: str) -> TableSample | None:
    """Return the sample whose delimiter gives the most regular rows, from the first row that is no title."""
    by_delimiter: dict[str, TableSample] = {}
    for sample in _candidate_samples(head, _DELIMITERS):
        if sample.delimiter not in by_delimiter and _starts_at_table(sample):
            by_delimiter[sample.delimiter] = sample
    return max(by_delimiter.values(), key=_plausibility, default=None)


def sniff_usual_header(head: str) -> TableSample | None:
    """Return a sample whose first line has only usual names. That makes a table, even if its rows are ragged."""
    for sample in _candidate_samples(head, _DELIMITERS):
        if sample.first_line == 0 and sample.width > 1 and all(map(_USUAL_NAME.fullmatch, sample.rows[0])):
            return sample
    return None


def _fold_name(column: object) -> str:
    return unicodedata.normalize("NFKC", str(column)).strip(' \t\ufeff"').casefold()


def find_column(name: str, column: Column, header: Sequence[str]) -> int | None:
    """Return a column's index in the header, or None. Failing an exact match, case and width do not matter.

    Raises:
        InputError: If several columns match.
    """
    indexes = [index for index, heading in enumerate(header) if heading == column]
    if not indexes:
        indexes = [index for index, heading in enumerate(header) if _fold_name(heading) == _fold_name(column)]
    if len(indexes) > 1:
        raise InputError(f"{name} has {len(indexes)} columns named {column!r}. Rename one, or give its number.")
    return indexes[0] if indexes else None


def are_numbers_up_to(columns: Sequence[Column], width: int) -> bool:
    """Return whether each column is a number from 1 to `width`, or a string of such a number."""
    return all(str(column).isdecimal() and 1 <= int(column) <= width for column in columns)


class _Selection(NamedTuple):
    """Where the wanted columns are."""

    sample: TableSample
    indexes: list[int]
    has_header: bool


def _select_by_name(name: str, head: str, columns: Sequence[Column]) -> _Selection | None:
    """Find a row that names all the columns. A table of several columns is preferred, and then the most regular."""
    selections = []
    for sample in _candidate_samples(head, _DELIMITERS + _NO_DELIMITER):
        if sample.width == 1 and sample.delimiter != _NO_DELIMITER:
            continue
        matches = [find_column(name, column, sample.rows[0]) for column in columns]
        indexes = [index for index in matches if index is not None]
        if len(indexes) == len(columns):
            selections.append(_Selection(sample, indexes, has_header=True))

    def preference(selection: _Selection) -> tuple[bool, float]:
        return selection.sample.width > 1, round(selection.sample.regularity, 1)

    return max(selections, key=preference, default=None)


def _select_by_number(head: str, columns: Sequence[Column]) -> _Selection | None:
    """Take the columns for numbers, in the likeliest table."""
    sample = sniff_table(head)
    if sample is None or not are_numbers_up_to(columns, sample.width):
        return None
    if sample.width == 1:
        sample = sample._replace(delimiter=_NO_DELIMITER)
    has_header = sample.has_header()
    if not has_header:  # then no line is a title either
        sample = sample._replace(first_line=0)
    return _Selection(sample, [int(column) - 1 for column in columns], has_header)


def _strict_rows(name: str, lines: Iterable[str], sample: TableSample) -> Iterator[tuple[int, list[str]]]:
    """Yield each row of CSV after the index of its first line. Quotes must follow the rules."""
    line = 0
    try:
        for cells, lines_read in _parse_strictly(lines, sample.delimiter):
            yield line, cells
            line = lines_read
    except csv.Error as error:
        raise InputError(
            f"{name}, line {sample.first_line + line + 1:,}: a quote is not closed, or is not doubled inside a quoted "
            f"cell ({error}). Mend that row, or copy the file again if it is cut off."
        ) from None


def _lenient_rows(lines: Iterator[str], sample: TableSample) -> Iterator[tuple[int, list[str]]]:
    """Yield each row of TSV after the index of its first line.

    Spreadsheets quote in TSV, and other programs do not. So a quote counts as one only where that gives a whole row.
    """
    delimiter = sample.delimiter
    width = sample.width
    put_back: deque[str] = deque()  # lines that were read in search of a closing quote, in vain

    def read_on(row_lines: list[str]) -> Iterator[str]:
        """Yield the row's first line and then further ones, which are also added to `row_lines`."""
        yield row_lines[0]
        while len(row_lines) < _MAX_QUOTED_LINES:
            line = put_back.popleft() if put_back else next(lines, "")
            if not line:
                return
            row_lines.append(line)
            if width > 1 and line.count(delimiter) == row_lines[0].count(delimiter) == width - 1:
                return  # both are whole rows as they stand
            yield line

    def parse_quoted(row_lines: list[str]) -> list[str]:
        try:
            return csv_row(row_lines[0], delimiter=delimiter, skipinitialspace=True, strict=True)
        except csv.Error:  # the quote may close on a later line
            cells, _ = next(_parse_strictly(read_on(row_lines), delimiter))
            return cells

    line_index = 0
    while True:
        line = put_back.popleft() if put_back else next(lines, "")
        if not line:
            return
        cells = line.rstrip("\n").split(delimiter)
        lines_used = 1
        if '"' in line and any(cell.startswith('"') for cell in cells):
            row_lines = [line]
            with suppress(csv.Error):
                quoted_cells = parse_quoted(row_lines)
                if len(quoted_cells) == width:
                    cells = quoted_cells
                    lines_used = len(row_lines)
            put_back.extendleft(reversed(row_lines[lines_used:]))
        yield line_index, cells
        line_index += lines_used


def read_columns(name: str, head: str, rest: Iterable[str], columns: Sequence[Column]) -> Iterator[list[str]] | None:
    """Return an iterator over those cells of each row, or None if the table has no such columns.

    A string such as "2" is a column's number only if no column has it for a name. `rest` is the text after `head`.
    """
    selection = None
    if not any(isinstance(column, int) for column in columns):
        selection = _select_by_name(name, head, columns)
    if selection is None:
        selection = _select_by_number(head, columns)
    if selection is None:
        return None
    return _selected_cells(name, lines_of(name, chain([head], rest)), selection)


def _selected_cells(name: str, lines: Iterator[str], selection: _Selection) -> Iterator[list[str]]:
    """Yield the selected cells of each row that is neither blank nor a header."""
    sample, indexes, has_header = selection
    width = sample.width
    lines = islice(lines, sample.first_line, None)
    is_tsv = sample.delimiter in ("\t", _NO_DELIMITER)
    rows = _lenient_rows(lines, sample) if is_tsv else _strict_rows(name, lines, sample)
    header = next(rows)[1] if has_header else None
    for line_index, cells in rows:
        if cells == header or not any(map(str.strip, cells)):  # a header recurs where files were joined end to end
            continue
        if len(cells) <= max(indexes) or any(map(str.strip, cells[width:])):
            raise InputError(
                f"{name}, line {sample.first_line + line_index + 1:,}: expected {width} cells, found {len(cells)}. "
                f"A text with {sample.delimiter!r} or a line end in it must be in double quotes."
            )
        yield [cells[index] for index in indexes]
