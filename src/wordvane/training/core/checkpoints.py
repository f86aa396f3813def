"""CheckpointOptions a run on disk while it trains, and going on from there."""

import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._io import storage
from wordvane._io.endings import require_native_name
from wordvane._io.outputs import PathLike, as_path, check_writable
from wordvane._util.validation import require_real
from wordvane.errors import DamagedFileError, OutputError, SettingsError

Arrays = dict[str, NDArray[Any]]

_SHORTEST, _LONGEST, _AGE_SHARE = (
    10,
    600,
    0.1,
)  # seconds between checkpoints: that share of the run so far, within those
_COST_SHARE, _BYTES_A_SECOND = 0.02, 3e8  # of the time, at most; the disk's speed until it has been measured
_WORTH_KEEPING = 3  # seconds of training, when a run is interrupted


def require_usable(path: PathLike | None, every: float | None, resume: bool, is_discarded: bool = False) -> None:
    """What can be checked before the corpus is read. A checkpoint that `is_discarded` is not looked into."""
    if path is None:
        if resume or every is not None:
            raise SettingsError("resume and checkpoint_every need a checkpoint. Name its file, and leave it turned on.")
        return
    if every is not None:
        require_real("checkpoint_every", every, 0, 1e9)
    if as_path(path).exists() and not is_discarded:
        _open(as_path(path))
        if not resume:
            raise OutputError(
                f"The checkpoint {path} holds an unfinished run. Go on from it with --resume; "
                "or start again, by deleting it or with --force."
            )
    require_native_name(path, ".checkpoint")
    check_writable(path)


def _open(path: Path) -> storage.Contents:
    """It is mapped, since its tables are only copied into those of the run."""
    return storage.load(path, storage.kinds.CHECKPOINT, mmap=True)


class Checkpoints:
    """If its file exists, the run goes on from there. Without a path it keeps nothing."""

    def __init__(self, path: PathLike | None = None, every: float | None = None) -> None:
        self.path, self.every = None if path is None else as_path(path), every
        self._run: dict[str, Any] = {}
        self._kept = _open(self.path) if self.path and self.path.exists() else None
        self._began = self._last = self._cost = 0.0

    def kept_fact(self, name: str) -> Any:
        """Of the run that is to go on; None if there is none."""
        return self._kept and self._kept.metadata["run"].get(name)

    def identify(self, facts: dict[str, Any]) -> None:
        """Say what makes this run the one that it is. A checkpoint of another is refused."""
        self._run |= facts
        if not self._kept:
            return
        differences = [
            f"{name} is {_shown(value)} now, and was {_shown(self.kept_fact(name))}"
            for name, value in facts.items()
            if value != self.kept_fact(name)
        ]
        if differences:
            raise SettingsError(
                f"The checkpoint {self.path} is of another run: {'; '.join(differences)}. "
                "Give the same corpus and settings, or delete it to start again."
            )

    def restore(self, arrays: Arrays) -> dict[str, Any]:
        """Fill the arrays from the checkpoint, if there is one, and give its train_state's fields. The clock starts."""
        train_state = {}
        if self.path and self._kept:
            (facts, kept), self._kept = self._kept, None
            if {name: one.shape for name, one in kept.items()} != {name: one.shape for name, one in arrays.items()}:
                raise self.misfit()
            for name, array in arrays.items():
                np.copyto(array, kept[name])
            train_state = facts["ledger"]
        self._began = self._last = time.monotonic()
        self._cost = sum(array.nbytes for array in arrays.values()) / _BYTES_A_SECOND
        return train_state

    def misfit(self) -> DamagedFileError:
        """The error for a checkpoint that names this run, but from which it cannot go on."""
        return DamagedFileError(f"The checkpoint {self.path} does not fit its run", "Delete it to start the run again")

    def is_due(self) -> bool:
        by_age = min(_LONGEST, max(_SHORTEST, _AGE_SHARE * (self._last - self._began)))
        return self._has_waited(max(by_age, self._cost / _COST_SHARE) if self.every is None else self.every)

    def is_worth_keeping(self) -> bool:
        return self.is_due() or self._has_waited(max(_WORTH_KEEPING, self._cost))

    def _has_waited(self, seconds: float) -> bool:
        return self.path is not None and time.monotonic() - self._last >= seconds

    def save(self, train_state: dict[str, Any], arrays: Arrays) -> None:
        assert self.path
        began = time.monotonic()
        try:
            storage.save(self.path, storage.kinds.CHECKPOINT, {"run": self._run, "ledger": train_state}, arrays)
        except OutputError as error:  # the run may still end well, and the last checkpoint stands
            warnings.warn(f"A checkpoint was skipped. {error}", stacklevel=1)
        self._last = time.monotonic()
        self._cost = self._last - began


def _shown(value: object) -> str:
    return {None: "unset", True: "on", False: "off"}[value] if value is None or isinstance(value, bool) else str(value)
