"""All that a model holds, and how wordvane's own file stores it. docs/files.md gives the layout."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from io import BufferedIOBase
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._io import storage
from wordvane._io.endings import COMPRESSED, ending_of
from wordvane._io.outputs import PathLike
from wordvane.embeddings import stored_vectors, stored_words
from wordvane.embeddings.huffman import is_tree
from wordvane.embeddings.precision import pack_table, unpack_table
from wordvane.embeddings.record import Architecture, TrainingRecord
from wordvane.embeddings.sequence_filter import SequenceFilter
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import Tables
from wordvane.text.vocabulary import Vocabulary

# The fields that are stored as they are, under their own names: in the file's metadata, or as its arrays.
_TABLES_METADATA = ("use", "centre", "pooling", "precision")
_TABLES_ARRAYS = ("outputs", "tree", "biases", "anchor")
_SUBWORDS_METADATA = ("min_n", "max_n", "buckets", "pruned", "encoding", "word_ngrams")
_SUBWORDS_ARRAYS = ("used_buckets", "bucket_rows", "seen_hashes")
_FILTER_METADATA = ("holds", "one_in", "entries", "twins")


class ModelData(NamedTuple):
    """All that a model of word vectors holds.

    Attributes:
        vocabulary: The words, with the tokenizer and the phrases that lead to them.
        tables: The trained numbers, and how the vectors are made from them.
        counts: How often each word occurred, if that is known.
        training: The record of its training, if wordvane trained it.
        imported: The settings that gensim or fastText trained it with, under gensim's names.
        sequence_filters: In a model of items, which sequences it has seen: two for the training and for each update.
    """

    vocabulary: Vocabulary
    tables: Tables
    counts: NDArray[np.int64] | None = None
    training: TrainingRecord | None = None
    imported: dict[str, Any] | None = None
    sequence_filters: tuple[SequenceFilter, ...] = ()

    @property
    def architecture(self) -> Architecture | None:
        """Which of word2vec's two architectures was trained, here or by another tool; None if neither or unknown."""
        if self.training:
            return self.training.architecture
        if not self.imported or "sg" not in self.imported:
            return None
        return "skipgram" if self.imported["sg"] else "cbow"


def write(path: PathLike, data: ModelData) -> None:
    """Save a model's file, compressed if its name says so."""
    metadata, arrays = to_contents(data)
    if ending_of(path) not in COMPRESSED:
        storage.save(path, storage.kinds.EMBEDDINGS, metadata, {**arrays, **_serving_arrays(data, arrays["words"])})
        return
    import shutil  # here, since these imports would slow every load
    import tempfile

    from wordvane._io.compressing import open_compressed

    # The header gets its checksum last, and a compressed stream cannot go back to it.
    with open_compressed(path) as compressed_file, tempfile.TemporaryFile(prefix="wordvane-") as plain_file:
        storage.write(plain_file, storage.kinds.EMBEDDINGS, metadata, arrays)
        plain_file.seek(0)
        shutil.copyfileobj(plain_file, compressed_file)


def _serving_arrays(data: ModelData, packed_words: NDArray[np.uint8]) -> dict[str, storage.RowSource]:
    """Return what follows from the other arrays, and is stored so that processes can share it by mapping the file."""
    if data.tables.precision != "float32":  # such a file is meant to be small, and is unpacked when it is loaded
        return {}
    arrays = stored_vectors.to_arrays(data.tables, data.counts)
    if data.vocabulary.pieces is None:  # a static model's tokenizer holds its pieces in memory anyway
        arrays |= stored_words.index_arrays(packed_words, len(data.vocabulary.words))
    if data.counts is not None:
        arrays["counts"] = data.counts  # at the width that they have in memory
    return arrays


def _fields(owner: object, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in names}


