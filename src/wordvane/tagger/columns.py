"""The layout of a CoNLL file: what parts its columns, and which hold the tokens and the tags."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from wordvane._util.validation import require_whole
from wordvane.tagger.schemes import standard

Cells = Sequence[str]

_TOKEN_HEADING = re.compile(r"(token|word|form)s?|字|词", re.IGNORECASE)
_ID = re.compile(r"([A-Za-z_ :-]{0,12}\d[\w.:-]*)?", re.ASCII)  # 7, 0.1, doc3, Sentence: 1; or left out


class Layout(NamedTuple):
    mark: str
    width: int
    token: int
    tag: int
    sentence: int | None  # the column that tells sentences apart, where no empty lines do

    def split(self, line: str) -> list[str]:
        cells = _split(line, self.mark)
        return [" ", *cells] if self.mark == line[0] == " " and len(cells) == self.width - 1 else cells  # a space


def _split(line: str, mark: str) -> list[str]:
    if mark == " ":
        return re.split("[ \t]+", line.strip(" \t"))
    if mark != "\t":
        return next(csv.reader([line[:100_000]], delimiter=mark))
    cells = line.rstrip("\t ").split(mark)
    if '"' not in line:
        return cells
    # Between tabs a quote is a token, unless a spreadsheet has quoted it, or every cell.
    quoted = r'"(.*)"' if line.startswith('"') and line.endswith('"') else r'"(.*"".*)"'
    return [found[1].replace('""', '"') if (found := re.fullmatch(quoted, cell)) else cell for cell in cells]


def _tag_column(columns: Sequence[Cells]) -> int | None:
    """Of several, not that of chunks, and the one that marks most tokens: the others are nested entities."""
    tags = {i: [standard(cell.strip()) for cell in cells] for i, cells in enumerate(columns)}
    tags = {i: found for i, found in tags.items() if 2 * found.count(None) <= len(found)}
    return max(reversed(tags), key=lambda i: (not {"B-NP", "I-NP"} & set(tags[i]), -tags[i].count("O")), default=None)


def find_layout(lines: Sequence[str], tag_column: int | None, has_breaks: bool) -> Layout | None:
    """From some lines that are not empty. Tokens are under their heading, or in the first column that is no id."""
    for mark in "\t ,;":
        rows = [_split(line, mark) for line in lines]
        width, alike = Counter(map(len, rows)).most_common(1)[0]
        if width < 2 or 2 * alike < len(rows):
            continue
        columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
        tag = _tag_column(columns) if tag_column is None else require_whole("tag_column", tag_column, 1, width) - 1
        if tag is None:
            continue
        others = [i for i in range(width) if i != tag]
        ids = [i for i in others if sum(bool(_ID.fullmatch(cell)) for cell in columns[i][1:]) > 0.9 * (alike - 1)]
        headed = [i for i in others if _TOKEN_HEADING.fullmatch(columns[i][0]) and not standard(columns[tag][0])]
        token = (headed or [i for i in others if i not in ids] or others)[0]
        changes = {i: sum(b not in ("", a) for a, b in zip(columns[i], columns[i][1:], strict=False)) for i in ids}
        runs = [i for i in ids if i != token and 0 < changes[i] < 0.7 * alike and not has_breaks]
        return Layout(mark, width, token, tag, max(runs, key=changes.__getitem__, default=None))
    return None
