"""GloVe: the cells that the kernel fits, and its tables."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.counter import Band, Counter
from wordvane.embeddings.record import MatrixRecord
from wordvane.embeddings.tables import Tables
from wordvane.errors import TrainingError
from wordvane.kernels import glove as kernels
from wordvane.kernels.jit import when_compiling
from wordvane.progress import Progress
from wordvane.spill import SpillingArray
from wordvane.training import loop, padded
from wordvane.training.job import Job, Outcome
from wordvane.training.loop import Stretch, Tally
from wordvane.training.recipe import GloVeRecipe

_TILE_ROWS, _TILE_COLUMNS = 64, 256  # consecutive rows, by every 256th column
_STRETCH = 8_192  # cells. Stretches come in random order, so short ones keep the whole order close to a shuffle
_START = 8  # vectors start within ±8/dim. The reference's ±0.5/dim is slow to get going, and scores a point less
_COOLING = 0.25  # the last share of the run, in which the rate falls to zero


def _tile(band: Band, recipe: GloVeRecipe, seen: NDArray[np.bool_], seed: int) -> tuple[NDArray[Any], int, float]:
    """The band's cells in the order of training, how many lie on the diagonal, and the loss of predicting zeros."""
    targets = np.log(band.values, dtype=np.float32)
    weights = np.exp(np.minimum(0, np.float32(recipe.alpha) * (targets - np.float32(np.log(recipe.x_max)))))
    cells, ends = (
        np.empty(len(targets), kernels.CELL),
        np.zeros((-(-len(band.rows) // _TILE_ROWS) * _TILE_COLUMNS, 2), int),
    )
    kernels.scatter_to_tiles(cells, band.keys, targets, weights, _TILE_ROWS, _TILE_COLUMNS, ends, seen, seed)
    return cells, int(np.count_nonzero(cells["row"] == cells["column"])), float((weights * targets**2).sum() / 2)


class GloVeTrainer:
    unit = "cells"

    def __init__(self, counter: Counter, cells: SpillingArray, recipe: GloVeRecipe, job: Job) -> None:
        self._cells, self._recipe, self._words = cells, recipe, len(job.counts)
        self._seen = np.zeros(self._words, bool)
        self.tokens, self.untrained_loss, seed = 0, 0.0, int(job.random.integers(2**62))

        def take(tiled: tuple[NDArray[Any], int, float]) -> None:
            cells.append(tiled[0])
            self.tokens, self.untrained_loss = (
                self.tokens + 2 * len(tiled[0]) - tiled[1],
                self.untrained_loss + tiled[2],
            )

        with when_compiling(lambda: job.progress(Progress("compiling"))):
            _tile(Band(range(0), np.empty(0, np.int64), np.empty(0)), recipe, self._seen, seed)
        counter.count(lambda band: _tile(band, recipe, self._seen, seed), take, job.progress)
        self.positions = len(cells)
        self.untrained_loss = max(0.1, self.untrained_loss / self.positions)  # counts of 1 would make it 0
        self.stretch = max(1, min(_STRETCH, _STRETCH * 1000 // recipe.dim, max(1_000, self.positions // 256)))
        self.threads = min(job.threads, -(-self.positions // self.stretch))

        self._table = padded.zeros(2 * self._words, self._words, recipe.dim)
        self._state = np.ones((2 * self._words, kernels.STATE), np.float32)
        padded.fill_uniform(self._table[:, : recipe.dim], min(0.1, _START / recipe.dim), job.random)
        padded.fill_uniform(self._state[:, kernels.BIAS, None], 0.5 / recipe.dim, job.random)

    def worker(self, thread: int) -> Callable[[Stretch], Tally]:
        scratch, dim, lr = np.zeros(kernels.SCRATCH, np.float32), self._recipe.dim, self._recipe.lr

        def train(stretch: Stretch) -> Tally:
            cells = self._cells[stretch.start : stretch.stop]
            pace = min(1.0, stretch.rates[0] / lr / _COOLING)
            steps, loss = kernels.fit_cells(
                cells, self._table, self._state, dim, lr, self._recipe.bias_lr, pace, scratch
            )
            return Tally(steps, steps, loss)

        train(Stretch(0, 0, (0.0, 0.0), 0))  # compiles, or loads from the cache, on the caller's thread
        return train

    def finish(self) -> Tables:
        recipe = self._recipe
        contexts = self._table[1::2, : recipe.dim].copy()
        words = padded.unpad(self._table.reshape(self._words, -1), self._words, recipe.dim)
        biases = np.ascontiguousarray(self._state[:, kernels.BIAS].reshape(-1, 2).T)
        words[~self._seen] = contexts[~self._seen] = 0  # their random start would pass for a meaning
        loop.require_bounded((words, contexts, biases), recipe.lr)
        return Tables(words, contexts, use=recipe.vectors, centre=recipe.centre, biases=biases)


def fit(recipe: GloVeRecipe, job: Job) -> Outcome:
    counter = job.counter(recipe.window, recipe.weights, recipe.sample, triangle=True)
    with closing(SpillingArray(kernels.CELL, counter.most_cells, counter.spare)) as cells:
        trainer = GloVeTrainer(counter, cells, recipe, job)
        try:
            history = loop.run(trainer, recipe.epochs, recipe.lr, trainer.threads, job.random, job.progress)
        except TrainingError as error:
            if recipe.bias_lr <= 1:
                raise
            raise TrainingError(f"{error} Or the biases' rate {recipe.bias_lr:g} is: try --bias-lr 1.") from None
    matrix = MatrixRecord(len(job.counts), trainer.tokens)
    return Outcome(trainer.finish(), trainer.threads, tuple(history.losses), history.examples, matrix)
