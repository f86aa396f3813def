"""Intervals on items that share words. benchmarks/intervals.py has the long form of these simulations."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats

import wordvane as wv
from wordvane._util import metrics
from wordvane.evaluation import intervals


def coverage(all_intervals, truth):
    return np.mean([low <= truth <= high for low, high in all_intervals])


@pytest.mark.parametrize("levels", [[0.3], [-1.5, 0, 1.5], [-2.5], [2.5]])
@pytest.mark.slow
def test_analogy_intervals_hold_the_truth(levels):
    random = np.random.default_rng(0)
    questions = np.array(list(permutations(range(25), 2)))
    clusters = np.concatenate([questions + 25 * section for section in range(len(levels))])
    sections = np.repeat(np.arange(len(levels)), len(questions))
    truth = stats.norm.cdf(np.array(levels) / 1.5).mean()  # 1.5² is the variance of the sum below

    def draw():
        ease = random.normal(size=25 * len(levels))
        return np.array(levels)[sections] + ease[clusters] @ [0.5, 1] + random.normal(size=len(clusters)) > 0

    sets = [draw() for _ in range(400)]
    assert coverage((metrics.proportion_interval(marks.sum(), len(marks)) for marks in sets), truth) < 0.6
    max_coverage = 0.98 if 0.1 < truth < 0.9 else 0.995
    assert (
        0.925
        < coverage((intervals.accuracy_interval(marks, clusters, sections) for marks in sets), truth)
        < max_coverage
    )


@pytest.mark.slow
def test_similarity_intervals_hold_the_truth():
    random = np.random.default_rng(0)
    truth = 6 / np.pi * np.arcsin(1 / 2.28 / 2)  # the two sums below have a covariance of 1, and variances of 2.28
    ours = []
    independent = []
    for _ in range(400):
        first = random.integers(200, size=1_200)
        clusters = np.column_stack([first, (first + random.integers(1, 200, size=1_200)) % 200])
        likeness = random.normal(size=1_200)
        ratings, cosines = (likeness + 0.8 * random.normal(size=200)[clusters].sum(axis=1) for _ in range(2))
        rho = metrics.spearman(ratings, cosines)
        ours.append(intervals.spearman_interval(rho, ratings, cosines, clusters))
        independent.append(metrics.spearman_interval(rho, 1_200))
    assert coverage(independent, truth) < 0.8
    assert 0.92 < coverage(ours, truth) < 0.98


def test_evaluate_and_compare_allow_for_shared_pairs(tmp_path):
    """A third of the pairs are unrelated words, which fail in every question. So 30 pairs decide, not 870 questions."""
    random = np.random.default_rng(0)
    vectors = np.repeat(random.normal(size=(30, 60)), 2, axis=0)
    vectors[1::2] += 0.5 * random.normal(size=60)
    vectors[1:20:2] = random.normal(size=(10, 60))
    model = wv.Embeddings([f"w{i}" for i in range(60)], vectors)
    path = str(tmp_path / "questions")
    questions = [f"w{a} w{a + 1} W{b} W{b + 1}\n" for a, b in permutations(range(0, 60, 2), 2)]
    (tmp_path / "questions").write_text(": all\n" + "".join(questions))

    score = wv.evaluate(model, path)[path]
    assert 0.25 < score.interval[1] - score.interval[0] < 0.5
    assert score.sections[0].interval == score.interval
    assert wv.compare([model, model.using()], path).tasks[path].scores[0].interval == pytest.approx(score.interval)


@pytest.mark.parametrize("right", [0, 1, 20, 50])
def test_items_that_share_nothing_get_wilson_s_interval(right):
    marks = np.arange(50) < right
    expected = pytest.approx(metrics.proportion_interval(right, 50))
    assert intervals.accuracy_interval(marks, np.arange(100).reshape(50, 2)) == expected
    # Nor does it matter that every question has the same first pair, or that each has a section of its own.
    assert intervals.accuracy_interval(marks, np.column_stack([np.full(50, 50), np.arange(50)])) == expected
    assert intervals.accuracy_interval(marks, np.arange(100).reshape(50, 2), np.arange(50)) == expected


def test_linked_products_are_those_of_the_definition():
    random = np.random.default_rng(0)
    clusters = random.integers(6, size=(40, 2))  # with repeats, and items whose two clusters are the same
    values = random.normal(size=40)
    is_linked = np.array([[not set(item).isdisjoint(other) for other in clusters] for item in clusters])
    assert intervals._sum_of_linked_products(values, clusters) == pytest.approx(values @ is_linked @ values)


def test_influence_is_what_leaving_an_item_out_changes():
    random = np.random.default_rng(0)
    first = random.integers(6, size=400).astype(float)  # with ties
    second = first + 2 * random.normal(size=400)
    without = [stats.spearmanr(np.delete(first, i), np.delete(second, i))[0] for i in range(400)]
    expected = 399 * (np.mean(without) - np.array(without))
    np.testing.assert_allclose(intervals.spearman_influence(first, second), expected, atol=0.05)


@pytest.mark.parametrize("freedom", [4, 10, 300])
def test_the_t_quantile_agrees_with_scipy(freedom):
    assert intervals._t_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=0.02)
