"""Users' histories, from the forms in which they are given to rows of a model."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.finding import UNKNOWN
from wordvane.errors import InputError, SettingsError
from wordvane.text.vocabulary import is_key

_BATCH_SIZE = 32_768  # histories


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
    try:
        distinct = dict.fromkeys(items)
    except TypeError:
        raise _not_an_id(next(item for item in items if not is_key(item) and not _is_missing(item))) from None
    row_of = {item: _find_row(model, item) for item in distinct}
    return np.fromiter(map(row_of.__getitem__, items), np.intp, len(items))


def known_rows(model: Embeddings, history: Sequence[Any]) -> list[int]:
    """Return the rows of one history's known items."""
    rows = [_find_row(model, item) for item in history]
    return [row for row in rows if row != UNKNOWN]


def _find_row(model: Embeddings, item: Any) -> int:
    """Return an item's row, or `UNKNOWN`. In rows of unlike lengths, pandas pads with NaN and makes 7.0 of 7."""
    if type(item) not in (str, int) and not is_key(item):
        if _is_missing(item):
            return UNKNOWN
        if not isinstance(item, float | np.floating) or not float(item).is_integer():
            raise _not_an_id(item)
        if abs(float(item)) >= 2.0 ** (np.finfo(type(item)).nmant + 1):
            raise InputError(f"The id {item!r} is a float, and has lost digits. Keep ids as integers or strings.")
        item = int(item)
    row = model._finder.find(item)
    return UNKNOWN if row is None else row


def _is_missing(value: Any) -> bool:
    from wordvane.sources.table import is_missing

    return is_missing(float(value) if isinstance(value, np.floating) else value)


def _not_an_id(item: Any) -> InputError:
    return InputError(f"An item's id is a string or an integer, not {item!r:.60}.")


def read_batches(source: Any, reading: Mapping[str, Any]) -> Iterator[Sequence[Sequence[Any]]]:
    """Yield a source's histories in batches: exactly one for each element, line or row, even if it is empty.

    `reading` has the options for files and tables, which `RowReader` takes.
    """
    if not reading and _is_short_list_of_lists(source):  # as a server passes. The readers need not be imported
        yield source
        return
    from wordvane.sources import elements
    from wordvane.sources.row_reader import RowReader, is_streamed

    if isinstance(source, str):
        source = _as_path(source)
    if reading or is_streamed(source):
        for batch in RowReader(are_ids=True, **reading).read(source):
            yield batch.texts
        return
    if isinstance(source, Mapping):
        raise SettingsError("histories is a dictionary. Pass its values(), and zip the answers with its keys.")
    if not isinstance(source, Iterable) or isinstance(source, bytes) or getattr(source, "ndim", 1) == 0:
        raise _not_a_history(source)
    histories = map(_as_history, elements.iterate(source))
    while lists := list(islice(histories, _BATCH_SIZE)):
        yield lists


def _is_short_list_of_lists(source: Any) -> bool:
    return type(source) is list and len(source) <= _BATCH_SIZE and set(map(type, source)) <= {list, tuple}


def _as_path(name: str) -> Path:
    if name != "-" and not os.path.exists(os.path.expanduser(name)):
        raise InputError(f"There is no file {name!r:.200}. If that is an item, pass a list of histories: [[item]].")
    return Path(name)


def _as_history(value: Any) -> list[Any]:
    """Return a history as a new list, since a generator may hand out one list again and again."""
    if type(value) is list:
        return value.copy()
    if hasattr(value, "as_py"):  # a scalar of Arrow's
        return _as_history(value.as_py())
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | io.IOBase):
        if getattr(value, "ndim", 1) == 1:
            return list(value.tolist() if hasattr(value, "tolist") else value)
    elif _is_missing(value):
        return []
    raise _not_a_history(value)


def _not_a_history(value: Any) -> SettingsError:
    advice = "For one history, pass [history], and take the first answer."
    if isinstance(value, str) and any(separator in value for separator in " \t,;|"):
        advice = "Split each line into its ids first, or pass the file's path."
    elif isinstance(value, Mapping):
        advice = "If these are a table's rows, name the `column` that holds the histories."
    elif not isinstance(value, str | Real):
        advice = "Pass a list, an array or a Series of those."
    return SettingsError(f"Each of the histories is a list of ids, but one is {value!r:.60}. {advice}")
