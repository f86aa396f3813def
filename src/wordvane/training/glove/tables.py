"""GloVe's vectors, biases and AdaGrad sums while they are trained."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.tables import Tables
from wordvane.kernels import glove as kernels
from wordvane.training.core import padded
from wordvane.training.core.divergence import require_bounded
from wordvane.training.core.state import LossStats
from wordvane.training.glove.settings import GloVe

_START_SCALE = 8  # vectors start within ±8/dim. The reference's ±0.5/dim is slow to get going, and scores a point less
_COOLDOWN_SHARE = 0.25  # the last part of the run, in which the learning rate falls to zero


def cooldown_factor(scheduled_rate: float, settings: GloVe) -> float:
    """What every step is multiplied by: 1 until the cooldown, and then falling to 0.

    The plan's learning rate falls in a straight line from the start, so it tells how much of the run is left.
    """
    share_left = scheduled_rate / settings.lr
    return min(1.0, share_left / _COOLDOWN_SHARE)


class GloVeTables(NamedTuple):
    """Row 2i of each array belongs to word i's word vector, and row 2i + 1 to its context vector.

    Attributes:
        table: (2 × words, stride): the vectors.
        state: (2 × words, STATE): each vector's bias, and AdaGrad's sums of squared gradients.
    """

    table: NDArray[np.float32]
    state: NDArray[np.float32]

    @classmethod
    def initialize(cls, words: int, settings: GloVe, random: np.random.Generator) -> "GloVeTables":
        """Random vectors and biases, with AdaGrad's sums at 1."""
        table = padded.zeros(2 * words, words, settings.dim)
        padded.fill_uniform(table[:, : settings.dim], min(0.1, _START_SCALE / settings.dim), random)
        state = np.ones((2 * words, kernels.STATE), np.float32)
        padded.fill_uniform(state[:, kernels.BIAS, None], 0.5 / settings.dim, random)
        return cls(table, state)

    def fit_cells(self, cells: NDArray[Any], settings: GloVe, scheduled_rate: float) -> LossStats:
        """Take an AdaGrad step for each cell, in both directions."""
        factor = cooldown_factor(scheduled_rate, settings)
        scratch = np.zeros(kernels.SCRATCH, np.float32)
        steps, loss = kernels.fit_cells(
            cells, self.table, self.state, settings.dim, settings.lr, settings.bias_lr, factor, scratch
        )
        return LossStats(examples=steps, measured=steps, loss=loss)

    def finish(self, settings: GloVe, seen: NDArray[np.bool_]) -> Tables:
        """The trained tables. `seen` marks the words that have any cell. This object cannot be used afterwards."""
        words = len(seen)
        context_vectors = self.table[1::2, : settings.dim].copy()
        word_vectors = padded.unpad(self.table.reshape(words, -1), words, settings.dim)
        biases = np.ascontiguousarray(self.state[:, kernels.BIAS].reshape(words, 2).T)
        # The random start of a word without cells would pass for a meaning.
        word_vectors[~seen] = 0
        context_vectors[~seen] = 0
        require_bounded((word_vectors, context_vectors, biases), settings.lr)
        return Tables(word_vectors, context_vectors, use=settings.vectors, centre=settings.centre, biases=biases)
