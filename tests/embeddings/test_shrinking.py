import numpy as np
import pytest
from planted import purity, topic_lines

import wordvane as wv


@pytest.fixture(scope="module")
def wide():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(2_000, 300)) * 10.0 ** random.integers(-3, 3, (2_000, 1))
    vectors[5] = 0
    return wv.Embeddings([f"word{i:04}" for i in range(2_000)], vectors)


@pytest.mark.parametrize(("precision", "error", "gain"), [("float16", 1e-3, 1.95), ("int8", 1 / 253, 3.8)])
def test_fewer_bytes_a_number(wide, precision, error, gain, tmp_path):
    small = wide.shrink(precision=precision)
    assert (abs(small.vectors - wide.vectors) <= error * abs(wide.vectors).max(axis=1, keepdims=True)).all()
    wide.save(tmp_path / "wide")
    small.save(tmp_path / "small")
    assert (tmp_path / "wide").stat().st_size >= gain * (tmp_path / "small").stat().st_size
    np.testing.assert_array_equal(wv.load(tmp_path / "small").vectors, small.vectors)
    wv.load(tmp_path / "small").save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "small").read_bytes()


def test_fewer_dimensions_keep_the_cosines_of_a_flat_cloud():
    random = np.random.default_rng(0)
    flat = wv.Embeddings(range(50), (3 + random.normal(size=(50, 4))) @ random.normal(size=(4, 20)))
    small = flat.shrink(dim=4)
    np.testing.assert_allclose(small.vectors @ small.vectors.T, flat.vectors @ flat.vectors.T, rtol=1e-3)


def test_a_trained_model_keeps_its_answers_and_its_tokenizer(model):
    small = model.shrink(words=30, dim=5, precision="int8")
    assert (small.words, small.dim, small.counts.tolist()) == (model.words[:30], 5, model.counts[:30].tolist())
    assert purity(small) == 1
    assert small.words[0].upper() in small
    np.testing.assert_array_equal(model.shrink(words=30).vectors, model.vectors[:30])
    with pytest.raises(wv.SettingsError, match="shrunk"):
        small.keep_probability(small.words[0])


def test_ngrams_shrink_too(tmp_path):
    whole = wv.train(
        ["violin trumpet"] * 900 + topic_lines(40, 3_000), wv.FastText(dim=8, epochs=2, centre=True), threads=1
    )
    whole.shrink(precision="int8").save(tmp_path / "small")
    np.testing.assert_allclose(wv.load(tmp_path / "small")["violins"], whole["violins"], atol=0.01)
    two = whole.shrink(words=2)
    np.testing.assert_allclose(two["violins"], whole["violins"], atol=1e-6)
    assert len(two.data.tables.subwords.rows) == 2
    assert two.composed("t1w1") == whole.shrink(ngrams=False).composed("violins") == {}


@pytest.mark.parametrize("arguments", [{"dim": 4}, {"dim": 0}, {"words": 0}, {"precision": "int4"}])
def test_senseless_sizes(animals, arguments):
    with pytest.raises(wv.SettingsError, match=next(iter(arguments))):
        animals.shrink(**arguments)


def test_numbers_too_large_for_float16():
    with pytest.raises(wv.SettingsError, match="float16 cannot hold"):
        wv.Embeddings(["a"], [[1e6]]).shrink(precision="float16")
