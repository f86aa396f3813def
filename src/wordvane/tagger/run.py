"""One run of a tagger's training: its batches, its steps, and the moving average of its weights."""

import copy
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from wordvane.tagger.conll import Sentence
from wordvane.tagger.features import RESERVED_ROWS, UNKNOWN, Features, Longs, padded_positions
from wordvane.tagger.inference import Weights
from wordvane.tagger.network import Network
from wordvane.tagger.schemes import tags_of

_TOKENS_PER_BATCH = 700  # roughly; fewer on little data
_MIN_STEPS_PER_EPOCH = 100  # if there are so many sentences

# Word dropout teaches the network what to do with unseen words (Kiperwasser and Goldberg 2016). A word that the data
# has n times loses its fine-tuning with probability α / (α + n), and in a share of those cases its vector too.
_WORD_DROPOUT_ALPHA = 2.0
_VECTOR_DROPOUT_SHARE = 0.3

# The weights that are kept are an exponential moving average over about so many epochs, of one step in so many.
_AVERAGED_EPOCHS = 3
_AVERAGE_EVERY = 5


class Run:
    """A network in training on tagged sentences. `tags` names its outputs."""

    def __init__(self, features: Features, sentences: Sequence[Sentence], tags: list[str], seed: int) -> None:
        settings = features.settings
        self._window = settings.window
        self._random = np.random.default_rng(seed)
        self._data = features.encode([sentence.tokens for sentence in sentences])

        tag_numbers = {tag: number for number, tag in enumerate(tags)}
        true_tags = []
        for sentence in sentences:
            true_tags += tags_of(sentence.spans, len(sentence.tokens), bioes=settings.crf)
        self._targets = np.array([tag_numbers[tag] for tag in true_tags])  # (tokens,)

        self.tokens_per_epoch = len(self._targets)
        steps = max(_MIN_STEPS_PER_EPOCH, self.tokens_per_epoch // _TOKENS_PER_BATCH)
        self._steps_per_epoch = min(len(sentences), steps)
        self._steps_done = 0

        words = self._data.words  # (distinct tokens,)
        word_counts = np.bincount(words[self._data.rows])[words]
        probabilities = _WORD_DROPOUT_ALPHA / (_WORD_DROPOUT_ALPHA + word_counts)
        self._dropout_probabilities = np.where(words >= RESERVED_ROWS, probabilities, 0)

        self._network = Network(features, tags)
        self._average = copy.deepcopy(self._network)
        self._optimizer = self._network.make_optimizer(settings.lr)

    def epoch(self) -> Iterator[tuple[int, float]]:
        """Train on all sentences in a random order. Yield each step's number of tokens and their summed loss."""
        order = self._random.permutation(len(self._data.bounds) - 1)
        for batch in np.array_split(order, self._steps_per_epoch):
            yield self._step(batch)

    def averaged_weights(self) -> Weights:
        """Return the moving average of the weights."""
        return self._average.to_arrays()

    def _step(self, sentences: Longs) -> tuple[int, float]:
        """Train on the sentences of those numbers. Return their number of tokens, and their summed loss."""
        data = self._data

        # Lay the sentences out anew, with padding between them.
        starts = data.bounds[sentences]
        lengths = data.bounds[sentences + 1] - starts
        bounds = np.concatenate([[0], np.cumsum(lengths)])
        tokens = np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], lengths)  # their numbers in all the data
        positions, padded_length = padded_positions(lengths, self._window)
        rows = np.zeros(padded_length, np.int64)
        rows[positions] = data.rows[data.positions[tokens]]

        draws = self._random.random(padded_length)
        probabilities = self._dropout_probabilities[rows]
        words = np.where(draws < probabilities, UNKNOWN, data.words[rows])
        keeps_vector = draws >= _VECTOR_DROPOUT_SHARE * probabilities
        vectors = data.vectors[rows] * keeps_vector[:, None]

        self._optimizer.zero_grad()
        inputs = (vectors, words, data.capitals[rows], data.affixes[rows], positions)
        scores = self._network(*map(torch.from_numpy, inputs))
        loss = self._network.backpropagate(scores, self._targets[tokens], bounds)
        self._optimizer.step()
        self._steps_done += 1
        if self._steps_done % min(_AVERAGE_EVERY, self._steps_per_epoch) == 0:
            self._update_average()
        return len(tokens), loss

    def _update_average(self) -> None:
        """Move the average towards the latest weights. Early on, it reaches back over only a quarter of the run."""
        steps_averaged = min(_AVERAGED_EPOCHS * self._steps_per_epoch, self._steps_done / 4)
        share = min(1.0, _AVERAGE_EVERY / steps_averaged)
        with torch.no_grad():
            for average, latest in zip(self._average.parameters(), self._network.parameters(), strict=True):
                average.lerp_(latest, share)
