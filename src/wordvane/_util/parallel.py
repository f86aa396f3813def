"""Independent jobs on threads."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, TypeVar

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


class ThreadPool:
    """The calling thread and its helpers."""

    def __init__(self, pool: ThreadPoolExecutor | None = None, threads: int = 1) -> None:
        self._pool, self.threads = pool, threads

    def run(self, jobs: Sequence[Callable[[], Result]]) -> list[Result]:
        results, waiting, lock = list[Any]([None] * len(jobs)), iter(range(len(jobs))), threading.Lock()

        def work() -> None:
            while True:
                with lock:
                    number = next(waiting, None)
                if number is None:
                    return
                results[number] = jobs[number]()

        helpers = [self._pool.submit(work) for _ in range(min(self.threads, len(jobs)) - 1)] if self._pool else []
        try:
            work()
        finally:
            started = [helper for helper in helpers if not helper.cancel()]
            wait(started)
        for helper in started:
            helper.result()
        return results

    def over(self, rows: int, step: int, work: Callable[[slice], Result]) -> list[Result]:
        """`work` on each `step` rows of so many."""
        return self.run([partial(work, slice(start, min(start + step, rows))) for start in range(0, rows, step)])


SINGLE_THREAD = ThreadPool()


@contextmanager
def thread_pool(threads: int) -> Iterator[ThreadPool]:
    with ThreadPoolExecutor(threads, "wordvane") as pool:
        yield ThreadPool(pool, threads)
