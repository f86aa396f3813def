"""Saving a file of some kind, and opening one: verified, migrated and validated."""

from collections.abc import Mapping
from contextlib import suppress
from io import BufferedIOBase
from typing import IO, Any

from wordvane._io.outputs import PathLike, as_path, replacing
from wordvane._io.storage import container
from wordvane._io.storage.container import Arrays, Contents, Header, Meanwhile, RowSource, damaged, is_container
from wordvane._io.storage.kinds import KINDS, Kind
from wordvane._io.storage.migrations import current_kind_name, migrate
from wordvane._util.machine import describe_bytes, usable_memory
from wordvane._util.validation import require_choice
from wordvane.errors import DamagedFileError, FormatError, InputError, WordvaneError

_SMALL_FILE_BYTES = 64_000_000  # a smaller file surely fits, so the machine's memory is not looked up


def save(path: PathLike, kind: Kind, metadata: Mapping[str, Any], arrays: Mapping[str, RowSource]) -> None:
    """Write the current version of that kind. The file takes the place of `path` only when it is whole."""
    with replacing(path) as draft, draft.open("wb") as file:
        write(file, kind, metadata, arrays)


def write(file: IO[bytes], kind: Kind, metadata: Mapping[str, Any], arrays: Mapping[str, RowSource]) -> None:
    """Write what `save` writes, into an empty file that is open."""
    container.write(file, {"kind": kind.name, "version": kind.version, **metadata}, arrays)


def kind_of(path: PathLike) -> str | None:
    """Return the name of the file's kind; or None if it is not wordvane's, which its reader is left to explain."""
    with suppress(OSError, WordvaneError):
        path = as_path(path)
        if path.is_file():
            with path.open("rb") as file:
                if is_container(file.read(16)):
                    return current_kind_name(str(container.read_header(path, file).metadata.get("kind")))
    return None


def load(path: PathLike, kind: Kind, *, mmap: bool = False) -> Contents:
    """Return the metadata and the read-only arrays of a file of that kind, as the current version has them.

    The arrays do not depend on the file, unless `mmap` asks for them to be mapped from it.
    """
    require_choice("mmap", mmap, (True, False))
    path = as_path(path)
    try:
        with path.open("rb") as file:
            return read(path, file, kind, mmap=mmap)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except DamagedFileError as error:
        if kind.is_checkpoint:
            raise DamagedFileError(error.problem, "Delete it to start the run again") from error
        raise


def read(
    path: PathLike, file: BufferedIOBase, kind: Kind, *, mmap: bool = False, meanwhile: Meanwhile | None = None
) -> Contents:
    """Return what `load` returns, from a file that is open at its start. `path` names it in errors.

    While a large file is read and verified, `meanwhile` is called with its arrays of bytes, which are not yet verified.
    """
    if not is_container(file.read(16)):
        raise FormatError(f"{path} is not {kind.what}.")
    header = container.read_header(path, file)
    version = _usable_version(path, header, kind)
    metadata = {name: value for name, value in header.metadata.items() if name not in ("kind", "version")}
    if mmap:
        arrays = container.read_arrays(path, file, header, mmap=True, meanwhile=meanwhile)
    else:
        arrays = _read_independent_arrays(path, file, header, meanwhile)
    contents = Contents(metadata, arrays)
    try:
        migrate(kind, version, contents)
    except (LookupError, TypeError, AttributeError) as error:
        raise damaged(path, f"its metadata is not that of format version {version}") from error
    kind.validate(path, contents)
    if header.data_checksum is None:
        from wordvane._io.storage.plausibility import require_plausible

        require_plausible(path, kind, contents)
    return contents


def _usable_version(path: PathLike, header: Header, kind: Kind) -> int:
    """Return the file's format version. Raise unless the file is of that kind, in a version that can be read."""
    name = header.metadata.get("kind")
    version = header.metadata.get("version")
    if not isinstance(name, str) or not isinstance(version, int) or version < 1:
        raise damaged(path, "it does not say what it holds")
    name = current_kind_name(name)
    if name != kind.name:
        advice = KINDS[name].use if name in KINDS else "It is damaged, or needs a newer wordvane."
        raise FormatError(f"{path} holds {name!r}, not {kind.name!r}. {advice}")
    if version != kind.version and kind.is_checkpoint:
        raise FormatError(
            f"The checkpoint {path} was written by another version of wordvane. Finish its run with that version, "
            "or delete it to start again."
        )
    if version > kind.version:
        raise FormatError(f"{path} has format version {version}, which is newer than this wordvane. Upgrade it.")
    if version >= kind.checksums_since and header.data_checksum is None:
        raise damaged(path, "its checksum is missing")
    return version


def _read_independent_arrays(
    path: PathLike, file: BufferedIOBase, header: Header, meanwhile: Meanwhile | None
) -> Arrays:
    """Return arrays that no longer need the file. If they are too large for memory, they map a copy with no name."""
    size = file.seek(0, 2)
    if size < _SMALL_FILE_BYTES or size < usable_memory() / 2:
        return container.read_arrays(path, file, header, mmap=False, meanwhile=meanwhile)
    import shutil  # here, since these imports would slow every load
    import tempfile

    from wordvane._io.spill import temporary_disk_errors

    need = f"It is too large for memory, and needs {describe_bytes(size)} unless it is loaded with mmap=True"
    with temporary_disk_errors(f"a copy of {path}", need), tempfile.TemporaryFile(prefix="wordvane-") as copy:
        file.seek(0)
        shutil.copyfileobj(file, copy)
        if copy.tell() < size:
            raise damaged(path, "it became shorter while it was read")
        return container.read_arrays(path, copy, header, mmap=True)
