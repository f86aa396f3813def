"""Finding and opening the files that a user names, whether they are plain, compressed or zipped."""

import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

from wordvane._io.outputs import PathLike, as_path
from wordvane.errors import InputError, MissingFileError, WordvaneError

if TYPE_CHECKING:
    from zipfile import ZipFile

STANDARD_INPUT = Path("-")
_CHUNK_BYTES = 1 << 20  # that are read at a time
_WORKBOOK_MEMBER = "xl/workbook.xml"
_COMPRESSION_MARKS = (b"\x1f\x8b", b"BZh", b"\xfd7zX", b"\x28\xb5\x2f\xfd")  # of gzip, bzip2, xz and zstd
_MARK_BYTES = 4
_SKIPPABLE_FRAME = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")  # RFC 8878, section 3.1.2


def _is_hidden(name: str) -> bool:
    """Return whether a file or folder of this name is hidden, or is one that Windows or macOS leaves behind."""
    is_lock_file = name.startswith("~$")  # Excel's, while a workbook is open
    return is_lock_file or name.startswith(".") or name.lower() in ("thumbs.db", "desktop.ini", "__macosx")


def find_files(path: PathLike) -> list[Path]:
    """Return the file at `path`; or the files in and below a folder, in order of name and without the hidden ones.

    Raises:
        InputError: If there is no such path, or the folder is unreadable or holds no files.
    """
    path = as_path(path)
    if path == STANDARD_INPUT:
        return [path]
    if not os.path.exists(path):
        name = str(path)
        if len(name) >= 200:  # it is probably a text, and no name at all
            name = f"{name[:60]}…"
        raise MissingFileError(f"There is no file or folder {name!r}. Check the path; in Python, give texts in a list.")
    if not path.is_dir():
        return [path]
    files = list(_walk(path))
    if not files:
        raise InputError(f"The folder {path} holds no files to read.")
    return files


def _walk(root: Path) -> Iterator[Path]:
    """Yield the visible files in and below a folder. Links are followed, but no folder is entered twice."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error

    visited = {os.path.realpath(root)}
    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        by_real_path = {
            os.path.realpath(Path(folder, name)): name for name in sorted(subfolders) if not _is_hidden(name)
        }
        # `os.walk` enters those that are left in this list.
        subfolders[:] = [name for real_path, name in by_real_path.items() if real_path not in visited]
        visited.update(by_real_path)
        yield from (Path(folder, name) for name in sorted(names) if not _is_hidden(name))


@contextmanager
def reading_errors(name: str) -> Iterator[None]:
    """Turn whatever goes wrong in the block, as it reads or unpacks the named file, into an `InputError`."""
    try:
        yield
    except (WordvaneError, MemoryError):
        raise
    except UnicodeError as error:
        raise InputError(f"Cannot read {name}: {error}. Open it with its real encoding, or pass its path.") from error
    except Exception as error:  # every decompressor has exceptions of its own
        if isinstance(error, OSError) and error.strerror:
            error_class = MissingFileError if isinstance(error, FileNotFoundError) else InputError
            raise error_class(f"Cannot read {name}: {error.strerror}.") from error
        raise InputError(f"Cannot unpack {name}: {error}. It may be cut off or damaged; copy it again.") from error


def read_stream(name: str, stream: Any) -> Iterator[bytes]:
    """Yield an open file's bytes, in chunks. One that was opened as text is encoded as UTF-8."""
    with reading_errors(name):
        while chunk := stream.read(_CHUNK_BYTES):
            yield chunk.encode("utf-8", "replace") if isinstance(chunk, str) else chunk


@contextmanager
def open_plain(path: Path) -> Iterator[BufferedReader]:
    """Open a file or standard input, without unpacking it.

    It is opened by its descriptor, so that it has no name and `decompressed` must go by its content.
    """
    with reading_errors(name_of(path)):
        if path == STANDARD_INPUT:
            descriptor = os.dup(sys.stdin.fileno())
        else:
            descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))  # only Windows has the second flag
    with open(descriptor, "rb") as file:
        yield file


