"""A corpus that has been read once, into token ids on disk.

Reading is a pipeline:

    source -> documents (`DocumentReader`) -> passages (`PassageReader`) -> ids (`Encoder`) -> disk (`IdFile`)

`corpus/reading.py` runs it on threads. At its end the words are renumbered by descending count, and the file is
memory-mapped.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from inspect import signature
from itertools import compress
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from wordvane._util.hints import hints_in_methods, refuse_unknown_keywords
from wordvane._util.machine import usable_threads
from wordvane.corpus.hyphens import count_pairs, judge_hyphens
from wordvane.corpus.id_file import Breaks, marked_spans, spans, with_punctuation
from wordvane.corpus.phrase_settings import Phrases
from wordvane.corpus.phrases import joins_pairs_first, learn_phrases
from wordvane.corpus.pretoken_cache import Ids
from wordvane.corpus.reading import EncodedText, encode_source, replace_words, store_ids
from wordvane.corpus.repeats import count_repeats, without_repeats
from wordvane.corpus.summary import CorpusSummary, describe_unit, refuse_sentences_as_words, write_notes
from wordvane.errors import SettingsError, UnknownKeywordError
from wordvane.kernels.jit import when_compiling
from wordvane.kernels.pretokens import DOCUMENT_END, PUNCTUATION, UNIT_END
from wordvane.progress import Progress, ProgressOption, draws_progress, reporter
from wordvane.sources.batches import Rows
from wordvane.sources.documents import DocumentReader, Source
from wordvane.sources.passages import PassageReader, Unit
from wordvane.sources.reading_stats import ReadingStats
from wordvane.sources.table import Column, Where
from wordvane.text.phrases import PhraseJoiner
from wordvane.text.tokenizer import Tokenizer, as_tokenizer
from wordvane.text.vocabulary import Key, Vocabulary, other_form

ShardResult = TypeVar("ShardResult")  # what a function finds in the ids


@hints_in_methods
@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Text as token ids in a memory-mapped temporary file. Get one from `read`, and train on it as often as you like.

    It keeps every word: `min_count` applies at training. `len(corpus)` is the number of tokens, and iterating gives
    the words of each unit.

    Attributes:
        words: Every distinct word, commonest first; ties in order of first appearance.
        counts: How often each occurs.
        ids: The text, as positions in `words`; -1 ends a unit, and -2 a document too.
        tokenizer: What made the words, or None if all came from token lists.
        summary: What was read, and notes on what was decided in reading it.
        joiner: What joins the words of the learnt phrases, or None if there are none.
        breaks: Where punctuation stood between two tokens, or None if none did. `np.unpackbits(breaks,
            bitorder="little")` has a 1 at the position in `ids` of each token that came after some.
        rows: For each document, in order: `rows.numbers` has its row in its table, or its place in its list or among
            the files, from 1; and `rows.cells` its cell in each kept column. None if the documents were rearranged.

    Example:
        >>> list(wv.Corpus.read(["The cat sat.", "The dog ran."]))
        [['the', 'cat', 'sat'], ['the', 'dog', 'ran']]
    """

    words: list[Key]
    counts: NDArray[np.int64]
    ids: NDArray[np.int32]
    tokenizer: Tokenizer | None
    summary: CorpusSummary
    joiner: PhraseJoiner | None = None
    breaks: Breaks | None = None
    rows: Rows | None = None

    @classmethod
    @draws_progress
    def read(
        cls,
        source: Source,
        *,
        tokenizer: Tokenizer | str = "words",
        unit: Unit = "auto",
        column: Column | Sequence[Column] | None = None,
        where: Where | None = None,
        keep_columns: Column | Sequence[Column] | None = None,
        plain: bool = False,
        drop_repeats: bool = False,
        phrases: Phrases | bool = False,
        encoding: str | None = None,
        encoding_errors: str = "strict",
        threads: int | None = None,
        progress: ProgressOption = None,
    ) -> Self:
        """Read and tokenize a text, in one pass.

        Args:
            source: A file, a folder, standard input (`-`), a table, or an iterable of Paths, texts or token lists.
            tokenizer: A `Tokenizer`, or the name of its kind. Token lists are taken as they are.
            unit: What windows stay inside: `line`, `paragraph` or `file`. `auto` is the line, or the paragraph in
                hard-wrapped prose.
            column: The column, or columns, of a table that hold the text. In CSV and TSV it may be a number, from 1.
            where: Choose a table's rows by their cells, as `{"party": "Whig", "year": "1840..1860"}`. A list gives
                several values.
            keep_columns: Columns of a table whose cells are kept with each document, in `rows`.
            plain: Read text as it is, even if it looks like a table or like markup.
            drop_repeats: Leave out documents that repeat an earlier one; lines, in one file or with `unit="line"`.
            phrases: Learn phrases and join them, with the default `Phrases` or with those given.
            encoding: That of files that have no byte-order mark; UTF-8 by default.
            encoding_errors: `strict`, or `replace` to read on past undecodable bytes.
            threads: The most to use; all usable cores by default. The corpus is the same on any number.
            progress: True for a bar, or a function to call with a `Progress` from time to time.

        Returns:
            The corpus.

        Raises:
            SettingsError: If an argument makes no sense.
            InputError: If the source is missing, empty, not text in that encoding, or a table without `column`.
            OutputError: If the temporary folder has no room for the ids, which take 4 bytes a token.

        Example:
            >>> corpus = wv.Corpus.read(["The cat sat.", "The dog ran."])
            >>> corpus
            <Corpus: 6 tokens, 5 distinct words>
            >>> corpus.words[0], int(corpus.counts[0])
            ('the', 2)
        """
        threads = usable_threads(threads)
        progress = reporter(progress)
        phrase_settings = None if phrases is False else _as_phrase_settings(phrases)
        reader = open_reader(
            tokenizer=tokenizer,
            unit=unit,
            column=column,
            where=where,
            keep_columns=keep_columns,
            plain=plain,
            encoding=encoding,
            encoding_errors=encoding_errors,
        )

        with when_compiling(lambda: progress(Progress("compiling"))):
            text, compounds = encode_source(source, reader, threads, progress)
            text = _settle_hyphens(text, compounds, reader, threads)
            text = replace_in_token_lists(text, reader, threads)
            if reader.stats.token_lists:
                text = _merge_integers_and_digits(text, threads)
            corpus = cls._from_reading(text, reader, threads)
            if drop_repeats:
                corpus = corpus._without_repeats(threads)
        progress(Progress("reading", text.sizes["tokens"]))
        if phrase_settings:
            corpus = corpus.with_phrases(phrase_settings, progress, threads=threads)
        return corpus

    @classmethod
    def _from_reading(cls, text: EncodedText, reader: PassageReader, threads: int) -> Self:
        """Make the corpus of a text that has just been read, with a summary of what the reader met."""
        tokenizer, summary = summarize(
            text.words,
            text.counts,
            text.sizes,
            reader.stats,
            tokenizer=reader.tokenizer,
            unit=reader.unit,
            find_repeats=lambda by_unit: count_repeats(text.ids, by_unit, threads),
        )
        return cls(text.words, text.counts, text.ids, tokenizer, summary, breaks=text.breaks, rows=text.rows)

    def _without_repeats(self, threads: int) -> Self:
        """Return the corpus with only the first of each set of equal documents."""
        if self.summary.repeats == 0 and self.summary.repeats_are_exact:
            return self
        dropped, ids = without_repeats(self.ids, self.breaks, self.summary.repeats_are_units, threads)
        corpus = self.with_ids(ids, self.words, threads=threads, same_documents=True)
        summary = replace(corpus.summary, repeats=0, repeats_are_exact=True, repeats_dropped=dropped)
        return replace(corpus, summary=summary)

    @draws_progress
    def with_phrases(
        self, phrases: Phrases | None = None, progress: ProgressOption = None, *, threads: int | None = None
    ) -> Self:
        """Learn the text's phrases, and join them. A model that is trained on the result joins them in queries too.

        Args:
            phrases: How they are learnt; by default, `Phrases()`.
            progress: True for a bar, or a function to call with a `Progress` from time to time.
            threads: The most to use; all usable cores by default. The phrases are the same on any number.

        Returns:
            A new corpus, in which each phrase is one token.

        Raises:
            SettingsError: If an argument makes no sense.
            OutputError: If the temporary folder has no room for the new ids.

        Example:
            >>> corpus = wv.Corpus.read(["New York is big.", "I love New York.", "We left New York."])
            >>> list(corpus.with_phrases(wv.Phrases(min_count=3)))[1]
            ['i', 'love', 'new_york']
        """
        settings = _as_phrase_settings(phrases or True)
        report = reporter(progress)
        threads = usable_threads(threads)

        corpus = self
        pairs_first = joins_pairs_first(self.tokenizer)
        report(Progress("phrases", 0, len(self.ids)))
        with when_compiling(lambda: report(Progress("compiling"))):
            for _ in range(settings.passes):
                learnt = learn_phrases(
                    corpus.ids,
                    corpus.words,
                    corpus.counts,
                    breaks=corpus.breaks,
                    pairs_first=pairs_first,
                    settings=settings,
                    threads=threads,
                    progress=report,
                )
                if not learnt.phrases:
                    break
                earlier_passes = corpus.joiner.passes if corpus.joiner else ()
                corpus = corpus.with_ids(learnt.ids, learnt.words, threads=threads, same_documents=True)
                corpus = replace(corpus, joiner=PhraseJoiner((*earlier_passes, learnt.phrases), pairs_first))
        report(Progress("phrases", len(self.ids), len(self.ids)))
        return replace(corpus, summary=replace(corpus.summary, phrases=len(corpus.phrases)))

    @property
    def phrases(self) -> list[str]:
        """The words that were joined from several, commonest first."""
        return self.joiner.phrases_among(self.words) if self.joiner else []

    def without_last(self) -> Self:
        """Hold out the last token of each unit, which `hit_rate` then asks the model to find.

        Returns:
            A new corpus without those tokens.

        Raises:
            InputError: If no token is left.

        Example:
            >>> list(wv.Corpus.read([["tea", "milk", "sugar"], ["tea", "lemon"]]).without_last())
            [['tea', 'milk'], ['tea']]
        """

        def shortened_spans() -> Iterator[Ids]:
            for start, span in spans(self.ids):
                next_ids = self.ids[start + 1 : start + 1 + len(span)]
                # The very last id has no successor. It is an end, so it is kept whatever `resize` puts there.
                is_followed_by_token = np.resize(next_ids >= 0, len(span))
                # PUNCTUATION takes the place of what is dropped, and is dropped in turn.
                kept = np.where(is_followed_by_token | (span < 0), span, PUNCTUATION)
                yield with_punctuation(kept, start, self.breaks)

        return self.with_ids(shortened_spans(), self.words, same_documents=True)

    def remapped_to(self, vocabulary: Vocabulary) -> Self:
        """Renumber the text by a model's vocabulary, in order to continue training that model.

        Args:
            vocabulary: The words to keep. Tokens of other words are removed.

        Returns:
            A new corpus whose `words` are the vocabulary's, in its order, even those that do not occur.

        Raises:
            InputError: If none of those words occurs.

        Example:
            >>> known = wv.Corpus.read(["dog cat"]).vocabulary(2)
            >>> corpus = wv.Corpus.read(["The cat sat."]).remapped_to(known)
            >>> corpus.words, corpus.counts.tolist()
            (['dog', 'cat'], [0, 1])
        """
        rows = (vocabulary.find(word) for word in self.words)
        new_ids = [PUNCTUATION if row is None else row for row in rows]  # no phrase is to span a word that is gone
        # Indexed by -3, -2 and -1, the last three entries map the marks to themselves.
        new_id_of = np.array([*new_ids, PUNCTUATION, DOCUMENT_END, UNIT_END], np.int32)
        renumbered = (new_id_of[span] for span in marked_spans(self.ids, self.breaks))
        return self.with_ids(renumbered, vocabulary.words, by_count=False, same_documents=True)

    def with_ids(
        self,
        ids: Iterable[Ids],
        words: list[Key],
        by_count: bool = True,
        threads: int | None = None,
        *,
        same_documents: bool = False,
    ) -> Self:
        """Make a corpus of other ids that keeps this one's tokenizer, phrases and notes.

        Args:
            ids: The new text, in int32 arrays of positions in `words`. As in `Corpus.ids`, -1 and -2 are ends.
                A -3 is not kept, but says that punctuation stood there.
            words: What the ids stand for.
            by_count: Sort the words by descending count, and drop those that do not occur.
            threads: The most to use; all usable cores by default.
            same_documents: The ids have this corpus's documents in their order, each with its end even if it is now
                empty. The new corpus then has their `rows`.

        Returns:
            The new corpus.

        Raises:
            SettingsError: If an id stands for no word, or the ends belie `same_documents`.
            InputError: If the ids hold no token.
            OutputError: If the temporary folder has no room for them.

        Example:
            >>> corpus = wv.Corpus.read(["the cat and the dog"])
            >>> list(corpus.with_ids([corpus.ids[corpus.ids != 0]], corpus.words))  # without the commonest word
            [['cat', 'and', 'dog']]
        """
        rows = self.rows if same_documents else None
        text = store_ids(ids, words, rows, by_count=by_count, threads=usable_threads(threads))
        summary = replace(self.summary, **text.sizes)
        return replace(
            self,
            words=text.words,
            counts=text.counts,
            ids=text.ids,
            summary=summary,
            breaks=text.breaks,
            rows=text.rows,
        )

    @property
    def positions(self) -> int:
        """The number of ids, which counts the ends of units too."""
        return len(self.ids)

    @property
    def workers(self) -> int | None:
        """The number of a cluster's workers that hold the ids, or None if this process does."""
        return None

    def map_shards(self, function: Callable[[Ids], ShardResult]) -> list[ShardResult]:
        """Apply a function to each shard of the ids, where that shard is. There are several only on a cluster.

        Args:
            function: It takes an array like `ids`.

        Returns:
            Its result for each shard.

        Example:
            >>> wv.Corpus.read(["The cat sat."]).map_shards(len)  # three tokens and an end
            [4]
        """
        return [function(self.ids)]

    def vocabulary(self, size: int) -> Vocabulary:
        """Make the vocabulary for a model of this corpus.

        Args:
            size: How many of the first words it is to have.

        Returns:
            Those words, with the corpus's tokenizer and phrases.

        Example:
            >>> wv.Corpus.read(["the cat and the dog"]).vocabulary(2).words
            ['the', 'cat']
        """
        return Vocabulary(self.words[:size], self.tokenizer, self.joiner)

    def __len__(self) -> int:
        """Return the number of tokens."""
        return self.summary.tokens

    def __iter__(self) -> Iterator[list[Key]]:
        """Yield the words of each unit."""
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


