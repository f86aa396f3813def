"""Running a trained network in NumPy, so that a tagger needs no PyTorch. `network.py` is the same model."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats
from wordvane.tagger import crf
from wordvane.tagger.consistency import document_votes
from wordvane.tagger.features import Encoded
from wordvane.tagger.schemes import Span, spans_of
from wordvane.tagger.settings import Settings

Weights = dict[str, NDArray[Any]]

_MAX_OUTPUTS = 1 << 22  # of the first layer, for a batch of windows
_MIN_WINDOWS_TO_SHARE = 500  # in fewer, too few tokens recur


def _multiply_windows(features: Floats, windows: NDArray[np.int64], matrix: Floats) -> Floats:
    """Return `matrix` times each window's concatenated features: (windows, width) -> (windows, the matrix's rows).

    That is a sum of one product for each place in the window. Tokens recur, so each place's product is taken only
    once for each distinct token (Devlin et al. 2014).
    """
    if len(windows) < _MIN_WINDOWS_TO_SHARE:
        return np.asarray(features[windows].reshape(len(windows), -1) @ matrix.T)
    distinct, numbers = np.unique(windows, return_inverse=True)
    distinct_features = features[distinct]
    sums = np.zeros((len(windows), len(matrix)), np.float32)
    for tokens, block in zip(numbers.reshape(windows.shape).T, np.hsplit(matrix, windows.shape[1]), strict=True):
        sums += (distinct_features @ block.T)[tokens]
    return sums


class TrainedNetwork(NamedTuple):
    """A network's weights, from `Network.to_arrays`, with what is needed to run them."""

    weights: Weights
    settings: Settings
    tags: list[str]

    def scores(self, encoded: Encoded) -> Floats:
        """Return each tag's score at each token, as `Network.forward` does: (tokens, tags)."""
        weights = self.weights
        dim = weights["changes"].shape[1]
        vectors = encoded.vectors * weights["scale"]
        vectors[:, :dim] += weights["changes"][encoded.words]
        capitals = weights["capitals"][encoded.capitals]
        affixes = weights["affixes"][encoded.affixes].sum(axis=1)
        features = np.hstack([vectors, capitals, affixes])  # (distinct tokens, features)

        first_layer = "hidden" if self.settings.hidden else "output"
        batch_size = max(1, _MAX_OUTPUTS // len(weights[f"{first_layer}.bias"]))
        offsets = np.arange(-self.settings.window, self.settings.window + 1)
        scores = np.empty((len(encoded.positions), len(self.tags)), np.float32)
        for start in range(0, len(scores), batch_size):
            batch = slice(start, start + batch_size)
            windows = encoded.rows[encoded.positions[batch, None] + offsets]  # (batch, width)
            x = _multiply_windows(features, windows, weights[f"{first_layer}.weight"])
            if self.settings.hidden:
                x += weights["hidden.bias"]  # (batch, hidden)
                x = np.tanh(x, out=x) if self.settings.activation == "tanh" else np.maximum(x, 0, out=x)
                x = x @ weights["output.weight"].T
            scores[batch] = x + weights["output.bias"]
        return scores

    def spans(self, encoded: Encoded, sentences: Sequence[Sequence[str]], documents: Sequence[int]) -> list[list[Span]]:
        """Return the entities of each of the sentences that were `encoded`. `documents` has a number for each."""
        scores = self.scores(encoded)
        if self.settings.crf:
            transitions = self.weights["transitions"]
            marginals = crf.marginals(scores, encoded.bounds, transitions)
            scores += document_votes(marginals, self.tags, sentences, documents)
            best = crf.viterbi(scores, encoded.bounds, transitions)
        else:
            best = scores.argmax(axis=1)
        tags = [self.tags[number] for number in best.tolist()]
        return [spans_of(tags[start:stop]) for start, stop in pairwise(encoded.bounds.tolist())]
