import errno
import os
import signal
import subprocess
import time
from itertools import islice

import numpy as np
import pytest
from command import COMMAND, run
from planted import purity, topic_lines

import wordvane as wv
from wordvane._io import storage
from wordvane.training.core.schedule import Schedule
from wordvane.training.word2vec import lockstep

METHODS = {
    "skipgram": wv.SkipGram(dim=20, epochs=12),
    "hierarchical": wv.CBOW(dim=20, epochs=12, loss="hierarchical"),
    "fasttext": wv.FastText(dim=20, epochs=12),
    "glove": wv.GloVe(dim=20, epochs=100),
}

pytestmark = pytest.mark.slow


class StopError(Exception):
    pass


@pytest.fixture(autouse=True)
def short_advances(monkeypatch):
    """The engines pause after every few rounds, so that a run is stopped at the same place however busy the machine."""
    rounds = Schedule.rounds
    monkeypatch.setattr(Schedule, "rounds", lambda *arguments: islice(rounds(*arguments), 8))
    monkeypatch.setattr(lockstep, "_MIN_ROUNDS", 20)


@pytest.fixture(scope="module")
def corpus():
    return wv.Corpus.read(topic_lines(400, 100_000))


def stop_at(share):
    def watch(progress):
        if progress.stage == "training" and progress.tokens >= share * progress.total:
            raise StopError

    return watch


def interrupt(corpus, method, path, share=0.3, **how):
    with pytest.raises(StopError):
        wv.train(corpus, method, checkpoint=path, checkpoint_every=0, resume=True, progress=stop_at(share), **how)


@pytest.mark.parametrize("how", [{"deterministic": True}, {"threads": 1}], ids=["deterministic", "one thread"])
@pytest.mark.parametrize("name", METHODS)
def test_a_run_that_was_stopped_twice_ends_with_the_same_bytes(corpus, name, how, tmp_path):
    path, seen = tmp_path / "run", []
    for share in (0.2, 0.5):
        interrupt(corpus, METHODS[name], path, share, **how)
    wv.train(corpus, METHODS[name], checkpoint=path, resume=True, progress=seen.append, **how).save(tmp_path / "a")
    wv.train(corpus, METHODS[name], **how).save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    first = next(one for one in seen if one.stage == "training")
    assert first.tokens >= 0.4 * first.total


@pytest.mark.usefixtures("threads_in_turn")
def test_lock_free_threads_go_on_with_another_number(corpus, tmp_path):
    interrupt(corpus, METHODS["fasttext"], tmp_path / "run", threads=4)
    model = wv.train(corpus, METHODS["fasttext"], checkpoint=tmp_path / "run", resume=True, threads=2)
    assert model.training.examples == wv.train(corpus, METHODS["fasttext"]).training.examples
    assert len(model.training.losses) == 12
    assert purity(model) > 0.95


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"method": wv.SkipGram(dim=24, epochs=12)}, "dim is 24 now, and was 20"),
        ({"method": wv.CBOW(dim=20, epochs=12)}, "method is cbow now, and was skipgram"),
        ({"seed": 2}, "seed is 2 now, and was 1"),
        ({"deterministic": True}, "deterministic is on now, and was off"),
        ({"source": topic_lines(400, 100_000, seed=1)}, "the corpus is 100,000 tokens of 400 words .* now, and was"),
    ],
)
def test_another_run_is_refused_with_the_difference(corpus, change, message, tmp_path):
    interrupt(corpus, METHODS["skipgram"], path := tmp_path / "run")
    before = path.read_bytes()
    with pytest.raises(wv.SettingsError, match=message):
        wv.train(**{"source": corpus, "method": METHODS["skipgram"]} | change, checkpoint=path, resume=True)
    with pytest.raises(wv.OutputError, match="`resume"):
        wv.train(corpus, METHODS["skipgram"], checkpoint=path)
    assert path.read_bytes() == before


