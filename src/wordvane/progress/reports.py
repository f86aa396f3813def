"""What long jobs tell the `progress` callback that they are given. It is called on the caller's thread."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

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
    "embedding",
    "recommending",
]


@dataclass(frozen=True)
class Progress:
    """How far a long job has come.

    Attributes:
        stage: What it is doing, such as "reading" or "training".
        tokens: The work that is done in this stage, over all epochs.
        total: All the work of this stage; None while that is unknown, as in reading.
        epochs: The number of epochs. A Transformer's are tenths of its budget.
        losses: The mean loss of each finished epoch; None for one that had no examples.
        unit: What `tokens` and `total` count: GloVe trains on cells, and SVD makes passes.
        scores: A tagger's F1 on its dev split, for each finished epoch.
        held_out: A Transformer's loss on held-out text, for each finished epoch.
    """

    stage: Stage
    tokens: int = 0
    total: int | None = None
    epochs: int = 0
    losses: tuple[float | None, ...] = ()
    unit: str = "tokens"
    scores: tuple[float, ...] = ()
    held_out: tuple[float, ...] = ()


OnProgress = Callable[[Progress], object]
