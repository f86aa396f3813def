import numpy as np
import pytest
from sklearn.decomposition import PCA

import wordvane as wv
from wordvane.embeddings.search import normalized


@pytest.mark.parametrize("size", [5, 40])
def test_pca_is_scikit_learns(model, size):
    word_map = wv.map_words(model, size=size)
    peer = PCA(2, svd_solver="full")
    assert word_map.words == model.words[:size]
    assert word_map.points == pytest.approx(peer.fit_transform(normalized(model.vectors[:size])), abs=1e-3)
    assert word_map.explained == pytest.approx(peer.explained_variance_ratio_, abs=1e-4)


def test_a_neighbourhood_starts_with_its_word(model):
    assert wv.map_words(model, around="T0W0", size=4).words == [
        "t0w0",
        *(word for word, _ in model.most_similar("t0w0", 3)),
    ]


@pytest.mark.slow
def test_tsne_keeps_topics_together_and_repeats(model):
    word_map = wv.map_words(model, method="tsne")
    nearest = (np.linalg.norm(word_map.points[:, None] - word_map.points, axis=2) + 1e9 * np.eye(40)).argmin(axis=1)
    assert [word_map.words[i][:2] for i in nearest] == [word[:2] for word in word_map.words]
    assert np.array_equal(wv.map_words(model, method="tsne").points, word_map.points)


@pytest.mark.parametrize("method", ["pca", pytest.param("tsne", marks=pytest.mark.slow)])
@pytest.mark.parametrize("vectors", [[[1], [-1]], [[1, 1]] * 3, [[0, 0], [1, 0], [0, 1]]])
def test_degenerate_models_have_maps(vectors, method):
    points = wv.map_words(wv.Embeddings(range(len(vectors)), vectors), method=method).points
    assert (points.shape, np.isfinite(points).all()) == ((len(vectors), 2), True)


def test_an_analogys_aim_completes_the_parallelogram(model):
    plane, aim, answers = wv.map_analogy(model, "t0w0", "t1w0", "t2w0")
    assert plane.words[3] == answers[0][0] == model.analogy("t0w0", "t1w0", "t2w0")[0][0]
    assert aim - plane.points[2] == pytest.approx(plane.points[1] - plane.points[0], abs=1e-5)


def test_what_cannot_be_mapped_is_refused(model):
    for arguments in ({"words": ["t0w0"]}, {"words": ["t0w0", "t0w1"], "size": 3}, {"method": "umap"}):
        with pytest.raises(wv.SettingsError):
            wv.map_words(model, **arguments)


def test_ngrams_shares_are_those_of_their_rows(topic_corpus):
    model = wv.train(topic_corpus, wv.FastText(dim=10, epochs=1), threads=1)
    unseen, known = (wv.ngram_parts(model, word) for word in ("t0w1x", "t0w1"))
    assert [part.has_row for part in unseen] == ["x" not in ngram for ngram in model.ngrams("t0w1x")]
    assert sum(part.share for part in unseen) == pytest.approx(1, abs=1e-5)
    vector = model["t0w1"]
    size = len(known) + 1
    own = model.data.tables.subwords.own_rows(["t0w1"], vector[None])[0]
    assert sum(part.share for part in known) == pytest.approx(1 - own @ vector / (vector @ vector) / size, abs=1e-4)


def test_completions_come_commonest_first_after_the_word_itself():
    model = wv.Embeddings(["News", "new_york", "knew", "new", "newt"], np.eye(5))
    assert [model.completions(start, 3) for start in ("new", "New Y", "x")] == [
        ["new", "News", "new_york"],
        ["new_york"],
        [],
    ]


def test_arrows_keep_their_length_where_the_pairs_lie_far_apart():
    starts = np.eye(4)[:3]
    model = wv.Embeddings("abcABC", np.vstack([starts, starts + 0.2 * np.eye(4)[3]]))
    word_map = wv.map_pairs(model, [("a", "A"), ("b", "B"), ("c", "C")])
    arrows = word_map.points[1::2] - word_map.points[::2]
    assert arrows == pytest.approx(np.array([[0.196, 0]] * 3), abs=0.02)
