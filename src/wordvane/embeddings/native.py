"""The native model file. docs/files.md gives the layout."""

from dataclasses import asdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane import storage
from wordvane.embeddings.huffman import is_tree
from wordvane.embeddings.record import TrainingRecord
from wordvane.embeddings.tables import Tables
from wordvane.embeddings.vocabulary import Key, Vocabulary
from wordvane.outputs import PathLike
from wordvane.text.tokenizer import Tokenizer

_KIND, _VERSION = "embeddings", 1
_BETWEEN, _INTEGER = b"\xff", b"\xfe"  # bytes that UTF-8 never uses


class Parts(NamedTuple):
    """Everything that a model is."""

    vocabulary: Vocabulary
    tables: Tables
    counts: NDArray[np.int64] | None = None
    training: TrainingRecord | None = None


def _encode(word: Key) -> bytes:
    return word.encode("utf-8", "surrogatepass") if isinstance(word, str) else b"%b%d" % (_INTEGER, word)


def _decode(word: bytes) -> Key:
    return int(word[1:]) if word[:1] == _INTEGER else word.decode("utf-8", "surrogatepass")


def write(path: PathLike, parts: Parts) -> None:
    vocabulary, tables, counts, training = parts
    facts = {
        "tokenizer": asdict(vocabulary.tokenizer) if vocabulary.tokenizer else None,
        "training": asdict(training) if training else None,
        "use": tables.use,
        "centre": tables.centre,
    }
    words = np.frombuffer(_BETWEEN.join(map(_encode, vocabulary.words)), np.uint8)
    arrays = {"words": words, "counts": counts, "inputs": tables.inputs, "outputs": tables.outputs, "tree": tables.tree}
    storage.save(path, _KIND, _VERSION, facts, {name: array for name, array in arrays.items() if array is not None})


def read(path: PathLike) -> Parts:
    facts, arrays = storage.load(path, _KIND, _VERSION)
    try:
        tokenizer, training = facts["tokenizer"], facts["training"]
        words = map(_decode, arrays["words"].tobytes().split(_BETWEEN))
        parts = Parts(
            Vocabulary(words, Tokenizer(**tokenizer) if tokenizer else None),
            Tables(arrays["inputs"], arrays.get("outputs"), arrays.get("tree"), facts["use"], facts["centre"]),
            arrays.get("counts"),
            TrainingRecord(**{**training, "losses": tuple(training["losses"])}) if training else None,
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
    if tables.outputs is None:
        return tables.tree is None
    shape = (size - (tables.tree is not None), tables.inputs.shape[1])
    return tables.outputs.shape == shape and (tables.tree is None or is_tree(tables.tree, size))
