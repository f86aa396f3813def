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
from wordvane.sources.delimited import Column, TableSample
from wordvane.sources.documents import is_frame, is_missing
from wordvane.text.letter_case import caseless

Labelled = PathLike | Iterable[tuple[str, Any]]  # a file, a data frame, or pairs of a text and its label
_Pairs = Iterable[Sequence[Any]]  # each should be a text and its label, but has not been checked

_MAX_CHARACTERS = 2_000_000_000  # in a file, which is read whole
_HEAD_CHARACTERS = 200_000  # from which its kind is told
_SAMPLE_ROWS = 500  # from which its columns are told

_LABEL_NAME = re.compile(r"(labels?|class|category|target|sentiment|polarity|y)|标签|类别|分类|情感", re.IGNORECASE)
_TEXT_NAME = re.compile(r"text(_a)?|sentence|review|body|content|comment|tweet|文本|内容|评论|正文", re.IGNORECASE)
_FASTTEXT_PREFIX = "__label__"
_FASTTEXT_LABEL = re.compile(rf"(?<!\S){_FASTTEXT_PREFIX}\S+")


class Example(NamedTuple):
    """A text and its label."""

    text: str
    label: str


def _normalize_label(value: Any) -> str:
    """Spell a label alike from any kind of file: 1, 1.0 and "1" agree, as do "Pos", "pos " and "__label__pos"."""
    label = unicodedata.normalize("NFKC", str(value)).strip().removeprefix(_FASTTEXT_PREFIX)
    return caseless(re.sub(r"(?<=\d)\.0+$", "", label))


def _resolve_number(column: Column | None, header: Sequence[Column]) -> Column | None:
    """Return the heading that a number stands for, unless it is a heading itself. Anything else stays as it is."""
    if column in header:
        return column
    by_number = {str(number): heading for number, heading in enumerate(header, 1)}
    return by_number.get(str(column), column)


def _choose_columns(
    name: str,
    header: Sequence[Column],
    rows: Sequence[Sequence[Any]],
    *,
    text_column: Column | None,
    label_column: Column | None,
) -> list[Column]:
    """Return the text's column and the label's. One that the user did not name is told from the sample `rows`.

    A column with a usual name for it is taken. Failing that, the text is the longest, and the label has few values.
    """
    if not rows:
        raise InputError(f"{name} is empty: it holds no labelled texts.")
    cells = {column: [str(row[index]) for row in rows] for index, column in enumerate(header)}
    text_column = _resolve_number(text_column, header)
    label_column = _resolve_number(label_column, header)

    def likeness_to_text(column: Column) -> tuple[bool, int]:
        return bool(_TEXT_NAME.fullmatch(str(column).strip())), sum(map(len, cells[column]))

    if text_column is None:
        string_columns = [column for index, column in enumerate(header) if isinstance(rows[0][index], str)]
        text_column = max(string_columns or header, key=likeness_to_text)
    if label_column is not None:
        return [text_column, label_column]

    text_name = str(text_column).casefold()
    others = [column for column in header if str(column).strip().casefold() != text_name and any(cells[column])]
    candidates = [column for column in others if _LABEL_NAME.fullmatch(str(column).strip())]
    if not candidates and len(others) == 1:
        candidates = others
    elif not candidates:
        candidates = [column for column in others if 1 < len(set(cells[column])) <= max(2, len(rows) / 2)]
    if len(candidates) != 1:
        raise InputError(
            f"{name}: cannot tell which column holds the labels. "
            f"Pass `label_column` with one of {', '.join(map(repr, others))}."
        )
    return [text_column, candidates[0]]


def _pairs_of_mappings(name: str, rows: list[Any], text_column: Column | None, label_column: Column | None) -> _Pairs:
    """Return the text and the label of each dictionary."""
    header = list(rows[0]) if rows and isinstance(rows[0], dict) else []
    if len(header) < 2:
        raise InputError(f"{name} holds no rows with a text and a label.")
    sample = [[row.get(column) for column in header] for row in rows[:_SAMPLE_ROWS] if isinstance(row, dict)]
    columns = _choose_columns(name, header, sample, text_column=text_column, label_column=label_column)
    return tables.mapping_rows(name, rows, columns, "JSON")


