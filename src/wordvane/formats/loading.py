"""`wordvane.load`: opening any model by its content."""

import copy
import io
import os
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from wordvane._io import storage
from wordvane._io.outputs import PathLike, as_path
from wordvane._util.hints import hints_keywords
from wordvane._util.validation import require_choice, require_whole
from wordvane.embeddings import native, shrinking
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.sharing import prepare_for_forks, sharing_notes
from wordvane.errors import FormatError, InputError, SettingsError


@hints_keywords
def load(
    path: PathLike, *, encoding: str | None = None, limit: int | None = None, mmap: bool | Literal["r"] = False
) -> Embeddings | Any:
    """Open any model, of wordvane's or of another tool's, by its content and whatever its name.

    Loading never runs code from a file, not even from a pickle.

    Args:
        path: A file that wordvane saved; a file of word2vec, GloVe, fastText or gensim; vectors in .npy, .npz or
            Parquet; the folder of a static model of model2vec or sentence-transformers; or that of a Hugging Face
            Transformer. Word vectors may be compressed or in a zip file. Of several models in one, name one by its
            path: "glove.6B.zip/glove.6B.50d.txt".
        encoding: That of the words in another tool's file, if they are not UTF-8 and there is no byte-order mark.
        limit: Load only so many of the first words, and only what queries use. This is for word vectors only.
        mmap: Leave the arrays in the file, so that processes share them. That takes an uncompressed file of wordvane's
            or a .npy of float32, which must then not be written into while the model is in use. Otherwise the model
            does not depend on its file. "r", as gensim and NumPy have it, means True.

    Returns:
        An `Embeddings` for word vectors; its `notes` say what was repaired or left out. For any other model, the
        object that was saved: a `Cooccurrence`, or a model of `wordvane.tagger`, `wordvane.senses`,
        `wordvane.stability` or `wordvane.contextual`. Each of those has a `load` of its own, whose result has an exact
        type.

    Raises:
        FormatError: If the file is damaged, is not a model, or is in a format that is not read.
        InputError: If it is not there, or cannot be read.
        SettingsError: If `encoding` or `limit` is not valid, or the model is not one of word vectors.
        WordvaneError: If it needs an extra that is not installed: [static] or, for a Transformer, [neural].

    Example:
        >>> from pathlib import Path
        >>> _ = Path("vectors.txt").write_text("cat 1 0\\ndog 4 3\\ncar 0 1\\n")
        >>> wv.load("vectors.txt")["dog"]
        array([4., 3.], dtype=float32)
        >>> wv.load("corpus.wv", limit=100, mmap=True)
        <Embeddings: 100 words × 20>
        >>> type(wv.load("names.tagger")).__name__
        'Tagger'
    """
    require_choice("mmap", mmap, (True, False, "r"))
    mmap = bool(mmap)
    kind = kind_of_model(as_path(path))
    if kind is storage.kinds.EMBEDDINGS:
        return load_embeddings(path, encoding=encoding, limit=limit, mmap=mmap)
    if kind.loader is None:
        raise FormatError(f"{path} holds {kind.name!r}, which is not a model. {kind.use}")
    if encoding is not None or limit is not None:
        raise SettingsError(f"{path} holds {kind.name!r}. `encoding` and `limit` apply only to word vectors.")
    loader = resolve_name(kind.loader)
    return loader(path, mmap=mmap)


def kind_of_model(path: Path) -> storage.kinds.Kind:
    """Return which kind of model a path holds. Whatever is of no other kind goes to the readers of word vectors.

    They read other tools' files, and explain what is wrong with all else.
    """
    if os.path.isdir(path):
        from wordvane.formats.sniffing import is_transformer_folder

        if is_transformer_folder(path):
            return storage.kinds.TRANSFORMER
    name = storage.kind_of(path)
    if name in storage.kinds.KINDS:
        return storage.kinds.KINDS[name]
    return storage.kinds.EMBEDDINGS


def load_embeddings(
    path: PathLike,
    *,
    encoding: str | None = None,
    limit: int | None = None,
    mmap: bool = False,
    maps_words: bool = True,
) -> Embeddings:
    """Open word vectors as `load` does. For a model of another kind, raise an error that says what to do with it.

    One of wordvane's files is opened once, and its header is read once. A caller that is going to need all words of
    a mapped file in memory gets them sooner with `maps_words=False`.
    """
    require_choice("mmap", mmap, (True, False))
    path = as_path(path)
    if limit is not None:
        limit = require_whole("limit", limit, 1)
    try:
        if os.path.isfile(path):  # a pipe can be read only once, so it is not peeked into here
            with path.open("rb") as file:
                if storage.is_container(file.read(16)):
                    file.seek(0)
                    return _read_native_file(path, file, limit, mmap, maps_words)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    model = _read_stream(path, encoding, limit, mmap)
    if mmap:
        model.notes += sharing_notes(model.data)
    return model


