import numpy as np
import pytest

import wordvane as wv
from wordvane.analysis import groups


def topics(word_groups):
    return sorted("".join(sorted({word[:2] for word, _ in hits})) for hits in word_groups)


@pytest.mark.slow
def test_the_planted_topics_and_their_number_are_found(model):
    word_groups = wv.group_words(model)
    assert topics(word_groups) == ["t0", "t1", "t2", "t3"]
    assert all(hits == sorted(hits, key=lambda hit: -hit[1]) and hits[-1][1] > 0.5 for hits in word_groups)


@pytest.mark.slow
def test_a_list_has_each_word_once_and_the_largest_group_first(model):
    word_groups = wv.group_words(model, ["t0w1", "t2w1", "T2W1", "t2w2", "t0w2", "t2w3"])
    assert [sorted(dict(hits)) for hits in word_groups] == [["t2w1", "t2w2", "t2w3"], ["t0w1", "t0w2"]]
    assert [len(wv.group_words(model, model.words[:size])) for size in (1, 2)] == [1, 1]


def test_a_large_vocabulary(model, monkeypatch):
    monkeypatch.setattr(groups, "_MAX_WORDS_TO_TUNE", 5)
    monkeypatch.setattr(groups, "_MAX_WORDS_AT_ONCE", 10)
    assert topics(wv.group_words(model)) == ["t0", "t1", "t2", "t3"]


def test_zero_and_equal_vectors_and_bad_requests(model):
    alike = wv.Embeddings("abcde", np.array([[1, 0]] * 4 + [[0, 0]]))
    assert [list(dict(hits)) for hits in wv.group_words(alike)] == [list("abcd")]
    with pytest.raises(wv.SettingsError, match="groups must be a whole number from 1 to 40"):
        wv.group_words(model, groups=41)
    with pytest.raises(wv.UnknownWordError):
        wv.group_words(model, ["unicorn"])