def require_reading_options(options: dict[str, Any], is_read: bool = False) -> None:
    """Raise unless `Corpus.read` takes each of these keywords. A corpus that `is_read` already takes none."""
    refuse_unknown_options(Corpus.read, options)
    if is_read and options:
        raise SettingsError(f"A Corpus has been read already, so `{next(iter(options))}` does not apply to it.")


def refuse_unknown_options(function: Callable[..., Any], options: Collection[str], others: Iterable[str] = ()) -> None:
    """Raise, with a hint, for a keyword that is not the function's own, nor of `Corpus.read`, nor among the others."""
    if not options:
        return
    function_name = function.__name__
    parameters = [*signature(function).parameters.values(), *signature(Corpus.read).parameters.values()]
    known = {*others, *(parameter.name for parameter in parameters if parameter.kind is not parameter.VAR_KEYWORD)}
    for name in options:
        if name not in known and name in signature(Tokenizer).parameters:
            advice = f"It belongs to the tokenizer: pass tokenizer=wordvane.Tokenizer({name}=...)."
            raise UnknownKeywordError(f"{function_name} takes no {name}. {advice}")
    refuse_unknown_keywords(function_name, options, sorted(known))


def as_corpus(
    source: Corpus | Source, options: dict[str, Any], progress: ProgressOption, threads: int | None = None
) -> Corpus:
    """Return a corpus as it is, and read any other source with `options`, which are keywords of `Corpus.read`."""
    require_reading_options(options, is_read=isinstance(source, Corpus))
    if isinstance(source, Corpus):
        return source
    return Corpus.read(source, threads=threads, progress=progress, **options)


