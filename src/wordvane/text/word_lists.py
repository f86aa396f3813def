"""Lists of words, as people type them and as they come back from a spreadsheet."""

import re
from itertools import takewhile

from wordvane.outputs import PathLike
from wordvane.text import delimited, items
from wordvane.text.decoding import read_text

FORMULA = r"\s*[-+=@＝＋－＠]|[\t\r]"  # what a spreadsheet takes for the start of one
_HEADINGS = ("word", "words", "term", "terms", "keyword", "keywords", "seed", "seeds", "词", "词语", "关键词")


def _table_column(name: str, text: str) -> list[str] | None:
    """That headed as words, or the first of texts beside one of numbers."""
    shape = delimited.likeliest_shape(text)
    if shape is None or len(shape.rows[0]) < 2 or len(shape.rows) < 2:
        return None
    numeric = list(map(delimited.mostly_numbers, shape.columns))
    titles = takewhile(lambda row: not any(map(delimited.mostly_numbers, zip(row))), shape.rows[:3])
    if headings := [cell.strip() for row in titles for cell in row if cell.strip().lower() in _HEADINGS]:
        column: delimited.Column = headings[0]
    elif shape.agreement >= 0.9 and any(numeric) and not all(numeric):
        column = numeric.index(False) + 1
    else:
        return None
    return [cell for (cell,) in delimited.read_columns(name, text, (), [column]) or ()]


def read_words(path: PathLike, encoding: str | None = None) -> list[str]:
    """One on each line, or between commas; or the column of words in a table, such as `write_table` makes."""
    text = read_text(path, encoding)
    if (words := _table_column(str(path), text)) is None:
        lines = [line for line in map(str.strip, text.split("\n")) if line]
        separator = items.find_separator(lines)
        if separator == " " or 2 * sum(separator in line for line in lines) <= len(lines):
            words = [line[1:-1] if re.fullmatch('"[^"]+"', line) else line for line in lines]
        else:
            words = [word for line in lines for word in items.split_items(line, separator)]
        words = words[1:] if words[:1] == ["Word"] else words  # our own heading
    return list(dict.fromkeys(re.sub(f"^'(?={FORMULA})", "", word.strip()) for word in words if word.strip()))
