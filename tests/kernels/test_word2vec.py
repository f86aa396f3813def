from functools import partial

import numpy as np
import pytest

from wordvane import reference
from wordvane.embeddings.huffman import build_tree
from wordvane.kernels import word2vec as kernels
from wordvane.kernels.sampling import BOTH, plan_windows
from wordvane.kernels.tiles import aligned_zeros
from wordvane.training.core.padded import stride_for
from wordvane.training.word2vec.plan import tree_paths

LOSSES = ["negative", "hierarchical", "softmax"]
# The kernels score several pairs before any row moves. With so small a rate, that hardly differs from going in turn.
LEARNING_RATE = 2e-4


class Case:
    """A short corpus over random tables, to train by a kernel and by the reference."""

    def __init__(self, loss, cbow, dim=21, words=13, window=5, negatives=5, hot=0, tokens=30):
        self.loss = loss
        self.cbow = cbow
        self.dim = dim
        self.words = words
        self.window = window
        self.hot = hot
        self.counts = np.arange(words, 0, -1) ** 3

        random = np.random.default_rng([dim, words, window])
        self.tables = random.normal(0, dim**-0.25, (2, words, dim)).astype(np.float32).astype(float)
        ids = random.integers(words + 1, size=tokens).astype(np.int32)  # the highest is too rare to train
        ids[[3, 5, 8]] = -1
        draws = random.integers(words, size=kernels.noise_needed(tokens, negatives))
        self.noise = kernels.Noise(negatives, draws.astype(np.int32))

        # test_sampling.py checks the windows themselves.
        self.windows, self.scratch = kernels.allocate(tokens, window, max(words, negatives + 1), stride_for(dim))
        keep_all = np.full(words, 2**32 - 1, np.uint32)
        self.centres = range(*plan_windows(self.windows, ids, 0, tokens, keep_all, window, True, 5, BOTH))

    def negatives_of(self, token):
        """Return the negatives that all pairs of a window share. Each serves REUSE windows, GAP tokens apart."""
        draws_per_token = -(-self.noise.negatives // kernels.REUSE)
        lines = self.noise.words.reshape(-1, draws_per_token)
        reused = lines[token :: kernels.GAP][: kernels.REUSE]
        return reused[::-1].T.ravel()[: self.noise.negatives].tolist()

    def objective_of(self, token):
        if self.loss == "negative":
            return partial(reference.negative_sampling, negatives=self.negatives_of(token))
        if self.loss == "hierarchical":
            return partial(reference.hierarchical_softmax, codes=reference.huffman_codes(self.counts.tolist()))
        return reference.full_softmax

    def train_by_reference(self):
        """Return the loss, the number of predictions, and the changes to both tables."""
        tables = self.tables.copy()
        words = self.windows.words.tolist()
        losses = []
        for token in self.centres:
            centre = words[token]
            context = words[self.windows.starts[token] : token] + words[token + 1 : self.windows.stops[token]]
            objective = self.objective_of(token)
            if not self.cbow:
                for word in context:  # which predicts the centre, and not the other way round
                    losses += reference.skipgram_step(*tables, word, [centre], objective, LEARNING_RATE)
            elif context:
                losses += reference.cbow_step(*tables, centre, context, objective, LEARNING_RATE, divide=False)
        return sum(losses), len(losses), tables - self.tables

    def train_by_kernel(self):
        """Return the same as `train_by_reference`."""
        words = self.words
        tables = [aligned_zeros(words + 2 * self.hot + 2, stride_for(self.dim)) for _ in range(2)]
        for table, start in zip(tables, self.tables, strict=True):
            table[:words, : self.dim] = start
            table[-2:] = np.nan  # would spread if a row past the end were read
            kernels.merge_hot_rows(table, self.hot, words, 0.0)

        train = kernels.train_cbow if self.cbow else kernels.train_skipgram
        trained, measured, loss = train(
            kernels.Centres(self.centres.start, self.centres.stop, LEARNING_RATE, LEARNING_RATE, self.window, 1),
            self.windows,
            kernels.TableViews(*tables, words, self.dim, self.hot, words),
            self.noise if self.loss == "negative" else None,
            tree_paths(build_tree(self.counts)) if self.loss == "hierarchical" else None,
            self.scratch,
        )
        assert trained == measured

        for table in tables:
            kernels.merge_hot_rows(table, self.hot, words, 1.0)
            assert not table[:words, self.dim :].any()
        return loss, trained, np.array(tables)[:, :words, : self.dim] - self.tables

    def check(self):
        loss, count, changes = self.train_by_kernel()
        expected_loss, expected_count, expected_changes = self.train_by_reference()
        assert count == expected_count > 0
        assert loss == pytest.approx(expected_loss, rel=5e-3)
        for change, expected in zip(changes, expected_changes, strict=True):
            np.testing.assert_allclose(change, expected, atol=0.01 * np.abs(expected).max())


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    "shape",
    [
        {"dim": 1},
        {"dim": 16},
        {"dim": 37, "window": 1},
        {"dim": 100, "window": 9},
        {"dim": 300, "words": 50},
        {"words": 2},
        {"hot": 4},
    ],
    ids=str,
)
def test_the_kernel_matches_the_reference(loss, cbow, shape):
    Case(loss, cbow, **shape).check()


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize("negatives", [1, 4, 6, 11, 15, 70])
def test_any_number_of_negatives(negatives, cbow):
    Case("negative", cbow, negatives=negatives, words=40).check()


def test_merging_adds_a_share_of_each_threads_change():
    table = np.arange(7 * 16, dtype=np.float32).reshape(7, 16)
    before = table.copy()
    kernels.merge_hot_rows(table, 2, 3, 0.0)
    table[3:5] += 8  # this thread's training
    table[:2] += 1  # another's merge
    kernels.merge_hot_rows(table, 2, 3, 0.25)
    for rows in (table[:2], table[3:5], table[5:]):
        np.testing.assert_array_equal(rows, before[:2] + 3)
    np.testing.assert_array_equal(table[2], before[2])