def test_a_file_that_is_no_whole_checkpoint_is_refused_and_kept(corpus, model, tmp_path):
    interrupt(corpus, METHODS["skipgram"], path := tmp_path / "run")
    with pytest.raises(wv.FormatError, match="`resume=True`"):
        wv.load(path)
    os.truncate(path, path.stat().st_size - 1)
    model.save(tmp_path / "model")
    for name, message in (("run", "cut off"), ("model", "not 'checkpoint'")):
        with pytest.raises(wv.FormatError, match=message):
            wv.train(corpus, METHODS["skipgram"], checkpoint=tmp_path / name, resume=True)
    assert wv.load(tmp_path / "model").words == model.words


def test_a_full_disk_costs_neither_the_run_nor_the_last_checkpoint(corpus, tmp_path, monkeypatch):
    interrupt(corpus, METHODS["skipgram"], path := tmp_path / "run", deterministic=True)
    before, whole = path.read_bytes(), wv.train(corpus, METHODS["skipgram"], deterministic=True)

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.warns(UserWarning, match="checkpoint was skipped.*No space"):
        model = wv.train(
            corpus, METHODS["skipgram"], deterministic=True, checkpoint=path, checkpoint_every=0, resume=True
        )
    assert np.array_equal(model.vectors, whole.vectors)
    assert (path.read_bytes(), os.listdir(tmp_path)) == (before, ["run"])


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"resume": True}, "need a checkpoint"),
        ({"checkpoint": "x", "checkpoint_every": -1}, "checkpoint_every must be"),
        ({"checkpoint": "x", "method": wv.SVD()}, "has no checkpoints"),
        ({"deterministic": "no"}, "deterministic must be"),
        ({"deterministic": True, "cluster": "127.0.0.1:1"}, "cannot be deterministic"),
    ],
)
def test_what_makes_no_sense(corpus, how, message):
    with pytest.raises(wv.SettingsError, match=message):
        wv.train(corpus, **how)


def test_the_command_goes_on_after_any_signal(tmp_path):
    (text := tmp_path / "text.txt").write_text("\n".join(topic_lines(2_000, 300_000)))
    flags, output = ["--epochs", "150", "--sample", "0", "--dim", "32", "--deterministic"], tmp_path / "model.wv"
    run("train", text, "-o", tmp_path / "whole.wv", *flags, "--threads", "1")
    command, checkpoint, done = ["train", text, "-o", output, *flags], tmp_path / "model.wv.checkpoint", 0

    def progress():
        return storage.load(checkpoint, storage.kinds.CHECKPOINT)[0]["state"]["done"] if checkpoint.exists() else 0

    for stop in (signal.SIGKILL, signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
        with subprocess.Popen(
            [*COMMAND, *command, "--resume", "--checkpoint-every", "0"], stderr=subprocess.PIPE
        ) as process:
            while progress() == done and process.poll() is None:
                time.sleep(0.005)
            process.send_signal(stop)
            assert (b"--resume" in process.communicate()[1]) == (stop != signal.SIGKILL)
        done = progress()
        assert not output.exists()
    assert "unfinished run" in run(*command, fails=True)[1]
    assert "window is 3 now" in run(*command, "--resume", "--window", "3", fails=True)[1]
    kept = checkpoint.read_bytes()
    assert "Going on from" in run(*command, "--resume", "--threads", "3")[1]
    assert output.read_bytes() == (tmp_path / "whole.wv").read_bytes()
    assert sorted(os.listdir(tmp_path)) == ["model.wv", "text.txt", "whole.wv"]
    checkpoint.write_bytes(kept)
    output.unlink()
    (tmp_path / "whole.wv").unlink()
    run(*command, "--force", "--column", "absent", fails=True)
    assert checkpoint.read_bytes() == kept
    assert "discards" in run("train", tmp_path, "-o", output, "--epochs", "1", "--force")[1]  # which is no text of it
    assert not checkpoint.exists()
