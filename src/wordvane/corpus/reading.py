"""Reading a source into a file of ids, on all threads.

The calling thread opens and decodes the source, and cuts it into passages. Any thread then takes a passage through:

    segment, look up   ->   [add the new pre-tokens]   ->   expand to ids   ->   [count, write]

The steps in brackets take the passages one at a time and in order, so the result is the same on any number of threads.
"""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from wordvane._util.frozen import FrozenList, read_only
from wordvane._util.parallel import OrderedStage, run_on_threads
from wordvane.corpus.encoder import Encoder
from wordvane.corpus.id_file import Breaks, IdFile, marked_spans, spans
from wordvane.corpus.pretoken_cache import Coded, Ids
from wordvane.errors import InputError, NothingToTrainError, SettingsError
from wordvane.kernels.pretokens import PUNCTUATION, UNIT_END, as_codes, list_meanings
from wordvane.progress import OnProgress, Progress
from wordvane.sources.batches import Rows
from wordvane.sources.documents import Source
from wordvane.sources.passages import Passage, PassageReader
from wordvane.sources.reading_stats import ReadingStats
from wordvane.sources.rows import choose_rows
from wordvane.sources.sampling import MarkedText, Sequences
from wordvane.sources.spacing import Spacer
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.vocabulary import PLAIN_KEY_TYPES, Key, is_key


class EncodedText(NamedTuple):
    """The contents of a finished `IdFile`. The first five fields are as in `Corpus`."""

    words: list[Key]
    counts: NDArray[np.int64]
    ids: Ids
    breaks: Breaks | None
    rows: Rows | None
    sizes: dict[str, Any]  # the fields of `CorpusSummary` that follow from the ids alone


def encode_source(
    source: Source, reader: PassageReader, threads: int, progress: OnProgress
) -> tuple[EncodedText, Iterable[str]]:
    """Read the whole source. Return its text, and the compounds by which `judge_hyphens` judges.

    Raises:
        NothingToTrainError: If it holds no words.
    """
    with IdFile() as file, reader.passages(source) as passages:
        encoder = Encoder(reader.tokenizer)
        _encode_passages(passages, encoder, file, threads, progress)
        words = encoder.word_ids.words()
        are_plain = not encoder.word_ids.has_dictionary  # compiled tables give only strings and integers
        compounds = encoder.compounds
        del encoder  # its caches are the larger part of the memory
        if not words:
            name = repr(os.fspath(source)) if isinstance(source, str | os.PathLike) else "it"
            raise NothingToTrainError(
                f"The corpus is empty: {name} holds no words. Check the source, and that no iterator was used up."
            )
        if not are_plain and not set(map(type, words)) <= PLAIN_KEY_TYPES:
            words = [_as_plain_key(word) for word in words]
        return _finish_file(file, words, reader.rows.to_rows(), by_count=True, threads=threads), compounds


def _encode_passages(
    passages: Iterable[Passage], encoder: Encoder, file: IdFile, threads: int, progress: OnProgress
) -> None:
    """Append the ids of all the passages to the file."""
    writing = OrderedStage[Ids, None](lambda ids: file.append(ids, len(encoder.word_ids)))

    def expand(number: int, coded: Coded | Ids) -> None:
        writing.enter(number, coded.to_ids() if isinstance(coded, Coded) else coded)

    completing = OrderedStage(encoder.complete, then=expand)

    def encode(number: int, passage: Passage) -> None:
        completing.enter(number, encoder.look_up(passage))

    def reporting() -> Iterator[Passage]:
        for passage in passages:
            yield passage
            progress(Progress("reading", file.tokens))

    run_on_threads(reporting(), encode, threads, prepare=_compile_kernels)


def _compile_kernels() -> None:
    """Encode a word and an integer, which between them take every kernel of encoding."""
    tokenizer = Tokenizer()
    text = Spacer(tokenizer, ReadingStats()).judge(MarkedText("a", is_first=True))
    with IdFile() as file:
        _encode_passages([[text], Sequences([[1]], 1)], Encoder(tokenizer), file, 1, lambda _: None)


def store_ids(
    id_spans: Iterable[Ids], words: Sequence[Key], rows: Rows | None, *, by_count: bool, threads: int
) -> EncodedText:
    """Store ids that are positions in `words`, or marks. If they have `rows`, they end a document for each."""
    with IdFile() as file:

        def checked_copies() -> Iterator[Ids]:
            for span in id_spans:
                ids = np.array(span, np.int32)
                if len(ids) and not PUNCTUATION <= ids.min() <= ids.max() < len(words):
                    raise SettingsError(f"`ids` must be positions among the {len(words):,} words, or -1 or -2.")
                yield ids

        writing = OrderedStage[Ids, None](lambda ids: file.append(ids, len(words)))
        run_on_threads(checked_copies(), writing.enter, min(threads, 2), lambda: file.append(np.empty(0, np.int32), 0))
        if rows and len(rows.numbers) != len(file.has_words):
            raise SettingsError(
                f"`ids` end {len(file.has_words):,} documents, and the corpus has {len(rows.numbers):,}. "
                "Keep every -2, or leave out `same_documents`."
            )
        return _finish_file(file, words, rows, by_count=by_count, threads=threads)


