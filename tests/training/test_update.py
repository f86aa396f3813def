"""`wordvane.update` and its command, on models of every kind."""

import json

import numpy as np
import pytest
from command import run
from planted import purity, topic_lines

import wordvane as wv

METHODS = {
    "skipgram": wv.SkipGram(dim=20),
    "cbow": wv.CBOW(dim=20),
    "hierarchical": wv.SkipGram(dim=20, loss="hierarchical"),
    "fasttext": wv.FastText(dim=20, epochs=20, min_n=6, max_n=6),
    "glove": wv.GloVe(dim=20),
    "svd": wv.SVD(dim=4),
    "downloaded": wv.SkipGram(dim=20, centre=False),
}


def new_text():
    """Topic 3 is absent. `fresh` joins topic 1, and t0w0 has gone over to topic 2."""
    lines = [line.replace("t0w0 ", "").removesuffix("t0w0") for line in topic_lines(80, seed=5) if "t3" not in line]
    endings = {"t0": "", "t1": " Fresh", "t2": " t0w0"}
    return [line + endings[line[:2]] for line in lines] + ["t1w1 hapax"]


@pytest.fixture(scope="module", params=METHODS)
def old(request):
    model = wv.train(topic_lines(80), METHODS[request.param], threads=1)
    return wv.Embeddings(model.words, 100 * model.vectors) if request.param == "downloaded" else model


@pytest.mark.slow
def test_new_words_join_and_a_changed_word_moves_most(old, tmp_path):
    before = old.vectors.copy()
    result = wv.update(old, new_text(), freeze=["t1w3", "t2w4"])
    result.model.save(tmp_path / "new.wv")
    new = wv.load(tmp_path / "new.wv")
    unmoved = ["t1w3", "t2w4", *(word for word in old.words if "t3" in word)]
    assert (result.added, new.words) == (["fresh"], [*old.words, "fresh"])
    assert {word[:2] for word, _ in new.most_similar("fresh", 5)} == {"t1"}
    assert result.moved[0].word == "t0w0"
    assert new.similarity("t0w0", "t2w1") > old.similarity("t0w0", "t2w1") + 0.2
    assert {move.word for move in result.moved} == set(old.words) - set(unmoved)
    assert np.array_equal(new[unmoved], old[unmoved])
    assert purity(new) > 0.9
    assert np.array_equal(old.vectors, before)
    assert wv.update(new, new_text()).model.training.updates == 2


@pytest.mark.slow
def test_with_all_frozen_only_new_words_are_learnt_on_any_threads(old):
    models = [wv.update(old, new_text(), freeze=True, threads=threads).model for threads in (1, 3)]
    assert np.array_equal(models[0].vectors, models[1].vectors)
    assert np.array_equal(models[0].vectors[:-1], old.vectors)
    assert {word[:2] for word, _ in models[0].most_similar("fresh", 5)} == {"t1"}


def test_counts_add_up(model):
    result = wv.update(model, ["t0w1 t0w2 novel", "t0w1 novel novel"], min_count=3)
    assert [result.model.count(word) for word in ("t0w1", "novel")] == [model.count("t0w1") + 2, 3]
    assert result.known_share == 0.5


@pytest.mark.slow
def test_new_text_is_spelt_as_the_model_s_was():
    lines = [f"{line} New York" if i % 9 == 0 else line for i, line in enumerate(topic_lines(40))]
    phrased = wv.train(lines, wv.SkipGram(dim=8, epochs=1), phrases=True, threads=1)
    assert wv.update(phrased, ["t0w1 in New York"]).model.count("new_york") == phrased.count("new_york") + 1
    exported = wv.Embeddings(phrased.words, phrased.vectors)
    for start in (exported, wv.update(exported, ["t0w1 t0w2"]).model):
        assert "new_york" in [move.word for move in wv.update(start, ["t0w1 in New York"]).moved]
    with pytest.raises(wv.SettingsError, match="keep_case=False"):
        wv.update(phrased, ["t0w1 Zorblax"], tokenizer=wv.Tokenizer(keep_case=True))
    cased = wv.Embeddings(["Paris", "paris", "is"], np.eye(3))
    assert wv.update(cased, ["Paris is Big"]).added == ["Big"]
    items = wv.train([[1, 2, 3], [2, 3, 1]] * 50, wv.SkipGram(dim=8), threads=1)
    assert wv.update(items, ["1 2 4", "3 4"]).added == [4]


