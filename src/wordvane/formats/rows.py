"""What the readers and writers of other tools' files share."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.search import Floats, is_finite
from wordvane.embeddings.tables import Tables
from wordvane.errors import FormatError, OutputError, SettingsError
from wordvane.formats.stream import Collector, Stream
from wordvane.text.vocabulary import Key, Vocabulary

HEADER = re.compile(r"[ \t]*([0-9]{1,18})[ \t]+([0-9]{1,18})[ \t\r]*")  # words, then dimension
MAX_DIM = 1_000_000
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_ROWS_AT_A_TIME = 4_096


def _not_finite(name: str, what: str) -> FormatError:
    return FormatError(f"{name}: {what} NaN or infinite. The file is damaged, or its training diverged.")


def _require_finite(name: str, words: Sequence[object], vectors: Floats, before: int = 0) -> None:
    if not is_finite(vectors):
        row = int(np.isfinite(vectors).all(axis=1).argmin())
        raise _not_finite(name, f"the vector of {words[row]!r} (word {before + row + 1:,}) is")


def _keep_rows(table: NDArray[Any], rows: list[int]) -> NDArray[Any]:
    """Moved together in the same memory."""
    table = table if table.flags.writeable else table.copy()
    for start in range(0, len(rows), _ROWS_AT_A_TIME):
        some = rows[start : start + _ROWS_AT_A_TIME]
        table[start : start + len(some)] = table[some]
    return table[: len(rows)]


def _without_repeats(found: Sequence[Key | None], parts: ModelData, notes: list[str]) -> ModelData:
    words, rows = [word for word in dict.fromkeys(found) if word is not None], list[int]()
    if missing := found.count(None):
        notes.append(f"Rows without a word were dropped: {missing:,}.")
    if repeated := len(found) - len(words) - missing:
        notes.append(f"Repeated words keep their first vector; rows dropped: {repeated:,}.")
    for row, word in enumerate(found):
        if len(rows) < len(words) and word == words[len(rows)]:
            rows.append(row)
    outputs = None if parts.tables.outputs is None else _keep_rows(parts.tables.outputs, rows)
    return parts._replace(
        vocabulary=Vocabulary(words, None),
        tables=replace(parts.tables, inputs=_keep_rows(parts.tables.inputs, rows), outputs=outputs),
        counts=None if parts.counts is None else parts.counts[rows],
    )


def _repaired(name: str, found: Sequence[Any], parts: ModelData, notes: list[str]) -> Embeddings:
    """A model of these words, less the repeated and the missing ones. The vocabulary in `parts` is a stand-in."""
    if raw := sum(map(bool, map(_RAW_BYTE.search, filterfalse(str.isascii, map(str, found))))):
        notes.append(f"Words that are not valid text, and keep their bytes: {raw:,}. If that is many, pass --encoding.")
    with suppress(SettingsError):  # looking for repeats first would cost a tenth of a binary file's loading
        parts = parts._replace(vocabulary=Vocabulary(found, None))
    if not parts.vocabulary.words:
        parts = _without_repeats(found, parts, notes)
    if not parts.vocabulary.words:
        raise FormatError(f"{name} holds no vectors.")
    return Embeddings.from_data(parts, notes)


def assemble(
    name: str,
    words: Sequence[Key | None],
    tables: Tables,
    counts: NDArray[np.int64] | None,
    settings: dict[str, Any],
    notes: list[str],
) -> Embeddings:
    """A checked model from the whole tables of another tool."""
    _require_finite(name, words, tables.inputs)
    others = (tables.outputs, tables.subwords.rows if tables.subwords else None)
    if not all(table is None or is_finite(table) for table in others):
        raise _not_finite(name, "some of its n-gram or output rows are")
    if tables.outputs is not None and not tables.outputs.any():
        tables = replace(tables, outputs=None)
    counts = counts if counts is not None and counts.min(initial=1) > 0 else None
    return _repaired(name, words, ModelData(Vocabulary((), None), tables, counts, imported=settings or None), notes)


class Rows:
    """Collects words and vectors as they come, so a header's promise never decides an allocation."""

    def __init__(self, stream: Stream, dim: int, promised: int | None, limit: int | None, number_size: int) -> None:
        """`number_size` is the least that a number takes in the file."""
        if dim < 1:
            raise FormatError(f"{stream.name} has no vectors: its header gives a dimension of 0.")
        self.stream, self.dim, self.promised, self.limit = stream, dim, promised, limit
        self.wanted = min(promised or 0, limit or promised or 0)
        self.promise = f"the {promised or 0:,} vectors of {dim:,} numbers that its header promises"
        stream.require(self.wanted * dim * number_size, self.promise, start=0)
        if dim > MAX_DIM:
            raise stream.damaged(f"its dimension, {dim:,}, is above the limit of {MAX_DIM:,}")
        self.words: list[str] = []
        self.notes: list[str] = []
        self._numbers = Collector(0 if stream.size is None else 4 * dim * self.wanted)

    @property
    def room(self) -> int | None:
        return self.limit and self.limit - len(self.words)

    def add(self, words: Sequence[str], vectors: Floats) -> None:
        words, vectors = words[: self.room], vectors[: self.room]
        _require_finite(self.stream.name, words, vectors, len(self.words))
        self.words += words
        self._numbers.add(vectors)

    def vectors(self) -> Floats:
        return self._numbers.whole().view(np.float32).reshape(-1, self.dim)

    def finish(self) -> Embeddings:
        if len(self.words) < self.wanted:
            raise self.stream.cut_off(f"it ends after {len(self.words):,} of {self.promise}")
        if self.promised is not None and len(self.words) > self.promised:
            self.notes.append(f"The header promises {self.promised:,} vectors; all {len(self.words):,} were read.")
        tables = Tables(self.vectors())
        return _repaired(self.stream.name, self.words, ModelData(Vocabulary((), None), tables), self.notes)


def spell_words(words: Sequence[Key], unfit: str, what: str, encoding: str = "utf-8") -> list[bytes]:
    """The keys as a format spells them, or an error if one cannot be read back: those that match `unfit`."""
    pattern = re.compile(f"{unfit}|[\ud800-\udc7f\udd00-\udfff]")  # the other surrogates stand for raw bytes
    spelt = [str(word) for word in words]
    if bad := [word for word in spelt if pattern.search(word)]:
        raise OutputError(
            f"This format cannot hold keys that are {what}, such as {bad[0]!r} ({len(bad):,} in all). "
            "Save the native file, or rename those keys."
        )
    if len(set(spelt)) < len(spelt):
        raise OutputError(
            "This format cannot tell the id 7 from the word '7', and the model has such keys. Save the native file."
        )
    return [word.encode(encoding, "surrogateescape") for word in spelt]


def spell_word2vec(words: Sequence[Key], spaces: bool = False) -> list[bytes]:
    return spell_words(words, "[\t\r\n\0]|^$|" + ("^ | $" if spaces else " "), "empty or have spaces or line ends")
