"""Writing Parquet: a column of ids, one of vectors as lists of float32, and any further ones."""

import shutil
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._io.outputs import PathLike, replacing
from wordvane._util.extras import require_packages
from wordvane.errors import OutputError
from wordvane.formats.arrays.batches import VectorBatch, as_strings, fit_integers, scratch_file
from wordvane.text.vocabulary import Key


def require_parquet() -> None:
    """Raise unless Parquet can be written."""
    require_packages("tables", "Writing Parquet (unlike .npy and .npz)", "pyarrow")


def encode_keys(keys: Sequence[Key | None]) -> list[bytes]:
    """Return the keys as UTF-8, and nothing for a missing one. Parquet's strings can be nothing else."""
    try:
        return [(key or "").encode() for key in as_strings(keys)]
    except UnicodeEncodeError as error:
        raise OutputError(
            f"Parquet cannot hold the key {error.object!r}, which is not valid text. Write .npy or .npz, or rename it."
        ) from None


def write_parquet(path: PathLike, batches: Iterable[VectorBatch], ids_name: str) -> None:
    """Write a row group for each batch. The ids are 64-bit integers if all of them are, and else strings."""
    require_parquet()
    with replacing(path) as draft, closing(_TableWriter(draft, ids_name)) as writer:
        for batch in batches:
            writer.add(batch)


class _TableWriter:
    """A Parquet file that gains rows. It takes the ids for integers until one is not."""

    def __init__(self, draft: Path, ids_name: str) -> None:
        self._draft = draft
        self._ids_name = ids_name
        self._are_integers = True
        self._writer: Any = None

    def add(self, batch: VectorBatch) -> None:
        """Write the next rows."""
        import pyarrow

        if self._are_integers and not fit_integers(batch.ids):
            self._are_integers = False
            if self._writer:
                self._rewrite_with_strings()
        vectors = pyarrow.FixedSizeListArray.from_arrays(_as_arrow(batch.vectors), batch.vectors.shape[1])
        columns = {self._ids_name: _ids_as_arrow(batch.ids, self._are_integers), "vector": vectors}
        columns |= {name: _as_arrow(values) for name, values in batch.extras.items()}
        self._write(pyarrow.Table.from_arrays(list(columns.values()), list(columns)))

    def _write(self, table: Any) -> None:
        from pyarrow import parquet

        if self._writer is None:
            # Floats hardly repeat or compress, so looking for either would only take time.
            self._writer = parquet.ParquetWriter(
                self._draft,
                table.schema,
                use_dictionary=False,
                compression={self._ids_name: "snappy"},
                write_statistics=[self._ids_name],
            )
        self._writer.write_table(table)

    def _rewrite_with_strings(self) -> None:
        """Start the file again, with the ids that it has so far as strings. That happens once at most."""
        from pyarrow import parquet

        schema = self._writer.schema
        self.close()
        with scratch_file(self._draft) as copy:
            with self._draft.open("rb") as file:
                shutil.copyfileobj(file, copy)
            with parquet.ParquetFile(copy) as so_far:
                for group in range(so_far.num_row_groups):
                    table = so_far.read_row_group(group).cast(schema)
                    self._write(table.set_column(0, self._ids_name, table.column(0).cast("string")))

    def close(self) -> None:
        """End the file."""
        writer = self._writer
        self._writer = None
        if writer:
            writer.close()


# The arrays are made from their bytes, since `pyarrow.array` imports pandas, which takes longer than a small job.


def _bits(flags: Any) -> Any:
    """Return truth values as Arrow stores them."""
    import pyarrow

    return pyarrow.py_buffer(np.packbits(flags, bitorder="little"))


def _as_arrow(values: NDArray[Any], is_there: Any = None) -> Any:
    """Return numbers or truth values as a flat array, which is null where the bits `is_there` say so."""
    import pyarrow

    content = _bits(values) if values.dtype == bool else pyarrow.py_buffer(np.ascontiguousarray(values))
    return pyarrow.Array.from_buffers(pyarrow.from_numpy_dtype(values.dtype), values.size, [is_there, content])


def _ids_as_arrow(ids: Sequence[Key | None], as_integers: bool) -> Any:
    import pyarrow

    is_there = _bits([row_id is not None for row_id in ids]) if None in ids else None
    if as_integers:
        return _as_arrow(np.array([row_id or 0 for row_id in ids], np.int64), is_there)
    encoded = encode_keys(ids)
    starts = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [is_there, pyarrow.py_buffer(starts), pyarrow.py_buffer(b"".join(encoded))]
    return pyarrow.Array.from_buffers(pyarrow.string(), len(ids), buffers)
