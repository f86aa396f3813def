"""`wordvane.load`."""

import copy
import io
import os
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from wordvane._io import storage
from wordvane._io.outputs import PathLike, as_path
from wordvane._util.validation import require_choice, require_whole
from wordvane.embeddings import native, shrinking
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import FormatError, InputError, SettingsError


def load(
    path: PathLike, *, encoding: str | None = None, limit: int | None = None, mmap: bool = False
) -> Embeddings | Any:
    """Open any model, by its content and whatever its name."""
    kind = _kind_of_model(as_path(path))
    if kind is storage.kinds.EMBEDDINGS:
        return load_embeddings(path, encoding=encoding, limit=limit, mmap=mmap)
    if kind.loader is None:
        raise FormatError(f"{path} holds a {kind.name}, not a model. {kind.use}")
    if encoding is not None or limit is not None:
        raise SettingsError(f"{path} holds {kind.name!r}. `encoding` and `limit` apply only to word vectors.")
    return resolve_name(kind.loader)(path, **({"mmap": mmap} if mmap else {}))


def _kind_of_model(path: Path) -> storage.kinds.Kind:
    """What is not one of wordvane's other kinds is left to the readers of word vectors, which explain what it is."""
    if os.path.isfile(path / "tokenizer_config.json"):  # a folder of Hugging Face's
        return storage.kinds.TRANSFORMER
    return storage.kinds.KINDS.get(storage.kind_of(path) or "", storage.kinds.EMBEDDINGS)


def load_embeddings(
    path: PathLike, *, encoding: str | None = None, limit: int | None = None, mmap: bool = False
) -> Embeddings:
    """Open a model of wordvane, word2vec, GloVe, fastText or gensim, by its content and whatever its name.

    Args:
        path: It may be compressed or a zip file. Of several models in one, name one: `glove.6B.zip/glove.6B.50d.txt`.
        encoding: Of the words, if they are not UTF-8 and there is no byte-order mark.
        limit: Load only so many of the first words, and only what queries use.
        mmap: Leave a native file's tables in the file, so that processes share them. It must then not be written into
            while the model is in use. Otherwise the model does not depend on its file.
    """
    require_choice("mmap", mmap, (True, False))
    path, limit = as_path(path), None if limit is None else require_whole("limit", limit, 1)
    try:
        if os.path.isfile(path):  # a pipe can be read only once
            with path.open("rb") as file:
                if storage.is_container(file.read(16)):
                    return _from_native_file(path, limit, mmap)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    model = _from_stream(path, encoding, limit)
    if mmap:
        model.notes += ("It was read into memory: only an uncompressed native file can be mapped. Save it as one.",)
    return model


def _from_native_file(path: Path, limit: int | None, mmap: bool) -> Embeddings:
    if mmap or limit is None:
        return _native(path, storage.load(path, storage.kinds.EMBEDDINGS, mmap=mmap), limit)
    # Only the part that is wanted takes memory: it is copied out of the mapped file.
    mapped = _native(path, storage.load(path, storage.kinds.EMBEDDINGS, mmap=True), limit)
    tables = copy.deepcopy(mapped.data.tables)
    return Embeddings.from_data(mapped.data._replace(tables=tables))


def _native(path: PathLike, contents: storage.Contents, limit: int | None) -> Embeddings:
    model = Embeddings.from_data(native.restored(path, contents))
    return Embeddings.from_data(shrinking.answering_part(model, limit)) if limit and limit < len(model) else model


def _from_stream(path: Path, encoding: str | None, limit: int | None) -> Embeddings:
    from wordvane.formats import fasttext_reader, gensim_reader, sniffing, word2vec_binary, word2vec_text
    from wordvane.formats.places import Place
    from wordvane.formats.stream import Stream
    from wordvane.sources.decoding import find_encoding

    def is_model(stream: Stream) -> bool:
        try:
            kind = sniffing.kind_of(stream, encoding)
        except FormatError:
            return False
        return kind != "text" or word2vec_text.opens_like_vectors(stream, encoding)

    if os.path.isdir(path):
        raise sniffing.refuse_folder(path)
    codec = find_encoding(encoding).codec_info.name
    with Place.of(path).open(is_model) as (place, stream):
        match sniffing.kind_of(stream, encoding):
            case "wordvane":
                content = io.BytesIO(b"".join(stream.chunks()))
                return _native(stream.name, storage.read(stream.name, content, storage.kinds.EMBEDDINGS), limit)
            case "fasttext":
                return fasttext_reader.read(stream, codec, limit)
            case "pickle":
                return gensim_reader.read(place, stream, codec, limit)
            case "binary":
                return word2vec_binary.read(stream, codec, limit)
            case "text":
                return word2vec_text.read(stream, encoding, limit)
