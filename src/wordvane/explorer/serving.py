"""The explorer's socket and server."""

import errno
import ipaddress
import socket
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from importlib.util import find_spec

from wordvane._util.extras import missing_extra
from wordvane._util.validation import require_whole
from wordvane.errors import SettingsError, WordvaneError
from wordvane.explorer.registry import ModelRegistry

DEFAULT_PORT = 8642
_PORTS_TO_TRY = 20  # from the default one up
_ANY_FREE_PORT = 0


def listen(host: str, port: int | None) -> socket.socket:
    """Return a socket that listens on the port, or without one, on the default port or the next that is free."""
    for package in ("fastapi", "uvicorn"):
        if not find_spec(package):
            raise missing_extra("explore", f"The explorer needs {package}")
    if not host:
        raise SettingsError("--host is empty. Leave it out, or give an address such as 127.0.0.1.")
    if port is None:
        ports = [*range(DEFAULT_PORT, DEFAULT_PORT + _PORTS_TO_TRY), _ANY_FREE_PORT]
    else:
        ports = [require_whole("--port", port, 0, 65_535)]
    for candidate in ports:
        listener = _listen_if_free(host, candidate)
        if listener is not None:
            return listener
    raise WordvaneError(
        f"Port {port} is in use, perhaps by another explorer. Stop that, choose another --port, or leave --port out."
    )


def _listen_if_free(host: str, port: int) -> socket.socket | None:
    """Return a socket that listens on the port, or None if the port is in use."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            return None
        message = str(getattr(error, "strerror", None) or error)
        reason = message.partition(" (while")[0]  # what follows repeats the address
        raise SettingsError(f"Cannot listen on {host}, port {port}: {reason}. Check --host and --port.") from None
    # Without this, the end of each answer would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_shared(listener: socket.socket) -> bool:
    """Return whether other machines can reach the socket."""
    return not ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address_of(listener: socket.socket) -> str:
    """Return the URL at which a browser on this machine finds the page."""
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "localhost"
    elif ":" in host:
        host = f"[{host}]"
    return f"http://{host}:{port}/"


def _warm_up(registry: ModelRegistry) -> None:
    """Search each model once. A first search reads the whole matrix, which can happen while the page loads."""
    for model in registry.models.values():
        with suppress(WordvaneError):  # the page gets the same error when it asks
            model.most_similar(model.words[0])
            model.completions("")


def serve(
    registry: ModelRegistry, listener: socket.socket, *, host_names: Collection[str], respell: Callable[[str], str]
) -> None:
    """Answer the page's requests until Ctrl-C. `make_app` describes the keywords."""
    threading.Thread(target=_warm_up, args=[registry], daemon=True).start()
    import uvicorn

    from wordvane.explorer.app import make_app
    from wordvane.explorer.tsne_jobs import TsneJobs

    if is_shared(listener):
        host_names = [*host_names, socket.gethostname()]
    jobs = TsneJobs()
    config = uvicorn.Config(
        make_app(registry, jobs, host_names=host_names, is_shared=is_shared(listener), respell=respell),
        http="h11",
        ws="none",
        log_level="error",
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    try:
        uvicorn.Server(config).run([listener])
    finally:
        jobs.stop()
