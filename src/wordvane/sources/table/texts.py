"""A table's cells as the documents of a corpus. What a column holds is decided once, from its first cells."""

import numbers
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, Literal

from wordvane.errors import InputError
from wordvane.sources.table.base import SAMPLE_ROWS, Batch, Table
from wordvane.sources.table.cells import (
    are_mostly_texts,
    are_padded_ids,
    exact_integer,
    is_missing,
    is_sentence,
    parse_list,
    spell,
    whole_id,
)
from wordvane.sources.table.conditions import RowFilter, Where
from wordvane.sources.table.headings import Column
from wordvane.sources.table.quoting import unescape

_Kind = Literal["texts", "sentences", "tokens"]

_SAMPLE_ELEMENTS = 20_000  # of a column's lists
_SPACES_OF_A_SENTENCE = 3  # on average. Names and terms have fewer
_DUMPED_NULL = "\\N"  # as MySQL and PostgreSQL write a missing value
_EXCEL_ERRORS = {"#N/A", "#VALUE!", "#REF!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"}
_WORDS_FOR_MISSING = {
    "NA",
    "<NA>",
    "NaN",
    "NULL",
}  # as R, pandas and SQL print it. Among single words they may be words
_CUT_SHORT = re.compile(r"\[.*[\s,]\.\.\.[\s,].*\]", re.DOTALL)  # as NumPy prints a long array


def text_batches(
    table: Table,
    columns: Sequence[Column],
    *,
    keep: Sequence[Column] = (),
    where: Where | RowFilter | None = None,
    are_ids: bool = False,
) -> Iterator[Batch]:
    """Yield `Table.batches`, with each of `columns` as texts or else as token lists.

    A missing cell is an empty text or list. A list of sentences is one text, with an empty line between them. With
    `are_ids`, every list is one of tokens. The table's notes say which columns were taken for lists.

    Raises:
        InputError: As `Table.batches` does, or if a cell is neither a text nor a list, or not what its column holds.
    """
    readers = [_ColumnReader(table, column, are_ids) for column in columns or [""]]
    for batch in table.batches(columns, keep=keep, where=where):
        cells = [reader.read(cells, batch.numbers) for reader, cells in zip(readers, batch.columns, strict=True)]
        yield batch._replace(columns=cells, are_tokens=tuple(reader.kind == "tokens" for reader in readers))


def _plain(cell: Any) -> Any:
    """Return a cell as a value of Python's own, with a list for any sequence and None for a missing value."""
    if isinstance(cell, str | list):
        return cell
    if hasattr(cell, "as_py"):  # a scalar of Arrow's
        cell = cell.as_py()
    elif hasattr(cell, "tolist"):
        cell = cell.tolist()
    if isinstance(cell, Iterable) and not isinstance(cell, str | bytes | bytearray | Mapping):
        return list(cell)
    return None if is_missing(cell) else cell


def _flatten(cell: list[Any]) -> Iterator[Any]:
    """Yield the elements of a list and of the lists within it, but for missing ones."""
    for element in map(_plain, cell):
        if isinstance(element, list):
            yield from _flatten(element)
        elif element is not None:
            yield element


