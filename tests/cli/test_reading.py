"""The options of the commands that read a corpus."""

import json
from dataclasses import replace

import pytest
from command import invoke, run
from planted import topic_lines

import wordvane as wv
from wordvane.cli.shared.reading import ReadingOptions
from wordvane.sources.aliases import read_aliases


def prepare(model_tokenizer=None, **options):
    return ReadingOptions(**options).prepare(["corpus.txt"], [], False, model_tokenizer)


def test_the_options_make_the_tokenizer(folder):
    (folder / "stop.txt").write_text("sat\n")
    (folder / "aliases.csv").write_text("kitten,cat\n")
    source = prepare(stop_words=folder / "stop.txt", drop_function_words=True, aliases=folder / "aliases.csv")
    assert source.keywords["tokenizer"]("The kitten sat down") == wv.Tokenizer(stop_words=True)("cat down")
    assert prepare(tokenizer="characters").keywords["tokenizer"]("学而时习") == list("学而时习")
    assert not prepare(learn_words=False).keywords["tokenizer"].learn_words
    assert prepare(language="turkish").keywords["tokenizer"]("ILIK") == ["ılık"]


@pytest.mark.parametrize(
    "tokenizer",
    [
        wv.Tokenizer(rules=1, keep_case=True, user_words=["词向量"]),
        wv.Tokenizer("characters", simplify=True, stop_words=["之"], aliases={"吾": "我"}, learn_words=False),
        wv.Tokenizer(learnt_words=(("黛玉", 900),), language="other"),
        wv.Tokenizer(segment=False, language="thai", user_words=["New York"]),
    ],
)
def test_an_update_inherits_all_of_the_tokenizer(tokenizer):
    inherited = prepare(tokenizer).keywords["tokenizer"]
    assert inherited.__getstate__() == tokenizer.__getstate__()


def test_an_update_adds_to_the_user_words(folder):
    (folder / "words.txt").write_text("宝钗\n", "utf-8")
    old = wv.Tokenizer(user_words=["词向量"], learnt_words=(("黛玉", 900),), stop_words=["了"])
    assert prepare(old, user_dict=folder / "words.txt").keywords["tokenizer"] == replace(
        old, user_words=["词向量", "宝钗"]
    )


@pytest.mark.parametrize(
    "content",
    [
        "黛玉 林黛玉\n凤姐 王熙凤",
        "别名,本名\r\n黛玉,林黛玉\r\n,\r\n凤姐, 王熙凤\r\n",
        ",word,alias 1,alias 2,remarks\n0,林黛玉,黛玉,,a cousin\n1,王熙凤,,凤姐\n",
        "Names\n# from the first chapters\nword\tAlias\n林黛玉\t黛玉\n王熙凤\t凤姐\n",
    ],
)
def test_aliases_however_they_are_saved(folder, content):
    (folder / "aliases").write_bytes(content.encode())
    assert read_aliases("aliases") == [("黛玉", "林黛玉"), ("凤姐", "王熙凤")]


@pytest.mark.parametrize(("content", "message"), [("a,b\nc,d,e\nf,g\n", "line 2"), ("alias,word\n", "no aliases")])
def test_bad_aliases(folder, content, message):
    (folder / "aliases").write_text(content)
    with pytest.raises(wv.InputError, match=message):
        read_aliases("aliases")


def test_a_list_is_not_overwritten_by_the_output(folder):
    (folder / "stop.txt").write_text("sat\n")
    with pytest.raises(wv.WordvaneError, match=r"stop\.txt"):
        ReadingOptions(stop_words=folder / "stop.txt").prepare(["corpus.txt"], ["stop.txt"], True)


@pytest.mark.slow
def test_train_chooses_rows_and_says_what_it_did(folder):
    rows = [f"{1900 + i},{'ab'[i % 2]},<p>{line} row{i}</p>" for i, line in enumerate(topic_lines(40)[:100])]
    (folder / "posts.csv").write_text("\n".join(["year,group,text", *rows]))
    (folder / "stop.txt").write_text("row12\n")
    (folder / "aliases.txt").write_text("row14 other\n")
    command = (
        "train posts.csv -o new.wv --column text --where year=1910..1919 --where group=a --min-count 1 --epochs 1 "
        "--stop-words stop.txt --aliases aliases.txt --no-learn-words"
    )
    _, err = run(*command.split())
    model = wv.load("new.wv")
    marks = sorted(word for word in model.words if word.startswith(("row", "other")))
    assert marks == [
        "other",
        "row10",
        "row16",
        "row18",
    ]
    said = " ".join(err.split())
    for note in [
        "read as CSV with a header",
        "--where chose 5 of 100 rows",
        "--plain keeps it",
        "Stop words",
        "Aliases",
    ]:
        assert note in said


def test_similar_and_hit_rate_take_where(folder):
    wv.Embeddings(["tent", "stove", "desk"], [[1, 0], [1, 0.1], [0, 1]]).save("items.wv")
    (folder / "rows.csv").write_text("split,text\ntrain,stove desk\ntest,tent stove\n")
    choice = ["--column", "text", "--where", "split=test", "--json"]
    out, _ = invoke("similar", "items.wv", "tent", "-k", 1, "--corpus", "rows.csv", *choice)
    assert "tent stove" in out
    out, _ = invoke("hit-rate", "items.wv", "rows.csv", "-k", 1, *choice)
    assert (json.loads(out)["value"], json.loads(out)["total"]) == (1, 1)
