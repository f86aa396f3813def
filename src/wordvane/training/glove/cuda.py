"""GloVe on a GPU. The host counts, and the cells stay on the device, in strips that each epoch shuffles.

A strip holds up to `STRIP` cells of one row of the matrix. The plan's positions are strips here, and not cells.
"""

from contextlib import ExitStack

import numpy as np
import torch
from numpy.typing import NDArray

from wordvane.corpus.counter import Band
from wordvane.kernels.gpu.shapes import STRIP, CellStrips, Tensor
from wordvane.training.core.job import Job
from wordvane.training.core.loop import Engine
from wordvane.training.core.plan import TrainingPlan
from wordvane.training.core.schedule import Chunk, Schedule
from wordvane.training.engines.cuda.engine import (
    STEPS_PER_ROUND,
    CudaEngine,
    choose_batch_size,
    new_param_state,
    param_bytes,
)
from wordvane.training.engines.cuda.moments import MomentEstimator
from wordvane.training.glove.cells import CellTotals, targets_and_weights
from wordvane.training.glove.settings import GloVe
from wordvane.training.glove.tables import GloVeTables, cooldown_factor

_MAX_BATCH_SIZE = 1 << 14  # strips
_BYTES_PER_STRIP = 4 + 8 * STRIP + 32  # its row, its cells, and its place in the order while that is shuffled


def prepare(
    settings: GloVe, job: Job, seen: NDArray[np.bool_], cleanup: ExitStack
) -> tuple[GloVeTables, TrainingPlan, Engine]:
    """Count the cells, and set up the tables and the engine that trains them."""
    bands, totals = _count_strips(settings, job, seen)
    plan = totals.plan(settings)
    plan.positions = sum(len(strips.rows) for strips in bands)
    tables = GloVeTables.initialize(len(seen), settings, job.random)
    with job.device.as_current():
        return tables, plan, GloVeCudaEngine(settings, plan, tables, bands=bands, job=job)


def _count_strips(settings: GloVe, job: Job, seen: NDArray[np.bool_]) -> tuple[list[CellStrips], CellTotals]:
    """The strips of each band of rows, and their totals. It raises as soon as the device could not hold them."""
    words = len(seen)
    size = param_bytes(words, settings.dim)
    job.device.require_memory(size, f"{words:,} words of dimension {settings.dim:,}", "Lower `dim`, raise `min_count`")
    bands = []
    totals = CellTotals()

    def store(band: tuple[CellStrips, CellTotals]) -> None:
        nonlocal size, totals
        strips, band_totals = band
        bands.append(strips)
        totals = totals.plus(band_totals)
        size += _BYTES_PER_STRIP * len(strips.rows)
        job.device.require_memory(size, f"{words:,} words and their cells so far", "Lower `window`, raise `min_count`")

    counter = job.counter(settings, triangle=True)
    counter.count(lambda band: _cut_strips(band, settings, seen), store, job.progress)
    return bands, totals


def _cut_strips(band: Band, settings: GloVe, seen: NDArray[np.bool_]) -> tuple[CellStrips, CellTotals]:
    """Cut a band's cells into strips, as NumPy arrays, and mark in `seen` the words that have any.

    A row's cells go to its strips round-robin, so that each strip has both common and rare columns.
    """
    targets, weights = targets_and_weights(band, settings)
    rows = (band.keys >> 32) - band.rows.start  # within the band, and sorted
    columns = band.keys & 0xFFFFFFFF

    cells_per_row = np.bincount(rows, minlength=len(band.rows))
    strips_per_row = (cells_per_row + STRIP - 1) // STRIP
    first_cells = np.cumsum(cells_per_row) - cells_per_row
    first_strips = np.cumsum(strips_per_row) - strips_per_row
    cell_in_row = np.arange(len(rows)) - first_cells[rows]
    slots, strip_in_row = np.divmod(cell_in_row, strips_per_row[rows])
    strip_numbers = first_strips[rows] + strip_in_row

    shape = (strips_per_row.sum(), STRIP)
    strips = CellStrips(
        rows=np.repeat(np.array(band.rows, np.int32), strips_per_row),
        columns=np.full(shape, -1, np.int32),
        targets=np.zeros(shape, np.float32),
    )
    strips.columns[strip_numbers, slots] = columns
    strips.targets[strip_numbers, slots] = targets
    seen[strips.rows] = True
    seen[columns] = True
    on_diagonal = int(np.count_nonzero(rows + band.rows.start == columns))
    return strips, CellTotals.of(targets, weights, on_diagonal)


