"""Which rank fits which cells, and when: the strata of stratified SGD (Gemulla et al. 2011).

The words fall into twice as many partitions as there are ranks, as `glove/partitions.py` describes. A stratum gives
each rank a pair of partitions, so that no two ranks share a word. The rank then fits the cells between those two, on
local tables that have the words of the pair's first partition, and then those of its second. An epoch goes through all
strata of a round-robin schedule, in which every two partitions meet once.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.counter import Band
from wordvane.training.glove.partitions import round_robin

# A cell's key is row << 32 | column, as in a band.
_ROW_SHIFT = 32
_COLUMN_MASK = 0xFFFFFFFF


class Strata:
    """The strata for so many words and ranks. The cells within a partition belong to the first stratum.

    Attributes:
        words: The size of the vocabulary.
        ranks: The number of ranks.
        partitions: The number of partitions.
        pairs: pairs[stratum][rank] is the two partitions that the rank has in that stratum.
    """

    def __init__(self, words: int, ranks: int) -> None:
        self.words = words
        self.ranks = ranks
        self.partitions = 2 * ranks
        self.pairs = round_robin(self.partitions)[:-1]  # without the last round, where each partition meets itself

        # For the block between the partitions a and b, at [a, b]: who fits it, when, and where a's words then start
        # in the local tables.
        shape = (self.partitions, self.partitions)
        self._rank_of = np.zeros(shape, np.int32)
        self._stratum_of = np.zeros(shape, np.int32)
        self._offset_of = np.zeros(shape, np.int32)
        for stratum, pairs in enumerate(self.pairs):
            for rank, (first, second) in enumerate(pairs):
                blocks = [(first, second), (second, first)]
                if stratum == 0:
                    blocks += [(first, first), (second, second)]
                for a, b in blocks:
                    self._rank_of[a, b] = rank
                    self._stratum_of[a, b] = stratum
                    self._offset_of[a, b] = len(self.words_of(first)) if a == second else 0

    def __len__(self) -> int:
        return len(self.pairs)

    def words_of(self, *partitions: int) -> NDArray[np.int64]:
        """Return the words of those partitions, one partition after another."""
        return np.concatenate([np.arange(partition, self.words, self.partitions) for partition in partitions])

    def ranks_of(self, keys: NDArray[np.int64]) -> NDArray[np.int32]:
        """Return the rank that fits each of the cells with those keys."""
        return self._rank_of[(keys >> _ROW_SHIFT) % self.partitions, (keys & _COLUMN_MASK) % self.partitions]

    def split(self, keys: NDArray[np.int64], values: NDArray[np.float64]) -> Iterator[tuple[int, Band]]:
        """Yield one rank's sorted cells as bands, each with its stratum. Words become rows of the local tables."""
        rows, row_partitions = np.divmod(keys >> _ROW_SHIFT, self.partitions)
        columns, column_partitions = np.divmod(keys & _COLUMN_MASK, self.partitions)
        row_offsets = self._offset_of[row_partitions, column_partitions]
        rows += row_offsets
        columns += self._offset_of[column_partitions, row_partitions]
        keys = (rows << _ROW_SHIFT) | columns

        # A stratum has a band for each of its two partitions, since their rows lie far apart in the local tables.
        band_numbers = 2 * self._stratum_of[row_partitions, column_partitions]
        band_numbers[row_offsets > 0] += 1
        del rows, columns, row_partitions, column_partitions, row_offsets  # to keep within the memory budget

        order, edges = sort_by_label(band_numbers, 2 * len(self))
        for number in np.flatnonzero(np.diff(edges)).tolist():
            cells = order[edges[number] : edges[number + 1]]
            first_row = keys[cells[0]] >> _ROW_SHIFT
            last_row = keys[cells[-1]] >> _ROW_SHIFT
            yield number // 2, Band(range(first_row, last_row + 1), keys[cells], values[cells])


def sort_by_label(labels: NDArray[np.integer], label_count: int) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """Return a stable order of items by their labels, and edges: label i's items are order[edges[i]:edges[i + 1]]."""
    order = np.argsort(labels.astype(np.min_scalar_type(label_count)), kind="stable")  # narrow keys get a radix sort
    return order, np.cumsum([0, *np.bincount(labels, minlength=label_count)])
