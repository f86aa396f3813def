"""The deterministic engine: a round's chunks cannot affect each other, so any threads give one result.

Threads sleep while they wait for a round's end, so more threads than free cores cost little.
"""

import threading
from functools import partial

from wordvane._util.parallel import ThreadPool, thread_pool
from wordvane.training.core.loop import Chunk, LossStats, Schedule, TrainingPlan, TrainState


class LockstepEngine:
    """A method fills in `train_lane` and, if its lanes work on copies, `end_round`."""

    pauses_quickly = True

    def __init__(self, course: TrainingPlan, schedule: Schedule, threads: int) -> None:
        self.course, self._schedule, self.threads = course, schedule, threads

    def train_lane(self, lane: int, chunk: Chunk) -> LossStats:
        raise NotImplementedError

    def end_round(self, chunks: list[Chunk], done: int, pool: ThreadPool) -> None:
        """`done` positions had been trained before it."""

    def advance(self, train_state: TrainState, pause: threading.Event, abandon: threading.Event) -> None:
        with thread_pool(self.threads) as pool:
            for chunks in self._schedule.rounds(train_state, pause):
                tallies = pool.run([partial(self.train_lane, *job) for job in enumerate(chunks)])
                self.end_round(chunks, train_state.done, pool)
                for chunk, loss_stats in zip(chunks, tallies, strict=True):
                    train_state.record(self.course, chunk.epoch, chunk.stop - chunk.start, loss_stats)
