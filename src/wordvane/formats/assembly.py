"""The last step of every reader: checking what another tool's file held, repairing it, and making a model of it.

Each repair leaves a note for the user. NaN and infinity cannot be repaired, and are errors.
"""

import re
from collections.abc import Iterable, Sequence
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
from wordvane.errors import FormatError, SettingsError
from wordvane.formats.stream import ByteBuffer, Stream
from wordvane.text.vocabulary import Key, Vocabulary

MAX_DIM = 1_000_000

_INVALID_BYTE = re.compile("[\udc80-\udcff]")  # as the error handler "surrogateescape" decodes one
_ROWS_PER_BLOCK = 4_096


def assemble(
    name: str,
    words: Sequence[Key | None],
    tables: Tables,
    *,
    counts: NDArray[np.int64] | None,
    settings: dict[str, Any],
    notes: list[str],
    are_others_finite: bool = False,
) -> Embeddings:
    """Return a checked and repaired model, for a reader that has whole tables.

    Args:
        name: The file's name, for errors.
        words: The key of each row, or None for a row that has none.
        tables: The tables. Their rows may be moved in place.
        counts: Each word's count, if the file has them.
        settings: Those of the other tool's training, under gensim's names.
        notes: What the reader has to tell the user. Notes of repairs are added to it.
        are_others_finite: Whether the reader has itself checked the output and n-gram rows.
    """
    _require_finite(name, words, tables.inputs)
    ngram_rows = tables.subwords.rows if tables.subwords else None
    if not are_others_finite and not all(table is None or is_finite(table) for table in (tables.outputs, ngram_rows)):
        raise _not_finite_error(name, "some of its n-gram or output rows are")
    if tables.outputs is not None and _is_all_zeros(tables.outputs):  # a writer had none, and filled in zeros
        tables = replace(tables, outputs=None)
    if counts is not None and counts.min(initial=1) <= 0:
        counts = None
    data = _repair(name, words, tables, counts, notes)
    return Embeddings.from_data(data._replace(imported=settings or None), notes)


class VectorCollector:
    """Collects words and vectors as a reader finds them, so that a header's promise never decides an allocation.

    Attributes:
        stream: The file.
        dim: How many numbers each vector has.
        promised: How many vectors the header promises; None if there is no header.
        expected: How many of those are to be read, given the limit; 0 if there is no header.
        promise: The header's promise in words, for errors.
        words: Those that have been added so far.
        notes: What to tell the user. The reader may add to it.
    """

    def __init__(
        self, stream: Stream, *, dim: int, promised: int | None, limit: int | None, min_bytes_per_number: int
    ) -> None:
        if dim < 1:
            raise FormatError(f"{stream.name} has no vectors: its header gives a dimension of 0.")
        self.stream = stream
        self.dim = dim
        self.promised = promised
        self.expected = promised or 0
        if limit:
            self.expected = min(self.expected, limit)
        self.promise = f"the {promised or 0:,} vectors of {dim:,} numbers that its header promises"
        self.words: list[str] = []
        self.notes: list[str] = []
        self._limit = limit

        stream.require(self.expected * dim * min_bytes_per_number, self.promise, start=0)
        if dim > MAX_DIM:
            raise stream.damaged(f"its dimension, {dim:,}, is above the limit of {MAX_DIM:,}")
        is_promise_checked = stream.size is not None
        self._numbers = ByteBuffer(4 * dim * self.expected if is_promise_checked else 0)

    @property
    def room(self) -> int | None:
        """How many more words the limit allows; None if there is no limit."""
        return None if self._limit is None else self._limit - len(self.words)

    def add(self, words: Sequence[str], vectors: Floats) -> None:
        """Take the next words and their vectors, as far as the limit allows."""
        words = words[: self.room]
        vectors = vectors[: self.room]
        _require_finite(self.stream.name, words, vectors, first_row=len(self.words))
        self.words += words
        self._numbers.append(vectors)

    def vectors(self) -> Floats:
        """Return the vectors that have been added so far, without copying them."""
        return self._numbers.content().view(np.float32).reshape(-1, self.dim)

    def finish(self) -> Embeddings:
        """Return the repaired model, or raise if the file held fewer vectors than it promised."""
        if len(self.words) < self.expected:
            raise self.stream.cut_off(f"it ends after {len(self.words):,} of {self.promise}")
        if self.promised is not None and len(self.words) > self.promised:
            self.notes.append(f"The header promises {self.promised:,} vectors; all {len(self.words):,} were read.")
        data = _repair(self.stream.name, self.words, Tables(self.vectors()), counts=None, notes=self.notes)
        return Embeddings.from_data(data, self.notes)


