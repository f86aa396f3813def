"""An update on only the sessions that hold some items, beside training on all sessions."""

from functools import cache

import numpy as np
import pytest
from planted import topic_lines

import wordvane as wv
from wordvane.training.updating.top_ten import TopTen

ITEMS = 1_500
CATEGORY_SIZE = 30  # items that are bought together
CHOSEN = set(range(7, ITEMS, 37))
METHODS = {"skipgram": wv.SkipGram(dim=32), "cbow": wv.CBOW(dim=32)}


@cache
def sessions():
    """Each keeps to one category, but for a quarter of its items."""
    random = np.random.default_rng(0)
    categories = random.integers(ITEMS // CATEGORY_SIZE, size=(6_000, 1))
    items = CATEGORY_SIZE * categories + random.integers(CATEGORY_SIZE, size=(6_000, 6))
    return np.where(random.random(items.shape) < 0.25, random.integers(ITEMS, size=items.shape), items).tolist()


def with_chosen():
    return [session for session in sessions() if not CHOSEN.isdisjoint(session)]


def without_chosen():
    return [session for session in sessions() if CHOSEN.isdisjoint(session)]


@cache
def model_of(method, text):
    return wv.train(text(), METHODS[method], threads=1)


def chosen_in_lists(model, ranking):
    """The chosen items' share of the other items' top ten places, and how many of those are in the query's category."""
    queries = [item for item in range(ITEMS) if item not in CHOSEN and item in model]
    lists = model.most_similar_each(queries) if ranking == "cosine" else map(model.predict_context, queries)
    pairs = [(query, item) for query, hits in zip(queries, lists, strict=True) for item, _ in hits if item in CHOSEN]
    return len(pairs) / (10 * len(queries)), sum(
        query // CATEGORY_SIZE == item // CATEGORY_SIZE for query, item in pairs
    )


@pytest.mark.slow
@pytest.mark.parametrize("ranking", ["prediction", "cosine"])
@pytest.mark.parametrize("freeze", [True, False])
@pytest.mark.parametrize("method", METHODS)
def test_new_items_get_their_share_in_the_right_lists(method, freeze, ranking):
    old = model_of(method, without_chosen)
    updated = wv.update(old, with_chosen(), freeze=freeze).model
    share, right = chosen_in_lists(updated, ranking)
    retrained_share, retrained_right = chosen_in_lists(model_of(method, sessions), ranking)
    assert retrained_share / 2 < share < retrained_share * 2
    assert right > retrained_right / 2
    if freeze:
        assert np.array_equal(updated.vectors[: len(old)], old.vectors)
        assert np.array_equal(updated.output_vectors[: len(old)], old.output_vectors)


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_known_items_that_fill_the_new_text_get_their_share(method):
    old = wv.train(without_chosen() + with_chosen()[::3], METHODS[method], threads=1)
    rest = [session for number, session in enumerate(with_chosen()) if number % 3]
    share, _ = chosen_in_lists(wv.update(old, rest).model, "prediction")
    retrained_share, _ = chosen_in_lists(model_of(method, sessions), "prediction")
    assert share < retrained_share * 2


@pytest.mark.slow
def test_one_new_item_is_predicted_where_it_was_seen():
    updated = wv.update(model_of("skipgram", sessions), [[3, 5_000, 4]] * 25, freeze=True).model
    assert 5_000 in dict(updated.predict_context(3))
    assert sum(5_000 in dict(updated.predict_context(item)) for item in range(CATEGORY_SIZE, ITEMS)) < 15


def test_a_new_word_with_no_neighbour_gets_no_direction(model):
    updated = wv.update(model, ["t0w1 t0w2 fresh", "alone"] * 5).model
    assert updated["fresh"].any()
    assert not updated["alone"].any()

    forward = wv.train(topic_lines(40), wv.SkipGram(dim=8, epochs=2, direction="forward"), threads=1)
    updated = wv.update(forward, ["first t0w1 t0w2 last"] * 5).model
    rows = [updated.index("first"), updated.index("last")]
    assert updated.input_vectors[rows].any(axis=1).tolist() == [True, False]
    assert updated.output_vectors[rows].any(axis=1).tolist() == [False, True]


@pytest.mark.parametrize(("words", "tolerance"), [(600, 1e-6), pytest.param(4_000, 0.15, marks=pytest.mark.slow)])
def test_places_are_those_of_the_whole_lists(words, tolerance):
    vectors = np.random.default_rng(0).standard_normal((words, 16), np.float32)
    known = words - 80
    scores = vectors @ vectors.T
    np.fill_diagonal(scores, -np.inf)
    expected = np.count_nonzero(np.argpartition(-scores, 10, axis=1)[:, :10] >= known)
    lists = TopTen(vectors, vectors, np.ones(words, np.int64), known=known, threads=2)
    assert lists.count_places(np.arange(known, words), vectors[known:]) == pytest.approx(expected, rel=tolerance)
