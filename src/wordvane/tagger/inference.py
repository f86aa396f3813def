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

_WINDOWS_PER_BATCH = 2_048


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

        offsets = np.arange(-self.settings.window, self.settings.window + 1)
        scores = np.empty((len(encoded.positions), len(self.tags)), np.float32)
        for start in range(0, len(scores), _WINDOWS_PER_BATCH):
            batch = slice(start, start + _WINDOWS_PER_BATCH)
            windows = encoded.rows[encoded.positions[batch, None] + offsets]  # (batch, width)
            x = features[windows].reshape(len(windows), -1)  # (batch, width × features)
            if self.settings.hidden:
                x = x @ weights["hidden.weight"].T + weights["hidden.bias"]  # (batch, hidden)
                x = np.tanh(x) if self.settings.activation == "tanh" else np.maximum(x, 0)
            scores[batch] = x @ weights["output.weight"].T + weights["output.bias"]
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
