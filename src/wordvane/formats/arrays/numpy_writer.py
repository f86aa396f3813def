"""Writing .npy, with its ids in a JSON file beside it, and .npz. `numpy.load` opens both without pickle."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordvane._io.background import while_writing
from wordvane._io.outputs import PathLike, replacing, replacing_both
from wordvane.errors import OutputError
from wordvane.formats.arrays import npy
from wordvane.formats.arrays.batches import IdSpool, VectorBatch, scratch_file
from wordvane.formats.arrays.names import ids_file_name
from wordvane.formats.arrays.roles import HAS_ID, IS_INTEGER
from wordvane.formats.stream import CHUNK_BYTES


class GrowingArray:
    """A .npy file that gains rows. It holds a whole array once `finish` has put their number in its header."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.rows = 0
        self._last_rows: NDArray[Any] = np.empty(0)

    def add(self, rows: NDArray[Any]) -> None:
        """Write the next rows, which have the type and the width of those before."""
        if not self.rows:
            npy.write_header(self.file, rows.dtype, rows.shape)
        self.file.write(np.ascontiguousarray(rows).data)
        self.rows += len(rows)
        self._last_rows = rows

    def finish(self) -> None:
        """Write the header again, and leave the file at the array's first byte."""
        self.file.seek(0)
        npy.write_header(self.file, self._last_rows.dtype, (self.rows, *self._last_rows.shape[1:]))
        self.file.flush()


def write_npy(path: PathLike, batches: Iterable[VectorBatch]) -> None:
    """Write the matrix, and its ids as a JSON list with one on each line. Neither file appears until both are whole."""
    with (
        replacing_both(path, ids_file_name(os.fspath(path))) as (draft, ids_draft),
        draft.open("wb") as file,
        ids_draft.open("wb") as ids_file,
        scratch_file(draft) as spool_file,
    ):
        matrix = GrowingArray(file)
        spool = IdSpool(spool_file)
        keep_types = False
        for batch in batches:
            with while_writing(partial(matrix.add, batch.vectors), batch.vectors.nbytes):
                spool.add(batch.ids)
            keep_types = IS_INTEGER in batch.extras  # JSON needs no flags to mix strings and integers
        matrix.finish()
        _write_json_list(ids_file, spool.json_items(keep_types=keep_types))


def _write_json_list(file: IO[bytes], batches: Iterable[bytes]) -> None:
    for number, items in enumerate(batches):
        file.write(b",\n" if number else b"[\n")
        file.write(items)
    file.write(b"\n]\n")


def write_npz(path: PathLike, batches: Iterable[VectorBatch], ids_name: str) -> None:
    """Write an archive of the ids under `ids_name`, the `vectors`, and the further columns."""
    with replacing(path) as draft, ExitStack() as scratch:
        # An array's header has its length, and a member of a zip file cannot go back to it.
        arrays: dict[str, GrowingArray] = defaultdict(lambda: GrowingArray(scratch.enter_context(scratch_file(draft))))
        spool = IdSpool(scratch.enter_context(scratch_file(draft)))
        for batch in batches:
            spool.add(batch.ids)
            for name, rows in {"vectors": batch.vectors, **batch.extras}.items():
                arrays[name].add(rows)

        with ZipFile(draft, "w") as archive:
            _write_ids(archive, ids_name, spool, arrays["vectors"].rows)
            for name, array in arrays.items():
                array.finish()
                array.file.seek(0)
                with _open_member(archive, name) as member:
                    shutil.copyfileobj(array.file, member, CHUNK_BYTES)


def _open_member(archive: ZipFile, name: str) -> IO[bytes]:
    return archive.open(ZipInfo(f"{name}.npy"), "w", force_zip64=True)  # with no date, so equal runs give equal files


@contextmanager
def _open_array(archive: ZipFile, name: str, dtype: DTypeLike, length: int) -> Iterator[IO[bytes]]:
    """Open a member for the items of an array of one axis."""
    with _open_member(archive, name) as member:
        npy.write_header(member, dtype, (length,))
        yield member


def _write_ids(archive: ZipFile, name: str, spool: IdSpool, length: int) -> None:
    """Write the ids as integers, or else as strings. A missing one is an empty string, and is flagged in `has_id`."""
    are_integers = spool.are_integers and not spool.has_missing

    def strings() -> Iterator[list[str]]:
        return (["" if row_id is None else str(row_id) for row_id in ids] for ids in spool.batches())

    dtype = np.dtype(np.int64 if are_integers else f"U{max(map(_longest, strings()))}")
    step = max(1, CHUNK_BYTES // dtype.itemsize)  # each takes the room of the longest
    with _open_array(archive, name, dtype, length) as member:
        for ids in spool.batches() if are_integers else strings():
            for start in range(0, len(ids), step):
                member.write(np.array(ids[start : start + step], dtype).tobytes())
    if spool.has_missing:
        with _open_array(archive, HAS_ID, bool, length) as member:
            for ids in spool.batches():
                member.write(bytes(row_id is not None for row_id in ids))


def _longest(strings: list[str]) -> int:
    """Return the characters that an array needs for each of the strings."""
    require_npz_keys(strings)
    return max(1, *map(len, strings))


def require_npz_keys(keys: Iterable[object]) -> None:
    """Raise for a key that ends in a NUL, since NumPy pads its strings with those."""
    for key in keys:
        if isinstance(key, str) and key.endswith("\0"):
            raise OutputError(
                f"An .npz file cannot hold the key {key!r}, which ends in a NUL. Write .npy, or rename it."
            )
