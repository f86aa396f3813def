"""From the tokens of texts to a vector for each text."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from wordvane.embeddings.lookup import Lookup
from wordvane.embeddings.ngrams import LINE_END, as_fasttext_sees, word_ngram_buckets
from wordvane.embeddings.search import Floats, normalized
from wordvane.text.vocabulary import Key

_LABEL = "__label__"


def fasttext_tokens(text: str) -> list[Key]:
    """Only ASCII parts them: fastText's words can hold a no-break space."""
    return re.findall(r"[^ \t-\r\0]+", text)


def frequency_weights(model: Lookup, texts: Iterable[list[Key]], smoothing: float = 1e-3) -> Floats:
    """smoothing / (smoothing + a word's share of the tokens), as in Arora et al. 2017; by the texts if need be."""
    if (counts := model.counts) is None:
        rows = (row for row in map(model.data.vocabulary.find, chain.from_iterable(texts)) if row is not None)
        counts = np.bincount(np.fromiter(rows, np.intp), minlength=len(model))
    return np.asarray(smoothing / (smoothing + counts / max(1, counts.sum())), np.float32)


def word_means(model: Lookup, texts: Sequence[list[Key]], weights: Floats | None, as_units: bool) -> Floats:
    """The mean over the words that have vectors. `weights` has one for each row, and a composed word's is 1."""
    composed, means = model.composed(list(chain.from_iterable(texts))), np.zeros((len(texts), model.dim), np.float32)
    for i, tokens in enumerate(texts):
        rows = [row for row in map(model.data.vocabulary.find, tokens) if row is not None]
        unseen = [composed[token] for token in tokens if isinstance(token, str) and token in composed]
        vectors, shares = np.vstack([model.vectors[rows], *unseen]), np.ones(len(rows) + len(unseen))
        if weights is not None:
            shares[: len(rows)] = weights[rows]
        if as_units:
            vectors, shares = normalized(vectors), shares * vectors.any(axis=1)
        if shares.any():
            means[i] = shares @ vectors / shares.sum()
    return means


def row_means(model: Lookup, texts: Sequence[list[Key]]) -> Floats:
    """A fastText classifier's: one mean over the rows of all words, of their n-grams, and of the runs of words."""
    subwords, means = model.data.tables.subwords, np.zeros((len(texts), model.dim), np.float32)
    for i, tokens in enumerate(texts):
        words = [word for word in map(str, tokens) if not word.startswith(_LABEL)] + [LINE_END]
        known = np.array([word in model for word in words])
        totals, sizes = np.zeros((len(words), model.dim), np.float32), np.zeros((len(words), 1), np.float32)
        runs = totals[:0]
        if subwords:
            totals, _, sizes, _ = subwords.sums(as_fasttext_sees(words))
            buckets = word_ngram_buckets(words, subwords.word_ngrams, subwords.buckets, subwords.encoding)
            runs = subwords.rows[subwords.rows_of(np.array(buckets, np.int32))[0]]
        sizes[known] += 1
        totals[known] = model[[word for word in words if word in model]] * sizes[known]
        means[i] = (totals.sum(axis=0) + runs.sum(axis=0)) / max(1, sizes.sum() + len(runs))
    return means
