import gzip
import pickle

import numpy as np
import pytest
from gensim.models import KeyedVectors

import wordvane as wv

FORMATS = ["word2vec-text", "word2vec-binary", "glove-text"]
TEXT = "2 3\ncafé 1 2.5 -3e-1\ndog 4 5 6\n"
ODD_WORDS = ["the", "2", "nan", "#", '"', "a\u00a0b", "\u0085", "扬\u3000姚", "\udcd0", "ab\udcd1"]


@pytest.fixture(scope="module")
def odd():
    return wv.Embeddings(ODD_WORDS, np.random.default_rng(0).normal(size=(len(ODD_WORDS), 7)))


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return wv.load(tmp_path / "file", **options)

    return load


@pytest.mark.parametrize("name", ["vectors", "vectors.gz", "vectors.XZ"])
@pytest.mark.parametrize("form", FORMATS)
def test_round_trips_are_exact(odd, form, name, tmp_path):
    wv.export(odd, tmp_path / name, form)
    loaded = wv.load(tmp_path / name)
    assert loaded.words == odd.words
    np.testing.assert_array_equal(loaded.vectors, odd.vectors)
    assert (b"the" in (tmp_path / name).read_bytes()[:12]) == (name == "vectors")


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("shape", [(1, 1), (3, 1), (5000, 120)])
def test_gensim_and_we_read_each_other(form, shape, tmp_path):
    ours = wv.Embeddings([f"词{i}" for i in range(shape[0])], np.random.default_rng(1).normal(size=shape))
    binary = form == "word2vec-binary"
    headerless = form == "glove-text"
    wv.export(ours, tmp_path / "ours", form)
    theirs = KeyedVectors.load_word2vec_format(tmp_path / "ours", binary=binary, no_header=headerless)
    theirs.save_word2vec_format(tmp_path / "theirs", binary=binary, write_header=not headerless)
    again = wv.load(tmp_path / "theirs")
    assert theirs.index_to_key == again.words == ours.words
    np.testing.assert_array_equal(again.vectors, ours.vectors)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", " \r\n"),
        TEXT.replace("\n", "\n\n"),
        TEXT.replace("\n", "\r"),
        "\n" + TEXT.replace(" ", "\t"),
        TEXT.replace(" ", "  "),
        TEXT.replace("café ", "café\t"),
        TEXT.partition("\n")[2].encode("utf-16"),
        gzip.compress(TEXT.encode()),
    ],
    ids=range(10),
)
def test_text_as_people_save_it(load, content):
    model = load(content)
    assert model.words == ["café", "dog"]
    np.testing.assert_allclose(model.vectors, [[1, 2.5, -0.3], [4, 5, 6]])


def test_another_encoding(load):
    assert load("1 2\n房间 1 2\n".encode("gb18030"), encoding="gb18030").words == ["房间"]
    assert "pass `encoding`" in load("1 2\n房间 1 2\n".encode("gb18030")).notes[0]


def test_a_word_with_a_space_is_recovered(load):
    assert load("2 2\nnew york 1 2\nb 3 4\n").words == ["new york", "b"]


def test_repairs_are_reported(load):
    model = load("2 1\na 1\nb 2\na 3")
    assert model.vectors.tolist() == [[1], [2]]
    assert [note.split()[1] for note in model.notes] == ["last", "header", "words"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("Call me Ishmael.\n", "not a model.*`wv.train`"),
        ("3 2\na 1 2\n", "cut off.*after 1 of the 3"),
        ("2 2\na 1 2\nb 1", "line 3: expected a word and 2 numbers, found 1"),
        ("a 1 2\nb 1 2 3\n", "line 2.*found 3"),
        ("2 3\na 1 2\nb 3 4\n", "line 2.*3 numbers, found 2"),
        ("a 1 2\nb 1 nan\n", "'b'.*NaN"),
        ("a 1 1e99\n", "infinite"),
        ("5 0\n", "dimension of 0"),
        ("999999999999 999999999999\n", "cut off"),
        (b"999999999999 300\nword " + bytes(1200), "cut off"),
        (b"1 99999999999\nword " + bytes(1200), "cut off"),
        (b"1 2\na " + bytes(8) + b"b " + bytes(8), "goes on after"),
        (pickle.dumps({}), "pickle"),
        (b"\xba\x16\x4f\x2f" + bytes(99), "fastText model of version 0"),
    ],
    ids=range(15),
)
def test_bad_files(load, content, message):
    with pytest.raises(wv.FormatError, match=message):
        load(content)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("words", [["new york", "b"], ["", "b"], ["a\nb", "b"], [7, "7"]])
def test_keys_that_a_format_cannot_hold_are_refused_and_nothing_is_lost(form, words, tmp_path):
    (tmp_path / "old").write_text("precious")
    with pytest.raises(wv.OutputError, match="native file"):
        wv.export(wv.Embeddings(words, np.eye(2)), tmp_path / "old", form)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
