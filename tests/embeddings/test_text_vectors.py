"""Both of `embed`'s paths against a plain form, which tokenizes one pre-token at a time and averages with NumPy."""

import copy
import gc
import io
import os
import pickle
import random
import subprocess
import sys
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

import wordvane as wv
from wordvane.corpus import pretoken_cache
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.ngrams import LINE_END, hash_of, ngrams
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import Tables
from wordvane.embeddings.texts import api, batches, compiled, embedder, plain
from wordvane.text import splitter
from wordvane.text import tokenizer as rules
from wordvane.text.chinese import find_han, judge_spacing
from wordvane.text.phrases import PhraseJoiner
from wordvane.text.vocabulary import Vocabulary

WORDS = [
    *["the", "a", "of", "in", "new", "york", "city", "times", "bank", "america", "cat", "dog", "well", "known"],
    *["don't", "u.s.", "c++", "1,000", "301", "café", "ıslak", "usa", "e-mail", "internationalization", "</s>"],
    *["new_york", "new_york_city", "bank_of_america", "machine_learning"],
    *["我们", "喜欢", "北京", "大学", "北京大学", "的", "月", "光", "林黛玉", "学习", "東京", "です", "は"],
]
OTHERS = [
    *["The", "THE", "York", "(the", "cat,", "dog.", '"New', "New", "I", "ISLAK", "Well-known", "U.S.", "C++", "Don’t"],
    *["zebra", "Zebras,", "302", "-4", "CAFÉ", "ｃａｔ", "york_city", "Internationalization,", "USA", "E-mail", ","],
    *["我们喜欢北京大学的月光。", "我們喜歡學習，黛玉的cat", "北京，大学", "“月光”", "東京はです", "学\xad习的", "--"],
    *["__label__x", "😀", "www.cat.com/dog", "\ud800", "cat\udcffdog", "\ufdd1cat"],
]
PHRASES = ["new york", "new york city", "New York Times", "bank of america", "bank of new york", "machine learning"]
SPACES = [" "] * 12 + ["\n", "\t", "  ", "\r\n", "\xa0", "\u3000", "\x1c", "\x0b", ""]
JOINER = PhraseJoiner(
    (
        (("new", "york"), ("bank", "of", "america"), ("bank", "of", "new"), ("cat", "dog"), ("york", "times")),
        (("new_york", "city"), ("new_york", "times"), ("cat_dog", "of", "the", "cat")),
    ),
    pairs_first=True,
)


def make_model(tokenizer=None, *, words=WORDS, phrases=None, is_imported=False, subwords=None, pooling="mean", dim=21):
    generator = np.random.default_rng(0)
    vectors = generator.standard_normal((len(words), dim), np.float32)
    vectors[3] = 0
    if subwords is not None:
        used = np.arange(0, 97, 2 if subwords.get("pruned") else 1, dtype=np.int32)
        rows = generator.standard_normal((len(used), dim), np.float32)
        settings = {"min_n": 2, "max_n": 4} | subwords
        subwords = Subwords(
            buckets=97, used_buckets=used, bucket_rows=np.arange(len(used), dtype=np.int32), rows=rows, **settings
        )
    vocabulary = Vocabulary(words, tokenizer, phrases, is_imported=is_imported)
    counts = np.arange(len(words), 0, -1) ** 3
    return wv.Embeddings.from_data(ModelData(vocabulary, Tables(vectors, subwords=subwords, pooling=pooling), counts))


