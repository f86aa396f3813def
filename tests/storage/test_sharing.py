"""With `mmap=True`, what queries use stays in the file, and the answers are those of a model in memory."""

import copy
import io
import os
import pickle
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_files import STORED, lines

import wordvane as wv
from wordvane._io import storage
from wordvane._io.storage import container, is_mapped
from wordvane.embeddings import native
from wordvane.embeddings.native import ModelData
from wordvane.embeddings.tables import Tables
from wordvane.text.vocabulary import Vocabulary

VERSION_5 = STORED / "059d25f"


def made_up(words=5_000, dim=8, **settings):
    """A model with both tables, over several blocks of rows. Training learnt nothing about its fourth word."""
    random = np.random.default_rng(0)
    inputs, outputs = random.random((2, words, dim), np.float32)
    inputs[3] = outputs[3] = 0
    inputs[4, 0] = outputs[4, 0] = 0
    vocabulary = Vocabulary([f"w{row}" for row in range(words)], wv.Tokenizer())
    counts = np.arange(words, 0, -1)
    return wv.Embeddings.from_data(ModelData(vocabulary, Tables(inputs, outputs, **settings), counts))


def mapped(model, folder, **options):
    model.save(folder / "model.wv")
    return wv.load(folder / "model.wv", mmap=True, **options)


def rewrite(path, **arrays):
    """Change or remove some of a file's arrays, and give it the right checksums."""
    metadata, old = storage.load(path, storage.kinds.EMBEDDINGS)
    new = old | {f"serving.{name}": array for name, array in arrays.items()}
    storage.save(path, storage.kinds.EMBEDDINGS, metadata, {name: a for name, a in new.items() if a is not None})


@pytest.mark.parametrize("centre", [False, True])
@pytest.mark.parametrize("use", ["input", "output", "mean", "sum"])
def test_the_vectors_in_use_are_mapped_and_exact(use, centre, tmp_path):
    model = made_up(use=use, centre=centre)
    loaded = mapped(model, tmp_path)
    assert loaded.notes == ()
    for name in ("vectors", "input_vectors", "output_vectors", "counts"):
        assert is_mapped(getattr(loaded, name))
        assert getattr(loaded, name).tobytes() == getattr(model, name).tobytes()
    assert not loaded["w3"].any()
    assert loaded["w4"].all() == centre
    assert loaded.most_similar("W7") == model.most_similar("W7")
    loaded.save(tmp_path / "again.wv")
    assert (tmp_path / "again.wv").read_bytes() == (tmp_path / "model.wv").read_bytes()


def test_other_tables_or_counts_never_answer_from_the_stored_vectors(tmp_path):
    model = made_up(use="mean", centre=True)
    loaded = mapped(model, tmp_path)
    assert is_mapped(loaded.using("mean").vectors)
    for change in (
        lambda one: one.using("input"),
        lambda one: one.using(centre=False),
        lambda one: one.from_data(one.data._replace(counts=None)),
        lambda one: one.from_data(one.data._replace(counts=one.counts[::-1])),
        lambda one: one.from_data(one.data._replace(tables=replace(one.data.tables, inputs=one.input_vectors * 2))),
    ):
        assert not np.array_equal(change(loaded).vectors, loaded.vectors)
        np.testing.assert_array_equal(change(loaded).vectors, change(model).vectors)
        assert change(loaded).most_similar("w7") == change(model).most_similar("w7")


@pytest.mark.slow
def test_queries_keep_nothing_for_each_word(tmp_path):
    words = 200_000

    def serve(model):
        model["W7"]
        model.most_similar("w7")
        model.analogy("w1", "w2", "w5")
        model.similarity("w1", "w2")
        model.embed(["W1 w2, and 猫"])
        wv.recommend(model, [["w1", "w2"]])

    serve(mapped(made_up(centre=True), tmp_path))  # for the imports
    made_up(words, use="mean", centre=True).save(tmp_path / "large.wv")
    tracemalloc.start()
    try:
        model = wv.load(tmp_path / "large.wv", mmap=True)
        serve(model)
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < 10 * words  # a string and its row take over 100 bytes, and a vector here 32


KEYS = st.text(st.characters(), max_size=3) | st.sampled_from(["\udcc3", "\0", "7"]) | st.integers(-9, 9)


