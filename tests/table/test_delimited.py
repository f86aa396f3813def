import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordvane as wv
from wordvane.sources.table import HEAD_CHARACTERS, delimited, read_table, text_table

TEXTS = ['She said "no", twice; then | left', "房间很干净", "Two\nlines\there", "it's plain"]
ROWS = [["id", "Text", "stars"], *([str(i), text, str(5 - i)] for i, text in enumerate(TEXTS))]


def written(rows, **dialect):
    content = io.StringIO()
    csv.writer(content, lineterminator="\n", **dialect).writerows(rows)
    return content.getvalue()


def cells_of(table, column):
    return [cell for batch in table.batches([column]) for cell in batch.columns[0]]


def read(content, column="text"):
    return cells_of(text_table("t", content, columns=[column]), column)


@pytest.mark.parametrize("columns", [(), ["text"]])
@pytest.mark.parametrize(
    ("content", "description"),
    [
        (written(ROWS), "CSV with a header"),
        (written(ROWS, delimiter=";"), "CSV with semicolons and a header"),
        (written(ROWS, delimiter="\t"), "TSV with a header"),
        (written(ROWS, delimiter="|", quoting=csv.QUOTE_ALL), "CSV with bars and a header"),
        (written(ROWS, quotechar="'"), "CSV with single quotes and a header"),
        (written(ROWS, quotechar="'", quoting=csv.QUOTE_ALL), "CSV with single quotes and a header"),
        (written(ROWS, doublequote=False, escapechar="\\"), "CSV with backslashes before quotes and a header"),
        ('sep=,\nThe "best\n' + written(ROWS), "CSV with a header below 1 title row"),
        ("Reviews,,\nExported,today,\n,,\n" + written(ROWS) + ",,\n\n", "CSV with a header below 2 title rows"),
        ("Text\n\n" + written(ROWS), "CSV with a header below 1 title row"),
    ],
    ids=range(10),
)
def test_the_layout_is_found_with_or_without_a_column_and_is_described(content, description, columns):
    table = text_table("t", content, columns=columns)
    assert (table.description, table.header, table.is_evident()) == (description, ROWS[0], True)
    assert table.sample == [row.cells for row in table.rows()] == ROWS[1:]
    assert cells_of(table, "text") == cells_of(table, 2) == TEXTS


def test_rows_have_the_numbers_of_their_lines_and_batches_those_of_the_data():
    table = text_table("t", 'Title\nid,text\n7,"a\nb"\n\n,\n8,c\nid,text\n9,d')
    assert list(table.rows()) == [(3, ["7", "a\nb"]), (7, ["8", "c"]), (9, ["9", "d"])]
    assert [row.cells for row in table.rows(everything=True)][:5] == [["Title"], ["id", "text"], ["7", "a\nb"], [], []]
    assert [number for batch in table.batches(["text"]) for number in batch.numbers] == [1, 2, 3]
    assert list(table.lines())[:3] == ["Title", "id,text", '7,"a']


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('id\ttext\n0\t";\n\t"\n', [";\n\t"]),
        ('id\ttext\n1\t"open\n2\tshut"\n3\t"a" b\n', ['"open', 'shut"', '"a" b']),
        ('id\ttext\n1\t"Hello"\n2\tsay "no"\n', ['"Hello"', 'say "no"']),
        ('id\ttext\n1\t"Hello"\n2\t"say ""no"""\n', ["Hello", 'say "no"']),
        ('id,text\n1,"open\n2,between\n3,shut"\n4,last\n', ['"open', "between", 'shut"', "last"]),
        ('text,id\n"open,1\nshut",2\n', ['"open', 'shut"']),
        ('id,text\n1,"Dear sir\nYes, it is"\n', ["Dear sir\nYes, it is"]),
        ("id,text\n1,'tis so\n2,the boys'\n3,'a'\n", ["'tis so", "the boys'", "'a'"]),
        ('id,text\n1,a 5" disk\n2,"b, c"\n', ['a 5" disk', "b, c"]),
        ('text\nyes, no\n"a\nb\n', ["yes, no", '"a', "b"]),
        ('id, text\n1, "a, b"\n2, c\n', ["a, b", "c"]),
    ],
    ids=range(11),
)
def test_quoting_is_decided_for_the_file(content, expected):
    assert read(content) == expected


