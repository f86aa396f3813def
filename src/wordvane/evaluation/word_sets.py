"""Reading similarity and analogy sets, as published or as saved from a spreadsheet.

A file is first split into rows of cells. The commonest width of a row, and which columns hold numbers, then tell
whether it has rated pairs or analogy questions.
"""

import csv
import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from wordvane._io.outputs import PathLike
from wordvane.errors import InputError
from wordvane.sources.decoding import read_text

Question = tuple[str, ...]  # four words: a is to b as c is to d

_DELIMITERS = "\t;|,"  # in the order in which they are tried. If none serves, spaces part the cells
_SAMPLE_LINES = 2_000  # that the delimiter is chosen from
_SCORE_HEADING = re.compile(r"score|sim(ilarity|lex\d*)?|rating|gold|mean|human.*|相似度|得分|分数", re.IGNORECASE)
_WORD_HEADING = re.compile(r"(word|term|item|w|词语?)[ _]?[1-4a-d]|[a-d]", re.IGNORECASE)
_ROW_NUMBER_HEADING = re.compile("id|index|no.?|", re.IGNORECASE)
# What stands where a score is missing or mistyped, and is no heading: nothing, "about 3", "#DIV/0!", "N/A".
_BAD_SCORE = re.compile(r"|.*\d.*|#.*|-?(nan|inf.*|n/?a|null|none|[-?]+)", re.IGNORECASE)
_EXPECTED_LINES = "Lines must be 'word word score', or 'a b c d' for analogies."


@dataclass(frozen=True)
class SimilaritySet:
    """Pairs of words, each with people's rating of how alike they are."""

    pairs: list[tuple[str, str, float]]


@dataclass(frozen=True)
class AnalogySet:
    """Analogy questions, under the names of their sections."""

    sections: dict[str, list[Question]]


class _Row(NamedTuple):
    """The cells of a line, and its number in the file, counted from 1."""

    number: int
    cells: list[str]


def read_set(path: PathLike, encoding: str | None = None) -> SimilaritySet | AnalogySet:
    """Read a file of rated pairs or of analogy questions, whichever it holds."""
    rows = _split_rows(read_text(path, encoding))
    # Counted from the end, so that a tie goes to the items and not to a title.
    widths = Counter(len(cells) for _, cells in reversed(rows) if len(cells) >= 3 and not _is_section(cells))
    if not widths:
        raise InputError(f"{path} holds no pairs or questions. {_EXPECTED_LINES}")
    width = widths.most_common(1)[0][0]
    numeric_columns = _find_numeric_columns(rows, width)
    if width == 4 and (not numeric_columns or any(_is_section(row.cells) for row in rows)):
        return _parse_analogies(path, rows)
    if not numeric_columns:
        raise InputError(f"{path} has {width} columns, and none of scores. {_EXPECTED_LINES}")
    return _parse_pairs(path, rows, width, numeric_columns)


def as_number(cell: str) -> float | None:
    """Return the finite number in a cell, which may have a decimal comma or full-width digits; otherwise None."""
    cell = unicodedata.normalize("NFKC", cell)
    if not re.fullmatch(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", cell):
        return None
    value = float(cell.replace(",", ".").replace("−", "-"))
    return value if math.isfinite(value) else None


def _is_number(cell: str) -> bool:
    return as_number(cell) is not None


# From text to rows of cells.


def _split_rows(text: str) -> list[_Row]:
    """Split the text into rows of cells, without empty lines, comments and empty columns."""
    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip(' \t,;|"\u3000')}
    delimiter = _choose_delimiter(list(lines.values())[:_SAMPLE_LINES])
    rows = []
    for number, line in lines.items():
        cells = _split_cells(line, delimiter)
        if any(cells) and not _is_comment(cells):
            rows.append(_Row(number, cells))

    used_columns = sorted({column for row in rows for column, cell in enumerate(row.cells) if cell})
    for row in rows:
        row.cells[:] = [row.cells[column] for column in used_columns if column < len(row.cells)]
        if not any(row.cells[1:]):  # a title or a section is one cell, which a spreadsheet pads with empty ones
            del row.cells[1:]
    return rows


def _choose_delimiter(lines: list[str]) -> str:
    """Return the first delimiter that gives at least half of the lines three cells or more; failing that, a space."""
    item_lines = [line for line in lines if not line.lstrip(' "').startswith(("#", ":"))]
    sample = item_lines or lines
    for delimiter in _DELIMITERS:
        filled_cells = [sum(map(bool, _split_cells(line, delimiter))) for line in sample]
        if 2 * sum(filled >= 3 for filled in filled_cells) >= len(sample):
            return delimiter
    return " "


def _split_cells(line: str, delimiter: str) -> list[str]:
    """Split a line at the delimiter, but not within a cell that is in quotes."""
    if delimiter == " ":
        return line.split()
    has_quoted_cell = re.search(f'(^|{re.escape(delimiter)}) *"[^"]*"', line)
    if has_quoted_cell and len(line) < csv.field_size_limit():
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]


def _is_comment(cells: list[str]) -> bool:
    """Return whether a row that is not empty starts with #, and is not a pair that starts with a hashtag."""
    first, *rest = [cell for cell in cells if cell]
    is_hashtag_pair = re.fullmatch(r"#\w+", first) and any(map(_is_number, rest[1:]))
    return first.startswith("#") and not is_hashtag_pair


