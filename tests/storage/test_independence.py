"""A loaded model does not need its file."""

import multiprocessing
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from stored_files import STORED, answers, load, models_in

import wordvane as wv
from wordvane._io.storage import files


def is_mapped(path):
    if not os.path.exists("/proc/self/maps"):
        pytest.skip("needs /proc")
    return str(path) in Path("/proc/self/maps").read_text()


@pytest.mark.parametrize("original", models_in(STORED / "43a84ce"), ids=lambda path: path.name)
@pytest.mark.slow
def test_no_kind_keeps_its_file_mapped(original, tmp_path):
    pytest.importorskip("torch")
    path = shutil.copy(original, tmp_path / original.name)
    loaded = load(path)
    assert not is_mapped(path)
    path.write_bytes(b"")
    loaded.save(path)
    load(original).save(tmp_path / "again")
    assert path.read_bytes() == (tmp_path / "again").read_bytes()


@pytest.mark.parametrize("limit", [5, 999])
def test_a_limited_model_does_not_keep_its_file_mapped(limit, tmp_path):
    path = shutil.copy(STORED / "43a84ce" / "fasttext.wv", tmp_path / "model")
    whole = wv.load(path)
    limited = wv.load(path, limit=limit)
    assert not is_mapped(path)
    assert np.array_equal(limited[["bank", "rivers"]], whole[["bank", "rivers"]])


def test_a_file_too_large_for_memory_is_mapped_from_a_copy(model, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_SMALL_FILE_BYTES", 0)
    monkeypatch.setattr(files, "usable_memory", lambda: 1_000)
    model.save(path := tmp_path / "model")
    loaded = wv.load(path)
    assert not is_mapped(path)
    assert is_mapped("(deleted)")
    path.write_bytes(bytes(path.stat().st_size))
    assert np.array_equal(loaded.vectors, model.vectors)


@pytest.mark.parametrize("name", ["skipgram.wv", "text.counts", "text.senses", "text.atoms", "names.tagger"])
def test_mmap_maps_the_file(name, tmp_path):
    path = shutil.copy(STORED / "43a84ce" / name, tmp_path / name)
    loaded = load(path, mmap=True)
    assert is_mapped(path)
    assert loaded.summary() == load(path).summary()
    assert answers(path, mmap=True) == answers(path)


def test_what_cannot_be_mapped_is_read_and_says_so(animals, tmp_path):
    wv.export(animals, tmp_path / "vectors.txt", "word2vec-text")
    loaded = wv.load(tmp_path / "vectors.txt", mmap=True)
    assert loaded.words == animals.words
    assert "read into memory" in loaded.notes[0]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.slow
def test_forked_processes_read_spilled_counts_rightly():
    ids = np.random.default_rng(0).zipf(1.3, (20_000, 20)) % 3_000
    counts = wv.Cooccurrence.count(ids, memory="1MB")
    expected = {word: counts.row(word) for word in counts.words[:200]}

    def check():
        same = (np.array_equal(counts.row(word), row) for _ in range(50) for word, row in expected.items())
        os._exit(not all(same))

    children = [multiprocessing.get_context("fork").Process(target=check, daemon=True) for _ in range(4)]
    for child in children:
        child.start()
    for child in children:
        child.join(60)
    assert [child.exitcode for child in children] == [0] * 4
