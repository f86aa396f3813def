"""Reading a corpus on a cluster.

The words, their order and the text come out as they do on one machine:

1. One worker lets the tokenizer learn from the corpus.
2. Each part of the files is read by one worker, which numbers the words in its own way.
3. The client adds up the parts' word counts, and judges the hyphens at the ends of lines. Workers respell their parts.
4. The client numbers the words anew. The workers send each other the ids, so that each rank ends up with one shard.
"""

import hashlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.frozen import FrozenList, read_only
from wordvane.corpus.corpus import Corpus, open_reader, require_reading_options, summarize
from wordvane.corpus.hyphens import Hyphens, Pair, judge_hyphens
from wordvane.corpus.pretoken_cache import Ids
from wordvane.corpus.repeats import repeats_in
from wordvane.errors import NothingToTrainError
from wordvane.kernels.pretokens import DOCUMENT_END, UNIT_END
from wordvane.progress import OnProgress, Progress
from wordvane.sources.documents import require_documents
from wordvane.sources.passages import PassageReader
from wordvane.sources.reading_stats import ReadingStats
from wordvane.text.adapting import needs_sample
from wordvane.text.tokenizer import Tokenizer
from wordvane.text.vocabulary import Key
from wordvane.training.engines.dask import parts as on_worker
from wordvane.training.engines.dask.client import connect
from wordvane.training.engines.dask.files import (
    Part,
    are_one_document,
    assign_readers,
    list_files,
    require_visible,
    split_into_parts,
)
from wordvane.training.engines.dask.sharded_corpus import ShardedCorpus
from wordvane.training.engines.dask.shards import NO_IDS, CorpusPart, make_shards
from wordvane.training.engines.dask.tasks import Task
from wordvane.training.engines.dask.worker_group import WorkerGroup

_NOT_FOR_READERS = ("phrases", "drop_repeats", "threads")  # options of `Corpus.read` that `open_reader` does not take


@contextmanager
def read_on_cluster(
    cluster: Any, source: Any, reading: dict[str, Any], threads: int | None, ranks: int | None, progress: OnProgress
) -> Iterator[ShardedCorpus]:
    """Have a cluster's workers read the source. They hold the corpus until the block ends.

    Args:
        cluster: What `client.connect` takes.
        source: A file, a folder or a list of paths, which every worker can open.
        reading: Options of `Corpus.read`.
        threads: How many threads each rank trains on; with None, as many as its worker has.
        ranks: The number of logical workers; with None, one for each worker.
        progress: What to tell of the reading's progress.
    """
    require_reading_options(reading)
    files = list_files(source)
    on_wait = partial(progress, Progress("reading", 0))
    with connect(cluster) as client, closing(WorkerGroup(client, ranks, threads)) as group:
        group.open(on_wait)
        require_visible(group, files, on_wait)
        corpus, shards = read_into_shards(group, files, reading, progress)
        yield ShardedCorpus.from_shards(corpus, group, shards, progress)


def read_into_shards(
    group: WorkerGroup, files: list[Path], reading: dict[str, Any], progress: OnProgress
) -> tuple[Corpus, list[Task]]:
    """Return the whole corpus without its ids, and a task for each rank's shard.

    The tasks that read the parts do not outlive this call, so a worker frees a part as soon as it has sent its ids.
    """
    options = {name: value for name, value in reading.items() if name not in _NOT_FOR_READERS}
    needs_whole_text = reading.get("phrases") or reading.get("drop_repeats")
    parts = [] if needs_whole_text else split_into_parts(files, open_reader(**options))
    if len(parts) > 1:
        corpus, corpus_parts = _SharedReading(group, options, reading.get("threads"), progress).read(files, parts)
    else:
        corpus, corpus_parts = _read_on_one_worker(group, files, reading, progress)
    return corpus, make_shards(group, corpus_parts)


def _read_on_one_worker(
    group: WorkerGroup, files: list[Path], reading: dict[str, Any], progress: OnProgress
) -> tuple[Corpus, list[CorpusPart]]:
    """Have the first rank read all the files. Return the corpus without its ids, and its one part."""
    task = group.mark_reusable(group.submit(0, on_worker.read_whole, files, reading))
    describing = group.submit(0, on_worker.describe_whole, task, len(group))
    [(corpus, blocks)] = group.gather([describing], partial(progress, Progress("reading", 0)))
    global_ids = _with_ends(range(len(corpus.words)))
    return corpus, [CorpusPart(0, task, corpus.summary.fingerprint, blocks, global_ids)]


