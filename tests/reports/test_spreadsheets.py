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


def test_what_cannot_be_written(tmp_path):
    with pytest.raises(wv.SettingsError, match=r"\.xlsx or \.csv"):
        wv.write_table(tmp_path / "table.xls", HEADER, ROWS)
    with pytest.raises(wv.OutputError, match="characters in a cell"):
        wv.write_table(tmp_path / "table.xlsx", ["Word"], [["a" * 40_000]])
    assert not list(tmp_path.iterdir())
