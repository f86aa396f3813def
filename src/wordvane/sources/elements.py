"""Texts and token lists that are given in Python, gathered into batches."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby, islice
from operator import length_hint
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from wordvane.errors import InputError
from wordvane.sources.batches import IdMatrix, Rows, TextBatch, TokenBatch
from wordvane.sources.table import is_missing

_BATCH_SIZE = 1 << 19  # characters, or tokens
_MAX_STEP = 512  # elements that are taken from an iterator before their lengths are looked at
_SLICE_LENGTH = 4096  # cells of a frame's column that are converted at a time
_TO_LIST_METHODS = ("to_pylist", "tolist", "to_list")  # Arrow's, NumPy's and pandas's, and Polars's


def is_id_matrix(source: Any) -> bool:
    """Return whether the source is a 2-D array of integers, of which none is masked."""
    is_array = isinstance(source, np.ndarray) and not hasattr(source, "mask")
    return is_array and source.ndim == 2 and source.dtype.kind in "iu"


def matrix_batches(matrix: NDArray[Any]) -> Iterator[IdMatrix]:
    """Yield a 2-D array of ids in pieces, without copying it."""
    height = max(1, _BATCH_SIZE // max(1, matrix.shape[1]))
    for start in range(0, len(matrix) if matrix.size else 0, height):
        ids = np.asarray(matrix[start : start + height])
        yield IdMatrix(ids, Rows(range(start + 1, start + 1 + len(ids)), {}))


def iterate(source: Any) -> Iterator[Any]:
    """Return an iterator over the source. An array or a frame's column is converted in slices, which is far quicker."""
    method = next((name for name in _TO_LIST_METHODS if hasattr(source, name)), None)
    is_column = getattr(source, "ndim", 1) == 1 and hasattr(source, "null_count" if method == "to_pylist" else "dtype")
    if method is None or not is_column:
        return iter(cast("Iterable[Any]", source))
    by_position = getattr(source, "iloc", source)
    slices = (by_position[start : start + _SLICE_LENGTH] for start in range(0, len(source), _SLICE_LENGTH))
    return chain.from_iterable(getattr(cells, method)() for cells in slices)


def as_plain_values(first: Any, run: Iterator[Any], *, must_copy: bool) -> Iterator[Any]:
    """Return elements that are all of the type of `first` as strings and lists, where they are anything like them.

    With `must_copy`, each list is copied as it comes, since a generator may hand out one list again and again.
    """
    if type(first) is list:
        return map(list, run) if must_copy else run
    if hasattr(first, "as_py"):  # a scalar of Arrow's
        return (scalar.as_py() for scalar in run)
    if isinstance(first, str) or not isinstance(first, Iterable) or isinstance(first, bytes | bytearray | Mapping):
        return run
    return map(type(first).tolist if hasattr(first, "tolist") else list, run)


def _chunks(values: Iterator[Any]) -> Iterator[list[Any]]:
    """Yield the values in lists whose lengths add up to about `_BATCH_SIZE`. Long values are taken one at a time."""
    chunk: list[Any] = []
    size = 0
    step = 1
    while taken := list(islice(values, step)):
        taken_size = sum(map(length_hint, taken)) + len(taken)
        step = max(1, min(2 * step, _MAX_STEP, step * _BATCH_SIZE // (4 * taken_size)))
        chunk += taken
        size += taken_size
        if size >= _BATCH_SIZE:
            yield chunk
            chunk = []
            size = 0
    if chunk:
        yield chunk


class ElementBatcher:
    """Gathers the texts and token lists of an iterable into batches, and numbers them by their place in it.

    Args:
        keeps_missing: A missing value becomes an empty text, and is not left out.

    Attributes:
        count: The number of elements so far.
        missing: How many of them were missing values.
    """

    def __init__(self, *, keeps_missing: bool = False) -> None:
        self._keeps_missing = keeps_missing
        self.count = 0
        self.missing = 0

    def batches(self, values: Iterator[Any]) -> Iterator[TextBatch | TokenBatch]:
        """Yield the next values, which `as_plain_values` has given."""
        for chunk in _chunks(values):
            numbers = range(self.count + 1, self.count + 1 + len(chunk))
            self.count += len(chunk)
            types = set(map(type, chunk))
            if types == {str}:
                yield TextBatch(chunk, Rows(numbers, {}))
            elif types == {list}:
                yield TokenBatch(chunk, Rows(numbers, {}))
            else:
                yield from self._mixed_batches(chunk, numbers)

    def _mixed_batches(self, chunk: list[Any], numbers: range) -> Iterator[TextBatch | TokenBatch]:
        """Yield a batch for each run of texts or of token lists."""
        documents: list[tuple[int, Any]] = []
        for number, value in zip(numbers, chunk, strict=True):
            if isinstance(value, str | list):
                documents.append((number, value))
            elif is_missing(value):
                self.missing += 1
                if self._keeps_missing:  # of the kind of the one before it, so that it starts no batch of its own
                    is_among_lists = bool(documents) and isinstance(documents[-1][1], list)
                    documents.append((number, [] if is_among_lists else ""))
            else:
                raise InputError(
                    f"Item {number:,} of the corpus is {value!r:.60}, of type {type(value).__name__}. Each must be a "
                    "text, a list of tokens or a Path: decode bytes, and turn a number into a string."
                )
        for are_texts, run in groupby(documents, lambda document: isinstance(document[1], str)):
            run_numbers, values = zip(*run, strict=True)
            rows = Rows(run_numbers, {})
            yield TextBatch(list(values), rows) if are_texts else TokenBatch(list(values), rows)
