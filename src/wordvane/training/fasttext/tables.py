"""fastText's tables while they are trained.

A word's input vector is the mean of its own row and its n-grams' rows. fastText composes that for every example, and
updates all of those rows. Here word2vec's kernel trains the composed vectors, and now and then a word is synced: its
accumulated change is added to its rows, and its vector is recomputed as their mean. That visits the n-grams' rows far
less often.
"""

import math
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from wordvane._util.memory import require_memory
from wordvane._util.parallel import SINGLE_THREAD, ThreadPool
from wordvane.embeddings.ngrams import truncate_words
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import Tables
from wordvane.kernels.subwords import Composition, sync_subwords
from wordvane.kernels.tiles import aligned_zeros
from wordvane.kernels.vector import LINE
from wordvane.training.core import padded
from wordvane.training.core.checkpoints import Arrays
from wordvane.training.core.job import Job
from wordvane.training.fasttext.layout import Layout, lay_out
from wordvane.training.fasttext.settings import FastText
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.tables import WordTables

# Words are synced in cycles. In one cycle the rarest are synced once, and others in proportion to √visits.
_VISITS_PER_CYCLE = 12  # of an average word
_MIN_CYCLES = 15  # in a run
_AVERAGE_SYNCS = 5.5  # of an average word, in a cycle
_MAX_SYNCS = 16  # of any word, in a cycle

_CURVATURE = 1 / 3  # the share of a vector's error that one pair undoes, divided by the learning rate
_MAX_ROW_RESPONSE = 2.0  # how many times over all of a row's words may undo its error. Beyond 2, the error grows
_WORDS_AT_A_TIME = 10_000  # so that Ctrl-C is noticed


