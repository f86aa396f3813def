import heapq

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordvane as wv
from wordvane.embeddings.huffman import build_tree, is_tree

SENTENCE = "the quick brown fox jumps"


def test_either_table_or_their_mean(model):
    inputs = model.input_vectors
    outputs = model.output_vectors
    np.testing.assert_allclose(model.vectors, inputs - np.average(inputs, 0, np.sqrt(model.counts)), atol=1e-6)
    np.testing.assert_array_equal(model.using(centre=False).vectors, inputs)
    np.testing.assert_array_equal(model.using("output", centre=False).vectors, outputs)
    np.testing.assert_array_equal(model.using(centre=False).using("mean").vectors, (inputs + outputs) / 2)


def test_predictions_follow_their_formulas(model):
    scores = model.output_vectors @ model.input_vectors[model.index("t0w1")]
    raw = dict(model.predict_context("t0w1", k=None, raw=True))
    np.testing.assert_allclose([raw[word] for word in model], np.exp(scores) / np.exp(scores).sum(), rtol=1e-4)
    assert model.pair_score("t0w1", "t2w3") == pytest.approx(1 / (1 + np.exp(-scores[model.index("t2w3")])), rel=1e-4)
    assert {word[:2] for word, _ in model.predict_centre("T3W1, t3w2", k=8)} == {"t3"}
    with pytest.raises(wv.UnknownWordError):
        model.predict_centre("nothing known")


def test_a_tree_has_no_output_vectors_for_words(topic_corpus):
    model = wv.train(topic_corpus, wv.CBOW(loss="hierarchical", dim=8, epochs=1))
    assert model.noise_probability("t0w1") == 0
    with pytest.raises(wv.SettingsError, match="tree's nodes"):
        model.pair_score("t0w1", "t0w2")


@pytest.mark.parametrize(("rule", "kept"), [("paper", 0.5), ("word2vec", 0.75)])
def test_chances_of_being_kept_and_of_being_noise(rule, kept):
    model = wv.train(
        [["the"] * 81 + ["cat"] * 16 + ["a", "b", "c"]], wv.SkipGram(sample=0.81 / 4, sample_rule=rule, epochs=1)
    )
    assert model.keep_probability("the") == pytest.approx(kept)
    assert model.keep_probability("cat") == 1
    assert model.noise_probability("cat") == pytest.approx(8 / (27 + 8 + 3))


def test_a_sentences_training_pairs():
    def pairs(method, **settings):
        model = wv.train([SENTENCE], method(window=2, epochs=1, sample=0, **settings))
        return [
            pair[1:] for pair in model.training_pairs("The quick, unheard brown fox jumps") if pair.centre == "brown"
        ]

    assert pairs(wv.SkipGram) == [("the", 0.5), ("quick", 1), ("fox", 1), ("jumps", 0.5)]
    assert pairs(wv.CBOW) == [(("quick", "fox", "jumps"), 0.5), (("the", "quick", "fox"), 0.5)]
    assert pairs(wv.CBOW, dynamic_window=False) == [(("the", "quick", "fox", "jumps"), 1)]
    assert pairs(wv.SkipGram, direction="forward") == [("fox", 1), ("jumps", 0.5)]
    assert pairs(wv.CBOW, direction="forward") == [(("quick",), 0.5), (("the", "quick"), 0.5)]


def test_training_makes_as_many_pairs_as_their_chances_say():
    model = wv.train([SENTENCE] * 5000, wv.SkipGram(window=3, epochs=2, sample=0, dim=2), threads=1)
    assert model.training.examples / 10_000 == pytest.approx(
        sum(pair.chance for pair in model.training_pairs(SENTENCE)), rel=0.01
    )


def depth(links, word):
    """Return how many inner nodes lie on a word's path to the root."""
    nodes = 0
    link = links[len(links) // 2 + word]
    while link >= 0:
        nodes += 1
        link = links[link // 2]
    return nodes


@given(st.lists(st.integers(1, 1000), min_size=2, max_size=40))
def test_the_tree_is_an_optimal_code(counts):
    counts = sorted(counts, reverse=True)
    links = build_tree(np.array(counts))
    heap = counts[::-1]
    optimum = 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        optimum += joined
        heapq.heappush(heap, joined)
    assert is_tree(links, len(counts))
    assert len(set(links.tolist())) == len(links)
    assert sum(count * depth(links, word) for word, count in enumerate(counts)) == optimum


def test_negative_sampling_does_not_let_a_word_predict_itself(model):
    chances = dict(model.predict_context("t0w1", k=None))
    assert chances["t0w1"] == 0
    assert sum(chances.values()) == pytest.approx(1)
