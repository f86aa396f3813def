import json
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from bit_flips import flipped, outcomes
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from stored_files import STORED, interrupted_run, lines, load, models_in, write_all

import wordvane as wv
from wordvane._io import storage

RELEASED = STORED / "43a84ce"
NAMES = sorted(path.name for path in RELEASED.iterdir() if path.suffix != ".json")


@pytest.fixture(scope="module")
def current(tmp_path_factory):
    pytest.importorskip("torch")
    folder = tmp_path_factory.mktemp("current")
    write_all(folder)
    return folder


def some_flips(path, number):
    content = path.read_bytes()
    return [flipped(content, bit) for bit in np.random.default_rng(0).choice(8 * len(content), number)]


def rewritten(path, target, change):
    """A copy that another program has changed. `change` gets the metadata and the arrays."""
    with safe_open(path, "np") as file:
        texts = file.metadata()
    metadata = json.loads(texts["wordvane"])
    arrays = load_file(path)
    change(metadata, arrays)
    save_file(arrays, target, texts | {"wordvane": json.dumps(metadata, sort_keys=True)})
    return target


def test_a_method_and_a_setting_that_storage_does_not_know_are_stored_and_opened(model, tmp_path):
    record = replace(model.training, method="novel", settings=model.training.settings | {"sharpness": 0.5})
    wv.Embeddings.from_data(model.data._replace(training=record)).save(tmp_path / "model")
    assert wv.load(tmp_path / "model").training == record


@pytest.mark.slow
def test_every_kind_is_tried(current):
    assert {storage.kind_of(current / name) for name in NAMES} == set(storage.kinds.KINDS)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.slow
def test_a_changed_bit_is_refused(current, name, tmp_path):
    assert outcomes(current / name, some_flips(current / name, 150), tmp_path) == {"refused": 150}


@pytest.mark.parametrize("options", [{}, {"mmap": True}, {"limit": 12}], ids=str)
@pytest.mark.slow
def test_a_change_to_any_byte_is_refused_however_the_file_is_loaded(current, options, tmp_path):
    content = (current / "given.wv").read_bytes()
    changed = [flipped(content, 8 * byte + byte % 8) for byte in range(len(content))]
    assert outcomes(current / "given.wv", changed, tmp_path, **options) == {"refused": len(content)}


def test_a_large_table_is_covered_to_its_end(tmp_path):
    wv.Embeddings(range(3_000), np.ones((3_000, 100))).save(tmp_path / "whole")
    content = (tmp_path / "whole").read_bytes()
    for byte in range(1_000, len(content), 100_003):
        (tmp_path / "changed").write_bytes(flipped(content, 8 * byte))
        with pytest.raises(wv.FormatError, match="changed is damaged: its data does not match its checksum"):
            wv.load(tmp_path / "changed")


@pytest.mark.slow
def test_the_checksums_cover_the_content_and_cannot_be_dropped(current, tmp_path):
    model = current / "skipgram.wv"
    same = rewritten(model, tmp_path / "same", lambda *_: None)
    assert np.array_equal(wv.load(same).vectors, wv.load(model).vectors)

    def swap(_, arrays):
        arrays["inputs"], arrays["outputs"] = arrays["outputs"], arrays["inputs"]

    with pytest.raises(wv.FormatError, match="data does not match"):
        wv.load(rewritten(model, tmp_path / "swapped", swap))
    with pytest.raises(wv.FormatError, match="metadata does not match"):
        wv.load(rewritten(model, tmp_path / "older", lambda metadata, _: metadata.update(version=3)))
    with safe_open(model, "np") as file:
        save_file(load_file(model), tmp_path / "bare", {"wordvane": file.metadata()["wordvane"]})
    with pytest.raises(wv.FormatError, match="checksum is missing"):
        wv.load(tmp_path / "bare")


@pytest.mark.parametrize("path", models_in(RELEASED), ids=lambda path: path.name)
@pytest.mark.slow
def test_a_file_without_checksums_never_crashes(path, tmp_path):
    pytest.importorskip("torch")
    found = outcomes(path, some_flips(path, 150), tmp_path)
    assert found.keys() <= {"refused", "the same", "another answer"}


