"""Files that are written and flushed on other threads."""

import errno
import io
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import wordvane as wv
from wordvane._io import background, outputs
from wordvane._io.storage import container


@pytest.fixture
def model():
    vectors = np.random.default_rng(0).standard_normal((3_000, 20))
    return wv.Embeddings([f"词{row}" for row in range(3_000)], vectors).using(centre=True)


def refuse_to_start(_):
    raise RuntimeError("can't start new thread")


@pytest.mark.parametrize("format", ["wordvane", "fasttext-bin", "npy"])
def test_a_file_is_the_same_whichever_thread_writes_it(model, format, tmp_path, monkeypatch):
    wv.export(model, tmp_path / "plain", format)
    monkeypatch.setattr(background, "_MIN_BLOCK_BYTES", 0)
    monkeypatch.setattr(container, "_COMPUTED_BLOCK_BYTES", 10_000)
    monkeypatch.setattr(container, "_THREAD_BLOCK_BYTES", 50_000)
    wv.export(model, tmp_path / "threads", format)
    monkeypatch.setattr(threading.Thread, "start", refuse_to_start)
    wv.export(model, tmp_path / "no_threads", format)
    assert len({(tmp_path / name).read_bytes() for name in ("plain", "threads", "no_threads")}) == 1
    np.testing.assert_array_equal(wv.load(tmp_path / "threads").vectors, model.vectors)


def test_an_error_in_writing_a_large_block_is_raised():
    class FullDisk(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        background.write_blocks(FullDisk(), [np.zeros(1 << 20)])


def test_an_early_flush_that_fails_keeps_the_old_file_although_the_last_would_succeed(tmp_path, monkeypatch):
    has_failed = threading.Event()

    def fail_once(_):
        if not has_failed.is_set():
            has_failed.set()
            raise OSError(errno.EIO, "Input/output error")

    def write():
        with outputs.replacing(path) as draft:
            draft.write_text("new")
            assert has_failed.wait(60)

    monkeypatch.setattr(os, "fsync", fail_once)
    monkeypatch.setattr(outputs, "_FLUSH_BYTES", 1)
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(wv.OutputError, match="Input/output error"):
        write()
    assert path.read_text() == "old"
    assert os.listdir(tmp_path) == ["file"]


@pytest.mark.slow
def test_a_model_is_saved_while_python_exits(tmp_path):
    program = "import atexit, numpy, wordvane as wv; model = wv.Embeddings(range(9_000), numpy.ones((9_000, 99)))"
    subprocess.run(
        [sys.executable, "-c", f"{program}; atexit.register(model.save, 'last.wv')"], cwd=tmp_path, check=True
    )
    assert len(wv.load(tmp_path / "last.wv")) == 9_000
