"""Reading similarity and analogy sets, as published or as saved from a spreadsheet.

The header, and which columns hold numbers, tell whether a table has rated pairs or analogy questions.
"""

import re
import unicodedata

from wordvane._io.outputs import PathLike
from wordvane._util.wording import count
from wordvane.errors import InputError
from wordvane.evaluation.items import AnalogySet, Question, SimilaritySet
from wordvane.evaluation.layout import (
    EXPECTED_LINES,
    Layout,
    find_layout,
    has_heading,
    is_number,
    section_of,
    unexpected,
)
from wordvane.evaluation.plain_sets import read_plain_set
from wordvane.sources.small_tables import (
    column_of,
    read_small_table,
    report_columns,
    text_rows,
)
from wordvane.sources.table import Row, Table, as_number
from wordvane.text.letter_case import caseless

__all__ = ["AnalogySet", "Question", "SimilaritySet", "open_set", "parse_set", "read_set"]

_MAX_CATEGORIES = 10  # a column with more values may hold words
_ID = re.compile(r"[A-Za-z_-]{1,10}\d+")  # such as q17


def read_set(path: PathLike, encoding: str | None = None) -> SimilaritySet | AnalogySet:
    """Read a file of rated pairs or of analogy questions, whichever it holds."""
    if plain_set := read_plain_set(path, encoding):
        return plain_set
    table = open_set(path, encoding)
    return parse_set(table, text_rows(table))


def open_set(path: PathLike, encoding: str | None) -> Table:
    """Open a set's file as a table of three columns or more, which spaces may part."""
    return read_small_table(path, encoding, spaces=True, min_width=3)


def parse_set(table: Table, all_rows: list[Row]) -> SimilaritySet | AnalogySet:
    """Return the rated pairs of words, or the analogy questions, that a table's rows hold."""
    rows = [row for row in all_rows if not _is_comment(row.cells)]
    layout = find_layout(table, rows)
    if _has_questions(layout):
        return _parse_analogies(table, layout)
    if not layout.numeric_columns:
        if layout.has_row_numbers:
            raise InputError(f"{table.name} has row numbers but no scores. {EXPECTED_LINES}")
        raise InputError(f"{table.name} has {len(layout.text_columns)} columns, and none of scores. {EXPECTED_LINES}")
    return _parse_pairs(table, layout)


def _is_comment(cells: list[str]) -> bool:
    """Return whether a row that is not empty starts with #, and is not a pair that starts with a hashtag."""
    first, *rest = filter(None, cells)
    if not first.startswith("#"):
        return False
    is_hashtag_pair = re.fullmatch(r"#\w+", first) and any(map(is_number, rest[1:]))
    return not is_hashtag_pair


# Questions.


def _has_questions(layout: Layout) -> bool:
    """Return whether the items are analogies: four words without a score, or below sections, or headed as four."""
    headed_words = len(layout.headed("numbered_word"))
    if headed_words >= 3 and len(layout.headed("numbered_word", "answer")) >= 4:
        return True
    # A and B may head a pair; but they also head analogies, as in A, A*, B, B*.
    if headed_words == 2 and any(len(layout.header[column]) > 1 for column in layout.headed("numbered_word")):
        return False
    if not layout.numeric_columns:
        return len(layout.text_columns) >= 4
    has_sections = any(section_of(row.cells) is not None for row in layout.rows)
    return has_sections and len(layout.text_columns) + len(layout.numeric_columns) + layout.has_row_numbers >= 4


def _choose_question_columns(table: Table, layout: Layout) -> tuple[list[int], int | None]:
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


def _parse_analogies(table: Table, layout: Layout) -> AnalogySet:
    """Return the questions by section."""
    word_columns, section_column = _choose_question_columns(table, layout)
    last_column = max(word_columns)
    sections: dict[str, list[Question]] = {}
    section_name = "questions"
    spellings: dict[str, str] = {}  # the first of each name in that column, which may have been typed in several ways
    for row in layout.rows:
        cells = row.cells
        if (name := section_of(cells)) is not None and (section_column is None or len(cells) <= last_column):
            section_name = name
            continue
        question = tuple(cells[column] for column in word_columns) if len(cells) > last_column else ("",)
        if not all(question) or any(cells[layout.width :]):
            raise unexpected(table, row, "four words or ': section'")
        if section_column is not None and section_column < len(cells):
            name = cells[section_column].strip(": ") or section_name  # a sheet may name it only once
            section_name = spellings.setdefault(caseless(unicodedata.normalize("NFKC", name)), name)
        sections.setdefault(section_name, []).append(question)
    if not sections:
        raise InputError(f"{table.name} holds no questions. {EXPECTED_LINES}")

    found = count(sum(map(len, sections.values())), "question")
    columns = {"the words": word_columns, "the sections": [] if section_column is None else [section_column]}
    report_columns(table, layout.header, found, columns)
    return AnalogySet(sections)


# Pairs.


def _parse_pairs(table: Table, layout: Layout) -> SimilaritySet:
    """Return the rated pairs."""
    score_column = _choose_score_column(table, layout)
    first_column, second_column = _choose_word_columns(table, layout, score_column)
    last_column = max(first_column, second_column, score_column)

    pairs = []
    for row in layout.rows:
        cells = row.cells
        score = as_number(cells[score_column]) if len(cells) > last_column else None
        if score is None or not cells[first_column] or not cells[second_column] or any(cells[layout.width :]):
            raise unexpected(table, row, "two words and a score")
        pairs.append((cells[first_column], cells[second_column], score))
    columns = {"the words": [first_column, second_column], "the scores": [score_column]}
    report_columns(table, layout.header, count(len(pairs), "pair"), columns)
    return SimilaritySet(pairs)


def _choose_score_column(table: Table, layout: Layout) -> int:
    """Return the column of scores: the one that is headed so, or else the only one that can be."""
    candidates = [column for column in layout.headed("score") if column in layout.numeric_columns]
    if len(candidates) == 1 and has_heading(layout.header[candidates[0]], "sim|similarity"):  # it may be a model's
        candidates += [column for column in layout.headed("label") if column in layout.numeric_columns]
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


def _choose_word_columns(table: Table, layout: Layout, score_column: int) -> list[int]:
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
