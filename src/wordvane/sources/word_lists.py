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

FORMULA = r"\s*[-+=@＝＋－＠]|[\t\r]"  # what a spreadsheet takes for the start of a formula
_FORMULA_GUARD = f"^'(?={FORMULA})"  # the apostrophe that `write_table` puts before such a word
_HEADINGS = ("word", "words", "term", "terms", "keyword", "keywords", "seed", "seeds", "词", "词语", "关键词")
_BETWEEN_TYPED_WORDS = r"(?<=\S)(?:[,;] |[，、；])"


def _has_no_numbers(row: list[str]) -> bool:
    return not any(delimited.are_mostly_numbers([cell]) for cell in row)


def _words_of_table(name: str, text: str) -> list[str] | None:
    """Return the column that is headed as words, or else the first of texts beside one of numbers; or None."""
    sample = delimited.sniff_table(text)
    if sample is None or sample.width < 2 or len(sample.rows) < 2:
        return None
    top_cells = [cell.strip() for row in takewhile(_has_no_numbers, sample.rows[:3]) for cell in row]
    headings = [cell for cell in top_cells if cell.lower() in _HEADINGS]
    is_numeric = list(map(delimited.are_mostly_numbers, sample.columns))

    column: delimited.Column
    if headings:
        column = headings[0]
    elif sample.is_regular and any(is_numeric) and not all(is_numeric):
        column = is_numeric.index(False) + 1
    else:
        return None
    rows = delimited.read_columns(name, text, (), [column]) or ()
    return [cell for (cell,) in rows]


def _read_sheet_as_tsv(path: PathLike) -> str:
    """Return the first sheet of an .xlsx file as tab-separated text."""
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


def _words_of_list(text: str, *, is_sheet: bool) -> list[str]:
    """Return the words of a text that is no table: one on each line, or several between commas or the like."""
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    # Outside a sheet, a "word" in lower case is one of the words.
    if lines and lines[0].strip('"').lower() in _HEADINGS and (is_sheet or not lines[0].islower()):
        del lines[0]

    entries = lines
    separator = items.find_separator(lines)
    if separator != " " and 2 * sum(separator in line for line in lines) > len(lines):
        entries = [entry for line in lines for entry in items.split_items(line, separator)]

    words = []
    for entry in entries:
        if quoted := re.fullmatch('"([^"]+)"', entry):
            words.append(quoted[1])
        else:
            words += re.split(_BETWEEN_TYPED_WORDS, entry)
    return words


def read_words(path: PathLike, encoding: str | None = None) -> list[str]:
    """Read a list of words: one on each line, between commas, or a table's column, such as `write_table` makes.

    Args:
        path: A text file, or a .csv, .tsv or .xlsx file.
        encoding: That of a file without a byte-order mark; UTF-8 by default.

    Returns:
        The distinct words, in the file's order.

    Raises:
        InputError: If the file is missing, or is not text in that encoding.
        SettingsError: If the encoding is unknown.
        WordvaneError: For .xlsx, if the extra `tables` is not installed.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("instruments.txt").write_text("violin, cello, French horn")
        >>> wv.read_words("instruments.txt")
        ['violin', 'cello', 'French horn']
    """
    ending = as_path(path).suffix.lower()
    text = _read_sheet_as_tsv(path) if ending == ".xlsx" else read_text(path, encoding)
    words = _words_of_table(str(path), text)
    if words is None:
        words = _words_of_list(text, is_sheet=ending in (".csv", ".xlsx"))
    unguarded = (re.sub(_FORMULA_GUARD, "", word) for word in map(str.strip, words) if word)
    return list(dict.fromkeys(unguarded))


def read_user_words(path: PathLike, encoding: str | None = None) -> list[str]:
    """Read a user dictionary, for `Tokenizer(user_words=...)`.

    Args:
        path: A file with one word on each line. What follows the word, such as jieba's count and tag, is ignored, as
            are lines that begin with #.
        encoding: That of a file without a byte-order mark; UTF-8 by default.

    Returns:
        The words, in the file's order.

    Raises:
        InputError: If the file is missing, or is not text in that encoding.
        SettingsError: If the encoding is unknown.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("dictionary.txt").write_text("词向量 10 n", encoding="utf-8")
        >>> wv.read_user_words("dictionary.txt")
        ['词向量']
    """
    first_fields = (re.search(r"[^\s,;\"]+", line) for line in read_text(path, encoding).split("\n"))
    return [match[0] for match in first_fields if match and not match[0].startswith("#")]
