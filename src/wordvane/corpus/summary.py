"""Telling people what was read: its size, what was decided on the way, and what looks wrong."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray

from wordvane._util.wording import count
from wordvane.errors import InputError
from wordvane.sources.reading_stats import ReadingStats
from wordvane.text import chinese
from wordvane.text.adapting import describe_language
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.unspaced import UNSPACED_LANGUAGES
from wordvane.text.vocabulary import Key
from wordvane.text.word_learning import commonest_learnt, count_learnt

# Scripts that put no spaces between words, with their first and last characters.
_UNSEGMENTED_SCRIPTS = {
    "Japanese": ("\u3041", "\u30ff"),
    "Thai or Lao": ("\u0e01", "\u0eff"),
    "Khmer": ("\u1780", "\u17ff"),
    "Burmese": ("\u1000", "\u109f"),
}
_COMMON_WORDS = 50_000  # that are looked at for signs of a wrong tokenizer
_MAX_NAMES = 3  # of files, in a note
_MAX_TABLE_NOTES = 8  # a folder may hold thousands of tables
_RARE_WORDS = 10_000  # that are looked at for signs of being whole texts


@dataclass(frozen=True)
class CorpusSummary:
    """What was read. A model stores it with the record of its training.

    Attributes:
        files: The number of files, tables included.
        documents: The number of files, texts and token lists that hold a word.
        units: The number of lines, paragraphs or files, which windows stay inside.
        unit: What a unit is, such as "line".
        tokens: The length of the text.
        distinct_words: The size of its vocabulary, before any minimum count.
        fingerprint: A hash of the words and ids. It is equal for the same text, however that was stored.
        notes: Sentences on what was decided in reading, and on what looks wrong.
        repeats: The number of documents that have the very words of an earlier one.
        repeats_are_exact: False if `repeats` is an estimate, as in a large corpus.
        repeats_are_units: Whether each line or paragraph counted as a document, as in a single file.
        repeats_dropped: The number of repeats that were left out.
        phrases: The number of distinct phrases that occur, or None if none were looked for.
    """

    files: int
    documents: int
    units: int
    unit: str
    tokens: int
    distinct_words: int
    fingerprint: str
    notes: tuple[str, ...]
    repeats: int = 0
    repeats_are_exact: bool = True
    repeats_are_units: bool = False
    repeats_dropped: int = 0
    phrases: int | None = None

    @property
    def identity(self) -> str:
        """A phrase that tells this text from any other, by which a checkpoint knows its corpus."""
        return f"{self.tokens:,} tokens of {self.distinct_words:,} words (fingerprint {self.fingerprint[:12]})"


def describe_unit(unit: str, stats: ReadingStats) -> str:
    """Return what the units turned out to be, given the `unit` that was asked for."""
    if unit == "auto" and stats.item_separators:
        return "sequence"
    if not stats.prose_documents:
        return "token list"
    if unit != "auto":
        return unit
    if not stats.hard_wrapped:
        return "line"
    if stats.hard_wrapped == stats.prose_documents:
        return "paragraph"
    return "line or paragraph"


def _looks_like_sentence(word: str) -> bool:
    return word.count(" ") >= 5 or (len(word) > 10 and bool(re.search("[，。！？]", word)))


def refuse_sentences_as_words(words: Sequence[Key], counts: NDArray[np.int64]) -> None:
    """Raise if token lists were really a table's rows, which shows in long "words" that occur only once."""
    recurring = int((counts > 1).sum())
    singletons = words[recurring : recurring + _RARE_WORDS]
    sentences = [word for word in singletons if isinstance(word, str) and _looks_like_sentence(word)]
    if len(sentences) > max(2, 0.2 * min(len(words), _RARE_WORDS)):
        raise InputError(
            f"The corpus has lists whose tokens are whole texts, such as {sentences[0]!r:.60}. If they are a table's "
            "rows, give the text's column by its number (`column=2`). If they are items, pass `tokenizer='items'`."
        )


def write_notes(stats: ReadingStats, tokenizer: Tokenizer | None, words: Sequence[Key]) -> tuple[str, ...]:
    """Return sentences on the decisions taken while reading, and on what looks wrong in the commonest words."""
    notes = [
        *_notes_on_tables(stats),
        *_notes_on_sources(stats),
        *_notes_on_hyphens(stats),
        *_notes_on_segmenting(stats, tokenizer),
    ]
    if tokenizer:
        notes += _notes_on_tokenizer(tokenizer, words[:_COMMON_WORDS])
        notes += _notes_on_scripts(words[:_COMMON_WORDS], tokenizer)
    return tuple(notes)


def _list_some(names: Sequence[str]) -> str:
    """Return the first few names, and the number of the others."""
    listed = ", ".join(names[:_MAX_NAMES])
    return listed if len(names) <= _MAX_NAMES else f"{listed} and {len(names) - _MAX_NAMES:,} more"


