"""fastText: word2vec on vectors that are the mean of a word's own row and its n-grams' rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.parallel import SINGLE_THREAD, ThreadPool
from wordvane.embeddings.ngrams import buckets_of, cut_short, hashes_of
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import Tables
from wordvane.kernels.subwords import Composition, sync_subwords
from wordvane.kernels.tiles import aligned_zeros
from wordvane.kernels.vector import LINE
from wordvane.text.vocabulary import Key
from wordvane.training.core import padded
from wordvane.training.core.checkpoints import Arrays
from wordvane.training.core.job import Job
from wordvane.training.recipe import FastTextRecipe
from wordvane.training.word2vec.plan import Word2VecPlan
from wordvane.training.word2vec.tables import WordTables

_VISITS_A_ROUND, _LEAST_ROUNDS = 12, 15  # the rarest words settle once a round: in so many visits to an average word
_MOST_TURNS, _AVERAGE_TURNS = 16, 5.5  # in a round, a word settles in proportion to the root of its visits
_STIFFNESS = 1 / 3  # the share of an error that one pair undoes, over the rate
_GAIN, _CROWD_GAIN = 0.5, 2.0  # at most, from one word and from all of a row's words. Over 2, a correction overshoots
# In place of _GAIN on a cluster, if single characters have rows. In its few rounds, those would otherwise outweigh a
# word's own row, which costs Chinese 7 points on analogies. With longer n-grams this gain costs English 2.
_CLUSTER_GAIN = 1.0
_SORTING_BYTES = 40  # for each n-gram of each word, while they are laid out
_WORDS_AT_A_TIME = 10_000  # so that Ctrl-C is noticed


class Layout(NamedTuple):
    """Where n-grams lie in the table, which starts with a row for each word. `Composition` explains the last three."""

    size: int
    seen_hashes: NDArray[np.int32]
    used_buckets: NDArray[np.int32]
    bucket_rows: NDArray[np.int32]
    starts: NDArray[np.int64]
    shared: NDArray[np.int32]
    copies: NDArray[np.int32]


def lay_out(words: Sequence[Key], recipe: FastTextRecipe, start: Subwords | None = None) -> Layout:
    """From a fresh start, an n-gram of one word alone would get the updates of that word's own row, and so is it."""
    words = cut_short(words)
    most_ngrams = sum(len(word) for word in words if isinstance(word, str)) * (recipe.max_n - recipe.min_n + 1)
    padded.require_bytes(
        _SORTING_BYTES * most_ngrams, f"The n-grams of {len(words):,} words", "Raise --min-count, or lower --max-n"
    )
    starts, hashes = hashes_of(words, recipe.min_n, recipe.max_n, start.encoding if start else "utf-8")
    used, places, uses = np.unique(buckets_of(hashes, recipe.buckets), return_inverse=True, return_counts=True)
    has_row = uses > (0 if start else 1)
    rows = (len(words) - 1 + np.cumsum(has_row)).astype(np.int32)
    alone = np.flatnonzero(~has_row[places])
    rows[places[alone]] = np.searchsorted(starts, alone, "right") - 1
    alone_before = np.searchsorted(alone, starts)
    copies = (1 + np.diff(alone_before)).astype(np.int32)
    size = len(words) + int(np.count_nonzero(has_row))
    hashes.sort()
    seen = np.delete(hashes, np.flatnonzero(hashes[1:] == hashes[:-1]))
    return Layout(size, seen, used, rows, starts - alone_before, np.delete(rows[places], alone), copies)


def _require_memory(layout: Layout, dim: int) -> None:
    """Raise if the machine cannot hold the layout and the rows: those of the n-grams, and four for each word."""
    words = len(layout.copies)
    ngram_rows = layout.size - words
    rows = 4 * words + ngram_rows  # a word's own row, its input, its output, and its input as last settled
    layout_bytes = sum(array.nbytes for array in layout[1:])
    padded.require_bytes(
        4 * rows * padded.stride_for(dim) + layout_bytes,
        f"{words:,} words and {ngram_rows:,} n-gram rows of dimension {dim:,}",
        "Lower --dim or --buckets, or raise --min-count",
    )


def _gains(layout: Layout, responses: NDArray[np.float64], cbow: bool, gain: float) -> NDArray[np.float32]:
    """How much of a word's change each row takes. Between its turns, word w undoes responses[w] of an error.

    All the words that share a row undo its error unaware of each other, so together they may give it only so much.
    No row takes more than `gain`.
    """
    crowds = np.bincount(layout.shared, np.repeat(responses, np.diff(layout.starts)), layout.size)
    most = _CROWD_GAIN / 2 if cbow else _CROWD_GAIN  # in CBOW, a whole context undoes each error
    gains: NDArray[np.float32] = (most / np.maximum(crowds, most / gain)).astype(np.float32)
    return gains


