"""`wordvane recommend`, and what `hit-rate` and `train` say of items."""

import json

import numpy as np
import pandas as pd
import pytest
from command import invoke

import wordvane as wv

HISTORIES = [["7", "8"], [], ["20", "unknown", "21"]]


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = wv.Embeddings([*map(str, range(30)), "red shoe"], np.random.default_rng(0).normal(size=(31, 4)))
    model.save("shop.wv")
    return model


def recommended(*arguments):
    reports = json.loads(invoke("recommend", "shop.wv", *arguments, "--json")[0])
    return [(report["id"], [entry["item"] for entry in report["items"]]) for report in reports]


def lists(model, histories, *arguments, **options):
    return [[item for item, _ in answer] for answer in wv.recommend(model, histories, *arguments, **options)]


def test_each_line_is_answered_under_its_number(shop, tmp_path):
    (tmp_path / "lines.txt").write_text("\n".join(map(" ".join, HISTORIES)))
    assert recommended("lines.txt") == list(enumerate(lists(shop, HISTORIES), 1))
    (tmp_path / "stock.txt").write_text("3\n8\n11\n99\n")
    (tmp_path / "one_line.txt").write_text("3 8 11 99\n")
    assert recommended("lines.txt", "--among", "one_line.txt") == recommended("lines.txt", "--among", "stock.txt")
    expected = lists(shop, HISTORIES, 2, [3, 8, 11], decay=1)
    assert recommended("lines.txt", "-k", 2, "--among", "stock.txt", "--decay", 1) == list(enumerate(expected, 1))

    out, err = invoke("recommend", "shop.wv", "lines.txt", "-k", 2, "-o", "lists.csv")
    assert out.splitlines()[0].split() == ["Id", "Rank", "Item", "Score"]
    assert "passed over: unknown" in err
    assert "1 of 3 got no items" in err
    assert pd.read_csv("lists.csv")["Id"].tolist() == [1, 1, 2, 3, 3]


def test_a_table_s_users_are_named(shop):
    cells = list(map(" ".join, HISTORIES))
    pd.DataFrame({"id": [5, 6, 7], "User ID": ["007", "bo", "cy"], "bought": cells}).to_csv("users.csv", index=False)
    expected = lists(shop, HISTORIES)
    assert recommended("users.csv", "--column", "bought") == list(zip(["007", "bo", "cy"], expected, strict=True))
    assert recommended("users.csv", "--column", "bought", "--id", "id", "--where", "id=7") == [(7, expected[2])]


@pytest.mark.parametrize("typed", [["7", "red shoe"], ["7,red shoe"], ["7,", "red shoe", "99"]], ids=str)
def test_one_history_may_be_typed(shop, typed):
    assert recommended(*typed) == [(1, *lists(shop, [["7", "red shoe"]]))]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("histries.txt", "Neither one file nor items"),
        ("7", "both a file and an item"),
        ("./7", "no item that the model knows"),
        ("8 --column bought", "only to a file"),
        ("empty.txt", "no history"),
        ("log.csv", "in each cell. If each row is one event, group"),
        ("log.csv --column item", "group the rows by user"),
    ],
)
def test_slips_are_explained(shop, tmp_path, arguments, message):
    (tmp_path / "7").write_text("a b\n")
    (tmp_path / "empty.txt").write_text("\n\n")
    (tmp_path / "log.csv").write_text("user,item\nann,7\nann,8\nbo,7\n")
    with pytest.raises(wv.WordvaneError, match=message):
        invoke("recommend", "shop.wv", *arguments.split())


@pytest.mark.slow
def test_training_names_its_defaults_and_the_hit_rate_its_baselines(shop, tmp_path):
    sessions = (np.random.default_rng(0).integers(100, size=(300, 1)) + np.arange(5)) % 100
    np.savetxt("sessions.txt", sessions, fmt="%d")
    said = invoke("train", "sessions.txt", "-o", "items.wv", "--tokenizer", "items", "--hold-out", "--dim", 8)[1]
    assert "skipgram with the defaults for items" in said
    assert "co-occurrence" in invoke("hit-rate", "items.wv", "sessions.txt")[0]

    rate = json.loads(invoke("hit-rate", "items.wv", "sessions.txt", "-k", 2, "--vectors", "output", "--json")[0])
    expected = wv.hit_rate(wv.load("items.wv").using("output"), sessions, k=2, ranking="cosine")
    assert (rate["value"], rate["cooccurring"]) == (expected.value, expected.cooccurring)


@pytest.mark.parametrize("command", ["recommend", "hit-rate"])
def test_prediction_takes_no_choice_of_vectors(shop, tmp_path, command):
    wv.train([[7, 8, 9]] * 9, dim=4, epochs=1, threads=1).save("trained.wv")
    (tmp_path / "lines.txt").write_text("7 9\n")
    with pytest.raises(wv.SettingsError, match="Leave one out"):
        invoke(command, "trained.wv", "lines.txt", "--vectors", "input", "--ranking", "prediction")
