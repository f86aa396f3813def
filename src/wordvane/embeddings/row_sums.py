"""Adding up groups of a table's rows, with NumPy alone."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count, pairwise, repeat
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats

_NUMBERS_PER_STEP = 1 << 17  # so that the rows that are fetched are still in the cache when they are added
_MAX_ROWS_PER_STEP = 1_500  # float32 would lose the small terms of a longer sum
_MIN_GROUPS_TO_SORT = 48  # fewer are added sooner one by one
_END = -1  # in place of a row, after each group

Key = TypeVar("Key")


class Groups(NamedTuple):
    """Groups of row numbers, end to end. Group i is rows[starts[i] : starts[i + 1]]."""

    rows: NDArray[np.intp]
    starts: NDArray[np.intp]


def number_keys(key_lists: Iterable[Iterable[Key]]) -> tuple[list[Key], Groups]:
    """Return the distinct keys of some lists, and each list as a group of their places among those.

    No Python code runs for a key or a list, and each list can be freed as soon as it has been read.
    """
    numbers: defaultdict[Any, int] = defaultdict(count().__next__, {None: _END})
    ended_lists = chain.from_iterable(zip(key_lists, repeat([None])))
    rows = np.fromiter(map(numbers.__getitem__, chain.from_iterable(ended_lists)), np.intp)
    is_end = rows == _END
    ends = is_end.nonzero()[0]
    starts = np.zeros(len(ends) + 1, np.intp)
    np.subtract(ends, np.arange(len(ends)), out=starts[1:])
    del numbers[None]
    return list(numbers), Groups(rows[~is_end], starts)


def sum_rows(table: Floats, rows: NDArray[np.integer[Any]], starts: NDArray[np.integer[Any]]) -> Floats:
    """Return a matrix whose row i is the sum of table[rows[starts[i] : starts[i + 1]]], or zeros if there are none.

    Groups of the same size are added together, which takes one call for them all. A group's rows are added in their
    order, so its sum does not depend on the other groups.
    """
    sizes = starts[1:] - starts[:-1]
    sums = np.empty((len(sizes), table.shape[1]), np.float32)
    rows_per_step = min(max(1, _NUMBERS_PER_STEP // table.shape[1]), _MAX_ROWS_PER_STEP)
    if not len(sizes) or (len(sizes) < _MIN_GROUPS_TO_SORT and len(rows) <= rows_per_step):
        fetched = table.take(rows, 0)
        for total, (start, stop) in zip(sums, pairwise(starts.tolist()), strict=True):
            np.add.reduce(fetched[start:stop], out=total)
        return sums

    # Lay the groups out anew, from the smallest to the largest.
    order = sizes.argsort()
    sizes = sizes[order]
    ends = sizes.cumsum()
    places = np.arange(ends[-1])
    places += (starts[1:][order] - ends).repeat(sizes)
    rows = rows.take(places)

    size_changes = (sizes[1:] != sizes[:-1]).nonzero()[0] + 1
    place = 0
    for first, last in pairwise([0, *size_changes.tolist(), len(sizes)]):
        size = sizes.item(first)
        groups_per_step = rows_per_step // max(1, size)
        matrix = rows[place : place + size * (last - first)].reshape(last - first, size)
        place += matrix.size
        if not groups_per_step:
            sums[order[first:last]] = [_sum_many_rows(table, group, rows_per_step) for group in matrix]
            continue
        targets = order[first:last]
        for start in range(0, last - first, groups_per_step):
            stop = start + groups_per_step
            fetched = table.take(matrix[start:stop].T, 0)  # (size, groups, dim)
            sums[targets[start:stop]] = np.add.reduce(fetched)
    return sums


def _sum_many_rows(table: Floats, rows: NDArray[np.integer[Any]], rows_per_step: int) -> Floats:
    """Return the sum of one group's rows, which are too many to fetch at once."""
    total = np.zeros(table.shape[1])
    for start in range(0, len(rows), rows_per_step):
        total += np.add.reduce(table.take(rows[start : start + rows_per_step], 0))
    return total.astype(np.float32)
