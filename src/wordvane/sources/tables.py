"""Corpora in rows: JSON Lines, CSV, TSV, Parquet, data frames and dictionaries, whose syntax is no prose."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from pathlib import Path
from typing import Any

from wordvane._util.extras import missing_extra
from wordvane.errors import InputError, SettingsError
from wordvane.sources import delimited
from wordvane.sources.csv_rows import LONGEST_ROW
from wordvane.sources.delimited import Column, place_of

PARQUET = b"PAR1\x15"
Row = list[Any]  # the chosen cells

_PACKED = r"(\.(gz|bz2|xz|zst))?$"
_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_SCALAR = rf"(?:{_STRING}|-?\d+)"
_JSON = re.compile(
    rf"\s*(?:\[\s*)?\{{\s*{_STRING}\s*:"  # objects
    rf"|\s*(?:\[\s*){{1,2}}(?:{_SCALAR}\s*,\s*){{1,20}}(?:{_SCALAR}\s*(?:,|\](?=[ \t]*(?:[,\]\n]|$))))"  # lists
)
_BETWEEN_VALUES, _CLOSING = re.compile(r"[\s,\ufeff]*"), re.compile(r"\](\s*\[)?")  # another array may follow


def _choices(names: Sequence[str], likeliest: Column | None) -> str:
    listed = ", ".join(repr(name[:30]) for name in names[:30])
    example = f", such as --column {likeliest!r} (in Python, Corpus.read(source, column={likeliest!r}))"
    return (
        f"Name the column that holds the text{example * bool(likeliest)}. {f'Its columns are {listed}.' * bool(names)}"
    )


def _no_column(
    name: str, what: str, columns: Sequence[Column], names: Sequence[str], likeliest: Column | None
) -> InputError:
    problem = f"has no column {' and '.join(map(repr, columns))}" if columns else f"is {what}, not plain text"
    return InputError(f"{name} {problem}. {_choices(names, likeliest)}".strip())


def _longest(row: Mapping[Any, Any]) -> str | None:
    return max((key for key in row if isinstance(row[key], str | list)), key=lambda key: len(row[key]), default=None)


def _field(name: str, row: Any, column: Column) -> Any:
    """`a.b` reaches into an object, unless that is a key. Raises KeyError."""
    keys = list(row) if isinstance(row, Mapping) else []
    if column in keys:
        return row[column]
    if (place := place_of(name, column, list(map(str, keys)))) is not None:
        return row[keys[place]]
    outer, _, inner = str(column).partition(".")
    if not inner:
        raise KeyError(column)
    return _field(name, _field(name, row, outer), inner)


def by_number(name: str, row: Any, columns: Sequence[Column]) -> Row:
    """The cells of a row that has no names."""
    size = len(row) if isinstance(row, Sized) and not isinstance(row, str | bytes) else 0
    if not all(str(column).isdecimal() and 1 <= int(column) <= size for column in columns):
        raise SettingsError(
            f"{name} has no column {columns[0]!r}: column applies to tables, and by number to rows that are lists. "
            f"This is {row!r:.60}."
        )
    return [row[int(column) - 1] for column in columns]


def _unwrapped(value: Any, columns: Sequence[Column]) -> Iterable[Any]:
    """The rows of {"data": [rows]}, or of the {column: {row: cell}} that pandas writes; else the value itself."""
    if not isinstance(value, dict) or not value:
        return [value]
    if all(isinstance(cells, dict) and "0" in cells for cells in value.values()):
        return ({name: cells.get(row) for name, cells in value.items()} for row in next(iter(value.values())))
    inner = [rows for rows in value.values() if isinstance(rows, list) and rows and isinstance(rows[0], dict)]
    own = {key.casefold() for key, cell in value.items() if isinstance(cell, str) and (columns or len(cell) > 40)}
    is_row = any(str(column).casefold() in own for column in columns) if columns else own
    return inner[0] if len(inner) == 1 and not is_row else [value]


def mapping_rows(name: str, values: Iterable[Any], columns: Sequence[Column], what: str) -> Iterator[Row]:
    """A row may lack a column, but not all rows. Values that are not mappings are texts or token lists themselves."""
    unmet, first = set(columns), None
    for value in values:
        if not isinstance(value, Mapping):
            yield by_number(name, value, columns) if columns else [value]
            continue
        first, row = first or value, list[Any]()
        if not columns:
            break
        for column in columns:
            try:
                row.append(_field(name, value, column))
                unmet.discard(column)
            except KeyError:
                row.append(None)
        yield row
    if first is not None and (unmet or not columns):
        raise _no_column(name, what, sorted(unmet, key=str), list(map(str, first)), _longest(first))


def _json_values(name: str, head: str, parts: Iterator[str]) -> Iterator[Any]:
    """Values end to end, as in JSON Lines; or the items of the one array that the file is."""
    is_one_line = "\n" not in head.strip()
    opening = re.match(r"\s*\[" if is_one_line and '"' in head else r"\s*\[(?=\s*[\[{\n])", head)
    is_open = bool(opening)
    text, at, line, decode = head, opening.end() if opening else 0, 1, json.JSONDecoder(strict=False).raw_decode
    while True:
        at = _BETWEEN_VALUES.match(text, at).end()  # type: ignore[union-attr]
        if opening and (closing := _CLOSING.match(text, at)):
            at, is_open = closing.end(), bool(closing[1])
            continue
        try:
            value, at = decode(text, at)
            yield value
        except (ValueError, RecursionError) as error:
            stuck_at, reason = getattr(error, "pos", at), getattr(error, "msg", "it is nested too deeply")
            more = ""  # the value may go on in the next part. Reading as much again keeps the time linear
            if "Unterminated" in reason or text.find("\n", stuck_at, -1) < 0:
                while len(more) <= len(text) - at < LONGEST_ROW and (part := next(parts, None)) is not None:
                    more += part
            if more:
                text, at, line = text[at:] + more, 0, line + text.count("\n", 0, at)
            elif at == len(text) and not is_open:
                return
            else:
                raise InputError(
                    f"{name}, line {line + text.count(chr(10), 0, stuck_at):,} is not valid JSON: {reason}. "
                    "Mend that row, or copy the file again if it is cut off."
                ) from None


def is_json(name: str, head: str) -> bool:
    is_below_title = re.match(r'(.*\n){1,3}(\{".*\}[ \t]*(\n|$)){2}', head[:100_000])
    is_named_so = re.search(rf"\.(jsonl?|ndjson){_PACKED}", name.lower()) and head.strip()
    return bool(_JSON.match(head) or is_below_title or is_named_so)


def json_rows(name: str, head: str, rest: Iterator[str], columns: Sequence[Column]) -> Iterator[Any]:
    return (row for value in _json_values(name, head, rest) for row in _unwrapped(value, columns))


def text_rows(
    name: str, head: str, rest: Iterator[str], columns: Sequence[Column], are_ids: bool
) -> Iterator[Row] | None:
    """The rows of a text file, or None if it is no table. `head` is its first part. Ids may be between commas."""
    if is_json(name, head):
        return mapping_rows(name, json_rows(name, head, rest, columns), columns, "JSON")
    if not head.strip():
        return None
    if columns and (rows := delimited.read_columns(name, head, rest, columns)):
        return rows
    headed = delimited.opens_with_names(head[:20_000])
    shape = headed or delimited.likeliest_shape(head[:200_000])
    is_named_so = re.search(rf"\.[ct]sv{_PACKED}", name.lower()) and not are_ids
    if not columns and not (shape and (is_named_so or headed or (shape.is_log() if are_ids else shape.is_evident()))):
        return None
    if shape is None or (columns and len(shape.rows[0]) == 1 and not is_named_so):
        raise InputError(f"{name} is not a table, so it has no column {columns[0]!r}. Leave out the file, or --column.")
    names = [cell.strip() for cell in shape.rows[0]] if shape.has_header() else []
    likeliest = names[shape.likeliest_text()] if names else shape.likeliest_text() + 1
    error = _no_column(name, "a table", columns, names, likeliest)
    other = (
        "A cell must be a whole sequence, so group a log by user first. " * are_ids
        + "To read it as it is, pass --plain."
    )
    raise error if columns else InputError(f"{error} {other}")


def parquet_rows(name: str, content: Path | bytes, columns: Sequence[Column]) -> Iterator[Row]:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise missing_extra("tables", f"{name} is a Parquet file. Reading it needs pyarrow") from None
    try:
        with parquet.ParquetFile(io.BytesIO(content) if isinstance(content, bytes) else content) as file:
            schema = file.schema_arrow
            texts = [field.name for field in schema if "string" in str(field.type) or "list" in str(field.type)]
            chosen = _chosen(name, "a Parquet table", columns, schema.names, texts)
            for batch in file.iter_batches(1024, columns=list(dict.fromkeys(chosen)), use_threads=False):
                yield from map(list, zip(*(batch.column(column).to_pylist() for column in chosen), strict=True))
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {name} as Parquet: {error}. It may be cut off; copy it again.") from None


def _chosen(name: str, what: str, columns: Sequence[Column], names: Sequence[Any], texts: Sequence[Any]) -> list[Any]:
    spelt = list(map(str, names))
    places = [place_of(name, column, spelt) for column in columns]
    if not columns or None in places:
        missing = [column for column, place in zip(columns, places, strict=True) if place is None]
        raise _no_column(name, what, missing, spelt, "text" if "text" in texts else texts[-1] if texts else None)
    return [names[place] for place in places if place is not None]


def frame_rows(frame: Any, columns: Sequence[Column]) -> Iterator[Row]:
    """Of a table of pandas, Polars, Arrow or Hugging Face."""
    names = list(frame.column_names if hasattr(frame, "column_names") else frame.columns)
    chosen = _chosen("The corpus", "a table", columns, names, [name for name in names if name == "text"])
    return map(list, zip(*(frame[column] for column in chosen), strict=True))
