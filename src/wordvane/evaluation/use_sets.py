"""Reading sets of words in context: SCWS, WiC, Senseval-2, and users' tables of the same kinds."""

import html
import os
import re
import unicodedata
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wordvane._io.outputs import PathLike, as_path
from wordvane.errors import InputError, WordvaneError
from wordvane.evaluation.named import fetch, named_uses
from wordvane.evaluation.reading import as_number
from wordvane.sources import delimited
from wordvane.sources.decoding import read_text
from wordvane.text.letter_case import caseless
from wordvane.text.uses import Tokens, Use, find_use

_MARKED = re.compile(r"<b>\s*(.*?)\s*</b>", re.IGNORECASE | re.DOTALL)
_SCWS_ROW = re.compile(r"^(?:[^\t\n]*\t){5}[^\t\n]*<b>[^\t\n]*\t[^\t\n]*<b>", re.MULTILINE)
_SENSEVAL_TABLE = "tasks/wsd/senseval2.tsv"
_HEAD = 200_000
_SHAPES = (
    "A set of words in context is a table with the columns word, sense and context, or context1, context2 and score."
)


@dataclass(frozen=True)
class RatedPairs:
    """How alike two uses are in meaning."""

    pairs: list[tuple[Use, Use, float]]


@dataclass(frozen=True)
class JudgedPairs:
    """Whether two uses have the same meaning."""

    dev: list[tuple[Use, Use, bool]]
    test: list[tuple[Use, Use, bool]]


@dataclass(frozen=True)
class TaggedUses:
    uses: list[tuple[Use, str]]  # with their senses


UseSet = RatedPairs | JudgedPairs | TaggedUses


def folded(name: object) -> str:
    """What the ways of typing one word, or one sense's name, have in common."""
    return caseless(unicodedata.normalize("NFKC", str(name)).strip())


def _at_token(word: str, text: str, position: str) -> Use:
    """The token may be an inflected form of the word."""
    tokens, number = Tokens([*text.split()]), as_number(position)
    text, spans = str(tokens), tokens.spans
    if number is None or number not in range(len(spans)):
        raise InputError(f"The position {position!r} is none of the context's {len(spans)} tokens, counted from 0.")
    return Use(word, text, *spans[int(number)])


def _use(word: str, text: str, position: str = "") -> Use:
    word, marks = word.strip(), list(_MARKED.finditer(text))
    if len(marks) == 1 and (form := marks[0][1]):
        before, after = text[: marks[0].start()], text[marks[0].end() :]
        return Use(word or form, before + form + after, len(before), len(before) + len(form))
    if marks or not word:
        raise InputError("Mark the word once, as in <b>bank</b>, or name it in a column `word`.")
    if position.strip():
        return _at_token(word, text, position.strip())
    try:
        return find_use(word, text)
    except InputError as error:
        raise InputError(
            f"{str(error).partition(' Give ')[0]} Mark the use that is meant, as in <b>{word}</b>."
        ) from None


def _pair(word1: str, word2: str, context1: str, context2: str, score: str) -> tuple[Use, Use, float]:
    if (rating := as_number(score.strip())) is None:
        raise InputError(f"The score {score!r} is not a number.")
    return _use(word1, context1), _use(word2, context2), rating


def _tagged(word: str, sense: str, context: str, position: str) -> tuple[Use, str]:
    if not sense.strip():
        raise InputError("The sense is empty.")
    return _use(word, context, position), folded(sense)


def _rows(path: PathLike, text: str, needed: Sequence[str], optional: Sequence[str]) -> list[dict[str, str]] | None:
    """Of a table that has the needed columns. A context may be headed `sentence` or `text` too."""

    def cells(columns: Sequence[str], context: str) -> Iterator[list[str]] | None:
        headings = [column.replace("context", context) for column in columns]
        return delimited.read_columns(str(path), text[:_HEAD], [text[_HEAD:]], headings)

    for context in ("context", "sentence", "text"):
        if cells(needed, context) is not None:
            columns = [*needed, *(column for column in optional if cells([*needed, column], context) is not None)]
            filled = (row for row in cells(columns, context) or () if any(map(str.strip, row)))
            return [dict.fromkeys(optional, "") | dict(zip(columns, row, strict=True)) for row in filled]
    return None


