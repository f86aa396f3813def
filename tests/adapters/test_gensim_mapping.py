"""The gensim layer's `mmap`: the vectors stay in their file, which is never changed."""

import copy
import pickle

import numpy as np
import pytest
from stored_files import STORED, lines

import wordvane as wv
from wordvane._io.storage import is_mapped
from wordvane.gensim import loading
from wordvane.gensim.models import FastText, KeyedVectors, Word2Vec

VERSION_5 = STORED / "059d25f"
SENTENCES = [line.split() for line in lines()]


@pytest.fixture
def path(tmp_path):
    """A centred fastText model. The test must leave its file as it was."""
    path = tmp_path / "model.wv"
    wv.load(VERSION_5 / "fasttext.wv").using(centre=True).save(path)
    content = path.read_bytes()
    yield path
    assert path.read_bytes() == content


@pytest.mark.parametrize("kind", [KeyedVectors, Word2Vec, FastText])
def test_every_load_maps_our_files(kind, path):
    shared = kind.load(path, mmap="r").wv
    private = kind.load(path).wv
    assert is_mapped(shared.vectors)
    assert is_mapped(shared.subwords.rows)
    assert not is_mapped(private.vectors)
    assert (type(shared.key_to_index), type(shared.index_to_key)) == (dict, list)
    assert shared.key_to_index == private.key_to_index
    shared.fill_norms()
    assert shared.most_similar("rivers") == private.most_similar("rivers")
    np.testing.assert_allclose(shared.distances("mud"), private.distances("mud"), atol=1e-6)
    private.vectors[0] = 1
    with pytest.raises(ValueError, match="read-only"):
        shared.vectors[0] = 1


@pytest.mark.parametrize("use", ["input", "sum"])
def test_unseen_words_are_those_of_the_model(use, path, tmp_path):
    model = wv.load(path).using(use)
    vectors = KeyedVectors.from_embeddings(model)
    vectors.save(tmp_path / "again.kv")
    words = ["rivers", "mud", "loans", "debts", "rates", "waters", "reeds", "banks", "moneys"]
    for one in (vectors, vectors.to_embeddings(), KeyedVectors.load(tmp_path / "again.kv", mmap="r")):
        np.testing.assert_allclose(one[words], model[words], atol=1e-6)
        np.testing.assert_allclose(one["rivers"], model["rivers"], atol=1e-6)


def test_methods_that_change_vectors_work_on_a_copy(path):
    vectors = KeyedVectors.load(path, mmap="r")
    vectors["mud"] = 3 * vectors["loan"]
    assert vectors.most_similar("loan", topn=1) == [("mud", pytest.approx(1))]
    vectors = KeyedVectors.load(path, mmap="r")
    vectors["new word"] = 3 * vectors["loan"]
    assert vectors.most_similar("loan", topn=1) == [("new word", pytest.approx(1))]
    vectors = KeyedVectors.load(path, mmap="r")
    vectors.init_sims(replace=True)
    np.testing.assert_allclose(vectors.norms, 1, rtol=1e-6)


@pytest.mark.slow
def test_a_mapped_model_can_train_further(path):
    shared = FastText.load(path, mmap="r")
    private = FastText.load(path)
    for model in (shared, private):
        model.workers = 1
        model.train(SENTENCES, epochs=1)
    np.testing.assert_array_equal(shared.wv.vectors, private.wv.vectors)


def test_copy_on_write(path):
    vectors = KeyedVectors.load(path, mmap="c")
    assert is_mapped(vectors.vectors)
    vectors.vectors[vectors.get_index("mud")] = 3 * vectors["loan"]
    assert vectors.most_similar("loan", topn=1) == [("mud", pytest.approx(1))]
    with pytest.warns(UserWarning, match="never reach"):
        KeyedVectors.load(path, mmap="r+").vectors[:] = 0
    with pytest.raises(wv.SettingsError, match="mmap"):
        KeyedVectors.load(path, mmap="w+")


def test_copy_on_write_does_not_map_a_file_that_took_the_name(tmp_path):
    wv.Embeddings(["a"], [[1]]).save(tmp_path / "model.wv")
    model = wv.load(tmp_path / "model.wv", mmap=True)
    wv.Embeddings(["a"], [[2]]).save(tmp_path / "model.wv")
    assert loading.take_table(model.vectors, "c").tolist() == [[1]]


def test_it_warns_if_large_vectors_cannot_be_shared(monkeypatch):
    monkeypatch.setattr(loading, "_MIN_BYTES_TO_WARN", 0)
    with pytest.warns(UserWarning, match="Save it again"):
        vectors = KeyedVectors.load(VERSION_5 / "skipgram.wv", mmap="r")
    np.testing.assert_array_equal(vectors.vectors, wv.load(VERSION_5 / "skipgram.wv").vectors)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda vectors: pickle.loads(pickle.dumps(vectors))])
def test_a_copy_grows_apart(duplicate, path):
    vectors = KeyedVectors.load(path, mmap="r")
    vectors.add_vector("first", np.ones(4))
    other = duplicate(vectors)
    other.add_vector("second", np.full(4, 2))
    vectors.add_vector("second", np.full(4, 3))
    assert (other["second"][0], vectors["second"][0], other.get_vecattr("second", "count")) == (2, 3, 1)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["KeyedVectors", "Word2Vec", "FastText"])
def test_gensims_own_files_are_mapped(kind, tmp_path):
    models = pytest.importorskip("gensim.models")
    options = {"bucket": 500} if kind == "FastText" else {}
    model = getattr(models, kind.replace("KeyedVectors", "Word2Vec"))(SENTENCES, vector_size=4, workers=1, **options)
    path = str(tmp_path / "theirs.model")
    (model.wv if kind == "KeyedVectors" else model).save(path, sep_limit=0)

    loaded = getattr(wv.gensim, kind).load(path, mmap="r")
    np.testing.assert_allclose(loaded.wv.vectors, model.wv.vectors, atol=1e-6)
    assert is_mapped(loaded.wv.subwords.rows if kind == "FastText" else loaded.wv.vectors)
    assert kind == "KeyedVectors" or is_mapped(loaded.syn1neg)
    assert len(wv.load(path, mmap=True).notes) == (kind == "FastText")
    assert getattr(wv.gensim, kind).load(path, mmap="c").wv.vectors.flags.writeable
    assert not is_mapped(wv.load(path).vectors)

    side_file = max(tmp_path.glob("*vectors*.npy"), key=lambda file: file.stat().st_size)
    cut_off = side_file.read_bytes()[:-4]
    side_file.unlink()
    side_file.write_bytes(cut_off)
    with pytest.raises(wv.FormatError, match="cut off"):
        wv.load(path, mmap=True)
