"""Writing files so that a failure loses nothing.

An output is written to a hidden draft in its folder (see `drafts.py`), and renamed once it is complete.
"""

import itertools
import os
import re
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from wordvane._io.background import in_background
from wordvane._util.machine import describe_bytes
from wordvane.errors import OutputError, OutputTakenError, SettingsError

PathLike = str | os.PathLike[str]

_FLUSH_BYTES = 1 << 24  # that a draft gains before it is flushed again
_WATCH_SECONDS = 0.005  # between two looks at its size

_protected: set[Path] = set()  # see `protect`


def as_path(path: object) -> Path:
    """Check a file's name, and expand its `~`. An empty one, as from an unset variable, is not the current folder."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in str(path):
        raise SettingsError(f"Expected the name of a file, but got {path!r:.60}.")
    return Path(os.path.expanduser(path))


def _destination(path: PathLike) -> Path:
    """Return the real path of the file that writing to `path` will replace."""
    if path == "-":
        raise OutputError("A model cannot be written to standard output. Give the name of a file.")
    return Path(os.path.realpath(as_path(path)))  # a link is written through, not replaced


@contextmanager
def _draft_beside(path: PathLike) -> Iterator[Path]:
    """Create a draft for `path`. An error of the system, here or in the block, becomes an `OutputError`."""
    from wordvane._io.drafts import new_draft  # here, since loading a model does not need its imports

    destination = _destination(path)
    try:
        if os.fspath(path).endswith(os.sep) or (destination.exists() and not destination.is_file()):
            raise OutputError(f"Cannot write {path}: it is a folder or a device. Give the name of a file.")
        if destination.exists() and not os.access(destination, os.W_OK):
            raise OutputError(f"Cannot write {path}: it is read-only. Choose another name.")
        if not destination.parent.is_dir():
            raise OutputError(f"Cannot write {path}: there is no folder {destination.parent}. Create it first.")
        with new_draft(destination) as draft:
            yield draft
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror or error}. Free space or choose another place."
        ) from error


def check_writable(path: PathLike, size: int = 0) -> None:
    """Raise now the error that writing `size` bytes to `path` would raise later."""
    import shutil

    with _draft_beside(path) as draft:
        free = shutil.disk_usage(draft.parent).free
    if size > free:
        raise OutputError(
            f"Cannot write {path}: it needs {describe_bytes(size)} and the disk has {describe_bytes(free)} free. "
            "Free space or choose another place."
        )


def protect(path: PathLike, is_protected: bool = True) -> None:
    """Say whether the next writing of `path` must spare a file that another program has put there by then.

    The command protects its outputs unless it is given --force, as another run may have the same output.
    """
    if is_protected:
        _protected.add(_destination(path))
    else:
        _protected.discard(_destination(path))


def spare_names(destination: Path) -> Iterator[Path]:
    """Yield model.wv, then model-2.wv, model-3.wv and so on. Endings stay last, as they can say what a file is."""
    yield destination
    match = re.fullmatch(r"(.+?)((?:\.[A-Za-z]\w*){0,2})", destination.name, re.DOTALL)  # as in vectors.txt.gz
    assert match
    stem, endings = match.groups()
    for number in itertools.count(2):
        yield destination.with_name(f"{stem}-{number}{endings}")


def _claim(destination: Path, create: Callable[[Path], object]) -> Path:
    """Create and return the first free spare name. `create` must raise if a name is taken, so only one run wins."""
    for name in spare_names(destination):
        with suppress(FileExistsError):
            create(name)
            break
    return name


def _claim_together(destinations: list[Path]) -> list[Path]:
    """Create and return the first spare names, one for each destination and of one number, that are all free."""
    for names in zip(*map(spare_names, destinations), strict=True):
        with suppress(FileExistsError), ExitStack() as undoing:
            for name in names:
                name.touch(exist_ok=False)
                undoing.callback(name.unlink)
            undoing.pop_all()
            break
    return list(names)


def _prepare(draft: Path, destination: Path) -> int:
    """Make a draft writable, and return its final permissions: those of the file that it replaces, or the usual."""
    template = destination if destination.exists() else draft
    mode = stat.S_IMODE(template.stat().st_mode)
    draft.chmod(mode | stat.S_IRUSR | stat.S_IWUSR)
    return mode


def _flush(draft: Path) -> None:
    """Wait until all that a draft holds so far is on the disk."""
    with draft.open("rb+") as written:
        os.fsync(written.fileno())


@contextmanager
def _flushing_as_it_grows(draft: Path) -> Iterator[None]:
    """Let the disk work while the block writes a draft, so that sealing it has little left to wait for.

    A flush that fails makes the block fail, since the system tells of lost data only once.
    """
    is_written = threading.Event()

    def watch() -> None:
        flushed_size = 0
        while not is_written.wait(_WATCH_SECONDS):
            size = draft.stat().st_size
            if size >= flushed_size + _FLUSH_BYTES:
                _flush(draft)
                flushed_size = size

    with ExitStack() as stack:
        try:
            stack.enter_context(in_background(watch))
            yield
        finally:  # also after a Ctrl-C while the thread starts
            is_written.set()


def _seal(draft: Path, mode: int) -> None:
    """Put a finished draft on the disk, and give it its permissions."""
    _flush(draft)
    draft.chmod(mode)  # a writer may have swapped in a file of its own


def _output_taken(path: PathLike, saved_as: Path) -> OutputTakenError:
    """Return the error for a result that had to go under a spare name."""
    return OutputTakenError(
        f"{path} was written by something else while this ran, and is left as it is. This result is in {saved_as}. "
        "Rename it if it is to replace the other."
    )


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Provide a draft to write, which takes the place of `path` only if the block ends well.

    Raises:
        OutputError: If it cannot be written.
        OutputTakenError: If `path` is protected and has appeared meanwhile. The draft then gets a spare name.
    """
    destination = _destination(path)
    with _draft_beside(path) as draft:
        mode = _prepare(draft, destination)
        with _flushing_as_it_grows(draft):
            yield draft
        _seal(draft, mode)
        saved_as = destination
        if destination in _protected:
            saved_as = _claim(destination, partial(Path.touch, exist_ok=False))
        draft.replace(saved_as)
    _protected.discard(destination)
    if saved_as != destination:
        raise _output_taken(path, saved_as)


