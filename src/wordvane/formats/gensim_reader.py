"""Reading gensim's .model and .kv, from version 0.12 on: one pickle, and .npy side files for its large arrays.

The pickle is parsed as data, without gensim. Its attributes have changed their names and owners between versions, so
several are tried. Whatever makes no sense raises one of `pickles.DAMAGE_ERRORS`, which `read` turns into one error.
"""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._io.storage import is_mapped
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import Tables
from wordvane.errors import FormatError
from wordvane.formats import pickles
from wordvane.formats.arrays import npy
from wordvane.formats.assembly import assemble
from wordvane.formats.locations import Location
from wordvane.formats.pickles import PickledObject, attributes_of, decode_numpy
from wordvane.formats.stream import Stream
from wordvane.sources.files import reading_errors
from wordvane.text.vocabulary import PLAIN_KEY_TYPES, Key

_IMPORTED_SETTINGS = (
    "sg",
    "hs",
    "negative",
    "ns_exponent",
    "window",
    "shrink_windows",
    "alpha",
    "min_alpha",
    "sample",
    "min_count",
    "epochs",
    "cbow_mean",
    "seed",
    "corpus_count",
    "corpus_total_words",
)
_COMPRESSED_ENDING = re.compile(r"\.(gz|bz2|xz|zst)$")
_SIDE_FILE_ENDINGS = ("npy", "npz", "npy.gz", "npy.bz2", "npy.xz")


@dataclass
class _GensimObject:
    """One of gensim's objects, whose arrays are in the pickle or in side files.

    Attributes:
        location: Where the pickle is.
        prefix: The attributes that lead to this object, as the names of its side files have them: "" or ".wv".
        attributes: Its attributes, by name.
        mmap: Whether to leave an array in its side file, if it is there as a model needs it.
    """

    location: Location
    prefix: str
    attributes: dict[Any, Any]
    mmap: bool

    def child(self, name: str) -> "_GensimObject":
        """Return the object in that attribute. If there is none, the result has no attributes."""
        return _GensimObject(
            self.location, f"{self.prefix}.{name}", attributes_of(self.attributes.get(name)), self.mmap
        )

    def get(self, *names: str) -> Any:
        """Return the first of those attributes that is there and is not None."""
        for name in names:
            if self.attributes.get(name) is not None:
                return decode_numpy(self.attributes[name])
        return None

    def table(self, *names: str, needs_side_file: bool = True) -> Floats | None:
        """Return the matrix that has one of those names, from the pickle or its side file; None if there is none.

        A side file that is missing is an error if `needs_side_file`.
        """
        table = self.get(*names)
        is_in_pickle = table is not None
        if not is_in_pickle:
            table = self._read_side_file(names, needs_side_file)
        if table is None:
            return None
        if table.ndim != 2 or table.dtype.kind not in "fiu":
            raise ValueError("not a matrix")
        with np.errstate(over="ignore", invalid="ignore"):
            if is_in_pickle:  # a view would keep all of the pickle in memory
                return np.array(table, np.float32, order="C")
            return np.require(table, np.float32, ["C_CONTIGUOUS", "ALIGNED"])

    def _read_side_file(self, names: tuple[str, ...], is_needed: bool) -> NDArray[Any] | None:
        """Read the first of those attributes that the pickle says was saved in a side file."""
        saved_apart = list(map(pickles.decode_name, self.attributes.get("__numpys") or ()))
        name = next((name for name in names if name in saved_apart), None)
        if name is None:
            return None
        side_file = self._find_side_file(name)
        if side_file:
            with side_file.open() as (_, stream):
                return _read_npy(stream, side_file.path if self.mmap else None)
        if is_needed:
            raise FormatError(
                f"{self.location} keeps its vectors in the file {self.location}{self.prefix}.{name}.npy, which is not "
                "there. Copy it too, and if you rename the model, rename its side files alike."
            )
        return None

    def _find_side_file(self, name: str) -> Location | None:
        """Return where an attribute's side file is. It, or the model, may have been compressed since they were saved.

        The file's name is made of attribute names in this module, and never of anything that the pickle holds.
        """
        model_name = self.location.name
        for stem in (model_name, _COMPRESSED_ENDING.sub("", model_name)):
            for ending in _SIDE_FILE_ENDINGS:
                side_file = self.location.sibling(f"{stem}{self.prefix}.{name}.{ending}")
                if side_file:
                    return side_file
        return None


