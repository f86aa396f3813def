"""Turn text into word vectors, then query and judge them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wordvane.errors import (
    FormatError,
    InputError,
    OutputError,
    SettingsError,
    TrainingError,
    UnknownWordError,
    WordvaneError,
)

if TYPE_CHECKING:
    from wordvane.corpus.cooccurrence import Cooccurrence
    from wordvane.corpus.corpus import Corpus
    from wordvane.embeddings.embeddings import Embeddings
    from wordvane.evaluation.evaluate import evaluate
    from wordvane.formats.registry import export, load
    from wordvane.progress import Progress
    from wordvane.text.tokenizer import Tokenizer, read_user_words
    from wordvane.training.settings import CBOW, SVD, FastText, GloVe, SkipGram
    from wordvane.training.train import train

__version__ = "0.1.0"

__all__ = [
    "CBOW",
    "SVD",
    "Cooccurrence",
    "Corpus",
    "Embeddings",
    "FastText",
    "FormatError",
    "GloVe",
    "InputError",
    "OutputError",
    "Progress",
    "SettingsError",
    "SkipGram",
    "Tokenizer",
    "TrainingError",
    "UnknownWordError",
    "WordvaneError",
    "evaluate",
    "export",
    "load",
    "read_user_words",
    "train",
]

# Imported on first use, so that loading and querying never pay for Numba.
_HOMES = {
    "CBOW": "training.settings",
    "SVD": "training.settings",
    "Cooccurrence": "corpus.cooccurrence",
    "Corpus": "corpus.corpus",
    "Embeddings": "embeddings.embeddings",
    "FastText": "training.settings",
    "GloVe": "training.settings",
    "Progress": "progress",
    "SkipGram": "training.settings",
    "Tokenizer": "text.tokenizer",
    "evaluate": "evaluation.evaluate",
    "export": "formats.registry",
    "load": "formats.registry",
    "read_user_words": "text.tokenizer",
    "train": "training.train",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'wordvane' has no attribute {name!r}")
        return getattr(import_module(f"wordvane.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
