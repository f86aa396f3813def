"""Texts with a label each: a table, or lines that begin with the label."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from wordvane._io.outputs import PathLike
from wordvane._util.choices import report_choice
from wordvane._util.wording import count
from wordvane.errors import InputError, SettingsError
from wordvane.sources.fasttext_labels import LABEL_PREFIX
from wordvane.sources.small_tables import as_text, has_records, read_small_table, report_columns
from wordvane.sources.table import Column, Table, as_number, has_role, is_frame, is_missing, memory_table
from wordvane.text.letter_case import caseless

Labelled = PathLike | Iterable[tuple[str, Any]]  # a file, a data frame, or pairs of a text and its label
_Pairs = Iterable[Sequence[Any]]  # each should be a text and its label, but has not been checked

_IN_MEMORY = "The data"  # what messages call a source that is no file
_NO_VALUE = frozenset(["#N/A", "#VALUE!", "#REF!", "<NA>", "\\N"])  # as Excel, pandas and databases write it
_NO_VALUE_OR_CLASS = frozenset(["NA", "N/A", "NaN", "nan", "NULL"])  # NA may be North America, or "no answer"
_FASTTEXT_LABEL = re.compile(rf"(?<!\S){LABEL_PREFIX}\S+")


class Example(NamedTuple):
    """A text and its label."""

    text: str
    label: str


def read_labelled(
    source: Labelled, text_column: Column | None = None, label_column: Column | None = None, encoding: str | None = None
) -> list[Example]:
    """Read examples from a table of any format, labelled lines, a data frame, or pairs. Empty texts are left out.

    Raises:
        InputError: If there are no examples, the columns cannot be told, or a text lacks its one label.
        SettingsError: If a row is not a text and a label.
    """
    named = [column for column in (text_column, label_column) if column is not None]
    if isinstance(source, str | os.PathLike):
        table = read_small_table(source, encoding, columns=named)
        if _is_table(table):
            return _read_table(table, text_column, label_column)
        if named:
            raise InputError(
                f"{source} is not a table, so it has no columns to name. Each line must begin with a label."
            )
        return _read_lines(table)

    if not is_frame(source) and not isinstance(source, Mapping):
        source = list(source)
        if not source or not isinstance(source[0], Mapping):
            return _checked_examples(_IN_MEMORY, source)
    return _read_table(memory_table(_IN_MEMORY, source, columns=named), text_column, label_column)


def _normalize_label(value: Any) -> str:
    """Spell a label alike from any kind of file: 1, 1.0 and "1" agree, as do "Pos", "pos " and "__label__pos"."""
    label = unicodedata.normalize("NFKC", str(value)).strip().removeprefix(LABEL_PREFIX)
    return caseless(re.sub(r"(?<=\d)\.0+$", "", label))


def _checked_examples(name: str, pairs: _Pairs) -> list[Example]:
    """Return the pairs that have a text, with their labels in one spelling."""
    examples = []
    empty_texts = 0
    for number, pair in enumerate(pairs, 1):
        if isinstance(pair, str) or len(pair) != 2 or not (isinstance(pair[0], str) or is_missing(pair[0])):
            raise SettingsError(f"{name}: example {number:,} must be a text and its label, not {pair!r:.60}.")
        text, value = pair
        if not isinstance(text, str) or not text.strip():
            empty_texts += 1
            continue
        if isinstance(value, list) and len(value) == 1:  # as tools for labelling export it
            value = value[0]
        label = "" if isinstance(value, list | dict) or is_missing(value) else _normalize_label(value)
        if not label:
            raise InputError(f"{name}: example {number:,}, {text[:40]!r}, needs one label and has {value!r:.40}.")
        examples.append(Example(text, label))
    if not examples:
        raise InputError(f"{name} is empty: it holds no labelled texts.")
    if empty_texts:
        report_choice(f"Note: rows of {name} that have no text were left out: {empty_texts:,}.")
    return examples


# Tables.


def _is_table(table: Table) -> bool:
    """Return whether a file has columns, and is not lines that begin with their labels and have commas by chance."""
    if table.format != "delimited":
        return True
    if table.width < 2:
        return False
    # The first of fastText's lines may have been taken for a header.
    first_rows = [table.header] if table.header else table.sample
    if 2 * sum(any(map(_FASTTEXT_LABEL.search, cells)) for cells in first_rows) > len(first_rows):
        return False
    if table.header or table.delimiter == "\t":
        return True
    try:
        return all(len(row.cells) == table.width for row in table.rows())
    except InputError:  # a stray quote, which is a fault in a table and nothing in a line
        if table.is_evident():
            raise
        return False


def _read_table(table: Table, text_column: Column | None, label_column: Column | None) -> list[Example]:
    """Return a table's examples. A column that the user did not name is chosen from its sample."""
    if not table.sample:
        raise InputError(f"{table.name} is empty: it holds no labelled texts.")
    if table.width < 2 and (text_column is None or label_column is None):
        raise InputError(f"{table.name} holds no rows with a text and a label: it has one column.")
    if text_column is None:
        taken = None if label_column is None else table.find(label_column)
        text_column = _as_column(table, _choose_text_column(table, taken))
    if label_column is None:
        if table.find(text_column) is None:
            next(iter(table.batches([text_column])), None)  # raises the error that lists the columns, unless it is a.b
        label_column = _as_column(table, _choose_label_column(table, table.find(text_column)))

    pairs = [
        (_as_one_text(text), label)
        for batch in table.batches([text_column, label_column])
        for text, label in zip(*batch.columns, strict=True)
    ]
    if not has_records(table):  # the other formats have a missing value of their own
        pairs = _with_missing_values(table, pairs)
    examples = _checked_examples(table.name, pairs)
    indexes = {"the texts": table.find(text_column), "the labels": table.find(label_column)}
    columns = {what: [index] for what, index in indexes.items() if index is not None}
    if columns:
        report_columns(table, table.header, count(len(examples), "text"), columns)
    return examples


