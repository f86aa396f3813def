"""Texts with a label each: a table, or lines that begin with the label."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from wordvane._io.outputs import PathLike
from wordvane.errors import InputError, SettingsError
from wordvane.sources import delimited, tables
from wordvane.sources.decoding import read_text
from wordvane.sources.delimited import Column
from wordvane.sources.documents import is_frame, is_missing
from wordvane.text.letter_case import caseless

Labelled = PathLike | Iterable[tuple[str, Any]]  # a file, a data frame, or pairs of a text and its label

_LARGEST = 2_000_000_000  # characters
_LABEL_NAME = re.compile(r"(labels?|class|category|target|sentiment|polarity|y)|标签|类别|分类|情感", re.IGNORECASE)
_TEXT_NAME = re.compile(r"text(_a)?|sentence|review|body|content|comment|tweet|文本|内容|评论|正文", re.IGNORECASE)
_MARKED = re.compile(r"(?<!\S)__label__\S+")
_MARK, _SAMPLE = "__label__", 500


class Example(NamedTuple):
    text: str
    label: str


def _label(value: Any) -> str:
    """The same from any kind of file: 1, 1.0 and "1"; "Pos", "pos " and "__label__pos"."""
    name = unicodedata.normalize("NFKC", str(value)).strip().removeprefix(_MARK)
    return caseless(re.sub(r"(?<=\d)\.0+$", "", name))


def _choose_columns(
    name: str, names: Sequence[Column], rows: Sequence[Sequence[Any]], text: Column | None, label: Column | None
) -> list[Column]:
    """Each is the column that is named so. Failing that, the text is the longest, and the label has few values."""
    if not rows:
        raise InputError(f"{name} is empty: it holds no labelled texts.")
    cells = {column: [str(row[i]) for row in rows] for i, column in enumerate(names)}
    by_number: dict[str, Column] = {str(number): one for number, one in enumerate(names, 1)}
    text, label = (one if one in names else by_number.get(str(one), one) for one in (text, label))
    if text is None:
        texts = [column for i, column in enumerate(names) if isinstance(rows[0][i], str)] or names
        text = max(texts, key=lambda one: (bool(_TEXT_NAME.fullmatch(str(one).strip())), sum(map(len, cells[one]))))
    others = [one for one in names if str(one).strip().casefold() != str(text).casefold() and any(cells[one])]
    named = [column for column in others if _LABEL_NAME.fullmatch(str(column).strip())]
    few = [column for column in others if 1 < len(set(cells[column])) <= max(2, len(rows) / 2)]
    if label is None and len(found := named or (others if len(others) == 1 else few)) != 1:
        raise InputError(
            f"{name}: cannot tell which column holds the labels. "
            f"Pass --label-column with one of {', '.join(map(repr, others))}."
        )
    return [text, found[0] if label is None else label]


def _from_mappings(name: str, values: list[Any], text: Column | None, label: Column | None) -> Iterable[Sequence[Any]]:
    names = list(values[0]) if values and isinstance(values[0], dict) else []
    if len(names) < 2:
        raise InputError(f"{name} holds no rows with a text and a label.")
    sample = [[row.get(column) for column in names] for row in values[:_SAMPLE] if isinstance(row, dict)]
    return tables.mapping_rows(name, values, _choose_columns(name, names, sample, text, label), "JSON")


def _label_first(name: str, lines: Sequence[str]) -> Iterable[Sequence[Any]]:
    """fastText's label may stand anywhere. Another ends at a space, or at a comma if every line's does."""
    filled = [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
    end = "," if all(re.match(r"[^\s,]+,", line) for _, line in filled[:_SAMPLE]) else None
    for place, (number, line) in enumerate(filled):
        if len(marked := _MARKED.findall(line)) > 1:
            raise InputError(f"{name}, line {number:,} has several labels. Each text must have one.")
        label, *text = (marked[0].rstrip(","), _MARKED.sub("", line).strip()) if marked else line.split(end, 1)
        if place or not (_LABEL_NAME.fullmatch(label) and _TEXT_NAME.fullmatch("".join(text))):
            yield "".join(text), label


def _from_text(name: str, content: str, text: Column | None, label: Column | None) -> Iterable[Sequence[Any]]:
    if tables.is_json(name, content[:200_000]):
        return _from_mappings(name, list(tables.json_rows(name, content, iter(()), ())), text, label)
    shape = delimited.opens_with_names(content[:20_000]) or delimited.likeliest_shape(content[:200_000])
    is_table = (
        shape and len(shape.rows[0]) > 1 and (shape.delimiter == "\t" or shape.has_header() or shape.agreement == 1)
    )
    if not shape or not is_table or (_MARKED.search(content[:1_000]) and not shape.has_header()):
        if text is not None or label is not None:
            raise InputError(f"{name} is not a table, so it has no columns to name. Each line must begin with a label.")
        return _label_first(name, content.split("\n"))
    names: Sequence[Column] = shape.rows[0] if shape.has_header() else range(1, len(shape.rows[0]) + 1)
    sample = [row for row in shape.rows[shape.has_header() :] if len(row) == len(names)]
    columns = _choose_columns(name, names, sample, text, label)
    if (rows := delimited.read_columns(name, content[:200_000], [content[200_000:]], columns)) is None:
        raise InputError(
            f"{name} lacks the column {columns[0]!r} or {columns[1]!r}. It has {', '.join(map(repr, names))}."
        )
    return rows


def read_labelled(
    source: Labelled, text_column: Column | None = None, label_column: Column | None = None, encoding: str | None = None
) -> list[Example]:
    """From CSV, TSV, JSON Lines, label-first lines, a pandas frame, or pairs. Empty texts are left out."""
    given: Any = source
    rows: Any
    if isinstance(source, str | os.PathLike):
        name, rows = (
            str(source),
            _from_text(str(source), read_text(source, encoding, limit=_LARGEST), text_column, label_column),
        )
    elif is_frame(source):
        name, rows = "The data", _from_mappings("The data", given.to_dict("records"), text_column, label_column)
    else:
        name, rows = "The data", list(given)
        rows = _from_mappings(name, rows, text_column, label_column) if rows and isinstance(rows[0], dict) else rows
    examples = []
    for number, row in enumerate(rows, 1):
        if isinstance(row, str) or len(row) != 2 or not (isinstance(row[0], str) or is_missing(row[0])):
            raise SettingsError(f"{name}: example {number:,} must be a text and its label, not {row!r:.60}.")
        if isinstance(row[0], str) and row[0].strip():
            if is_missing(row[1]) or isinstance(row[1], list | dict) or not _label(row[1]):
                raise InputError(
                    f"{name}: example {number:,}, {row[0][:40]!r}, needs one label and has {row[1]!r:.40}."
                )
            examples.append(Example(row[0], _label(row[1])))
    if not examples:
        raise InputError(f"{name} is empty: it holds no labelled texts.")
    return examples
