"""The cluster's engine: a chain of rounds, each of whose tasks build on the tables that the round before has left.

A lost worker is made up for by running again the tasks that led to the present tables. So that those reach back only
so far, the client now and then fetches the tables, and starts a new chain from its copy.
"""

import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from concurrent.futures import CancelledError
from typing import NamedTuple

from wordvane.training.core.plan import TrainingPlan
from wordvane.training.core.state import LossStats, TrainState
from wordvane.training.engines.dask.tasks import Task
from wordvane.training.engines.dask.waiting import OnWait
from wordvane.training.engines.dask.worker_group import WorkerGroup

_MIN_CHAIN_SECONDS = 60
_MAX_COPYING_SHARE = 0.02  # of the run's time, for fetching the tables and sending them out again. Chains grow to fit


class EpochStats(NamedTuple):
    """What one rank trained of one epoch, in one round."""

    epoch: int
    positions: int
    stats: LossStats


class DaskEngine(ABC):
    """The `Engine` of a cluster. A method fills in `send_tables`, `submit_round` and `fetch_tables`.

    These pass on `remote_tables`: the tasks that hold the tables on the workers, divided up as the method sees fit.

    Args:
        group: The workers.
        plan: The run's sizes.
        rounds: The number of rounds in the run.
    """

    pauses_quickly = False

    def __init__(self, group: WorkerGroup, plan: TrainingPlan, rounds: int) -> None:
        self.group = group
        self.plan = plan
        self.threads = sum(group.threads(rank) for rank in group.ranks)
        self._rounds = rounds
        self._chain_seconds = float(_MIN_CHAIN_SECONDS)

    @abstractmethod
    def send_tables(self) -> list[Task]:
        """Put the client's tables on the workers, and return the tasks that hold them."""

    @abstractmethod
    def submit_round(self, remote_tables: list[Task], number: int) -> tuple[list[Task], list[Task]]:
        """Submit the round of that number. Return the tables after it, and a task for each rank's `EpochStats`."""

    @abstractmethod
    def fetch_tables(self, remote_tables: list[Task], on_wait: OnWait) -> None:
        """Copy the workers' tables into the client's. `on_wait` is for `WorkerGroup.gather`."""

    def finish(self) -> None:  # noqa: B027
        """Put the last touches to the client's tables. It is called once, when the last round's have been fetched."""

    def advance(self, state: TrainState, pause: threading.Event, abandon: threading.Event) -> None:
        """Train one chain of rounds, and fetch the tables at its end."""

        def stop_if_abandoned() -> None:
            if abandon.is_set():
                raise CancelledError

        remote_tables = self._train_chain(state, pause, stop_if_abandoned)

        began = time.monotonic()
        self.fetch_tables(remote_tables, stop_if_abandoned)
        copying_seconds = 2 * (time.monotonic() - began)  # sending them out again takes as long
        self._chain_seconds = max(_MIN_CHAIN_SECONDS, copying_seconds / _MAX_COPYING_SHARE)

        # The positions tell when training is over, and not the rounds, since a short run's last rounds may be empty.
        if state.done == self.plan.total_positions:
            self.finish()

    def _train_chain(self, state: TrainState, pause: threading.Event, on_wait: OnWait) -> list[Task]:
        """Train rounds, starting from the client's tables, until it is time to fetch them. Return the last tables."""
        unrecorded = deque[list[Task]]()  # for each round that is under way, the tasks for its ranks' statistics

        def record_oldest_round() -> None:
            for rank_stats in self.group.gather(unrecorded.popleft(), on_wait):
                for epoch, positions, stats in rank_stats:
                    state.record(self.plan, epoch, positions, stats)

        remote_tables = self.send_tables()
        began = time.monotonic()
        restarts = self.group.restarts
        while state.rounds < self._rounds:
            remote_tables, stats_tasks = self.submit_round(remote_tables, state.rounds)
            unrecorded.append(stats_tasks)
            state.rounds += 1
            if len(unrecorded) > 1:  # stay one round ahead, so that the workers never wait for the client
                record_oldest_round()
            if pause.is_set() or time.monotonic() - began > self._chain_seconds:
                break
            if self.group.restarts != restarts:  # workers that were lost once may soon be lost again
                break
        while unrecorded:
            record_oldest_round()
        return remote_tables
