"""CSV and TSV: telling them from prose, finding the header, and taking columns out."""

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
from wordvane.sources.csv_rows import LONGEST_ROW, csv_row, csv_rows
from wordvane.text.chinese import find_han

Column = str | int  # a name, or a number from 1

_DELIMITERS, _NONE = "\t;|,", "\x1f"  # the last stands for a table of one column
_SAMPLE_ROWS, _TITLE_ROWS, _QUOTED_LINES = 200, 30, 10_000
_NUMBER = re.compile(r"[-+]?\d[\d.,:/TZ +-]*")  # or a date
_NAME = re.compile(r"(?:[^\W\d]|#)[\w#().:/-]{0,30}(?: [\w#().:/-]{1,20}){0,3}(?<!\.)")
_USUAL_NAME = re.compile(
    r"(\w+[ _])?(id|text|sentence|review|body|content|comment|title|label|category|tweet|word|term)s?(_\w+)?"
    "|文本|内容|评论|标题|正文|标签|类别|词语?",
    re.IGNORECASE,
)
_EVENT_NAME = re.compile(r"(user|session|customer|visitor|order|time|rating).*|用户.*", re.IGNORECASE)


class Shape(NamedTuple):
    """A table, as its first rows show it."""

    delimiter: str
    first_line: int  # from 0: the header's, or that of the first row
    rows: list[list[str]]  # from there on

    @property
    def agreement(self) -> float:
        return statistics.fmean(len(row) == len(self.rows[0]) for row in self.rows)

    @property
    def columns(self) -> list[tuple[str, ...]]:
        """Below the first row."""
        return list(zip(*(row for row in self.rows[1:] if len(row) == len(self.rows[0])), strict=True))

    def has_header(self) -> bool:
        """Short names that do not recur below: above numbers, or usual ones, or single words above many texts."""
        names = [name.strip() for name in self.rows[0]]
        named = list(filter(None, names))
        if len(set(named)) < max(1, len(named)) or not all(map(_NAME.fullmatch, named)):
            return False
        below = list(zip(names, self.columns, strict=False))
        if any(name and cells.count(name) > len(cells) / 20 for name, cells in below):
            return False
        if any(mostly_numbers(cells) for _, cells in below) or all(map(_USUAL_NAME.fullmatch, named)):
            return True
        are_words = len(named) > 1 and not any(" " in name or _mostly_texts([name]) for name in named)
        has_usual = any(map(_USUAL_NAME.fullmatch, named))
        return (has_usual or (are_words and len(self.rows) > 5)) and any(_mostly_texts(cells) for _, cells in below)

    def is_log(self) -> bool:
        """Whether rows of ids are events or labelled sequences, and not the sequences themselves."""
        if len(self.rows[0]) < 2 or len(self.rows) < 2 or self.agreement < 0.9:
            return False
        times = [
            all(re.fullmatch(r"1\d{9}(\d{3})?|\d{4}-\d\d-\d\d.*", cell) for cell in cells) for cells in self.columns
        ]
        spaced = [2 * sum(" " in cell.strip() for cell in cells) > len(cells) for cells in self.columns]
        is_named = all(map(_NAME.fullmatch, self.rows[0])) and any(map(_EVENT_NAME.fullmatch, self.rows[0]))
        is_named &= not any(map(_EVENT_NAME.fullmatch, self.rows[1]))
        return self.has_header() or is_named or (any(times) and not all(times)) or spaced == [False, True]

    def is_evident(self) -> bool:
        """Verse and lists of ids can be as regular as a table, but have no header, and no texts beside labels."""
        if len(self.rows[0]) < 2 or self.agreement < 0.9:
            return False
        if self.has_header():
            return True
        texts = [cells for cells in self.columns if _mostly_texts(cells) and 2 * len(set(cells)) > len(cells)]
        labels = [
            cells
            for cells in self.columns
            if mostly_numbers(cells) or (1 < len(set(cells)) <= len(cells) / 4 and not _mostly_texts(cells))
        ]
        is_spaced = all(cell.startswith(" ") for cells in self.columns[1:] for cell in cells)  # as prose's commas are
        return bool(texts and labels) and len(self.rows) > 3 and not is_spaced

    def likeliest_text(self) -> int:
        return max(range(len(self.columns)), key=lambda i: sum(map(len, self.columns[i])), default=0)


