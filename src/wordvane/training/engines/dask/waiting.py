"""Waiting for a cluster, but not for ever."""

import time
import warnings
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from wordvane.errors import ClusterError

OnWait = Callable[[], object]  # called again and again during a wait. It may report progress, or raise to end the wait

_MAX_WAIT_SECONDS = 600  # for whatever holds up a run that has begun
_WARNING_SECONDS = 10  # into that wait, the user is told of it
_CALLBACK_SECONDS = 0.1  # between two calls of an `OnWait`


def do_nothing() -> None:
    """Do nothing. It is the `OnWait` of a caller that has nothing to report."""


class Obstacle(NamedTuple):
    """What holds up a run, and what the user can do about it. Both are sentences without their full stops."""

    problem: str
    advice: str


class Wait:
    """One wait for results. It keeps calling `on_wait`, and gives up if an obstacle lasts too long.

    Attributes:
        lost_workers: For each rank, how many workers it has lost during this wait.
        network_fault: What was wrong when the workers last tried to connect to each other, if anything was.
        peers_checked_at: When that was, or when the wait began.
    """

    def __init__(self, on_wait: OnWait) -> None:
        self.lost_workers = Counter[int]()
        self.network_fault: Obstacle | None = None
        self.peers_checked_at = time.monotonic()
        self._on_wait = on_wait
        self._next_callback_at = 0.0
        self._held_up_since: float | None = None
        self._has_warned = False

    def tick(self) -> None:
        """Call `on_wait` if that is due."""
        if time.monotonic() >= self._next_callback_at:
            self._on_wait()
            self._next_callback_at = time.monotonic() + _CALLBACK_SECONDS

    def sleep(self, seconds: float) -> None:
        """Sleep for so many seconds, and wake up in between to call `on_wait`."""
        end = time.monotonic() + seconds
        while (seconds_left := end - time.monotonic()) > 0:
            time.sleep(min(seconds_left, _CALLBACK_SECONDS))
            self.tick()

    def note_obstacle(self, obstacle: Obstacle) -> None:
        """Note that the run cannot go on for now. Raise `ClusterError` if that has been so for too long."""
        if self._held_up_since is None:
            self._held_up_since = time.monotonic()
        waited = time.monotonic() - self._held_up_since
        if waited >= _MAX_WAIT_SECONDS:
            raise ClusterError(f"{obstacle.problem}, after a wait of {_MAX_WAIT_SECONDS} s. {obstacle.advice}.")
        if waited >= _WARNING_SECONDS and not self._has_warned:
            self._has_warned = True
            message = f"{obstacle.problem}. The run waits up to {_MAX_WAIT_SECONDS} s for that to change."
            warnings.warn(message, stacklevel=1)

    def clear_obstacle(self) -> None:
        """Note that nothing holds the run up any more."""
        self._held_up_since = None
        self._has_warned = False
