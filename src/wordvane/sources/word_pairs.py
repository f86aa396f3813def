"""Bilingual dictionaries: a word and its translation on each line."""

import re

from wordvane._io.outputs import PathLike
from wordvane.errors import InputError
from wordvane.sources import items
from wordvane.sources.decoding import read_text

_HEADING = re.compile(r"source|target|src|tgt|word|translation|english|chinese|en|zh|英文|中文", re.IGNORECASE)
_BETWEEN_TRANSLATIONS = re.compile(r"\s*[,;|/，、；]\s*")
_SAMPLE_LINES = 2_000  # from which the separator is told


def _can_be_pair(cells: list[str], separator: str) -> bool:
    """Return whether a row has two cells; or more, unless only spaces part them, as they do a title's words."""
    return len(cells) == 2 or (len(cells) > 2 and separator != " ")


def read_pairs(path: PathLike, encoding: str | None = None) -> list[tuple[str, str]]:
    """Read pairs of a word and its translation, between which stand tabs, commas, semicolons, bars or spaces.

    A title and a header may stand above them. A cell with several translations gives a pair for each.

    Raises:
        InputError: If the file cannot be read, a line is no pair, or there are no pairs.
    """
    lines = read_text(path, encoding).split("\n")
    separator = items.find_separator(lines[:_SAMPLE_LINES])
    rows = []
    for number, line in enumerate(lines, 1):
        cells = [] if line.startswith("# ") else items.split_items(line, separator)
        if cells:
            rows.append((number, cells))

    has_title = [_can_be_pair(cells, separator) for _, cells in rows[:2]] == [False, True]
    if has_title:
        del rows[0]
    has_further_columns = separator != " " and any(len(cells) > 2 for _, cells in rows[:1])

    pairs: list[tuple[str, str]] = []
    for number, cells in rows:
        if len(cells) < 2 or (len(cells) > 2 and not has_further_columns):
            raise InputError(
                f"{path}, line {number:,}: expected a word and its translation, found {lines[number - 1][:60]!r}."
            )
        word, translations = cells[:2]
        is_header = not pairs and _HEADING.fullmatch(word) and _HEADING.fullmatch(translations)
        if not is_header:
            pairs += [(word, translation) for translation in _BETWEEN_TRANSLATIONS.split(translations) if translation]
    if not pairs:
        raise InputError(f"{path} holds no pairs. Each line needs a word and its translation.")
    return pairs
