"""The workers of a run: reaching them, giving them tasks, and carrying on when they go."""

import json
import os
import re
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from wordvane._util.validation import require_whole
from wordvane._util.wording import count
from wordvane.errors import ClusterError, SettingsError
from wordvane.training.engines.dask.scheduler import (
    POLL,
    NoAnswer,
    Reply,
    Scheduler,
    close_client,
    distributed,
    open_client,
)
from wordvane.training.engines.dask.tasks import Future, Task, TaskGraph
from wordvane.training.engines.dask.waiting import Wait
from wordvane.training.engines.dask.workers import Workers, died_again

Result = TypeVar("Result")

# In seconds:
_CONNECTING = 10
_FIRST_WORKER = 20  # to wait for one, if no number was asked for
_MORE_WORKERS = 600  # to wait for the workers that were asked for
_LOOK_EVERY = 1  # at the list of workers


def _address_in(path: str) -> Any:
    try:
        return json.loads(Path(path).read_bytes())["address"]
    except (OSError, ValueError, LookupError, TypeError):
        raise ClusterError(
            f"There is no scheduler file at {path}. `dask scheduler --scheduler-file` writes one."
        ) from None


def _client_for(cluster: Any, stack: ExitStack) -> Any:
    if isinstance(cluster, distributed.Client):
        return cluster
    address = getattr(cluster, "scheduler_address", cluster)
    address = os.fspath(address) if isinstance(address, os.PathLike) else address
    if isinstance(address, str) and address.endswith(".json"):
        address = _address_in(address)
    # Without a host, Dask would start a cluster of its own, or guess at one.
    if not (isinstance(address, str) and re.fullmatch(r"(\w+://)?[^\s/]+:\d{1,5}", address)):
        raise SettingsError(
            "cluster must be a Dask client, a scheduler's address such as tcp://10.0.0.1:8786, or its .json file, "
            f"not {cluster!r:.60}."
        )
    try:
        client = open_client(address, _CONNECTING)
    except (OSError, ValueError, RuntimeError) as error:
        raise ClusterError(
            f"Cannot reach a Dask scheduler at {address}: {error}. Check the address that `dask scheduler` printed."
        ) from None
    stack.callback(close_client, client)
    return client


