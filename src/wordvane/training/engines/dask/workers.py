"""CheckpointOptions track of which workers a cluster has, whether they can be used, and which lanes each one runs."""

import asyncio
import hashlib
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from wordvane import version
from wordvane.errors import ClusterError
from wordvane.training.engines.dask.resident import install_plugin
from wordvane.training.engines.dask.scheduler import Scheduler, distributed
from wordvane.training.engines.dask.waiting import Wait

_PEER_CHECK_EVERY = 60  # seconds without a result, after which workers try to connect to each other
_PEER_TIMEOUT = 10  # seconds
_WORKER_TIMEOUT = 45  # seconds for a worker to answer; fewer than the scheduler is given
_MOST_LOSSES = 15  # of one lane's workers in a row, with no result in between


class Worker(NamedTuple):
    """A worker's process. One that is restarted may have the same address, but has another id."""

    address: str
    id: str
    threads: int


def _list_workers(dask_scheduler: Any) -> tuple[list[Worker], list[str]]:
    """On the scheduler: the workers that are not leaving, and the addresses of those that idle for lack of memory."""
    states = [state for state in dask_scheduler.workers.values() if state.status.name in ("running", "paused")]
    workers = [Worker(state.address, state.server_id, state.nthreads) for state in states]
    paused = [state.address for state in states if state.status.name == "paused" and not state.executing]
    return sorted(workers), paused


async def _unreachable_peers(addresses: list[str], seconds: float, dask_worker: Any) -> list[str]:
    """On a worker: those of the addresses to which it cannot connect within so many seconds."""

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


def _versions() -> dict[str, str]:
    """Those that every process of a run must share."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(version.__file__).parent.rglob("*.py")))
    return {
        "wordvane": f"{version.__version__} (sources {hashlib.sha256(sources).hexdigest()[:8]})",
        "Python": "{}.{}".format(*sys.version_info),
        "NumPy": metadata.version("numpy").rsplit(".", 1)[0],
        "Dask": metadata.version("distributed"),
    }


async def _join(dask_worker: Any) -> dict[str, str]:
    """On a worker: make it ready for the run's tasks, and return its versions."""
    await install_plugin(dask_worker)
    return _versions()


def _require_same_versions(who: str, theirs: dict[str, str] | Exception, ours: dict[str, str]) -> None:
    """Raise unless `theirs`, which is what `_versions` returned or raised in another process, equals `ours`."""
    advice = "Give every machine the same environment."
    if isinstance(theirs, Exception):
        raise ClusterError(f"{who} does not have this wordvane ({theirs}). {advice}")
    for name in ours:
        if theirs.get(name) != ours[name]:
            raise ClusterError(f"{who} has {name} {theirs.get(name)}, and this machine has {ours[name]}. {advice}")


def assign_lanes(lanes: int, before: dict[Worker, list[int]], workers: Sequence[Worker]) -> dict[Worker, list[int]]:
    """Share the lanes evenly among the workers, moving as few as possible from where they were before.

    A worker's lanes are listed in the order in which it got them. It gives up the latest first, since it is the least
    likely to have that one's data yet.
    """
    after = {worker: list(before.get(worker, ())) for worker in workers}
    if not after:
        return after
    placed = {lane for own in after.values() for lane in own}
    for lane in sorted(set(range(lanes)) - placed):
        min(after.values(), key=len).append(lane)
    while len(most := max(after.values(), key=len)) > len(fewest := min(after.values(), key=len)) + 1:
        fewest.append(most.pop())
    return after


def died_again(address: str) -> ClusterError:
    """The error for a task that seems to kill the workers that run it."""
    return ClusterError(
        f"{address} and other workers died one after another at the same point, most likely for want of memory. "
        "Raise their --memory-limit, or make the tables smaller with a lower --dim or a higher --min-count."
    )


