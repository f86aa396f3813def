"""Dictionaries: a word and its translation on each line."""

import re

from wordvane._io.outputs import PathLike
from wordvane.errors import InputError
from wordvane.sources import items
from wordvane.sources.decoding import read_text

_HEADING = re.compile(r"source|target|src|tgt|word|translation|english|chinese|en|zh|英文|中文", re.IGNORECASE)


def read_pairs(path: PathLike, encoding: str | None = None) -> list[tuple[str, str]]:
    """Between tabs, commas, semicolons, bars or spaces. A title and a header may stand above them.

    A cell may hold several translations.
    """
    lines = read_text(path, encoding).split("\n")
    separator = items.find_separator(lines[:2_000])
    rows = [
        (number, items.split_items(line, separator))
        for number, line in enumerate(lines, 1)
        if not line.startswith("# ")
    ]
    rows = [(number, cells) for number, cells in rows if cells]
    is_pair = [len(cells) == 2 or (len(cells) > 2 and separator != " ") for _, cells in rows[:2]]
    start = int(is_pair == [False, True])  # below a title
    has_notes = bool(rows) and separator != " " and len(rows[start][1]) > 2  # in further columns
    pairs: list[tuple[str, str]] = []
    for number, cells in rows[start:]:
        if len(cells) < 2 or (len(cells) > 2 and not has_notes):
            raise InputError(
                f"{path}, line {number:,}: expected a word and its translation, found {lines[number - 1][:60]!r}."
            )
        if pairs or not all(map(_HEADING.fullmatch, cells[:2])):
            pairs += [(cells[0], one) for one in re.split(r"\s*[,;|/，、；]\s*", cells[1]) if one]
    if not pairs:
        raise InputError(f"{path} holds no pairs. Each line needs a word and its translation.")
    return pairs