def _is_section(cells: list[str]) -> bool:
    """Return whether a row names a section of analogies, as `: capitals` or `:capitals` does."""
    if len(cells) == 1:
        return cells[0].startswith(":")
    return bool(re.match(r":(\s|$)", cells[0]))


def _find_numeric_columns(rows: list[_Row], width: int) -> list[int]:
    """Return the columns that hold a number in at least half of the rows of that width."""
    full_rows = [row.cells for row in rows if len(row.cells) == width]
    numbers_by_column = [sum(map(_is_number, column)) for column in zip(*full_rows, strict=True)]
    return [column for column, numbers in enumerate(numbers_by_column) if 2 * numbers >= len(full_rows)]


# From rows to questions.


def _parse_analogies(path: PathLike, rows: list[_Row]) -> AnalogySet:
    """Return the questions by section. Titles, and then a header, may come before them."""
    start = next((i for i, row in enumerate(rows) if _is_section(row.cells) or len(row.cells) == 4), 0)
    sections: dict[str, list[Question]] = {}
    section_name = "questions"
    for number, cells in rows[start:]:
        if _is_section(cells):
            section_name = " ".join(cells).strip(": ")
            continue
        if len(cells) != 4 or not all(cells):
            raise InputError(
                f"{path}, line {number}: expected four words or ': section', found {' '.join(cells)[:60]!r}."
            )
        is_header = number == rows[start].number and all(map(_WORD_HEADING.fullmatch, cells))
        if not is_header:
            sections.setdefault(section_name, []).append(tuple(cells))
    if not sections:
        raise InputError(f"{path} holds no questions. {_EXPECTED_LINES}")
    return AnalogySet(sections)


# From rows to pairs.


def _parse_pairs(path: PathLike, rows: list[_Row], width: int, numeric_columns: list[int]) -> SimilaritySet:
    """Return the rated pairs. Titles, and then a header, may come before them."""
    start = _find_first_pair([row.cells for row in rows], width, numeric_columns)
    header = []
    if start > 0 and len(rows[start - 1].cells) == width:
        header = rows[start - 1].cells
    score_column = _choose_score_column(path, header, width, numeric_columns)
    first_column, second_column = _choose_word_columns(path, header, width, numeric_columns, score_column)
    last_column = max(first_column, second_column, score_column)

    pairs = []
    for number, cells in rows[start:]:
        if last_column < len(cells) <= width:
            score = as_number(cells[score_column])
            if score is not None and cells[first_column] and cells[second_column]:
                pairs.append((cells[first_column], cells[second_column], score))
                continue
        if cells != header:  # the header comes again in files that were joined end to end
            raise InputError(f"{path}, line {number}: expected two words and a score, found {' '.join(cells)[:60]!r}.")
    return SimilaritySet(pairs)


def _find_first_pair(table: list[list[str]], width: int, numeric_columns: list[int]) -> int:
    """Return the index of the row where titles and the header end."""

    def numeric_cells(index: int) -> list[str]:
        cells = table[index]
        return [cells[column] for column in numeric_columns] if len(cells) == width else []

    start = next(index for index in range(len(table)) if any(map(_is_number, numeric_cells(index))))
    for index in reversed(range(start)):
        if any(map(_SCORE_HEADING.fullmatch, numeric_cells(index))):
            return index + 1
    # No header names a score. A first pair whose score is bad must not pass for a title or a header.
    while start > 0 and len(table[start - 1]) == width and _BAD_SCORE.fullmatch(numeric_cells(start - 1)[-1]):
        start -= 1
    return start


def _choose_score_column(path: PathLike, header: list[str], width: int, numeric_columns: list[int]) -> int:
    """Return the column of scores: the one that is headed so, or else the only one that can be."""
    candidates = [column for column in numeric_columns if header and _SCORE_HEADING.fullmatch(header[column])]
    if not candidates:
        # Of three columns two are the words, which may be numbers too.
        candidates = numeric_columns[-1:] if width == 3 else numeric_columns
    if candidates == [0] and header and _ROW_NUMBER_HEADING.fullmatch(header[0]):
        raise InputError(f"{path} has row numbers but no scores. {_EXPECTED_LINES}")
    if len(candidates) > 1:
        raise InputError(f"{path} has {len(candidates)} columns of numbers. Keep one, or head the right one 'score'.")
    return candidates[0]


def _choose_word_columns(
    path: PathLike, header: list[str], width: int, numeric_columns: list[int], score_column: int
) -> list[int]:
    """Return the two columns of words: those that are headed so, or else the first two without numbers."""
    other_columns = [column for column in range(width) if column != score_column]
    if width == 3:
        return other_columns
    headed_columns = [column for column in other_columns if header and _WORD_HEADING.fullmatch(header[column])]
    if len(headed_columns) == 2:
        return headed_columns
    text_columns = [column for column in other_columns if column not in numeric_columns]
    if len(text_columns) < 2:
        raise InputError(f"{path}: cannot tell which two columns are the words. Head them 'word1' and 'word2'.")
    return text_columns[:2]
