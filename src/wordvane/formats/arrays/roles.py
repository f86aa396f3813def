"""Which of a file's arrays or columns holds the keys, and which the vectors. Any doubt is an error."""

import re
import warnings
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats
from wordvane.embeddings.tables import Tables
from wordvane.errors import FormatError
from wordvane.formats.assembly import MAX_DIM, assemble
from wordvane.text.vocabulary import PLAIN_KEY_TYPES, Key

IS_INTEGER = "is_integer"  # flags the keys that are integers, in a column of strings
HAS_ID = "has_id"  # flags the rows that have an id, in an array that cannot leave one out

_KEY_NAME = re.compile(
    r"(?:(?:.*_)?id|key|word|token|term|item|vocab(?:ulary)?|index|itos|index_?(?:to|2)_?(?:key|word))s?"
    r"|[词詞][语語]?|单词|单词表|[编編][号號]"
)
_QUALIFIED_ID = re.compile(r".*_ids?", re.IGNORECASE)
_VECTOR_NAME = re.compile(r"(?:(?:word_?)?(?:vector|vec|embedding|emb)|matrix|weight|syn0|向量|词向量)s?")
_COUNT_NAME = re.compile(r"(?:.*_)?(?:count|freq|frequency|frequencies|rank|length)s?|词频")
_MAX_LISTED = 8
_SAMPLE_ROWS = 10_000  # from which keys are judged, however many are to be loaded
_MIN_DISTINCT_SHARE = 0.9  # of keys that no name declares


def is_key_name(name: str) -> bool:
    """Return whether a name is a usual one for keys."""
    return bool(_KEY_NAME.fullmatch(name.strip().lower()))


def is_vector_name(name: str) -> bool:
    """Return whether a name is a usual one for vectors."""
    return bool(_VECTOR_NAME.fullmatch(name.strip().lower()))


def listing(names: Collection[str]) -> str:
    """Return the first names, in quotes."""
    shown = ", ".join(repr(name[:40]) for name in list(names)[:_MAX_LISTED])
    return f"{shown} and {len(names) - _MAX_LISTED:,} more" if len(names) > _MAX_LISTED else shown


def choose_vectors(file_name: str, names: Sequence[str]) -> str:
    """Return which of some matrices holds the vectors: the only one, or the only one with a usual name."""
    for candidates in (names, list(filter(is_vector_name, names)), [name for name in names if name[:6] == "vector"]):
        if len(candidates) == 1:
            return candidates[0]
    raise FormatError(f"{file_name} has several sets of vectors: {listing(names)}. Save it with only one of them.")


def choose_keys(
    file_name: str,
    *,
    named: Sequence[str],
    strings: Sequence[str],
    integers: Sequence[str],
    read_keys: Callable[[str, int], list[Any]],
) -> str | None:
    """Return which array or column holds the keys, or None if none can.

    Args:
        file_name: What errors call the file.
        named: Those that are called, or declared, the keys. They come first. But one such as brand_id may be the id of
            something else, and is so taken if its values often recur.
        strings: Those of strings, which come next. Values that often recur are labels, and no keys.
        integers: Those of integers, which come last, likewise.
        read_keys: Returns so many of the first keys in one of them. One that only counts the rows gives way to a rival.
    """

    def read(name: str) -> list[Any]:
        return read_keys(name, _SAMPLE_ROWS)

    candidates = [name for name in named if not _QUALIFIED_ID.fullmatch(name.strip()) or _are_distinct(read(name))]
    if not candidates:
        candidates = [name for name in strings if _are_distinct(read(name))]
    if not candidates:
        candidates = [
            name for name in integers if not _COUNT_NAME.fullmatch(name.lower()) and _are_distinct(read(name))
        ]
    if len(candidates) > 1:
        candidates = [name for name in candidates if not _counts_rows(read(name))] or candidates
    if len(candidates) > 1:
        raise FormatError(
            f"{file_name} has several sets of keys: {listing(candidates)}. "
            "Save it with only one of them, or pass them and the vectors to wordvane.Embeddings."
        )
    return candidates[0] if candidates else None


def _are_distinct(keys: list[Any]) -> bool:
    return len(set(keys)) >= _MIN_DISTINCT_SHARE * len(keys)


def _counts_rows(keys: list[Any]) -> bool:
    return any(keys == list(range(first, first + len(keys))) for first in (0, 1))


def as_keys(values: list[Any], place: str) -> list[Key | None]:
    """Return the key that each value stands for, or None for a missing one. `place` says where they are."""
    if set(map(type, values)) <= PLAIN_KEY_TYPES:
        return values
    from wordvane.sources.row_ids import as_ids  # which would slow every other load by importing the table readers

    return as_ids(values, place)


def with_integers(file_name: str, keys: list[Key | None], is_integer: Sequence[bool]) -> list[Key | None]:
    """Return the keys, with those that are flagged as integers again."""
    try:
        return [int(key) if flag and key else key for key, flag in zip(keys, is_integer, strict=True)]
    except ValueError:
        raise FormatError(f"{file_name} has an {IS_INTEGER!r} that does not fit its keys. Leave that out.") from None


def as_floats(matrix: NDArray[Any]) -> Floats:
    """Return the numbers as float32, by row. They are copied only if they are not so already."""
    with np.errstate(over="ignore", invalid="ignore"):  # what is not finite is refused later, with its word
        return np.require(matrix, np.float32, ["C_CONTIGUOUS", "ALIGNED"])


def as_model(
    file_name: str, keys: Sequence[Key | None] | None, matrix: NDArray[Any], notes: list[str], rows_dropped: int = 0
) -> Embeddings:
    """Return the checked model of a matrix. Without keys, those are the rows' numbers from 0.

    It warns if the model has fewer rows than the file, of which the reader itself left out `rows_dropped`.
    """
    if not matrix.size or matrix.shape[1] > MAX_DIM:
        raise FormatError(f"{file_name} holds no vectors: its matrix has the shape {matrix.shape}.")
    words = range(len(matrix)) if keys is None else keys
    model = assemble(file_name, words, Tables(as_floats(matrix)), counts=None, settings={}, notes=notes)
    rows = len(matrix) + rows_dropped
    if len(model) < rows:
        warnings.warn(
            f"Only {len(model):,} of {rows:,} rows of {file_name} were loaded. "
            "A row needs a vector, and a key that no earlier row has.",
            stacklevel=2,
        )
    return model


def describe_choice(names: Collection[str], keys_name: str | None, vector_names: Sequence[str]) -> list[str]:
    """Return notes on what was taken from a file with those arrays or columns, unless that is all of it."""
    notes = []
    if keys_name is None:
        notes.append("It has no keys, so they are the rows' numbers from 0.")
    used = {keys_name, *vector_names, IS_INTEGER, HAS_ID, "coverage"}
    left_out = [name for name in names if name not in used]
    if left_out:
        keys = "" if keys_name is None else f"The keys are {keys_name!r}. "
        notes.append(f"{keys}The vectors are {listing(vector_names)}. Left out: {listing(left_out)}.")
    return notes
