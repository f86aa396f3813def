import sys
from functools import partial
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordvane as wv
from wordvane._util import compiling
from wordvane.embeddings import compiled_search, search, selection
from wordvane.embeddings.selection import Excluded

DOT = partial(search.Index.scores, metric="dot")


def full_sort(scores, excluded, k, threshold):
    """The plain form: for each query, its (row, score) pairs."""
    answers = []
    for query_scores, skipped in zip(scores, excluded, strict=True):
        ranking = [(row, query_scores[row]) for row in np.argsort(-query_scores, kind="stable") if row not in skipped]
        lowest = -1e30 if threshold is None else threshold
        answers.append([(row, score) for row, score in ranking if score >= lowest][:k])
    return answers


def problem(candidates, queries, dim, seed):
    random = np.random.default_rng(seed)
    vectors = random.integers(-2, 3, (candidates, dim)).astype(np.float32)  # so few values give many ties
    query_vectors = random.integers(-2, 3, (queries, dim)).astype(np.float32)
    excluded = [random.integers(candidates + 3, size=random.integers(9)).tolist() for _ in range(queries)]
    offsets = random.choice([0, 0, 1, -np.inf], candidates).astype(np.float32)
    return vectors, query_vectors, excluded, offsets


@given(
    st.integers(0, 600),
    st.integers(0, 9),
    st.none() | st.integers(1, 12),
    st.none() | st.integers(-3, 6),
    st.sampled_from([(64, 8), (4000, 300)]),
    st.integers(1, 2),
    st.integers(0, 99),
)
def test_tiles_give_what_one_full_sort_gives(candidates, queries, k, threshold, sizes, threads, seed):
    vectors, query_vectors, excluded, offsets = problem(candidates, queries, 3, seed)
    with mock.patch.multiple(search, _MAX_SCORES=sizes[0], _MIN_TILE=sizes[1], _MIN_SCORES_FOR_THREADS=0):
        found = search.Index(vectors).search(
            DOT,
            query_vectors,
            k,
            excluded=Excluded.from_lists(excluded),
            offsets=offsets,
            threshold=threshold,
            threads=threads,
        )
    assert found.pairs(range(candidates)) == full_sort(query_vectors @ vectors.T + offsets, excluded, k, threshold)


@pytest.mark.parametrize(
    ("candidates", "queries", "dim", "k", "threshold"),
    [(1, 1, 1, 3, None), (200, 131, 3, 10, None), (95, 70, 37, 1, None), (61, 65, 5, 100, 2), (50, 9, 5000, 4, None)],
)
def test_the_kernel_gives_what_one_full_sort_gives(candidates, queries, dim, k, threshold):
    vectors, query_vectors, excluded, offsets = problem(candidates, queries, dim, seed=dim)
    scales = np.resize(np.float32([1, 0.5, 2, 0]), candidates)
    found = compiled_search.search(
        vectors,
        query_vectors,
        k,
        scales=scales,
        offsets=offsets,
        excluded=Excluded.from_lists(excluded),
        threshold=threshold,
        threads=2,
    )
    expected = full_sort(query_vectors @ vectors.T * scales + offsets, excluded, k, threshold)
    assert found.pairs(range(candidates)) == expected


@pytest.mark.parametrize("metric", ["cosine", "dot"])
def test_a_large_search_takes_the_kernel_and_finds_the_same(metric, monkeypatch):
    random = np.random.default_rng(0)
    index = search.Index(random.standard_normal((9000, 7), np.float32))
    queries = random.standard_normal((300, 7), np.float32)
    expected = index.search(partial(search.Index.scores, metric=metric), queries, 5)
    monkeypatch.setattr(compiled_search, "repays_compiling", lambda _: True)
    monkeypatch.delattr(search.Index, "search")
    found = index.nearest(queries, 5, metric=metric)
    assert found.scores == pytest.approx(expected.scores, abs=1e-5)
    assert (found.rows == expected.rows).mean() > 0.99  # rounding may swap near ties


def test_numba_is_loaded_once_going_without_it_has_cost_as_much(monkeypatch):
    monkeypatch.delitem(sys.modules, "wordvane.kernels.jit", raising=False)
    monkeypatch.setattr(compiling, "_seconds_lost", 0.0)
    assert [compiling.repays_compiling(0.25) for _ in range(3)] == [False, False, True]


def test_pairs_are_those_of_the_whole_matrix():
    vectors = np.random.default_rng(0).standard_normal((150, 3), np.float32)
    cosines = search.normalized(vectors) @ search.normalized(vectors).T
    with mock.patch.multiple(search, _MAX_SCORES=256, _MIN_TILE=16, _MIN_SCORES_FOR_THREADS=0):
        found = search.Index(vectors).pairs_above(0.9, threads=2)
    pairs = {(first, second) for first, (rows, _) in enumerate(found.each()) for second in rows}
    assert pairs == set(zip(*np.nonzero(np.triu(cosines, 1) >= 0.9), strict=True))


def test_a_search_without_k_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(selection, "_MAX_UNLIMITED_RESULTS", 100)
    with pytest.raises(wv.SettingsError, match="Raise `threshold`"):
        search.Index(np.ones((30, 2), np.float32)).pairs_above(0.9, threads=1)
