"""The probabilities and sizes of a word2vec run, which are worked out once and shared by all of its workers."""

import math

import numpy as np

from wordvane.corpus.windows import keep_thresholds
from wordvane.embeddings import huffman
from wordvane.embeddings.sampling import keep_probabilities, noise_probabilities
from wordvane.errors import SettingsError
from wordvane.kernels import word2vec as kernels
from wordvane.kernels.sampling import BACKWARD, BOTH, FORWARD, fill_alias_table
from wordvane.training.core import padded
from wordvane.training.core.job import Job
from wordvane.training.core.plan import TrainingPlan, ceil_div
from wordvane.training.word2vec.architectures import ARCHITECTURES, Architecture
from wordvane.training.word2vec.settings import Word2Vec

MAX_SOFTMAX_WORK = 2e14  # multiply-adds in a run
_SOFTMAX_SPEED = 1e10  # multiply-adds a second on one ordinary core; for the advice only
_CHUNK_WORK = 6e8  # multiply-adds, about 10 ms
_MAX_CHUNK_SIZE = 50_000  # positions
_LOSS_SAMPLES = 100_000  # windows in an epoch whose loss is computed
_DIRECTIONS = {"both": BOTH, "forward": FORWARD, "backward": BACKWARD}


class Word2VecPlan(TrainingPlan):
    """A run of skip-gram, CBOW or fastText. It holds neither the corpus nor the tables, so it is cheap to send.

    Attributes:
        settings: The method's, with the defaults filled in.
        words: The size of the vocabulary.
        stride: The length of a padded row.
        window: How far a context reaches on each side, at most.
        direction: The side that a context lies on, as the kernels take it.
        negatives: The noise words for each example; 0 unless the loss is negative sampling.
        keep_thresholds: (words,): a token survives subsampling if 32 random bits do not exceed its word's threshold.
        visits: (words,): how often each word survives subsampling in an epoch, on average.
        alias_table: (words, 3): for drawing noise words by Walker's alias method. Only for negative sampling.
        tree: The Huffman tree of the hierarchical softmax, or None.
        paths: Each word's path in that tree, or None.
        targets: The output rows that an example meets, at most.
        context_size: The context words in a window, on average.
        measure_every: The loss is computed for one window in so many.
        chunk_size: The positions in a chunk.
    """

    def __init__(self, settings: Word2Vec, job: Job) -> None:
        self.settings = settings
        self.words = len(job.counts)
        self.stride = padded.stride_for(settings.dim)
        self.window = int(settings.window)
        self.direction = _DIRECTIONS[settings.direction]
        self.negatives: int = settings.negatives or 0

        # When training is continued, the probabilities follow the model's counts, and the occurrences are the text's.
        keep = keep_probabilities(job.counts, settings.sample, settings.sample_rule)
        occurrences = job.corpus.counts[: self.words]
        self.keep_thresholds = keep_thresholds(keep)
        self.visits = keep * occurrences
        self.measure_every = max(1, int(self.visits.sum() / _LOSS_SAMPLES))

        # A dynamic window's left and right reach add up to window + 1.
        both_sides = self.window + 1 if settings.dynamic_window else 2 * self.window
        self.context_size = both_sides if self.direction == BOTH else both_sides // 2

        self.tree: huffman.Links | None = None
        self.paths: kernels.Paths | None = None
        if settings.loss == "hierarchical":
            given_tree = job.start.tree if job.start else None
            self.tree = huffman.build_tree(job.counts) if given_tree is None else given_tree
            self.paths = tree_paths(self.tree)
            self.targets = int(np.diff(self.paths.starts).max())
            untrained_loss = math.log(2 * self.words)  # log 2 at each of a path's nodes
        elif settings.loss == "negative":
            self.alias_table = np.zeros((self.words, 3), np.uint32)
            fill_alias_table(self.alias_table, noise_probabilities(job.counts, settings.noise_exponent) * self.words)
            self.targets = 1 + self.negatives
            untrained_loss = self.targets * math.log(2)
        else:
            self.targets = self.words
            untrained_loss = math.log(self.words)
            _refuse_slow_softmax(self.words, self._work_per_window() * self.visits.sum() * settings.epochs)

        super().__init__(
            epochs=settings.epochs,
            positions=job.corpus.positions,
            first_learning_rate=settings.lr,
            last_learning_rate=settings.final_lr or 0,
            untrained_loss=untrained_loss,
            progress_per_epoch=int(occurrences.sum()),
            progress_unit="tokens",
        )
        # Chunks are short enough to stop soon, and many enough that the order of the text does not matter.
        by_work = int(_CHUNK_WORK / self._work_per_window())
        by_corpus = max(2_000, self.positions // 256)
        self.chunk_size = max(1, min(by_work, by_corpus, _MAX_CHUNK_SIZE))

    @property
    def architecture(self) -> Architecture:
        """Skip-gram or CBOW."""
        return ARCHITECTURES[self.settings.architecture]

    @property
    def inputs_per_example(self) -> int:
        """How many input rows are averaged for one example: a whole context in CBOW, and one in skip-gram."""
        return self.context_size if self.architecture.averages_context else 1

    @property
    def examples_per_window(self) -> int:
        """How many examples a window gives: one in CBOW, and one for each context word in skip-gram."""
        return 1 if self.architecture.averages_context else self.context_size

    @property
    def chunks_per_epoch(self) -> int:
        """The number of chunks that an epoch is cut into."""
        return ceil_div(self.positions, self.chunk_size)

    def _work_per_window(self) -> int:
        """Multiply-adds. Each pair of rows takes three passes: one for the score, and one to update either row."""
        if self.architecture.averages_context:
            return 3 * self.stride * (self.targets + self.context_size)
        return 3 * self.stride * self.targets * self.context_size


def tree_paths(links: huffman.Links) -> kernels.Paths:
    """For each word, the inner nodes from its leaf up to the root, and which way its path turns at each."""
    words = len(links) // 2 + 1
    depths = np.zeros(words, np.int64)
    for climbing, _, _ in huffman.climb(links):
        depths[climbing] += 1
    if depths.max() > kernels.MAX_DEPTH:  # takes over 10^13 tokens
        raise SettingsError("The counts are too skewed for the hierarchical loss. Use negative sampling.")

    starts = np.concatenate([[0], np.cumsum(depths)])
    nodes = np.empty(starts[-1], np.int32)
    labels = np.zeros(words, np.int64)  # bit j is the turn at a path's node j
    for level, (climbing, reached, turns) in enumerate(huffman.climb(links)):
        nodes[starts[climbing] + level] = reached
        labels[climbing] |= turns << level
    return kernels.Paths(starts, nodes, labels)


def _refuse_slow_softmax(words: int, multiply_adds: float) -> None:
    if multiply_adds <= MAX_SOFTMAX_WORK:
        return
    hours = multiply_adds / _SOFTMAX_SPEED / 3600
    duration = f"{hours / 24:,.0f} days" if hours > 48 else f"{hours:.0f} hours"
    raise SettingsError(
        f"The full softmax scores all {words:,} words for every example, which here would take about "
        f"{duration} of processor time. Use `loss='negative'` or `loss='hierarchical'`, or shrink the job with "
        "a higher `min_count` or fewer `epochs`."
    )
