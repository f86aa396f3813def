"""The one way from a result to a table, JSON or a sheet."""

import json

import pytest

import wordvane as wv
from wordvane.cli.shared.results import Number, ResultOptions, Table, Text

COLUMNS = [Text("Word", "word"), Number("Score", "score", "{:.2f}"), Text("Near", "near")]
ROWS = [
    {"word": "猫", "score": 0.123456789, "near": ["dog", 7]},
    {"word": 1234, "score": None},
    {"word": "\x1b[2J", "near": None},
]
TABLE = Table(COLUMNS, ROWS)


def test_a_table_is_lined_up_by_width_on_the_terminal(capsys):
    ResultOptions().show("Title\x07", TABLE, json=ROWS, composed=["cats", "cats"])
    out, err = capsys.readouterr()
    assert out.splitlines() == [
        r"Title\x07",
        "Word     Score  Near",
        "猫        0.12  dog, 7",
        "1234         -",
        r"\x1b[2J",
    ]
    assert err == "Note: not in the vocabulary, and composed from subwords: 'cats'\n"


def test_json_takes_the_place_of_the_text_and_its_note(capsys):
    ResultOptions(as_json=True).show("Title", TABLE, json=ROWS, composed=["cats"])
    out, err = capsys.readouterr()
    assert json.loads(out) == ROWS
    assert err == ""


@pytest.mark.parametrize("as_json", [False, True])
def test_a_sheet_gets_headings_numbers_and_ids_as_text(folder, capsys, as_json):
    table = Table(COLUMNS, ROWS[:2], print_headings=False)
    ResultOptions(output="table.csv", as_json=as_json).show(table, sheet=table, json=None)
    lines = (folder / "table.csv").read_text("utf-8-sig").splitlines()
    assert lines == ['"Word","Score","Near"', '"猫",0.123457,"dog, 7"', '"1234","",""']
    assert capsys.readouterr().err == "Wrote 2 rows to table.csv.\n"


def test_a_sheet_replaces_no_input_even_by_force(folder):
    (folder / "list.csv").write_text("cat")
    with pytest.raises(wv.OutputError, match="--force"):
        ResultOptions(output="list.csv").check()
    with pytest.raises(wv.OutputError, match="also an input"):
        ResultOptions(output="list.csv", force=True).check(None, "./list.csv")