def _order_of_turns(turns: NDArray[np.int64]) -> NDArray[np.int64]:
    """One round, in which word w comes turns[w] times, evenly spaced."""
    words = np.repeat(np.arange(len(turns)), turns)
    earlier = np.arange(len(words)) - (np.cumsum(turns) - turns)[words]
    return words[np.argsort((earlier + words / len(turns)) / turns[words], kind="stable")]


class SubwordTables(WordTables):
    """`rows` holds the words' own rows and the n-grams', and `settled` each vector as it was when it last settled."""

    trained = (*WordTables.trained, "rows", "settled")
    _recipe: FastTextRecipe

    def __init__(self, steps: Word2VecPlan, job: Job, spare: int, pauses: float) -> None:
        recipe, words = steps.recipe, steps.words
        assert isinstance(recipe, FastTextRecipe)
        spellings = cut_short(job.corpus.words[:words])
        start = job.start.subwords if job.start else None
        self._layout = layout = lay_out(spellings, recipe, start)
        _require_memory(layout, recipe.dim)
        super().__init__(steps, job, spare, pauses)
        # Words settle between chunks, which limits how often they usefully can in an epoch.
        average = steps.visits.mean()
        rounds = min(pauses, max(average / _VISITS_A_ROUND, _LEAST_ROUNDS / recipe.epochs))
        turns = np.round(_AVERAGE_TURNS * np.sqrt(steps.visits / average))
        turns = np.clip(turns, 1, min(_MOST_TURNS, pauses // rounds)).astype(np.int64)
        responses = -np.expm1(-steps.visits / (rounds * turns) * recipe.lr * steps.context * _STIFFNESS)
        gain = _CLUSTER_GAIN if job.corpus.workers and recipe.min_n == 1 else _GAIN
        self._gains = _gains(layout, responses, steps.cbow, gain)
        self._order = _order_of_turns(turns)
        self._pace = rounds * len(self._order) / steps.course.positions

        self.rows, self.settled = padded.zeros(layout.size, words, recipe.dim), padded.zeros(words, words, recipe.dim)
        padded.fill_uniform(self.rows[:, : recipe.dim], 1 / recipe.dim, job.random)
        if job.start and start:
            rows, found = start.rows_of(layout.used_buckets)
            self.rows[:words, : recipe.dim], self.rows[words:] = start.own_rows(spellings, job.start.inputs), 0
            self.rows[layout.bucket_rows[found], : recipe.dim] = start.rows[rows]
        self.inputs[:words], self._moving = 0, np.ones(words, bool)
        self._settle(np.arange(words))
        if job.frozen is not None:
            self._moving = ~job.frozen[0]

    def _settle(self, words: NDArray[np.int64], first: int = 0, last: int | None = None) -> None:
        """In those columns."""
        rows, scratch, words = self.composition(), aligned_zeros(2, self.inputs.shape[1]), words[self._moving[words]]
        for start in range(0, len(words), _WORDS_AT_A_TIME):
            some = words[start : start + _WORDS_AT_A_TIME]
            sync_subwords(some, self.inputs, self.settled, rows, first, (last or self._recipe.dim) - first, scratch)

    def composition(self) -> Composition:
        return Composition(self.rows, self._layout.starts, self._layout.shared, self._layout.copies, self._gains)

    def due(self, before: int, after: int) -> NDArray[np.int64]:
        """The words whose turn to settle comes between those positions of the run."""
        turns = np.arange(math.floor(self._pace * before), math.floor(self._pace * after))
        return np.asarray(self._order[turns % len(self._order)])

    def arrays(self) -> Arrays:
        return super().arrays() | {"rows": self.rows, "settled": self.settled}

    def catch_up(self, before: int, after: int, pool: ThreadPool = SINGLE_THREAD) -> None:
        """A pool shares out the columns, so its size changes nothing."""
        words, lines = self.due(before, after), self.inputs.shape[1] // LINE
        edges = sorted({LINE * (lines * part // pool.threads) for part in range(pool.threads)})
        pool.run([partial(self._settle, words, *ends) for ends in pairwise([*edges, self._recipe.dim])])

    def finish(self) -> Tables:
        for _ in range(2):  # the second time no row moves, so every vector is exactly its rows' mean
            self._settle(np.arange(self._words))
        recipe, layout = self._recipe, self._layout
        rows = padded.unpad(self.rows, layout.size, recipe.dim)
        subwords = Subwords(
            recipe.min_n,
            recipe.max_n,
            recipe.buckets,
            layout.used_buckets,
            layout.bucket_rows,
            rows,
            layout.seen_hashes,
        )
        return replace(super().finish(), subwords=subwords)

    def _lonely_words(self, steps: Word2VecPlan, job: Job) -> NDArray[np.bool_]:
        return np.zeros((self._words, 2), bool)  # their n-grams give them vectors
