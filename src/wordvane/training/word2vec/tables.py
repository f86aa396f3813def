"""The two tables of skip-gram and CBOW: how they start, and what is made of them in the end."""

import copy
import math
from functools import partial, reduce
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wordvane._util.parallel import SINGLE_THREAD, ThreadPool
from wordvane.corpus.id_file import spans
from wordvane.embeddings.tables import Tables
from wordvane.kernels.sampling import mark_words_with_neighbours
from wordvane.training.core import padded
from wordvane.training.core.checkpoints import Arrays
from wordvane.training.core.divergence import require_bounded
from wordvane.training.core.job import Job
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.settings import Direction


class WordTables:
    """The tables while they are trained.

    Args:
        plan: The run.
        job: Its corpus, its random numbers, and the tables to continue from, if there are any.
        spare_rows: How many rows the engine wants for its own use, after the words' rows.
        syncs_per_epoch: About how often in an epoch the engine can call `sync`.

    Attributes:
        inputs: (words + spare rows, stride): the rows that predict.
        outputs: The same shape: the rows that are predicted. In the hierarchical softmax, those of the tree's nodes.
            With `tied` tables, it is the very same array as `inputs`.
    """

    trained: tuple[str, ...] = ("inputs", "outputs")  # the names of the attributes that training changes

    def __init__(self, plan: Word2VecPlan, job: Job, spare_rows: int, syncs_per_epoch: float) -> None:
        self._settings = plan.settings
        self._words = plan.words
        self._tree = plan.tree
        self._has_trained_input, self._has_trained_output = self._rows_to_keep(job)

        words = plan.words
        dim = plan.settings.dim
        self.inputs = padded.zeros(words + spare_rows, words, dim)
        padded.fill_uniform(self.inputs[:words, :dim], 1 / dim, job.random)
        if plan.settings.tied:
            self.outputs = self.inputs
        else:
            self.outputs = padded.zeros(words + spare_rows, words, dim)
            padded.fill_uniform(self.outputs[:words, :dim], _output_scale(plan) / math.sqrt(dim), job.random)
        if job.start:
            _copy_known_rows(self.inputs, job.start.inputs)
        if job.start and job.start.outputs is not None:
            _copy_known_rows(self.outputs, job.start.outputs)

    def _rows_to_keep(self, job: Job) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """For the inputs and for the outputs: whether each word's row will mean anything after training."""
        if job.start:
            return np.ones(self._words, bool), np.ones(self._words, bool)
        marks = reduce(np.logical_or, job.corpus.map_shards(partial(find_neighbours, self._words)))
        return trained_rows(marks, self._settings.direction)

    def arrays(self) -> Arrays:
        """Views of all that training changes, by name."""
        return {"inputs": self.inputs[: self._words], "outputs": self.outputs[: self._words]}

    def copy(self, pool: ThreadPool) -> Self:
        """A copy with tables of its own."""
        duplicate = copy.copy(self)
        for name in self.trained:
            setattr(duplicate, name, padded.copy_table(getattr(self, name), 0, pool))
        return duplicate

    def __sizeof__(self) -> int:
        """The bytes of its tables, by which Dask keeps a worker within its memory."""
        return sum(array.nbytes for array in self.arrays().values())

    def sync(self, done_before: int, done_after: int, pool: ThreadPool = SINGLE_THREAD) -> None:
        """Do what falls due between those two positions of the run. Only fastText has anything to do."""

    def finish(self) -> Tables:
        """The trained tables, without their padding. This object cannot be used afterwards."""
        settings = self._settings
        output_rows = self._words if self._tree is None else self._words - 1  # a tree has one inner node fewer
        inputs = padded.unpad(self.inputs, self._words, settings.dim)
        outputs = inputs if settings.tied else padded.unpad(self.outputs, output_rows, settings.dim)
        require_bounded((inputs, outputs), settings.lr)

        # The random start of a row that was never trained would pass for a meaning.
        if settings.tied:
            inputs[~(self._has_trained_input | self._has_trained_output)] = 0
        else:
            inputs[~self._has_trained_input] = 0
            if self._tree is None:
                outputs[~self._has_trained_output] = 0
        return Tables(inputs, outputs, tree=self._tree, use=settings.vectors, centre=settings.centre)


def _output_scale(plan: Word2VecPlan) -> float:
    """The output rows start within ±this / √dim.

    From zeros, as in word2vec.c, training is slow to get going, which costs CBOW and short runs 2 to 3 points on
    analogies. Long skip-gram runs need no help, and on a small corpus would keep the noise.
    """
    for_short_run = 0.1 / (plan.first_learning_rate * plan.epochs) - 0.25
    return min(2, max(plan.architecture.min_output_scale, for_short_run))


def _copy_known_rows(table: NDArray[np.float32], start: NDArray[np.float32]) -> None:
    """Copy the rows of `start` into a padded table. A row of zeros is a new word's, which keeps its random start."""
    rows, dim = start.shape
    np.copyto(table[:rows, :dim], start, where=start.any(axis=1, keepdims=True))


def find_neighbours(words: int, ids: NDArray[np.int32]) -> NDArray[np.bool_]:
    """(words, 2): whether each word ever has another after it in its unit, and whether it ever has one before it."""
    marks = np.zeros((words, 2), bool)
    previous = -1
    for _, span in spans(ids):
        previous = mark_words_with_neighbours(marks, span, previous)
    return marks


def trained_rows(marks: NDArray[np.bool_], direction: Direction) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """From what `find_neighbours` gives: whether each word ever predicts another, and whether it is ever predicted."""
    has_later, has_earlier = marks.T
    if direction == "forward":
        return has_later, has_earlier
    if direction == "backward":
        return has_earlier, has_later
    return has_later | has_earlier, has_later | has_earlier
