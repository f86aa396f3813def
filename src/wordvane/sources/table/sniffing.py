"""Deciding, from the head of a text file, what parts its cells and where its table starts."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from wordvane.sources.table.base import SAMPLE_ROWS, Row
from wordvane.sources.table.grid import Grid, find_grid, find_named_grid, is_blank
from wordvane.sources.table.headings import Column, can_be_heading
from wordvane.sources.table.lines import DELIMITER_NAMES, long_cells, split_lines
from wordvane.sources.table.quoting import NO_DELIMITER, Dialect

HEAD_CHARACTERS = 200_000  # from which a file's layout is told

_DELIMITERS = "".join(DELIMITER_NAMES).replace(" ", "")
_DECLARED_DELIMITER = re.compile(f'"?sep=([{_DELIMITERS}])"?[{_DELIMITERS}]*\n')  # a first line, which Excel obeys
_QUOTED_CELL = re.compile(f"""[{_DELIMITERS}]("[^"]*"|'[^']*')([{_DELIMITERS}]|$)""")
_CUT_NUMBER = re.compile(r"(^|[;|\t])-?[\d.]+,\d+[;|\t]|[;|\t]-?[\d.]+,\d+$")  # a cell with a decimal comma
_COMMENT_OR_SECTION = re.compile(r'"?(#[ #]|:\s*\w|-DOCSTART-)')


class Guess(NamedTuple):
    """A dialect, and the sample that it gives.

    Attributes:
        dialect: How the cells are written.
        grid: The sample.
        has_row_names: Whether each row begins with a name that has no heading, as R writes them.
        last_header_line: Where the header ends, if it has further rows.
    """

    dialect: Dialect
    grid: Grid
    has_row_names: bool = False
    last_header_line: int | None = None


class Head:
    """The first lines of a text file.

    Attributes:
        lines: The lines. One that declares the delimiter has been emptied.
        is_cut: Whether more text may follow them.
        declared_delimiter: That of a first line such as `sep=;`.
    """

    def __init__(self, text: str) -> None:
        self.is_cut = len(text) >= HEAD_CHARACTERS
        self._text = text[:HEAD_CHARACTERS]
        self.lines = split_lines(self._text)
        declaration = _DECLARED_DELIMITER.match(text)
        self.declared_delimiter = declaration[1] if declaration else None
        if declaration:
            self.lines[0] = "\n"

    def guess(self, dialect: Dialect, columns: Sequence[Column]) -> Guess:
        """Parse the lines in that dialect, and find their header: the row that names `columns`, if one does."""
        rows = self._parse(dialect)
        if self._has_row_names(rows, dialect):
            rows[0] = Row(rows[0].number, ["", *rows[0].cells])
            return Guess(dialect, _headed_by_first(rows, columns), has_row_names=True)

        grid = find_named_grid(rows, columns)
        # Below its header, Qualtrics writes a row of the questions and a row of their ids.
        if len(rows) > 2 and all(cell.startswith('{"ImportId"') for cell in rows[2].cells):
            header = rows[1] if grid and grid.first_number == rows[1].number else rows[0]
            return Guess(dialect, _headed_by_first([header, *rows[3:]], columns), last_header_line=rows[2].number)

        if grid is None:
            # Comments and the names of sections say nothing of the table, but may be titles above it.
            body = [row for row in rows if not _COMMENT_OR_SECTION.match(self.lines[row.number - 1])] or rows
            grid = find_grid(body)
            grid.titles = [row for row in rows if row.number < grid.first_number]
        return Guess(dialect, grid)

    def _has_row_names(self, rows: Sequence[Row], dialect: Dialect) -> bool:
        """Return whether the header is one cell short, above distinct names that are quoted or count from 1."""
        if len(rows) < 2 or dialect.delimiter == " " or not all(map(can_be_heading, rows[0].cells)):
            return False
        header, *body = rows
        if any(len(row.cells) != len(header.cells) + 1 for row in body):
            return False
        names = [row.cells[0] for row in body]
        count_from_one = names == [str(number) for number in range(1, len(names) + 1)]
        are_quoted = all(self.lines[row.number - 1].startswith('"') for row in rows)
        if len(header.cells) == 1:  # it may be a title
            return are_quoted and count_from_one
        # Without quotes, the extra cell of a CSV may as well come from a comma in each text.
        return (are_quoted and len(set(names)) == len(names)) or (count_from_one and not dialect.is_csv)

    def _parse(self, dialect: Dialect) -> list[Row]:
        """Return the first rows that are not blank. Bad quoting is no error here."""
        if dialect.delimiter == " ":
            numbered_lines = enumerate(self.lines[: 2 * SAMPLE_ROWS], 1)
            return [Row(number, line.split()) for number, line in numbered_lines if line.strip()][:SAMPLE_ROWS]
        rows = []
        number = 1
        with long_cells():
            reader = dialect.reader((line.replace("\r", " ") for line in self.lines), strict=False)
            for cells in reader:
                if not is_blank(cells):
                    rows.append(Row(number, cells))
                if len(rows) == SAMPLE_ROWS:
                    return rows
                number = reader.line_num + 1
        return rows[:-1] if self.is_cut and len(rows) > 2 else rows

    def best_guess(self, columns: Sequence[Column], *, spaces: bool, min_width: int) -> Guess:
        """Return the likeliest delimiter, with a first guess at the quoting. See `text_table` for the arguments."""
        if self.declared_delimiter:
            return self.guess(Dialect(self.declared_delimiter), columns)
        guesses = [self._with_quoting(delimiter, columns) for delimiter in _DELIMITERS if delimiter in self._text]
        guesses = [guess for guess in guesses if _is_wide_enough(guess.grid, min_width)]
        best = max(guesses, key=_plausibility, default=None)
        if best and (best.grid.is_named or not columns):
            return best

        last_resorts = [self.guess(Dialect(NO_DELIMITER), columns)]
        if spaces:
            at_spaces = self.guess(Dialect(" ", None), columns)
            if _is_wide_enough(at_spaces.grid, min_width):
                last_resorts.insert(0, at_spaces)
        return next((guess for guess in last_resorts if guess.grid.is_named), best or last_resorts[0])

    def _with_quoting(self, delimiter: str, columns: Sequence[Column]) -> Guess:
        """Return the guess for a delimiter under the quote that gives the most regular rows."""
        guesses = [self.guess(Dialect(delimiter), columns)]
        if f"{delimiter}'" in self._text or f"'{delimiter}" in self._text:
            guesses.append(self.guess(Dialect(delimiter, "'"), columns))
        if guesses[0].grid.regularity < 1 and '"' in self._text:
            guesses.append(self.guess(Dialect(delimiter, None), columns))
        return max(guesses, key=lambda guess: (guess.grid.is_named, guess.grid.has_header, guess.grid.regularity))


