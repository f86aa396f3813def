"""Turn text into word vectors, then query and judge them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wordvane.errors import (
    ClusterError,
    FormatError,
    InputError,
    OutputError,
    SettingsError,
    TrainingError,
    UnknownWordError,
    WordvaneError,
)
from wordvane.version import __version__ as __version__

if TYPE_CHECKING:
    from wordvane import contextual, senses, stability
    from wordvane.adapters.pytorch import to_torch
    from wordvane.adapters.scikit_learn import TextVectorizer
    from wordvane.analysis.alignment import align
    from wordvane.analysis.axes import Axis
    from wordvane.analysis.examples import find_examples
    from wordvane.analysis.groups import group_words
    from wordvane.analysis.maps import map_analogy, map_pairs, map_words
    from wordvane.analysis.ngram_parts import ngram_parts
    from wordvane.corpus.cooccurrence import Cooccurrence
    from wordvane.corpus.corpus import Corpus
    from wordvane.corpus.phrase_settings import Phrases
    from wordvane.embeddings.embeddings import Embeddings
    from wordvane.evaluation.classification import classify
    from wordvane.evaluation.comparison import compare
    from wordvane.evaluation.evaluate import evaluate
    from wordvane.evaluation.next_item import hit_rate
    from wordvane.evaluation.tasks import Classification, Tagging
    from wordvane.formats.exporting import export, lost_in
    from wordvane.formats.loading import load
    from wordvane.progress import Progress
    from wordvane.reports.comparison_page import write_report
    from wordvane.reports.spreadsheets import write_table
    from wordvane.text.tokenizer import Tokenizer, read_user_words
    from wordvane.text.word_lists import read_words
    from wordvane.text.wordnet import demo_texts
    from wordvane.training.settings import CBOW, SVD, FastText, GloVe, SkipGram
    from wordvane.training.train import train
    from wordvane.training.update import update

__all__ = [
    "CBOW",
    "SVD",
    "Axis",
    "Classification",
    "ClusterError",
    "Cooccurrence",
    "Corpus",
    "Embeddings",
    "FastText",
    "FormatError",
    "GloVe",
    "InputError",
    "OutputError",
    "Phrases",
    "Progress",
    "SettingsError",
    "SkipGram",
    "Tagging",
    "TextVectorizer",
    "Tokenizer",
    "TrainingError",
    "UnknownWordError",
    "WordvaneError",
    "align",
    "classify",
    "compare",
    "contextual",
    "demo_texts",
    "evaluate",
    "export",
    "find_examples",
    "group_words",
    "hit_rate",
    "load",
    "lost_in",
    "map_analogy",
    "map_pairs",
    "map_words",
    "ngram_parts",
    "read_user_words",
    "read_words",
    "senses",
    "stability",
    "to_torch",
    "train",
    "update",
    "write_report",
    "write_table",
]

# Imported on first use, so that loading and querying never pay for Numba.
_HOMES = {
    "Axis": "analysis.axes",
    "CBOW": "training.settings",
    "Classification": "evaluation.tasks",
    "Cooccurrence": "corpus.cooccurrence",
    "Corpus": "corpus.corpus",
    "Embeddings": "embeddings.embeddings",
    "FastText": "training.settings",
    "GloVe": "training.settings",
    "Phrases": "corpus.phrase_settings",
    "Progress": "progress",
    "SVD": "training.settings",
    "SkipGram": "training.settings",
    "Tagging": "evaluation.tasks",
    "TextVectorizer": "adapters.scikit_learn",
    "Tokenizer": "text.tokenizer",
    "align": "analysis.alignment",
    "classify": "evaluation.classification",
    "compare": "evaluation.comparison",
    "demo_texts": "text.wordnet",
    "evaluate": "evaluation.evaluate",
    "export": "formats.exporting",
    "find_examples": "analysis.examples",
    "group_words": "analysis.groups",
    "hit_rate": "evaluation.next_item",
    "load": "formats.loading",
    "lost_in": "formats.exporting",
    "map_analogy": "analysis.maps",
    "map_pairs": "analysis.maps",
    "map_words": "analysis.maps",
    "ngram_parts": "analysis.ngram_parts",
    "read_user_words": "text.tokenizer",
    "read_words": "text.word_lists",
    "to_torch": "adapters.pytorch",
    "train": "training.train",
    "update": "training.update",
    "write_report": "reports.comparison_page",
    "write_table": "reports.spreadsheets",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("contextual", "gensim", "plots", "senses", "stability", "tagger"):
            return import_module(f"wordvane.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'wordvane' has no attribute {name!r}")
        return getattr(import_module(f"wordvane.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
