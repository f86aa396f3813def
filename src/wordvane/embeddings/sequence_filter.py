"""What lets `hit_rate` tell that a model was trained on the sequences that it is tested on.

A model of items holds two Bloom filters (Bloom 1970): one of its whole sequences, and one of a sample of the short runs
of items within them, which still shows sequences that were cut shorter. Each has one hash, and about one entry of eight
bits for each sequence. All that was entered matches, and so does one in nine of all else. So they show whether many
sequences were seen, but cannot give any back.

Sequences come as one array of the items' rows in the model, with -1 after each sequence and for an unknown item.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Places = NDArray[np.intp]
Rows = NDArray[np.int32]

HASHED_ITEMS = 8  # a sequence is known by its length and its last items

# Short sequences, and those of common items, recur by chance far more than others, so each is judged in its stratum.
_LENGTH_CLASSES = 4  # of 2, 3, 4 and more items
_RARITY_CLASSES = 16  # by the row of the rarest item, one class for each doubling
STRATA = _LENGTH_CLASSES * _RARITY_CLASSES

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # odd, and near 2**64 over the golden ratio
_PAIR_MULTIPLIER = np.uint32(0x9E3779B1)  # the same for 2**32
_DRIFT = 1.5  # honest sequences may recur this many times as often as is estimated
_TOLERATED_SHARE = 0.01  # of the tested sequences, beyond those that match by chance
_FALSE_ALARMS = 1e-4  # the chance, at most, that sequences which were not seen are taken for seen
_LEAST_SHARE_OF_RUNS = 0.9  # a sequence's end can be unlike its middle, so its last run counts only if nearly all match


def _hashes(rows: Rows, ends: Places, lengths: Places) -> Hashes:
    """The hashes of the rows[end - length : end] that have two items or more, and no -1 among the hashed ones.

    A hash's remainder by STRATA is its stratum.
    """
    hashes = lengths.astype(np.uint64)
    is_kept = lengths > 1
    rarest = np.zeros(len(ends), np.int32)
    for distance in range(1, HASHED_ITEMS + 1):
        items = np.where(distance <= lengths, rows.take(ends - distance, mode="clip"), 0)
        is_kept &= (items >= 0) & (ends >= np.minimum(distance, lengths))
        rarest = np.maximum(rarest, items)
        hashes = (hashes * _MULTIPLIER + items.astype(np.uint64)) * _MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
    length_classes = np.clip(lengths - 2, 0, _LENGTH_CLASSES - 1)
    rarity_classes = np.minimum(np.frexp(rarest)[1], _RARITY_CLASSES - 1)  # the row's number of bits
    strata = (length_classes * _RARITY_CLASSES + rarity_classes).astype(np.uint64)
    hashes += strata - hashes % np.uint64(STRATA)
    return hashes[is_kept]


def hash_sequences(rows: Rows, ends: Places, lengths: Places, one_in: int) -> Hashes:
    """The hashes of one in so many of the sequences that stop before `ends`. The choice follows from the items."""
    hashes = _hashes(rows, ends, lengths)
    sample: Hashes = hashes[hashes // np.uint64(STRATA) % np.uint64(one_in) == 0]
    return sample


def hash_runs(rows: Rows, is_end: NDArray[np.bool_], one_in: int) -> Hashes:
    """The hashes of one in so many of the runs that stop before a place that `is_end`.

    A run's last two items decide whether it is chosen, and whether it has two items or four.
    """
    items = rows.view(np.uint32)
    pairs = (items[:-2] * _PAIR_MULTIPLIER + items[1:-1]) * _PAIR_MULTIPLIER  # pairs[i] stops before place i + 2
    pairs ^= pairs >> np.uint32(15)
    pairs *= _PAIR_MULTIPLIER
    chosen = np.flatnonzero((pairs <= np.uint32((2**32 - 1) // one_in)) & is_end[2:])
    return _hashes(rows, chosen + 2, np.where(pairs[chosen] & 1, 2, 4))


def _strata(hashes: Hashes) -> Places:
    return (hashes % np.uint64(STRATA)).astype(np.intp)


def _bits(hashes: Hashes, size: int) -> Places:
    """Each hash's place in a filter of so many bits."""
    return ((hashes >> np.uint64(32)) % np.uint64(size)).astype(np.intp)


