"""What skip-gram, CBOW and fastText must do, with each objective."""

from functools import partial

import numpy as np
import pytest
from planted import purity, topic_lines

import wordvane as wv

METHODS = [wv.SkipGram, wv.CBOW, wv.FastText, partial(wv.FastText, architecture="cbow")]
LOSSES = ["negative", "hierarchical", "softmax"]
each_method = pytest.mark.parametrize("method", METHODS, ids=["skipgram", "cbow", "fasttext", "fasttext-cbow"])
each_loss = pytest.mark.parametrize("loss", LOSSES)


@pytest.mark.slow
@pytest.mark.usefixtures("threads_in_turn")
@each_method
@each_loss
@pytest.mark.parametrize("vocabulary", [20, 200, 2000])
def test_planted_topics_are_recovered(method, loss, vocabulary):
    model = wv.train(
        topic_lines(vocabulary, 40_000), method(loss=loss, dim=24, epochs=4 if loss == "softmax" else 10), threads=2
    )
    assert len(model) == vocabulary
    assert purity(model) > 0.98
    assert model.training.losses[-1] < model.training.losses[0]


@pytest.mark.slow
@pytest.mark.usefixtures("threads_in_turn")
@each_method
@pytest.mark.parametrize("threads", [2, 16])
def test_private_copies_of_hot_rows_keep_quality(method, threads):
    corpus = wv.Corpus.read(topic_lines(20, 400_000))
    one, many = (wv.train(corpus, method(dim=16, epochs=5, sample=0), threads=count) for count in (1, threads))
    assert many.training.threads == threads
    assert purity(many) == 1
    assert many.training.losses[-1] == pytest.approx(one.training.losses[-1], rel=0.02)


@each_method
def test_the_start_depends_on_the_seed_alone(method, topic_corpus):
    one, ten = (wv.train(topic_corpus, method(epochs=1, lr=1e-9), threads=threads).input_vectors for threads in (1, 10))
    np.testing.assert_allclose(one, ten, atol=1e-6)
    assert one.all()


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_every_token_is_trained_once_an_epoch(threads):
    lengths = [25_000, 3, 2, 1, 8]
    lines = [[i % 50 for i in range(length)] for length in lengths]
    settings = {"dim": 4, "window": 2, "dynamic_window": False, "sample": 0, "epochs": 3, "min_count": 1}
    pairs = sum(2 * max(0, length - distance) for length in lengths for distance in (1, 2))
    assert wv.train(lines, wv.SkipGram(**settings), threads=threads).training.examples == 3 * pairs
    assert wv.train(lines, wv.CBOW(**settings), threads=threads).training.examples == 3 * (sum(lengths) - 1)


def test_the_end_of_a_long_line_is_trained():
    model = wv.train(["a b " * 5000 + "x y " * 20], wv.SkipGram(dim=8, sample=0, epochs=20), threads=1)
    assert model.pair_score("x", "y") > 0.8 > 0.3 > model.pair_score("x", "a")


@each_method
@pytest.mark.parametrize(
    ("loss", "untrained"), [("negative", 6 * np.log(2)), ("hierarchical", np.log(32)), ("softmax", np.log(32))]
)
def test_the_loss_is_a_mean_for_each_epoch(method, loss, untrained):
    model = wv.train([list(range(32)) * 50], method(loss=loss, epochs=3, lr=1e-9))
    assert model.training.losses == pytest.approx([untrained] * 3, rel=0.01)


@each_method
@each_loss
@pytest.mark.parametrize(("words", "dim"), [(2, 100), (33, 2), (4000, 1)])
@pytest.mark.slow
def test_defaults_converge_on_awkward_vocabularies(method, loss, words, dim):
    model = wv.train(
        [list(range(words))] * (20_000 // words), method(loss=loss, dim=dim, epochs=1 if words > 99 else 20), threads=1
    )
    assert np.isfinite(model.vectors).all()
    decisions = 1 + model.training.settings["negatives"] if loss == "negative" else np.log2(words)
    assert model.training.losses[-1] < decisions * np.log(2) + 0.1  # the loss of guessing


def test_negative_sampling_learns_shifted_pmi():
    """Levy and Goldberg 2014: at the optimum, u·v = log P(c | w) - log(k * noise(c))."""
    random = np.random.default_rng(0)
    joint = random.uniform(1, 6, (6, 6)) * np.arange(1, 7)
    joint = (joint + joint.T) / (2 * joint.sum())
    pairs = np.column_stack(np.divmod(random.choice(36, 100_000, p=joint.ravel()), 6))
    model = wv.train(
        pairs, wv.SkipGram(dim=16, negatives=3, noise_exponent=0.5, sample=0, epochs=10, lr=0.01), threads=1
    )
    noise = np.sqrt(joint.sum(axis=0)) / np.sqrt(joint.sum(axis=0)).sum()
    odds = joint / joint.sum(axis=1, keepdims=True) / (3 * noise)
    learnt = [[model.pair_score(word, context) for context in range(6)] for word in range(6)]
    np.testing.assert_allclose(learnt, odds / (1 + odds), atol=0.02)


@each_method
@each_loss
def test_predictions_are_the_corpus_probabilities(method, loss):
    lines = [["tea", "cup"]] * 7000 + [["tea", "pot"]] * 2000 + [["tea", "leaf"]] * 1000 + [["oak", "leaf"]] * 3000
    np.random.default_rng(0).shuffle(lines)
    model = wv.train(lines, method(loss=loss, dim=16, sample=0, epochs=20, lr=0.02), threads=1)
    expected = {"cup": 0.7, "pot": 0.2, "leaf": 0.1, "tea": 0, "oak": 0}
    assert dict(model.predict_context("tea", k=None)) == pytest.approx(expected, abs=0.02)
    assert model.predict_centre(["leaf", "unheard"], k=1) == [("oak", pytest.approx(0.75, abs=0.03))]


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["negative", "hierarchical"])
def test_words_that_share_nearly_all_their_ngrams_train_as_steadily_as_without(loss):
    lines = [
        [f"product_00{int(word[3:]) * 4 + int(word[1]):04}" for word in line.split()]
        for line in topic_lines(2000, 100_000)
    ]
    plain, subwords = (
        wv.train(lines, method(loss=loss, dim=24, epochs=10), threads=1).training.losses for method in METHODS[::2]
    )
    assert max(subwords) < 1.3 * max(plain)
    assert subwords[-1] < 1.05 * plain[-1]


@pytest.mark.slow
def test_a_long_cbow_run_does_not_drown_topics_in_shared_ngrams():
    assert purity(wv.train(topic_lines(2000, 400_000), wv.FastText(architecture="cbow"), threads=1)) > 0.98
