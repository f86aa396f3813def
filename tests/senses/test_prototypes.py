import re

import numpy as np
import pytest
from planted import ambiguous_lines

import wordvane as wv
from wordvane.embeddings.search import normalized
from wordvane.senses.clustering import merge_clusters
from wordvane.training.api import run


def topics(sense):
    return {word[:2] for word, _ in sense.neighbours}


def test_only_the_ambiguous_word_is_split(prototypes):
    assert prototypes.ambiguous == {"bank": 2}
    assert [sense.share for sense in prototypes.senses("solo")] == [1]


def test_senses_have_their_share_and_neighbours(prototypes, ambiguous_model):
    river, money = prototypes.senses("Bank")
    true = sum("bank" in line and "t0" in line for line in ambiguous_lines())
    assert (river.uses, river.uses + money.uses) == (true, ambiguous_model.count("bank"))
    assert river.share == pytest.approx(2 / 3, abs=0.05)
    assert (topics(river), topics(money)) == ({"t0"}, {"t1"})


def test_a_sense_is_picked_for_a_new_sentence(prototypes):
    assert [prototypes.sense_in_context("bank", f"t{topic}w3 bank t{topic}w4").number for topic in (0, 1)] == [1, 2]
    assert prototypes.chances("bank", "bank of nothing known") == pytest.approx([2 / 3, 1 / 3], abs=0.05)


@pytest.mark.slow
def test_the_global_context_reaches_past_the_window(prototypes, ambiguous_corpus, ambiguous_model):
    far = f"{'t1w1 t1w2 t1w3 ' * 5}{'x ' * 15}bank"
    local = wv.senses.train(ambiguous_corpus, ambiguous_model, wv.senses.Settings(global_weight=0), threads=1)
    assert [model.sense_in_context("bank", far).number for model in (prototypes, local)] == [2, 1]


@pytest.mark.slow
def test_a_merged_word_leans_to_its_commoner_half_and_is_parted_again():
    merged = [re.sub(r"\b(t0w[0-2]|t1w0)\b", "both", line) for line in ambiguous_lines()]
    model = wv.train(merged, wv.SkipGram(dim=10, epochs=10), threads=1)
    halves = np.stack([model[[f"t{topic}w{n}" for n in range(3, 30)]].mean(axis=0) for topic in (0, 1)])
    weighted, *others = (model.similarity("both", np.float32(shares) @ halves) for shares in ([3, 1], [1, 3], [0, 1]))
    assert weighted > max(others) + 0.05
    for way in (
        wv.senses.train(merged, model, only="both", threads=1),
        wv.senses.learn_atoms(model, atoms=4, per_word=2),
    ):
        assert [topics(sense) for sense in way.senses("both", 3)] == [{"t0"}, {"t1"}]


def test_the_senses_are_an_ordinary_model(prototypes, ambiguous_model):
    model = prototypes.embeddings
    assert len(model) == len(ambiguous_model) + 1
    assert model.most_similar("bank#2", 1)[0][0].startswith("t1")
    assert np.array_equal(prototypes.single.vectors, ambiguous_model.vectors)


@pytest.mark.slow
def test_a_sense_never_takes_a_real_words_key():
    lines = [line.replace("solo", "bank#1") for line in ambiguous_lines()]
    found = wv.senses.train(lines, only=["bank"], tokenizer="whitespace", threads=1)
    assert {"bank#1", "bank##1", "bank##2"} <= set(found.embeddings.words)


@pytest.mark.slow
def test_foreign_vectors_serve_and_ids_are_words(ambiguous_model):
    numbers = {word: 1_000 + row for row, word in enumerate(ambiguous_model.words)}
    foreign = wv.Embeddings(numbers.values(), ambiguous_model.vectors + 3)
    found = wv.senses.train(
        [[numbers[word] for word in line.split()] for line in ambiguous_lines()], foreign, threads=1
    )
    assert found.ambiguous == {numbers["bank"]: 2}
    assert found.sense_in_context(numbers["bank"], [numbers[word] for word in ("t1w1", "bank", "t1w2")]).number == 2


