"""Running independent jobs on threads. They gain only from work that releases the GIL, as kernels and NumPy do."""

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
    """Run `work` on threads, and yield each job with its result, in order. At most two results a thread are held."""
    executor = ThreadPoolExecutor(threads, "wordvane")
    pending: deque[tuple[Job, Future[Result]]] = deque()

    def wait_for_oldest() -> tuple[Job, Result]:
        job, future = pending.popleft()
        return job, future.result()

    try:
        for job in jobs:
            pending.append((job, executor.submit(work, job)))
            if len(pending) >= 2 * threads:
                yield wait_for_oldest()
        while pending:
            yield wait_for_oldest()
    finally:
        executor.shutdown(cancel_futures=True)


def for_each(
    jobs: Iterable[Job], work: Callable[[Job], Result], consume: Callable[[Job, Result], object], threads: int
) -> None:
    """Run `work` on threads, and call `consume` with each job and its result, in order and on this thread."""
    with closing(in_order(jobs, work, threads)) as results:
        for job, result in results:
            consume(job, result)


class ThreadPool:
    """Threads that are kept for many short jobs. The calling thread is one of them. Get one from `thread_pool`.

    Attributes:
        threads: How many there are, with the calling thread.
    """

    def __init__(self, executor: ThreadPoolExecutor | None = None, threads: int = 1) -> None:
        self._executor = executor
        self.threads = threads

    def run(self, jobs: Sequence[Callable[[], Result]]) -> list[Result]:
        """Call the functions, each on whichever thread is free, and return their results in order."""
        results: list[Any] = [None] * len(jobs)
        unclaimed = iter(range(len(jobs)))
        lock = threading.Lock()

        def work() -> None:
            while True:
                with lock:
                    index = next(unclaimed, None)
                if index is None:
                    return
                results[index] = jobs[index]()

        helpers = []
        if self._executor:
            helpers = [self._executor.submit(work) for _ in range(min(self.threads, len(jobs)) - 1)]
        try:
            work()
        finally:
            # Even after an error, no thread may go on working on the caller's arrays.
            started = [helper for helper in helpers if not helper.cancel()]
            wait(started)
        for helper in started:
            helper.result()  # raises its error, if it had one
        return results

    def map_slices(self, rows: int, step: int, work: Callable[[slice], Result]) -> list[Result]:
        """Cut range(rows) into slices of length `step`, call `work` on each, and return the results in order."""
        slices = (slice(start, min(start + step, rows)) for start in range(0, rows, step))
        return self.run([partial(work, row_slice) for row_slice in slices])


SINGLE_THREAD = ThreadPool()  # it runs everything on the calling thread


@contextmanager
def thread_pool(threads: int) -> Iterator[ThreadPool]:
    """Provide a pool of so many threads for the length of the block."""
    with ThreadPoolExecutor(threads, "wordvane") as executor:
        yield ThreadPool(executor, threads)
