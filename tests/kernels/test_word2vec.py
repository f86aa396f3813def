import numpy as np
import pytest
import twins

from wordvane.embeddings.huffman import build_tree
from wordvane.kernels import word2vec as kernels
from wordvane.kernels.sampling import plan_windows
from wordvane.kernels.tiles import aligned_zeros
from wordvane.training.core.padded import stride_for
from wordvane.training.word2vec.plan import tree_paths

LOSSES = ["negative", "hierarchical", "softmax"]
RATE = 2e-4  # small, so that the order of steps within a window hardly matters


class Case:
    """A short corpus over random tables, for the kernel and for its twin."""

    def __init__(self, loss, cbow, dim=21, words=13, window=5, negatives=5, hot=0, tokens=30):
        random = np.random.default_rng([dim, words, window])
        self.loss, self.cbow, self.dim, self.words, self.window, self.hot = loss, cbow, dim, words, window, hot
        self.inputs, self.outputs = (random.normal(0, dim**-0.25, (2, words, dim)).astype(np.float32)).astype(float)
        self.ids = random.integers(words + 1, size=tokens).astype(np.int32)  # the highest is too rare to train
        self.ids[[3, 5, 8]] = -1
        self.keep = np.full(words, 2**32 - 1, np.uint32)
        self.links = build_tree(np.arange(words, 0, -1) ** 3)
        self.noise = kernels.Noise(
            negatives, random.integers(words, size=kernels.noise_needed(tokens, negatives)).astype(np.int32)
        )

    def examples(self):
        streams = -(-self.noise.negatives // kernels.REUSE)
        for at, (centre, context) in enumerate(
            twins.windows(self.ids.tolist(), self.keep.tolist(), self.window, True, 5, 0)
        ):
            if not context:
                continue
            if self.loss == "negative":
                places = [
                    (at + (kernels.REUSE - 1 - k % kernels.REUSE) * kernels.GAP) * streams + k // kernels.REUSE
                    for k in range(self.noise.negatives)
                ]
                yield context, [centre, *self.noise.words[places]], np.eye(1, 1 + len(places))[0], twins.logistic
            elif self.loss == "hierarchical":
                yield context, *twins.path(self.links, centre), twins.logistic
            else:
                yield context, np.arange(self.words), np.eye(self.words)[centre], twins.softmax

    def twin(self):
        """The loss, the number of examples, and the changes to both tables."""
        total, count, inputs, outputs = 0.0, 0, self.inputs.copy(), self.outputs.copy()
        for example in self.examples():
            loss, for_inputs, for_outputs = twins.window(inputs, outputs, *example, self.cbow)
            inputs -= RATE * for_inputs * (len(example[0]) if self.cbow else 1)  # CBOW's step is not divided
            outputs -= RATE * for_outputs
            total, count = total + loss, count + (1 if self.cbow else len(example[0]))
        return total, count, inputs - self.inputs, outputs - self.outputs

    def kernel(self):
        stride, words = stride_for(self.dim), self.words
        both = [aligned_zeros(words + 2 * self.hot + 2, stride) for _ in range(2)]
        for table, start in zip(both, (self.inputs, self.outputs), strict=True):
            table[:words, : self.dim] = start
            table[-2:] = np.nan  # would spread if a row past the end were read
            kernels.merge_hot_rows(table, self.hot, words, 0.0)
        windows, scratch = kernels.allocate(len(self.ids), self.window, max(words, self.noise.negatives + 1), stride)
        first, last = plan_windows(windows, self.ids, 0, len(self.ids), self.keep, self.window, True, 5, 0)
        trained, measured, loss = (kernels.train_cbow if self.cbow else kernels.train_skipgram)(
            kernels.Centres(first, last, RATE, RATE, self.window, 1),
            windows,
            kernels.TableViews(*both, words, self.dim, self.hot, words),
            self.noise if self.loss == "negative" else None,
            tree_paths(self.links) if self.loss == "hierarchical" else None,
            scratch,
        )
        assert trained == measured
        for table in both:
            kernels.merge_hot_rows(table, self.hot, words, 1.0)
            assert not table[:words, self.dim :].any()
        return loss, trained, both[0][:words, : self.dim] - self.inputs, both[1][:words, : self.dim] - self.outputs

    def check(self):
        (loss, count, *changes), (true_loss, true_count, *true_changes) = self.kernel(), self.twin()
        assert count == true_count > 0
        assert loss == pytest.approx(true_loss, rel=5e-3)
        for change, expected in zip(changes, true_changes, strict=True):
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
def test_kernel_matches_its_twin(loss, cbow, shape):
    Case(loss, cbow, **shape).check()


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize("negatives", [1, 4, 6, 11, 15, 70])
def test_any_number_of_negatives(negatives, cbow):
    Case("negative", cbow, negatives=negatives, words=40).check()


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
def test_gradients_by_finite_differences(loss, cbow):
    case = Case(loss, cbow, dim=3, words=5)
    example = max(case.examples(), key=lambda example: len(example[0]))
    _, *gradients = twins.window(case.inputs, case.outputs, *example, cbow)
    for table, gradient in zip((case.inputs, case.outputs), gradients, strict=True):
        assert gradient.any()
        for cell in np.ndindex(table.shape):
            losses = []
            for step in (1e-6, -2e-6, 1e-6):
                table[cell] += step
                losses.append(twins.window(case.inputs, case.outputs, *example, cbow)[0])
            assert gradient[cell] == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-6)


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
