"""Users' histories as rows of a model."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.finding import UNKNOWN
from wordvane.errors import InputError
from wordvane.text.vocabulary import PLAIN_KEY_TYPES, Key


class Histories(NamedTuple):
    """Sequences of rows, end to end. History i is rows[starts[i] : starts[i + 1]], oldest first."""

    starts: NDArray[np.intp]
    rows: NDArray[np.intp]

    @classmethod
    def look_up(cls, model: Embeddings, sequences: Sequence[Sequence[Any]]) -> Self:
        """Return the model's rows of the sequences' items, with `UNKNOWN` for those that it lacks."""
        starts = np.array([0, *map(len, sequences)], np.intp).cumsum()
        return cls(starts, find_rows(model, list(chain.from_iterable(sequences))))

    @property
    def lengths(self) -> NDArray[np.intp]:
        """The number of rows in each history."""
        return self.starts[1:] - self.starts[:-1]

    @property
    def last_rows(self) -> NDArray[np.intp]:
        """The last row of each history. None may be empty."""
        return self.rows[self.starts[1:] - 1]

    def only(self, is_kept: NDArray[np.bool_]) -> Self:
        """Return the same histories, with only those rows whose flag is true."""
        if is_kept.all():
            return self
        kept_before = np.concatenate([[0], is_kept.cumsum()])
        return type(self)(kept_before[self.starts], self.rows[is_kept])

    def known(self) -> Self:
        """Return the same histories without their unknown items."""
        return self.only(self.rows != UNKNOWN)

    def without_last(self) -> Self:
        """Return the same histories without their last rows. None may be empty."""
        is_kept = np.ones(len(self.rows), bool)
        is_kept[self.starts[1:] - 1] = False
        return self.only(is_kept)


def find_rows(model: Embeddings, items: Sequence[Any]) -> NDArray[np.intp]:
    """Return the row of each item, or `UNKNOWN`. Each distinct item is looked up once."""
    if not set(map(type, items)) <= PLAIN_KEY_TYPES:  # to a dictionary, True would be 1
        items = list(map(as_id, items))
    row_of = {item: _find_row(model, item) for item in dict.fromkeys(items)}
    return np.fromiter(map(row_of.__getitem__, items), np.intp, len(items))


def known_rows(model: Embeddings, history: Sequence[Any]) -> list[int]:
    """Return the rows of one history's known items."""
    rows = [_find_row(model, item) for item in history]
    return [row for row in rows if row != UNKNOWN]


def _find_row(model: Embeddings, item: Any) -> int:
    """Return an item's row, or `UNKNOWN`."""
    key = item if type(item) in PLAIN_KEY_TYPES else as_id(item)
    row = None if key is None else model._finder.find(key)
    return UNKNOWN if row is None else row


def as_id(item: Any) -> Key | None:
    """Return an item's id, or None if it is missing. pandas pads short rows with NaN, and then makes 7.0 of 7."""
    if isinstance(item, str):
        return item
    if isinstance(item, int | np.integer) and not isinstance(item, bool):
        return int(item)
    if isinstance(item, float | np.floating):
        return _id_of_float(item)
    if hasattr(item, "as_py"):  # a scalar of Arrow's
        return as_id(item.as_py())
    if is_missing(item):
        return None
    raise _not_an_id(item)


def _id_of_float(item: float | np.floating) -> int | None:
    if math.isnan(item):
        return None
    if not float(item).is_integer():
        raise _not_an_id(item)
    if math.fabs(item) >= 2.0 ** (np.finfo(type(item)).nmant + 1):
        raise InputError(f"The id {item!r} is a float, and has lost digits. Keep ids as integers or strings.")
    return int(item)


def is_missing(value: Any) -> bool:
    """Return whether the value stands for a gap, as None and NaN do."""
    from wordvane.sources import table

    return table.is_missing(float(value) if isinstance(value, np.floating) else value)


def _not_an_id(item: Any) -> InputError:
    return InputError(f"An item's id is a string or an integer, not {item!r:.60}.")
