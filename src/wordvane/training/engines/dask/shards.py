"""Dividing the ids that workers have read into shards, one for each rank.

The ids are cut into short blocks, and each block goes to the rank that has the fewest ids so far. So every shard has
the same size, and text of every kind.
"""

import mmap
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, zip_longest
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wordvane._io.spill import temporary_disk_errors, write_all
from wordvane.corpus.id_file import release_pages
from wordvane.corpus.pretoken_cache import Ids
from wordvane.errors import InputError
from wordvane.training.core.plan import ceil_div
from wordvane.training.engines.dask.streaming import Transfer, stream
from wordvane.training.engines.dask.tasks import Task
from wordvane.training.engines.dask.worker_group import WorkerGroup
from wordvane.training.engines.dask.worker_local import WorkerLocal

Blocks = NDArray[np.int64]  # (blocks, 2): where each starts and stops, among the ids

NO_IDS = np.empty(0, np.int32)

_BLOCKS_PER_RANK = 256  # if their size allows. With few, shards differ by topic, and each rank learns its own bias
_MIN_BLOCKS_PER_RANK = 8
_MIN_BLOCK_SIZE = 1_000  # ids, unless a rank would then get too few blocks
_MAX_BLOCK_SIZE = 1 << 17  # ids. A block may grow by as many again, to reach the end of a unit
_BLOCKS_PER_RELEASE = 16  # after so many, the pages of the ids that were looked at are dropped from memory

# A worker sends its ids in steps, so that it holds few at a time. The steps grow with the corpus, as each costs tasks.
_MIN_IDS_PER_STEP = 1 << 21
_MAX_STEPS = 1024

_disk_errors = partial(temporary_disk_errors, "a worker's share of the corpus", "It needs 4 bytes a token")


class Shard(WorkerLocal):
    """A rank's ids, in a file on its worker. The file has no name, so it is deleted however the process ends."""

    def __init__(self) -> None:
        super().__init__()
        with _disk_errors():
            self._file = tempfile.TemporaryFile(prefix="wordvane-", buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._size = 0

    def add(self, *placed_ids: tuple[int, Ids]) -> Self:
        """Write each array of ids at the position that comes with it, and return this shard."""
        with _disk_errors():
            for position, ids in placed_ids:
                self._file.seek(position * ids.itemsize)
                write_all(self._file, ids)
                self._size = max(self._size, position + len(ids))
        self.pin()
        return self

    def ids(self) -> Ids:
        """Return the ids, mapped from the file. Its pages count as this process's memory only while the array lives."""
        if not self._size:
            return NO_IDS
        return np.frombuffer(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ), np.int32)


@dataclass(frozen=True, eq=False, repr=False)
class PartIds:
    """What a worker holds of a part that it has read. Dask would count the mapped ids of a tuple as memory."""

    ids: Ids  # in the part's own numbering
    fingerprint: str


class CorpusPart(NamedTuple):
    """Some text that one rank has read, as a corpus of its own.

    Attributes:
        reader: That rank.
        ids: The task that gives its `PartIds`.
        fingerprint: The fingerprint that it had when it was first read.
        blocks: For each rank, the blocks of its ids that the rank is to get.
        global_ids: For each of its own ids, the id that the word has in the whole corpus.
    """

    reader: int
    ids: Task
    fingerprint: str
    blocks: list[Blocks]
    global_ids: Ids


def assign_blocks(ids: Ids, ranks: int) -> list[Blocks]:
    """Cut the ids into blocks, and return those of each rank."""
    blocks = [list[tuple[int, int]]() for _ in range(ranks)]
    sizes = np.zeros(ranks, np.int64)
    for start, stop in pairwise(_block_edges(ids, ranks)):
        rank = sizes.argmin()  # not in turn, since long units make blocks unequal
        blocks[rank].append((start, stop))
        sizes[rank] += stop - start
    return [np.array(rank_blocks, np.int64).reshape(-1, 2) for rank_blocks in blocks]