def test_stray_quotes_in_a_file_that_quotes_are_reported():
    table = text_table("t", 'id,text\n1,"a, b"\n2,"open\n3,between\n4,shut"\n')
    assert len(cells_of(table, "text")) == 2
    assert "lines 3 to 5" in table.notes[0]


@pytest.mark.parametrize(
    ("late_rows", "expected"), [('1\t"a\n\tb"\n', ["a\n\tb"]), ('1\t"a\n2\tb"\n', ['"a', 'b"']), ('1\t"a\n', ['"a'])]
)
def test_the_first_quotes_decide_if_the_head_has_none(late_rows, expected):
    head = "id\ttext\n" + f"0\t{'word ' * 200}\n" * (HEAD_CHARACTERS // 1000)
    texts = cells_of(text_table("t", head, [late_rows]), "text")
    assert texts[HEAD_CHARACTERS // 1000 :] == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text\n1,a\n2,yes, no\n", "line 3: expected 2 cells, found 3"),
        ('id,text\n1,"a\nb"\n\n2\n', "line 5: expected 2 cells, found 1"),
        ('Title\nid,text\n1,a\n2,"open\n3,b\n', "line 4: a quote is not closed"),
        ("text,text\na,b\n", "2 columns named"),
        ("id,body\n1,a b\n", "no column 'text'.*`column='body'`.*'id', 'body'"),
        ("1,a b\n2,c d\n", "no column 'text'.*`column=2`.*no header"),
        ("Just prose.\n", "is not a table"),
    ],
    ids=range(7),
)
def test_bad_tables(content, message):
    with pytest.raises(wv.InputError, match=message):
        read(content)


def test_spaces_part_cells_only_where_they_are_allowed_and_nothing_else_does():
    content = "# Rated, by us\ncat  dog 7,5\nsun moon   3\n"
    assert text_table("t", content, spaces=True, min_width=3).sample == [["cat", "dog", "7,5"], ["sun", "moon", "3"]]
    assert text_table("t", content, min_width=3).delimiter is None
    assert text_table("t", "New York\tcity\nold man\tperson\n", spaces=True).delimiter == "\t"


def test_chinese_headings_are_known():
    table = text_table("t", "标签,评论\n好,不错\n差,太小\n")
    assert (table.find_role("label"), table.find_role("text"), table.is_evident()) == (0, 1, True)


@pytest.mark.parametrize(
    "content",
    [
        "Hello, world\nGood night, moon\nSo long, and thanks\nYes, sir\nNo, madam\n",
        "床前明月光,疑是地上霜。\n举头望明月,低头思故乡。\n白日依山尽,黄河入海流。\n欲穷千里目,更上一层楼。\n",
        "[1] A note.\n[2] Another.\n",
        "1\t2\t3\n4\t5\t6\n7\t8\t9\n1\t5\t9\n",
        "\tAn indented line.\n\tAnd another one.\n\tAnd a third.\n\tThe end of it.\n",
        "In 1999, 5 men came\nIn 2001, 7 men left\n",
        "\tIt was late\n" + "\tThe rain had not stopped since morning, it seemed.\n" * 9,
        "第一章,开端\n那天早上我们去了公园,看到很多人在跑步\n",
        "",
    ],
    ids=range(9),
)
def test_regular_prose_is_no_table_and_its_rest_is_untouched(content):
    rest = iter(["more"])
    assert not text_table("t", content, rest).is_evident()
    assert list(rest) == ["more"]


def test_a_part_of_a_file_is_read_with_the_layout_of_its_head():
    table = text_table("t", "Title\nid;text\n1;a\n").over(['2;"b;', ' c"\n3;d\n'])
    assert cells_of(table, "text") == ["b; c", "d"]


