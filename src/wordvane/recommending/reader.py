"""A file or a table as users' histories: one for each line or row, with the user's id if a column has it.

`recommend`, `hit_rate` and their commands all read through this. Unlike training it has a model, whose items settle how
a line is split, and show a header for what it is.
"""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.finding import UNKNOWN
from wordvane.errors import InputError
from wordvane.recommending.histories import Histories, find_rows
from wordvane.sources.batches import Batch, TextBatch, TextFile, TokenBatch
from wordvane.sources.documents import Source
from wordvane.sources.file_ranges import FileRange
from wordvane.sources.items import TABLE_ENDING, LineSplitter, are_spelt_like_ids, without_preamble
from wordvane.sources.row_documents import TextConverter
from wordvane.sources.row_reader import RowBatch, RowReader
from wordvane.sources.table import DELIMITER_NAMES, Column, Table, blocks_of
from wordvane.sources.table.headings import can_be_heading, fold_heading, has_role

_HISTORY_HEADING = re.compile(r".*(histor(y|ies)|sequence|basket|session|purchase|playlist|id)s?|.*(历史|歷史|序列).*")
_REMARK_STARTS = ("# ", "sep=", "```")  # of a comment, of Excel's hint, and of a table from Markdown

# The headings of a column of ids, the more telling first.
_ID_HEADINGS = (
    r"(user|customer|visitor|member|client|reviewer)[ _-]?(id|name)?|uid",
    r"(用[户戶]|客[户戶]|会员|會員)_?(id|名|编号|編號)?",
    r"(session|order|basket|playlist)[ _-]?id|session|(会话|订单)_?(id|号)?",
    r"id|编号|編號",
)


def split_history(model: Embeddings, line: str) -> list[str]:
    """Return the items of one line, split in the way by which the model knows the most of it."""
    if line.strip() in model:
        return [line.strip()]
    return _best_split(model, line, LineSplitter.for_lines([line]).split([line])[0])


def _best_split(model: Embeddings, line: str, first_guess: list[str]) -> list[str]:
    """Return a line's items by the separator that leaves the most characters in known items. The guess wins a tie."""
    line = line.strip()
    unquoted = line[1:-1] if line.count('"') == 2 and line[0] == line[-1] == '"' else line  # a cell of CSV
    splitters = [LineSplitter(separator) for separator in DELIMITER_NAMES if separator in line]
    splits = [first_guess, [unquoted], *(splitter.split([unquoted])[0] for splitter in splitters)]
    return max(splits, key=lambda items: sum(len(item) for item in items if item in model))


def _resplit(model: Embeddings, lines: Sequence[str], guesses: list[list[str]]) -> list[list[str]]:
    """Return the lines' items. A guess, which was made from the lines alone, stands if the model knows all of it.

    Most histories may have one item, so that the lines do not show their separator. A line that is an item is that.
    """
    guessed = Histories.look_up(model, guesses)
    histories = list(guesses)
    for number in np.flatnonzero(guessed.known().lengths < guessed.lengths).tolist():
        histories[number] = _best_split(model, lines[number], guesses[number])
    whole_lines = list(map(str.strip, lines))
    for number in np.flatnonzero(find_rows(model, whole_lines) != UNKNOWN).tolist():
        histories[number] = [whole_lines[number]]
    return histories


class _CellSplitter(TextConverter):
    """Splits the cells of one column, or the strings of a list, into a model's items."""

    def __init__(self, model: Embeddings) -> None:
        super().__init__((), are_ids=True, plain=False)
        self._model = model

    def convert(self, texts: list[str]) -> list[Any]:
        """Return the items of each text."""
        return _resplit(self._model, texts, super().convert(texts))


