"""A table's column as the ids of its rows: each a string, an integer, or None where it is missing."""

import datetime
import decimal
import uuid
from contextlib import suppress
from typing import Any

from wordvane.errors import InputError
from wordvane.sources.table import Column, Table, are_padded_ids, is_missing, whole_id
from wordvane.sources.table.cells import exact_integer, spell

RowId = str | int | None

_SPELLED_TYPES = (float, decimal.Decimal, datetime.date, datetime.time, uuid.UUID)


class IdReader:
    """Turns the cells of one column into ids.

    A format with types says itself whether an id is a string. In CSV and sheets, the cells of a batch become integers
    only if `str` gives each of them back. So 007 stays 007, and a later string among the ids costs nothing: whoever
    then wants them all as strings has them as they were written.
    """

    def __init__(self, table: Table, column: Column) -> None:
        self._place = f"The column {column!r} of {table.name}"
        self._has_types = table.format not in ("delimited", "sheet")
        self._are_padded = not self._has_types and are_padded_ids([table.sample_cells(column)])

    def read(self, cells: list[Any]) -> list[RowId]:
        """Return the id in each cell."""
        if self._has_types:
            return as_ids(cells, self._place)
        cells = list(map(str.strip, cells))
        if self._are_padded:
            cells = list(map(whole_id, cells))
        with suppress(ValueError):
            integers: list[RowId] = [int(cell) if cell else None for cell in cells]
            if ["" if integer is None else str(integer) for integer in integers] == cells:
                return integers
        return [cell or None for cell in cells]


def as_ids(values: list[Any], place: str) -> list[RowId]:
    """Return the id that each of Python's values stands for. `place` says where they are, as a sentence's subject."""
    if set(map(type, values)) <= {str, int, type(None)}:
        return values
    return [_as_id(value, place) for value in values]


def _as_id(value: Any, place: str) -> RowId:
    if getattr(value, "ndim", None) == 0:  # a scalar of NumPy's
        value = value.item()
    if is_missing(value):
        return None
    if isinstance(value, str) or type(value) is int:
        return value
    if isinstance(value, float) and value.is_integer():  # as pandas makes of ids beside a gap
        return exact_integer(value)
    if isinstance(value, _SPELLED_TYPES):
        return spell(value)
    raise InputError(f"{place} holds {value!r:.60}, of type {type(value).__name__}. An id is a string or an integer.")