class _ReadPart(NamedTuple):
    """What the client knows of a part that has been read."""

    source: Part
    reader: int  # the rank that holds it
    task: Task  # for its `EncodedPart`
    description: on_worker.Description

    @property
    def fingerprint(self) -> str:
        """That of its text."""
        return str(self.description.sizes["fingerprint"])


class _SharedReading:
    """The client's side of reading a corpus in parts.

    Args:
        group: The workers.
        options: Those of `open_reader`.
        threads: How many each part is read on; with None, all that its machine has.
        progress: What to tell of the reading's progress.
    """

    def __init__(self, group: WorkerGroup, options: dict[str, Any], threads: int | None, progress: OnProgress) -> None:
        self._group = group
        self._options = options
        self._threads = threads
        self._progress = progress
        self._tokens = 0  # that have been read so far

    def read(self, files: list[Path], sources: list[Part]) -> tuple[Corpus, list[CorpusPart]]:
        """Read the files, which `sources` divide. Return the corpus without its ids, and the parts that hold those."""
        reader = open_reader(**self._options)
        if needs_sample(reader.tokenizer):
            [reader.tokenizer] = self._fetch([self._group.submit(0, on_worker.learn_from_files, files, self._options)])
        parts = self._read_parts(sources, reader.tokenizer)
        stats = ReadingStats.merged(part.description.stats for part in parts)

        words, counts = _add_up_counts(parts)
        hyphens = judge_hyphens(words, counts, self._compounds(parts), reader.tokenizer, partial(self._count, parts))
        if hyphens.spellings:
            parts = self._respell(parts, hyphens)
            words, counts = _add_up_counts(parts)
            stats.hyphens_joined = hyphens.joined
            stats.hyphens_kept = hyphens.kept

        if not words:
            require_documents(stats)
            raise NothingToTrainError("The corpus is empty: its files hold no words. Check the source.")
        return self._merge([part for part in parts if part.description.words], words, counts, stats, reader)

    def _fetch(self, tasks: Iterable[Task]) -> Iterator[Any]:
        """Start all the tasks, and yield their results in order."""
        # Each is dropped once it is fetched, so that a worker's loss does not have it made again.
        waiting = deque(tasks)
        while waiting:
            report = partial(self._progress, Progress("reading", self._tokens))
            yield self._group.gather([waiting.popleft()], report)[0]

    def _describe(self, ranks: Sequence[int], tasks: Sequence[Task]) -> Iterator[on_worker.Description]:
        """Yield the description of each task's part, which the rank beside it holds."""
        group = self._group
        held = zip(ranks, tasks, strict=True)
        return self._fetch(group.submit(rank, on_worker.describe, task, len(group)) for rank, task in held)

    def _read_parts(self, sources: list[Part], tokenizer: Tokenizer) -> list[_ReadPart]:
        """Have the workers read the parts, with a tokenizer that has nothing left to learn."""
        group = self._group
        options = self._options | {"tokenizer": tokenizer}
        ranks = assign_readers(sources, len(group))
        tasks = [
            group.mark_reusable(group.submit(rank, on_worker.read_part, source, options, self._threads))
            for rank, source in zip(ranks, sources, strict=True)
        ]
        parts = []
        for source, rank, task, description in zip(sources, ranks, tasks, self._describe(ranks, tasks), strict=True):
            parts.append(_ReadPart(source, rank, task, description))
            self._tokens += description.sizes["tokens"]
        return parts

    def _ask_each(self, parts: list[_ReadPart], function: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
        """Yield what the function gives for each part and the arguments. It runs on the workers."""
        return self._fetch(self._group.submit(part.reader, function, part.task, *arguments) for part in parts)

    def _compounds(self, parts: list[_ReadPart]) -> Iterator[str]:
        """Yield the words that have a hyphen within a line. They are only fetched if they are iterated over."""
        compounds: set[str] = set()
        for part_compounds in self._ask_each(parts, on_worker.compounds_in):
            compounds |= part_compounds
        yield from compounds

    def _count(self, parts: list[_ReadPart], pairs: list[Pair]) -> list[int]:
        """Return how often the whole corpus has each pair of words."""
        return [sum(counts) for counts in zip(*self._ask_each(parts, on_worker.count_pairs_in, pairs), strict=True)]

    def _respell(self, parts: list[_ReadPart], hyphens: Hyphens) -> list[_ReadPart]:
        """Return the parts once their workers have replaced the words that have a hyphen at a line's end."""
        group = self._group
        tasks = []
        for part in parts:
            marked = [str(word) for word in part.description.words if word in hyphens.spellings]
            spellings = {word: hyphens.spellings[word] for word in marked}
            task = group.submit(part.reader, on_worker.respell, part.task, part.fingerprint, spellings, self._threads)
            tasks.append(group.mark_reusable(task))
        descriptions = self._describe([part.reader for part in parts], tasks)
        return [
            part._replace(task=task, description=description)
            for part, task, description in zip(parts, tasks, descriptions, strict=True)
        ]

    def _merge(
        self,
        parts: list[_ReadPart],
        words: list[Key],
        counts: NDArray[np.int64],
        stats: ReadingStats,
        reader: PassageReader,
    ) -> tuple[Corpus, list[CorpusPart]]:
        """Return the corpus that these parts make up, without its ids; and the parts in the form that shards need."""
        id_of = {word: word_id for word_id, word in enumerate(words)}
        goes_on = [are_one_document(part.source, later.source) for part, later in pairwise(parts)] + [False]
        corpus_parts = [_renumber(part, id_of, goes_on=flag) for part, flag in zip(parts, goes_on, strict=True)]

        sizes: dict[str, Any] = {
            name: sum(part.description.sizes[name] for part in parts) for name in ("documents", "units", "tokens")
        }
        sizes["documents"] -= sum(goes_on)
        sizes["distinct_words"] = len(words)
        sizes["fingerprint"] = hashlib.sha256("".join(part.fingerprint for part in parts).encode()).hexdigest()[:32]

        def find_repeats(by_unit: bool) -> tuple[int, bool]:
            # A document that is in several parts is known only by the last of them.
            sketched = [part for part, flag in zip(corpus_parts, goes_on, strict=True) if by_unit or not flag]
            tasks = (
                self._group.submit(part.reader, on_worker.sketch, part.ids, part.fingerprint, part.global_ids, by_unit)
                for part in sketched
            )
            repeats, is_exact = repeats_in(self._fetch(tasks))
            return repeats, is_exact and len(sketched) == len(parts)

        tokenizer, summary = summarize(
            words, counts, sizes, stats, tokenizer=reader.tokenizer, unit=reader.unit, find_repeats=find_repeats
        )
        return Corpus(words, counts, NO_IDS, tokenizer, summary), corpus_parts


def _add_up_counts(parts: list[_ReadPart]) -> tuple[list[Key], NDArray[np.int64]]:
    """Return the words of all parts and their counts, commonest first; ties in order of first appearance."""
    totals = Counter[Key]()
    for part in parts:
        order = part.description.by_appearance
        words = map(part.description.words.__getitem__, order.tolist())
        totals.update(dict(zip(words, part.description.counts[order].tolist(), strict=True)))
    commonest_first = totals.most_common()
    counts = np.array([count for _, count in commonest_first], np.int64)
    return FrozenList(word for word, _ in commonest_first), read_only(counts)


def _renumber(part: _ReadPart, id_of: dict[Key, int], *, goes_on: bool) -> CorpusPart:
    """Return the part with the ids of the whole corpus. If its document `goes_on` in the next, its end is left out."""
    blocks = part.description.blocks
    if goes_on:
        last_position = max(rank_blocks.max(initial=0) for rank_blocks in blocks) - 1
        blocks = [np.minimum(rank_blocks, last_position) for rank_blocks in blocks]
    global_ids = _with_ends(id_of[word] for word in part.description.words)
    return CorpusPart(part.reader, part.task, part.fingerprint, blocks, global_ids)


def _with_ends(word_ids: Iterable[int]) -> Ids:
    """Return the ids with two more entries, by which -2 and -1 stand for themselves."""
    return np.array([*word_ids, DOCUMENT_END, UNIT_END], np.int32)