def _pairs_of_lines(name: str, lines: Sequence[str]) -> _Pairs:
    """Yield the text and the label of each line.

    fastText's kind of label may stand anywhere. Any other comes first, and ends at a space, or at a comma if that of
    every line does.
    """
    numbered_lines = [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
    have_commas = all(re.match(r"[^\s,]+,", line) for _, line in numbered_lines[:_SAMPLE_ROWS])
    separator = "," if have_commas else None
    for index, (number, line) in enumerate(numbered_lines):
        fasttext_labels = _FASTTEXT_LABEL.findall(line)
        if len(fasttext_labels) > 1:
            raise InputError(f"{name}, line {number:,} has several labels. Each text must have one.")
        if fasttext_labels:
            label = fasttext_labels[0].rstrip(",")
            text = _FASTTEXT_LABEL.sub("", line).strip()
        else:
            label, *rest = line.split(separator, 1)
            text = "".join(rest)
        is_header = index == 0 and _LABEL_NAME.fullmatch(label) and _TEXT_NAME.fullmatch(text)
        if not is_header:
            yield text, label


def _sniff_table(content: str) -> TableSample | None:
    """Return a sample of the table that the file is, or None if its lines begin with their labels."""
    sample = delimited.sniff_usual_header(content[:20_000]) or delimited.sniff_table(content[:_HEAD_CHARACTERS])
    if sample is None or sample.width == 1:
        return None
    if sample.has_header():
        return sample
    if _FASTTEXT_LABEL.search(content[:1_000]):
        return None
    return sample if sample.delimiter == "\t" or sample.regularity == 1 else None


def _pairs_of_file(name: str, content: str, text_column: Column | None, label_column: Column | None) -> _Pairs:
    """Return the texts and labels of a file's content: JSON, CSV, TSV or labelled lines."""
    if tables.is_json(name, content[:_HEAD_CHARACTERS]):
        mappings = list(tables.json_rows(name, content, iter(()), ()))
        return _pairs_of_mappings(name, mappings, text_column, label_column)

    sample = _sniff_table(content)
    if sample is None:
        if text_column is not None or label_column is not None:
            raise InputError(f"{name} is not a table, so it has no columns to name. Each line must begin with a label.")
        return _pairs_of_lines(name, content.split("\n"))

    header: Sequence[Column]
    if sample.has_header():
        header, *rows = sample.rows
    else:
        header = range(1, sample.width + 1)
        rows = sample.rows
    whole_rows = [row for row in rows if len(row) == len(header)]
    columns = _choose_columns(name, header, whole_rows, text_column=text_column, label_column=label_column)
    pairs = delimited.read_columns(name, content[:_HEAD_CHARACTERS], [content[_HEAD_CHARACTERS:]], columns)
    if pairs is None:
        raise InputError(
            f"{name} lacks the column {columns[0]!r} or {columns[1]!r}. It has {', '.join(map(repr, header))}."
        )
    return pairs


def _pairs_of_data(name: str, data: Any, text_column: Column | None, label_column: Column | None) -> _Pairs:
    """Return the texts and labels of a pandas frame, of dictionaries, or of what are pairs already."""
    if is_frame(data):
        return _pairs_of_mappings(name, data.to_dict("records"), text_column, label_column)
    rows = list(data)
    if rows and isinstance(rows[0], dict):
        return _pairs_of_mappings(name, rows, text_column, label_column)
    return rows


def read_labelled(
    source: Labelled, text_column: Column | None = None, label_column: Column | None = None, encoding: str | None = None
) -> list[Example]:
    """Read examples from CSV, TSV, JSON Lines, labelled lines, a pandas frame, or pairs. Empty texts are left out.

    Raises:
        InputError: If there are no examples, the columns cannot be told, or a text lacks its one label.
        SettingsError: If a row is not a text and a label.
    """
    if isinstance(source, str | os.PathLike):
        name = str(source)
        content = read_text(source, encoding, limit=_MAX_CHARACTERS)
        pairs = _pairs_of_file(name, content, text_column, label_column)
        del content  # `pairs` holds what it still needs of it
    else:
        name = "The data"
        pairs = _pairs_of_data(name, source, text_column, label_column)

    examples = []
    for number, pair in enumerate(pairs, 1):
        if isinstance(pair, str) or len(pair) != 2 or not (isinstance(pair[0], str) or is_missing(pair[0])):
            raise SettingsError(f"{name}: example {number:,} must be a text and its label, not {pair!r:.60}.")
        text = pair[0]
        if not isinstance(text, str) or not text.strip():
            continue
        value = pair[1]
        label = "" if is_missing(value) or isinstance(value, list | dict) else _normalize_label(value)
        if not label:
            raise InputError(f"{name}: example {number:,}, {text[:40]!r}, needs one label and has {value!r:.40}.")
        examples.append(Example(text, label))
    if not examples:
        raise InputError(f"{name} is empty: it holds no labelled texts.")
    return examples
