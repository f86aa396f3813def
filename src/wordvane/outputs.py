"""Writing files so that a failure loses nothing."""

import hashlib
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wordvane.errors import OutputError, SettingsError
from wordvane.machine import describe_bytes

PathLike = str | os.PathLike[str]


def as_path(path: object) -> Path:
    """An empty name, as an unset variable gives, must not come to mean the current folder."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in str(path):
        raise SettingsError(f"Expected the name of a file, but got {path!r:.60}.")
    return Path(os.path.expanduser(path))


def _destination(path: PathLike) -> Path:
    if path == "-":
        raise OutputError("A model cannot be written to standard output. Give the name of a file.")
    return Path(os.path.realpath(as_path(path)))  # a link is written through, not replaced


def _draft_prefix(destination: Path) -> str:
    return f".wordvane-{hashlib.sha256(os.fsencode(destination.name)).hexdigest()[:8]}-"


def remove_drafts(path: PathLike) -> None:
    """Those that a killed process left while it wrote `path`."""
    destination = _destination(path)
    for draft in destination.parent.glob(f"{_draft_prefix(destination)}*.part"):
        draft.unlink(missing_ok=True)


@contextmanager
def _draft_beside(path: PathLike) -> Iterator[Path]:
    """A new, empty, hidden file in the destination's folder. It is gone afterwards, unless it was renamed."""
    destination = _destination(path)
    draft = destination.parent / f"{_draft_prefix(destination)}{secrets.token_hex(6)}.part"
    try:
        if os.fspath(path).endswith(os.sep) or (destination.exists() and not destination.is_file()):
            raise OutputError(f"Cannot write {path}: it is a folder or a device. Give the name of a file.")
        if destination.exists() and not os.access(destination, os.W_OK):
            raise OutputError(f"Cannot write {path}: it is read-only. Choose another name.")
        if not destination.parent.is_dir():
            raise OutputError(f"Cannot write {path}: there is no folder {destination.parent}. Create it first.")
        draft.touch(exist_ok=False)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror or error}. Free space or choose another place."
        ) from error


def check_writable(path: PathLike, size: int = 0) -> None:
    """Raise now the error that writing `size` bytes to `path` would raise later."""
    with _draft_beside(path) as draft:
        free = shutil.disk_usage(draft.parent).free
    if size > free:
        raise OutputError(
            f"Cannot write {path}: it needs {describe_bytes(size)} and the disk has {describe_bytes(free)} free. "
            "Free space or choose another place."
        )


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only if the block ends well."""
    destination = _destination(path)
    with _draft_beside(path) as draft:
        mode = stat.S_IMODE((destination if destination.exists() else draft).stat().st_mode)
        draft.chmod(mode | stat.S_IRUSR | stat.S_IWUSR)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.chmod(mode)  # a writer may have swapped in a file of its own
        draft.replace(destination)
