"""Objects of JSON that are no rows, but hold rows: under a key, by column, or by the rows' ids."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from wordvane.errors import InputError
from wordvane.sources.table.base import SAMPLE_ROWS
from wordvane.sources.table.cells import is_sentence
from wordvane.sources.table.headings import Column, find_heading, follow_path, has_role

Unwrap = Callable[[Any], list[Any]]  # returns the rows that an object holds

_MAX_DEPTH = 3  # of the list of rows within a file's one object
_LONG_TEXT = 40  # characters, which make a row of an object that also holds a list of objects


def _leads_somewhere(name: str, records: Iterable[Any], column: Column) -> bool:
    """Return whether any of the records has that column."""
    for record in records:
        try:
            follow_path(name, record, str(column))
        except KeyError:
            continue
        return True
    return False


def _lists_of_objects(value: dict[str, Any], depth: int) -> Iterator[tuple[str, list[Any]]]:
    """Yield each list of objects that a dotted path of up to `depth` keys leads to, after that path."""
    for key, cell in value.items():
        if isinstance(cell, list) and cell and isinstance(cell[0], dict):
            yield key, cell
        elif isinstance(cell, dict) and depth > 1:
            yield from ((f"{key}.{path}", rows) for path, rows in _lists_of_objects(cell, depth - 1))


def find_key_of_rows(name: str, values: list[Any], columns: Sequence[Column], *, is_one_object: bool) -> str | None:
    """Return the key of the rows in objects such as {"data": [rows]}, or None if the objects are themselves the rows.

    They are the rows if they have the first column that was named. With none named, only a file's one object is opened.
    """
    objects = [value for value in values if isinstance(value, dict)]
    if not objects:
        return None
    lists = dict(_lists_of_objects(objects[0], _MAX_DEPTH if is_one_object else 1))
    keys = list(lists)
    # If no list has the column, an error follows, which should list the columns of the likeliest rows.
    likeliest = max(keys, key=lambda key: len(str(lists[key][:SAMPLE_ROWS])), default=None) if is_one_object else None
    if not columns:
        has_text = any(isinstance(cell, str) and len(cell) > _LONG_TEXT for cell in objects[0].values())
        return None if has_text else likeliest
    if _leads_somewhere(name, objects, columns[0]):
        return next((key for key in keys if is_one_object and str(columns[0]).startswith(f"{key}.")), None)
    keys_with_column = [key for key in keys if _leads_somewhere(name, lists[key], columns[0])]
    if len(keys_with_column) > 1:
        paths = " or ".join(repr(f"{key}.{columns[0]}") for key in keys_with_column[:5])
        raise InputError(f"{name} has several lists of rows. Name the column as {paths}.")
    return keys_with_column[0] if keys_with_column else likeliest


def find_layout(name: str, value: Any, columns: Sequence[Column]) -> Unwrap | None:
    """Return what makes rows of a file's one object, if that is a whole table in a form that pandas writes."""
    if not isinstance(value, dict) or not value:
        return None
    parts = list(value.values())
    if all(isinstance(part, list) and part for part in parts):
        if set(value) - {"index"} == {"columns", "data"} and all(isinstance(row, list) for row in value["data"]):
            return _rows_below_header
        is_table = len(parts) > 1 and len(set(map(len, parts))) == 1 and any(map(_are_documents, parts))
        # A bilingual dictionary has this form too, with words for its keys.
        has_headings = bool(columns) or 2 * sum(map(has_role, value)) >= len(value)
        return _rows_of_lists if is_table and has_headings else None
    if not all(isinstance(part, dict) and part for part in parts):
        return None

    if all(map(str.isdecimal, parts[0])):
        return _rows_of_objects
    if all(map(str.isdecimal, value)):
        return _rows_by_id
    if len(parts) < 2 or any(part.keys() != parts[0].keys() for part in parts):
        return None
    # The ids of the rows are words, so only the named column shows which keys are headings.
    if not columns:
        return _rows_by_id if len(parts) > len(parts[0]) else _rows_of_objects
    if find_heading(name, columns[0], list(value)) is not None:
        return _rows_of_objects
    return None if _leads_somewhere(name, [value], columns[0]) else _rows_by_id


def _are_documents(cells: list[Any]) -> bool:
    """Return whether a list holds texts or lists. One that holds words is a cell of tokens, and not a column."""
    sample = cells[:SAMPLE_ROWS]
    return isinstance(cells[0], list) or 3 * sum(map(is_sentence, sample)) > len(sample)


def _rows_below_header(table: dict[str, list[Any]]) -> list[Any]:
    header = list(map(str, table["columns"]))
    return [dict(zip(header, row, strict=False)) for row in table["data"]]


def _rows_of_lists(table: dict[str, list[Any]]) -> list[Any]:
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def _rows_of_objects(table: dict[str, dict[str, Any]]) -> list[Any]:
    ids = dict.fromkeys(chain.from_iterable(table.values()))
    return [{column: cells.get(row_id) for column, cells in table.items()} for row_id in ids]


def _rows_by_id(table: dict[str, dict[str, Any]]) -> list[Any]:
    return list(table.values())