def open_reader(*, tokenizer: Tokenizer | str = "words", unit: Unit = "auto", **opening: Any) -> PassageReader:
    """Return the reader for these keywords of `Corpus.read`. Those for repeats, phrases and threads are not for it."""
    tokenizer = as_tokenizer(tokenizer)
    return PassageReader(DocumentReader(are_ids=tokenizer.kind == "items", **opening), tokenizer, unit)


def learn_tokenizer(source: Source, reader: PassageReader) -> Tokenizer:
    """Return the tokenizer that reading the source would give, without encoding it. The reader is used up."""
    with reader.passages(source):
        return reader.tokenizer


def _settle_hyphens(text: EncodedText, compounds: Iterable[str], reader: PassageReader, threads: int) -> EncodedText:
    """Return the text with each hyphen at a line's end removed or kept, as the rest of it spells that word."""
    has_joined_lines = reader.stats.hard_wrapped or reader.unit in ("paragraph", "file")
    if not has_joined_lines:
        return text
    count = partial(count_pairs, text.ids, text.words)
    hyphens = judge_hyphens(text.words, text.counts, compounds, reader.tokenizer, count)
    reader.stats.hyphens_joined = hyphens.joined
    reader.stats.hyphens_kept = hyphens.kept
    return replace_words(text, hyphens.spellings, threads)


