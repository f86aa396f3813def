"""Keeping track of which workers a cluster has, whether they can be used, and which ranks each one runs."""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from wordvane.errors import ClusterError
from wordvane.training.engines.dask.scheduler import SchedulerConnection, distributed
from wordvane.training.engines.dask.versions import Versions, installed_versions, require_same_versions
from wordvane.training.engines.dask.waiting import Obstacle, Wait
from wordvane.training.engines.dask.worker_local import install_plugin

_PEER_CHECK_SECONDS = 60  # without a result, after which the workers try to connect to each other
_PEER_TIMEOUT = 10  # seconds for one worker to connect to another
_WORKER_TIMEOUT = 45  # seconds for a worker to answer; fewer than the scheduler is given
_MAX_LOST_WORKERS = 15  # of one rank in a row, with no result in between


class Worker(NamedTuple):
    """A worker's process. One that is restarted may have the same address, but has another id."""

    address: str
    id: str
    threads: int


Assignment = dict[Worker, list[int]]  # each worker's ranks, in the order in which it got them


def assign_ranks(ranks: int, previous: Assignment, workers: Sequence[Worker]) -> Assignment:
    """Divide so many ranks evenly among the workers, and move as few as possible from where they were.

    A worker gives up its latest rank first, since it is the least likely to have that rank's data yet.
    """
    assignment = {worker: list(previous.get(worker, ())) for worker in workers}
    if not assignment:
        return assignment
    rank_lists = assignment.values()

    placed = {rank for rank_list in rank_lists for rank in rank_list}
    for rank in sorted(set(range(ranks)) - placed):
        min(rank_lists, key=len).append(rank)

    while True:
        longest = max(rank_lists, key=len)
        shortest = min(rank_lists, key=len)
        if len(longest) <= len(shortest) + 1:
            return assignment
        shortest.append(longest.pop())


def workers_keep_dying(address: str) -> ClusterError:
    """Return the error for a task that seems to kill the workers that run it, such as the one at that address."""
    return ClusterError(
        f"{address} and other workers died one after another at the same point, most likely for want of memory. "
        "Start them with a higher memory limit, or make the tables smaller with a lower `dim` or a higher `min_count`."
    )


