"""The files of a corpus that workers read: listing them, checking that all see them, and deciding who reads which."""

import os
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from wordvane.errors import ClusterError, SettingsError
from wordvane.sources.files import find_files
from wordvane.training.engines.dask.waiting import OnWait
from wordvane.training.engines.dask.worker_group import WorkerGroup

_MIN_PART_BYTES = 1 << 24  # one task reads files of at least so many bytes together
_MAX_PARTS = 256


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
    return list(dict.fromkeys(file.resolve() for file in files))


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


def split_into_parts(files: list[Path]) -> list[list[Path]]:
    """Return the files in runs of about equal size, each of which one task reads.

    The parts do not depend on the workers, so neither does the corpus's fingerprint.
    """
    sizes = np.array(_sizes(files))
    part_bytes = max(_MIN_PART_BYTES, sizes.sum() // _MAX_PARTS)
    part_numbers = (np.cumsum(sizes) - sizes) // part_bytes
    parts = groupby(zip(part_numbers, files, strict=True), itemgetter(0))
    return [[file for _, file in part] for _, part in parts]


def assign_readers(parts: list[list[Path]], ranks: int) -> list[int]:
    """Return the rank that is to read each part: from the largest part down, the rank with the fewest bytes so far."""
    sizes = np.array([sum(_sizes(files)) for files in parts])
    readers = [0] * len(parts)
    loads = np.zeros(ranks, np.int64)
    for part in np.argsort(-sizes, kind="stable"):
        rank = int(loads.argmin())
        readers[part] = rank
        loads[rank] += sizes[part]
    return readers


def _sizes(files: list[Path]) -> list[int]:
    return [file.stat().st_size for file in files]


def _sizes_if_readable(files: list[Path]) -> list[int | None]:
    """On a worker: return the size of each file, or None for one that it cannot read."""
    return [file.stat().st_size if os.access(file, os.R_OK) else None for file in files]
