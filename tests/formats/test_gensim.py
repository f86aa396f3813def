import collections
import os
import pickle
import pickletools
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from gensim.models import Doc2Vec, FastText, KeyedVectors, Phrases, Word2Vec
from gensim.models.doc2vec import TaggedDocument
from hypothesis import given
from hypothesis import strategies as st

import wordvane as wv
from wordvane.formats import pickles

SMALL = {"vector_size": 5, "min_count": 1, "epochs": 1, "workers": 1}


@pytest.fixture(scope="module")
def word2vec(lines):
    return Word2Vec(lines, **SMALL)


def assert_agree(ours, theirs):
    assert ours.words == theirs.index_to_key
    np.testing.assert_allclose(ours.vectors, theirs.vectors, atol=1e-6)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("name", ["model", "model.gz", "model.bz2"])
@pytest.mark.parametrize("sep_limit", [10**9, 0])
def test_a_model_with_and_without_side_files(word2vec, protocol, name, sep_limit, tmp_path):
    word2vec.save(str(tmp_path / name), sep_limit=sep_limit, pickle_protocol=protocol)
    ours = wv.load(tmp_path / name)
    assert_agree(ours, word2vec.wv)
    np.testing.assert_array_equal(ours.output_vectors, word2vec.syn1neg)
    assert ours.counts.tolist() == [word2vec.wv.get_vecattr(word, "count") for word in ours.words]


@pytest.mark.parametrize("settings", [{"bucket": 300}, {"bucket": 300, "min_n": 1, "max_n": 2}, {"max_n": 0}])
@pytest.mark.parametrize("sep_limit", [10**9, 0])
def test_fasttext_composes_as_gensim_does(lines, settings, sep_limit, tmp_path):
    theirs = FastText([*lines, ["</s>", "the"]], **SMALL, **settings)
    theirs.save(str(tmp_path / "model"), sep_limit=sep_limit)
    theirs.wv.save(str(tmp_path / "kv"), sep_limit=sep_limit)
    for ours in (wv.load(tmp_path / "model"), wv.load(tmp_path / "kv")):
        assert_agree(ours, theirs.wv)
        for word in ["walks", "日本"] if theirs.wv.bucket else ():
            np.testing.assert_allclose(ours[word], theirs.wv[word], atol=1e-6)


def test_side_files_in_a_zip_file_and_a_missing_one(word2vec, tmp_path):
    word2vec.save(str(tmp_path / "model"), sep_limit=0)
    files = sorted(tmp_path.iterdir())
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for path in files:
            archive.write(path, f"folder/{path.name}")
    assert_agree(wv.load(tmp_path / "all.zip"), word2vec.wv)
    (tmp_path / "model.wv.vectors.npy").unlink()
    with pytest.raises(wv.FormatError, match=r"model\.wv\.vectors\.npy, which is not there"):
        wv.load(tmp_path / "model")
    np.save(tmp_path / "model.wv.vectors.npy", np.array([[os.getpid]], object))
    with pytest.raises(wv.FormatError, match="not an array of floats"):
        wv.load(tmp_path / "model")


def test_keys_of_every_kind(tmp_path):
    theirs = KeyedVectors(2, dtype=np.float64)
    theirs.add_vectors(["new york", np.str_("房间"), np.int64(70), 2**40], np.arange(8).reshape(4, 2))
    theirs.vectors = np.asfortranarray(theirs.vectors.astype(">f8"))
    theirs.save(str(tmp_path / "kv"))
    ours = wv.load(tmp_path / "kv")
    assert (ours.words, ours[70].tolist(), ours.counts) == (["new york", "房间", 70, 2**40], [4, 5], None)
    assert wv.load(tmp_path / "kv", limit=2).vectors.tolist() == [[0, 1], [2, 3]]


def test_what_gensim_invents_is_left_out(tmp_path):
    (tmp_path / "text").write_text("4 1\na 1\nb 2\na 3\nc 4\n")
    KeyedVectors.load_word2vec_format(tmp_path / "text").save(str(tmp_path / "kv"))
    ours = wv.load(tmp_path / "kv")
    assert (ours.words, ours.vectors.tolist(), ours.notes) == (
        ["a", "b", "c"],
        [[1], [2], [4]],
        ("Rows without a word were dropped: 1.",),
    )
    (tmp_path / "text").write_text("3 1\na 1\nb 2\nc 4\n")
    KeyedVectors.load_word2vec_format(tmp_path / "text").save(str(tmp_path / "kv"))
    assert wv.load(tmp_path / "kv").counts is None


def test_other_models(lines, tmp_path):
    theirs = Doc2Vec([TaggedDocument(line, [i]) for i, line in enumerate(lines)], **SMALL)
    theirs.save(path := str(tmp_path / "model"))
    assert_agree(wv.load(path), theirs.wv)
    assert "not those of its documents" in wv.load(path).notes[0]
    for other, message in [(Phrases(lines), "pickled gensim.models.phrases.Phrases"), (Word2Vec(), "no vectors")]:
        other.save(path)
        with pytest.raises(wv.FormatError, match=message):
            wv.load(path)


class Trap:
    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (self.folder,)


@pytest.mark.slow
def test_nothing_in_a_pickle_is_run_or_imported(lines, tmp_path):
    theirs = Word2Vec(lines, **SMALL, comment=[Trap(str(tmp_path / "sprung")), collections.OrderedDict(a={1})])
    theirs.save(path := str(tmp_path / "model"))
    code = f"import sys, wordvane; wordvane.load({path!r}); assert not {{'gensim', 'numba'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert os.listdir(tmp_path) == ["model"]
    Word2Vec.load(path)
    assert (tmp_path / "sprung").exists()


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary(min_size=1),
    lambda inner: st.lists(inner) | st.dictionaries(st.text() | st.integers(), inner),
    max_leaves=12,
)


@given(VALUES, st.integers(2, 5), st.booleans())
def test_plain_data_is_read_as_python_reads_it(value, protocol, optimized):
    data = pickle.dumps([value, value, (1, value)], protocol)
    assert pickles.parse(pickletools.optimize(data) if optimized else data) == [value, value, [1, value]]


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_long_runs_of_words_are_read_as_python_reads_them(protocol):
    # 甌 ends with the two bytes that also part two strings, and so does a length of 148 before another string.
    odd_words = ["", "甌", "a甌b", "\0", "x\0y", "\udc80", "é" * 74, "w" * 140, "w" * 255, "w" * 256, 7, None]
    words = [f"词{number}" for number in range(70_000 if protocol == 4 else 3_000)]
    for place, word in enumerate(odd_words):
        words[200 * place + 300] = word
    value = {"index_to_key": words, "key_to_index": {word: row for row, word in enumerate(words)}, "last": words[-2]}
    data = pickle.dumps(value, protocol)
    assert pickles.parse(data) == value
    skimmed = pickles.parse(data, unwanted=["key_to_index"])
    assert skimmed.pop("key_to_index").items() < value.pop("key_to_index").items()
    assert skimmed == value


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_a_large_table_within_the_pickle_is_copied_out_of_it(protocol, tmp_path):
    keyed = KeyedVectors(20)
    keyed.add_vectors([f"词{row}" for row in range(20_000)], np.random.default_rng(0).standard_normal((20_000, 20)))
    keyed.save(str(tmp_path / "model.kv"), pickle_protocol=protocol)
    model = wv.load(tmp_path / "model.kv")
    assert model.words == keyed.index_to_key
    np.testing.assert_array_equal(model.vectors, keyed.vectors)
    assert model.data.tables.inputs.flags.owndata
