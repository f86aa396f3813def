"""The algorithms behind wordvane as the papers give them, in plain NumPy.

This package is for reading and for experiments on a few thousand words. `wv.train` runs compiled kernels that are
far faster and much harder to read. Their tests compare them with the functions here.

A good order to read the files in:

    sampling.py     word counts, subsampling and the noise distribution
    objectives.py   the full softmax, negative sampling and the hierarchical softmax, each with its gradients
    word2vec.py     the steps of skip-gram and CBOW, and loops that train a toy corpus with them
    subwords.py     fastText's character n-grams, and how they make a word's vector
    counts.py       co-occurrence counts, PPMI and log-entropy
    glove.py        GloVe's loss, AdaGrad, and a loop that trains a toy corpus
    pooling.py      a text's vector, from its words' vectors, counts and spellings
    attention.py    scaled dot-product attention

A word's id is its row in a table of vectors, and a gradient is always that of a loss, so a step subtracts it.

Example:
    >>> sentences = [["cats", "chase", "mice"], ["dogs", "chase", "cats"]]
    >>> result = wv.reference.train_skipgram(sentences, dim=4)
    >>> model = wv.Embeddings(result.words, result.vectors)
"""

from wordvane.reference.attention import Attention, scaled_dot_product_attention
from wordvane.reference.common import TrainedVectors
from wordvane.reference.counts import cooccurrence_counts, log_entropy, ppmi
from wordvane.reference.glove import GloVeGradients, adagrad_step, glove_loss, glove_weight, train_glove
from wordvane.reference.objectives import (
    Gradients,
    HuffmanCode,
    full_softmax,
    hierarchical_softmax,
    huffman_codes,
    logistic_loss,
    negative_sampling,
    sigmoid,
    softmax,
)
from wordvane.reference.pooling import frequency_pooling, hashed_spelling
from wordvane.reference.sampling import count_words, keep_probabilities, noise_probabilities
from wordvane.reference.subwords import character_ngrams, compose_subwords, ngram_hash
from wordvane.reference.word2vec import cbow_step, skipgram_step, train_cbow, train_skipgram

__all__ = [
    "Attention",
    "GloVeGradients",
    "Gradients",
    "HuffmanCode",
    "TrainedVectors",
    "adagrad_step",
    "cbow_step",
    "character_ngrams",
    "compose_subwords",
    "cooccurrence_counts",
    "count_words",
    "frequency_pooling",
    "full_softmax",
    "glove_loss",
    "glove_weight",
    "hashed_spelling",
    "hierarchical_softmax",
    "huffman_codes",
    "keep_probabilities",
    "log_entropy",
    "logistic_loss",
    "negative_sampling",
    "ngram_hash",
    "noise_probabilities",
    "ppmi",
    "scaled_dot_product_attention",
    "sigmoid",
    "skipgram_step",
    "softmax",
    "train_cbow",
    "train_glove",
    "train_skipgram",
]
