import numpy as np
import pytest
from planted import purity, topic_lines
from scipy.sparse import random_array

import wordvane as wv
from wordvane import reference
from wordvane.kernels.sparse import multiply_rows
from wordvane.kernels.tiles import aligned_zeros
from wordvane.training.core.padded import stride_for

PLAIN = {"window": 2, "weights": "flat", "sample": 0, "centre": False}


@pytest.mark.parametrize("width", [1, 16, 37])
@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("panel", [1, 20, 70])
def test_the_product_matches_numpy(width, index, panel):
    matrix = random_array((40, 70), density=0.25, dtype=np.float32, random_state=width).tocsr()
    dense, product = aligned_zeros(70, stride_for(width)), aligned_zeros(40, stride_for(width))
    dense[:, :width], product[:] = np.random.default_rng(0).normal(size=(70, width)), 7
    starts, columns = matrix.indptr.astype(index), matrix.indices.astype(index)
    multiply_rows(product[3:], starts[3:-1].copy(), starts[4:], columns, matrix.data, dense, panel)
    np.testing.assert_allclose(product[3:], 7 + matrix.toarray()[3:] @ dense, atol=1e-5)
    assert (product[:3] == 7).all()


def check(model, matrix, exponent):
    left, values, right = np.linalg.svd(matrix)
    dim, record = model.dim, model.training.matrix
    assert (record.columns, record.cells) == (matrix.shape[1], np.count_nonzero(matrix))
    np.testing.assert_allclose(record.singular_values, values[:dim], rtol=1e-4)
    np.testing.assert_allclose(record.explained, values[:dim] ** 2 / (values**2).sum(), rtol=1e-3)
    # Products, as signs are arbitrary.
    words, contexts = (side[:, :dim] * values[:dim] ** exponent for side in (left, right.T))
    scale = np.abs(words @ words.T).max()
    np.testing.assert_allclose(model.input_vectors @ model.input_vectors.T, words @ words.T, atol=2e-3 * scale)
    if model.training.settings["contexts"] == "words":
        np.testing.assert_allclose(model.input_vectors @ model.output_vectors.T, words @ contexts.T, atol=2e-3 * scale)


@pytest.fixture(params=["exact", "randomized"])
def solver(request, monkeypatch):
    if request.param == "randomized":
        monkeypatch.setattr("wordvane.training.svd.solver._MAX_EXACT_CELLS", 0)


@pytest.mark.usefixtures("solver")
@pytest.mark.parametrize(
    ("settings", "weigh"),
    [
        ({}, lambda counts: reference.ppmi(counts, smoothing=0.75, shift=1)),
        ({"smoothing": 0.3, "shift": 2, "exponent": 0}, lambda counts: reference.ppmi(counts, smoothing=0.3, shift=2)),
        ({"weighting": "log", "exponent": 1}, np.log1p),
        ({"weighting": "raw"}, lambda counts: counts),
        ({"weighting": "log-entropy"}, reference.log_entropy),
    ],
)
def test_words_match_the_formulas(settings, weigh):
    corpus = wv.Corpus.read(topic_lines(40, 3000) + ["t0w0 t0w1 t1w0"] * 50)
    counts = wv.Cooccurrence.count(corpus, window=2).matrix.toarray()
    check(wv.train(corpus, wv.SVD(dim=4, **PLAIN, **settings)), weigh(counts), settings.get("exponent", 0.5))


@pytest.mark.usefixtures("solver")
@pytest.mark.parametrize(("weighting", "weigh"), [(None, reference.log_entropy), ("raw", lambda counts: counts)])
@pytest.mark.parametrize("tokens", [300, 3000])
def test_lsa_matches_the_formulas(weighting, weigh, tokens):
    lines = topic_lines(40, tokens)
    method = wv.SVD(dim=4, contexts="documents", weighting=weighting, min_count=2, iterations=20)
    model = wv.train([*lines[:5], "once", *lines[5:]], method)
    check(model, weigh(np.array([[line.split().count(word) for line in lines] for word in model.words])), 1)


def test_deerwesters_singular_values():
    """The nine titles of Deerwester et al. 1990."""
    titles = [
        "human interface computer",
        "survey user computer system response time",
        "eps user interface system",
        "system human system eps",
        "user response time",
        "trees",
        "graph trees",
        "graph minors trees",
        "graph minors survey",
    ]
    record = wv.train(titles, wv.SVD(dim=9, contexts="documents", weighting="raw")).training.matrix
    assert np.round(record.singular_values, 2).tolist() == [3.34, 2.54, 2.35, 1.64, 1.5, 1.31, 0.85, 0.56, 0.36]
    assert sum(record.explained) == pytest.approx(1)


def test_lsa_recovers_planted_topics():
    assert purity(wv.train(topic_lines(2000, 40_000), wv.SVD(dim=4, contexts="documents"))) == 1


def test_each_pass_of_the_solver_is_reported():
    seen = []
    wv.train(topic_lines(2000), wv.SVD(dim=4, iterations=2), progress=seen.append)
    assert [step.tokens for step in seen if step.stage == "training"] == list(range(8))


@pytest.mark.usefixtures("solver")
@pytest.mark.parametrize(
    ("lines", "settings", "most"),
    [
        (["a b c d"], {}, 4),
        ([f"hub w{i}" for i in range(30)], {"dim": 3}, 2),
        (["a b c", "c d e"] * 9, {"dim": 3, "contexts": "documents", "weighting": "raw"}, 2),
    ],
)
def test_a_dimension_above_the_rank(lines, settings, most):
    with pytest.raises(wv.SettingsError, match=f"above the rank.*`dim={most}` or less"):
        wv.train(lines, wv.SVD(**settings))
    assert wv.train(lines, wv.SVD(**settings | {"dim": most})).dim == most


def test_a_weighting_that_leaves_no_cells():
    with pytest.raises(wv.InputError, match=r"no cells.*`shift`"):
        wv.train(topic_lines(40), wv.SVD(dim=2, shift=1000))
    with pytest.raises(wv.InputError, match="no cells"):
        wv.train(["a b"] * 5, wv.SVD(dim=1, contexts="documents"))


@pytest.mark.usefixtures("solver")
def test_words_outside_the_kept_directions_have_zero_vectors():
    model = wv.train([*topic_lines(400, 20_000), *["zork blat quux"] * 5], wv.SVD(dim=4))
    assert [word for word in model if not model[word].any()] == ["zork", "blat", "quux"]


def test_a_solver_that_would_not_fit_in_memory(monkeypatch):
    monkeypatch.setattr("wordvane._util.memory.usable_memory", lambda: 1.3e6)
    with pytest.raises(wv.TrainingError, match=r"need 2.\d MB.*`dim`"):
        wv.train(topic_lines(40), wv.SVD(dim=30, contexts="documents"))