@pytest.mark.parametrize(
    ("text", "options", "error", "message"),
    [
        (["全新 的 文本"], {}, wv.InputError, "knows none.*`encoding` and `tokenizer`"),
        (["t0w1 t0w2"], {"freeze": True}, wv.InputError, "nothing to learn.*Lower `min_count`"),
        (["t0w1 t0w2"], {"freeze": ["t0w1", "t0x2"]}, wv.UnknownWordError, "t0x2"),
        (["t0w1 t0w2"], {"lr": -1}, wv.SettingsError, "lr must be"),
        (["t0w1", "t0w2"], {}, wv.InputError, "one word"),
    ],
)
def test_bad_input(model, text, options, error, message):
    with pytest.raises(error, match=message):
        wv.update(model, text, **options)


@pytest.mark.slow
def test_other_tools_models(samples):
    for path in sorted(samples.glob("*/*.bin")) + sorted(samples.glob("*/*.model")):
        try:
            old = wv.load(path)
        except wv.FormatError:
            continue
        words = [word for word in old.words[:30] if isinstance(word, str)]
        text = [[*words[i : i + 5], "zzzqqq"] for i in range(len(words))] * 5
        if old.data.tables.pooling == "rows" and old.data.tables.subwords:
            with pytest.raises(wv.SettingsError, match=r"classifier.*`ngrams=False`"):
                wv.update(old, text)
            continue
        new = wv.update(old, text, freeze=words[0]).model
        assert new.words == [*old.words, "zzzqqq"], path
        assert np.array_equal(new[words[0]], old[words[0]]), path


@pytest.mark.slow
def test_the_command(tmp_path):
    old = tmp_path / "old.vec"
    new = tmp_path / "new.wv"
    text = tmp_path / "new.txt"
    wv.export(wv.train(topic_lines(80), wv.SkipGram(dim=20), threads=1), old, "word2vec-text")
    text.write_text("\n".join(new_text()))
    (tmp_path / "keep.txt").write_text("t1w3\nunheard\n")
    before = old.read_bytes()
    assert "also an input" in run("update", old, text, "-o", old, "--force", fails=True)[1]
    out, err = run("update", old, text, "-o", new, "--freeze", tmp_path / "keep.txt", "-k", "3")
    assert out.splitlines()[1].startswith("t0w0")
    assert "1 word (minimum count 2), such as fresh" in err
    assert "'unheard'" in err
    assert np.array_equal(wv.load(new)["t1w3"], wv.load(old)["t1w3"])
    report = json.loads(run("update", old, text, "-o", new, "--force", "--freeze-known", "--json")[0])
    assert (report["added"], report["moved"], old.read_bytes()) == (["fresh"], [], before)
    assert "Updated" in run("info", new)[0]
    run("info", new, "fresh")


@pytest.mark.slow
def test_an_option_for_words_leaves_the_rest_of_the_model_s_tokenizer(tmp_path):
    lines = ["Apple 發布 新款 手機"] * 30
    tokenizer = wv.Tokenizer(keep_case=True, simplify=True, user_words=["新款"])
    wv.train(lines, wv.SkipGram(dim=8), tokenizer=tokenizer).save(tmp_path / "old.wv")
    (tmp_path / "new.txt").write_text("Apple發布新款蔚小理手機\n" * 9, "utf-8")
    (tmp_path / "words.txt").write_text("蔚小理\n", "utf-8")
    run(
        "update",
        *(tmp_path / name for name in ("old.wv", "new.txt")),
        "-o",
        tmp_path / "new.wv",
        "--user-dict",
        tmp_path / "words.txt",
    )
    new = wv.load(tmp_path / "new.wv")
    assert new.words == ["Apple", "发布", "新款", "手机", "蔚小理"]
    assert new.tokenizer == wv.Tokenizer(keep_case=True, simplify=True, user_words=["新款", "蔚小理"])


@pytest.mark.slow
def test_settings_that_were_turned_off_stay_off():
    old = wv.train(topic_lines(80), wv.SkipGram(dim=8, epochs=1, sample=0, dynamic_window=False, noise_exponent=0))
    settings = wv.update(old, new_text()).model.training.settings
    assert [settings[name] for name in ("sample", "dynamic_window", "noise_exponent")] == [0, False, 0]


def test_the_models_phrases_are_not_joined_across_punctuation():
    lines = [f"{line} New York" for line in topic_lines(40, 3_000)]
    model = wv.train(lines, wv.SkipGram(dim=8, epochs=1), phrases=True, threads=1)
    updated = wv.update(model, ["It is new. York is old."] * 50 + ["To New York"] * 7).model
    assert updated.count("new_york") == model.count("new_york") + 7
