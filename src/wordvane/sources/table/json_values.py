"""Parsing JSON Lines, and JSON arrays of any length, a part at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from wordvane.errors import InputError
from wordvane.sources.table.lines import MAX_ROW_LENGTH

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_SCALAR = rf"(?:{_STRING}|-?\d+)"
_JSON_START = re.compile(
    rf"\s*(?:\[\s*)?\{{\s*{_STRING}\s*:"  # objects
    rf"|\s*(?:\[\s*){{1,2}}(?:{_SCALAR}\s*,\s*){{1,20}}(?:{_SCALAR}\s*(?:,|\](?=[ \t]*(?:[,\]\n]|$))))"  # lists
)
_JSON_LINES_BELOW_TITLE = re.compile(r'(.*\n){1,3}(\{".*\}[ \t]*(\n|$)){2}')
_JSON_ENDING = re.compile(r"\.(jsonl?|ndjson)(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_ARRAY_END = re.compile(r"\](\s*\[)?")  # another array may follow


def is_json(name: str, head: str) -> bool:
    """Return whether a file is JSON or JSON Lines, by how it begins or by its name."""
    if _JSON_START.match(head) or _JSON_LINES_BELOW_TITLE.match(head, endpos=100_000):
        return True
    return bool(_JSON_ENDING.search(name) and head.strip())


def array_start(head: str) -> int:
    """Return the position after the bracket that opens a file's one array, or 0 if the file is no array.

    A bracket that begins a line with a list of tokens opens no such array.
    """
    is_one_line = "\n" not in head.strip()
    bracket = re.match(
        r"\s*\[" if is_one_line and ('"' in head or head.strip() == "[]") else r"\s*\[(?=\s*[\[{\n])", head
    )
    return bracket.end() if bracket else 0


def _parse_at_once(text: str, is_in_array: bool) -> tuple[list[Any], int]:
    """Return the whole lines of the text, or the whole objects of an array, and the characters that they take.

    msgspec is fast, and strict. It gives nothing for what only `json` reads, such as NaN, or for a cut within a value.
    """
    end = text.rfind("}," if is_in_array else "\n") + 1
    try:
        if is_in_array:
            return msgspec.json.decode(f"[{text[:end].lstrip(',')}]"), end
        return msgspec.json.Decoder().decode_lines(text[:end]), end
    except (msgspec.DecodeError, ValueError, RecursionError):
        return [], 0


def _read_more(parts: Iterator[str], unparsed: int) -> str:
    """Return more text than the `unparsed` characters in hand, if there is any. Doubling keeps the time linear."""
    more = ""
    if unparsed < MAX_ROW_LENGTH:
        for part in parts:
            more += part
            if len(more) > unparsed:
                break
    return more


def parse_values(name: str, text: str, rest: Iterator[str], start: int) -> Iterator[list[Any]]:
    """Yield, in lists, the values that stand end to end; or the items of the array that opens just before `start`."""
    is_array = start > 0
    is_in_array = is_array
    decode = json.JSONDecoder(strict=False).raw_decode
    first_line = 1 + text.count("\n", 0, start)  # the number of the line in which `text` begins
    text = text[start:]
    while True:
        values, position = _parse_at_once(text, is_in_array)

        # What is left is read value by value, up to one that is cut off or malformed.
        while True:
            position = _BETWEEN_VALUES.match(text, position).end()  # type: ignore[union-attr]
            if is_array and (array_end := _ARRAY_END.match(text, position)):
                position = array_end.end()
                is_in_array = bool(array_end[1])
                continue
            try:
                value, position = decode(text, position)
            except (ValueError, RecursionError) as error:
                error_position = getattr(error, "pos", position)
                reason = getattr(error, "msg", "it is nested too deeply, or has too long a number")
                break
            values.append(value)

        may_continue = "Unterminated" in reason or text.find("\n", error_position, -1) < 0
        more = _read_more(rest, len(text) - position) if may_continue else ""
        if not more and (position < len(text) or is_in_array):
            line = first_line + text.count("\n", 0, error_position)
            raise InputError(
                f"{name}, line {line:,} is not valid JSON: {reason}. "
                "Mend that row, or copy the file again if it is cut off."
            )
        if values:
            yield values
        if not more:
            return
        first_line += text.count("\n", 0, position)
        text = text[position:] + more