def _with_missing_values(table: Table, pairs: list[tuple[str, str]]) -> list[tuple[Any, Any]]:
    """Put None for the cells that stand for no value. Where such a label may be a class, it is kept, with a note."""
    marks = _NO_VALUE
    labels = {label.strip() for text, label in pairs if text.strip() not in marks} - marks - {""}
    doubtful = labels & _NO_VALUE_OR_CLASS
    classes = labels - doubtful
    if len(classes) > 1 and all(as_number(label) is not None for label in classes):
        marks |= doubtful
    elif doubtful:
        report_choice(
            f"Note: the label {min(doubtful)!r} in {table.name} is a class. If it means none, remove its rows."
        )

    def value_of(cell: str) -> str | None:
        return None if cell.strip() in marks else cell

    return [(value_of(text), value_of(label)) for text, label in pairs]


def _as_one_text(cell: Any) -> Any:
    """Return a list of tokens or a number as text. Anything else stays as it is."""
    if isinstance(cell, list) and all(isinstance(token, str) for token in cell):
        return " ".join(cell)
    return as_text(cell) if isinstance(cell, int | float) else cell


def _as_column(table: Table, index: int) -> Column:
    """Return a column's heading, or its number if that does not single it out."""
    heading = table.header[index] if table.header else ""
    return heading if heading.strip() and table.header.count(heading) == 1 else index + 1


def _has_heading(table: Table, index: int, role: str) -> bool:
    return bool(table.header) and has_role(table.header[index], role)


def _choose_text_column(table: Table, label_index: int | None) -> int:
    """Return the column with the most text, of those that are named like texts if there are any."""

    def likeness_to_text(index: int) -> tuple[bool, int]:
        texts = [_as_one_text(cells[index]) for cells in table.sample if isinstance(cells[index], str | list)]
        length = sum(len(text) for text in texts if isinstance(text, str) and as_number(text) is None)
        return length > 0 and _has_heading(table, index, "text"), length

    return max((index for index in range(table.width) if index != label_index), key=likeness_to_text)


def _choose_label_column(table: Table, text_index: int | None) -> int:
    """Return the column that is named like a label; or else the only other one; or else the only one of few values."""
    values = {index: {as_text(cells[index]) for cells in table.sample} for index in range(table.width)}
    others = [index for index in values if index != text_index and any(values[index])]
    candidates = [index for index in others if _has_heading(table, index, "label")]
    if not candidates and len(others) == 1:
        candidates = others
    elif not candidates:
        candidates = [index for index in others if 1 < len(values[index]) <= max(2, len(table.sample) / 2)]
    if len(candidates) != 1:
        names = ", ".join(repr(_as_column(table, index)) for index in others)
        raise InputError(
            f"{table.name}: cannot tell which column holds the labels. Pass `label_column` with one of {names}."
        )
    return candidates[0]


# Lines.


def _read_lines(table: Table) -> list[Example]:
    """Return the examples of a file with a label and a text on each line, and no columns."""
    lines = {number: text for number, line in enumerate(table.lines(), 1) if (text := line.strip())}
    first_number = min(lines, default=0)
    names = re.split(r"[\s,]+", lines.get(first_number, ""))
    has_header = len(names) == 2 and has_role(names[0], "label") and has_role(names[1], "text")
    if has_header:
        del lines[first_number]

    if any(map(_FASTTEXT_LABEL.search, lines.values())):
        pairs = list(_fasttext_pairs(table.name, lines))
        layout = f"each line's label begins with {LABEL_PREFIX}"
    else:
        # The label ends at a comma if that of every line does, and the text may then have commas of its own.
        has_commas = all(re.match(r"[^\s,]+,", line) for line in lines.values())
        fields = (line.split("," if has_commas else None, 1) for line in lines.values())
        pairs = [("".join(rest), label) for label, *rest in fields]
        layout = f"each line's label ends at its first {'comma' if has_commas else 'space'}"
    if has_header:
        layout += ", below a header"
    examples = _checked_examples(table.name, pairs)
    report_choice(f"Read {count(len(examples), 'text')} in {table.name}: {layout}.")
    return examples


def _fasttext_pairs(name: str, lines: Mapping[int, str]) -> Iterator[tuple[str, str]]:
    """Yield the text and the label of each line, by its number. The label may stand anywhere in it."""
    for number, line in lines.items():
        labels = _FASTTEXT_LABEL.findall(line)
        if len(labels) != 1:
            found = "several labels" if labels else f"no label that begins with {LABEL_PREFIX}"
            raise InputError(f"{name}, line {number:,} has {found}. Each text must have one.")
        yield _FASTTEXT_LABEL.sub("", line).strip(), labels[0].rstrip(",")
