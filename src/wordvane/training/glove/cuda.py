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
from wordvane.training.core.loop import Chunk, TrainingPlan
from wordvane.training.engines.cuda.device import Device
from wordvane.training.engines.cuda.engine import STEPS, CudaEngine, batch_size, side_of
from wordvane.training.glove.tables import GloVeTables, Totals, pace_at, weigh
from wordvane.training.recipe import GloVeRecipe

_BATCH = 1 << 14  # strips
_STRIP_BYTES = 4 + 8 * STRIP + 32  # and its place in the order, while that is shuffled


def cut_strips(band: Band, recipe: GloVeRecipe, seen: NDArray[np.bool_]) -> tuple[Strips, Totals]:
    """A row's cells are dealt to its strips in turn, so that each has common and rare columns."""
    (logs, weights), rows, columns = weigh(band, recipe), (band.keys >> 32) - band.rows.start, band.keys & 0xFFFFFFFF
    sizes = np.bincount(rows, minlength=len(band.rows))
    counts = -(-sizes // STRIP)
    slots, turns = np.divmod(np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[rows], counts[rows])
    places, shape = (np.cumsum(counts) - counts)[rows] + turns, (counts.sum(), STRIP)
    strips = Strips(
        np.repeat(np.array(band.rows, np.int32), counts), np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
    )
    strips.columns[places, slots], strips.targets[places, slots] = columns, logs
    seen[strips.rows] = seen[columns] = True
    return strips, Totals.of(logs, weights, int(np.count_nonzero(rows + band.rows.start == columns)))


class GloVeCudaEngine(CudaEngine):
    def __init__(
        self,
        card: Device,
        bands: list[Strips],
        tables: GloVeTables,
        course: TrainingPlan,
        recipe: GloVeRecipe,
        job: Job,
    ) -> None:
        """`bands` is used up."""
        self._size, total = batch_size(course.length, 1, _BATCH), course.positions
        spans = [
            [range(start, min(total, start + STEPS * self._size))] for start in range(0, total, STEPS * self._size)
        ]
        super().__init__(card, course, loop.Schedule(course, lambda _: spans, job.random))
        self._recipe, self._epoch, self._random = recipe, -1, torch.Generator(card.device)
        self._strips = Strips(*(self.put(part[:0]).new_empty((total, *part.shape[1:])) for part in bands[0]))
        while bands:
            for whole, part in zip(self._strips, band := bands.pop(), strict=True):
                whole[total - len(part) : total] = self.put(part)
            total -= len(band.rows)
        sides = [side_of(self.visiting(tables.table[i::2]), self.visiting(tables.state[i::2])) for i in (0, 1)]
        self.add_sides(sides, np.sqrt(job.counts), recipe.dim)

    def train_round(self, chunks: list[Chunk], staged: None, is_early: bool) -> Tensor:
        [chunk], recipe, kernels = chunks, self._recipe, self.card.kernels
        if self._epoch != chunk.epoch:
            self._epoch, random = chunk.epoch, self._random.manual_seed(chunk.seed)
            self._order = torch.randperm(self.course.positions, generator=random, device=self.card.device)
        order = self._order[chunk.start : chunk.stop]
        tallies = self.sides[0].table.new_empty((len(order), 2))
        batches = list(zip(order.split(self._size), tallies.split(self._size), strict=True))
        for step, rate in enumerate(np.linspace(*chunk.rates, len(batches), endpoint=False).tolist()):
            (some, loss_stats), profiles, pace = batches[step], self.profiles(step, is_early), pace_at(rate, recipe)
            kernels.fit_strips(*self.sides, self._strips, some, recipe.x_max, recipe.alpha, loss_stats)
            for side, profile in zip(self.sides, profiles, strict=True):
                kernels.apply(side, profile, pace * recipe.lr, pace * recipe.bias_lr, recipe.lr**2 / recipe.dim)
        return tallies


def prepare(
    recipe: GloVeRecipe, job: Job, seen: NDArray[np.bool_], stack: ExitStack
) -> tuple[GloVeTables, TrainingPlan, loop.Engine]:
    card, bands, totals = job.card, list[Strips](), list[Totals]()
    assert card
    size, what = 4 * len(seen) * (4 * padded.stride_for(recipe.dim) + 2 * NOTES + 8), f"{len(seen):,} words"
    card.require_room(size, f"{what} of dimension {recipe.dim:,}", "Lower --dim, raise --min-count")

    def take(found: tuple[Strips, Totals]) -> None:
        nonlocal size
        bands.append(found[0])
        totals.append(found[1])
        size += _STRIP_BYTES * len(found[0].rows)
        card.require_room(size, f"{what} and their cells so far", "Lower --window, raise --min-count")

    counter = job.counter(recipe.window, recipe.weights, recipe.sample, triangle=True)
    counter.count(lambda band: cut_strips(band, recipe, seen), take, job.progress)
    course = reduce(Totals.plus, totals).course(recipe)._replace(positions=sum(len(band.rows) for band in bands))
    tables = GloVeTables.started(len(seen), recipe, job.random)
    with card.in_use():
        return tables, course, GloVeCudaEngine(card, bands, tables, course, recipe, job)
