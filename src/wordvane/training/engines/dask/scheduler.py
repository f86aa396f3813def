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
from wordvane.training.engines.dask.waiting import OnWait

try:
    import distributed as distributed  # the other modules take it from here, for the advice if it is missing
except ImportError:
    raise missing_extra("cluster", "A cluster needs Dask") from None

Request = Callable[[Any], Awaitable[Any]]  # takes Dask's client, and calls one of its methods
Reply = concurrent.futures.Future[Any]

POLL_SECONDS = 0.01  # between two looks at something that is awaited
_CONNECT_TIMEOUT = 10  # seconds for a client to connect
_ANSWER_TIMEOUT = 60  # seconds for the scheduler to answer a request. Dask itself gives a worker 30
_PROBE_TIMEOUT = 2  # seconds to find out whether anything listens at the scheduler's address
_CONNECTION_ERRORS = (OSError, concurrent.futures.CancelledError, distributed.client.ClosedClientError)


class NoAnswer(Exception):
    """The scheduler did not answer a call. It may answer the next."""


def open_client(address: str, security: Any = None) -> Any:
    """Return a new client, which does not become the default one for the user's own Dask work."""
    return distributed.Client(address, timeout=_CONNECT_TIMEOUT, security=security, set_as_default=False)


def close_client(client: Any) -> None:
    """Close the client, even if the scheduler cannot be told."""
    with suppress(OSError):
        client.close()


class SchedulerConnection:
    """Makes calls through a Dask client, and raises `NoAnswer` for those that the connection fails.

    Only the errors of Dask's own calls count as those of the connection. What an `OnWait` raises passes through.

    Attributes:
        address: The scheduler's address.
        client: The caller's client, or a new one if Dask has closed that.
    """

    def __init__(self, client: Any) -> None:
        if client.scheduler is None:
            raise ClusterError("The Dask client is closed. Make a new one, or give the scheduler's address.")
        self.address = str(client.scheduler.address)
        self.client = client
        self._callers_client = client

    def close(self) -> None:
        """Close the client, unless it is the caller's."""
        if self.client is not self._callers_client:
            close_client(self.client)

    def submit(self, *arguments: Any, **options: Any) -> Any:
        """Call Dask's `Client.submit`, and return its future."""
        self._require_running()
        try:
            return self.client.submit(*arguments, **options)
        except _CONNECTION_ERRORS:
            raise NoAnswer from None

    def ask(self, request: Request, on_wait: OnWait) -> Any:
        """Make a short request, and return its result."""
        reply = self.start(request)
        deadline = time.monotonic() + _ANSWER_TIMEOUT
        while concurrent.futures.wait([reply], POLL_SECONDS).not_done:
            on_wait()
            self._require_running()
            if time.monotonic() > deadline:
                raise NoAnswer
        return self.result_of(reply)

    def start(self, request: Request) -> Reply:
        """Begin a request on the client's event loop, where its methods do not block."""
        self._require_running()
        client = self.client

        async def make_request() -> Any:
            return await request(client)

        return asyncio.run_coroutine_threadsafe(make_request(), client.loop.asyncio_loop)

    def result_of(self, reply: Reply) -> Any:
        """Return the result of a request that has ended."""
        try:
            return reply.result()
        except _CONNECTION_ERRORS:
            raise NoAnswer from None
        except Exception:
            self._require_running()  # a client that is closing fails in many ways
            raise

    def reconnect(self) -> None:
        """Try once to connect again. Raise `ClusterError` if the scheduler's machine says that nothing listens."""
        try:
            host_and_port = distributed.comm.get_address_host_port(self.address)
            socket.create_connection(host_and_port, _PROBE_TIMEOUT).close()
        except (ConnectionRefusedError, ValueError):  # the second is for a scheduler within this process
            raise ClusterError(
                f"The Dask scheduler was lost: nothing listens at {self.address} any more. Start it again."
            ) from None
        except OSError:
            return  # the network or the machine is down, and may come back
        if self.client.status == "closed":  # until then, Dask is trying too
            with suppress(OSError):
                client = open_client(self.address, self._callers_client.security)
                self.close()
                self.client = client

    def _require_running(self) -> None:
        if self.client.status != "running":
            raise NoAnswer
