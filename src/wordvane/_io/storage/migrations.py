"""Bringing a file of an earlier format version to the current one. No other code knows that versions differ."""

from collections.abc import Callable
from typing import Any

from wordvane._io.storage.container import Contents
from wordvane._io.storage.kinds import (
    ATOMS,
    CHECKPOINT,
    COOCCURRENCES,
    EMBEDDINGS,
    SENSES,
    STABILITY,
    TAGGER,
    TRANSFORMER,
    Kind,
)

Metadata = dict[str, Any]

_FORMER_KIND_NAMES = {"transformer checkpoint": CHECKPOINT.name}


def current_kind_name(name: str) -> str:
    """Return the name that the registry has for the kind that a file's metadata names."""
    return _FORMER_KIND_NAMES.get(name, name)


def _add_missing(metadata: Metadata, **values: Any) -> None:
    """Give the metadata those of the values that it lacks."""
    for name, value in values.items():
        metadata.setdefault(name, value)


def _embeddings_1_to_2(metadata: Metadata) -> None:
    """Version 2 can hold other tools' models, shrunk ones, and those trained in one direction."""
    _add_missing(metadata, imported=None, pooling="mean", precision="float32")
    if subwords := metadata.get("subwords"):
        _add_missing(subwords, pruned=False, encoding="utf-8", word_ngrams=1)
    if training := metadata["training"]:
        _add_missing(
            training["corpus"],
            repeats=0,
            repeats_are_exact=True,
            repeats_are_units=False,
            repeats_dropped=0,
            phrases=None,
        )
        if training["method"] in ("skipgram", "cbow", "fasttext"):
            _add_missing(training["settings"], direction="both", final_lr=None)


def _embeddings_2_to_3(metadata: Metadata) -> None:
    """Version 3 records clusters, GPUs and updates."""
    if training := metadata["training"]:
        _add_missing(training, workers=None, device="cpu", updates=0)


def _embeddings_3_to_4(metadata: Metadata) -> None:
    """Version 4 has filters of item sequences, and no optional keys."""
    _add_missing(metadata, subwords=None, sequence_filters=[])


def _embeddings_5_to_6(metadata: Metadata) -> None:
    """Version 6 can hold a static model's tokenizer. The arrays that it adds for serving are optional."""
    _add_missing(metadata, pieces=None)


def _record_tokenizer_rules(metadata: Metadata) -> None:
    """From here on a tokenizer says which version of the rules it follows. Every earlier one followed the first."""
    if tokenizer := metadata["tokenizer"]:
        tokenizer["rules"] = 1


# What takes a kind from a version to the next. A version that is not here differs from the next only by lacking
# something optional, such as the checksums.
_STEPS: dict[tuple[str, int], Callable[[Metadata], None]] = {
    (EMBEDDINGS.name, 1): _embeddings_1_to_2,
    (EMBEDDINGS.name, 2): _embeddings_2_to_3,
    (EMBEDDINGS.name, 3): _embeddings_3_to_4,
    (ATOMS.name, 1): _embeddings_3_to_4,
    (TAGGER.name, 1): lambda metadata: _embeddings_3_to_4(metadata["model"]),
    (EMBEDDINGS.name, 4): _record_tokenizer_rules,
    (COOCCURRENCES.name, 3): _record_tokenizer_rules,
    (TAGGER.name, 2): lambda metadata: _record_tokenizer_rules(metadata["model"]),
    (SENSES.name, 2): _record_tokenizer_rules,
    (ATOMS.name, 2): _record_tokenizer_rules,
    (STABILITY.name, 2): _record_tokenizer_rules,
    (TRANSFORMER.name, 2): _record_tokenizer_rules,
    (EMBEDDINGS.name, 5): _embeddings_5_to_6,
    (ATOMS.name, 3): _embeddings_5_to_6,
    (TAGGER.name, 3): lambda metadata: _embeddings_5_to_6(metadata["model"]),
}


def migrate(kind: Kind, version: int, contents: Contents) -> None:
    """Change the contents of a file of that version, in place, into those of the current version."""
    for older in range(version, kind.version):
        if step := _STEPS.get((kind.name, older)):
            step(contents.metadata)
