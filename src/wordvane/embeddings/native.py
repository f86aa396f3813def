"""The native model file. docs/files.md gives the layout."""

import shutil
import tempfile
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._io import storage
from wordvane._io.endings import COMPRESSED, ending_of
from wordvane._io.outputs import PathLike
from wordvane.embeddings.huffman import is_tree
from wordvane.embeddings.precision import packed, unpacked
from wordvane.embeddings.record import Architecture, TrainingRecord
from wordvane.embeddings.sequence_filter import SequenceFilter
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import Tables
from wordvane.text.vocabulary import Vocabulary

_TABLE_SETTINGS, _TABLES = ("use", "centre", "pooling", "precision"), ("outputs", "tree", "biases", "anchor")
_SUBWORD_SETTINGS = ("min_n", "max_n", "buckets", "pruned", "encoding", "word_ngrams")
_FILTER_FIELDS = ("holds", "one_in", "entries", "twins")
_SUBWORD_ARRAYS = ("used_buckets", "bucket_rows", "seen_hashes")


class ModelData(NamedTuple):
    """Everything that a model is."""

    vocabulary: Vocabulary
    tables: Tables
    counts: NDArray[np.int64] | None = None
    training: TrainingRecord | None = None
    imported: dict[str, Any] | None = None  # the settings of gensim or fastText, under gensim's names
    sequence_filters: tuple[SequenceFilter, ...] = ()  # of items: two for the training, and two for each update

    @property
    def architecture(self) -> Architecture | None:
        """Which of word2vec's two architectures was trained, here or by another tool; None if neither or unknown."""
        if self.training:
            return self.training.architecture
        if not self.imported or "sg" not in self.imported:
            return None
        return "skipgram" if self.imported["sg"] else "cbow"


def write(path: PathLike, parts: ModelData) -> None:
    if ending_of(path) not in COMPRESSED:
        storage.save(path, storage.kinds.EMBEDDINGS, *stored(parts))
        return
    from wordvane._io.compressing import packing

    # The header gets its checksum last, and a compressed stream cannot go back to it.
    with packing(path) as packed_file, tempfile.TemporaryFile(prefix="wordvane-") as plain:
        storage.write(plain, storage.kinds.EMBEDDINGS, *stored(parts))
        plain.seek(0)
        shutil.copyfileobj(plain, packed_file)


def stored(parts: ModelData) -> storage.Contents:
    vocabulary, tables, counts, training, imported, filters = parts
    facts, arrays = vocabulary.stored()
    facts |= {"training": asdict(training) if training else None, "imported": imported}
    facts |= {name: getattr(tables, name) for name in _TABLE_SETTINGS}
    arrays |= packed("inputs", tables.inputs, tables.precision) | {name: getattr(tables, name) for name in _TABLES}
    if counts is not None:
        arrays["counts"] = counts.astype(np.int32) if counts.max() < 2**31 else counts
    facts["subwords"] = None
    if subwords := tables.subwords:
        facts["subwords"] = {name: getattr(subwords, name) for name in _SUBWORD_SETTINGS}
        arrays |= packed("rows", subwords.rows, tables.precision)
        arrays |= {name: getattr(subwords, name) for name in _SUBWORD_ARRAYS}
    facts["sequence_filters"] = [{name: getattr(one, name) for name in _FILTER_FIELDS} for one in filters]
    arrays |= {f"sequence_filter.{number}": one.bits for number, one in enumerate(filters)}
    return storage.Contents(facts, {name: array for name, array in arrays.items() if array is not None})


def restored(path: PathLike, contents: storage.Contents) -> ModelData:
    facts, arrays = contents
    try:
        tables: dict[str, Any] = {name: arrays[name] for name in _TABLES if name in arrays}
        tables |= {name: facts[name] for name in _TABLE_SETTINGS}
        if facts["subwords"]:
            lookups = {name: arrays[name] for name in _SUBWORD_ARRAYS if name in arrays}
            tables["subwords"] = Subwords(**facts["subwords"] | lookups, rows=unpacked("rows", arrays))
        parts = ModelData(
            Vocabulary.restored(facts, arrays),
            Tables(unpacked("inputs", arrays), **tables),
            arrays["counts"].astype(np.int64, casting="safe") if "counts" in arrays else None,
            TrainingRecord.from_json(facts["training"]) if facts["training"] else None,
            facts["imported"] or None,
            tuple(
                SequenceFilter(arrays[f"sequence_filter.{number}"], **one)
                for number, one in enumerate(facts["sequence_filters"])
            ),
        )
    except (LookupError, TypeError, ValueError) as error:
        raise storage.damaged(path, "its words or settings cannot be read") from error
    if not _fit_together(parts):
        raise storage.damaged(path, "its tables do not fit its words")
    return parts


def _fit_together(parts: ModelData) -> bool:
    size, tables = len(parts.vocabulary.words), parts.tables
    if tables.inputs.ndim != 2 or len(tables.inputs) != size or tables.inputs.dtype != np.float32:
        return False
    if parts.counts is not None and (parts.counts.shape != (size,) or parts.counts.min() < 1):
        return False
    if tables.biases is not None and tables.biases.shape != (2, size):
        return False
    if tables.anchor is not None and tables.anchor.shape != (2, tables.inputs.shape[1]):
        return False
    if tables.subwords and not tables.subwords.fit(tables.inputs):
        return False
    if tables.outputs is None:
        return tables.tree is None
    shape = (size - (tables.tree is not None), tables.inputs.shape[1])
    return tables.outputs.shape == shape and (tables.tree is None or is_tree(tables.tree, size))
