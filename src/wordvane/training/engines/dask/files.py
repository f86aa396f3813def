"""The files of a corpus that workers read: listing them, checking that all see them, and deciding who reads which."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from wordvane.errors import ClusterError, SettingsError
from wordvane.sources.file_ranges import FileRange, split_file
from wordvane.sources.files import find_files
from wordvane.sources.passages import PassageReader
from wordvane.training.core.plan import ceil_div
from wordvane.training.engines.dask.waiting import OnWait
from wordvane.training.engines.dask.worker_group import WorkerGroup

Part = list[Path] | list[FileRange]  # what one task reads: some whole files, or one range of a large file

_MIN_PART_BYTES = 1 << 24  # about so many are read by one task
_MAX_PARTS = 256  # beyond about so many, the parts grow


def list_files(source: Any) -> list[Path]:
    """Return the absolute path of each of the source's files, once. Raise `SettingsError` if it is not files."""
    if isinstance(source, str | os.PathLike):
        paths = [source]
    elif isinstance(source, list | tuple) and all(isinstance(path, os.PathLike) for path in source):
        paths = list(source)
    else:
        raise SettingsError("Workers read the corpus themselves, so it must be a file, a folder, or a list of Paths.")

    files = [file for path in paths for file in find_files(path)]
    for file in files:
        if not file.is_file():  # such as a pipe
            raise SettingsError(f"Workers read the corpus themselves, and cannot read {file}. Save it to a file.")
    first_names: dict[object, Path] = {}
    for file in map(Path.resolve, files):
        status = file.stat()
        identity = (status.st_dev, status.st_ino) if status.st_ino else file  # some file systems have no inodes
        first_names.setdefault(identity, file)
    return list(first_names.values())


def require_visible(group: WorkerGroup, files: list[Path], on_wait: OnWait) -> None:
    """Raise `ClusterError` unless every worker can open the files, and finds them as large as they are here."""
    our_sizes = _sizes(files)
    tasks = [group.submit(rank, _sizes_if_readable, files) for rank in group.ranks]
    for rank, their_sizes in enumerate(group.gather(tasks, on_wait)):
        for file, our_size, their_size in zip(files, our_sizes, their_sizes, strict=True):
            if their_size is None:
                raise unseen_file(group.address(rank), "cannot open", file)
            if their_size != our_size:
                raise unseen_file(group.address(rank), "sees a file of another size at", file)


def unseen_file(address: str, problem: str, file: Path) -> ClusterError:
    """Return the error for a worker that does not see a file as the client does. `problem` comes before its name."""
    return ClusterError(
        f"The worker {address} {problem} {file}. Put the corpus where every machine finds it by the same path."
    )


def split_into_parts(files: list[Path], reader: PassageReader) -> list[Part]:
    """Return the files in parts of about equal size, in order. Small files share a part, and large ones are cut.

    The parts do not depend on the workers, so neither does the corpus's fingerprint.
    """
    sizes = _sizes(files)
    part_bytes = max(_MIN_PART_BYTES, sum(sizes) // _MAX_PARTS)
    parts: list[Part] = []
    whole_files: list[Path] = []  # the part that is being filled
    room = 0  # the bytes that it still takes
    for file, size in zip(files, sizes, strict=True):
        pieces = split_file(file, ceil_div(size, part_bytes), reader.opener, reader.unit)
        ranges = [piece for piece in pieces if isinstance(piece, FileRange)]
        if ranges:
            parts += [[file_range] for file_range in ranges]
            room = 0
            continue
        if room <= 0:
            whole_files = []
            parts.append(whole_files)
            room = part_bytes
        whole_files.append(file)
        room -= size
    return parts


def paths_in(part: Part) -> list[Path]:
    """Return the files that a part is read from."""
    return [piece.path if isinstance(piece, FileRange) else piece for piece in part]


def are_one_document(part: Part, later_part: Part) -> bool:
    """Return whether both parts are ranges of the same file of prose."""
    piece = part[0]
    return isinstance(piece, FileRange) and piece.is_prose and paths_in(later_part) == [piece.path]


def assign_readers(parts: list[Part], ranks: int) -> list[int]:
    """Return the rank that is to read each part: from the largest part down, the rank with the fewest bytes so far."""
    sizes = np.array([sum(map(_size_of_piece, part)) for part in parts])
    readers = [0] * len(parts)
    loads = np.zeros(ranks, np.int64)
    for part in np.argsort(-sizes, kind="stable"):
        rank = int(loads.argmin())
        readers[part] = rank
        loads[rank] += sizes[part]
    return readers


def _size_of_piece(piece: Path | FileRange) -> int:
    return piece.stop - piece.start if isinstance(piece, FileRange) else piece.stat().st_size


def _sizes(files: list[Path]) -> list[int]:
    return [file.stat().st_size for file in files]


def _sizes_if_readable(files: list[Path]) -> list[int | None]:
    """On a worker: return the size of each file, or None for one that it cannot read."""
    return [file.stat().st_size if os.access(file, os.R_OK) else None for file in files]
