"""Reading CoNLL columns: a token and its tag on each line, and an empty line after each sentence."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from wordvane._io.outputs import PathLike
from wordvane.errors import InputError, SettingsError
from wordvane.sources.decoding import read_text
from wordvane.tagger.columns import Layout, find_layout
from wordvane.tagger.schemes import Span, spans_of, standard

Tagged = PathLike | Iterable[tuple[Sequence[str], Sequence[str]]]  # a file, or each sentence's tokens and tags

_LARGEST = 1_000_000_000  # characters
_SAMPLE = 20_000  # lines that show the layout
_HEADING = re.compile(r"(ner?|bio|iob)?[ _-]?(tags?|labels?)|ner?|bio|iob|标签", re.IGNORECASE)
_COMMENT = re.compile(r"#(\s|$|.*=)")
_SHAPE = "Each line needs a token and a tag such as O, B-PER or I-PER, with an empty line after each sentence."


class Sentence(NamedTuple):
    tokens: list[str]
    spans: list[Span]
    document: int  # without -DOCSTART- lines, each sentence is its own


def _is_blank(line: str) -> bool:
    return not line.strip() or bool(re.fullmatch(",+|;+", line.strip()))


def _layout(name: str, lines: Sequence[str], tag_column: int | None) -> Layout:
    filled = [
        (number, line)
        for number, line in enumerate(lines[:_SAMPLE])
        if not _is_blank(line) and not line.startswith(("# ", "-DOCSTART-"))
    ]
    if not filled:
        raise InputError(f"{name} is empty: it holds no sentences. {_SHAPE}")
    has_breaks = filled[-1][0] - filled[0][0] >= len(filled)
    if (layout := find_layout([line for _, line in filled], tag_column, has_breaks)) is None:
        raise InputError(f"{name} has no column of tags: its first line is {filled[0][1][:60]!r}. {_SHAPE}")
    return layout


def _checked(tag: str, place: str, types: Collection[str] | None) -> str:
    if (found := standard(tag.strip()) if isinstance(tag, str) else None) is None:
        raise InputError(f"{place}: unknown tag {tag!r:.40}. A tag is O, or B-, I-, E- or S- and then a type.")
    if types is not None and found != "O" and found[2:] not in types:
        raise InputError(f"{place}: unknown tag {tag!r:.40}. The training data has the types {', '.join(types)}.")
    return found


def _rows(path: PathLike, lines: Sequence[str], layout: Layout) -> Iterator[tuple[int, list[str] | None]]:
    """Each line's number and cells, but for comments and a header. None ends a sentence."""
    is_first, is_between, sentence = True, True, ""
    for number, line in enumerate([*lines, ""], 1):
        if _is_blank(line) or line.startswith("-DOCSTART-"):
            is_between = True
            yield number, None
            continue
        cells = layout.split(line)
        tag = cells[layout.tag].strip() if len(cells) == layout.width else None
        if is_between and _COMMENT.match(line) and not standard(tag or ""):  # and not the token #
            continue
        if tag is None:
            raise InputError(
                f"{path}, line {number:,}: expected {layout.width} columns, found {len(cells)} in {line[:60]!r}. "
                f"{_SHAPE}"
            )
        if layout.sentence is not None and cells[layout.sentence] not in ("", sentence):
            sentence = cells[layout.sentence]
            yield number, None
        if not (is_first and _HEADING.fullmatch(tag)):
            yield number, cells
        is_first = is_between = False


def _from_file(
    path: PathLike, encoding: str | None, tag_column: int | None, types: Collection[str] | None
) -> list[Sentence]:
    lines = read_text(path, encoding, limit=_LARGEST).split("\n")
    layout, known, spellings = _layout(str(path), lines, tag_column), dict[str, str](), dict[str, str]()
    sentences, tokens, tags = list[Sentence](), list[str](), list[str]()
    starts = {number for number, line in enumerate(lines, 1) if line.startswith("-DOCSTART-")}
    document = 0
    for number, cells in _rows(path, lines, layout):
        if cells is None:
            if tokens:
                sentences.append(Sentence(tokens, spans_of(tags), document))
                tokens, tags = [], []
            document += number in starts or not starts
            continue
        if (tag := cells[layout.tag]) not in known:
            kind = known.setdefault(tag, _checked(tag, f"{path}, line {number:,}", types))[2:]
            if (first := spellings.setdefault(kind.lower(), kind)) != kind:
                raise InputError(f"{path}, line {number:,}: {kind} and {first} spell one type in two ways. Use one.")
        tokens.append(cells[layout.token].strip() or " ")
        tags.append(known[tag])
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
    if (
        isinstance(pair, Mapping)
        or len(pair) != 2
        or isinstance(pair[0], str)
        or not all(isinstance(token, str) for token in pair[0])
    ):
        raise SettingsError(f"Sentence {number:,} must be a pair of a list of tokens and a list of tags.")
    if len(pair[0]) != len(pair[1]):
        raise InputError(f"Sentence {number:,} has {len(pair[0]):,} tokens and {len(pair[1]):,} tags.")
    return Sentence(list(pair[0]), spans_of(_checked(tag, f"Sentence {number:,}", types) for tag in pair[1]), number)
