"""Finding and opening the files that a user names."""

import os
import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from wordvane._io.outputs import PathLike, as_path
from wordvane.errors import InputError, MissingFileError, WordvaneError

if TYPE_CHECKING:
    from zipfile import ZipFile

STANDARD_INPUT = Path("-")
_CHUNK = 1 << 20


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in ("thumbs.db", "desktop.ini", "__macosx")


def find_files(path: PathLike) -> list[Path]:
    """The file at `path`, or those in and below a folder, in order of name, less the hidden ones."""
    path = as_path(path)
    if path == STANDARD_INPUT:
        return [path]
    if not os.path.exists(path):
        shown = str(path) if len(str(path)) < 200 else f"{str(path)[:60]}…"
        raise MissingFileError(
            f"There is no file or folder {shown!r}. Check the path; in Python, give texts in a list."
        )
    if not path.is_dir():
        return [path]

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error

    found: list[Path] = []
    visited = {os.path.realpath(path)}
    for folder, folders, names in os.walk(path, onerror=refuse, followlinks=True):
        inside = {os.path.realpath(Path(folder, name)): name for name in sorted(folders) if not _is_clutter(name)}
        folders[:] = [name for real, name in inside.items() if real not in visited]  # links can form a ring
        visited.update(inside)
        found += [Path(folder, name) for name in sorted(names) if not _is_clutter(name)]
    if not found:
        raise InputError(f"The folder {path} holds no files to read.")
    return found


@contextmanager
def reading_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (WordvaneError, MemoryError):
        raise
    except UnicodeError as error:
        raise InputError(f"Cannot read {name}: {error}. Open it with its real encoding, or pass its path.") from error
    except Exception as error:  # every decompressor has exceptions of its own
        if isinstance(error, OSError) and error.strerror:
            kind = MissingFileError if isinstance(error, FileNotFoundError) else InputError
            raise kind(f"Cannot read {name}: {error.strerror}.") from error
        raise InputError(f"Cannot unpack {name}: {error}. It may be cut off or damaged; copy it again.") from error


def read_stream(name: str, stream: Any) -> Iterator[bytes]:
    """An open file's bytes; in UTF-8, if it was opened as text."""
    with reading_errors(name):
        while chunk := stream.read(_CHUNK):
            yield chunk.encode("utf-8", "replace") if isinstance(chunk, str) else chunk


@contextmanager
def open_plain(path: Path) -> Iterator[BufferedReader]:
    """By its descriptor, so that it has no name for `decompressed` to go by."""
    is_piped = path == STANDARD_INPUT
    with reading_errors(name_of(path)):
        descriptor = os.dup(sys.stdin.fileno()) if is_piped else os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    with open(descriptor, "rb") as file:
        yield file


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def decompressed(file: IO[bytes]) -> IO[bytes]:
    """What is inside gzip, bzip2, xz or zstd; or the file itself."""
    from xopen import xopen

    return xopen(file, "rb", threads=0)


def is_zip(file: Any) -> bool:
    return bool(file.peek(4)[:4] == b"PK\x03\x04")


def members(name: str, archive: "ZipFile") -> list[str]:
    if "[Content_Types].xml" in archive.namelist() or "mimetype" in archive.namelist():
        raise InputError(f"{name} is an office document or an e-book. Save it as plain text, or a sheet as CSV.")
    return [
        member
        for member in sorted(archive.namelist())
        if not member.endswith("/") and not any(map(_is_clutter, member.split("/")))
    ]


def open_member(archive: "ZipFile", member: str) -> IO[bytes]:
    file: Any = archive.open(member)
    file.name = ""  # as in `open_plain`
    return decompressed(file)


def open_contents(path: Path) -> Generator[tuple[str, Iterator[bytes]], None, None]:
    """The name and bytes of a file, plain or compressed (gzip, bzip2, xz, zstd), or of each member of a zip file."""
    from zipfile import ZipFile

    name = name_of(path)
    with reading_errors(name), open_plain(path) as file:
        if is_zip(file):
            with ZipFile(file) as archive:
                for member in members(name, archive):
                    with open_member(archive, member) as stream:
                        yield f"{name}/{member}", read_stream(f"{name}/{member}", stream)
        else:
            with decompressed(file) as stream:
                yield name, read_stream(name, stream)
