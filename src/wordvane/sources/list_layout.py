"""Where a list's words are: in one column of a table, or in every line and cell."""

import re
from collections.abc import Sequence

from wordvane._util.choices import report_choice
from wordvane._util.wording import count
from wordvane.errors import InputError
from wordvane.sources.small_tables import (
    as_text,
    column_of,
    has_records,
    holds_categories,
    holds_numbers,
    is_default_header,
    only_object,
    report_columns,
    report_titles,
    split_at_header,
    text_rows,
)
from wordvane.sources.table import (
    Row,
    Table,
    are_mostly_numbers,
    as_number,
    find_separator,
    has_role,
    parse_list,
    split_line,
)
from wordvane.text.chinese import find_han

_BETWEEN_TYPED_WORDS = re.compile(r"(?<=\S)(?:[,;] |[，、；])|(?<=\w)[,;]$")
_TABLE_ENDING = re.compile(r"\.[ct]sv(\.\w+)?$", re.IGNORECASE)
_NAME_HEADING = re.compile(r"names?|entry|phrases?|名称|名稱|名字|姓名|词条|詞條|短语", re.IGNORECASE)
_DESCRIBING_ROLES = ("id", "section", "label", "pos")  # of columns that say something about the words beside them
_MAX_TITLES = 3  # above the heading of a single column


def is_saved_as_table(table: Table) -> bool:
    """Return whether a file is a table by its format or its name, however few columns it has."""
    return table.format != "delimited" or bool(_TABLE_ENDING.search(table.name))


# Tables, of which one column has the words.


def read_word_column(table: Table) -> list[str] | None:
    """Return the words of a table; None if the file is a plain list, in which every cell is a word."""
    if has_records(table):
        return _words_of_records(table)
    if table.width < 2:
        return None
    rows = text_rows(table)
    header, body = split_at_header(table, rows, lambda cells: _is_header(cells, table, rows))
    column = _choose_column(header, body, table.width)
    if column is None:
        return None
    if not header:
        body = _below_titles(body)
    report_titles(table, rows, header, body)
    words = column_of(body, column)
    if body and not words:
        raise InputError(f"{table.name} has no words in its column {header[column]!r}. Fill it, or remove its heading.")
    report_columns(table, header, count(len(words), "word"), {"the words": [column]})
    return words


def has_header(table: Table) -> bool:
    """Return whether a row names the columns of a table of words."""
    rows = text_rows(table)
    header, _ = split_at_header(table, rows, lambda cells: _is_header(cells, table, rows))
    return bool(header)


def _below_titles(rows: list[Row]) -> list[Row]:
    """Leave out the first rows of a single cell that are several words long."""
    for index, (_, cells) in enumerate(rows):
        if any(cells[1:]) or " " not in cells[0]:
            return rows[index:]
    return rows


def _is_header(cells: list[str], table: Table, rows: list[Row]) -> bool:
    """Return whether a row names the columns, and is not itself a row of words."""
    names = list(filter(None, cells))
    below = [row for row in rows if row.cells != cells]
    if not below:
        return _is_empty_table(names, table)
    if len(cells) < 2:
        return False
    if is_default_header(cells, rows):
        return True
    if any(as_number(name) is not None for name in names):
        # "word,25" is a word and its count, but years may head columns.
        return _is_set_off(cells[0], column_of(below, 0)) and has_role(cells[0], "word")

    named_columns = [(name, column_of(below, index)) for index, name in enumerate(cells) if name]
    is_above_numbers = any(holds_numbers(column) for _, column in named_columns)
    are_all_usual = all(map(has_role, names))
    headings = [name for name in names if has_role(name, "word")]
    words = [word for _, column in named_columns for word in column]
    are_all_alike = len(set(words)) == len(words) and len(set(map(_look_of, [*names, *words]))) == 1
    may_be_typed_words = are_all_alike and not is_above_numbers and _is_typed(table)
    if may_be_typed_words and are_all_usual and len(names) > 2 and not any(has_role(n, "id", "pos") for n in names):
        return False  # "words, terms, labels" above "cats, dogs, birds"
    if not headings:
        if not may_be_typed_words and _describes_words(named_columns):
            return True
        if cells == table.header:
            return is_above_numbers or are_all_usual
        return is_above_numbers and cells is rows[0].cells and _has_word_heading(rows[1].cells)  # names of groups
    if is_above_numbers or are_all_usual:
        return True
    if any(name in column for name, column in named_columns if name not in headings):  # "seed,noun" above "soil,noun"
        return False
    return not (are_all_alike and has_role(headings[0], "everyday"))


