import pickle

import numpy as np
import pytest

import wordvane as wv
from wordvane.embeddings import candidates, compiled_search, searcher


@pytest.fixture
def model():
    vectors = np.random.default_rng(0).standard_normal((300, 5))
    return wv.Embeddings([f"w{row}" for row in range(300)], vectors, tokenizer=wv.Tokenizer())


def words_of(hits):
    return [word for word, _ in hits]


@pytest.mark.parametrize("size", [0, 1, 40, 280, 300])
def test_among_gives_the_whole_ranking_without_the_other_words(model, size):
    chosen = np.random.default_rng(size).permutation(model.words)[:size].tolist()
    among = [word.upper() for word in chosen] + chosen[:3]
    queries = ["w7", *chosen[:20]]
    rankings = [words_of(model.most_similar(query, k=None)) for query in queries]
    expected = [[word for word in ranking if word in chosen][:5] for ranking in rankings]
    for given in (among, among, tuple(among), set(among), np.array(among, str)):
        assert [words_of(model.most_similar(query, 5, among=given)) for query in queries] == expected
        assert list(map(words_of, model.most_similar_each(queries, 5, among=given))) == expected
    for method in ("3cosadd", "3cosmul"):
        ranking = words_of(model.analogy("w1", "w2", "w3", 300, method=method))
        answers = words_of(model.analogy("w1", "w2", "w3", 300, method=method, among=iter(among)))
        assert answers == [word for word in ranking if word in chosen]


def test_a_list_is_looked_up_once_and_again_when_it_changes(model, monkeypatch):
    looked_up = []
    choose = candidates.choose_candidates
    monkeypatch.setattr(searcher, "choose_candidates", lambda *args: looked_up.append(args) or choose(*args))
    among = ["w1", "w2"]
    for given in (among, ["w3"], among.copy(), ("w3",)):
        model.most_similar("w0", among=given)
    assert len(looked_up) == 2
    among[0] = "w9"
    assert set(words_of(model.most_similar("w0", among=among))) == {"w9", "w2"}
    with pytest.raises(wv.SettingsError, match="A word is a string"):
        model.most_similar("w0", among=[np.zeros(5), np.zeros(5)])
    copy = pickle.loads(pickle.dumps(model))
    assert copy.most_similar("w0", among=among) == model.most_similar("w0", among=among)


def test_the_lists_that_are_kept_are_few(model):
    for word in model.words:
        model.most_similar("w0", among=[word])
    assert len(model._recent_candidates._recent) == candidates._MAX_LISTS_KEPT


@pytest.mark.parametrize(("metric", "threshold"), [("cosine", 0.8), ("cosine", -1), ("dot", 2.5)])
def test_a_threshold_cuts_the_ranking(model, metric, threshold):
    queries = model.words[:20]
    each = model.most_similar_each(queries, None, metric=metric, threshold=threshold)
    for query, hits in zip(queries, each, strict=True):
        expected = [word for word, score in model.most_similar(query, 300, metric=metric) if score >= threshold]
        assert words_of(hits) == expected
        assert words_of(model.most_similar(query, 3, metric=metric, threshold=threshold)) == expected[:3]


def test_copies_are_found_at_a_threshold_of_one_and_zeros_are_like_nothing():
    originals = np.random.default_rng(0).standard_normal((200, 50))
    model = wv.Embeddings(range(402), np.vstack([originals, 3 * originals, np.zeros((2, 50))]))
    assert {(a, b) for a, b, _ in model.similar_pairs(1)} == {(row, row + 200) for row in range(200)}
    cosines = [cosine for _, _, cosine in model.similar_pairs(0.3)]
    assert cosines == sorted(cosines, reverse=True)
    assert 0.3 <= cosines[-1] < cosines[0] <= 1


@pytest.mark.parametrize("threshold", [80, float("nan"), "0.5"])
def test_a_threshold_that_is_no_cosine_is_refused(model, threshold):
    with pytest.raises(wv.SettingsError, match="threshold must be a number from"):
        model.most_similar("w0", threshold=threshold)
    with pytest.raises(wv.SettingsError, match="threshold must be a number from"):
        model.similar_pairs(threshold)


@pytest.mark.parametrize("is_compiled", [False, True])
def test_wide_twins_reach_a_threshold_of_one_and_no_cosine_is_higher(is_compiled, monkeypatch):
    monkeypatch.setattr(compiled_search, "is_quicker", lambda *_: is_compiled)
    originals = np.random.default_rng(0).standard_normal((150, 1024)) + 3
    model = wv.Embeddings(range(300), np.vstack([originals, originals]))
    answers = model.most_similar_each(model.words, 2, threshold=1)
    answers += [model.most_similar(row, threshold=1) for row in range(300)]
    assert list(map(words_of, answers)) == [[(row + 150) % 300] for row in range(600)]
    assert max(score for [(_, score)] in answers) == 1


def test_true_is_no_id_even_after_a_list_with_1():
    model = wv.Embeddings([1, 2, 5], np.eye(3) + 1)
    assert len(model.most_similar(5, among=[1, 2])) == 2
    with pytest.raises(wv.SettingsError, match="True"):
        model.most_similar(5, among=[True, 2])
