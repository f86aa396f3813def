"""The layout of a CoNLL file: which of its columns hold the tokens and the tags."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from wordvane._util.validation import require_whole
from wordvane.sources.table import has_role
from wordvane.tagger.schemes import standard_tag

Column = Sequence[str]

_ID = re.compile(r"([A-Za-z_ :-]{0,12}\d[\w.:-]*)?", re.ASCII)  # 7, 0.1, doc3, Sentence: 1; or left out
_MIN_ID_SHARE = 0.9  # of a column's cells, for it to be one of ids
_MAX_CHANGE_SHARE = 0.7  # of the rows, in which a sentence's id changes. A token's id changes in all


class Layout(NamedTuple):
    """How to read a file's lines. Columns are numbered from 0."""

    header: list[str]  # empty if there is none
    width: int  # the number of columns
    token_column: int
    tag_column: int
    sentence_column: int | None  # which tells sentences apart, in place of empty lines


def _find_tag_column(columns: Sequence[Column]) -> int | None:
    """Return the column of entity tags, or None if no column is at least half tags.

    Of several, it is not that of syntactic chunks, nor that of the characters' places in their words (B, M, E, S). It
    is the one that marks the most tokens, since the others hold nested entities. Of equal ones it is the last.
    """
    preferences = {}
    for number, cells in enumerate(columns):
        tags = [standard_tag(cell.strip()) for cell in cells]
        if 2 * tags.count(None) <= len(tags):
            has_chunks = "B-NP" in tags or "I-NP" in tags
            has_types = any(
                tag not in (None, "O") and len(cell.strip()) > 1 for tag, cell in zip(tags, cells, strict=True)
            )
            has_entities = has_types or "O" in tags
            preferences[number] = (not has_chunks, has_entities, has_types, -tags.count("O"), number)
    return max(preferences, key=preferences.__getitem__, default=None)


def _holds_ids(cells: Column) -> bool:
    return sum(1 for cell in cells if _ID.fullmatch(cell)) > _MIN_ID_SHARE * len(cells)


def _find_token_column(header: list[str], width: int, tag_column: int, id_columns: list[int]) -> int:
    """Return the column under a heading such as `word`; or else the first that holds neither tags nor ids."""
    candidates = [number for number in range(width) if number != tag_column]
    for number in candidates:
        if header and has_role(header[number], "token"):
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


def _names_sentences(heading: str) -> bool:
    """Return whether a heading is like `sentence`, `sentence_id` or `Sentence #`."""
    first, *rest = re.split("[ _]", heading.strip())
    return has_role(first, "context") and all(has_role(part, "id") for part in rest)


def _is_header(cells: Sequence[str], tag_column: int) -> bool:
    """Return whether a row has no tag, and names the column of tags or that of tokens."""
    if standard_tag(cells[tag_column].strip()):
        return False
    is_like_a_type = cells[tag_column].isupper() and not "".join(cells).isupper()  # as in the mistyped row "word PER"
    return has_role(cells[tag_column], "tag") or (any(has_role(cell, "token") for cell in cells) and not is_like_a_type)


def find_layout(rows: Sequence[list[str]], tag_column: int | None, has_empty_lines: bool) -> Layout | None:
    """Return a file's layout, or None if it has no column of tags.

    Args:
        rows: The cells of its first rows, none of them empty.
        tag_column: The tags' column from 1, if the user has named it.
        has_empty_lines: Whether empty lines end its sentences.
    """
    width, rows_of_width = Counter(map(len, rows)).most_common(1)[0]
    if width < 2 or 2 * rows_of_width < len(rows):
        return None
    rows = [row for row in rows if len(row) == width]
    if tag_column is None:
        tags = _find_tag_column(list(zip(*rows, strict=True)))
    else:
        tags = require_whole("tag_column", tag_column, 1, width) - 1
    if tags is None:
        return None

    start = next((index for index, row in enumerate(rows) if standard_tag(row[tags].strip())), 0)
    header = next((row for row in reversed(rows[:start]) if _is_header(row, tags)), [])
    columns = list(zip(*rows[start:], strict=True))
    id_columns = [number for number in range(width) if number != tags and _holds_ids(columns[number])]
    tokens = _find_token_column(header, width, tags, id_columns)
    headed = [
        number for number, heading in enumerate(header) if _names_sentences(heading) and number not in (tokens, tags)
    ]
    sentences = None
    if headed and (headed[0] in id_columns or not has_empty_lines):
        sentences = headed[0]
    elif not has_empty_lines:
        sentences = _find_sentence_column(columns, [number for number in id_columns if number != tokens])
    return Layout(header, width, token_column=tokens, tag_column=tags, sentence_column=sentences)
