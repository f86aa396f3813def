"""Reading CoNLL columns: a token and its tag on each line, and an empty line after each sentence.

A table of any format may have such rows too. It may instead have a sentence in each row, as two lists.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from wordvane._io.outputs import PathLike
from wordvane._util.hints import hints_keywords
from wordvane._util.validation import require_whole
from wordvane._util.wording import count
from wordvane.errors import InputError, SettingsError
from wordvane.sources.small_tables import (
    MAX_TITLE_ROWS,
    as_text,
    has_records,
    place_of,
    read_small_table,
    report_columns,
)
from wordvane.sources.table import Row, Table, has_role, parse_list
from wordvane.tagger.columns import Layout, find_layout
from wordvane.tagger.schemes import Span, is_bare_prefix, spans_of, standard_tag

Tagged = PathLike | Iterable[tuple[Sequence[str], Sequence[str]]]  # a file, or each sentence's tokens and tags

_SAMPLE_ROWS = 20_000  # from which the layout is found
_DOCUMENT_START = "-DOCSTART-"
_CELL = re.compile(r"[^ \t]+")  # where spaces part the cells
_COMMENT = re.compile(r"#(\s|$|.*=)")
_FORMAT_ADVICE = "Each line needs a token and a tag such as O, B-PER or I-PER, with an empty line after each sentence."

# The Weibo corpus writes each character with its position in its word, as 科0 技1.
_NUMBERED_CHARACTER = re.compile(r"[^\x00-\x7f]\d\d?")
_MIN_NUMBERED_SHARE = 0.6  # of the tokens in the sample, for a file to be of that kind
_SAMPLE_SENTENCES = 200


class Sentence(NamedTuple):
    """A sentence of tagged data.

    Attributes:
        tokens: Its words, or its characters.
        spans: Its entities.
        document: The number of its document. Without -DOCSTART- lines, each sentence is a document of its own.
    """

    tokens: list[str]
    spans: list[Span]
    document: int


@hints_keywords
def read_tagged(
    source: Tagged, *, encoding: str | None = None, tag_column: int | None = None, types: Collection[str] | None = None
) -> list[Sentence]:
    """Read sentences with their entities. The tags may be IOB1, BIO, BIOES, BILOU or BMES.

    Tags without a type, such as B and I, are of the type ENTITY.

    Args:
        source: A file of CoNLL columns, a table with such rows or with a list of tokens and a list of
            tags in each row, or pairs of such lists.
        encoding: The file's, if it is not UTF-8 and has no byte-order mark.
        tag_column: The tags' column, from 1. By default it is the one that marks the most tokens.
        types: The kinds of entity to allow; by default any.

    Returns:
        The sentences that have tokens.

    Raises:
        InputError: The file cannot be read, there are no sentences, or a line or a tag is malformed.
        SettingsError: There is no such column or encoding, or a sentence is not a pair of lists.

    Example:
        >>> sentence = wv.tagger.read_tagged("names.conll")[0]
        >>> sentence.tokens
        ['Ada', 'Lovelace', 'lived', 'in', 'London', '.']
        >>> sentence.spans
        [Span(start=0, stop=2, type='PER'), Span(start=4, stop=5, type='LOC')]
    """
    if isinstance(source, str | os.PathLike):
        name = str(source)
        sentences = _read_table(read_small_table(source, encoding, spaces=True), tag_column, _TagReader(types))
    else:
        name = "The data"
        tag_reader = _TagReader(types)
        sentences = [_sentence_from_pair(pair, number, tag_reader) for number, pair in enumerate(source, 1)]
    sentences = [sentence for sentence in sentences if sentence.tokens]
    if not sentences:
        raise _empty_error(name)
    return sentences


def _empty_error(name: str) -> InputError:
    return InputError(f"{name} is empty: it holds no sentences. {_FORMAT_ADVICE}")


class _TagReader:
    """Puts one source's tags in their standard form, and checks that they agree with one another."""

    def __init__(self, types: Collection[str] | None) -> None:
        self._types = types
        self._type_spellings: dict[str, str] = {}  # by the type in lower case
        self._first_entity_tag = ""
        self.known: dict[str, str] = {}  # the standard forms by the tag as it is written, so that each is checked once

    def read(self, tag: Any, where: str) -> str:
        """Return the tag in its standard form, or raise an error that begins with `where`."""
        standard = standard_tag(tag.strip()) if isinstance(tag, str) else None
        if standard is None:
            advice = " Replace the tags' numbers by their names." if str(tag).isdecimal() else ""
            raise InputError(
                f"{where}: unknown tag {tag!r:.40}. A tag is O, or B-, I-, E- or S- and then a type.{advice}"
            )
        if standard != "O" and tag not in self.known:
            self._check_type(tag.strip(), standard[2:], where)
        self.known[tag] = standard
        return standard

    def _check_type(self, tag: str, entity_type: str, where: str) -> None:
        self._first_entity_tag = self._first_entity_tag or tag
        if is_bare_prefix(tag) != is_bare_prefix(self._first_entity_tag):
            raise InputError(
                f"{where}: of the tags {self._first_entity_tag!r:.40} and {tag!r:.40}, only one has a type. "
                "Give one to all tags, or to none."
            )
        if self._types is not None and entity_type not in self._types:
            raise InputError(
                f"{where}: unknown tag {tag!r:.40}. The training data has the types {', '.join(self._types)}."
            )
        first_spelling = self._type_spellings.setdefault(entity_type.lower(), entity_type)
        if entity_type != first_spelling:
            raise InputError(f"{where}: {entity_type} and {first_spelling} spell one type in two ways. Use one.")


