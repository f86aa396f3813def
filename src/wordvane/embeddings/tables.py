"""The tables as trained, and the vectors made from them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.huffman import Links
from wordvane.embeddings.search import Floats
from wordvane.errors import SettingsError, require_choice

Table = Literal["input", "output", "mean"]


@dataclass(frozen=True, eq=False)
class Tables:
    inputs: Floats
    outputs: Floats | None = None  # a row for each word or, if there is a tree, for each inner node
    tree: Links | None = None
    use: Table = "input"
    centre: bool = False

    def __post_init__(self) -> None:
        require_choice("vectors", self.use, ("input", "output", "mean"))
        if self.use != "input":
            self.word_outputs()

    def word_outputs(self) -> Floats:
        if self.outputs is None:
            raise SettingsError(
                "This model has input vectors only, as files from other tools do. Train one to get both tables."
            )
        if self.tree is not None:
            raise SettingsError(
                "With hierarchical softmax, output rows belong to the tree's nodes, not to words. Use `input`."
            )
        return self.outputs

    def vectors(self, counts: NDArray[np.int64] | None) -> Floats:
        vectors = self.word_outputs() if self.use == "output" else self.inputs
        if self.use == "mean":
            vectors = (vectors + self.word_outputs()) / 2
        if self.centre:
            # Trained vectors share one large component, which blurs cosines. Weights of √count keep the long tail
            # of barely trained words from deciding where it lies.
            weights = np.ones(len(vectors)) if counts is None else np.sqrt(counts)
            vectors = vectors - (weights / weights.sum()).astype(np.float32) @ vectors
        return vectors
