import csv
import gzip
import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordvane as wv
from wordvane.sources import documents, files

TEXTS = ['She said "no", twice; then | left', "房间很干净", "Two\nlines\there", "plain words again"]
ROWS = [{"id": i, "Text": text, "stars": 5 - i} for i, text in enumerate(TEXTS)]
FRAME = pd.DataFrame(ROWS)
JSON_LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
TABLES = {
    "csv": FRAME.to_csv(index=False),
    "index": FRAME.to_csv(),
    "semicolons": FRAME.to_csv(index=False, sep=";"),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "quoted": FRAME.to_csv(index=False, sep="|", quoting=csv.QUOTE_ALL),
    "excel": ("sep=,\nReviews of 2026,,\n,,\n" + FRAME.to_csv(index=False) + ",,\n")
    .replace("\n", "\r\n")
    .encode("utf-8-sig"),
    "utf-16": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "gzip": gzip.compress(FRAME.to_csv(index=False).encode()),
    "json lines": JSON_LINES,
    "json array": json.dumps(ROWS, indent=2, ensure_ascii=False),
    "parquet": FRAME.to_parquet(),
    "packed parquet": gzip.compress(FRAME.to_parquet()),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="data", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return wv.Corpus.read(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_gives_the_texts_of_its_column_and_is_never_prose(read, kind):
    corpus = read(TABLES[kind], column="text")
    assert corpus.summary.fingerprint == wv.Corpus.read(TEXTS).summary.fingerprint
    assert (corpus.summary.files, corpus.summary.documents) == (1, 4)
    with pytest.raises(wv.InputError, match=r"not plain text.*`column='Text'`.*'id', 'Text', 'stars'"):
        read(TABLES[kind])
    with pytest.raises(wv.InputError, match=r"no column 'body'.*'Text'"):
        read(TABLES[kind], column="body")


@pytest.mark.parametrize(
    ("source", "column"),
    [
        (FRAME, "Text"),
        (FRAME["Text"], None),
        (FRAME["Text"].to_numpy(), None),
        (pa.Table.from_pandas(FRAME), "text"),
        (pa.array(TEXTS), None),
        (ROWS, "text"),
        ([{"review": row} for row in ROWS], "review.text"),
        ([FRAME[:1], FRAME[1:]], "text"),
        (FRAME.to_numpy(), 2),
    ],
    ids=range(9),
)
def test_tables_in_memory(source, column):
    assert list(wv.Corpus.read(source, column=column)) == list(wv.Corpus.read(TEXTS))


@pytest.mark.slow
def test_a_frame_needs_a_column_and_texts_have_none():
    with pytest.raises(wv.InputError, match="Its columns are 'id', 'Text', 'stars'"):
        wv.train([FRAME])
    with pytest.raises(wv.InputError, match="tokens are whole texts"):
        wv.train([[i % 2, f"one of the films of {i}"] for i in range(9)])
    assert "plain" in wv.train(FRAME, wv.SkipGram(dim=2, epochs=1), column="text")
    with pytest.raises(wv.SettingsError, match="`column` applies to tables"):
        wv.Corpus.read(TEXTS, column="text")


def test_missing_values_are_skipped_and_counted(read):
    for corpus in (
        wv.Corpus.read(pd.Series(["a b", None, np.nan, pd.NA], dtype=object)),
        read('{"t": "a b"}\n{"t": null}\n{"u": 1}\n{"t": " "}\n', column="t"),
        read("id,t\n1,a b\n2,\n3,\n4, \n", column="t"),
    ):
        assert (list(corpus), corpus.summary.notes[-1]) == ([["a", "b"]], "Rows with no text were skipped: 3.")


@pytest.mark.parametrize(
    ("content", "column", "expected"),
    [
        ("title,body\nA b,C d\n", ["title", "body"], [["a", "b"], ["c", "d"]]),
        ("1\tgood film\n0\tbad one\n", 2, [["good", "film"], ["bad", "one"]]),
        ("label,text\n1,good film\n0,bad one\n", "2", [["good", "film"], ["bad", "one"]]),
        ('text\nyes, no\n"a ""b"""\nc\n', "text", [["yes", "no"], ["a", "b"], ["c"]]),
        ('id\ttext\n1\t"open\n2\tshut"\n3\t"a" b\n', "text", [["open"], ["shut"], ["a", "b"]]),
        ("id,text\n1,a\nid,text\n2,b\n", "text", [["a"], ["b"]]),
        ('id, text\n1, "a, b"\n', "text", [["a", "b"]]),
        ('{"t": ["New York", "x", "y"]}\n{"t": ["Z"]}', "t", [["New York", "x", "y"], ["Z"]]),
        ('{"t": ["We ran.", "It fell."]}\n{"t": ["No"]}', "t", [["we", "ran"], ["it", "fell"], ["no"]]),
        ('["a", "b"]\n["c", "D"]\n', None, [["a", "b"], ["c", "D"]]),
        ("[[1, 2],\n [3, 4]]", None, [[1, 2], [3, 4]]),
        ("[3, 4]\n[5]\n", None, [[3, 4], [5]]),
        ('1,"a, b",drama|comedy\n2,"c d",action|crime\n', 2, [["a", "b"], ["c", "d"]]),
        ("1,a b,drama;comedy\n2,c d,action;crime\n", 2, [["a", "b"], ["c", "d"]]),
        ("1;a, b\n2;c, d\n", 2, [["a", "b"], ["c", "d"]]),
        ("a b,\nc d\ne f,pos\ng h,neg\n", 1, [["a", "b"], ["c", "d"], ["e", "f"], ["g", "h"]]),
        ("ham\tOk\nspam\tWin a prize\nham\tI am late\n", 2, [["ok"], ["win", "a", "prize"], ["i", "am", "late"]]),
        ('[0, "A b."]\n[1, "C d."]\n', 2, [["a", "b"], ["c", "d"]]),
        ('{"version": 1, "data": [{"text": "A b."}, {"text": "C d."}]}', "text", [["a", "b"], ["c", "d"]]),
        (pd.DataFrame({"id": [5, 6], "text": ["A b.", "C d."]}).to_json(), "text", [["a", "b"], ["c", "d"]]),
        ("__label__1 A b\nC __label__x d\n", None, [["a", "b"], ["c", "d"]]),
    ],
    ids=range(21),
)
def test_shapes_of_tables(read, content, column, expected):
    assert list(read(content, column=column)) == expected


@pytest.mark.parametrize("content", ['[\n  "One text.",\n  "Two"\n]', '["One text.", "Two"]', '"One text."\n"Two"\n'])
def test_json_of_texts(read, content):
    assert list(read(content, "texts.json")) == [["one", "text"], ["two"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text\n1,a\n2,yes, no\n", "line 3: expected 2 cells, found 3"),
        ("id,text\n1,a\n\n2\n", "line 4: expected 2 cells, found 1"),
        ('Title\nid,text\n1,a\n2,"open\n3,b\n', "line 4: a quote is not closed"),
        ("text,text\na,b\n", "2 columns named"),
        (JSON_LINES + '{"text": oops}\n' + JSON_LINES, "line 5 is not valid JSON"),
        (JSON_LINES[:-20], "line 4 is not valid JSON"),
        ('[{"text": "a"},\n{"text": "b"}', "cut off"),
        ('{"text": {"en": "a"}}', "Row 1 .* of type dict"),
        (FRAME.to_parquet()[:-9], "cut off"),
        ("Just prose.\n", "is not a table"),
    ],
    ids=range(10),
)
def test_bad_tables(read, content, message):
    with pytest.raises(wv.InputError, match=message):
        read(content, column="text")


@pytest.mark.parametrize(
    "content",
    [
        "Hello, world\nGood night, moon\nSo long, and thanks\nYes, sir\nNo, madam\n",
        "床前明月光,疑是地上霜。\n举头望明月,低头思故乡。\n白日依山尽,黄河入海流。\n欲穷千里目,更上一层楼。\n",
        "[1] A note.\n[2] Another.\n",
        "[1, 2] are cited here.\n",
        "{curly} prose\n",
        "1\t2\t3\n4\t5\t6\n7\t8\t9\n1\t5\t9\n",
        "\tAn indented line.\n\tAnd another one.\n\tAnd a third.\n\tThe end of it.\n",
        "In 1999, 5 men came\nIn 2001, 7 men left\n",
        "\tIt was late\n" + "\tThe rain had not stopped since morning, it seemed.\n" * 9,
        "第一章,开端\n那天早上我们去了公园,看到很多人在跑步\n",
    ],
    ids=range(10),
)
def test_regular_prose_is_no_table(read, content):
    assert list(read(content)) == list(read(content, plain=True))


def test_a_title_does_not_make_prose_of_json(read):
    with pytest.raises(wv.InputError, match="line 1 is not valid JSON"):
        read("Exported today\n" + JSON_LINES)


def test_labelled_lines_and_names_tell_a_table_and_plain_overrules_them(read):
    labelled = "".join(f"{'pos' if i % 2 else 'neg'}\tfilm number {i}\n" for i in range(20))
    for content, name in [(labelled, "data"), ("label,text\npos\nneg\n", "data"), ("text\na b\n", "one.CSV")]:
        with pytest.raises(wv.InputError, match=r"is a table.*`plain=True`"):
            read(content, name)
        assert list(read(content, name, plain=True)) == [
            line.replace(",", " ").split() for line in content.splitlines()
        ]


CELLS = st.lists(st.text('ab ,;|\t\n"房', min_size=1, max_size=9).filter(str.strip), min_size=1, max_size=8)


@pytest.mark.slow
@given(CELLS, st.sampled_from([*",;\t", "json", "array"]), st.integers(1, 30))
def test_what_the_libraries_write_is_read_back_however_it_is_cut(texts, kind, chunk):
    texts = ['a "quoted" word'] * 9 + texts  # the head is made of these, which show how cells are quoted
    rows = [{"id": i, "text": text} for i, text in enumerate(texts)]
    content = io.StringIO()
    if len(kind) == 1:
        csv.writer(content, delimiter=kind).writerows([("id", "text"), *map(dict.values, rows)])
    else:
        content.write(json.dumps(rows, indent=1) if kind == "array" else "\n".join(map(json.dumps, rows)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "_CHUNK_BYTES", chunk)
        patch.setattr(documents, "_HEAD_CHARACTERS", 100)
        found = documents.DocumentReader(column="text").documents(io.BytesIO(content.getvalue().encode()))
        assert [text.lstrip(" ") for text in found] == [text.lstrip(" ") for text in texts]


def test_a_file_that_is_reached_twice_is_read_once(tmp_path):
    (tmp_path / "a").write_text("one two")
    (tmp_path / "b").symlink_to("a")
    (tmp_path / "c").hardlink_to(tmp_path / "a")
    (tmp_path / "copy.gz").write_text("one two")  # and is not compressed, whatever its name
    corpus = wv.Corpus.read([tmp_path, tmp_path / "a"])
    assert (corpus.summary.files, len(corpus), corpus.summary.repeats) == (2, 4, 1)
    assert corpus.summary.notes == ("Files that were reached twice, as through a link, were read once: 3.",)


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("SKU-1 007 a.B\n007 SKU-1\n", None),
        ("SKU-1,007,a.B\n007, SKU-1,\n", None),
        ('sep=;\r\n# Exported today\r\nSKU-1;"007";a.B\r\n\r\n007;SKU-1', None),
        ("SKU-1\t007\ta.B\n007\tSKU-1\n", None),
        ("user,items\n1,SKU-1 007 a.B\n2,007 SKU-1\n", "items"),
        (pd.DataFrame({"items": [["SKU-1", "007", "a.B"], ["007", "SKU-1"]]}).to_csv(), "items"),
        (pd.DataFrame({"items": [["SKU-1", "007", "a.B"], ["007", "SKU-1"]]}).to_parquet(), "items"),
    ],
    ids=range(7),
)
def test_items_are_left_untouched(read, content, column):
    assert list(read(content, "ids.csv", tokenizer="items", column=column)) == [
        ["SKU-1", "007", "a.B"],
        ["007", "SKU-1"],
    ]


def test_items_may_have_spaces_and_a_log_of_events_is_no_list_of_sequences(read):
    corpus = read("whole milk,eggs\nwhole milk\neggs,ham\n", tokenizer="items")
    assert (corpus.words, corpus.summary.notes) == (["whole milk", "eggs", "ham"], ("Items were split at commas.",))
    for log in ["user_id,item_id\nu0,B0\nu0,B7\n", "1\t5\t3\t1700000000\n1\t6\t4\t1700000009\n", "u1\t12 7\nu2\t9 4\n"]:
        with pytest.raises(wv.InputError, match="whole sequence"):
            read(log, tokenizer="items")