def _first_line(table: Table) -> str:
    """Return a text file's first line that is not blank; nothing for another format."""
    return next(filter(str.strip, table.lines()), "") if table.format == "delimited" else ""


def _is_typed(table: Table) -> bool:
    """Return whether a space follows the delimiter, as people type it and programs do not."""
    return table.delimiter in (",", ";") and f"{table.delimiter} " in _first_line(table)


def _is_empty_table(names: list[str], table: Table) -> bool:
    """Return whether a file's only row is the header of a table of no words, and not a list on one line."""
    if not is_saved_as_table(table) or _is_typed(table):
        return False
    if sum(map(has_role, names)) < 2 or not has_role(names[0], "word", "id"):
        return False
    is_from_program = table.format == "sheet" or _first_line(table).startswith('"')  # as `write_table` leaves it
    return any(has_role(name, "count", "score") for name in names) or (is_from_program and not names[0].islower())


def _describes_words(named_columns: list[tuple[str, list[str]]]) -> bool:
    """Return whether a first cell heads ids or categories, as its column shows, or a heading such as Name beside it."""
    if len(named_columns) < 2 or any(name in column for name, column in named_columns):
        return False
    is_beside_names = any(_NAME_HEADING.fullmatch(name) for name, _ in named_columns)
    for name, column in named_columns:
        if column and has_role(name, *_DESCRIBING_ROLES):
            are_ids = has_role(name, "id") and all(re.search(r"\d", cell) for cell in column)
            are_categories = 2 * len(set(column)) <= len(column)
            if is_beside_names or are_ids or are_categories:
                return True
    return False


def _has_word_heading(cells: list[str]) -> bool:
    return any(has_role(cell, "word") for cell in cells) and all(as_number(cell) is None for cell in cells)


def _choose_column(header: list[str], rows: list[Row], width: int) -> int | None:
    """Return the column that is headed as words; or else the first of texts beside numbers or categories."""
    headed = [index for index, heading in enumerate(header) if has_role(heading, "word")]
    if headed:
        return min(headed, key=lambda index: has_role(header[index], "everyday"))  # "word" before "seed"
    columns = {index: cells for index in range(width) if (cells := column_of(rows, index))}
    texts = [index for index, cells in columns.items() if not holds_numbers(cells)]
    varied = [index for index in texts if not holds_categories(columns[index])]
    if header:
        items = [index for index, heading in enumerate(header) if has_role(heading, "item")]  # which may be numbers
        headings = dict(enumerate(header))
        names = [index for index in texts if _NAME_HEADING.fullmatch(headings.get(index, ""))]
        others = [index for index in varied if not has_role(headings.get(index, ""), *_DESCRIBING_ROLES)]
        named = [index for index in columns if headings.get(index) and not has_role(headings[index], "id")]
        only_column = named if len(named) == 1 else []  # beside row numbers, the words may be numbers too
        return next(iter(names or others or varied or texts or items or only_column), None)

    # Lines of several words are ragged, and have a number only here and there.
    table_rows = _below_titles(rows)
    is_regular = sum(len(row.cells) == width for row in table_rows) >= 0.9 * len(table_rows)
    filled = [cells for index in columns if 2 * len(cells := column_of(table_rows, index)) > len(table_rows)]
    has_other_columns = any(are_mostly_numbers(cells) or holds_categories(cells) for cells in filled)
    return (varied or texts)[0] if texts and len(rows) > 1 and is_regular and has_other_columns else None


def _words_of_records(table: Table) -> list[str]:
    """Return the words of JSON or Parquet: a field's values, the items of lists, or the keys of {word: count}."""
    rows = [row.cells for row in table.rows()]
    if not table.header and (len(rows) == 1 or table.width == 1):
        return [word for cells in rows for cell in cells for word in _words_of_value(cell)]
    mapping = only_object(table)
    if mapping and all(isinstance(value, int | float) for value in mapping.values()):
        return list(mapping)

    header, body = split_at_header(table, text_rows(table), is_header=bool)
    column = 0 if table.width == 1 else _choose_column(header, body, table.width)
    has_several_lists = any(sum(isinstance(cell, list) for cell in cells) > 1 for cells in rows)
    if column is None or (has_several_lists and table.find_role("word") is None):
        raise InputError(f"{table.name}: cannot tell which column holds the words. Name it 'word'.")
    words = [word for cells in rows if column < len(cells) for word in _words_of_value(cells[column])]
    report_columns(table, header, count(len(words), "word"), {"the words": [column]})
    return words


def _words_of_value(value: object) -> list[str]:
    """Return the word in a field, or the words of the list in it."""
    values = value if isinstance(value, list) else [value]
    return list(filter(None, map(as_text, values)))


