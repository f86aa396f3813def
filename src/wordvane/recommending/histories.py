"""Users' histories, from the forms in which they are given to rows of a model."""

import io
import math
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
from wordvane.text.vocabulary import Key

_BATCH_SIZE = 32_768  # histories
_SAMPLE_ROWS = 20  # of an array, from which its kind is told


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
    if not set(map(type, items)) <= {str, int}:  # to a dictionary, True would be 1
        items = list(map(as_id, items))
    row_of = {item: _find_row(model, item) for item in dict.fromkeys(items)}
    return np.fromiter(map(row_of.__getitem__, items), np.intp, len(items))


def known_rows(model: Embeddings, history: Sequence[Any]) -> list[int]:
    """Return the rows of one history's known items."""
    rows = [_find_row(model, item) for item in history]
    return [row for row in rows if row != UNKNOWN]


def _find_row(model: Embeddings, item: Any) -> int:
    """Return an item's row, or `UNKNOWN`."""
    key = item if type(item) in (str, int) else as_id(item)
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
    if _is_missing(item):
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


def _is_missing(value: Any) -> bool:
    from wordvane.sources.table import is_missing

    return is_missing(float(value) if isinstance(value, np.floating) else value)


def _not_an_id(item: Any) -> InputError:
    return InputError(f"An item's id is a string or an integer, not {item!r:.60}.")


def read_batches(model: Embeddings, source: Any, reading: Mapping[str, Any]) -> Iterator[Sequence[Sequence[Any]]]:
    """Yield a source's histories in batches: exactly one for each element, line or row, even if it is empty.

    `reading` has the options for files and tables, which `RowReader` takes.
    """
    if not reading and _is_short_list_of_lists(source):  # as a server passes. The readers need not be imported
        yield source
        return
    from wordvane.sources import elements
    from wordvane.sources.row_reader import RowReader, is_streamed

    require_sequences(model, source, reading.get("column"))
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


def require_sequences(model: Embeddings, source: Any, column: object) -> None:
    """Raise if the source is a matrix with a column for each item, or a data frame of which no column is named."""
    from wordvane.sources.items import refuse_sparse_matrix
    from wordvane.sources.table import is_frame

    refuse_sparse_matrix(source[0] if isinstance(source, list | tuple) and source else source)
    if is_frame(source) and column is None:
        raise InputError(
            "The sequences are a table. If each cell of one column is a whole sequence, name that `column`. If each "
            "row is one, with an id in each cell, pass its to_numpy(). A log of events must be grouped by user first."
        )
    if isinstance(source, np.ndarray) and _has_column_for_each_item(source, len(model)):
        raise InputError(
            "The array looks like a matrix of users and items, whose values are no ids. Pass each user's ids, oldest "
            "first. If the ids are the column numbers of X, those are [np.flatnonzero(row) for row in X]."
        )


def _has_column_for_each_item(array: NDArray[Any], items: int) -> bool:
    """Return whether an array is that wide, and has only 0 and 1, or mostly zeros that are no padding at the ends."""
    if array.ndim != 2 or not array.size or array.shape[1] < max(3, items) or array.dtype.kind not in "biuf":
        return False
    sample = np.nan_to_num(np.asarray(array[:_SAMPLE_ROWS], float))
    is_filled = sample != 0
    runs = is_filled[:, 0] + np.count_nonzero(is_filled[:, 1:] & ~is_filled[:, :-1], axis=1)
    return bool(np.isin(sample, (0, 1)).all() or (is_filled.mean() < 0.5 and runs.max() > 1))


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
        if getattr(value, "ndim", 1) == 1 and not hasattr(value, "nnz"):  # a sparse row has counts, and no ids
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
