import datetime
import gzip
import io
import json
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordvane as wv
from wordvane.sources.table import (
    are_padded_ids,
    memory_table,
    parse_list,
    read_table,
    text_batches,
    text_table,
    whole_id,
)

TEXTS = ['She said "no", twice', "房间很干净", "Two\nlines", "plain words again"]
ROWS = [{"id": i, "Text": text, "stars": 5 - i} for i, text in enumerate(TEXTS)]
FRAME = pd.DataFrame(ROWS)


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def with_wrong_dimension(content):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(result, "w") as target:
        for member in source.namelist():
            target.writestr(member, re.sub(rb'<dimension ref="[^"]*"', b'<dimension ref="A1"', source.read(member)))
    return result.getvalue()


def documents(table, *columns, **options):
    return [cell for batch in text_batches(table, columns, **options) for cell in batch.columns[0]]


@pytest.fixture
def opened(tmp_path):
    def opened(content, *columns):
        if not isinstance(content, str | bytes):
            return memory_table("The data", content)
        (tmp_path / "data").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "data", columns=columns)

    return opened


SHEET = [["Reviews of 2026"], [], list(ROWS[0]), *(list(row.values()) for row in ROWS)]
TABLES = {
    "csv": FRAME.to_csv(index=False).encode("utf-16"),
    "json lines": gzip.compress(json_lines(ROWS).encode()),
    "json array": json.dumps(ROWS, indent=2),
    "wrapped twice": json.dumps({"response": {"found": 4, "docs": ROWS}}),
    "wrapped": json.dumps({"version": 1, "data": ROWS}),
    **{orient: FRAME.to_json(orient=orient) for orient in ("columns", "index", "split", "records", "table")},
    "parquet": FRAME.to_parquet(),
    "packed parquet": gzip.compress(FRAME.to_parquet()),
    "sheet": workbook(reviews=SHEET),
    "wrong dimension": with_wrong_dimension(workbook(reviews=SHEET)),
    "pandas": FRAME.set_axis([9.5, 2, 7, 1]),
    "arrow": pa.Table.from_pandas(FRAME),
    "dictionaries": ROWS,
    "dictionary": FRAME.to_dict("list"),
    "json of lists": json.dumps(FRAME.to_dict("list")),
    "named rows": FRAME.set_axis(list("wxyz")).to_json(orient="index"),
}


@pytest.mark.parametrize("kind", TABLES)
def test_every_format_gives_the_same_rows(opened, kind):
    table = opened(TABLES[kind], "text")
    assert table.header[-3:] == ["id", "Text", "stars"]
    assert [row.cells[-2] for row in table.rows()] == [row[-2] for row in table.sample] == TEXTS
    (batch,) = text_batches(table, ["text"], keep=["ID"], where={"stars": (3, 4)})
    assert (batch.numbers, batch.columns, list(map(int, batch.kept["ID"]))) == ([2, 3], [TEXTS[1:3]], [1, 2])
    with pytest.raises(wv.InputError, match=r"not plain text.*`column='Text'`.*'id', 'Text', 'stars'"):
        documents(opened(TABLES[kind]))
    with pytest.raises(wv.InputError, match=r"no column 'body'.*`column='Text'`"):
        documents(opened(TABLES[kind], "body"), "body")
    with pytest.raises(wv.InputError, match=r"no column 'party'. Its columns are .*'stars'"):
        documents(table, "text", where="party=Whig")


def test_the_sheet_with_the_column_is_read_and_the_others_are_named(opened):
    content = workbook(about=[["Read me"]], empty=[], data=[["day", "text"], [datetime.date(2020, 1, 2), 7.0]])
    table = opened(content, "text")
    assert (table.sample, table.description) == ([["2020-01-02", "7"]], "the sheet 'data', with a header")
    assert table.notes[0].endswith("only the sheet 'data' was read, and not 'about'.")


THREADS = [{"thread": {"replies": [{"body": "oil it"}, {"body": "ride it"}]}}, {"thread": {"replies": []}}]


@pytest.mark.parametrize("form", [json_lines, list, pd.DataFrame, lambda rows: pd.DataFrame(rows).to_parquet()])
def test_a_path_goes_through_objects_and_lists(opened, form):
    table = opened(form(THREADS), "thread.replies.body")
    assert documents(table, "Thread.replies.BODY") == ["oil it\n\nride it", ""]
    with pytest.raises(wv.InputError, match=r"no column 'thread.replies.text'.*`column='thread.replies.body'`"):
        documents(table, "thread.replies.text")
    with pytest.raises(wv.InputError, match=r"Row 1 .* of type dict.*'thread.replies'"):
        documents(table, "thread")


