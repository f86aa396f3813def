"""What a method's `fit` is given, and what it hands back."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.machine import memory_budget
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.counter import CooccurrenceCounter
from wordvane.embeddings.record import MatrixRecord
from wordvane.embeddings.sampling import keep_probabilities
from wordvane.embeddings.tables import Tables
from wordvane.kernels.jit import when_compiling
from wordvane.progress import OnProgress, Progress
from wordvane.training.core.checkpoints import Checkpoints
from wordvane.training.settings import CountMethod, EngineName, Method


class Job(NamedTuple):
    """Everything about a run, apart from the method's settings.

    Attributes:
        corpus: The text, as ids.
        counts: The counts of the corpus's first words, those that reach the minimum count. With `start`, the model's.
        engine: The engine that is to train.
        threads: How many threads it may use; on a cluster, each worker has its own number.
        random: The source of all of the run's random choices.
        progress: What to tell of the run's progress.
        deterministic: Whether the result must not depend on the number of threads.
        checkpoints: Where the run is kept.
        start: Tables to continue from, with a row for each word. A row of zeros starts afresh.
        frozen: (2, words): the input and output rows that must stay as they are. Only the lockstep engine takes it.
        device: The GPU, an `engines.cuda.device.Device`, if that is to train.
    """

    corpus: Corpus
    counts: NDArray[np.int64]
    engine: EngineName
    threads: int
    random: np.random.Generator
    progress: OnProgress
    deterministic: bool
    checkpoints: Checkpoints
    start: Tables | None = None
    frozen: NDArray[np.bool_] | None = None
    device: Any = None

    def draw_seed(self) -> int:
        """A seed for a kernel, or for a worker's own generator."""
        return int(self.random.integers(2**62))

    def reporting_compilation(self) -> AbstractContextManager[object]:
        """A block in which `progress` is told if a kernel has to be compiled, which takes some seconds."""
        return when_compiling(lambda: self.progress(Progress("compiling")))

    def engine_setup(self, method: Method) -> Callable[..., Any]:
        """The function that the method declares for setting up this job's engine."""
        prepare: Callable[..., Any] = resolve_name(method.implementation.engines[self.engine])
        return prepare

    def counter(self, settings: CountMethod, *, triangle: bool) -> CooccurrenceCounter:
        """A counter of the corpus's co-occurrences. With `triangle`, it counts only half of the symmetric matrix."""
        return CooccurrenceCounter(
            self.corpus,
            keep_probabilities(self.counts, settings.sample, "paper"),
            int(settings.window),
            settings.weights,
            triangle=triangle,
            memory=memory_budget(settings.memory),
            threads=self.threads,
            seed=self.draw_seed(),
        )


class FitResult(NamedTuple):
    """The trained tables, and what the model's record says of the run."""

    tables: Tables
    threads: int  # that were used
    losses: tuple[float | None, ...]  # the mean of each epoch
    examples: int
    matrix: MatrixRecord | None = None
