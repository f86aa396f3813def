"""Running independent jobs on threads. They gain only from work that releases the GIL, as kernels and NumPy do."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any, Generic, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_SPARE_JOBS = 8  # that `run_on_threads` takes ahead, so that one slow job leaves no thread idle
_MAX_BACKLOG_TAKEN_OVER = 16  # jobs that wait in an `OrderedStage`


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


def run_on_threads(
    jobs: Iterable[Job], work: Callable[[int, Job], object], threads: int, prepare: Callable[[], object] | None = None
) -> None:
    """Call `work` with the number and the value of each job, on so many threads, of which this is one.

    This thread takes the jobs from `jobs`, and works on some whenever it is far enough ahead. It is never more than
    two jobs a thread, and a few more, ahead of the oldest that is unfinished. A single job starts no thread.

    Args:
        jobs: They are numbered from 0.
        work: If it raises, the jobs that have not begun are dropped, and the error is raised here.
        threads: The most to use.
        prepare: It is called on this thread before any other starts. Kernels are compiled here, where Ctrl-C reaches.
    """
    jobs = iter(jobs)
    first_jobs = deque(islice(jobs, 2 if threads > 1 else 0))
    is_shared = len(first_jobs) > 1
    calls = (partial(work, number, job) for number, job in enumerate(chain(_emptying(first_jobs), jobs)))
    if not is_shared:
        for call in calls:
            call()
        return

    if prepare:
        prepare()
    executor = ThreadPoolExecutor(threads - 1, "wordvane")
    pending: deque[tuple[Callable[[], object], Future[object]]] = deque()

    def finish_oldest() -> None:
        _, oldest = pending[0]
        for call, future in pending:
            if oldest.done():
                break
            if not future.done() and future.cancel():  # no other thread has begun it
                call()
                return
        pending.popleft()
        if not oldest.cancelled():
            oldest.result()

    try:
        for call in calls:
            pending.append((call, executor.submit(call)))
            while pending and (pending[0][1].done() or len(pending) >= 2 * threads + _SPARE_JOBS):
                finish_oldest()
        while pending:
            finish_oldest()
    finally:
        executor.shutdown(cancel_futures=True)


def _emptying(queue: deque[Job]) -> Iterator[Job]:
    """Yield the items of a queue, which lets go of each."""
    while queue:
        yield queue.popleft()


class OrderedStage(Generic[Job, Result]):
    """A step that takes numbered jobs one at a time and in order, though they come from any thread in any order.

    No thread waits for its turn. If the stage is taken, or an earlier job has yet to come, it leaves its job to the
    others. After an error in `work`, no more are done.

    Args:
        work: The step.
        then: It is called with each job's number and result, on the same thread, when the stage is free again.
    """

    def __init__(self, work: Callable[[Job], Result], then: Callable[[int, Result], object] | None = None) -> None:
        self._work = work
        self._then = then
        self._lock = threading.Lock()
        self._waiting: dict[int, Job] = {}
        self._next = 0  # its job leaves `_waiting` when the work on it begins, and so the stage is taken

    def enter(self, number: int, job: Job) -> None:
        """Hand in the job with this number, from 0, and do those that are ready."""
        with self._lock:
            self._waiting[number] = job
        while True:
            with self._lock:
                turn = self._next
                # A backlog stays with the call that met it. `run_on_threads` waits for that, which bounds it.
                if turn not in self._waiting or number > turn + _MAX_BACKLOG_TAKEN_OVER:
                    return
                job = self._waiting.pop(turn)
            result = self._work(job)
            self._next = turn + 1
            if self._then:
                self._then(turn, result)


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
