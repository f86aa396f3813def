"""The types that the reference's files have in common."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

Floats = NDArray[Any]  # a vector or a matrix of floating-point numbers
Sentences = Sequence[Sequence[str]]  # a corpus: a list of tokens for each sentence


class TrainedVectors(NamedTuple):
    """What training on a toy corpus gives. `wv.Embeddings(words, vectors)` makes a model of it that answers queries.

    Attributes:
        words: The vocabulary, commonest first.
        vectors: A row for each word, as a matrix of (words, dim).
        losses: The mean loss of a prediction, or of a cell in GloVe, in each epoch.
    """

    words: list[str]
    vectors: Floats
    losses: list[float]
