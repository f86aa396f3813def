"""Reading gensim's .model and .kv, from version 0.12 on: one pickle, and .npy files beside it for large arrays."""

import io
import math
import re
import tokenize
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import Tables
from wordvane.errors import FormatError
from wordvane.formats import pickles
from wordvane.formats.pickles import Inert, attributes, plain
from wordvane.formats.places import Place
from wordvane.formats.rows import assemble
from wordvane.formats.stream import Stream
from wordvane.text.vocabulary import Key

_WORD_LISTS = ("index_to_key", "index2word", "index2entity")
_SETTINGS = "sg hs negative ns_exponent window shrink_windows alpha min_alpha sample min_count epochs cbow_mean seed"
_SIZES = "corpus_count corpus_total_words"
_PACKED = r"\.(gz|bz2|xz|zst)$"


def _read_npy(stream: Stream) -> NDArray[Any]:
    head = io.BytesIO(stream.peek(4096))
    try:
        with warnings.catch_warnings(action="ignore"):  # of Python 2's headers
            reader = npy.read_array_header_1_0 if npy.read_magic(head) == (1, 0) else npy.read_array_header_2_0
            shape, is_fortran, dtype = reader(head)
    except (*pickles.DAMAGE, SyntaxError, tokenize.TokenError) as error:
        raise stream.damaged("it is not a NumPy array") from error
    if dtype.kind != "f" or not shape:
        raise stream.damaged("it is not an array of floats")
    stream.skip(head.tell(), "its header")
    return stream.array(dtype, shape[::-1], "its array").T if is_fortran else stream.array(dtype, shape, "its array")


@dataclass
class _Owner:
    """An object's attributes. `prefix` leads to it in the names of side files."""

    place: Place
    prefix: str
    state: dict[Any, Any]

    def inner(self, name: str) -> "_Owner":
        return _Owner(self.place, f"{self.prefix}.{name}", attributes(self.state.get(name)))

    def get(self, *names: str) -> Any:
        return next((plain(self.state[name]) for name in names if self.state.get(name) is not None), None)

    def _side_file(self, name: str) -> Place | None:
        """Its name comes from our own attribute names, never from the file. Either may have been compressed since."""

        def named(stem: Callable[[str], str], ending: str) -> Place | None:
            return self.place.beside(lambda model: f"{stem(model)}{self.prefix}.{name}.{ending}")

        stems, endings = (str, lambda model: re.sub(_PACKED, "", model)), ("npy", "npz", "npy.gz", "npy.bz2", "npy.xz")
        return next(filter(None, (named(stem, ending) for stem in stems for ending in endings)), None)

    def table(self, *names: str, needed: bool = True) -> Floats | None:
        found, apart = self.get(*names), list(map(pickles.text, self.state.get("__numpys") or ()))
        if found is None and (name := next((name for name in names if name in apart), None)):
            if side_file := self._side_file(name):
                with side_file.open() as (_, stream):
                    found = _read_npy(stream)
            elif needed:
                raise FormatError(
                    f"{self.place} keeps its vectors in the file {self.place}{self.prefix}.{name}.npy, which is not "
                    "there. Copy it too, and if you rename the model, rename its side files alike."
                )
        if found is None:
            return None
        if found.ndim != 2 or found.dtype.kind not in "fiu":
            raise ValueError("not a matrix")
        with np.errstate(over="ignore", invalid="ignore"):
            return np.require(found, np.float32, ["C", "A"])


def _key(name: str, stored: Any, codec: str) -> Key | None:
    key = plain(stored)
    if isinstance(key, bytes):
        return key.decode(codec, "surrogateescape")
    if key is None or type(key) in (str, int):
        return key  # type: ignore[no-any-return]
    raise FormatError(f"{name} has keys that are neither strings nor integers. In gensim, turn them into strings.")


def _counts(holder: _Owner, size: int) -> NDArray[np.int64] | None:
    if isinstance(vocab := holder.get("vocab"), dict):
        entries = list(map(attributes, vocab.values()))
        by_row = {plain(entry.get("index")): plain(entry.get("count")) for entry in entries}
        counts = np.array([by_row.get(row) or 0 for row in range(size)], np.int64)
    elif (stored := plain((holder.get("expandos") or {}).get("count"))) is not None:
        counts = np.array(stored, np.int64)[:size]
    else:
        return None
    is_invented = size > 2 and np.array_equal(counts, np.arange(size, 0, -1))  # for a file that had none
    return None if is_invented or counts.shape != (size,) else counts


