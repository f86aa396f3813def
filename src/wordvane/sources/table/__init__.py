"""The one reader of tables: CSV and its kin, JSON, Parquet, .xlsx, data frames and dictionaries.

A `Table` (base.py) is opened by a function of opening.py. Opening decides its layout from a sample, for the whole file.

    delimited.py    CSV and TSV, through sniffing.py, quoting.py, r_missing.py and regular_blocks.py
    sheets.py       .xlsx. It shares grid.py, which finds titles and the header, with delimited.py
    records.py      dictionaries and lists, in memory or from JSON, through json_values.py and json_layouts.py
    columnar.py     Parquet and data frames

`Table.batches` gives chosen columns of the rows that pass a `RowFilter` (conditions.py), and `text_batches` (texts.py)
turns their cells into texts or token lists. headings.py has the words that head columns. In this package, `name` is
what messages call a table, and `head` is the first part of its text.
"""

from wordvane.sources.parquet_files import is_parquet
from wordvane.sources.table.base import Batch, Row, Table
from wordvane.sources.table.cells import are_mostly_numbers, are_padded_ids, as_number, is_missing, parse_list, whole_id
from wordvane.sources.table.columnar import is_frame, parquet_table
from wordvane.sources.table.conditions import RowFilter, Where
from wordvane.sources.table.headings import Column, as_columns, has_role
from wordvane.sources.table.lines import (
    DELIMITER_NAMES,
    MAX_ROW_LENGTH,
    blocks_of,
    find_separator,
    lines_of,
    split_line,
)
from wordvane.sources.table.opening import memory_table, read_table, text_table
from wordvane.sources.table.sheets import sheet_table
from wordvane.sources.table.sniffing import HEAD_CHARACTERS
from wordvane.sources.table.texts import text_batches

__all__ = [
    "DELIMITER_NAMES",
    "HEAD_CHARACTERS",
    "MAX_ROW_LENGTH",
    "Batch",
    "Column",
    "Row",
    "RowFilter",
    "Table",
    "Where",
    "are_mostly_numbers",
    "are_padded_ids",
    "as_columns",
    "as_number",
    "blocks_of",
    "find_separator",
    "has_role",
    "is_frame",
    "is_missing",
    "is_parquet",
    "lines_of",
    "memory_table",
    "parquet_table",
    "parse_list",
    "read_table",
    "sheet_table",
    "split_line",
    "text_batches",
    "text_table",
    "whole_id",
]
