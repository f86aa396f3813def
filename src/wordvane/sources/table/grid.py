"""Rows of strings, from a text file or a sheet: where their table starts, and whether it has a header."""

import re
import statistics
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from wordvane.sources.table.base import Row
from wordvane.sources.table.cells import are_mostly_numbers, are_mostly_texts, as_number
from wordvane.sources.table.headings import Column, can_be_heading, fold_heading, has_role, is_usual_heading

_MAX_TITLE_ROWS = 30  # above a table
_TIMESTAMP = re.compile(r"1\d{9}(\d{3})?|\d{4}-\d\d-\d\d.*")  # Unix seconds or milliseconds, or an ISO date


def is_blank(cells: Sequence[str]) -> bool:
    """Return whether a row has nothing but spaces in its cells."""
    return not any(map(str.strip, cells))


def _count_filled(cells: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _are_known_headings(names: Sequence[str]) -> bool:
    """Return whether there are several names, each a heading of some role.

    Single letters are as likely to be data. So is a row in two languages, such as "time,时间" in a dictionary.
    """
    has_letter = any(len(name) == 1 and name.isascii() for name in names)
    is_one_language = len(set(map(str.isascii, names))) == 1
    return len(names) > 1 and is_one_language and not has_letter and all(map(has_role, names))


def _are_labels(cells: Sequence[str]) -> bool:
    """Return whether the cells are numbers, or a few short values that recur."""
    has_few_values = 1 < len(set(cells)) <= len(cells) / 4
    return are_mostly_numbers(cells) or (has_few_values and not are_mostly_texts(cells))


class Grid:
    """A sample of rows that are not blank, under one guess at the row where the table starts.

    Attributes:
        titles: The rows above that one.
        first_number: The number of that row.
        rows: The cells from there on.
        is_named: Whether it has the columns that the user named, which makes it the header.
    """

    def __init__(self, rows: Sequence[Row], start: int = 0, *, is_named: bool = False) -> None:
        self.titles = rows[:start]
        self.first_number = rows[start].number if rows else 1
        self.rows: list[list[str]] = [row.cells for row in rows[start:]] or [[""]]
        self.is_named = is_named
        self.width = len(self.rows[0])

    @cached_property
    def regularity(self) -> float:
        """The share of the rows that are as wide as the first."""
        return statistics.fmean(len(row) == self.width for row in self.rows)

    @cached_property
    def columns(self) -> list[tuple[str, ...]]:
        """The cells below the first row, by column. Rows of another width are left out."""
        return list(zip(*(row for row in self.rows[1:] if len(row) == self.width), strict=True))

    @cached_property
    def has_usual_header(self) -> bool:
        """Whether the first row has several cells, and all are usual headings."""
        return self.width > 1 and all(map(is_usual_heading, self.rows[0]))

    @cached_property
    def has_numbered_header(self) -> bool:
        """Whether the first row is 0, 1, 2 and so on, as pandas heads columns with no names, perhaps after an index."""
        cells = self.rows[0]
        names = cells if cells[0] else cells[1:]
        return bool(names) and names == [str(number) for number in range(len(names))]

    @cached_property
    def reads_like_prose(self) -> bool:
        """Whether a space follows each delimiter, and every column has phrases, as in verse below its title."""
        is_spaced = self.width > 1 and all(cell.startswith(" ") for row in self.rows for cell in row[1:] if cell)
        repeats_name = len(set(map(fold_heading, self.rows[0]))) < self.width
        have_phrases = (2 * sum(" " in cell.strip() for cell in column) >= len(column) for column in self.columns)
        return is_spaced and (repeats_name or all(have_phrases))

    @cached_property
    def has_header(self) -> bool:
        """Whether the first row names the columns.

        It must have distinct short names that do not recur below. They must also stand above numbers, or be usual
        ones, or be single words above many texts.
        """
        if self.is_named or self.has_usual_header:
            return True
        if self.has_numbered_header and self.width > 1 and any(map(are_mostly_texts, self.columns)):
            return True
        cells = [cell.strip() for cell in self.rows[0]]
        names = list(filter(None, cells))
        if self._heads_a_form():
            return True
        if (
            not names
            or len(set(names)) < len(names)
            or not all(can_be_heading(name.replace("\n", " ")) for name in names)
        ):
            return False
        headed_columns = [(name, column) for name, column in zip(cells, self.columns, strict=False) if name]
        if any(column.count(name) > max(1, len(column) / 20) for name, column in headed_columns):
            return False
        if all(map(is_usual_heading, names)) or _are_known_headings(names):
            return True
        if any(are_mostly_numbers(column) for _, column in headed_columns):
            return True
        if not cells[0] and self.columns and self.columns[0][:2] == ("0", "1"):  # the index that pandas writes
            return True
        if any(name in column for name, column in headed_columns):
            return False
        are_single_words = len(names) > 1 and not any(" " in name or are_mostly_texts([name]) for name in names)
        look_like_names = any(map(is_usual_heading, names)) or (are_single_words and len(self.rows) > 5)
        return look_like_names and any(map(are_mostly_texts, self.columns))

    def _heads_a_form(self) -> bool:
        """Return whether the first cell is a heading such as `Timestamp` or `id`, above nothing but dates or numbers.

        The other headings may then be whole questions, as those of a survey are.
        """
        if self.width < 2 or not self.columns or not are_mostly_numbers(self.columns[0]):
            return False
        first_cell = self.rows[0][0].strip()
        are_filled = all(cell.strip() and as_number(cell) is None for cell in self.rows[0])
        is_heading = can_be_heading(first_cell) and has_role(first_cell, "id", "time")
        return is_heading and are_filled and all(are_mostly_numbers([cell]) for cell in self.columns[0])

    @cached_property
    def skips_titles(self) -> bool:
        """Whether there are rows above the first, and they are no data.

        That is sure above a header. Without one, each must be a single cell above rows that are all full.
        """
        if not self.titles or self.has_header:
            return bool(self.titles)
        are_full = self.width > 1 and all(_count_filled(row) > 1 for row in self.rows)
        return are_full and len(self.rows) > 2 and all(_count_filled(row.cells) == 1 for row in self.titles)

    def take_titles_for_data(self) -> None:
        """Skip no rows above a table without a header, if they are as wide as it. They may just have empty cells."""
        if not self.has_header and all(len(row.cells) == self.width for row in self.titles):
            self.skips_titles = False

    @property
    def header(self) -> list[str]:
        """The names of the columns, or none."""
        return [cell.strip() for cell in self.rows[0]] if self.has_header else []

    @property
    def body(self) -> list[list[str]]:
        """The rows below the header, without those of another width."""
        return [row for row in self.rows[self.has_header :] if len(row) == self.width]

    def describe_header(self) -> str:
        """Return "no header", "a header", or for example "a header below 2 title rows"."""
        header = "a header" if self.has_header else "no header,"
        if not self.skips_titles:
            return header.rstrip(",")
        return f"{header} below {len(self.titles)} title row{'s' if len(self.titles) > 1 else ''}"

    def is_log(self) -> bool:
        """Return whether rows of ids are events or labelled sequences, and not the sequences themselves."""
        if self.width < 2 or len(self.rows) < 2 or self.regularity < 0.9:
            return False
        first_row, second_row = self.rows[:2]
        names_events = (
            all(map(can_be_heading, first_row))
            and any(has_role(cell, "event") for cell in first_row)
            and not any(has_role(cell, "event") for cell in second_row)  # or they are ids, as user1 is
        )
        is_time = [all(map(_TIMESTAMP.fullmatch, column)) for column in self.columns]
        has_time_column = any(is_time) and not all(is_time)
        has_spaces = [2 * sum(" " in cell.strip() for cell in column) > len(column) for column in self.columns]
        is_label_and_sequence = has_spaces == [False, True]
        return self.has_header or names_events or has_time_column or is_label_and_sequence

    def is_clearly_a_table(self) -> bool:
        """Return whether there is a header, or texts beside labels. Verse and lists of ids can be just as regular."""
        if self.width < 2 or self.regularity < 0.9 or self.reads_like_prose:
            return False
        if self.has_header:
            return True
        columns = self.columns
        has_texts = any(are_mostly_texts(column) and 2 * len(set(column)) > len(column) for column in columns)
        has_labels = any(map(_are_labels, columns))
        is_spaced_like_prose = all(cell.startswith(" ") for column in columns[1:] for cell in column)
        return has_texts and has_labels and len(self.rows) > 3 and not is_spaced_like_prose


def _numbers_as_headings(grid: Grid) -> set[str]:
    """Return the first row's cells that are headings even if they are numbers: pandas's, or those above no numbers."""
    if grid.has_numbered_header:
        return set(grid.rows[0])
    cells_and_columns = zip(grid.rows[0], grid.columns, strict=False)
    return {cell.strip() for cell, column in cells_and_columns if not are_mostly_numbers(column)}


def _is_row_of_data(rows: Sequence[Row], start: int) -> bool:
    """Return whether a row goes on with a table that began above it, so that a name in it is only a cell's value."""
    cells = rows[start].cells
    filled = max(2, _count_filled(cells))
    full_rows = [
        index
        for index, row in enumerate(rows[:start])
        if len(row.cells) == len(cells) and _count_filled(row.cells) >= filled
    ]
    if not full_rows:
        return False
    numbered_columns = [index for index, cell in enumerate(cells) if as_number(cell) is not None]
    if any(as_number(rows[full_rows[-1]].cells[index]) is not None for index in numbered_columns):
        return True
    above = Grid(rows, full_rows[0])
    if not above.has_header:
        return False
    # One full row may be a title, or a header over groups of columns. So may several pairs of a key and a value.
    has_rows_between = len(full_rows) > 1 and filled > 2
    has_better_header = sum(map(has_role, above.rows[0])) > sum(map(has_role, cells))
    return bool(numbered_columns) or has_rows_between or has_better_header


def find_named_grid(rows: Sequence[Row], columns: Sequence[Column]) -> Grid | None:
    """Return the grid from the first row that has all the names among `columns`, or None if no row has."""
    names = {fold_heading(column) for column in columns if isinstance(column, str)}
    width = max((len(row.cells) for row in rows), default=0)
    numbers = {name for name in names if name.isdecimal() and int(name) <= width}  # headings, or columns' numbers
    names -= numbers - _numbers_as_headings(Grid(rows))
    if not names:
        return None
    grids = []
    for start, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        if names <= {fold_heading(cell[:200]) for cell in row.cells} and not _is_row_of_data(rows, start):
            grids.append(Grid(rows, start, is_named=True))
    # A title may be the very word that heads a column. It then stands alone, in the first cell.
    return next((grid for grid in grids if not is_blank(grid.rows[0][1:])), grids[0] if grids else None)


def find_grid(rows: Sequence[Row]) -> Grid:
    """Return the grid from the first row that is no title.

    A title is not as wide as most rows, or has been padded to their width with empty cells.
    """
    from_top = Grid(rows)
    if not rows or from_top.has_usual_header:
        return from_top
    widths = Counter(len(row.cells) for row in rows)
    usual_width = max(widths, key=lambda width: (widths[width], width))
    starts = [start for start, row in enumerate(rows[:_MAX_TITLE_ROWS]) if len(row.cells) == usual_width]
    if not starts or usual_width == 1:
        return from_top

    usually_filled = statistics.median_high(_count_filled(row.cells) for row in rows)
    for start in starts:
        cells = rows[start].cells
        is_lone_cell = _count_filled(cells) == 1 and not cells[-1].strip() and usually_filled > 1
        grid = Grid(rows, start)
        if not is_lone_cell and grid.has_header:
            return grid
        if _count_filled(cells) >= usually_filled:
            break
    padded_titles = Grid(rows, start)
    return padded_titles if padded_titles.skips_titles and not padded_titles.has_header else Grid(rows, starts[0])
