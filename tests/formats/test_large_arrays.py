"""Arrays that are large enough to be read in parts, on threads."""

import gzip
import os
from dataclasses import replace

import numpy as np
import pytest

import wordvane as wv
from wordvane.embeddings.subwords import Subwords
from wordvane.formats.fresh_memory import filled_array
from wordvane.formats.stream import Stream

BUCKETS = 150_000


@pytest.mark.parametrize("shape", [(0, 3), (5, 3), (800_000, 3), (2, 1_200_000)])
def test_every_row_of_a_new_array_is_filled_once(shape):
    visits = []

    def fill(first_row, part):
        part[:] = np.arange(first_row, first_row + len(part))[:, None]
        visits.append(len(part))

    array = filled_array(shape, np.int32, fill)
    assert array.shape == shape
    assert sum(visits) == shape[0]
    assert (array == np.arange(shape[0])[:, None]).all()


def test_a_stream_goes_on_after_a_large_array_and_a_large_gap(tmp_path):
    numbers = np.arange(2_500_000, dtype="<i4")
    path = tmp_path / "file"
    path.write_bytes(b"abc" + numbers.tobytes() + b"de" + numbers.tobytes() + b"f")
    with path.open("rb") as file:
        stream = Stream("file", file, path.stat().st_size)
        stream.peek(1_000)
        assert stream.read(3) == b"abc"
        np.testing.assert_array_equal(stream.array("<i4", (500_000, 5), "it").ravel(), numbers)
        assert stream.read(2) == b"de"
        stream.skip(numbers.nbytes, "it")
        assert stream.read(2) == b"f"


def test_a_file_that_shrinks_while_it_is_read_is_cut_off(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(bytes(9_000_000))
    with path.open("rb") as file:
        stream = Stream("file", file, 9_000_000)
        os.truncate(path, 8_999_999)
        with pytest.raises(wv.FormatError, match="cut off"):
            stream.array(np.uint8, (9_000_000,), "its matrix")


def subword_model(used_buckets):
    random = np.random.default_rng(0)
    words = [f"w{number}" for number in range(9_000)]
    model = wv.Embeddings(words, random.standard_normal((len(words), 8)))
    rows = random.standard_normal((len(used_buckets), 8), np.float32)
    subwords = Subwords(3, 4, BUCKETS, used_buckets.astype(np.int32), np.arange(len(rows), dtype=np.int32), rows)
    return wv.Embeddings.from_data(model.data._replace(tables=replace(model.data.tables, subwords=subwords)))


@pytest.mark.parametrize("step", [1, 7])
@pytest.mark.parametrize("limit", [None, 10])
def test_a_large_bin_comes_back_with_every_bucket_in_its_place(tmp_path, step, limit):
    model = subword_model(np.arange(0, BUCKETS, step))
    wv.export(model, tmp_path / "model.bin", "fasttext-bin")
    loaded = wv.load(tmp_path / "model.bin", limit=limit)
    expected = np.zeros((BUCKETS, 8))
    expected[::step] = model.data.tables.subwords.rows
    np.testing.assert_array_equal(loaded.data.tables.subwords.rows, expected)
    np.testing.assert_allclose(loaded.vectors, model.vectors[:limit], atol=1e-5)


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("from_end", [4, 4 * 8 * 9_000 + 17 + 4], ids=["outputs", "n-grams"])
def test_an_infinite_number_in_a_row_that_no_word_uses_is_found(tmp_path, is_compressed, from_end):
    path = tmp_path / "model.bin"
    wv.export(subword_model(np.arange(5)), path, "fasttext-bin")
    data = bytearray(path.read_bytes())
    start = len(data) - from_end
    data[start : start + 4] = np.float32(np.inf).tobytes()
    path.write_bytes(gzip.compress(data, 1) if is_compressed else data)
    with pytest.raises(wv.FormatError, match="n-gram or output rows are NaN or infinite"):
        wv.load(path)


@pytest.mark.parametrize("rows", [10, 30_000])
def test_an_uncompressed_npz_is_read_whole_and_verified(rows, tmp_path):
    path = tmp_path / "vectors.npz"
    vectors = np.random.default_rng(0).standard_normal((rows, 50), np.float32)
    np.savez(path, words=np.arange(rows).astype(str), vectors=vectors)
    np.testing.assert_array_equal(wv.load(path).vectors, vectors)

    content = bytearray(path.read_bytes())
    content[content.index(vectors[-1].tobytes())] ^= 1
    path.write_bytes(content)
    with pytest.raises(wv.WordvaneError, match="damaged"):
        wv.load(path)


@pytest.mark.parametrize("format", ["fasttext-bin", "word2vec-binary"])
def test_words_far_longer_than_usual_are_all_read(format, tmp_path):
    words = [f"{row}{'长' * (row % 300)}" for row in range(700)]
    model = wv.Embeddings(words, np.random.default_rng(0).standard_normal((700, 3)))
    wv.export(model, tmp_path / "model.bin", format)
    for limit in (None, 1, 290):
        loaded = wv.load(tmp_path / "model.bin", limit=limit)
        assert loaded.words == words[:limit]
        np.testing.assert_array_equal(loaded.vectors, model.vectors[:limit])
