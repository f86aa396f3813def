import contextlib
import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

import wordvane as wv
from wordvane._io import storage


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("native") / "model.wv"
    model.save(path)
    return path


@pytest.mark.parametrize("settings", [{"vectors": "mean"}, {"loss": "hierarchical", "centre": False}])
def test_everything_survives_a_round_trip(settings, tmp_path):
    corpus = wv.Corpus.read(
        ["Word 词向量 and words"] * 9, tokenizer=wv.Tokenizer(keep_case=True, user_words=["词向量"])
    )
    model = wv.train(corpus, wv.SkipGram(dim=5, epochs=2, **settings), threads=1)
    model.save(tmp_path / "a")
    loaded = wv.load(tmp_path / "a")
    assert (loaded.words, loaded.tokenizer, loaded.training) == (model.words, model.tokenizer, model.training)
    np.testing.assert_array_equal(loaded.vectors, model.vectors)
    np.testing.assert_array_equal(loaded.counts, model.counts)
    assert loaded.predict_context("Word") == model.predict_context("Word")
    loaded.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize(
    "words", [["new york", "", "\n", "\0", "\udcc3", "\udca9", "é", "\ud83d\ude00", 7, "7", -(2**70)], [""]]
)
def test_any_key_can_be_saved(words, tmp_path):
    wv.Embeddings(words, np.ones((len(words), 2))).save(tmp_path / "m")
    assert wv.load(tmp_path / "m").words == words


def test_the_layout_is_as_documented(tmp_path):
    """Written without our writer: files of format version 1 must keep opening."""
    metadata = {
        "kind": "embeddings",
        "version": 1,
        "tokenizer": {"kind": "words"},
        "training": None,
        "use": "mean",
        "centre": False,
    }
    arrays = {
        "words": np.frombuffer(b"caf\xc3\xa9\xff\xfe42", np.uint8),
        "inputs": np.eye(2, dtype="f4"),
        "outputs": np.ones((2, 2), "f4"),
    }
    save_file(arrays, tmp_path / "m", {"wordvane": json.dumps(metadata)})
    model = wv.load(tmp_path / "m")
    assert model.words == ["café", 42]
    assert model["CAFÉ"].tolist() == [1, 0.5]


def test_a_file_that_version_1_wrote_opens_whole():
    model = wv.load(Path(__file__).parent / "stored" / "version-1.wv")
    assert model.words == ["the", "sat", "on", "cat", "mat", "a", "dog", "log", "房间"]
    assert model.counts.tolist() == [60, 40, 40, 20, 20, 20, 20, 20, 20]
    np.testing.assert_allclose(model["Cat"], [-0.0503082, -0.0219663, 0.0482289, -0.4220664], atol=1e-6)
    np.testing.assert_allclose(model["cats"], [-0.0398368, 0.0317884, -0.0363320, -0.1092140], atol=1e-6)
    np.testing.assert_allclose(model.output_vectors[0], [0.2822449, 0.5610689, -1.3898466, -0.4411096], atol=1e-6)
    assert [pair.context for pair in model.training_pairs("cat sat")] == ["sat", "cat"]


def test_a_file_that_version_2_wrote_opens_whole():
    model = wv.load(Path(__file__).parent / "stored" / "version-2.wv")
    assert model.words == ["the", "on", "a", "york", "york_房间", "cat_sat", "mat_in_new", "dog_sat", "log_in_new"]
    assert model.counts.tolist() == [40, 40, 40, 20, 20, 20, 20, 20, 20]
    assert model.tokenize("The cat sat") == ["the", "cat_sat"]
    np.testing.assert_allclose(model["cat sat"], [-0.4998503, 0.5375403, 1.5847188, -0.0903626], atol=1e-6)
    np.testing.assert_allclose(model["cats"], [-0.3105375, 0.3039369, 0.7352636, -0.0908515], atol=1e-6)
    np.testing.assert_allclose(model.output_vectors[0], [-0.3810881, 2.0426693, -1.5813583, -0.3087543], atol=1e-6)


def test_it_is_a_safetensors_file(saved, model):
    np.testing.assert_array_equal(load_file(saved)["inputs"], model.input_vectors)


def test_a_loaded_model_can_be_saved_over_its_own_file(model, tmp_path):
    model.save(tmp_path / "m")
    loaded = wv.load(tmp_path / "m")
    loaded.using("output").save(tmp_path / "m")
    np.testing.assert_array_equal(loaded.vectors, model.vectors)
    np.testing.assert_array_equal(wv.load(tmp_path / "m").vectors, model.using("output").vectors)


@pytest.mark.parametrize("size", [12, 300, 2000, -1])
def test_a_cut_off_file(saved, size, tmp_path):
    (tmp_path / "m").write_bytes(saved.read_bytes()[:size])
    with pytest.raises(wv.FormatError, match="cut off"):
        wv.load(tmp_path / "m")


@pytest.mark.slow
@given(st.integers(0, 1200), st.sampled_from(b'0 9"-[{xe\xff'))
def test_a_damaged_header_loads_or_is_our_error(saved, position, byte):
    content = bytearray(saved.read_bytes())
    path = saved.with_name("damaged")
    content[position] = byte
    path.unlink(missing_ok=True)
    path.write_bytes(content)
    with contextlib.suppress(wv.WordvaneError):
        model = wv.load(path)
        assert len(model.most_similar(model.words[0], 3)) == len(model.predict_context(model.words[0], 3)) == 3


def test_other_kinds_and_newer_versions(tmp_path):
    arrays = {"x": np.zeros(1, np.float32)}
    for write, message in [
        (lambda path: storage.save(path, replace(storage.kinds.EMBEDDINGS, version=99), {}, arrays), "newer.*Upgrade"),
        (lambda path: storage.save(path, storage.kinds.TAGGER, {}, arrays), "damaged"),
        (lambda path: storage.save(path, replace(storage.kinds.TAGGER, name="novel"), {}, arrays), "newer wordvane"),
        (lambda path: save_file(arrays, path), "another program"),
    ]:
        write(tmp_path / "m")
        with pytest.raises(wv.FormatError, match=message):
            wv.load(tmp_path / "m")


def test_permissions_are_the_usual_ones_or_those_of_the_replaced_file(animals, tmp_path):
    (tmp_path / "plain").touch()
    animals.save(tmp_path / "m")
    assert (tmp_path / "m").stat().st_mode == (tmp_path / "plain").stat().st_mode
    (tmp_path / "m").chmod(0o640)
    (tmp_path / "link").symlink_to("m")
    animals.save(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "m").stat().st_mode & 0o777 == 0o640


def test_places_that_cannot_be_written(animals, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "no" / "m", tmp_path / "pipe", f"{tmp_path}/new/", tmp_path / ("x" * 300)):
        with pytest.raises(wv.OutputError, match="Cannot write"):
            animals.save(path)
    assert [path.name for path in tmp_path.iterdir()] == ["pipe"]
