"""The lock-free engine, Hogwild (Niu et al. 2011): threads take chunks as they come, and write to the same tables.

An update touches few rows, so threads seldom overwrite each other's, and the model comes to no harm when they do.
But the result differs from run to run, unless there is one thread.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

from wordvane.training.core.plan import TrainingPlan
from wordvane.training.core.schedule import Chunk, Schedule
from wordvane.training.core.state import LossStats, TrainState

Worker = Callable[[Chunk], LossStats]  # trains one chunk. Only one thread calls it, so it can own scratch space


def run_hogwild(
    chunks: Iterator[Chunk], workers: Sequence[Worker], after_chunk: Callable[[Chunk, LossStats], object]
) -> None:
    """Train the chunks, with a thread for each worker. That thread also calls `after_chunk`. An exception stops all."""
    lock = threading.Lock()
    failed = threading.Event()

    def work(train_chunk: Worker) -> None:
        try:
            while not failed.is_set():
                with lock:
                    chunk = next(chunks, None)
                if chunk is None:
                    return
                after_chunk(chunk, train_chunk(chunk))
        except BaseException:
            failed.set()
            raise

    with ThreadPoolExecutor(len(workers), "wordvane") as pool:
        list(pool.map(work, workers))


class HogwildEngine:
    """The `Engine` of lock-free threads.

    Args:
        plan: The run's sizes.
        schedule: Its chunks.
        workers: One for each thread.
        after_chunk: Called after each chunk, with the positions that had been trained before it and after it.
    """

    pauses_quickly = True

    def __init__(
        self,
        plan: TrainingPlan,
        schedule: Schedule,
        workers: Sequence[Worker],
        after_chunk: Callable[[int, int], object] | None = None,
    ) -> None:
        self.threads = len(workers)
        self._plan = plan
        self._schedule = schedule
        self._workers = workers
        self._after_chunk = after_chunk
        workers[0](Chunk())  # an empty chunk compiles the kernels, or loads them, on the caller's thread

    def advance(self, state: TrainState, pause: threading.Event, abandon: threading.Event) -> None:
        """Train until the run ends or `pause` is set."""
        lock = threading.Lock()

        def record(chunk: Chunk, stats: LossStats) -> None:
            with lock:
                done_before = state.done
                state.record(self._plan, chunk.epoch, chunk.size, stats)
            if self._after_chunk:
                self._after_chunk(done_before, done_before + chunk.size)

        chunks = chain.from_iterable(self._schedule.rounds(state, pause))
        run_hogwild(chunks, self._workers, record)
