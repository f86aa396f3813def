"""Filling a large new array, where most of the time goes on getting its pages from the system.

Huge pages are mostly the quicker kind to get, by a factor of three. But they are several times slower if the system has
first to gather small ones, or is a virtual machine that has handed its free huge pages back to its host. That cannot
be asked, so the array is filled in parts, and each part takes the kind that was quicker when last tried.
"""

import math
import mmap
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from wordvane._util.machine import usable_threads
from wordvane._util.parallel import run_on_threads

PART_BYTES = 1 << 22  # two huge pages, which are still in the cache when they have been filled

_MAX_THREADS = 8
_HUGE_PAGE_ADVANTAGE = 1.5  # they may take so much longer to fill, since they are then quicker to read from


def filled_array(size: int, fill: Callable[[int, NDArray[np.uint8]], object]) -> NDArray[np.uint8]:
    """Return a new array of `size` bytes. Threads call `fill` with the start of each part, and the part itself."""
    starts = range(0, size, PART_BYTES)
    threads = min(_MAX_THREADS, usable_threads(None))
    if len(starts) == 1 or not hasattr(mmap, "MADV_HUGEPAGE"):
        array = np.empty(size, np.uint8)
        run_on_threads(starts, lambda _, start: fill(start, array[start : start + PART_BYTES]), threads)
        return array

    try:
        memory = mmap.mmap(-1, math.ceil(size / PART_BYTES) * PART_BYTES, flags=mmap.MAP_PRIVATE)
    except OSError as error:
        raise MemoryError(f"Unable to allocate {size:,} bytes") from error
    array = np.frombuffer(memory, np.uint8, size)
    costs = {mmap.MADV_HUGEPAGE: 0.0, mmap.MADV_NOHUGEPAGE: 0.0}  # of the latest part of each kind

    def fill_part(_: int, start: int) -> None:
        kind = min(costs, key=costs.__getitem__)
        with suppress(OSError):  # the system has no huge pages
            memory.madvise(kind, start, PART_BYTES)
        began = time.perf_counter()
        fill(start, array[start : start + PART_BYTES])
        seconds = time.perf_counter() - began
        costs[kind] = seconds / _HUGE_PAGE_ADVANTAGE if kind == mmap.MADV_HUGEPAGE else seconds

    run_on_threads(starts, fill_part, threads)
    return array