class SubwordTables(WordTables):
    """`WordTables` whose inputs are composed from subwords.

    Attributes:
        rows: (layout's size, stride): the words' own rows, and then the n-grams'.
        synced: (words, stride): each word's input vector as it was when it was last synced.
    """

    trained = (*WordTables.trained, "rows", "synced")
    _settings: FastText

    def __init__(self, plan: Word2VecPlan, job: Job, spare_rows: int, syncs_per_epoch: float) -> None:
        assert isinstance(plan.settings, FastText)
        words = plan.words
        dim = plan.settings.dim
        spellings = truncate_words(job.corpus.words[:words])
        start = job.start.subwords if job.start else None
        self._layout = lay_out(spellings, plan.settings, start)
        _require_memory(self._layout, dim)
        super().__init__(plan, job, spare_rows, syncs_per_epoch)

        cycles_per_epoch, syncs_per_cycle = _sync_frequencies(plan, syncs_per_epoch)
        self._sync_order = _spread_evenly(syncs_per_cycle)
        self._syncs_per_position = cycles_per_epoch * len(self._sync_order) / plan.positions
        visits_between_syncs = plan.visits / (cycles_per_epoch * syncs_per_cycle)
        self._gains = _row_gains(self._layout, plan, visits_between_syncs, self.max_gain())

        self.rows = padded.zeros(self._layout.size, words, dim)
        self.synced = padded.zeros(words, words, dim)
        padded.fill_uniform(self.rows[:, :dim], 1 / dim, job.random)
        if job.start and start:
            self.rows[:words, :dim] = start.own_rows(spellings, job.start.inputs)
            self.rows[words:] = 0
            old_rows, is_known = start.rows_of(self._layout.used_buckets)
            self.rows[self._layout.bucket_rows[is_known], :dim] = start.rows[old_rows]

        # With no change to pass on, a sync only composes the vectors. Frozen words need theirs too.
        self.inputs[:words] = 0
        self._is_trained = np.ones(words, bool)
        self._sync_words(np.arange(words), 0, dim)
        if job.frozen is not None:
            self._is_trained = ~job.frozen[0]

    def max_gain(self) -> float:
        """The greatest share of a word's change that one of its rows may take."""
        return 0.5

    def composition(self) -> Composition:
        """The rows, and how they make up the words, as the kernels take them."""
        return Composition(self.rows, self._layout.starts, self._layout.shared, self._layout.copies, self._gains)

    def words_to_sync(self, done_before: int, done_after: int) -> NDArray[np.int64]:
        """The words whose turn comes between those two positions of the run. A word may be listed several times."""
        first = math.floor(self._syncs_per_position * done_before)
        last = math.floor(self._syncs_per_position * done_after)
        return np.asarray(self._sync_order[np.arange(first, last) % len(self._sync_order)])

    def arrays(self) -> Arrays:
        """Views of all that training changes, by name."""
        return super().arrays() | {"rows": self.rows, "synced": self.synced}

    def sync(self, done_before: int, done_after: int, pool: ThreadPool = SINGLE_THREAD) -> None:
        """Sync the words whose turn has come. Threads share out the columns, so their number changes nothing."""
        words = self.words_to_sync(done_before, done_after)
        cache_lines = self.inputs.shape[1] // LINE
        starts = sorted({LINE * (cache_lines * thread // pool.threads) for thread in range(pool.threads)})
        column_ranges = pairwise([*starts, self._settings.dim])
        pool.run([partial(self._sync_words, words, start, stop) for start, stop in column_ranges])

    def _sync_words(self, words: NDArray[np.int64], first_column: int, stop_column: int) -> None:
        """Sync those of the words that are not frozen, in a range of columns that starts a cache line."""
        words = words[self._is_trained[words]]
        composition = self.composition()
        scratch = aligned_zeros(2, self.inputs.shape[1])
        columns = stop_column - first_column
        for start in range(0, len(words), _WORDS_AT_A_TIME):
            block = words[start : start + _WORDS_AT_A_TIME]
            sync_subwords(block, self.inputs, self.synced, composition, first_column, columns, scratch)

    def finish(self) -> Tables:
        """The trained tables, with the n-grams' rows. This object cannot be used afterwards."""
        settings = self._settings
        layout = self._layout
        for _ in range(2):  # the second time no row moves, so every vector is exactly its rows' mean
            self._sync_words(np.arange(self._words), 0, settings.dim)
        subwords = Subwords(
            min_n=settings.min_n,
            max_n=settings.max_n,
            buckets=settings.buckets,
            used_buckets=layout.used_buckets,
            bucket_rows=layout.bucket_rows,
            rows=padded.unpad(self.rows, layout.size, settings.dim),
            seen_hashes=layout.seen_hashes,
        )
        return replace(super().finish(), subwords=subwords)

    def _rows_to_keep(self, job: Job) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """All of them: even a word that has no neighbours gets a vector from its n-grams."""
        return np.ones(self._words, bool), np.ones(self._words, bool)


def _require_memory(layout: Layout, dim: int) -> None:
    """Raise if the machine cannot hold the layout and the tables."""
    words = len(layout.copies)
    ngram_rows = layout.size - words
    rows = 4 * words + ngram_rows  # a word has its own row, its input, its output, and its input as last synced
    layout_bytes = sum(array.nbytes for array in layout[1:])
    require_memory(
        padded.table_bytes(rows, dim) + layout_bytes,
        f"{words:,} words and {ngram_rows:,} n-gram rows of dimension {dim:,}",
        "Lower `dim` or `buckets`, or raise `min_count`",
    )


def _sync_frequencies(plan: Word2VecPlan, syncs_per_epoch: float) -> tuple[float, NDArray[np.int64]]:
    """The number of cycles in an epoch, and how often each word is synced in a cycle.

    The engine pauses for syncing only `syncs_per_epoch` times, and syncing a word twice in one pause gains nothing.
    """
    average_visits = plan.visits.mean()
    cycles = min(syncs_per_epoch, max(average_visits / _VISITS_PER_CYCLE, _MIN_CYCLES / plan.epochs))
    syncs = np.round(_AVERAGE_SYNCS * np.sqrt(plan.visits / average_visits))
    return cycles, np.clip(syncs, 1, min(_MAX_SYNCS, syncs_per_epoch // cycles)).astype(np.int64)


def _spread_evenly(repeats: NDArray[np.int64]) -> NDArray[np.int64]:
    """One cycle: a list of words in which word w comes repeats[w] times, evenly spaced."""
    words = np.repeat(np.arange(len(repeats)), repeats)
    earlier_repeats = np.arange(len(words)) - (np.cumsum(repeats) - repeats)[words]
    times = (earlier_repeats + words / len(repeats)) / repeats[words]  # from 0 to 1
    return words[np.argsort(times, kind="stable")]


def _row_gains(
    layout: Layout, plan: Word2VecPlan, visits_between_syncs: NDArray[np.float64], max_gain: float
) -> NDArray[np.float32]:
    """For each row, the share of a word's change that it takes.

    Between two syncs, a word undoes the share 1 - exp(-visits × pairs × learning rate × curvature) of its error. All
    the words that share a row undo that row's error unaware of each other, so their responses add up, and the gain
    must keep the sum within bounds.
    """
    responses = -np.expm1(-visits_between_syncs * plan.first_learning_rate * plan.context_size * _CURVATURE)
    row_responses = np.bincount(layout.shared, np.repeat(responses, np.diff(layout.starts)), layout.size)
    limit = _MAX_ROW_RESPONSE
    if plan.architecture.averages_context:  # a whole context then undoes each error
        limit /= 2
    gains: NDArray[np.float32] = (limit / np.maximum(row_responses, limit / max_gain)).astype(np.float32)
    return gains
