"""Skip-gram and CBOW on a GPU. The ids are sent to it a round ahead, and every random choice is made there."""

import math
from typing import NamedTuple

import numpy as np
import torch

from wordvane.kernels.gpu.shapes import TILE, Tensor, WindowBatch
from wordvane.kernels.sampling import BACKWARD, FORWARD
from wordvane.training.core import padded
from wordvane.training.core.job import Job
from wordvane.training.core.loop import Engine
from wordvane.training.core.plan import ceil_div
from wordvane.training.core.schedule import Chunk, Schedule, shuffled_chunks
from wordvane.training.engines.cuda.engine import (
    STEPS_PER_ROUND,
    CudaEngine,
    choose_batch_size,
    new_param_state,
    param_bytes,
)
from wordvane.training.engines.cuda.moments import MomentEstimator
from wordvane.training.word2vec import rebalance
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.tables import WordTables

_MAX_BATCH_SIZE = 1 << 16  # tokens that survive subsampling
_MAX_VISITS_PER_BATCH = 12  # of a typical word. With many more, a few words' rows swing to and fro
_MAX_POSITIONS_PER_TOKEN = 4  # that a round reads, however few tokens survive subsampling

# Windows do not cross the ends of a chunk here, so a chunk is long.
_MIN_CHUNK_SIZE = 4_096  # positions
_MIN_WINDOWS_PER_CHUNK = 200

_MAX_NOISE_PAIRS = 32  # a tile draws noise words for at most so many pairs of each token
_MAX_DRAWS = 1 << 22  # noise words that are drawn at a time, unless one step needs more
_BYTES_PER_DRAW = 50  # while it is drawn


class Sizes(NamedTuple):
    """How a run is cut up for the GPU."""

    batch: int  # tokens that survive subsampling, in one step
    chunk: int  # positions
    chunks_per_round: int
    rounds_per_epoch: int
    noise_per_tile: int  # noise words that a tile of tokens shares


