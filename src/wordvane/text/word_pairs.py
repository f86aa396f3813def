"""Dictionaries: a word and its translation on each line."""

import re

from wordvane.errors import InputError
from wordvane.outputs import PathLike
from wordvane.text import items
from wordvane.text.decoding import read_text

_HEADING = re.compile(r"source|target|src|tgt|word|translation|english|chinese|en|zh|英文|中文", re.IGNORECASE)


def read_pairs(path: PathLike, encoding: str | None = None) -> list[tuple[str, str]]:
    """Between tabs, commas, semicolons, bars or spaces. A title and a header may stand above them."""
    lines = read_text(path, encoding).split("\n")
    separator = items.find_separator(lines[:2_000])
    rows = [
        (number, items.split_items(line, separator))
        for number, line in enumerate(lines, 1)
        if not line.startswith("# ")
    ]
    rows = [(number, cells) for number, cells in rows if cells]
    start = next((i for i, (_, cells) in enumerate(rows[:5]) if len(cells) == 2), 0)
    pairs: list[tuple[str, str]] = []
    for number, cells in rows[start:]:
        if len(cells) != 2:
            raise InputError(
                f"{path}, line {number:,}: expected a word and its translation, found {lines[number - 1][:60]!r}."
            )
        if pairs or not all(map(_HEADING.fullmatch, cells)):
            pairs.append((cells[0], cells[1]))
    if not pairs:
        raise InputError(f"{path} holds no pairs. Each line needs a word and its translation.")
    return pairs
