"""The deterministic engine: a round's stretches cannot affect each other, so any threads give one result.

Threads sleep while they wait for a round's end, so more threads than free cores cost little.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import Any, TypeVar

from wordvane.training.loop import Course, Ledger, Schedule, Stretch, Tally

Result = TypeVar("Result")


class Crew:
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


class Lockstep:
    """A method fills in `train_lane` and, if its lanes work on copies, `end_round`."""

    pauses_quickly = True

    def __init__(self, course: Course, schedule: Schedule, threads: int) -> None:
        self.course, self._schedule, self.threads = course, schedule, threads

    def train_lane(self, lane: int, stretch: Stretch) -> Tally:
        raise NotImplementedError

    def end_round(self, stretches: list[Stretch], done: int, crew: Crew) -> None:
        """`done` positions had been trained before it."""

    def advance(self, ledger: Ledger, pause: threading.Event, abandon: threading.Event) -> None:
        with ThreadPoolExecutor(self.threads, "wordvane") as pool:
            crew = Crew(pool, self.threads)
            for stretches in self._schedule.rounds(ledger, pause):
                tallies = crew.run([partial(self.train_lane, *job) for job in enumerate(stretches)])
                self.end_round(stretches, ledger.done, crew)
                for stretch, tally in zip(stretches, tallies, strict=True):
                    ledger.record(self.course, stretch.epoch, stretch.stop - stretch.start, tally)