def replace_in_token_lists(text: EncodedText, reader: PassageReader, threads: int) -> EncodedText:
    """Drop the stop words and merge the aliases of token lists, which did not pass through the tokenizer."""
    replacements = reader.tokenizer.replacements
    if not reader.stats.token_lists or not replacements:
        return text
    integers = {str(word) for word in text.words if isinstance(word, int)}
    spellings: dict[Key, list[Key]] = {}
    for word in text.words:
        new = replacements.get(str(word))
        if new is None:
            continue
        # The tokenizer's words are strings, but the alias of an integer must not put "1" beside 1.
        is_integer = new in integers or (isinstance(word, int) and re.fullmatch(r"0|-?[1-9][0-9]*", new))
        spellings[word] = [int(new) if is_integer else new] if new else []
    return replace_words(text, spellings, threads)


def _merge_integers_and_digits(text: EncodedText, threads: int) -> EncodedText:
    """Return the text with 301 and "301" as one word, as they are in a query. The commoner type is kept."""
    if len(set(map(type, text.words))) < 2:
        return text
    is_integer = np.fromiter((isinstance(word, int) for word in text.words), bool, len(text.words))
    keeps_integers = 2 * text.counts[is_integer].sum() > text.counts.sum()
    words = set(text.words)
    spellings: dict[Key, list[Key]] = {}
    for integer in compress(text.words, is_integer):
        digits = other_form(integer)
        if digits is not None and digits in words:
            spellings |= {digits: [integer]} if keeps_integers else {integer: [digits]}
    return replace_words(text, spellings, threads)