def _scws_rows(text: str) -> list[dict[str, str]]:
    lines = ([*line.split("\t"), *[""] * 8] for line in text.split("\n") if line.strip())
    names = {"word1": 1, "word2": 3, "context1": 5, "context2": 6, "score": 7}
    return [{"word": ""} | {name: cells[i] for name, i in names.items()} for cells in lines]


def read_uses(path: PathLike, encoding: str | None = None) -> UseSet | None:
    """None if the file is not a set of words in context."""
    if os.path.isdir(path := as_path(path)):
        files = [path / f"{split}.{part}.txt" for split in ("dev", "test") for part in ("data", "gold")]
        return _wic(files) if all(map(Path.is_file, files)) else None
    if path.suffix == ".zip" and zipfile.is_zipfile(path):
        return _senseval(path)
    text = read_text(path, encoding)
    tagged = _rows(path, text, ("sense", "context"), ("word", "position"))
    rated = _rows(path, text, ("context1", "context2", "score"), ("word", "word1", "word2"))
    if rated is None and _SCWS_ROW.search(text[:_HEAD]):
        rated = _scws_rows(text)
    if tagged is None and rated is None:
        if _MARKED.search(text[:_HEAD]):
            raise InputError(f"{path} marks words in contexts, but lacks a header that names its columns. {_SHAPES}")
        return None
    uses, pairs = list[tuple[Use, str]](), list[tuple[Use, Use, float]]()
    for number, row in enumerate(tagged or rated or (), 1):
        try:
            if tagged:
                uses.append(_tagged(**row))
            else:
                word = row.pop("word")
                pairs.append(_pair(**row | {name: row[name] or word for name in ("word1", "word2")}))
        except WordvaneError as error:
            raise InputError(f"{path}, item {number:,}: {error}") from None
    if not uses and not pairs:
        raise InputError(f"{path} has a header and no items.")
    return TaggedUses(uses) if uses else RatedPairs(pairs)


def _wic(files: Sequence[Path]) -> JudgedPairs:
    def split(data: Path, gold: Path) -> Iterator[tuple[Use, Use, bool]]:
        lines, answers = list(filter(str.strip, read_text(data).split("\n"))), read_text(gold).upper().split()
        if not lines or len(lines) != len(answers) or not set(answers) <= {"T", "F"}:
            raise InputError(f"{gold} must have a T or an F for each of the {len(lines):,} pairs in {data}.")
        for number, (line, answer) in enumerate(zip(lines, answers, strict=True), 1):
            try:
                word, _, places, first, second = line.split("\t")
                at_first, at_second = places.split("-")
                yield _at_token(word, first, at_first), _at_token(word, second, at_second), answer == "T"
            except (ValueError, InputError):
                raise InputError(
                    f"{data}, item {number:,}: expected a word, its part of speech, its two places as in 2-5, and two "
                    "sentences, between tabs."
                ) from None

    return JudgedPairs(list(split(*files[:2])), list(split(*files[2:])))


def _senseval(path: Path) -> TaggedUses | None:
    """NLTK's copy, whose files are not quite XML."""
    uses = []
    with zipfile.ZipFile(path) as archive:
        for name in sorted(name for name in archive.namelist() if name.endswith(".pos")):
            for sense, context in re.findall(
                r'senseid="(.*?)".*?<context>(.*?)</context>', archive.read(name).decode("latin-1"), re.DOTALL
            ):
                before, head, after = (_tokens(part) for part in re.split("</?head>", context, maxsplit=2))
                uses.append(
                    (_at_token(Path(name).stem, " ".join(before + head + after), str(len(before))), caseless(sense))
                )
    return TaggedUses(uses) if uses else None


def _tokens(tagged: str) -> list[str]:
    return html.unescape(re.sub(r"<[^>]*>|\bFRASL\b", " ", tagged)).split()  # FRASL is what is left of a slash


def named_use_set(name: str) -> UseSet:
    """A data folder may hold Senseval-2 as a table, in place of the archive."""
    table = Path(os.environ.get("WORDVANE_DATA") or os.devnull, _SENSEVAL_TABLE)
    files = [table] if name == "senseval2" and os.path.isfile(table) else list(map(fetch, named_uses()[name]))
    if (found := _wic(files) if name == "wic" else read_uses(files[0])) is None:
        raise InputError(f"{files[0]} is not {name}. {_SHAPES}")
    return found
