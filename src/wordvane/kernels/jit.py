"""How kernels are compiled and cached."""

import hashlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event
from numba.core.runtime import rtsys

from wordvane._util.process_state import SharedChange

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
        compiled = njit(nogil=True, cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no writable cache folder
        return cast(Function, njit(nogil=True, **_OPTIONS)(function))
    _load_without_compiler(compiled)
    return cast(Function, compiled)


def _load_without_compiler(compiled: Any) -> None:
    """To load from its cache, Numba first imports all that it could compile: 0.4 s that kernels do not need."""
    cache = getattr(compiled, "_cache", None)
    if cache is None or not hasattr(cache, "_load_overload"):
        return

    def load(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return cache._load_overload(signature, context)

    cache.load_overload = load


def inline(function: Function) -> Function:
    """A part of a kernel, which LLVM inlines. Python cannot call it."""
    return cast(Function, njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def reordering(function: Function) -> Function:
    """`inline` for a sum whose terms may be added in any order, which lets LLVM use vectors."""
    options = _OPTIONS | {"fastmath": {"contract", "reassoc"}}
    return cast(Function, njit(forceinline=True, no_cpython_wrapper=True, **options)(function))


class _CompileListener(event.Listener):  # type: ignore[misc]
    def __init__(self, tell: Callable[[], object]) -> None:
        self._tell = tell
        self.thread = threading.current_thread()
        self.lost: list[BaseException] = []

    def raise_lost(self) -> None:
        if self.lost:
            raise self.lost[0]

    def on_start(self, event: event.Event) -> None:
        if threading.current_thread() is self.thread:
            self._tell()

    def on_end(self, event: event.Event) -> None:
        if threading.current_thread() is self.thread:
            self.raise_lost()


_listeners: list[_CompileListener] = []  # of the blocks of `when_compiling` that are running, on any thread


@contextmanager
def _catching_lost_interrupts() -> Iterator[None]:
    """Python drops a Ctrl-C that arrives while LLVM is calling back into it. This hands it to the thread's listener."""
    usual_hook = sys.unraisablehook

    def hook(lost: Any) -> None:
        own = [listener for listener in _listeners.copy() if listener.thread is threading.current_thread()]
        if own and isinstance(lost.exc_value, KeyboardInterrupt | SystemExit):
            own[-1].lost.append(lost.exc_value)
        else:
            usual_hook(lost)

    sys.unraisablehook = hook
    try:
        yield
    finally:
        if sys.unraisablehook is hook:  # or the program has set another since, which stays
            sys.unraisablehook = usual_hook


_HOOK = SharedChange(_catching_lost_interrupts)


@contextmanager
def when_compiling(tell: Callable[[], object]) -> Iterator[None]:
    """Call `tell` whenever this thread has to compile a function because the cache does not hold it."""
    listener = _CompileListener(tell)
    _listeners.append(listener)
    try:
        with _HOOK.in_force(), event.install_listener("numba:compile", listener):
            yield
    finally:
        _listeners.remove(listener)
        listener.raise_lost()
