"""What skip-gram and CBOW do with a chunk of ids, whichever tables they then train."""

import math

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.windows import keep_thresholds
from wordvane.embeddings import huffman
from wordvane.embeddings.sampling import keep_probabilities, noise_probabilities
from wordvane.errors import SettingsError
from wordvane.kernels import word2vec as kernels
from wordvane.kernels.sampling import BACKWARD, BOTH, FORWARD, draw_noise, fill_alias_table, plan_windows
from wordvane.training.core import padded
from wordvane.training.core.job import Job
from wordvane.training.core.loop import Chunk, LossStats, TrainingPlan
from wordvane.training.recipe import Word2VecRecipe

MAX_SOFTMAX_WORK = 2e14  # multiply-adds
_MULTIPLY_ADDS_A_SECOND = 1e10  # of the softmax on one ordinary core, for the advice only
_STRETCH_WORK, _LONGEST_STRETCH = 6e8, 50_000  # multiply-adds, about 10 ms; and positions
_LOSS_SAMPLES = 100_000  # windows an epoch whose loss is computed


def tree_paths(links: huffman.Links) -> kernels.Paths:
    words = len(links) // 2 + 1
    depths = np.zeros(words, np.int64)
    for climbing, _, _ in huffman.climb(links):
        depths[climbing] += 1
    if depths.max() > kernels.MAX_DEPTH:  # takes over 10^13 tokens
        raise SettingsError("The counts are too skewed for the hierarchical loss. Use negative sampling.")
    starts = np.concatenate([[0], np.cumsum(depths)])
    nodes, labels = np.empty(starts[-1], np.int32), np.zeros(words, np.int64)
    for step, (climbing, reached, turns) in enumerate(huffman.climb(links)):
        nodes[starts[climbing] + step] = reached
        labels[climbing] |= turns << step
    return kernels.Paths(starts, nodes, labels)


class Word2VecPlan:
    """The chances and sizes of a run. It holds neither the corpus nor the tables.

    Attributes:
        visits: How often each word survives subsampling, in an epoch.
        targets: The output rows that an example meets, at most.
        context: The words in a window.
        chunk: Positions that take well under 100 ms.
    """

    def __init__(self, recipe: Word2VecRecipe, cbow: bool, job: Job) -> None:
        counts, positions = job.counts, job.corpus.positions
        self.recipe, self.cbow, self.words, self.stride = recipe, cbow, len(counts), padded.stride_for(recipe.dim)
        self.flow = {"both": BOTH, "forward": FORWARD, "backward": BACKWARD}[recipe.direction]
        keep, occurrences = (
            keep_probabilities(counts, recipe.sample, recipe.sample_rule),
            job.corpus.counts[: len(counts)],
        )
        self.keep, self.visits = keep_thresholds(keep), keep * occurrences
        self.measure_every = max(1, int(self.visits.sum() / _LOSS_SAMPLES))

        self.tree = self.paths = None
        if recipe.loss == "hierarchical":
            self.tree = job.start.tree if job.start and job.start.tree is not None else huffman.build_tree(counts)
            self.paths = tree_paths(self.tree)
            self.targets, untrained_loss = int(np.diff(self.paths.starts).max()), math.log(2 * self.words)
        elif recipe.negatives and recipe.noise_exponent is not None:
            self.alias = np.zeros((self.words, 3), np.uint32)
            fill_alias_table(self.alias, noise_probabilities(counts, recipe.noise_exponent) * self.words)
            self.targets, untrained_loss = 1 + recipe.negatives, (1 + recipe.negatives) * math.log(2)
        else:
            self.targets, untrained_loss = self.words, math.log(self.words)
        self.course = TrainingPlan(
            recipe.epochs, recipe.lr, recipe.final_lr or 0, positions, int(occurrences.sum()), "tokens", untrained_loss
        )

        both_sides = recipe.window + 1 if recipe.dynamic_window else 2 * recipe.window
        self.context = both_sides if self.flow == BOTH else both_sides // 2
        work = 3 * self.stride * (self.targets + self.context if cbow else self.targets * self.context)
        if recipe.loss == "softmax":
            self._refuse_slow_softmax(work * self.visits.sum() * recipe.epochs)
        # Short enough to stop soon, and many enough that the order of the text does not matter.
        self.chunk = max(1, min(int(_STRETCH_WORK / work), _LONGEST_STRETCH, max(2_000, positions // 256)))

    def _refuse_slow_softmax(self, work: float) -> None:
        if work > MAX_SOFTMAX_WORK:
            hours = work / _MULTIPLY_ADDS_A_SECOND / 3600
            duration = f"{hours / 24:,.0f} days" if hours > 48 else f"{hours:.0f} hours"
            raise SettingsError(
                f"The full softmax scores all {self.words:,} words for every example, which here would take about "
                f"{duration} of processor time. Use --loss negative or --loss hierarchical, or shrink the job with "
                "a higher --min-count or fewer --epochs."
            )


class Workspace:
    """One thread's room for a chunk."""

    def __init__(self, steps: Word2VecPlan, ids: NDArray[np.int32]) -> None:
        self._steps, self._ids, negatives = steps, ids, steps.recipe.negatives or 0
        self.windows, self._scratch = kernels.allocate(steps.chunk, steps.recipe.window, steps.targets, steps.stride)
        self.noise = np.zeros(kernels.noise_needed(len(self.windows.words), negatives), np.int32)

    def plan(self, chunk: Chunk) -> tuple[kernels.Centres, NDArray[np.int32]]:
        """Make the chunk's random choices. Gives the centres among `windows`, and the noise words that they use."""
        steps, recipe, (start, stop, rates, seed, _) = self._steps, self._steps.recipe, chunk
        first, last = plan_windows(
            self.windows, self._ids, start, stop, steps.keep, recipe.window, recipe.dynamic_window, seed, steps.flow
        )
        noise = self.noise[: kernels.noise_needed(last, recipe.negatives or 0)]
        if recipe.negatives:
            draw_noise(noise, steps.alias, seed + 1 + start)
        return kernels.Centres(first, last, *rates, recipe.window, steps.measure_every), noise

    def train(self, centres: kernels.Centres, tables: kernels.TableViews, paths: kernels.Paths | None) -> LossStats:
        train, negatives = (
            kernels.train_cbow if self._steps.cbow else kernels.train_skipgram,
            self._steps.recipe.negatives,
        )
        noise = kernels.Noise(negatives, self.noise) if negatives else None
        return LossStats(*train(centres, self.windows, tables, noise, paths, self._scratch))
