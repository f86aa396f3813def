"""What was read, for people."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wordvane.errors import InputError
from wordvane.text import chinese
from wordvane.text.tokenizer import Tokenizer

_UNSEGMENTED = {
    "Japanese": ("\u3041", "\u30ff"),
    "Thai or Lao": ("\u0e01", "\u0eff"),
    "Khmer": ("\u1780", "\u17ff"),
    "Burmese": ("\u1000", "\u109f"),
}


@dataclass(frozen=True)
class CorpusSummary:
    files: int
    documents: int  # files, texts and token lists that hold a word
    units: int  # lines, paragraphs or files, which windows stay inside
    unit: str
    tokens: int
    distinct_words: int
    fingerprint: str  # of the words and ids: equal for the same text, however it was stored
    notes: tuple[str, ...]
    repeats: int = 0  # documents with the very words of an earlier one
    repeats_are_exact: bool = True  # or estimated, in a large corpus
    repeats_are_units: bool = False  # in a single file, each line or paragraph counts as a document
    repeats_dropped: int = 0
    phrases: int | None = None  # how many occur, if they were learnt

    @property
    def identity(self) -> str:
        return f"{self.tokens:,} tokens of {self.distinct_words:,} words (fingerprint {self.fingerprint[:12]})"


def name_unit(unit: str, seen: Counter[str]) -> str:
    if unit == "auto" and any(what.startswith("split at") for what in seen):
        return "sequence"
    if not seen["files"] and not seen["texts"]:
        return "token list"
    if unit != "auto":
        return unit
    wrapped = seen["hard-wrapped"]
    return "line" if not wrapped else "paragraph" if wrapped == seen["files"] + seen["texts"] else "line or paragraph"


def refuse_sentences_as_words(words: Sequence[str | int], counts: NDArray[np.int64]) -> None:
    """The rows of a table look like token lists, but few of their long cells ever recur."""
    single = [word for word in words[int((counts > 1).sum()) :][:10_000] if isinstance(word, str)]
    texts = [word for word in single if word.count(" ") >= 5 or (len(word) > 10 and re.search("[，。！？]", word))]
    if len(texts) > max(2, 0.2 * min(len(words), 10_000)):
        raise InputError(
            f"The corpus has lists whose tokens are whole texts, such as {texts[0]!r:.60}. If they are a table's rows, "
            "give the text's column by its number (--column 2). If they are items, pass --tokenizer items."
        )


def write_notes(seen: Counter[str], tokenizer: Tokenizer | None, words: Sequence[str | int]) -> tuple[str, ...]:
    """The decisions taken while reading, and what looks wrong in the commonest words."""
    notes = []
    if wrapped := seen["hard-wrapped"]:
        share = f" ({wrapped:,} of {seen['files'] + seen['texts']:,} documents)" * (seen["files"] + seen["texts"] > 1)
        notes.append(f"Hard-wrapped prose{share} was read by paragraph; --unit line reads it by line.")
    if seen["same file"]:
        notes.append(f"Files that were reached twice, as through a link, were read once: {seen['same file']:,}.")
    if seen["labels"]:
        notes.append(f"fastText's labels were left out: {seen['labels']:,}.")
    if seen["missing"]:
        notes.append(f"Rows with no text were skipped: {seen['missing']:,}.")
    notes += [f"Items were {what}." for what in sorted(seen) if what.startswith("split at") and "spaces" not in what]
    if seen["replaced"]:
        notes.append(f"{seen['replaced']:,} undecodable characters were replaced.")
    a_few_lines = (seen["chinese cut"] + seen["chinese kept"]) / 100  # in characters
    if seen["chinese cut"] > a_few_lines:
        notes.append("Chinese text was segmented into words.")
    if seen["chinese kept"] > a_few_lines:
        notes.append("Chinese text was taken as already segmented, and keeps its words; --segment cuts it again.")
        if tokenizer and tokenizer.user_words and seen["chinese cut"] <= a_few_lines:
            notes.append("The user dictionary was therefore not used.")
    common = [word for word in words[:50_000] if isinstance(word, str) and not word.isascii()]
    if tokenizer and tokenizer.kind == "words":
        if not tokenizer.simplify and (pairs := chinese.both_scripts(common)):
            notes.append(
                f"{len(pairs):,} of the commonest words occur in both traditional and simplified characters, such as "
                f"{pairs[0][0]} and {pairs[0][1]}; --simplify folds them together."
            )
        initials = Counter(word[0] for word in common)
        for script, (first, last) in _UNSEGMENTED.items():
            if 10 * sum(number for initial, number in initials.items() if first <= initial <= last) > len(
                words[:50_000]
            ):
                notes.append(
                    f"{script} is cut at spaces and punctuation, not by a dictionary. For real words, "
                    "segment it first and pass --tokenizer whitespace."
                )
    elif (
        tokenizer
        and tokenizer.kind == "whitespace"
        and 2 * sum(len(word) > 8 and chinese.find_han(word) >= 0 for word in common) > len(words[:50_000])
    ):
        notes.append("Most words look like whole Chinese sentences; --tokenizer words segments them.")
    return tuple(notes)
