"""Reading vectors from Parquet: a column of lists or a column for each dimension, beside a column of keys."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats
from wordvane.errors import FormatError, InputError
from wordvane.formats.arrays import roles
from wordvane.formats.locations import Location
from wordvane.formats.stream import ByteBuffer, Stream
from wordvane.sources.parquet_files import open_parquet
from wordvane.text.vocabulary import Key

_ROWS_PER_BATCH = 8_192
_NUMBERED_NAME = re.compile(r"(.*?)([0-9]{1,7})")  # as 0, dim_0, V1 and column_0 are
_FLOAT_TYPES = {"halffloat": "float16", "float": "float32"}  # NumPy knows Arrow's other numbers by the same names
_UNNAMED_INDEX = "__index_level_0__"  # as pandas stores it


def read_parquet(location: Location, stream: Stream, codec: str, limit: int | None) -> Embeddings:
    """Read a table of vectors. Parquet is read from its end, so one that is piped or compressed is held in memory."""
    content = b"".join(stream.chunks()) if stream.size is None else location.path
    try:
        with open_parquet(stream.name, content) as file:
            return _VectorTable(stream.name, file, codec, limit).to_model()
    except InputError as error:
        raise FormatError(str(error)) from None


def _kind_of(arrow_type: Any) -> str:
    """Return "floats", "integers", "strings" or "other"; or for lists, "lists of" and that of their elements."""
    from pyarrow import types

    arrow_type = getattr(arrow_type, "storage_type", arrow_type)
    if types.is_dictionary(arrow_type):
        return _kind_of(arrow_type.value_type)
    if hasattr(arrow_type, "value_type"):
        return f"lists of {_kind_of(arrow_type.value_type)}"
    if types.is_floating(arrow_type):
        return "floats"
    if types.is_integer(arrow_type):
        return "integers"
    return "strings" if re.match("(large_)?(string|binary)", str(arrow_type)) else "other"


class _VectorTable:
    """An open Parquet file, of which only the first `limit` rows are read."""

    def __init__(self, name: str, file: Any, codec: str, limit: int | None) -> None:
        self._name = name
        self._file = file
        self._codec = codec
        self._limit = limit
        schema = file.schema_arrow
        self._kinds = {field.name: _kind_of(field.type) for field in schema}
        if len(self._kinds) < len(schema):
            raise FormatError(f"{name} has several columns of one name. Rename them.")

        # pandas stores its index as a column; or if that is evenly spaced, only as a range in the metadata.
        self._index_name: str | None = None
        self._index_range: range | None = None
        with suppress(KeyError, TypeError, ValueError):  # it is not pandas's, or the index has several levels
            (index,) = json.loads(schema.metadata[b"pandas"])["index_columns"]
            if isinstance(index, str):
                self._index_name = index if index in self._kinds else None
            elif len(span := range(index["start"], index["stop"], index["step"])) == file.metadata.num_rows:
                index_name = str(index["name"] or _UNNAMED_INDEX)
                if index_name not in self._kinds:
                    self._index_name = index_name
                    self._index_range = span

    def _names_of(self, kind: str) -> list[str]:
        return [name for name, its_kind in self._kinds.items() if its_kind == kind]

    def _batches(self, names: Sequence[str], limit: int | None) -> Iterator[Any]:
        """Yield the first `limit` rows of those columns, some at a time."""
        rows_left = limit or self._file.metadata.num_rows
        for batch in self._file.iter_batches(max(1, min(rows_left, _ROWS_PER_BATCH)), columns=list(names)):
            yield batch.slice(0, rows_left)
            rows_left -= len(batch)
            if rows_left <= 0:
                return

    def _read_cells(self, name: str, limit: int | None) -> list[Any]:
        return [cell for batch in self._batches([name], limit) for cell in batch.column(name).to_pylist()]

    def _read_keys(self, name: str, limit: int | None) -> list[Key | None]:
        if name == self._index_name and self._index_range is not None:
            return list(self._index_range[:limit])
        cells = self._read_cells(name, limit)
        if bytes in set(map(type, cells)):
            cells = [None if cell is None else cell.decode(self._codec, "surrogateescape") for cell in cells]
        return roles.as_keys(cells, f"The column {name!r} of {self._name}")

    def to_model(self) -> Embeddings:
        """Return the model."""
        vector_names = self._choose_vectors()
        keys_name = self._choose_keys(vector_names)
        notes = roles.describe_choice(self._kinds, keys_name, vector_names)
        keys = None if keys_name is None else self._read_keys(keys_name, self._limit)
        if keys and roles.IS_INTEGER in self._kinds and keys_name in self._names_of("strings"):
            keys = roles.with_integers(self._name, keys, self._read_cells(roles.IS_INTEGER, self._limit))

        matrix, rows_without = self._read_vectors(vector_names)
        if rows_without:
            notes.append(f"Rows without a vector were dropped: {len(rows_without):,}.")
            all_keys: Sequence[Key | None] = keys or range(len(matrix) + len(rows_without))
            keys = [key for row, key in enumerate(all_keys) if row not in rows_without]
        return roles.as_model(self._name, keys, matrix, notes, len(rows_without))

    def _choose_vectors(self) -> list[str]:
        """Return the column of lists that holds the vectors, or else the column of each dimension."""
        lists = self._names_of("lists of floats") or list(
            filter(roles.is_vector_name, self._names_of("lists of integers"))
        )
        if lists:
            return [roles.choose_vectors(self._name, lists)]

        floats = [name for name in self._names_of("floats") if not roles.is_key_name(name)]
        series: dict[str, list[tuple[int, str]]] = defaultdict(list)  # the numbered columns, by what their names share
        for name in floats + self._names_of("integers"):
            if match := _NUMBERED_NAME.fullmatch(name):
                series[match[1]].append((int(match[2]), name))
        dimensions = [[name for _, name in sorted(columns)] for columns in series.values() if len(columns) > 1]
        if len(dimensions) > 1:
            firsts = roles.listing([names[0] for names in dimensions])
            raise FormatError(f"{self._name} has several sets of numbered columns, from {firsts}. Save only one set.")
        if dimensions:
            return dimensions[0]
        width = len(self._kinds) - (self._kinds.get(_UNNAMED_INDEX) == "integers")
        if len(floats) > 1 and width == len(floats):
            raise FormatError(
                f"{self._name} has only columns of numbers, {roles.listing(floats)}, so each may be a dimension or a "
                "word. If they are words, save the table transposed; if not, add a column of keys."
            )
        if len(floats) > 1 and width == len(floats) + 1:  # such as word, x, y and z
            return floats
        raise FormatError(
            f"{self._name} is a Parquet table without vectors: those are a column of lists of numbers, or numbered "
            f"columns. It has {roles.listing(self._kinds)}. "
            "To make a model from its text, use `wv.train` with `column`."
        )

    def _choose_keys(self, vector_names: Sequence[str]) -> str | None:
        """Return the column of keys, if any. pandas's index comes first if it has a name or strings, else last."""
        index = self._index_name
        is_index_meant = index is not None and (index != _UNNAMED_INDEX or self._kinds.get(index) == "strings")
        others = {name: kind for name, kind in self._kinds.items() if name != index and name not in vector_names}
        named = [name for name, kind in others.items() if roles.is_key_name(name) and not kind.startswith("lists")]
        keys_name = roles.choose_keys(
            self._name,
            named=[index] if index and is_index_meant else named,
            strings=[name for name, kind in others.items() if kind == "strings"],
            integers=[name for name, kind in others.items() if kind == "integers"],
            read_keys=self._read_keys,
        )
        is_index_default = self._index_range == range(self._file.metadata.num_rows)
        return keys_name if keys_name is not None or is_index_default else index

    def _read_vectors(self, names: Sequence[str]) -> tuple[Floats, set[int]]:
        """Return the matrix, and the rows whose list is missing or empty, which it lacks. Any other null is NaN."""
        numbers = ByteBuffer(0)
        rows_without: set[int] = set()
        dim = len(names) if len(names) > 1 else 0
        first_row = 0
        for batch in self._batches(names, self._limit):
            if len(names) > 1:
                values = np.stack([_as_floats(batch.column(name)) for name in names], axis=1)
            else:
                lengths, values = _unpack_lists(batch.column(names[0]))
                dim = dim or int(lengths[np.argmax(lengths > 0)])
                self._require_length(lengths, dim, first_row)
                rows_without.update((first_row + np.flatnonzero(lengths == 0)).tolist())
            numbers.append(values)
            first_row += len(batch)
        return numbers.content().view(np.float32).reshape(-1, dim or 1), rows_without

    def _require_length(self, lengths: Floats, dim: int, first_row: int) -> None:
        is_wrong = (lengths != dim) & (lengths > 0)
        if is_wrong.any():
            row = int(is_wrong.argmax())
            raise FormatError(
                f"{self._name}, row {first_row + row + 1:,}: expected {dim:,} numbers, found {lengths[row]:,.0f}. "
                "All vectors must be equally long."
            )


def _as_floats(numbers: Any) -> Floats:
    """Return an array of Arrow's as float32, with NaN for null."""
    if numbers.null_count or not len(numbers) or hasattr(numbers, "dictionary"):
        return roles.as_floats(numbers.to_numpy(zero_copy_only=False))
    # `to_numpy` imports pandas, which takes longer than loading most models.
    name = str(numbers.type)
    in_buffer = np.frombuffer(numbers.buffers()[1], _FLOAT_TYPES.get(name, name), numbers.offset + len(numbers))
    return roles.as_floats(in_buffer[numbers.offset :])


def _unpack_lists(lists: Any) -> tuple[Floats, Floats]:
    """Return the length of each of Arrow's lists, with 0 for a missing one; and all their numbers, end to end."""
    lists = getattr(lists, "storage", lists)
    size = getattr(lists.type, "list_size", None)
    if size and not lists.null_count:  # as wordvane writes them. The other way imports all of Arrow's functions
        numbers = lists.values.slice(size * lists.offset, size * len(lists))
        return np.full(len(lists), size, np.float32), _as_floats(numbers)
    return np.nan_to_num(_as_floats(lists.value_lengths())), _as_floats(lists.flatten())
