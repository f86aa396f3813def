"""A short cut for sets in the plain layout in which most are published, and which gensim reads.

    cat<tab>dog<tab>7.5             : capitals
    sun<tab>moon<tab>3              Paris France Rome Italy

Nothing is in doubt in such a file, so it is split in a few calls: ten times as fast as finding out its layout. Any
other file is left to word_sets.py, which would give the same for these.
"""

import os
import re
from collections.abc import Iterable

from wordvane._io.outputs import PathLike, as_path
from wordvane._util.choices import report_choice
from wordvane._util.patterns import compile_once
from wordvane._util.wording import count
from wordvane.evaluation.items import AnalogySet, Question, SimilaritySet
from wordvane.sources.table import DELIMITER_NAMES

_MAX_BYTES = 50_000_000
_MAX_UNSPACED_WORD = 5  # characters; a longer cell that is not ASCII may be a Chinese sentence

_COMMENTS = re.compile(r"(?:# [^\n\"]*\n)*")
_RATED_LINES = {
    "\t": r"(?:[^\t\n]++\t[^\t\n]++\t-?[0-9]{1,9}+(?:\.[0-9]++)?+\n)++",
    " ": r"(?:[^ \n]++ [^ \n]++ -?[0-9]{1,9}+(?:\.[0-9]++)?+\n)++",
}
_SECTION = r": ([\w-]++)\n((?:[^ \n]++ [^ \n]++ [^ \n]++ [^ \n]++\n)++)"
_WORDS = re.compile(r"(?:[^\W\d_][\w-]*+\n)*+")  # each starts with a letter, so none is a number


def read_plain_set(path: PathLike, encoding: str | None) -> SimilaritySet | AnalogySet | None:
    """Return the set in a file of UTF-8 that has the plain layout; None for any other file."""
    path = as_path(path)
    if encoding is not None or path.suffix not in ("", ".txt", ".tsv") or not os.path.isfile(path):
        return None
    try:
        text = path.read_text("utf-8") if path.stat().st_size <= _MAX_BYTES else ""
    except (OSError, UnicodeDecodeError):
        return None  # the other reader says what is wrong
    text = text.rstrip("\n") + "\n"
    if text.startswith(":"):
        return _parse_questions(str(path), text)
    return _parse_pairs(str(path), _COMMENTS.sub("", text, count=1))


def _are_plain_words(words: Iterable[str]) -> bool:
    """Return whether the cells have only letters, digits and hyphens, and none is R's missing value."""
    distinct = set(words)
    return "NA" not in distinct and bool(_WORDS.fullmatch("\n".join(distinct) + "\n"))


def _parse_pairs(name: str, text: str) -> SimilaritySet | None:
    """Return the pairs in lines of two words and a number; None if a line is anything else."""
    separator = "\t" if "\t" in text else " "
    if not compile_once(_RATED_LINES[separator]).fullmatch(text):
        return None
    cells = text[:-1].replace("\n", separator).split(separator)
    firsts = cells[0::3]
    seconds = cells[1::3]
    if not _are_plain_words(firsts + seconds):
        return None
    for column in () if text.isascii() else (firsts, seconds):
        if 2 * sum(len(cell) > _MAX_UNSPACED_WORD for cell in column) > len(column):
            return None

    pairs = list(zip(firsts, seconds, map(float, cells[2::3]), strict=True))
    _report(name, count(len(pairs), "pair"), separator, "column 1, column 2; the scores from column 3")
    return SimilaritySet(pairs)


def _parse_questions(name: str, text: str) -> AnalogySet | None:
    """Return the questions in lines of four words, below the names of sections; None if a line is anything else."""
    sections: dict[str, list[Question]] = {}
    position = 0
    while position < len(text):
        section = compile_once(_SECTION).match(text, position)
        if section is None:
            return None
        words = section[2][:-1].replace("\n", " ").split(" ")
        if not _are_plain_words(words):
            return None
        questions = zip(words[0::4], words[1::4], words[2::4], words[3::4], strict=True)
        sections.setdefault(section[1], []).extend(questions)
        position = section.end()

    found = count(sum(map(len, sections.values())), "question")
    _report(name, found, " ", "column 1, column 2, column 3, column 4")
    return AnalogySet(sections)


def _report(name: str, found: str, separator: str, columns: str) -> None:
    """Say how the file was read, in the words of the other reader."""
    layout = f"cells between {DELIMITER_NAMES[separator]}, with no header"
    report_choice(f"Read {found} in {name} ({layout}): the words from {columns}.")
