"""The tables as trained, and the vectors made from them."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from wordvane._util.validation import require_choice
from wordvane.embeddings.huffman import Links
from wordvane.embeddings.precision import Precision
from wordvane.embeddings.search import Floats
from wordvane.embeddings.subwords import Subwords
from wordvane.errors import SettingsError

Table = Literal["input", "output", "mean", "sum"]
# How words make a text: their vectors' mean; or, as in fastText, that of vectors of length 1 or of a classifier's rows.
Pooling = Literal["mean", "unit", "rows"]

_ROWS_AT_A_TIME = 4_096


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
    anchor: Floats | None = (
        None  # (2, dim): the origins of the inputs and of the vectors in use, if an update fixed them
    )

    def __post_init__(self) -> None:
        require_choice("vectors", self.use, get_args(Table))
        require_choice("pooling", self.pooling, get_args(Pooling))
        require_choice("precision", self.precision, get_args(Precision))
        if self.use != "input":
            self.word_outputs()

    def word_outputs(self) -> Floats:
        if self.outputs is None:
            raise SettingsError(
                "This model has input vectors only, as LSA, shrunk models and most other tools' files do. Use `vectors='input'`."
            )
        if self.tree is not None:
            raise SettingsError(
                "With hierarchical softmax, output rows belong to the tree's nodes, not to words. Use `vectors='input'`."
            )
        return self.outputs

    def _uncentred(self) -> Floats:
        vectors = self.word_outputs() if self.use == "output" else self.inputs
        if self.use in ("mean", "sum"):
            vectors = vectors + self.word_outputs()
            vectors /= 2 if self.use == "mean" else 1
        return vectors

    def vectors(self, counts: NDArray[np.int64] | None) -> Floats:
        vectors = self._uncentred()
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
        if not self.centre:
            return np.zeros(vectors.shape[1], np.float32)
        if self.anchor is not None:
            return np.asarray(self.anchor[0 if vectors is self.inputs else 1])
        weights = np.ones(len(vectors)) if counts is None else np.sqrt(counts)
        shares, mean = (weights / weights.sum()).astype(np.float32), np.zeros(vectors.shape[1])
        for start in range(0, len(vectors), _ROWS_AT_A_TIME):  # not by BLAS, whose sums can depend on its threads
            mean += np.einsum(
                "w,wd->d", shares[start : start + _ROWS_AT_A_TIME], vectors[start : start + _ROWS_AT_A_TIME]
            )
        return mean.astype(np.float32)

    def anchored(self, counts: NDArray[np.int64] | None) -> "Tables":
        """With the origin fixed where it is, so that a change to some rows moves no other word's vector."""
        if not self.centre:
            return self
        return replace(self, anchor=np.array([self.origin(one, counts) for one in (self.inputs, self._uncentred())]))
