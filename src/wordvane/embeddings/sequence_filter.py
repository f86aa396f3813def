"""The filters that let `hit_rate` tell that a model was trained on the sequences that it is tested on.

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
Indices = NDArray[np.intp]
ItemRows = NDArray[np.int32]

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
_MIN_SHARE_OF_RUNS = 0.9  # a sequence's end can be unlike its middle, so its last run counts only if nearly all match


def _hash_spans(rows: ItemRows, ends: Indices, lengths: Indices) -> Hashes:
    """Return the hash of each rows[end - length : end] that has two items or more, and no -1 among the hashed ones.

    A hash's remainder by STRATA is made to be its stratum.
    """
    hashes = lengths.astype(np.uint64)
    is_valid = lengths > 1
    rarest = np.zeros(len(ends), np.int32)
    for distance in range(1, HASHED_ITEMS + 1):
        items = np.where(distance <= lengths, rows.take(ends - distance, mode="clip"), 0)
        is_valid &= (items >= 0) & (ends >= np.minimum(distance, lengths))
        rarest = np.maximum(rarest, items)
        hashes = (hashes * _MULTIPLIER + items.astype(np.uint64)) * _MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
    length_classes = np.clip(lengths - 2, 0, _LENGTH_CLASSES - 1)
    rarity_classes = np.minimum(np.frexp(rarest)[1], _RARITY_CLASSES - 1)  # the row's number of bits
    strata = (length_classes * _RARITY_CLASSES + rarity_classes).astype(np.uint64)
    hashes += strata - hashes % np.uint64(STRATA)
    return hashes[is_valid]


def hash_sequences(rows: ItemRows, ends: Indices, lengths: Indices, one_in: int) -> Hashes:
    """Return the hashes of a sample of the sequences that stop before `ends`: one in every `one_in`.

    The hash decides which, so a sequence that is sampled in training is sampled in testing too.
    """
    hashes = _hash_spans(rows, ends, lengths)
    is_sampled = hashes // np.uint64(STRATA) % np.uint64(one_in) == 0
    sample: Hashes = hashes[is_sampled]
    return sample


def hash_runs(rows: ItemRows, is_end: NDArray[np.bool_], one_in: int) -> Hashes:
    """Return the hashes of a sample of the runs that stop before a position that `is_end`: one in every `one_in`.

    A run's last two items decide whether it is sampled, and whether it has two items or four.
    """
    items = rows.view(np.uint32)
    # pair_hashes[i] is of the two items before position i + 2.
    pair_hashes = (items[:-2] * _PAIR_MULTIPLIER + items[1:-1]) * _PAIR_MULTIPLIER
    pair_hashes ^= pair_hashes >> np.uint32(15)
    pair_hashes *= _PAIR_MULTIPLIER
    max_sampled_hash = np.uint32((2**32 - 1) // one_in)
    sampled = np.flatnonzero((pair_hashes <= max_sampled_hash) & is_end[2:])
    lengths = np.where(pair_hashes[sampled] & 1, 2, 4)
    return _hash_spans(rows, sampled + 2, lengths)


def _strata(hashes: Hashes) -> Indices:
    """Return each hash's stratum."""
    return (hashes % np.uint64(STRATA)).astype(np.intp)


def _bit_positions(hashes: Hashes, size: int) -> Indices:
    """Return each hash's position in a filter of `size` bits."""
    return ((hashes >> np.uint64(32)) % np.uint64(size)).astype(np.intp)


def _sum_by_stratum(hashes: Hashes, amounts: NDArray[Any]) -> NDArray[np.int64]:
    """Return for each stratum the sum of the amounts that go with its hashes."""
    return np.bincount(_strata(hashes), amounts, STRATA).astype(np.int64)


