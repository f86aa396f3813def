"""Whether a job is worth a compiled kernel. The first one in a process has to wait for Numba to start."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_START_UP_SECONDS = 0.6  # importing Numba, and loading a kernel from its cache

_seconds_lost = 0.0  # by all the jobs of this process that went without
_jobs_to_come: ContextVar[float] = ContextVar("jobs_to_come", default=0.0)


def repays_compiling(seconds_saved: float) -> bool:
    """Return whether to use a kernel that would save so much time on this job, were it loaded.

    It is used once the savings that the process has gone without add up to the start-up. So a short program never
    waits for Numba, and no program loses more than twice what the right choice would have cost it.
    """
    global _seconds_lost
    if "wordvane.kernels.jit" in sys.modules:
        return True
    _seconds_lost += seconds_saved
    return _seconds_lost + seconds_saved * _jobs_to_come.get() >= _START_UP_SECONDS


@contextmanager
def expecting_more_jobs(jobs: float) -> Iterator[None]:
    """Within the block, `repays_compiling` counts on about so many more jobs like the one that it is asked about."""
    token = _jobs_to_come.set(jobs)
    try:
        yield
    finally:
        _jobs_to_come.reset(token)