class GloVeCudaEngine(CudaEngine):
    """Trains GloVe. It empties the list of `bands` as it moves them to the device, which frees the host's memory."""

    def __init__(
        self, settings: GloVe, plan: TrainingPlan, tables: GloVeTables, *, bands: list[CellStrips], job: Job
    ) -> None:
        self._settings = settings
        self._batch_size = choose_batch_size(plan.total_positions, multiple_of=1, max_size=_MAX_BATCH_SIZE)
        # A round is one chunk. Chunks come in order, since the strips themselves are shuffled on the device.
        chunk_size = STEPS_PER_ROUND * self._batch_size
        starts = range(0, plan.positions, chunk_size)
        rounds = [[range(start, min(plan.positions, start + chunk_size))] for start in starts]
        super().__init__(job.device, plan, Schedule(plan, lambda _: rounds, job.random))

        self._random = torch.Generator(self.device.torch_device)
        self._order: Tensor = None  # of the strips, in one epoch
        self._epoch_of_order = -1
        self._strips = self._upload_strips(bands)
        self._words = new_param_state(self.mirror(tables.table[0::2]), self.mirror(tables.state[0::2]))
        self._contexts = new_param_state(self.mirror(tables.table[1::2]), self.mirror(tables.state[1::2]))
        self._moments = MomentEstimator(self.device, np.sqrt(job.counts), settings.dim)

    def _upload_strips(self, bands: list[CellStrips]) -> CellStrips:
        """Join the bands on the device. It takes them out of the list, from the last to the first."""
        stop = self.plan.positions
        device = self.device.torch_device
        strips = CellStrips(
            rows=torch.empty(stop, dtype=torch.int32, device=device),
            columns=torch.empty((stop, STRIP), dtype=torch.int32, device=device),
            targets=torch.empty((stop, STRIP), dtype=torch.float32, device=device),
        )
        while bands:
            band = bands.pop()
            start = stop - len(band.rows)
            for tensor, array in zip(strips, band, strict=True):
                tensor[start:stop] = self.upload(array)
            stop = start
        return strips

    def train_round(self, chunks: list[Chunk], data: None, is_early: bool) -> Tensor:
        """Queue a round's steps, and return (strips, 2): the examples and the loss of each strip."""
        [chunk] = chunks
        settings = self._settings
        order = self._order_of_epoch(chunk)[chunk.start : chunk.stop]
        batches = order.split(self._batch_size)
        loss_stats = self._words.table.new_empty((len(order), 2))
        stats_of_batches = loss_stats.split(self._batch_size)
        scheduled_rates = np.linspace(*chunk.learning_rates, len(batches), endpoint=False)

        for step, scheduled_rate in enumerate(scheduled_rates.tolist()):
            if step == 0 or is_early:
                context_moments = self._moments.measure(self._contexts.table)
                word_moments = self._moments.measure(self._words.table)
            self.device.kernels.fit_strips(
                self._words,
                self._contexts,
                self._strips,
                batches[step],
                x_max=settings.x_max,
                alpha=settings.alpha,
                loss_stats=stats_of_batches[step],
            )
            cooldown = cooldown_factor(scheduled_rate, settings)
            for params, partner_moments in ((self._words, context_moments), (self._contexts, word_moments)):
                self.device.kernels.apply_changes(
                    params,
                    partner_moments,
                    learning_rate=cooldown * settings.lr,
                    bias_learning_rate=cooldown * settings.bias_lr,
                    squares_scale=settings.lr**2 / settings.dim,
                )
        return loss_stats

    def _order_of_epoch(self, chunk: Chunk) -> Tensor:
        """The numbers of all strips, in the random order of the chunk's epoch."""
        if self._epoch_of_order != chunk.epoch:
            self._epoch_of_order = chunk.epoch
            self._random.manual_seed(chunk.seed)
            self._order = torch.randperm(self.plan.positions, generator=self._random, device=self.device.torch_device)
        return self._order
