"""The connection to Dask's scheduler. No call on it blocks for long, and it is made again if the network breaks it."""

import asyncio
import concurrent.futures
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from wordvane._util.extras import missing_extra
from wordvane.errors import ClusterError

try:
    import distributed as distributed  # the other modules take it from here, for the advice if it is missing
except ImportError:
    raise missing_extra("cluster", "A cluster needs Dask") from None

Request = Callable[[Any], Awaitable[Any]]  # takes Dask's client, and calls one of its methods
Reply = concurrent.futures.Future[Any]

POLL = 0.01  # seconds between looks at something that is awaited
_ANSWER_TIMEOUT = 60  # seconds. Dask itself gives a worker 30
_PROBE_TIMEOUT = 2
_CONNECTION_ERRORS = (OSError, concurrent.futures.CancelledError, distributed.client.ClosedClientError)


class NoAnswer(Exception):
    """The scheduler did not answer a call. It may answer the next."""


def open_client(address: str, timeout: float, security: Any = None) -> Any:
    """A new client, which does not become the default one for the user's own Dask work."""
    return distributed.Client(address, timeout=timeout, security=security, set_as_default=False)


def close_client(client: Any) -> None:
    """Close it, even if the scheduler cannot be told."""
    with suppress(OSError):
        client.close()


class Scheduler:
    """Calls through a client, which is replaced by a new one if Dask closes it.

    Only the errors of Dask's own calls count as those of the connection. What `meanwhile` raises passes through.
    """

    def __init__(self, client: Any, timeout: float) -> None:
        """`timeout` is the seconds that connecting may take."""
        if client.scheduler is None:
            raise ClusterError("The Dask client is closed. Make a new one, or give the scheduler's address.")
        self.address = str(client.scheduler.address)
        self._given = client
        self.client = client
        self._timeout = timeout

    def close(self) -> None:
        """Close the client, unless it is the one that was given."""
        if self.client is not self._given:
            close_client(self.client)

    def submit(self, *arguments: Any, **options: Any) -> Any:
        """As Dask's `Client.submit`."""
        self._require_running()
        try:
            return self.client.submit(*arguments, **options)
        except _CONNECTION_ERRORS:
            raise NoAnswer from None

    def start(self, request: Request) -> Reply:
        """Begin a request on the client's event loop, where its methods do not block."""
        self._require_running()
        client = self.client

        async def ask() -> Any:
            return await request(client)

        return asyncio.run_coroutine_threadsafe(ask(), client.loop.asyncio_loop)

    def value_of(self, reply: Reply) -> Any:
        """The result of a request that has ended."""
        try:
            return reply.result()
        except _CONNECTION_ERRORS:
            raise NoAnswer from None
        except Exception:
            self._require_running()  # a client that is closing fails in many ways
            raise

    def ask(self, request: Request, meanwhile: Callable[[], object]) -> Any:
        """Make a short request, and call `meanwhile` until its result comes."""
        reply = self.start(request)
        deadline = time.monotonic() + _ANSWER_TIMEOUT
        while concurrent.futures.wait([reply], POLL).not_done:
            meanwhile()
            self._require_running()
            if time.monotonic() > deadline:
                raise NoAnswer
        return self.value_of(reply)

    def _require_running(self) -> None:
        if self.client.status != "running":
            raise NoAnswer

    def reconnect(self) -> None:
        """Try once to get an answering scheduler back. It is lost if its machine says that nothing listens there."""
        try:
            place = distributed.comm.get_address_host_port(self.address)
            socket.create_connection(place, _PROBE_TIMEOUT).close()
        except (ConnectionRefusedError, ValueError):  # the second is for a scheduler within this process
            raise ClusterError(
                f"The Dask scheduler was lost: nothing listens at {self.address} any more. Start it again."
            ) from None
        except OSError:
            return  # the network is down, or the machine
        if self.client.status == "closed":  # until then, Dask is trying too
            with suppress(OSError):
                client = open_client(self.address, self._timeout, self._given.security)
                self.close()
                self.client = client
