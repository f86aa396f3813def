"""What a single cell holds: nothing, a number, an id, or a list that was printed into it."""

import ast
import datetime
import math
import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from wordvane.errors import InputError
from wordvane.text.chinese import find_han

_NUMBER_OR_DATE = re.compile(r"[-+−]?\.?\d[\d.,:/TZ +-]*([eE][-+]?\d+)?")
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")

_CHINESE_PUNCTUATION = re.compile("[，。！？；：、…“”]")
_MIN_CHINESE_CLAUSE = 5  # characters. Nearly all words are shorter, and a line of verse is not

_WHOLE_FLOAT = re.compile(r"-?\d+\.0|-?\d(\.\d+)?e\+\d\d")  # as Python prints one
_WHOLE_NUMBER = re.compile(r"-?\d+")
_EXACT_FLOATS = 2**53  # from here on, a float stands for several whole numbers

_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ELEMENT = rf"{_STRING}|-?\d++(?:\.\d*+)?(?:e[-+]\d+)?|None|null|nan"
_ELEMENTS = re.compile(_ELEMENT)
_AFTER_ELEMENT = r"(?:\s*+,\s*+|\s++|(?=\]))"
_FLAT_LIST = rf"\[\s*+(?:(?:{_ELEMENT}){_AFTER_ELEMENT})*+\]"
_PRINTED_LIST = re.compile(rf"{_FLAT_LIST}|\[\s*+(?:{_FLAT_LIST}{_AFTER_ELEMENT})++\]")
_NUMPY_SCALAR = re.compile(rf"np\.(?:str_|u?int\d+|float\d+)\(({_ELEMENT})\)")  # as NumPy 2 prints one in a list


def is_missing(value: Any) -> bool:
    """Return whether the value is None, NaN, or pandas's NA or NaT."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, float) and value != value


def is_list(value: Any) -> bool:
    """Return whether the value is a list, a tuple, or a flat array, as which pandas holds a list."""
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1


def spell(value: Any) -> str:
    """Return a single value as a sheet shows it: nothing if it is missing, 7 for 7.0, and a day without its time."""
    if isinstance(value, str):
        return value
    if is_missing(value):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_FLOATS:
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def as_number(cell: str) -> float | None:
    """Return the finite number in a cell, which may have a decimal comma or full-width digits; otherwise None."""
    cell = unicodedata.normalize("NFKC", cell).strip()
    if not _NUMBER.fullmatch(cell):
        return None
    value = float(cell.replace(",", ".").replace("−", "-"))
    return value if math.isfinite(value) else None


def are_mostly_numbers(cells: Sequence[str]) -> bool:
    """Return whether over 80% of the cells that are not empty are numbers or dates."""
    filled = list(filter(None, map(str.strip, cells)))
    return sum(bool(_NUMBER_OR_DATE.fullmatch(cell)) for cell in filled) > 0.8 * len(filled)


def are_mostly_texts(cells: Sequence[str]) -> bool:
    """Return whether most cells have several words, or over five characters with Chinese among them."""
    candidates = (cell for cell in cells if not _NUMBER_OR_DATE.fullmatch(cell))
    texts = sum(" " in cell.strip() or (len(cell) > 5 and find_han(cell) >= 0) for cell in candidates)
    return 2 * texts > len(cells)


def is_sentence(element: Any) -> bool:
    """Return whether an element of a list has several words: between spaces, or in Chinese."""
    if not isinstance(element, str):
        return False
    if " " in element.strip():
        return True
    is_long = len(element) >= _MIN_CHINESE_CLAUSE or (len(element) > 2 and bool(_CHINESE_PUNCTUATION.search(element)))
    return is_long and find_han(element) >= 0


def are_padded_ids(rows: Iterable[Sequence[str]]) -> bool:
    """Return whether rows hold whole numbers, of which some are written as floats.

    pandas pads rows of unlike lengths with NaN, which turns the ids of those columns into floats: 103 becomes 103.0.
    """
    cells = {cell.strip() for row in rows for cell in row} - {""}
    floats = set(filter(_WHOLE_FLOAT.fullmatch, cells))
    return bool(floats) and all(map(_WHOLE_NUMBER.fullmatch, cells - floats))


def whole_id(cell: str) -> str:
    """Return 103 for 103.0, and any other id as it is.

    Raises:
        InputError: If the id was too long for a float, so that its last digits are lost.
    """
    return str(exact_integer(float(cell))) if _WHOLE_FLOAT.fullmatch(cell) else cell


def exact_integer(number: float) -> int:
    """Return the id that a whole float stands for, or raise an `InputError` if it could stand for several."""
    if abs(number) >= _EXACT_FLOATS:
        raise InputError(
            f"The id {number!r} is a float, and has lost its last digits. pandas makes floats of a column with gaps: "
            "build the table with dtype='Int64' or dtype=str."
        )
    return int(number)


def parse_list(cell: str) -> list[Any] | None:
    """Return the strings or numbers in a list, or in a list of lists, that Python, JSON or NumPy printed; else None."""
    cell = cell.strip()
    if not cell.startswith("["):
        return None
    if cell.startswith("['") and cell.endswith("']") and "\\" not in cell:  # a short cut for the usual list
        strings = cell[2:-2].split("', '")
        if cell.count("'") == 2 * len(strings):
            return strings
    if "np." in cell and not _PRINTED_LIST.fullmatch(cell):
        cell = _NUMPY_SCALAR.sub(r"\1", cell)
    if not _PRINTED_LIST.fullmatch(cell):
        return None
    try:
        return [_parse_element(text) for text in _ELEMENTS.findall(cell) if text not in ("None", "null", "nan")]
    except (SyntaxError, ValueError):
        return None


def _parse_element(text: str) -> str | int | float:
    """Return the string or the number that an element of a printed list stands for."""
    if text[0] not in "'\"":
        if not _WHOLE_NUMBER.fullmatch(text):
            return float(text)
        return int(text) if str(int(text)) == text else text  # 007 is an id, and not 7
    if "\\" not in text:
        return text[1:-1]
    with warnings.catch_warnings(action="ignore"):  # of an escape that Python does not know
        string: str = ast.literal_eval(text.replace("\\/", "/") if text[0] == '"' else text)
    return string.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # JSON writes an emoji as two halves
