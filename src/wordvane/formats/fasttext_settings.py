"""The settings in the header of fastText's .bin, and how they map to those that a model keeps."""

import math
from typing import Any, NamedTuple

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.record import TrainingRecord
from wordvane.embeddings.subwords import Subwords
from wordvane.formats.rows import MAX_DIM

# fastText's codes for its losses
HIERARCHICAL = 1
NEGATIVE = 2
SOFTMAX = 3
ONE_VS_ALL = 4
# and for its models
CBOW = 1
SKIPGRAM = 2
SUPERVISED = 3

LAYOUT = "12id"  # of `Arguments`, for `struct`
# Imported settings go by gensim's names. These are the ones that gensim lacks, or cannot tell apart.
FASTTEXT_ONLY = ("fasttext_loss", "fasttext_word_ngrams", "fasttext_update_rate")

_LOSSES = {"hierarchical": HIERARCHICAL, "negative": NEGATIVE, "softmax": SOFTMAX}
_LARGEST_INT32 = 2**31 - 1


class Arguments(NamedTuple):
    """Twelve 32-bit integers and a double, in the order of the file."""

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
    update_rate: int
    sample: float

    def are_plausible(self) -> bool:
        kinds = HIERARCHICAL <= self.loss <= ONE_VS_ALL and CBOW <= self.model <= SUPERVISED
        return kinds and 1 <= self.dim <= MAX_DIM and min(self.buckets, self.min_n, self.max_n) >= 0


def as_imported(given: Arguments, tokens: int) -> dict[str, Any]:
    """What a model keeps of a file's header. `tokens` is the length of the corpus."""
    return {
        "sg": int(given.model == SKIPGRAM),
        "hs": int(given.loss == HIERARCHICAL),
        "negative": given.negatives,
        "window": given.window,
        "epochs": given.epochs,
        "min_count": given.min_count,
        "sample": given.sample if 0 <= given.sample < math.inf else 0,
        "min_n": given.min_n,
        "corpus_total_words": max(0, tokens),
        "fasttext_loss": given.loss,
        # Only a classifier has rows for runs of words, and it is never written back as one.
        "fasttext_word_ngrams": 1 if given.model == SUPERVISED else given.word_ngrams,
        "fasttext_update_rate": given.update_rate,
    }


def _from_record(record: TrainingRecord) -> dict[str, Any]:
    """Our own settings, under the names that imported ones have."""
    ours = record.settings
    loss = _LOSSES[ours.get("loss", "negative")]
    named = {
        "sg": int(ours.get("architecture", record.method) != "cbow"),
        "hs": int(loss == HIERARCHICAL),
        "negative": 0 if loss == HIERARCHICAL else ours.get("negatives"),  # or gensim would use both losses
        "window": ours.get("window"),
        "epochs": ours.get("epochs"),
        "min_count": ours.get("min_count"),
        "sample": ours.get("sample"),
        "corpus_total_words": None if record.updates else record.corpus.get("tokens"),  # else of the last text alone
        "fasttext_loss": loss,
    }
    return {name: value for name, value in named.items() if value is not None}


def settings_of(model: Embeddings) -> dict[str, Any]:
    """The settings of a model's last training, whoever did it, under gensim's names and those of `FASTTEXT_ONLY`."""
    return _from_record(model.training) if model.training else model.data.imported or {}


def header_for(model: Embeddings, subwords: Subwords | None) -> tuple[Arguments, int]:
    """The settings to write, and the length of the corpus. Those that the model lacks get fastText's defaults."""
    settings = settings_of(model)

    def whole(name: str, default: int) -> int:
        return max(-_LARGEST_INT32, min(int(settings.get(name, default)), _LARGEST_INT32))

    if settings.get("hs"):
        loss = HIERARCHICAL
    elif settings.get("fasttext_loss") in (SOFTMAX, ONE_VS_ALL):
        loss = int(settings["fasttext_loss"])
    else:
        loss = NEGATIVE
    arguments = Arguments(
        dim=model.dim,
        window=whole("window", 5),
        epochs=whole("epochs", 5),
        min_count=whole("min_count", 5),
        negatives=whole("negative", 5),
        word_ngrams=whole("fasttext_word_ngrams", 1),
        loss=loss,
        model=SKIPGRAM if settings.get("sg", 1) else CBOW,
        buckets=subwords.buckets if subwords else 0,
        min_n=subwords.min_n if subwords else max(0, whole("min_n", 0)),
        max_n=subwords.max_n if subwords else 0,
        update_rate=whole("fasttext_update_rate", 100),
        sample=float(settings.get("sample", 1e-4)),
    )
    return arguments, int(settings.get("corpus_total_words", 0))
