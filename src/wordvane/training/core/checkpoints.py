"""Saving a run to disk while it trains, and resuming from there.

A checkpoint holds the run's identity (its corpus, method and settings), its state (how far it has come) and its arrays.
Every kind of training uses it in the same way:

    require_usable(path, every, resume)          # before the corpus is read
    checkpoints = Checkpoints(path, every)
    checkpoints.identify({"seed": seed})         # refuses the checkpoint of another run
    state = checkpoints.restore(arrays)          # {} if there is no checkpoint
    ...
    if checkpoints.is_due():
        checkpoints.save(state, arrays)
"""

import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._io import storage
from wordvane._io.endings import require_native_name
from wordvane._io.outputs import PathLike, as_path, check_writable
from wordvane._util.validation import require_choice, require_real
from wordvane.errors import DamagedFileError, OutputError, SettingsError

Arrays = dict[str, NDArray[Any]]

# By default, the seconds between checkpoints are a share of the run's age, within these bounds.
_INTERVAL_SHARE_OF_AGE = 0.1
_MIN_INTERVAL = 10
_MAX_INTERVAL = 600
_MAX_SAVING_SHARE = 0.02  # of the run's time; the interval grows past its bound to keep to this
_ASSUMED_BYTES_PER_SECOND = 3e8  # the disk's speed, until a checkpoint has been timed
_MIN_SECONDS_WORTH_SAVING = 3  # of training, when a run is interrupted


def require_usable(path: PathLike | None, every: float | None, resume: bool, is_discarded: bool = False) -> None:
    """Raise whatever would stop a run from being saved or resumed, as far as that is known before the corpus is read.

    Args:
        path: The checkpoint's file, or None for a run that has none.
        every: The seconds between checkpoints, or None for the default.
        resume: Whether the run goes on from the file, if it exists.
        is_discarded: Whether the caller will remove the file. What it holds then does not matter.
    """
    require_choice("resume", resume, (True, False))
    if path is None:
        if resume or every is not None:
            raise SettingsError("`resume` and `checkpoint_every` need a checkpoint. Name its file, or leave them out.")
        return
    if every is not None:
        require_real("checkpoint_every", every, 0, 1e9)
    if as_path(path).exists() and not is_discarded:
        _load(as_path(path))  # raises for a file that is damaged, of another version or not a checkpoint
        if not resume:
            raise OutputError(
                f"The checkpoint {path} holds an unfinished run. Go on from it with `resume=True`, "
                "or delete it to start again."
            )
    require_native_name(path, ".checkpoint")
    check_writable(path)


def _load(path: Path) -> storage.Contents:
    """Open a checkpoint. It is mapped, since its arrays are only copied into those of the run."""
    return storage.load(path, storage.kinds.CHECKPOINT, mmap=True)


class Checkpoints:
    """One run's checkpoint file. If the file exists, the run resumes from it.

    Args:
        path: The file. With None, a checkpoint is never due.
        every: The seconds between checkpoints. By default they grow with the run's age.
        max_interval: The seconds to which that default grows.
    """

    def __init__(
        self, path: PathLike | None = None, every: float | None = None, *, max_interval: float = _MAX_INTERVAL
    ) -> None:
        self.path = None if path is None else as_path(path)
        self.every = every
        self._max_interval = max_interval
        self._identity: dict[str, Any] = {}
        self._saved = _load(self.path) if self.path and self.path.exists() else None  # until `restore` has used it
        self._started_at = 0.0
        self._saved_at = 0.0
        self._seconds_to_save = 0.0

    def saved_identity(self, name: str) -> Any:
        """Return that entry of the saved run's identity, or None if there is no run to resume."""
        if self._saved is None:
            return None
        return self._saved.metadata["run"].get(name)

    def identify(self, identity: dict[str, Any]) -> None:
        """Add to the values that must stay the same when the run is resumed, and raise if the saved run's differ."""
        self._identity |= identity
        if self._saved is None:
            return
        differences = [
            f"{name} is {_describe(value)} now, and was {_describe(self.saved_identity(name))}"
            for name, value in identity.items()
            if value != self.saved_identity(name)
        ]
        if differences:
            raise SettingsError(
                f"The checkpoint {self.path} is of another run: {'; '.join(differences)}. "
                "Give the same corpus and settings, or delete it to start again."
            )

    def restore(self, arrays: Arrays) -> dict[str, Any]:
        """Fill the arrays from the checkpoint and return its state, or return {} if there is none. Start the clock."""
        state = {}
        if self._saved is not None:
            metadata, saved_arrays = self._saved
            self._saved = None  # so that the file is unmapped before it is replaced
            if _shapes(saved_arrays) != _shapes(arrays):
                raise self.mismatch_error()
            for name, array in arrays.items():
                np.copyto(array, saved_arrays[name])
            state = metadata["state"]
        self._started_at = time.monotonic()
        self._saved_at = self._started_at
        self._seconds_to_save = sum(array.nbytes for array in arrays.values()) / _ASSUMED_BYTES_PER_SECOND
        return state

    def mismatch_error(self) -> DamagedFileError:
        """Return the error for a checkpoint that names this run, but from which the run cannot go on."""
        return DamagedFileError(f"The checkpoint {self.path} does not fit its run", "Delete it to start the run again")

    def is_due(self) -> bool:
        """Return whether it is time for the next checkpoint."""
        if self.every is not None:
            return self._has_waited(self.every)
        age = self._saved_at - self._started_at
        interval = min(self._max_interval, max(_MIN_INTERVAL, _INTERVAL_SHARE_OF_AGE * age))
        return self._has_waited(max(interval, self._seconds_to_save / _MAX_SAVING_SHARE))

    def is_worth_saving(self) -> bool:
        """Return whether an interrupted run has trained long enough since its last checkpoint to save another."""
        return self.is_due() or self._has_waited(max(_MIN_SECONDS_WORTH_SAVING, self._seconds_to_save))

    def _has_waited(self, seconds: float) -> bool:
        return self.path is not None and time.monotonic() - self._saved_at >= seconds

    def save(self, state: dict[str, Any], arrays: Arrays) -> None:
        """Replace the checkpoint, or warn if it cannot be written. `schemas.TrainState` lists the state's keys."""
        assert self.path
        began = time.monotonic()
        try:
            storage.save(self.path, storage.kinds.CHECKPOINT, {"run": self._identity, "state": state}, arrays)
        except OutputError as error:  # the run may still end well, and the last checkpoint stands
            warnings.warn(f"A checkpoint was skipped. {error}", stacklevel=1)
        self._saved_at = time.monotonic()
        self._seconds_to_save = self._saved_at - began


def _shapes(arrays: Arrays) -> dict[str, tuple[int, ...]]:
    return {name: array.shape for name, array in arrays.items()}


def _describe(value: object) -> str:
    """Return a value of a run's identity as a message shows it."""
    if value is None:
        return "unset"
    if isinstance(value, bool):
        return "on" if value else "off"
    return str(value)
