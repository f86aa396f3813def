"""The formulas in plain NumPy. They are there to be read, so they have no peers: `train` is their fast form."""

from functools import partial

import numpy as np

from jobs.inputs import made
from jobs.job import call
from wordvane import reference

OBJECTIVE = partial(reference.negative_sampling, negatives=[2, 3, 4])


@made
def matrix(size):
    return np.random.default_rng(0).normal(scale=0.1, size=(size.batch, size.dim))


@made
def frequencies(size):
    return 10_000 // np.arange(1, size.batch + 1)


@made
def count_matrix(size):
    return np.random.default_rng(0).poisson(2, (size.batch, size.batch))


@made
def codes(frequencies):
    return reference.huffman_codes(frequencies)


@made
def toy_text(batch):
    return [batch[start : start + 8] for start in range(0, len(batch), 4)]


JOBS = [
    call("reference.sigmoid", lambda matrix: reference.sigmoid(matrix)),
    call("reference.softmax", lambda matrix: reference.softmax(matrix[0])),
    call("reference.full_softmax", lambda matrix: reference.full_softmax(matrix[0], matrix, 1)),
    call(
        "reference.hierarchical_softmax",
        lambda matrix, codes: reference.hierarchical_softmax(matrix[0], matrix, 1, codes),
    ),
    call("reference.negative_sampling", lambda matrix: reference.negative_sampling(matrix[0], matrix, 1, [2, 3, 4])),
    call("reference.logistic_loss", lambda matrix: reference.logistic_loss(matrix[0], matrix, [1, 2], [1, 0])),
    call("reference.huffman_codes", lambda frequencies: reference.huffman_codes(frequencies)),
    call("reference.keep_probabilities", lambda frequencies: reference.keep_probabilities(frequencies, 1e-3)),
    call("reference.noise_probabilities", lambda frequencies: reference.noise_probabilities(frequencies)),
    call("reference.count_words", lambda toy_text: reference.count_words(toy_text)),
    call("reference.cooccurrence_counts", lambda toy_text, batch: reference.cooccurrence_counts(toy_text, batch)),
    call("reference.ppmi", lambda count_matrix: reference.ppmi(count_matrix)),
    call("reference.log_entropy", lambda count_matrix: reference.log_entropy(count_matrix)),
    call("reference.character_ngrams", lambda word: reference.character_ngrams(word)),
    call("reference.ngram_hash", lambda word: reference.ngram_hash(word)),
    call("reference.compose_subwords", lambda word, matrix: reference.compose_subwords(word, matrix)),
    call("reference.hashed_spelling", lambda word, dim: reference.hashed_spelling(word, dim)),
    call(
        "reference.frequency_pooling",
        lambda batch, matrix, frequencies: reference.frequency_pooling(
            batch[:20], dict(zip(batch, matrix, strict=True)), dict(zip(batch, frequencies, strict=True))
        ),
    ),
    call("reference.glove_weight", lambda: reference.glove_weight(10)),
    call("reference.glove_loss", lambda matrix: reference.glove_loss(matrix[0], matrix[1], 0, 0, 10)),
    call(
        "reference.adagrad_step",
        lambda matrix: reference.adagrad_step(matrix[0], np.ones_like(matrix[0]), matrix[1], 0),
    ),
    call("reference.skipgram_step", lambda matrix: reference.skipgram_step(matrix, matrix, 0, [1, 5], OBJECTIVE, 0)),
    call("reference.cbow_step", lambda matrix: reference.cbow_step(matrix, matrix, 0, [1, 5], OBJECTIVE, 0)),
    call(
        "reference.scaled_dot_product_attention",
        lambda matrix: reference.scaled_dot_product_attention(matrix, matrix, matrix),
    ),
    call("reference.train_skipgram", lambda toy_text: reference.train_skipgram(toy_text, epochs=1)),
    call("reference.train_cbow", lambda toy_text: reference.train_cbow(toy_text, epochs=1)),
    call("reference.train_glove", lambda toy_text: reference.train_glove(toy_text, epochs=1)),
]
