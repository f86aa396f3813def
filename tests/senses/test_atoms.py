import numpy as np
import pytest

import wordvane as wv
from wordvane.embeddings.search import normalized


def test_a_merged_word_is_the_sum_of_its_halves_atoms(atoms):
    river, money = atoms.senses("bank", 5)
    assert [{word[:2] for word, _ in atom.neighbours} for atom in (river, money)] == [{"t0"}, {"t1"}]
    assert river.weight > money.weight > 0.2
    assert atoms.sense_in_context("bank", "t1w1 bank t1w2", k=5) == money
    assert atoms.neighbours(money.number, 3) == money.neighbours[:3]


@pytest.mark.slow
def test_a_planted_dictionary_is_recovered_from_vectors_alone():
    random = np.random.default_rng(0)
    true = normalized(random.standard_normal((60, 50), np.float32))
    vectors = (true[random.integers(60, size=(3_000, 3))] * [[1], [0.5], [0.3]]).sum(axis=1)
    found = wv.senses.learn_atoms(wv.Embeddings(range(3_000), vectors), atoms=75, per_word=3)
    assert np.mean((true @ found.vectors.T).max(axis=1) > 0.9) > 0.9
    assert found.errors[-1] < 0.05 < found.errors[0]


@pytest.mark.slow
def test_threads_change_nothing(ambiguous_model):
    one, two = (wv.senses.learn_atoms(ambiguous_model, threads=threads).vectors for threads in (1, 2))
    assert np.array_equal(one, two)


def test_words_beyond_those_learnt_from_have_atoms(ambiguous_model):
    last = ambiguous_model.words[-1]
    heaviest = wv.senses.learn_atoms(ambiguous_model, atoms=4, words=100).senses(last, 1)[0]
    assert heaviest.neighbours[0][0][:2] == last[:2]


def test_what_cannot_work_is_refused(ambiguous_model, animals, atoms):
    with pytest.raises(wv.InputError, match="3 words are too few"):
        wv.senses.learn_atoms(animals)
    with pytest.raises(wv.SettingsError, match="at most 40"):
        wv.senses.learn_atoms(ambiguous_model, atoms=2_000)
    with pytest.raises(wv.UnknownWordError, match="Did you mean 'bank'"):
        atoms.senses("bnak")
