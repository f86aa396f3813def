"""GloVe's cells and tables, and one step over a chunk of cells."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.counter import Band
from wordvane.embeddings.tables import Tables
from wordvane.kernels import glove as kernels
from wordvane.training.core import loop, padded
from wordvane.training.core.loop import LossStats, TrainingPlan
from wordvane.training.recipe import GloVeRecipe

_TILE_ROWS, _TILE_COLUMNS = 64, 256  # consecutive rows, by every 256th column
_START = 8  # vectors start within ±8/dim. The reference's ±0.5/dim is slow to get going, and scores a point less
_COOLING = 0.25  # the last share of the run, in which the rate falls to zero


class Totals(NamedTuple):
    stored: int = 0  # cells, of the triangle
    cells: int = 0  # of the whole matrix
    loss: float = 0.0  # of predicting zeros

    @classmethod
    def of(cls, targets: NDArray[np.float32], weights: NDArray[np.float32], diagonal: int) -> "Totals":
        return cls(len(targets), 2 * len(targets) - diagonal, float((weights * targets**2).sum() / 2))

    def plus(self, other: "Totals") -> "Totals":
        return Totals(self.stored + other.stored, self.cells + other.cells, self.loss + other.loss)

    def course(self, recipe: GloVeRecipe) -> TrainingPlan:
        untrained_loss = max(0.1, self.loss / self.stored)  # counts of 1 would make it 0
        return TrainingPlan(recipe.epochs, recipe.lr, 0, self.stored, self.cells, "cells", untrained_loss)


class Tiled(NamedTuple):
    cells: NDArray[Any]
    ends: NDArray[np.int64]  # (tiles, 2): where each starts and stops
    totals: Totals


def weigh(band: Band, recipe: GloVeRecipe) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The cells' targets, and their weights."""
    targets = np.log(band.values, dtype=np.float32)
    return targets, np.exp(np.minimum(0, np.float32(recipe.alpha) * (targets - np.float32(np.log(recipe.x_max)))))


def pace_at(rate: float, recipe: GloVeRecipe) -> float:
    """What scales every step. The schedule's rate falls in a straight line; AdaGrad's stays level until the cooling."""
    return min(1.0, rate / recipe.lr / _COOLING)


def tile(band: Band, recipe: GloVeRecipe, classes: int, seen: NDArray[np.bool_], seed: int) -> Tiled:
    """The band's cells in the order of training: by pairs of `classes` if there are any, or else in tiles."""
    targets, weights = weigh(band, recipe)
    shape = (0, classes) if classes else (_TILE_ROWS, _TILE_COLUMNS)
    tiles = classes**2 or -(-len(band.rows) // _TILE_ROWS) * _TILE_COLUMNS
    cells, ends = np.empty(len(targets), kernels.CELL), np.zeros((tiles, 2), np.int64)
    kernels.scatter_to_tiles(cells, band.keys, targets, weights, *shape, ends, seen, seed)
    return Tiled(cells, ends, Totals.of(targets, weights, int(np.count_nonzero(cells["row"] == cells["column"]))))


class GloVeTables(NamedTuple):
    """Rows 2i and 2i + 1 of each are word i's."""

    table: NDArray[np.float32]
    state: NDArray[np.float32]

    @classmethod
    def started(cls, words: int, recipe: GloVeRecipe, random: np.random.Generator) -> "GloVeTables":
        table, state = padded.zeros(2 * words, words, recipe.dim), np.ones((2 * words, kernels.STATE), np.float32)
        padded.fill_uniform(table[:, : recipe.dim], min(0.1, _START / recipe.dim), random)
        padded.fill_uniform(state[:, kernels.BIAS, None], 0.5 / recipe.dim, random)
        return cls(table, state)

    def fit(self, cells: NDArray[Any], recipe: GloVeRecipe, rate: float) -> LossStats:
        pace, scratch = pace_at(rate, recipe), np.zeros(kernels.SCRATCH, np.float32)
        steps, loss = kernels.fit_cells(cells, *self, recipe.dim, recipe.lr, recipe.bias_lr, pace, scratch)
        return LossStats(steps, steps, loss)

    def finish(self, recipe: GloVeRecipe, seen: NDArray[np.bool_]) -> Tables:
        contexts = self.table[1::2, : recipe.dim].copy()
        words = padded.unpad(self.table.reshape(len(seen), -1), len(seen), recipe.dim)
        biases = np.ascontiguousarray(self.state[:, kernels.BIAS].reshape(-1, 2).T)
        words[~seen] = contexts[~seen] = 0  # their random start would pass for a meaning
        loop.require_bounded((words, contexts, biases), recipe.lr)
        return Tables(words, contexts, use=recipe.vectors, centre=recipe.centre, biases=biases)


def chunk_size_for(recipe: GloVeRecipe, cells: int) -> int:
    """Chunks come in random order, so short ones keep the whole order close to a shuffle."""
    return max(1, min(8_192, 8_192_000 // recipe.dim, max(1_000, cells // 256)))
