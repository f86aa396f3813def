"""Making the filter of the item sequences that a model is trained on."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.id_file import spans
from wordvane.embeddings.sequence_filter import HASHED_ITEMS, Hashes, SequenceFilter, hash_sequences, sample_of

# A filter takes a byte for each sequence that it holds. It holds this many, or so many for each word if that is more.
_LEAST_SEQUENCES = 1 << 16
_SEQUENCES_A_WORD = 4
_WORDS_LOOKED_AT = 1_000


def _is_prose(corpus: Corpus) -> bool:
    """Whether it was read as prose and has words of letters. Ids can be read as prose too, but have digits."""
    if corpus.tokenizer is None or corpus.tokenizer.kind != "words":
        return False
    commonest = corpus.words[:_WORDS_LOOKED_AT]
    return 2 * sum(str(word).isalpha() for word in commonest) > len(commonest)


def _sampled_hashes(rows: NDArray[np.int32], one_in: int, ids: NDArray[np.int32]) -> Hashes:
    """A sample of the hashes of the units in `ids`, with their repeats."""
    found = [np.empty(0, np.uint64)]
    last_end = -1
    for start, span in spans(ids):
        ends = start + np.flatnonzero(span < 0)
        if len(ends):
            lengths = np.diff(ends, prepend=last_end) - 1
            last_end = int(ends[-1])
            first = max(0, start - HASHED_ITEMS)  # a unit may have begun in the span before
            items = rows.take(ids[first : last_end + 1], mode="clip")
            found.append(sample_of(hash_sequences(items, ends - first, lengths), one_in))
    return np.concatenate(found)


def filters_for(corpus: Corpus, rows: NDArray[np.integer]) -> tuple[SequenceFilter, ...]:
    """The filter of the corpus's sequences, or none for prose.

    Args:
        rows: For each of the corpus's words, its row in the model or -1. It may stop after the last that has a row.
    """
    if _is_prose(corpus):
        return ()
    one_in = math.ceil(corpus.summary.units / max(_LEAST_SEQUENCES, _SEQUENCES_A_WORD * len(rows)))
    look = partial(_sampled_hashes, np.append(rows, -1).astype(np.int32), one_in)
    sample = np.concatenate(corpus.survey(look))
    return (SequenceFilter.of(sample, one_in),)
