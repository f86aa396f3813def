"""The optional parts: telling users how to install one, and borrowing PyTorch."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module, metadata
from typing import Any

from wordvane.errors import WordvaneError

_KNOWN_AS = {"torch": "PyTorch", "triton": "Triton"}


def _install_command(extra: str) -> str:
    """The project is on no index, so the command names the place that it was installed from."""
    with suppress(metadata.PackageNotFoundError, KeyError):
        origin = json.loads(metadata.distribution("wordvane").read_text("direct_url.json") or "{}")
        url = f"{origin['vcs_info']['vcs']}+{origin['url']}" if "vcs_info" in origin else origin["url"]
        return f'pip install "wordvane[{extra}] @ {url}"'
    return f'pip install ".[{extra}]" (in a clone of wordvane)'


def missing_extra(extra: str, need: str) -> WordvaneError:
    return WordvaneError(f"{need}, which is not installed. Run: {_install_command(extra)}")


def require_packages(extra: str, job: str, *packages: str) -> None:
    for package in packages:
        try:
            import_module(package)
        except ImportError:
            raise missing_extra(extra, f"{job} needs {_KNOWN_AS.get(package, package)}") from None


def require_neural(job: str, *packages: str) -> None:
    require_packages("neural", job, "torch", *packages)


@contextmanager
def torch_state(job: str, seed: int, threads: int) -> Iterator[None]:
    """For training. PyTorch's random state and threads are the whole process's, and are put back."""
    require_neural(job)
    import torch
    from threadpoolctl import threadpool_limits

    before = torch.get_num_threads()
    with torch.random.fork_rng(devices=[]), torch.enable_grad(), threadpool_limits(threads, "blas"):
        torch.default_generator.manual_seed(seed)
        torch.set_num_threads(threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def on_first_use(package: str, **homes: str) -> Callable[[str], Any]:
    """A package's `__getattr__` for the names that need Numba, so that loading and querying never pay for it."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return find
