"""The deterministic engine: a round's stretches cannot affect each other, so any threads give one result.

Threads sleep while they wait for a round's end, so more threads than free cores cost little.
"""

import threading
from functools import partial

from wordvane.parallel import Crew, crew_of
from wordvane.training.loop import Course, Ledger, Schedule, Stretch, Tally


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
        with crew_of(self.threads) as crew:
            for stretches in self._schedule.rounds(ledger, pause):
                tallies = crew.run([partial(self.train_lane, *job) for job in enumerate(stretches)])
                self.end_round(stretches, ledger.done, crew)
                for stretch, tally in zip(stretches, tallies, strict=True):
                    ledger.record(self.course, stretch.epoch, stretch.stop - stretch.start, tally)