def replace_words(text: EncodedText, spellings: Mapping[Any, Sequence[Key]], threads: int) -> EncodedText:
    """Return the text as if it had been read with other words, any number, in place of each key of `spellings`."""
    if not spellings:
        return text
    wanted = {*spellings, *chain.from_iterable(spellings.values())}
    id_of = {word: word_id for word_id, word in enumerate(text.words) if word in wanted}
    replaced = [word for word in id_of if word in spellings]
    new_words = list(wanted - id_of.keys())
    id_of.update(zip(new_words, count(len(text.words))))
    words = [*text.words, *new_words]

    # To `Coded`, each old word is a pre-token. Most stand for themselves.
    new_ids = ((*map(id_of.__getitem__, spellings[word]), UNIT_END) for word in replaced)
    expansions = np.fromiter(chain.from_iterable(new_ids), np.int32)
    replaced_meanings = np.empty(len(replaced), np.int32)
    list_meanings(replaced_meanings, expansions, 0, len(expansions))
    meanings = np.arange(len(text.words), dtype=np.int32)
    meanings[[id_of[word] for word in replaced]] = replaced_meanings

    # The words are numbered in order of first appearance, which breaks the ties among their counts.
    old_order = np.fromiter(in_order_of_appearance(text.ids, len(text.words)), np.int32)
    order = _without_duplicates(Coded(as_codes(old_order), meanings, expansions).to_ids())
    ranks = np.empty(len(words), np.int32)
    ranks[order] = np.arange(len(order))
    for ids in (meanings, expansions):
        ids[ids >= 0] = ranks[ids[ids >= 0]]

    new_spans = (Coded(as_codes(span), meanings, expansions).to_ids() for span in marked_spans(text.ids, text.breaks))
    return store_ids(new_spans, _take(words, order), text.rows, by_count=True, threads=threads)


def _without_duplicates(ids: Ids) -> Ids:
    """Return the first occurrence of each id, in their order. None is negative."""
    positions = np.arange(len(ids))
    first_position = np.full(ids.max(initial=0) + 1, len(ids))
    np.minimum.at(first_position, ids, positions)
    return np.asarray(ids[first_position[ids] == positions])


def _take(words: Sequence[Key], ids: NDArray[Any]) -> list[Key]:
    """Return the words with these ids."""
    taken: list[Key] = np.fromiter(words, object, len(words))[ids].tolist()
    return taken


def in_order_of_appearance(ids: Ids, vocabulary_size: int) -> Iterator[int]:
    """Yield each word's id when it first occurs."""
    is_new = np.append(np.ones(vocabulary_size, bool), [False, False])  # the last two entries are for the ends
    for _, span in spans(ids):
        new_ids = span[is_new.take(span)]
        is_new[new_ids] = False
        yield from _without_duplicates(new_ids).tolist()


def _finish_file(file: IdFile, words: Sequence[Key], rows: Rows | None, *, by_count: bool, threads: int) -> EncodedText:
    """Finish a file whose ids are positions in `words`, and put the words in the order of the final ids."""
    old_ids = file.final_order(by_count)
    finished = file.finish(old_ids, threads)
    sorted_words = _take(words, old_ids)
    finished.digest.update(_as_json(sorted_words))
    sizes = {
        "documents": file.documents,
        "units": file.units,
        "tokens": file.tokens,
        "distinct_words": len(sorted_words),
        "fingerprint": finished.digest.hexdigest()[:32],
    }
    rows = choose_rows(rows, file.has_words) if rows else None
    counts = read_only(finished.counts)
    return EncodedText(FrozenList(sorted_words), counts, finished.ids, finished.breaks, rows, sizes)


def _as_json(words: list[Key]) -> bytes:
    """Return the bytes of `json.dumps(words)`, which the fingerprint has always covered, in half the time or less."""
    try:
        joined = " ".join(words)  # type: ignore[arg-type]
    except TypeError:
        if set(map(type, words)) == {int}:
            return msgspec.json.format(msgspec.json.encode(words), indent=0)
    else:
        if joined.count(" ") == len(words) - 1:  # no word has a space of its own
            return json.dumps([joined]).encode().replace(b" ", b'", "')
    return json.dumps(words).encode()


def _as_plain_key(token: Any) -> Key:
    """Convert a subclass of str, or another kind of integer such as NumPy's, to a plain str or int."""
    if not is_key(token):
        raise InputError(
            f"A token list holds {token!r:.60}, of type {type(token).__name__}. Tokens are strings or integers."
        )
    return str(token) if isinstance(token, str) else int(token)
