"""The vectors of words that a static model cuts into several pieces."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.row_sums import sum_rows
from wordvane.embeddings.search import Floats
from wordvane.text.pieces.tokenizer import PieceIds, PieceTokenizer


def compose_words(pieces: PieceTokenizer, table: Floats, words: Sequence[Any]) -> tuple[Floats, NDArray[np.bool_]]:
    """Return the mean of each word's pieces, and which words have one. A word with an unknown part gets zeros."""
    ids, starts = PieceIds.from_lists(pieces.word_ids([word if isinstance(word, str) else "" for word in words]))
    counts = np.diff(starts)
    vectors = sum_rows(table, ids, starts)
    vectors /= np.maximum(counts, 1)[:, None]
    return vectors, counts > 0