@contextmanager
def replacing_both(path: PathLike, companion: PathLike) -> Iterator[tuple[Path, Path]]:
    """Do `replacing` for a file and for another that is useless without it. If one must take a spare name, both do."""
    destinations = [_destination(path), _destination(companion)]
    with _draft_beside(companion) as companion_draft, _draft_beside(path) as draft:
        drafts = (draft, companion_draft)
        modes = list(map(_prepare, drafts, destinations))
        with _flushing_as_it_grows(draft):
            yield drafts
        for written, mode in zip(drafts, modes, strict=True):
            _seal(written, mode)
        names = destinations
        if not _protected.isdisjoint(destinations):
            names = _claim_together(destinations)
        for written, name in zip(drafts, names, strict=True):
            written.replace(name)
    _protected.difference_update(destinations)
    if names != destinations:
        raise _output_taken(path, names[0])


@contextmanager
def folder_to_fill(path: PathLike) -> Iterator[Path]:
    """Provide the folder `path`, made if need be; or a new one beside it, if it was protected and is no longer free."""
    destination = _destination(path)
    is_taken = any(destination in (output, output.parent) and output.exists() for output in _protected)
    try:
        folder = _claim(destination, Path.mkdir) if is_taken else destination
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot create the folder {path}: {error.strerror}.") from error
    _protected.discard(destination)
    yield folder
    if is_taken:
        raise _output_taken(path, folder)
