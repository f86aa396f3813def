"""GloVe on a GPU. The host counts, and the cells stay on the card, in strips that each epoch shuffles."""

from contextlib import ExitStack
from functools import reduce

import numpy as np
import torch
from numpy.typing import NDArray

from wordvane.corpus.counter import Band
from wordvane.kernels.gpu.shapes import NOTES, STRIP, Strips, Tensor
from wordvane.training.core import loop, padded
from wordvane.training.core.job import Job
from wordvane.training.core.plan import TrainingPlan
from wordvane.training.core.schedule import Chunk, Schedule
from wordvane.training.engines.cuda.device import Device
from wordvane.training.engines.cuda.engine import STEPS, CudaEngine, batch_size, side_of
from wordvane.training.glove.cells import CellTotals, targets_and_weights
from wordvane.training.glove.settings import GloVe
from wordvane.training.glove.tables import GloVeTables, cooldown_factor

_BATCH = 1 << 14  # strips
_STRIP_BYTES = 4 + 8 * STRIP + 32  # and its place in the order, while that is shuffled


def cut_strips(band: Band, settings: GloVe, seen: NDArray[np.bool_]) -> tuple[Strips, CellTotals]:
    """A row's cells are dealt to its strips in turn, so that each has common and rare columns."""
    (logs, weights), rows, columns = (
        targets_and_weights(band, settings),
        (band.keys >> 32) - band.rows.start,
        band.keys & 0xFFFFFFFF,
    )
    sizes = np.bincount(rows, minlength=len(band.rows))
    counts = -(-sizes // STRIP)
    slots, turns = np.divmod(np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[rows], counts[rows])
    places, shape = (np.cumsum(counts) - counts)[rows] + turns, (counts.sum(), STRIP)
    strips = Strips(
        np.repeat(np.array(band.rows, np.int32), counts), np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
    )
    strips.columns[places, slots], strips.targets[places, slots] = columns, logs
    seen[strips.rows] = seen[columns] = True
    return strips, CellTotals.of(logs, weights, int(np.count_nonzero(rows + band.rows.start == columns)))


class GloVeCudaEngine(CudaEngine):
    def __init__(
        self,
        card: Device,
        bands: list[Strips],
        tables: GloVeTables,
        course: TrainingPlan,
        settings: GloVe,
        job: Job,
    ) -> None:
        """`bands` is used up."""
        self._size, total = batch_size(course.total_positions, 1, _BATCH), course.positions
        spans = [
            [range(start, min(total, start + STEPS * self._size))] for start in range(0, total, STEPS * self._size)
        ]
        super().__init__(card, course, Schedule(course, lambda _: spans, job.random))
        self._recipe, self._epoch, self._random = settings, -1, torch.Generator(card.device)
        self._strips = Strips(*(self.put(part[:0]).new_empty((total, *part.shape[1:])) for part in bands[0]))
        while bands:
            for whole, part in zip(self._strips, band := bands.pop(), strict=True):
                whole[total - len(part) : total] = self.put(part)
            total -= len(band.rows)
        sides = [side_of(self.visiting(tables.table[i::2]), self.visiting(tables.state[i::2])) for i in (0, 1)]
        self.add_sides(sides, np.sqrt(job.counts), settings.dim)

    def train_round(self, chunks: list[Chunk], staged: None, is_early: bool) -> Tensor:
        [chunk], settings, kernels = chunks, self._recipe, self.card.kernels
        if self._epoch != chunk.epoch:
            self._epoch, random = chunk.epoch, self._random.manual_seed(chunk.seed)
            self._order = torch.randperm(self.course.positions, generator=random, device=self.card.device)
        order = self._order[chunk.start : chunk.stop]
        tallies = self.sides[0].table.new_empty((len(order), 2))
        batches = list(zip(order.split(self._size), tallies.split(self._size), strict=True))
        for step, rate in enumerate(np.linspace(*chunk.learning_rates, len(batches), endpoint=False).tolist()):
            (some, loss_stats), profiles, pace = (
                batches[step],
                self.profiles(step, is_early),
                cooldown_factor(rate, settings),
            )
            kernels.fit_strips(*self.sides, self._strips, some, settings.x_max, settings.alpha, loss_stats)
            for side, profile in zip(self.sides, profiles, strict=True):
                kernels.apply(side, profile, pace * settings.lr, pace * settings.bias_lr, settings.lr**2 / settings.dim)
        return tallies


def prepare(
    settings: GloVe, job: Job, seen: NDArray[np.bool_], stack: ExitStack
) -> tuple[GloVeTables, TrainingPlan, loop.Engine]:
    card, bands, totals = job.device, list[Strips](), list[CellTotals]()
    assert card
    size, what = 4 * len(seen) * (4 * padded.stride_for(settings.dim) + 2 * NOTES + 8), f"{len(seen):,} words"
    card.require_room(size, f"{what} of dimension {settings.dim:,}", "Lower --dim, raise --min-count")

    def take(found: tuple[Strips, CellTotals]) -> None:
        nonlocal size
        bands.append(found[0])
        totals.append(found[1])
        size += _STRIP_BYTES * len(found[0].rows)
        card.require_room(size, f"{what} and their cells so far", "Lower --window, raise --min-count")

    counter = job.counter(settings, triangle=True)
    counter.count(lambda band: cut_strips(band, settings, seen), take, job.progress)
    course = reduce(CellTotals.plus, totals).plan(settings)
    course.positions = sum(len(band.rows) for band in bands)
    tables = GloVeTables.initialize(len(seen), settings, job.random)
    with card.in_use():
        return tables, course, GloVeCudaEngine(card, bands, tables, course, settings, job)
