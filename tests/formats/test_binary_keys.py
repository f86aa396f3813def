import numpy as np
import pytest
from gensim.models import KeyedVectors

import wordvane as wv

# What follows the first space has every length modulo 4, so the wrong cut is aligned with the floats or is not.
SPACED = ["ice cream", "ice tea", "plan B", "type 12", "new york city", " ", "a  b", " x", "y ", "北京 大学", "(1, 2)"]


def binary_file(path, keys, vectors, line_end):
    records = (key + b" " + row.astype("<f4").tobytes() + line_end for key, row in zip(keys, vectors, strict=True))
    path.write_bytes(b"%d %d\n" % vectors.shape + b"".join(records))
    return path


def random_vectors(rows, dim, scale=0.1):
    return np.random.default_rng(0).normal(0, scale, (rows, dim)).astype(np.float32)


@pytest.mark.parametrize("line_end", [b"", b"\n"])
@pytest.mark.parametrize("dim", [3, 20])
@pytest.mark.parametrize("place", [0, 1, 30])
def test_a_key_with_spaces_is_read_whole(line_end, dim, place, tmp_path):
    vectors = random_vectors(31, dim)
    for spaced in SPACED:
        words = [f"word{i}" for i in range(30)]
        words.insert(place, spaced)
        path = binary_file(tmp_path / "file", map(str.encode, words), vectors, line_end)
        model = wv.load(path)
        assert model.words == words
        np.testing.assert_array_equal(model.vectors, vectors)
        assert wv.load(path, limit=place + 1).words == words[: place + 1]


@pytest.mark.slow
@pytest.mark.parametrize("every", [1, 997])
def test_keys_with_spaces_in_a_large_file_of_gensims(every, tmp_path):
    words = [f"word{i}" if i % every else f"('{i}', '{7 * i}')" for i in range(8_000)]
    theirs = KeyedVectors(100)
    theirs.add_vectors(words, random_vectors(len(words), 100))
    theirs.save_word2vec_format(tmp_path / "file.gz", binary=True)
    ours = wv.load(tmp_path / "file.gz")
    assert ours.words == words
    np.testing.assert_array_equal(ours.vectors, theirs.vectors)


@pytest.mark.parametrize("line_end", [b"", b"\n"])
@pytest.mark.parametrize(("dim", "scale", "prefix"), [(1, 1, b""), (2, 1e6, b""), (2, 1, b"\xb7\xbf"), (20, 1e20, b"")])
def test_numbers_that_spell_text_and_a_space_are_not_taken_for_a_key(line_end, dim, scale, prefix, tmp_path):
    keys = [prefix + b"%d" % i for i in range(10_000)]
    vectors = random_vectors(len(keys), dim, scale)
    assert any(row.tobytes()[:1].isalpha() and row.tobytes()[1:2] == b" " for row in vectors)
    model = wv.load(binary_file(tmp_path / "file", keys, vectors, line_end))
    assert [word.encode(errors="surrogateescape") for word in model.words] == keys
    np.testing.assert_array_equal(model.vectors, vectors)


def test_a_cut_that_no_space_mends_is_refused(tmp_path):
    path = binary_file(tmp_path / "file", [b"apple", b"ice \x01cream", b"pear"], random_vectors(3, 50), b"")
    with pytest.raises(wv.FormatError, match="after word 1, its vectors are not 50 numbers long"):
        wv.load(path)
