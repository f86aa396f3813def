"""What a model remembers of its training."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class TrainingRecord:
    """It holds no times, paths or dates, so equal runs give equal files."""

    method: str
    settings: dict[str, Any]  # with every default filled in
    seed: int
    threads: int
    losses: tuple[float | None, ...]  # the mean over each epoch's examples, if it had any
    examples: int  # pairs for skip-gram, windows for CBOW, over all epochs
    corpus: dict[str, Any]  # the fields of a CorpusSummary