# Plain lists.


def read_plain_list(table: Table) -> list[str]:
    """Return the words of a file in which every line or cell has one, or several between commas or the like."""
    entries = without_heading(table, entries_of(table))
    if table.format != "delimited":
        words = [word for cell in entries for word in _BETWEEN_TYPED_WORDS.split(cell)]
    elif printed_list := parse_list(" ".join(entries)):  # copied from Python
        words = list(map(as_text, printed_list))
    else:
        words = _split_entries(entries)
    if table.width > 1 and len(entries) > 1:
        report_choice(f"Read {count(len(words), 'word')} in {table.name}: every cell is one.")
    return words


def entries_of(table: Table) -> list[str]:
    """Return a plain list's lines, or a sheet's cells, without the empty ones and the comments."""
    if table.format == "delimited":
        entries = [line.strip() for line in table.lines() if not re.fullmatch(r"sep=.\s*", line)]
    else:
        entries = [cell for row in text_rows(table) for cell in row.cells]
    return [entry for entry in entries if entry not in ("", '""') and not entry.startswith(("# ", "```"))]


def _look_of(word: str) -> tuple[bool, bool, bool]:
    """Return whether a word is Chinese, has a capital, and has a space."""
    return find_han(word) >= 0, word[:1].isupper(), " " in word


def _is_set_off(entry: str, others: Sequence[str]) -> bool:
    """Return whether an entry has a capital or a script that most of the others lack."""
    is_chinese, has_capital, _ = _look_of(entry)
    looks = [_look_of(other.strip('"')) for other in others]
    shares_script = 2 * sum(look[0] == is_chinese for look in looks) >= len(looks)
    shares_capital = 2 * sum(look[1] for look in looks) > len(looks)
    return not shares_script or (has_capital and not shares_capital)


def _is_heading(entry: str, others: Sequence[str], *, is_table: bool) -> bool:
    """Return whether an entry that could head a list of words does so.

    It does if it is set off from the words, by a capital or by its script. Otherwise it may well be the first word, as
    in "seed, soil, water". But in a table, one that is seldom anything else is a heading however it looks.
    """
    if _is_set_off(entry, others):
        return True
    if has_role(entry, "everyday"):
        return is_table and entry == "Term"  # as the manual tells users to head a list
    return is_table or not entry.islower()


def _has_default_heading(entries: list[str], *, is_table: bool) -> bool:
    """Return whether the first entry is what R or pandas calls a column that has no name, and unlike the others."""
    if len(entries) < 2:
        return False
    first, *others = entries
    if first in ('"x"', '"V1"'):  # R quotes every word
        return all(entry.startswith('"') or entry == "NA" for entry in others) and '"y"' not in others[:1]
    return is_table and first == "0" and all(as_number(entry) is None for entry in others)


def without_heading(table: Table, entries: list[str]) -> list[str]:
    """Return a plain list's entries below its heading, and say what became of one that could be a heading."""
    is_table = is_saved_as_table(table)
    if _has_default_heading(entries, is_table=is_table):
        name = entries[0].strip('"')
        report_choice(f"Read {table.name} as a list below the heading {name!r}, as R or pandas writes it.")
        return [entry for entry in entries[1:] if entry != "NA" or name == "0"]  # R quotes all but what is missing
    # In a typed list, what looks like a title is more likely a phrase.
    candidates = entries[: _MAX_TITLES + 1] if is_table else entries[:1]
    for index, entry in enumerate(candidates):
        name = entry.strip('",;\t')
        if has_role(name, "word") and (index == 0 or not name.islower()):
            if _is_heading(name, entries[index + 1 :], is_table=is_table):
                titles = f" and {count(index, 'title')}" if index else ""
                report_choice(f"Read {table.name} as a list below the heading {name!r}{titles}.")
                return entries[index + 1 :]
            report_choice(f"Read {table.name} as a list with no heading: {name!r} is one of its words.")
        if " " not in entry and not re.search("[:：]", entry):  # so it is no title
            break
    return entries


def _split_entries(lines: list[str]) -> list[str]:
    """Return the words of lines that have one each, or several between commas or the like."""
    separator = find_separator(lines)
    if separator != " " and 2 * sum(separator in line for line in lines) > len(lines):
        lines = [entry for line in lines for entry in split_line(line, separator)]
    words = []
    for entry in lines:
        if quoted := re.fullmatch('"((?:[^"]|"")+)"', entry):
            words.append(quoted[1].replace('""', '"'))
        else:
            words += _BETWEEN_TYPED_WORDS.split(entry)
    return words
