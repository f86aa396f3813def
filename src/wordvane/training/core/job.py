"""What a method is given, and what it hands back."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.counter import Counter
from wordvane.corpus.windows import Weights
from wordvane.embeddings.record import MatrixRecord
from wordvane.embeddings.sampling import keep_probabilities
from wordvane.embeddings.tables import Tables
from wordvane.progress import OnProgress
from wordvane.training.core.checkpoints import Checkpoints
from wordvane.training.engines.cuda.device import Device


class Job(NamedTuple):
    corpus: Corpus
    counts: NDArray[np.int64]  # of its first words: those that reach the minimum. With `start`, the model's own
    threads: int
    memory: int  # the budget for counts, in bytes
    random: np.random.Generator
    progress: OnProgress
    deterministic: bool
    checkpoints: Checkpoints
    start: Tables | None = None  # of those words, to go on from. Rows of zeros start afresh
    frozen: NDArray[np.bool_] | None = None  # (2, words): input and output rows that stay as they are. If deterministic
    card: Device | None = None  # the GPU, if it is to train
    memory_setting: int | str | None = None  # as it was given, from which a cluster's workers find their own budgets

    def counter(self, window: int, weights: Weights, sample: float, triangle: bool) -> Counter:
        keep, seed = keep_probabilities(self.counts, sample, "paper"), int(self.random.integers(2**62))
        return Counter(
            self.corpus, keep, window, weights, triangle=triangle, memory=self.memory, threads=self.threads, seed=seed
        )


class FitResult(NamedTuple):
    tables: Tables
    threads: int
    losses: tuple[float | None, ...]
    examples: int
    matrix: MatrixRecord | None = None