@pytest.mark.slow
@settings(max_examples=60)
@given(st.lists(KEYS, min_size=1, max_size=40, unique=True), st.lists(KEYS))
def test_stored_words_answer_as_a_list_and_a_dict_do(tmp_path_factory, words, others):
    loaded = mapped(wv.Embeddings(words, np.ones((len(words), 1))), tmp_path_factory.mktemp("words"))
    stored = loaded.data.vocabulary.words
    assert not isinstance(stored, list)
    assert (list(stored), stored[-1], stored[1:4], stored[::-2]) == (words, words[-1], words[1:4], words[::-2])
    assert loaded.words == words
    with pytest.raises(IndexError):
        stored[len(words)]
    rows = {word: row for row, word in enumerate(words)}
    assert dict(loaded._rows) == rows
    for key in [*others, 7.0, np.int64(7), Fraction(7), 0.5, float("nan"), 1j, None, b"7", np.str_("7")]:
        assert loaded._rows.get(key, -1) == rows.get(key, -1)
        assert (key in loaded._rows) == (key in rows)


@pytest.mark.parametrize("duplicate", [copy.copy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_mapped_model_can_be_pickled_after_use(duplicate, tmp_path):
    loaded = mapped(made_up(centre=True), tmp_path)
    expected = loaded.most_similar("W7"), loaded.embed("w1 W2").tolist()
    again = duplicate(loaded)
    assert (again.most_similar("W7"), again.embed("w1 W2").tolist()) == expected


def test_a_limit_shares_the_vectors_only_if_asked(tmp_path):
    model = made_up(centre=True)
    first = mapped(model, tmp_path, limit=100)
    assert is_mapped(first.vectors)
    assert first.most_similar("w7") == model.shrink(words=100).most_similar("w7")
    for limit in (100, 10**6):
        data = wv.load(tmp_path / "model.wv", limit=limit).data
        assert isinstance(data.vocabulary.words, list)
        arrays = [data.counts, data.tables.vectors(data.counts), data.tables.stored_scales(data.counts)]
        assert not any(map(is_mapped, arrays))


def test_unseen_words_come_from_mapped_rows(tmp_path):
    model = wv.load(VERSION_5 / "fasttext.wv").using(centre=True)
    loaded = mapped(model, tmp_path)
    assert is_mapped(loaded.data.tables.subwords.rows)
    np.testing.assert_array_equal(loaded["rivers"], model["rivers"])
    assert "n-gram rows were copied" in mapped(model, tmp_path, limit=3).notes[0]


def test_a_note_says_what_is_not_shared(tmp_path):
    assert "earlier version" in wv.load(VERSION_5 / "skipgram.wv", mmap=True).notes[0]
    assert wv.load(VERSION_5 / "given.wv", mmap=True).notes == ()
    assert mapped(wv.load(VERSION_5 / "skipgram.wv"), tmp_path).notes == ()
    small = made_up(centre=True).shrink(precision="int8")
    assert "precision='float32'" in mapped(small, tmp_path).notes[0]
    assert mapped(small.shrink(precision="float32"), tmp_path).notes == ()


def test_a_file_that_cannot_be_mapped_holds_nothing_extra(tmp_path):
    model = made_up(centre=True)
    model.save(tmp_path / "model.wv.gz")
    model.shrink(precision="float16").save(tmp_path / "small.wv")
    for name in ("model.wv.gz", "small.wv"):
        data = wv.load(tmp_path / name).data
        assert data.tables.stored(data.counts) is None


@pytest.mark.parametrize("number", [np.nan, np.inf])
@pytest.mark.parametrize("centre", [False, True])
def test_vectors_that_are_not_finite_are_still_found(number, centre, tmp_path):
    model = made_up(centre=centre)
    model.data.tables.inputs[4_500, 2] = number
    with pytest.raises(wv.FormatError, match="NaN or infinity"), np.errstate(invalid="ignore"):
        mapped(model, tmp_path).most_similar("w1")


@pytest.mark.parametrize(
    "arrays",
    [
        {"vectors": None},
        {"vectors": np.ones((9, 8), np.float32)},
        {"scales": np.ones(9, np.float32)},
        {"origins": None},
        {"first_rows": None},
        {"first_rows": np.full(10, 10, np.int32)},
        {"next_rows": np.zeros(9, np.int32)},
        {"word_starts": np.zeros(11, np.int32)},
    ],
)
def test_arrays_that_do_not_fit_are_damage(arrays, tmp_path):
    made_up(10, centre=True).save(tmp_path / "model.wv")
    rewrite(tmp_path / "model.wv", **arrays)
    with pytest.raises(wv.FormatError, match="damaged"):
        wv.load(tmp_path / "model.wv", mmap=True)


def test_a_chain_that_loops_still_ends(tmp_path):
    made_up(10).save(tmp_path / "model.wv")
    rewrite(tmp_path / "model.wv", first_rows=np.full(10, 5, np.int32), next_rows=np.full(10, 5, np.int32))
    assert "other" not in wv.load(tmp_path / "model.wv", mmap=True)


def test_words_are_decoded_while_the_tables_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(container, "_MIN_BYTES_FOR_THREAD", 0)
    path = tmp_path / "model.wv"
    words = [*(f"词{row}" for row in range(9_000)), 7, "\0", ""]
    model = wv.Embeddings(words, np.arange(len(words))[:, None])
    model.save(path)
    loaded = wv.load(path)
    assert loaded.words == words
    np.testing.assert_array_equal(loaded[words], model.vectors)
    assert wv.gensim.KeyedVectors.load(path, mmap="r").index_to_key == words

    content = path.read_bytes()
    for position in (len(content) // 4, len(content) - 100):  # in a table, and in the words
        path.write_bytes(content[:position] + bytes([content[position] ^ 0x80]) + content[position + 1 :])
        with pytest.raises(wv.FormatError, match="checksum"):
            wv.load(path)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["skipgram.wv", "phrases.wv", "fasttext.wv"])
def test_a_mapped_model_can_be_used_as_any_other(name, tmp_path):
    model = wv.load(VERSION_5 / name)
    loaded = mapped(model, tmp_path)

    def exported(one, file_format):
        wv.export(one, tmp_path / "exported", file_format)
        return (tmp_path / "exported").read_bytes()

    def senses_of(one):
        senses = wv.senses.train(lines(), one, threads=1)
        return senses.words, senses.chances("bank", "mud on the river bank").tolist()

    for use in (
        lambda one: wv.update(one, ["the ferry left the river bank"] * 20, threads=1).model.vectors.tolist(),
        lambda one: one.shrink(words=5, dim=2).most_similar("bank"),
        lambda one: one.embed(lines() * 3).round(4).tolist(),
        lambda one: one.most_similar("river", among=["mud", "Loan"]),
        lambda one: (one.completions("r"), one.phrases, one.summary(), one.predict_context("river")),
        lambda one: wv.hit_rate(one, [["river", "water"]]).covered,
        lambda one: [exported(one, file_format) for file_format in ("word2vec-text", "word2vec-binary", "wordvane")],
        senses_of,
    ):
        assert use(loaded) == use(model)
    with pytest.raises(wv.UnknownWordError, match="'河水'"):
        loaded.index("河水水")


def test_an_error_of_the_thread_that_reads_reaches_the_caller(tmp_path, monkeypatch):
    monkeypatch.setattr(container, "_MIN_BYTES_FOR_THREAD", 0)
    made_up().save(tmp_path / "model.wv")

    class FailingFile(io.BytesIO):
        def readinto(self, buffer):
            return super().readinto(buffer) if threading.current_thread() is threading.main_thread() else 0

    with pytest.raises(wv.FormatError, match="became shorter"):
        native.read("model.wv", FailingFile((tmp_path / "model.wv").read_bytes()))


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_imports_nothing_for_its_queries(tmp_path):
    made_up(centre=True).save(tmp_path / "model.wv")
    code = """
import os, sys, wordvane as wv
model = wv.load(sys.argv[1], mmap=True)
if os.fork() == 0:
    before = set(sys.modules)
    model["W1"], model.most_similar("w1"), model.embed("W1, w2"), wv.recommend(model, [["w1"]])
    print(sorted(name for name in set(sys.modules) - before if name.startswith(("wordvane", "numba", "scipy"))))
else:
    os.wait()
"""
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "model.wv"], text=True) == "[]\n"


def test_threads_share_a_mapped_model(tmp_path):
    """There are more words than a process remembers, so the threads keep replacing each other's."""
    model = made_up(centre=True)
    loaded = mapped(model, tmp_path)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: [loaded.index(word) for word in model], range(4)))
    assert results == [list(range(len(model)))] * 4
