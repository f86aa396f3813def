"""Small tables as R's `write.table` saves them.

It puts spaces between cells that may hold spaces in their quotes, and its header has no cell for the row numbers.
"""

import re
from collections.abc import Iterable
from itertools import islice

from wordvane.sources.table import Table
from wordvane.sources.table.delimited import DelimitedTable

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_SEPARATORS = " \t,;"
_CELLS = {separator: re.compile(rf'{_QUOTED}|[^"{separator}]++') for separator in _SEPARATORS}


class RTable(DelimitedTable):
    """Such a table, rewritten line for line as TSV with a full header."""

    def __init__(self, name: str, rows: Iterable[list[str]]) -> None:
        text = "".join("\t".join(cells) + "\n" for cells in rows)
        super().__init__(name, text, (), (), spaces=False, min_width=2)


def as_r_table(table: Table) -> RTable | None:
    """Return a text file's table anew if all its lines are as `write.table` writes them; otherwise None."""
    if table.format != "delimited":
        return None
    first_lines = list(islice(table.lines(), 3))
    for separator in _SEPARATORS:
        # The first lines rule out nearly all files, which are then not read through.
        if _parse(first_lines, separator) and (rows := _parse(table.lines(), separator)):
            return RTable(table.name, rows)
    return None


def _parse(lines: Iterable[str], separator: str) -> list[list[str]]:
    """Return the rows with their cells quoted as in CSV, or none if the lines are not R's."""
    rows = []
    for line in map(str.rstrip, lines):
        cells = _CELLS[separator].findall(line)
        if separator.join(cells) != line:
            return []
        rows.append(cells)
    body = list(filter(None, rows[1:]))
    if not body or not rows[0] or len(body[0]) < 2 or len(set(map(len, body))) > 1:
        return []

    is_quoted = rows[0][0].startswith('"')
    if is_quoted:  # the numbers may be those of a selection
        has_row_numbers = all(re.fullmatch(r'"\d+"', cells[0]) for cells in body)
    else:
        is_counted = len(body) > 1 and all(cells[0] == str(number) for number, cells in enumerate(body, 1))
        has_row_numbers = is_counted and separator in " \t" and all(map(str.isidentifier, rows[0]))
    if has_row_numbers and len(rows[0]) == len(body[0]) - 1:
        rows[0].insert(0, '""')
    elif not (is_quoted and separator == " " and len(body[0]) - len(rows[0]) in (0, 1)):
        return []
    return [[cell.replace('\\"', '""') for cell in cells] for cells in rows] if is_quoted else rows
