"""Sequences of items' ids that are typed as lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, Self

from wordvane.sources.batches import Rows, TextFile, TokenBatch
from wordvane.sources.reading_stats import ReadingStats
from wordvane.sources.table import (
    DELIMITER_NAMES,
    are_padded_ids,
    blocks_of,
    find_separator,
    parse_list,
    split_line,
    whole_id,
)

_SAMPLE_LINES = 1_000  # from which the layout is told
_TABLE_ENDING = re.compile(r"\.[ct]sv\b[^/\\]*$", re.IGNORECASE)
_PREAMBLE = re.compile(r"(?:(?:\"?# .*|sep=.?|[ \t]*)\n)*+")


def without_preamble(head: str) -> str:
    """Remove the comments, the blank lines and Excel's `sep=` line that open a file."""
    return head[_PREAMBLE.match(head).end() :]  # type: ignore[union-attr]


class LineSplitter(NamedTuple):
    """How the lines of one file, column or list are split into items.

    Attributes:
        separator: What stands between the items. Any but a space lets an id hold spaces.
        has_padded_ids: Whole numbers are written as floats, as pandas writes those of a column with gaps.
        has_pandas_header: The first line is 0, 1, 2 and so on, with which pandas heads columns that have no names.
        has_pandas_index: Each line opens with the number of its row, which is no item.
    """

    separator: str
    has_padded_ids: bool = False
    has_pandas_header: bool = False
    has_pandas_index: bool = False

    @classmethod
    def for_lines(cls, lines: Sequence[str]) -> Self:
        """Return the splitter that the first of these lines call for."""
        sample = lines[:_SAMPLE_LINES]
        separator = find_separator(sample)
        return cls(separator, are_padded_ids(_split(line, separator) for line in sample))

    @classmethod
    def for_file(cls, name: str, head: str) -> Self:
        """Return the splitter for a file of that name that begins so."""
        lines = without_preamble(head).split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
        if len(lines) > 2:
            lines.pop()  # it is empty, or may be cut off
        splitter = cls.for_lines(lines)
        if splitter.separator == " " and _TABLE_ENDING.search(name):
            # Most baskets may have one item, with a space in it. The name then says that the rarer delimiter counts.
            lines_with = {delimiter: sum(delimiter in line.strip() for line in lines) for delimiter in ",\t;"}
            commonest = max(lines_with, key=lines_with.__getitem__)
            splitter = splitter._replace(separator=commonest if lines_with[commonest] else " ")
        separator = splitter.separator
        has_index = lines[0].startswith(separator)
        headings = lines[0].split(separator)[has_index:]
        counts_from_zero = len(headings) > 1 and headings == list(map(str, range(len(headings))))
        # A sequence could be 0,1,2 too, so it takes a second sign of pandas.
        has_gaps = any(line.endswith(separator) for line in lines[1:])
        has_header = separator != " " and counts_from_zero and (has_index or has_gaps)
        return splitter._replace(has_pandas_header=has_header, has_pandas_index=has_header and has_index)

    def record(self, stats: ReadingStats) -> None:
        """Add what was decided to the statistics."""
        stats.item_separators.add(DELIMITER_NAMES[self.separator])
        if self.has_padded_ids:
            stats.table_notes.append("Ids that are written as 7.0, as pandas does beside a gap, were read as 7.")
        if self.has_pandas_header:
            left_out = "The numbers of the columns and rows" if self.has_pandas_index else "The numbers of the columns"
            stats.table_notes.append(f"{left_out}, which pandas adds, were left out.")

    def split(self, lines: Iterable[str]) -> list[list[str]]:
        """Return the items of each line."""
        first_item = int(self.has_pandas_index)
        sequences = [_split(line, self.separator)[first_item:] for line in lines]
        return [list(map(whole_id, ids)) for ids in sequences] if self.has_padded_ids else sequences

    def read_file(self, file: TextFile) -> Iterator[TextFile | TokenBatch]:
        """Yield a file's sequences. If only spaces part the items, it stays a text, which is far quicker to read."""
        parts = iter(file.parts)
        if file.is_first:
            start = without_preamble(next(parts, ""))
            parts = chain([start.partition("\n")[2] if self.has_pandas_header else start], parts)
        if self.leaves_text:
            yield file._replace(parts=parts)
            return
        number = 1
        for block in blocks_of(file.name, parts):
            sequences = self.split(block.removesuffix("\n").split("\n"))
            yield TokenBatch(sequences, Rows(range(number, number + len(sequences)), {}))
            number += len(sequences)

    @property
    def leaves_text(self) -> bool:
        """Whether the tokenizer, which splits at spaces, can find a file's items by itself."""
        return self.separator == " " and not self.has_padded_ids


def _split(line: str, separator: str) -> list[str]:
    """Return a line's items. It may be a list as Python prints it."""
    line = line.strip()
    if line.startswith("[") and line.endswith("]"):
        if (printed_list := parse_list(line)) is not None:
            return list(map(str, printed_list))
        if line.count("[") == 1:
            line = line[1:-1]
    return split_line(line, separator)
