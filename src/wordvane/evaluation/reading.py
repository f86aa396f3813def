"""Reading similarity and analogy sets, as published or as saved from a spreadsheet."""

import csv
import math
import re
from collections import Counter
from dataclasses import dataclass

from wordvane.errors import InputError
from wordvane.outputs import PathLike
from wordvane.text.decoding import read_text

Row = tuple[int, list[str]]  # a line's number and its cells

_SCORE_HEADING = re.compile(r"score|sim(ilarity|lex\d*)?|rating|gold|mean|human.*|相似度|得分|分数", re.IGNORECASE)
_WORD_HEADING = re.compile(r"(word|term|item|w|词语?)[ _]?[1-4a-d]|[a-d]", re.IGNORECASE)
_SHAPES = "Lines must be `word word score`, or `a b c d` for analogies."


@dataclass(frozen=True)
class SimilaritySet:
    pairs: list[tuple[str, str, float]]


@dataclass(frozen=True)
class AnalogySet:
    sections: dict[str, list[tuple[str, ...]]]  # a is to b as c is to d


def _number(cell: str) -> float | None:
    if re.fullmatch(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", cell):
        value = float(cell.replace(",", ".").replace("−", "-"))
        return value if math.isfinite(value) else None
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    quoted = re.search(f'(^|{re.escape(delimiter)}) *"[^"]*"', line) and len(line) < csv.field_size_limit()
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) if quoted else line.split(delimiter)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _split(text: str) -> list[Row]:
    """By the first delimiter that gives most lines three cells or more. Empty lines and comments go."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip(' \t,;|"\u3000')]
    sample = [line for _, line in lines[:2000] if not line.lstrip(' "').startswith(("#", ":"))] or [
        line for _, line in lines[:2000]
    ]
    delimiter = next(
        (mark for mark in "\t;|," if 2 * sum(len(_cells(line, mark)) >= 3 for line in sample) >= len(sample)), " "
    )
    rows = [(number, _cells(line, delimiter)) for number, line in lines]
    # A line that starts with # is a comment, unless it is a hashtag with a score.
    return [
        (number, cells)
        for number, cells in rows
        if cells
        and not (cells[0].startswith("#") and not (re.fullmatch(r"#\w+", cells[0]) and _number(cells[-1]) is not None))
    ]


def _is_section(cells: list[str]) -> bool:
    return bool(re.match(r":(\s|$)", cells[0])) or (len(cells) == 1 and cells[0].startswith(":"))


def read_set(path: PathLike, encoding: str | None = None) -> SimilaritySet | AnalogySet:
    rows = _split(read_text(path, encoding))
    widths = Counter(len(cells) for _, cells in reversed(rows) if len(cells) >= 3 and not _is_section(cells))
    if not widths:
        raise InputError(f"{path} holds no pairs or questions. {_SHAPES}")
    width = widths.most_common(1)[0][0]
    full = [cells for _, cells in rows if len(cells) == width]
    numeric = [
        i
        for i in range(width)
        if 2 * sum(_number(cells[i]) is not None for cells in full if i < len(cells)) >= len(full)
    ]
    if width == 4 and (not numeric or any(_is_section(cells) for _, cells in rows)):
        return _analogies(path, rows)
    if not numeric:
        raise InputError(f"{path} has {width} columns, and none of scores. {_SHAPES}")
    return _pairs(path, rows, width, numeric)


def _analogies(path: PathLike, rows: list[Row]) -> AnalogySet:
    sections: dict[str, list[tuple[str, ...]]] = {}
    start = next(
        (i for i, (_, cells) in enumerate(rows) if _is_section(cells) or len(cells) == 4), 0
    )  # after any title
    name = "questions"
    for number, cells in rows[start:]:
        if _is_section(cells):
            name = " ".join(cells).lstrip(": ")
        elif len(cells) != 4 or not all(cells):
            raise InputError(
                f"{path}, line {number}: expected four words or `: section`, found {' '.join(cells)[:60]!r}."
            )
        elif number != rows[start][0] or not all(map(_WORD_HEADING.fullmatch, cells)):
            sections.setdefault(name, []).append(tuple(cells))
    if not sections:
        raise InputError(f"{path} holds no questions. {_SHAPES}")
    return AnalogySet(sections)


def _pairs(path: PathLike, rows: list[Row], width: int, numeric: list[int]) -> SimilaritySet:
    # Titles and a header come before the first line with a number where the numbers are.
    start = next(
        i
        for i, (_, cells) in enumerate(rows)
        if len(cells) == width and any(_number(cells[j]) is not None for j in numeric)
    )
    header = rows[start - 1][1] if start and len(rows[start - 1][1]) == width else []
    scores = [i for i in numeric if header and _SCORE_HEADING.fullmatch(header[i])] or (
        numeric[-1:] if width == 3 else numeric
    )
    if len(scores) > 1:
        raise InputError(f"{path} has {len(scores)} columns of numbers. Keep one, or head the right one `score`.")
    others = [i for i in range(width) if i != scores[0]]
    headed = [i for i in others if header and _WORD_HEADING.fullmatch(header[i])]
    words = others if width == 3 else headed if len(headed) == 2 else [i for i in others if i not in numeric][:2]
    if len(words) < 2:
        raise InputError(f"{path}: cannot tell which two columns are the words. Head them `word1` and `word2`.")
    pairs = []
    for number, cells in rows[start:]:
        score = _number(cells[scores[0]]) if max(*words, scores[0]) < len(cells) <= width else None
        if score is None or not all(cells[i] for i in words):
            if cells == header:  # files that were joined end to end
                continue
            raise InputError(f"{path}, line {number}: expected two words and a score, found {' '.join(cells)[:60]!r}.")
        pairs.append((cells[words[0]], cells[words[1]], score))
    return SimilaritySet(pairs)