OWN_WORDS = {"user_words": ["machine learning", "C++", "京大"], "aliases": {"USA": "U.S.", "黛玉": "林黛玉"}}
MODELS = {
    "default": lambda: make_model(wv.Tokenizer()),
    "keys with capitals and marks": lambda: make_model(wv.Tokenizer(), words=[*WORDS, "The", "cat,"]),
    "keys that the tokenizer keeps": lambda: make_model(wv.Tokenizer(), words=[*WORDS[:22], *WORDS[25:]]),
    "keep case": lambda: make_model(wv.Tokenizer(keep_case=True), words=[*WORDS, "The", "York"], dim=64),
    "simplify": lambda: make_model(wv.Tokenizer(simplify=True), dim=1),
    "unsegmented": lambda: make_model(wv.Tokenizer(segment=False), dim=300),
    "first rules": lambda: make_model(wv.Tokenizer(rules=1), phrases=replace(JOINER, pairs_first=False)),
    "turkish": lambda: make_model(wv.Tokenizer(language="turkish")),
    "japanese": lambda: pytest.importorskip("fugashi") and make_model(wv.Tokenizer(language="japanese")),
    "characters": lambda: make_model(wv.Tokenizer("characters")),
    "of characters": lambda: make_model(wv.Tokenizer(), words=[*WORDS[:20], *"我们北京月光"]),
    "own words": lambda: make_model(wv.Tokenizer(**OWN_WORDS, stop_words=["zebra", "E-mail"]), phrases=JOINER),
    "stop words that are keys": lambda: make_model(wv.Tokenizer(stop_words=True)),
    "phrases": lambda: make_model(wv.Tokenizer(), phrases=JOINER),
    "whitespace": lambda: make_model(wv.Tokenizer("whitespace"), phrases=JOINER),
    "no tokenizer": lambda: make_model(),
    "ids": lambda: make_model(wv.Tokenizer("items"), words=[301, "302", -4, 7, 2**70, "cat"]),
    "imported": lambda: make_model(words=[*WORDS, ",", "The"], is_imported=True),
    "subwords": lambda: make_model(wv.Tokenizer(), subwords={}),
    "fasttext": lambda: make_model(subwords={}, pooling="unit"),
    "classifier": lambda: make_model(subwords={"word_ngrams": 3, "pruned": True}, pooling="rows"),
    "classifier of words": lambda: make_model(pooling="rows"),
}


def random_texts(seed):
    """Return batches of each kind of text, and a mixed one."""
    chance = random.Random(seed)
    pieces = WORDS + OTHERS + 3 * PHRASES + ["cat dog of the cat", "cat dog"]

    def some(items):
        return chance.choices(items, k=chance.choice([0, 1, 2, 5, 12, 30]))

    strings = ["".join(piece + chance.choice(SPACES) for piece in some(pieces)) for _ in range(60)]
    lists = [" ".join(some(pieces)).split() for _ in range(20)]
    integers = [some([301, 302, 7, 8, -4, 0, 10]) for _ in range(10)]
    odd = [some(["cat", "", "New York", "a\tb", "a\n", "\0", "cat_dog", 301, np.int64(7), 2**70]) for _ in range(10)]
    with_nul = [text.replace("\t", "\0") for text in strings[:20]]
    mixed = chance.sample(strings + lists + integers, 40)
    return [strings, lists, integers, odd, with_nul, mixed, np.array([[301, 7, 8], [7, 7, -4]], np.int16)]


def plain_tokens(model, text):
    """Return the tokens of a string as a tokenizer gives them to one pre-token after another."""
    vocabulary = model.data.vocabulary
    tokenizer = model.tokenizer
    keys = set(model.words)

    def words_of(pretoken):
        if pretoken in keys:
            return [pretoken]
        words = rules.find_words_and_breaks(tokenizer, pretoken)
        if not tokenizer.is_for_prose or tokenizer.segment is False or pretoken.isascii():
            return words
        if (tokenizer.rules >= 2 and pretoken[0] == "\ufdd1") or set(words) <= keys | {""}:
            return words
        if tokenizer.language != "japanese" and find_han(pretoken) >= 0 and vocabulary.is_of_characters:
            return rules.find_words_and_breaks(tokenizer, rules.space_characters(tokenizer.fold(pretoken)))
        return rules.find_words_and_breaks(tokenizer, rules.space_out(tokenizer, pretoken))

    lines = [text]
    if tokenizer.is_for_prose and tokenizer.rules >= 2:
        lines = rules.mark_user_words(tokenizer, text, is_raw=not judge_spacing(text).is_segmented).split("\n")
    tokens = []
    for line in lines:
        for are_words, words in groupby((word for run in line.split() for word in words_of(run)), bool):
            stretch = list(words) if are_words else []
            tokens += vocabulary.phrases.join(stretch, keys.__contains__) if vocabulary.phrases else stretch
    return tokens


