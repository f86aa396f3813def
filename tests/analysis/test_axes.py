from itertools import combinations

import numpy as np
import pytest

import wordvane as wv
from wordvane.analysis import axes

NOISE = wv.Embeddings(range(60), np.random.default_rng(0).normal(size=(60, 5)))


def test_words_lie_towards_their_pole(model):
    axis = wv.Axis(model, ["t0w0", "t0w1"], ["t1w0", "T1W1"])
    left, middle, right = axis.place(["t1w5", "t2w5", "T0W5"])
    assert (left.word, middle.word, right.word, left.count) == (
        "t0w5",
        "t2w5",
        "t1w5",
        model.counts[model.index("t0w5")],
    )
    assert left.percentile < 25 < middle.percentile < 75 < right.percentile
    assert [place.word[:2] for place in axis.extremes(3)] == ["t0"] * 3 + ["t1"] * 3
    deviations = [place.deviations for place in axis.place(model.words)]
    assert (np.mean(deviations), np.std(deviations)) == pytest.approx((0, 1), abs=1e-5)


def test_weat_is_as_published(monkeypatch):
    left = range(3)
    right = range(3, 7)
    first = range(7, 12)
    second = range(12, 19)

    def association(word):
        return np.mean([NOISE.similarity(word, a) for a in left]) - np.mean([NOISE.similarity(word, b) for b in right])

    values = np.array(list(map(association, [*first, *second])))
    statistics = [2 * sum(part) - values.sum() for part in combinations(values, 5)]
    for sets, sign in (((first, second), 1), ((second, first), -1)):
        result = wv.Axis(NOISE, left, right).weat(*sets)
        assert result.effect_size == pytest.approx(
            sign * (values[:5].mean() - values[5:].mean()) / values.std(ddof=1), abs=1e-5
        )
        assert (result.p_value, result.is_exact) == (np.mean(sign * np.array(statistics) >= sign * statistics[0]), True)
    monkeypatch.setattr(axes, "_MAX_PERMUTATIONS", 700)
    sampled = wv.Axis(NOISE, left, right).weat(second, first)
    assert (sampled.p_value, sampled.is_exact) == (pytest.approx(result.p_value, abs=0.06), False)


def test_bad_poles_and_sets():
    for call, message in [
        (lambda: wv.Axis(NOISE, [], [1]), "left pole needs"),
        (lambda: wv.Axis(NOISE, [1, 2], [2]), "in both poles"),
        (lambda: wv.Axis(NOISE, 1, 2).weat([3], [3, 4]), "in both sets"),
        (lambda: wv.Axis(NOISE, 1, 99), "not in the vocabulary"),
    ]:
        with pytest.raises(wv.WordvaneError, match=message):
            call()
