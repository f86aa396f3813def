"""Skip-gram, CBOW and fastText on a GPU. Ids stream to it a round ahead, and every random choice is made there."""

import math

import numpy as np
import torch

from wordvane.kernels.gpu.shapes import NOTES, TILE, Batch, Ngrams, Tensor
from wordvane.kernels.sampling import BACKWARD, FORWARD
from wordvane.training.core import loop
from wordvane.training.core.job import Job
from wordvane.training.core.schedule import Chunk, Schedule, shuffled_chunks
from wordvane.training.engines.cuda.device import Device
from wordvane.training.engines.cuda.engine import STEPS, CudaEngine, batch_size, side_of
from wordvane.training.fasttext.tables import SubwordTables
from wordvane.training.word2vec import rebalance
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.tables import WordTables

_BATCH = 1 << 16  # tokens that survive subsampling
_VISITS_A_BATCH = 12  # of a typical word, at most. With many more, a few words' rows swing to and fro
_DRAWS, _DRAW_BYTES = 1 << 22, 50  # noise words drawn at a time, unless one step needs more
_STRETCH, _WINDOWS_A_STRETCH = 4_096, 200  # at least. Windows do not cross a chunk's ends here


def _shape(steps: Word2VecPlan) -> tuple[int, int, int]:
    """The tokens in a batch, the positions in a chunk, and the chunks in a round."""
    visits, positions = max(1.0, float(steps.visits.sum())), steps.positions
    shares = steps.visits[steps.visits > 0] / steps.visits.sum()
    perplexity = math.exp(-(shares * np.log(shares)).sum())  # the number of words, if all were as common
    most = min(_BATCH, TILE * math.ceil(_VISITS_A_BATCH * perplexity / TILE))
    batch = batch_size(visits * steps.epochs, TILE, most)
    chunk = min(positions, max(_STRETCH, _WINDOWS_A_STRETCH * steps.window))
    return batch, chunk, max(1, int(min(positions, STEPS * batch * min(4, positions / visits)) // chunk))


def _noise_words(steps: Word2VecPlan) -> int:
    """For a tile: about as many as a token has noise pairs, so that each weighs about 1."""
    return TILE * math.ceil(
        (steps.negatives) * (1 if steps.architecture.averages_context else min(steps.context_size, 32)) / TILE
    )


class Word2VecCudaEngine(CudaEngine):
    def __init__(self, card: Device, steps: Word2VecPlan, tables: WordTables, job: Job) -> None:
        self._size, self._chunk, chunks = _shape(steps)
        cut = shuffled_chunks(steps.positions, self._chunk, chunks)
        super().__init__(card, steps, Schedule(steps, cut, job.random))
        self._steps, self._tables, self._ids = steps, tables, job.corpus.ids
        self._keep, self._random = self.put(steps.keep_thresholds.astype(np.int64)), torch.Generator(card.device)
        self._alias = self.put(steps.alias_table.astype(np.int64))
        sides = [side_of(self.visiting(table)) for table in (tables.inputs, tables.outputs)]
        self.add_sides(
            sides, steps.visits, steps.settings.dim, steps.context_size if steps.architecture.averages_context else 1
        )
        self._means = side_of(
            sides[0].table.new_zeros((self._size * steps.architecture.averages_context, steps.stride))
        )
        self._negatives, self._noise = steps.negatives, _noise_words(steps)
        if isinstance(tables, SubwordTables):
            starts, shared, copies, gains = (self.put(np.asarray(part)) for part in tables.composition()[1:])
            rows, settled = self.visiting(tables.rows), self.visiting(tables.synced)
            self._ngrams = Ngrams(rows, starts, shared, copies, gains, settled)

    def stage(self, chunks: list[Chunk]) -> Tensor:
        ids = np.full((len(chunks), self._chunk + 1), -1, np.int32)
        for row, chunk in zip(ids, chunks, strict=True):
            row[: chunk.stop - chunk.start] = self._ids[chunk.start : chunk.stop]
        return self.stream(ids.ravel())

    def _draw(self, limit: int, *shape: int) -> Tensor:
        return torch.randint(limit, shape, generator=self._random, device=self.card.device)

    def lay_windows(self, ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The words that survive subsampling, and where their contexts start and stop; as `plan_windows` has it."""
        steps, window = self._steps, self._steps.window
        keep = self._keep[ids.clamp(0, steps.words - 1).long()]
        kept = ((ids >= 0) & (ids < steps.words) & (self._draw(2**32, len(ids)) <= keep)).nonzero()[:, 0]
        units, places = (ids < 0).cumsum(0)[kept], torch.arange(len(kept), device=ids.device)
        left = 1 + self._draw(window, len(kept)) if steps.settings.dynamic_window else window
        right = window + 1 - left if steps.settings.dynamic_window else window
        starts = torch.searchsorted(units, units).maximum(places - left * (steps.direction != BACKWARD))
        stops = torch.searchsorted(units, units, right=True).minimum(places + 1 + right * (steps.direction != FORWARD))
        return ids[kept], starts.int(), stops.int()

    def draw_noise(self, *shape: int) -> Tensor:
        chance, usual, other = self._alias[self._draw(len(self._alias), *shape)].unbind(-1)
        return torch.where(self._draw(2**32, *shape) < chance, usual, other).int()

    def train_round(self, chunks: list[Chunk], staged: Tensor, is_early: bool) -> Tensor:
        self._random.manual_seed(chunks[0].seed + chunks[0].start)
        windows, kernels, (inputs, outputs) = self.lay_windows(staged), self.card.kernels, self.sides
        total, cbow = len(windows[0]), self._steps.architecture.averages_context
        count = -(-total // self._size)
        tallies, shape = inputs.table.new_zeros((count, 4)), (self._size // TILE, self._noise)
        ahead = max(1, min(count, _DRAWS // math.prod(shape)))
        rates = np.linspace(chunks[0].learning_rates[0], chunks[-1].learning_rates[1], count, endpoint=False).tolist()
        for step, rate in enumerate(rates):
            batch = Batch(*windows, total * step // count, total * (step + 1) // count, self._steps.window)
            profiles = self.profiles(step, is_early)
            if step % ahead == 0:
                noise = self.draw_noise(ahead, *shape)
            if cbow:
                kernels.pool(self._means, inputs, batch)
            learners = self._means if cbow else inputs
            kernels.learn_pairs(learners, outputs, batch, noise[step % ahead], self._negatives, cbow, tallies[step])
            if cbow:
                kernels.spread(self._means, inputs, batch)
                self._means.changes.zero_()
                self._means.notes.zero_()
            for side, profile in zip(self.sides, profiles, strict=True):
                kernels.apply(side, profile, rate)
        return tallies[:, :2]  # rows of four keep each aligned

    def after_round(self, before: int, after: int) -> None:
        if isinstance(self._tables, SubwordTables) and len(
            words := np.unique(self._tables.words_to_sync(before, after))
        ):
            self.card.kernels.settle(self._ngrams, self.sides[0].table, self.stream(words))
        if rebalance.is_due(before, after, self.course.total_positions):
            self.balance()

    def balance(self) -> None:
        """Keep the two tables' means in proportion. No score changes."""
        inputs, outputs = (side.table for side in self.sides)
        ngrams = (self._ngrams.table, self._ngrams.settled) if isinstance(self._tables, SubwordTables) else ()
        rebalance.rebalance(inputs, outputs, self._sample, ngrams)


def prepare(steps: Word2VecPlan, job: Job, kind: type[WordTables] = WordTables) -> tuple[WordTables, loop.Engine]:
    assert job.device
    what = f"{steps.words:,} words of dimension {steps.settings.dim:,}"
    batch, chunk, chunks = _shape(steps)
    size = (
        4 * steps.words * (4 * steps.stride + 2 * NOTES + 8)
        + 8 * batch * steps.stride * steps.architecture.averages_context
    )
    size += _DRAW_BYTES * max(0, batch // TILE * _noise_words(steps) - _DRAWS)
    job.device.require_room(size, what, "Lower --dim or --negatives, raise --min-count")
    tables = kind(steps, job, 0, -(-steps.positions // (chunk * chunks)))
    size += sum(array.nbytes for name, array in tables.arrays().items() if name not in WordTables.trained)
    job.device.require_room(size, f"{what}, with their n-grams,", "Lower --dim or --buckets, raise --min-count")
    with job.device.in_use():
        return tables, Word2VecCudaEngine(job.device, steps, tables, job)