def classifier_rows(model, tokens):
    """Return every row that fastText's classifier averages for the tokens."""
    subwords = model.data.tables.subwords
    words = [word for word in map(str, tokens) if not word.startswith("__label__")] + [LINE_END]
    if subwords is None:
        return [model[word] for word in words if word in model]
    row_of = dict(zip(subwords.used_buckets.tolist(), subwords.rows, strict=True))
    rows = []
    for i, word in enumerate(words):
        grams = [] if word == LINE_END else ngrams(word, subwords.min_n, subwords.max_n)
        buckets = [hash_of(gram, "utf-8") % 2**32 % subwords.buckets for gram in grams]
        gram_rows = [row_of[bucket] for bucket in buckets if bucket in row_of]
        rows += [model[word]] * (len(gram_rows) + 1) if word in model else gram_rows
        run = hash_of(word, "utf-8")
        for later in words[i + 1 : i + subwords.word_ngrams]:
            run = (run * 116049371 + hash_of(later, "utf-8")) % 2**64
            rows += [row_of[run % subwords.buckets]] if run % subwords.buckets in row_of else []
    return rows


def plain_embedding(model, text):
    """Return a text's vector by the model's own rule, and its coverage."""
    rule = model.data.tables.pooling
    if isinstance(text, str) and rule != "mean":
        text = text.replace("\0", " ").encode("utf-8", "surrogatepass").split()
        text = [token.decode("utf-8", "surrogatepass") for token in text]
    tokens = model.tokenize(text)
    rows = [model[token] for token in tokens if token in model or model.composed([token])]
    if rule == "unit":
        rows = [row / np.linalg.norm(row) for row in rows if row.any()]
    if rule == "rows":
        rows = classifier_rows(model, tokens)
    vector = np.mean(rows, axis=0, dtype=float) if rows else np.zeros(model.dim)
    return vector, sum(token in model for token in tokens) / max(1, len(tokens))


@pytest.fixture(params=["plain", "compiled"])
def path(request, monkeypatch):
    """Send every job down one path."""
    monkeypatch.setattr(embedder.Embedder, "_repays_compiling", lambda *_: request.param == "compiled")
    return request.param


@pytest.fixture
def tiny_limits(monkeypatch):
    """Make batches so short, and caches so small, that texts are cut and everything is forgotten often."""
    monkeypatch.setattr(batches, "BATCH_SIZE", 60)
    monkeypatch.setattr(embedder, "BATCH_SIZE", 60)
    monkeypatch.setattr(compiled, "_MAX_BYTES", 3_000)
    monkeypatch.setattr(pretoken_cache, "_MAX_PRETOKENS", 50)
    monkeypatch.setattr(plain, "_MAX_BYTES", 3_000)
    monkeypatch.setattr(splitter, "_MAX_REMEMBERED", 9)


def assert_follows_plain_form(model, texts, **options):
    vectors, coverage = model.embed(texts, return_coverage=True, **options)
    expected = [plain_embedding(model, text) for text in texts]
    assert vectors.dtype == coverage.dtype == np.float32
    for text, vector, share, (expected_vector, expected_share) in zip(texts, vectors, coverage, expected, strict=True):
        assert np.abs(vector - expected_vector).max() < 1e-5, ascii(text)
        assert share == pytest.approx(expected_share), ascii(text)


@pytest.mark.parametrize("name", MODELS)
def test_both_paths_follow_the_plain_form(name, path):
    model = MODELS[name]()
    for texts in random_texts(seed=1):
        assert_follows_plain_form(model, texts)
    assert api.embedder_for(model, None, None, None).is_compiled == (path == "compiled")


@pytest.mark.parametrize("name", MODELS)
def test_one_string_follows_the_plain_form(name):
    model = MODELS[name]()
    for text in random_texts(seed=2)[0] + ["cat\0dog"]:
        if model.tokenizer:
            assert model.tokenize(text) == plain_tokens(model, text), ascii(text)
        vector, share = model.embed(text, return_coverage=True)
        expected_vector, expected_share = plain_embedding(model, text)
        assert np.abs(vector - expected_vector).max() < 1e-5, ascii(text)
        assert share == pytest.approx(expected_share)


