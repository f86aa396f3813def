"""Many documents as one piece, so that reading them takes no step of Python's for each."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from numpy.typing import NDArray


class Rows(NamedTuple):
    """Where some documents came from. Each sequence has an entry for each document.

    Attributes:
        numbers: The number of its row in its table, or else its place among the source's documents, from 1.
        columns: Its cell in each of the columns that were kept, by the column's name.
    """

    numbers: Sequence[int] | NDArray[Any]
    columns: Mapping[str, Sequence[Any]] = MappingProxyType({})


class Texts(NamedTuple):
    """Documents that are strings."""

    texts: list[str]
    rows: Rows | None = None


class TokenLists(NamedTuple):
    """Documents that are lists of strings or integers."""

    lists: list[list[Any]]
    rows: Rows | None = None


class IntegerLists(NamedTuple):
    """Documents that are lists of integers, which lie end to end in one array."""

    values: NDArray[Any]
    lengths: NDArray[Any]  # of each document
    rows: Rows | None = None


Batch = Texts | TokenLists | IntegerLists
