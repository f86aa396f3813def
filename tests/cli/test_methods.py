"""The commands, with fastText, GloVe, SVD and counts."""

import json
import os
from dataclasses import fields

import pytest
from command import files, run

from wordvane.cli.shared.method import MethodOptions
from wordvane.training.methods import METHODS

pytestmark = pytest.mark.slow


def test_every_setting_has_an_option():
    settings = {field.name for method in METHODS.values() for field in fields(method)}
    assert settings == {parameter.name for parameter in MethodOptions.parameters()} - {"method"}


@pytest.mark.parametrize(
    ("method", "settings", "summary", "info"),
    [
        (
            "fasttext",
            {"architecture": "cbow", "min_n": 2, "max_n": 4, "buckets": 99, "epochs": 2},
            "2- to 4-grams",
            "N-grams",
        ),
        (
            "glove",
            {"x_max": 7, "alpha": 0.5, "weights": "flat", "vectors": "input", "epochs": 2},
            "cells/s",
            "400 cells",
        ),
        ("svd", {"smoothing": 0.5, "shift": 2, "exponent": 0, "iterations": 1}, "singular values", "They explain"),
        ("svd", {"contexts": "documents", "weighting": "raw"}, "raw of 3,000 documents", "40 × 3,000"),
    ],
)
def test_each_method_takes_its_options_and_reports(method, settings, summary, info):
    options = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    out, err = run("train", "corpus.txt", "-o", "new.wv", "--method", method, "--dim", 4, "--json", *options)
    assert settings.items() <= json.loads(out)["training"]["settings"].items()
    assert summary in err
    assert info in run("info", "new.wv")[0]
    assert "Keep probability" in run("info", "new.wv", "t0w0")[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--x-max 10", "--x-max does not apply to skipgram, only to glove"),
        ("--method glove --negatives 5", "--negatives does not apply to glove"),
        ("--method glove --fixed-window", "--fixed-window does not apply"),
        ("--method svd --epochs 3", "--epochs does not apply to svd"),
        ("--method cbow --memory 1GB", "--memory does not apply"),
        ("--method glove --memory 256", "such as 256MB"),
        ("--method glove --lr 1000", "diverged"),
        ("--method glove --bias-lr 1000", "try --bias-lr 1"),
        ("--method svd", "above the rank"),
        ("--method glove --x-max 0", "Error: --x-max must be a number"),
        ("--method fasttext --min-n 5 --max-n 2", "Error: --min-n (5) must not exceed --max-n (2)"),
        ("--min-count 2 --phrases --phrase-min-count 0", "Error: --phrase-min-count must be"),
    ],
)
def test_bad_runs_lose_nothing(folder, arguments, message):
    before = files(folder)
    assert message in run("train", "corpus.txt", "-o", "model.wv", "--force", *arguments.split(), fails=True)[1]
    assert files(folder) == before


def test_composed_words_are_declared(folder):
    run("train", "corpus.txt", "-o", "sub.wv", "--method", "fasttext", "--dim", 12, "--epochs", 4)
    (folder / "pairs").write_text("t1w2x t1w3 9\nt1w2 t0w1 1\nt2w2 t2w1 7\n")
    (folder / "list").write_text("t1w2x\nt0w1\n")
    for command in (
        "similar sub.wv t1w2x",
        "similar sub.wv t1w3 --among list",
        "analogy sub.wv t1w2x t0w1 t1w3",
        "info sub.wv t1w2x t0w1",
    ):
        assert "composed from subwords: 't1w2x'" in run(*command.split())[1]
    assert json.loads(run("similar", "sub.wv", "t1w2x", "--json")[0])[0]["composed"] == ["t1w2x"]
    assert "<t1 t1w" in run("info", "sub.wv", "t1w2x")[0]
    assert "composed from subwords: 1 in pairs" in run("evaluate", "sub.wv", "pairs")[1]
    assert "no vectors for unseen words" in run("convert", "sub.wv", "-o", "sub.vec")[1]
    assert "numba" not in run("similar", "sub.wv", "t1w2x", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})[1]


def test_the_summary_names_words_with_zero_vectors(folder):
    (folder / "short.txt").write_text("a b c\nheading\n")
    assert "1 word such as 'heading'" in run("train", "short.txt", "-o", "new.wv", "--method", "glove")[1]


def test_cooccur(folder):
    (folder / "love.txt").write_text("I love you.\nI fall in love with you.\n")
    assert "Counted  22 cells" in run("cooccur", "count", "love.txt", "-o", "counts", "--window", 2)[1]
    assert run("cooccur", "given", "counts", "love", "-k", 1)[0].split()[-3:] == ["you", "2", "3.33e-01"]
    table, imports = run(
        "cooccur",
        "ratio",
        "counts",
        "fall",
        "with",
        "love",
        "I",
        "you",
        "fall",
        env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"},
    )
    assert [line.split()[-1] for line in table.splitlines()] == ["Ratio", "1", "inf", "0", "-"]
    assert "numba" not in imports
    ratios = json.loads(run("cooccur", "ratio", "counts", "fall", "with", "--json")[0])["ratios"]
    assert [(row["word"], row["count_a"], row["ratio"]) for row in ratios] == [("i", 1, None), ("you", 0, 0)]
    assert "wordvane cooccur" in run("similar", "counts", "love", fails=True)[1]
    assert "22" in run("info", "counts")[0]
    assert "--force" in run("cooccur", "count", "love.txt", "-o", "counts", fails=True)[1]
    assert "cooccur count" in run("cooccur", "given", "love.txt", "love", fails=True)[1]