class Workers:
    """The workers that a run uses.

    Attributes:
        lanes: Their number. If it is not given, there is one for each worker that the first look finds.
        homes: The worker of each lane; empty while there are no workers.
    """

    def __init__(self, scheduler: Scheduler, lanes: int | None) -> None:
        self.lanes = lanes or 0
        self.homes: list[Worker] = []
        self._scheduler = scheduler
        self._versions = _versions()
        self._assignment: dict[Worker, list[int]] = {}

    def check_scheduler(self, wait: Wait) -> None:
        """Raise unless the scheduler has this machine's versions."""
        try:
            theirs = self._scheduler.ask(lambda client: client.run_on_scheduler(_versions), wait.tick)
        except (ImportError, AttributeError) as error:
            theirs = error
        _require_same_versions("The scheduler", theirs, self._versions)

    def look(self, wait: Wait) -> None:
        """Move the lanes if workers have come or gone, and tell `wait` what holds the run up."""
        workers, paused = self._scheduler.ask(lambda client: client.run_on_scheduler(_list_workers), wait.tick)
        workers = self._usable(workers, wait)
        if time.monotonic() - wait.peers_checked >= _PEER_CHECK_EVERY:
            wait.cut_off = self._find_cut([worker for worker in workers if worker in self.homes], wait)
            wait.peers_checked = time.monotonic()
        self._move_lanes(workers, wait)

        if not self.homes:
            advice = f"See why in their logs, start some with `dask worker {self._scheduler.address}`"
            wait.held_up("No worker is left", advice)
        elif stuck := [home.address for home in self.homes if home.address in paused]:
            wait.held_up(f"The worker {stuck[0]} is paused for lack of memory", "Raise its --memory-limit")
        elif wait.cut_off:
            wait.held_up(*wait.cut_off)
        else:
            wait.all_is_well()

    def _usable(self, workers: list[Worker], wait: Wait) -> list[Worker]:
        """Check the versions of the workers that are new, and leave out those of them that do not answer."""
        new = [worker.address for worker in workers if worker not in self._assignment]
        if not new:
            return workers
        answers = self._ask_each(new, _join, wait)
        silent = {address for address, answer in answers.items() if isinstance(answer, OSError)}
        for address in answers.keys() - silent:
            _require_same_versions(f"The worker {address}", answers[address], self._versions)
        return [worker for worker in workers if worker.address not in silent]

    def _find_cut(self, workers: list[Worker], wait: Wait) -> tuple[str, str] | None:
        """The problem and advice, if a worker is silent or cannot connect to another. Dask would try for ever."""
        addresses = [worker.address for worker in workers]
        answers = self._ask_each(addresses, partial(_unreachable_peers, addresses, _PEER_TIMEOUT), wait)
        for address, answer in answers.items():
            if isinstance(answer, Exception):
                return f"The worker {address} does not answer", "Stop it, and the others take its place"
        for address, peers in answers.items():
            if peers:
                problem = f"The worker {address} cannot reach the worker {peers[0]}"
                return problem, "Let the workers connect to each other's ports"
        return None

    def _ask_each(self, addresses: list[str], function: Callable[..., Any], wait: Wait) -> dict[str, Any]:
        """What the function returns or raises on each of those workers. One that is silent gives an OSError."""

        async def ask_one(client: Any, address: str) -> Any:
            request = client.run(function, workers=[address], on_error="return")
            try:
                return (await asyncio.wait_for(request, _WORKER_TIMEOUT))[address]
            except TimeoutError as error:
                return error

        def ask_all(client: Any) -> Any:
            return asyncio.gather(*(ask_one(client, address) for address in addresses))

        return dict(zip(addresses, self._scheduler.ask(ask_all, wait.tick), strict=True))

    def _move_lanes(self, workers: list[Worker], wait: Wait) -> None:
        for lane, home in enumerate(self.homes):
            wait.losses[lane] += home not in workers
            if wait.losses[lane] >= _MOST_LOSSES:
                raise died_again(home.address)
        self.lanes = self.lanes or len(workers)
        self._assignment = assign_lanes(self.lanes, self._assignment, workers)
        homes = {lane: worker for worker, lanes in self._assignment.items() for lane in lanes}
        self.homes = [homes[lane] for lane in sorted(homes)]
