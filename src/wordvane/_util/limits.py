"""Limits and choices that settings and options share with the code that uses them. Importing these needs no NumPy."""

from typing import Literal

MAX_WINDOW = 10_000  # words on each side
MAX_NGRAM = 32  # characters
MAX_BUCKETS = 2**31 - 1  # a bucket's number is an int32

# Which vectors a model answers from: a word's row of one table, or the mean or sum of its rows of both.
Table = Literal["input", "output", "mean", "sum"]

# What a neighbour at distance d adds to a co-occurrence count: 1, 1 / d, or (window - d + 1) / window.
Weights = Literal["flat", "distance", "linear"]

# What word vectors can be written as.
Format = Literal[
    "wordvane", "word2vec-text", "word2vec-binary", "glove-text", "fasttext-bin", "projector", "npy", "npz", "parquet"
]

# Those that hold only a matrix and its keys. Each is named for the ending of its files.
ARRAY_FORMATS: tuple[Format, ...] = ("npy", "npz", "parquet")