def mostly_numbers(cells: Sequence[str]) -> bool:
    return sum(bool(_NUMBER.fullmatch(cell.strip())) for cell in cells) > 0.8 * len(cells)


def _mostly_texts(cells: Sequence[str]) -> bool:
    prose = (
        " " in cell.strip() or (len(cell) > 5 and find_han(cell) >= 0) for cell in cells if not _NUMBER.fullmatch(cell)
    )
    return 2 * sum(prose) > len(cells)


def lines_of(name: str, parts: Iterable[str]) -> Iterator[str]:
    pending, size = list[str](), 0
    for part in parts:
        *whole, rest = part.split("\n")
        for line in whole:
            yield "".join([*pending, line, "\n"]) if pending else f"{line}\n"
            pending, size = [], 0
        pending.append(rest)
        if (size := size + len(rest)) > LONGEST_ROW:
            raise InputError(f"{name} has a line of over {LONGEST_ROW:,} characters. Is it the right file?")
    if size:
        yield "".join(pending)


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[tuple[list[str], int]]:
    return csv_rows(lines, delimiter=delimiter, skipinitialspace=strict, strict=strict)


def _shapes(head: str, delimiters: str) -> Iterator[Shape]:
    """For each delimiter, and each of the first lines that could open the table."""
    lines = [f"{line}\n" for line in head.split("\n", 5_000)[:5_000]]
    for delimiter in delimiters:
        reader, rows, line = _reader(lines, delimiter), list[tuple[int, list[str]]](), 0
        for cells, lines_read in islice(reader, _SAMPLE_ROWS):
            rows += [(line, cells)] * any(map(str.strip, cells))
            line = lines_read
        for start in range(min(_TITLE_ROWS, len(rows))):
            yield Shape(delimiter, rows[start][0], [cells for _, cells in rows[start:]])


def likeliest_shape(head: str) -> Shape | None:
    """By the delimiter that gives the most regular rows, from the first row that is as wide as most."""

    def merit(shape: Shape) -> tuple[float, ...]:
        """Another delimiter leaves quotes inside the cells; and prose has a space after its commas."""
        cells = [cell for row in shape.rows for cell in row]
        is_misquoted = any(re.search(f'[{_DELIMITERS}]"[^"]*"([{_DELIMITERS}]|$)', cell) for cell in cells)
        is_spaced = all(cell.startswith(" ") for row in shape.rows for cell in row[1:])
        fit = (len(shape.rows[0]) > 1) * round(shape.agreement, 1)
        return fit, shape.delimiter == "\t", not is_misquoted, not is_spaced, len(shape.rows[0]), -shape.first_line

    best: dict[str, Shape] = {}
    for shape in _shapes(head, _DELIMITERS):
        if shape.delimiter not in best:
            width = Counter(map(len, shape.rows)).most_common(1)[0][0]
            filled = sum(map(bool, shape.rows[0]))  # a sheet pads its title with empty cells
            if len(shape.rows[0]) == width and (filled > 1 or width == 1 or not shape.rows[0][0]):
                best[shape.delimiter] = shape
    return max(best.values(), key=merit, default=None)


def opens_with_names(head: str) -> Shape | None:
    """A first line of usual names makes a table, even if unquoted commas make its rows ragged."""
    shapes = (shape for shape in _shapes(head, _DELIMITERS) if not shape.first_line and len(shape.rows[0]) > 1)
    return next((shape for shape in shapes if all(map(_USUAL_NAME.fullmatch, shape.rows[0]))), None)


def place_of(name: str, column: Column, names: Sequence[str]) -> int | None:
    """A column is found whatever its case and width, unless that fits several."""

    def folded(text: object) -> str:
        return unicodedata.normalize("NFKC", str(text)).strip(' \t\ufeff"').casefold()

    found = [i for i, one in enumerate(names) if one == column] or [
        i for i, one in enumerate(names) if folded(one) == folded(column)
    ]
    if len(found) > 1:
        raise InputError(f"{name} has {len(found)} columns named {column!r}. Rename one, or give its number.")
    return found[0] if found else None


