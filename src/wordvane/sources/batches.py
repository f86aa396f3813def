"""The forms in which documents are handed over: many at a time, so that a short one costs little."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

from numpy.typing import NDArray


class Rows(NamedTuple):
    """Where each document of a batch came from.

    Attributes:
        numbers: Its row in its table, or its place in its list, from 1. Rows that were left out count too.
        cells: Its cell in each of the columns that were to be kept.
    """

    numbers: Sequence[int]
    cells: Mapping[str, Sequence[Any]]

    def only(self, is_wanted: Sequence[Any]) -> "Rows":
        """Return the rows whose flag is true."""
        cells = {column: list(compress(values, is_wanted)) for column, values in self.cells.items()}
        return Rows(list(compress(self.numbers, is_wanted)), cells)

    def at(self, indexes: Sequence[int]) -> "Rows":
        """Return the rows at these indexes, which may repeat."""
        cells = {column: [values[index] for index in indexes] for column, values in self.cells.items()}
        return Rows([self.numbers[index] for index in indexes], cells)


class TextBatch(NamedTuple):
    """Texts, each of which is a document."""

    texts: list[str]
    rows: Rows


class TokenBatch(NamedTuple):
    """Lists of tokens, each of which is a document."""

    lists: list[list[Any]]
    rows: Rows


class IdMatrix(NamedTuple):
    """Some rows of a 2-D array of integers. Each row is a document."""

    ids: NDArray[Any]
    rows: Rows


class TextFile(NamedTuple):
    """A file of plain text, or a range of one, which is decoded as its parts are asked for. It is one document.

    Attributes:
        name: What messages call it.
        parts: Its text, cut anywhere. Lines end in a line feed.
        head: For a range, the start of the whole file, by which all of its ranges are to be judged.
        is_first: Whether it begins where the file does.
    """

    name: str
    parts: Iterable[str]
    head: str = ""
    is_first: bool = True


Batch = TextBatch | TokenBatch | IdMatrix | TextFile
Document = str | list[Any] | TextFile  # a text, a token list, or a whole file


def documents_of(batches: Iterable[Batch]) -> Iterator[Document]:
    """Yield the batches' documents, one by one."""
    for batch in batches:
        match batch:
            case TextBatch():
                yield from batch.texts
            case TokenBatch():
                yield from batch.lists
            case IdMatrix():
                yield from batch.ids.tolist()
            case TextFile():
                yield batch
