"""Another tool's vectors find their own words in ordinary prose."""

import random
from itertools import product

import numpy as np
import pytest

import wordvane as wv
from wordvane.embeddings.frequency import FrequencyRule
from wordvane.embeddings.texts.embedder import Embedder
from wordvane.text import prose_splitter
from wordvane.text.vocabulary import Vocabulary

GLOVE = ["the", ",", ".", '"', "'s", "n't", "do", "ca", "u.s.", "mr.", "well-known", "cat", "dog", "year", "old", "-"]
LOWER_CASE = ["hello", "world", "don't", "cat", "well", "known", "café", "u.s", "c++", "l'", "eau", "1,000"]
CASED = ["the", "The", "apple", "Apple", "Paris", "NASA", "us", "US", "hello", "is"]
CHINESE = [
    "的",
    "，",
    "我们",
    "北京",
    "大学",
    "北京大学",
    "自然",
    "语言",
    "自然语言处理",
    "学习",
    "T恤",
    "研究",
    "研究生",
    "生命",
    "cat",
]


def downloaded(words, folder):
    path = folder / "vectors.txt"
    lines = (f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, np.eye(len(words)), strict=True))
    path.write_text("".join(lines), "utf-8")
    return wv.load(path)


@pytest.mark.parametrize(
    ("words", "text", "tokens"),
    [
        (LOWER_CASE, "Hello, world.", "hello world"),
        (LOWER_CASE, "“HELLO”—(World)... -- !", "hello world"),
        (LOWER_CASE, "Don’t, Zebra; cat's well-known", "don't zebra cat well known"),
        (LOWER_CASE, "CAFE\u0301, Ｃａｔ wor\xadld", "café cat world"),
        (LOWER_CASE, "U.S. C++, $1,000! L'eau 😀", "u.s c++ 1,000 l' eau 😀"),
        (LOWER_CASE, "www.cat.com/world", "www.cat.com/world"),
        (GLOVE, 'The cat, "the Dog".', 'the cat , " the dog " .'),
        (GLOVE, "Don't, can’t; Mr. Zorg's", "do n't , ca n't mr. zorg 's"),
        (GLOVE, "(U.S.) U.S.'s Well-known, year-old", "u.s. u.s. 's well-known , year - old"),
        (CASED, "The Apple, the apple. APPLE US, us!", "The Apple the apple apple US us"),
        (CASED, "Hello paris, PARIS nasa Zorg.", "hello Paris Paris NASA Zorg"),
        (CHINESE, "我们学习自然语言处理，北京大学的T恤。", "我们 学习 自然语言处理 ， 北京大学 的 T恤"),
        (CHINESE, "研究生命 我們學習 北京饕餮的Cat", "研究 生命 我们 学习 北京 饕餮 的 cat"),
        (["THE", "OF", "AND", "THAT", "CAT"], "The cat, that", "THE CAT THAT"),
        (["301", "5", "12", "b00x"], "301-5 301, B00X 12", "301-5 301, B00X 12"),
        (["sku_a", "sku_b", "a"], "SKU_A sku_a. a-b", "SKU_A sku_a. a-b"),
        (["BRK", "AAPL", "B", "MSFT"], "BRK.B aapl", "BRK.B aapl"),
    ],
)
def test_a_text_is_split_into_the_keys_that_it_holds(words, text, tokens, tmp_path):
    model = downloaded(words, tmp_path)
    assert model.tokenize(text) == tokens.split()
    known = [token for token in tokens.split() if token in words]
    vector, coverage = model.embed(text, return_coverage=True)
    np.testing.assert_allclose(vector, model[known].mean(axis=0) if known else 0, atol=1e-6)
    assert coverage == pytest.approx(len(known) / len(tokens.split()))


def test_the_table_of_longest_keys_changes_no_split(tmp_path, monkeypatch):
    words = GLOVE + CHINESE[:-1]
    chance = random.Random(0)
    texts = ["".join(chance.choices([*words, "Mr", "學", "命", "。"], k=8)) for _ in range(200)]
    tokens = list(map(downloaded(words, tmp_path).tokenize, texts))
    monkeypatch.setattr(prose_splitter, "_KEYS_PER_PART", 0)
    assert list(map(downloaded(words, tmp_path).tokenize, texts)) == tokens


@pytest.mark.parametrize("words", [GLOVE + CHINESE[:-1], LOWER_CASE + CHINESE[:-1], [*CASED, "哈", "哈哈", ",", "a b"]])
def test_the_kernels_find_the_same_keys_as_the_plain_form(words, monkeypatch):
    monkeypatch.setattr(Embedder, "_repays_compiling", lambda *_: True)
    monkeypatch.setattr("wordvane.embeddings.texts.plain.PlainPooler.pool", None)
    model = wv.Embeddings(words, np.eye(len(words)))
    model = wv.Embeddings.from_data(model.data._replace(vocabulary=Vocabulary(words, None, is_imported=True)))
    chance = random.Random(0)
    odd = [
        "學",
        "饕",
        "。",
        "哈哈哈",
        "’",
        "\xad",
        "\u3164",
        "¨",
        "ｶ",
        "Ｃａｔ",
        "İ",
        "😀",
        "\u3000",
        "Zorg",
        "7",
        "?",
        "\ud800",
    ]
    pieces = [*words, *map(str.upper, words), *map(str.title, words), *odd, *[" "] * 20]
    texts = ["".join(chance.choices(pieces, k=chance.randrange(9))) for _ in range(1_500)]
    vectors, coverage = model.embed(texts, return_coverage=True)
    for text, vector, share in zip(texts, vectors, coverage, strict=True):
        tokens = model.tokenize(text)
        counts = np.array([tokens.count(word) for word in words])
        assert np.abs(vector * counts.sum() - counts).max() < 1e-5, ascii(text)
        assert abs(share * len(tokens) - counts.sum()) < 1e-5, ascii(text)


def test_a_sorted_vocabulary_is_not_judged_by_the_numbers_at_its_start():
    letters = "abcdefghijkl"
    words = sorted([*map(str, range(1_100)), *map("".join, product(letters, repeat=3)), "Paris", "Ada", "Bob", "the"])
    model = wv.Embeddings(words, np.eye(len(words), 4) + 1)
    model = wv.Embeddings.from_data(model.data._replace(vocabulary=Vocabulary(words, None, is_imported=True)))
    assert model.tokenize("The Cab, paris!") == ["the", "cab", "Paris"]
    _, weights = FrequencyRule(model).known(range(len(words)))
    assert (weights == 1).all()


def test_the_rule_is_kept_by_saving_and_shrinking(tmp_path):
    downloaded(LOWER_CASE, tmp_path).shrink(words=3).save(tmp_path / "small.wv")
    for mmap in (False, True):
        assert wv.load(tmp_path / "small.wv", mmap=mmap).tokenize("Hello, world.") == ["hello", "world"]


def test_a_model_of_ones_own_tokens_is_still_split_at_spaces():
    assert wv.Embeddings(LOWER_CASE, np.eye(len(LOWER_CASE))).tokenize("Hello, world") == ["Hello,", "world"]


def test_a_long_run_of_apostrophes_is_one_unknown_word(tmp_path):
    assert len(downloaded(GLOVE, tmp_path).tokenize("cat" + "'s" * 5_000)) == 1
