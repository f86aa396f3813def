"""What long jobs tell the `progress` callback that they are given. It is called on the caller's thread."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Progress:
    stage: Literal["compiling", "reading", "training"]
    tokens: int = 0  # done so far in this stage, over all epochs
    total: int | None = None  # unknown while reading
    epochs: int = 0
    losses: tuple[float | None, ...] = ()  # the mean loss of each finished epoch; None if it had no examples


OnProgress = Callable[[Progress], object]


def ignore(progress: Progress) -> None:
    """The callback of callers who gave none."""
