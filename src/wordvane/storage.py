"""The container of everything that wordvane saves: a safetensors file with one entry of JSON metadata."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.errors import FormatError, InputError
from wordvane.outputs import PathLike, as_path, replacing
from wordvane.spill import SpillingArray

Contents = tuple[dict[str, Any], dict[str, NDArray[Any]]]  # the facts and the arrays

_KEY = "wordvane"
_DTYPES = {"U8": "u1", "I8": "i1", "I32": "<i4", "I64": "<i8", "F16": "<f2", "F32": "<f4", "F64": "<f8"}
_NAMES = {np.dtype(code): name for name, code in _DTYPES.items()}
_USES = {
    "co-occurrences": " Query it with wordvane cooccur.",
    "tagger": " Use it with wordvane tag.",
    "senses": " Use it with wordvane senses.",
    "atoms": " Use it with wordvane senses.",
    "transformer": " Use it with wordvane contextual.",
    "stability": " Use it with wordvane stability.",
    "checkpoint": " Go on from it by giving its command again with --resume.",
    "transformer checkpoint": " Go on from it with wordvane contextual train --resume.",
}
_BLOCK = 1 << 20  # numbers written at a time
_MAX_HEADER = 100_000_000  # safetensors' own limit


def is_container(head: bytes) -> bool:
    return head[8:10] == b'{"' and int.from_bytes(head[:8], "little") <= _MAX_HEADER


def save(
    path: PathLike,
    kind: str,
    version: int,
    facts: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any] | SpillingArray],
) -> None:
    """Arrays are written a block at a time, which safetensors' own writer cannot do, so they need not fit in memory."""
    header: dict[str, Any] = {
        "__metadata__": {_KEY: json.dumps({"kind": kind, "version": version, **facts}, sort_keys=True)}
    }
    names, end = sorted(arrays, key=lambda name: (-arrays[name].dtype.itemsize, name)), 0  # keeps each one aligned
    for name in names:
        dtype, shape = arrays[name].dtype, arrays[name].shape
        begin, end = end, end + math.prod(shape) * dtype.itemsize
        header[name] = {"dtype": _NAMES[dtype], "shape": shape, "data_offsets": (begin, end)}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        for array in map(arrays.__getitem__, names):
            step = max(1, _BLOCK // max(1, math.prod(array.shape[1:])))
            for start in range(0, len(array), step):
                file.write(np.ascontiguousarray(array[start : start + step]).data)


def kind_of(path: PathLike) -> str | None:
    """What a file of wordvane's holds. None for anything else, which its reader is left to explain."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        if (path := as_path(path)).is_file():
            with path.open("rb") as file:
                if is_container(head := file.read(10)):
                    header = json.loads(head[8:] + file.read(int.from_bytes(head[:8], "little") - 2))
                    return str(json.loads(header["__metadata__"][_KEY])["kind"])
    return None


def load(path: PathLike, kind: str, version: int) -> Contents:
    """The facts and the read-only, memory-mapped arrays of a file of this kind and at most this version."""
    return parse(path, np.asarray(np.memmap(path, np.uint8, "r")), kind, version)


def open_kind(path: PathLike, kind: str, version: int, what: str) -> Contents:
    """`load` for a file that a user names. `what` ends the sentence "It is not ..."."""
    path = as_path(path)
    try:
        with path.open("rb") as file:
            if not is_container(file.read(16)):
                raise FormatError(f"{path} is not {what}.")
        return load(path, kind, version)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def parse(path: PathLike, content: NDArray[np.uint8], kind: str, version: int) -> Contents:
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    _require_size(path, len(content), start)
    try:
        header = json.loads(content[8:start].tobytes())
        metadata = header.pop("__metadata__", {})
        if _KEY not in metadata:
            raise FormatError(
                f"{path} is a safetensors file from another program, such as model2vec or a Transformer, whose rows "
                "belong to word pieces. It is not read."
            )
        facts = json.loads(metadata[_KEY])
        if facts["kind"] != kind:
            raise FormatError(f"{path} holds {facts['kind']!r}, not {kind!r}.{_USES.get(facts['kind'], '')}")
        if facts["version"] > version:
            raise FormatError(
                f"{path} has format version {facts['version']}, which is newer than this wordvane. Upgrade it."
            )
        _require_size(path, len(content), start + max(entry["data_offsets"][1] for entry in header.values()))
        return facts, {name: _view(content[start:], entry) for name, entry in header.items()}
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError) as error:
        raise damaged(path, "its header cannot be read") from error


def damaged(path: PathLike, reason: str) -> FormatError:
    return FormatError(f"{path} is damaged: {reason}. Copy or save it again.")


def _require_size(path: PathLike, size: int, promised: int) -> None:
    if size < promised:
        raise FormatError(f"{path} is cut off: it has {size:,} bytes of at least {promised:,}. Copy or save it again.")


def _view(data: NDArray[np.uint8], entry: dict[str, Any]) -> NDArray[Any]:
    begin, end = entry["data_offsets"]
    array = data[begin:end].view(_DTYPES[entry["dtype"]])
    if begin < 0 or array.size != math.prod(entry["shape"]):
        raise ValueError("offsets and shape disagree")
    return array.reshape(entry["shape"])
