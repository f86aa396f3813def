"""Taking rows out of a finished model, in a form that word2vec can go on training, and putting them back afterwards."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats
from wordvane.embeddings.shrinking import data_for_queries
from wordvane.embeddings.tables import Tables
from wordvane.errors import SettingsError
from wordvane.training.fasttext.settings import FastText
from wordvane.training.word2vec.settings import CBOW, SkipGram, Word2Vec

_TYPICAL_LENGTH = 3.0  # of an input vector that word2vec has trained
_TYPICAL_OFFSET = 1.5  # the length of the component that all of those have in common
_DEFAULT_WINDOW = 5
_MIN_EPOCHS = 3  # by default
_MAX_EPOCHS = 20


class WarmStart:
    """The tables and the method with which a model's training is continued.

    A model that has negative sampling's output table goes on by its own method.

    Any other goes on by skip-gram, from the vectors that it answers with. Unless it has subwords, those are scaled to
    suit the learning rate, and get one more column, of a constant: negative sampling needs a shared offset, and would
    otherwise push it into every word that it meets. That column and the outputs are dropped in the end.

    Args:
        model: The finished model.
        **overrides: Settings of the method, which take the place of the model's.

    Attributes:
        has_outputs: Whether the model has negative sampling's output table.
    """

    def __init__(self, model: Embeddings, **overrides: Any) -> None:
        tables = model.data.tables
        if tables.subwords and tables.pooling == "rows":
            raise SettingsError(
                "A fastText classifier's n-grams cannot be updated. Shrink or convert it with `ngrams=False` first."
            )
        self.has_outputs = _used_negative_sampling(model) and tables.outputs is not None and tables.tree is None
        self._tables = tables.with_fixed_origin(model.counts) if self.has_outputs else data_for_queries(model).tables
        self._has_offset_column = not self.has_outputs and not self._tables.subwords
        self._scale = np.float32(1)

        dim = model.dim + 1 if self._has_offset_column else model.dim
        settings = _inherited_settings(model) | overrides | {"dim": dim}
        self._method = self._choose_method(model, settings)

    def _choose_method(self, model: Embeddings, settings: dict[str, Any]) -> Word2Vec:
        is_cbow = self.has_outputs and model.data.architecture == "cbow"
        if subwords := self._tables.subwords:
            return FastText(
                **settings,
                architecture="cbow" if is_cbow else "skipgram",
                min_n=subwords.min_n,
                max_n=subwords.max_n,
                buckets=subwords.buckets,
            )
        return CBOW(**settings) if is_cbow else SkipGram(**settings)

    def method_for(self, tokens: int) -> Word2Vec:
        """The method for a new text of so many tokens.

        It has its epochs and its window, whose usual defaults would follow the smoothed counts and not the text.
        """
        epochs = 5 * (2e6 / tokens) ** 0.3  # 5 at two million tokens, and half as many for each tenfold
        default_epochs = round(min(_MAX_EPOCHS, max(_MIN_EPOCHS, epochs)))
        method = self._method
        return replace(method, epochs=method.epochs or default_epochs, window=method.window or _DEFAULT_WINDOW)

    def take_rows(self, rows: NDArray[np.int64], new_words: int) -> Tables:
        """Tables of those rows of the model, followed by rows of zeros for so many new words."""
        inputs = np.pad(self._tables.inputs[rows], ((0, new_words), (0, 0)))
        if self._has_offset_column:
            inputs = np.pad(inputs, ((0, 0), (0, 1)))
            lengths = np.linalg.norm(inputs, axis=1)
            has_vector = lengths > 0
            if has_vector.any():
                ratio = _TYPICAL_LENGTH / np.median(lengths[has_vector])
                self._scale = np.exp2(np.round(np.log2(ratio)))  # a power of two, which can be undone exactly
            inputs *= self._scale
            inputs[has_vector, -1] = _TYPICAL_OFFSET

        outputs = None
        if self.has_outputs:
            outputs = np.pad(self._tables.word_outputs()[rows], ((0, new_words), (0, 0)))
        return Tables(inputs, outputs, subwords=self._tables.subwords)

    def put_back(self, trained: Tables, rows: NDArray[np.int64], is_moved: NDArray[np.bool_]) -> Tables:
        """The model's tables, with the rows that moved replaced and the new words' rows added.

        Args:
            trained: What `take_rows` gave, after training.
            rows: The rows that it was given.
            is_moved: For each of those, whether to replace it.
        """

        def merge(old: Floats, new: Floats) -> Floats:
            new = new[:, : old.shape[1]] / np.float32(self._scale)
            table = np.concatenate([old, new[len(rows) :]])
            table[rows[is_moved]] = new[: len(rows)][is_moved]
            return table

        inputs = merge(self._tables.inputs, trained.inputs)
        outputs = merge(self._tables.word_outputs(), trained.word_outputs()) if self.has_outputs else None
        return replace(self._tables, inputs=inputs, outputs=outputs, subwords=trained.subwords, precision="float32")


def _used_negative_sampling(model: Embeddings) -> bool:
    """Whether the model was trained by negative sampling. Another tool's is taken to be, unless it says otherwise."""
    if model.training:
        return bool(model.training.settings.get("loss") == "negative")
    return not (model.data.imported or {}).get("hs")


def _inherited_settings(model: Embeddings) -> dict[str, Any]:
    """The settings that the model was trained with and that must stay the same, as far as they are known."""
    if model.training and _used_negative_sampling(model):
        settings = {name: model.training.settings[name] for name in Word2Vec.kept_when_continued}
        return {name: value for name, value in settings.items() if value is not None}
    imported = model.data.imported or {}
    settings = {"window": imported.get("window"), "negatives": imported.get("negative")}
    return {name: value for name, value in settings.items() if value}
