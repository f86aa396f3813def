import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from wordvane._util import metrics


@pytest.mark.slow
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 9)), min_size=3, max_size=40))
def test_spearman_agrees_with_scipy_on_ties(pairs):
    a, b = zip(*pairs, strict=True)
    expected = pytest.approx(stats.spearmanr(a, b)[0], abs=1e-9) if len(set(a)) > 1 and len(set(b)) > 1 else None
    assert metrics.spearman(a, b) == expected


@pytest.mark.parametrize(("right", "items"), [(0, 5), (3, 10), (10, 10), (4000, 11_000)])
def test_the_wilson_interval_agrees_with_scipy(right, items):
    assert metrics.proportion_interval(right, items) == pytest.approx(
        stats.binomtest(right, items).proportion_ci(method="wilson"), abs=1e-6
    )


def test_the_spearman_interval_covers_the_truth_95_times_in_100():
    draws = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], (2000, 100))
    truth = 6 / np.pi * np.arcsin(0.7 / 2)
    intervals = np.array([metrics.spearman_interval(metrics.spearman(*draw.T), 100) for draw in draws])
    assert np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])) == pytest.approx(0.95, abs=0.015)


def test_a_perfect_score_on_few_pairs_is_still_uncertain():
    low, high = metrics.spearman_interval(1.0, 5)
    assert low < 0.5
    assert high == 1
