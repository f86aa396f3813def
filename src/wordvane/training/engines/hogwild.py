"""The lock-free engine: threads take chunks as they come, and write to the same tables."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

from wordvane.training.core.loop import Chunk, LossStats, Schedule, TrainingPlan, TrainState

Worker = Callable[[Chunk], LossStats]  # for one thread; it owns its scratch space


def race(chunks: Iterator[Chunk], workers: Sequence[Worker], after: Callable[[Chunk, LossStats], object]) -> None:
    """Each worker gets a thread, which also calls `after`. An exception stops them all."""
    lock, failed = threading.Lock(), threading.Event()

    def work(train: Worker) -> None:
        try:
            while not failed.is_set():
                with lock:
                    chunk = next(chunks, None)
                if chunk is None:
                    return
                after(chunk, train(chunk))
        except BaseException:
            failed.set()
            raise

    with ThreadPoolExecutor(len(workers), "wordvane") as pool:
        list(pool.map(work, workers))


class HogwildEngine:
    pauses_quickly = True

    def __init__(
        self,
        course: TrainingPlan,
        schedule: Schedule,
        workers: Sequence[Worker],
        catch_up: Callable[[int, int], object] = lambda *_: None,
    ) -> None:
        """`catch_up` follows each chunk, with the positions that had been trained before it and after it."""
        self._course, self._schedule, self._workers, self._catch_up = course, schedule, workers, catch_up
        self.threads = len(workers)
        workers[0](Chunk())  # compiles, or loads from the cache, on the caller's thread

    def advance(self, train_state: TrainState, pause: threading.Event, abandon: threading.Event) -> None:
        lock = threading.Lock()

        def after(chunk: Chunk, loss_stats: LossStats) -> None:
            with lock:
                before, size = train_state.done, chunk.stop - chunk.start
                train_state.record(self._course, chunk.epoch, size, loss_stats)
            self._catch_up(before, before + size)

        race(chain.from_iterable(self._schedule.rounds(train_state, pause)), self._workers, after)
