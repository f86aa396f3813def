"""Reading .npy, with its keys in a file beside it, and .npz. An array of Python objects is a pickle, and is refused."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZIP_STORED, ZipFile, ZipInfo
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import FormatError
from wordvane.formats.arrays import npy, roles
from wordvane.formats.arrays.names import ids_file_name
from wordvane.formats.locations import Location
from wordvane.formats.stream import Stream
from wordvane.sources.decoding import decode
from wordvane.sources.files import is_zip, open_plain, reading_errors
from wordvane.text.vocabulary import Key

_NUMBERS = "fiu"  # NumPy's kinds of floats and integers
_LOCAL_HEADER_LAYOUT = "26x2H"  # of a zip member: it ends in the lengths of the name and the extra field, which follow
_GENSIM_TABLES = (".wv.vectors", ".vectors", ".wv.syn0", ".syn0", ".syn1neg", ".wv.vectors_ngrams", ".wv.vectors_vocab")


def read_npy(location: Location, stream: Stream, encoding: str | None, limit: int | None, mmap: bool) -> Embeddings:
    """Read a matrix. With `mmap` it is left in its file, if it is there as a model needs it."""
    header = npy.read_header(stream)
    if header.dtype.hasobject:
        raise _objects_error(f"{stream.name} is an array")
    if not _is_matrix(header):
        raise FormatError(
            f"{stream.name} is a NumPy array of {header}. Vectors are a matrix of numbers, with a row for each word."
        )
    stream.require(header.array_bytes, "its array")

    notes = []
    keys = _read_keys_beside(location, encoding, header.shape[0])
    if keys is None:
        _refuse_side_file(location)
        names = " or ".join(os.path.basename(ids_file_name(location.name, ending)) for ending in (".txt", ".json"))
        notes.append(f"It has no keys, so they are the rows' numbers from 0. To name the rows, list them in {names}.")

    is_as_needed = header.dtype == np.float32 and not header.is_fortran and header.array_bytes > 0
    if mmap and is_as_needed and stream.size is not None:
        with reading_errors(stream.name):
            matrix = np.asarray(np.memmap(location.path, header.dtype, "r", header.size, header.shape))[:limit]
    else:
        matrix = npy.read_array(stream, header, limit)
    return roles.as_model(stream.name, keys and keys[:limit], matrix, notes)


def _is_matrix(header: npy.Header) -> bool:
    return len(header.shape) == 2 and header.dtype.kind in _NUMBERS


def _objects_error(subject: str) -> FormatError:
    return FormatError(
        f"{subject} of Python objects. Those are pickled, and are not read, since that could run code. Where it was "
        "made, save it again as numpy.savez(path, words=numpy.array(words, str), vectors=numpy.stack(vectors))."
    )


def _refuse_side_file(location: Location) -> None:
    """Raise if an array is one that gensim saved beside its model, which has the words."""
    stem = location.name.removesuffix(".npy")
    for table in _GENSIM_TABLES:
        model = location.sibling(stem.removesuffix(table)) if stem.endswith(table) else None
        if model:
            raise FormatError(f"{location} is a gensim model's side file, which has no words. Load {model}.")


def _read_keys_beside(location: Location, encoding: str | None, rows: int) -> list[Key | None] | None:
    """Return the keys in the file beside a matrix, as a JSON list or one on each line; None without such a file."""
    json_file, text_file = (location.sibling(ids_file_name(location.name, ending)) for ending in (".json", ".txt"))
    if json_file and text_file:
        raise FormatError(f"{location} has two files of keys, {json_file} and {text_file}. Remove one.")
    file = json_file or text_file
    if file is None:
        return None
    with file.open() as (_, stream):
        text = "".join(decode(stream.name, stream.chunks(), None if json_file else encoding))
    keys = _parse_json_keys(stream, text) if json_file else _parse_lines(text, rows)
    if len(keys) != rows:
        raise FormatError(
            f"{file} has {len(keys):,} keys, but {location} has {rows:,} rows. "
            "They do not belong together: write both again, or remove the keys."
        )
    return keys


def _parse_json_keys(stream: Stream, text: str) -> list[Key | None]:
    try:
        keys = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise stream.damaged(f"it is not JSON ({error})") from None
    if not isinstance(keys, list):
        raise FormatError(f"{stream.name} must be a JSON list, with a key for each row.")
    return roles.as_keys(keys, stream.name)


def _parse_lines(text: str, rows: int) -> list[Key | None]:
    """Return the key on each line, or None for a blank one. Blank lines beyond the last row do not count."""
    keys: list[Key | None] = [line.strip(" \t") or None for line in text.removesuffix("\n").split("\n")]
    return keys if any(keys[rows:]) else keys[:rows]


def is_npz(path: Path) -> bool:
    """Return whether a path is a zip file of nothing but .npy files."""
    if not os.path.isfile(path):
        return False
    with open_plain(path) as file, reading_errors(str(path)):
        if not is_zip(file):
            return False
        with ZipFile(file) as archive:
            names = archive.namelist()
    return bool(names) and all(name.endswith(".npy") for name in names)


def read_npz(path: Path, codec: str, limit: int | None) -> Embeddings:
    """Read an archive of a matrix and its keys, or of one vector under each key."""
    with reading_errors(str(path)):
        archive = ZipFile(path)
    with archive:
        return _Archive(path, archive, codec, limit).to_model()


class _Archive:
    """An open .npz file, of whose arrays only the first `limit` rows are read."""

    def __init__(self, path: Path, archive: ZipFile, codec: str, limit: int | None) -> None:
        self._path = path
        self._name = str(path)
        self._archive = archive
        self._codec = codec
        self._limit = limit
        self._headers = {}
        for member in archive.namelist():
            array_name = member.removesuffix(".npy")
            with self._open(array_name) as (_, header):
                self._headers[array_name] = header

    @contextmanager
    def _open(self, array_name: str) -> Iterator[tuple[Stream, npy.Header]]:
        member_name = f"{self._name}/{array_name}.npy"
        with reading_errors(member_name):
            file = self._archive.open(f"{array_name}.npy")
        with file:
            stream = Stream(member_name, file, size=None)
            yield stream, npy.read_header(stream)

    def _read(self, array_name: str, limit: int | None) -> NDArray[Any]:
        header = self._headers[array_name]
        if header.dtype.hasobject:
            raise _objects_error(f"{self._name} has {array_name!r} as an array")
        member = self._archive.getinfo(f"{array_name}.npy")
        is_only_the_array = member.compress_type == ZIP_STORED and member.file_size == header.size + header.array_bytes
        if is_only_the_array and limit is None and not header.is_fortran:
            return self._read_stored(member, header)
        with self._open(array_name) as (stream, _):
            return npy.read_array(stream, header, limit)

    def _read_stored(self, member: ZipInfo, header: npy.Header) -> NDArray[Any]:
        """Read an array that is not compressed straight from the archive, which is twice as quick as unpacking it."""
        with open_plain(self._path) as file:
            stream = Stream(f"{self._name}/{member.filename}", file, os.fstat(file.fileno()).st_size)
            stream.skip(member.header_offset, "the arrays before it")
            name_bytes, extra_bytes = stream.unpack(_LOCAL_HEADER_LAYOUT, "its header")
            stream.skip(name_bytes + extra_bytes, "its header")
            header_checksum = crc32(stream.read(header.size))
            array = npy.read_array(stream, header)
        if crc32(array.data, header_checksum) != member.CRC:
            raise stream.damaged("it does not match its checksum")
        return array

    def _read_keys(self, array_name: str, limit: int | None) -> list[Key | None]:
        array = self._read(array_name, limit).reshape(-1)
        if array.dtype.kind == "U" and (array.view(f"{array.dtype.str[0]}u4") > 0x10FFFF).any():
            raise FormatError(f"{self._name} is damaged: {array_name!r} is not text. Copy it again.")
        keys = array.tolist()
        if array.dtype.kind == "S":
            keys = [key.decode(self._codec, "surrogateescape") for key in keys]
        return roles.as_keys(keys, f"The array {array_name!r} of {self._name}")

    def to_model(self) -> Embeddings:
        """Return the model."""
        matrices = [name for name, header in self._headers.items() if _is_matrix(header)]
        if not matrices:
            return self._model_of_single_vectors()
        of_floats = [name for name in matrices if self._headers[name].dtype.kind == "f"]
        vectors_name = roles.choose_vectors(self._name, of_floats or matrices)
        keys_name = self._choose_keys(vectors_name)

        keys = None if keys_name is None else self._read_keys(keys_name, self._limit)
        if keys and self._has_flags(roles.IS_INTEGER, vectors_name):
            keys = roles.with_integers(self._name, keys, self._read(roles.IS_INTEGER, self._limit).tolist())
        if keys and self._has_flags(roles.HAS_ID, vectors_name):
            flags = self._read(roles.HAS_ID, self._limit).tolist()
            keys = [key if has_id else None for key, has_id in zip(keys, flags, strict=True)]
        notes = roles.describe_choice(self._headers, keys_name, [vectors_name])
        return roles.as_model(self._name, keys, self._read(vectors_name, self._limit), notes)

    def _has_flags(self, array_name: str, vectors_name: str) -> bool:
        """Return whether there is an array of that name with a truth value for each vector."""
        header = self._headers.get(array_name)
        return bool(header and header.dtype.kind == "b" and header.shape == self._headers[vectors_name].shape[:1])

    def _choose_keys(self, vectors_name: str) -> str | None:
        """Return the array of keys, if any. Raise if it does not have one for each vector."""
        matrix = self._headers[vectors_name]
        rows = matrix.shape[0]
        others = {name: header for name, header in self._headers.items() if name not in (vectors_name, roles.HAS_ID)}
        fitting = {name: header.dtype.kind for name, header in others.items() if header.shape in ((rows,), (rows, 1))}
        misfits = [name for name, header in others.items() if name not in fitting and _may_be_keys(name, header)]
        has_named_misfit = any(roles.is_key_name(name) and others[name].shape for name in misfits)
        keys_name = roles.choose_keys(
            self._name,
            named=list(filter(roles.is_key_name, fitting)),
            strings=[] if has_named_misfit else [name for name, kind in fitting.items() if kind in "USO"],
            integers=[] if misfits else [name for name, kind in fitting.items() if kind in "iu"],
            read_keys=self._read_keys,
        )
        if keys_name is None and misfits:
            header = others[misfits[0]]
            if header.dtype.hasobject:
                raise _objects_error(f"{self._name} has {misfits[0]!r} as an array")
            is_turned = header.shape == matrix.shape[1:]
            raise FormatError(
                f"{self._name} has keys of shape {header.shape} in {misfits[0]!r}, but vectors of shape {matrix.shape} "
                f"in {vectors_name!r}. Save one row for each key{': transpose the matrix' if is_turned else ''}."
            )
        return keys_name

    def _model_of_single_vectors(self) -> Embeddings:
        """Return the model that `numpy.savez(path, **vector_of_word)` saved, or raise if this is no such file."""
        headers = self._headers
        pickled = [name for name, header in headers.items() if header.dtype.hasobject]
        if pickled:
            raise _objects_error(f"{self._name} has {pickled[0]!r} as an array")
        if {"data", "format", "shape"} <= headers.keys():
            raise FormatError(f"{self._name} is a sparse matrix of SciPy's, which is not read. Save its toarray().")
        shapes = {header.shape for header in headers.values()}
        are_floats = all(header.dtype.kind == "f" for header in headers.values())
        if len(headers) < 2 or len(shapes) > 1 or len(shapes.pop()) != 1 or not are_floats:
            raise FormatError(
                f"{self._name} holds no matrix of vectors, only {roles.listing(headers)}. "
                "Save it as numpy.savez(path, words=words, vectors=vectors), with a row for each word."
            )
        keys = list(headers)[: self._limit]
        return roles.as_model(self._name, keys, np.stack([self._read(key, None) for key in keys]), [])


def _may_be_keys(name: str, header: npy.Header) -> bool:
    """Return whether an array was evidently meant as keys, whatever its length."""
    return roles.is_key_name(name) or (len(header.shape) == 1 and header.dtype.kind in "USO")
