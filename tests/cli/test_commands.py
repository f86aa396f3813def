"""The command, as a process."""

import gzip
import json
import os
import pty
import resource
import signal
import subprocess
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
from command import COMMAND, files, run
from planted import purity

import wordvane as wv
from wordvane.cli.app import app

pytestmark = pytest.mark.slow

QUICK = ["--dim", "12", "--epochs", "4"]


def test_train_reports_on_standard_error():
    out, err = run("train", "corpus.txt", "-o", "new.wv", *QUICK)
    assert out == ""
    for expected in (
        "Epoch 4/4  loss",
        "tokens/s",
        "30,000 tokens in 3,000 lines from 1 file",
        "40 of 40 words",
        "Saved    new.wv",
    ):
        assert expected in err
    assert purity(wv.load("new.wv")) == 1


def test_train_passes_its_options_on(folder):
    (folder / "dict").write_text("词向量\n")
    settings = {
        "dim": 5,
        "window": 2,
        "epochs": 1,
        "min_count": 7,
        "lr": 0.01,
        "final_lr": 0.005,
        "direction": "forward",
        "negatives": 2,
        "noise_exponent": 0.5,
        "sample": 0.1,
        "sample_rule": "word2vec",
        "vectors": "mean",
    }
    options = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    flags = "--method cbow --fixed-window --no-centre --keep-case --simplify --segment"
    flags += " --user-dict dict --unit file --seed 9 --threads 1"
    out, err = run("train", "corpus.txt", "-o", "new.wv", "--json", "-q", *options, *flags.split())
    description = json.loads(out)
    assert err == ""
    assert description["training"]["settings"] == {
        **settings,
        "loss": "negative",
        "dynamic_window": False,
        "centre": False,
        "tied": False,
    }
    assert [description["training"][name] for name in ("method", "seed", "threads")] == ["cbow", 9, 1]
    assert description["training"]["corpus"]["units"] == 1
    assert description["tokenizer"] == {
        "kind": "words",
        "keep_case": True,
        "segment": True,
        "simplify": True,
        "user_words": ["词向量"],
        "stop_words": [],
        "aliases": [],
        "learn_words": True,
        "learnt_words": [],
        "language": "other",
        "rules": 2,
    }


def test_standard_input_gives_the_bytes_that_a_file_does(folder):
    run("train", "corpus.txt", "-o", "a", "--threads", "1", *QUICK)
    run("train", "-", "-o", "b", "--threads", "1", *QUICK, input=gzip.compress((folder / "corpus.txt").read_bytes()))
    assert (folder / "a").read_bytes() == (folder / "b").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("corpus.txt -o model.wv", "--force"),
        ("corpus.txt -o corpus.txt --force", "also an input"),
        (". -o ./model.wv --force", "also an input"),
        ("corpus.txt -o missing/new.wv", "no folder"),
        ("corpus.txt -o .", "folder"),
        ("corpus.txt -o -", "standard output"),
        ("missing.txt -o new.wv", "no file"),
        ("model.wv -o new.wv", "is a model or a file of vectors, and not text"),
        ("corpus.txt -o new.wv --epochs 0", "epochs"),
        ("corpus.txt -o new.wv --threads -1", "threads"),
        ("corpus.txt -o new.wv --dim many", "--dim"),
        ("corpus.txt -o new.wv --loss hierarchical --negatives 5", "applies only"),
        ("corpus.txt -o new.wv --min-count 99999", "No word reaches"),
        ("corpus.txt -o model.wv --force --lr 99", "diverged"),
    ],
)
def test_bad_training_runs_fail_early_and_lose_nothing(folder, arguments, message):
    before = files(folder)
    _, err = run("train", *arguments.split(), fails=True)
    assert message in err
    assert "Epoch" not in err
    assert files(folder) == before


def test_the_output_may_not_be_standard_input(folder):
    with (folder / "corpus.txt").open() as corpus:
        assert "also an input" in run("train", "-", "-o", "corpus.txt", "--force", stdin=corpus, fails=True)[1]


