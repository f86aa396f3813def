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
from wordvane.explorer.word_answers import WordAnswers

MOST_BYTES = 32_768  # of a question

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def _json(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value, separators=(",", ":")), status, media_type="application/json")


def _refusal(status: int, message: str) -> Response:
    return _json({"error": message}, status)


def is_own_host(header: str, names: Collection[str], is_shared: bool) -> bool:
    """Another site can point its own name at this machine, and then read the answers. It cannot point an address."""
    if not (found := re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?", header.lower())):
        return False
    try:
        return ipaddress.ip_address(found[1] or found[2]).is_loopback or is_shared
    except ValueError:
        return found[2] in ("localhost", *map(str.lower, names))


def _answer(shelf: ModelRegistry, function: Callable[..., Any], body: bytes) -> Response:
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        return _refusal(400, "A question is a JSON object.")
    try:
        return _json(function(**fields))
    except ValidationError as error:
        first = error.errors()[0]
        return _refusal(400, f"{first['loc'][0] if first['loc'] else 'The question'}: {first['msg']}.")
    except UnknownWordError as error:
        near, others = list(map(str, error.suggestions)), shelf.knowing(str(error.word))
        return _json({"error": str(error), "unknown": str(error.word), "suggestions": near, "others": others}, 404)
    except WordvaneError as error:
        return _refusal(400, str(error))


def make_app(shelf: ModelRegistry, jobs: TsneJobs, names: Collection[str] = (), is_shared: bool = False) -> FastAPI:
    """`names` are this machine's, beside localhost. `is_shared` says that it listens beyond loopback."""
    app = FastAPI(openapi_url=None)
    # A request chooses among these by name, and never reaches the disk.
    files = {
        one.name: one.read_bytes()
        for one in resources.files(__package__).joinpath("page").iterdir()
        if one.name.rpartition(".")[2] in _TYPES
    }
    questions = {
        name: validate_call(method)
        for answers in (WordAnswers(shelf, jobs), SentenceAnswers(shelf))
        for name, method in getmembers(answers, ismethod)
        if not name.startswith("_")
    }

    @app.middleware("http")
    async def guard(request: Request, continue_training: Callable[[Request], Awaitable[Response]]) -> Response:
        size = request.headers.get("content-length", "0")
        if not is_own_host(request.headers.get("host", ""), names, is_shared):
            response = _refusal(
                403, "This is not one of the explorer's names. Open it as localhost, or start it with --allow-host."
            )
        elif "transfer-encoding" in request.headers or not size.isdecimal() or int(size) > MOST_BYTES:
            response = _refusal(413, f"That is too much text: a question may have {MOST_BYTES:,} bytes. Shorten it.")
        else:
            response = await continue_training(request)
        response.headers.update(_HEADERS)
        return response

    @app.post("/api/{name}")
    async def ask(name: str, request: Request) -> Response:
        # Another site's page can send forms here, but not JSON: browsers would ask first, and get no leave.
        if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
            return _refusal(415, "A question is sent as application/json.")
        if name not in questions:
            return _refusal(404, "There is no such question.")
        return await run_in_threadpool(_answer, shelf, questions[name], await request.body())

    @app.get("/{name:path}")
    async def page(name: str) -> Response:
        if (name := name or "index.html") not in files:
            return _refusal(404, "There is no such page.")
        return Response(files[name], media_type=_TYPES[name.rpartition(".")[2]])

    return app
