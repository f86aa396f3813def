"""Attention, by which a Transformer gives a token a vector that depends on its sentence (Vaswani et al. 2017)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.reference.common import Floats
from wordvane.reference.objectives import softmax


class Attention(NamedTuple):
    """What one head of attention computes.

    Attributes:
        outputs: Each query's weighted mean of the values, as a matrix of (queries, value dim).
        weights: How much each query attends to each key, as a matrix of (queries, keys). A row adds up to 1.
    """

    outputs: Floats
    weights: Floats


def scaled_dot_product_attention(
    queries: Floats, keys: Floats, values: Floats, mask: NDArray[np.bool_] | None = None
) -> Attention:
    """Give each query a mean of the values, weighted by how well their keys match it.

        Attention(Q, K, V) = softmax(Q Kᵀ / √d) V

    A dot product of d random terms grows as √d. Dividing by that keeps the softmax from giving nearly all its weight to
    one key, where its gradient would vanish. In self-attention, Q, K and V are three linear maps of the same tokens.

    Args:
        queries: The matrix Q, of shape (queries, d).
        keys: The matrix K, of shape (keys, d).
        values: The matrix V, of shape (keys, value dim).
        mask: Which keys each query may attend to, of shape (queries, keys), with at least one in each row. By default
            it may attend to all.

    Returns:
        The outputs, and the weights that made them.

    Example:
        >>> tokens = np.array([[2.0, 0.0], [0.0, 2.0], [2.0, 0.0]])
        >>> only_earlier = np.tri(3, dtype=bool)
        >>> wv.reference.scaled_dot_product_attention(tokens, tokens, tokens, only_earlier).weights.round(2)
        array([[1.  , 0.  , 0.  ],
               [0.06, 0.94, 0.  ],
               [0.49, 0.03, 0.49]])
    """
    scores = queries @ keys.T / np.sqrt(keys.shape[1])  # (queries, keys)
    if mask is not None:
        scores = np.where(mask, scores, -np.inf)  # e^-∞ = 0
    weights = softmax(scores)
    return Attention(outputs=weights @ values, weights=weights)
