"""Reading CoNLL columns: a token and its tag on each line, and an empty line after each sentence."""

import csv
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from wordvane.errors import InputError, SettingsError, require_whole
from wordvane.outputs import PathLike
from wordvane.tagger.schemes import Span, spans_of, standard
from wordvane.text.decoding import read_text

Tagged = PathLike | Iterable[tuple[Sequence[str], Sequence[str]]]  # a file, or each sentence's tokens and tags

_LARGEST = 1_000_000_000  # characters
_SAMPLE = 20_000  # lines that show the layout
_HEADING = re.compile(r"(ner?|bio|iob)?[ _-]?(tags?|labels?)|ner?|bio|iob|标签", re.IGNORECASE)
_SHAPE = "Each line needs a token and a tag such as O, B-PER or I-PER, with an empty line after each sentence."


class Sentence(NamedTuple):
    tokens: list[str]
    spans: list[Span]
    document: int  # without -DOCSTART- lines, each sentence is its own


class _Layout(NamedTuple):
    split: Callable[[str], list[str]]
    width: int
    token: int
    tag: int


def _splitter(mark: str) -> Callable[[str], list[str]]:
    def split(line: str) -> list[str]:
        if mark == " ":
            return re.split("[ \t]+", line.strip(" \t"))
        if mark == "\t":  # a quote is a token there, unless a spreadsheet has quoted it
            return [
                re.sub(r'^"(.*"".*)"$', lambda found: found[1].replace('""', '"'), cell)
                for cell in line.rstrip("\t ").split(mark)
            ]
        return next(csv.reader([line[:100_000]], delimiter=mark))

    return split


def _is_blank(line: str) -> bool:
    return not line.strip() or bool(re.fullmatch(",+|;+", line.strip()))


def _layout(name: str, lines: Sequence[str], tag_column: int | None) -> _Layout:
    """Of columns of tags the last counts, as CoNLL-2003 has chunks before. Tokens are first, or after a number."""
    sample = [line for line in lines[:_SAMPLE] if not _is_blank(line) and not line.startswith(("# ", "-DOCSTART-"))]
    if not sample:
        raise InputError(f"{name} is empty: it holds no sentences. {_SHAPE}")
    for split in map(_splitter, "\t ,;"):
        rows = list(map(split, sample))
        width, alike = Counter(map(len, rows)).most_common(1)[0]
        if width < 2 or 2 * alike < len(rows):
            continue
        columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
        tags = [
            i for i, cells in enumerate(columns) if 2 * sum(bool(standard(cell.strip())) for cell in cells) >= alike
        ]
        if tag_column is not None:
            tags = [require_whole("tag_column", tag_column, 1, width) - 1]
        if tags:
            others = [i for i in range(width) if i != tags[-1]]
            texts = [i for i in others if sum(map(str.isdecimal, columns[i])) < 0.9 * alike and any(columns[i])]
            return _Layout(split, width, (texts or others)[0], tags[-1])
    raise InputError(f"{name} has no column of tags: its first line is {sample[0][:60]!r}. {_SHAPE}")


def _checked(tag: str, place: str, types: Collection[str] | None) -> str:
    if (found := standard(tag.strip()) if isinstance(tag, str) else None) is None:
        raise InputError(f"{place}: unknown tag {tag!r:.40}. A tag is O, or B-, I-, E- or S- and then a type.")
    if types is not None and found != "O" and found[2:] not in types:
        raise InputError(f"{place}: unknown tag {tag!r:.40}. The training data has the types {', '.join(types)}.")
    return found


def _from_file(
    path: PathLike, encoding: str | None, tag_column: int | None, types: Collection[str] | None
) -> list[Sentence]:
    lines = read_text(path, encoding, limit=_LARGEST).split("\n")
    layout, known = _layout(str(path), lines, tag_column), dict[str, str]()
    sentences, tokens, tags = list[Sentence](), list[str](), list[str]()
    document, has_documents = 0, any(line.startswith("-DOCSTART-") for line in lines)
    for number, line in enumerate([*lines, ""], 1):
        if _is_blank(line) or line.startswith("-DOCSTART-"):
            if tokens:
                sentences.append(Sentence(tokens, spans_of(tags), document))
                tokens, tags = [], []
            document += line.startswith("-DOCSTART-") or not has_documents
            continue
        cells = layout.split(line)
        tag = cells[layout.tag] if len(cells) == layout.width else None
        if tag not in known:
            if not tokens and line.startswith("#") and not standard(tag or ""):  # a comment, and not the token #
                continue
            if tag is None:
                raise InputError(
                    f"{path}, line {number:,}: expected {layout.width} columns, found {len(cells)} in {line[:60]!r}. "
                    f"{_SHAPE}"
                )
            if not sentences and not tokens and _HEADING.fullmatch(tag.strip()):
                continue
            known[tag] = _checked(tag, f"{path}, line {number:,}", types)
        tokens.append(cells[layout.token].strip() or " ")
        tags.append(known[tag or ""])
    return _without_positions(sentences)


def _without_positions(sentences: list[Sentence]) -> list[Sentence]:
    """The Weibo corpus writes each character with its place in its word, as 科0 技1."""
    tokens = [token for sentence in sentences[:200] for token in sentence.tokens]
    if not tokens or sum(bool(re.fullmatch(r"[^\x00-\x7f]\d\d?", token)) for token in tokens) < 0.6 * len(tokens):
        return sentences
    return [one._replace(tokens=[re.sub(r"(?<=.)\d+$", "", token) for token in one.tokens]) for one in sentences]


def read_tagged(
    source: Tagged, *, encoding: str | None = None, tag_column: int | None = None, types: Collection[str] | None = None
) -> list[Sentence]:
    """In IOB1, BIO or BIOES. If `types` are given, another is an error."""
    if isinstance(source, str | os.PathLike):
        sentences, name = _from_file(source, encoding, tag_column, types), str(source)
    else:
        sentences, name = [_from_pair(one, number, types) for number, one in enumerate(source, 1)], "The data"
    if not (sentences := [sentence for sentence in sentences if sentence.tokens]):
        raise InputError(f"{name} is empty: it holds no sentences. {_SHAPE}")
    return sentences


def _from_pair(pair: Any, number: int, types: Collection[str] | None) -> Sentence:
    if isinstance(pair, Sentence):
        return pair
    if len(pair) != 2 or isinstance(pair[0], str) or not all(isinstance(token, str) for token in pair[0]):
        raise SettingsError(f"Sentence {number:,} must be a pair of a list of tokens and a list of tags.")
    if len(pair[0]) != len(pair[1]):
        raise InputError(f"Sentence {number:,} has {len(pair[0]):,} tokens and {len(pair[1]):,} tags.")
    return Sentence(list(pair[0]), spans_of(_checked(tag, f"Sentence {number:,}", types) for tag in pair[1]), number)
