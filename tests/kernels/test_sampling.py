import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordvane import reference
from wordvane.kernels.sampling import (
    BACKWARD,
    BOTH,
    FORWARD,
    draw_noise,
    fill_alias_table,
    mark_words_with_neighbours,
    plan_windows,
)
from wordvane.kernels.word2vec import allocate

ALWAYS = 2**32 - 1
KEEP = np.array([2**30, 2**31, ALWAYS, ALWAYS], np.uint32)


def splitmix64(seed, position):
    x = (seed + position * 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def expected_windows(ids, keep, window, dynamic, seed, direction):
    """Return (centre, context) for every surviving token, by one plain pass over the whole corpus."""
    units = [[]]
    for position, word in enumerate(ids):
        upper_bits, lower_bits = divmod(splitmix64(seed, position), 2**32)
        if word < 0:
            units.append([])
        elif word < len(keep) and lower_bits <= keep[word]:
            radius = 1 + upper_bits * window // 2**32
            units[-1].append((word, radius, window + 1 - radius) if dynamic else (word, window, window))

    windows = []
    for unit in units:
        words = [word for word, _, _ in unit]
        for i, (centre, left, right) in enumerate(unit):
            before = [] if direction == BACKWARD else words[max(0, i - left) : i]
            after = [] if direction == FORWARD else words[i + 1 : i + 1 + right]
            windows.append((centre, before + after))
    return windows


def planned_windows(ids, keep, window, dynamic, seed, chunk, direction=BOTH):
    """Return the same from the kernel, which takes `chunk` ids at a time."""
    ids = np.array(ids, np.int32)
    windows, _ = allocate(chunk, window, 1, 16)
    result = []
    for start in range(0, len(ids), chunk):
        stop = min(len(ids), start + chunk)
        first, last = plan_windows(windows, ids, start, stop, keep, window, dynamic, seed, direction)
        assert 0 <= windows.words.min() <= windows.words.max() < len(keep)  # padding is read too
        words = windows.words.tolist()
        for i in range(first, last):
            result.append((words[i], words[windows.starts[i] : i] + words[i + 1 : windows.stops[i]]))
    return result


@given(
    ids=st.lists(st.sampled_from([-2, -1, *[0, 1, 2, 3, 4, 9] * 4]), max_size=120),
    window=st.integers(1, 7),
    dynamic=st.booleans(),
    seed=st.integers(0, 2**62),
    chunk=st.integers(1, 40),
    direction=st.sampled_from([BOTH, FORWARD, BACKWARD]),
)
def test_windows_are_the_same_however_the_corpus_is_cut(ids, window, dynamic, seed, chunk, direction):
    expected = expected_windows(ids, KEEP.tolist(), window, dynamic, seed, direction)
    assert planned_windows(ids, KEEP, window, dynamic, seed, chunk, direction) == expected


def test_words_survive_with_their_probabilities():
    centres = [centre for centre, _ in planned_windows([0, 1, 2] * 20_000, KEEP, 1, False, seed=3, chunk=5_000)]
    np.testing.assert_allclose(np.bincount(centres) / 20_000, [0.25, 0.5, 1], atol=0.01)


def test_a_neighbour_counts_less_with_distance_as_in_word2vec():
    windows = planned_windows(range(20_000), np.full(20_000, ALWAYS, np.uint32), 5, True, seed=3, chunk=5_000)
    offsets = np.bincount([near - centre + 5 for centre, context in windows for near in context]) / 20_000
    np.testing.assert_allclose(offsets, [0.2, 0.4, 0.6, 0.8, 1, 0, 1, 0.8, 0.6, 0.4, 0.2], atol=0.012)


def alias_table(weights):
    table = np.zeros((len(weights), 3), np.uint32)
    fill_alias_table(table, np.array(weights) / np.mean(weights))
    return table


@given(st.lists(st.floats(1e-6, 1e6), min_size=1, max_size=60))
def test_the_alias_table_holds_the_distribution(weights):
    thresholds, own_words, aliases = alias_table(weights).T
    rows_per_word = np.zeros(len(weights))
    np.add.at(rows_per_word, own_words, thresholds / 2**32)
    np.add.at(rows_per_word, aliases, 1 - thresholds / 2**32)
    np.testing.assert_allclose(rows_per_word / len(weights), weights / np.sum(weights), atol=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("size", [7, 500])
def test_every_place_in_the_noise_follows_the_distribution(size):
    probabilities = reference.noise_probabilities(1_000 / np.arange(1, 21))
    table = alias_table(probabilities)
    draws = np.zeros((20_000, size), np.int32)
    for seed, row in enumerate(draws):
        draw_noise(row, table, seed)
    for column in (draws[:, 0], draws[:, size // 2], draws[:, -1]):
        np.testing.assert_allclose(np.bincount(column) / len(column), probabilities, atol=0.01)


@given(st.lists(st.integers(-2, 6), max_size=20), st.integers(0, 20))
def test_accompanied_words_are_those_whose_windows_have_a_context(ids, cut):
    marks = np.zeros((5, 2), bool)
    array = np.array(ids, np.int32)
    previous = mark_words_with_neighbours(marks, array[:cut], -1)
    mark_words_with_neighbours(marks, array[cut:], previous)
    for side, direction in enumerate((BACKWARD, FORWARD)):
        windows = expected_windows(ids, [ALWAYS] * 5, 1, False, 0, direction)
        assert set(np.flatnonzero(marks[:, side])) == {word for word, context in windows if context}
