"""The layout of a CoNLL file: what separates its columns, and which of them hold the tokens and the tags."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from wordvane._util.validation import require_whole
from wordvane.tagger.schemes import standard_tag

Column = Sequence[str]

_SEPARATORS = "\t ,;"  # in the order in which they are tried
_MAX_CSV_LINE = 100_000  # characters; the csv module refuses much longer cells
_TOKEN_HEADING = re.compile(r"(token|word|form)s?|字|词", re.IGNORECASE)
_ID = re.compile(r"([A-Za-z_ :-]{0,12}\d[\w.:-]*)?", re.ASCII)  # 7, 0.1, doc3, Sentence: 1; or left out
_MIN_ID_SHARE = 0.9  # of a column's cells, for it to be one of ids
_MAX_CHANGE_SHARE = 0.7  # of the rows, in which a sentence's id changes. A token's id changes in all


class Layout(NamedTuple):
    """How to read a file's lines. Columns are numbered from 0."""

    separator: str
    width: int  # the number of columns
    token_column: int
    tag_column: int
    sentence_column: int | None  # which tells sentences apart, where no empty lines do

    def split(self, line: str) -> list[str]:
        """Return a line's cells."""
        cells = _split(line, self.separator)
        token_is_space = self.separator == " " and line.startswith(" ") and len(cells) == self.width - 1
        return [" ", *cells] if token_is_space else cells


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return re.split("[ \t]+", line.strip(" \t"))
    if separator == "\t":
        return _split_at_tabs(line)
    return next(csv.reader([line[:_MAX_CSV_LINE]], delimiter=separator))


def _split_at_tabs(line: str) -> list[str]:
    """Return a line's cells. Between tabs a quote is a token, unless a spreadsheet has quoted it, or every cell."""
    cells = line.rstrip("\t ").split("\t")
    if '"' not in line:
        return cells
    all_are_quoted = line.startswith('"') and line.endswith('"')
    pattern = r'"(.*)"' if all_are_quoted else r'"(.*"".*)"'
    for i, cell in enumerate(cells):
        if quoted := re.fullmatch(pattern, cell):
            cells[i] = quoted[1].replace('""', '"')
    return cells


def _find_tag_column(columns: Sequence[Column]) -> int | None:
    """Return the column of entity tags, or None if no column is at least half tags.

    Of several, it is not that of syntactic chunks, and is the one that marks the most tokens, since the others hold
    nested entities. Of equal ones it is the last.
    """
    preferences = {}
    for number, cells in enumerate(columns):
        tags = [standard_tag(cell.strip()) for cell in cells]
        if 2 * tags.count(None) <= len(tags):
            has_chunks = "B-NP" in tags or "I-NP" in tags
            preferences[number] = (not has_chunks, -tags.count("O"), number)
    return max(preferences, key=preferences.__getitem__, default=None)


def _holds_ids(cells: Column) -> bool:
    below_heading = cells[1:]
    ids = [cell for cell in below_heading if _ID.fullmatch(cell)]
    return len(ids) > _MIN_ID_SHARE * len(below_heading)


def _find_token_column(columns: Sequence[Column], tag_column: int, id_columns: list[int]) -> int:
    """Return the column under a heading such as `word`; or else the first that holds neither tags nor ids."""
    candidates = [number for number in range(len(columns)) if number != tag_column]
    has_header = standard_tag(columns[tag_column][0]) is None
    for number in candidates:
        if has_header and _TOKEN_HEADING.fullmatch(columns[number][0]):
            return number
    return next((number for number in candidates if number not in id_columns), candidates[0])


def _find_sentence_column(columns: Sequence[Column], id_columns: list[int]) -> int | None:
    """Return the column of ids that changes most often, but not with each token. An empty cell is no change."""
    changes = {}
    for number in id_columns:
        cells = columns[number]
        count = sum(1 for above, cell in pairwise(cells) if cell not in ("", above))
        if 0 < count < _MAX_CHANGE_SHARE * len(cells):
            changes[number] = count
    return max(changes, key=changes.__getitem__, default=None)


def find_layout(lines: Sequence[str], tag_column: int | None, has_empty_lines: bool) -> Layout | None:
    """Return a file's layout, or None if no separator gives it a column of tags.

    Args:
        lines: Some of its lines, none of them empty.
        tag_column: The tags' column from 1, if the user has named it.
        has_empty_lines: Whether empty lines end its sentences.
    """
    for separator in _SEPARATORS:
        rows = [_split(line, separator) for line in lines]
        width, rows_of_width = Counter(map(len, rows)).most_common(1)[0]
        if width < 2 or 2 * rows_of_width < len(rows):
            continue
        columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
        if tag_column is None:
            tags = _find_tag_column(columns)
        else:
            tags = require_whole("tag_column", tag_column, 1, width) - 1
        if tags is None:
            continue

        id_columns = [number for number in range(width) if number != tags and _holds_ids(columns[number])]
        tokens = _find_token_column(columns, tags, id_columns)
        sentences = None
        if not has_empty_lines:
            sentences = _find_sentence_column(columns, [number for number in id_columns if number != tokens])
        return Layout(separator, width, token_column=tokens, tag_column=tags, sentence_column=sentences)
    return None
