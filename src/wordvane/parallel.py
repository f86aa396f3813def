"""Independent jobs on threads."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def in_order(
    jobs: Iterable[Job], work: Callable[[Job], Result], threads: int
) -> Generator[tuple[Job, Result], None, None]:
    """Each job with its result. At most two results a thread are held at a time."""
    pool, waiting = ThreadPoolExecutor(threads, "wordvane"), deque[tuple[Job, Future[Result]]]()

    def all_but(keep: int) -> Iterator[tuple[Job, Result]]:
        while len(waiting) > keep:
            job, future = waiting.popleft()
            yield job, future.result()

    try:
        for job in jobs:
            waiting.append((job, pool.submit(work, job)))
            yield from all_but(2 * threads - 1)
        yield from all_but(0)
    finally:
        pool.shutdown(cancel_futures=True)


def for_each(
    jobs: Iterable[Job], work: Callable[[Job], Result], take: Callable[[Job, Result], object], threads: int
) -> None:
    """`take` each job's result, in order and on this thread."""
    with closing(in_order(jobs, work, threads)) as results:
        for job, result in results:
            take(job, result)