def name_of(path: Path) -> str:
    """Return what messages call the file."""
    return "standard input" if path == STANDARD_INPUT else str(path)


def open_decompressed(file: Any) -> IO[bytes]:
    """Open what is inside gzip, bzip2, xz or zstd. Any other file is read as it is."""
    start = file.peek(_MARK_BYTES)
    # zstd may open with a frame that is to be skipped, as pzstd's files do, and xopen does not know its mark.
    is_zstd = _SKIPPABLE_FRAME.match(start)
    if len(start) >= _MARK_BYTES and not is_zstd and not start.startswith(_COMPRESSION_MARKS):
        return cast("IO[bytes]", file)  # without importing xopen, which takes longer than reading a small file
    from xopen import xopen

    return xopen(file, "rb", threads=0, format="zst" if is_zstd else None)


def is_zip(file: Any) -> bool:
    """Return whether a buffered file is a zip archive, without moving its position."""
    return begins_like_zip(file.peek(4))


def begins_like_zip(start: bytes) -> bool:
    """Return whether a file that begins with these bytes is a zip archive."""
    return start.startswith(b"PK\x03\x04")


def read_workbook(name: str, chunks: Iterable[bytes]) -> bytes:
    """Return all the bytes of a zip archive, or raise an `InputError` if it is not an .xlsx file."""
    from zipfile import ZipFile

    content = b"".join(chunks)
    with reading_errors(name), ZipFile(BytesIO(content)) as archive:
        if _WORKBOOK_MEMBER not in archive.namelist():
            list_members(name, archive)  # which has its own error for a document
            raise InputError(f"{name} is a zip archive that is open or is packed again. Unpack it, or pass its path.")
    return content


def list_members(name: str, archive: "ZipFile") -> list[str]:
    """Return the names of an archive's visible files, sorted. Documents that are zip files within are refused."""
    names = archive.namelist()
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise InputError(f"{name} is an office document or an e-book. Save it as plain text, or a sheet as CSV.")
    files = (member for member in sorted(names) if not member.endswith("/"))
    return [member for member in files if not any(map(_is_hidden, member.split("/")))]


def count_members(path: Path) -> int:
    """Return how many files a zip archive holds. Any other file, a workbook included, counts as one."""
    from zipfile import ZipFile

    if path == STANDARD_INPUT or not os.path.isfile(path):  # a pipe can be read only once
        return 1
    with reading_errors(str(path)), open_plain(path) as file:
        if not is_zip(file):
            return 1
        with ZipFile(file) as archive:
            return 1 if _WORKBOOK_MEMBER in archive.namelist() else len(list_members(str(path), archive))


def open_member(archive: "ZipFile", member: str) -> IO[bytes]:
    """Open a file in an archive, and decompress it if it is itself compressed."""
    file: Any = archive.open(member)
    file.name = ""  # so that its content decides, as in `open_plain`
    return open_decompressed(file)


def open_contents(path: Path, *, whole_workbooks: bool = False) -> Generator[tuple[str, Iterator[bytes]], None, None]:
    """Yield the name and bytes of a file, plain or compressed (gzip, bzip2, xz, zstd), or of each member of a zip.

    An .xlsx file is a zip too. With `whole_workbooks` it is yielded as it is, and else it is refused.
    """
    from zipfile import ZipFile

    name = name_of(path)
    with reading_errors(name), open_plain(path) as file:
        if is_zip(file):
            with ZipFile(file) as archive:
                if whole_workbooks and _WORKBOOK_MEMBER in archive.namelist():
                    file.seek(0)
                    yield name, read_stream(name, file)
                    return
                for member in list_members(name, archive):
                    member_name = f"{name}/{member}"
                    with open_member(archive, member) as stream:
                        yield member_name, read_stream(member_name, stream)
        else:
            with open_decompressed(file) as stream:
                yield name, read_stream(name, stream)
