"""The container of everything that wordvane saves: a safetensors file with JSON metadata and two checksums.

The file is 8 bytes that give the header's length, the header as JSON, and the arrays' bytes. safetensors' own library
can neither write an array a block at a time nor checksum it on the way, so that is done here.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from io import BufferedIOBase
from typing import IO, Any, Literal, NamedTuple, Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64

from wordvane._io.background import in_background, write_blocks
from wordvane._io.outputs import PathLike
from wordvane._io.storage.schemas import Count
from wordvane.errors import DamagedFileError, FormatError

Arrays = dict[str, NDArray[Any]]
Meanwhile = Callable[[Arrays], None]

# The keys of the header's texts.
_METADATA = "wordvane"
_METADATA_CHECKSUM = "metadata_xxh3"
_DATA_CHECKSUM = "data_xxh3"

_DTYPES = {"U8": "u1", "I8": "i1", "I32": "<i4", "I64": "<i8", "F16": "<f2", "F32": "<f4", "F64": "<f8"}
_DTYPE_NAMES = {np.dtype(code): name for name, code in _DTYPES.items()}
_BLOCK_BYTES = 1 << 18  # a block is hashed while it is still in the processor's cache
_COMPUTED_BLOCK_BYTES = 1 << 22  # of rows that take memory only while they are written
_THREAD_BLOCK_BYTES = 1 << 28  # after each call, a thread that reads or writes waits for the GIL
_MIN_BYTES_FOR_THREAD = 1 << 24
_MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit


class RowSource(Protocol):
    """What can be written as an array: one in memory or on disk, or anything that computes its rows on demand."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, span: slice, /) -> NDArray[Any]: ...


class Entry(msgspec.Struct):
    """What the header says of one array."""

    dtype: Literal["U8", "I8", "I32", "I64", "F16", "F32", "F64"]
    shape: list[Count]
    data_offsets: tuple[Count, Count]  # of its first byte and past its last, from the end of the header


@dataclass(frozen=True)
class Header:
    """A file's header, parsed and checked."""

    metadata: dict[str, Any]
    entries: dict[str, Entry]
    data_start: int  # the position in the file at which the arrays begin
    data_checksum: str | None  # None in a file from before there were checksums


class Contents(NamedTuple):
    """All that a file holds."""

    metadata: dict[str, Any]
    arrays: Arrays


def is_container(head: bytes) -> bool:
    """Return whether a file that starts with these bytes is a safetensors file."""
    return head[8:10] == b'{"' and int.from_bytes(head[:8], "little") <= _MAX_HEADER_BYTES


def mapping_of(array: NDArray[Any]) -> "np.memmap[Any, Any] | None":
    """Return the mapping of a file in which an array's numbers lie, or None if they are in the process's own memory."""
    owner = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    return owner if isinstance(owner, np.memmap) and owner.base is not None else None


def is_mapped(array: NDArray[Any]) -> bool:
    """Return whether an array's numbers lie in a mapped file."""
    return mapping_of(array) is not None


def damaged(path: PathLike, reason: str) -> DamagedFileError:
    """Return the error for a damaged file. `reason` goes on from "The file is damaged:"."""
    return DamagedFileError(f"{path} is damaged: {reason}")


def _storage_order(dtypes: Mapping[str, np.dtype[Any]]) -> list[str]:
    """Return the arrays' names, with the widest types first, which keeps each array aligned."""
    return sorted(dtypes, key=lambda name: (-dtypes[name].itemsize, name))


def _description(name: str, entry: Entry) -> bytes:
    """Return what the data's checksum covers of an array besides its bytes."""
    return json.dumps([name, entry.dtype, entry.shape]).encode()


def _checksum_of(text: str) -> str:
    return xxh3_64(text.encode("utf-8", "surrogatepass")).hexdigest()


