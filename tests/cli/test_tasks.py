"""The commands that tag, classify, compare, align and place words, as processes."""

import json

import numpy as np
import pytest
from command import files, run
from entities import NAMES, as_conll, sentences
from planted import topic_lines

import wordvane as wv

pytestmark = pytest.mark.slow


def test_a_tagger_from_training_to_raw_text(folder):
    for name, seed in (("train", 0), ("dev", 1)):
        (folder / name).write_text(as_conll(sentences(200, seed)))
    options = ["--dev", "dev", "--vectors", "random", "--hidden", "20", "--epochs", "6", "--threads", "1"]
    out, err = run("tag", "train", "train", *options, "-o", "tagger", "--json")
    assert "Epoch 3/6" in err
    assert "Read 200 sentences in train" in err
    score = json.loads(run("tag", "evaluate", "tagger", "dev", "--json")[0])
    assert (score["f1"], sorted(score["types"])) == (json.loads(out)["dev_f1"], ["LOC", "PER"])
    assert run("tag", "evaluate", "tagger", "dev")[0].splitlines()[-1].split()[3] == f"{100 * score['f1']:.2f}"
    text = f"we saw\r\nthe {NAMES['LOC'][0]} ."
    (answer,) = json.loads(run("tag", "predict", "tagger", "--json", input=text.encode())[0])
    assert answer["entities"] == [{"text": text[12:18], "type": "LOC", "start": 12, "end": 18}]
    assert run("tag", "predict", "tagger", text)[0].split()[-4:] == ["12", "18", "LOC", text[12:18]]
    assert "--file dev" in run("tag", "predict", "tagger", "dev", fails=True)[1]
    assert "wordvane tag" in run("similar", "tagger", "a", fails=True)[1]
    assert "also an input" in run("tag", "train", "train", *options, "-o", "dev", "--force", fails=True)[1]


def test_classify_and_compare(folder, model):
    (folder / "labelled").write_text("".join(f"{line[:2]} {line}\n" for line in topic_lines(40, 4_000)))
    wv.Embeddings(model.words, np.random.default_rng(0).normal(size=(40, 1))).save("noise.wv")
    assert json.loads(run("classify", "model.wv", "labelled", "--json")[0])["vectors"]["accuracy"] == 1
    assert "Bag of words" in run("classify", "noise.wv", "labelled")[0]
    command = ["compare", "noise.wv", "model.wv", "--task", "classify:labelled", "--seeds", "2"]
    out = run(*command, "--html", "page.html", "-o", "table.csv")[0]
    assert out.endswith("By classify:labelled: model.wv is clearly the best.\n")
    assert "clearly behind" in (folder / "page.html").read_text("utf-8")
    assert json.loads(run(*command, "--json")[0])["ranking"] == ["model.wv", "noise.wv"]


def test_align_translates_and_finds_changes(folder):
    vectors = np.random.default_rng(0).normal(size=(200, 8))
    wv.Embeddings([f"e{i}" for i in range(200)], vectors).save("en.wv")
    wv.Embeddings([f"词{i}" for i in range(200)], vectors[:, ::-1]).save("zh.wv")
    wv.Embeddings([f"e{i}" for i in range(200)], vectors[[1, 0, *range(2, 200)], ::-1]).save("later.wv")
    (folder / "pairs").write_text("".join(f"e{i}\t词{i}\n" for i in range(100)), "utf-8")
    out = run("align", "en.wv", "zh.wv", "e150", "--dictionary", "pairs", "-k", "1", "--save", "turned.wv")[0]
    assert out.startswith("Precision at 1: 100.0%")
    assert out.split()[-2] == wv.load("zh.wv").most_similar(wv.load("turned.wv")["e150"])[0][0] == "词150"
    changes = json.loads(run("align", "en.wv", "later.wv", "-k", "2", "--json")[0])["changes"]
    assert {change["word"] for change in changes} == {"e0", "e1"}
    assert run("align", "en.wv", "later.wv", "e9")[0].splitlines()[1].split()[1] == "e9"


def test_axis_and_weat(folder):
    (folder / "right.txt").write_text("t1w0\nt1w1\nunicorn\n")
    command = ["axis", "model.wv", "--left", "t0w0,t0w1", "--right", "right.txt"]
    result = json.loads(run(*command, "t0w2", "t0w3,t0w4", "--versus", "t1w2,t1w3,t1w4", "--json")[0])
    assert [place["word"][:2] for place in result["places"]] == ["t0"] * 3 + ["t1"] * 3
    assert (result["weat"]["p_value"], result["unknown"]) == (1 / 20, ["unicorn"])
    assert [line[:2] for line in run(*command, "-k", "1")[0].splitlines()] == ["Wo", "t0", "t1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare model.wv", "at least two"),
        ("compare model.wv model.wv", "each of them once"),
        ("tag train corpus.txt --dev corpus.txt --vectors model.wv -o new", "no column of tags"),
        ("tag evaluate corpus.txt corpus.txt", "not a tagger"),
        ("axis model.wv --left t0w0 --right t1w0 --versus t2w0", "--versus needs words"),
    ],
)
def test_bad_requests(folder, arguments, message):
    before = files(folder)
    assert message in run(*arguments.split(), fails=True)[1]
    assert files(folder) == before


def test_commands_say_which_columns_they_read(folder, model):
    rows = "".join(f"{i};{line};{line[:2]}\n" for i, line in enumerate(topic_lines(40, 2_000)))
    (folder / "labelled.csv").write_text("id;post;topic\n" + rows)
    said = "(cells between semicolons, with a header): the texts from 'post'; the labels from 'topic'."
    assert said in run("classify", "model.wv", "labelled.csv")[1]
    model.save("copy.wv")
    command = ["compare", "copy.wv", "model.wv", "--task", "classify:labelled.csv", "--seeds", "2"]
    assert run(*command)[1].count(said) == 1
    assert said not in run(*command, "--quiet")[1]
