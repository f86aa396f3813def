"""The header of fastText's .bin, and how its settings map to those that a model keeps.

A model from another tool keeps its settings under gensim's names, whether gensim or fastText trained it.
"""

import math
import struct
from typing import Any, NamedTuple

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.record import TrainingRecord
from wordvane.embeddings.subwords import Subwords
from wordvane.formats.assembly import MAX_DIM

MAGIC = struct.pack("<i", 793712314)  # a file's first bytes, since it has had versions
VERSION = 12  # the latest
NOT_PRUNED = -1  # in place of the number of n-grams that pruning left

# fastText's codes for its losses
HIERARCHICAL = 1
NEGATIVE = 2
SOFTMAX = 3
ONE_VS_ALL = 4
# and for its models
CBOW = 1
SKIPGRAM = 2
SUPERVISED = 3

ARGUMENTS_LAYOUT = "12id"  # of `Arguments`, for the module `struct`

# The imported settings that gensim has no name for, or cannot tell apart.
FASTTEXT_ONLY = ("fasttext_loss", "fasttext_word_ngrams", "fasttext_update_rate")

_LOSS_CODES = {"hierarchical": HIERARCHICAL, "negative": NEGATIVE, "softmax": SOFTMAX}
_MAX_INT32 = 2**31 - 1


class Arguments(NamedTuple):
    """fastText's settings as a file holds them: twelve 32-bit integers and a double, in this order."""

    dim: int
    window: int
    epochs: int
    min_count: int
    negatives: int
    word_ngrams: int
    loss: int
    model: int
    buckets: int
    min_n: int
    max_n: int
    update_rate: int  # the tokens between two updates of the learning rate
    sample: float

    def are_plausible(self) -> bool:
        """Return whether fastText could have written these."""
        has_known_codes = HIERARCHICAL <= self.loss <= ONE_VS_ALL and CBOW <= self.model <= SUPERVISED
        return has_known_codes and 1 <= self.dim <= MAX_DIM and min(self.buckets, self.min_n, self.max_n) >= 0


def to_imported_settings(arguments: Arguments, tokens: int) -> dict[str, Any]:
    """Return what a model keeps of a file's header. `tokens` is the length of the corpus."""
    return {
        "sg": int(arguments.model == SKIPGRAM),
        "hs": int(arguments.loss == HIERARCHICAL),
        "negative": arguments.negatives,
        "window": arguments.window,
        "epochs": arguments.epochs,
        "min_count": arguments.min_count,
        "sample": arguments.sample if 0 <= arguments.sample < math.inf else 0,
        "min_n": arguments.min_n,
        "corpus_total_words": max(0, tokens),
        "fasttext_loss": arguments.loss,
        # Only a classifier has rows for runs of words, and it is never written back as one.
        "fasttext_word_ngrams": 1 if arguments.model == SUPERVISED else arguments.word_ngrams,
        "fasttext_update_rate": arguments.update_rate,
    }


def settings_of(model: Embeddings) -> dict[str, Any]:
    """Return the settings of a model's last training, whoever did it, under gensim's names and `FASTTEXT_ONLY`."""
    if model.training:
        return _translate_record(model.training)
    return model.data.imported or {}


def _translate_record(record: TrainingRecord) -> dict[str, Any]:
    """Return our own settings under the names that imported ones have. Those without such a name are left out.

    A method that fastText does not have is called skip-gram with negative sampling, which are fastText's defaults.
    """
    settings = record.settings
    loss = _LOSS_CODES.get(settings.get("loss", ""), NEGATIVE)
    translated = {
        "sg": int(record.architecture != "cbow"),
        "hs": int(loss == HIERARCHICAL),
        "negative": 0 if loss == HIERARCHICAL else settings.get("negatives"),  # or gensim would use both losses
        "window": settings.get("window"),
        "epochs": settings.get("epochs"),
        "min_count": settings.get("min_count"),
        "sample": settings.get("sample"),
        # After an update, the record knows only the last text's length.
        "corpus_total_words": None if record.updates else record.corpus.get("tokens"),
        "fasttext_loss": loss,
    }
    return {name: value for name, value in translated.items() if isinstance(value, int | float)}


def header_for(model: Embeddings, subwords: Subwords | None) -> tuple[Arguments, int]:
    """Return the settings to write, and the length of the corpus. What the model lacks gets fastText's default."""
    settings = settings_of(model)

    def get_int32(name: str, default: int) -> int:
        return max(-_MAX_INT32, min(int(settings.get(name, default)), _MAX_INT32))

    if settings.get("hs"):
        loss = HIERARCHICAL
    elif settings.get("fasttext_loss") in (SOFTMAX, ONE_VS_ALL):
        loss = int(settings["fasttext_loss"])
    else:
        loss = NEGATIVE
    arguments = Arguments(
        dim=model.dim,
        window=get_int32("window", 5),
        epochs=get_int32("epochs", 5),
        min_count=get_int32("min_count", 5),
        negatives=get_int32("negative", 5),
        word_ngrams=get_int32("fasttext_word_ngrams", 1),
        loss=loss,
        model=CBOW if model.data.architecture == "cbow" else SKIPGRAM,
        buckets=subwords.buckets if subwords else 0,
        min_n=subwords.min_n if subwords else max(0, get_int32("min_n", 0)),
        max_n=subwords.max_n if subwords else 0,
        update_rate=get_int32("fasttext_update_rate", 100),
        sample=float(settings.get("sample", 1e-4)),
    )
    return arguments, int(settings.get("corpus_total_words", 0))
