"""Lists of words, as people type them and as they come back from a spreadsheet."""

import csv
import io
import re
from contextlib import closing
from itertools import takewhile

from wordvane._io.outputs import PathLike, as_path
from wordvane._util.extras import missing_extra
from wordvane.sources import delimited, items
from wordvane.sources.decoding import read_text
from wordvane.sources.files import reading_errors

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


def _sheet_as_text(path: PathLike) -> str:
    try:
        import openpyxl
    except ImportError:
        raise missing_extra("tables", "Reading .xlsx (unlike .csv) needs openpyxl") from None
    text = io.StringIO()
    with (
        reading_errors(str(path)),
        closing(openpyxl.load_workbook(as_path(path), read_only=True, data_only=True)) as book,
    ):
        csv.writer(text, "excel-tab", lineterminator="\n").writerows(book.worksheets[0].values)
    return text.getvalue()


def _typed_words(text: str, is_sheet: bool) -> list[str]:
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    if lines and lines[0].strip('"').lower() in _HEADINGS and (is_sheet or not lines[0].islower()):
        del lines[0]
    separator = items.find_separator(lines)
    if separator != " " and 2 * sum(separator in line for line in lines) > len(lines):
        lines = [word for line in lines for word in items.split_items(line, separator)]
    quoted = (re.fullmatch('"([^"]+)"', line) for line in lines)
    return [
        word
        for line, found in zip(lines, quoted, strict=True)
        for word in ([found[1]] if found else re.split(r"(?<=\S)(?:[,;] |[，、；])", line))
    ]


def read_words(path: PathLike, encoding: str | None = None) -> list[str]:
    """One on each line, or between commas; or the column of words in a table, such as `write_table` makes."""
    ending = as_path(path).suffix.lower()
    text = _sheet_as_text(path) if ending == ".xlsx" else read_text(path, encoding)
    if (words := _table_column(str(path), text)) is None:
        words = _typed_words(text, ending in (".csv", ".xlsx"))
    return list(dict.fromkeys(re.sub(f"^'(?={FORMULA})", "", word.strip()) for word in words if word.strip()))


def read_user_words(path: PathLike, encoding: str | None = None) -> list[str]:
    """The words of a user dictionary: one a line. What follows, such as jieba's count and tag, is ignored."""
    lines = (re.search(r"[^\s,;\"]+", line) for line in read_text(path, encoding).split("\n"))
    return [found[0] for found in lines if found and not found[0].startswith("#")]