def _encode_header(metadata: str, entries: Mapping[str, Entry], data_checksum: str) -> bytes:
    """Return the bytes that go before the arrays. Their number is a multiple of 8, whatever the checksum."""
    texts = {_METADATA: metadata, _METADATA_CHECKSUM: _checksum_of(metadata), _DATA_CHECKSUM: data_checksum}
    header = json.dumps({"__metadata__": texts, **msgspec.to_builtins(entries)}, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    return len(header).to_bytes(8, "little") + header


def _blocks(array: RowSource, block_bytes: int) -> Iterator[NDArray[Any]]:
    """Yield the array in contiguous runs of rows, so that it need not fit in memory."""
    row_bytes = math.prod(array.shape[1:]) * array.dtype.itemsize
    rows = max(1, block_bytes // max(1, row_bytes))
    for start in range(0, array.shape[0], rows):
        yield np.ascontiguousarray(array[start : start + rows])


def write(file: IO[bytes], metadata: Mapping[str, Any], arrays: Mapping[str, RowSource]) -> None:
    """Write a container into an empty file, which must be able to seek: the header is written again at the end."""
    entries = {}
    end = 0
    for name in _storage_order({name: array.dtype for name, array in arrays.items()}):
        array = arrays[name]
        begin = end
        end += math.prod(array.shape) * array.dtype.itemsize
        shape = [int(length) for length in array.shape]
        entries[name] = Entry(_DTYPE_NAMES[array.dtype], shape, (begin, end))  # type: ignore[arg-type]

    text = json.dumps(metadata, sort_keys=True)
    checksum = xxh3_64()

    def hashed_blocks() -> Iterator[NDArray[Any]]:
        for name, entry in entries.items():
            checksum.update(_description(name, entry))
            array = arrays[name]
            is_ready = isinstance(array, np.ndarray) and array.flags.c_contiguous
            for block in _blocks(array, _THREAD_BLOCK_BYTES if is_ready else _COMPUTED_BLOCK_BYTES):
                yield block
                checksum.update(block.data)  # while it is being written

    file.write(_encode_header(text, entries, checksum.hexdigest()))  # keeps the room for the header
    write_blocks(file, hashed_blocks())
    file.seek(0)
    file.write(_encode_header(text, entries, checksum.hexdigest()))


def _require_size(path: PathLike, size: int, promised: int) -> None:
    if size < promised:
        raise DamagedFileError(f"{path} is cut off: it has {size:,} bytes of at least {promised:,}")


def _checked_metadata(path: PathLike, texts: dict[str, str]) -> dict[str, Any]:
    """Return the metadata that the header's `texts` hold. Raise if it does not match its checksum."""
    if _METADATA_CHECKSUM in texts or _DATA_CHECKSUM in texts:
        if texts.get(_METADATA_CHECKSUM) != _checksum_of(texts.get(_METADATA, "")):
            raise damaged(path, "its metadata does not match its checksum")
    elif _METADATA not in texts:
        raise FormatError(
            f"{path} is a safetensors file from another program, such as model2vec or a Transformer. "
            "Load the folder that holds it."
        )
    return msgspec.convert(json.loads(texts[_METADATA]), dict[str, Any])


def _data_size(entries: Mapping[str, Entry]) -> int:
    """Return the bytes of all arrays. They must lie end to end, so they need no more memory than the file's size."""
    size = 0
    for entry in sorted(entries.values(), key=lambda entry: entry.data_offsets):
        array_bytes = math.prod(entry.shape) * np.dtype(_DTYPES[entry.dtype]).itemsize
        if entry.data_offsets != (size, size + array_bytes):
            raise ValueError("offsets and shapes disagree")
        np.broadcast_to(0, entry.shape)  # raises for a shape that NumPy cannot have, even if it is empty
        size += array_bytes
    return size


def read_header(path: PathLike, file: BufferedIOBase) -> Header:
    """Read the header of a file that `is_container`. `path` names it in errors."""
    size = file.seek(0, 2)
    file.seek(0)
    header_bytes = int.from_bytes(file.read(8), "little")
    data_start = 8 + header_bytes
    _require_size(path, size, data_start)
    try:
        header = json.loads(file.read(header_bytes))
        texts = msgspec.convert(header.pop("__metadata__", {}), dict[str, str])
        metadata = _checked_metadata(path, texts)
        entries = msgspec.convert(header, dict[str, Entry])
        data_size = _data_size(entries)
    except (ValueError, KeyError, RecursionError, msgspec.ValidationError) as error:
        raise damaged(path, "its header cannot be read") from error
    _require_size(path, size, data_start + data_size)
    return Header(metadata, entries, data_start, texts.get(_DATA_CHECKSUM))


def read_arrays(
    path: PathLike, file: BufferedIOBase, header: Header, mmap: bool, meanwhile: Meanwhile | None = None
) -> Arrays:
    """Read the arrays into memory, or map them from the file, as read-only. Raise if their checksum is wrong.

    While a large file is read and verified, `meanwhile` is called with its arrays of bytes, which are not yet verified.
    """
    dtypes = {name: np.dtype(_DTYPES[entry.dtype]) for name, entry in header.entries.items()}
    spans = {name: slice(*header.entries[name].data_offsets) for name in _storage_order(dtypes)}
    if mmap:
        data = np.asarray(np.memmap(file, np.uint8, "r"))[header.data_start :]
        contents = {name: data[span] for name, span in spans.items()}
    else:
        contents = {name: np.empty(span.stop - span.start, np.uint8) for name, span in spans.items()}
    unread = set() if mmap else set(spans)

    def read_blocks(name: str, block_bytes: int) -> Iterator[NDArray[np.uint8]]:
        """Yield an array's bytes: a block at a time as they are read, or whole if they are there already."""
        if name not in unread:
            yield contents[name]
            return
        unread.remove(name)
        file.seek(header.data_start + spans[name].start)
        for block in _blocks(contents[name], block_bytes):
            if file.readinto(block.data) < len(block):
                raise damaged(path, "it became shorter while it was read")
            yield block

    checksum = xxh3_64()

    def read_and_hash(block_bytes: int) -> None:
        for name in spans:
            checksum.update(_description(name, header.entries[name]))
            for block in read_blocks(name, block_bytes):
                checksum.update(block.data)

    if meanwhile and sum(content.size for content in contents.values()) >= _MIN_BYTES_FOR_THREAD:
        byte_arrays = {name: contents[name] for name in spans if dtypes[name] == np.uint8}
        for name in byte_arrays:
            list(read_blocks(name, _THREAD_BLOCK_BYTES))
        with in_background(partial(read_and_hash, _THREAD_BLOCK_BYTES)):
            meanwhile(byte_arrays)
    else:
        read_and_hash(_BLOCK_BYTES)
    if header.data_checksum not in (None, checksum.hexdigest()):
        raise damaged(path, "its data does not match its checksum")

    arrays = {}
    for name, content in contents.items():
        content.flags.writeable = False
        arrays[name] = content.view(dtypes[name]).reshape(header.entries[name].shape)
    return arrays