class WorkerMonitor:
    """Watches the cluster's workers, and places the ranks on those that can be used.

    Attributes:
        ranks: The number of ranks. If it is not given, there is one for each worker that `refresh` first finds.
        placement: The worker of each rank; empty while there are no workers.
    """

    def __init__(self, scheduler: SchedulerConnection, ranks: int | None) -> None:
        self.ranks = ranks or 0
        self.placement: list[Worker] = []
        self._scheduler = scheduler
        self._versions = installed_versions()
        self._assignment: Assignment = {}

    def check_scheduler(self, wait: Wait) -> None:
        """Raise unless the scheduler has this machine's versions."""
        try:
            theirs = self._scheduler.ask(lambda client: client.run_on_scheduler(installed_versions), wait.tick)
        except (ImportError, AttributeError) as error:
            theirs = error
        require_same_versions("The scheduler", theirs, self._versions)

    def refresh(self, wait: Wait) -> None:
        """Move the ranks if workers have come or gone, and tell `wait` what holds the run up, if anything does."""
        workers, paused = self._scheduler.ask(lambda client: client.run_on_scheduler(_list_workers), wait.tick)
        workers = self._admit_new(workers, wait)
        if time.monotonic() - wait.peers_checked_at >= _PEER_CHECK_SECONDS:
            in_use = [worker for worker in workers if worker in self.placement]
            wait.network_fault = self._find_network_fault(in_use, wait)
            wait.peers_checked_at = time.monotonic()
        self._place_ranks(workers, wait)

        paused_in_use = [worker.address for worker in self.placement if worker.address in paused]
        if not self.placement:
            advice = f"See why in their logs, and start some with 'dask worker {self._scheduler.address}'"
            wait.note_obstacle(Obstacle("No worker is left", advice))
        elif paused_in_use:
            problem = f"The worker {paused_in_use[0]} is paused for lack of memory"
            wait.note_obstacle(Obstacle(problem, "Start it with a higher memory limit"))
        elif wait.network_fault:
            wait.note_obstacle(wait.network_fault)
        else:
            wait.clear_obstacle()

    def _admit_new(self, workers: list[Worker], wait: Wait) -> list[Worker]:
        """Set up the workers that are new and check their versions. Return all but the new ones that do not answer."""
        new_addresses = [worker.address for worker in workers if worker not in self._assignment]
        if not new_addresses:
            return workers
        answers = self._run_on_each(new_addresses, _set_up_worker, wait)
        silent = {address for address, answer in answers.items() if isinstance(answer, OSError)}
        for address in answers.keys() - silent:
            require_same_versions(f"The worker {address}", answers[address], self._versions)
        return [worker for worker in workers if worker.address not in silent]

    def _find_network_fault(self, workers: list[Worker], wait: Wait) -> Obstacle | None:
        """Look for a worker that is silent or cannot connect to another. Dask itself would go on trying for ever."""
        addresses = [worker.address for worker in workers]
        answers = self._run_on_each(addresses, partial(_unreachable_peers, addresses, _PEER_TIMEOUT), wait)
        for address, answer in answers.items():
            if isinstance(answer, Exception):
                return Obstacle(f"The worker {address} does not answer", "Stop it, and the others take its place")
        for address, peers in answers.items():
            if peers:
                problem = f"The worker {address} cannot reach the worker {peers[0]}"
                return Obstacle(problem, "Let the workers connect to each other's ports")
        return None

    def _run_on_each(self, addresses: list[str], function: Callable[..., Any], wait: Wait) -> dict[str, Any]:
        """Return what the function returns or raises on each of those workers. One that is silent gives an OSError."""

        async def run_on_one(client: Any, address: str) -> Any:
            request = client.run(function, workers=[address], on_error="return")
            try:
                answers = await asyncio.wait_for(request, _WORKER_TIMEOUT)
            except TimeoutError as error:
                return error
            return answers[address]

        def run_on_all(client: Any) -> Any:
            return asyncio.gather(*(run_on_one(client, address) for address in addresses))

        return dict(zip(addresses, self._scheduler.ask(run_on_all, wait.tick), strict=True))

    def _place_ranks(self, workers: list[Worker], wait: Wait) -> None:
        """Place the ranks on those workers. Raise if a rank has lost too many during this wait."""
        for rank, worker in enumerate(self.placement):
            if worker not in workers:
                wait.lost_workers[rank] += 1
                if wait.lost_workers[rank] >= _MAX_LOST_WORKERS:
                    raise workers_keep_dying(worker.address)
        if not self.ranks:
            self.ranks = len(workers)
        self._assignment = assign_ranks(self.ranks, self._assignment, workers)
        worker_of = {rank: worker for worker, ranks in self._assignment.items() for rank in ranks}
        self.placement = [worker_of[rank] for rank in sorted(worker_of)]


# Dask runs these in its other processes. It fills in a parameter that is named `dask_scheduler` or `dask_worker`.


def _list_workers(dask_scheduler: Any) -> tuple[list[Worker], list[str]]:
    """Return the workers that are not leaving, and the addresses of those that are idle for lack of memory."""
    states = [state for state in dask_scheduler.workers.values() if state.status.name in ("running", "paused")]
    workers = [Worker(state.address, state.server_id, state.nthreads) for state in states]
    paused = [state.address for state in states if state.status.name == "paused" and not state.executing]
    return sorted(workers), paused


async def _set_up_worker(dask_worker: Any) -> Versions:
    """Make this worker ready for the run's tasks, and return its versions."""
    await install_plugin(dask_worker)
    return installed_versions()


async def _unreachable_peers(addresses: list[str], seconds: float, dask_worker: Any) -> list[str]:
    """Return those of the addresses to which this worker cannot connect within so many seconds."""

    async def is_reachable(address: str) -> bool:
        connecting = distributed.comm.connect(address, **dask_worker.connection_args)
        try:
            connection = await asyncio.wait_for(connecting, seconds)  # Dask's own timeout leaves out the handshake
        except OSError:
            return False
        connection.abort()
        return True

    peers = [address for address in addresses if address != dask_worker.address]
    answers = await asyncio.gather(*map(is_reachable, peers))
    return [address for address, answer in zip(peers, answers, strict=True) if not answer]