def _totals(hashes: Hashes, amounts: NDArray[Any]) -> NDArray[np.int64]:
    """The sum of the hashes' amounts in each stratum."""
    return np.bincount(_strata(hashes), amounts, STRATA).astype(np.int64)


@dataclass(frozen=True, eq=False)
class SequenceFilter:
    bits: NDArray[np.uint8]  # packed
    holds: Literal["sequences", "runs"]
    one_in: int  # so many of those
    entries: list[int]  # how many of each stratum it holds
    twins: list[int]  # how many of those equal another

    def __post_init__(self) -> None:
        if self.bits.ndim != 1 or not len(self.bits) or not len(self.entries) == len(self.twins) == STRATA:
            raise ValueError("not the parts of a filter")

    @classmethod
    def of(cls, sample: Hashes, holds: Literal["sequences", "runs"], one_in: int) -> Self:
        """The filter of a corpus's sampled hashes."""
        distinct, copies = np.unique(sample, return_counts=True)
        is_set = np.zeros(8 * max(1, len(distinct)), bool)
        is_set[_bits(distinct, len(is_set))] = True
        entries = _totals(distinct, copies)
        twins = _totals(distinct, copies * (copies > 1))
        return cls(np.packbits(is_set), holds, one_in, entries.tolist(), twins.tolist())

    def _recurrence(self, distinct: Hashes, copies: NDArray[np.int64]) -> NDArray[np.float64]:
        """For each stratum, the chance that a new entry, like these tested ones, is in the corpus anyway.

        By Good and Turing's estimate, that is about the share of the corpus's entries that have a twin there. If none
        has, the corpus's repeats may have been dropped, and how often two tested entries are equal has to tell.
        """
        entries = np.array(self.entries)
        twins = np.array(self.twins)
        by_corpus = (twins + 1) / (entries + 1)
        equal_pairs = _totals(distinct, copies * (copies - 1) // 2)
        equal_pairs[: 2 * _RARITY_CLASSES] += 1  # a few tested ones cannot show that two or three items never recur
        all_pairs = np.maximum(1, _totals(distinct, copies) ** 2 / 2)
        by_tested = entries * equal_pairs / all_pairs
        return np.asarray(np.where(twins > 0, by_corpus, np.maximum(by_corpus, by_tested)))

    def _matching_share(self, hashes: Hashes, false_alarms: float) -> float:
        """About what share of these hashes it holds; 0 if chance explains their matches."""
        from scipy.special import bdtrc

        distinct, copies = np.unique(hashes, return_counts=True)
        recurrence = _DRIFT * self._recurrence(distinct, copies)[_strata(distinct)] + _TOLERATED_SHARE
        is_telling = recurrence < 1
        tested = int(is_telling.sum())
        if not tested:
            return 0.0
        is_set = np.unpackbits(self.bits)
        matches = int(is_set[_bits(distinct[is_telling], len(is_set))].sum())
        filled = is_set.mean()
        by_chance = filled + (1 - filled) * recurrence[is_telling].mean()
        if bdtrc(matches - 1, tested, by_chance) > false_alarms:  # P(so many matches or more)
            return 0.0
        return float((matches / tested - filled) / (1 - filled))

    def seen_share(self, rows: Rows, lengths: Places, false_alarms: float) -> float:
        """About what share of the sequences, of those lengths, was trained on; 0 if chance explains their matches."""
        ends = np.cumsum(lengths + 1) - 1
        if self.holds == "sequences":
            return self._matching_share(hash_sequences(rows, ends, lengths, self.one_in), false_alarms)
        is_end = np.zeros(len(rows), bool)
        is_end[ends] = True
        share = self._matching_share(hash_runs(rows, is_end, self.one_in), false_alarms)
        return share if share >= _LEAST_SHARE_OF_RUNS else 0.0


def seen_share(filters: Sequence[SequenceFilter], rows: Rows, lengths: Places) -> float:
    """The largest share of the sequences that a model's training, or one of its updates, has seen."""
    return max((one.seen_share(rows, lengths, _FALSE_ALARMS / len(filters)) for one in filters), default=0.0)
