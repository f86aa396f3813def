"""From what the user gives as `cluster` to a Dask client whose workers have started."""

import json
import os
import re
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from wordvane._util.validation import require_whole
from wordvane._util.wording import count
from wordvane.errors import ClusterError, SettingsError
from wordvane.training.engines.dask.scheduler import (
    NoAnswer,
    SchedulerConnection,
    close_client,
    distributed,
    open_client,
)
from wordvane.training.engines.dask.waiting import do_nothing

_FIRST_WORKER_TIMEOUT = 20  # seconds to wait for one worker, if no number was asked for
_ALL_WORKERS_TIMEOUT = 600  # seconds to wait for the workers that were asked for
_RECOUNT_SECONDS = 0.2  # between two counts of the workers

# It must have a host. Without one, Dask would start a cluster of its own, or guess at one.
_ADDRESS = re.compile(r"(\w+://)?[^\s/]+:\d{1,5}")


@contextmanager
def connect(cluster: Any, workers: int | None = None) -> Iterator[Any]:
    """Connect to a cluster and wait for its workers. The block gets a Dask client.

    Args:
        cluster: A client, which stays open afterwards; one of Dask's cluster objects; a scheduler's address; or the
            .json file that a scheduler has written.
        workers: How many workers to wait for; by default, one.
    """
    if workers is None:
        wanted = 1
        timeout = _FIRST_WORKER_TIMEOUT
    else:
        wanted = require_whole("workers", workers, 1)
        timeout = _ALL_WORKERS_TIMEOUT

    with ExitStack() as cleanup, warnings.catch_warnings():
        # The large graphs are the tables, and a `WorkerGroup` checks the versions that matter.
        warnings.filterwarnings("ignore", "Sending large graph|Mismatched versions")
        scheduler = cleanup.enter_context(closing(SchedulerConnection(_client_for(cluster, cleanup))))
        _wait_for_workers(scheduler, wanted, timeout)
        yield scheduler.client


def _client_for(cluster: Any, cleanup: ExitStack) -> Any:
    """Return a client of the cluster. If it is a new one, `cleanup` closes it."""
    if isinstance(cluster, distributed.Client):
        return cluster
    address = _address_of(cluster)
    try:
        client = open_client(address)
    except (OSError, ValueError, RuntimeError) as error:
        raise ClusterError(
            f"Cannot reach a Dask scheduler at {address}: {error}. Check the address that 'dask scheduler' printed."
        ) from None
    cleanup.callback(close_client, client)
    return client


def _address_of(cluster: Any) -> str:
    """Return the scheduler's address, from a cluster object, an address or a scheduler's file."""
    address = getattr(cluster, "scheduler_address", cluster)
    if isinstance(address, os.PathLike):
        address = os.fspath(address)
    if isinstance(address, str) and address.endswith(".json"):
        address = _read_scheduler_file(address)
    if not (isinstance(address, str) and _ADDRESS.fullmatch(address)):
        raise SettingsError(
            "`cluster` must be a Dask client, a scheduler's address such as tcp://10.0.0.1:8786, or its .json file, "
            f"not {cluster!r:.60}."
        )
    return address


def _read_scheduler_file(path: str) -> Any:
    """Return what the file gives as the scheduler's address."""
    try:
        return json.loads(Path(path).read_bytes())["address"]
    except (OSError, ValueError, LookupError, TypeError):
        raise ClusterError(
            f"There is no scheduler file at {path}. 'dask scheduler' writes one if it is given its option "
            "scheduler-file."
        ) from None


def _wait_for_workers(scheduler: SchedulerConnection, wanted: int, timeout: float) -> None:
    """Wait until the cluster has so many workers, and raise `ClusterError` after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            present = len(scheduler.ask(lambda client: client.nthreads(), do_nothing))
            if present >= wanted:
                return
            problem = (
                f"has {count(present, 'worker')}, and needs {wanted}. "
                f"Start them with 'dask worker {scheduler.address}'."
            )
        except NoAnswer:
            scheduler.reconnect()
            problem = f"at {scheduler.address} does not answer. Check the network and its machine."
        if time.monotonic() > deadline:
            raise ClusterError(f"After {timeout} s the scheduler {problem}")
        time.sleep(_RECOUNT_SECONDS)
