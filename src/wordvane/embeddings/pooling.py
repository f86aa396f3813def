"""Pooling: from the tokens of each text to one vector for it."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from wordvane.embeddings.lookup import Lookup, Text
from wordvane.embeddings.ngrams import LINE_END, mask_line_end, word_ngram_buckets
from wordvane.embeddings.search import Floats, normalized
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.vocabulary import Key

_TEXTS_PER_BATCH = 2_000
_FASTTEXT_TOKEN = re.compile(r"[^ \t-\r\0]+")  # only ASCII separates them, so a token can hold a no-break space
_FASTTEXT_LABEL_PREFIX = "__label__"


def embed_texts(model: Lookup, texts: Sequence[Text], tokenizer: Tokenizer | None, weights: Floats | None) -> Floats:
    """Return a row for each text: pooled by the model's own rule, or the weighted mean if each word has a weight."""
    rule = model.data.tables.pooling if weights is None else "mean"
    follows_fasttext = rule != "mean"
    if follows_fasttext and tokenizer is None:
        texts = [_FASTTEXT_TOKEN.findall(text) if isinstance(text, str) else text for text in texts]

    vectors = np.zeros((len(texts), model.dim), np.float32)
    for start in range(0, len(texts), _TEXTS_PER_BATCH):
        span = slice(start, start + _TEXTS_PER_BATCH)
        batch = [model.data.vocabulary.split(text, tokenizer) for text in texts[span]]
        if rule == "rows":
            vectors[span] = _classifier_means(model, batch)
        else:
            vectors[span] = _word_means(model, batch, weights, normalize_words=rule == "unit")
    return vectors


def frequency_weights(model: Lookup, texts: Iterable[list[Key]], smoothing: float = 1e-3) -> Floats:
    """Return each word's smooth inverse frequency: smoothing / (smoothing + its share of all tokens).

    This is the weighting of Arora, Liang and Ma 2017. The texts are counted only if the model has no counts.
    """
    counts = model.counts
    if counts is None:
        rows = (row for row in map(model.data.vocabulary.find, chain.from_iterable(texts)) if row is not None)
        counts = np.bincount(np.fromiter(rows, np.intp), minlength=len(model))
    shares = counts / max(1, counts.sum())
    return np.asarray(smoothing / (smoothing + shares), np.float32)


def _word_means(model: Lookup, texts: Sequence[list[Key]], weights: Floats | None, *, normalize_words: bool) -> Floats:
    """Return each text's mean over its words that have vectors. An unseen word that is composed weighs 1.

    With `normalize_words`, as in fastText, the vectors are scaled to length 1 first, and those of zeros do not count.
    """
    composed = model.composed(list(chain.from_iterable(texts)))
    means = np.zeros((len(texts), model.dim), np.float32)
    for i, tokens in enumerate(texts):
        rows = [row for row in map(model.data.vocabulary.find, tokens) if row is not None]
        unseen_vectors = [composed[token] for token in tokens if isinstance(token, str) and token in composed]
        vectors = np.vstack([model.vectors[rows], *unseen_vectors])
        token_weights = np.ones(len(vectors))
        if weights is not None:
            token_weights[: len(rows)] = weights[rows]
        if normalize_words:
            token_weights[~vectors.any(axis=1)] = 0
            vectors = normalized(vectors)
        if token_weights.any():
            means[i] = token_weights @ vectors / token_weights.sum()
    return means


def _classifier_means(model: Lookup, texts: Sequence[list[Key]]) -> Floats:
    """Return each text's vector as fastText's classifier makes it (Joulin et al. 2017).

    That is one mean over all rows together: the words' own, their character n-grams', and those of the runs of words.
    """
    subwords = model.data.tables.subwords
    means = np.zeros((len(texts), model.dim), np.float32)
    for i, tokens in enumerate(texts):
        words = [word for word in map(str, tokens) if not word.startswith(_FASTTEXT_LABEL_PREFIX)]
        words.append(LINE_END)
        if subwords:
            sums = subwords.sum_ngrams(mask_line_end(words))
            totals = sums.totals
            row_counts = sums.ngram_counts
            buckets = word_ngram_buckets(words, subwords.word_ngrams, subwords.buckets, subwords.encoding)
            run_rows, _ = subwords.rows_of(np.array(buckets, np.int32))
            run_vectors = subwords.rows[run_rows]
        else:
            totals = np.zeros((len(words), model.dim), np.float32)
            row_counts = np.zeros((len(words), 1), np.float32)
            run_vectors = np.zeros((0, model.dim), np.float32)

        # A known word's vector is the mean of its own row and its n-grams', so their sum is a multiple of it.
        is_known = np.array([word in model for word in words])
        row_counts[is_known] += 1
        totals[is_known] = model[[word for word in words if word in model]] * row_counts[is_known]
        means[i] = (totals.sum(axis=0) + run_vectors.sum(axis=0)) / max(1, row_counts.sum() + len(run_vectors))
    return means
