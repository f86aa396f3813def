"""One text for each line or row, in order, whatever the source."""

import csv
import gzip
import io
import json
import random
import zipfile

import numpy as np
import pytest

import wordvane as wv
from wordvane.sources.row_reader import RowReader, is_streamed


def read(source, **options):
    batches = list(RowReader(**options).read(source))
    assert all(len(batch.ids) == len(batch.texts) for batch in batches)
    return [row for batch in batches for row in zip(batch.ids, batch.texts, strict=True)]


def texts(source, **options):
    return [text for _, text in read(source, **options)]


def ids(source, **options):
    return [row_id for row_id, _ in read(source, column="text", id_column="id", **options)]


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="texts.txt"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("", []),
        ("\n", [""]),
        ("\n\na b\n \n猫\n\n", ["", "", "a b", " ", "猫", ""]),
        ("\ufeffa\r\n\r\nb", ["a", "", "b"]),
        ("a\u2028b\x0cc\x85d\ne\n", ["a\u2028b\x0cc\x85d", "e"]),
        ("__label__x a\n__label__y", ["  a", " "]),
    ],
)
def test_every_line_is_a_row(write, content, lines):
    assert read(write(content)) == list(enumerate(lines, 1))


def test_lines_keep_their_numbers_across_chunks(write):
    lines = ["" if number % 7 == 0 else f"line {number} 猫" for number in range(150_000)]
    path = write(gzip.compress("\n".join(lines).encode(), 1), "texts.gz")
    assert read(path) == list(enumerate(lines, 1))
    assert max(len(batch.texts) for batch in RowReader().read(path)) < 20_000


def test_a_line_keeps_its_tags(write):
    path = write("good<br>film\n\n<p>bad</p>\n<b></b>\n")
    assert texts(path) == path.read_text().splitlines()
    assert texts(path, plain=True)[0] == "good<br>film"


def test_wrapped_prose_stays_lines_unless_a_unit_is_named(write):
    paragraph = "the quick brown fox jumps over the lazy dog and runs\n" * 4 + "far away.\n"
    path = write("\n".join([paragraph] * 3))
    reader = RowReader()
    assert sum(len(batch.texts) for batch in reader.read(path)) == 17
    assert "unit='paragraph'" in reader.notes()[0]
    assert texts(path, unit="paragraph") == [" ".join(paragraph.split())] * 3
    assert read(path, unit="file") == [(str(path), path.read_text())]


def test_rows_of_several_files_are_named_by_their_file(write):
    first = write("a\nb", "folder/1.txt")
    empty = write("", "folder/2.txt")
    last = write("c\n", "folder/3.txt")
    assert read(first.parent) == [(f"{first}:1", "a"), (f"{first}:2", "b"), (f"{last}:1", "c")]
    assert read(first.parent, unit="file") == [(str(first), "a\nb"), (str(empty), ""), (str(last), "c\n")]
    assert texts([last, first, last]) == ["c", "a", "b", "c"]
    archive = first.parent / "both.zip"
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("x", "a")
        packed.writestr("y", "b")
    assert read(archive) == [(f"{archive}/x:1", "a"), (f"{archive}/y:1", "b")]


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("length", [30, 90_000])
def test_csv_has_the_rows_that_were_written(write, width, length):
    choose = random.Random(width).choice
    cells = ["", "", "the cat sat on the mat", 'he said "no", twice', "two\n\nlines here", "text", "猫 和 狗"]
    rows = [[choose(cells) for _ in range(width)] for _ in range(length)]
    file = io.StringIO()
    csv.writer(file).writerows([["text", "title", "note"][:width], *rows])
    assert texts(write(file.getvalue(), "t.csv"), column="text") == [row[0] for row in rows]


def test_a_blank_line_is_a_row_only_in_a_single_column(write):
    assert texts(write("text\na b\n\nc d\n", "t.csv"), column="text") == ["a b", "", "c d"]
    assert texts(write("id,text\n1,a b\n\n,\n2,c d\n\n", "t.csv"), column="text") == ["a b", "", "c d"]


def test_a_header_of_several_lines_is_no_row_and_a_repeated_one_is_reported(write):
    assert texts(write('Title\n\n"the\nid",text\n1,a b\n2,c d\n', "t.csv"), column="text") == ["a b", "c d"]
    reader = RowReader(column="text")
    (batch,) = reader.read(write("id,text\n1,a b\nid,text\n2,c d\n", "t.csv"))
    assert batch.texts == ["a b", "text", "c d"]
    assert "header recurs" in reader.notes()[-1]


