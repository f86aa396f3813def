"""What lets `hit_rate` tell that a model was trained on the sequences that it is tested on.

It is a Bloom filter (Bloom 1970) with one hash and about eight bits for each sequence. Every sequence that was trained
on matches it, and so does one in nine of all others. So it shows whether many sequences were seen, but it cannot give
them back, nor prove that a single one was there.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

HASHED_ITEMS = 8  # a sequence is known by its length and its last items
LENGTH_CLASSES = 8  # of 2 to 8 items, and of more

_SHORT_CLASSES = 2  # of 2 and of 3 items
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # odd, and near 2**64 over the golden ratio
_DRIFT = 1.5  # honest sequences may recur this many times as often as is estimated
_TOLERATED_SHARE = 0.01  # of the tested sequences, beyond those that match by chance
_FALSE_ALARMS = 1e-4  # the chance, at most, that sequences which were not seen are taken for seen


def hash_sequences(rows: NDArray[Any], ends: NDArray[np.int64], lengths: NDArray[np.int64]) -> Hashes:
    """The hashes of the sequences rows[end - length : end] that have two items or more.

    An item that the model lacks has a negative row. Those are all alike, so a sequence that ends with one is left out.
    A hash's remainder by LENGTH_CLASSES is the class of the sequence's length.
    """
    hashes = lengths.astype(np.uint64)
    is_kept = lengths > 1
    for distance in range(1, HASHED_ITEMS + 1):
        items = np.where(distance <= lengths, rows.take(ends - distance, mode="clip"), 0)
        is_kept &= items >= 0
        hashes = (hashes * _MULTIPLIER + items.astype(np.uint64)) * _MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
    classes = np.clip(lengths - 2, 0, LENGTH_CLASSES - 1).astype(np.uint64)
    hashes += classes - hashes % np.uint64(LENGTH_CLASSES)
    return hashes[is_kept]


def sample_of(hashes: Hashes, one_in: int) -> Hashes:
    """One in so many of the hashes. A sequence is either always among them or never."""
    sample: Hashes = hashes[hashes // np.uint64(LENGTH_CLASSES) % np.uint64(one_in) == 0]
    return sample


def _classes(hashes: Hashes) -> NDArray[np.intp]:
    return (hashes % np.uint64(LENGTH_CLASSES)).astype(np.intp)


def _places(hashes: Hashes, bits: int) -> NDArray[np.intp]:
    return ((hashes >> np.uint64(32)) % np.uint64(bits)).astype(np.intp)


def _totals(hashes: Hashes, amounts: NDArray[np.int64]) -> NDArray[np.int64]:
    """The sum of the hashes' amounts for each class of length."""
    return np.bincount(_classes(hashes), amounts, LENGTH_CLASSES).astype(np.int64)


@dataclass(frozen=True, eq=False)
class SequenceFilter:
    bits: NDArray[np.uint8]  # packed
    one_in: int  # of a large corpus it holds only a `sample_of` the sequences
    sequences: list[int]  # how many of each class of length it holds
    twins: list[int]  # how many of those equal another

    def __post_init__(self) -> None:
        if self.bits.ndim != 1 or not len(self.bits) or not len(self.sequences) == len(self.twins) == LENGTH_CLASSES:
            raise ValueError("not the parts of a filter")

    @classmethod
    def of(cls, sample: Hashes, one_in: int) -> Self:
        """The filter of a corpus's sampled hashes."""
        distinct, copies = np.unique(sample, return_counts=True)
        is_set = np.zeros(8 * max(1, len(distinct)), bool)
        is_set[_places(distinct, len(is_set))] = True
        sequences = _totals(distinct, copies)
        twins = _totals(distinct, copies * (copies > 1))
        return cls(np.packbits(is_set), one_in, sequences.tolist(), twins.tolist())

    def _recurrence(self, distinct: Hashes, copies: NDArray[np.int64]) -> NDArray[np.float64]:
        """For each class of length, the chance that a new sequence, like these tested ones, is in the corpus anyway.

        By Good and Turing's estimate, that is about the share of the corpus's sequences that have a twin there. If
        none has, its repeats may have been dropped, and how often two tested sequences are equal has to tell.
        """
        sequences = np.array(self.sequences)
        twins = np.array(self.twins)
        by_corpus = _DRIFT * (twins + 1) / (sequences + 1)
        equal_pairs = _totals(distinct, copies * (copies - 1) // 2)
        equal_pairs[:_SHORT_CLASSES] += 1  # a few tested ones cannot show that short sequences never recur
        all_pairs = np.maximum(1, _totals(distinct, copies) ** 2 / 2)
        by_tested = _DRIFT * sequences * equal_pairs / all_pairs
        return np.asarray(np.where(twins > 0, by_corpus, np.maximum(by_corpus, by_tested)))

    def seen_share(self, hashes: Hashes, false_alarms: float) -> float:
        """About what share of these sequences was trained on; 0 if chance explains their matches."""
        from scipy.special import bdtrc

        distinct, copies = np.unique(sample_of(hashes, self.one_in), return_counts=True)
        recurrence = self._recurrence(distinct, copies)[_classes(distinct)] + _TOLERATED_SHARE
        is_telling = recurrence < 1
        tested = int(is_telling.sum())
        if not tested:
            return 0.0
        is_set = np.unpackbits(self.bits)
        matches = int(is_set[_places(distinct[is_telling], len(is_set))].sum())
        filled = is_set.mean()
        by_chance = filled + (1 - filled) * recurrence[is_telling].mean()
        if bdtrc(matches - 1, tested, by_chance) > false_alarms:  # P(so many matches or more)
            return 0.0
        return float((matches / tested - filled) / (1 - filled))


def seen_share(filters: Sequence[SequenceFilter], hashes: Hashes) -> float:
    """The largest share of the sequences that a model's training, or one of its updates, has seen."""
    return max((one.seen_share(hashes, _FALSE_ALARMS / len(filters)) for one in filters), default=0.0)
