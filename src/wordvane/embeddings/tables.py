"""A model's tables as they were trained, and the vectors that are made from them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, get_args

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
Counts = NDArray[np.int64] | None

_ROWS_PER_BLOCK = 4_096


class StoredVectors(NamedTuple):
    """The vectors in use as a file holds them, so that processes which map it need not each compute their own.

    Attributes:
        vectors: A row for each word. They were found to be finite when they were saved.
        scales: 1 / length for each, and 0 for a vector of zeros.
        origins: What centring subtracts, of shape (2, dim): from the inputs, then from the vectors in use.
        counts: The counts that weighed those origins.
    """

    vectors: Floats
    scales: Floats
    origins: Floats
    counts: Counts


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
    # It is no argument, so `replace` drops it: changed tables never answer from the vectors of the old ones.
    _stored: StoredVectors | None = field(default=None, init=False, repr=False)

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

    @property
    def are_vectors_derived(self) -> bool:
        """Whether the vectors that queries use differ from both tables."""
        return self.centre or self.use in ("mean", "sum")

    def with_stored(self, stored: StoredVectors) -> "Tables":
        """Return these tables, answering from vectors that a file has stored in place of computing them."""
        tables = replace(self)
        object.__setattr__(tables, "_stored", stored)
        return tables

    def stored(self, counts: Counts) -> StoredVectors | None:
        """Return what a file has stored of the vectors in use, unless these `counts` would give them another origin."""
        stored = self._stored
        if stored is None or not self.centre or counts is stored.counts:
            return stored
        if counts is None or stored.counts is None:
            return None
        is_same_memory = counts.__array_interface__ == stored.counts.__array_interface__
        return stored if is_same_memory or np.array_equal(counts, stored.counts) else None

    def stored_scales(self, counts: Counts) -> Floats | None:
        """Return 1 / length for each vector in use, if a file has stored that. The vectors are then finite."""
        stored = self.stored(counts)
        return stored.scales if stored else None

    def vectors(self, counts: Counts) -> Floats:
        """Return the vectors that queries use, as `use` and `centre` say. The words' `counts` weigh the origin."""
        if stored := self.stored(counts):
            return stored.vectors
        if not self.centre:
            return self._uncentred_rows(slice(None))
        origin = self.origin_in_use(counts)
        vectors = np.empty(self.inputs.shape, np.float32)
        for span in self.spans():
            vectors[span] = self.rows_in_use(span, origin)
        return vectors

    def spans(self) -> Iterator[slice]:
        """Yield the rows in blocks, which stay in the processor's cache while several steps work on them."""
        for start in range(0, len(self.inputs), _ROWS_PER_BLOCK):
            yield slice(start, start + _ROWS_PER_BLOCK)

    def rows_in_use(self, span: slice, origin: Floats) -> Floats:
        """Compute some rows of the vectors that queries use, given `origin_in_use`."""
        rows = self._uncentred_rows(span)
        if not self.centre:
            return rows
        centred = rows - origin
        # A word that training learnt nothing about must not gain a direction. Few rows even start with a zero.
        suspects = np.flatnonzero(rows[:, 0] == 0)
        centred[suspects[~rows[suspects].any(axis=1)]] = 0
        return centred

    def _uncentred_rows(self, span: slice) -> Floats:
        if self.use in ("input", "output"):
            table = self.inputs if self.use == "input" else self.word_outputs()
            return table if span == slice(None) else table[span]
        rows = self.inputs[span] + self.word_outputs()[span]
        if self.use == "mean":
            rows /= 2
        return rows

    def origin(self, vectors: Floats, counts: Counts) -> Floats:
        """Return what centring subtracts from `vectors`, which are `inputs` or the vectors in use: their weighted mean.

        Trained vectors share one large component, which blurs cosines (Mu and Viswanath 2018). Weights of √count keep
        the long tail of barely trained words from deciding where it lies.
        """
        return self._origin_of(vectors.__getitem__, counts, is_of_inputs=vectors is self.inputs)

    def origin_in_use(self, counts: Counts) -> Floats:
        """Return the `origin` of the vectors in use, without holding all of those at once."""
        return self._origin_of(self._uncentred_rows, counts, is_of_inputs=self.use == "input")

    def origins(self, counts: Counts) -> Floats:
        """Return the `origin` of the inputs and that of the vectors in use, of shape (2, dim)."""
        input_origin = self.origin(self.inputs, counts)
        return np.array([input_origin, input_origin if self.use == "input" else self.origin_in_use(counts)])

    def _origin_of(self, rows_of: Callable[[slice], Floats], counts: Counts, *, is_of_inputs: bool) -> Floats:
        words, dim = self.inputs.shape
        if not self.centre:
            return np.zeros(dim, np.float32)
        stored = self.stored(counts)
        known_origins = stored.origins if stored else self.anchor
        if known_origins is not None:
            input_origin, origin_in_use = known_origins
            return np.asarray(input_origin if is_of_inputs else origin_in_use)
        weights = np.ones(words) if counts is None else np.sqrt(counts)
        shares = (weights / weights.sum()).astype(np.float32)
        mean = np.zeros(dim)
        for span in self.spans():
            mean += np.einsum("w,wd->d", shares[span], rows_of(span))  # not BLAS, whose sums can depend on its threads
        return mean.astype(np.float32)

    def with_fixed_origin(self, counts: Counts) -> "Tables":
        """Return these tables with the origin fixed where it is, so that changing some rows moves no other vector."""
        return replace(self, anchor=self.origins(counts)) if self.centre else self
