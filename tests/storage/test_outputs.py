"""Runs that share an output, and runs that are stopped."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from command import COMMAND
from planted import topic_lines

import wordvane as wv
from wordvane._io.outputs import protect
from wordvane.cli.shared.checkpoints import own_checkpoint

TEXT = "\n".join(topic_lines(40, 5_000))
WRITER = """
import sys
from wordvane._io.outputs import replacing
with replacing(sys.argv[1]) as draft:
    draft.write_text("slow")
    print(flush=True)
    input()
"""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def while_it_reads(arguments, meanwhile, launcher=()):
    """Run a command whose corpus is a pipe, and call `meanwhile` once it has checked its output and opened that."""
    os.mkfifo("pipe")
    with subprocess.Popen([*launcher, *COMMAND, *arguments.split()], stderr=subprocess.PIPE, text=True) as process:
        with open("pipe", "w") as pipe:
            meanwhile(process)
            pipe.write(TEXT)
        errors = process.communicate()[1]
    os.unlink("pipe")
    assert "Traceback" not in errors
    return process.returncode, errors


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "name", "spare", "load"),
    [
        ("train pipe --dim 7", "model.wv", "model-2.wv", wv.load),
        ("train pipe --dim 7", "vectors.txt.gz", "vectors-2.txt.gz", wv.load),
        ("train pipe --dim 7", "lr0.05.wv", "lr0.05-2.wv", wv.load),
        ("cooccur count pipe", "counts", "counts-2", wv.Cooccurrence.load),
    ],
)
def test_of_two_runs_with_one_output_both_are_kept(command, name, spare, load, animals):
    status, errors = while_it_reads(f"{command} -o {name}", lambda _: wv.export(animals, name, "wordvane"))
    assert (status, spare in errors, "--resume" in errors) == (1, True, False)
    assert set(os.listdir()) == {name, spare}
    assert wv.load(name).words == animals.words
    assert len(load(spare).words) == 40


@pytest.mark.slow
def test_force_replaces_what_appeared_meanwhile(animals):
    assert while_it_reads("train pipe --dim 7 -o model.wv --force", lambda _: animals.save("model.wv"))[0] == 0
    assert (os.listdir(), wv.load("model.wv").dim) == (["model.wv"], 7)


@pytest.mark.slow
@pytest.mark.parametrize("was_there", [False, True])
def test_two_projector_folders_are_kept_apart(animals, was_there, tmp_path):
    if was_there:
        os.mkdir("board")
    while_it_reads("train pipe -o board --format projector", lambda _: wv.export(animals, "board", "projector"))
    rows = [len((tmp_path / name / "vectors.tsv").read_text().splitlines()) for name in ("board", "board-2")]
    assert rows == [3, 40]
    assert sorted(os.listdir("board")) == sorted(os.listdir("board-2"))


def test_a_third_run_gets_a_third_name(animals):
    for name in ("model.wv", "model-2.wv"):
        animals.save(name)
    protect("model.wv")
    with pytest.raises(wv.OutputError, match=r"model-3\.wv"):
        animals.save("model.wv")
    animals.save("model.wv")  # in Python, saving replaces
    assert sorted(os.listdir()) == ["model-2.wv", "model-3.wv", "model.wv"]


@pytest.mark.slow
def test_a_finished_transformer_leaves_no_checkpoint_if_its_output_was_taken(animals):
    pytest.importorskip("torch")
    command = "contextual train pipe -o x.wvt --dim 8 --layers 1 --window 8 --epochs 1 --threads 1"
    assert while_it_reads(command, lambda _: animals.save("x.wvt"))[0] == 1
    assert set(os.listdir()) == {"x.wvt", "x-2.wvt"}


def test_two_runs_with_one_output_keep_their_checkpoints_apart(capsys):
    def stopped_beside_another():
        with own_checkpoint("m.wv", resume=False) as first:
            with own_checkpoint("m.wv", resume=False) as second:
                first.write_text("first")
                second.write_text("second")
            assert not second.exists()
            with own_checkpoint("m.wv", resume=False) as third:
                third.write_text("third")
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        stopped_beside_another()
    assert "in m-2.wv.checkpoint. To go on, give the same command with -o m-2.wv --resume" in capsys.readouterr().err
    with own_checkpoint("m.wv", resume=False) as late:  # it had checked the name before the others were stopped
        assert late.name == "m-3.wv.checkpoint"
    assert {name: Path(name).read_text() for name in os.listdir()} == {
        "m.wv.checkpoint": "first",
        "m-2.wv.checkpoint": "third",
    }


def slow_writer():
    process = subprocess.Popen(
        [sys.executable, "-c", WRITER, "model.wv"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    process.stdout.readline()
    return process


@pytest.mark.slow
def test_a_killed_run_s_draft_is_removed_by_the_next(animals):
    with slow_writer() as process:
        process.kill()
    assert [name for name in os.listdir() if name.endswith(".part")]
    animals.save("model.wv")
    assert os.listdir() == ["model.wv"]


@pytest.mark.slow
def test_a_living_run_s_draft_is_left_alone(animals, tmp_path):
    with slow_writer() as process:
        animals.save("model.wv")
        process.communicate(b"\n")
    assert (process.returncode, os.listdir(), (tmp_path / "model.wv").read_text()) == (0, ["model.wv"], "slow")


@pytest.mark.slow
def test_many_writers_of_one_file_do_not_trip_each_other(animals):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(animals.save, ["model.wv"] * 400))
    assert (os.listdir(), wv.load("model.wv").words) == (["model.wv"], animals.words)


def test_a_file_system_without_locks_can_be_written(animals, monkeypatch):
    def no_locks(*_):
        raise OSError(38, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", no_locks)
    with own_checkpoint("model.wv", resume=False):
        assert os.listdir() == []  # a lock that a killed run left there could never be removed
        animals.save("model.wv")
    assert os.listdir() == ["model.wv"]


@pytest.mark.slow
def test_under_nohup_a_hang_up_does_not_stop_the_run():
    status, _ = while_it_reads("train pipe -o model.wv", lambda run: run.send_signal(signal.SIGHUP), ["nohup"])
    assert (status, len(wv.load("model.wv"))) == (0, 40)