@pytest.mark.slow
def test_the_senses_are_trained_with_the_settings_of_their_words(ambiguous_corpus, monkeypatch):
    methods = []

    def recording_run(corpus, method, **options):
        methods.append(method)
        return run(corpus, method, **options)

    monkeypatch.setattr("wordvane.senses.training.run", recording_run)
    model = wv.train(ambiguous_corpus, wv.SkipGram(dim=20, epochs=10, window=3, tied=True), threads=1)
    senses = wv.senses.train(ambiguous_corpus, model, only="bank", threads=1)
    assert [(method.window, method.tied, method.epochs) for method in methods] == [(3, True, 3)]
    assert [topics(sense) for sense in senses.senses("bank")] == [{"t0"}, {"t1"}]


@pytest.mark.slow
def test_a_seed_gives_the_same_bytes(prototypes, ambiguous_corpus, ambiguous_model, tmp_path):
    prototypes.save(tmp_path / "a")
    wv.senses.train(ambiguous_corpus, ambiguous_model, threads=1).save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.slow
def test_by_default_the_file_holds_no_text(ambiguous_corpus, ambiguous_model, tmp_path):
    settings = wv.senses.Settings(max_senses=1)
    wv.senses.train(ambiguous_corpus, ambiguous_model, settings, threads=1).save(path := tmp_path / "senses")
    assert b"[bank]" not in path.read_bytes()
    assert [(sense.share, sense.examples) for sense in wv.senses.load(path).senses("bank")] == [(1, ())]


@pytest.mark.slow
def test_a_rare_word_cannot_be_split_but_has_its_vector():
    lines = ambiguous_lines() + ["t0w1 scarce t0w2"] * 7
    with pytest.raises(wv.InputError, match=r"'scarce' is too rare to split.* 7 times.* 50.*`min_uses`"):
        wv.senses.train(lines, only=["bank", "scarce"])
    found = wv.senses.train(lines, only="bank", threads=1)
    with pytest.raises(wv.InputError, match="too rare to split"):
        found.senses("scarce")
    with pytest.raises(wv.InputError, match=r"'solo' was not examined.*`only`"):
        found.sense_in_context("solo", "solo")
    assert found.vector_in_context("scarce", "a scarce one") == pytest.approx(normalized(found.embeddings["scarce"]))


def test_what_cannot_work_is_refused(ambiguous_corpus, animals):
    with pytest.raises(wv.InputError, match="cover only 0%"):
        wv.senses.train(ambiguous_corpus, animals)
    with pytest.raises(wv.InputError, match=r"Every word is too rare.*`min_uses`"):
        wv.senses.train(["a few words"])
    with pytest.raises(wv.UnknownWordError, match="Did you mean 'bank'"):
        wv.senses.train(ambiguous_corpus, only=["bnak"])
    with pytest.raises(wv.SettingsError, match="Expected a model"):
        wv.senses.train(ambiguous_corpus, "model.wv")


def test_clusters_merge_if_alike_or_small():
    implied = np.float32([[1, 0, 0], [0, 1, 0], [0.9, 0.1, 0], [0, 0.2, 1]])
    sizes = np.array([20, 50, 20, 5])
    assert merge_clusters(implied * sizes[:, None], sizes, 0.5, 1).tolist() == [1, 0, 1, 2]
    assert merge_clusters(implied * sizes[:, None], sizes, 0.5, 10).tolist() == [1, 0, 1, 0]


@pytest.mark.slow
def test_function_words_are_not_examined_and_frequent_terms_are():
    lines = [f"the {line} however term" for line in ambiguous_lines()]
    assert {"the", "however", "term"} & set(wv.senses.train(lines, threads=1).examined) == {"term"}
    with pytest.raises(wv.InputError, match="cover only 1% of the corpus's content words"):
        wv.senses.train([f"{line} {'the term ' * 9}" for line in lines], wv.Embeddings(["the", "term"], np.eye(2)))
