"""Documents that have the very words of an earlier one."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.encoder import Ids
from wordvane.corpus.id_file import spans
from wordvane.kernels.pieces import DOCUMENT_END, UNIT_END
from wordvane.kernels.sequences import hash_documents

EXACT_UP_TO = 500_000  # distinct documents


def _hashes(ids: Ids, by_unit: bool) -> Iterator[tuple[NDArray[np.uint64], NDArray[np.intp]]]:
    """For each span: the hashes of the documents that end in it, and the places of those ends."""
    running = np.zeros(1, np.uint64)
    for _, span in spans(ids):
        hashes, ends = np.empty(len(span), np.uint64), np.empty(len(span), np.intp)
        count = hash_documents(hashes, ends, span, UNIT_END if by_unit else DOCUMENT_END, running)
        yield hashes[:count].copy(), ends[:count].copy()


def _distinct(parts: list[NDArray[np.uint64]]) -> NDArray[np.uint64]:
    hashes = np.sort(np.concatenate(parts))
    return np.delete(hashes, np.flatnonzero(hashes[1:] == hashes[:-1]))


def count_repeats(ids: Ids, by_unit: bool) -> tuple[int, bool]:
    """Their number, and whether it is exact.

    Only the smallest hashes are held, so that memory does not follow the corpus. If there are more, how closely
    those lie gives the number of distinct ones to 0.15%, and repeats are told only if they are over 1%.
    """
    held, total, ceiling = [np.empty(0, np.uint64)], 0, np.iinfo(np.uint64).max
    for hashes, _ in _hashes(ids, by_unit):
        held.append(hashes[hashes <= ceiling])
        total += len(hashes)
        if sum(map(len, held)) > 1.5 * EXACT_UP_TO:
            held = [_distinct(held)[: EXACT_UP_TO + 1].copy()]
            ceiling = int(held[0][-1]) if len(held[0]) > EXACT_UP_TO else ceiling
    smallest = _distinct(held)
    if len(smallest) <= EXACT_UP_TO:
        return total - len(smallest), True
    repeats = total - round(EXACT_UP_TO * 2**64 / int(smallest[EXACT_UP_TO]))
    return repeats if repeats > total / 100 else 0, False


def without_repeats(ids: Ids, by_unit: bool) -> tuple[int, Iterator[Ids]]:
    """Their exact number, and the other documents' ids."""
    found = list(_hashes(ids, by_unit))
    hashes = np.concatenate([part for part, _ in found])
    is_first = np.zeros(len(hashes) + 1, bool)
    is_first[np.unique(hashes, return_index=True)[1]] = True

    def kept() -> Iterator[Ids]:
        document = 0
        for (_, span), (_, ends) in zip(spans(ids), found, strict=True):
            lengths = np.diff(ends, prepend=0, append=len(span))
            yield span[np.repeat(is_first[document : document + len(lengths)], lengths) | (span < 0)]
            document += len(ends)

    return len(hashes) - int(is_first.sum()), kept()
