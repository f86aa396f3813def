"""Floors on real text, well below the figures in docs/benchmarks.md."""

from pathlib import Path

import pytest

import wordvane as wv

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("threads_in_turn")]


@pytest.mark.parametrize(
    ("language", "floors"),
    [
        ("en", {"wordsim353": 0.58, "men": 0.58, "google-analogies": 0.22}),
        ("zh", {"wordsim240": 0.45, "wordsim297": 0.48}),
    ],
)
def test_a_few_epochs_give_good_vectors(data, language, floors):
    model = wv.train(data / "corpora" / f"{language}.txt.xz", wv.SkipGram(epochs=4), threads=2)
    assert model.training.corpus["unit"] == "line"
    scores = wv.evaluate(model)
    for name, floor in floors.items():
        assert scores[name].value > floor
        assert scores[name].coverage > 0.8


@pytest.fixture(scope="module")
def english(data):
    return wv.Corpus.read(data / "corpora" / "en.txt.xz")


@pytest.mark.parametrize(
    ("method", "floors"),
    [
        (wv.FastText(epochs=2), {"men": 0.52, "google-analogies": 0.28, "rare-words": 0.33}),
        (wv.GloVe(epochs=4, window=5), {"men": 0.38, "google-analogies": 0.12}),
        (wv.SVD(window=4, iterations=2), {"men": 0.55, "google-analogies": 0.15}),
    ],
    ids=["fasttext", "glove", "svd"],
)
def test_the_other_methods_give_good_vectors(english, method, floors):
    for name, score in wv.evaluate(wv.train(english, method, threads=2), list(floors)).items():
        assert score.value > floors[name]


def test_ice_and_steam_are_as_the_docs_show(english):
    counts = wv.Cooccurrence.count(english, window=10)
    page = (Path(__file__).parents[2] / "docs" / "cooccurrence.md").read_text("utf-8")
    for row in counts.ratios("ice", "steam", ["solid", "gas", "water", "fashion"]):
        shown = f"{row.word} {row.count_a:.0f} {row.count_b:.0f} {row.probability_a:.2e} {row.probability_b:.2e}"
        assert shown in " ".join(page.split())
