"""Some rows of a finished model, made fit for word2vec to go on from, and put back afterwards."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats
from wordvane.embeddings.shrinking import answering_part
from wordvane.embeddings.tables import Tables
from wordvane.errors import SettingsError
from wordvane.training.settings import CBOW, FastText, SkipGram, Word2Vec

_LENGTH, _BIAS = 3.0, 1.5  # of a typical trained input vector; of the part that all have in common
_KEPT = ("window", "negatives", "noise_exponent", "sample", "sample_rule", "dynamic_window", "direction")


class WarmStart:
    """A model with negative sampling's output table goes on by its own method.

    Any other goes on by skip-gram, from the vectors that it answers with. Those are scaled to suit the rate, and get
    one more column, of a constant: negative sampling needs a shared offset, and would otherwise push it into every
    word that it meets. That column and the outputs are dropped in the end.
    """

    def __init__(self, model: Embeddings, **given: Any) -> None:
        tables, record, imported = model.data.tables, model.training, model.data.imported or {}
        if tables.subwords and tables.pooling == "rows":
            raise SettingsError("A fastText classifier's n-grams cannot be updated. Convert it with --no-ngrams first.")
        is_negative = record.settings.get("loss") == "negative" if record else not imported.get("hs")
        self.has_outputs = is_negative and tables.outputs is not None and tables.tree is None
        self._tables = tables.anchored(model.counts) if self.has_outputs else answering_part(model).tables
        self._is_widened, self._scale = not self.has_outputs and not self._tables.subwords, np.float32(1)

        theirs = {"window": imported.get("window") or None, "negatives": imported.get("negative") or None}
        settings = {name: record.settings[name] for name in _KEPT} if record and is_negative else theirs
        settings = {name: value for name, value in settings.items() if value is not None} | given
        method = record.settings.get("architecture", record.method) if record else imported.get("sg", 1) or "cbow"
        is_cbow, settings["dim"] = self.has_outputs and method == "cbow", model.dim + self._is_widened
        self._method: Word2Vec = (CBOW if is_cbow else SkipGram)(**settings)
        if grams := self._tables.subwords:
            settings |= {"min_n": grams.min_n, "max_n": grams.max_n, "buckets": grams.buckets}
            self._method = FastText(**settings, architecture="cbow" if is_cbow else "skipgram")

    def method(self, tokens: int) -> Word2Vec:
        """With nothing left for the noise's counts to decide."""
        given = self._method
        epochs = given.epochs or round(min(20, max(3, 5 * (2e6 / tokens) ** 0.3)))
        return replace(given, epochs=epochs, window=given.window or 5)

    def take(self, rows: NDArray[np.int64], new: int) -> Tables:
        """Those rows, and then rows of zeros for new words."""
        inputs = np.pad(self._tables.inputs[rows], ((0, new), (0, self._is_widened)))
        if self._is_widened:
            lengths = np.linalg.norm(inputs, axis=1)
            self._scale = np.exp2(np.round(np.log2(_LENGTH / np.median(lengths[lengths > 0]) if lengths.any() else 1)))
            inputs *= self._scale
            inputs[lengths > 0, -1] = _BIAS
        outputs = np.pad(self._tables.word_outputs()[rows], ((0, new), (0, 0))) if self.has_outputs else None
        return Tables(inputs, outputs, subwords=self._tables.subwords)

    def put_back(self, trained: Tables, rows: NDArray[np.int64], is_moved: NDArray[np.bool_]) -> Tables:
        """The model's tables with the rows that moved replaced, and the new words' rows added."""

        def whole(old: Floats, new: Floats) -> Floats:
            new = new[:, : old.shape[1]] / np.float32(self._scale)
            table = np.concatenate([old, new[len(rows) :]])
            table[rows[is_moved]] = new[: len(rows)][is_moved]
            return table

        outputs = whole(self._tables.word_outputs(), trained.word_outputs()) if self.has_outputs else None
        inputs = whole(self._tables.inputs, trained.inputs)
        return replace(self._tables, inputs=inputs, outputs=outputs, subwords=trained.subwords, precision="float32")
