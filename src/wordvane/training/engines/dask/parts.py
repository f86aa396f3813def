"""What a worker does with one part of a corpus: reading it, respelling it, and describing it to the client."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.machine import usable_threads
from wordvane.corpus.corpus import Corpus, learn_tokenizer, open_reader, replace_in_token_lists
from wordvane.corpus.hyphens import Pair, count_pairs
from wordvane.corpus.id_file import spans
from wordvane.corpus.pretoken_cache import Ids
from wordvane.corpus.reading import EncodedText, encode_source, in_order_of_appearance, replace_words
from wordvane.corpus.repeats import Sketch, sketch_documents
from wordvane.errors import MissingFileError, NothingToTrainError
from wordvane.progress import reporter
from wordvane.sources.file_ranges import FileRange
from wordvane.sources.reading_stats import ReadingStats
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.vocabulary import Key
from wordvane.training.engines.dask.files import Part, paths_in, unseen_file
from wordvane.training.engines.dask.scheduler import distributed
from wordvane.training.engines.dask.shards import (
    NO_IDS,
    Blocks,
    PartIds,
    assign_blocks,
    changed_file,
    require_unchanged,
)

_NO_SIZES = {"documents": 0, "units": 0, "tokens": 0, "distinct_words": 0, "fingerprint": ""}
_NO_TEXT = EncodedText([], np.empty(0, np.int64), NO_IDS, None, None, _NO_SIZES)


@dataclass(frozen=True, eq=False, repr=False)
class WholeCorpus(PartIds):
    """A corpus that one worker has read alone."""

    corpus: Corpus


@dataclass(frozen=True, eq=False, repr=False)
class EncodedPart(PartIds):
    """A part that has been read. It may hold no words.

    Attributes:
        text: Its words and ids.
        stats: What the reader met.
        compounds: What `judge_hyphens` needs of it.
    """

    text: EncodedText
    stats: ReadingStats
    compounds: set[str]


class Description(NamedTuple):
    """What the client is told of an `EncodedPart`.

    Attributes:
        words: Its words, in the order of its own ids.
        counts: How often each occurs.
        by_appearance: Its own ids, in the order in which they first occur.
        sizes: As in `EncodedText`.
        stats: What the reader met.
        blocks: For each rank, the blocks of its ids that the rank is to get.
    """

    words: list[Key]
    counts: NDArray[np.int64]
    by_appearance: Ids
    sizes: dict[str, Any]
    stats: ReadingStats
    blocks: list[Blocks]


@contextmanager
def _naming_unseen_files(files: list[Path]) -> Iterator[None]:
    """Blame a missing file on this worker, which has then taken the place of one that saw them all."""
    try:
        yield
    except (MissingFileError, FileNotFoundError):
        missing = [file for file in files if not file.exists()]
        if not missing:
            raise
        raise unseen_file(distributed.get_worker().address, "cannot open", missing[0]) from None


def read_whole(files: list[Path], reading: dict[str, Any]) -> WholeCorpus:
    """Read the files as one machine does. `reading` has options of `Corpus.read`."""
    with _naming_unseen_files(files):
        corpus = Corpus.read(files, **reading)
    return WholeCorpus(corpus.ids, corpus.summary.fingerprint, replace(corpus, ids=NO_IDS, breaks=None, rows=None))


def describe_whole(whole: WholeCorpus, ranks: int) -> tuple[Corpus, list[Blocks]]:
    """Return the corpus without its ids, and the blocks of those that each rank is to get."""
    return whole.corpus, assign_blocks(whole.ids, ranks)


def learn_from_files(files: list[Path], options: dict[str, Any]) -> Tokenizer:
    """Return the tokenizer once it has learnt from the whole corpus. `options` are those of `open_reader`."""
    with _naming_unseen_files(files):
        return learn_tokenizer(files, open_reader(**options))


def read_part(part: Part, options: dict[str, Any], threads: int | None) -> EncodedPart:
    """Read a part, but leave its hyphens unjudged. `options` are those of `open_reader`."""
    reader = open_reader(**options, is_part=True)
    threads = usable_threads(threads)
    with _naming_unseen_files(paths_in(part)):
        if any(isinstance(piece, FileRange) and piece.path.stat().st_size < piece.stop for piece in part):
            raise changed_file()
        try:
            text, compounds = encode_source(part, reader, threads, reporter(None))
            text = replace_in_token_lists(text, reader, threads)
        except NothingToTrainError:  # other parts may have words
            return _as_part(_NO_TEXT, reader.stats, set())
    return _as_part(text, reader.stats, set(compounds))


def respell(
    part: EncodedPart, fingerprint: str, spellings: Mapping[str, Sequence[str]], threads: int | None
) -> EncodedPart:
    """Return the part with other words in place of each key of `spellings`, which were chosen for that fingerprint."""
    require_unchanged(part, fingerprint)
    try:
        text = replace_words(part.text, spellings, usable_threads(threads))
    except NothingToTrainError:  # its only words have turned out to be stop words
        text = _NO_TEXT
    return _as_part(text, part.stats, set())


def _as_part(text: EncodedText, stats: ReadingStats, compounds: set[str]) -> EncodedPart:
    """Return what a worker keeps of a text. Training needs neither its punctuation nor its rows."""
    return EncodedPart(text.ids, text.sizes["fingerprint"], text._replace(breaks=None, rows=None), stats, compounds)


def describe(part: EncodedPart, ranks: int) -> Description:
    """Return all that the client needs in order to put the part together with the others."""
    text = part.text
    by_appearance = np.fromiter(in_order_of_appearance(text.ids, len(text.words)), np.int32)
    return Description(text.words, text.counts, by_appearance, text.sizes, part.stats, assign_blocks(text.ids, ranks))


def compounds_in(part: EncodedPart) -> set[str]:
    """Return the part's words that have a hyphen within a line."""
    return part.compounds


def count_pairs_in(part: EncodedPart, pairs: list[Pair]) -> list[int]:
    """Return how often the part has each pair of words."""
    return count_pairs(part.ids, part.text.words, pairs)


def sketch(part: PartIds, fingerprint: str, global_ids: Ids, by_unit: bool) -> Sketch:
    """Return the sketch of the part's documents, by the ids that their words have in the whole corpus."""
    require_unchanged(part, fingerprint)
    return sketch_documents((global_ids[span] for _, span in spans(part.ids)), by_unit)
