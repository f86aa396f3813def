import bz2
import gzip
import io
import json
import lzma
import sqlite3
import struct
import tarfile
import time
import tracemalloc
import zipfile

import numpy as np
import pytest
from gensim.models import FastText, Word2Vec
from hypothesis import example, given
from hypothesis import strategies as st

import wordvane as wv

UNREAD = {"glove-cooccurrence": "co-occurrence counts", "glove-binary": "binary parameters"}
OURS = ["wordvane", "word2vec-text", "word2vec-binary", "glove-text", "fasttext-bin"]
KINDS = [*OURS, "int8", "ftz", "gensim", "gensim-fasttext", "gzip", "zip"]


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.fixture(scope="module")
def content_of(subword_model, lines, tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("kinds")
    small = {"vector_size": 3, "min_count": 30, "workers": 1}

    def content_of(kind):
        if not (path := folder / kind).exists():
            if kind in OURS:
                wv.export(subword_model, path, kind)
            elif kind == "int8":
                subword_model.shrink(precision="int8").save(path)
            elif kind == "ftz":
                model = request.getfixturevalue("train_fasttext")(True, wordNgrams=2, minn=2, maxn=3)
                model.quantize(cutoff=400, qnorm=True)
                model.save_model(str(path))
            elif kind.startswith("gensim"):
                model = Word2Vec(lines, **small) if kind == "gensim" else FastText(lines, bucket=50, **small)
                model.save(str(path))
            else:
                inner = content_of("fasttext-bin" if kind == "gzip" else "word2vec-binary")
                path.write_bytes(gzip.compress(inner) if kind == "gzip" else zipped(model=inner))
        return path.read_bytes()

    return content_of


@pytest.mark.slow
def test_the_original_tools_files(samples):
    expected = json.loads((samples / "expected.json").read_text("utf-8"))
    assert len(expected) >= 30
    for name, entry in expected.items():
        if entry["format"] in UNREAD:
            with pytest.raises(wv.FormatError, match=UNREAD[entry["format"]]):
                wv.load(samples / name)
            continue
        model = wv.load(samples / name, encoding=entry.get("encoding"))
        assert (len(model), model.dim, model.words[0], model.words[-1]) == tuple(
            entry[key] for key in ("word_count", "dim", "first_word", "last_word")
        )
        for word, start in (entry["vectors"] | entry.get("oov_vectors", {})).items():
            np.testing.assert_allclose(model[word][:4], start, atol=1e-5, err_msg=name)
        for text, start in entry.get("sentence_vectors", {}).items():
            np.testing.assert_allclose(model.embed(text)[:4], start, atol=1e-5, err_msg=name)
        for word in entry.get("invalid_utf8_words", ()):
            assert model.words[word["row"]].encode("utf-8", "surrogateescape").hex() == word["hex"]


@pytest.mark.parametrize("kind", [*OURS, "gensim"])
@pytest.mark.parametrize(
    "pack",
    [
        bytes,
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda data: zipped(README="Version 2.0", m=gzip.compress(data)),
    ],
    ids=["plain", "gzip", "bzip2", "xz", "zip"],
)
def test_the_content_decides_whatever_the_name(content_of, kind, pack, tmp_path):
    (tmp_path / "plain").write_bytes(content_of(kind))
    (tmp_path / "model.txt.xz").write_bytes(pack(content_of(kind)))
    plain = wv.load(tmp_path / "plain")
    packed = wv.load(tmp_path / "model.txt.xz")
    first = wv.load(tmp_path / "model.txt.xz", limit=5)
    assert (packed.words, first.words) == (plain.words, plain.words[:5])
    np.testing.assert_array_equal(packed.vectors, plain.vectors)
    np.testing.assert_array_equal(first.vectors, plain.vectors[:5])
    assert len(wv.load(tmp_path / "plain", limit=10**6)) == len(plain)


def test_a_limit_changes_no_vector(subword_model, tmp_path):
    whole = subword_model.using("sum", centre=True)
    whole.save(tmp_path / "model")
    words = [*whole.words[:4], "walks"]
    np.testing.assert_allclose(wv.load(tmp_path / "model", limit=4)[words], whole[words], atol=1e-6)


def test_one_of_several_models_in_a_zip_file_is_named_by_its_path(tmp_path):
    (path := tmp_path / "glove.zip").write_bytes(zipped(**{"50d.txt": "a 1 2\n", "deep/100d.txt": "b 1 2 3\n"}))
    assert wv.load(path / "deep" / "100d.txt").words == ["b"]
    for name, message in [("", r"holds 2 models. Name one, such as .*glove.zip/50d.txt"), ("x", "no member 'x'")]:
        with pytest.raises(wv.FormatError, match=message):
            wv.load(path / name)


def test_formats_that_are_not_read_are_named(tmp_path):
    sqlite3.connect(tmp_path / "Magnitude").execute("create table t (a)").connection.close()
    with tarfile.open(tmp_path / "tar archive.tgz", "w:gz") as archive:
        archive.add(tmp_path / "Magnitude")
    (tmp_path / "PyTorch").write_bytes(zipped(**{"archive/data.pkl": "", "archive/version": "3"}))
    (tmp_path / "Git LFS").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 12\n")
    (tmp_path / "web page").write_text("<!DOCTYPE html>\n<title>404</title>")
    (tmp_path / "sparse matrix").write_text("2 50000\n的 0:1.5 7:0.25\n了 3:2\n", "utf-8")
    np.random.default_rng(0).normal(size=99).tofile(tmp_path / "binary parameters")
    np.savetxt(tmp_path / "matrix without words", np.random.default_rng(0).normal(size=(20, 3)))
    (tmp_path / "list with a count").write_text("".join(f"w{i} {99 - i}\n" for i in range(20)))
    (tmp_path / "folder").mkdir()
    for path in tmp_path.iterdir():
        with pytest.raises(wv.FormatError, match=f" is .*{path.stem}"):
            wv.load(path)


def guarded_load(path):
    """The model or the error, within a cap on time and memory."""
    tracemalloc.start()
    began = time.process_time()
    try:
        model = wv.load(path)
        assert np.isfinite(model.vectors).all()
        model.embed("the cat walks")
        return model
    except wv.WordvaneError as error:
        return error
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 50e6
        assert time.process_time() - began < 10


PLACES = st.integers(0, 100) | st.integers(-100, -1) | st.integers(0, 10**6)
DAMAGE = st.binary(min_size=1, max_size=4) | st.sampled_from(
    [b"\xff\xff\xff\x7f", b"\xff" * 8, b"r\xff\xff\xff\x7f", b"99999"]
)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@given(changes=st.lists(st.tuples(PLACES, DAMAGE, st.integers(0, 4)), min_size=1, max_size=3))
def test_damage_ends_in_a_load_or_our_error(content_of, tmp_path_factory, kind, changes):
    content = bytearray(content_of(kind))
    path = tmp_path_factory.mktemp("damage") / "file"
    for place, data, removed in changes:
        place %= len(content)
        content[place : place + (removed or len(data))] = data
    path.write_bytes(content)
    assert isinstance(guarded_load(path), wv.Embeddings | wv.InputError)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@given(place=PLACES)
@example(place=-1)
def test_a_cut_off_file_is_refused_or_loads_right(content_of, tmp_path_factory, kind, place):
    content = content_of(kind)
    folder = tmp_path_factory.mktemp("cut")
    (folder / "whole").write_bytes(content)
    (folder / "cut").write_bytes(content[: place % len(content)])
    if isinstance(model := guarded_load(folder / "cut"), wv.Embeddings):
        whole = wv.load(folder / "whole")
        sure = len(model) - 1 if model.notes else len(model)  # a note says that the last number may be cut short
        assert len(model) == len(whole) or kind == "glove-text"  # which has no header to tell
        assert model.vectors[:sure].tolist() == whole.vectors[:sure].tolist()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "content",
    [
        b"3000000 300\nword " + bytes(1200),
        b"3000000 300\nword" + b" 1" * 300 + b"\n",
        b"\xba\x16\x4f\x2f"
        + struct.pack("<13id3i2q", 12, 300, *[1] * 7, 2**30, 3, 6, 1, 0, 1, 1, 0, 1, -1)
        + b"a"
        + bytes(999),
        b"\x80\x04\x8e" + struct.pack("<Q", 2**40),
        b"\x80\x02]r\xff\xff\xff\x7f",
    ],
    ids=["binary", "text", "fasttext", "pickled bytes", "pickle's memo"],
)
def test_a_header_that_promises_too_much(content, pack, tmp_path):
    (tmp_path / "file").write_bytes(pack(content))
    assert isinstance(guarded_load(tmp_path / "file"), wv.FormatError)
