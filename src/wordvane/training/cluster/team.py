"""The workers of a run: reaching them, checking them, and giving them tasks."""

import hashlib
import json
import os
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

from wordvane import version
from wordvane.errors import ClusterError, SettingsError, WordvaneError, require_whole
from wordvane.extras import missing_extra
from wordvane.wording import count

try:
    import distributed
except ImportError:
    raise missing_extra("cluster", "A cluster needs Dask") from None

Future = Any  # Dask's

_CONNECTING, _FIRST_WORKER, _MORE_WORKERS = 10, 20, 600  # seconds to wait
_POLL = 0.01  # seconds between looks at the tasks


def _versions() -> dict[str, str]:
    sources = b"".join(path.read_bytes() for path in sorted(Path(version.__file__).parent.rglob("*.py")))
    return {
        "wordvane": f"{version.__version__} (sources {hashlib.sha256(sources).hexdigest()[:8]})",
        "Python": "{}.{}".format(*sys.version_info),
        "NumPy": metadata.version("numpy").rsplit(".", 1)[0],
        "Dask": metadata.version("distributed"),
    }


def _require_same_versions(client: Any) -> None:
    advice = "Give every machine the same environment."
    try:
        found = {"The scheduler": client.run_on_scheduler(_versions)}
        found |= {f"The worker {address}": theirs for address, theirs in client.run(_versions).items()}
    except (ImportError, AttributeError) as error:
        raise ClusterError(f"The scheduler or a worker does not have this wordvane ({error}). {advice}") from None
    for name, ours in _versions().items():
        for who, theirs in found.items():
            if theirs.get(name) != ours:
                raise ClusterError(f"{who} has {name} {theirs.get(name)}, and this machine has {ours}. {advice}")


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
        return stack.enter_context(distributed.Client(address, timeout=_CONNECTING, set_as_default=False))
    except (OSError, ValueError, RuntimeError) as error:
        raise ClusterError(
            f"Cannot reach a Dask scheduler at {address}: {error}. Check the address that `dask scheduler` printed."
        ) from None


@contextmanager
def connected(cluster: Any, workers: int | None = None) -> Iterator[Any]:
    """A client whose cluster has so many workers, or at least one. A client that is given stays open."""
    wanted = 1 if workers is None else require_whole("workers", workers, 1)
    patience = _FIRST_WORKER if workers is None else _MORE_WORKERS
    with ExitStack() as stack, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph|Mismatched versions")  # the tables; and checked below
        try:
            client, deadline = _client_for(cluster, stack), time.monotonic() + patience
            while (present := len(client.nthreads())) < wanted:
                if time.monotonic() > deadline:
                    raise ClusterError(
                        f"After {patience} s the scheduler has {count(present, 'worker')}, and needs {wanted}. "
                        f"Start them with `dask worker {client.scheduler.address}`."
                    )
                time.sleep(0.2)
            yield client
        except WordvaneError:
            raise
        except distributed.KilledWorker as error:
            raise ClusterError(
                f"{error.last_worker.address} and other workers died at the same task, most likely for want of memory. "
                "Raise their --memory-limit, or add workers."
            ) from None
        except (CancelledError, OSError, distributed.client.ClosedClientError) as error:
            raise ClusterError(f"The Dask scheduler was lost ({error}). Start it again, and pass --resume.") from None


class Team:
    """The work is dealt to a fixed number of lanes. Each prefers one worker, and Dask moves it if that one goes."""

    def __init__(self, client: Any, lanes: int | None, threads: int | None) -> None:
        _require_same_versions(client)
        self._client, self._threads = client, threads
        self._homes = list[str | None]([None] * (lanes or len(client.nthreads())))
        self._roll_call()

    def __len__(self) -> int:
        return len(self._homes)

    def _roll_call(self) -> bool:
        """Give lanes whose worker has gone the least busy one, which may be its replacement. False if none is left."""
        self._cores = self._client.nthreads()
        for lane, home in enumerate(self._homes if self._cores else ()):
            if home not in self._cores:
                self._homes[lane] = min(sorted(self._cores), key=self._homes.count)
        return bool(self._cores)

    def threads(self, lane: int) -> int:
        return int(self._threads or self._cores.get(self._homes[lane], 1))

    def submit(self, lane: int | None, function: Callable[..., Any], *arguments: Any) -> Future:
        where = {} if lane is None else {"workers": [self._homes[lane % len(self)]], "allow_other_workers": True}
        return self._client.submit(function, *arguments, pure=False, **where)

    def ask_all(self, function: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
        return dict(self._client.run(function, *arguments))

    def results(self, futures: Sequence[Future], meanwhile: Callable[[], object] = lambda: None) -> list[Any]:
        """`meanwhile` is called about ten times a second, and may raise."""
        polls, seen = 0, time.monotonic()
        while not all(future.done() for future in futures) and not any(one.status == "error" for one in futures):
            if polls % 10 == 0:
                meanwhile()
            time.sleep(_POLL)
            if (polls := polls + 1) % 500 == 0:
                seen = time.monotonic() if self._roll_call() else seen
                if time.monotonic() - seen > _MORE_WORKERS:
                    raise ClusterError(f"No worker has been left for {_MORE_WORKERS} s. Start some, and pass --resume.")
        self._roll_call()
        return list(self._client.gather(list(futures)))
