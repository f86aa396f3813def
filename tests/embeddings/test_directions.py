"""A query with no direction never gets a list."""

import json

import numpy as np
import pytest
from command import run
from planted import topic_lines

import wordvane as wv
from wordvane.explorer.registry import ModelRegistry
from wordvane.explorer.word_answers import WordAnswers
from wordvane.gensim.models import KeyedVectors

WORDS = [f"w{i}" for i in range(40)]


@pytest.fixture(scope="module")
def model():
    """`blank` has zeros, and `long` has w0's direction."""
    vectors = np.random.default_rng(0).normal(size=(40, 7))
    return wv.Embeddings([*WORDS, "blank", "long"], [*vectors, np.zeros(7), 3.3 * vectors[0]])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda model: model.most_similar("blank"), "'blank' has a vector of zeros"),
        (lambda model: model.most_similar("blank", metric="dot", among=WORDS), "'blank' has a vector of zeros"),
        (lambda model: model.most_similar(model.embed("zzyzx qwerty")), "knows none of its words"),
        (lambda model: model.most_similar("w1", minus="w1"), "cancel"),
        (lambda model: model.most_similar("w0", minus="long"), "cancel"),
        (lambda model: model.most_similar(WORDS, minus=WORDS[::-1], metric="dot"), "cancel"),
        (lambda model: model.analogy("w1", "w2", "blank"), "'blank'"),
        (lambda model: model.analogy("blank", "w1", "w2", method="3cosmul"), "'blank'"),
        (lambda model: wv.map_words(model, around="blank"), "'blank'"),
        (lambda model: wv.map_analogy(model, "w1", "blank", "w2"), "'blank'"),
        (lambda model: wv.Axis(model, "blank", "w1"), "left pole"),
        (lambda model: wv.align(model, model).translate("blank"), "'blank'"),
    ],
)
def test_one_query_is_an_error(model, ask, message):
    with pytest.raises(wv.InputError, match=message):
        ask(model)


def test_an_analogy_or_an_axis_that_cancels(model):
    hexagon = wv.Embeddings("abcd", [[1, 0], [0.5, 0.75**0.5], [0.5, -(0.75**0.5)], [0, 1]])
    with pytest.raises(wv.InputError, match="cancel"):
        hexagon.analogy("a", "b", "c")
    with pytest.raises(wv.SettingsError, match="no axis"):
        wv.Axis(model, "w0", "long")


def test_a_faint_direction_is_still_one(model):
    expected = [word for word, _ in model.most_similar(model["w3"])]
    for scale in (1e-30, 1e30):
        assert [word for word, _ in model.most_similar(scale * model["w3"])] == expected
    assert model.most_similar(["w3", "blank"], 3) == model.most_similar("w3", 3)
    assert model.most_similar(model["w0"] + 0.001 * model["w3"], 1, minus="w0", metric="dot")


def test_the_rest_of_a_batch_is_answered(model):
    first, second = model.most_similar_each(["w1", "w2"], 3)
    assert model.most_similar_each(["blank", "w1", np.zeros(7), "w2"], 3) == [[], first, [], second]
    assert model.most_similar_each(["blank"], among=WORDS) == [[]]
    assert list(map(len, wv.align(model, model).translate_each(["blank", "w1"], 2))) == [0, 2]


def test_an_analogy_with_no_direction_is_answered_wrong(tmp_path):
    model = wv.Embeddings(["first", "a", "b", "c"], [[1, 1], [0, 0], [0, 0], [0, 0]])
    (tmp_path / "questions").write_text("a b c first\n")
    (score,) = wv.evaluate(model, tmp_path / "questions").values()
    assert (score.value, score.covered) == (0, 1)


def test_predictions():
    lines = [f"start {line} end" for line in topic_lines(40)]
    model = wv.train(lines, wv.SkipGram(dim=8, epochs=2, direction="forward"), threads=1)
    for ask in (model.predict_context, model.predict_centre):
        with pytest.raises(wv.InputError, match="'end' has a vector of zeros"):
            ask("end")
    assert dict(model.predict_context("t0w1", None))["start"] == 0  # nothing ever predicted it


@pytest.mark.slow
def test_the_commands(model, tmp_path):
    path = tmp_path / "model.wv"
    model.save(path)
    assert "vector of zeros" in run("similar", path, "blank", fails=True)[1]
    assert "vector of zeros" in run("analogy", path, "w1", "w2", "blank", fails=True)[1]
    for options in (["blank", "w1"], ["w2", "w1", "--minus", "w2"]):
        out, err = run("similar", path, *options, "--each", "--json", "-k", "2")
        assert [len(answer["neighbours"]) for answer in json.loads(out)] == [0, 2]
        assert f"'{options[0]}' gets no neighbours" in err
    assert len(run("similar", path, "blank", "w1", "--each", "-k", "2")[0].splitlines()) == 4


def test_the_explorer_shows_the_other_models(model):
    registry = ModelRegistry()
    registry.models |= {"has zeros": model, "has none": wv.Embeddings(["blank", "a"], np.eye(2))}
    first, second = WordAnswers(registry, None).models("blank")["models"]
    assert "vector of zeros" in first["error"]
    assert [hit["word"] for hit in second["neighbours"]] == ["a"]


def test_the_gensim_layer(model):
    keyed = KeyedVectors.from_embeddings(model)
    assert keyed.most_similar("blank") == keyed.similar_by_vector(np.zeros(7)) == keyed.most_similar("w0", "long") == []
    assert keyed.most_similar_cosmul("blank") == keyed.most_similar_cosmul("w1", "w1") == []
    assert not keyed.most_similar("blank", topn=None).any()
    for ask in (lambda: keyed.most_similar_to_given("blank", WORDS), lambda: keyed.rank("blank", "w1")):
        with pytest.raises(wv.InputError, match="vector of zeros"):
            ask()
    with pytest.raises(wv.InputError, match="vector of zeros"):
        keyed.doesnt_match(["blank", "blank"])


def test_a_history_with_no_direction_is_a_miss():
    model = wv.Embeddings(["blank", "a", "b"], [[0, 0], [1, 0], [0, 1]])
    assert wv.hit_rate(model, [["blank", "a"], ["b", "a"]]).value == 0.5
