"""The models and their vectors, where `gensim.models` has them."""

from wordvane.gensim.models import callbacks, fasttext, keyedvectors, word2vec
from wordvane.gensim.models.fasttext import FastText
from wordvane.gensim.models.keyedvectors import KeyedVectors
from wordvane.gensim.models.word2vec import Word2Vec

__all__ = ["FastText", "KeyedVectors", "Word2Vec", "callbacks", "fasttext", "keyedvectors", "word2vec"]