@pytest.mark.parametrize(
    "name", ["default", "keys that the tokenizer keeps", "phrases", "own words", "fasttext", "classifier"]
)
def test_batches_threads_and_full_caches_change_nothing(name, path, tiny_limits):
    model = MODELS[name]()
    for texts in random_texts(seed=3):
        assert_follows_plain_form(model, texts[:25], threads=3)
        np.testing.assert_allclose(model.embed(iter(texts[:25]), threads=3), model.embed(texts[:25]), atol=1e-5)


@pytest.mark.parametrize("name", ["default", "phrases", "own words", "fasttext"])
def test_ordinary_texts_never_leave_the_compiled_path(name, monkeypatch):
    monkeypatch.setattr(embedder.Embedder, "_repays_compiling", lambda *_: True)
    monkeypatch.setattr(plain.PlainPooler, "pool", None)
    strings, lists, integers, *_ = random_texts(seed=1)
    for texts in (strings, lists, integers, list(map(np.array, integers))):
        assert_follows_plain_form(MODELS[name](), texts)


@pytest.mark.parametrize("name", ["default", "subwords"])
def test_pooling_by_frequency_follows_its_plain_form(name, path):
    model = MODELS[name]()
    counts = dict(zip(model.words, model.counts.tolist(), strict=True))
    texts = ["The cat, the dog.", "zebra", "the zebra of 北京", ""]
    for text, vector in zip(texts, model.embed(texts, pooling="frequency"), strict=True):
        tokens = model.tokenize(text)
        vectors = dict(zip(model.words, model.vectors, strict=True)) | model.composed(tokens)
        np.testing.assert_allclose(vector, wv.reference.frequency_pooling(tokens, vectors, counts), atol=1e-5)
        np.testing.assert_allclose(model.embed(text, pooling="frequency"), vector, atol=1e-5)


def test_each_call_follows_its_own_weights_and_tokenizer(path):
    model = wv.Embeddings(["cat", "dog", "Cat"], np.eye(3))
    weights = np.array([3.0, 1, 0])
    assert model.embed(["cat dog Cat", "dog"], weights=weights).tolist() == [[0.75, 0.25, 0], [0, 1, 0]]
    weights[:] = [0, 1, 1]
    assert model.embed(["cat dog Cat", "cat"], weights=weights).tolist() == [[0, 0.5, 0.5], [0, 0, 0]]
    assert model.embed(["CAT dog!"], tokenizer=wv.Tokenizer()).tolist() == [[0.5, 0.5, 0]]
    assert model.embed(["CAT dog!"], tokenizer=wv.Tokenizer(keep_case=True)).tolist() == [[0, 1, 0]]
    assert model.embed(["CAT dog!"]).tolist() == [[0, 0, 0]]


def test_another_pooling_reads_prose_with_a_file_of_fasttexts():
    model = MODELS["fasttext"]()
    np.testing.assert_allclose(model.embed("Cat, dog!", pooling="mean"), model[["cat", "dog"]].mean(axis=0), 1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["lee_fasttext_new.bin", "supervised.bin", "supervised_pruned_qnorm.ftz"])
def test_both_paths_give_fasttexts_own_numbers(name, path):
    fasttext = pytest.importorskip("fasttext")
    if "WORDVANE_SAMPLES" not in os.environ:
        pytest.skip("WORDVANE_SAMPLES is not set")
    file = os.path.join(os.environ["WORDVANE_SAMPLES"], "fasttext", name)
    model = wv.load(file)
    chance = random.Random(0)
    tokens = [
        *(word for word in model.words[:200] if word != LINE_END),
        "Unseen,",
        "北京",
        "a\xa0b",
        "\xa0",
        "\u3000\x1c",
        "\t",
        "__label__x",
    ]
    texts = [" ".join(chance.choices(tokens, k=length)) for length in range(60)]
    expected = list(map(fasttext.load_model(file).get_sentence_vector, texts))
    np.testing.assert_allclose(model.embed(texts), expected, atol=2e-6)


def test_normalizing_leaves_zeros(path):
    model = wv.Embeddings(["cat"], [[3, 4]])
    np.testing.assert_allclose(model.embed(["cat", "dog"], normalize=True), [[0.6, 0.8], [0, 0]], 1e-6)
    np.testing.assert_allclose(model.embed("cat", normalize=True), [0.6, 0.8], 1e-6)
    assert not model.embed("dog", normalize=True).any()