def _read_native_file(
    path: Path, file: io.BufferedIOBase, limit: int | None, mmap: bool, maps_words: bool
) -> Embeddings:
    """Read an uncompressed file of wordvane's, which is open at its start."""
    if limit is not None and not mmap:
        # The wanted rows are copied out of the mapped file, so that only they take memory.
        data = native.read(path, file, mmap=True)
        if limit < len(data.vocabulary.words):
            mapped = _first_words(data, limit)
            data = mapped.data
            tables, counts, filters = copy.deepcopy((data.tables, data.counts, data.sequence_filters))
            data = data._replace(tables=tables, counts=counts, sequence_filters=filters)
            return Embeddings.from_data(data, mapped.notes)
        file.seek(0)
    model = _first_words(native.read(path, file, mmap=mmap, maps_words=maps_words), limit)
    if mmap:
        prepare_for_forks()
        model.notes += sharing_notes(model.data)
    return model


def _first_words(data: native.ModelData, limit: int | None) -> Embeddings:
    """Return the model that one of wordvane's files holds, with at most `limit` words."""
    model = Embeddings.from_data(data)
    if not limit or limit >= len(model):
        return model
    notes = []
    is_of_items = bool(data.sequence_filters)
    if is_of_items and data.tables.outputs is not None and data.tables.tree is None:
        notes.append(
            "With `limit` the output vectors are left out, so recommendations go by the cosine, and are mostly worse. "
            "To recommend only some items, load all of them and use `among`."
        )
    return Embeddings.from_data(shrinking.data_for_queries(model, limit), notes)


def _read_folder(path: Path, encoding: str | None, limit: int | None) -> Embeddings:
    """Read a static model, which is the only kind of word vectors that is a folder."""
    from wordvane.formats import sniffing, static_models

    if sniffing.is_transformer_folder(path) or not static_models.is_static_folder(path):
        raise sniffing.folder_error(path)
    if encoding is not None:
        raise SettingsError(f"{path} is a static model, whose files are UTF-8. Leave out `encoding`.")
    model = static_models.read(path)
    return model.shrink(words=limit) if limit and limit < len(model) else model


def _read_stream(path: Path, encoding: str | None, limit: int | None, mmap: bool) -> Embeddings:
    """Read anything else from front to back: another tool's file, or one of ours that is compressed or in a pipe."""
    # These imports wait until here, so that wordvane's own files load sooner. A reader waits for its format.
    from wordvane.formats import fasttext_reader, sniffing, word2vec_text
    from wordvane.formats.locations import Location
    from wordvane.sources.decoding import find_encoding

    if os.path.isdir(path):
        return _read_folder(path, encoding, limit)
    codec = find_encoding(encoding).codec_info.name
    if sniffing.is_zip_file(path):
        from wordvane.formats.arrays import numpy_reader

        if numpy_reader.is_npz(path):
            return numpy_reader.read_npz(path, codec, limit)
    is_model = partial(sniffing.is_model, encoding=encoding)
    with Location.from_path(path).open(is_model) as (location, stream):
        match sniffing.detect_format(stream, encoding):
            case "wordvane":
                file = io.BytesIO(b"".join(stream.chunks()))
                return _first_words(native.read(stream.name, file), limit)
            case "fasttext":
                return fasttext_reader.read(stream, codec, limit)
            case "pickle":
                from wordvane.formats import gensim_reader

                return gensim_reader.read(location, stream, codec, limit, mmap)
            case "npy":
                from wordvane.formats.arrays import numpy_reader

                return numpy_reader.read_npy(location, stream, encoding, limit, mmap)
            case "parquet":
                from wordvane.formats.arrays import parquet_reader

                return parquet_reader.read_parquet(location, stream, codec, limit)
            case "word2vec-binary":
                from wordvane.formats import word2vec_binary

                return word2vec_binary.read(stream, codec, limit)
            case "word2vec-text":
                return word2vec_text.read(stream, encoding, limit)