@pytest.mark.parametrize(
    ("content", "column", "expected"),
    [
        (json_lines([{"t": ["a", "b"], "marks": [{"t": "x"}]}, {"t": ["c"], "marks": []}]), "t", [["a", "b"], ["c"]]),
        (json_lines([{"data": [{"t": "a"}, {"t": "b"}]}, {"data": [{"t": "c"}]}]), "t", ["a", "b", "c"]),
        (json.dumps({"train": [{"t": "a"}], "test": [{"t": "b"}, {"t": "c"}]}), "test.t", ["b", "c"]),
        (
            '{"t": NaN}\n{"u": 1}\n{"T": "a\tb"}\n{"t": 12345678901234567890123}',
            "T",
            ["", "", "a\tb", "12345678901234567890123"],
        ),
        ('{"a.b": "dotted", "a": {"b": "nested"}}\n' * 2, "a.b", ["dotted"] * 2),
        ('{"tokens": ["a", "b"], "tags": ["O", "O"]}', "tokens", [["a", "b"]]),
        ('{"en": {"t": "one"}, "zh": {"t": "一"}}', "zh.t", ["一"]),
        ('{"t": {"x": "a", "y": "b"}, "n": {"x": 1, "y": 2}}', "t", ["a", "b"]),
        ('[0, "A b."]\n[1, "C d."]\n', 2, ["A b.", "C d."]),
        ('["a", "b"]\n["c"]\n', None, [["a", "b"], ["c"]]),
        ("[[1, 2],\n [3, 4]]", None, [[1, 2], [3, 4]]),
        ('[\n "One text.",\n "Two"\n]', None, ["One text.", "Two"]),
    ],
    ids=range(12),
)
def test_shapes_of_json(content, column, expected):
    columns = [column] if column else []
    assert documents(text_table("t.json", content, columns=columns), *columns) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json_lines(ROWS) + '{"text": oops}\n' + json_lines(ROWS), "line 5 is not valid JSON"),
        (json_lines(ROWS)[:-20], "line 4 is not valid JSON"),
        ('[{"text": "a"},\n{"text": "b"}', "cut off"),
        (json.dumps({"train": ROWS, "test": ROWS}), "'train.text' or 'test.text'"),
        (FRAME.to_parquet()[:-9], "cut off"),
        (workbook(reviews=SHEET)[:-99], "cut off"),
    ],
    ids=range(6),
)
def test_bad_files(opened, content, message):
    with pytest.raises(wv.InputError, match=message):
        documents(opened(content, "text"), "text")


@pytest.mark.slow
@given(
    st.lists(st.text('a ,"}{]\n房', max_size=9), min_size=1), st.sampled_from([None, 0, "lines"]), st.integers(1, 60)
)
def test_json_is_read_back_however_it_is_cut(texts, indent, size):
    rows = [{"text": text, "more": [{"n": 1}, {"n": 2}]} for text in ["first", *texts]]
    content = json_lines(rows) if indent == "lines" else json.dumps(rows, indent=indent)
    parts = [content[start : start + size] for start in range(12, len(content), size)]
    table = text_table("t", content[:12], parts, columns=["text"])
    assert [cell for batch in table.batches(["text"]) for cell in batch.columns[0]] == ["first", *texts]


@pytest.mark.parametrize("form", [json_lines, pd.DataFrame, lambda rows: pd.DataFrame(rows).to_csv()])
@pytest.mark.parametrize(
    ("cells", "are_tokens"),
    [
        ([["New York", "is", "big"], ["Los Angeles"], ["it's", '"so"'], None], True),
        ([["支持向量机", "是", "分类方法", "。"], ["中华人民共和国"], []], True),
        ([["It is late.", "Go home."], ["Yes"], None], False),
        ([["清晨的雾气笼罩着山谷。"], ["晚风吹过，钟声", "好"]], False),
        ([["Hi", "ok", "yes", "See you at the station tomorrow"]] * 2, False),
        ([["白日依山尽", "黄河入海流"], ["欲穷千里目"]], False),
    ],
    ids=range(6),
)
def test_tokens_or_sentences_are_decided_for_the_column(opened, form, cells, are_tokens):
    table = opened(form([{"t": cell} for cell in cells]), "t")
    assert documents(table, "t") == [cell or [] if are_tokens else "\n\n".join(cell or []) for cell in cells]
    assert table.notes == [f"The column 't' was read as lists of {'tokens' if are_tokens else 'sentences'}."]


