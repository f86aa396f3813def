"""Keeping a worker to its memory budget, however many ranks it runs."""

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
from wordvane.training.engines.dask.scheduler import distributed
from wordvane.training.engines.dask.worker_local import WorkerLocal

_SHARE_OF_LIMIT = 1 / 4  # of a worker's memory limit, as the default budget is of a machine's memory

_working_space_lock = threading.Lock()


def worker_budget(memory: int | str | None) -> int:
    """On a worker: return the bytes that the setting `memory` allows. The default follows this worker's own memory."""
    budget = memory_budget(memory)
    with suppress(ValueError):  # raised if this process is not a worker
        limit = distributed.get_worker().memory_manager.memory_limit
        if limit and memory is None:
            return min(budget, int(_SHARE_OF_LIMIT * limit))
    return budget


@contextmanager
def working_space() -> Iterator[None]:
    """Hold the budget's working space, or the right to add to a store. The tasks of one worker take it in turn."""
    with _working_space_lock:
        yield
        _return_freed_memory()


def _return_freed_memory() -> None:
    """Give freed memory back to the system. glibc keeps it for its thread, and Dask runs the next task on another."""
    if sys.platform == "linux":
        malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
        if malloc_trim:
            malloc_trim(0)


class ArrayStore(WorkerLocal):
    """Numbered arrays, each of which lies in memory or on disk.

    Args:
        dtype: The type of the arrays' items.
        max_bytes: An array stays in memory if all stores of this process together then hold no more than this.
    """

    _instances: ClassVar[WeakSet["ArrayStore"]] = WeakSet()

    def __init__(self, dtype: DTypeLike, max_bytes: float) -> None:
        super().__init__()
        self._max_bytes = max_bytes
        self._arrays: list[NDArray[Any] | range] = []  # a range gives an array's place on disk
        self._disk = SpillingArray(dtype, 0, 0)
        self._bytes_in_memory = 0
        self._instances.add(self)

    def add(self, array: NDArray[Any]) -> int:
        """Store the array, and return its number."""
        bytes_in_all_stores = sum(store._bytes_in_memory for store in self._instances)
        if bytes_in_all_stores + array.nbytes <= self._max_bytes:
            self._arrays.append(array)
            self._bytes_in_memory += array.nbytes
        else:
            self._arrays.append(range(len(self._disk), len(self._disk) + len(array)))
            self._disk.append(array)
        return len(self._arrays) - 1

    def length(self, number: int) -> int:
        """Return the length of the array with that number."""
        return len(self._arrays[number])

    def read(self, number: int, start: int, stop: int) -> NDArray[Any]:
        """Return the items from `start` up to `stop` of the array with that number."""
        items = self._arrays[number][start:stop]
        if isinstance(items, range):
            return self._disk[items.start : items.stop]
        return np.asarray(items)