def choose_sizes(plan: Word2VecPlan) -> Sizes:
    """The sizes that suit the run."""
    shares = plan.visits[plan.visits > 0] / plan.visits.sum()
    perplexity = math.exp(-(shares * np.log(shares)).sum())  # the number of words, if all were as common
    max_batch = min(_MAX_BATCH_SIZE, _round_up_to_tiles(_MAX_VISITS_PER_BATCH * perplexity))
    tokens_per_epoch = max(1.0, float(plan.visits.sum()))
    batch = choose_batch_size(tokens_per_epoch * plan.epochs, multiple_of=TILE, max_size=max_batch)

    chunk = min(plan.positions, max(_MIN_CHUNK_SIZE, _MIN_WINDOWS_PER_CHUNK * plan.window))
    positions_per_token = min(_MAX_POSITIONS_PER_TOKEN, plan.positions / tokens_per_epoch)
    positions_per_round = min(plan.positions, STEPS_PER_ROUND * batch * positions_per_token)
    chunks_per_round = max(1, int(positions_per_round // chunk))

    # About as many noise words as a token has negatives in all of its pairs, so that each weighs about 1.
    negatives_per_token = plan.negatives * min(plan.examples_per_window, _MAX_NOISE_PAIRS)
    return Sizes(
        batch=batch,
        chunk=chunk,
        chunks_per_round=chunks_per_round,
        rounds_per_epoch=ceil_div(plan.positions, chunk * chunks_per_round),
        noise_per_tile=_round_up_to_tiles(negatives_per_token),
    )


def _round_up_to_tiles(number: float) -> int:
    return TILE * math.ceil(number / TILE)


def prepare(plan: Word2VecPlan, job: Job) -> tuple[WordTables, Engine]:
    """Set up the tables, and the engine that trains them."""
    sizes = choose_sizes(plan)
    require_device_memory(plan, sizes, job)
    tables = WordTables(plan, job, spare_rows=0, syncs_per_epoch=sizes.rounds_per_epoch)
    with job.device.as_current():
        return tables, Word2VecCudaEngine(plan, sizes, tables, job)


def require_device_memory(plan: Word2VecPlan, sizes: Sizes, job: Job) -> int:
    """Return the bytes that `Word2VecCudaEngine` takes on the device, or raise if it does not have them."""
    dim = plan.settings.dim
    size = param_bytes(plan.words, dim)
    if plan.architecture.averages_context:
        size += padded.table_bytes(2 * sizes.batch, dim)  # the means, and their changes
    draws_per_step = sizes.batch // TILE * sizes.noise_per_tile
    size += _BYTES_PER_DRAW * max(0, draws_per_step - _MAX_DRAWS)  # the working memory has room for the rest
    what = f"{plan.words:,} words of dimension {dim:,}"
    job.device.require_memory(size, what, "Lower `dim` or `negatives`, raise `min_count`")
    return size


class Word2VecCudaEngine(CudaEngine):
    """Trains word2vec by negative sampling.

    Attributes:
        inputs: The input table on the device.
        outputs: The output table.
    """

    plan: Word2VecPlan

    def __init__(self, plan: Word2VecPlan, sizes: Sizes, tables: WordTables, job: Job) -> None:
        order = shuffled_chunks(plan.positions, sizes.chunk, sizes.chunks_per_round)
        super().__init__(job.device, plan, Schedule(plan, order, job.random))
        self._sizes = sizes
        self._ids = job.corpus.ids
        self._random = torch.Generator(self.device.torch_device)
        self._keep_thresholds = self.upload(plan.keep_thresholds.astype(np.int64))
        self._alias_table = self.upload(plan.alias_table.astype(np.int64))
        self._moments = MomentEstimator(self.device, plan.visits, plan.settings.dim)

        self.inputs = new_param_state(self.mirror(tables.inputs))
        self.outputs = new_param_state(self.mirror(tables.outputs))
        self._context_means = None  # CBOW's, with a row for each token of a batch
        if plan.architecture.averages_context:
            self._context_means = new_param_state(self.inputs.table.new_zeros((sizes.batch, plan.stride)))

    def load_round(self, chunks: list[Chunk]) -> Tensor:
        """Send the chunks' ids to the device, end to end. Each chunk is followed by -1, which ends a unit."""
        ids = np.full((len(chunks), self._sizes.chunk + 1), -1, np.int32)
        for row, chunk in zip(ids, chunks, strict=True):
            row[: chunk.size] = self._ids[chunk.start : chunk.stop]
        return self.upload_async(ids.ravel())

    def train_round(self, chunks: list[Chunk], data: Tensor, is_early: bool) -> Tensor:
        """Queue a round's steps, and return (steps, 2): the examples and the loss of each."""
        self._random.manual_seed(chunks[0].seed + chunks[0].start)
        words, starts, stops = self._sample_windows(data)
        tokens = len(words)
        steps = ceil_div(tokens, self._sizes.batch)
        loss_stats = self.inputs.table.new_zeros((steps, 4))  # rows of four, so that each is aligned
        learning_rates = np.linspace(chunks[0].learning_rates[0], chunks[-1].learning_rates[1], steps, endpoint=False)
        noise_shape = (self._sizes.batch // TILE, self._sizes.noise_per_tile)
        steps_per_draw = max(1, min(steps, _MAX_DRAWS // math.prod(noise_shape)))

        for step, learning_rate in enumerate(learning_rates.tolist()):
            if step == 0 or is_early:
                output_moments = self._moments.measure(self.outputs.table)
                input_moments = self._moments.measure(self.inputs.table, self.plan.inputs_per_example)
            if step % steps_per_draw == 0:
                noise = self._draw_noise(steps_per_draw, *noise_shape)
            first = tokens * step // steps
            last = tokens * (step + 1) // steps
            batch = WindowBatch(words, starts, stops, first=first, last=last, window=self.plan.window)
            self._add_up_changes(batch, noise[step % steps_per_draw], loss_stats[step])
            self.device.kernels.apply_changes(self.inputs, output_moments, learning_rate)
            self.device.kernels.apply_changes(self.outputs, input_moments, learning_rate)
        return loss_stats[:, :2]

    def _add_up_changes(self, batch: WindowBatch, noise: Tensor, loss_stats: Tensor) -> None:
        """Queue the kernels that add up one batch's changes beside the tables."""
        kernels = self.device.kernels
        negatives = self.plan.negatives
        means = self._context_means
        if means is None:
            kernels.fit_pairs(
                self.inputs, self.outputs, batch, noise, negatives=negatives, is_cbow=False, loss_stats=loss_stats
            )
            return
        kernels.average_contexts(means, self.inputs, batch)
        kernels.fit_pairs(means, self.outputs, batch, noise, negatives=negatives, is_cbow=True, loss_stats=loss_stats)
        kernels.scatter_to_contexts(means, self.inputs, batch)
        means.changes.zero_()
        means.step_stats.zero_()

    def end_round(self, done_before: int, done_after: int) -> None:
        """Rebalance the means of the two tables, if that is due."""
        if rebalance.is_due(done_before, done_after, self.plan.total_positions):
            rebalance.rebalance(self.inputs.table, self.outputs.table, self._moments.sample, self.input_parts())

    def input_parts(self) -> tuple[Tensor, ...]:
        """The other tables that must be scaled whenever the inputs are. Plain words have none."""
        return ()

    def _draw(self, limit: int, *shape: int) -> Tensor:
        """Random integers from 0 up to `limit`."""
        return torch.randint(limit, shape, generator=self._random, device=self.device.torch_device)

    def _sample_windows(self, ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The words of the tokens that survive subsampling, and where among those their contexts start and stop.

        It follows the same rules as `kernels.sampling.plan_windows`.
        """
        plan = self.plan
        thresholds = self._keep_thresholds[ids.clamp(0, plan.words - 1).long()]
        is_word = (ids >= 0) & (ids < plan.words)  # neither the end of a unit, nor too rare
        survivors = (is_word & (self._draw(2**32, len(ids)) <= thresholds)).nonzero()[:, 0]

        if plan.settings.dynamic_window:
            left = 1 + self._draw(plan.window, len(survivors))
            right = plan.window + 1 - left
        else:
            left = plan.window
            right = plan.window
        # A token predicts the centres whose context it is in. To predict forward, a context lies left of its centre.
        if plan.direction == FORWARD:
            right = 0
        if plan.direction == BACKWARD:
            left = 0

        units = (ids < 0).cumsum(0)[survivors]
        tokens = torch.arange(len(survivors), device=ids.device)
        starts = torch.searchsorted(units, units).maximum(tokens - left)
        stops = torch.searchsorted(units, units, right=True).minimum(tokens + 1 + right)
        return ids[survivors], starts.int(), stops.int()

    def _draw_noise(self, *shape: int) -> Tensor:
        """Noise words, by Walker's alias method."""
        entries = self._alias_table[self._draw(len(self._alias_table), *shape)]
        thresholds, words, aliases = entries.unbind(-1)
        return torch.where(self._draw(2**32, *shape) < thresholds, words, aliases).int()
