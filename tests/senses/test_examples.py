import pickle

import pytest
from planted import ambiguous_lines

import wordvane as wv


def assert_each_sense_shows_its_topic(senses, lines, wanted):
    for topic, sense in zip(("t0", "t1"), senses.senses("bank"), strict=True):
        assert len(sense.examples) == wanted
        for example in sense.examples:
            assert "[bank]" in example
            assert topic in example
            assert any(example.replace("[bank]", "bank") in line for line in lines)


@pytest.mark.slow
def test_excerpts_are_stored_when_asked_for(ambiguous_corpus, ambiguous_model, tmp_path):
    wv.senses.train(ambiguous_corpus, ambiguous_model, wv.senses.Settings(examples=2), threads=1).save(tmp_path / "s")
    assert_each_sense_shows_its_topic(wv.senses.load(tmp_path / "s"), ambiguous_lines(), 2)


def test_any_corpus_gives_examples_and_none_is_saved(prototypes, tmp_path):
    lines = ambiguous_lines(500, seed=5)
    shown = wv.senses.with_examples(prototypes, [line.upper() for line in lines], examples=3)
    assert_each_sense_shows_its_topic(shown, lines, 3)
    assert [sense.examples for sense in prototypes.senses("bank")] == [(), ()]
    assert pickle.loads(pickle.dumps(shown)).senses("bank") == shown.senses("bank")
    shown.save(tmp_path / "shown")
    prototypes.save(tmp_path / "plain")
    assert (tmp_path / "shown").read_bytes() == (tmp_path / "plain").read_bytes()


def test_a_sense_or_a_word_that_the_corpus_lacks_has_no_examples(prototypes):
    shown = wv.senses.with_examples(prototypes, ["t1w1 t1w2 bank t1w3 unheard"])
    assert [sense.examples for sense in shown.senses("bank")] == [(), ("t1w1 t1w2 [bank] t1w3 unheard",)]
    assert [sense.examples for sense in shown.senses("solo")] == [()]


@pytest.mark.slow
def test_the_phrases_of_the_senses_are_joined_in_the_corpus():
    lines = ambiguous_lines(word="west end")
    senses = wv.senses.train(lines, phrases=True, only=["west_end"], threads=1)
    shown = wv.senses.with_examples(senses, ["t0w1 t0w2 West End t0w3"])
    assert shown.senses("west end")[0].examples == ("t0w1 t0w2 [west_end] t0w3",)


def test_what_has_no_examples(prototypes, atoms):
    with pytest.raises(wv.InputError, match="know none of the corpus's words"):
        wv.senses.with_examples(prototypes, ["quite another text"])
    with pytest.raises(wv.SettingsError, match="Atoms have none"):
        wv.senses.with_examples(atoms, ["t0w1 bank"])