def _subwords(holder: _Owner, notes: list[str]) -> Subwords | None:
    min_n, max_n, buckets = max(1, holder.get("min_n") or 1), holder.get("max_n") or 0, holder.get("bucket")
    if max_n < min_n or buckets == 0:
        return None
    if not holder.get("compatible_hash"):
        notes.append("Its n-grams use the faulty hash of gensim before 3.7, so unseen words get no vectors.")
        return None
    rows = holder.table("vectors_ngrams")
    if rows is None:
        raise ValueError("no n-gram rows")
    # gensim 3.7 kept only the buckets that occur, and left the others out of a mean.
    compacted = {plain(bucket): plain(row) for bucket, row in (holder.get("hash2index") or {}).items()}
    used, places = (
        np.array(sorted(compacted.items()), np.int32).T.copy() if compacted else (np.arange(len(rows), dtype="i4"),) * 2
    )
    if not compacted and len(rows) != buckets:
        raise ValueError("the n-gram rows are not one for each bucket")
    return Subwords(min_n, max_n, buckets, used, places, rows, pruned=bool(compacted))


def _settings(model: _Owner) -> dict[str, Any]:
    state = {"epochs": model.get("iter")} | model.inner("vocabulary").state | model.state
    found = {name: plain(state.get(name)) for name in f"{_SETTINGS} {_SIZES}".split()}
    return {name: value for name, value in found.items() if isinstance(value, int | float) and math.isfinite(value)}


def _build(place: Place, root: Any, codec: str, limit: int | None) -> Embeddings:
    name, model, notes = str(place), _Owner(place, "", attributes(root)), list[str]()
    holder = model.inner("wv") if model.inner("wv").state else model
    kind = root.name if isinstance(root, Inert) else type(root).__name__
    if "Poincare" in kind:
        raise FormatError(f"{name} is a Poincaré model, whose distances are not cosines. It is not read.")
    if (keys := holder.get(*_WORD_LISTS)) is None:
        raise FormatError(
            f"{name} is a pickled {kind[:100]}, which is not read. Of pickles, only gensim's Word2Vec, FastText, "
            "Doc2Vec and KeyedVectors are."
        )
    if "Doc2Vec" in kind:
        notes.append("It is a Doc2Vec model. Its word vectors were read, and not those of its documents.")
    words = [_key(name, key, codec) for key in keys[:limit]]
    subwords, stored = _subwords(holder, notes), holder.table("vectors", "syn0")
    vectors = holder.table("vectors_vocab") if stored is None else stored
    if vectors is None or not vectors.size:
        raise FormatError(f"{name} holds no vectors: it was saved before it had any words.")
    if len(vectors) != len(keys) or (subwords and not subwords.fit(vectors)):
        raise ValueError("the tables do not fit the words")
    shape, vectors = vectors.shape, vectors[:limit].copy() if limit or not vectors.flags.writeable else vectors
    if stored is None and subwords:  # from version 4, FastText does not save its composed vectors
        subwords.compose_in_place([word or "" for word in words], vectors)
    elif stored is None and notes:
        raise ValueError("no composed vectors")
    owner = model.inner("trainables") if "trainables" in model.state else model
    outputs = None if limit else owner.table("syn1neg", needed=False)
    tables = Tables(vectors, outputs if outputs is not None and outputs.shape == shape else None, subwords=subwords)
    counts = _counts(holder, len(keys))
    return assemble(name, words, tables, None if counts is None else counts[:limit], _settings(model), notes)


def read(place: Place, stream: Stream, codec: str, limit: int | None) -> Embeddings:
    data = b"".join(stream.chunks())
    try:
        return _build(place, pickles.parse(data), codec, limit)
    except EOFError:
        raise stream.cut_off("its pickle does not end") from None
    except pickles.DAMAGE as error:
        if b"joblib.numpy_pickle" in data:
            raise FormatError(f"{place} was written by joblib, and is not read. Use the model's own save().") from None
        raise stream.damaged("it is a pickle, but cannot be read as a gensim model") from error
