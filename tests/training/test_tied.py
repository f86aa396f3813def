"""Skip-gram and CBOW with one table for both inputs and outputs."""

import numpy as np
import pytest
from command import run
from planted import purity, topic_lines

import wordvane as wv

each_method = pytest.mark.parametrize("method", [wv.SkipGram, wv.CBOW])


@pytest.mark.usefixtures("threads_in_turn")
@each_method
@pytest.mark.parametrize("loss", ["negative", "softmax"])
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.slow
def test_one_table_is_trained_and_saved(method, loss, threads, topic_corpus, tmp_path):
    wv.train(topic_corpus, method(dim=20, epochs=20, sample=0, loss=loss, tied=True), threads=threads).save(
        tmp_path / "m"
    )
    model = wv.load(tmp_path / "m")
    assert np.array_equal(model.input_vectors, model.output_vectors)
    assert model.training.settings["tied"] is True
    assert purity(model) > 0.95


def test_what_it_costs_a_word_cannot_avoid_predicting_itself():
    """A word's score with itself is its squared length, so the chance that it is its own neighbour is at least 1/2."""
    lines = [["salt", "pepper"], ["bread", "butter"]] * 500
    two_tables, one_table = (
        wv.train(lines, wv.SkipGram(dim=8, epochs=20, sample=0, tied=tied), threads=1) for tied in (False, True)
    )
    assert two_tables.pair_score("salt", "salt") < 0.05
    assert one_table.pair_score("salt", "salt") >= 0.5
    assert one_table.pair_score("salt", "pepper") == pytest.approx(one_table.pair_score("pepper", "salt"))
    assert one_table.training.losses[-1] > two_tables.training.losses[-1] + 0.5


@each_method
def test_it_can_be_deterministic(method, topic_corpus):
    settings = method(dim=8, epochs=3, tied=True)
    one, many = (wv.train(topic_corpus, settings, threads=threads, deterministic=True) for threads in (1, 5))
    assert np.array_equal(one.vectors, many.vectors)
    assert np.array_equal(many.input_vectors, many.output_vectors)


def test_a_row_is_kept_if_it_is_trained_on_either_side():
    model = wv.train([[1, 2, 3]] * 50 + [[4]] * 9, wv.SkipGram(dim=4, direction="forward", centre=False, tied=True))
    assert model.input_vectors.any(axis=1).tolist() == [True, True, True, False]


def test_an_update_unties_the_tables_and_its_record_says_so(topic_corpus):
    model = wv.train(topic_corpus, wv.SkipGram(dim=8, epochs=2, tied=True), threads=1)
    before = model.input_vectors.copy()
    updated = wv.update(model, topic_lines(40, 3000, seed=1)).model
    assert updated.training.settings["tied"] is False
    assert not np.array_equal(updated.input_vectors, updated.output_vectors)
    assert np.array_equal(model.input_vectors, before)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"loss": "hierarchical"}, "cannot be tied"),
        ({"device": "cuda"}, "`tied` tables train only on one machine's processor"),
        ({"cluster": object()}, "`tied` tables train only on one machine's processor"),
        ({"method": "fasttext"}, "`tied` does not apply to fasttext, only to skipgram, cbow"),
    ],
)
def test_what_cannot_be_tied_is_refused_before_reading(arguments, message):
    with pytest.raises(wv.SettingsError, match=message):
        wv.train("no such file", tied=True, **arguments)


@pytest.mark.slow
def test_the_command_has_the_option_and_shows_it(tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(topic_lines(40)))
    run("train", tmp_path / "text.txt", "-o", tmp_path / "tied.wv", "--tied", "--dim", 8, "--epochs", 2)
    assert "tied" in run("info", tmp_path / "tied.wv")[0]
