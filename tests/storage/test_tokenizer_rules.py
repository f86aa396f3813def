"""A stored model keeps tokenizing as it did."""

import pytest
from stored_files import STORED, load, models_in

import wordvane as wv

TEXT = "U.S. AT&T ann@example.org ㅋㅠ ทำ كتـاب nº"
BY_FIRST_RULES = ["u", "s", "at", "t", "ann", "example", "org", "\ud050", "ท\u0e4d\u0e32", "كتـاب", "no"]
EARLIER = [path for name in ("7aee74b", "8dfcea6", "43a84ce", "8de0aad") for path in models_in(STORED / name)]


def tokenizer_of(path):
    loaded = load(path)
    match path.suffix:
        case ".tagger":
            return loaded._features.model.tokenizer
        case ".runs":
            return loaded.models[0].tokenizer
        case ".counts":
            return loaded._vocabulary.tokenizer
    return loaded.tokenizer


@pytest.mark.parametrize(
    "path",
    [
        pytest.param(path, id=f"{path.parent.name}/{path.name}", marks=[] if path.suffix == ".wv" else pytest.mark.slow)
        for path in EARLIER
        if path.stem not in ("given", "gensim")  # which have no tokenizer
    ],
)
def test_an_earlier_file_and_its_copy_follow_the_first_rules(path, tmp_path):
    if path.suffix == ".transformer":
        pytest.importorskip("torch")
    load(path).save(tmp_path / path.name)
    assert tokenizer_of(path)(TEXT) == BY_FIRST_RULES
    assert tokenizer_of(tmp_path / path.name)(TEXT) == BY_FIRST_RULES


def test_an_earlier_model_joins_phrases_across_punctuation_as_its_corpus_did():
    model = wv.load(STORED / "8de0aad" / "phrases.wv")
    assert model.tokenize("new, york") == model.tokenize("new york") == ["new_york"]


def test_all_that_a_tokenizer_was_given_or_has_learnt_is_stored(tmp_path):
    tokenizer = wv.Tokenizer(stop_words=["a"], aliases={"b": "c"}, learnt_words=(("黛玉", 9),), language="turkish")
    wv.Embeddings(["ışık"], [[1]], tokenizer=tokenizer).save(tmp_path / "model")
    model = wv.load(tmp_path / "model")
    assert model.tokenizer == tokenizer
    assert "IŞIK" in model


@pytest.mark.slow
@pytest.mark.parametrize("reading", [{}, {"tokenizer": "words"}, {"tokenizer": wv.Tokenizer(user_words=["词向量"])}])
def test_an_update_reads_by_the_models_rules(reading):
    model = wv.load(STORED / "8de0aad" / "skipgram.wv")
    updated = wv.update(model, ["the U.S. river bank"] * 20, epochs=1, **reading).model
    assert updated.tokenizer.rules == 1
    assert "u" in updated
    assert "u.s." not in updated


@pytest.mark.slow
@pytest.mark.parametrize("option", [{"stop_words": True}, {"aliases": {"a": "b"}}, {"language": "turkish"}])
def test_an_update_refuses_to_spell_words_otherwise(option):
    model = wv.train(["the river bank"] * 20, dim=4, epochs=1, threads=1)
    with pytest.raises(wv.SettingsError, match=f"differ in `{next(iter(option))}`"):
        wv.update(model, ["the river bank"] * 20, tokenizer=wv.Tokenizer(**option))
