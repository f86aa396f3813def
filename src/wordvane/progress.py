"""What long jobs tell the `progress` callback that they are given. It is called on the caller's thread."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from wordvane.errors import SettingsError

Stage = Literal[
    "compiling",
    "reading",
    "phrases",
    "counting",
    "merging",
    "clustering",
    "labelling",
    "training",
    "comparing",
    "encoding",
]


@dataclass(frozen=True)
class Progress:
    stage: Stage
    tokens: int = 0  # done so far in this stage, over all epochs
    total: int | None = None  # unknown while reading
    epochs: int = 0
    losses: tuple[float | None, ...] = ()  # the mean loss of each finished epoch; None if it had no examples
    unit: str = "tokens"  # what `tokens` and `total` count: GloVe trains on cells, and SVD makes passes
    scores: tuple[float, ...] = ()  # a tagger's F1 on its dev split, for each finished epoch
    held_out: tuple[float, ...] = ()  # a Transformer's loss on held-out text. Its `epochs` are tenths of the budget


OnProgress = Callable[[Progress], object]


def reporter(progress: OnProgress | None) -> OnProgress:
    if progress is not None and not callable(progress):
        raise SettingsError(f"progress must be a function that takes a Progress, such as print, not {progress!r}.")
    return progress or (lambda _: None)