@pytest.mark.parametrize("texts", [[], (), iter([]), np.empty((0, 3), int), np.array([], str)], ids=type)
def test_no_texts_give_no_rows(texts):
    vectors, coverage = MODELS["default"]().embed(texts, return_coverage=True)
    assert (vectors.shape, coverage.shape) == ((0, 21), (0,))


@pytest.mark.parametrize("wrap", [list, iter, lambda texts: np.array(texts, object)])
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (None, r'texts\[30\] is None. Put ""'),
        (float("nan"), r"texts\[30\] is nan"),
        (301, r"texts\[30\] is 301. Put the ids"),
        (b"cat", r"texts\[30\] is b'cat'"),
        ([["cat"]], r"texts\[30\] holds \['cat'\]"),
        ([1, True], r"texts\[30\] holds True"),
        ([0.5], r"texts\[30\] holds 0.5"),
    ],
)
def test_an_error_names_the_position_of_what_is_no_text(bad, message, wrap, path, tiny_limits):
    with pytest.raises(wv.SettingsError, match=message):
        MODELS["default"]().embed(wrap(["cat"] * 30 + [bad, "dog"]))


def test_ids_that_pandas_has_padded_are_found(path):
    model = wv.Embeddings([301, 7], np.eye(2))
    assert model.embed(np.array([[301, 7], [7, np.nan]])).tolist() == [[0.5, 0.5], [0, 1]]
    assert model.embed([[301, None]], return_coverage=True)[1] == [1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pooling": "max"}, "frequency"),
        ({"pooling": "frequency", "weights": [1]}, "weights of its own"),
        ({"threads": 0}, "threads"),
        ({"colum": "text"}, "colum"),
        ({"column": "text"}, "pathlib.Path"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(wv.WordvaneError, match=message):
        wv.Embeddings(["cat"], [[1]]).embed("texts.csv", **options)


def test_files_tables_and_corpora_give_a_row_for_each_text(tmp_path):
    pandas = pytest.importorskip("pandas")
    model = MODELS["default"]()
    texts = ["The cat.", "", "A dog\nof 北京"]
    expected = model.embed(texts)
    frame = pandas.DataFrame({"kind": ["x", "y", "x"], "text": [texts[0], None, texts[2]]})
    frame.to_csv(tmp_path / "texts.csv", index=False)
    lines = "".join(text.replace("\n", " ") + "\n" for text in texts)
    (tmp_path / "texts.txt").write_text(lines, "utf-8")

    for source in (tmp_path / "texts.txt", [tmp_path / "texts.txt"], io.StringIO(lines), frame["text"]):
        np.testing.assert_allclose(model.embed(source), expected, atol=1e-6)
    for source in (tmp_path / "texts.csv", frame):
        np.testing.assert_allclose(model.embed(source, column="text"), expected, atol=1e-6)
        np.testing.assert_allclose(model.embed(source, column="text", where={"kind": "x"}), expected[::2], atol=1e-6)
    by_line = wv.Corpus.read(tmp_path / "texts.txt", unit="line")
    np.testing.assert_allclose(model.embed(by_line), expected[::2], atol=1e-6)
    corpus = wv.Corpus.read(texts)
    np.testing.assert_allclose(model.embed(corpus), expected[np.array(corpus.rows.numbers) - 1], atol=1e-6)
    assert model.embed(str(tmp_path / "texts.txt")).shape == (model.dim,)


def test_progress_rises_to_the_number_of_texts(tiny_limits):
    for texts, total in ((["cat dog"] * 20, 20), (iter(["cat dog"] * 20), None)):
        seen = []
        MODELS["default"]().embed(texts, progress=seen.append)
        done = [one.tokens for one in seen]
        assert len(done) > 3
        assert done == sorted(done)
        assert (done[-1], seen[-1].total) == (20, total)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["default", "phrases"])
def test_a_long_text_is_exact_and_takes_memory_like_its_own(name, path):
    model = MODELS[name]()
    sentence = "the cat sat in the city. "
    text = sentence * 30_000
    expected = model.embed([sentence])
    tracemalloc.start()
    vectors = model.embed([text], threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(vectors, expected, atol=1e-5)
    assert peak < 30 * len(text)


SENTENCES = {
    "English": "the machine\nlearning of new york city, __label__x bank of america\n",
    "raw Chinese": "我们喜欢北京大学的月光。林黛玉喜欢学习北京的月光。",
}


@pytest.mark.parametrize(
    ("name", "language"),
    [
        *((name, "English") for name in ["phrases", "own words", "classifier"]),
        *((name, "raw Chinese") for name in ["default", "imported", "phrases", "own words"]),
    ],
)
def test_a_long_text_is_pooled_in_short_pieces(name, language, path, tiny_limits, monkeypatch):
    model = MODELS[name]()
    text = SENTENCES[language] * 70
    lengths = []
    pool = embedder.Embedder._pool_alike

    def noting_pool(self, texts, *arguments):
        lengths.extend(map(len, texts))
        pool(self, texts, *arguments)

    monkeypatch.setattr(embedder.Embedder, "_pool_alike", noting_pool)
    assert_follows_plain_form(model, [text])
    assert max(lengths) < len(text) / 4


def test_a_text_is_cut_at_every_space_that_python_knows():
    spaces = {character for character in map(chr, range(0x10000)) if character.isspace()}
    assert set(splitter.OTHER_SPACES) == spaces - {" ", "\n"}


@pytest.mark.parametrize(("name", "pooling"), [("default", "frequency"), ("imported", None), ("phrases", None)])
def test_full_tables_are_replaced_and_freed_at_once(name, pooling, tiny_limits, monkeypatch):
    monkeypatch.setattr(embedder.Embedder, "_repays_compiling", lambda *_: True)
    model = MODELS[name]()
    model.embed(["the cat", "a well-known dog"], pooling=pooling)
    pooler = api.embedder_for(model, pooling, None, None)._compiled
    references = [weakref.ref(pooler._reader), weakref.ref(pooler._tokens)]
    gc.disable()
    try:
        del pooler
        model.embed([f"Order zx-{number}" for number in range(300)], pooling=pooling, threads=1)
        assert [reference() for reference in references] == [None, None]
    finally:
        gc.enable()


def test_a_model_that_has_embedded_is_copied_and_freed(path):
    model = MODELS["own words"]()
    expected = model.embed(["New York, 北京大学", "cat"])
    copies = [pickle.loads(pickle.dumps(model)), copy.copy(model)]
    reference = weakref.ref(model)
    gc.disable()
    try:
        del model
        assert reference() is None
    finally:
        gc.enable()
    for other in copies:
        np.testing.assert_array_equal(other.embed(["New York, 北京大学", "cat"]), expected)


def test_threads_may_share_a_model(path, tiny_limits):
    texts = random_texts(seed=4)[0]
    expected = MODELS["subwords"]().embed(texts, threads=1)
    model = MODELS["subwords"]()
    with ThreadPoolExecutor(4) as pool:
        vectors = list(pool.map(lambda text: model.embed([text, text])[0], texts))
    np.testing.assert_allclose(vectors, expected, atol=1e-5)


def test_an_interrupted_call_spoils_no_later_one(monkeypatch):
    monkeypatch.setattr(embedder.Embedder, "_repays_compiling", lambda *_: True)
    model = MODELS["default"]()
    texts = random_texts(seed=5)[0]

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(splitter.TokenizerSplitter, "space_lines", interrupt)
        with pytest.raises(KeyboardInterrupt):
            model.embed(texts)
    assert_follows_plain_form(model, texts)


def test_a_forked_process_waits_for_no_lock_of_its_parent(monkeypatch):
    monkeypatch.setattr(embedder.Embedder, "_repays_compiling", lambda *_: True)
    model = MODELS["default"]()
    model.embed(["cat", "the"])
    parents = api.embedder_for(model, None, None, None)._compiled
    monkeypatch.setattr(os, "getpid", lambda: -1)
    model.embed(["dog", "the"])
    assert api.embedder_for(model, None, None, None)._compiled is not parents


@pytest.mark.slow
def test_small_jobs_import_no_numba():
    program = (
        "import sys, wordvane as wv\n"
        "model = wv.Embeddings(['cat'], [[1]], tokenizer=wv.Tokenizer())\n"
        "assert model.embed('Cat!') == 1 and model.embed(iter(['A cat, 一只猫。'] * 5000), pooling='frequency').any()\n"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
