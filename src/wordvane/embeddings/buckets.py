"""From the buckets that n-grams are hashed to, to their rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._io.storage import is_mapped

NO_ROW = -1
_NO_ROW_ARRAY = np.array(NO_ROW, np.int32)  # NumPy takes an array sooner than a scalar

# Filling a table of all buckets costs as much as searching for this share of them.
_SEARCHES_WORTH_A_TABLE = 1 / 128
_MAX_TABLE_SIZE = 1 << 24
_MIN_SORTED_SEARCHES = 200


class BucketIndex:
    """Finds the rows of buckets. It searches the used ones until a table of all would have been cheaper, and makes one.

    Such a table is the process's own. So where the arrays are a file's, which processes share, only one large call
    leads to it.

    Attributes:
        is_identity: Whether bucket b simply has row b, as in fastText's own models.
        is_shared: Whether the arrays lie in a mapped file.
    """

    def __init__(self, buckets: int, used_buckets: NDArray[np.int32], bucket_rows: NDArray[np.int32]) -> None:
        self._buckets = buckets
        self._used_buckets = used_buckets
        self._bucket_rows = bucket_rows
        self.is_shared = is_mapped(bucket_rows)
        self._searches = 0
        self._divisor = np.array(buckets, np.uint32)
        self._table = bucket_rows if len(used_buckets) == buckets else None
        self.is_identity = self._table is not None and (
            bucket_rows is used_buckets or np.array_equal(bucket_rows, used_buckets)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it without the table."""
        return type(self), (self._buckets, self._used_buckets, self._bucket_rows)

    def find(self, buckets: NDArray[np.int32]) -> NDArray[np.int32]:
        """Return each bucket's row, or `NO_ROW`."""
        if self.is_identity:
            return buckets
        if self._table is None:
            self._searches = len(buckets) + (0 if self.is_shared else self._searches)
            if self._searches < _SEARCHES_WORTH_A_TABLE * self._buckets or self._buckets > _MAX_TABLE_SIZE:
                return self._search(buckets)
            self._table = self._make_table()
        return self._table.take(buckets)

    def quickest_rows(self) -> NDArray[np.int32]:
        """Return the table of all buckets' rows; or those of the used ones, if it would be too large or unshared."""
        if self._table is None and not self.is_shared and self._buckets <= _MAX_TABLE_SIZE:
            self._table = self._make_table()
        return self._bucket_rows if self._table is None else self._table

    def _make_table(self) -> NDArray[np.int32]:
        table = np.full(self._buckets, NO_ROW, np.int32)
        table[self._used_buckets] = self._bucket_rows
        return table

    def rows_of_word(self, hashes: NDArray[np.uint32]) -> NDArray[np.integer[Any]]:
        """Return the rows of those of a few n-grams that have one."""
        buckets = hashes % self._divisor
        if self.is_identity:
            return buckets
        signed_buckets = buckets.view(np.int32)
        if self._table is None and self.is_shared and len(self._used_buckets):
            places, is_used = search_sorted(signed_buckets, self._used_buckets)
            return self._bucket_rows.take(places[is_used])
        rows = self.find(signed_buckets)
        found: NDArray[np.int32] = rows[rows != _NO_ROW_ARRAY]
        return found

    def _search(self, buckets: NDArray[np.int32]) -> NDArray[np.int32]:
        if not len(self._used_buckets):
            return np.full(len(buckets), NO_ROW, np.int32)
        places, is_used = search_sorted(buckets, self._used_buckets)
        rows: NDArray[np.int32] = self._bucket_rows.take(places, mode="clip")
        rows[~is_used] = NO_ROW
        return rows


def search_sorted(values: NDArray[np.int32], known: NDArray[np.int32]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Return where each value is, or would go, among `known`, and whether it is there. `known` rises, and has some."""
    if len(values) < _MIN_SORTED_SEARCHES:
        places = known.searchsorted(values)
    else:  # in rising order, each search finds in the cache what the last one fetched
        order = values.argsort()
        places = np.empty_like(order)
        places[order] = known.searchsorted(values[order])
    return places, known.take(places, mode="clip") == values
