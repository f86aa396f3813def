"""User dictionaries: a word on each line, which jieba's count and tag may follow.

An entry may hold spaces, so "machine learning" and "iPhone 15" look like a word with a tag and with a count. The
file's other lines tell which they are.
"""

import re
from collections import Counter
from typing import NamedTuple

from wordvane._util.choices import report_choice
from wordvane._util.wording import count
from wordvane.sources.list_layout import entries_of, has_header, is_saved_as_table, read_word_column, without_heading
from wordvane.sources.small_tables import column_of, counts_up, holds_numbers, text_rows
from wordvane.sources.table import Table, has_role
from wordvane.text.chinese import HAN, find_han

_COUNT = re.compile(r"\d+(\.\d+)?")
_TAG = re.compile(r"[a-z][a-z_]*\d?|[A-Z][A-Z_]+")
_SET_OFF_WORD = re.compile(
    r'"(?P<quoted>[^"]+)"([\s,;].*)?|(?P<before_tab>[^\t]+)\t.*|(?P<before_count>.*[^\d\s])[,;，]\d+([,;，][a-z]*)?'
)
_TYPED_LIST = re.compile(f"[{HAN}]+([,;，、； ]+[{HAN}]+){{2,}}")  # a file of one such line has several words
_NOUN_TAGS = frozenset(["n", "nr", "nrt", "nrfg", "ns", "nt", "nw", "nz", "vn", "eng"])  # jieba's; no words themselves


class _Usage(NamedTuple):
    """What the lines that leave no doubt have after their words."""

    has_counts: bool
    tags: frozenset[str]


def read_entries(table: Table) -> list[str]:
    """Return the entries of a dictionary that has columns, or only lines."""
    words = _words_of_table(table)
    if words is not None:
        return words
    lines = [line for line in entries_of(table) if not line.startswith("#")]
    return _words_of_lines(table.name, without_heading(table, lines))


def _words_of_table(table: Table) -> list[str] | None:
    """Return the words of a dictionary that has columns, or None if it has only lines."""
    if table.format == "delimited" and table.width < 2:
        return None
    rows = text_rows(table)
    second_column = column_of(rows, 1)
    # The commas may be the entries' own, as in 1,2-二氯乙烷.
    has_row_numbers = counts_up(column_of(rows, 0)) and not all(cell[0].isdecimal() for cell in second_column)
    is_table = bool(table.header) or has_row_numbers or has_header(table)
    has_counts_or_tags = holds_numbers(second_column) or all(map(_TAG.fullmatch, second_column))
    if table.delimiter != "\t" and not (is_saved_as_table(table) or is_table or has_counts_or_tags):
        return None
    if table.delimiter == "\t" and not is_table and any(len(row.cells) == 1 for row in rows):
        return None  # the lines without a tab may have spaces before their counts
    words = read_word_column(table)
    if words is None and table.width > 1:
        return [next(filter(None, row.cells)) for row in rows]
    return words


def _words_of_lines(name: str, lines: list[str]) -> list[str]:
    """Return each line's word, without its count and its tag."""
    if len(lines) == 1 and _TYPED_LIST.fullmatch(lines[0]):
        return re.findall(f"[{HAN}]+", lines[0])
    entries = list(filter(None, map(_split_fields, lines)))
    if entries and _is_header(entries[0]):
        del entries[0]
    usage = _find_usage(entries)
    words = [" ".join(fields[: _word_length(fields, usage)]) for fields in entries]

    spaced = [word for word in words if " " in word]
    if spaced:
        report_choice(f"Read {count(len(words), 'word')} in {name}: {len(spaced):,} with spaces, as {spaced[0]!r}.")
    return words


def _split_fields(line: str) -> list[str]:
    """Return a line's fields between spaces. A word that a tab, quotes, or a comma and a count set off is one field."""
    line = re.sub(r"\s+#\s.*", "", line)
    if set_off := _SET_OFF_WORD.fullmatch(line):
        word = set_off["quoted"] or set_off["before_tab"] or set_off["before_count"]
        return [" ".join(word.split())]
    return line.split()


def _is_header(fields: list[str]) -> bool:
    return (
        len(fields) > 1 and has_role(fields[0], "word") and all(has_role(f, "count", "pos", "tag") for f in fields[1:])
    )


def _ends_in_chinese(field: str) -> bool:
    return find_han(field[-1]) >= 0


def _find_usage(lines: list[list[str]]) -> _Usage:
    """Return whether the dictionary has counts, and its tags. Chinese has no spaces, so what follows it is either."""
    has_counts = False
    lines_with_numbers = 0
    tags = set(_NOUN_TAGS)
    after_chinese: Counter[str] = Counter()
    for *start, last in (fields for fields in lines if len(fields) > 1):
        if _COUNT.fullmatch(last):
            lines_with_numbers += 1
            has_counts |= _ends_in_chinese(start[-1])
        elif len(start) > 1 and _COUNT.fullmatch(start[-1]):
            if _ends_in_chinese(start[-2]) or last in _NOUN_TAGS:
                has_counts = True
                tags.add(last)
        elif _ends_in_chinese(start[-1]):
            after_chinese[last] += 1
    tags |= {tag for tag, uses in after_chinese.items() if uses > 1 or (tag.islower() and _TAG.fullmatch(tag))}
    return _Usage(has_counts or 2 * lines_with_numbers >= len(lines), frozenset(tags))


def _word_length(fields: list[str], usage: _Usage) -> int:
    """Return how many of a line's fields are the word."""
    length = len(fields)
    follows_count = length > 2 and usage.has_counts and _COUNT.fullmatch(fields[-2])
    if follows_count and (fields[-1] in usage.tags or _TAG.fullmatch(fields[-1])):
        return length - 2
    if length > 1 and usage.has_counts and _COUNT.fullmatch(fields[-1]):
        # HanLP puts the tag before the count, and may have several such pairs.
        is_tagged = _ends_in_chinese(fields[0]) and length > 2 and fields[1].islower() and _TAG.fullmatch(fields[1])
        return 1 if is_tagged else length - 1
    if length > 1 and fields[-1] in usage.tags:
        return length - 1
    return length
