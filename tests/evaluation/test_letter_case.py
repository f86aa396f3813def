"""Ignoring case joins a word's spellings, and never two different words."""

import numpy as np
import pytest

import wordvane as wv
from wordvane.evaluation.matching import Matcher
from wordvane.evaluation.use_sets import normalize_name
from wordvane.gensim.models import KeyedVectors

DIFFERENT_WORDS = [("busse", "buße"), ("Masse", "Maße"), ("kir", "kır"), ("μ", "µ"), ("fin", "ﬁn")]


def model_of(*words):
    return wv.Embeddings(words, np.eye(len(words)))


@pytest.mark.parametrize(("first", "second"), DIFFERENT_WORDS)
def test_words_that_differ_in_a_letter_have_their_own_vectors(first, second, tmp_path):
    model = wv.Embeddings([first, second, "near", "between", "far"], [[1, 0], [0, 1], [1, 9], [1, 1], [9, 1]])
    path = tmp_path / "pairs"
    path.write_text(f"{second} near 9\n{second} between 5\n{second} far 1\n", "utf-8")
    assert wv.evaluate(model, path)[str(path)].value == pytest.approx(1)
    assert KeyedVectors.from_embeddings(model).evaluate_word_pairs(path)[1][0] == pytest.approx(1)


@pytest.mark.parametrize(("first", "second"), DIFFERENT_WORDS)
def test_one_does_not_stand_in_for_the_other(first, second, tmp_path):
    assert Matcher(model_of(first), None, False, False).rows(second) == []
    assert Matcher(model_of(second), None, False, False).rows(first) == []

    model = wv.Embeddings(["a", "b", "c", first, second], [[1, 0], [1, 0], [0, 1], [0, 1], [0, -1]])
    (tmp_path / "questions").write_text(f"a b c {second}\n", "utf-8")
    (score,) = wv.evaluate(model, tmp_path / "questions").values()
    assert (score.value, score.covered) == (0, 1)


@pytest.mark.parametrize(
    ("first", "second"),
    [("Paris", "paris"), ("STRASSE", "straße"), ("İzmir", "izmir"), ("Irmak", "ırmak"), ("ΟΔΟΣ", "οδος")],
)
def test_capitals_still_find_their_word(first, second):
    for known, asked in ((first, second), (second, first)):
        assert Matcher(model_of("other", known), None, False, False).rows(asked) == [1]
        assert Matcher(model_of("other", known), None, True, False).rows(asked) == []


def test_a_comparison_keeps_them_apart(tmp_path):
    random = np.random.default_rng(0)
    words = [f"{stem}{number}" for number in range(15) for stem in ("masse", "maße")]
    exact = wv.Embeddings(words, random.normal(size=(30, 8)))
    pairs = [random.choice(words, 2, replace=False) for _ in range(80)]
    (tmp_path / "pairs").write_text("".join(f"{a} {b} {exact.similarity(a, b)}\n" for a, b in pairs), "utf-8")
    result = wv.compare({"exact": exact, "random": model_of(*words)}, tmp_path / "pairs")
    assert result.tasks[str(tmp_path / "pairs")].scores[0].value == pytest.approx(1)


def test_words_in_context_are_grouped_by_their_letters():
    assert normalize_name(" Maße") == normalize_name("maße") != normalize_name("Masse")


def test_all_spellings_are_found_in_order_among_the_first_words():
    model = model_of("PARIS", "rome", "paris", "Paris", "a\0B", "pariS")
    assert Matcher(model, 5, False, False).rows("Paris") == [0, 2, 3]
    assert Matcher(model, 2, False, False).rows("paris") == [0]
    assert Matcher(model, None, True, False).rows("Paris") == [3]
    assert Matcher(model, None, False, False).rows("A\0b") == [4]
    assert Matcher(model_of("Cat", 301), None, False, False).rows("301") == [1]
