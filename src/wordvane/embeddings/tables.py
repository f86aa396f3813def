"""The tables as trained, and the vectors made from them."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.huffman import Links
from wordvane.embeddings.precision import Precision
from wordvane.embeddings.search import Floats
from wordvane.embeddings.subwords import Subwords
from wordvane.errors import SettingsError, require_choice

Table = Literal["input", "output", "mean", "sum"]
# How words make a text: their vectors' mean; or, as in fastText, that of vectors of length 1 or of a classifier's rows.
Pooling = Literal["mean", "unit", "rows"]


@dataclass(frozen=True, eq=False)
class Tables:
    inputs: Floats  # in a subword model, each word's mean of its rows
    outputs: Floats | None = None  # a row for each word or, if there is a tree, for each inner node
    tree: Links | None = None
    use: Table = "input"
    centre: bool = False
    subwords: Subwords | None = None
    biases: Floats | None = None  # GloVe's: (2, words), for the words and then for the contexts
    pooling: Pooling = "mean"
    precision: Precision = "float32"  # of `inputs` and the n-grams' rows, in a file

    def __post_init__(self) -> None:
        require_choice("vectors", self.use, get_args(Table))
        require_choice("pooling", self.pooling, get_args(Pooling))
        require_choice("precision", self.precision, get_args(Precision))
        if self.use != "input":
            self.word_outputs()

    def word_outputs(self) -> Floats:
        if self.outputs is None:
            raise SettingsError(
                "This model has input vectors only, as LSA, shrunk models and most other tools' files do. Use `input`."
            )
        if self.tree is not None:
            raise SettingsError(
                "With hierarchical softmax, output rows belong to the tree's nodes, not to words. Use `input`."
            )
        return self.outputs

    def vectors(self, counts: NDArray[np.int64] | None) -> Floats:
        vectors = self.word_outputs() if self.use == "output" else self.inputs
        if self.use in ("mean", "sum"):
            vectors = vectors + self.word_outputs()
            vectors /= 2 if self.use == "mean" else 1
        if not self.centre:
            return vectors
        centred = vectors - self.origin(vectors, counts)
        centred[~vectors.any(axis=1)] = 0  # a word that training learnt nothing about must not gain a direction
        return centred

    def origin(self, vectors: Floats, counts: NDArray[np.int64] | None) -> Floats:
        """What centring subtracts.

        Trained vectors share one large component, which blurs cosines. Weights of √count keep the long tail of barely
        trained words from deciding where it lies.
        """
        weights = np.ones(len(vectors)) if counts is None else np.sqrt(counts)
        mean: Floats = (weights / weights.sum() * self.centre).astype(np.float32) @ vectors
        return mean
