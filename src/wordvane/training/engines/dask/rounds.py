"""The cluster's engine: rounds of tasks, each of which builds on the last."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError

from wordvane.training.core.plan import TrainingPlan
from wordvane.training.core.state import LossStats, TrainState
from wordvane.training.engines.dask.tasks import Task
from wordvane.training.engines.dask.worker_group import WorkerGroup

Report = list[tuple[int, int, LossStats]]  # of a lane's round: epoch, positions, loss_stats

# A lost worker is made up for by running again the tasks that led to the present tables. So that those reach back only
# so far, the client now and then fetches the tables, and starts a new chain from its copy.
_CHAIN_SECONDS, _FETCHING_SHARE = 60, 0.02


class Rounds:
    """A method fills in `send`, `submit` and `fetch`. Its state is the tasks that hold the tables."""

    pauses_quickly = False

    def __init__(self, team: WorkerGroup, course: TrainingPlan, rounds: int) -> None:
        self.team, self.course, self._rounds, self._chain_seconds = team, course, rounds, float(_CHAIN_SECONDS)
        self.threads = sum(map(team.threads, range(len(team))))

    def send(self) -> list[Task]:
        raise NotImplementedError

    def submit(self, state: list[Task], number: int) -> tuple[list[Task], list[Task]]:
        """The state after the round of that number, and each lane's `Report`."""
        raise NotImplementedError

    def fetch(self, state: list[Task], meanwhile: Callable[[], object]) -> None:
        """Copy the state into the client's tables. `meanwhile` is as `WorkerGroup.results` takes it."""
        raise NotImplementedError

    def finish(self) -> None:
        """After the last round's tables are fetched."""

    def advance(self, train_state: TrainState, pause: threading.Event, abandon: threading.Event) -> None:
        def meanwhile() -> None:
            if abandon.is_set():
                raise CancelledError

        def record_oldest() -> None:
            for report in self.team.results(waiting.popleft(), meanwhile):
                for entry in report:
                    train_state.record(self.course, *entry)

        state, waiting, began = self.send(), deque[list[Task]](), time.monotonic()
        restarts = self.team.restarts
        while train_state.rounds < self._rounds:
            state, reports = self.submit(state, train_state.rounds)
            waiting.append(reports)
            train_state.rounds += 1
            if len(waiting) > 1:  # one round ahead, so that workers never wait for the client
                record_oldest()
            if pause.is_set() or time.monotonic() - began > self._chain_seconds:
                break
            if self.team.restarts != restarts:  # workers that went once may soon go again
                break
        while waiting:
            record_oldest()
        began = time.monotonic()
        self.fetch(state, meanwhile)
        self._chain_seconds = max(_CHAIN_SECONDS, 2 * (time.monotonic() - began) / _FETCHING_SHARE)
        if train_state.done == self.course.total_positions:  # a short run's last rounds may be empty
            self.finish()
