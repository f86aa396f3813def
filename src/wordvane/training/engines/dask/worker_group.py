"""Giving tasks to a run's workers, and carrying on when workers or the network fail."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from wordvane.training.engines.dask.scheduler import POLL_SECONDS, NoAnswer, Reply, SchedulerConnection, distributed
from wordvane.training.engines.dask.tasks import Future, Task, TaskGraph
from wordvane.training.engines.dask.waiting import Obstacle, OnWait, Wait, do_nothing
from wordvane.training.engines.dask.workers import WorkerMonitor, workers_keep_dying

Result = TypeVar("Result")

_REFRESH_SECONDS = 1  # between two looks at the list of workers, or two tries to reach the scheduler


class WorkerGroup:
    """A fixed number of logical workers, known by their ranks. Each rank's tasks run on one of Dask's workers.

    When a worker goes, its ranks move to the others, and they move on to any that joins in its place. The tasks whose
    results are still in use are then submitted again.

    Args:
        client: A Dask client.
        ranks: The number of ranks; by default, one for each worker.
        threads: How many threads each rank trains on; by default, as many as its worker has.

    Attributes:
        restarts: How often the tasks had to be submitted again.
    """

    def __init__(self, client: Any, ranks: int | None = None, threads: int | None = None) -> None:
        self.restarts = 0
        self._scheduler = SchedulerConnection(client)
        self._monitor = WorkerMonitor(self._scheduler, ranks)
        self._graph = TaskGraph()
        self._threads = threads
        self._next_refresh_at = 0.0

    def open(self, on_wait: OnWait = do_nothing) -> None:
        """Check the scheduler's versions, and give every rank a worker."""
        wait = Wait(on_wait)
        self._retry(self._monitor.check_scheduler, wait)
        self._retry(self._wait_for_placement, wait)

    def close(self) -> None:
        """Free all that the workers hold for this run."""
        self._graph.reset([])
        self._scheduler.close()

    def __len__(self) -> int:
        return self._monitor.ranks

    @property
    def ranks(self) -> range:
        """The ranks, from 0."""
        return range(len(self))

    def threads(self, rank: int) -> int:
        """Return how many threads the rank trains on."""
        return self._threads or self._monitor.placement[rank].threads

    def address(self, rank: int) -> str:
        """Return the address of the rank's worker."""
        return self._monitor.placement[rank].address

    def submit(self, rank: int, function: Callable[..., Any], *arguments: Any) -> Task:
        """Return a task that calls the function on the rank's worker. It starts at the next call of `gather`.

        A `Task` among the arguments stands for its result. The others must not change, as they may be sent again.
        """
        return self._graph.add(rank, function, arguments)

    def mark_reusable(self, task: Task) -> Task:
        """Note that the task always gives the same result, so it is run again only if its rank moves. Return it."""
        task.is_reusable = True
        return task

    def gather(self, tasks: Sequence[Task], on_wait: OnWait = do_nothing) -> list[Any]:
        """Wait for the tasks, and return their results. `on_wait` is called ten times a second, and may raise."""
        wait = Wait(on_wait)
        results = None
        while results is None:
            results = self._retry(partial(self._try_to_gather, tasks), wait)
        return results

    def _retry(self, attempt: Callable[[Wait], Result], wait: Wait) -> Result:
        """Make the attempt again and again until the scheduler answers, or `wait` gives up."""
        while True:
            try:
                return attempt(wait)
            except NoAnswer:
                problem = f"The scheduler at {self._scheduler.address} does not answer"
            wait.note_obstacle(Obstacle(problem, "Check the network and its machine"))
            self._scheduler.reconnect()
            wait.sleep(_REFRESH_SECONDS)

    def _try_to_gather(self, tasks: Sequence[Task], wait: Wait) -> list[Any] | None:
        """Return the tasks' results, or None if the tasks have to be submitted again."""
        self._send_tasks(wait)
        futures = [task.future for task in tasks]
        restarts = self.restarts
        fetching: Reply | None = None
        while self.restarts == restarts:
            statuses = {future.status for future in futures}
            if fetching is not None and fetching.done():
                return list(self._scheduler.result_of(fetching))
            if "cancelled" in statuses:
                break
            if "error" in statuses:
                self._refresh(wait)  # the loss of a worker may be the cause
                if self.restarts == restarts:
                    _raise_first_error(futures)
            elif fetching is None and statuses <= {"finished"}:
                # A worker can be lost during the fetch too, so that goes on in the background.
                fetching = self._scheduler.start(lambda client: client.gather(futures))
            else:
                self._sleep_briefly(wait)
        return None

    def _send_tasks(self, wait: Wait) -> None:
        """Send the scheduler all tasks that it lacks, once there are workers for them."""

        def submit(*arguments: Any, **options: Any) -> Future:
            wait.tick()
            return self._scheduler.submit(*arguments, **options)

        if self._graph.is_cancelled():
            self._restart()
            self._refresh(wait)
        self._wait_for_placement(wait)
        self._graph.send(submit, self._monitor.placement)

    def _wait_for_placement(self, wait: Wait) -> None:
        """Wait until every rank has a worker."""
        while not self._monitor.placement:
            self._sleep_briefly(wait)

    def _sleep_briefly(self, wait: Wait) -> None:
        """Sleep for a moment, and look at the workers if that is due."""
        wait.sleep(POLL_SECONDS)
        if time.monotonic() >= self._next_refresh_at:
            self._refresh(wait)

    def _refresh(self, wait: Wait) -> None:
        """Look at the workers, and restart the tasks if a rank has moved."""
        old_placement = self._monitor.placement
        self._monitor.refresh(wait)
        self._next_refresh_at = time.monotonic() + _REFRESH_SECONDS
        if self._monitor.placement != old_placement:
            self._restart()

    def _restart(self) -> None:
        """Give up the results that can no longer be relied on, so that their tasks are sent again."""
        self.restarts += 1
        self._graph.reset(self._monitor.placement)


def _raise_first_error(futures: Sequence[Future]) -> None:
    """Raise what a failed task among them raised."""
    for future in futures:
        if future.status == "error":
            try:
                future.result()
            except distributed.KilledWorker as error:
                raise workers_keep_dying(error.last_worker.address) from None
