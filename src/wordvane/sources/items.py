"""Sequences of items' ids that are typed as lines."""

import re
from collections.abc import Sequence

from wordvane.sources.csv_rows import MAX_ROW_LENGTH, csv_row

SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}  # in order of preference


def find_separator(lines: Sequence[str]) -> str:
    """Return the first separator that most lines of several items have. Any but a space lets an id hold spaces."""
    stripped = map(str.strip, lines)
    lines_of_several = [line for line in stripped if any(separator in line for separator in SEPARATOR_NAMES)]
    for separator in SEPARATOR_NAMES:
        if 2 * sum(separator in line for line in lines_of_several) > len(lines_of_several):
            return separator
    return " "


def without_preamble(head: str) -> str:
    """Remove the comments, the blank lines and Excel's `sep=` line that open a file."""
    return re.sub(r"\A(?:(?:\"?# .*|sep=.?|[ \t]*)\n)+", "", head)


def split_items(line: str, separator: str) -> list[str]:
    """Return a line's items. It may be a list as Python prints it, which is how pandas writes one into a CSV file."""
    line = line.strip().replace("\n", " ")
    quote = '"'
    if line.startswith("[") and line.endswith("]") and line.count("[") == 1:
        line = line[1:-1].strip()
        if line.startswith("'"):
            quote = "'"
    if quote in line and len(line) < MAX_ROW_LENGTH:
        cells = csv_row(line, delimiter=separator, quotechar=quote, skipinitialspace=True)
    else:
        cells = line.split(None if separator == " " else separator)
    return [item for item in map(str.strip, cells) if item]
