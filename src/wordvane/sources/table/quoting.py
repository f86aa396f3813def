"""How a file's cells are quoted, if they are.

Spreadsheets and libraries put a cell in quotes when it holds the delimiter, a quote or a line end. Other programs write
TSV without any quoting, so that a quote there is part of the text. The rows that have quotes tell which it is.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from wordvane.sources.table.lines import long_cells

NO_DELIMITER = "\x1f"  # a character that text does not have, for a table of one column

_MAX_WITNESSES = 2_000  # rows with quotes that are looked at
_ENOUGH_QUOTED_ROWS = 20  # to settle the matter, even if none of them needed its quotes
_MAX_ID_LENGTH = 40
_MIN_ALIKE_SHARE = 0.6  # of joined lines, in each other column, for them to look like rows
_ESCAPED_CHARACTER = re.compile(r"\\(.)")
_WHITE_SPACE = {"n": "\n", "r": " ", "t": "\t"}  # by the letter after a backslash
_WORD_WITH_DIGIT = re.compile(r"[-+]?(?<![^\W_])[^\W\d_]*+\d[\w.]*")


def _with_plain_escapes(line: str) -> str:
    r"""Rewrite a line for the csv module, which drops any backslash and so would read `one\ntwo` as `onentwo`.

    A letter that stands for white space becomes that. Before any other letter or digit, the backslash is kept.
    """

    def rewrite(match: re.Match[str]) -> str:
        character = match[1]
        if character in _WHITE_SPACE:
            return f"\\{_WHITE_SPACE[character]}"
        return f"\\{match[0]}" if character.isalnum() else match[0]

    return _ESCAPED_CHARACTER.sub(rewrite, line)


def unescape(text: str) -> str:
    """Return a cell of a database's dump without its escapes for white space and backslashes."""
    return _ESCAPED_CHARACTER.sub(lambda match: (_WHITE_SPACE | {"\\": "\\"}).get(match[1], match[0]), text)


class Dialect(NamedTuple):
    """How the cells of a text file are written.

    Attributes:
        delimiter: What parts them. A space stands for any run of spaces.
        quote: What may enclose a cell, or None if quotes are part of the text.
        escape: What stands before a quote within a cell, or None if such a quote is doubled.
    """

    delimiter: str
    quote: str | None = '"'
    escape: str | None = None

    @property
    def is_csv(self) -> bool:
        """Whether prose has the delimiter, so that writers must quote. A space may then follow it."""
        return self.delimiter in ",;|"

    def reader(self, lines: Iterable[str], *, strict: bool = True) -> Any:
        """Return a `csv.reader`, for use within `long_cells`. A lenient one keeps the spaces that open a cell."""
        return csv.reader(
            map(_with_plain_escapes, lines) if self.escape else lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=strict and self.is_csv,
            strict=strict,
        )


class Evidence(NamedTuple):
    """Counts of the rows that speak for and against one way of quoting."""

    needed: int = 0  # are whole rows only if their quotes count
    doubled: int = 0  # have a doubled or escaped quote within a quoted cell
    enclosed: int = 0  # are well quoted, whether or not they need to be
    broken: int = 0  # are whole rows as they stand, but break the rules of quoting
    merged: int = 0  # would swallow further lines that look like rows
    bare: int = 0  # have a quote within an unquoted cell, which a writer that quotes would not leave


def looks_like_rows(lines: Sequence[str], cells: Sequence[str], delimiter: str, labels: Mapping[int, set[str]]) -> bool:
    """Return whether lines that quotes join into one row look like a row each, so that the quotes may be strays.

    Args:
        lines: The lines.
        cells: The row that they give together.
        delimiter: The table's.
        labels: The values of each column that has only a few, by its index.
    """
    rows = [line.rstrip("\n").split(delimiter) for line in lines if line.strip()]
    if len(cells) < 2 or len(rows) < 2 or any(len(row) < len(cells) for row in rows):
        return False
    if rows[-1][1].startswith(" ") or ("\n" in cells[0] and rows[0][1].startswith(" ")):  # as after a comma in prose
        return False
    if any(len(row) > len(cells) for row in rows):
        # A text may have delimiters of its own. Then only an id or a label at each line's start tells it from prose.
        has_id = len(cells[0]) < _MAX_ID_LENGTH and _WORD_WITH_DIGIT.search(cells[0])
        if "\n" in cells[0] or not (has_id or cells[0] in labels.get(0, ())):
            return False
        joined = next((index for index, cell in enumerate(cells) if "\n" in cell), 0)
        for row in rows:
            del row[joined + 1 : joined + 1 + len(row) - len(cells)]
    for index, cell in enumerate(cells):
        alike = sum(_are_alike(cell, row[index], labels.get(index, set())) for row in rows)
        if "\n" not in cell and alike - 1 < _MIN_ALIKE_SHARE * (len(rows) - 1):  # one of them is the cell itself
            return False
    return True


