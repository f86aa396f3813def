"""An unknown word's error gives the true cause."""

import pickle
from unittest import mock

import pytest

import wordvane as wv
from wordvane.text.vocabulary import Vocabulary


def error_for(word, keys, tokenizer=None):
    with pytest.raises(wv.UnknownWordError) as caught:
        wv.Embeddings(keys, [[1.0]] * len(keys), tokenizer=tokenizer).most_similar(word)
    return caught.value


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("Well-known", "splits it into 'well', 'known'"),
        ("ice cream", "splits it into 'ice', 'cream'"),
        ("北京房间", "splits it into '北京', '房间'"),
        ("#well", "reads it as 'well'"),
        ("?!", "drops punctuation"),
        ("The", "is a stop word"),
        ("NYC", "alias of 'new_york'"),
    ],
)
def test_the_tokenizer_is_the_cause(word, cause):
    error = error_for(word, ["well", "北京"], wv.Tokenizer(stop_words=["the"], aliases={"nyc": "New York"}))
    assert cause in str(error)
    assert "It may be absent" not in str(error)
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_a_model_of_characters_says_so():
    assert "single characters, so it is split into '明', '月'" in str(error_for("明月", [*"明月光"]))


@pytest.mark.parametrize(
    ("word", "key"),
    [
        ("oar", "/c/en/oar"),
        ("ice cream", "/c/en/ice_cream"),
        ("paris", "ENTITY/Paris"),
        ("oar", "▁oar"),
        ("Oar", "oar_NOUN"),
        ("oar", "oar|NOUN"),
        ("oar", "oar.n.01"),
        ("oar", "oar#2"),
        ("北京", "北京/ns"),
        ("c++", "c++_PROPN"),
    ],
)
def test_a_key_with_a_prefix_or_a_tag_is_named(word, key):
    error = error_for(word, ["oars", "oar_lock", "/c/en/board", "roar_VERB", 7, key])
    assert error.suggestions == [key]
    assert "with a prefix or a tag" in str(error)


@pytest.mark.parametrize("word", ["Zebra", "", 5])
def test_a_word_that_is_simply_absent(word):
    assert str(error_for(word, ["zebra_crossing", "cat"], wv.Tokenizer())).endswith("or below the minimum count.")


def test_catching_the_error_searches_nothing():
    with mock.patch.object(Vocabulary, "split") as split, mock.patch.object(Vocabulary, "near_spellings") as near:
        error_for("well-known", ["well"], wv.Tokenizer())
    assert not split.called
    assert not near.called
