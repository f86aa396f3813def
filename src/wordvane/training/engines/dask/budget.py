"""CheckpointOptions a worker to its memory budget, however many lanes it runs."""

import ctypes
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, ClassVar
from weakref import WeakSet

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordvane._io.spill import SpillingArray
from wordvane._util.machine import memory_budget
from wordvane.training.engines.dask.resident import Resident
from wordvane.training.engines.dask.scheduler import distributed

_SHARE_OF_LIMIT = 1 / 4  # of a worker's --memory-limit, as the default budget is of a machine's memory

_working_space_lock = threading.Lock()


@contextmanager
def working_space() -> Iterator[None]:
    """The block in which a task uses the budget's working space, or adds to a store. Tasks take it in turn."""
    with _working_space_lock:
        yield
        # glibc keeps what a thread frees for that thread, and Dask runs the next task on another.
        if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
            trim(0)


def worker_budget(memory: int | str | None) -> int:
    """On a worker: the bytes that the setting `memory` allows. The default follows this worker, not the client."""
    budget = memory_budget(memory)
    with suppress(ValueError):  # that this process is no worker
        limit = distributed.get_worker().memory_manager.memory_limit
        if limit and memory is None:
            return min(budget, int(_SHARE_OF_LIMIT * limit))
    return budget


class BlockStore(Resident):
    """Numbered arrays. Each stays in memory if all stores of this process then hold little enough, or goes to disk."""

    _all: ClassVar[WeakSet["BlockStore"]] = WeakSet()

    def __init__(self, dtype: DTypeLike, allowance: float) -> None:
        """`allowance` is the bytes that all stores together may hold in memory."""
        super().__init__()
        self._allowance = allowance
        self._blocks: list[NDArray[Any] | range] = []  # a range gives a block's place on disk
        self._disk = SpillingArray(dtype, 0, 0)
        self._bytes_in_memory = 0
        self._all.add(self)

    def add(self, block: NDArray[Any]) -> int:
        """Store the block, and return its number."""
        if sum(store._bytes_in_memory for store in self._all) + block.nbytes <= self._allowance:
            self._blocks.append(block)
            self._bytes_in_memory += block.nbytes
        else:
            self._blocks.append(range(len(self._disk), len(self._disk) + len(block)))
            self._disk.append(block)
        return len(self._blocks) - 1

    def length(self, number: int) -> int:
        """That of the block with this number."""
        return len(self._blocks[number])

    def read(self, number: int, start: int, stop: int) -> NDArray[Any]:
        """The items start to stop of the block with this number."""
        part = self._blocks[number][start:stop]
        return self._disk[part.start : part.stop] if isinstance(part, range) else np.asarray(part)
