"""Skip-gram and CBOW: the tables and chances that the kernels run on."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.id_file import release, spans
from wordvane.corpus.windows import keep_thresholds
from wordvane.embeddings import huffman
from wordvane.embeddings.sampling import keep_probabilities, noise_probabilities
from wordvane.embeddings.tables import Tables
from wordvane.errors import NothingToTrainError, SettingsError
from wordvane.kernels import word2vec as kernels
from wordvane.kernels.jit import when_compiling
from wordvane.kernels.sampling import (
    BACKWARD,
    BOTH,
    FORWARD,
    draw_noise,
    fill_alias_table,
    mark_accompanied,
    plan_windows,
)
from wordvane.progress import Progress
from wordvane.training import loop, padded
from wordvane.training.job import Job, Outcome
from wordvane.training.loop import Stretch, Tally
from wordvane.training.recipe import Word2VecRecipe

MAX_SOFTMAX_WORK = 2e14  # multiply-adds
_MULTIPLY_ADDS_A_SECOND = 1e10  # of the softmax on one ordinary core, for the advice only
_STRETCH_WORK, _LONGEST_STRETCH = 6e8, 50_000  # multiply-adds, about 10 ms; and positions
_LOSS_SAMPLES = 100_000  # windows an epoch whose loss is computed
_HOT_ROWS, _HOT_VISITS = 256, 5_000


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


class Word2VecTrainer:
    unit = "tokens"

    def __init__(self, recipe: Word2VecRecipe, cbow: bool, job: Job) -> None:
        ids, counts, threads, random = job.corpus.ids, job.counts, job.threads, job.random
        self._ids, self._words, self._recipe = ids, len(counts), recipe
        self._train = kernels.train_cbow if cbow else kernels.train_skipgram
        occurrences = job.corpus.counts[: len(counts)]
        self.positions, self.tokens = len(ids), int(occurrences.sum())

        self._flow = {"both": BOTH, "forward": FORWARD, "backward": BACKWARD}[recipe.direction]
        self._lonely = np.zeros((self._words, 2), bool) if job.start else self._lonely_words()
        keep = keep_probabilities(counts, recipe.sample, recipe.sample_rule)
        self._keep = keep_thresholds(keep)
        visits = self.visits = keep * occurrences  # in an epoch
        self._measure_every = max(1, int(visits.sum() / _LOSS_SAMPLES))

        self._tree = self._paths = None
        if recipe.loss == "hierarchical":
            self._tree = job.start.tree if job.start and job.start.tree is not None else huffman.build_tree(counts)
            self._paths = tree_paths(self._tree)
            self._targets, self.untrained_loss = int(np.diff(self._paths.starts).max()), math.log(2 * self._words)
        elif recipe.negatives and recipe.noise_exponent is not None:
            self._alias = np.zeros((self._words, 3), np.uint32)
            fill_alias_table(self._alias, noise_probabilities(counts, recipe.noise_exponent) * self._words)
            self._targets, self.untrained_loss = 1 + recipe.negatives, (1 + recipe.negatives) * math.log(2)
        else:
            self._targets, self.untrained_loss = self._words, math.log(self._words)

        stride = padded.stride_for(recipe.dim)
        both_sides = recipe.window + 1 if recipe.dynamic_window else 2 * recipe.window
        context = self.context = both_sides if self._flow == BOTH else both_sides // 2
        work = 3 * stride * (self._targets + context if cbow else self._targets * context)
        if recipe.loss == "softmax":
            self._refuse_slow_softmax(work * visits.sum() * recipe.epochs)
        # Short enough to stop soon, and many enough that the order of the text does not matter.
        self.stretch = max(1, min(int(_STRETCH_WORK / work), _LONGEST_STRETCH, max(2_000, self.positions // 256)))
        self.threads = min(threads, math.ceil(self.positions / self.stretch))

        # Threads would pass the commonest rows from core to core all the time, so each trains its own copies.
        # A row qualifies if one thread's share of its visits is enough to learn it.
        often = int(np.count_nonzero(visits * recipe.epochs >= _HOT_VISITS * self.threads))
        self._hot = min(_HOT_ROWS, often) if self.threads > 1 else 0
        rows = self._words + 2 * self._hot * self.threads
        self._inputs, self._outputs = (padded.zeros(rows, self._words, recipe.dim) for _ in range(2))
        padded.fill_uniform(self._inputs[: self._words, : recipe.dim], 1 / recipe.dim, random)
        # From zeros, as in word2vec.c, training is slow to get going, which costs CBOW and short runs 2 to 3 points on
        # analogies. Long skip-gram runs need no help, and on a small corpus would keep the noise.
        spread = min(2, max(1 if cbow else 0, 0.1 / (recipe.lr * recipe.epochs) - 0.25))
        padded.fill_uniform(self._outputs[: self._words, : recipe.dim], spread / math.sqrt(recipe.dim), random)
        if job.start:
            for table, given in ((self._inputs, job.start.inputs), (self._outputs, job.start.outputs)):
                if given is not None:
                    np.copyto(table[: len(given), : recipe.dim], given, where=given.any(axis=1, keepdims=True))

    def _refuse_slow_softmax(self, work: float) -> None:
        if work > MAX_SOFTMAX_WORK:
            hours = work / _MULTIPLY_ADDS_A_SECOND / 3600
            duration = f"{hours / 24:,.0f} days" if hours > 48 else f"{hours:.0f} hours"
            raise SettingsError(
                f"The full softmax scores all {self._words:,} words for every example, which here would take about "
                f"{duration} of processor time. Use --loss negative or --loss hierarchical, or shrink the job with "
                "a higher --min-count or fewer --epochs."
            )

    def worker(self, thread: int) -> Callable[[Stretch], Tally]:
        window, dynamic, negatives = self._recipe.window, self._recipe.dynamic_window, self._recipe.negatives
        shift = self._words + 2 * self._hot * thread
        tables = kernels.Tables(self._inputs, self._outputs, self._words, self._recipe.dim, self._hot, shift)
        windows, scratch = kernels.allocate(self.stretch, window, self._targets, self._inputs.shape[1])
        noise = None
        if negatives:
            noise = kernels.Noise(negatives, np.zeros(kernels.noise_needed(len(windows.words), negatives), np.int32))
        # Each copy of a hot row gets all the way to its optimum between merges, so whole changes would overshoot.
        share = 1 / (self.threads - 0.5)

        def merge(share: float) -> None:
            for table in (tables.inputs, tables.outputs):
                kernels.merge_hot_rows(table, tables.hot, tables.shift, share)

        def train(stretch: Stretch) -> Tally:
            first, last = plan_windows(
                windows, self._ids, stretch.start, stretch.stop, self._keep, window, dynamic, stretch.seed, self._flow
            )
            if noise:
                draw_noise(
                    noise.words[: kernels.noise_needed(last, noise.negatives)],
                    self._alias,
                    stretch.seed + 1 + stretch.start,
                )
            centres = kernels.Centres(first, last, *stretch.rates, window, self._measure_every)
            merge(0.0)
            tally = self._train(centres, windows, tables, noise, self._paths, scratch)
            merge(share)
            return Tally(*tally)

        train(Stretch(0, 0, (0.0, 0.0), 0))  # compiles, or loads from the cache, on the caller's thread
        return train

    def _lonely_words(self) -> NDArray[np.bool_]:
        """(words, 2): whether a word's input row, and its output row, never has a neighbour and so is not trained."""
        marks, previous = np.zeros((self._words, 2), bool), -1
        for _, span in spans(self._ids):
            previous = mark_accompanied(marks, span, previous)
        return ~(marks | marks[:, ::-1] if self._flow == BOTH else marks[:, :: self._flow])

    def finish(self) -> Tables:
        """The trained tables. The trainer is used up."""
        recipe = self._recipe
        inputs = padded.unpad(self._inputs, self._words, recipe.dim)
        outputs = padded.unpad(self._outputs, self._words - (self._tree is not None), recipe.dim)
        loop.require_bounded((inputs, outputs), recipe.lr)
        inputs[self._lonely[:, 0]] = 0  # their random start would pass for a meaning
        if self._tree is None:
            outputs[self._lonely[:, 1]] = 0
        return Tables(inputs, outputs, self._tree, recipe.vectors, recipe.centre)


def fit(kind: type[Word2VecTrainer], recipe: Word2VecRecipe, cbow: bool, job: Job) -> Outcome:
    summary = job.corpus.summary
    if summary.units == summary.tokens:
        raise _no_pairs(f"every {summary.unit} holds one word")
    with when_compiling(lambda: job.progress(Progress("compiling"))):
        trainer = kind(recipe, cbow, job)

    def report(progress: Progress) -> None:
        release(job.corpus.ids)
        job.progress(progress)

    history = loop.run(trainer, recipe.epochs, recipe.lr, trainer.threads, job.random, report, recipe.final_lr or 0)
    if not history.examples:
        raise _no_pairs(f"no two words share a {summary.unit} once rare and subsampled words are gone")
    return Outcome(trainer.finish(), trainer.threads, tuple(history.losses), history.examples)


def _no_pairs(cause: str) -> NothingToTrainError:
    return NothingToTrainError(
        f"There is nothing to train on: {cause}, so no word has a context. Put a sentence or more on each line "
        "(in Python, in each text or token list), widen --unit, lower --min-count, or pass --sample 0."
    )
