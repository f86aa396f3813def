import numpy as np
import pytest
import twins
from hypothesis import given
from hypothesis import strategies as st

from wordvane.kernels.sampling import draw_noise, fill_alias_table, mark_accompanied, plan_windows
from wordvane.kernels.word2vec import allocate

KEEP = np.array([2**30, 2**31, 2**32 - 1, 2**32 - 1], np.uint32)


def planned(ids, keep, window, dynamic, seed, stretch, flow=0):
    ids, found = np.array(ids, np.int32), []
    windows, _ = allocate(stretch, window, 1, 16)
    for start in range(0, len(ids), stretch):
        first, last = plan_windows(
            windows, ids, start, min(len(ids), start + stretch), keep, window, dynamic, seed, flow
        )
        assert 0 <= windows.words.min() <= windows.words.max() < len(keep)  # padding is read too
        words = windows.words.tolist()
        found += [
            (words[i], words[windows.starts[i] : i] + words[i + 1 : windows.stops[i]]) for i in range(first, last)
        ]
    return found


@given(
    st.lists(st.sampled_from([-2, -1, *[0, 1, 2, 3, 4, 9] * 4]), max_size=120),
    st.integers(1, 7),
    st.booleans(),
    st.integers(0, 2**62),
    st.integers(1, 40),
    st.integers(-1, 1),
)
def test_windows_match_the_twin_however_the_corpus_is_cut(ids, window, dynamic, seed, stretch, flow):
    assert planned(ids, KEEP, window, dynamic, seed, stretch, flow) == twins.windows(
        ids, KEEP.tolist(), window, dynamic, seed, flow
    )


def test_words_survive_with_their_chances():
    centres = [centre for centre, _ in planned([0, 1, 2] * 20_000, KEEP, 1, False, 3, 5_000)]
    np.testing.assert_allclose(np.bincount(centres) / 20_000, [0.25, 0.5, 1], atol=0.01)


def test_a_neighbour_counts_less_with_distance_as_in_word2vec():
    found = planned(range(20_000), np.full(20_000, 2**32 - 1, np.uint32), 5, True, 3, 5_000)
    offsets = np.bincount([near - centre + 5 for centre, context in found for near in context]) / 20_000
    np.testing.assert_allclose(offsets, [0.2, 0.4, 0.6, 0.8, 1, 0, 1, 0.8, 0.6, 0.4, 0.2], atol=0.012)


def alias_table(weights):
    table = np.zeros((len(weights), 3), np.uint32)
    fill_alias_table(table, np.array(weights) / np.mean(weights))
    return table


@given(st.lists(st.floats(1e-6, 1e6), min_size=1, max_size=60))
def test_the_alias_table_holds_the_distribution(weights):
    table, chances = alias_table(weights), np.zeros(len(weights))
    np.add.at(chances, table[:, 1], table[:, 0] / 2**32)
    np.add.at(chances, table[:, 2], 1 - table[:, 0] / 2**32)
    np.testing.assert_allclose(chances / len(weights), weights / np.sum(weights), atol=1e-8)


@pytest.mark.parametrize("size", [7, 500])
def test_every_place_in_the_noise_follows_the_distribution(size):
    weights = 1 / np.arange(1, 21) ** 0.75
    table, draws = alias_table(weights), np.zeros((20_000, size), np.int32)
    for seed, row in enumerate(draws):
        draw_noise(row, table, seed)
    for column in (draws[:, 0], draws[:, size // 2], draws[:, -1]):
        np.testing.assert_allclose(np.bincount(column) / len(column), weights / weights.sum(), atol=0.01)


@given(st.lists(st.integers(-2, 6), max_size=20), st.integers(0, 20))
def test_accompanied_words_match_the_twin(ids, cut):
    marks, array = np.zeros((5, 2), bool), np.array(ids, np.int32)
    mark_accompanied(marks, array[cut:], mark_accompanied(marks, array[:cut], -1))
    for side, flow in enumerate((-1, 1)):
        centres = twins.windows(ids, [2**32] * 5, 1, False, 0, flow)
        assert set(np.flatnonzero(marks[:, side])) == {word for word, context in centres if context}