def to_contents(data: ModelData) -> storage.Contents:
    """Return the metadata and the arrays that a file holds for this model."""
    tables = data.tables
    metadata, arrays = data.vocabulary.to_arrays()
    metadata.setdefault("pieces", None)
    metadata["training"] = asdict(data.training) if data.training else None
    metadata["imported"] = data.imported
    if data.counts is not None:
        fits_int32 = data.counts.max() < 2**31
        arrays["counts"] = data.counts.astype(np.int32) if fits_int32 else data.counts

    metadata |= _fields(tables, _TABLES_METADATA)
    arrays |= _fields(tables, _TABLES_ARRAYS)
    arrays |= pack_table("inputs", tables.inputs, tables.precision)

    metadata["subwords"] = None
    if tables.subwords:
        metadata["subwords"] = _fields(tables.subwords, _SUBWORDS_METADATA)
        arrays |= _fields(tables.subwords, _SUBWORDS_ARRAYS)
        arrays |= pack_table("rows", tables.subwords.rows, tables.precision)

    metadata["sequence_filters"] = []
    for number, sequence_filter in enumerate(data.sequence_filters):
        metadata["sequence_filters"].append(_fields(sequence_filter, _FILTER_METADATA))
        arrays[f"sequence_filter.{number}"] = sequence_filter.bits
    return storage.Contents(metadata, {name: array for name, array in arrays.items() if array is not None})


def read(path: PathLike, file: BufferedIOBase, *, mmap: bool = False, maps_words: bool = True) -> ModelData:
    """Return the model in a file that is open at its start. `path` names it in errors.

    With `mmap` the words stay in the file too, unless `maps_words` is off and the file is large.
    """
    decoded_words = None

    # Making Python's strings of the words takes about as long as reading the tables, so both go on at once.
    def decode_words(byte_arrays: Mapping[str, NDArray[np.uint8]]) -> None:
        nonlocal decoded_words
        if "words" in byte_arrays:
            decoded_words = stored_words.decode_words(byte_arrays["words"])

    meanwhile = None if mmap and maps_words else decode_words
    contents = storage.read(path, file, storage.kinds.EMBEDDINGS, mmap=mmap, meanwhile=meanwhile)
    return from_contents(path, contents, decoded_words)


def from_contents(
    path: PathLike, contents: storage.Contents, decoded_words: stored_words.DecodedWords | None = None
) -> ModelData:
    """Return the model that a file's metadata and arrays hold, or raise if they are damaged. `path` names the file.

    If the arrays are mapped, the words stay in the file too.
    """
    metadata, arrays = contents
    try:
        data = ModelData(
            vocabulary=stored_words.read_vocabulary(contents, decoded_words),
            tables=_read_tables(contents),
            counts=arrays["counts"].astype(np.int64, casting="safe", copy=False) if "counts" in arrays else None,
            training=TrainingRecord.from_json(metadata["training"]) if metadata["training"] else None,
            imported=metadata["imported"] or None,
            sequence_filters=tuple(
                SequenceFilter(bits=arrays[f"sequence_filter.{number}"], **fields)
                for number, fields in enumerate(metadata["sequence_filters"])
            ),
        )
    except (LookupError, TypeError, ValueError) as error:
        raise storage.damaged(path, "its words or settings cannot be read") from error
    if not _is_consistent(data) or not stored_vectors.fit(arrays, data.tables):
        raise storage.damaged(path, "its tables do not fit its words")
    return data._replace(tables=stored_vectors.attach(arrays, data.tables, data.counts))


def _read_tables(contents: storage.Contents) -> Tables:
    """Return the tables, with their n-gram rows if there are any. An array that the file lacks is optional."""
    metadata, arrays = contents
    fields: dict[str, Any] = {name: metadata[name] for name in _TABLES_METADATA}
    fields |= {name: arrays[name] for name in _TABLES_ARRAYS if name in arrays}
    if metadata["subwords"]:
        subword_fields = metadata["subwords"] | {name: arrays[name] for name in _SUBWORDS_ARRAYS if name in arrays}
        fields["subwords"] = Subwords(rows=unpack_table("rows", arrays), **subword_fields)
    return Tables(inputs=unpack_table("inputs", arrays), **fields)


def _is_consistent(data: ModelData) -> bool:
    """Return whether all arrays have the shapes that the vocabulary and the input table call for."""
    tables = data.tables
    words = len(data.vocabulary.words)
    if tables.inputs.ndim != 2 or len(tables.inputs) != words or tables.inputs.dtype != np.float32:
        return False
    dim = tables.inputs.shape[1]
    if data.counts is not None and (data.counts.shape != (words,) or data.counts.min() < 1):
        return False
    if tables.biases is not None and tables.biases.shape != (2, words):
        return False
    if tables.anchor is not None and tables.anchor.shape != (2, dim):
        return False
    if tables.subwords and not tables.subwords.is_consistent(dim):
        return False
    if tables.outputs is None:
        return tables.tree is None
    if tables.tree is None:
        return tables.outputs.shape == (words, dim)
    return tables.outputs.shape == (words - 1, dim) and is_tree(tables.tree, words)