def _sentence_from_pair(pair: Any, number: int, tag_reader: _TagReader) -> Sentence:
    """Return the sentence for a pair of tokens and tags. `number` counts from 1, and is also its document's."""
    if isinstance(pair, Sentence):
        return pair
    is_pair = not isinstance(pair, Mapping) and len(pair) == 2
    if not is_pair or isinstance(pair[0], str) or not all(isinstance(token, str) for token in pair[0]):
        raise SettingsError(f"Sentence {number:,} must be a pair of a list of tokens and a list of tags.")
    tokens, tags = pair
    if len(tokens) != len(tags):
        raise InputError(f"Sentence {number:,} has {len(tokens):,} tokens and {len(tags):,} tags.")
    spans = spans_of(tag_reader.read(tag, f"Sentence {number:,}") for tag in tags)
    return Sentence(list(tokens), spans, number)


def _read_table(table: Table, tag_column: int | None, tag_reader: _TagReader) -> list[Sentence]:
    """Return the sentences of a file, whose rows are either tokens or sentences."""
    lists = [sum(_as_list(cell) is not None for cell in column) for column in zip(*table.sample, strict=True)]
    list_columns = [column for column, number in enumerate(lists) if 2 * number > len(table.sample)]
    if len(list_columns) >= 2:
        return _read_sentence_rows(table, list_columns, tag_column, tag_reader)
    return _without_character_numbers(_read_token_rows(table, tag_column, tag_reader))


# A sentence in each row.


def _as_list(cell: Any) -> list[Any] | None:
    """Return the list that a cell is, or that pandas printed into it; otherwise None."""
    if isinstance(cell, str):
        return parse_list(cell)
    return cell if isinstance(cell, list) else None


def _read_sentence_rows(
    table: Table, list_columns: list[int], tag_column: int | None, tag_reader: _TagReader
) -> list[Sentence]:
    """Return the sentences of a table that has a list of tokens and a list of tags in each row."""
    headings = [table.header[column] if table.header else "" for column in list_columns]
    if tag_column is not None:
        require_whole("tag_column", tag_column, 1, table.width)
    # Side by side, the lists are the rows of a CoNLL file.
    token_rows = [
        list(map(as_text, token_cells))
        for cells in table.sample
        for token_cells in zip(*(_as_list(cells[column]) or () for column in list_columns), strict=False)
    ]
    layout = find_layout([headings, *token_rows], None, has_empty_lines=True)
    named_tags = [column for column, heading in zip(list_columns, headings, strict=True) if has_role(heading, "tag")]
    if tag_column is not None:
        tags = tag_column - 1
    else:
        tags = list_columns[layout.tag_column] if layout else (named_tags or list_columns)[-1]
    others = [column for column in list_columns if column != tags]
    tokens = next((column for column in others if table.header and has_role(table.header[column], "token")), others[0])

    sentences = []
    for document, (number, cells) in enumerate(table.rows(), 1):
        where = place_of(table, number)
        token_list, tag_list = (_as_list(cells[column]) if column < len(cells) else None for column in (tokens, tags))
        if token_list is None or tag_list is None or len(token_list) != len(tag_list):
            raise InputError(f"{where}: expected a list of tokens, and a list of as many tags.")
        spans = spans_of(tag_reader.read(tag, where) for tag in tag_list)
        sentences.append(Sentence(list(map(str, token_list)), spans, document))
    report_columns(table, table.header, count(len(sentences), "sentence"), {"the tokens": [tokens], "the tags": [tags]})
    return sentences


# A token in each row.


def _rows_of(table: Table) -> Iterator[Row]:
    """Yield all rows, whose empty cells at the end do not count towards their width. A blank row has no cells."""
    if table.delimiter == " ":
        # Other kinds of space are tokens, and so is a space in front of the other columns.
        for number, line in enumerate(table.lines(), 1):
            cells = _CELL.findall(line) if line.strip() else []
            is_space = line.startswith(" ") and len(cells) == table.width - 1
            yield Row(number, [" ", *cells] if is_space else cells)
        return
    if has_records(table) and table.header:
        yield Row(0, list(table.header))
    for number, raw_cells in table.rows(everything=True):
        cells = list(map(as_text, raw_cells)) if has_records(table) else raw_cells
        while len(cells) > table.width and not cells[-1].strip():
            cells = cells[:-1]
        if 1 < len(cells) < table.width:
            cells = cells + [""] * (table.width - len(cells))
        yield Row(number, cells)