def test_a_first_row_without_text_is_no_title(write):
    rows = "1,\n2,the cat sat\n3,a dog ran\n4,the end came\n"
    assert texts(write(rows, "t.csv"), column=2) == ["", "the cat sat", "a dog ran", "the end came"]
    assert texts(write("\n\n", "t.csv"), column=2) == []


def test_missing_cells_are_empty_texts_in_every_format(write, tmp_path):
    pandas = pytest.importorskip("pandas")
    records = [{"id": 1, "text": None}, {"id": 2, "text": "a b"}, {}, {"id": 4, "text": "c d"}]
    frame = pandas.DataFrame(records)
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    write("\n".join(map(json.dumps, records)), "t.jsonl")
    for source in [records, iter(records), frame, *tmp_path.iterdir()]:
        assert read(source, column="text", id_column="id") == [(1, ""), (2, "a b"), (None, ""), (4, "c d")], source
    assert texts(frame["text"]) == ["", "a b", "", "c d"]


def test_where_leaves_rows_out_and_the_others_keep_their_numbers(write):
    path = write("party,text\nWhig,a b\nTory,c d\n,\nWhig,\n", "t.csv")
    assert read(path, column="text", where={"party": "Whig"}) == [(1, "a b"), (4, "")]


def test_several_columns_make_one_text():
    table = {"title": ["a", None], "text": ["b c", None], "tags": [["x"], []], "more": [["y"], None]}
    assert texts(table, column=["title", "text"]) == ["a\n\nb c", ""]
    assert texts(table, column=["tags", "more"]) == [["x", "y"], []]
    assert texts(table, column=["title", "tags"]) == ["a\n\nx", ""]


def test_texts_in_python_stay_as_they_are():
    given = ["<p>a</p>", None, ["b"], float("nan"), [], __file__]
    assert texts(iter(given)) == ["<p>a</p>", "", ["b"], [], [], __file__]
    assert texts(np.array([[1, 2], [3, 4]])) == [[1, 2], [3, 4]]
    assert texts(np.empty((2, 0), int)) == [[], []]
    letters = set("qwertyuiop")
    assert texts(letters) == list(letters)
    assert not is_streamed(__file__)


def test_lines_of_items_are_split_as_in_training(write):
    assert texts(write("\na b,c\n\nd,e\n"), are_ids=True) == [[], ["a b", "c"], [], ["d", "e"]]
    assert texts(write("0,1,2\n5,6,7.0\n8,9,\n", "t.csv"), are_ids=True) == [["5", "6", "7"], ["8", "9"]]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["7", "-3", "", "1234567890123456789"], [7, -3, None, 1234567890123456789]),
        (["7", "007", ""], ["7", "007", None]),
        (["1_000", "+5", "７"], ["1_000", "+5", "７"]),
        (["7.0", "", "8.0"], [7, None, 8]),
        (["1.0", "1.10"], ["1.0", "1.10"]),
    ],
)
def test_ids_of_csv_are_integers_only_if_nothing_is_lost(write, cells, expected):
    assert ids(write("id,text\n" + "".join(f"{cell},a b\n" for cell in cells), "t.csv")) == expected


def test_ids_of_other_formats_keep_their_types():
    assert ids({"id": ["7", np.int64(8), 9.0, float("nan")], "text": list("abcd")}) == ["7", 8, 9, None]
    with pytest.raises(wv.InputError, match="lost its last digits"):
        ids({"id": [1234567890123456789.0], "text": ["a"]})
    with pytest.raises(wv.InputError, match="An id is a string or an integer"):
        ids({"id": [[1]], "text": ["a"]})


def test_an_option_that_does_not_apply_is_refused(write):
    with pytest.raises(wv.InputError, match="no column of ids"):
        read(write("a b\n"), id_column="id")
    with pytest.raises(wv.InputError, match="`where` does not apply"):
        read(write("a b\n"), where={"a": 1})
    with pytest.raises(wv.SettingsError, match="only to text files"):
        read({"text": ["a"]}, column="text", unit="file")
    with pytest.raises(wv.SettingsError, match="unit"):
        RowReader(unit="auto")