@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("skipgram.wv", "inputs"),
        ("skipgram.wv", "outputs"),
        ("fasttext.wv", "rows"),
        ("svd.wv", "inputs"),
        ("given.wv", "inputs"),
        ("int8.wv", "inputs_scales"),
        ("names.tagger", "hidden.weight"),
        ("text.senses", "vectors"),
        ("text.atoms", "atoms"),
        ("text.runs", "vectors"),
        ("text.transformer", "network.embedding.weight"),
    ],
)
@pytest.mark.parametrize("value", [np.nan, -np.inf, 3e37])
def test_a_wild_number_in_a_file_without_checksums_is_refused(name, array, value, tmp_path):
    changed = rewritten(RELEASED / name, tmp_path / name, lambda _, arrays: arrays[array].put(1, value))
    with pytest.raises(wv.FormatError, match=f"its array '{array}' holds"):
        load(changed)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("skipgram.wv", lambda _, arrays: arrays["inputs"].put(5, 2.5 * 2**8)),
        ("skipgram.wv", lambda _, arrays: arrays["counts"].put(5, 2**20)),
        ("skipgram.wv", lambda _, arrays: arrays.update(countz=arrays.pop("counts"))),
        ("skipgram.wv", lambda metadata, _: metadata["training"]["settings"].pop("direction")),
        ("skipgram.wv", lambda metadata, _: metadata["training"]["settings"].update(window=-8)),
        ("skipgram.wv", lambda metadata, _: metadata["training"]["corpus"].pop("tokens")),
        ("skipgram.wv", lambda metadata, _: metadata["training"].update(method="skipgrbm")),
        ("fasttext.wv", lambda metadata, _: metadata.update(subwordz=metadata.pop("subwords"))),
        ("text.counts", lambda _, arrays: arrays["values"].put(5, 2 * arrays["values"][5])),
        ("text.counts", lambda _, arrays: arrays["columns"].put(5, arrays["columns"][5] ^ 1)),
        ("text.atoms", lambda metadata, _: metadata.update(per_word=2_000_000_000)),
        ("text.runs", lambda metadata, _: metadata["training"].pop("draws")),
    ],
)
def test_what_no_release_wrote_is_refused(name, change, tmp_path):
    with pytest.raises(wv.FormatError, match="is damaged"):
        load(rewritten(RELEASED / name, tmp_path / name, change))


@pytest.mark.parametrize(
    "vectors", [np.full((13, 4), 1e25), np.diag([1e12, 1, 1, 1]).repeat([1, 4, 4, 4], axis=0), np.zeros((13, 4))]
)
def test_a_user_s_odd_vectors_without_checksums_still_open(vectors, tmp_path):
    vectors = vectors.astype(np.float32)
    path = rewritten(RELEASED / "given.wv", tmp_path / "odd", lambda _, arrays: arrays.update(inputs=vectors))
    assert np.array_equal(wv.load(path).vectors, vectors)


@pytest.mark.parametrize(("value", "opens"), [(5e6, True), (2.5 * 2**32, False)])
def test_one_large_number_among_a_user_s_many_may_be_meant(value, opens, tmp_path):
    vectors = np.random.default_rng(0).random((13, 100), np.float32)
    vectors[3, 3] = value
    path = rewritten(RELEASED / "given.wv", tmp_path / "odd", lambda _, arrays: arrays.update(inputs=vectors))
    with nullcontext() if opens else pytest.raises(wv.FormatError, match="far beyond"):
        assert wv.load(path).vectors[3, 3] == value


@pytest.mark.parametrize("change", [{"rounds": 999}, {"done": 7}, {"losses": [1.0] * 99}, {"rounds": -1}], ids=str)
@pytest.mark.slow
def test_a_checkpoint_whose_progress_makes_no_sense_is_refused(change, tmp_path):
    interrupted_run(tmp_path / "run")
    metadata, arrays = storage.load(tmp_path / "run", storage.kinds.CHECKPOINT)
    metadata["state"] = {"rounds": 0, "done": 0, "examples": 0, "losses": [], "begun": []} | change
    storage.save(tmp_path / "run", storage.kinds.CHECKPOINT, metadata, arrays)
    with pytest.raises(wv.FormatError, match="Delete it to start the run again"):
        wv.train(lines(), wv.SkipGram(dim=4, epochs=30), threads=1, checkpoint=tmp_path / "run", resume=True)
