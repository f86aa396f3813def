import datetime
import json

import numpy as np
import pandas as pd
import pytest

import wordvane as wv
from wordvane.sources.table import RowFilter, memory_table, text_table

ROWS = [
    {"year": 1841, "party": "Whig", "won": True, "code": "007", "id": 2**60, "text": "a"},
    {"year": 1900, "party": "Republican", "won": False, "code": "7", "id": 2**60 + 1, "text": "b"},
    {"year": 1950, "party": "Democratic", "won": True, "code": "x", "id": 3, "text": "c"},
    {"year": None, "party": "Whig", "won": False, "code": "", "id": 4, "text": "d"},
]
TABLES = {
    "frame": memory_table("t", pd.DataFrame(ROWS)),
    "csv": text_table("t", pd.DataFrame(ROWS).to_csv(index=False)),
    "json": text_table("t", json.dumps(ROWS)),
}


def chosen(table, where):
    return "".join(text for batch in table.batches(["text"], where=where) for text in batch.columns[0])


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"party": "Whig"}, "ad"),
        ({"Party": ("Whig", "Democratic")}, "acd"),
        ({"party": "Whig", "year": (1800, 1950)}, "a"),
        ({"year": [1841, 1950]}, "ac"),
        ({"year": (np.int64(1900), None)}, "bc"),
        ({"year": "..1900"}, "ab"),
        ({"year": None}, "d"),
        ({"year": range(1841, 1950)}, "ab"),
        ({"won": True}, "ac"),
        ("year=1900", "b"),
        ("year = 1900..1950", "bc"),
        (["year>1841", "year<=1900"], "b"),
        (["party=Whig", "party=Republican", "won=false"], "bd"),
        ("party!=Whig", "bc"),
        ("year!=", "abc"),
        ("code=7", "b"),
        (f"id={2**60 + 1}", "b"),
        (f"id>{2**60}", "b"),
    ],
    ids=str,
)
def test_rows_are_chosen_alike_in_any_format(kind, where, expected):
    assert chosen(TABLES[kind], where) == expected


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("party=whig", "No row has 'whig' in the column 'party'. The nearest values are 'Whig'."),
        ({"party": ["Whig", "Democrat"]}, "No row has 'Democrat'.*'Democratic'"),
        ("party=Whig,Republican", "a condition for each"),
        ("party!=Tory", "Its values include 'Democratic', 'Republican', 'Whig'"),
        ("year>=2000", "run from 1841 to 1950"),
        ("party>1", "holds no numbers"),
        (["party=Whig", "year=1900"], "None of the 4 rows"),
    ],
    ids=str,
)
def test_a_condition_that_matches_nothing_is_an_error(where, message):
    with pytest.raises(wv.InputError, match=message):
        chosen(TABLES["csv"], where)


@pytest.mark.parametrize(
    "where", ["party", "year>soon", "year=1950..1900", {"party": []}, {"year": len}, 7, [7]], ids=str
)
def test_a_malformed_condition_is_refused_before_any_row(where):
    with pytest.raises(wv.SettingsError, match="`where`"):
        RowFilter(where)


def test_one_filter_serves_several_tables():
    row_filter = RowFilter({"party": ["Whig", "Democratic"]})
    assert [chosen(memory_table("t", [row]), row_filter) for row in ROWS] == ["a", "", "c", "d"]
    row_filter.check()
    assert (row_filter.rows_seen, row_filter.rows_chosen) == (4, 3)


def test_a_list_matches_by_any_element_and_a_path_reaches_into_objects():
    rows = [{"about": {"tags": ["x", "y"]}, "text": "a"}, {"about": {"tags": []}, "text": "b"}]
    assert chosen(memory_table("t", rows), "about.tags=y") == "a"
    assert chosen(memory_table("t", rows), "about.tags!=y") == "b"


def test_cells_that_are_no_plain_numbers_are_not_passed_over_in_silence():
    row_filter = RowFilter("n>1")
    assert chosen(text_table("t", "n;text\n1,5;a\nmany;b\n", columns=["text"]), row_filter) == "a"
    assert row_filter.notes == ["Rows whose 'n' is no number, such as 'many', were left out."]
    with pytest.raises(wv.InputError, match="thousands or decimals"):
        chosen(text_table("t", "n;text\n1,500;a\n", columns=["text"]), "n>1")


@pytest.mark.parametrize("where", ["day=2020-01-01..2020-12-31", {"day": (datetime.date(2020, 1, 1), "2020-12-31")}])
def test_a_range_of_days_includes_all_of_its_last(where):
    days = pd.to_datetime(["2019-12-31 23:00", "2020-01-01 00:00", "2020-12-31 18:30", None])
    frame = pd.DataFrame({"day": days, "text": list("abcd")})
    assert chosen(memory_table("t", frame), where) == chosen(text_table("t", frame.to_csv()), where) == "bc"
