"""A file or a table as users' histories: one for each line or row, with the user's id if a column has it."""

import re
from collections.abc import Iterator
from typing import Any

from wordvane.sources.batches import Batch
from wordvane.sources.file_ranges import FileRange
from wordvane.sources.row_reader import RowReader
from wordvane.sources.table import Column, Table
from wordvane.sources.table.headings import fold_heading

# The headings of a column of ids, the more telling first.
_ID_HEADINGS = (
    r"(user|customer|visitor|member|client|reviewer)[ _-]?(id|name)?|uid",
    r"(用[户戶]|客[户戶]|会员|會員)_?(id|名|编号|編號)?",
    r"(session|order|basket|playlist)[ _-]?id|session|(会话|订单)_?(id|号)?",
    r"id|编号|編號",
)


class HistoryReader(RowReader):
    """A `RowReader` of items. Without `id_column`, it takes the ids from a column that is headed like one of users."""

    def __init__(self, *, id_column: Column | None = None, **options: Any) -> None:
        super().__init__(are_ids=True, id_column=id_column, **options)
        self._is_id_named = id_column is not None

    def _from_table(self, table: Table, part: FileRange | None = None) -> Iterator[Batch]:
        if self._is_id_named or (heading := self._find_id_heading(table)) is None:
            yield from super()._from_table(table, part)
            return
        self.stats.table_notes.append(f"The ids are from the column {heading!r}; `id` names another.")
        self._kept_columns = (heading,)
        yield from super()._from_table(table, part)
        self._kept_columns = ()  # the next file may have other columns, or none

    def _find_id_heading(self, table: Table) -> str | None:
        """Return the heading of the likeliest column of ids, other than the one that holds the histories."""
        taken = {table.find(column) for column in self._columns}
        headings = [heading for index, heading in enumerate(table.header) if index not in taken]
        matches = (name for pattern in _ID_HEADINGS for name in headings if re.fullmatch(pattern, fold_heading(name)))
        return next(matches, None)
