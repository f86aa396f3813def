"""GloVe's training data: the cells of the co-occurrence matrix, each with its target and its weight.

The matrix is symmetric, so only the triangle with column <= row is stored, and each cell is fitted both ways.
"""

from contextlib import ExitStack, closing
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._io.spill import SpillingArray
from wordvane.corpus.counter import Band, CooccurrenceCounter
from wordvane.kernels import glove as kernels
from wordvane.training.core.job import Job
from wordvane.training.core.plan import TrainingPlan, ceil_div
from wordvane.training.glove.settings import GloVe

# A tile holds the cells of some consecutive rows and of every 256th column, whose vectors fit in the cache together.
_TILE_ROWS = 64
_COLUMN_STEP = 256
_MIN_UNTRAINED_LOSS = 0.1  # counts of 1 would make it 0


class CellTotals(NamedTuple):
    """Sums over some cells."""

    stored: int = 0  # their number, in the triangle
    cells: int = 0  # their number, in the whole matrix
    loss: float = 0.0  # of predicting zeros

    @classmethod
    def of(cls, targets: NDArray[np.float32], weights: NDArray[np.float32], on_diagonal: int) -> "CellTotals":
        """The totals of the stored cells with those targets and weights, of which so many lie on the diagonal."""
        return cls(
            stored=len(targets), cells=2 * len(targets) - on_diagonal, loss=float((weights * targets**2).sum() / 2)
        )

    def plus(self, other: "CellTotals") -> "CellTotals":
        """The totals of both sets of cells together."""
        return CellTotals(self.stored + other.stored, self.cells + other.cells, self.loss + other.loss)

    def plan(self, settings: GloVe) -> TrainingPlan:
        """The plan of a run over these cells."""
        return TrainingPlan(
            epochs=settings.epochs,
            positions=self.stored,
            first_learning_rate=settings.lr,
            last_learning_rate=0,
            untrained_loss=max(_MIN_UNTRAINED_LOSS, self.loss / self.stored),
            progress_per_epoch=self.cells,
            progress_unit="cells",
        )


def targets_and_weights(band: Band, settings: GloVe) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """For each count x: the target log x, and the weight min(1, (x / x_max) ** alpha), as in the paper's equation 9."""
    targets = np.log(band.values, dtype=np.float32)
    log_weights = np.float32(settings.alpha) * (targets - np.float32(np.log(settings.x_max)))
    return targets, np.exp(np.minimum(0, log_weights))


class TiledBand(NamedTuple):
    """The cells of some rows, tile after tile, and shuffled within each tile."""

    cells: NDArray[Any]
    bounds: NDArray[np.int64]  # (tiles, 2): where each tile starts and stops
    totals: CellTotals


def tile_band(band: Band, settings: GloVe, *, partitions: int, seen: NDArray[np.bool_], seed: int) -> TiledBand:
    """Put a band's cells in the order of training, and mark in `seen` the words that have any.

    With `partitions` of the words, a tile is the block between two of them. With 0, the tiles suit the cache.
    """
    targets, weights = targets_and_weights(band, settings)
    if partitions:
        tile_shape = (0, partitions)
        tiles = partitions**2
    else:
        tile_shape = (_TILE_ROWS, _COLUMN_STEP)
        tiles = ceil_div(len(band.rows), _TILE_ROWS) * _COLUMN_STEP
    cells = np.empty(len(targets), kernels.CELL)
    bounds = np.zeros((tiles, 2), np.int64)
    kernels.scatter_to_tiles(cells, band.keys, targets, weights, *tile_shape, bounds, seen, seed)
    on_diagonal = int(np.count_nonzero(cells["row"] == cells["column"]))
    return TiledBand(cells, bounds, CellTotals.of(targets, weights, on_diagonal))


class StoredCells(NamedTuple):
    """All cells, band after band, in memory or on disk."""

    cells: SpillingArray
    bounds: NDArray[np.int64]  # (bands, partitions², 2): where each band's part of each block starts and stops
    totals: CellTotals


def store_cells(
    counter: CooccurrenceCounter,
    settings: GloVe,
    job: Job,
    *,
    partitions: int,
    seen: NDArray[np.bool_],
    cleanup: ExitStack,
) -> StoredCells:
    """Count the cells on this machine. They last until `cleanup` closes. `tile_band` describes the other keywords."""
    cells = cleanup.enter_context(closing(SpillingArray(kernels.CELL, counter.max_cells, counter.spare_bytes)))
    seed = job.draw_seed()
    bounds = []
    totals = CellTotals()

    def tile(band: Band) -> TiledBand:
        return tile_band(band, settings, partitions=partitions, seen=seen, seed=seed)

    def store(band: TiledBand) -> None:
        nonlocal totals
        if partitions:
            bounds.append(len(cells) + band.bounds)
        cells.append(band.cells)
        totals = totals.plus(band.totals)

    with job.reporting_compilation():
        tile(Band(range(0), np.empty(0, np.int64), np.empty(0)))  # compiles the kernel on the caller's thread
    counter.count(tile, store, job.progress)
    return StoredCells(cells, np.array(bounds), totals)
