"""fastText: word2vec on vectors that are the mean of a word's own row and its n-grams' rows."""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.ngrams import buckets_of, hashes_of
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import Tables
from wordvane.kernels.subwords import Rows, settle_words
from wordvane.kernels.tiles import aligned_zeros
from wordvane.text.vocabulary import Key
from wordvane.training import padded
from wordvane.training.job import Job
from wordvane.training.loop import Stretch, Tally
from wordvane.training.recipe import FastTextRecipe
from wordvane.training.word2vec import Word2VecTrainer

_VISITS_A_ROUND, _LEAST_ROUNDS = 12, 15  # the rarest words settle once a round: in so many visits to an average word
_MOST_TURNS, _AVERAGE_TURNS = 16, 5.5  # in a round, a word settles in proportion to the root of its visits
_STIFFNESS = 1 / 3  # the share of an error that one pair undoes, over the rate
_GAIN, _CROWD_GAIN = 0.5, 2.0  # at most, from one word and from all of a row's words. Over 2, a correction overshoots
_WORDS_AT_A_TIME = 10_000  # so that Ctrl-C is noticed


class Layout(NamedTuple):
    """Where n-grams lie in the table, which starts with a row for each word. `Rows` explains the last three."""

    size: int
    seen_hashes: NDArray[np.int32]
    used_buckets: NDArray[np.int32]
    bucket_rows: NDArray[np.int32]
    starts: NDArray[np.int64]
    shared: NDArray[np.int32]
    copies: NDArray[np.int32]


def lay_out(words: Sequence[Key], recipe: FastTextRecipe, start: Subwords | None = None) -> Layout:
    """From a fresh start, an n-gram of one word alone would get the updates of that word's own row, and so is it."""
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


def _gains(layout: Layout, responses: NDArray[np.float64], cbow: bool) -> NDArray[np.float32]:
    """How much of a word's change each row takes. Between its turns, word w undoes responses[w] of an error.

    All the words that share a row undo its error unaware of each other, so together they may give it only so much.
    """
    crowds = np.bincount(layout.shared, np.repeat(responses, np.diff(layout.starts)), layout.size)
    most = _CROWD_GAIN / 2 if cbow else _CROWD_GAIN  # in CBOW, a whole context undoes each error
    gains: NDArray[np.float32] = (most / np.maximum(crowds, most / _GAIN)).astype(np.float32)
    return gains


def _order_of_turns(turns: NDArray[np.int64]) -> NDArray[np.int64]:
    """One round, in which word w comes turns[w] times, evenly spaced."""
    words = np.repeat(np.arange(len(turns)), turns)
    earlier = np.arange(len(words)) - (np.cumsum(turns) - turns)[words]
    return words[np.argsort((earlier + words / len(turns)) / turns[words], kind="stable")]


class FastTextTrainer(Word2VecTrainer):
    _recipe: FastTextRecipe

    def __init__(self, recipe: FastTextRecipe, cbow: bool, job: Job) -> None:
        spellings, start = job.corpus.words[: len(job.counts)], job.start.subwords if job.start else None
        self._layout = layout = lay_out(spellings, recipe, start)
        padded.require_memory(len(job.counts), recipe.dim, layout.size)
        super().__init__(recipe, cbow, job)
        # Words settle between stretches, which limits how often they usefully can in an epoch.
        limit, average = math.ceil(self.positions / self.stretch) / self.threads, self.visits.mean()
        self._rounds = min(limit, max(average / _VISITS_A_ROUND, _LEAST_ROUNDS / recipe.epochs))
        turns = np.round(_AVERAGE_TURNS * np.sqrt(self.visits / average))
        turns = np.clip(turns, 1, min(_MOST_TURNS, limit // self._rounds)).astype(np.int64)
        self._order = _order_of_turns(turns)
        responses = -np.expm1(-self.visits / (self._rounds * turns) * recipe.lr * self.context * _STIFFNESS)

        words = self._words
        table, self._settled = padded.zeros(layout.size, words, recipe.dim), padded.zeros(words, words, recipe.dim)
        padded.fill_uniform(table[:, : recipe.dim], 1 / recipe.dim, job.random)
        if job.start and start:
            rows, found = start.rows_of(layout.used_buckets)
            table[:words, : recipe.dim], table[words:] = start.own_rows(spellings, job.start.inputs), 0
            table[layout.bucket_rows[found], : recipe.dim] = start.rows[rows]
        self._rows = Rows(table, layout.starts, layout.shared, layout.copies, _gains(layout, responses, cbow))
        self._inputs[:words] = 0
        self._settle(np.arange(words))
        self._trained, self._lock = 0, threading.Lock()

    def _settle(self, words: NDArray[np.int64]) -> None:
        scratch = aligned_zeros(2, self._inputs.shape[1])
        for start in range(0, len(words), _WORDS_AT_A_TIME):
            some = words[start : start + _WORDS_AT_A_TIME]
            settle_words(some, self._inputs, self._settled, self._rows, self._recipe.dim, scratch)

    def worker(self, thread: int) -> Callable[[Stretch], Tally]:
        train_vectors, pace = super().worker(thread), self._rounds * len(self._order) / self.positions

        def train(stretch: Stretch) -> Tally:
            tally = train_vectors(stretch)
            with self._lock:
                before, after = self._trained, self._trained + stretch.stop - stretch.start
                self._trained = after
            self._settle(self._order[np.arange(math.floor(pace * before), math.floor(pace * after)) % len(self._order)])
            return tally

        return train

    def finish(self) -> Tables:
        for _ in range(2):  # the second time no row moves, so every vector is exactly its rows' mean
            self._settle(np.arange(self._words))
        recipe, layout = self._recipe, self._layout
        rows = padded.unpad(self._rows.table, layout.size, recipe.dim)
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

    def _lonely_words(self) -> NDArray[np.bool_]:
        return np.zeros((self._words, 2), bool)  # their n-grams give them vectors
