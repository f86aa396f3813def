"""Changing a setting of the whole process for a while, so that it is put back even if blocks overlap on threads."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager


class SharedChange:
    """A change that the first block to need it makes, and the last one to end undoes.

    If each block put back what it found, the second of two that overlap would put back the first one's change.
    """

    def __init__(self, change: Callable[[], AbstractContextManager[object]]) -> None:
        self._change = change
        self._undo = ExitStack()
        self._running_blocks = 0
        self._lock = threading.Lock()

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """Keep the change in force for the length of the block."""
        with self._lock:
            if not self._running_blocks:
                self._undo.enter_context(self._change())
            self._running_blocks += 1
        try:
            yield
        finally:
            with self._lock:
                self._running_blocks -= 1
                if not self._running_blocks:
                    self._undo.close()