def read(location: Location, stream: Stream, codec: str, limit: int | None, mmap: bool = False) -> Embeddings:
    """Read the first `limit` words, or all. `codec` is Python's name for the encoding of Python 2's strings."""
    data = stream.read_rest()
    try:
        return _to_embeddings(location, pickles.parse(data, unwanted=("key_to_index",)), codec, limit, mmap)
    except EOFError:
        raise stream.cut_off("its pickle does not end") from None
    except pickles.DAMAGE_ERRORS as error:
        if re.search(rb"joblib\.numpy_pickle", data):
            raise FormatError(
                f"{location} was written by joblib, and is not read. Use the model's own save()."
            ) from None
        raise stream.damaged("it is a pickle, but cannot be read as a gensim model") from error


def _to_embeddings(location: Location, root: Any, codec: str, limit: int | None, mmap: bool) -> Embeddings:
    """Return the word vectors of the object that a pickle holds."""
    name = str(location)
    model = _GensimObject(location, "", attributes_of(root), mmap)
    keyed_vectors = model.child("wv")
    if not keyed_vectors.attributes:  # it is a KeyedVectors itself, or a model from before there were any
        keyed_vectors = model

    notes = []
    class_name = root.name if isinstance(root, PickledObject) else type(root).__name__
    if "Poincare" in class_name:
        raise FormatError(f"{name} is a Poincaré model, whose distances are not cosines. It is not read.")
    if "Doc2Vec" in class_name:
        notes.append("It is a Doc2Vec model. Its word vectors were read, and not those of its documents.")
    keys = keyed_vectors.get("index_to_key", "index2word", "index2entity")
    if keys is None:
        raise FormatError(
            f"{name} is a pickled {class_name[:100]}, which is not read. Of pickles, only gensim's Word2Vec, FastText, "
            "Doc2Vec and KeyedVectors are."
        )
    words = keys[:limit]
    if type(words) is not list or not set(map(type, words)) <= PLAIN_KEY_TYPES:
        words = [_to_key(name, key, codec) for key in words]

    subwords = _read_subwords(keyed_vectors, notes)
    vectors = keyed_vectors.table("vectors", "syn0")
    needs_composing = vectors is None  # from version 4, FastText saves only the words' own rows
    if needs_composing:
        vectors = keyed_vectors.table("vectors_vocab")
    if vectors is None or not vectors.size:
        raise FormatError(f"{name} holds no vectors: it was saved before it had any words.")
    if len(vectors) != len(keys) or (subwords and not subwords.is_consistent(vectors.shape[1])):
        raise ValueError("the tables do not fit the words")
    if is_mapped(vectors) and not needs_composing:
        vectors = vectors[:limit]
    elif limit or not vectors.flags.writeable:
        vectors = vectors[:limit].copy()
    if needs_composing and subwords:
        subwords.compose_in_place([word or "" for word in words], vectors)
    elif needs_composing and notes:  # it has n-grams, but they could not be read
        raise ValueError("no composed vectors")

    outputs = None if limit else _read_outputs(model, vectors.shape)
    counts = _read_counts(keyed_vectors, len(keys))
    return assemble(
        name,
        words,
        Tables(vectors, outputs, subwords=subwords),
        counts=None if counts is None else counts[:limit],
        settings=_read_settings(model),
        notes=notes,
    )


def _to_key(name: str, pickled_key: Any, codec: str) -> Key | None:
    """Return a key as a string or an integer; or None, which gensim has for a row that it dropped as a repeat."""
    key = decode_numpy(pickled_key)
    if isinstance(key, bytes):
        return key.decode(codec, "surrogateescape")
    if key is None or type(key) in (str, int):
        return key  # type: ignore[no-any-return]
    raise FormatError(f"{name} has keys that are neither strings nor integers. In gensim, turn them into strings.")


