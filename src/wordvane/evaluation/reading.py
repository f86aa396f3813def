"""Reading similarity and analogy sets, as published or as saved from a spreadsheet."""

import csv
import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

from wordvane._io.outputs import PathLike
from wordvane.errors import InputError
from wordvane.sources.decoding import read_text

Row = tuple[int, list[str]]  # a line's number and its cells

_SCORE_HEADING = re.compile(r"score|sim(ilarity|lex\d*)?|rating|gold|mean|human.*|相似度|得分|分数", re.IGNORECASE)
_WORD_HEADING = re.compile(r"(word|term|item|w|词语?)[ _]?[1-4a-d]|[a-d]", re.IGNORECASE)
_FAILED_SCORE = re.compile(r"|.*\d.*|#.*|-?(nan|inf.*|n/?a|null|none|[-?]+)", re.IGNORECASE)
_SHAPES = "Lines must be `word word score`, or `a b c d` for analogies."


@dataclass(frozen=True)
class SimilaritySet:
    pairs: list[tuple[str, str, float]]


@dataclass(frozen=True)
class AnalogySet:
    sections: dict[str, list[tuple[str, ...]]]  # a is to b as c is to d


def as_number(cell: str) -> float | None:
    cell = unicodedata.normalize("NFKC", cell)
    if re.fullmatch(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", cell):
        value = float(cell.replace(",", ".").replace("−", "-"))
        return value if math.isfinite(value) else None
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    quoted = re.search(f'(^|{re.escape(delimiter)}) *"[^"]*"', line) and len(line) < csv.field_size_limit()
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) if quoted else line.split(delimiter)
    return [cell.strip() for cell in cells]


def _split(text: str) -> list[Row]:
    """By the first delimiter that gives most lines three cells or more. Empty lines and comments go."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip(' \t,;|"\u3000')]
    sample = [line for _, line in lines[:2000] if not line.lstrip(' "').startswith(("#", ":"))] or [
        line for _, line in lines[:2000]
    ]
    delimiter = next(
        (
            mark
            for mark in "\t;|,"
            if 2 * sum(sum(map(bool, _cells(line, mark))) >= 3 for line in sample) >= len(sample)
        ),
        " ",
    )
    rows = [(number, cells) for number, line in lines if not _is_comment(cells := _cells(line, delimiter))]
    used = sorted({i for _, cells in rows for i, cell in enumerate(cells) if cell})  # a sheet can have empty columns
    rows = [(number, [cells[i] for i in used if i < len(cells)]) for number, cells in rows]
    # A title or a section is one cell, which a spreadsheet pads with empty ones.
    return [(number, cells if any(cells[1:]) else cells[:1]) for number, cells in rows if any(cells)]


def _is_comment(cells: list[str]) -> bool:
    """It starts with #, and is not a hashtag with a score."""
    first, *rest = [cell for cell in cells if cell] or [""]
    is_pair = re.fullmatch(r"#\w+", first) and any(as_number(cell) is not None for cell in rest[1:])
    return first.startswith("#") and not is_pair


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
        if 2 * sum(as_number(cells[i]) is not None for cells in full if i < len(cells)) >= len(full)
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
            name = " ".join(cells).strip(": ")
        elif len(cells) != 4 or not all(cells):
            raise InputError(
                f"{path}, line {number}: expected four words or `: section`, found {' '.join(cells)[:60]!r}."
            )
        elif number != rows[start][0] or not all(map(_WORD_HEADING.fullmatch, cells)):
            sections.setdefault(name, []).append(tuple(cells))
    if not sections:
        raise InputError(f"{path} holds no questions. {_SHAPES}")
    return AnalogySet(sections)


def _first_pair(rows: list[Row], width: int, numeric: list[int]) -> int:
    """Where titles and the header end. A first pair whose score is bad must not pass for one of those."""
    cells = [row for _, row in rows]
    start = next(
        i for i, row in enumerate(cells) if len(row) == width and any(as_number(row[j]) is not None for j in numeric)
    )
    for i in reversed(range(start)):
        if len(cells[i]) == width and any(_SCORE_HEADING.fullmatch(cells[i][j]) for j in numeric):
            return i + 1
    while start and len(cells[start - 1]) == width and _FAILED_SCORE.fullmatch(cells[start - 1][numeric[-1]]):
        start -= 1
    return start


def _pairs(path: PathLike, rows: list[Row], width: int, numeric: list[int]) -> SimilaritySet:
    start = _first_pair(rows, width, numeric)
    header = rows[start - 1][1] if start and len(rows[start - 1][1]) == width else []
    scores = [i for i in numeric if header and _SCORE_HEADING.fullmatch(header[i])] or (
        numeric[-1:] if width == 3 else numeric
    )
    if header and re.fullmatch("id|index|no.?|", header[scores[0]], re.IGNORECASE) and scores == [0]:
        raise InputError(f"{path} has row numbers but no scores. {_SHAPES}")
    if len(scores) > 1:
        raise InputError(f"{path} has {len(scores)} columns of numbers. Keep one, or head the right one `score`.")
    others = [i for i in range(width) if i != scores[0]]
    headed = [i for i in others if header and _WORD_HEADING.fullmatch(header[i])]
    words = others if width == 3 else headed if len(headed) == 2 else [i for i in others if i not in numeric][:2]
    if len(words) < 2:
        raise InputError(f"{path}: cannot tell which two columns are the words. Head them `word1` and `word2`.")
    pairs = []
    for number, cells in rows[start:]:
        score = as_number(cells[scores[0]]) if max(*words, scores[0]) < len(cells) <= width else None
        if score is None or not all(cells[i] for i in words):
            if cells == header:  # files that were joined end to end
                continue
            raise InputError(f"{path}, line {number}: expected two words and a score, found {' '.join(cells)[:60]!r}.")
        pairs.append((cells[words[0]], cells[words[1]], score))
    return SimilaritySet(pairs)
