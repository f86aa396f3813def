"""Writing a model, or a stream of vectors with their ids, in the format that is asked for."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from wordvane._io.endings import COMPRESSED, ending_of
from wordvane._io.outputs import PathLike, as_path
from wordvane._util.limits import Format
from wordvane.embeddings import native
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.tables import Tables
from wordvane.errors import OutputError, SettingsError
from wordvane.formats.arrays import numpy_writer, parquet_writer
from wordvane.formats.arrays.batches import VectorBatch, fit_integers, scratch_file
from wordvane.formats.arrays.roles import IS_INTEGER
from wordvane.text.vocabulary import Key, Vocabulary

_ROWS_PER_BATCH = 32_768


def require_writable(path: PathLike, format: Format, keys: Sequence[Key] = ()) -> None:
    """Raise now what writing .npy, .npz or Parquet would raise later, for its name, its keys or a missing package."""
    if ending_of(path) in COMPRESSED:
        raise SettingsError(
            f"Cannot write {path}: the ending {ending_of(path)} promises compression, but {format} is written without, "
            f"so that other programs can open it. End the name in .{format}."
        )
    if format == "parquet":
        parquet_writer.require_parquet()
        parquet_writer.encode_keys(keys)
    elif format == "npz":
        numpy_writer.require_npz_keys(keys)


def write_model(model: Embeddings, path: PathLike, format: Format) -> None:
    """Write a model's words and the vectors that it answers from."""
    write_batches(path, format, _batches_of(model), "word")


def _batches_of(model: Embeddings) -> Iterator[VectorBatch]:
    needs_flags = int in set(map(type, model.words)) and not fit_integers(model.words)
    for start in range(0, len(model), _ROWS_PER_BATCH):
        span = slice(start, start + _ROWS_PER_BATCH)
        words = list(model.words[span])
        extras = {IS_INTEGER: np.array([isinstance(word, int) for word in words])} if needs_flags else {}
        yield VectorBatch(words, model.vectors[span], extras)


def write_batches(path: PathLike, format: Format, batches: Iterable[VectorBatch], key_name: str) -> None:
    """Write .npy, .npz, Parquet or wordvane's own file. `key_name` is what a row's key is called, in the singular."""
    match format:
        case "npy":
            numpy_writer.write_npy(path, batches)
        case "npz":
            numpy_writer.write_npz(path, batches, f"{key_name}s")
        case "parquet":
            parquet_writer.write_parquet(path, batches, key_name)
        case _:
            _write_native(path, batches)


def _write_native(path: PathLike, batches: Iterable[VectorBatch]) -> None:
    """Write a model whose keys are the ids. They are held in memory, while the vectors wait on disk."""
    keys: dict[Key, None] = {}
    with scratch_file(as_path(path).resolve()) as file:
        matrix = numpy_writer.GrowingArray(file)
        for batch in batches:
            _add_keys(keys, batch.ids, path)
            matrix.add(batch.vectors)
        matrix.finish()
        vectors = np.asarray(np.memmap(file, np.float32, "r", file.tell(), (matrix.rows, batch.vectors.shape[1])))
        words: list[Key] = list(keys)
        if not fit_integers(words):
            keys = {}
            _add_keys(keys, list(map(str, words)), path)
        native.write(path, native.ModelData(Vocabulary(keys, None), Tables(vectors)))


def _add_keys(keys: dict[Key, None], ids: Sequence[Key | None], path: PathLike) -> None:
    """Add the next ids, or raise at one that is missing or is there already."""
    for row_id in ids:
        if row_id is None or row_id in keys:
            problem = "has no id" if row_id is None else f"repeats the id {row_id!r}"
            raise OutputError(
                f"Cannot write {path}: text {len(keys) + 1:,} {problem}, and a model needs a key of its own for each "
                "vector. Write .parquet, .npy or .npz, which keep every row; or take the ids from another column."
            )
        keys[row_id] = None