@pytest.mark.parametrize("form", ["wordvane", "word2vec-text"])
def test_a_disk_that_fills_up_keeps_the_old_file(folder, form):
    (folder / "old").write_text("precious")
    before = files(folder)
    _, err = run(
        "convert",
        "model.wv",
        "-o",
        "old",
        "--force",
        "--format",
        form,
        fails=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
    )
    assert "Cannot write old" in err
    assert files(folder) == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_everything_as_it_was_and_a_terminal_gets_a_bar(folder, stop):
    before = files(folder)
    terminal, other_end = pty.openpty()
    shown = b""
    arguments = ["train", "corpus.txt", "-o", "model.wv", "--force", "--epochs", "1000000"]
    with subprocess.Popen(
        [*COMMAND, *arguments],
        stderr=other_end,
        env={**os.environ, "TERM": "xterm", "COLUMNS": "100"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(other_end)
        try:
            while b" left" not in shown:
                shown += os.read(terminal, 4096)
            process.send_signal(stop)
            assert process.wait(60) == 128 + stop
        finally:
            process.kill()
            os.close(terminal)
    assert b"Training" in shown
    assert b"tokens/s" in shown
    assert files(folder) == before


def test_similar(folder, model):
    out, _ = run("similar", "model.wv", "T1W2", "-k", "2")
    assert out.split() == [
        "T1W2",
        *(
            cell
            for word, score in model.most_similar("t1w2", 2)
            for cell in (word, f"{score:.3f}", f"{model.counts[model.index(word)]}×")
        ),
    ]
    (pooled,) = json.loads(
        run(
            "similar", "model.wv", "t1w2", "t1w3", "--minus", "t0w0", "--metric", "dot", "--vectors", "output", "--json"
        )[0]
    )
    expected = model.using("output").most_similar(["t1w2", "t1w3"], minus="t0w0", metric="dot")
    assert [hit["word"] for hit in pooled["neighbours"]] == [word for word, _ in expected]
    (folder / "list").write_text("t0w1\r\nT2W1\r\nunicorn\r\n", "utf-16")
    out, err = run("similar", "model.wv", "t0w0", "t2w0", "--each", "--among", "list", "-k", "1", "--json")
    assert [answer["neighbours"][0]["word"] for answer in json.loads(out)] == ["t0w1", "t2w1"]
    assert "'unicorn'" in err


def test_an_unknown_word_and_a_cut_off_model(folder):
    assert "Did you mean 't1w" in run("similar", "model.wv", "t1ww2", fails=True)[1]
    (folder / "cut").write_bytes((folder / "model.wv").read_bytes()[:-5])
    assert "cut off" in run("similar", "cut", "t1w2", fails=True)[1]


def test_analogy(model):
    answers = json.loads(run("analogy", "model.wv", "t0w0", "t1w0", "t0w1", "--method", "3cosmul", "--json")[0])[
        "answers"
    ]
    assert [hit["word"] for hit in answers] == [
        word for word, _ in model.analogy("t0w0", "t1w0", "t0w1", method="3cosmul")
    ]


def test_evaluate_shows_coverage_and_an_interval(folder):
    lines = [f"t0w{i} t{i % 2}w9 {9 - 8 * (i % 2)}" for i in range(8)] + ["sun moon 5"] * 12
    (folder / "pairs").write_text("\n".join(lines))
    out, err = run("evaluate", "model.wv", "pairs")
    assert out.splitlines()[1].split() == ["pairs", "spearman", "87.3", "30.5", "to", "98.3", "8", "of", "20", "40%"]
    assert "under half" in err
    (score,) = json.loads(run("evaluate", "model.wv", "pairs", "--json")[0])
    assert score["interval"][0] < score["value"] < score["interval"][1]
    assert score["coverage"] == 0.4


def test_info_and_convert(model):
    assert "40 words × 20" in run("info", "model.wv")[0]
    (word,) = json.loads(run("info", "model.wv", "t0w0", "--json")[0])
    assert word["keep_probability"] == model.keep_probability("t0w0")
    run("convert", "model.wv", "-o", "v.bin", "--format", "word2vec-binary")
    assert json.loads(run("info", "v.bin", "--json")[0])["words"] == 40
    assert run("info", "v.bin", model.words[2])[0].split() == ["Word", "Rank", model.words[2], "3"]


def test_odd_keys_stay_text_and_ids_can_be_asked_for():
    keys = [7, "\x1b[2J", "[bold]", "\udc80", "猫"]
    wv.Embeddings(keys, [[1, i] for i in range(5)]).save("odd")
    assert [line.split()[0] for line in run("similar", "odd", "7")[0].splitlines()] == [
        "7",
        r"\x1b[2J",
        "[bold]",
        r"\udc80",
        "猫",
    ]
    for encoding in ("utf-8", "ascii"):
        out, _ = run("similar", "odd", "7", "--json", env={**os.environ, "PYTHONIOENCODING": encoding})
        assert [hit["word"] for hit in json.loads(out)[0]["neighbours"]] == keys[1:]


@pytest.mark.parametrize("arguments", ["--help", "train --help", "similar model.wv t0w0"])
def test_help_and_queries_do_not_import_numba(arguments):
    imports = run(*arguments.split(), env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})[1]
    assert "typer" in imports
    assert "numba" not in imports


def test_demo():
    if not find_spec("wn"):
        pytest.skip("the demo extra is not installed")
    neighbours = json.loads(run("demo", "--json")[0])
    assert {"wines", "cabernet", "sauvignon", "chardonnay", "chablis"} & {hit["word"] for hit in neighbours["wine"]}


def test_a_name_that_asks_for_text_gets_text(folder):
    run("train", "corpus.txt", "-o", "vectors.txt", *QUICK)
    assert (folder / "vectors.txt").read_text().startswith("40 12\nt")


def test_too_little_disk_is_found_before_training(folder, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1000))
    monkeypatch.setattr("wordvane.train", None, raising=False)
    with pytest.raises(wv.OutputError, match=r"needs 32\.6 kB and the disk has 1\.0 kB free"):
        app(["train", "corpus.txt", "-o", "new.wv"], standalone_mode=False)