def _starts_document(cells: list[str]) -> bool:
    return bool(cells) and cells[0].startswith(_DOCUMENT_START)


def _layout_of(table: Table, rows: Sequence[Row], tag_column: int | None) -> Layout:
    """Find a file's layout from its first rows."""
    sample: list[list[str]] = []
    has_empty_lines = False
    is_after_break = False
    for _, cells in rows:
        is_comment = " ".join(cells[:2]).startswith("# ") and not _has_tag(cells)
        if not cells or _starts_document(cells) or is_comment:
            # A break below a title or a header parts no sentences.
            is_after_break = bool(sample) and _has_tag(sample[-1])
        else:
            has_empty_lines |= is_after_break
            sample.append(cells)
    if not sample:
        raise _empty_error(table.name)
    layout = find_layout(sample, tag_column, has_empty_lines)
    if layout is None:
        first_line = " ".join(sample[0])[:60]
        raise InputError(f"{table.name} has no column of tags: its first line is {first_line!r}. {_FORMAT_ADVICE}")
    return layout


def _has_tag(cells: list[str]) -> bool:
    return any(standard_tag(cell.strip()) for cell in cells)


def _below_titles(rows: list[Row], layout: Layout) -> list[Row]:
    """Return the first rows from the header on; or without one, below titles that an empty line sets off."""
    start = 0
    for index, (_, cells) in enumerate(rows):
        if layout.header and cells == layout.header:
            return rows[index:]
        has_tag_cell = len(cells) == layout.width and cells[layout.tag_column].strip()
        if not layout.header and (has_tag_cell or _has_tag(cells) or _starts_document(cells)):
            break
        if not cells and not layout.header:
            start = index
    return rows[start:]


def _token_rows(table: Table, rows: Iterable[Row], layout: Layout) -> Iterator[tuple[Row, bool]]:
    """Yield each row of a token, and whether a sentence begins with it; and each row that begins a document."""
    rows = iter(rows)
    first_rows = list(islice(rows, MAX_TITLE_ROWS))
    is_between_sentences = True
    sentence_id = ""
    for row in chain(_below_titles(first_rows, layout), rows):
        cells = row.cells
        if not cells:
            is_between_sentences |= layout.sentence_column is None
            continue
        if cells == layout.header:  # it recurs in files that were joined end to end
            is_between_sentences = True
            continue
        if _starts_document(cells):
            is_between_sentences = True
            yield row, True
            continue
        is_whole = len(cells) == layout.width
        can_be_comment = is_between_sentences and _COMMENT.match(" ".join(cells))
        if can_be_comment and not (is_whole and standard_tag(cells[layout.tag_column].strip())):  # or the token is #
            continue
        if not is_whole:
            raise InputError(
                f"{place_of(table, row.number)}: expected {layout.width} columns, found {len(cells)} in "
                f"{' '.join(cells)[:60]!r}. {_FORMAT_ADVICE}"
            )
        if layout.sentence_column is not None and cells[layout.sentence_column] not in ("", sentence_id):
            sentence_id = cells[layout.sentence_column]
            is_between_sentences = True
        yield row, is_between_sentences
        is_between_sentences = False


def _read_token_rows(table: Table, tag_column: int | None, tag_reader: _TagReader) -> list[Sentence]:
    """Return the sentences of a CoNLL file."""
    rows = _rows_of(table)
    first_rows = list(islice(rows, _SAMPLE_ROWS))
    layout = _layout_of(table, first_rows, tag_column)

    tagged: list[tuple[list[str], list[str], int]] = []  # each sentence's tokens, tags and document
    document = 0
    for (number, cells), begins_sentence in _token_rows(table, chain(first_rows, rows), layout):
        if _starts_document(cells):
            document += 1
            continue
        if begins_sentence:
            tagged.append(([], [], document))
        tokens, tags, _ = tagged[-1]
        tag = cells[layout.tag_column]
        tokens.append(cells[layout.token_column].strip() or " ")
        tags.append(tag_reader.known.get(tag) or tag_reader.read(tag, place_of(table, number)))

    columns = {
        "the tokens": [layout.token_column],
        "the tags": [layout.tag_column],
        "the sentences' ids": [] if layout.sentence_column is None else [layout.sentence_column],
    }
    report_columns(table, layout.header, count(len(tagged), "sentence"), columns)
    has_documents = document > 0
    return [
        Sentence(tokens, spans_of(tags), document if has_documents else number)
        for number, (tokens, tags, document) in enumerate(tagged)
    ]


def _without_character_numbers(sentences: list[Sentence]) -> list[Sentence]:
    """Return the sentences with 科 for 科0, if they are written as the Weibo corpus is."""
    sample = [token for sentence in sentences[:_SAMPLE_SENTENCES] for token in sentence.tokens]
    numbered = [token for token in sample if _NUMBERED_CHARACTER.fullmatch(token)]
    if not sample or len(numbered) < _MIN_NUMBERED_SHARE * len(sample):
        return sentences
    return [
        sentence._replace(tokens=[re.sub(r"(?<=.)\d+$", "", token) for token in sentence.tokens])
        for sentence in sentences
    ]