def test_a_long_cell_leaves_the_limit_of_the_csv_module_as_it_was(tmp_path):
    limit = csv.field_size_limit()
    long_text = "one, two\n" * 40_000
    (tmp_path / "t.csv").write_text(written([["id", "text"], [1, long_text], [2, "short"]]))
    table = read_table(tmp_path / "t.csv")
    assert cells_of(table, "text") == [row.cells[1] for row in table.rows()] == [long_text, "short"]
    assert csv.field_size_limit() == limit


def in_parts(content, size):
    return [content[start : start + size] for start in range(0, len(content), size)]


@pytest.mark.slow
@given(st.lists(st.text("ab ,;|\t\n\"'房", max_size=9), max_size=8), st.sampled_from(",;|\t"), st.integers(1, 60))
def test_what_the_csv_module_writes_is_read_back_however_it_is_cut(texts, delimiter, size):
    content = written([("id", "text"), *enumerate(texts)], delimiter=delimiter)
    expected = [text.lstrip(" ") for text in texts]
    for table in (text_table("t", content), text_table("t", content[:8], in_parts(content[8:], size))):
        assert [text.lstrip(" ") for text in cells_of(table, "text")] == expected


@pytest.mark.slow
@given(
    st.lists(st.sampled_from(["a", "房", " ", ",", ",", '"', '""', '"a"', "\n", "\n", "id,text\n"])), st.integers(1, 40)
)
def test_regular_blocks_give_what_the_csv_module_gives(pieces, size):
    def outcome():
        table = text_table("t", 'id,text\n1,"a, b"\n', in_parts("".join(pieces), size))
        try:
            return cells_of(table, "id"), cells_of(table, "text"), table.notes
        except wv.InputError as error:
            return str(error)

    fast = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "find_cells", lambda *arguments: None)
        assert outcome() == fast


@pytest.mark.parametrize("title", ["Reviews of 2026\n", "# Rated by us\n\n", "Reviews,\n"])
def test_a_title_may_stand_above_rows_with_no_header(title):
    table = text_table("t", title + "1,good film\n0,bad one\n1,fine by me\n")
    assert table.description == "CSV with no header, below 1 title row"
    assert cells_of(table, 1) == ["1", "0", "1"]


def test_stray_quotes_are_found_among_unlike_rows_and_reported_in_a_single_column():
    rows = [f"{i}\tsay {i}" for i in range(9)]
    rows[1] = '1\t"open'
    rows[4] = "\tno id"
    rows[7] = '7\tshut"'
    assert len(read("id\ttext\n" + "\n".join(rows))) == 9
    table = text_table("t", 'text\n"open\nshut"\n', columns=["text"])
    assert cells_of(table, "text") == ["open\nshut"]
    assert "lines 2 to 3" in table.notes[0]


def test_stray_quotes_around_texts_with_commas_are_reported_and_a_letter_is_not():
    start = 'id,text,stars\n1,"a, b",5\n'
    strays = text_table("t", start + '2,"open, one,4\n3,between,3\n4,shut, at last",1\n')
    letter = text_table("t", start + '2,"Dear sir, or madam,\n3, or 4, of us came",1\n')
    assert len(cells_of(strays, "text")) == len(cells_of(letter, "text")) == 2
    assert ("lines 3 to 5" in strays.notes[0], letter.notes) == (True, [])
    with pytest.raises(wv.InputError, match="line 3: expected 2 cells"):
        read('id,text\n1,"open\n2,between, here\n3,shut"\n')


def test_a_heading_may_be_a_number_and_may_recur_in_a_single_column():
    assert read("name,2020\nx,c d\n", "2020") == ["c d"]
    assert read("word\nsword\nword\n", "word") == ["sword", "word"]
    with pytest.raises(wv.InputError, match="as R writes them"):
        read("id,text\n1,7,a b\n")
