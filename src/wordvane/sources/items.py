"""Sequences of item ids that are typed as lines."""

import re
from collections.abc import Sequence

from wordvane.sources.csv_rows import LONGEST_ROW, csv_row

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}


def find_separator(lines: Sequence[str]) -> str:
    """The first that most lines of several items have. Any but a space lets an id have spaces in it."""
    several = [line for line in map(str.strip, lines) if any(mark in line for mark in _SEPARATORS)]
    return next((mark for mark in _SEPARATORS if 2 * sum(mark in line for line in several) > len(several)), " ")


def without_preamble(head: str) -> str:
    """Without the comments, and Excel's `sep=` line, that open a file."""
    return re.sub(r"\A(?:(?:\"?# .*|sep=.?|[ \t]*)\n)+", "", head)


def name_separator(separator: str) -> str:
    return _SEPARATORS[separator]


def split_items(line: str, separator: str) -> list[str]:
    """Also of a list as Python prints it, which is how pandas writes one into a CSV file."""
    line, quote = line.strip().replace("\n", " "), '"'
    if line.startswith("[") and line.endswith("]") and line.count("[") == 1:
        line, quote = line[1:-1].strip(), "'" if line[1:].lstrip().startswith("'") else '"'
    if quote in line and len(line) < LONGEST_ROW:
        cells = csv_row(line, delimiter=separator, quotechar=quote, skipinitialspace=True)
    else:
        cells = line.split(None if separator == " " else separator)
    return [item for item in map(str.strip, cells) if item]