class HistoryReader(RowReader):
    """A `RowReader` of a model's items. Without `id_column`, it takes the ids from a column headed like one of users.

    Args:
        model: The model whose items the histories have.
        is_for_scoring: No row needs an answer. So the comments that open a file are left out, strings in a list are
            lines, and it is no error if no item is known.
        id_column: The column of a table that holds the users' ids.
        **options: Those of `RowReader`.
    """

    def __init__(
        self, model: Embeddings, *, is_for_scoring: bool = False, id_column: Column | None = None, **options: Any
    ) -> None:
        super().__init__(are_ids=True, id_column=id_column, **options)
        self._model = model
        self._is_for_scoring = is_for_scoring
        self._is_id_named = id_column is not None
        self._has_users = self._is_id_named  # and not just the numbers of rows

    def read(self, source: Source) -> Iterator[RowBatch]:
        """Yield all the histories of a source, in order.

        Raises:
            InputError: If it cannot be read, is a log of events, or is files of which the model knows no item.
        """
        name = os.fspath(source) if isinstance(source, os.PathLike) else "The source"
        may_be_log = True
        users: list[Any] = []  # for as long as it may be a log
        is_any_known = False
        example = None
        for batch in super().read(source):
            if isinstance(batch.texts[0], str):
                raise InputError("Each of the histories is a list of ids. Split each line first, or pass a file.")
            may_be_log = may_be_log and max(map(len, batch.texts)) <= 1
            if may_be_log:
                users += [user for user in batch.ids if user is not None]
            if not is_any_known and (items := list(chain.from_iterable(batch.texts))):
                is_any_known = any(item in self._model for item in items)
                example = items[0]
            yield batch

        if may_be_log and self._has_users and len(set(users)) < len(users):
            raise InputError(
                f"{name} is a log: each row has one item, and users recur. A cell must be a whole history, so group "
                "the rows by user first."
            )
        is_from_files = self.stats.files or self.stats.tables
        if is_from_files and example is not None and not is_any_known and not self._is_for_scoring:
            raise InputError(
                f"{name} has no item that the model knows, and has {example!r:.60}. "
                "Was the model trained on such ids, with `tokenizer='items'`?"
            )

    def _from_list(self, batches: Iterator[TextBatch | TokenBatch]) -> Iterator[Batch]:
        splitter = _CellSplitter(self._model)
        for batch in super()._from_list(batches):
            if isinstance(batch, TextBatch) and self._is_for_scoring:
                yield TokenBatch(splitter.convert(batch.texts), batch.rows)
            else:
                yield batch

    def _converters_for(self, table: Table) -> list[TextConverter]:
        return [_CellSplitter(self._model) for _ in self._columns or [""]]

    def _sequences_of(self, file: TextFile, head: str) -> Iterator[list[Any]]:
        """Yield the items of each line of a file, for some lines at a time."""
        splitter = LineSplitter.for_file(file.name, head)
        splitter.record(self.stats)
        if not (self.plain or self._is_for_scoring or splitter.has_pandas_header):
            self._refuse_heading(file.name, head)
        parts = iter(file.parts)
        if splitter.has_pandas_header or self._is_for_scoring:
            start = without_preamble(next(parts, ""))
            parts = chain([start.partition("\n")[2] if splitter.has_pandas_header else start], parts)
        for block in blocks_of(file.name, parts):
            lines = block.removesuffix("\n").split("\n")
            guesses = splitter.split(lines)
            yield guesses if splitter.has_pandas_header else _resplit(self._model, lines, guesses)

    def _refuse_heading(self, name: str, head: str) -> None:
        """Raise if a file may open with a heading or a title, which would get an answer and shift all the others."""
        first_line, _, rest = head.partition("\n")
        heading = first_line.strip().strip('"')
        if not heading or not rest.strip():
            return
        items = split_history(self._model, first_line)
        is_table = bool(TABLE_ENDING.search(name))
        if heading == "0":  # as pandas heads a column without a name
            is_heading = is_table
        elif heading.startswith(_REMARK_STARTS):
            is_heading = heading not in self._model
        elif not items or any(item in self._model or are_spelt_like_ids([item]) for item in items):
            is_heading = False
        else:
            is_usual = has_role(heading, "item") or bool(_HISTORY_HEADING.fullmatch(fold_heading(heading)))
            is_unlike_items = are_spelt_like_ids(self._model.data.vocabulary.words)
            is_heading = is_unlike_items or (can_be_heading(heading) and (is_table or is_usual))
        if is_heading:
            raise InputError(
                f"{name} begins with {heading!r:.60}, which looks like no history. If it heads a column, pass "
                f"`column={heading[:60]!r}`. If it is a title, remove it. If it is a history, pass `plain=True`."
            )

    def _from_table(self, table: Table, part: FileRange | None = None) -> Iterator[Batch]:
        if self._is_id_named or (heading := self._find_id_heading(table)) is None:
            yield from super()._from_table(table, part)
            return
        self.stats.table_notes.append(f"The ids are from the column {heading!r}; `id` names another.")
        self._kept_columns = (heading,)
        self._has_users = True
        yield from super()._from_table(table, part)
        self._kept_columns = ()  # the next file may have other columns, or none

    def _find_id_heading(self, table: Table) -> str | None:
        """Return the heading of the likeliest column of ids, other than the one that holds the histories."""
        taken = {table.find(column) for column in self._columns}
        headings = [heading for index, heading in enumerate(table.header) if index not in taken]
        matches = (name for pattern in _ID_HEADINGS for name in headings if re.fullmatch(pattern, fold_heading(name)))
        return next(matches, None)
