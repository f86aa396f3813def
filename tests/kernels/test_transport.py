import subprocess
import sys

import numpy as np
import pytest
from scipy import optimize, sparse, spatial

import wordvane as wv
from wordvane.gensim.transport import earth_movers_distance


def by_linear_programming(sources, sinks, source_counts, sink_counts):
    """The unknowns are the flows from each source to each sink, source after source."""
    costs = spatial.distance.cdist(sources, sinks)
    outflows = sparse.kron(sparse.eye(len(sources)), np.ones((1, len(sinks))))
    inflows = sparse.kron(np.ones((1, len(sources))), sparse.eye(len(sinks)))
    masses = np.concatenate([source_counts / source_counts.sum(), sink_counts / sink_counts.sum()])
    return optimize.linprog(costs.ravel(), A_eq=sparse.vstack([outflows, inflows]), b_eq=masses).fun


@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize("has_ties", [False, True])
@pytest.mark.parametrize("sizes", [(1, 1), (1, 7), (7, 1), (5, 5), (13, 8), (40, 57)])
def test_it_finds_the_least_cost(sizes, has_ties, is_compiled, monkeypatch):
    monkeypatch.setattr("wordvane.gensim.transport.repays_compiling", lambda _: is_compiled)
    random = np.random.default_rng(sizes)
    for _ in range(5):
        points = [random.standard_normal((size, 3), np.float32) for size in sizes]
        if has_ties:
            points = [np.round(side) for side in points]
        counts = [random.integers(1, 2 if has_ties else 9, size) for size in sizes]
        distance = earth_movers_distance(*points, *(side.tolist() for side in counts))
        assert distance == pytest.approx(by_linear_programming(*points, *counts), abs=1e-7)


def test_a_vector_that_is_not_finite_is_refused():
    with pytest.raises(wv.SettingsError, match="finite"):
        earth_movers_distance(np.float32([[np.nan]]), np.float32([[1], [2]]), [1], [1, 1])


@pytest.mark.slow
def test_short_texts_need_no_numba():
    code = """
import sys, wordvane.gensim
vectors = wordvane.gensim.KeyedVectors(2)
vectors.add_vectors(["cat", "dog", "car"], [[1, 0], [4, 3], [0, 1]])
print(round(vectors.wmdistance(["cat"], ["cat", "car"]), 2), "numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "0.71 False\n"
