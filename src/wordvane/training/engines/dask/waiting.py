"""Waiting for a cluster, but not for ever."""

import time
import warnings
from collections import Counter
from collections.abc import Callable

from wordvane.errors import ClusterError

# In seconds:
_PATIENCE = 600  # to wait for whatever holds up a run that has begun
_WARN_AFTER = 10  # of that wait
_CALLBACK_EVERY = 0.1


class Wait:
    """One wait for results: it keeps the caller's callback going, and gives up on what holds it up for too long.

    Attributes:
        losses: For each lane, how many workers it has lost during this wait.
        cut_off: A worker that was silent or could not reach another, when that was last checked: a problem and advice.
        peers_checked: When that was, or when the wait began.
    """

    def __init__(self, meanwhile: Callable[[], object]) -> None:
        self.losses = Counter[int]()
        self.cut_off: tuple[str, str] | None = None
        self.peers_checked = time.monotonic()
        self._meanwhile = meanwhile
        self._next_callback = 0.0
        self._held_up_since: float | None = None
        self._has_warned = False

    def tick(self) -> None:
        """Call the callback if it is due."""
        if time.monotonic() >= self._next_callback:
            self._meanwhile()
            self._next_callback = time.monotonic() + _CALLBACK_EVERY

    def sleep(self, seconds: float) -> None:
        """Sleep, but for calling the callback."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(left, _CALLBACK_EVERY))
            self.tick()

    def all_is_well(self) -> None:
        """Note that nothing holds the run up any more."""
        self._held_up_since = None
        self._has_warned = False

    def held_up(self, problem: str, advice: str) -> None:
        """Note that the run cannot go on for now, and raise if that has been so for too long."""
        if self._held_up_since is None:
            self._held_up_since = time.monotonic()
        waited = time.monotonic() - self._held_up_since
        if waited >= _PATIENCE:
            raise ClusterError(f"{problem}, after a wait of {_PATIENCE} s. {advice}.")
        if waited >= _WARN_AFTER and not self._has_warned:
            self._has_warned = True
            warnings.warn(f"{problem}. The run waits up to {_PATIENCE} s for that to change.", stacklevel=1)
