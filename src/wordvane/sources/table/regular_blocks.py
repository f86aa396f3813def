"""Taking columns out of a block of CSV or TSV with NumPy, at several times the speed of the csv module.

It serves the usual block, in which every row is whole and every quote follows RFC 4180. A character is then within a
quoted cell if an odd number of quotes precede it, since a doubled quote leaves the cell and enters it again. Only the
cells that are asked for become strings.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.sources.table.quoting import Dialect

_LINE_FEED = ord("\n")
_SPACE = ord(" ")


class RegularBlock(NamedTuple):
    """Where the cells of a block's whole rows are.

    Attributes:
        text: The block.
        codes: One byte for each of its characters.
        dialect: How it is written.
        starts: Where each cell begins, with its quote. Shape (rows, width).
        ends: Where the delimiter or the line feed after each cell is, likewise.
        doubled_quotes: Where each doubled quote is.
        line_ends: Where each line of those rows ends.
        joined_rows: The rows of several lines that stray quotes may have joined.
    """

    text: str
    codes: NDArray[np.uint8]
    dialect: Dialect
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    doubled_quotes: NDArray[np.intp]
    line_ends: NDArray[np.intp]
    joined_rows: list[int]

    def column(self, index: int, rows: slice | list[int] = slice(None)) -> list[str]:
        """Return a column's cells, in all rows or in some."""
        text = self.text
        quote = self.dialect.quote
        starts = self.starts[rows, index]
        ends = self.ends[rows, index]
        first_codes = self.codes[starts]
        if quote:
            is_quoted = first_codes == ord(quote)
            starts = starts + is_quoted
            ends = ends - is_quoted
        cells = [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

        if quote and len(self.doubled_quotes):
            have_quotes = self.doubled_quotes.searchsorted(starts) < self.doubled_quotes.searchsorted(ends)
            for row in np.flatnonzero(have_quotes).tolist():
                cells[row] = cells[row].replace(2 * quote, quote)
        if self.dialect.is_csv:
            for row in np.flatnonzero(first_codes == _SPACE).tolist():
                cells[row] = cells[row].lstrip(" ")
        return cells

    def cells_of(self, rows: list[int]) -> list[list[str]]:
        """Return all the cells of some rows."""
        columns = [self.column(index, rows) for index in range(self.starts.shape[1])]
        return list(map(list, zip(*columns, strict=True)))


def find_cells(text: str, dialect: Dialect, width: int) -> RegularBlock | None:
    """Return where the cells are in lines that begin at a row, or None if the lines are not regular.

    Empty lines are passed over. A last row whose quote is still open is left out.
    """
    if "\r" in text or (dialect.escape and dialect.escape in text):
        return None
    codes = np.frombuffer(text.encode("latin-1", "replace"), np.uint8)  # any other character becomes one "?"
    is_mark = (codes == ord(dialect.delimiter)) | (codes == _LINE_FEED)
    if dialect.quote:
        is_mark |= codes == ord(dialect.quote)
    marks = np.flatnonzero(is_mark)
    mark_codes = codes[marks]
    is_quote = (mark_codes != ord(dialect.delimiter)) & (mark_codes != _LINE_FEED)
    is_inside = np.logical_xor.accumulate(is_quote)

    ends = marks[~is_inside & ~is_quote]
    ends_row = codes[ends] == _LINE_FEED
    if not ends_row.any():
        return None
    cell_count = np.flatnonzero(ends_row)[-1] + 1
    ends = ends[:cell_count]
    ends_row = ends_row[:cell_count]
    length = ends[-1] + 1
    starts = np.concatenate([[0], ends[:-1] + 1])

    # Before the first character, index -1 finds the block's last, which is a line feed.
    is_empty_line = ends_row & (codes[ends - 1] == _LINE_FEED)
    starts = starts[~is_empty_line]
    ends = ends[~is_empty_line]
    ends_row = ends_row[~is_empty_line]
    if len(ends) != width * np.count_nonzero(ends_row) or not ends_row[width - 1 :: width].all():
        return None

    # A quote that opens must follow a delimiter, a line feed or a quote, and one that closes must precede one.
    openings = marks[is_quote & is_inside]
    closings = marks[is_quote & ~is_inside]
    if not (is_mark[openings - 1].all() and is_mark[closings + 1].all()):
        return None
    doubled_quotes = closings[codes[closings + 1] == codes[closings]]

    starts = starts.reshape(-1, width)
    ends = ends.reshape(-1, width)
    line_ends = marks[(mark_codes == _LINE_FEED) & (marks < length)]
    joined_rows = []
    if width > 1 and len(line_ends) > len(ends) + np.count_nonzero(is_empty_line):
        delimiters = marks[mark_codes == ord(dialect.delimiter)]
        joined_rows = _find_joined_rows(starts, ends, line_ends, delimiters, codes)
    return RegularBlock(text, codes, dialect, starts, ends, doubled_quotes, line_ends, joined_rows)


def _find_joined_rows(
    starts: NDArray[np.intp],
    ends: NDArray[np.intp],
    line_ends: NDArray[np.intp],
    delimiters: NDArray[np.intp],
    codes: NDArray[np.uint8],
) -> list[int]:
    """Return the rows of several lines whose first and last line allow `looks_like_rows` or `could_be_rows`."""
    delimiters_so_far = delimiters.searchsorted(line_ends)
    counts = np.diff(delimiters_so_far, prepend=0)  # of the delimiters in each line
    is_wide_enough = counts >= starts.shape[1] - 1
    first_delimiters = delimiters.take(delimiters_so_far - counts, mode="clip")
    is_like_row = is_wide_enough & (codes[first_delimiters + 1] != _SPACE)
    unspaced_so_far = delimiters[codes[delimiters + 1] != _SPACE].searchsorted(line_ends)
    is_like_row |= np.diff(unspaced_so_far, prepend=0) >= starts.shape[1] - 1
    first_lines = line_ends.searchsorted(starts[:, 0])
    last_lines = line_ends.searchsorted(ends[:, -1])
    is_first_cell_joined = ends[:, 0] > line_ends[first_lines]
    starts_like_row = np.where(is_first_cell_joined, is_like_row[first_lines], is_wide_enough[first_lines])
    return np.flatnonzero((first_lines < last_lines) & starts_like_row & is_like_row[last_lines]).tolist()
