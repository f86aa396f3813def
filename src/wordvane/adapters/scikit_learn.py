"""`wordvane.TextVectorizer`."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from wordvane._io.outputs import PathLike
from wordvane._util.validation import require_choice
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.pooling import frequency_weights
from wordvane.embeddings.search import Floats, normalized
from wordvane.errors import SettingsError
from wordvane.formats.loading import load_embeddings
from wordvane.sources.documents import is_missing
from wordvane.text.tokenizer import Tokenizer, as_tokenizer


class UnfittedError(SettingsError, NotFittedError):  # type: ignore[misc]
    pass


def _texts(given: Any) -> list[Any]:
    """A missing value is an empty text, so that each row keeps its place."""
    if hasattr(given, "columns"):
        if given.shape[1] != 1:
            raise SettingsError(f"Give one column of texts, not a table of {given.shape[1]}: frame['text'].")
        given = given.to_numpy()
    if isinstance(given, np.ndarray) and given.shape[1:] == (1,) and given.dtype.kind in "OU":
        given = given[:, 0]
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise SettingsError(f"Give a list or a column of texts, not {given!r:.60}.")
    return ["" if is_missing(text) else text for text in given]


class TextVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer from texts, or token lists, to vectors.

    Args:
        model: An `Embeddings` or its file. If None, `fit` trains one on its texts.
        weighting: `mean` is `model.embed`. With `frequency`, a word that is a share p of all tokens weighs
            smoothing / (smoothing + p). Shares come from the model's counts or, if it has none, from `fit`'s texts.
        normalize: Scale each vector to length 1.
        tokenizer: By default the model's; `words` if it has none.
        method: For training: the name of a method, or its settings. `dim` to `min_count` overrule those.
        threads: For training. With one, a seed gives the same vectors each time.

    Attributes:
        model_: The model in use, after `fit`.
    """

    def __init__(
        self,
        model: Embeddings | PathLike | None = None,
        *,
        weighting: Literal["mean", "frequency"] = "mean",
        smoothing: float = 1e-3,
        normalize: bool = False,
        tokenizer: Tokenizer | str | None = None,
        method: Any = None,
        dim: int | None = None,
        window: int | None = None,
        epochs: int | None = None,
        min_count: int | None = None,
        seed: int = 1,
        threads: int | None = None,
    ) -> None:
        self.model, self.weighting, self.smoothing, self.normalize = model, weighting, smoothing, normalize
        self.tokenizer, self.method, self.seed, self.threads = tokenizer, method, seed, threads
        self.dim, self.window, self.epochs, self.min_count = dim, window, epochs, min_count

    def _given_settings(self) -> dict[str, Any]:
        named = {name: getattr(self, name) for name in ("dim", "window", "epochs", "min_count")}
        return {name: value for name, value in named.items() if value is not None}

    def _train(self, texts: list[Any]) -> Embeddings:
        from wordvane.corpus.corpus import Corpus
        from wordvane.training.api import train
        from wordvane.training.settings import METHODS, Method

        method = self.method or "skipgram"
        if not isinstance(method, Method):
            require_choice("method", method, tuple(METHODS))
            method = METHODS[method]()
        if self.epochs is not None and not hasattr(method, "epochs"):
            raise SettingsError(f"epochs does not apply to {method.name}. Leave it out.")
        corpus = Corpus.read(texts, tokenizer=self.tokenizer or "words", threads=self.threads)
        return train(corpus, replace(method, **self._given_settings()), seed=self.seed, threads=self.threads)

    def _tokenizer(self) -> Tokenizer | None:
        if self.tokenizer:
            return as_tokenizer(self.tokenizer)
        return None if self.model_.tokenizer else Tokenizer()

    def _weights(self, texts: list[Any]) -> Floats:
        if not isinstance(self.smoothing, int | float | np.number) or not self.smoothing > 0:
            raise SettingsError(f"smoothing must be a number above 0, such as 0.001, not {self.smoothing!r}.")
        vocabulary, tokenizer = self.model_.data.vocabulary, self._tokenizer()
        return frequency_weights(self.model_, (vocabulary.split(text, tokenizer) for text in texts), self.smoothing)

    def __sklearn_tags__(self) -> Any:
        """What scikit-learn's tools and checks should know: it takes texts, and not a matrix of numbers."""
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = []
        tags.non_deterministic = self.model is None and self.threads != 1
        return tags

    def _more_tags(self) -> dict[str, Any]:
        """The tags as scikit-learn 1.5 asks for them."""
        return {"X_types": ["string"], "allow_nan": True, "preserves_dtype": []}

    def fit(self, X: Any, y: object = None) -> Self:
        """Open the model, or train one on the texts `X`. `y` is not used."""
        require_choice("weighting", self.weighting, ("mean", "frequency"))
        texts = _texts(X)
        if self.model is None:
            self.model_ = self._train(texts)
        elif self.method or self._given_settings():
            raise SettingsError(
                "A given model is not trained, so method, dim, window, epochs and min_count do not apply."
            )
        elif isinstance(self.model, Embeddings | str | os.PathLike):
            self.model_ = self.model if isinstance(self.model, Embeddings) else load_embeddings(self.model)
        else:
            raise SettingsError(f"model must be an Embeddings or a file's name, not a {type(self.model).__name__}.")
        self.weights_ = self._weights(texts) if self.weighting == "frequency" else None
        return self

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        """`fit`, and then `transform`, on the same texts."""
        texts = _texts(X)  # an iterator can be read only once
        # Not by `transform`: for pandas output, scikit-learn would number its rows afresh, and lose the index of X.
        return self.fit(texts)._vectors(texts)

    def _require_fitted(self) -> None:
        if not hasattr(self, "weights_"):
            raise UnfittedError("This TextVectorizer is not fitted yet. Call fit first.")

    def transform(self, X: Any) -> Floats:
        """A row for each of the texts `X`, in their order."""
        self._require_fitted()
        return self._vectors(_texts(X))

    def _vectors(self, texts: list[Any]) -> Floats:
        vectors = self.model_.embed(texts, tokenizer=self._tokenizer(), weights=self.weights_)
        return normalized(vectors) if self.normalize else vectors

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """The names of the columns that `transform` gives. `input_features` is not used."""
        self._require_fitted()
        return np.array([f"textvectorizer{i}" for i in range(self.model_.dim)], object)