def could_be_rows(lines: Sequence[str], delimiter: str, width: int) -> bool:
    """Return whether each of some joined lines has a row's delimiters, whatever its cells hold.

    That is too little to overrule the quotes, but enough for a note. One before a space is prose, and does not count.
    """
    counts = [line.count(delimiter) - line.count(f"{delimiter} ") for line in lines if line.strip()]
    return width > 1 and len(counts) > 1 and min(counts) >= width - 1


def _are_alike(cell: str, other: str, labels: set[str]) -> bool:
    """Return whether two cells could be of one column, whose usual values are `labels` if it has only a few."""
    if len(cell) < _MAX_ID_LENGTH and _WORD_WITH_DIGIT.search(cell):  # a number, a date or an id
        return _WORD_WITH_DIGIT.sub("0", cell) == _WORD_WITH_DIGIT.sub("0", other)
    if cell in labels:
        return other in labels
    return bool(other) == bool(cell) and (" " in cell or " " not in other)


def _lines_from(lines: Sequence[str], start: int) -> Iterator[str]:
    return map(lines.__getitem__, range(start, len(lines)))


def _weigh(
    lines: Sequence[str], dialect: Dialect, width: int, labels: Mapping[int, set[str]], is_cut: bool
) -> Evidence:
    """Try the dialect on each row that has its quote. With `is_cut`, more text follows the lines."""
    quote = dialect.quote or ""
    opening_quote = re.compile(f"(?:^|{re.escape(dialect.delimiter)}) *{quote}")
    counts: Counter[str] = Counter()
    next_row = 0  # the line at which it begins
    for start in islice((start for start, line in enumerate(lines) if quote in line), _MAX_WITNESSES):
        if start < next_row:
            continue
        is_whole = lines[start].count(dialect.delimiter) == width - 1
        if not opening_quote.search(lines[start]):
            counts["bare"] += is_whole
            continue
        reader = dialect.reader(_lines_from(lines, start))
        try:
            cells = next(reader)
        except csv.Error:
            cells = []
        row_lines = lines[start : start + reader.line_num]
        if len(cells) != width:
            if is_cut and start + len(row_lines) == len(lines) and not counts["broken"] and not counts["bare"]:
                break  # the closing quote may be yet to come
            counts["broken"] += is_whole
        elif looks_like_rows(row_lines, cells, dialect.delimiter, labels) and not any(quote in cell for cell in cells):
            counts["merged"] += 1  # stray quotes would not have doubled the quotes between them
        else:
            next_row = start + len(row_lines)
            counts["enclosed"] += 1
            counts["doubled"] += any(quote in cell for cell in cells)
            if width > 1:
                counts["needed"] += not is_whole or len(row_lines) > 1
            else:  # a writer of CSV quotes a text with commas, even if it is the only cell
                counts["needed"] += len(row_lines) == 1 and "," in cells[0] and not counts["bare"]
    return Evidence(**counts)


def choose_quoting(
    lines: Sequence[str], delimiter: str, width: int, labels: Mapping[int, set[str]], *, is_cut: bool
) -> Dialect | None:
    """Return the dialect that the lines show, or None if they do not tell yet. Until then, double quotes count."""
    text = "".join(lines)
    usual = Dialect(delimiter)
    candidates = [usual]
    if '\\"' in text:
        candidates.append(Dialect(delimiter, '"', "\\"))
    if re.search(f"(?m)(?:^|{re.escape(delimiter)}) *'", text):
        candidates.append(Dialect(delimiter, "'"))
        if "\\'" in text:
            candidates.append(Dialect(delimiter, "'", "\\"))
    with long_cells():
        evidence = {dialect: _weigh(lines, dialect, width, labels, is_cut) for dialect in candidates}

    def support(dialect: Dialect) -> int:
        """Count the well-quoted rows. Apostrophes count only if they are needed, or enclose cells in most rows."""
        found = evidence[dialect]
        if dialect.quote == "'" and found.needed <= found.broken and 2 * found.enclosed <= len(lines):
            return -len(lines)
        return found.enclosed - found.broken

    best = max(candidates, key=support)
    if best != usual and support(best) > 0:
        return best

    found = evidence[usual]
    plain = Dialect(delimiter, None)
    if usual.is_csv:  # where a quote that breaks the rules is an error, as in a file that was cut off
        if found.needed or found.doubled or found.enclosed >= _ENOUGH_QUOTED_ROWS:
            return usual
        return plain if found.merged else None
    against = found.broken + found.merged + found.bare
    if against:
        return usual if found.needed + found.doubled > against else plain
    return usual if found.needed or found.doubled or found.enclosed >= _ENOUGH_QUOTED_ROWS else None