def _headed_by_first(rows: Sequence[Row], columns: Sequence[Column]) -> Grid:
    """Return the grid of rows whose first is known to be the header."""
    grid = Grid(rows, is_named=find_named_grid(rows[:1], columns) is not None)
    grid.has_header = True
    return grid


def _is_wide_enough(grid: Grid, min_width: int) -> bool:
    """Return whether a delimiter gives a header, or at least half of the rows, that many cells."""
    if grid.width < min_width:
        return False
    if grid.is_named or grid.has_usual_header:
        return True
    return 2 * sum(len(row) >= min_width for row in grid.rows) >= len(grid.rows)


def _plausibility(guess: Guess) -> tuple[float, ...]:
    """Return a key that is greatest for the right delimiter. Its earlier members count for more."""
    grid = guess.grid
    regularity = round(grid.regularity, 1) if grid.width > 1 else 0.0
    is_tab_separated = guess.dialect.delimiter == "\t"
    # A wrong delimiter leaves quotes inside the cells, and prose has a space after its commas.
    is_misquoted = any(_QUOTED_CELL.search(cell) for row in grid.rows[:50] for cell in row)
    is_spaced_like_prose = all(cell.startswith(" ") for row in grid.rows for cell in row[1:])
    has_commas = guess.dialect.delimiter == ","
    cuts_numbers = has_commas and 2 * sum(bool(_CUT_NUMBER.search(",".join(row))) for row in grid.rows) > len(grid.rows)
    return (
        grid.is_named,
        grid.has_usual_header and not grid.titles,
        regularity,
        is_tab_separated,
        not is_misquoted,
        not is_spaced_like_prose,
        not grid.titles,  # a wrong delimiter makes a title of the header
        not cuts_numbers,
        grid.width,
        -grid.first_number,
    )


def find_labels(grid: Grid) -> dict[int, set[str]]:
    """Return the values of each column that has only a few, all of which recur, by the column's index."""
    counts_by_column = enumerate(map(Counter, grid.columns))
    return {index: set(counts) for index, counts in counts_by_column if min(counts.values()) >= 3}
