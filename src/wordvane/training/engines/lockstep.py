"""The deterministic engine: the chunks of a round cannot affect each other, so any threads give the same result.

Each chunk of a round belongs to a logical worker, known by its rank. The number of those follows from the job and not
from the machine, and the real threads share them out. Threads sleep while they wait for a round's end, so more threads
than free cores cost little.
"""

import threading
from abc import ABC, abstractmethod
from functools import partial

from wordvane._util.parallel import ThreadPool, thread_pool
from wordvane.training.core.plan import TrainingPlan
from wordvane.training.core.schedule import Chunk, Schedule
from wordvane.training.core.state import LossStats, TrainState


class LockstepEngine(ABC):
    """The `Engine` of deterministic threads. A method fills in `train_chunk`, and `end_round` if it trains copies."""

    pauses_quickly = True

    def __init__(self, plan: TrainingPlan, schedule: Schedule, threads: int) -> None:
        self.plan = plan
        self.threads = threads
        self._schedule = schedule

    @abstractmethod
    def train_chunk(self, rank: int, chunk: Chunk) -> LossStats:
        """Train the chunk of one logical worker. It must write nothing that another chunk of the round reads."""

    def end_round(self, chunks: list[Chunk], done_before: int, pool: ThreadPool) -> None:  # noqa: B027
        """Merge what the round's chunks learnt. `done_before` positions had been trained before the round."""

    def advance(self, state: TrainState, pause: threading.Event, abandon: threading.Event) -> None:
        """Train until the run ends or `pause` is set."""
        with thread_pool(self.threads) as pool:
            for chunks in self._schedule.rounds(state, pause):
                all_stats = pool.run([partial(self.train_chunk, rank, chunk) for rank, chunk in enumerate(chunks)])
                self.end_round(chunks, state.done, pool)
                for chunk, stats in zip(chunks, all_stats, strict=True):
                    state.record(self.plan, chunk.epoch, chunk.size, stats)
