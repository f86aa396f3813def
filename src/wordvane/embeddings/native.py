"""The native model file. docs/files.md gives the layout."""

from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane import storage
from wordvane.embeddings.huffman import is_tree
from wordvane.embeddings.record import TrainingRecord
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import Tables
from wordvane.outputs import PathLike
from wordvane.text.vocabulary import Vocabulary

_KIND, _VERSION = "embeddings", 1
_TABLES = ("inputs", "outputs", "tree", "biases")
_SUBWORD_SETTINGS, _SUBWORD_ARRAYS = (
    ("min_n", "max_n", "buckets"),
    ("used_buckets", "bucket_rows", "rows", "seen_hashes"),
)


class Parts(NamedTuple):
    """Everything that a model is."""

    vocabulary: Vocabulary
    tables: Tables
    counts: NDArray[np.int64] | None = None
    training: TrainingRecord | None = None


def write(path: PathLike, parts: Parts) -> None:
    vocabulary, tables, counts, training = parts
    facts: dict[str, Any] = {
        "tokenizer": asdict(vocabulary.tokenizer) if vocabulary.tokenizer else None,
        "training": asdict(training) if training else None,
        "use": tables.use,
        "centre": tables.centre,
    }
    arrays = {"words": vocabulary.packed(), "counts": counts} | {name: getattr(tables, name) for name in _TABLES}
    if tables.subwords:
        facts["subwords"] = {name: getattr(tables.subwords, name) for name in _SUBWORD_SETTINGS}
        arrays |= {name: getattr(tables.subwords, name) for name in _SUBWORD_ARRAYS}
    storage.save(path, _KIND, _VERSION, facts, {name: array for name, array in arrays.items() if array is not None})


def read(path: PathLike) -> Parts:
    facts, arrays = storage.load(path, _KIND, _VERSION)
    try:
        tables: dict[str, Any] = {name: arrays[name] for name in _TABLES if name in arrays}
        if "subwords" in facts:
            tables["subwords"] = Subwords(**facts["subwords"] | {name: arrays[name] for name in _SUBWORD_ARRAYS})
        parts = Parts(
            Vocabulary.unpacked(arrays["words"], facts["tokenizer"]),
            Tables(**tables, use=facts["use"], centre=facts["centre"]),
            arrays.get("counts"),
            TrainingRecord.from_json(facts["training"]) if facts["training"] else None,
        )
    except (KeyError, TypeError, ValueError) as error:
        raise storage.damaged(path, "its words or settings cannot be read") from error
    if not _fit_together(parts):
        raise storage.damaged(path, "its tables do not fit its words")
    return parts


def _fit_together(parts: Parts) -> bool:
    size, tables = len(parts.vocabulary.words), parts.tables
    if tables.inputs.ndim != 2 or len(tables.inputs) != size or tables.inputs.dtype != np.float32:
        return False
    if parts.counts is not None and (parts.counts.shape != (size,) or parts.counts.min() < 1):
        return False
    if tables.biases is not None and tables.biases.shape != (2, size):
        return False
    if tables.subwords and not tables.subwords.fit(tables.inputs):
        return False
    if tables.outputs is None:
        return tables.tree is None
    shape = (size - (tables.tree is not None), tables.inputs.shape[1])
    return tables.outputs.shape == shape and (tables.tree is None or is_tree(tables.tree, size))
