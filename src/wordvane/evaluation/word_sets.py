"""Reading similarity and analogy sets, as published or as saved from a spreadsheet.

The header, and which columns hold numbers, tell whether a table has rated pairs or analogy questions.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from wordvane._io.outputs import PathLike
from wordvane._util.wording import count
from wordvane.errors import InputError
from wordvane.sources.small_tables import (
    MAX_TITLE_ROWS,
    as_text,
    column_of,
    has_records,
    holds_numbers,
    is_default_header,
    place_of,
    read_small_table,
    report_columns,
    report_titles,
    take_header,
    text_rows,
)
from wordvane.sources.table import Row, Table, as_number, has_role
from wordvane.text.letter_case import caseless

Question = tuple[str, ...]  # four words: a is to b as c is to d

_SAMPLE_ROWS = 5_000  # spread over the file, from which its columns are told
_MAX_CATEGORIES = 10  # a column with more values may hold words
_MIN_NUMBERED_ROWS = 3  # fewer may have scores that count up by chance
# What stands where a score is missing or mistyped, and is no heading: nothing, "about 3", "#DIV/0!", "N/A".
_BAD_SCORE = re.compile(r"|.*\d.*|#.*|-?(nan|inf.*|n/?a|null|none|[-?]+)", re.IGNORECASE)
_ID = re.compile(r"[A-Za-z_-]{1,10}\d+")  # such as q17
_EXPECTED_LINES = "Lines must be 'word word score', or 'a b c d' for analogies."


@dataclass(frozen=True)
class SimilaritySet:
    """Pairs of words, each with people's rating of how alike they are."""

    pairs: list[tuple[str, str, float]]


@dataclass(frozen=True)
class AnalogySet:
    """Analogy questions, under the names of their sections."""

    sections: dict[str, list[Question]]


class _Layout(NamedTuple):
    """A set's items, and what its columns hold. Columns are numbered from 0, and empty ones are in neither list."""

    header: list[str]
    rows: list[Row]  # below the header
    text_columns: list[int]
    numeric_columns: list[int]  # without one that numbers the rows
    has_row_numbers: bool
    width: int  # up to the last column that is used

    def headed(self, *roles: str) -> list[int]:
        """Return the columns whose heading has one of those roles."""
        return [column for column, heading in enumerate(self.header) if has_role(heading, *roles)]


def read_set(path: PathLike, encoding: str | None = None) -> SimilaritySet | AnalogySet:
    """Read a file of rated pairs or of analogy questions, whichever it holds."""
    table = read_small_table(path, encoding, spaces=True, min_width=3)
    rows = [row for row in text_rows(table) if not _is_comment(row.cells)]
    layout = _find_layout(table, rows)
    if _has_questions(layout):
        return _parse_analogies(table, layout)
    if not layout.numeric_columns:
        if layout.has_row_numbers:
            raise InputError(f"{path} has row numbers but no scores. {_EXPECTED_LINES}")
        raise InputError(f"{path} has {len(layout.text_columns)} columns, and none of scores. {_EXPECTED_LINES}")
    return _parse_pairs(table, layout)


# The layout.


def _is_number(cell: str) -> bool:
    return as_number(cell) is not None


def _is_comment(cells: list[str]) -> bool:
    """Return whether a row that is not empty starts with #, and is not a pair that starts with a hashtag."""
    first, *rest = filter(None, cells)
    if not first.startswith("#"):
        return False
    is_hashtag_pair = re.fullmatch(r"#\w+", first) and any(map(_is_number, rest[1:]))
    return not is_hashtag_pair


def _section_name(cells: list[str]) -> str | None:
    """Return the name of the section of analogies that a row begins, as `: capitals` or `:capitals` does; or None."""
    first, *rest = filter(None, cells)
    is_section = first.startswith(":") and (not rest or re.match(r":(\s|$)", first))
    return " ".join([first, *rest]).strip(": ") if is_section else None


def _used_width(cells: list[str]) -> int:
    """Return the number of cells up to the last that is not empty."""
    return max(column for column, cell in enumerate(cells, 1) if cell)


