"""Reading sets of words in context: SCWS, WiC, Senseval-2, and users' tables of the same kinds.

A use is one occurrence of a word in a text.
"""

import html
import os
import re
import unicodedata
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from wordvane._io.outputs import PathLike, as_path
from wordvane._util.wording import count
from wordvane.errors import InputError, WordvaneError
from wordvane.evaluation.named import fetch, named_uses
from wordvane.sources.decoding import read_text
from wordvane.sources.small_tables import (
    MAX_TITLE_ROWS,
    as_text,
    place_of,
    read_small_table,
    report_columns,
    split_at_header,
    text_rows,
)
from wordvane.sources.table import Row, Table, as_number, has_role
from wordvane.text.letter_case import caseless
from wordvane.text.uses import Tokens, Use, find_use

_Row = dict[str, str]  # a table's cells, by the names of their columns
_Item = TypeVar("_Item")

# What the columns may hold. Each is a role of headings, and may have a number after it.
_FIELDS = ("word", "word1", "word2", "context", "context1", "context2", "sense", "position", "score")
_TAGGED_FIELDS = {"sense", "context"}
_RATED_FIELDS = {"context1", "context2", "score"}

_CONTEXT_HEADINGS = ("context", "上下文", "语境")  # unlike "sentence" and "text", these speak of a word within

_MARKED_WORD = re.compile(r"<b>\s*(.*?)\s*</b>", re.IGNORECASE | re.DOTALL)
_SCWS_LINE = re.compile(r"^(?:[^\t\n]*\t){5}[^\t\n]*<b>[^\t\n]*\t[^\t\n]*<b>", re.MULTILINE)
_SCWS_COLUMNS = {"word1": 1, "word2": 3, "context1": 5, "context2": 6, "score": 7}
_SENSEVAL_INSTANCE = re.compile(r'senseid="(.*?)".*?<context>(.*?)</context>', re.DOTALL)
_SENSEVAL_TABLE = "tasks/wsd/senseval2.tsv"  # below the data folder
_EXPECTED_COLUMNS = (
    "A set of words in context is a table with the columns word, sense and context, or context1, context2 and score."
)


@dataclass(frozen=True)
class RatedPairs:
    """Pairs of uses, with people's rating of how alike their meanings are, as in SCWS (Huang et al. 2012)."""

    pairs: list[tuple[Use, Use, float]]


@dataclass(frozen=True)
class JudgedPairs:
    """Pairs of uses, with whether they have the same meaning, as in WiC (Pilehvar and Camacho-Collados 2019)."""

    dev: list[tuple[Use, Use, bool]]
    test: list[tuple[Use, Use, bool]]


@dataclass(frozen=True)
class TaggedUses:
    """Uses, each with the name of its sense, as in Senseval-2."""

    uses: list[tuple[Use, str]]


UseSet = RatedPairs | JudgedPairs | TaggedUses


def normalize_name(name: object) -> str:
    """Return what the ways of typing one word, or one sense's name, have in common."""
    return caseless(unicodedata.normalize("NFKC", str(name)).strip())


def load_use_set(name: str) -> UseSet:
    """Fetch and read a public set. A data folder may hold Senseval-2 as a table, in place of the archive."""
    data_folder = os.environ.get("WORDVANE_DATA")
    if name == "senseval2" and data_folder and os.path.isfile(Path(data_folder, _SENSEVAL_TABLE)):
        files = [Path(data_folder, _SENSEVAL_TABLE)]
    else:
        files = [fetch(entry) for entry in named_uses()[name]]
    if name == "wic":
        return _read_wic(files)
    use_set = read_uses(files[0])
    if use_set is None:
        raise InputError(f"{files[0]} is not {name}. {_EXPECTED_COLUMNS}")
    return use_set


def read_uses(path: PathLike, encoding: str | None = None) -> UseSet | None:
    """Read a table, a folder like WiC's or an archive like Senseval's; None if it is no set of words in context."""
    path = as_path(path)
    if os.path.isdir(path):
        files = [path / f"{split}.{part}.txt" for split in ("dev", "test") for part in ("data", "gold")]
        return _read_wic(files) if all(file.is_file() for file in files) else None
    if path.suffix == ".zip" and zipfile.is_zipfile(path):
        return _read_senseval(path)
    return _read_table(read_small_table(path, encoding))


# Tables.


