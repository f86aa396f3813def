from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordvane.tagger import crf
from wordvane.tagger.schemes import forbidden_transitions, spans_of, tag_set, tags_of

TAGS = tag_set(["X"], bioes=True)


def path_scores(scores, transitions):
    """Return the score of every path, by brute force."""
    edge = scores.shape[1]
    return {
        path: sum(scores[range(len(path)), path]) + sum(transitions[step] for step in pairwise([edge, *path, edge]))
        for path in product(range(edge), repeat=len(scores))
    }


def brute_force_loss(scores, tags, bounds, transitions):
    total = 0
    for start, stop in pairwise(bounds):
        paths = path_scores(scores[start:stop], transitions)
        total += np.logaddexp.reduce(list(paths.values())) - paths[tuple(tags[start:stop])]
    return total


def case(lengths, seed, spread=2):
    random = np.random.default_rng(seed)
    transitions = np.where(forbidden_transitions(TAGS), -np.inf, random.normal(size=(6, 6))).astype(np.float32)
    return (spread * random.normal(size=(sum(lengths), 5))).astype(np.float32), np.cumsum([0, *lengths]), transitions


@given(st.lists(st.integers(1, 4), min_size=1, max_size=3), st.integers(0, 999), st.sampled_from([2, 30]))
@pytest.mark.slow
def test_the_best_path_and_the_loss_match_brute_force(lengths, seed, spread):
    scores, bounds, transitions = case(lengths, seed, spread)
    paths = [path_scores(scores[start:stop], transitions) for start, stop in pairwise(bounds)]
    best = crf.viterbi(scores, bounds, transitions)
    assert best.tolist() == [tag for sentence in paths for tag in max(sentence, key=sentence.get)]
    tags = crf.viterbi(-scores, bounds, transitions)
    assert crf.loss(scores, tags, bounds, transitions)[0] == pytest.approx(
        brute_force_loss(scores, tags, bounds, transitions), rel=1e-4
    )


def test_the_gradients_match_finite_differences():
    scores, bounds, transitions = case([3, 1, 2], 0)
    tags = crf.viterbi(-scores, bounds, transitions)
    tables = [scores.astype(float), transitions.astype(float)]
    base = brute_force_loss(tables[0], tags, bounds, tables[1])
    for table, gradient in zip(tables, crf.loss(scores, tags, bounds, transitions)[1:], strict=True):
        for place in np.ndindex(table.shape):
            table[place] += 1e-6
            assert gradient[place] == pytest.approx(
                (brute_force_loss(tables[0], tags, bounds, tables[1]) - base) / 1e-6, abs=1e-4
            )
            table[place] -= 1e-6


def test_the_allowed_paths_are_the_well_formed_ones():
    tags = tag_set(["X", "Y"], bioes=True)
    for path, score in path_scores(np.zeros((3, 9)), np.where(forbidden_transitions(tags), -np.inf, 0)).items():
        named = [tags[number] for number in path]
        assert (score == 0) == (tags_of(spans_of(named), 3, bioes=True) == named)
