"""The arguments of gensim's `Word2Vec`, and the settings of wordvane that they stand for."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._util.validation import require_choice, require_real, require_whole
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.sampling import keep_probabilities
from wordvane.errors import SettingsError
from wordvane.formats.fasttext_settings import settings_of
from wordvane.training.word2vec.settings import CBOW, SkipGram, Word2Vec

_MAX_FIXED_WINDOW = 1_000  # a wider one is how scripts ask for the whole sequence
_MIN_VISITS = 1_000  # tokens in a whole run. If subsampling would leave fewer, it is turned off
_RENAMED_IN_GENSIM_4 = {"size": "vector_size", "iter": "epochs"}
_GENSIM_NAMES = {
    "dim": "vector_size",
    "lr": "alpha",
    "final_lr": "min_alpha",
    "negatives": "negative",
    "noise_exponent": "ns_exponent",
    "buckets": "bucket",
}


@dataclass(eq=False, repr=False)
class Arguments:
    """gensim's arguments and defaults, as attributes that a script may read and change. `Word2Vec` describes them."""

    vector_size: int = 100
    alpha: float = 0.025
    window: int = 5
    min_count: int = 5
    sample: float = 1e-3
    seed: int | None = 1
    workers: int = 3
    min_alpha: float = 0.0001
    sg: int = 0
    hs: int = 0
    negative: int = 5
    ns_exponent: float = 0.75
    cbow_mean: int = 1
    epochs: int = 5
    sorted_vocab: int = 1
    shrink_windows: bool = True
    compute_loss: bool = False
    max_final_vocab: int | None = None
    trim_rule: None = None
    # The rest bear only on how gensim itself works.
    max_vocab_size: int | None = None
    batch_words: int = 10_000
    comment: Any = None
    null_word: int = 0
    hashfxn: Any = None

    def _set_arguments(self, arguments: dict[str, Any]) -> None:
        """Make the arguments attributes, and raise for any that gensim 4 does not have."""
        names = {field.name for field in fields(self)}
        for name, value in arguments.items():
            if name not in names:
                new_name = _RENAMED_IN_GENSIM_4.get(name)
                advice = f"gensim 4 calls it {new_name}" if new_name else "Leave it out"
                raise SettingsError(f"{type(self).__name__} takes no argument {name}. {advice}.")
            setattr(self, name, value)

    def _to_method(self, *, epochs: int, learning_rates: tuple[float, float], sample: float) -> Word2Vec:
        """wordvane's settings for one run. It raises `SettingsError` for an argument that cannot be honoured."""
        require_whole("workers", self.workers, 1)
        is_whole_sequence = require_whole("window", self.window, 1) > _MAX_FIXED_WINDOW
        require_choice("trim_rule", self.trim_rule, (None,))
        require_choice("sorted_vocab", self.sorted_vocab, (1,))
        if not self.sg:
            require_choice("cbow_mean", self.cbow_mean, (1,))

        objective: dict[str, Any]
        if self.hs:
            objective = {"loss": "hierarchical"}
        else:
            objective = {"negatives": self.negative, "noise_exponent": self.ns_exponent}
        with _gensim_names_in_errors():
            return self._make_method(
                dim=self.vector_size,
                window="all" if is_whole_sequence else self.window,
                dynamic_window=bool(self.shrink_windows) and not is_whole_sequence,
                epochs=epochs,
                lr=learning_rates[0],
                final_lr=learning_rates[1],
                sample=sample,
                sample_rule="word2vec",
                vectors="input",
                centre=False,
                **objective,
            )

    def _make_method(self, **settings: Any) -> Word2Vec:
        """The method that the arguments choose, with those settings."""
        return SkipGram(**settings) if self.sg else CBOW(**settings)

    def _sample_threshold(self, model_counts: NDArray[np.int64], text_counts: NDArray[np.int64], epochs: int) -> float:
        """The threshold for subsampling a text, or 0 if that would leave too little of it."""
        threshold = require_real("sample", self.sample, 0, math.inf)
        if threshold >= 1:
            # gensim then takes it for a count. This is the threshold that it gets, as a share of all tokens.
            threshold = min(1, threshold * (3 + math.sqrt(5)) / 2 / model_counts.sum())
        visits = keep_probabilities(model_counts, threshold, "word2vec") @ text_counts
        return threshold if visits * epochs >= _MIN_VISITS else 0


@contextmanager
def _gensim_names_in_errors() -> Iterator[None]:
    """A block in which the error of a setting that is out of range, which starts with its name, has gensim's name."""
    try:
        yield
    except SettingsError as error:
        name, _, rest = str(error).partition(" ")
        if name not in _GENSIM_NAMES:
            raise
        raise SettingsError(f"{_GENSIM_NAMES[name]} {rest}") from None


def stored_arguments(model: Embeddings) -> dict[str, Any]:
    """What a model says of its training, by whichever tool, under gensim's names. Some entries are no arguments."""
    stored = dict(settings_of(model))
    if model.training:
        for name in ("lr", "noise_exponent"):  # `settings_of` gives only those that fastText's file has
            if model.training.settings.get(name) is not None:
                stored[_GENSIM_NAMES[name]] = model.training.settings[name]
    tables = model.data.tables
    if tables.outputs is not None:  # of a model with both objectives, only the words' rows are read
        stored["hs"] = int(tables.tree is not None)
    stored["vector_size"] = model.dim
    return stored
