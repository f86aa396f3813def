"""Corpora in rows: JSON Lines, CSV, TSV, Parquet, data frames and dictionaries.

Their syntax must not be read as prose, so a table is refused unless the columns that hold the text are named.
"""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from pathlib import Path
from typing import Any

from wordvane._util.extras import missing_extra
from wordvane.errors import InputError, SettingsError
from wordvane.sources import delimited
from wordvane.sources.csv_rows import MAX_ROW_LENGTH
from wordvane.sources.delimited import Column, TableSample, find_column

Row = list[Any]  # the cells of the chosen columns

PARQUET_MAGIC = b"PAR1\x15"  # with which such a file begins

_COMPRESSION_ENDING = r"(\.(gz|bz2|xz|zst))?$"
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_SCALAR = rf"(?:{_STRING}|-?\d+)"
_JSON_START = re.compile(
    rf"\s*(?:\[\s*)?\{{\s*{_STRING}\s*:"  # objects
    rf"|\s*(?:\[\s*){{1,2}}(?:{_SCALAR}\s*,\s*){{1,20}}(?:{_SCALAR}\s*(?:,|\](?=[ \t]*(?:[,\]\n]|$))))"  # lists
)
_JSON_LINES_BELOW_TITLE = re.compile(r'(.*\n){1,3}(\{".*\}[ \t]*(\n|$)){2}')
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_ARRAY_END = re.compile(r"\](\s*\[)?")  # another array may follow

_MAX_LISTED_COLUMNS = 30  # in an error
_PARQUET_ROWS = 1024  # that are read at a time


def _no_column(
    name: str, kind: str, *, missing: Sequence[Column], header: Sequence[str], likeliest: Column | None
) -> InputError:
    """Return the error for a table whose text's column was not named, or not found.

    Args:
        name: What to call the table.
        kind: What it is, such as "a Parquet table".
        missing: The columns that were asked for in vain; none if none was asked for.
        header: The names of its columns, if it has any.
        likeliest: The column to suggest.
    """
    if missing:
        message = f"{name} has no column {' and '.join(map(repr, missing))}."
    else:
        message = f"{name} is {kind}, not plain text."
    example = f", such as `column={likeliest!r}`" if likeliest else ""
    message += f" Name the column that holds the text{example}."
    if header:
        listed = ", ".join(repr(heading[:30]) for heading in header[:_MAX_LISTED_COLUMNS])
        message += f" Its columns are {listed}."
    return InputError(message)


def _longest_field(row: Mapping[Any, Any]) -> str | None:
    """Return the key of the longest string or list in the row."""
    keys = (key for key in row if isinstance(row[key], str | list))
    return max(keys, key=lambda key: len(row[key]), default=None)


def _get_field(name: str, row: Any, column: Column) -> Any:
    """Return a mapping's cell, or raise KeyError. `a.b` reaches into an object, unless that is itself a key."""
    keys = list(row) if isinstance(row, Mapping) else []
    if column in keys:
        return row[column]
    index = find_column(name, column, list(map(str, keys)))
    if index is not None:
        return row[keys[index]]
    outer, _, inner = str(column).partition(".")
    if not inner:
        raise KeyError(column)
    return _get_field(name, _get_field(name, row, outer), inner)


def cells_by_number(name: str, row: Any, columns: Sequence[Column]) -> Row:
    """Return the chosen cells of a row that is a list, whose columns therefore have only numbers."""
    width = len(row) if isinstance(row, Sized) and not isinstance(row, str | bytes) else 0
    if not delimited.are_numbers_up_to(columns, width):
        raise SettingsError(
            f"{name} has no column {columns[0]!r}: `column` applies to tables, and by number to rows that are lists. "
            f"This is {row!r:.60}."
        )
    return [row[int(column) - 1] for column in columns]


