"""A corpus, read once."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from inspect import signature
from itertools import starmap
from numbers import Integral
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from wordvane._util.frozen import FrozenList, read_only
from wordvane._util.machine import usable_threads
from wordvane.corpus import phrases as phrase_learning
from wordvane.corpus.encoder import Encoder, Ids
from wordvane.corpus.id_file import IdFile, spans
from wordvane.corpus.phrase_settings import Phrases
from wordvane.corpus.repeats import count_repeats, without_repeats
from wordvane.corpus.summary import CorpusSummary, name_unit, refuse_sentences_as_words, write_notes
from wordvane.errors import InputError, NothingToTrainError, SettingsError
from wordvane.kernels.jit import when_compiling
from wordvane.kernels.pieces import DOCUMENT_END, UNIT_END
from wordvane.progress import OnProgress, Progress, reporter
from wordvane.sources.delimited import Column
from wordvane.sources.documents import Opener, Source
from wordvane.sources.passages import Reader, Unit
from wordvane.text.phrases import Joiner
from wordvane.text.tokenizer import Tokenizer, as_tokenizer
from wordvane.text.vocabulary import Key, Vocabulary

Found = TypeVar("Found")

_DROPPED = -3


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Text as token ids in a memory-mapped temporary file. It keeps every word: `min_count` applies at training.

    Attributes:
        words: Every distinct word, commonest first; ties in order of first appearance.
        counts: How often each occurs.
        ids: The text, as positions in `words`; -1 ends a unit, and -2 a document too.
        tokenizer: What made the words, or None if all came from token lists.
    """

    words: list[Key]
    counts: NDArray[np.int64]
    ids: NDArray[np.int32]
    tokenizer: Tokenizer | None
    summary: CorpusSummary
    joiner: Joiner | None = None

    @classmethod
    def read(
        cls,
        source: Source,
        *,
        tokenizer: Tokenizer | str = "words",
        unit: Unit = "auto",
        column: Column | Sequence[Column] | None = None,
        plain: bool = False,
        drop_repeats: bool = False,
        phrases: Phrases | bool = False,
        encoding: str | None = None,
        encoding_errors: str = "strict",
        threads: int | None = None,
        progress: OnProgress | None = None,
    ) -> Self:
        """Read a file, a folder, standard input (`-`), a table, or an iterable of Paths, texts or token lists.

        Args:
            tokenizer: A `Tokenizer`, or the name of its kind. Token lists are taken as they are.
            unit: What windows stay inside. `auto` is the line, or the paragraph in hard-wrapped prose.
            column: The column, or columns, of a table that hold the text. In CSV and TSV it may be a number, from 1.
            plain: Read files as prose even if they look like tables.
            drop_repeats: Leave out documents that repeat an earlier one; lines, in one file or with `unit="line"`.
            phrases: Learn phrases and join them, with the default `Phrases` or with those given.
            encoding: Of files that have no byte-order mark; UTF-8 by default.
            encoding_errors: `strict`, or `replace` to read on past undecodable bytes.
            threads: The most to use; all usable cores by default. The corpus is the same on any number.
        """
        threads = usable_threads(threads)
        tokenizer, progress = as_tokenizer(tokenizer), reporter(progress)
        settings = None if phrases is False else _as_phrases(phrases)
        opener = Opener(encoding, encoding_errors, column, plain, are_ids=tokenizer.kind == "items")
        reader, encoder, seen = Reader(opener, tokenizer, unit), Encoder(tokenizer), opener.seen
        with when_compiling(lambda: progress(Progress("compiling"))), IdFile(threads) as file:
            for batch in encoder.encode(reader.passages(source)):
                file.append(batch, len(encoder.numbers))
                progress(Progress("reading", file.tokens))
            unsorted = list(encoder.numbers)
            if not unsorted:
                what = repr(os.fspath(source)) if isinstance(source, str | os.PathLike) else "it"
                raise NothingToTrainError(
                    f"The corpus is empty: {what} holds no words. Check the source, and that no iterator was used up."
                )
            if not set(map(type, unsorted)) <= {str, int}:
                unsorted = [_as_key(token) for token in unsorted]
            words, counts, ids, sizes = _finish(file, unsorted)
            if seen["token lists"] and tokenizer.kind == "words":
                refuse_sentences_as_words(words, counts)
            by_unit = bool(seen["files"]) and (file.documents == 1 or unit == "line" or opener.are_ids)
            repeats, are_exact = count_repeats(ids, by_unit)
            used = tokenizer if seen["files"] or seen["texts"] or opener.are_ids else None
            summary = CorpusSummary(
                files=seen["files"] + seen["tables"],
                unit=name_unit(unit, seen),
                notes=write_notes(seen, used, words),
                repeats=repeats,
                repeats_are_exact=are_exact,
                repeats_are_units=by_unit,
                **sizes,
            )
            corpus = cls(words, counts, ids, used, summary)
            if drop_repeats and (repeats or not are_exact):
                repeats, kept = without_repeats(ids, by_unit)
                corpus = corpus.rewritten(
                    kept, words, threads=threads, repeats=0, repeats_are_exact=True, repeats_dropped=repeats
                )
        progress(Progress("reading", file.tokens))
        return corpus.with_phrases(settings, progress, threads=threads) if settings else corpus

    def with_phrases(
        self, phrases: Phrases | None = None, progress: OnProgress | None = None, *, threads: int | None = None
    ) -> Self:
        """The same text with its phrases learnt and joined. A model that is trained on it joins them in queries too."""
        corpus, settings, report = self, _as_phrases(phrases or True), reporter(progress)
        threads = usable_threads(threads)
        report(Progress("phrases", 0, len(self.ids)))
        with when_compiling(lambda: report(Progress("compiling"))):
            for _ in range(settings.passes):
                found = phrase_learning.learn(corpus.ids, corpus.words, corpus.counts, settings, threads, report)
                if not found.phrases:
                    break
                joiner = Joiner((*(corpus.joiner.passes if corpus.joiner else ()), found.phrases))
                corpus = replace(corpus.rewritten(found.ids, found.words, threads=threads), joiner=joiner)
        report(Progress("phrases", len(self.ids), len(self.ids)))
        return replace(corpus, summary=replace(corpus.summary, phrases=len(corpus.phrases)))

    @property
    def phrases(self) -> list[str]:
        """The words that were joined from several, commonest first."""
        return self.joiner.among(self.words) if self.joiner else []

    def without_last(self) -> Self:
        """Without the last token of each unit, which `hit_rate` is then to find."""

        def kept(start: int, span: Ids) -> Ids:
            is_followed = np.resize(self.ids[start + 1 : start + 1 + len(span)] >= 0, len(span))
            return span[is_followed | (span < 0)]

        return self.rewritten(starmap(kept, spans(self.ids)), self.words)

    def remapped_to(self, vocabulary: Vocabulary) -> Self:
        """For training a model further: with its words in its order, even those that do not occur, and no others."""
        rows = [vocabulary.find(word) for word in self.words]
        numbers = np.array([_DROPPED if row is None else row for row in rows] + [DOCUMENT_END, UNIT_END], np.int32)
        renumbered = (numbers[span] for _, span in spans(self.ids))
        return self.rewritten((span[span != _DROPPED] for span in renumbered), vocabulary.words, by_count=False)

    def rewritten(
        self, ids: Iterable[Ids], words: list[Key], by_count: bool = True, threads: int | None = None, **facts: Any
    ) -> Self:
        """Another text, given as spans of positions in `words`."""
        with IdFile(usable_threads(threads)) as file:
            for span in ids:
                file.append(partial(np.asarray, span), len(words))
            words, counts, new_ids, sizes = _finish(file, words, by_count)
        return replace(self, words=words, counts=counts, ids=new_ids, summary=replace(self.summary, **sizes, **facts))

    @property
    def positions(self) -> int:
        """The number of ids, which counts the ends of units too."""
        return len(self.ids)

    @property
    def workers(self) -> int | None:
        """How many of a cluster's workers hold the ids; None if this process does."""
        return None

    def survey(self, look: Callable[[Ids], Found]) -> list[Found]:
        """What `look` finds in each part of the ids. There are several only on a cluster."""
        return [look(self.ids)]

    def vocabulary(self, size: int) -> Vocabulary:
        """Of its first words, for a model."""
        return Vocabulary(self.words[:size], self.tokenizer, self.joiner)

    def __len__(self) -> int:
        """The number of tokens."""
        return self.summary.tokens

    def __iter__(self) -> Iterator[list[Key]]:
        """The words of each unit."""
        unit: list[Key] = []
        for _, span in spans(self.ids):
            for token in span.tolist():
                if token >= 0:
                    unit.append(self.words[token])
                elif unit:
                    yield unit
                    unit = []

    def __repr__(self) -> str:
        return f"<Corpus: {len(self):,} tokens, {len(self.words):,} distinct words>"


