"""What word2vec's and fastText's training saw, and what their models predict."""

import numpy as np
from numpy.typing import NDArray

from wordvane._util.validation import require_whole
from wordvane.embeddings import prediction, sampling
from wordvane.embeddings.directions import no_direction, total
from wordvane.embeddings.lookup import Hits, Lookup, Text
from wordvane.embeddings.record import TrainingRecord
from wordvane.embeddings.search import top_rows
from wordvane.errors import SettingsError
from wordvane.text.vocabulary import Key


class Predictor(Lookup):
    """The part of `Embeddings` that answers from both tables and from the settings."""

    def predict_context(self, word: Key, k: int | None = 10, *, raw: bool = False) -> Hits:
        """The likeliest words around `word`, with P(context word | word) by the softmax; all words if k is None.

        Negative sampling learns a word's odds against noise, so log P(noise) is added to its score. It also leaves
        a word's score with itself far too high, so that word gets 0, as does a word whose output vector was never
        trained. With `raw`, none of this is done.

        Raises:
            InputError: If the word's input vector is all zeros.
        """
        return self._predict([word], k, raw)

    def predict_centre(self, context: Text, k: int | None = 10, *, raw: bool = False) -> Hits:
        """The likeliest words for the gap in a context, from the mean input vector of the words that have one."""
        tokens = self.tokenize(context)
        if not tokens:
            raise SettingsError("The context has no words.")
        composed = self._compose(tokens, as_trained=True)
        usable = [token for token in tokens if token in self or (isinstance(token, str) and token in composed)]
        return self._predict(usable or tokens[:1], k, raw)

    def pair_score(self, word: Key, context: Key) -> float:
        """σ(u·v) for the word's input vector v and the context word's output vector u."""
        outputs = self.output_vectors
        self._predictive()
        score = np.array(self._look_up([word], as_trained=True)[0][0] @ outputs[self.index(context)], float)
        return float(np.exp(prediction.log_sigmoid(score)))

    def training_pairs(self, sentence: Text) -> list[sampling.Pair]:
        """The examples that a sentence gives once unknown words are dropped, if subsampling keeps all the rest."""
        record, _ = self._predictive()
        words = [self.words[row] for row in self._vocabulary.known_rows(sentence)]
        cbow = record.settings.get("architecture", record.method) == "cbow"
        window, dynamic = record.settings["window"], record.settings["dynamic_window"]
        return sampling.training_pairs(words, window, dynamic, cbow, record.settings["direction"])

    def keep_probability(self, word: Key) -> float:
        """The chance that subsampling kept an occurrence of the word."""
        record, counts = self._trained()
        chances = sampling.keep_probabilities(
            counts, record.settings["sample"], record.settings.get("sample_rule", "paper")
        )
        return float(chances[self.index(word)])

    def noise_probability(self, word: Key) -> float:
        """The chance that a negative sample was this word; 0 if training drew none."""
        row, noise = self.index(word), self._noise()
        return 0.0 if noise is None else float(noise[row])

    def _trained(self) -> tuple[TrainingRecord, NDArray[np.int64]]:
        if self.training is None or self.counts is None:
            raise SettingsError("This needs a whole model that wordvane trained, not a shrunk one or another tool's.")
        return self.training, self.counts

    def _predictive(self) -> tuple[TrainingRecord, NDArray[np.int64]]:
        record, counts = self._trained()
        if record.matrix:
            raise SettingsError(
                f"A model trained by {record.method} is fitted to counts and predicts nothing. "
                "wordvane.Cooccurrence gives the counts and P(context word | word)."
            )
        return record, counts

    def _noise(self) -> NDArray[np.float64] | None:
        record, counts = self._trained()
        exponent = record.settings.get("noise_exponent")
        return None if exponent is None else sampling.noise_probabilities(counts, exponent)

    def _predict(self, words: list[Key], k: int | None, raw: bool) -> Hits:
        self._predictive()
        noise, tables = self._noise(), self._tables
        vectors, rows = self._look_up(words, as_trained=True)
        if not total(vectors).any():
            raise no_direction(words, vectors)
        hidden, own_rows = vectors.mean(axis=0), {row for row in rows if row >= 0}
        if tables.outputs is not None and tables.tree is not None:
            chances = prediction.tree_probabilities((tables.outputs @ hidden).astype(float), tables.tree)
        else:
            scores = (tables.word_outputs() @ hidden).astype(float)
            if noise is not None and not raw:
                # An output vector of zeros scores exactly 0, which is more than most trained ones do.
                zero_scores = np.flatnonzero(scores == 0)
                untrained = zero_scores[~tables.word_outputs()[zero_scores].any(axis=1)]
                excluded = own_rows.union(untrained.tolist())
                scores += np.log(noise)
                if len(excluded) < len(self):
                    scores[list(excluded)] = -np.inf
            chances = prediction.softmax(scores)
        best = top_rows(chances, len(self) if k is None else require_whole("k", k, 1))
        composed = (word for word, row in zip(words, rows, strict=True) if row < 0)
        return Hits([(self.words[row], float(chances[row])) for row in best], composed)
