"""Whole jobs of someone who comes from spreadsheets or another tool, with the command as a process."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from command import files, run
from planted import topic_lines

import wordvane as wv

pytestmark = pytest.mark.slow

QUICK = ["--dim", "8", "--epochs", "2"]


def sheet(path):
    return list(openpyxl.load_workbook(path).active.values)


def test_from_a_table_to_a_lexicon(folder):
    texts = [f"{line} in New York." if line < "t1" else line for line in topic_lines(40)]
    pd.DataFrame({"stars": 5, "Review": texts + texts[:7]}).to_csv("reviews.csv", index=False)
    assert "--column Review" in run("train", "reviews.csv", "-o", "new.wv", fails=True)[1]
    err = run("train", "reviews.csv", "-o", "new.wv", "--column", "review", "--phrases", *QUICK)[1]
    assert "Found    7 repeated documents" in err
    assert "Joined   1 phrase" in err
    assert (
        "Dropped  7 repeated documents"
        in run("cooccur", "count", "reviews.csv", "-o", "c", "--column=2", "--drop-repeats")[1]
    )

    (folder / "seeds").write_text("t0w1\nunicorn\n")
    options = ["--seeds", "seeds", "--corpus", "reviews.csv", "--column", "review", "-o", "terms.xlsx", "--json"]
    out, err = run("similar", "new.wv", "New York", *options)
    (answer,) = json.loads(out)
    assert (answer["words"], answer["unknown"]) == (["New York", "t0w1"], ["unicorn"])
    assert "'unicorn'" in err
    first = answer["neighbours"][0]
    tokens = " ".join(texts + texts[:7]).split()
    assert first["count"] == tokens.count(first["word"])
    assert first["example"] == next(text for text in texts if first["word"] in text.split())
    assert sheet("terms.xlsx")[:2] == [
        ("Word", "Score", "Count", "Example", "Seeds"),
        (*first.values(), "New York + t0w1"),
    ]
    assert "--force" in run("similar", "new.wv", "t0w1", "-o", "terms.xlsx", fails=True)[1]


def test_a_list_is_grown_and_then_grouped(folder):
    run("similar", "model.wv", "t0w0", "t3w0", "--each", "-k", "4", "-o", "terms.csv")
    out = run("groups", "model.wv", "unicorn", "--list", "terms.csv", "-o", "groups.xlsx")[0]
    assert [line.split()[:2] for line in out.splitlines()[1:]] == [["1", "4"], ["2", "4"]]
    *rows, unknown = sheet("groups.xlsx")[1:]
    assert (len({(word[:2], group) for word, group, *_ in rows}), unknown) == (2, ("unicorn", None, None, None))
    assert len(json.loads(run("groups", "model.wv", "-n", "3", "--limit", "20", "--json")[0])["groups"]) == 3
    assert (
        "also an input" in run("groups", "model.wv", "--list", "terms.csv", "-o", "terms.csv", "--force", fails=True)[1]
    )


def test_other_tables_of_results(folder, model):
    (folder / "pairs").write_text("t0w0 t0w1 9\nt0w0 t1w1 1\nt2w0 t2w1 8\nt2w0 t3w1 2\n")
    run("evaluate", "model.wv", "pairs", "-o", "scores.xlsx")
    assert sheet("scores.xlsx")[1][:4] == (
        "pairs",
        None,
        "spearman",
        pytest.approx(wv.evaluate(model, "pairs")["pairs"].value),
    )
    run("analogy", "model.wv", "t0w0", "t1w0", "t0w1", "-o", "answers.xlsx")
    assert sheet("answers.xlsx")[1][0] == model.analogy("t0w0", "t1w0", "t0w1")[0][0]
    wv.Cooccurrence.count(["a b"] * 2).save("counts")
    run("cooccur", "given", "counts", "a", "b", "-o", "given.xlsx")
    run("cooccur", "ratio", "counts", "a", "b", "b", "-o", "ratio.xlsx")
    assert (sheet("given.xlsx")[1], sheet("ratio.xlsx")[1]) == (("b", 2, 1), ("b", 2, 0, 1, 0, "inf"))


def test_convert_shrinks_and_says_first_what_is_lost(folder, model):
    run("convert", "model.wv", "-o", "small.wv", "--limit", "30", "--dim", "5", "--precision", "int8")
    np.testing.assert_array_equal(wv.load("small.wv").vectors, model.shrink(words=30, dim=5, precision="int8").vectors)
    assert "30 words × 5, int8" in run("info", "small.wv")[0]
    err = run("convert", "model.wv", "-o", "board", "--format", "projector")[1]
    assert err.index("holds no tokenizer") < err.index("Wrote 40 words")
    before = files(folder / "board")
    assert "--force" in run("convert", "small.wv", "-o", "board", "--format", "projector", fails=True)[1]
    assert (files(folder / "board"), len(before)) == (before, 3)


def test_items_from_lines_to_a_hit_rate(folder):
    (folder / "ids.csv").write_text(
        "\n".join(line.upper().replace("W", "-").replace(" ", ",") for line in topic_lines(400))
    )
    run("train", "ids.csv", "-o", "ids.wv", "--tokenizer", "items", "--window", "all", "--hold-out", *QUICK)
    assert "T1-7" in wv.load("ids.wv").words
    rate = json.loads(run("hit-rate", "ids.wv", "ids.csv", "-k", "100", "--json")[0])
    assert rate["value"] > 0.8 > 0.4 > rate["popular"]
    assert "popularity" in run("hit-rate", "ids.wv", "ids.csv")[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train corpus.txt -o new --phrase-passes 2", "only with --phrases"),
        ("train corpus.txt -o new --window most", "'all'"),
        ("train corpus.txt -o new --method glove --direction forward", "does not apply to glove"),
        ("convert model.wv -o new.txt --precision int8", "holds no int8"),
        ("similar model.wv", "at least one word"),
        ("similar model.wv x y", "knows none of the 2 seeds: 'x', 'y'"),
        ("similar model.wv t0w0 -o new.pdf", ".xlsx or .csv"),
    ],
)
def test_bad_requests(folder, arguments, message):
    before = files(folder)
    assert message in run(*arguments.split(), fails=True)[1]
    assert files(folder) == before