def _read_table(table: Table) -> UseSet | None:
    """Return the tagged uses or the rated pairs of a table; None if it has the columns of neither."""
    first_rows = [list(map(as_text, cells)) for cells in (table.header, *table.sample[:MAX_TITLE_ROWS])]
    if any(map(_is_header, first_rows)):
        header, rows = split_at_header(table, text_rows(table), _is_header)
        columns = _find_columns(header)
        if _are_whole_sentences(header, columns, rows):
            return None
    elif table.format == "delimited" and any(map(_SCWS_LINE.match, islice(table.lines(), MAX_TITLE_ROWS))):
        # SCWS has no header, and its quotes are the texts' own.
        header = []
        rows = [Row(n, line.rstrip("\n").split("\t")) for n, line in enumerate(table.lines(), 1) if line.strip()]
        columns = _SCWS_COLUMNS
    elif 2 * sum(any(map(_MARKED_WORD.search, cells)) for cells in first_rows) >= len(first_rows):
        raise InputError(
            f"{table.name} marks words in contexts, but lacks a header that names its columns. {_EXPECTED_COLUMNS}"
        )
    else:
        return None
    if not rows:
        raise InputError(f"{table.name} has a header and no items.")

    items = [_named_cells(table, row, header, columns) for row in rows]
    use_set: UseSet
    if columns.keys() >= _TAGGED_FIELDS:
        use_set = TaggedUses(_parse_rows(table.name, items, _parse_tagged_use))
    else:
        use_set = RatedPairs(_parse_rows(table.name, items, _parse_rated_pair))
    report_columns(table, header, count(len(items), "item"), {field: [column] for field, column in columns.items()})
    return use_set


def _find_columns(header: Sequence[str]) -> dict[str, int]:
    """Return the column of each field that the header names. A field's own name goes before another of its role."""
    names = [re.sub(r"[ _]?([12])$", r"\1", normalize_name(heading)) for heading in header]
    columns = {}
    for field in _FIELDS:
        role = field.rstrip("12")
        number = field.removeprefix(role)
        matches = [
            column
            for column, name in enumerate(names)
            if name.removeprefix(name.rstrip("12")) == number and has_role(name.rstrip("12"), role)
        ]
        if matches:
            columns[field] = names.index(field) if field in names else matches[0]
    return columns


def _are_whole_sentences(header: Sequence[str], columns: dict[str, int], rows: Sequence[Row]) -> bool:
    """Return whether rated pairs of sentences single out no word: by a column, by marks, or as its contexts."""
    if columns.keys() & {"word", "word1", "word2"} or not columns.keys() >= _RATED_FIELDS:
        return False
    marked_rows = sum(any(map(_MARKED_WORD.search, row.cells)) for row in rows)
    return 2 * marked_rows < len(rows) and not normalize_name(header[columns["context1"]]).startswith(_CONTEXT_HEADINGS)


def _is_header(cells: Sequence[str]) -> bool:
    """Return whether a row names the columns that tagged uses need, or those that rated pairs do."""
    fields = _find_columns(cells).keys()
    return fields >= _TAGGED_FIELDS or fields >= _RATED_FIELDS


def _named_cells(table: Table, row: Row, header: Sequence[str], columns: dict[str, int]) -> _Row:
    """Return a row's cells by their fields. One that the table or the row lacks is empty."""
    if header and any(row.cells[len(header) :]):
        raise InputError(
            f"{place_of(table, row.number)}: expected {len(header)} cells, found {len(row.cells)}. "
            f"A text with {table.delimiter!r} in it must be in double quotes."
        )
    cells = {field: row.cells[column] for field, column in columns.items() if column < len(row.cells)}
    return dict.fromkeys(_FIELDS, "") | cells


def _parse_rows(name: str, rows: list[_Row], parse: Callable[[_Row], _Item]) -> list[_Item]:
    """Return what `parse` makes of each row. An error names the file and the item."""
    items = []
    for number, row in enumerate(rows, 1):
        try:
            items.append(parse(row))
        except WordvaneError as error:
            raise InputError(f"{name}, item {number:,}: {error}") from None
    return items


