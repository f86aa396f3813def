"""The lock-free engine: threads take stretches as they come, and write to the same tables."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

from wordvane.training.loop import Course, Ledger, Schedule, Stretch, Tally

Worker = Callable[[Stretch], Tally]  # for one thread; it owns its scratch space


def race(stretches: Iterator[Stretch], workers: Sequence[Worker], after: Callable[[Stretch, Tally], object]) -> None:
    """Each worker gets a thread, which also calls `after`. An exception stops them all."""
    lock, failed = threading.Lock(), threading.Event()

    def work(train: Worker) -> None:
        try:
            while not failed.is_set():
                with lock:
                    stretch = next(stretches, None)
                if stretch is None:
                    return
                after(stretch, train(stretch))
        except BaseException:
            failed.set()
            raise

    with ThreadPoolExecutor(len(workers), "wordvane") as pool:
        list(pool.map(work, workers))


class Race:
    pauses_quickly = True

    def __init__(
        self,
        course: Course,
        schedule: Schedule,
        workers: Sequence[Worker],
        catch_up: Callable[[int, int], object] = lambda *_: None,
    ) -> None:
        """`catch_up` follows each stretch, with the positions that had been trained before it and after it."""
        self._course, self._schedule, self._workers, self._catch_up = course, schedule, workers, catch_up
        self.threads = len(workers)
        workers[0](Stretch())  # compiles, or loads from the cache, on the caller's thread

    def advance(self, ledger: Ledger, pause: threading.Event, abandon: threading.Event) -> None:
        lock = threading.Lock()

        def after(stretch: Stretch, tally: Tally) -> None:
            with lock:
                before, size = ledger.done, stretch.stop - stretch.start
                ledger.record(self._course, stretch.epoch, size, tally)
            self._catch_up(before, before + size)

        race(chain.from_iterable(self._schedule.rounds(ledger, pause)), self._workers, after)
