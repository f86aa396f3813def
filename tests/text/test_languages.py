"""A corpus's language is decided once, whatever is installed, and stays with the model."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import wordvane as wv
from wordvane.text.adapting import adapt_to_corpus, describe_language

ENGLISH = "It is a fine day, and I walk to the river in the evening.\n"
CHINESE = "今天天气很好，我们一起去河边散步。\n"
TURKISH = "Irmak kıyısında ışık yandı, ırmak sessizce aktı.\n"
JAPANESE = "昨日は東京でラーメンを食べました。\n"
JAPANESE_WORDS = ["昨日", "は", "東京", "で", "ラーメン", "を", "食べ", "まし", "た"]
THAI = "ฉันชอบกินข้าวกับน้ำส้มที่มหาวิทยาลัย\n"
THAI_WORDS = ["ฉัน", "ชอบ", "กิน", "ข้าว", "กับ", "น้ำส้ม", "ที่", "มหาวิทยาลัย"]
UNSPACED = [("japanese", JAPANESE, JAPANESE_WORDS), ("thai", THAI, THAI_WORDS)]


def adapted(sample, **settings):
    return adapt_to_corpus(wv.Tokenizer(**settings), sample)


@pytest.fixture
def with_extras():
    for package in ("fugashi", "unidic_lite", "icu4py"):
        pytest.importorskip(package)


@pytest.fixture
def without_extras(monkeypatch):
    for package in ("fugashi", "unidic_lite", "icu4py"):
        monkeypatch.setitem(sys.modules, package, None)


@pytest.mark.parametrize("main_text", [ENGLISH, CHINESE])
@pytest.mark.parametrize("quotation", ["", TURKISH, JAPANESE, THAI])
def test_a_quotation_decides_nothing_and_needs_no_extra(main_text, quotation, without_extras):
    tokenizer = adapted(quotation + main_text * 20)
    assert tokenizer.language == "other"
    assert describe_language(tokenizer) is None
    assert tokenizer(quotation) == wv.Tokenizer()(quotation)


def test_the_whole_sample_decides_and_not_its_start():
    assert adapted(ENGLISH * 1_000 + TURKISH * 4_000).language == "turkish"


def test_a_model_of_turkish_folds_queries_as_its_corpus_was():
    corpus = wv.Corpus.read([TURKISH] * 3)
    assert corpus.words[0] == "ırmak"
    assert corpus.vocabulary(3).find("IRMAK") == 0


@pytest.mark.parametrize(("language", "text", "words"), UNSPACED)
def test_a_corpus_is_cut_by_its_language(language, text, words, with_extras):
    corpus = wv.Corpus.read([text] * 3)
    assert corpus.tokenizer.language == language
    assert list(corpus) == [words] * 3


def test_a_named_language_is_not_overruled(without_extras):
    assert adapted(TURKISH, language="other")("Irmak") == ["irmak"]
    assert adapted(ENGLISH, language="turkish")("Irmak") == ["ırmak"]
    assert adapted(JAPANESE, language="other")("東京でたべる") == ["東京", "でたべる"]


def test_a_tokenizer_learns_once():
    tokenizer = adapted(ENGLISH)
    assert adapt_to_corpus(tokenizer, TURKISH) is tokenizer
    assert adapted(TURKISH, rules=1).language is None


@pytest.mark.parametrize(("language", "text", "words"), UNSPACED)
def test_unspaced_text_is_cut_into_words(language, text, words, with_extras):
    tokenizer = adapted(text * 5 + ENGLISH)
    assert tokenizer.language == language
    assert tokenizer(f"U.S.{text}don't") == ["u.s.", *words, "don't"]
    assert [text[start:end] for start, end in tokenizer.spans(text)] == words
    assert wv.Embeddings(words[:2], [[1], [2]], tokenizer=tokenizer).tokenize(text) == words
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(tokenizer, [text * 50] * 6)) == [words * 50] * 6


@pytest.mark.parametrize(("language", "text", "words"), UNSPACED)
def test_a_users_word_wins_over_the_library(language, text, words, with_extras):
    word = words[2] + words[3]
    assert adapted(text, user_words=[word])(text) == [*words[:2], word, *words[4:]]


@pytest.mark.parametrize(("language", "text", "words"), UNSPACED)
def test_a_missing_extra_is_named(language, text, words, without_extras):
    extra = rf"pip install .*\[{language}\]"
    with pytest.raises(wv.WordvaneError, match=extra):
        adapted(text)
    model = wv.Embeddings(words[:2], [[1], [2]], tokenizer=wv.Tokenizer(language=language))
    assert model[words[1]] == 2
    assert model.embed(f"{words[0]} {words[1]}") == 1.5
    with pytest.raises(wv.WordvaneError, match=extra):
        model.embed(text)
    with pytest.raises(wv.UnknownWordError, match=extra):
        model[words[2]]


@pytest.mark.parametrize(("language", "text", "words"), UNSPACED)
def test_segmented_text_keeps_its_words_and_needs_no_extra(language, text, words, without_extras):
    tokenizer = adapted(" ".join(words), user_words=[words[0]])
    assert tokenizer(" ".join(words)) == words
    assert "segmented already" in describe_language(tokenizer)
    assert adapted(text, segment=False)(text) == [text.strip("。\n")]


@pytest.mark.slow
def test_a_vectorizer_embeds_with_what_its_tokenizer_learnt():
    pytest.importorskip("sklearn")
    vectorizer = wv.TextVectorizer(tokenizer=wv.Tokenizer(), dim=4, epochs=1, threads=1).fit([TURKISH] * 20)
    assert vectorizer.transform(["IRMAK"])[0] == pytest.approx(vectorizer.model_["ırmak"])
