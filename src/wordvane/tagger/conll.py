"""Reading CoNLL columns: a token and its tag on each line, and an empty line after each sentence."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from wordvane._io.outputs import PathLike
from wordvane.errors import InputError, SettingsError
from wordvane.sources.decoding import read_text
from wordvane.tagger.columns import Layout, find_layout
from wordvane.tagger.schemes import Span, spans_of, standard_tag

Tagged = PathLike | Iterable[tuple[Sequence[str], Sequence[str]]]  # a file, or each sentence's tokens and tags

_MAX_CHARACTERS = 1_000_000_000  # of a file
_SAMPLE_LINES = 20_000  # from which the layout is found
_DOCUMENT_START = "-DOCSTART-"
_TAG_HEADING = re.compile(r"(ner?|bio|iob)?[ _-]?(tags?|labels?)|ner?|bio|iob|标签", re.IGNORECASE)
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


def read_tagged(
    source: Tagged, *, encoding: str | None = None, tag_column: int | None = None, types: Collection[str] | None = None
) -> list[Sentence]:
    """Read sentences with their entities. The tags may be IOB1, BIO, BIOES, BILOU or BMES.

    Args:
        source: A file of CoNLL columns, or pairs of a list of tokens and a list of tags.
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
        sentences = _read_file(source, encoding, tag_column, types)
    else:
        name = "The data"
        sentences = [_sentence_from_pair(pair, number, types) for number, pair in enumerate(source, 1)]
    sentences = [sentence for sentence in sentences if sentence.tokens]
    if not sentences:
        raise _empty_error(name)
    return sentences


def _empty_error(name: str) -> InputError:
    return InputError(f"{name} is empty: it holds no sentences. {_FORMAT_ADVICE}")


def _checked_tag(tag: str, where: str, types: Collection[str] | None) -> str:
    """Return the tag in its standard form, or raise an error that begins with `where`."""
    standard = standard_tag(tag.strip()) if isinstance(tag, str) else None
    if standard is None:
        raise InputError(f"{where}: unknown tag {tag!r:.40}. A tag is O, or B-, I-, E- or S- and then a type.")
    if types is not None and standard != "O" and standard[2:] not in types:
        raise InputError(f"{where}: unknown tag {tag!r:.40}. The training data has the types {', '.join(types)}.")
    return standard


def _sentence_from_pair(pair: Any, number: int, types: Collection[str] | None) -> Sentence:
    """Return the sentence for a pair of tokens and tags. `number` counts from 1, and is also its document's."""
    if isinstance(pair, Sentence):
        return pair
    is_pair = not isinstance(pair, Mapping) and len(pair) == 2
    if not is_pair or isinstance(pair[0], str) or not all(isinstance(token, str) for token in pair[0]):
        raise SettingsError(f"Sentence {number:,} must be a pair of a list of tokens and a list of tags.")
    tokens, tags = pair
    if len(tokens) != len(tags):
        raise InputError(f"Sentence {number:,} has {len(tokens):,} tokens and {len(tags):,} tags.")
    spans = spans_of(_checked_tag(tag, f"Sentence {number:,}", types) for tag in tags)
    return Sentence(list(tokens), spans, number)


def _is_blank(line: str) -> bool:
    """Return whether a line is empty, or is a CSV row of empty cells."""
    return not line.strip() or bool(re.fullmatch(",+|;+", line.strip()))


def _layout_of(name: str, lines: Sequence[str], tag_column: int | None) -> Layout:
    """Find a file's layout from its first lines. `name` names it in errors."""
    numbers = [
        number
        for number, line in enumerate(lines[:_SAMPLE_LINES])
        if not _is_blank(line) and not line.startswith(("# ", _DOCUMENT_START))
    ]
    if not numbers:
        raise _empty_error(name)
    sample = [lines[number] for number in numbers]
    has_empty_lines = numbers[-1] - numbers[0] >= len(numbers)
    layout = find_layout(sample, tag_column, has_empty_lines)
    if layout is None:
        raise InputError(f"{name} has no column of tags: its first line is {sample[0][:60]!r}. {_FORMAT_ADVICE}")
    return layout


def _rows(path: PathLike, lines: Sequence[str], layout: Layout) -> Iterator[tuple[int, list[str] | None]]:
    """Yield each line's number and cells, leaving out comments and a header. None for the cells ends a sentence."""
    is_first_row = True
    is_between_sentences = True
    sentence_id = ""
    for number, line in enumerate([*lines, ""], 1):
        if _is_blank(line) or line.startswith(_DOCUMENT_START):
            is_between_sentences = True
            yield number, None
            continue
        cells = layout.split(line)
        tag = cells[layout.tag_column].strip() if len(cells) == layout.width else None
        if is_between_sentences and _COMMENT.match(line) and not standard_tag(tag or ""):  # and not the token #
            continue
        if tag is None:
            raise InputError(
                f"{path}, line {number:,}: expected {layout.width} columns, found {len(cells)} in {line[:60]!r}. "
                f"{_FORMAT_ADVICE}"
            )
        if layout.sentence_column is not None and cells[layout.sentence_column] not in ("", sentence_id):
            sentence_id = cells[layout.sentence_column]
            yield number, None
        is_header = is_first_row and _TAG_HEADING.fullmatch(tag)
        if not is_header:
            yield number, cells
        is_first_row = False
        is_between_sentences = False


def _read_file(
    path: PathLike, encoding: str | None, tag_column: int | None, types: Collection[str] | None
) -> list[Sentence]:
    """Return the sentences of a CoNLL file."""
    lines = read_text(path, encoding, limit=_MAX_CHARACTERS).split("\n")
    layout = _layout_of(str(path), lines, tag_column)
    document_starts = {number for number, line in enumerate(lines, 1) if line.startswith(_DOCUMENT_START)}
    standard_tags: dict[str, str] = {}  # by the tag as it is written, so that each is checked once
    type_spellings: dict[str, str] = {}  # by the type in lower case

    sentences = []
    tokens: list[str] = []
    tags: list[str] = []
    document = 0
    for number, cells in _rows(path, lines, layout):
        if cells is None:
            if tokens:
                sentences.append(Sentence(tokens, spans_of(tags), document))
                tokens = []
                tags = []
            if number in document_starts or not document_starts:
                document += 1
            continue
        tag = cells[layout.tag_column]
        if tag not in standard_tags:
            where = f"{path}, line {number:,}"
            standard_tags[tag] = _checked_tag(tag, where, types)
            entity_type = standard_tags[tag][2:]
            first_spelling = type_spellings.setdefault(entity_type.lower(), entity_type)
            if entity_type != first_spelling:
                raise InputError(f"{where}: {entity_type} and {first_spelling} spell one type in two ways. Use one.")
        tokens.append(cells[layout.token_column].strip() or " ")
        tags.append(standard_tags[tag])
    return _without_character_numbers(sentences)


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
