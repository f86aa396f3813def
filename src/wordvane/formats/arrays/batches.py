"""What the writers take: vectors with their ids, a batch at a time, so that all need never be in memory."""

import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from numpy.typing import NDArray

from wordvane.embeddings.search import Floats
from wordvane.text.vocabulary import Key

_INT64 = range(-(2**63), 2**63)


class VectorBatch(NamedTuple):
    """Some rows of a file of vectors. A file has at least one batch, and no batch is empty.

    Attributes:
        ids: The id of each row, or None where it has none.
        vectors: Of shape (rows, dim).
        extras: Further columns, by name, with a number or a truth value for each row.
    """

    ids: Sequence[Key | None]
    vectors: Floats
    extras: Mapping[str, NDArray[Any]]


def fit_integers(ids: Sequence[Key | None]) -> bool:
    """Return whether all ids but the missing ones are integers of 64 bits."""
    types = set(map(type, ids))
    if not types <= {int, type(None)}:
        return False
    integers: Any = ids if types == {int} else [row_id or 0 for row_id in ids]
    return min(integers, default=0) in _INT64 and max(integers, default=0) in _INT64


def as_strings(ids: Sequence[Key | None]) -> list[str | None]:
    """Return the ids with each integer as its digits."""
    return [None if row_id is None else str(row_id) for row_id in ids]


def scratch_file(draft: Path) -> IO[bytes]:
    """Open a file without a name in a draft's folder. That must have room for the output, unlike the temporary one."""
    return tempfile.TemporaryFile(prefix=".wordvane-", dir=draft.parent)


class IdSpool:
    """Ids that wait in a file, since only the last of them settles whether they are all integers.

    Attributes:
        are_integers: Whether all so far `fit_integers`.
        has_missing: Whether some row has no id.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.are_integers = True
        self.has_missing = False
        self._has_integers = False

    def add(self, ids: Sequence[Key | None]) -> None:
        """Take the next ids."""
        self.are_integers = self.are_integers and fit_integers(ids)
        types = set(map(type, ids))
        self.has_missing = self.has_missing or type(None) in types
        self._has_integers = self._has_integers or not types <= {str, type(None)}
        self._file.write(_as_json_line(ids))

    @property
    def _are_mixed(self) -> bool:
        """Whether there are integers that have to become strings."""
        return self._has_integers and not self.are_integers

    def batches(self) -> Iterator[list[Any]]:
        """Yield them again: as strings, unless all are integers."""
        self._file.seek(0)
        batches = map(json.loads, self._file)
        return map(as_strings, batches) if self._are_mixed else batches

    def json_items(self, *, keep_types: bool) -> Iterator[bytes]:
        """Yield each of the `batches` as items of a JSON list, one on each line. `keep_types` converts no integer."""
        self._file.seek(0)
        lines = map(_as_json_line, self.batches()) if self._are_mixed and not keep_types else self._file
        return (line[1:-2].replace(b"\t", b"\n") for line in lines)


def _as_json_line(ids: Sequence[Key | None]) -> bytes:
    """Return a JSON list on one line, with a tab after each comma. JSON escapes the tabs within a string."""
    text = json.dumps(ids, ensure_ascii=False, separators=(",\t", ":"))
    return text.encode("utf-8", "backslashreplace") + b"\n"  # which writes a lone surrogate just as JSON does
