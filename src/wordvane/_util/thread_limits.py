"""Limiting the thread pools of BLAS and OpenMP, which start a thread for every core, whatever a container's quota."""

import math
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

from wordvane._util import cgroups

_lock = threading.Lock()
_limits: list[int] = []  # of the blocks that are running, on any thread
_sizes_before: dict[str, tuple[Any, int]] = {}  # by the file of a BLAS library: its controller, and its pool's size


@lru_cache(maxsize=1)
def _find_pools(_module_count: int) -> Any:
    """Return the pools of the loaded libraries. That takes milliseconds, so it is cached until the next import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _resize_blas(pools: Any) -> None:
    """Set each BLAS pool to the lowest limit in force, or back to its own size if there is none."""
    # From version 3.8, threadpoolctl lets only the thread that last set OpenBLAS's size set it again, until a block of
    # `limit` ends there. This block, which limits nothing, leaves the next change to any thread.
    with pools.select(user_api=[]).limit():
        for library, size in _sizes_before.values():
            library.set_num_threads(min([size, *_limits]))
    if not _limits:
        _sizes_before.clear()


@contextmanager
def thread_limit(threads: int) -> Iterator[None]:
    """Within the block, the libraries that are loaded use at most so many threads.

    BLAS has one setting for the whole process, so the lowest limit holds while blocks overlap. OpenMP has one a thread.
    """
    pools = _find_pools(len(sys.modules))
    openmp = [(library, library.num_threads) for library in pools.select(user_api="openmp").lib_controllers]
    with _lock:
        for library in pools.select(user_api="blas").lib_controllers:
            _sizes_before.setdefault(library.filepath, (library, library.num_threads))
        _limits.append(threads)
        _resize_blas(pools)
    try:
        for library, size in openmp:
            library.set_num_threads(min(size, threads))
        yield
    finally:
        for library, size in openmp:
            library.set_num_threads(size)
        with _lock:
            _limits.remove(threads)
            _resize_blas(pools)


@cache
def _binding_quota() -> int | None:
    """Return the CPU quota in whole cores if it is below the machine's cores, and otherwise None."""
    quota = cgroups.cpu_quota()
    return math.ceil(quota) if quota < (os.cpu_count() or 1) else None


@contextmanager
def within_quota() -> Iterator[None]:
    """Apply `thread_limit` at a container's CPU quota. Without one it costs nothing. It also serves as a decorator."""
    quota = _binding_quota()
    if quota is None:
        yield
        return
    with thread_limit(quota):
        yield


@contextmanager
def process_within_quota() -> Iterator[None]:
    """Apply `within_quota`, and also to libraries that load later. It is for the command, whose process is its own."""
    if quota := _binding_quota():
        os.environ.setdefault("OMP_NUM_THREADS", str(quota))  # OpenBLAS, MKL, PyTorch and Arrow all read it
    with within_quota():
        yield
