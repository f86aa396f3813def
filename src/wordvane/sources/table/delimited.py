"""CSV, TSV and their kin."""

import copy
import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import Any, TypeVar

from wordvane.errors import InputError
from wordvane.sources.table.base import BATCH_CHARACTERS, Row, Table
from wordvane.sources.table.grid import is_blank
from wordvane.sources.table.headings import Column, has_role
from wordvane.sources.table.lines import DELIMITER_NAMES, MAX_ROW_LENGTH, blocks_of, lines_of, long_cells, split_lines
from wordvane.sources.table.quoting import NO_DELIMITER, Dialect, choose_quoting, could_be_rows, looks_like_rows
from wordvane.sources.table.r_missing import quotes_like_r, without_bare_na
from wordvane.sources.table.regular_blocks import RegularBlock, find_cells
from wordvane.sources.table.sniffing import Head, find_labels

_Parsed = TypeVar("_Parsed")
# A parser is given lines, the number of the first, and whether they end the file. It returns what they hold, and how
# many of their characters and lines it has used.
_Parser = Callable[[str, int, bool], tuple[_Parsed, int, int]]

_TABLE_ENDING = re.compile(r"\.[ct]sv(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)


class DelimitedTable(Table):
    """A text file with a delimiter between its cells, or with one column. See `text_table` for the arguments."""

    format = "delimited"

    def __init__(
        self, name: str, head: str, rest: Iterable[str], columns: Sequence[Column], *, spaces: bool, min_width: int
    ) -> None:
        super().__init__(name)
        self._head = head
        self._rest = rest
        self._is_continued = False  # whether the text begins in the middle of the file
        self._has_noted_quotes = False

        sample = Head(head)
        guess = sample.best_guess(columns, spaces=spaces, min_width=min_width)
        delimiter = guess.dialect.delimiter
        self._labels = find_labels(guess.grid)
        dialect: Dialect | None = guess.dialect
        if delimiter != " ":
            lines = sample.lines[guess.grid.first_number - 1 :]
            may_go_on = sample.is_cut or rest != ()
            dialect = choose_quoting(lines, delimiter, guess.grid.width, self._labels, is_cut=may_go_on)
        # If the head does not tell how cells are quoted, the first block that does will decide.
        self._is_quoting_known = dialect is not None
        self._dialect = dialect or Dialect(delimiter)
        if self._dialect != guess.dialect:
            guess = sample.guess(self._dialect, columns)

        lines = sample.lines[guess.grid.first_number - 1 :]
        self._is_na_missing = bool(lines) and quotes_like_r(lines[0], self._dialect, is_header=guess.grid.has_header)
        self._has_na = self._is_na_missing and any("NA" in row for row in guess.grid.body)
        if self._has_na:
            start = self._offset_of(guess.grid.first_number)
            emptied_head = head[:start] + without_bare_na(head[start:], self._dialect)
            self._has_na = emptied_head != head
            guess = Head(emptied_head).guess(self._dialect, columns)
        self._grid = guess.grid
        self._has_row_names = guess.has_row_names
        self._last_header_line = guess.last_header_line
        self._declares_delimiter = sample.declared_delimiter is not None

        self.delimiter = None if delimiter == NO_DELIMITER else delimiter
        self.header = self._grid.header
        self.width = self._grid.width

    @property
    def sample(self) -> list[list[Any]]:
        """The first rows below the header."""
        rows = self._grid.body if self._head.strip() else []
        return [[cell.lstrip(" ") for cell in row] for row in rows] if self._dialect.is_csv else rows

    @property
    def description(self) -> str:
        """The format, its delimiter and quote where they are not the usual ones, and the header."""
        delimiter, quote, escape = self._dialect
        kind = {"\t": "TSV", " ": "columns", NO_DELIMITER: "one column"}.get(delimiter, "CSV")
        features = [DELIMITER_NAMES[delimiter]] if delimiter in ";| " else []
        if quote == "'":
            features.append("single quotes")
        elif quote is None and delimiter != " ":
            features.append("no quoting")
        if escape:
            features.append("backslashes before quotes")
        if self._has_row_names:
            features.append("row names")
        if self._has_na:
            features.append("NA for missing values")
        header = "a header of three rows" if self._last_header_line else self._grid.describe_header()
        return f"{kind} with {', '.join(features)} and {header}" if features else f"{kind} with {header}"

    def is_evident(self, are_ids: bool = False) -> bool:
        """Return whether the file's name, its header or its rows show a table. With `are_ids`, the name does not."""
        if not self._head.strip():
            return False
        if self._grid.has_usual_header and not self._grid.titles and (are_ids or not self._grid.reads_like_prose):
            return True
        if are_ids:
            return self._grid.is_log()
        return bool(_TABLE_ENDING.search(self.name)) or self._grid.is_clearly_a_table()

    @property
    def dialect(self) -> Dialect | None:
        """How the cells are written; None until some quotes have shown it."""
        return self._dialect if self._is_quoting_known else None

    def lines(self) -> Iterator[str]:
        """Yield all the lines as they stand, without their line feeds."""
        return (line.removesuffix("\n") for line in lines_of(self.name, chain([self._head], self._rest)))

    def over(self, parts: Iterable[str]) -> Table:
        """Return the same table over another part of its file's text, which begins at a row and has no header."""
        table = copy.copy(self)
        table.notes = []
        table._has_noted_quotes = False
        table._rest = parts
        table._is_continued = True
        return table

    def keep_every_row(self) -> None:
        """From now on, give the rows that other programs see."""
        super().keep_every_row()
        self._grid.take_titles_for_data()

    def rows(self, everything: bool = False) -> Iterator[Row]:
        """Yield the rows, of any width. `everything` adds titles, the header, and blank rows, which have no cells."""
        if everything and (self._has_row_names or self._last_header_line):  # the header does not stand as one row
            yield Row(self._grid.first_number, self.header)
            yield from self.rows()
            return
        if everything:
            titles = split_lines(self._head[: self._offset_of(self._grid.first_number)])
            for number, line in enumerate(titles, 1):
                if number > 1 or not self._declares_delimiter:
                    yield Row(number, self._split_title(line))
        first_line = self._grid.first_number if everything else self._first_line()
        for rows in self._parse_blocks(self._parse_rows, first_line):
            if everything:
                yield from (Row(number, [] if is_blank(cells) else cells) for number, cells in rows)
            else:
                yield from (row for row in rows if self._is_data(row.cells))

    def _split_title(self, line: str) -> list[str]:
        """Return the cells of a line above the table, where a stray quote must do no harm."""
        with long_cells():
            reader = self._dialect.reader([line.rstrip("\n")], strict=False)
            cells: list[str] = line.split() if self.delimiter == " " else next(reader)
        return [] if is_blank(cells) else cells

    def _first_line(self) -> int:
        """Return the number of the line at which the table starts, below any titles."""
        if self._last_header_line:
            return self._last_header_line + 1
        if self._has_row_names or (self.header and self.width == 1):  # `_is_data` would not know these headers
            return self._grid.first_number + 1
        if self.header and self._keeps_every_row:  # nor any header then. A heading may have several lines
            return self._grid.first_number + 1 + sum(cell.count("\n") for cell in self._grid.rows[0])
        return self._grid.first_number if self.header or self._grid.skips_titles else 1 + self._declares_delimiter

    def _offset_of(self, line: int) -> int:
        """Return where in the head a line begins."""
        offset = 0
        for _ in range(line - 1):
            offset = self._head.find("\n", offset) + 1 or len(self._head)
        return offset

    def _is_data(self, cells: list[str]) -> bool:
        """Return whether a row is neither blank nor the header, which recurs where files were joined end to end.

        In a single column of words, a later cell that equals the heading is data, as "word" may well be.
        After `keep_every_row`, only a blank line among rows of several cells is no data.
        """
        if self._keeps_every_row:
            return self._is_kept(cells)
        return not is_blank(cells) and not self._is_header(cells)

    def _is_kept(self, cells: list[str]) -> bool:
        """Return whether a line is a row to other programs. Say so, once, if it repeats the header."""
        if is_blank(cells):
            return len(cells) > 1 or self.width == 1
        if self.width > 1 and self._is_header(cells):
            note = f"In {self.name} the header recurs, as where files were joined. It counts as a row."
            if note not in self.notes:
                self.notes.append(note)
        return True

    def _is_header(self, cells: list[str]) -> bool:
        """Return whether a row that is not blank is the header."""
        if not self.header or cells[-1].strip().lstrip("\ufeff") != self.header[-1]:
            return False
        if self.width == 1 and (has_role(self.header[0], "word") or self.header[0].isdecimal()):
            return False
        return [cell.strip().lstrip("\ufeff") for cell in cells] == self.header

    def _parse_blocks(self, parse: _Parser[_Parsed], line: int) -> Iterator[_Parsed]:
        """Yield what `parse` makes of each block from that line on. A row that it leaves unfinished joins the next."""
        parts = self._rest
        if self._is_continued:
            line = 1
        else:
            starts = range(self._offset_of(line), len(self._head), BATCH_CHARACTERS)
            parts = chain((self._head[start : start + BATCH_CHARACTERS] for start in starts), parts)

        text = ""
        unfinished_length = 0
        for block in chain(blocks_of(self.name, parts), [""]):
            is_last = not block
            text += block if is_last or block.endswith("\n") else f"{block}\n"
            if not text or (len(text) < 2 * unfinished_length and not is_last):  # doubling keeps the time linear
                continue
            if not self._is_quoting_known and '"' in text:
                self._decide_quoting(text, is_last)
            if self._is_na_missing:
                text = without_bare_na(text, self._dialect)
            parsed, used_characters, used_lines = parse(text, line, is_last)
            yield parsed
            line += used_lines
            text = text[used_characters:]
            unfinished_length = len(text)
            if unfinished_length > MAX_ROW_LENGTH:
                raise self._bad_quote(line, f"the row has over {MAX_ROW_LENGTH:,} characters")

    def _decide_quoting(self, text: str, is_last: bool) -> None:
        delimiter = self._dialect.delimiter
        dialect = choose_quoting(split_lines(text), delimiter, self.width, self._labels, is_cut=not is_last)
        if dialect is not None and dialect.quote != "'":  # earlier apostrophes have been read as text
            self._dialect = dialect
            self._is_quoting_known = True

    def _parse_rows(self, text: str, first_line: int, is_last: bool) -> tuple[list[Row], int, int]:
        """Parse lines with the csv module."""
        lines = split_lines(text)
        if self.delimiter == " ":
            return [Row(number, line.split()) for number, line in enumerate(lines, first_line)], len(text), len(lines)
        rows = []
        used_lines = 0
        with long_cells():
            reader = self._dialect.reader(lines)
            try:
                for cells in reader:
                    if reader.line_num > used_lines + 1:
                        self._note_joined_lines(lines[used_lines : reader.line_num], cells, first_line + used_lines)
                    rows.append(Row(first_line + used_lines, cells))
                    used_lines = reader.line_num
            except csv.Error as error:
                if is_last or reader.line_num < len(lines):
                    raise self._bad_quote(first_line + used_lines, str(error)) from None
        return rows, len(text) - sum(map(len, lines[used_lines:])), used_lines

    def _bad_quote(self, line: int, reason: str) -> InputError:
        return InputError(
            f"{self.name}, line {line:,}: a quote is not closed, or is not doubled inside a quoted cell ({reason}). "
            "Mend that row, or copy the file again if it is cut off."
        )

    def _note_joined_lines(self, lines: Sequence[str], cells: Sequence[str], first_line: int) -> None:
        """Say so, for the first such row, if quotes join lines that look like rows of their own."""
        if self._has_noted_quotes:
            return
        # In a single column any line looks like a row, so only the other rows can show that quotes are meant.
        is_doubtful = self.width == 1 and not self._is_quoting_known
        delimiter = self._dialect.delimiter
        is_doubtful = is_doubtful or could_be_rows(lines, delimiter, self.width)
        if is_doubtful or looks_like_rows(lines, cells, delimiter, self._labels):
            self._has_noted_quotes = True
            self.notes.append(
                f"In {self.name}, quotes make one row of lines {first_line:,} to {first_line + len(lines) - 1:,}, "
                "though each looks like a row. If those are stray quotes, remove them, and look for more."
            )

    def _read_columns(self, columns: Sequence[Column]) -> Iterator[list[list[Any]]]:
        if not self._head.strip():
            return iter(())
        is_prose = self.delimiter is None and not self.header and not _TABLE_ENDING.search(self.name)
        if is_prose and self.find(columns[0]) is None:
            raise InputError(
                f"{self.name} is not a table, so it has no column {columns[0]!r}. Leave out the file, or `column`."
            )
        indexes = self._indexes_of(columns)

        def parse(text: str, first_line: int, is_last: bool) -> tuple[list[list[Any]], int, int]:
            needs_care = is_last or self.delimiter == " " or (not self._is_quoting_known and '"' in text)
            if self._keeps_every_row and self.width == 1:  # an empty line is then a cell, which blocks pass over
                needs_care = needs_care or text.startswith("\n") or "\n\n" in text
            block = None if needs_care else find_cells(text, self._dialect, self.width)
            if block is not None:
                cells = self._columns_of_block(block, indexes, first_line)
                return cells, int(block.line_ends[-1]) + 1, len(block.line_ends)
            rows, used_characters, used_lines = self._parse_rows(text, first_line, is_last)
            return self._columns_of_rows(rows, indexes), used_characters, used_lines

        return self._parse_blocks(parse, self._first_line())

    def _columns_of_rows(self, rows: list[Row], indexes: list[int]) -> list[list[str]]:
        """Return some columns of the rows of data. A row may lack other cells at its end, or have more empty ones."""
        rows = [row for row in rows if self._is_data(row.cells)]
        if self._keeps_every_row:
            rows = [Row(row.number, [""] * self.width) if is_blank(row.cells) else row for row in rows]
        last_index = max(indexes)
        for number, cells in rows:
            if len(cells) != self.width and (len(cells) <= last_index or not is_blank(cells[self.width :])):
                raise self._wrong_width(number, len(cells))
        return [[row.cells[index] for row in rows] for index in indexes]

    def _wrong_width(self, line: int, width: int) -> InputError:
        advice = f"A text with {self.delimiter!r} or a line end in it must be in double quotes."
        if self.header and {len(row) for row in self._grid.rows[1:]} == {self.width + 1}:
            advice += " If the rows begin with their names, as R writes them, add a heading for that column."
        return InputError(
            f"{self.name}, line {line:,}: expected {self.width} cells, found {width}. "
            f"It was read as {self.description}. {advice}"
        )

    def _columns_of_block(self, block: RegularBlock, indexes: list[int], first_line: int) -> list[list[str]]:
        """Return what `_columns_of_rows` would, for a regular block."""
        if block.joined_rows and not self._has_noted_quotes:
            for row, cells in zip(block.joined_rows, block.cells_of(block.joined_rows), strict=True):
                start = block.starts[row, 0]
                lines = split_lines(block.text[start : block.ends[row, -1]])
                self._note_joined_lines(lines, cells, first_line + int(block.line_ends.searchsorted(start)))

        columns = [block.column(index) for index in indexes]
        # Only a row whose first chosen cell is blank, or is its heading, can be other than data.
        heading = self.header[indexes[0]] if self.header else ""
        stripped = list(map(str.strip, columns[0]))
        telling_cells = ("", heading, f"\ufeff{heading}")
        if not any(cell in stripped for cell in telling_cells):
            return columns
        doubtful_rows = [row for row, cell in enumerate(stripped) if cell in telling_cells]
        is_data = [True] * len(stripped)
        for row, cells in zip(doubtful_rows, block.cells_of(doubtful_rows), strict=True):
            is_data[row] = self._is_data(cells)
        return [list(compress(column, is_data)) for column in columns]
