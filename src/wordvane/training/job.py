"""What a method is given, and what it hands back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.embeddings.record import MatrixRecord
from wordvane.embeddings.tables import Tables
from wordvane.progress import OnProgress


class Job(NamedTuple):
    corpus: Corpus
    counts: NDArray[np.int64]  # of its first words: those that reach the minimum
    threads: int
    memory: int  # the budget for counts, in bytes
    random: np.random.Generator
    progress: OnProgress


class Outcome(NamedTuple):
    tables: Tables
    threads: int
    losses: tuple[float | None, ...]
    examples: int
    matrix: MatrixRecord | None = None
