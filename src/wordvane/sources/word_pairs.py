"""Bilingual dictionaries: a word and its translation in each row."""

import re
from typing import Any

from wordvane._io.outputs import PathLike
from wordvane._util.wording import count
from wordvane.errors import InputError
from wordvane.sources.language_names import language_of
from wordvane.sources.small_tables import (
    as_text,
    column_of,
    has_records,
    holds_categories,
    holds_numbers,
    is_default_header,
    only_object,
    place_of,
    read_small_table,
    report_columns,
    report_titles,
    split_at_header,
    text_rows,
    without_guard,
)
from wordvane.sources.table import Row, Table, has_role

_BETWEEN_TRANSLATIONS = re.compile(r"\s*(?:[;|/，、；]|,(?!\d{3}))\s*")  # but not within 1,000
_PAIR_ROLES = ("source", "target", "numbered_word")


def read_pairs(path: PathLike, encoding: str | None = None) -> list[tuple[str, str]]:
    """Read pairs of a word and its translation: a table of any format, or lines with a space between the two.

    Titles and a header may stand above them. A cell with several translations gives a pair for each.

    Raises:
        InputError: If the file cannot be read, a row is no pair, or there are no pairs.
    """
    table = read_small_table(path, encoding, spaces=True)
    pairs = _pairs_of_mapping(table) or _pairs_of_rows(table)
    if not pairs:
        raise InputError(f"{path} holds no pairs. Each line needs a word and its translation.")
    return pairs


def _translations_in(cell: Any) -> list[str]:
    """Return the items of a list, or of a cell in which several were typed."""
    if isinstance(cell, list):
        return list(filter(None, map(as_text, cell)))
    text = without_guard(as_text(cell))
    translations = list(filter(None, _BETWEEN_TRANSLATIONS.split(text)))
    return [text] if text and not translations else translations  # the translation of a comma is a comma


def _pairs_of_mapping(table: Table) -> list[tuple[str, str]]:
    """Return the pairs of JSON that is one object, {word: translation}; none if it is anything else."""
    mapping = only_object(table)
    if len(mapping) <= 3 and _is_header(list(mapping)):  # it is a table of one row
        return []
    return [(word, translation) for word, cell in mapping.items() for translation in _translations_in(cell)]


def _is_header(cells: list[str]) -> bool:
    """Return whether a row names both sides of the pairs. "source source" and "English 英语" are pairs themselves."""
    sides = {language_of(cell) or cell.casefold() for cell in cells if _names_side(cell, *_PAIR_ROLES)}
    varieties = {cell for cell in cells if language_of(cell) and re.search("[-_(]", cell)}  # en-US and en-GB
    return len(sides) >= 2 or len(varieties) >= 2


def _names_side(heading: str, *roles: str) -> bool:
    """Return whether a heading has one of those roles, or is a language, which may be on either side."""
    return has_role(heading, *roles) or language_of(heading) is not None


def _pairs_of_rows(table: Table) -> list[tuple[str, str]]:
    """Return the pairs in a table's rows."""
    all_rows = [row for row in text_rows(table) if not _is_comment(row.cells, table)]
    own_header = list(map(as_text, table.header))

    def is_header(cells: list[str]) -> bool:
        if is_default_header(cells, all_rows):
            return True
        # Two unknown names cannot be told from a pair. With more columns, the table has evidence.
        return _is_header(cells) or (len(cells) > 2 and cells == own_header and table.delimiter != " ")

    header, rows = split_at_header(table, all_rows, is_header)
    width = len(header) or table.width
    if table.delimiter == " " and not header:
        # Where only spaces part the cells, a third word would leave in doubt where the first one ends.
        width = min(width, 2 + sum(holds_numbers(column_of(rows, index)) for index in range(width)))
    if not header:
        rows = _below_titles(rows, table, width)
    report_titles(table, all_rows, header, rows)
    word_column, translation_column = _choose_columns(header, rows, width)
    raw_cells = dict(table.rows()) if has_records(table) else {}  # in which a list is still a list

    pairs = []
    for number, cells in rows:
        is_too_long = table.delimiter == " " and len(cells) > width
        is_whole = (
            len(cells) > max(word_column, translation_column) and cells[word_column] and cells[translation_column]
        )
        if is_too_long or not is_whole:
            found = " ".join(filter(None, cells))[:60]
            raise InputError(f"{place_of(table, number)}: expected a word and its translation, found {found!r}.")
        word = without_guard(cells[word_column])
        translations = _translations_in(raw_cells.get(number, cells)[translation_column])
        pairs += [(word, translation) for translation in translations]
    if pairs:
        columns = {"the words": [word_column], "the translations": [translation_column]}
        report_columns(table, header, count(len(pairs), "pair"), columns)
    return pairs


def _is_comment(cells: list[str], table: Table) -> bool:
    return cells[0].startswith("# ") or (cells[0] == "#" and table.delimiter == " ")


def _below_titles(rows: list[Row], table: Table, width: int) -> list[Row]:
    """Leave out the first rows that are no pairs, and are several words long or not even as wide as the table."""
    for index, (_, cells) in enumerate(rows):
        filled = list(filter(None, cells))
        if table.delimiter == " ":
            is_title = len(cells) != width
        else:
            is_title = len(filled) == 1 and (len(cells) == 1 or " " in filled[0])
        if not is_title:
            return rows[index:]
    return rows


def _choose_columns(header: list[str], rows: list[Row], width: int) -> tuple[int, int]:
    """Return the column of the words and that of the translations.

    They are the two that are headed so; or else the first two that hold neither numbers nor parts of speech.
    """
    headed = [index for index, heading in enumerate(header) if _names_side(heading, *_PAIR_ROLES)]
    if len(headed) >= 2:
        first, second = headed[:2]
        is_in_order = _names_side(header[first], "source", "numbered_word") or _names_side(header[second], "target")
        return (first, second) if is_in_order else (second, first)
    columns = {index: cells for index in range(width) if (cells := column_of(rows, index))}
    texts = [index for index, cells in columns.items() if not holds_numbers(cells)]
    varied = [index for index in texts if not holds_categories(columns[index])]
    for candidates in (varied, texts, list(columns)):
        if len(candidates) >= 2:
            return candidates[0], candidates[1]
    return 0, 1
