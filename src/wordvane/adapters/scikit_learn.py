"""`wordvane.TextVectorizer`: word vectors as a transformer of scikit-learn."""

import os
from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from wordvane._io.outputs import PathLike
from wordvane._util.hints import hints_in_methods
from wordvane._util.validation import require_choice
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats
from wordvane.embeddings.word_weights import frequency_weights
from wordvane.errors import SettingsError
from wordvane.formats.loading import load_embeddings
from wordvane.sources.table import is_missing
from wordvane.text.tokenizer import Tokenizer, as_tokenizer

# The settings of a method that are parameters of the vectorizer too, so that a grid search can vary them.
_METHOD_SETTINGS = ("dim", "window", "epochs", "min_count")


class UnfittedError(SettingsError, NotFittedError):  # type: ignore[misc]
    """A vectorizer was used before `fit`. It is caught as wordvane's error or as scikit-learn's."""


def _as_texts(X: Any) -> list[Any]:
    """Return a list or a column of texts as a list. A missing value is an empty text, so each row keeps its place."""
    if hasattr(X, "columns"):  # a data frame
        if X.shape[1] != 1:
            raise SettingsError(f"Give one column of texts, not a table of {X.shape[1]}: frame['text'].")
        X = X.to_numpy()
    is_column_of_strings = isinstance(X, np.ndarray) and X.shape[1:] == (1,) and X.dtype.kind in "OU"
    if is_column_of_strings:
        X = X[:, 0]
    if isinstance(X, str | bytes) or not isinstance(X, Iterable):
        raise SettingsError(f"Give a list or a column of texts, not {X!r:.60}.")
    return [text if type(text) is str or not is_missing(text) else "" for text in X]


