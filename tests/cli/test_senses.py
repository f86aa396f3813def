"""`wordvane senses` and `wordvane contextual`, as processes."""

import json
import os
import signal
import subprocess

import pytest
from command import COMMAND, run
from planted import ambiguous_lines

import wordvane as wv

pytestmark = pytest.mark.slow

RIVER = "t0w1 bank t0w2"
MONEY = "t1w1 bank t1w2"
TINY = ["--dim", "16", "--layers", "1", "--window", "16", "--batch", "16", "--threads", "1"]


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch, ambiguous_model):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text("\n".join(ambiguous_lines()))
    (tmp_path / "text.csv").write_text("text\nthe bank\n")
    ambiguous_model.save("plain.wv")


def as_json(*arguments):
    return json.loads(run(*arguments, "--json")[0])


def test_prototypes_are_trained_shown_picked_and_exported():
    assert as_json("senses", "train", "text.txt", "--vectors", "plain.wv", "-o", "found")["split"] == 1
    assert "exists already" in run("senses", "train", "text.txt", "-o", "found", fails=True)[1]
    assert run("senses", "show", "found")[0].split() == ["Word", "Senses", "bank", "2"]
    shown, advice = run("senses", "show", "found", "bank")
    assert ("[bank]" in shown, "--corpus" in advice) == (False, True)
    assert "only with --corpus" in run("senses", "show", "found", "bank", "--examples", "3", fails=True)[1]
    lost = run("senses", "show", "found", "bank", "--corpus", "text.csv", "-o", "text.csv", "--force", fails=True)[1]
    assert "also an input" in lost
    shown = run("senses", "show", "found", "bank", "--corpus", "text.txt", "-o", "senses.csv")[0]
    assert all(part in shown for part in ("#1", "#2", "%", "[bank]"))
    assert [pick["sense"]["number"] for pick in as_json("senses", "pick", "found", "bank", RIVER, MONEY)] == [1, 2]
    assert "one of 0, 5" in run("senses", "pick", "found", "bank", "bank bank", fails=True)[1]
    run("senses", "export", "found", "-o", "senses.txt")
    assert "bank#2" in wv.load("senses.txt")


def test_atoms_are_learnt_and_shown():
    run("senses", "atoms", "plain.wv", "-o", "found", "--atoms", "4", "--per-word", "2")
    (word,) = as_json("senses", "show", "found", "bank")
    assert [atom["neighbours"][0]["word"][:2] for atom in word["senses"]] == ["t0", "t1"]
    assert "not of atoms" in run("senses", "show", "found", "bank", "--corpus", "text.txt", fails=True)[1]
    assert ": t1w" in run("senses", "pick", "found", "bank", MONEY)[0]


def test_picking_and_help_import_neither_numba_nor_pytorch(prototypes):
    prototypes.save("found")
    for arguments in (["senses", "pick", "found", "bank", RIVER], ["contextual", "train", "--help"]):
        imports = run(*arguments, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})[1]
        assert [name for name in ("typer", "numba", "torch") if name in imports] == ["typer"]


def test_evaluate_shows_the_control(prototypes, tmp_path):
    prototypes.save("found")
    rows = [
        f"bank\t{topic}\tt{topic}w{n} bank t{topic}w{n + 1}"
        for topic in (0, 0, 1)
        for n in range(10 + 10 * (1 - topic))
    ]
    (tmp_path / "uses.tsv").write_text("\n".join(["word\tsense\tcontext", *rows]))
    header, induced, tagged = run("evaluate", "found", "uses.tsv")[0].splitlines()
    assert "Single vector" in header
    assert (induced.split()[1:4], tagged.split()[1:4]) == (
        ["adjusted-rand", "100.0", "0.0"],
        ["accuracy", "100.0", "66.7"],
    )
    assert "1, into 2 senses" in run("info", "found")[0]
    assert "only to an ordinary model" in run("evaluate", "found", "uses.tsv", "--match-case", fails=True)[1]
    assert "only to a Transformer" in run("evaluate", "found", "--layer", "1", fails=True)[1]


def test_a_transformer_is_stopped_and_resumed(tmp_path):
    pytest.importorskip("torch")
    arguments = ["contextual", "train", "text.txt", "-o", "model", "--epochs", "1", *TINY]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process:
        assert any("held-out loss" in line for line in process.stderr)
        process.send_signal(signal.SIGTERM)
        assert "--resume" in process.stderr.read()
    assert "Go on from it with --resume; or start again" in run(*arguments, fails=True)[1]
    stopped_run = (tmp_path / "model.checkpoint").read_bytes()
    assert "--force discards the unfinished run" in run(*arguments, "--force", "--epochs", "0.1")[1]
    assert "rules out --resume" in run(*arguments, "--force", "--no-checkpoint", "--resume", fails=True)[1]
    (tmp_path / "model").unlink()
    (tmp_path / "model.checkpoint").write_bytes(stopped_run)
    assert len(as_json(*arguments, "--resume")["history"]) == 10
    assert not (tmp_path / "model.checkpoint").exists()


def test_a_transformer_is_queried(transformer):
    transformer.save("model")
    cosines = as_json("contextual", "vector", "model", "bank", RIVER, "t0w3 bank t0w4", MONEY)["cosines"]
    assert cosines[0][1] > cosines[0][2]
    assert len(run("contextual", "attention", "model", RIVER, "--head", "2")[0].splitlines()) == 3
    lines = run("contextual", "nearest", "model", "bank", MONEY, "text.txt", "-k", "3")[0].splitlines()
    assert [("[bank]" in line, "t1" in line) for line in lines] == [(True, True)] * 3
    run("contextual", "export", "model", "-o", "matrix.wv")
    assert wv.load("matrix.wv")["bank"].tolist() == transformer.embeddings["bank"].tolist()


def test_a_model_that_cannot_be_had_is_a_clear_error():
    pytest.importorskip("transformers")
    offline = {**os.environ, "HF_HUB_OFFLINE": "1"}
    error = run("contextual", "vector", "nobody/no-such-model", "bank", RIVER, fails=True, env=offline)[1]
    assert error.startswith("Error: Cannot load the model 'nobody/no-such-model'")
