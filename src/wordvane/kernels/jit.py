"""The decorators that compile and cache kernels, and a way to hear when compiling starts.

Two things here rest on how Numba behaves and not on what it documents, so tests/kernels/test_jit.py checks both: it
names its cache files after a function's `__qualname__`, and it reads and writes them in `_CACHE_MODULE`.
"""

import hashlib
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

from wordvane._util.process_state import SharedChange

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba refuses an option that it does not know, so a release that drops one of these cannot go unnoticed.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",  # dividing by zero gives inf or NaN, so it needs no test
    "fastmath": {"contract"},  # a * b + c may become one instruction. `True` would also assume NaN away
    "no_cfunc_wrapper": True,  # no kernel is passed as an argument
    # Kernels allocate nothing, so they need no reference counts. With those, a third of the kernels make atomic
    # updates to the counts of the arrays that they pass on. Numba has no documented way to turn them off.
    "_nrt": False,
}
_INLINE_OPTIONS = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}

_CACHE_MODULE = "numba.core.caching"


def _digest_sources() -> str:
    """Return a hash of all the source files in this folder."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


_SOURCES_DIGEST = _digest_sources()


def kernel(function: Function) -> Function:
    """Make the function an entry point from Python, which is compiled on its first call and releases the GIL.

    Its machine code is cached on disk. Where the cache cannot be read or written, each process compiles it anew.
    """
    compiled: Any

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        nonlocal compiled
        try:
            return compiled(*args, **kwargs)
        except Exception as error:
            if not _is_from_cache(error):
                raise
        # A cache file is damaged, or the disk is full. Numba met that before the kernel ran, so a second call is safe.
        compiled = uncached
        _clear_cache(function)
        return uncached(*args, **kwargs)

    # Numba's cache notices edits to a function's own file, but not to its callees in other files. With the digest in
    # the function's name, any edit leads to new cache files.
    function.__qualname__ += f"_{_SOURCES_DIGEST}"

    uncached = njit(nogil=True, **_OPTIONS)(function)
    try:
        compiled = _with_cache(function)
    except RuntimeError:  # there is no folder to write a cache in
        compiled = uncached
    return cast(Function, call)


def _with_cache(function: Callable[..., Any]) -> Any:
    """Return a new Numba dispatcher for the function, which uses the cache on disk."""
    return njit(nogil=True, cache=True, **_OPTIONS)(function)


def _is_from_cache(error: Exception) -> bool:
    """Return whether Numba raised the error while it read or wrote its cache. A damaged pickle can raise any type."""
    modules = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__))
    return _CACHE_MODULE in modules


def _clear_cache(function: Callable[..., Any]) -> None:
    """Empty the function's cache if that is possible, so that the next process fills it afresh."""
    with suppress(OSError, RuntimeError):
        _with_cache(function).recompile()  # which first empties the cache. A new dispatcher has nothing to compile


def inline(function: Function) -> Function:
    """Make the function a part of the kernels that call it, which LLVM inlines. Python cannot call it."""
    return cast(Function, njit(**_INLINE_OPTIONS)(function))


def inline_sum(function: Function) -> Function:
    """Do as `inline` does, for a sum whose terms may be added in any order. That lets LLVM use SIMD instructions."""
    options = _INLINE_OPTIONS | {"fastmath": {"contract", "reassoc"}}
    return cast(Function, njit(**options)(function))


class _CompileListener(event.Listener):  # type: ignore[misc]
    """Hears Numba compile on the thread that made this listener, and raises the interrupts that were lost meanwhile."""

    def __init__(self, notify: Callable[[], object]) -> None:
        self._notify = notify
        self.thread = threading.current_thread()
        self.lost_interrupts: list[BaseException] = []

    def raise_lost_interrupt(self) -> None:
        if self.lost_interrupts:
            raise self.lost_interrupts[0]

    def on_start(self, event: event.Event) -> None:
        if threading.current_thread() is self.thread:
            self._notify()

    def on_end(self, event: event.Event) -> None:
        if threading.current_thread() is self.thread:
            self.raise_lost_interrupt()


_listeners: list[_CompileListener] = []  # one for each block of `when_compiling` that is running, on any thread


@contextmanager
def _catch_lost_interrupts() -> Iterator[None]:
    """Pass to the thread's listener a Ctrl-C that arrives while LLVM is calling back into Python, which drops it."""
    usual_hook = sys.unraisablehook

    def hook(unraisable: Any) -> None:
        listeners = [listener for listener in _listeners.copy() if listener.thread is threading.current_thread()]
        if listeners and isinstance(unraisable.exc_value, KeyboardInterrupt | SystemExit):
            listeners[-1].lost_interrupts.append(unraisable.exc_value)
        else:
            usual_hook(unraisable)

    sys.unraisablehook = hook
    try:
        yield
    finally:
        if sys.unraisablehook is hook:  # or else the program has set another since, which stays
            sys.unraisablehook = usual_hook


_INTERRUPT_HOOK = SharedChange(_catch_lost_interrupts)


@contextmanager
def when_compiling(notify: Callable[[], object]) -> Iterator[None]:
    """Within the block, call `notify` whenever this thread has to compile a function that the cache does not hold."""
    listener = _CompileListener(notify)
    _listeners.append(listener)
    try:
        with _INTERRUPT_HOOK.in_force(), event.install_listener("numba:compile", listener):
            yield
    finally:
        _listeners.remove(listener)
        listener.raise_lost_interrupt()
