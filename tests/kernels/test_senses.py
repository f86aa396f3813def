import numpy as np
import pytest

from wordvane.embeddings.search import normalized
from wordvane.kernels import senses as kernels
from wordvane.senses.coding import encode
from wordvane.senses.contexts import OFFSETS, REACH, Contexts
from wordvane.senses.settings import Settings


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def ids(random):
    """Words up to 24, of which 20 have vectors; short units, and one that is longer than the reach."""
    ids = random.integers(25, size=700).astype(np.int32)
    ids[[3, 5, 6, 20, 60, 500]] = -1, -2, -1, -1, -2, -1
    return ids


@pytest.mark.parametrize("dim", [1, 37])
def test_contexts_are_those_that_numpy_describes(ids, random, dim):
    tables = random.standard_normal((20, dim), np.float32), random.standard_normal((4, 12, dim), np.float32)
    contexts = Contexts(*tables, Settings(window=3))
    places = np.flatnonzero(ids >= 0)
    out = np.full((len(places), 3, dim), np.nan, np.float32)
    ends = np.r_[-1, np.flatnonzero(ids < 0), len(ids)]
    kernels.describe_contexts(out, ids, places, *tables, contexts.nearness, REACH, contexts.lengths)
    for context, at in zip(out, places, strict=True):
        start, stop = ends[ends < at].max() + 1, ends[ends > at].min()
        assert context.ravel() == pytest.approx(contexts.describe(ids[start:stop], at - start), abs=1e-4)


@pytest.mark.parametrize("offset", OFFSETS)
def test_fillers_are_summed_within_units(ids, random, offset):
    vectors = random.standard_normal((20, 5), np.float32)
    sums = np.zeros((12, 5), "f4")
    expected = np.zeros((12, 5))
    for start, stop in ((0, 333), (333, 700)):
        kernels.sum_fillers(sums, ids, start, stop, offset, vectors)
    for at, word in enumerate(ids):
        between = ids[max(0, min(at, at + offset)) : max(at, at + offset) + 1]
        if len(between) > abs(offset) and between.min() >= 0 and word < 20 and ids[at + offset] < 12:
            expected[ids[at + offset]] += vectors[word]
    assert sums == pytest.approx(expected, abs=1e-4)


def test_the_tally_counts_units_and_samples_evenly(ids):
    counts = np.bincount(ids[ids >= 0])[:20]
    slots = np.zeros(21, np.int64)
    slots[[3, 8]] = counts[2], 5
    units = np.zeros(20, np.int64)
    samples = np.full(slots.sum(), -1)
    done = kernels.count_units_and_sample(
        ids, 0, len(ids), units, np.full(20, -1), 0, 0 * units, counts, slots.cumsum(), samples
    )
    assert done == 6
    assert units.tolist() == [len(set(np.cumsum(ids < 0)[ids == word])) for word in range(20)]
    sampled = np.flatnonzero(ids == 7)[-(-np.arange(1, 6) * counts[7] // 5) - 1]
    assert samples.tolist() == [*np.flatnonzero(ids == 2), *sampled]


def test_each_context_gets_the_nearest_of_its_words_clusters(random):
    contexts, centres, offsets = (random.standard_normal(shape, np.float32) for shape in ((50, 19), (7, 19), 7))
    words = random.choice([0, 2], 50).astype(np.int32)
    bounds = np.array([0, 3, 3, 7])
    nearest = np.empty(50, np.int64)
    kernels.choose_clusters(nearest, contexts, words, bounds, centres, offsets)
    is_own = np.repeat([0, 2], [3, 4]) == words[:, None]
    assert nearest.tolist() == np.where(is_own, contexts @ centres.T - offsets, -np.inf).argmax(axis=1).tolist()
    sums = np.zeros((7, 19), np.float32)
    kernels.sum_clusters(sums, contexts, nearest)
    assert sums == pytest.approx(np.eye(7)[nearest].T @ contexts, abs=1e-4)


def matching_pursuit(vector, atoms, max_atoms):
    """Return the atoms and weights of plain orthogonal matching pursuit, up to where a weight would turn negative."""
    chosen = []
    weights = np.zeros(0, np.float32)
    while len(chosen) < max_atoms:
        products = atoms @ (vector - weights @ atoms[chosen])
        trial = [*chosen, int(products.argmax())]
        trial_weights = np.linalg.lstsq(atoms[trial].T, vector, rcond=None)[0]
        if products.max() <= 1e-4 or trial_weights.min() <= 0:
            break
        chosen = trial
        weights = trial_weights.astype(np.float32)
    return chosen, weights


@pytest.mark.parametrize(("dim", "atoms", "max_atoms"), [(37, 90, 5), (3, 20, 5), (10, 2, 3), (8, 30, 1)])
def test_pursuit_is_that_of_least_squares(random, dim, atoms, max_atoms):
    vectors, dictionary = (normalized(random.standard_normal((n, dim), np.float32)) for n in (60, atoms))
    for vector, chosen, weights in zip(vectors, *encode(vectors, dictionary, max_atoms, 2), strict=True):
        expected, expected_weights = matching_pursuit(vector, dictionary, max_atoms)
        assert chosen[weights > 0].tolist() == expected
        assert weights[weights > 0] == pytest.approx(expected_weights, abs=2e-3)