def require_reading_options(reading: dict[str, Any], is_read: bool = False) -> None:
    for name in reading.keys() - (set() if is_read else signature(Corpus.read).parameters.keys()):
        raise SettingsError(
            f"train takes no {name} here. A method's settings go in an object such as wordvane.SkipGram(...), "
            "those of words in tokenizer=wordvane.Tokenizer(...), and a Corpus has been read already."
        )


def as_corpus(
    source: Corpus | Source, reading: dict[str, Any], progress: OnProgress | None, threads: int | None = None
) -> Corpus:
    """For the functions that train, which take the options of `Corpus.read` as further keywords."""
    require_reading_options(reading, isinstance(source, Corpus))
    return source if isinstance(source, Corpus) else Corpus.read(source, threads=threads, progress=progress, **reading)


def _finish(
    file: IdFile, unsorted: list[Key], by_count: bool = True
) -> tuple[list[Key], NDArray[np.int64], Ids, dict[str, Any]]:
    """The words, their counts, the ids, and what the summary says of their number."""
    order, counts, ids, digest = file.finish(by_count)
    words = FrozenList(unsorted[i] for i in order.tolist())
    digest.update(json.dumps(words).encode())
    sizes = {"documents": file.documents, "units": file.units, "tokens": file.tokens, "distinct_words": len(words)}
    return words, read_only(counts), ids, sizes | {"fingerprint": digest.hexdigest()[:32]}


def _as_phrases(given: object) -> Phrases:
    if given is not True and not isinstance(given, Phrases):
        raise SettingsError(f"phrases must be True, False or wordvane.Phrases(...), not {given!r:.60}.")
    return given if isinstance(given, Phrases) else Phrases()


def _as_key(token: Any) -> Key:
    if isinstance(token, str | Integral) and not isinstance(token, bool):
        return str(token) if isinstance(token, str) else int(token)
    raise InputError(
        f"A token list holds {token!r:.60}, of type {type(token).__name__}. Tokens are strings or integers."
    )
