"""Lines of text: cutting a text that arrives in parts, and splitting lines that need not be equally wide."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from wordvane._util.process_state import SharedChange
from wordvane.errors import InputError

MAX_ROW_LENGTH = 100_000_000  # characters
DELIMITER_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}  # in order of preference

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


@contextmanager
def _raise_cell_limit() -> Iterator[None]:
    """Allow cells of up to `MAX_ROW_LENGTH` for the length of the block."""
    previous_limit = csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_LENGTH))
    try:
        yield
    finally:
        csv.field_size_limit(previous_limit)


_LONG_CELLS = SharedChange(_raise_cell_limit)


def long_cells() -> AbstractContextManager[None]:
    """Let the csv module read long cells within a block. Its limit is the whole process's, so it is put back after."""
    return _LONG_CELLS.in_force()


def split_lines(text: str) -> list[str]:
    """Return a text's lines, with their line feeds. Unlike `str.splitlines`, nothing else ends a line."""
    return _LINE.findall(text)


def blocks_of(name: str, parts: Iterable[str]) -> Iterator[str]:
    """Yield a text that arrives in parts as blocks of whole lines. Only the last may lack its line feed."""
    unfinished: list[str] = []  # the parts of a line whose end has not come yet
    unfinished_length = 0
    for part in parts:
        end = part.rfind("\n") + 1
        if end:
            yield "".join([*unfinished, part[:end]])
            unfinished = []
            unfinished_length = 0
        unfinished.append(part[end:])
        unfinished_length += len(part) - end
        if unfinished_length > MAX_ROW_LENGTH:
            raise InputError(f"{name} has a line of over {MAX_ROW_LENGTH:,} characters. Is it the right file?")
    if unfinished_length:
        yield "".join(unfinished)


def lines_of(name: str, parts: Iterable[str]) -> Iterator[str]:
    """Yield the lines, with their line feeds, of a text that arrives in parts."""
    for block in blocks_of(name, parts):
        yield from split_lines(block)


def find_separator(lines: Sequence[str]) -> str:
    """Return the first delimiter that most lines of several items have. Any but a space lets an item hold spaces."""
    stripped = map(str.strip, lines)
    lines_of_several = [line for line in stripped if any(separator in line for separator in DELIMITER_NAMES)]
    for separator in DELIMITER_NAMES:
        if 2 * sum(separator in line for line in lines_of_several) > len(lines_of_several):
            return separator
    return " "


def split_line(line: str, separator: str) -> list[str]:
    """Return a line's items, without the empty ones. An item in double quotes may hold the separator."""
    line = line.strip().replace("\n", " ").replace("\r", " ")
    if '"' in line and len(line) < MAX_ROW_LENGTH:
        with long_cells():
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == " " else separator)
    return list(filter(None, map(str.strip, cells)))
