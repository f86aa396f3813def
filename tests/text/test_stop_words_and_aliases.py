import pytest
from stored_files import TRANSFORMER, lines

import wordvane as wv
from wordvane.text.uses import find_use, spans_of

NAMES = wv.Tokenizer(stop_words=True, aliases={"黛玉": "林黛玉", "林妹妹": "黛玉", "NYC": "New York"})


def test_true_drops_the_function_words_of_english_and_chinese():
    tokenizer = wv.Tokenizer(stop_words=True)
    assert tokenizer("The cat isn't on THE mat.") == ["cat", "mat"]
    assert tokenizer("我们的房间很干净，我們的房間") == ["房间", "干净", "房間"]


def test_stop_words_are_folded_as_the_text_is():
    assert wv.Tokenizer(stop_words=["ＴＨＥ", "don’t", "，"])("The cats don't") == ["cats"]
    assert wv.Tokenizer(stop_words={"who"}, keep_case=True)("Who leads the WHO") == ["leads", "the", "WHO"]
    assert wv.Tokenizer("whitespace", stop_words=["a"])("a A a,") == ["A", "a,"]


def test_aliases_are_merged_in_the_corpus():
    corpus = wv.Corpus.read(["黛玉道：林黛玉就是林妹妹。"], tokenizer=NAMES)
    assert list(corpus) == [["林黛玉", "道", "林黛玉", "林黛玉"]]
    assert NAMES("NYC is New York.") == ["new_york", "new_york"]


def test_a_stored_model_follows_its_aliases_and_stop_words(tmp_path):
    wv.Embeddings(["林黛玉", "new_york", "cat"], [[1], [2], [6]], tokenizer=NAMES).save(tmp_path / "model")
    model = wv.load(tmp_path / "model")
    assert model.tokenizer == NAMES
    assert [model.index(word) for word in ("黛玉", "林妹妹", "nyc", "New York")] == [0, 0, 1, 1]
    assert model.tokenize("The cat of 黛玉在New York") == ["cat", "林黛玉", "new_york"]


def test_an_alias_of_a_stop_word_is_dropped():
    assert wv.Tokenizer(stop_words=["because"], aliases={"cos": "because"})("cos cats") == ["cats"]


@pytest.mark.parametrize(
    ("aliases", "message"),
    [
        ([("a", "b"), ("a", "c")], "'a' stands for both 'b' and 'c'"),
        ({"a": "b", "A": "c"}, "'A' stands for both 'b' and 'c'"),
        ({"a": "b", "b": "a"}, "leads back to itself"),
    ],
)
def test_aliases_that_conflict_are_refused(aliases, message):
    with pytest.raises(wv.SettingsError, match=message):
        wv.Tokenizer(aliases=aliases)


def test_a_word_is_found_in_a_sentence_by_its_aliases():
    assert spans_of("黛玉", "林黛玉和林妹妹", NAMES) == [(0, 3), (4, 7)]
    assert NAMES.spans("the cat in New York") == [(4, 7), (11, 19)]


def test_a_stop_word_has_no_use_in_a_sentence():
    with pytest.raises(wv.UnknownWordError, match="is a stop word"):
        find_use("The", "The cat", tokenizer=NAMES)


@pytest.mark.slow
def test_a_transformer_reads_a_sentence_as_its_corpus_was_read():
    pytest.importorskip("torch")
    corpus = wv.Corpus.read(lines(), tokenizer=wv.Tokenizer(stop_words=True, aliases={"stream": "river"}))
    model = wv.contextual.train(corpus, wv.contextual.Settings(**TRANSFORMER), device="cpu", threads=1)
    expected = model.vector_in_context("river", "river bank")
    assert model.vector_in_context("river", "the stream of the bank") == pytest.approx(expected)


def test_a_stop_word_that_would_be_split_is_dropped_whole():
    tokenizer = wv.Tokenizer(stop_words=["e-mail", "of course", "Mr.", "don't", "，", "'s"])
    text = "Of course Mr. Lee's E-mail, and the mail of a course, don't"
    expected = ["lee's", "and", "the", "mail", "of", "a", "course"]
    assert tokenizer(text) == expected
    assert list(wv.Corpus.read([text], tokenizer=tokenizer)) == [expected]
