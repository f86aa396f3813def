"""Floors on real text, well below the figures in docs/benchmarks.md."""

import pytest

import wordvane as wv


@pytest.mark.parametrize(
    ("language", "floors"),
    [
        ("en", {"wordsim353": 0.58, "men": 0.58, "google-analogies": 0.22}),
        ("zh", {"wordsim240": 0.45, "wordsim297": 0.48}),
    ],
)
def test_a_few_epochs_give_good_vectors(data, language, floors):
    model = wv.train(data / "corpora" / f"{language}.txt.xz", wv.SkipGram(epochs=4))
    assert model.training.corpus["unit"] == "line"
    scores = wv.evaluate(model)
    for name, floor in floors.items():
        assert scores[name].value > floor
        assert scores[name].coverage > 0.8
