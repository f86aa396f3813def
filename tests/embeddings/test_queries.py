import pickle

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

import wordvane as wv
from wordvane.embeddings import search


@pytest.fixture(scope="module")
def both():
    """The same random vectors here and in gensim."""
    words = [f"w{i}" for i in range(3000)]
    vectors = np.random.default_rng(0).normal(size=(3000, 12)).astype(np.float32)
    theirs = KeyedVectors(12)
    theirs.add_vectors(words, vectors)
    return wv.Embeddings(words, vectors), theirs


def assert_same_hits(ours, theirs):
    assert [word for word, _ in ours] == [word for word, _ in theirs]
    assert [score for _, score in ours] == pytest.approx([score for _, score in theirs], rel=1e-4)


def test_the_textbook_cosines(animals):
    assert round(animals.similarity("cat", "dog"), 2) == 0.66
    assert round(animals.similarity("cat", "apple"), 2) == 0.04
    assert animals.similarity("cat", "dog", metric="dot") == pytest.approx(0.43)
    assert animals.most_similar("apple", metric="dot") == [("dog", pytest.approx(0.31)), ("cat", pytest.approx(0.03))]


def test_neighbours_and_analogies_agree_with_gensim(both):
    ours, theirs = both
    assert_same_hits(ours.most_similar("w5"), theirs.most_similar("w5"))
    assert_same_hits(ours.most_similar(["w1", "w2"], 7, minus="w3"), theirs.most_similar(["w1", "w2"], ["w3"], topn=7))
    assert_same_hits(ours.most_similar(ours["w5"]), theirs.similar_by_vector(theirs["w5"]))
    assert_same_hits(ours.analogy("w1", "w2", "w3"), theirs.most_similar(["w2", "w3"], ["w1"]))
    assert_same_hits(ours.analogy("w1", "w2", "w3", method="3cosmul"), theirs.most_similar_cosmul(["w2", "w3"], ["w1"]))


@pytest.mark.slow
def test_thousands_at_once_are_the_answers_of_a_loop(both, monkeypatch):
    ours, _ = both
    monkeypatch.setattr(search, "_MAX_SCORES", 1_000_000)
    answers = ours.most_similar_each(ours.words, k=3)
    for row in range(0, 3000, 111):
        assert_same_hits(answers[row], ours.most_similar(ours.words[row], 3))
    assert ours.most_similar_each([]) == []


def test_among_candidates(both):
    ours, _ = both
    candidates = ["w9", "w5", "w700", "w9", "w31"]
    expected = sorted(((word, ours.similarity("w5", word)) for word in ("w9", "w700", "w31")), key=lambda hit: -hit[1])
    assert_same_hits(ours.most_similar("w5", among=candidates), expected)
    assert ours.most_similar("w5", among=[]) == ours.most_similar("w5", 1, among=["w5"]) == []


@given(st.lists(st.sampled_from([-np.inf, -1.0, 0.0, 0.5, 2.0]) | st.floats(-9, 9), max_size=400), st.integers(1, 12))
def test_top_rows_is_a_stable_sort(scores, k):
    expected = [row for row in sorted(range(len(scores)), key=lambda row: -scores[row]) if scores[row] > -np.inf]
    assert search.top_rows(np.array(scores), k).tolist() == expected[:k]


def test_zero_vectors_have_a_cosine_of_zero():
    model = wv.Embeddings(["zero", "a", "b"], [[0, 0], [1, 0], [-1, 0]])
    assert model.similarity("zero", "zero") == 0
    assert model.most_similar("a") == [("zero", 0), ("b", -1)]


def test_text_vectors(animals):
    np.testing.assert_allclose(
        animals.embed(["cat dog unicorn", ["apple"], "", "unicorn"]),
        [[0.4, -0.15, 0.6], animals["apple"], [0] * 3, [0] * 3],
        atol=1e-7,
    )
    np.testing.assert_array_equal(animals.embed("Cat!", tokenizer=wv.Tokenizer()), animals["cat"])


def test_one_hot_picks_a_row(animals):
    assert animals.one_hot("dog").tolist() == [0, 1, 0]
    np.testing.assert_array_equal(animals.one_hot("dog") @ animals.vectors, animals["dog"])


def test_queries_are_folded_as_the_corpus_was():
    model = wv.Embeddings(
        ["don't", "us", "US", "房间", "很", "干净", "北京大学生"], np.eye(7), tokenizer=wv.Tokenizer(simplify=True)
    )
    assert [model.index(word) for word in ("DON’T", "Us", "US", "房間")] == [0, 1, 2, 3]
    assert model.tokenize("US, Us 很乾淨 北京大学生。") == ["us", "us", "很", "干净", "北京大学生"]


def test_without_a_tokenizer_nothing_is_folded(animals):
    assert "Cat" not in animals
    assert None not in animals


def test_integers_are_keys_and_never_rows():
    model = wv.Embeddings([np.int64(70), 0, "0"], np.eye(3))
    assert [model.index(key) for key in (70, np.int32(0), "0")] == [0, 1, 2]
    np.testing.assert_array_equal(model[np.array([0, 70])], [[0, 1, 0], [1, 0, 0]])
    with pytest.raises(KeyError):
        model[1]


@pytest.mark.parametrize(("typo", "meant"), [("aple", "apple"), ("Cat", "cat"), ("dgo", "dog")])
def test_an_unknown_word_suggests_spellings(animals, typo, meant):
    with pytest.raises(
        wv.UnknownWordError, match=f"'{typo}' is not in the vocabulary. Did you mean '{meant}'"
    ) as caught:
        animals.most_similar(typo)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_model_cannot_be_changed_by_accident(animals):
    animals["cat"][:] = 0
    assert animals["cat"].any()
    with pytest.raises(ValueError, match="read-only"):
        animals.words.sort()
    assert pickle.loads(pickle.dumps(animals)).words == ["cat", "dog", "apple"]
    with pytest.raises(ValueError, match="read-only"):
        animals.vectors[0] = 0


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.most_similar("cat", k=0),
        lambda model: model.most_similar([]),
        lambda model: model.most_similar("cat", metric="euclid"),
        lambda model: model.most_similar(np.zeros(2)),
        lambda model: model.most_similar(np.full(3, np.nan)),
        lambda model: model.analogy("cat", "dog", "apple", method="add"),
        lambda model: model[None],
        lambda model: model.save(None),
        lambda model: model.embed(["cat"], tokenizer="letters"),
        lambda model: wv.evaluate(model, [("cat", "dog", 3)]),
        lambda model: model.embed([None]),
        lambda model: model.using("output"),
        lambda model: model.predict_context("cat"),
        lambda model: model.keep_probability("cat"),
        lambda _: wv.Embeddings(["a", "a"], np.eye(2)),
        lambda _: wv.Embeddings(["a"], np.eye(2)),
        lambda _: wv.Embeddings(["a"], [[np.inf]]),
        lambda _: wv.Embeddings([1.5], [[1]]),
    ],
)
def test_senseless_calls(animals, call):
    with pytest.raises(wv.SettingsError):
        call(animals)
