"""The web application: the page's files, its questions, and what a request must satisfy."""

import ipaddress
import json
import re
from collections.abc import Awaitable, Callable, Collection
from importlib import resources
from inspect import getmembers, ismethod
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError, validate_call

from wordvane.errors import UnknownWordError, WordvaneError
from wordvane.explorer.registry import ModelRegistry
from wordvane.explorer.sentence_answers import SentenceAnswers
from wordvane.explorer.tsne_jobs import TsneJobs
from wordvane.explorer.word_answers import Respell, WordAnswers

MAX_QUESTION_BYTES = 32_768

_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_HOST_HEADER = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d{1,5})?")


def _json_response(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")


def _error_response(status: int, message: str) -> Response:
    return _json_response({"error": message}, status)


def is_own_host(header: str, host_names: Collection[str], is_shared: bool) -> bool:
    """Return whether a request's Host header names this machine.

    Another site can point its own name at this machine, and then read the answers (DNS rebinding). It cannot do that
    with an address, so a shared explorer accepts any address, but only the names that it knows.
    """
    match = _HOST_HEADER.fullmatch(header.lower())
    if not match:
        return False
    try:
        address = ipaddress.ip_address(match["ipv6"] or match["name"])
    except ValueError:
        return match["name"] in ("localhost", *map(str.lower, host_names))
    return address.is_loopback or is_shared


def _is_small_enough(request: Request) -> bool:
    """Return whether a request states its size, if it has a body, and that is within the limit."""
    size = request.headers.get("content-length", "0")
    return "transfer-encoding" not in request.headers and size.isdecimal() and int(size) <= MAX_QUESTION_BYTES


def _extension(name: str) -> str:
    return name.rpartition(".")[2]


def _read_page_files() -> dict[str, bytes]:
    """Return the page's files by name. A request only chooses among these, and so never reaches the disk."""
    folder = resources.files(__package__).joinpath("page")
    return {file.name: file.read_bytes() for file in folder.iterdir() if _extension(file.name) in _MEDIA_TYPES}


def _public_methods(*objects: object) -> dict[str, Callable[..., Any]]:
    """Return the objects' public methods by name, each wrapped to check its arguments against its annotations."""
    return {
        name: validate_call(method)
        for owner in objects
        for name, method in getmembers(owner, ismethod)
        if not name.startswith("_")
    }


def _answer(method: Callable[..., Any], body: bytes, registry: ModelRegistry, respell: Respell) -> Response:
    """Call a method with the fields of a question, and return its answer or its error as JSON."""
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        return _error_response(400, "A question is a JSON object.")
    try:
        return _json_response(method(**fields))
    except ValidationError as error:
        problem = error.errors()[0]
        where = problem["loc"][0] if problem["loc"] else "The question"
        return _error_response(400, f"{where}: {problem['msg']}.")
    except UnknownWordError as error:
        details = {
            "error": respell(str(error)),
            "unknown": str(error.word),
            "suggestions": [str(word) for word in error.suggestions],
            "others": registry.models_with(str(error.word)),
        }
        return _json_response(details, 404)
    except WordvaneError as error:
        return _error_response(400, respell(str(error)))


def make_app(
    registry: ModelRegistry, jobs: TsneJobs, *, host_names: Collection[str], is_shared: bool, respell: Respell
) -> FastAPI:
    """Return the application.

    Args:
        registry: The models to show.
        jobs: Runs t-SNE.
        host_names: This machine's names, besides localhost.
        is_shared: Whether the server listens beyond loopback.
        respell: Rewrites the library's messages for the page.
    """
    app = FastAPI(openapi_url=None)
    files = _read_page_files()
    questions = _public_methods(WordAnswers(registry, jobs, respell), SentenceAnswers(registry))

    @app.middleware("http")
    async def guard(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        if not is_own_host(request.headers.get("host", ""), host_names, is_shared):
            response = _error_response(
                403, "This is not one of the explorer's names. Open it as localhost, or start it with --allow-host."
            )
        elif not _is_small_enough(request):
            response = _error_response(
                413, f"That is too much text: a question may have {MAX_QUESTION_BYTES:,} bytes. Shorten it."
            )
        else:
            response = await call_next(request)
        response.headers.update(_RESPONSE_HEADERS)
        return response

    @app.post("/api/{name}")
    async def ask(name: str, request: Request) -> Response:
        # Another site's page can send forms here, but not JSON: a browser would first ask for permission, and get none.
        media_type = request.headers.get("content-type", "").partition(";")[0].strip()
        if media_type != "application/json":
            return _error_response(415, "A question is sent as application/json.")
        if name not in questions:
            return _error_response(404, "There is no such question.")
        return await run_in_threadpool(_answer, questions[name], await request.body(), registry, respell)

    @app.get("/{name:path}")
    async def page(name: str) -> Response:
        name = name or "index.html"
        if name not in files:
            return _error_response(404, "There is no such page.")
        return Response(files[name], media_type=_MEDIA_TYPES[_extension(name)])

    return app