def _find_columns(name: str, head: str, columns: Sequence[Column]) -> tuple[Shape, list[int], bool] | None:
    """The table, the columns' places, and whether its first row is a header."""
    if not any(isinstance(column, int) for column in columns):
        headed = []
        for shape in _shapes(head, _DELIMITERS + _NONE):
            names = shape.rows[0]
            is_candidate = len(names) > 1 or shape.delimiter == _NONE
            places = [place_of(name, column, names) for column in columns] if is_candidate else [None]
            if None not in places:
                headed.append((shape, [place for place in places if place is not None], True))
        if headed:
            return max(headed, key=lambda found: (len(found[0].rows[0]) > 1, round(found[0].agreement, 1)))
    shape = likeliest_shape(head)  # type: ignore[assignment]
    if shape and all(str(column).isdecimal() and 1 <= int(column) <= len(shape.rows[0]) for column in columns):
        shape = shape if len(shape.rows[0]) > 1 else shape._replace(delimiter=_NONE)
        is_headed = shape.has_header()  # without a header, no line is a title
        return shape if is_headed else shape._replace(first_line=0), [int(column) - 1 for column in columns], is_headed
    return None


def _quoted_rows(name: str, lines: Iterable[str], shape: Shape) -> Iterator[tuple[int, list[str]]]:
    reader, start = _reader(lines, shape.delimiter, strict=True), 0
    try:
        for cells, lines_read in reader:
            yield start, cells
            start = lines_read
    except csv.Error as error:
        raise InputError(
            f"{name}, line {shape.first_line + start + 1:,}: a quote is not closed, or is not doubled inside a quoted "
            f"cell ({error}). Mend that row, or copy the file again if it is cut off."
        ) from None


def _loose_rows(lines: Iterator[str], shape: Shape) -> Iterator[tuple[int, list[str]]]:
    """Spreadsheets quote in TSV, and other programs do not. A quote counts as one only where that gives a whole row."""
    delimiter, width, ahead, number = shape.delimiter, len(shape.rows[0]), deque[str](), 0

    def more(taken: list[str]) -> Iterator[str]:
        yield taken[0]
        while len(taken) < _QUOTED_LINES and (line := ahead.popleft() if ahead else next(lines, "")):
            taken.append(line)
            if width > 1 and line.count(delimiter) == taken[0].count(delimiter) == width - 1:  # rows of their own
                return
            yield line

    def quoted_row(taken: list[str]) -> list[str]:
        try:
            return csv_row(taken[0], delimiter=delimiter, skipinitialspace=True, strict=True)
        except csv.Error:  # the quote may close on a later line
            return next(_reader(more(taken), delimiter, strict=True))[0]

    while line := ahead.popleft() if ahead else next(lines, ""):
        cells, taken, used = line.rstrip("\n").split(delimiter), [line], 1
        if '"' in line and any(cell.startswith('"') for cell in cells):
            with suppress(csv.Error):
                if len(quoted := quoted_row(taken)) == width:
                    cells, used = quoted, len(taken)
            ahead.extendleft(reversed(taken[used:]))
        yield number, cells
        number += used


def read_columns(name: str, head: str, rest: Iterable[str], columns: Sequence[Column]) -> Iterator[list[str]] | None:
    """Those cells of each row, or None if the table has no such columns."""
    if (found := _find_columns(name, head, columns)) is None:
        return None
    shape, places, has_header = found
    lines, width = islice(lines_of(name, chain([head], rest)), shape.first_line, None), len(shape.rows[0])

    def cells_of_rows() -> Iterator[list[str]]:
        rows = _loose_rows(lines, shape) if shape.delimiter in ("\t", _NONE) else _quoted_rows(name, lines, shape)
        header = next(rows)[1] if has_header else None
        for number, cells in rows:
            if cells == header or not any(map(str.strip, cells)):  # files get joined end to end
                continue
            if len(cells) <= max(places) or any(map(str.strip, cells[width:])):
                raise InputError(
                    f"{name}, line {shape.first_line + number + 1:,}: expected {width} cells, found {len(cells)}. "
                    f"A text with {shape.delimiter!r} or a line end in it must be in double quotes."
                )
            yield [cells[place] for place in places]

    return cells_of_rows()