def _rows_within(value: Any, columns: Sequence[Column]) -> Iterable[Any]:
    """Return the rows of {"data": [rows]}, or of pandas's {column: {row: cell}}; else the value itself."""
    if not isinstance(value, dict) or not value:
        return [value]
    if all(isinstance(cells, dict) and "0" in cells for cells in value.values()):
        row_labels = next(iter(value.values()))
        return ({column: cells.get(label) for column, cells in value.items()} for label in row_labels)

    lists_of_rows = [rows for rows in value.values() if isinstance(rows, list) and rows and isinstance(rows[0], dict)]
    # The object is a row itself if it has a text of its own: in a chosen column, or with none chosen, a long one.
    if columns:
        text_keys = {key.casefold() for key, cell in value.items() if isinstance(cell, str)}
        is_row = any(str(column).casefold() in text_keys for column in columns)
    else:
        is_row = any(isinstance(cell, str) and len(cell) > 40 for cell in value.values())
    return lists_of_rows[0] if len(lists_of_rows) == 1 and not is_row else [value]


def mapping_rows(name: str, values: Iterable[Any], columns: Sequence[Column], kind: str) -> Iterator[Row]:
    """Yield the chosen cells of each mapping. Other values are lists of cells, or without `columns` are documents.

    A row may lack a column, but not all rows. `kind` is what an error says that the values are.
    """
    never_found = set(columns)
    first_row = None
    for value in values:
        if not isinstance(value, Mapping):
            yield cells_by_number(name, value, columns) if columns else [value]
            continue
        first_row = first_row or value
        if not columns:
            break
        row = []
        for column in columns:
            try:
                row.append(_get_field(name, value, column))
                never_found.discard(column)
            except KeyError:
                row.append(None)
        yield row
    if first_row is not None and (never_found or not columns):
        raise _no_column(
            name,
            kind,
            missing=sorted(never_found, key=str),
            header=list(map(str, first_row)),
            likeliest=_longest_field(first_row),
        )


def _read_more(parts: Iterator[str], unparsed: int) -> str:
    """Return more text than the `unparsed` characters in hand, if there is any. Doubling keeps the time linear."""
    more = ""
    if unparsed < MAX_ROW_LENGTH:
        for part in parts:
            more += part
            if len(more) > unparsed:
                break
    return more


def _json_values(name: str, head: str, rest: Iterator[str]) -> Iterator[Any]:
    """Yield values that stand end to end, as in JSON Lines; or the items of the one array that the file is."""
    # A bracket opens the file's array, unless it begins a line that is a list of tokens.
    is_one_line = "\n" not in head.strip()
    outer_array = re.match(r"\s*\[" if is_one_line and '"' in head else r"\s*\[(?=\s*[\[{\n])", head)
    is_in_array = bool(outer_array)
    decode = json.JSONDecoder(strict=False).raw_decode

    text = head
    position = outer_array.end() if outer_array else 0
    first_line = 1  # the number of the line in which `text` begins
    while True:
        position = _BETWEEN_VALUES.match(text, position).end()  # type: ignore[union-attr]
        array_end = _ARRAY_END.match(text, position) if outer_array else None
        if array_end:
            position = array_end.end()
            is_in_array = bool(array_end[1])
            continue
        try:
            value, position = decode(text, position)
            yield value
        except (ValueError, RecursionError) as error:
            error_position = getattr(error, "pos", position)
            reason = getattr(error, "msg", "it is nested too deeply")
            may_continue = "Unterminated" in reason or text.find("\n", error_position, -1) < 0
            more = _read_more(rest, len(text) - position) if may_continue else ""
            if more:
                first_line += text.count("\n", 0, position)
                text = text[position:] + more
                position = 0
            elif position == len(text) and not is_in_array:
                return
            else:
                line = first_line + text.count("\n", 0, error_position)
                raise InputError(
                    f"{name}, line {line:,} is not valid JSON: {reason}. "
                    "Mend that row, or copy the file again if it is cut off."
                ) from None


def is_json(name: str, head: str) -> bool:
    """Return whether a file is JSON or JSON Lines, by how it begins or by its name."""
    if _JSON_START.match(head) or _JSON_LINES_BELOW_TITLE.match(head[:100_000]):
        return True
    return bool(re.search(rf"\.(jsonl?|ndjson){_COMPRESSION_ENDING}", name.lower()) and head.strip())


def json_rows(name: str, head: str, rest: Iterator[str], columns: Sequence[Column]) -> Iterator[Any]:
    """Yield the whole rows of JSON or JSON Lines. `columns` only helps to tell a row from a wrapper of rows."""
    return (row for value in _json_values(name, head, rest) for row in _rows_within(value, columns))


