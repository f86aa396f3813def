"""Weights for a text's mean vector, for `TextVectorizer` and `classify`. `embeddings/texts/` does the pooling."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from wordvane.embeddings.frequency import SMOOTHING, smooth_inverse_frequency
from wordvane.embeddings.lookup import Lookup
from wordvane.embeddings.search import Floats
from wordvane.text.vocabulary import Key


def frequency_weights(model: Lookup, texts: Iterable[list[Key]], smoothing: float = SMOOTHING) -> Floats:
    """Return each word's smooth inverse frequency: smoothing / (smoothing + its share of all tokens).

    This is the weighting of Arora, Liang and Ma 2017. The texts are counted only if the model has no counts.
    """
    counts = model.counts
    if counts is None:
        rows = (row for row in map(model.data.vocabulary.find, chain.from_iterable(texts)) if row is not None)
        counts = np.bincount(np.fromiter(rows, np.intp), minlength=len(model))
    shares = counts / max(1, counts.sum())
    return smooth_inverse_frequency(shares, smoothing)
