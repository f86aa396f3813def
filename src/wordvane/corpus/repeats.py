"""Counting and dropping repeats: documents that have the very words of an earlier one.

Documents are compared by a 64-bit hash of their ids. With `by_unit`, each unit counts as a document.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.encoder import Ids
from wordvane.corpus.id_file import spans
from wordvane.kernels.pretokens import DOCUMENT_END, UNIT_END
from wordvane.kernels.sequences import hash_documents

Hashes = NDArray[np.uint64]

MAX_EXACT_DOCUMENTS = 500_000  # with more distinct ones, their number is estimated


def _hash_spans(ids: Ids, by_unit: bool) -> Iterator[tuple[Hashes, NDArray[np.intp]]]:
    """Yield, for each span of the ids, the hashes of the documents that end in it and the positions of those ends."""
    end_marker = UNIT_END if by_unit else DOCUMENT_END
    unfinished_hash = np.zeros(1, np.uint64)  # carries a document from one span to the next
    for _, span in spans(ids):
        hashes = np.empty(len(span), np.uint64)
        ends = np.empty(len(span), np.intp)
        documents = hash_documents(hashes, ends, span, end_marker, unfinished_hash)
        yield hashes[:documents].copy(), ends[:documents].copy()  # a view would keep the whole buffer alive


def _sorted_distinct(arrays: list[Hashes]) -> Hashes:
    """Return the distinct hashes of all the arrays, in ascending order."""
    hashes = np.sort(np.concatenate(arrays))
    return np.delete(hashes, np.flatnonzero(hashes[1:] == hashes[:-1]))


def count_repeats(ids: Ids, by_unit: bool) -> tuple[int, bool]:
    """Return the number of repeats, and whether that number is exact.

    Only the k smallest hashes are held, so that memory does not follow the corpus. If there are more, the number of
    distinct ones is about k * 2**64 / (the next smallest hash): the k-minimum-values estimate (Bar-Yossef et al. 2002).
    It is good to 0.15%, so repeats are then reported only if they are over 1% of the documents.
    """
    k = MAX_EXACT_DOCUMENTS
    documents = 0
    small_hashes = [np.empty(0, np.uint64)]
    ceiling = np.iinfo(np.uint64).max  # no hash above this can be among the k + 1 smallest
    for hashes, _ in _hash_spans(ids, by_unit):
        documents += len(hashes)
        small_hashes.append(hashes[hashes <= ceiling])
        if sum(map(len, small_hashes)) > 1.5 * k:
            smallest = _sorted_distinct(small_hashes)[: k + 1].copy()
            small_hashes = [smallest]
            if len(smallest) > k:
                ceiling = int(smallest[-1])

    smallest = _sorted_distinct(small_hashes)
    if len(smallest) <= k:
        return documents - len(smallest), True
    repeats = documents - round(k * 2**64 / int(smallest[k]))
    if repeats <= documents / 100:
        return 0, False
    return repeats, False


def without_repeats(ids: Ids, by_unit: bool) -> tuple[int, Iterator[Ids]]:
    """Return the exact number of repeats, and the ids of the other documents, in spans."""
    hashed_spans = list(_hash_spans(ids, by_unit))
    hashes = np.concatenate([span_hashes for span_hashes, _ in hashed_spans])
    is_original = np.zeros(len(hashes) + 1, bool)  # the last entry is for what follows the last document's end
    is_original[np.unique(hashes, return_index=True)[1]] = True

    def original_spans() -> Iterator[Ids]:
        first_document = 0
        for (_, span), (_, ends) in zip(spans(ids), hashed_spans, strict=True):
            lengths = np.diff(ends, prepend=0, append=len(span))  # of each document's part of this span
            is_kept = np.repeat(is_original[first_document : first_document + len(lengths)], lengths)
            yield span[is_kept | (span < 0)]  # `IdFile` drops the ends of the documents that become empty
            first_document += len(ends)

    return len(hashes) - int(is_original.sum()), original_spans()
