"""The shortcuts from a word to its row give the answers of `Vocabulary.find`."""

import pickle

import numpy as np
import pytest

import wordvane as wv
from wordvane.embeddings.finding import UNKNOWN, WordFinder
from wordvane.text.vocabulary import Vocabulary

WORDS = ["king", "King", "queen", "ırmak", "irmak", "new_york", "国王", "國", "t恤", "office", "usa", "the", 1, 7, "7"]
STRINGS = [
    "king",
    "King",
    "KING",
    "Queen",
    "IRMAK",
    "New York",
    "国王",
    "國王",
    "T恤",
    "Ｔ恤",
    "Oﬃce",
    "America",
    "The",
]
ABSENT = ["", " ", "zebra", "Zebra", "斑马", "1", "\udcff"]
OTHERS = [1, 2, np.int64(7), np.str_("Queen"), True, 1.0, np.float32(1), np.True_, None, b"king", ["king"]]
TOKENIZERS = {
    "none": lambda: None,
    "prose": wv.Tokenizer,
    "whitespace": lambda: wv.Tokenizer("whitespace"),
    "cased": lambda: wv.Tokenizer(keep_case=True),
    "turkish": lambda: wv.Tokenizer(language="turkish"),
    "simplified": lambda: wv.Tokenizer(simplify=True),
    "aliases": lambda: wv.Tokenizer(aliases={"america": "usa"}),
    "stop words": lambda: wv.Tokenizer(stop_words=["the"]),
    "user words": lambda: wv.Tokenizer(user_words=["New York"]),
}


@pytest.mark.parametrize("name", TOKENIZERS)
def test_the_finder_agrees_with_the_vocabulary(name):
    tokenizer = TOKENIZERS[name]()
    vocabulary = Vocabulary(WORDS, tokenizer)
    finder = WordFinder(vocabulary)
    queries = STRINGS + ABSENT + OTHERS
    assert list(map(finder.find, queries)) == list(map(vocabulary.find, queries))
    batches = [queries, STRINGS, ABSENT, ["KING", 1, 2], ["zebra", "T恤", "國王"], [], *([query] for query in queries)]
    for batch in [*batches, *(9 * batch for batch in batches)]:
        expected = [UNKNOWN if row is None else row for row in map(vocabulary.find, batch)]
        assert finder.find_all(batch).tolist() == expected
    for batch in (STRINGS, ["KING", "國王"], ["king", "国王"], ["ΟΔΟΣ", "Α", "\u0301a", "é"], ["A\nÉ", "B"]):
        assert finder.fold_all(batch) == [tokenizer.fold(word) if tokenizer else word for word in batch]


def test_folding_changes_no_common_chinese_character():
    characters = "".join(map(chr, range(0x4E00, 0xA000)))
    assert wv.Tokenizer().fold(characters) == characters


@pytest.fixture
def model():
    return wv.Embeddings([1, "king"], [[1, 2], [3, 4]], tokenizer=wv.Tokenizer())


@pytest.mark.parametrize("query", [True, 1.0, np.True_, np.float32(1)])
def test_a_value_that_equals_an_id_does_not_find_it(model, query):
    assert query not in model
    for look_up in (model.__getitem__, model.index, lambda query: model[[1, query]]):
        with pytest.raises(wv.SettingsError):
            look_up(query)


@pytest.mark.parametrize("query", ["king", "King", 1, np.int32(1), ["king"], np.array([1]), np.array(["King"])])
def test_a_vector_is_the_callers_to_change(model, query):
    vector = model[query]
    vector += 1
    assert model.vectors.tolist() == [[1, 2], [3, 4]]
    np.testing.assert_array_equal(vector, model[query] + 1)


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_a_model_pickles_after_lookups(model, protocol):
    assert "国王" not in model
    assert pickle.loads(pickle.dumps(model, protocol)).index("KING") == 1