def _group_names(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Return the names that go with each kind, given pairs of a kind and a name."""
    names: dict[str, list[str]] = {}
    for kind, name in pairs:
        names.setdefault(kind, []).append(name)
    return names


def _notes_on_tables(stats: ReadingStats) -> Iterator[str]:
    """Yield notes on what each table was taken for, and on the rows that were not chosen."""
    for layout, names in _group_names(stats.table_layouts).items():
        yield f"{_list_some(names)} {'was' if len(names) == 1 else 'were'} read as {layout}."
    notes = list(dict.fromkeys(stats.table_notes))
    yield from notes[:_MAX_TABLE_NOTES]
    if len(notes) > _MAX_TABLE_NOTES:
        yield f"{len(notes) - _MAX_TABLE_NOTES:,} more such notes on tables are not shown."
    if stats.rows_tested:
        left_out = stats.rows_tested - stats.rows_chosen
        yield f"`where` chose {stats.rows_chosen:,} of {stats.rows_tested:,} rows, and left out {left_out:,}."


def _notes_on_sources(stats: ReadingStats) -> Iterator[str]:
    """Yield notes on how the sources were cut up, and on what was skipped or replaced."""
    if stats.hard_wrapped:
        subject = "Hard-wrapped prose"
        if stats.prose_documents > 1:
            subject += f" ({stats.hard_wrapped:,} of {stats.prose_documents:,} documents)"
        yield f"{subject} was read by paragraph; `unit='line'` reads it by line."
    if stats.duplicate_files:
        yield f"Files that were reached twice, as through a link, were read once: {stats.duplicate_files:,}."
    if stats.vector_files:
        yield f"Models and files of vectors were left out: {_list_some(stats.vector_files)}."
    for markup, places in _group_names(stats.markup).items():
        yield f"Markup was stripped from {_list_some(list(dict.fromkeys(places)))} ({markup}); `plain=True` keeps it."
    if stats.textless_files:
        yield f"Without the markup, no text was left of {_list_some(stats.textless_files)}."
    if stats.fasttext_labels:
        yield f"fastText's labels were left out: {stats.fasttext_labels:,}."
    if stats.empty_rows:
        yield f"Rows with no text were skipped: {stats.empty_rows:,}."
    for separator in sorted(stats.item_separators - {"spaces"}):
        yield f"Items were split at {separator}."
    if stats.replaced_characters:
        yield f"{stats.replaced_characters:,} undecodable characters were replaced."


def _notes_on_hyphens(stats: ReadingStats) -> Iterator[str]:
    """Yield a note on what became of the hyphens at the ends of lines."""
    if stats.hyphens_joined or stats.hyphens_kept:
        yield (
            f"Hyphens at line ends were judged by the rest of the corpus: {stats.hyphens_joined:,} removed, "
            f"as in exam-ple, and {stats.hyphens_kept:,} kept, as in well-known."
        )


def _notes_on_segmenting(stats: ReadingStats, tokenizer: Tokenizer | None) -> Iterator[str]:
    """Yield notes on whether Chinese was cut into words. What befell only a hundredth of it goes unmentioned."""
    negligible = (stats.raw_chinese + stats.segmented_chinese) / 100
    was_segmented_here = stats.raw_chinese > negligible
    if tokenizer and (tokenizer.kind == "characters" or tokenizer.language in UNSPACED_LANGUAGES):
        return
    if was_segmented_here:
        yield "Chinese text was segmented into words."
    if stats.segmented_chinese > negligible:
        yield (
            "Chinese text was taken as already segmented, and keeps its words; "
            "`tokenizer=wv.Tokenizer(segment=True)` cuts it again."
        )
        if tokenizer and tokenizer.user_words and not was_segmented_here:
            yield "The user dictionary was therefore not used."


def _notes_on_tokenizer(tokenizer: Tokenizer, common_words: Sequence[Key]) -> Iterator[str]:
    """Yield notes on what the tokenizer took from the corpus, and on the words that it drops or replaces."""
    if note := describe_language(tokenizer):
        yield note
    if examples := commonest_learnt(tokenizer.learnt_words or (), common_words):
        learnt = count(count_learnt(tokenizer.learnt_words or ()), "Chinese word")
        yield (
            f"The tokenizer has learnt {learnt} that its dictionary lacks, such as {', '.join(examples)}; "
            "a new model that is trained with `tokenizer=wv.Tokenizer(learn_words=False)` has none."
        )
    if stop_words := cast("tuple[str, ...]", tokenizer.stop_words):
        yield f"Stop words were dropped, by a list of {len(stop_words):,}."
    if aliases := dict(tokenizer.aliases):
        alias, word = next(iter(aliases.items()))
        yield f"Aliases were replaced by their words, as {alias!r} by {word!r}; the list has {len(aliases):,}."


def _notes_on_scripts(common_words: Sequence[Key], tokenizer: Tokenizer) -> Iterator[str]:
    """Yield notes on signs that the tokenizer does not suit the text's script."""
    non_ascii = [word for word in common_words if isinstance(word, str) and not word.isascii()]
    if tokenizer.kind == "whitespace":
        long_chinese_words = sum(len(word) > 8 and chinese.find_han(word) >= 0 for word in non_ascii)
        if 2 * long_chinese_words > len(common_words):
            yield "Most words look like whole Chinese sentences; `tokenizer='words'` segments them."
    if not tokenizer.is_for_prose:
        return

    pairs = [] if tokenizer.simplify else chinese.find_script_pairs(non_ascii)
    if pairs:
        traditional, simplified = pairs[0]
        yield (
            f"{len(pairs):,} of the commonest words occur in both traditional and simplified characters, such as "
            f"{traditional} and {simplified}; `tokenizer=wv.Tokenizer(simplify=True)` folds them together."
        )
    if tokenizer.kind != "words" or tokenizer.language in UNSPACED_LANGUAGES:
        return
    initials = Counter(word[0] for word in non_ascii)
    for script, (first, last) in _UNSEGMENTED_SCRIPTS.items():
        words_in_script = sum(number for initial, number in initials.items() if first <= initial <= last)
        if 10 * words_in_script > len(common_words):
            yield (
                f"{script} is cut at spaces and punctuation, not by a dictionary. For real words, "
                "segment it first and pass `tokenizer='whitespace'`."
            )