def _parse_rated_pair(row: _Row) -> tuple[Use, Use, float]:
    """Return a row's two uses and their rating. The column `word` stands in for `word1` and `word2`."""
    rating = as_number(row["score"].strip())
    if rating is None:
        raise InputError(f"The score {row['score']!r} is not a number.")
    first = _parse_use(row["word1"] or row["word"], row["context1"])
    second = _parse_use(row["word2"] or row["word"], row["context2"])
    return first, second, rating


def _parse_tagged_use(row: _Row) -> tuple[Use, str]:
    """Return a row's use and the name of its sense."""
    if not row["sense"].strip():
        raise InputError("The sense is empty.")
    return _parse_use(row["word"], row["context"], row["position"]), normalize_name(row["sense"])


def _parse_use(word: str, text: str, position: str = "") -> Use:
    """Return the use that the text marks with <b>; or else the token at the position; or else the word itself."""
    word = word.strip()
    marks = list(_MARKED_WORD.finditer(text))
    if len(marks) == 1 and marks[0][1]:
        form = marks[0][1]
        before = text[: marks[0].start()]
        after = text[marks[0].end() :]
        return Use(word or form, before + form + after, len(before), len(before) + len(form))
    if marks or not word:
        raise InputError("Mark the word once, as in <b>bank</b>, or name it in a column 'word'.")
    if position.strip():
        return _use_at_token(word, text, position.strip())
    try:
        return find_use(word, text)
    except InputError as error:
        problem = str(error).partition(" Give ")[0]  # without the advice, which is for a caller and not for a table
        raise InputError(f"{problem} Mark the use that is meant, as in <b>{word}</b>.") from None


def _use_at_token(word: str, text: str, position: str) -> Use:
    """Return the use at the token of that number, from 0. The token may be an inflected form of the word."""
    tokens = Tokens([*text.split()])
    number = as_number(position)
    if number is None or number not in range(len(tokens.spans)):
        raise InputError(
            f"The position {position!r} is none of the context's {len(tokens.spans)} tokens, counted from 0."
        )
    start, end = tokens.spans[int(number)]
    return Use(word, str(tokens), start, end)


# WiC.


def _read_wic(files: Sequence[Path]) -> JudgedPairs:
    """Read WiC's four files: the pairs and the answers of the dev split, and then those of the test split."""
    dev_data, dev_gold, test_data, test_gold = files
    return JudgedPairs(dev=_read_wic_split(dev_data, dev_gold), test=_read_wic_split(test_data, test_gold))


def _read_wic_split(data: Path, gold: Path) -> list[tuple[Use, Use, bool]]:
    """Return the pairs of uses in `data`, each with its answer from `gold`."""
    lines = [line for line in read_text(data).split("\n") if line.strip()]
    answers = read_text(gold).upper().split()
    if not lines or len(lines) != len(answers) or not set(answers) <= {"T", "F"}:
        raise InputError(f"{gold} must have a T or an F for each of the {len(lines):,} pairs in {data}.")

    pairs = []
    for number, (line, answer) in enumerate(zip(lines, answers, strict=True), 1):
        try:
            word, _, positions, first_text, second_text = line.split("\t")
            first_position, second_position = positions.split("-")
            first = _use_at_token(word, first_text, first_position)
            second = _use_at_token(word, second_text, second_position)
        except (ValueError, InputError):
            raise InputError(
                f"{data}, item {number:,}: expected a word, its part of speech, its two places as in 2-5, and two "
                "sentences, between tabs."
            ) from None
        pairs.append((first, second, answer == "T"))
    return pairs


# Senseval-2.


def _read_senseval(path: Path) -> TaggedUses | None:
    """Read NLTK's archive, which has a file for each word; None if it has no uses. The files are not quite XML."""
    uses = []
    with zipfile.ZipFile(path) as archive:
        for name in sorted(archive.namelist()):
            if not name.endswith(".pos"):
                continue
            word = Path(name).stem
            for sense, context in _SENSEVAL_INSTANCE.findall(archive.read(name).decode("latin-1")):
                before, head, after = map(_senseval_tokens, re.split("</?head>", context, maxsplit=2))
                use = _use_at_token(word, " ".join(before + head + after), str(len(before)))
                uses.append((use, caseless(sense)))
    return TaggedUses(uses) if uses else None


def _senseval_tokens(markup: str) -> list[str]:
    """Return the tokens between the tags of a part of a context."""
    return html.unescape(re.sub(r"<[^>]*>|\bFRASL\b", " ", markup)).split()  # FRASL is what is left of a slash