def text_rows(
    name: str, head: str, rest: Iterator[str], columns: Sequence[Column], *, are_ids: bool
) -> Iterator[Row] | None:
    """Return an iterator over the chosen cells of a text file's rows, or None if it is no table.

    With `are_ids`, lines with commas are sequences of items, unless they look like a log.

    Raises:
        InputError: If it is a table and no column was named, or if it lacks one that was.
    """
    if is_json(name, head):
        return mapping_rows(name, json_rows(name, head, rest, columns), columns, "JSON")
    if not head.strip():
        return None
    rows = delimited.read_columns(name, head, rest, columns) if columns else None
    if rows is not None:
        return rows

    with_usual_header = delimited.sniff_usual_header(head[:20_000])
    sample = with_usual_header or delimited.sniff_table(head[:200_000])
    is_named_as_table = not are_ids and re.search(rf"\.[ct]sv{_COMPRESSION_ENDING}", name.lower())
    if columns:
        if sample is None or (sample.width == 1 and not is_named_as_table):
            raise InputError(
                f"{name} is not a table, so it has no column {columns[0]!r}. Leave out the file, or `column`."
            )
        raise _no_column_in_sample(name, sample, columns)

    if sample is None:
        return None
    looks_like_table = sample.is_log if are_ids else sample.is_clearly_a_table
    if not (is_named_as_table or with_usual_header or looks_like_table()):
        return None
    advice = "To read it as it is, pass `plain=True`."
    if are_ids:
        advice = f"A cell must be a whole sequence, so group a log by user first. {advice}"
    raise InputError(f"{_no_column_in_sample(name, sample, columns)} {advice}")


def _no_column_in_sample(name: str, sample: TableSample, columns: Sequence[Column]) -> InputError:
    """Return `_no_column`'s error for CSV or TSV, which suggests the longest column."""
    header = [cell.strip() for cell in sample.rows[0]] if sample.has_header() else []
    longest = sample.longest_column()
    likeliest = header[longest] if header else longest + 1
    return _no_column(name, "a table", missing=columns, header=header, likeliest=likeliest)


def parquet_rows(name: str, content: Path | bytes, columns: Sequence[Column]) -> Iterator[Row]:
    """Yield the chosen cells of each row of a Parquet file, which is given by its path or its bytes."""
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise missing_extra("tables", f"{name} is a Parquet file. Reading it needs pyarrow") from None
    try:
        with parquet.ParquetFile(io.BytesIO(content) if isinstance(content, bytes) else content) as file:
            schema = file.schema_arrow
            text_columns = [field.name for field in schema if "string" in str(field.type) or "list" in str(field.type)]
            likeliest = text_columns[-1] if text_columns else None
            if "text" in text_columns:
                likeliest = "text"
            labels = _find_labels(name, "a Parquet table", columns, schema.names, likeliest=likeliest)
            for chunk in file.iter_batches(_PARQUET_ROWS, columns=list(dict.fromkeys(labels)), use_threads=False):
                cells_by_column = [chunk.column(label).to_pylist() for label in labels]
                yield from map(list, zip(*cells_by_column, strict=True))
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {name} as Parquet: {error}. It may be cut off; copy it again.") from None


def _find_labels(
    name: str, kind: str, columns: Sequence[Column], labels: Sequence[Any], *, likeliest: str | None
) -> list[Any]:
    """Return the table's own labels for the chosen columns. They may differ in case, and need not be strings."""
    header = list(map(str, labels))
    indexes = [find_column(name, column, header) for column in columns]
    missing = [column for column, index in zip(columns, indexes, strict=True) if index is None]
    if missing or not columns:
        raise _no_column(name, kind, missing=missing, header=header, likeliest=likeliest)
    return [labels[index] for index in indexes if index is not None]


def frame_rows(frame: Any, columns: Sequence[Column]) -> Iterator[Row]:
    """Return an iterator over the chosen cells of each row of a table of pandas, Polars, Arrow or Hugging Face."""
    all_labels = list(frame.column_names if hasattr(frame, "column_names") else frame.columns)
    likeliest = "text" if "text" in all_labels else None
    labels = _find_labels("The corpus", "a table", columns, all_labels, likeliest=likeliest)
    return map(list, zip(*(frame[label] for label in labels), strict=True))