def _is_all_zeros(table: Floats) -> bool:
    """Return whether a table holds nothing but zeros. Its first row mostly settles that."""
    return not table[:1].any() and not table.any()


def _not_finite_error(name: str, subject: str) -> FormatError:
    return FormatError(f"{name}: {subject} NaN or infinite. The file is damaged, or its training diverged.")


def _require_finite(name: str, words: Sequence[object], vectors: Floats, first_row: int = 0) -> None:
    """Raise an error that names the first word whose vector is not finite. `first_row` words came before these."""
    if not is_finite(vectors):
        row = int(np.isfinite(vectors).all(axis=1).argmin())
        raise _not_finite_error(name, f"the vector of {words[row]!r} (word {first_row + row + 1:,}) is")


def _repair(
    name: str, words: Sequence[Any], tables: Tables, counts: NDArray[np.int64] | None, notes: list[str]
) -> ModelData:
    """Return a model's data without the rows of repeated and missing words, and add to `notes` what was amiss."""
    invalid_words = _count_invalid(words)
    if invalid_words:
        notes.append(
            f"Words that are not valid text, and keep their bytes: {invalid_words:,}. If that is many, pass `encoding`."
        )
    try:
        # `Vocabulary` refuses repeats and None. Looking for them first would cost a tenth of a binary file's loading.
        data = ModelData(_vocabulary_of(words, tables), tables, counts)
    except SettingsError:
        data = _drop_repeats(words, tables, counts, notes)
    if not data.vocabulary.words:
        raise FormatError(f"{name} holds no vectors.")
    return data


def _count_invalid(words: Sequence[Any]) -> int:
    """Return how many words hold bytes that are not valid text."""
    with suppress(TypeError, UnicodeEncodeError):  # nearly always there are none, which this shows far sooner
        "".join(words).encode()
        return 0
    non_ascii_words = filterfalse(str.isascii, map(str, words))
    return sum(1 for word in non_ascii_words if _INVALID_BYTE.search(word))


def _vocabulary_of(words: Iterable[Key], tables: Tables) -> Vocabulary:
    """Return a vocabulary that finds its words in ordinary prose. fastText's files keep to fastText's own splitting."""
    return Vocabulary(words, None, is_imported=tables.pooling == "mean")


def _drop_repeats(
    words: Sequence[Key | None], tables: Tables, counts: NDArray[np.int64] | None, notes: list[str]
) -> ModelData:
    """Return a model's data with only the first row of each word, and without the rows that have no word."""
    first_rows: dict[Key, int] = {}
    for row, word in enumerate(words):
        if word is not None:
            first_rows.setdefault(word, row)
    rows = list(first_rows.values())

    missing = words.count(None)
    if missing:
        notes.append(f"Rows without a word were dropped: {missing:,}.")
    repeated = len(words) - len(rows) - missing
    if repeated:
        notes.append(f"Repeated words keep their first vector; rows dropped: {repeated:,}.")

    outputs = None if tables.outputs is None else _keep_rows(tables.outputs, rows)
    return ModelData(
        vocabulary=_vocabulary_of(first_rows, tables),
        tables=replace(tables, inputs=_keep_rows(tables.inputs, rows), outputs=outputs),
        counts=None if counts is None else counts[rows],
    )


def _keep_rows(table: Floats, rows: list[int]) -> Floats:
    """Return `table[rows]`, for rows in rising order. They are moved up in place, to need no memory for a copy."""
    if not table.flags.writeable:
        table = table.copy()
    for start in range(0, len(rows), _ROWS_PER_BLOCK):
        block = rows[start : start + _ROWS_PER_BLOCK]
        table[start : start + len(block)] = table[block]
    return table[: len(rows)]
