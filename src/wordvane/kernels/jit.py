"""How kernels are compiled and cached."""

import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts (`_nrt`). `fastmath=True` would assume NaN away.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False, "no_cfunc_wrapper": True}


def _digest_of_sources() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


_SOURCES = _digest_of_sources()


def kernel(function: Function) -> Function:
    """An entry point from Python: releases the GIL, and is cached on disk where there is somewhere to write."""
    # Numba's cache misses edits to callees in other files. It files code by name, so the name carries every source.
    function.__qualname__ += f"_{_SOURCES}"
    try:
        return cast(Function, njit(nogil=True, cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no writable cache folder
        return cast(Function, njit(nogil=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A part of a kernel, which LLVM inlines. Python cannot call it."""
    return cast(Function, njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


class _CompileListener(event.Listener):  # type: ignore[misc]
    def __init__(self, notify: Callable[[], object]) -> None:
        self._tell, self._thread = notify, threading.current_thread()

    def on_start(self, event: event.Event) -> None:
        if threading.current_thread() is self._thread:
            self._tell()

    def on_end(self, event: event.Event) -> None:
        pass


@contextmanager
def when_compiling(notify: Callable[[], object]) -> Iterator[None]:
    """Call `notify` whenever a function has to be compiled because the cache does not hold it."""
    with event.install_listener("numba:compile", _CompileListener(notify)):
        yield
