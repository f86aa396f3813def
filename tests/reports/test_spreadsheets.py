"""`wordvane.write_table`."""

import csv

import numpy as np
import openpyxl
import pytest

import wordvane as wv

WORDS = [
    "房间",
    "=1+1",
    "+1",
    "-ing",
    "@home",
    " =1",
    "{=1}",
    "2-3",
    "08",
    "1e5",
    "http://a.b",
    'a,"b";c',
    "<r><t>x</t></r>",
]
ROWS = [(word, -0.5, np.int64(7), None) for word in WORDS]
HEADER = ["Word", "Score", "Count", "=Note"]


def test_xlsx_keeps_text_as_text(tmp_path):
    wv.write_table(tmp_path / "table.XLSX", HEADER, [*ROWS, ("\udcff", float("nan"), float("inf"), None)])
    rows = list(openpyxl.load_workbook(tmp_path / "table.XLSX").active)
    assert [[cell.value for cell in row] for row in rows] == [HEADER, *map(list, ROWS), [r"\udcff", "nan", "inf", None]]
    assert {(row[0].data_type, row[0].number_format, row[0].hyperlink) for row in rows} == {("s", "@", None)}
    assert {"08", "2-3", "=1+1", "房间"} < set(wv.read_words(tmp_path / "table.XLSX"))


def test_csv_has_a_mark_and_no_formulas_and_is_read_back(tmp_path):
    wv.write_table(path := tmp_path / "table.csv", HEADER, ROWS)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
    assert [row[0] for row in rows[:6]] + header[3:] == ["房间", "'=1+1", "'+1", "'-ing", "'@home", "' =1", "'=Note"]
    assert rows[0][1:] == ["-0.5", "7", ""]
    assert [word.strip() for word in wv.read_words(path)] == [word.strip() for word in WORDS]


IDS = [1234567890123456789, np.uint64(2**64 - 1), np.int64(-(10**15) - 1), 10**400, 7]


def test_csv_keeps_every_digit_of_an_id_and_invents_none_for_a_float(tmp_path):
    wv.write_table(tmp_path / "table.csv", ["Id"], [[number] for number in (*IDS, 1e30, 3.0)])
    assert (tmp_path / "table.csv").read_text("utf-8-sig").split()[1:] == [*map(str, IDS), "1e+30", "3"]


def test_xlsx_has_a_column_of_long_ids_as_text(tmp_path):
    wv.write_table(tmp_path / "table.xlsx", ["Id", "Count"], [(number, 10**15 - 1) for number in IDS])
    _, *rows = openpyxl.load_workbook(tmp_path / "table.xlsx").active
    assert [row[0].value for row in rows] == list(map(str, IDS))
    assert {(row[1].value, row[1].number_format) for row in rows} == {(10**15 - 1, "0")}


@pytest.mark.slow
def test_xlsx_is_filled_to_its_limits(tmp_path):
    row = ["a" * 32_767, *range(16_383)]
    wv.write_table(tmp_path / "table.xlsx", ["Word"], [row])
    assert list(openpyxl.load_workbook(tmp_path / "table.xlsx").active.values)[1] == tuple(row)


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        (["a"] * 16_385, [], "16,384 columns, and this table has 16,385"),
        (["a"], [[1], [1] * 16_385], "16,384 columns"),
        pytest.param(["a"], [()] * 1_048_576, "1,048,576 rows, and this table has 1,048,577", marks=pytest.mark.slow),
        (["a"], [[1, "a" * 32_768]], "characters in a cell, and row 2, column 2 has 32,768"),
        (["a"], [["😀" * 16_384]], "characters in a cell"),
    ],
    ids=["header", "row", "rows", "cell", "emoji"],
)
def test_what_a_sheet_cannot_hold_is_refused(header, rows, message, tmp_path):
    with pytest.raises(wv.OutputError, match=rf"table\.xlsx: .*{message}.*\.csv"):
        wv.write_table(tmp_path / "table.xlsx", header, rows)
    assert not list(tmp_path.iterdir())


def test_other_endings_are_refused(tmp_path):
    with pytest.raises(wv.SettingsError, match=r"\.xlsx or \.csv"):
        wv.write_table(tmp_path / "table.xls", HEADER, ROWS)
    assert not list(tmp_path.iterdir())
