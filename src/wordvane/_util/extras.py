"""The optional parts: telling users how to install one, and borrowing PyTorch."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module, metadata
from typing import Any

from wordvane._util.thread_limits import thread_limit
from wordvane.errors import WordvaneError

_DISPLAY_NAMES = {"torch": "PyTorch", "triton": "Triton"}
_TORCH_IN_USE = threading.RLock()


def _install_arguments(extra: str, origin: dict[str, Any]) -> str | None:
    """Return pip's arguments for the same wordvane with the extra, or None if its source is gone.

    `origin` is the content of direct_url.json, which PEP 610 describes.
    """
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    url = origin["url"].replace(" ", "%20")  # pip records a repository's URL with its spaces
    if url.startswith("file:///"):
        path = url2pathname(urlsplit(url).path)
        if not os.path.exists(path):
            return None
        if origin.get("dir_info", {}).get("editable"):  # without -e, a copy would take its place
            return f'-e "{path}[{extra}]"'
    if vcs := origin.get("vcs_info"):
        url = url.replace("file:///", "file://localhost/")  # pip 23 refuses a repository's URL without a host
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    if "subdirectory" in origin:
        url += f"#subdirectory={origin['subdirectory']}"
    return f'"wordvane[{extra}] @ {url}"'


def _install_command(extra: str) -> str:
    """Return the command that installs an extra. The project is on no index, so it names where it came from."""
    with suppress(metadata.PackageNotFoundError, KeyError):
        origin = json.loads(metadata.distribution("wordvane").read_text("direct_url.json") or "{}")
        if arguments := _install_arguments(extra, origin):
            return f"pip install {arguments}"
    return f'pip install ".[{extra}]" (in a clone of wordvane)'


def missing_extra(extra: str, need: str) -> WordvaneError:
    """Return the error for a missing package. `need` begins its message, as in "Reading .xlsx needs openpyxl"."""
    return WordvaneError(f"{need}, which is not installed. Run: {_install_command(extra)}")


def require_packages(extra: str, job: str, *packages: str) -> None:
    """Import the packages, and raise if one is missing. `job` is what needs them, and `extra` what installs them."""
    for package in packages:
        try:
            import_module(package)
        except ImportError:
            raise missing_extra(extra, f"{job} needs {_DISPLAY_NAMES.get(package, package)}") from None


def require_neural(job: str, *packages: str) -> None:
    """Import PyTorch and any further packages of the extra `neural`, and raise if one is missing."""
    require_packages("neural", job, "torch", *packages)


@contextmanager
def torch_state(job: str, seed: int, threads: int) -> Iterator[None]:
    """Seed PyTorch, set its threads and enable gradients for the length of the block, in order to train.

    Its random state and threads are the whole process's, so they are put back afterwards. Blocks on several threads
    take turns, since they would draw from each other's random numbers.
    """
    require_neural(job)
    import torch

    with _TORCH_IN_USE, torch.random.fork_rng(devices=[]), torch.enable_grad(), ExitStack() as restoring:
        restoring.callback(torch.set_num_threads, torch.get_num_threads())
        restoring.enter_context(thread_limit(threads))
        torch.default_generator.manual_seed(seed)
        torch.set_num_threads(threads)
        yield
