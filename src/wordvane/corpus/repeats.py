"""Counting and dropping repeats: documents that have the very words of an earlier one.

Documents are compared by a 64-bit hash of their ids. With `by_unit`, each unit counts as a document.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.parallel import OrderedStage, run_on_threads
from wordvane.corpus.id_file import Breaks, spans, with_punctuation
from wordvane.corpus.pretoken_cache import Ids
from wordvane.kernels.pretokens import DOCUMENT_END, PUNCTUATION, UNIT_END
from wordvane.kernels.storing import hash_documents

Hashes = NDArray[np.uint64]

MAX_EXACT_DOCUMENTS = 500_000  # with more distinct ones, their number is estimated


class Sketch(NamedTuple):
    """Enough of some documents to count their repeats, in bounded memory."""

    documents: int
    hashes: Hashes  # the smallest distinct ones, ascending: one more than `MAX_EXACT_DOCUMENTS` at most


def _hash(ids: Ids, end_marker: int, unfinished_hash: Hashes) -> tuple[Hashes, NDArray[np.intp]]:
    """Return the hashes of the documents that end in the ids, and the positions of those ends."""
    most = np.count_nonzero(ids < 0)
    hashes = np.empty(most, np.uint64)
    ends = np.empty(most, np.intp)
    documents = hash_documents(hashes, ends, ids, end_marker, unfinished_hash)
    return hashes[:documents], ends[:documents]


def _hash_spans(
    id_spans: Iterable[Ids], by_unit: bool, threads: int, consume: Callable[[Hashes, NDArray[np.intp]], None]
) -> None:
    """Call `consume` for each span in turn, with what `_hash` returns for it.

    What follows a span's first end is hashed on any thread. What precedes it continues the span before, and so waits.
    """
    end_marker = UNIT_END if by_unit else DOCUMENT_END
    carried_hash = np.zeros(1, np.uint64)

    def finish_span(job: tuple[Ids, Hashes, NDArray[np.intp], Hashes | None]) -> None:
        head, later_hashes, later_ends, unfinished_hash = job
        hashes, ends = _hash(head, end_marker, carried_hash)
        if unfinished_hash is not None:
            carried_hash[:] = unfinished_hash
        consume(np.append(hashes, later_hashes), np.append(ends, len(head) + later_ends))

    finishing = OrderedStage(finish_span)

    def hash_span(number: int, span: Ids) -> None:
        is_end = span <= end_marker
        has_end = is_end.any()
        head_size = int(is_end.argmax()) + 1 if has_end else len(span)
        unfinished_hash = np.zeros(1, np.uint64)
        hashes, ends = _hash(span[head_size:], end_marker, unfinished_hash)
        finishing.enter(number, (span[:head_size], hashes, ends, unfinished_hash if has_end else None))

    no_ids = np.frombuffer(b"", np.int32)  # read-only, as the spans are
    run_on_threads(id_spans, hash_span, threads, prepare=lambda: _hash(no_ids, end_marker, carried_hash))


def _smallest_distinct(arrays: list[Hashes]) -> Hashes:
    """Return the hashes for a `Sketch` of all the arrays."""
    hashes = np.sort(np.concatenate(arrays))
    distinct = np.delete(hashes, np.flatnonzero(hashes[1:] == hashes[:-1]))
    return distinct[: MAX_EXACT_DOCUMENTS + 1].copy()  # a view would keep the rest alive


def sketch_documents(id_spans: Iterable[Ids], by_unit: bool, threads: int = 1) -> Sketch:
    """Return the sketch of the documents in these consecutive spans of ids."""
    documents = 0
    small_hashes = [np.empty(0, np.uint64)]
    ceiling = np.iinfo(np.uint64).max  # no hash above this can be among the smallest

    def add(hashes: Hashes, _: object) -> None:
        nonlocal documents, small_hashes, ceiling
        documents += len(hashes)
        small_hashes.append(hashes[hashes <= ceiling])
        if sum(map(len, small_hashes)) > 1.5 * MAX_EXACT_DOCUMENTS:
            smallest = _smallest_distinct(small_hashes)
            small_hashes = [smallest]
            if len(smallest) > MAX_EXACT_DOCUMENTS:
                ceiling = int(smallest[-1])

    _hash_spans(id_spans, by_unit, threads, add)
    return Sketch(documents, _smallest_distinct(small_hashes))


def repeats_in(sketches: Iterable[Sketch]) -> tuple[int, bool]:
    """Return the number of repeats among the documents of all the sketches, and whether that number is exact.

    Only the k smallest hashes are held, so that memory does not follow the corpus. If there are more, the number of
    distinct ones is about k * 2**64 / (the next smallest hash): the k-minimum-values estimate (Bar-Yossef et al. 2002).
    It is good to 0.15%, so repeats are then reported only if they are over 1% of the documents.
    """
    k = MAX_EXACT_DOCUMENTS
    documents = 0
    smallest = np.empty(0, np.uint64)
    for sketch in sketches:
        documents += sketch.documents
        smallest = _smallest_distinct([smallest, sketch.hashes]) if len(smallest) else sketch.hashes
    if len(smallest) <= k:
        return documents - len(smallest), True
    repeats = documents - round(k * 2**64 / int(smallest[k]))
    if repeats <= documents / 100:
        return 0, False
    return repeats, False


def count_repeats(ids: Ids, by_unit: bool, threads: int = 1) -> tuple[int, bool]:
    """Return the number of repeats in a corpus's ids, and whether that number is exact."""
    return repeats_in([sketch_documents((span for _, span in spans(ids)), by_unit, threads)])


def without_repeats(ids: Ids, breaks: Breaks | None, by_unit: bool, threads: int) -> tuple[int, Iterator[Ids]]:
    """Return the exact number of repeats, and the ids of the other documents, in spans that keep every end."""
    hashed_spans: list[tuple[Hashes, NDArray[np.intp]]] = []
    _hash_spans((span for _, span in spans(ids)), by_unit, threads, lambda *hashed: hashed_spans.append(hashed))
    hashes = np.concatenate([span_hashes for span_hashes, _ in hashed_spans])
    is_original = np.zeros(len(hashes) + 1, bool)  # the last entry is for what follows the last document's end
    is_original[np.unique(hashes, return_index=True)[1]] = True

    def original_spans() -> Iterator[Ids]:
        first_document = 0
        for (start, span), (_, ends) in zip(spans(ids), hashed_spans, strict=True):
            lengths = np.diff(ends, prepend=0, append=len(span))  # of each document's part of this span
            is_kept = np.repeat(is_original[first_document : first_document + len(lengths)], lengths)
            # `IdFile` drops PUNCTUATION, and the ends of the documents that become empty.
            yield with_punctuation(np.where(is_kept | (span < 0), span, PUNCTUATION), start, breaks)
            first_document += len(ends)

    return len(hashes) - int(is_original.sum()), original_spans()
