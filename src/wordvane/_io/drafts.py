"""The hidden files that outputs are written to first, and the removal of those that killed processes left.

A draft, NAME.part, has an empty NAME.lock beside it, which its writer keeps locked. The system releases that however
the process ends. The draft itself is not locked, since on a Windows share that would shut out its own writer.
"""

import hashlib
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


def _prefix(destination: Path) -> str:
    """Return how the names of this destination's drafts and locks begin."""
    return f".wordvane-{hashlib.sha256(os.fsencode(destination.name)).hexdigest()[:8]}-"


def _acquire(lock: Path, held: ExitStack) -> None:
    """Lock the file until `held` is closed. It raises BlockingIOError if another process has it."""
    if sys.platform != "win32":  # there, a file that is open cannot be removed, which is lock enough
        import fcntl

        fcntl.flock(held.enter_context(lock.open("rb+")), fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_abandoned(destination: Path) -> None:
    """Remove the destination's drafts and locks whose writers are dead."""
    for leftover in destination.parent.glob(f"{_prefix(destination)}*"):
        lock = leftover.with_suffix(".lock")
        with suppress(OSError), ExitStack() as held:  # an error says that its writer is alive, or is another user
            if lock.exists():
                _acquire(lock, held)
                lock.unlink()
            leftover.with_suffix(".part").unlink()


def _new_lock(destination: Path, held: ExitStack) -> Path:
    """Create a lock file that this process holds until `held` is closed, and that is removed then."""
    while True:  # until it is locked, another process may take it for an abandoned one
        lock = destination.parent / f"{_prefix(destination)}{secrets.token_hex(6)}.lock"
        held.callback(lock.unlink, missing_ok=True)
        held.enter_context(lock.open("xb"))
        try:
            _acquire(lock, held)
        except (BlockingIOError, FileNotFoundError):
            continue
        except OSError:  # this file system has no locks, so no other process can take it either
            return lock
        if lock.exists():
            return lock


def reserve(destination: Path, held: ExitStack) -> bool:
    """Reserve a name until `held` is closed, and return True; or return False if a living process has it."""
    _remove_abandoned(destination)
    lock = destination.parent / f"{_prefix(destination)}reserved.lock"
    with ExitStack() as attempt:
        try:
            file = lock.open("xb")
        except FileExistsError:
            return False
        attempt.callback(lock.unlink, missing_ok=True)
        attempt.enter_context(file)
        # On a file system without locks, the reservation is given up at once: one that a killed run left behind could
        # never be told from a live one.
        with suppress(OSError):
            _acquire(lock, attempt)
            held.push(attempt.pop_all())
    return True


@contextmanager
def new_draft(destination: Path) -> Iterator[Path]:
    """Create an empty, hidden file in the destination's folder. It is gone afterwards, unless it was renamed."""
    _remove_abandoned(destination)
    with ExitStack() as held:
        draft = _new_lock(destination, held).with_suffix(".part")
        held.callback(draft.unlink, missing_ok=True)
        draft.touch(exist_ok=False)
        yield draft
