"""Keeping, for each document of a corpus, the number of its row and the cells that the user asked for."""

from itertools import compress
from typing import Any

import numpy as np

from wordvane._io.spill import SpillingArray
from wordvane._util.frozen import FrozenList, read_only
from wordvane.sources.batches import Rows

_MEMORY_BYTES = 1 << 22  # of the numbers; more go to disk
_DOCUMENTS_AT_A_TIME = 1 << 18


def _new_numbers() -> SpillingArray:
    """Return an empty array for the numbers of rows."""
    return SpillingArray(np.int64, _MEMORY_BYTES, _MEMORY_BYTES)


class RowLog:
    """The rows of all the documents that have been read so far, whether or not they have words."""

    def __init__(self) -> None:
        self._numbers = _new_numbers()
        self._cells: dict[str, list[Any]] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def add(self, rows: Rows) -> None:
        """Add the rows of the next documents. A document that lacks one of the kept columns has None there."""
        numbers = rows.numbers
        for column in rows.cells:
            if column not in self._cells:
                self._cells[column] = [None] * len(self)
        for column, cells in self._cells.items():
            cells += rows.cells[column] if column in rows.cells else [None] * len(numbers)
        if isinstance(numbers, range):
            self._numbers.append(np.arange(numbers.start, numbers.stop, numbers.step))
        else:
            self._numbers.append(np.asarray(numbers, np.int64))

    def to_rows(self) -> Rows:
        """Return them all."""
        return Rows(self._numbers.to_array(), self._cells)  # type: ignore[arg-type]


def choose_rows(rows: Rows, is_kept: SpillingArray) -> Rows:
    """Return, read-only, the rows of the documents whose entry of `is_kept` is true."""
    numbers = _new_numbers()
    for start in range(0, len(is_kept), _DOCUMENTS_AT_A_TIME):
        span = slice(start, start + _DOCUMENTS_AT_A_TIME)
        numbers.append(np.asarray(rows.numbers[span])[is_kept[span]])
    cells = {column: FrozenList(compress(values, is_kept[:].tolist())) for column, values in rows.cells.items()}
    return Rows(read_only(numbers.to_array()), cells)  # type: ignore[arg-type]
