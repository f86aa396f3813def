"""Making the filters of the item sequences that a model is trained on."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.id_file import spans
from wordvane.embeddings.sequence_filter import HASHED_ITEMS, Hashes, SequenceFilter, hash_runs, hash_sequences

# A filter has an entry of one byte for each sequence, up to this many, or so many for each word if that is more.
_LEAST_ENTRIES = 1 << 16
_ENTRIES_A_WORD = 2
_WORDS_LOOKED_AT = 1_000
_MOST_UPDATES = 30  # whose filters are kept, beside those of the first training


def _is_prose(corpus: Corpus) -> bool:
    """Whether it was read as text and has words of letters. Ids can be read as text too, but have digits."""
    if corpus.tokenizer is None or corpus.tokenizer.kind == "items":
        return False
    commonest = corpus.words[:_WORDS_LOOKED_AT]
    return 2 * sum(str(word).isalpha() for word in commonest) > len(commonest)


def _sampled_hashes(
    row_of_id: NDArray[np.int32], sequences_one_in: int, runs_one_in: int, ids: NDArray[np.int32]
) -> tuple[Hashes, Hashes]:
    """Samples of the hashes of the units in `ids`, and of the runs in those, with their repeats."""
    sequences = [np.empty(0, np.uint64)]
    runs = [np.empty(0, np.uint64)]
    last_end = -1
    for start, span in spans(ids):
        before = min(start, HASHED_ITEMS)  # a unit may have begun in the span before
        rows = row_of_id[ids[start - before : start + len(span)]]
        ends = np.flatnonzero(span < 0)
        lengths = np.diff(start + ends, prepend=last_end) - 1
        last_end = int(start + ends[-1]) if len(ends) else last_end
        sequences.append(hash_sequences(rows, before + ends, lengths, sequences_one_in))
        is_in_span = np.ones(len(rows), bool)
        is_in_span[:before] = False
        runs.append(hash_runs(rows, is_in_span, runs_one_in))
    return np.concatenate(sequences), np.concatenate(runs)


def filters_for(
    corpus: Corpus, rows: NDArray[np.integer], earlier: tuple[SequenceFilter, ...] = ()
) -> tuple[SequenceFilter, ...]:
    """The `earlier` filters, with those of the corpus's sequences and of their runs. Prose adds none.

    Args:
        rows: For each of the corpus's words, its row in the model or -1. It may stop after the last that has a row.
    """
    if _is_prose(corpus):
        return earlier
    summary = corpus.summary
    entries = min(summary.units, max(_LEAST_ENTRIES, _ENTRIES_A_WORD * len(rows)))
    sequences_one_in = math.ceil(summary.units / entries)
    runs_one_in = math.ceil(summary.tokens / entries)
    row_of_id = np.full(len(corpus.words) + 2, -1, np.int32)  # the last two are for the ids that end a unit
    row_of_id[: len(rows)] = rows
    sequences, runs = zip(
        *corpus.survey(partial(_sampled_hashes, row_of_id, sequences_one_in, runs_one_in)), strict=True
    )
    new = (
        SequenceFilter.of(np.concatenate(sequences), "sequences", sequences_one_in),
        SequenceFilter.of(np.concatenate(runs), "runs", runs_one_in),
    )
    if all(any(np.array_equal(one.bits, other.bits) for other in earlier) for one in new):  # the same text again
        return earlier
    of_updates = (earlier[len(new) :] + new)[-len(new) * _MOST_UPDATES :]
    return earlier[: len(new)] + of_updates
