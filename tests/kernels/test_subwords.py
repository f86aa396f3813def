import numpy as np
import pytest

import wordvane as wv
from wordvane import reference
from wordvane._util.parallel import thread_pool
from wordvane.kernels.merging import Damping
from wordvane.kernels.subwords import Composition, absorb_changes, compose_words, sync_subwords
from wordvane.kernels.tiles import aligned_zeros
from wordvane.training.core.padded import stride_for
from wordvane.training.fasttext.dask.ngram_rows import absorb_round, self_gains_of
from wordvane.training.fasttext.layout import lay_out

WORDS = ["eating", "beating", "eat", "aaaaaaa", 7, "xyz", "吃饭", "吃"]


def layout_for(buckets):
    return lay_out(WORDS, wv.FastText(min_n=1, max_n=4, buckets=buckets))


@pytest.mark.parametrize("dim", [1, 16, 37])
@pytest.mark.parametrize("buckets", [1, 50, 2_000_000])
def test_syncing_matches_a_plain_form_that_keeps_a_row_for_every_bucket(dim, buckets):
    random = np.random.default_rng(dim)
    layout = layout_for(buckets)
    table, vectors, synced = (aligned_zeros(rows, stride_for(dim)) for rows in (layout.size, 8, 8))
    for array in (table, vectors, synced):
        array[:, :dim] = random.normal(size=(len(array), dim))
    gains = random.uniform(0.1, 1, layout.size).astype(np.float32)

    places = dict(zip(layout.used_buckets.tolist(), layout.bucket_rows.tolist(), strict=True))
    places |= {("own", word): row for row, word in enumerate(WORDS)}
    rows = {key: table[place].astype(float) for key, place in places.items()}
    expected = vectors.astype(float)
    for i, word in enumerate(WORDS[1:], 1):
        ngrams = reference.character_ngrams(word, 1, 4) if isinstance(word, str) else []
        word_rows = []
        for key in [("own", word), *(reference.ngram_hash(ngram) % buckets for ngram in sorted(ngrams))]:
            rows[key] = rows[key] + gains[places[key]] * (vectors[i] - synced[i])
            word_rows.append(rows[key])
        expected[i] = np.mean(word_rows, axis=0)

    composition = Composition(table, layout.starts, layout.shared, layout.copies, gains)
    sync_subwords(np.arange(1, 8), vectors, synced, composition, 0, dim, aligned_zeros(2, stride_for(dim)))
    np.testing.assert_allclose(vectors, expected, atol=1e-4)
    np.testing.assert_array_equal(synced[1:], vectors[1:])
    np.testing.assert_allclose(table[list(places.values())], list(rows.values()), atol=1e-4)


def random_rows(dim, buckets):
    """Rows with random values and gains, and how often each word has each row."""
    random = np.random.default_rng(dim)
    layout = layout_for(buckets)
    table = aligned_zeros(layout.size, stride_for(dim))
    table[:, :dim] = random.normal(size=(layout.size, dim))
    gains = random.uniform(0.1, 1, layout.size).astype(np.float32)
    uses = np.eye(len(WORDS), layout.size) * layout.copies[:, None]
    np.add.at(uses, (np.repeat(np.arange(len(WORDS)), np.diff(layout.starts)), layout.shared), 1)
    return Composition(table, layout.starts, layout.shared, layout.copies, gains), uses


def before_and_after(rows, dim):
    """The means of the rows, and the same with random changes."""
    before = aligned_zeros(len(WORDS), stride_for(dim))
    after = aligned_zeros(len(WORDS), stride_for(dim))
    compose_words(0, len(WORDS), before, rows, dim)
    after[:, :dim] = before[:, :dim] + np.random.default_rng(0).normal(size=(len(WORDS), dim))
    return before, after


@pytest.mark.parametrize("dim", [1, 16, 37])
def test_words_are_composed_as_in_the_reference(dim):
    buckets = 50
    layout = layout_for(buckets)
    rows, _ = random_rows(dim, buckets)
    bucket_vectors = np.zeros((buckets, stride_for(dim)))
    bucket_vectors[layout.used_buckets] = rows.table[layout.bucket_rows]
    vectors, _ = before_and_after(rows, dim)
    for i, word in enumerate(WORDS):
        expected = rows.table[i]  # an integer id has no n-grams
        if isinstance(word, str):
            expected = reference.compose_subwords(word, bucket_vectors, rows.table[i], min_n=1, max_n=4)
        np.testing.assert_allclose(vectors[i], expected, atol=1e-5)


@pytest.mark.parametrize("dim", [1, 16, 37])
@pytest.mark.parametrize("buckets", [1, 50, 2_000_000])
def test_a_round_is_absorbed_as_by_solving_each_implicit_step_with_matrices(dim, buckets):
    rows, uses = random_rows(dim, buckets)
    means = uses / uses.sum(axis=1, keepdims=True)
    before, after = before_and_after(rows, dim)
    np.testing.assert_allclose(before, means @ rows.table, atol=1e-5)
    direction = before[0] / np.linalg.norm(before[0])
    visits = np.array([500, 40, 9, 0, 3, 1, 1, 2], np.float32)

    # A word's loss has the curvature H. Alone, it took the implicit step d = H (target - before - d).
    identity = np.eye(len(direction))
    curvature_per_visit = 0.05 * identity + (0.7 - 0.05) * np.outer(direction, direction)
    expected = rows.table.astype(float)
    for word in np.flatnonzero(visits)[::-1]:
        curvature = visits[word] * curvature_per_visit
        target = after[word] + np.linalg.solve(curvature, after[word] - before[word])
        takes = uses[word] * rows.gains
        takes[word] -= (rows.copies[word] - 1) * rows.gains[word]  # the copies of its own row are one row
        response = means[word] @ takes
        step = np.linalg.solve(identity + response * curvature, curvature @ (target - means[word] @ expected))
        expected += np.outer(takes, step)

    with thread_pool(2) as pool:
        absorb_round(rows, self_gains_of(rows), after, before, visits, Damping(direction, 0.7, 0.05, 1.0), pool)
    np.testing.assert_allclose(rows.table, expected, atol=1e-3)
    np.testing.assert_allclose(after, means @ expected, atol=1e-3)
    np.testing.assert_array_equal(before, after)


def test_the_last_word_lands_on_its_target_if_it_undid_all_of_its_error():
    rows, uses = random_rows(16, 2_000_000)
    before, after = before_and_after(rows, 16)
    responses = np.ones(len(WORDS))
    last = WORDS.index("aaaaaaa")  # which has some rows many times
    words = np.array([1, 2, last])
    absorb_changes(words, after, before, responses, self_gains_of(rows), rows, 0, 16, aligned_zeros(2, 16))
    np.testing.assert_allclose(uses[last] @ rows.table / uses[last].sum(), after[last], atol=1e-5)