def _block_edges(ids: Ids, ranks: int) -> list[int]:
    """Return where the blocks start, and where the last one stops. A block ends with a unit if it can."""
    shard_size = len(ids) // ranks
    min_size = min(_MIN_BLOCK_SIZE, shard_size // _MIN_BLOCKS_PER_RANK)
    block_size = max(1, min_size, min(_MAX_BLOCK_SIZE, shard_size // _BLOCKS_PER_RANK))

    edges = [0]
    for edge in range(block_size, len(ids), block_size):
        unit_ends = np.flatnonzero(ids[edge : edge + _MAX_BLOCK_SIZE] < 0)
        if len(unit_ends):
            edge += int(unit_ends[0]) + 1
        edges.append(max(edges[-1], edge))
        if len(edges) % _BLOCKS_PER_RELEASE == 0:
            release_pages(ids)
    return [*edges, len(ids)]


def make_shards(group: WorkerGroup, parts: Sequence[CorpusPart]) -> list[Task]:
    """Return a task for each rank's `Shard`, which holds the rank's blocks of each part in turn."""
    total_ids = sum(_count_part_ids(part) for part in parts)
    ids_per_step = max(_MIN_IDS_PER_STEP, total_ids // _MAX_STEPS)
    sources = [
        group.submit(part.reader, _with_global_ids, part.ids, part.fingerprint, part.global_ids) for part in parts
    ]
    shards = []
    for rank in group.ranks:
        empty_shard = group.submit(rank, Shard)
        steps = _transfers_to(rank, parts, sources, ids_per_step)
        shards.append(group.mark_reusable(stream(group, rank, empty_shard, Shard.add, steps)))
    return shards


def _transfers_to(
    rank: int, parts: Sequence[CorpusPart], sources: Sequence[Task], ids_per_step: int
) -> Iterator[list[Transfer]]:
    """Yield the steps that bring the rank its blocks. In each, a sender goes through about `ids_per_step` ids."""
    transfers_by_sender: dict[int, list[Transfer]] = {}
    position = 0  # in the shard
    for part, source in zip(parts, sources, strict=True):
        steps = ceil_div(_count_part_ids(part), ids_per_step)
        for blocks in np.array_split(part.blocks[rank], steps):
            size = _count_ids(blocks)
            if size:
                transfer = Transfer(part.reader, _take_blocks, (source, blocks, position))
                transfers_by_sender.setdefault(part.reader, []).append(transfer)
                position += size
    for transfers in zip_longest(*transfers_by_sender.values()):
        yield [transfer for transfer in transfers if transfer]


def _count_ids(blocks: Blocks) -> int:
    return int(np.diff(blocks).sum())


def _count_part_ids(part: CorpusPart) -> int:
    return sum(_count_ids(blocks) for blocks in part.blocks)


def require_unchanged(part: PartIds, fingerprint: str) -> None:
    """Raise `InputError` if a part that was read again, after a worker's loss, has turned out to be another text."""
    if part.fingerprint != fingerprint:
        raise changed_file()


def changed_file() -> InputError:
    """Return the error for a file that is not as it was when the run began."""
    return InputError(
        "A file of the corpus has changed since the run began. Workers read the files again when one of them is "
        "lost, so leave the files as they are until the run ends."
    )


def _with_global_ids(part: PartIds, fingerprint: str, global_ids: Ids) -> tuple[PartIds, Ids]:
    """On a worker: return a part with its `global_ids`, which are thereby sent to the worker only once."""
    require_unchanged(part, fingerprint)
    return part, global_ids


def _take_blocks(source: tuple[PartIds, Ids], blocks: Blocks, position: int) -> tuple[int, Ids]:
    """On a worker: return what `Shard.add` takes, the position and the blocks' ids as the whole corpus has them."""
    part, global_ids = source
    ids = np.concatenate([global_ids[part.ids[start:stop]] for start, stop in blocks.tolist()])
    release_pages(part.ids)
    return position, ids
