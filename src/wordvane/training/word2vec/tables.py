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
from wordvane.kernels.sampling import BOTH, mark_accompanied
from wordvane.training.core import loop, padded
from wordvane.training.core.checkpoints import Arrays
from wordvane.training.core.job import Job
from wordvane.training.word2vec.plan import Word2VecPlan


def _accompanied(words: int, ids: NDArray[np.int32]) -> NDArray[np.bool_]:
    marks, previous = np.zeros((words, 2), bool), -1
    for _, span in spans(ids):
        previous = mark_accompanied(marks, span, previous)
    return marks


class WordTables:
    """`inputs` and `outputs` have a padded row for each word, and `spare` more for an engine's own use."""

    trained: tuple[str, ...] = ("inputs", "outputs")  # the attributes that change

    def __init__(self, steps: Word2VecPlan, job: Job, spare: int, pauses: float) -> None:
        """`catch_up` will be called, with all that was learnt merged, about `pauses` times an epoch."""
        self._recipe, self._words, self._tree = steps.recipe, steps.words, steps.tree
        recipe, words, dim = steps.recipe, steps.words, steps.recipe.dim
        self._lonely = self._lonely_words(steps, job)
        self.inputs, self.outputs = (padded.zeros(words + spare, words, dim) for _ in range(2))
        padded.fill_uniform(self.inputs[:words, :dim], 1 / dim, job.random)
        # From zeros, as in word2vec.c, training is slow to get going, which costs CBOW and short runs 2 to 3 points on
        # analogies. Long skip-gram runs need no help, and on a small corpus would keep the noise.
        spread = min(2, max(1 if steps.cbow else 0, 0.1 / (recipe.lr * recipe.epochs) - 0.25))
        padded.fill_uniform(self.outputs[:words, :dim], spread / math.sqrt(dim), job.random)
        if job.start:
            for table, given in ((self.inputs, job.start.inputs), (self.outputs, job.start.outputs)):
                if given is not None:
                    np.copyto(table[: len(given), :dim], given, where=given.any(axis=1, keepdims=True))

    def _lonely_words(self, steps: Word2VecPlan, job: Job) -> NDArray[np.bool_]:
        """(words, 2): whether a word's input row, and its output row, never has a neighbour and so is not trained."""
        if job.start:
            return np.zeros((steps.words, 2), bool)
        marks = reduce(np.logical_or, job.corpus.survey(partial(_accompanied, steps.words)))
        return np.asarray(~(marks | marks[:, ::-1] if steps.flow == BOTH else marks[:, :: steps.flow]))

    def arrays(self) -> Arrays:
        """Views of all that training changes."""
        return {"inputs": self.inputs[: self._words], "outputs": self.outputs[: self._words]}

    def copied(self, pool: ThreadPool) -> Self:
        twin = copy.copy(self)
        for name in self.trained:
            setattr(twin, name, padded.copied(getattr(self, name), 0, pool))
        return twin

    def __sizeof__(self) -> int:
        return sum(array.nbytes for array in self.arrays().values())

    def catch_up(self, before: int, after: int, pool: ThreadPool = SINGLE_THREAD) -> None:
        """Do what falls due between chunks, for those positions of the run."""

    def finish(self) -> Tables:
        """The trained tables. This object is used up."""
        recipe = self._recipe
        inputs = padded.unpad(self.inputs, self._words, recipe.dim)
        outputs = padded.unpad(self.outputs, self._words - (self._tree is not None), recipe.dim)
        loop.require_bounded((inputs, outputs), recipe.lr)
        inputs[self._lonely[:, 0]] = 0  # their random start would pass for a meaning
        if self._tree is None:
            outputs[self._lonely[:, 1]] = 0
        return Tables(inputs, outputs, self._tree, recipe.vectors, recipe.centre)