def test_a_text_in_brackets_stays_a_text_and_one_among_token_lists_is_refused():
    texts = ["[1]", "[deleted]", "a text"]
    assert documents(memory_table("t", {"t": texts}), "t") == texts
    with pytest.raises(wv.InputError, match="Row 3 of t is 'a text', but the others are lists of tokens"):
        documents(memory_table("t", {"t": [["a"], ["b"], "a text"]}), "t")
    with pytest.raises(wv.InputError, match="NumPy left out its middle"):
        documents(memory_table("t", {"t": ["[1 2]", "[3]", str(np.arange(2000))]}), "t")


@given(st.lists(st.text(max_size=5), max_size=4) | st.lists(st.integers(), max_size=4))
def test_a_printed_list_is_read_back(values):
    assert parse_list(str(values)) == parse_list(json.dumps(values)) == values


def test_lists_as_numpy_prints_them():
    assert parse_list("['a' 'b c'\n 'd']") == ["a", "b c", "d"]
    assert parse_list("[np.str_('a'), np.int64(7)]") == ["a", 7]
    assert parse_list("[101. 102.  nan]") == [101, 102]


def test_ids_that_pandas_padded_stay_the_same_and_long_ones_stay_exact():
    assert are_padded_ids([["101", "102", "103.0"], ["103", "102", ""]])
    assert not are_padded_ids([["1.0", "1.5"]])
    assert documents(memory_table("t", pd.DataFrame({"t": [101, None]})), "t", are_ids=True) == ["101", ""]
    assert documents(text_table("t", "id,t\n1,101.0\n2,\n"), "t", are_ids=True) == ["101", ""]
    tokens = documents(memory_table("t", {"t": [np.array([101, np.nan]), [2**63 + 1]]}), "t", are_ids=True)
    assert repr(tokens) == repr([[101], [2**63 + 1]])
    with pytest.raises(wv.InputError, match="lost its last digits"):
        whole_id(repr(float(2**60)))


def test_a_generator_may_hand_out_one_dictionary_again_and_again():
    def rows():
        row = {}
        for text in TEXTS:
            row["text"] = text
            yield row

    assert documents(memory_table("t", rows()), "text") == TEXTS


def test_the_kind_of_a_column_does_not_depend_on_the_rows_or_the_part_that_is_read():
    rows = [{"id": 1, "t": ["a", "b", "c"]}, {"id": 2, "t": ["New York"]}]
    table = text_table("t", json_lines(rows))
    assert documents(table, "t", where="id=2") == documents(table.over([json_lines(rows[1:])]), "t") == [["New York"]]
    assert documents(memory_table("t", pd.DataFrame(rows)), "t", where="id=2") == [["New York"]]


def test_printed_ids_are_strings_as_all_cells_of_a_text_file_are():
    table = text_table("t", 'id,t\n1,"[7, 007]"\n2,"[[7.0], [8]]"\n')
    assert documents(table, "t", are_ids=True) == [["7", "007"], ["7", "8"]]


def test_a_number_is_no_position_in_a_frame_whose_labels_are_numbers():
    table = memory_table("t", pd.DataFrame([["a", "b"]]))
    assert documents(table, 1) == ["b"]
    with pytest.raises(wv.InputError, match="no column 2"):
        documents(table, 2)


def test_a_dictionary_is_not_taken_for_a_table_of_another_shape():
    translations = {"猫": ["house cat", "tom cat"], "狗": ["guard dog", "lap dog"]}
    assert text_table("t", json.dumps(translations)).sample == [list(translations.values())]
    assert text_table("t", "time,时间\ncat,猫\n").header == []
    assert text_table("t", "source,target\ncat,猫\n").header == ["source", "target"]


def test_what_only_holds_or_promises_a_table_is_refused():
    class LazyFrame:
        columns = ("text",)

        def collect(self):
            return FRAME

    with pytest.raises(wv.SettingsError, match=r"Pass the result of its collect\(\)"):
        memory_table("t", LazyFrame())
    with pytest.raises(wv.SettingsError, match="several tables: 'train', 'test'"):
        memory_table("t", {"train": FRAME, "test": FRAME})
    with pytest.raises(wv.SettingsError, match="equally long"):
        memory_table("t", {"text": TEXTS, "year": [2020]})
