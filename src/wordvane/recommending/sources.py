"""The forms in which users' histories are given. reader.py reads those that are files and tables."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import InputError, SettingsError
from wordvane.recommending.histories import is_missing

_BATCH_SIZE = 32_768  # histories
_SAMPLE_ROWS = 20  # of an array, from which its kind is told


def read_batches(model: Embeddings, source: Any, reading: Mapping[str, Any]) -> Iterator[Sequence[Sequence[Any]]]:
    """Yield a source's histories in batches: exactly one for each element, line or row, even if it is empty.

    `reading` has the options for files and tables, which `HistoryReader` takes.
    """
    if not reading and _is_short_list_of_lists(source):  # as a server passes. The readers need not be imported
        yield source
        return
    from wordvane.recommending.reader import HistoryReader
    from wordvane.sources import elements
    from wordvane.sources.row_reader import is_streamed

    require_sequences(model, source, reading.get("column"))
    if isinstance(source, str):
        source = _as_path(source)
    if reading or is_streamed(source):
        for batch in HistoryReader(model, **reading).read(source):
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

    refuse_sparse_matrix(source)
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
    elif is_missing(value):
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