def _wait_for_workers(scheduler: Scheduler, wanted: int, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while True:
        try:
            present = len(scheduler.ask(lambda client: client.nthreads(), lambda: None))
            if present >= wanted:
                return
            problem = (
                f"has {count(present, 'worker')}, and needs {wanted}. "
                f"Start them with `dask worker {scheduler.address}`."
            )
        except NoAnswer:
            scheduler.reconnect()
            problem = f"at {scheduler.address} does not answer. Check the network and its machine."
        if time.monotonic() > deadline:
            raise ClusterError(f"After {seconds} s the scheduler {problem}")
        time.sleep(0.2)


@contextmanager
def connected(cluster: Any, workers: int | None = None) -> Iterator[Any]:
    """A client whose cluster has so many workers, or at least one. A client that is given stays open."""
    wanted = 1 if workers is None else require_whole("workers", workers, 1)
    seconds = _FIRST_WORKER if workers is None else _MORE_WORKERS
    with ExitStack() as stack, warnings.catch_warnings():
        # The large graphs are the tables, and a `WorkerGroup` checks the versions that matter.
        warnings.filterwarnings("ignore", "Sending large graph|Mismatched versions")
        scheduler = stack.enter_context(closing(Scheduler(_client_for(cluster, stack), _CONNECTING)))
        _wait_for_workers(scheduler, wanted, seconds)
        yield scheduler.client


class WorkerGroup:
    """The work is dealt to a fixed number of lanes, and each lane's tasks run on one worker.

    When a worker goes, its lanes move to the others, and they move on to any that joins in its place. The tasks whose
    results are still in use are then submitted again.

    Attributes:
        restarts: How often that has happened.
    """

    def __init__(self, client: Any, lanes: int | None, threads: int | None) -> None:
        """By default there is a lane for each worker, and each has its worker's number of threads."""
        self.restarts = 0
        self._scheduler = Scheduler(client, _CONNECTING)
        self._workers = Workers(self._scheduler, lanes)
        self._graph = TaskGraph()
        self._threads = threads
        self._next_look = 0.0

    def open(self, meanwhile: Callable[[], object]) -> None:
        """Check the scheduler's versions, and give every lane a worker."""
        wait = Wait(meanwhile)
        self._persist(self._workers.check_scheduler, wait)
        self._persist(self._await_homes, wait)

    def close(self) -> None:
        """Free all that the workers hold for this run."""
        self._graph.reset([])
        self._scheduler.close()

    def __len__(self) -> int:
        return self._workers.lanes

    def threads(self, lane: int) -> int:
        return self._threads or self._workers.homes[lane].threads

    def address(self, lane: int) -> str:
        """That of the lane's worker."""
        return self._workers.homes[lane].address

    def submit(self, lane: int, function: Callable[..., Any], *arguments: Any) -> Task:
        """A task for the lane's worker, which starts at the next call of `results`.

        A `Task` among the arguments stands for its result. The others must not change, as they may be sent again.
        """
        return self._graph.add(lane, function, arguments)

    def keep(self, task: Task) -> Task:
        """Mark a task as one that always gives the same result, so that it is done again only if its lane moves."""
        task.is_reusable = True
        return task

    def results(self, tasks: Sequence[Task], meanwhile: Callable[[], object] = lambda: None) -> list[Any]:
        """Wait for the tasks, and fetch their results. `meanwhile` is called ten times a second, and may raise."""
        wait = Wait(meanwhile)
        found = None
        while found is None:
            found = self._persist(partial(self._collect, tasks), wait)
        return found

    def _persist(self, step: Callable[[Wait], Result], wait: Wait) -> Result:
        """Take the step again for as long as the scheduler does not answer, and may yet."""
        while True:
            try:
                return step(wait)
            except NoAnswer:
                problem = f"The scheduler at {self._scheduler.address} does not answer"
            wait.held_up(problem, "Check the network and its machine")
            self._scheduler.reconnect()
            wait.sleep(_LOOK_EVERY)

    def _collect(self, tasks: Sequence[Task], wait: Wait) -> list[Any] | None:
        """The tasks' results, or None if the tasks have to be submitted again."""

        def submit(*arguments: Any, **options: Any) -> Any:
            wait.tick()
            return self._scheduler.submit(*arguments, **options)

        if self._graph.is_cancelled():
            self._restart()
            self._look(wait)
        self._await_homes(wait)
        self._graph.send(submit, self._workers.homes)
        futures = [task.future for task in tasks]
        restarts = self.restarts
        reply: Reply | None = None
        while self.restarts == restarts:
            statuses = {future.status for future in futures}
            if reply is not None and reply.done():
                return list(self._scheduler.value_of(reply))
            if "cancelled" in statuses:
                break
            if "error" in statuses:
                self._look(wait)  # the loss of a worker may be the cause
                if self.restarts == restarts:
                    _raise_first_error(futures)
            elif reply is None and statuses <= {"finished"}:
                # Fetching too can outlast a worker, so it goes on in the background.
                reply = self._scheduler.start(lambda client: client.gather(futures))
            else:
                self._pause(wait)
        return None

    def _await_homes(self, wait: Wait) -> None:
        while not self._workers.homes:
            self._pause(wait)

    def _pause(self, wait: Wait) -> None:
        """Sleep for a moment, and look at the workers if that is due."""
        wait.sleep(POLL)
        if time.monotonic() >= self._next_look:
            self._look(wait)

    def _look(self, wait: Wait) -> None:
        """Give up the tasks if a lane has moved."""
        homes = self._workers.homes
        self._workers.look(wait)
        self._next_look = time.monotonic() + _LOOK_EVERY
        if self._workers.homes != homes:
            self._restart()

    def _restart(self) -> None:
        self.restarts += 1
        self._graph.reset(self._workers.homes)


def _raise_first_error(futures: Sequence[Future]) -> None:
    """Raise what a failed task among them raised."""
    for future in futures:
        if future.status == "error":
            try:
                future.result()
            except distributed.KilledWorker as error:
                raise died_again(error.last_worker.address) from None