@dataclass(frozen=True, eq=False)
class SequenceFilter:
    """A Bloom filter with one hash function, of a sample of a corpus's sequences or runs.

    Attributes:
        bits: The filter, with eight bits packed into each byte.
        holds: Whether its entries are whole sequences, or short runs within them.
        one_in: The sample has one in every so many of those.
        entries: For each stratum, how many entries it holds, repeats included.
        twins: For each stratum, how many of those entries are equal to another.
    """

    bits: NDArray[np.uint8]
    holds: Literal["sequences", "runs"]
    one_in: int
    entries: list[int]
    twins: list[int]

    def __post_init__(self) -> None:
        if self.bits.ndim != 1 or not len(self.bits) or not len(self.entries) == len(self.twins) == STRATA:
            raise ValueError("not the parts of a filter")

    @classmethod
    def from_hashes(cls, sample: Hashes, holds: Literal["sequences", "runs"], one_in: int) -> Self:
        """Build the filter of a corpus's sampled hashes."""
        distinct, copies = np.unique(sample, return_counts=True)
        is_set = np.zeros(8 * max(1, len(distinct)), bool)
        is_set[_bit_positions(distinct, len(is_set))] = True
        entries = _sum_by_stratum(distinct, copies)
        twins = _sum_by_stratum(distinct, np.where(copies > 1, copies, 0))
        return cls(bits=np.packbits(is_set), holds=holds, one_in=one_in, entries=entries.tolist(), twins=twins.tolist())

    def _recurrence(self, distinct: Hashes, copies: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return for each stratum the chance that a new entry, like these tested ones, is in the corpus anyway.

        By the Good-Turing estimate (Good 1953), that is about the share of the corpus's entries that are repeated. If
        none is, its repeats may have been dropped, so the chance comes from how often two tested entries are equal.
        """
        entries = np.array(self.entries)
        twins = np.array(self.twins)
        by_corpus = (twins + 1) / (entries + 1)
        equal_pairs = _sum_by_stratum(distinct, copies * (copies - 1) // 2)
        equal_pairs[: 2 * _RARITY_CLASSES] += 1  # a few tested ones cannot show that two or three items never recur
        all_pairs = np.maximum(1, _sum_by_stratum(distinct, copies) ** 2 / 2)
        by_tested = entries * equal_pairs / all_pairs
        return np.asarray(np.where(twins > 0, by_corpus, np.maximum(by_corpus, by_tested)))

    def _matching_share(self, hashes: Hashes, false_alarms: float) -> float:
        """Estimate what share of these hashes the filter holds; 0 if chance explains their matches."""
        from scipy.special import bdtrc

        distinct, copies = np.unique(hashes, return_counts=True)
        recurrence = _DRIFT * self._recurrence(distinct, copies)[_strata(distinct)] + _TOLERATED_SHARE
        is_informative = recurrence < 1
        tested = int(is_informative.sum())
        if not tested:
            return 0.0
        is_set = np.unpackbits(self.bits)
        matches = int(is_set[_bit_positions(distinct[is_informative], len(is_set))].sum())
        filled = is_set.mean()  # the chance that anything at all matches
        by_chance = filled + (1 - filled) * recurrence[is_informative].mean()
        p_value = bdtrc(matches - 1, tested, by_chance)  # the binomial chance of so many matches or more
        if p_value > false_alarms:
            return 0.0
        return float((matches / tested - filled) / (1 - filled))

    def seen_share(self, rows: ItemRows, lengths: Indices, false_alarms: float) -> float:
        """Estimate what share of the sequences, which have those lengths, was trained on.

        It is 0 unless the chance of so many matches among unseen sequences is at most `false_alarms`.
        """
        ends = np.cumsum(lengths + 1) - 1
        if self.holds == "sequences":
            return self._matching_share(hash_sequences(rows, ends, lengths, self.one_in), false_alarms)
        is_end = np.zeros(len(rows), bool)
        is_end[ends] = True
        share = self._matching_share(hash_runs(rows, is_end, self.one_in), false_alarms)
        return share if share >= _MIN_SHARE_OF_RUNS else 0.0


def seen_share(filters: Sequence[SequenceFilter], rows: ItemRows, lengths: Indices) -> float:
    """Return the largest share of the sequences that a model's training, or one of its updates, has seen."""
    if not filters:
        return 0.0
    false_alarms = _FALSE_ALARMS / len(filters)  # Bonferroni's correction
    return max(sequence_filter.seen_share(rows, lengths, false_alarms) for sequence_filter in filters)
