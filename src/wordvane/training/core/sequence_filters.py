"""Making the filters by which `hit_rate` recognizes the item sequences that a model was trained on."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.id_file import spans
from wordvane.embeddings.sequence_filter import HASHED_ITEMS, Hashes, SequenceFilter, hash_runs, hash_sequences

# A filter has an entry of one byte for each sequence, up to a limit. That is the greater of these two.
_MIN_ENTRY_LIMIT = 1 << 16
_ENTRIES_PER_WORD = 2

_WORDS_FOR_PROSE_TEST = 1_000  # the commonest
_MAX_UPDATES = 30  # whose filters are kept, beside those of the first training


def _is_prose(corpus: Corpus) -> bool:
    """Whether it was read as text and has words of letters. Ids can be read as text too, but have digits."""
    if corpus.tokenizer is None or corpus.tokenizer.kind == "items":
        return False
    commonest = corpus.words[:_WORDS_FOR_PROSE_TEST]
    return 2 * sum(str(word).isalpha() for word in commonest) > len(commonest)


def _sampled_hashes(
    row_of_id: NDArray[np.int32], sequences_one_in: int, runs_one_in: int, ids: NDArray[np.int32]
) -> tuple[Hashes, Hashes]:
    """Samples of the hashes of the units in `ids`, and of the runs of items in those, with their repeats."""
    sequences = [np.empty(0, np.uint64)]
    runs = [np.empty(0, np.uint64)]
    last_end = -1
    for start, span in spans(ids):
        overlap = min(start, HASHED_ITEMS)  # a unit may have begun in the span before
        rows = row_of_id[ids[start - overlap : start + len(span)]]
        ends = np.flatnonzero(span < 0)
        lengths = np.diff(start + ends, prepend=last_end) - 1
        if len(ends):
            last_end = int(start + ends[-1])
        sequences.append(hash_sequences(rows, overlap + ends, lengths, sequences_one_in))
        is_in_span = np.ones(len(rows), bool)
        is_in_span[:overlap] = False
        runs.append(hash_runs(rows, is_in_span, runs_one_in))
    return np.concatenate(sequences), np.concatenate(runs)


def filters_for(
    corpus: Corpus, rows: NDArray[np.integer], earlier: tuple[SequenceFilter, ...] = ()
) -> tuple[SequenceFilter, ...]:
    """The `earlier` filters, with those of the corpus's sequences and of their runs. Prose adds none.

    Args:
        corpus: The text that is trained on.
        rows: For each of the corpus's words, its row in the model or -1. It may stop after the last that has a row.
        earlier: The filters of the model whose training is continued.
    """
    if _is_prose(corpus):
        return earlier
    summary = corpus.summary
    entries = min(summary.units, max(_MIN_ENTRY_LIMIT, _ENTRIES_PER_WORD * len(rows)))
    sequences_one_in = math.ceil(summary.units / entries)
    runs_one_in = math.ceil(summary.tokens / entries)
    row_of_id = np.full(len(corpus.words) + 2, -1, np.int32)  # the last two are for the ids that end a unit
    row_of_id[: len(rows)] = rows
    samples = corpus.map_shards(partial(_sampled_hashes, row_of_id, sequences_one_in, runs_one_in))
    sequences, runs = zip(*samples, strict=True)
    new = (
        SequenceFilter.from_hashes(np.concatenate(sequences), "sequences", sequences_one_in),
        SequenceFilter.from_hashes(np.concatenate(runs), "runs", runs_one_in),
    )
    is_same_text = all(any(np.array_equal(added.bits, old.bits) for old in earlier) for added in new)
    if is_same_text:
        return earlier
    of_first_training = earlier[: len(new)]
    of_updates = earlier[len(new) :] + new
    return of_first_training + of_updates[-len(new) * _MAX_UPDATES :]
