"""Filling a large new array, where most of the time goes on getting its pages from the system.

Huge pages are mostly the quicker kind to get, by a factor of three. But they are several times slower if the system has
first to gather small ones, or is a virtual machine that has handed its free huge pages back to its host. That cannot
be asked, so the array is filled in parts, and each part takes the kind that was quicker when last tried.
"""

import math
import mmap
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordvane._util.machine import usable_threads
from wordvane._util.parallel import run_on_threads

_PART_BYTES = 1 << 22  # two huge pages, which are still in the cache when they have been filled
_MAX_THREADS = 8
_HUGE_PAGE_ADVANTAGE = 1.5  # they may take so much longer to fill, since they are then quicker to read from
_FADING = 0.98  # of the other kind's cost with each part, so that one slow try does not rule it out for good


def filled_array(shape: tuple[int, ...], dtype: DTypeLike, fill: Callable[[int, NDArray[Any]], object]) -> NDArray[Any]:
    """Return a new array. Threads call `fill` for each part of its rows, with the first one's number and the part."""
    row_bytes = math.prod(shape[1:]) * np.dtype(dtype).itemsize
    size = shape[0] * row_bytes
    starts = range(0, size, _PART_BYTES)
    pages = _Pages(size) if len(starts) > 1 and hasattr(mmap, "MADV_HUGEPAGE") else None
    array = np.ndarray(shape, dtype, pages.memory if pages else None)

    def fill_part(_: int, start: int) -> None:
        first_row = start // row_bytes
        stop_row = (start + _PART_BYTES) // row_bytes
        with pages.of_quicker_kind(start) if pages else nullcontext():
            fill(first_row, array[first_row:stop_row])

    threads = min(_MAX_THREADS, usable_threads(None)) if len(starts) > 1 else 1
    run_on_threads(starts, fill_part, threads)
    return array


class _Pages:
    """Memory whose parts can each have huge or small pages, as on Linux."""

    def __init__(self, size: int) -> None:
        try:
            self.memory = mmap.mmap(-1, math.ceil(size / _PART_BYTES) * _PART_BYTES, flags=mmap.MAP_PRIVATE)
        except OSError as error:
            raise MemoryError(f"Unable to allocate {size:,} bytes") from error
        self._advise(mmap.MADV_HUGEPAGE, 0, len(self.memory))  # at once, as each advice holds up the other threads
        self._costs = {mmap.MADV_HUGEPAGE: 0.0, mmap.MADV_NOHUGEPAGE: 0.0}  # in seconds, of a part of each
        self._latest_seconds = dict.fromkeys(self._costs, math.inf)

    def _advise(self, kind: int, start: int, size: int) -> None:
        with suppress(OSError):  # the system has no huge pages
            self.memory.madvise(kind, start, size)

    @contextmanager
    def of_quicker_kind(self, start: int) -> Iterator[None]:
        """Choose the pages of the part at `start`, which the block is to fill, and note how long that takes."""
        kind, other_kind = sorted(self._costs, key=self._costs.__getitem__)
        if kind != mmap.MADV_HUGEPAGE:
            self._advise(kind, start, _PART_BYTES)
        began = time.perf_counter()
        yield
        latest_seconds = time.perf_counter() - began
        seconds = min(latest_seconds, self._latest_seconds[kind])  # one slow part may be chance
        self._latest_seconds[kind] = latest_seconds
        self._costs[kind] = seconds / _HUGE_PAGE_ADVANTAGE if kind == mmap.MADV_HUGEPAGE else seconds
        self._costs[other_kind] *= _FADING
