"""The methods of `Embeddings` that show what word2vec's and fastText's training saw, and what their models predict."""

from __future__ import annotations  # so that `help` shows types by their short names

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wordvane._util.hints import hints_in_methods
from wordvane._util.validation import require_whole
from wordvane.embeddings import prediction, sampling
from wordvane.embeddings.directions import no_direction_error, sum_terms
from wordvane.embeddings.finding import UNKNOWN
from wordvane.embeddings.lookup import Hits, Lookup, Text
from wordvane.embeddings.record import TrainingRecord
from wordvane.embeddings.search import Floats, top_rows
from wordvane.errors import SettingsError
from wordvane.text.vocabulary import Key

_PLAINLY_UNCANCELLED = 0.01  # a sum's squared length, as a share of its terms' squared lengths


@hints_in_methods
class Predictor(Lookup):
    """The part of `Embeddings` that needs both tables and the settings, and so a whole model that wordvane trained."""

    def predict_context(self, word: Key, k: int | None = 10, *, raw: bool = False) -> Hits:
        """Return the likeliest words around a word, with P(context word | word): what skip-gram learns to predict.

        The probability is the softmax of u·v over all output vectors u, for the word's input vector v. With the
        hierarchical softmax it is the product along the tree. Either is an estimate for the subsampled text.

        Negative sampling learns a word's odds against noise, so log P(noise) is added to its score. It also leaves
        a word's score with itself far too high, so that word gets 0, as does a word whose output vector was never
        trained.

        Args:
            word: The centre word.
            k: How many words to return; all if it is None.
            raw: Leave out the corrections for negative sampling.

        Returns:
            A list of (word, probability) pairs, likeliest first.

        Raises:
            UnknownWordError: If the word has no vector.
            InputError: If its input vector is all zeros.
            SettingsError: If the model predicts nothing: it was fitted to counts, shrunk, or made by another tool.

        Example:
            >>> model = wv.load("corpus.wv")
            >>> len(model.predict_context("water", k=5))
            5
            >>> round(sum(probability for word, probability in model.predict_context("water", k=None)), 6)
            1.0
        """
        return self._predict([word], k, raw)

    def predict_centre(self, context: Text, k: int | None = 10, *, raw: bool = False) -> Hits:
        """Return the likeliest words for the gap in a context: what CBOW learns to predict.

        This is `predict_context` from the mean input vector of those words of the context that have one.

        Args:
            context: The words around the gap, as a string or a list of tokens.
            k: How many words to return; all if it is None.
            raw: Leave out the corrections for negative sampling, which `predict_context` describes.

        Returns:
            A list of (word, probability) pairs, likeliest first.

        Raises:
            UnknownWordError: If no word of the context has a vector.
            InputError: If their input vectors are all zeros, or cancel.
            SettingsError: If the context is empty, or the model predicts nothing: it was fitted to counts, shrunk, or
                made by another tool.

        Example:
            >>> len(wv.load("corpus.wv").predict_centre("a large body of", k=5))
            5
        """
        tokens = self.tokenize(context)
        if not tokens:
            raise SettingsError("The context has no words.")
        usable = [token for token in tokens if token in self or self._has_input_vector(token)]
        return self._predict(usable or tokens[:1], k, raw)  # if none is usable, the error names the first

    def pair_score(self, word: Key, context: Key) -> float:
        """Return σ(u·v): how sure negative sampling is that a pair of words came from the text, and not from noise.

        Args:
            word: The centre word, whose input vector is v.
            context: The context word, whose output vector is u.

        Returns:
            A probability, from 0 to 1.

        Raises:
            UnknownWordError: If `word` has no vector, or `context` is not in the vocabulary.
            SettingsError: If the words have no output vectors, or the model was fitted to counts or by another tool.

        Example:
            >>> model = wv.load("corpus.wv")
            >>> v = model.input_vectors[model.index("water")]
            >>> u = model.output_vectors[model.index("salt")]
            >>> bool(np.isclose(model.pair_score("water", "salt"), 1 / (1 + np.exp(-u @ v))))
            True
        """
        outputs = self.output_vectors
        self._require_predictive()
        (input_vector,), _ = self._gather([word], raw_inputs=True)
        score = np.array(input_vector @ outputs[self.index(context)], float)
        return float(np.exp(prediction.log_sigmoid(score)))

    def training_pairs(self, sentence: Text) -> list[sampling.Pair]:
        """Return the training examples that a sentence gives, with this model's architecture and window.

        Unknown words are dropped first. Subsampling, which would drop more, is left out.

        Args:
            sentence: A string, or a list of tokens.

        Returns:
            A (centre, context, chance) triple for each example. The context is a word for skip-gram, and a tuple of
            words for CBOW. The chance is that of the window's reaching so far, since its width is drawn at random.

        Raises:
            SettingsError: If the model is not a whole skip-gram or CBOW model that wordvane trained.

        Example:
            >>> for centre, context, chance in wv.load("corpus.wv").training_pairs("salt water"):
            ...     print(centre, context, chance)
            salt water 1.0
            water salt 1.0
        """
        record = self._require_predictive()
        if record.architecture is None:
            raise SettingsError(f"Only skip-gram and CBOW have such pairs. This model was trained by {record.method}.")
        list_pairs = sampling.cbow_pairs if record.architecture == "cbow" else sampling.skipgram_pairs
        return list_pairs(
            [self._vocabulary.words[row] for row in self._vocabulary.known_rows(sentence)],
            window=record.settings["window"],
            dynamic_window=record.settings["dynamic_window"],
            direction=record.settings["direction"],
        )

    def keep_probability(self, word: Key) -> float:
        """Return the chance that subsampling kept an occurrence of a word. It drops most of the commonest words.

        Args:
            word: A word of the vocabulary.

        Returns:
            A probability, which is 1 for a rare word, and for all words if training did not subsample.

        Raises:
            UnknownWordError: If the word is not in the vocabulary.
            SettingsError: If the model is a shrunk one, or another tool's.

        Example:
            >>> model = wv.load("corpus.wv")
            >>> model.keep_probability("the") < model.keep_probability("water")
            True
        """
        return float(self._keep_probabilities[self.index(word)])

    def noise_probability(self, word: Key) -> float:
        """Return the chance that a negative sample was this word.

        Args:
            word: A word of the vocabulary.

        Returns:
            A probability, in proportion to a power of the word's count; 0 if training drew no negative samples.

        Raises:
            UnknownWordError: If the word is not in the vocabulary.
            SettingsError: If the model is a shrunk one, or another tool's.

        Example:
            >>> model = wv.load("corpus.wv")
            >>> model.noise_probability("the") > model.noise_probability("water")
            True
        """
        row = self.index(word)
        noise = self._noise_distribution
        return 0.0 if noise is None else float(noise[row])

    def _require_trained(self) -> tuple[TrainingRecord, NDArray[np.int64]]:
        """Return the record of the training and the words' counts, or raise if the model lacks them."""
        if self.training is None or self.counts is None:
            raise SettingsError("This needs a whole model that wordvane trained, not a shrunk one or another tool's.")
        return self.training, self.counts

    def _require_predictive(self) -> TrainingRecord:
        """Return the record of the training, or raise if the model was not trained to predict words."""
        record, _ = self._require_trained()
        if record.matrix:
            raise SettingsError(
                f"A model trained by {record.method} is fitted to counts and predicts nothing. "
                "wordvane.Cooccurrence gives the counts and P(context word | word)."
            )
        return record

    def _has_input_vector(self, unseen_word: Key) -> bool:
        """Return whether n-grams give a word an input vector."""
        _, has_vector = self._compose_all([unseen_word], raw_inputs=True)
        return bool(has_vector[0])

    @cached_property
    def _keep_probabilities(self) -> NDArray[np.float64]:
        """Each word's chance that subsampling kept an occurrence of it."""
        record, counts = self._require_trained()
        threshold = record.settings.get("sample", 0)
        rule = record.settings.get("sample_rule", "paper")
        return sampling.keep_probabilities(counts, threshold, rule)

    @cached_property
    def _noise_distribution(self) -> NDArray[np.float64] | None:
        """Each word's chance of being a negative sample, or None if training drew none."""
        record, counts = self._require_trained()
        exponent = record.settings.get("noise_exponent")
        return None if exponent is None else sampling.noise_probabilities(counts, exponent)

    @cached_property
    def _log_noise(self) -> Floats | None:
        """The logarithms of `_noise_distribution`."""
        noise = self._noise_distribution
        return None if noise is None else np.log(noise).astype(np.float32)

    def _predict(self, words: list[Key], k: int | None, raw: bool) -> Hits:
        """Return the `k` likeliest words, predicted from the mean input vector of `words`."""
        self._require_predictive()
        tables = self._tables
        rows = [UNKNOWN if row is None else row for row in map(self._finder.find, words)]
        composed = [word for word, row in zip(words, rows, strict=True) if row == UNKNOWN]
        vectors = self._gather(words, raw_inputs=True)[0] if composed else tables.inputs.take(rows, 0)
        hidden = _mean_direction(words, vectors)

        log_noise = None if raw else self._log_noise
        weights: NDArray[np.floating]  # in proportion to the probabilities
        if tables.outputs is not None and tables.tree is not None:
            weights = prediction.hierarchical_probabilities(hidden, tables.outputs, tables.tree)
        elif log_noise is None:
            weights = prediction.softmax_weights(hidden, tables.word_outputs())
        else:
            own_rows = {row for row in rows if row != UNKNOWN}
            weights = prediction.negative_sampling_weights(hidden, tables.word_outputs(), log_noise, own_rows)

        k = len(self) if k is None else require_whole("k", k, 1)
        best = top_rows(weights, k)
        total = float(np.add.reduce(weights, dtype=float))
        keys = self._vocabulary.words
        pairs = [(keys[row], weight / total) for row, weight in zip(best.tolist(), weights[best].tolist(), strict=True)]
        return Hits(pairs, composed)


def _mean_direction(words: list[Key], vectors: Floats) -> Floats:
    """Return the mean of the words' vectors, or raise if they are all zeros or cancel."""
    if len(vectors) == 1 and np.count_nonzero(vectors):
        only_vector: Floats = vectors[0]
        return only_vector
    total: Floats = np.add.reduce(vectors)
    # Mostly the sum is plainly no residue of rounding, which spares the exact test.
    is_long = total.dot(total) > _PLAINLY_UNCANCELLED * np.vdot(vectors, vectors)
    if not is_long and not sum_terms(vectors).any():
        raise no_direction_error(words, vectors)
    return total / np.float32(len(vectors))
