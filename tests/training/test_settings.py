import numpy as np
import pytest

import wordvane as wv
from wordvane.training.core.defaults import resolve


@pytest.mark.parametrize(
    "settings",
    [
        *(
            {name: value}
            for name in ("dim", "window", "epochs", "negatives", "min_count")
            for value in (0, -1, 2.5, "3", True)
        ),
        *({"lr": value} for value in (0, -0.1, float("nan"), float("inf"), "fast")),
        *({"sample": value} for value in (-1, 2, 1e-30)),
        {"dim": None},
        {"loss": "ns"},
        {"sample_rule": "mine"},
        {"vectors": "both"},
        {"centre": "no"},
        {"noise_exponent": 1e9},
        {"negatives": 5, "loss": "hierarchical"},
        {"noise_exponent": 0.5, "loss": "softmax"},
        {"vectors": "mean", "loss": "hierarchical"},
    ],
    ids=str,
)
def test_senseless_settings_are_named(settings):
    with pytest.raises(wv.SettingsError, match=next(iter(settings))):
        wv.SkipGram(**settings)


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        *(
            (wv.FastText, given)
            for given in ({"min_n": 0}, {"min_n": 4, "max_n": 3}, {"buckets": None}, {"architecture": "sg"})
        ),
        *((wv.GloVe, given) for given in ({"x_max": 0}, {"alpha": -1}, {"memory": "12"}, {"weights": "near"})),
        *((wv.SVD, given) for given in ({"shift": 0.5}, {"smoothing": 2}, {"weighting": "tfidf"})),
        (wv.SVD, {"shift": 5, "weighting": "log"}),
        *(
            (wv.SVD, given | {"contexts": "documents"})
            for given in ({"window": 2}, {"smoothing": 1}, {"vectors": "sum"})
        ),
    ],
    ids=str,
)
def test_the_other_methods_settings_are_checked_too(method, settings):
    with pytest.raises(wv.SettingsError, match=next(iter(settings))):
        method(**settings)


@pytest.mark.parametrize(
    ("given", "size"), [("256MB", 256e6), ("1.5 g", 1.5e9), ("2MiB", 2**21), (3e6, 3e6), (10**7, 1e7)]
)
def test_sizes_as_people_write_them(given, size):
    assert wv.GloVe(memory=given).memory == size


@pytest.mark.parametrize(
    "arguments",
    [
        {"threads": 0},
        {"threads": -1},
        {"seed": -1},
        {"method": "word2vec"},
        {"dim": 0},
        {"x_max": 10},
        {"method": wv.CBOW},
        {"progress": "yes"},
    ],
    ids=str,
)
def test_senseless_arguments_are_found_before_reading(arguments):
    with pytest.raises(wv.SettingsError, match=next(iter(arguments))):
        wv.train("no such file", **arguments)


def test_numpy_numbers_are_fine_and_can_be_saved(topic_corpus, tmp_path):
    wv.train(topic_corpus, wv.CBOW(dim=np.int64(4), lr=np.float32(0.5) / 8, epochs=1), seed=np.int32(2)).save(
        tmp_path / "m"
    )
    assert wv.load(tmp_path / "m").training.settings["lr"] == 0.0625


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        ([], {}, "empty"),
        (["a b c a"], {"min_count": 5}, r"No word reaches the minimum count of 5.*count is 2.*`min_count` to 1"),
        (["a a a"], {}, "Only one word"),
        (["a", "b", "c"] * 9, {}, "every line holds one word"),
        (["a x", "b y", "a z", "b w"], {"min_count": 2}, "no two words share a line"),
    ],
)
def test_nothing_to_train_on(source, settings, message):
    with pytest.raises(wv.InputError, match=message):
        wv.train(source, wv.SkipGram(**settings))


def test_a_model_too_big_for_memory(monkeypatch):
    monkeypatch.setattr("wordvane._util.memory.usable_memory", lambda: 8e9)
    with pytest.raises(wv.TrainingError, match=r"10,000 words of dimension 100,000 need 12.0 GB.*`dim`"):
        wv.train([range(10_000)], wv.SkipGram(dim=100_000))


def test_a_softmax_that_would_take_days_is_refused():
    with pytest.raises(wv.SettingsError, match=r"days.*`loss='negative'`"):
        wv.train([range(100_000)] * 5, wv.SkipGram(loss="softmax", dim=300, epochs=100))


def test_defaults_follow_the_size_of_the_corpus():
    zipf = 1 / np.arange(1, 50_001) / 11.4
    tiny, medium, huge = (
        resolve(wv.SkipGram(), np.ceil(zipf[:words] * tokens).astype(int))[0]
        for words, tokens in ((500, 5e3), (50_000, 17e6), (50_000, 5e9))
    )
    assert tiny.epochs > medium.epochs > huge.epochs >= 3
    assert (tiny.min_count, medium.min_count) == (1, 5)
    assert tiny.sample > medium.sample == huge.sample


def test_given_settings_are_kept_even_when_zero():
    recipe, counts = resolve(wv.CBOW(sample=0, noise_exponent=0, min_count=3, epochs=2, lr=0.3), np.array([9, 3, 2]))
    assert (recipe.sample, recipe.noise_exponent, recipe.epochs, recipe.lr, counts.tolist()) == (0, 0, 2, 0.3, [9, 3])


def test_a_method_can_be_named_with_its_settings(topic_corpus):
    named = wv.train(topic_corpus, "cbow", dim=6, epochs=2, threads=1)
    declared = wv.train(topic_corpus, wv.CBOW(dim=6, epochs=2), threads=1)
    assert named.training == declared.training
    assert np.array_equal(named.vectors, declared.vectors)


def test_settings_and_reading_options_can_be_mixed():
    model = wv.train([{"body": "the cat sat", "id": "x"}] * 3, wv.SkipGram(dim=8, epochs=1), dim=4, column="body")
    assert (model.dim, model.training.settings["epochs"], len(model)) == (4, 1, 3)


def test_a_setting_of_another_method_is_named_as_python_spells_it():
    with pytest.raises(wv.SettingsError, match="`x_max` does not apply to cbow, only to glove"):
        wv.train("no such file", "cbow", x_max=10)


@pytest.mark.parametrize(
    ("keyword", "advice"),
    [("dimm", "Did you mean `dim`"), ("keep_case", r"Tokenizer\(keep_case=...\)"), ("zzz", r"help\(\) lists")],
)
def test_an_unknown_keyword_gets_advice_before_reading(keyword, advice):
    with pytest.raises(wv.SettingsError, match=f"takes no {keyword}.*{advice}"):
        wv.train("no such file", **{keyword: 3})
