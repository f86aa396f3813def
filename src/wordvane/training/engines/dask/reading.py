"""Reading a corpus on a cluster.

Each part of the files is read by one worker, which numbers the words in its own way. The client adds up the parts' word
counts and numbers the words anew. Then the workers send each other the ids, so that each rank ends up with one shard.
"""

import hashlib
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wordvane._util.frozen import FrozenList, read_only
from wordvane.corpus.corpus import Corpus, require_reading_options
from wordvane.corpus.summary import CorpusSummary
from wordvane.errors import MissingFileError, NothingToTrainError
from wordvane.kernels.pretokens import DOCUMENT_END, UNIT_END
from wordvane.progress import OnProgress, Progress
from wordvane.text.vocabulary import Key
from wordvane.training.engines.dask.client import connect
from wordvane.training.engines.dask.files import (
    assign_readers,
    list_files,
    require_visible,
    split_into_parts,
    unseen_file,
)
from wordvane.training.engines.dask.scheduler import distributed
from wordvane.training.engines.dask.sharded_corpus import ShardedCorpus
from wordvane.training.engines.dask.shards import NO_IDS, Blocks, CorpusPart, assign_blocks, make_shards
from wordvane.training.engines.dask.tasks import Task
from wordvane.training.engines.dask.worker_group import WorkerGroup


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
        corpus, shards = _read_into_shards(group, files, reading, progress)
        yield ShardedCorpus.from_shards(corpus, group, shards, progress)


class _ReadPart(NamedTuple):
    """What the client knows of a part that has been read."""

    reader: int  # the rank that holds it
    task: Task  # for its corpus
    metadata: Corpus  # that corpus, without its ids
    blocks: list[Blocks]  # of its ids, for each rank


def _read_into_shards(
    group: WorkerGroup, files: list[Path], reading: dict[str, Any], progress: OnProgress
) -> tuple[Corpus, list[Task]]:
    """Return the whole corpus without its ids, and a task for each rank's shard.

    The tasks that read the parts do not outlive this call, so a worker frees a part as soon as it has sent its ids.
    """
    read_parts = _read_parts(group, files, reading, progress)
    if not read_parts:
        raise NothingToTrainError("The corpus is empty: its files hold no words. Check the source.")
    corpus = _merge_metadata([part.metadata for part in read_parts])

    id_of = {word: word_id for word_id, word in enumerate(corpus.words)}
    parts = []
    for part in read_parts:
        word_ids = [id_of[word] for word in part.metadata.words]
        global_ids = np.array([*word_ids, DOCUMENT_END, UNIT_END], np.int32)  # those two are -2 and -1
        parts.append(
            CorpusPart(
                reader=part.reader,
                corpus=part.task,
                fingerprint=part.metadata.summary.fingerprint,
                blocks=part.blocks,
                global_ids=global_ids,
            )
        )
    return corpus, make_shards(group, parts)


def _read_parts(
    group: WorkerGroup, files: list[Path], reading: dict[str, Any], progress: OnProgress
) -> list[_ReadPart]:
    """Have the workers read the files, and return the parts that hold any words."""
    needs_whole_text = reading.get("phrases") or reading.get("drop_repeats")
    file_lists = [files] if needs_whole_text else split_into_parts(files)
    readers = assign_readers(file_lists, len(group))
    tasks = [
        group.mark_reusable(group.submit(reader, _read_files, file_list, reading))
        for reader, file_list in zip(readers, file_lists, strict=True)
    ]
    # Each of these is dropped once it is fetched, so that a worker's loss does not have it made again.
    descriptions = deque(
        group.submit(reader, _describe, task, len(group)) for reader, task in zip(readers, tasks, strict=True)
    )

    parts = []
    tokens = 0
    for reader, task in zip(readers, tasks, strict=True):
        [description] = group.gather([descriptions.popleft()], partial(progress, Progress("reading", tokens)))
        if description:
            metadata, blocks = description
            parts.append(_ReadPart(reader, task, metadata, blocks))
            tokens += len(metadata)
    return parts


def _read_files(files: list[Path], reading: dict[str, Any]) -> Corpus | None:
    """On a worker: return the files as a corpus, or None if they hold no words."""
    try:
        return Corpus.read(files, **reading)
    except NothingToTrainError:
        return None
    except MissingFileError:  # this worker has taken the place of one that saw them all
        file = next((file for file in files if not file.exists()), files[0])
        raise unseen_file(distributed.get_worker().address, "cannot open", file) from None


def _describe(corpus: Corpus | None, ranks: int) -> tuple[Corpus, list[Blocks]] | None:
    """On a worker: return the corpus without its ids, and the blocks of those that each rank is to get."""
    if corpus is None:
        return None
    return replace(corpus, ids=NO_IDS), assign_blocks(corpus.ids, ranks)


def _merge_metadata(parts: list[Corpus]) -> Corpus:
    """Return the corpus that the parts make up together, without ids."""
    totals = Counter[Key]()
    for part in parts:
        totals.update(dict(zip(part.words, part.counts.tolist(), strict=True)))
    words, counts = zip(*totals.most_common(), strict=True)
    return Corpus(
        words=FrozenList(words),
        counts=read_only(np.array(counts, np.int64)),
        ids=NO_IDS,
        tokenizer=next((part.tokenizer for part in parts if part.tokenizer), None),
        summary=_merge_summaries([part.summary for part in parts], len(words)),
        joiner=parts[0].joiner,
    )


def _merge_summaries(summaries: list[CorpusSummary], distinct_words: int) -> CorpusSummary:
    """Return the summary of the whole corpus, from those of its parts."""
    first = summaries[0]
    if len(summaries) == 1:
        return first
    has_one_kind_of_unit = all(summary.unit == first.unit for summary in summaries)
    fingerprints = "".join(summary.fingerprint for summary in summaries)
    return replace(
        first,
        files=sum(summary.files for summary in summaries),
        documents=sum(summary.documents for summary in summaries),
        units=sum(summary.units for summary in summaries),
        tokens=sum(summary.tokens for summary in summaries),
        repeats=sum(summary.repeats for summary in summaries),
        repeats_are_exact=False,  # a repeat of another part's text goes unnoticed
        unit=first.unit if has_one_kind_of_unit else "line or paragraph",
        distinct_words=distinct_words,
        fingerprint=hashlib.sha256(fingerprints.encode()).hexdigest()[:32],
        notes=tuple(dict.fromkeys(note for summary in summaries for note in summary.notes)),
    )