@hints_in_methods
class TextVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer from texts, or token lists, to vectors: the mean of each text's word vectors.

    As in all of scikit-learn, the parameters are checked by `fit`.

    Args:
        model: An `Embeddings`, or its file. If it is None, `fit` trains a model on its texts.
        weighting: With "mean", a text's vector is that of `model.embed` with `tokenizer`. With "frequency", a word
            that is a share p of all tokens weighs smoothing / (smoothing + p), as in Arora, Liang and Ma 2017. The
            shares come from the model's counts or, if it has none, from the texts of `fit`.
        smoothing: For the weighting "frequency". The smaller it is, the less common words weigh.
        normalize: Scale each text's vector to length 1.
        tokenizer: A `Tokenizer`, or the name of a kind. By default it is the model's, or "words" if that has none.
        method: For training: the name of a method, or its settings, such as `wordvane.CBOW(negatives=10)`. By default,
            skip-gram.
        dim: For training: how many numbers a vector has. This and the next three overrule those of `method`.
        window: For training: how many words on each side of a word are its context.
        epochs: For training: how many passes are made over the texts.
        min_count: For training: how often a word must occur to get a vector.
        seed: For training: the seed of all random choices.
        threads: By default, all that there are. With one, a seed gives the same training each time.

    Attributes:
        model_: The model in use, after `fit`.
        weights_: The weight of each of its words, or None for the weighting "mean".

    Example:
        >>> from sklearn.linear_model import LogisticRegression
        >>> from sklearn.pipeline import make_pipeline
        >>> model = wv.Embeddings(["cat", "dog", "car", "bus"], [[1, 0], [0.9, 0.1], [0, 1], [0.1, 0.9]])
        >>> pipeline = make_pipeline(wv.TextVectorizer(model), LogisticRegression())
        >>> pipeline.fit(["My cat.", "My car."], ["pet", "vehicle"]).predict(["A bus!", "A dog!"]).tolist()
        ['vehicle', 'pet']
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
        self.model = model
        self.weighting = weighting
        self.smoothing = smoothing
        self.normalize = normalize
        self.tokenizer = tokenizer
        self.method = method
        self.dim = dim
        self.window = window
        self.epochs = epochs
        self.min_count = min_count
        self.seed = seed
        self.threads = threads

    def fit(self, X: Any, y: object = None) -> Self:
        """Open the model, or train one on the texts.

        Args:
            X: The texts: a list, an array, a series or a frame of one column. Each is a string or a list of tokens.
            y: Not used. A pipeline passes it to every step.

        Returns:
            This vectorizer.

        Raises:
            SettingsError: If `X` is not texts, a parameter is not valid, or one for training is set beside a `model`.
            InputError: If the model's file cannot be read, or the texts have nothing to train on.

        Example:
            >>> wv.TextVectorizer("corpus.wv").fit(["salt water"]).model_.dim
            20
        """
        require_choice("weighting", self.weighting, ("mean", "frequency"))
        texts = _as_texts(X)
        self.model_ = self._train_model(texts) if self.model is None else self._open_model()
        self.weights_ = self._frequency_weights(texts) if self.weighting == "frequency" else None
        return self

    def transform(self, X: Any) -> Floats:
        """Return the vector of each text.

        Args:
            X: The texts, as `fit` takes them.

        Returns:
            A matrix with a row for each text, in their order. A missing value, or a text with no known word, has zeros.

        Raises:
            SettingsError: If `X` is not texts; or before `fit`, when it is also scikit-learn's `NotFittedError`.

        Example:
            >>> vectorizer = wv.TextVectorizer(wv.Embeddings(["cat", "dog"], [[1, 0], [0, 1]])).fit([])
            >>> vectorizer.transform(["Cat and dog.", None])
            array([[0.5, 0.5],
                   [0. , 0. ]], dtype=float32)
        """
        self._require_fitted()
        return self._embed(_as_texts(X))

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        """Call `fit`, and return the vectors of the same texts.

        Args:
            X: The texts, as `fit` takes them.
            y: Not used. A pipeline passes it to every step.

        Returns:
            A matrix with a row for each text, in their order.

        Raises:
            SettingsError: If `X` is not texts, a parameter is not valid, or one for training is set beside a `model`.
            InputError: If the model's file cannot be read, or the texts have nothing to train on.

        Example:
            >>> wv.TextVectorizer("corpus.wv", weighting="frequency").fit_transform(["salt water", "a tree"]).shape
            (2, 20)
        """
        texts = _as_texts(X)  # an iterator can be read only once
        # Not by `transform`: for pandas output, scikit-learn would number its rows afresh, and lose the index of X.
        return self.fit(texts)._embed(texts)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return the names of the columns that `transform` gives.

        Args:
            input_features: Not used. A pipeline passes it to every step.

        Returns:
            An array with a name for each dimension.

        Raises:
            SettingsError: Before `fit`. It is also scikit-learn's `NotFittedError`.

        Example:
            >>> vectorizer = wv.TextVectorizer(wv.Embeddings(["cat", "dog"], [[1, 0], [0, 1]])).fit([])
            >>> vectorizer.get_feature_names_out().tolist()
            ['textvectorizer0', 'textvectorizer1']
        """
        self._require_fitted()
        return np.array([f"textvectorizer{i}" for i in range(self.model_.dim)], object)

    def __sklearn_tags__(self) -> Any:
        """Tell scikit-learn's tools and checks that this takes texts, and not a matrix of numbers."""
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = []
        tags.non_deterministic = self.model is None and self.threads != 1
        return tags

    def _more_tags(self) -> dict[str, Any]:
        """Return the same tags as scikit-learn 1.5 asks for them."""
        return {"X_types": ["string"], "allow_nan": True, "preserves_dtype": []}

    def _require_fitted(self) -> None:
        if not hasattr(self, "weights_"):
            raise UnfittedError("This TextVectorizer is not fitted yet. Call fit first.")

    def _method_overrides(self) -> dict[str, Any]:
        """Return those of the method's settings that were set as parameters of the vectorizer."""
        settings = {name: getattr(self, name) for name in _METHOD_SETTINGS}
        return {name: value for name, value in settings.items() if value is not None}

    def _open_model(self) -> Embeddings:
        """Return the model that the parameter `model` is, or names."""
        if self.method or self._method_overrides():
            raise SettingsError(
                "A given model is not trained, so `method`, `dim`, `window`, `epochs` and `min_count` do not apply."
            )
        if isinstance(self.model, Embeddings):
            return self.model
        if isinstance(self.model, str | os.PathLike):
            return load_embeddings(self.model)
        raise SettingsError(f"model must be an Embeddings or a file's name, not a {type(self.model).__name__}.")

    def _train_model(self, texts: list[Any]) -> Embeddings:
        """Return a new model of the texts. Training is imported only here, since it brings in Numba."""
        from wordvane.corpus.corpus import Corpus
        from wordvane.training.api import train
        from wordvane.training.methods import as_method

        method = as_method(self.method or None, self._method_overrides())
        corpus = Corpus.read(texts, tokenizer=self.tokenizer or "words", threads=self.threads)
        return train(corpus, method, seed=self.seed, threads=self.threads)

    def _tokenizer_override(self) -> Tokenizer | None:
        """Return the tokenizer to use in place of the model's, or None to use the model's own."""
        if self.model is None and self.model_.tokenizer:
            return None  # it is the one that was given, with what it has learnt from the texts
        if self.tokenizer:
            return as_tokenizer(self.tokenizer)
        vocabulary = self.model_.data.vocabulary
        return None if vocabulary.tokenizer or vocabulary.pieces else Tokenizer()

    def _frequency_weights(self, texts: list[Any]) -> Floats:
        """Return each word's weight for the weighting "frequency"."""
        if not isinstance(self.smoothing, int | float | np.number) or not self.smoothing > 0:
            raise SettingsError(f"smoothing must be a number above 0, such as 0.001, not {self.smoothing!r}.")
        tokenizer = self._tokenizer_override()
        token_lists = (self.model_.data.vocabulary.split(text, tokenizer) for text in texts)
        return frequency_weights(self.model_, token_lists, self.smoothing)

    def _embed(self, texts: list[Any]) -> Floats:
        tokenizer = self._tokenizer_override()
        return self.model_.embed(
            texts, normalize=self.normalize, tokenizer=tokenizer, weights=self.weights_, threads=self.threads
        )