def summarize(
    words: list[Key],
    counts: NDArray[np.int64],
    sizes: dict[str, Any],
    stats: ReadingStats,
    *,
    tokenizer: Tokenizer,
    unit: Unit,
    find_repeats: Callable[[bool], tuple[int, bool]],
) -> tuple[Tokenizer | None, CorpusSummary]:
    """Return the tokenizer and the summary for the `Corpus` of a text that has just been read.

    Args:
        words: As in `EncodedText`.
        counts: Likewise.
        sizes: Likewise.
        stats: What the reader met.
        tokenizer: The reader's.
        unit: Likewise.
        find_repeats: `count_repeats` for the text's ids. It is given `by_unit`.
    """
    are_ids = tokenizer.kind == "items"
    if stats.token_lists and tokenizer.kind == "words":
        refuse_sentences_as_words(words, counts)
    used_tokenizer = tokenizer if stats.files or stats.texts or are_ids else None

    # Where a file is a list of lines rather than one document, it is the lines that can repeat.
    by_unit = stats.files > 0 and (sizes["documents"] == 1 or unit == "line" or are_ids)
    repeats, repeats_are_exact = find_repeats(by_unit)
    summary = CorpusSummary(
        files=stats.files + stats.tables,
        unit=describe_unit(unit, stats),
        notes=write_notes(stats, used_tokenizer, words),
        repeats=repeats,
        repeats_are_exact=repeats_are_exact,
        repeats_are_units=by_unit,
        **sizes,
    )
    return used_tokenizer, summary


def _as_phrase_settings(phrases: object) -> Phrases:
    """Return the settings that the argument stands for: True means the defaults."""
    if phrases is True:
        return Phrases()
    if not isinstance(phrases, Phrases):
        raise SettingsError(f"phrases must be True, False or wordvane.Phrases(...), not {phrases!r:.60}.")
    return phrases
