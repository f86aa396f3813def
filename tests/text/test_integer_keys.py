"""An id is found by its digits, and digits by the id."""

import numpy as np
import pytest

import wordvane as wv
from wordvane.text.vocabulary import as_key


@pytest.fixture(params=[False, True], ids=["in memory", "mapped"])
def model(request, tmp_path):
    wv.Embeddings([301, "302", 7, "7", -4, "007", 1], np.eye(7)).save(tmp_path / "items.wv")
    return wv.load(tmp_path / "items.wv", mmap=request.param)


def test_either_form_finds_a_key_and_an_exact_key_wins(model):
    queries = ["301", 302, np.int64(302), 7, "7", "-4", "007"]
    rows = [0, 1, 1, 2, 3, 4, 5]
    assert [model.index(query) for query in queries] == rows
    assert model[queries].argmax(axis=1).tolist() == rows
    assert model[["301", "-4"]].argmax(axis=1).tolist() == [0, 4]
    assert model["301"].argmax() == 0
    assert model.embed("301 302").nonzero()[0].tolist() == [0, 1]
    assert 301 not in dict(model.most_similar("301"))


@pytest.mark.parametrize(
    "query", ["0301", "+301", "301.0", "301 ", "301\n", "3_01", "٣٠١", 301.0, True, 10**5000], ids=type
)
def test_other_spellings_are_other_ids(model, query):
    assert query not in model


def test_as_key_gives_the_form_that_the_model_has(model):
    assert [as_key(model, word) for word in ["301", 302, "7", 7, "9", 9]] == [301, "302", "7", 7, "9", 9]
    assert as_key({5}, "5") == 5
