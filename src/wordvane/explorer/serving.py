"""Listening for the browser."""

import errno
import ipaddress
import socket
import threading
from collections.abc import Collection
from contextlib import suppress
from importlib.util import find_spec

from wordvane._util.extras import missing_extra
from wordvane._util.validation import require_whole
from wordvane.errors import SettingsError, WordvaneError
from wordvane.explorer.registry import ModelRegistry

USUAL_PORT = 8642


def listen(host: str, port: int | None) -> socket.socket:
    """On the port given, or else on the usual one or the next that is free."""
    for package in ("fastapi", "uvicorn"):
        if not find_spec(package):
            raise missing_extra("explore", f"The explorer needs {package}")
    if not host:
        raise SettingsError("--host is empty. Leave it out, or give an address such as 127.0.0.1.")
    ports = [*range(USUAL_PORT, USUAL_PORT + 20), 0] if port is None else [require_whole("--port", port, 0, 65_535)]
    for number in ports:
        try:
            listener = socket.create_server((host, number), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except (OSError, UnicodeError, TypeError) as error:
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
                raise SettingsError(
                    f"Cannot listen on {host}, port {number}: {reason}. Check --host and --port."
                ) from None
        else:
            listener.setsockopt(
                socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
            )  # or each answer would wait 40 ms for its end
            return listener
    raise WordvaneError(
        f"Port {port} is in use, perhaps by another explorer. Stop that, choose another --port, or leave --port out."
    )


def is_shared(listener: socket.socket) -> bool:
    return not ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = "localhost" if ipaddress.ip_address(host).is_unspecified else f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}/"


def _warm(shelf: ModelRegistry) -> None:
    """A model's first search reads its whole matrix, which can happen while the page loads."""
    for model in shelf.models.values():
        with suppress(WordvaneError):  # the page will be told
            model.most_similar(model.words[0])
            model.completions("")


def serve(shelf: ModelRegistry, listener: socket.socket, names: Collection[str]) -> None:
    """Until Ctrl-C."""
    threading.Thread(target=_warm, args=[shelf], daemon=True).start()
    import uvicorn

    from wordvane.explorer.app import make_app
    from wordvane.explorer.tsne_jobs import TsneJobs

    jobs, shared = TsneJobs(), is_shared(listener)
    app = make_app(shelf, jobs, [*names, *[socket.gethostname()] * shared], shared)
    config = uvicorn.Config(
        app,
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