def _read_outputs(model: _GensimObject, shape: tuple[int, ...]) -> Floats | None:
    """Return the output table of negative sampling, if it is there and has that shape."""
    owner = model.child("trainables") if "trainables" in model.attributes else model  # gensim 3 keeps it there
    outputs = owner.table("syn1neg", needs_side_file=False)
    return outputs if outputs is not None and outputs.shape == shape else None


def _read_counts(keyed_vectors: _GensimObject, words: int) -> NDArray[np.int64] | None:
    """Return the words' counts, or None if the model has no true ones."""
    vocab = keyed_vectors.get("vocab")
    if isinstance(vocab, dict):  # before gensim 4, an object for each word
        entries = map(attributes_of, vocab.values())
        counts_by_row = {decode_numpy(entry.get("index")): decode_numpy(entry.get("count")) for entry in entries}
        counts = np.array([counts_by_row.get(row) or 0 for row in range(words)], np.int64)
    else:
        word_attributes = keyed_vectors.get("expandos") or {}
        stored_counts = decode_numpy(word_attributes.get("count"))
        if stored_counts is None:
            return None
        counts = np.array(stored_counts, np.int64)[:words]
    # When gensim loads a file that has no counts, it makes them up: the words' ranks in reverse.
    are_made_up = words > 2 and np.array_equal(counts, np.arange(words, 0, -1))
    return None if are_made_up or counts.shape != (words,) else counts


def _read_subwords(keyed_vectors: _GensimObject, notes: list[str]) -> Subwords | None:
    """Return a FastText model's n-grams. If it has some that cannot be used, add a note that says so."""
    min_n = max(1, keyed_vectors.get("min_n") or 1)
    max_n = keyed_vectors.get("max_n") or 0
    buckets = keyed_vectors.get("bucket")
    if max_n < min_n or buckets == 0:
        return None
    if not keyed_vectors.get("compatible_hash"):
        notes.append("Its n-grams use the faulty hash of gensim before 3.7, so unseen words get no vectors.")
        return None
    rows = keyed_vectors.table("vectors_ngrams")
    if rows is None:
        raise ValueError("no n-gram rows")

    # gensim 3.7 kept only the buckets that occur, and left the others out of a mean.
    pickled_rows = keyed_vectors.get("hash2index") or {}
    rows_by_bucket = {decode_numpy(bucket): decode_numpy(row) for bucket, row in pickled_rows.items()}
    if rows_by_bucket:
        used_buckets, bucket_rows = np.array(sorted(rows_by_bucket.items()), np.int32).T.copy()
    elif len(rows) == buckets:
        used_buckets = np.arange(len(rows), dtype=np.int32)
        bucket_rows = used_buckets
    else:
        raise ValueError("the n-gram rows are not one for each bucket")
    return Subwords(
        min_n=min_n,
        max_n=max_n,
        buckets=buckets,
        used_buckets=used_buckets,
        bucket_rows=bucket_rows,
        rows=rows,
        pruned=bool(rows_by_bucket),
    )


def _read_settings(model: _GensimObject) -> dict[str, Any]:
    """Return those settings of the training that are finite numbers."""
    # Older versions call the epochs `iter`, and gensim 3 keeps some settings in an object of its own.
    attributes = {"epochs": model.get("iter")} | model.child("vocabulary").attributes | model.attributes
    settings = {name: decode_numpy(attributes.get(name)) for name in _IMPORTED_SETTINGS}
    return {name: value for name, value in settings.items() if isinstance(value, int | float) and math.isfinite(value)}


def _read_npy(stream: Stream, path_to_map: Path | None) -> NDArray[Any]:
    """Read a .npy file of floats. Given its path, an uncompressed file of float32 is mapped, as read-only."""
    header = npy.read_header(stream)
    if header.dtype.kind != "f" or not header.shape:
        raise stream.damaged("it is not an array of floats")
    is_as_needed = header.dtype == np.float32 and not header.is_fortran and header.array_bytes > 0
    if path_to_map and is_as_needed and stream.size is not None:
        stream.require(header.array_bytes, "its array")
        with reading_errors(stream.name):
            return np.asarray(np.memmap(path_to_map, header.dtype, "r", header.size, header.shape))
    return npy.read_array(stream, header)
