"""A corpus whose ids lie on a cluster's workers. The client has only its words and their counts."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeVar

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.id_file import spans
from wordvane.corpus.pretoken_cache import Ids
from wordvane.progress import OnProgress, Progress
from wordvane.training.core.checkpoints import Checkpoints
from wordvane.training.engines.dask.shards import NO_IDS, Shard
from wordvane.training.engines.dask.tasks import Task
from wordvane.training.engines.dask.waiting import OnWait, do_nothing
from wordvane.training.engines.dask.worker_group import WorkerGroup

Result = TypeVar("Result")

_DIGEST_KEY = "the way the text is dealt to workers"  # in a checkpoint, whose errors show it


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ShardedCorpus(Corpus):
    """A corpus of which each rank holds one shard. Its own `ids` are empty.

    Attributes:
        group: The workers.
        shards: A task for each rank's `Shard`.
        size: The number of ids in all shards.
        digest: A hash of which ids each shard has, in which order.
    """

    group: WorkerGroup
    shards: list[Task]
    size: int
    digest: str

    @classmethod
    def from_shards(cls, corpus: Corpus, group: WorkerGroup, shards: list[Task], progress: OnProgress) -> Self:
        """Wait for the shards, and return the corpus with those in place of its ids."""
        report = partial(progress, Progress("reading", len(corpus)))
        sizes, digests = zip(*_map_shards(group, shards, _size_and_digest, report), strict=True)
        report()
        return cls(
            words=corpus.words,
            counts=corpus.counts,
            ids=NO_IDS,
            tokenizer=corpus.tokenizer,
            summary=corpus.summary,
            joiner=corpus.joiner,
            group=group,
            shards=shards,
            size=sum(sizes),
            digest=hashlib.sha256(b"".join(digests)).hexdigest()[:12],
        )

    @property
    def positions(self) -> int:
        """The number of ids in all shards."""
        return self.size

    @property
    def workers(self) -> int:
        """The number of logical workers, and so of shards."""
        return len(self.group)

    def map_shards(self, function: Callable[[Ids], Result]) -> list[Result]:
        """Return what the function gives for each shard's ids. It runs on the workers."""
        return _map_shards(self.group, self.shards, function)

    def identify(self, checkpoints: Checkpoints) -> None:
        """Make the checkpoints refuse a run with other shards, since how far a run has come is counted by shard."""
        checkpoints.identify({_DIGEST_KEY: self.digest})


def _map_shards(
    group: WorkerGroup, shards: list[Task], function: Callable[[Ids], Result], on_wait: OnWait = do_nothing
) -> list[Result]:
    """Return what the function gives for each shard's ids."""
    tasks = [group.submit(rank, _call_on_ids, function, shard) for rank, shard in enumerate(shards)]
    return group.gather(tasks, on_wait)


def _call_on_ids(function: Callable[[Ids], Result], shard: Shard) -> Result:
    return function(shard.ids())


def _size_and_digest(ids: Ids) -> tuple[int, bytes]:
    digest = hashlib.sha256()
    for _, span in spans(ids):
        digest.update(span.data)
    return len(ids), digest.digest()
