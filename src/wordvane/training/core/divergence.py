"""Recognizing a run whose numbers have blown up, so that it ends in an error and not in a useless model."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from wordvane.errors import TrainingError

_MAX_VALUE = 1e6  # in a table


def diverged(reason: str, learning_rate: float) -> TrainingError:
    """The error for a run that diverged, with a learning rate to try instead."""
    lower = min(learning_rate / 4, 0.05)
    return TrainingError(
        f"Training diverged: {reason}. The learning rate {learning_rate:g} is too high for this corpus; "
        f"try `lr={lower:g}`."
    )


def require_bounded(tables: Iterable[NDArray[np.float32]], learning_rate: float) -> None:
    """Raise if a table holds a huge number, or NaN."""
    for table in tables:
        if not -_MAX_VALUE < table.min() <= table.max() < _MAX_VALUE:  # every comparison with NaN is false
            raise diverged("some vectors blew up", learning_rate)