def _find_layout(table: Table, rows: list[Row]) -> _Layout:
    """Tell the columns apart by a sample of the items, and then find where titles and the header end."""
    step = len(rows) // _SAMPLE_ROWS + 1
    sample = [row for row in rows[::step] if sum(map(bool, row.cells)) >= 3 and _section_name(row.cells) is None]
    if not sample:
        raise InputError(f"{table.name} holds no pairs or questions. {_EXPECTED_LINES}")
    if table.delimiter == " ":  # a title has as many cells as words
        # Counted from the end, so that a tie goes to the items.
        width = Counter(len(row.cells) for row in reversed(sample)).most_common(1)[0][0]
        sample = [row for row in sample if len(row.cells) == width]
    else:
        widths = sorted(_used_width(row.cells) for row in sample)
        width = max(widths[len(widths) // 2], len(table.header))
    columns = {column: cells for column in range(width) if 2 * len(cells := column_of(sample, column)) >= len(sample)}
    numeric_columns = [column for column, cells in columns.items() if holds_numbers(cells)]
    text_columns = [column for column in columns if column not in numeric_columns]

    header, body = _split_at_header(table, rows, width, numeric_columns)
    report_titles(table, rows, header, body)
    outer_columns = [
        column for column in (min(columns, default=0), max(columns, default=0)) if column in numeric_columns
    ]
    row_numbers = [column for column in outer_columns if _numbers_rows(column, header, body, columns, text_columns)]
    numeric_columns = [column for column in numeric_columns if column not in row_numbers[:1]]
    return _Layout(header, body, text_columns, numeric_columns, bool(row_numbers), width)


def _split_at_header(
    table: Table, rows: list[Row], width: int, numeric_columns: list[int]
) -> tuple[list[str], list[Row]]:
    """Return the header, if there is one, and the rows from the first item or section on."""

    def pad(cells: list[str]) -> list[str]:
        return cells + [""] * (width - len(cells))

    if has_records(table):
        return (rows[0].cells, rows[1:]) if table.header else ([], rows)
    for index, (_, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
        if _section_name(cells) is not None:
            return [], rows[index:]
        is_title = len(cells) != width if table.delimiter == " " else sum(map(bool, cells)) < 2
        if is_title:
            continue
        padded = pad(cells)
        if is_default_header(cells, rows) or _is_header(table, padded, numeric_columns):
            header, body = take_header(rows[index:], lambda below: _is_header(table, pad(below), numeric_columns))
            return pad(header), body
        # A first pair whose score is bad must not pass for a title.
        if not numeric_columns or _BAD_SCORE.fullmatch(padded[numeric_columns[-1]]):
            is_above_header = any(_names_columns(row.cells) for row in rows[index + 1 : index + 3])
            if not is_above_header or sum(map(bool, cells)) >= 3:
                return [], rows[index:]
        elif any(_is_number(padded[column]) for column in numeric_columns):
            return [], rows[index:]
    return [], rows


def _names_columns(cells: list[str]) -> bool:
    """Return whether a row has headings such as word1; or only letters and other headings, as in A, A*, B, B*."""
    numbered = [cell for cell in cells if has_role(cell, "numbered_word")]
    if len(numbered) < 2 or any(map(_is_number, cells)):
        return False
    return any(len(cell) > 1 for cell in numbered) or all(has_role(cell.rstrip("*'")) for cell in cells if cell)


def _is_header(table: Table, cells: list[str], numeric_columns: list[int]) -> bool:
    """Return whether a row has names above the numbers, or has the usual names for words."""
    above_numbers = [cells[column] for column in numeric_columns]
    if any(has_role(cell, "score") for cell in above_numbers):  # beside it, the raters may have numbers
        return True
    if any(map(_is_number, above_numbers)):
        return False
    is_beside_row_numbers = numeric_columns == [0] and len(cells) > 3
    if above_numbers and not is_beside_row_numbers:
        return not _BAD_SCORE.fullmatch(above_numbers[-1])
    if is_beside_row_numbers or _names_columns(cells):
        return True
    return len(cells) > 4 and (cells == list(map(as_text, table.header)) or any(has_role(c, "section") for c in cells))


def _numbers_rows(
    column: int, header: list[str], rows: list[Row], columns: Collection[int], text_columns: list[int]
) -> bool:
    """Return whether the first or the last column, which has numbers, is headed like an id or counts up."""
    is_first = column == min(columns)
    if header and (has_role(header[column], "id") or (is_first and not header[column])):
        return True
    if len(columns) < 4 or (header and has_role(header[column], "score", "numbered_word")):
        return False
    cells = column_of([row for row in rows if _section_name(row.cells) is None], column)
    if len(cells) < _MIN_NUMBERED_ROWS or not all(map(str.isdecimal, cells)):
        return False
    numbers = list(map(int, cells))
    if len(text_columns) >= 4:  # then they need not be the scores, and may be those of a selection
        return all(before < after for before, after in pairwise(numbers))
    return is_first and numbers[0] <= 1 and all(before + 1 == after for before, after in pairwise(numbers))


def _unexpected(table: Table, row: Row, expected: str) -> InputError:
    return InputError(
        f"{place_of(table, row.number)}: expected {expected}, found {' '.join(row.cells).strip()[:60]!r}."
    )


# Questions.


def _has_questions(layout: _Layout) -> bool:
    """Return whether the items are analogies: four words without a score, or below sections, or headed as four."""
    headed_words = len(layout.headed("numbered_word"))
    if headed_words >= 3 and len(layout.headed("numbered_word", "answer")) >= 4:
        return True
    # A and B may head a pair; but they also head analogies, as in A, A*, B, B*.
    if headed_words == 2 and any(len(layout.header[column]) > 1 for column in layout.headed("numbered_word")):
        return False
    if not layout.numeric_columns:
        return len(layout.text_columns) >= 4
    has_sections = any(_section_name(row.cells) is not None for row in layout.rows)
    return has_sections and len(layout.text_columns) + len(layout.numeric_columns) + layout.has_row_numbers >= 4


def _choose_question_columns(table: Table, layout: _Layout) -> tuple[list[int], int | None]:
    """Return the four columns of words, and the column that names the sections if there is one."""
    numbered = sorted(layout.headed("numbered_word"), key=lambda column: layout.header[column][-1].lower())
    headed = [*numbered, *layout.headed("answer")][:4]
    section_column = next(iter(layout.headed("section")), None)
    if len(headed) == 4 and len(numbered) <= 4:
        others = [column for column in layout.text_columns if column not in headed]
        if section_column is None and len(others) == 1 and _mostly_recur(column_of(layout.rows, others[0])):
            section_column = others[0]
        return headed, section_column

    columns = layout.text_columns
    if len(columns) < 4:  # the words are numbers
        columns = sorted({*columns, *layout.numeric_columns})
        return [column for column in range(layout.width) if column in columns or layout.width == 4][-4:], None
    if len(columns) > 4 and all(map(_ID.fullmatch, column_of(layout.rows, columns[0]))):
        columns = columns[1:]
    if len(columns) == 4:
        return columns, None
    if section_column is None and len(columns) == 5:
        # Sections are fewer than the words in any place of the questions, and stand to one side of them.
        distinct = {column: len(set(column_of(layout.rows, column))) for column in columns}
        fewest, next_fewest = sorted(columns, key=distinct.__getitem__)[:2]
        if distinct[fewest] < distinct[next_fewest] and fewest in (columns[0], columns[-1]):
            section_column = fewest
    columns = [column for column in columns if column != section_column and column not in layout.headed("id")]
    if len(columns) != 4:
        raise InputError(
            f"{table.name} has no scores, and {len(columns)} columns that can be the four words of analogies. "
            "Head the right ones 'word1' to 'word4'."
        )
    return columns, section_column


def _mostly_recur(cells: list[str]) -> bool:
    return 2 * len(set(cells)) <= len(cells)


def _parse_analogies(table: Table, layout: _Layout) -> AnalogySet:
    """Return the questions by section."""
    word_columns, section_column = _choose_question_columns(table, layout)
    last_column = max(word_columns)
    sections: dict[str, list[Question]] = {}
    section_name = "questions"
    spellings: dict[str, str] = {}  # the first of each name in that column, which may have been typed in several ways
    for row in layout.rows:
        cells = row.cells
        if (name := _section_name(cells)) is not None and (section_column is None or len(cells) <= last_column):
            section_name = name
            continue
        question = tuple(cells[column] for column in word_columns) if len(cells) > last_column else ("",)
        if not all(question) or any(cells[layout.width :]):
            raise _unexpected(table, row, "four words or ': section'")
        if section_column is not None and section_column < len(cells):
            name = cells[section_column].strip(": ") or section_name  # a sheet may name it only once
            section_name = spellings.setdefault(caseless(unicodedata.normalize("NFKC", name)), name)
        sections.setdefault(section_name, []).append(question)
    if not sections:
        raise InputError(f"{table.name} holds no questions. {_EXPECTED_LINES}")

    found = count(sum(map(len, sections.values())), "question")
    columns = {"the words": word_columns, "the sections": [] if section_column is None else [section_column]}
    report_columns(table, layout.header, found, columns)
    return AnalogySet(sections)


# Pairs.


def _parse_pairs(table: Table, layout: _Layout) -> SimilaritySet:
    """Return the rated pairs."""
    score_column = _choose_score_column(table, layout)
    first_column, second_column = _choose_word_columns(table, layout, score_column)
    last_column = max(first_column, second_column, score_column)

    pairs = []
    for row in layout.rows:
        cells = row.cells
        score = as_number(cells[score_column]) if len(cells) > last_column else None
        if score is None or not cells[first_column] or not cells[second_column] or any(cells[layout.width :]):
            raise _unexpected(table, row, "two words and a score")
        pairs.append((cells[first_column], cells[second_column], score))
    columns = {"the words": [first_column, second_column], "the scores": [score_column]}
    report_columns(table, layout.header, count(len(pairs), "pair"), columns)
    return SimilaritySet(pairs)


def _choose_score_column(table: Table, layout: _Layout) -> int:
    """Return the column of scores: the one that is headed so, or else the only one that can be."""
    candidates = [column for column in layout.headed("score") if column in layout.numeric_columns]
    if not candidates:
        candidates = [column for column in layout.numeric_columns if column not in layout.headed("numbered_word")]
        if len(layout.text_columns) + len(layout.numeric_columns) == 3:  # two are the words, which may be numbers too
            candidates = layout.numeric_columns[-1:]
    if len(candidates) != 1:
        raise InputError(
            f"{table.name} has {len(candidates or layout.numeric_columns)} columns of numbers. "
            "Keep one, or head the right one 'score'."
        )
    return candidates[0]


def _choose_word_columns(table: Table, layout: _Layout, score_column: int) -> list[int]:
    """Return the two columns of words: those that are headed so, or else the first two without numbers."""
    others = sorted({*layout.text_columns, *layout.numeric_columns} - {score_column})
    if len(others) == 2:
        return others
    headed = [column for column in layout.headed("numbered_word") if column != score_column]
    if len(headed) == 2:
        return headed
    text_columns = [column for column in layout.text_columns if column not in layout.headed("id", "pos", "section")]
    # A column of single letters has codes, such as parts of speech.
    values = {column: set(column_of(layout.rows, column)) for column in text_columns}
    without_codes = [column for column in values if not all(len(v) == 1 and v.isascii() for v in values[column])]
    if len(without_codes) >= 2:
        text_columns = without_codes
    if len(text_columns) < 2:
        raise InputError(f"{table.name}: cannot tell which two columns are the words. Head them 'word1' and 'word2'.")

    varied = [column for column in text_columns if len(values[column]) > min(_MAX_CATEGORIES, len(layout.rows) / 2)]
    if len(varied) >= 4 and score_column not in layout.headed("score"):
        raise InputError(
            f"{table.name} has four columns of words and one of numbers, so it may hold pairs or analogies. "
            "Head the columns 'word1', 'word2' and 'score', or 'word1' to 'word4'."
        )
    return text_columns[:2]
