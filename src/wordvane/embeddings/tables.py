"""A model's tables as they were trained, and the vectors that are made from them."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from wordvane._util.limits import Table
from wordvane._util.validation import require_choice
from wordvane.embeddings.huffman import Links
from wordvane.embeddings.precision import Precision
from wordvane.embeddings.search import Floats
from wordvane.embeddings.subwords import Subwords
from wordvane.errors import SettingsError

# How a text's vector is made. Files store these names.
#   mean  the mean of its words' vectors
#   unit  the mean of its words' vectors at length 1, as in fastText
#   rows  the mean of all rows of its words and n-grams, as in fastText's classifiers
Pooling = Literal["mean", "unit", "rows"]

_ROWS_PER_BLOCK = 4_096


@dataclass(frozen=True, eq=False)
class Tables:
    """A model's input and output tables, with all else that decides its vectors.

    Attributes:
        inputs: A row for each word. In a subword model, that is the mean of its own row and its n-grams' rows.
        outputs: A row for each word or, if there is a tree, for each inner node. Many models have none.
        tree: The links of the hierarchical softmax's tree.
        use: Which vectors queries use: those of one table, or the mean or the sum of both.
        centre: Whether `origin` is subtracted from those vectors.
        subwords: The n-gram rows of a subword model.
        biases: GloVe's biases, of shape (2, words): those of the words, then of the contexts.
        pooling: How a text's vector is made.
        precision: How a file stores `inputs` and the n-gram rows.
        anchor: The origins that an update has fixed, of shape (2, dim): of the inputs, then of the vectors in use.
    """

    inputs: Floats
    outputs: Floats | None = None
    tree: Links | None = None
    use: Table = "input"
    centre: bool = False
    subwords: Subwords | None = None
    biases: Floats | None = None
    pooling: Pooling = "mean"
    precision: Precision = "float32"
    anchor: Floats | None = None

    def __post_init__(self) -> None:
        require_choice("vectors", self.use, get_args(Table))
        require_choice("pooling", self.pooling, get_args(Pooling))
        require_choice("precision", self.precision, get_args(Precision))
        if self.use != "input":
            self.word_outputs()  # raises if there are none

    def word_outputs(self) -> Floats:
        """Return the output table, or raise `SettingsError` if there is none or its rows are not the words'."""
        if self.outputs is None:
            raise SettingsError(
                "This model has input vectors only, as LSA, shrunk models and most other tools' files do. "
                "Use `vectors='input'`."
            )
        if self.tree is not None:
            raise SettingsError(
                "With hierarchical softmax, output rows belong to the tree's nodes, not to words. "
                "Use `vectors='input'`."
            )
        return self.outputs

    def _uncentred_vectors(self) -> Floats:
        if self.use == "input":
            return self.inputs
        if self.use == "output":
            return self.word_outputs()
        vectors = self.inputs + self.word_outputs()
        if self.use == "mean":
            vectors /= 2
        return vectors

    def vectors(self, counts: NDArray[np.int64] | None) -> Floats:
        """Return the vectors that queries use, as `use` and `centre` say. The words' `counts` weigh the origin."""
        vectors = self._uncentred_vectors()
        if not self.centre:
            return vectors
        centred = vectors - self.origin(vectors, counts)
        centred[~vectors.any(axis=1)] = 0  # a word that training learnt nothing about must not gain a direction
        return centred

    def origin(self, vectors: Floats, counts: NDArray[np.int64] | None) -> Floats:
        """Return what centring subtracts from `vectors`, which are `inputs` or the vectors in use: their weighted mean.

        Trained vectors share one large component, which blurs cosines (Mu and Viswanath 2018). Weights of √count keep
        the long tail of barely trained words from deciding where it lies.
        """
        dim = vectors.shape[1]
        if not self.centre:
            return np.zeros(dim, np.float32)
        if self.anchor is not None:
            input_origin, origin_in_use = self.anchor
            return np.asarray(input_origin if vectors is self.inputs else origin_in_use)
        weights = np.ones(len(vectors)) if counts is None else np.sqrt(counts)
        shares = (weights / weights.sum()).astype(np.float32)
        mean = np.zeros(dim)
        for start in range(0, len(vectors), _ROWS_PER_BLOCK):
            span = slice(start, start + _ROWS_PER_BLOCK)
            mean += np.einsum("w,wd->d", shares[span], vectors[span])  # not BLAS, whose sums can depend on its threads
        return mean.astype(np.float32)

    def with_fixed_origin(self, counts: NDArray[np.int64] | None) -> "Tables":
        """Return these tables with the origin fixed where it is, so that changing some rows moves no other vector."""
        if not self.centre:
            return self
        input_origin = self.origin(self.inputs, counts)
        origin_in_use = self.origin(self._uncentred_vectors(), counts)
        return replace(self, anchor=np.array([input_origin, origin_in_use]))