class _ColumnReader:
    """Turns the cells of one column into texts, or into token lists.

    Attributes:
        kind: What the column holds; None as long as all its cells have been empty.
    """

    def __init__(self, table: Table, column: Column, are_ids: bool) -> None:
        self.kind: _Kind | None = None
        self._table = table
        self._column = column
        self._are_ids = are_ids
        self._is_printed = False  # whether its lists are written as texts
        self._has_padded_ids = False
        self._missing_marks: set[str] = set()  # cells that stand for no value
        self._has_noted_marks = False
        self._is_escaped = False  # whether line ends and tabs are written with backslashes

        sample = table.sample_cells(column)  # whichever rows are chosen, and whichever part of the file is read
        if table.format in ("delimited", "sheet"):  # the other formats have a missing value of their own
            self._missing_marks = {_DUMPED_NULL, *_EXCEL_ERRORS}
            others = [cell for cell in sample if cell and cell not in self._missing_marks | _WORDS_FOR_MISSING]
            if are_mostly_texts(others):
                self._missing_marks |= _WORDS_FOR_MISSING
            sample = [cell for cell in sample if cell not in self._missing_marks]
            self._is_escaped = table.delimiter == "\t" and any(_DUMPED_NULL in row for row in table.sample)
        self._decide(sample)

    def read(self, cells: list[Any], row_numbers: Sequence[int]) -> list[Any]:
        """Return a batch's cells as texts, or as token lists."""
        if self._missing_marks and not self._missing_marks.isdisjoint(cells):
            cells = self._without_marks(cells)
        if self._is_escaped:
            cells = list(map(unescape, cells))
        if self.kind is None:
            self._decide(cells)
        if self.kind == "tokens":
            are_lists = set(map(type, cells)) == {list}
            if are_lists and set(map(type, chain.from_iterable(cells))) <= {str, int}:
                return cells
            return list(map(self._as_tokens, cells, row_numbers))
        if self._is_printed or set(map(type, cells)) != {str}:
            is_ready = () if self._is_printed else (str,)
            numbered_cells = zip(cells, row_numbers, strict=True)
            cells = [cell if type(cell) in is_ready else self._as_text(cell, number) for cell, number in numbered_cells]
        return list(map(whole_id, cells)) if self._has_padded_ids else cells

    def _without_marks(self, cells: list[str]) -> list[str]:
        """Empty the cells that stand for no value, and say so once."""
        if not self._has_noted_marks:
            mark = next(filter(self._missing_marks.__contains__, cells))
            self._table.notes.append(f"In the column {self._column!r}, cells such as {mark} were read as empty.")
            self._has_noted_marks = True
        return ["" if cell in self._missing_marks else cell for cell in cells]

    def _decide(self, cells: list[Any]) -> None:
        """Set `kind`, if some of the cells are filled."""
        filled = (cell for cell in map(_plain, cells) if cell not in (None, "", [], "[]"))
        sample = list(islice(filled, SAMPLE_ROWS))
        if not sample:
            return
        texts = [cell for cell in sample if isinstance(cell, str)]
        printed_lists = [cell for cell in map(parse_list, texts) if cell is not None]
        self._is_printed = 2 * len(printed_lists) > len(texts)
        lists = [cell for cell in sample if isinstance(cell, list)] + (printed_lists if self._is_printed else [])
        if 2 * len(lists) <= len(sample):
            self.kind = "texts"
            self._has_padded_ids = self._are_ids and are_padded_ids([texts])
            return

        elements = list(islice(_flatten(lists), _SAMPLE_ELEMENTS))
        sentences = list(filter(is_sentence, elements))
        # By length, since a few one-word replies do not make tokens of a dialogue. Nor do a few names make sentences.
        are_most = 3 * sum(map(len, sentences)) > 2 * sum(len(str(element)) for element in elements)
        are_long = sum(sentence.count(" ") for sentence in sentences) >= _SPACES_OF_A_SENTENCE * len(sentences)
        are_sentences = are_most and (are_long or 2 * len(sentences) >= len(elements)) and not self._are_ids
        self.kind = "sentences" if are_sentences else "tokens"
        if self._column != "" and not self._are_ids:
            self._table.notes.append(f"The column {self._column!r} was read as lists of {self.kind}.")

    def _as_text(self, cell: Any, row_number: int) -> str:
        cell = _plain(cell)
        if isinstance(cell, str):
            sentences = parse_list(cell) if self._is_printed else None
            if sentences is None:
                return cell
            cell = sentences
        if isinstance(cell, list):
            elements = [self._spell(element, row_number) for element in _flatten(cell)]
            # Among texts, a list of single words is one sentence, and not a sentence for each word.
            is_one_sentence = self.kind == "texts" and not any(map(is_sentence, elements))
            return (" " if is_one_sentence else "\n\n").join(elements)
        return self._spell(cell, row_number)

    def _spell(self, value: Any, row_number: int) -> str:
        if value is not None and not isinstance(value, str | numbers.Number):
            raise self._wrong_type(value, row_number)
        if (self._are_ids or self.kind == "tokens") and isinstance(value, float) and value.is_integer():
            return str(exact_integer(value))
        return spell(value)

    def _as_tokens(self, cell: Any, row_number: int) -> list[Any]:
        cell = _plain(cell)
        if cell is None or (isinstance(cell, str) and not cell.strip()):
            return []
        tokens = parse_list(cell) if isinstance(cell, str) else cell
        if not isinstance(tokens, list):
            advice = "Make it a list too, or leave the row out."
            if isinstance(cell, str) and _CUT_SHORT.fullmatch(cell):
                advice = "NumPy left out its middle. Turn the arrays into lists before saving them, or save Parquet."
            raise InputError(f"{self._place(row_number)} is {cell!r:.60}, but the others are lists of tokens. {advice}")
        if set(map(type, tokens)) <= {str}:
            return tokens
        if isinstance(cell, str):  # a text file has only strings, so that an id is spelled alike in any cell
            return [self._spell(token, row_number) for token in tokens]
        tokens = list(_flatten(tokens))
        for index, token in enumerate(tokens):
            if isinstance(token, Mapping):
                raise self._wrong_type(token, row_number)
            if isinstance(token, float) and token.is_integer():  # as pandas makes of ids beside a gap
                tokens[index] = exact_integer(token)
        return tokens

    def _place(self, row_number: int) -> str:
        return f"Row {row_number:,} of {self._table.name}"

    def _wrong_type(self, value: Any, row_number: int) -> InputError:
        path = "review.text"
        if isinstance(value, Mapping) and value and self._column != "":
            longest_key = max(value, key=lambda key: len(str(value[key])))
            path = f"{self._column}.{longest_key}"
        return InputError(
            f"{self._place(row_number)} is {value!r:.60}, of type {type(value).__name__}. Each must be a text or a "
            f"list of tokens: decode bytes, and reach into an object with a column such as {path!r}."
        )
