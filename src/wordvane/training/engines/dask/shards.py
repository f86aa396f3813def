"""Dealing the ids that workers have read into shards, one for each lane."""

import mmap
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise, zip_longest
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordvane._io.spill import temporary_disk, write_all
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.encoder import Ids
from wordvane.corpus.id_file import release
from wordvane.errors import InputError
from wordvane.training.engines.dask.resident import Resident
from wordvane.training.engines.dask.streaming import Parcel, stream
from wordvane.training.engines.dask.tasks import Task
from wordvane.training.engines.dask.worker_group import WorkerGroup

Spans = NDArray[np.int64]  # (spans, 2): the start and stop of each

NO_IDS = np.empty(0, np.int32)

# A hand is a run of ids that is dealt to one lane.
_SHORT_HAND = 1_000
_LONG_HAND = 1 << 17
_FEWEST_HANDS = 8  # for each lane
_HANDS = 256  # for each lane. With few, lanes differ by topic, and each learns its own bias
_HANDS_A_RELEASE = 16

# A worker sends its ids in steps, so that it holds few at a time. The steps grow with the corpus, as each costs tasks.
_LEAST_IDS_A_STEP = 1 << 21
_MOST_STEPS = 1024

_disk_errors = partial(temporary_disk, "a worker's share of the corpus", "It needs 4 bytes a token")


class Shard(Resident):
    """A lane's ids, in a file on its worker. The file has no name, so it goes however the process ends."""

    def __init__(self) -> None:
        super().__init__()
        with _disk_errors():
            self._file = tempfile.TemporaryFile(prefix="wordvane-", buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._size = 0

    def add(self, *parts: tuple[int, Ids]) -> Self:
        """Write each part's ids from its position on, and return this shard."""
        with _disk_errors():
            for position, ids in parts:
                self._file.seek(position * ids.itemsize)
                write_all(self._file, ids)
                self._size = max(self._size, position + len(ids))
        self.pin()
        return self

    def ids(self) -> Ids:
        """Map the file. Its pages count as this process's memory only while the array lives."""
        if not self._size:
            return NO_IDS
        return np.frombuffer(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ), np.int32)


class Piece(NamedTuple):
    """Some files that one lane has read.

    Attributes:
        corpus: The task that reads them.
        fingerprint: That of their text.
        hands: For each lane, the spans of their ids that it gets.
        numbers: For each of their own ids, the word's number in the whole corpus.
    """

    lane: int
    corpus: Task
    fingerprint: str
    hands: list[Spans]
    numbers: Ids


def hands_of(ids: Ids, lanes: int) -> list[Spans]:
    """Each lane's hands. They are short, so that it sees all kinds of text, and each ends with a unit if it can."""
    share = len(ids) // lanes
    hand = max(1, min(_SHORT_HAND, share // _FEWEST_HANDS), min(_LONG_HAND, share // _HANDS))
    edges = [0]
    for start in range(hand, len(ids), hand):
        ends = np.flatnonzero(ids[start : start + _LONG_HAND] < 0)
        edges.append(max(edges[-1], start + (int(ends[0]) + 1 if len(ends) else 0)))
        if len(edges) % _HANDS_A_RELEASE == 0:
            release(ids)
    hands = [list[tuple[int, int]]() for _ in range(lanes)]
    sizes = np.zeros(lanes, np.int64)
    for start, stop in pairwise([*edges, len(ids)]):
        lane = sizes.argmin()  # not in turn, since long units make hands unequal
        hands[lane].append((start, stop))
        sizes[lane] += stop - start
    return [np.array(own, np.int64).reshape(-1, 2) for own in hands]


def _length(spans: Spans) -> int:
    return int(np.diff(spans).sum())


def _numbered(corpus: Corpus | None, fingerprint: str, numbers: Ids) -> tuple[Corpus, Ids]:
    """The corpus and its numbers. After a worker's loss its files are read again, and must hold the same text."""
    if corpus is None or corpus.summary.fingerprint != fingerprint:
        raise InputError(
            "A file of the corpus has changed since the run began. Workers read the files again when one of them is "
            "lost, so leave the files as they are until the run ends."
        )
    return corpus, numbers


def _take(source: tuple[Corpus, Ids], spans: Spans, position: int) -> tuple[int, Ids]:
    """The position, and the spans' ids as the whole corpus numbers them."""
    corpus, numbers = source
    ids = np.concatenate([numbers[corpus.ids[start:stop]] for start, stop in spans.tolist()])
    release(corpus.ids)
    return position, ids


def _batches(pieces: Sequence[Piece], sources: Sequence[Task], lane: int, step: int) -> Iterator[list[Parcel]]:
    """The lane's hands from all pieces. A batch has a parcel from each sender, out of about `step` of its ids."""
    queues: dict[int, list[Parcel]] = {}
    position = 0
    for piece, source in zip(pieces, sources, strict=True):
        steps = -(-sum(map(_length, piece.hands)) // step)
        for spans in np.array_split(piece.hands[lane], steps):
            if length := _length(spans):
                queues.setdefault(piece.lane, []).append(Parcel(piece.lane, _take, (source, spans, position)))
                position += length
    for batch in zip_longest(*queues.values()):
        yield [parcel for parcel in batch if parcel]


def deal(team: WorkerGroup, pieces: Sequence[Piece]) -> list[Task]:
    """A task for each lane's `Shard`, which has the lane's hands of each piece in turn."""
    total = sum(_length(spans) for piece in pieces for spans in piece.hands)
    step = max(_LEAST_IDS_A_STEP, total // _MOST_STEPS)
    sources = [team.submit(one.lane, _numbered, one.corpus, one.fingerprint, one.numbers) for one in pieces]
    shards = []
    for lane in range(len(team)):
        batches = _batches(pieces, sources, lane, step)
        shards.append(team.keep(stream(team, lane, team.submit(lane, Shard), Shard.add, batches)))
    return shards
