"""Independent jobs on threads."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def for_each(
    jobs: Iterable[Job], work: Callable[[Job], Result], take: Callable[[Job, Result], object], threads: int
) -> None:
    """`take` each job's result, in order and on this thread. At most two results a thread are held at a time."""
    pool, waiting = ThreadPoolExecutor(threads, "wordvane"), deque[tuple[Job, Future[Result]]]()

    def take_all_but(keep: int) -> None:
        while len(waiting) > keep:
            job, future = waiting.popleft()
            take(job, future.result())

    try:
        for job in jobs:
            waiting.append((job, pool.submit(work, job)))
            take_all_but(2 * threads - 1)
        take_all_but(0)
    finally:
        pool.shutdown(cancel_futures=True)
