"""Tables as other programs write them, and files that only resemble them."""

import io

import openpyxl
import pandas as pd
import pytest

import wordvane as wv
from wordvane.sources.table import sheet_table, text_batches, text_table

TEXTS = ["The room was clean", "Staff were rude", "We would stay again", "Breakfast was cold"]


def texts_of(table, column, where=None):
    return [cell for batch in text_batches(table, [column], where=where) for cell in batch.columns[0]]


def read(content, column="text", where=None):
    return texts_of(text_table("t", content, columns=[column]), column, where)


@pytest.mark.parametrize("index", [True, False])
def test_the_numbers_with_which_pandas_heads_columns_are_names(index):
    frame = pd.DataFrame([["pos", text] for text in TEXTS])
    assert read(frame.to_csv(index=index), "1") == TEXTS
    assert read(frame.to_csv(index=index), 2 + index) == TEXTS
    assert read(frame[[1, 0]].to_csv(index=index), "1") == TEXTS
    assert read(pd.Series(TEXTS).to_csv(index=index), "0") == TEXTS


def test_a_number_in_a_first_row_of_data_is_no_heading():
    assert read("2,good film\n1,bad one\n", "2") == ["good film", "bad one"]


@pytest.mark.parametrize("header", ["Bewertung;Kommentar\n", ""])
def test_decimal_commas_do_not_part_cells(header):
    content = header + "".join(f"{number},5;{text}, ja\n" for number, text in enumerate(TEXTS))
    assert read(content, 2) == [f"{text}, ja" for text in TEXTS]


@pytest.mark.parametrize(
    ("content", "is_table"),
    [
        ("Words, words, words\nI read them, all day, long\nAnd then, at night, I sleep\n", False),
        ("Title; Subtitle\n" + "".join(f"{text}; {text}\n" for text in TEXTS), False),
        ("text, label\n" + "".join(f"{text}, pos\n" for text in TEXTS), True),
    ],
    ids=range(3),
)
def test_a_title_that_reads_like_a_header_makes_no_table_of_prose(content, is_table):
    assert text_table("t", content).is_evident() == is_table


def test_a_header_that_recurs_in_a_single_column_of_texts_is_passed_over():
    assert read("text\nhello there\ntext\nbye now\n\ufefftext\nagain\n") == ["hello there", "bye now", "again"]


@pytest.mark.parametrize(
    "content",
    [
        'text,author\n"he is tall,Ann\nsecond row,Bob Lee\na disk of 5",Cy\nfourth row,Di\n',
        'text,author\n"well, he is,Ann\nyes, it is,Bob Lee\nno, a 5",Cy\nfourth row,Di\n',
        'user,text\nbob,"a, b"\nx9y_1,"open\nann,between\nZed,shut"\n',
        'id,text,date\n1,"a, b",Jan 5\n2,"open,Feb 6\n3,between,Mar 7\n4,shut",Apr 8\n',
    ],
    ids=range(4),
)
def test_quotes_that_join_unlike_rows_are_reported_beside_any_other_note(content):
    table = text_table("t", content, columns=["text"])
    table.notes.append("Another note.")
    texts_of(table, "text")
    assert "quotes make one row of lines" in table.notes[-1]


@pytest.mark.parametrize(
    "content",
    [
        "id,type,body\n1,image,one two\n2,text,three four\n3,video,five\n",
        "id,type,body\n1,text,one two\n2,image,three four\n",
        "user,type,body\nann,image,one two\nbob,text,three four\ncy,video,five six\n",
        "1,image,one two\n2,text,three four\n3,video,five\n",
    ],
    ids=range(4),
)
def test_a_value_is_not_taken_for_the_heading_that_was_named(content):
    with pytest.raises(wv.InputError, match="has no column 'text'"):
        read(content)


def test_full_rows_may_still_be_titles():
    assert read("Title,Survey\nDate,today\nname,text\nann,one two\n") == ["one two"]


def test_a_codebook_does_not_win_over_the_sheet_that_it_describes():
    book = openpyxl.Workbook()
    for row in [["Variables"], ["text", "What was said"], ["year", "When"]]:
        book.active.append(row)
    data = book.create_sheet("Data")
    for row in [["year", "text"], *([2020, text] for text in TEXTS)]:
        data.append(row)
    content = io.BytesIO()
    book.save(content)
    assert texts_of(sheet_table("t", content.getvalue(), columns=["text"]), "text") == TEXTS


@pytest.mark.parametrize("where", ["price<100", "price=12"])
@pytest.mark.parametrize("other", ["2,5", "1.200,50", "1.200.000"])
def test_points_that_may_mark_thousands_are_not_compared(where, other):
    with pytest.raises(wv.InputError, match="may mark thousands"):
        read(f"price;text\n12.000;a\n{other};b\n", where=where)


def test_one_kind_of_decimal_mark_is_compared():
    assert read("price;text\n1.500;a\n200.25;b\n", where="price<100") == ["a"]
    assert read("price;text\n1,5;a\n200,25;b\n", where="price<100") == ["a"]


def test_a_condition_looks_into_printed_lists_and_suggests_a_range():
    content = "tags,year,text\n\"['a', 'b']\",2019,one\n['c'],2020,two\n[],2021,three\n"
    assert (read(content, where="tags=b"), read(content, where="tags=")) == (["one"], ["three"])
    with pytest.raises(wv.InputError, match=r"write 2019\.\.2021"):
        read(content, where="year=2019-2021")


@pytest.mark.parametrize(("delimiter", "quote"), [("\t", '"'), ("\t", ""), (",", '"'), (";", '"')])
def test_the_row_names_of_r_have_no_heading(delimiter, quote):
    rows = [["text", "author"], *([number, text, "Ann"] for number, text in enumerate(TEXTS, 1))]
    content = "".join(delimiter.join(f"{quote}{cell}{quote}" for cell in row) + "\n" for row in rows)
    assert read(content) == read(content, 2) == TEXTS
    table = text_table("t", content)
    assert "row names" in table.description
    assert [row.cells for row in table.rows(everything=True)][:2] == [["", "text", "author"], ["1", TEXTS[0], "Ann"]]


@pytest.mark.parametrize("mark", ["NA", "NULL", "\\N", "#N/A"])
def test_a_mark_for_a_missing_value_is_no_text(mark):
    table = text_table("t", f"id,text\n1,{mark}\n2,{mark}\n3,NA is a word here\n")
    assert texts_of(table, "text") == ["", "", "NA is a word here"]
    assert table.notes == [f"In the column 'text', cells such as {mark} were read as empty."]


def test_na_among_single_words_is_a_word():
    assert read("id,text\n1,EU\n2,NA\n") == ["EU", "NA"]


def test_escaped_white_space_does_not_glue_words():
    content = 'id,text\n1,"say \\"hi\\" now"\n2,"one\\ntwo\\tthree"\n3,a\\nb\n4,"C:\\\\new\\dir"\n'
    assert read(content) == ['say "hi" now', "one\ntwo\tthree", "a\nb", "C:\\new\\dir"]
    assert read("id\ttext\n1\t\\N\n2\tone\\ntwo \\\\n\n") == ["", "one\ntwo \\n"]
    assert read("id\ttext\n1\tC:\\new\n") == ["C:\\new"]


@pytest.mark.parametrize("column", ["Q2", "Why is that?", 2])
def test_the_further_header_rows_of_qualtrics_are_no_data(column):
    header = 'StartDate,Q2\nStart Date,Why is that?\n"{""ImportId"":""startDate""}","{""ImportId"":""QID2""}"\n'
    assert read(header + "".join(f"2021-03-01,{text}\n" for text in TEXTS), column) == TEXTS
    assert read(header.rstrip(), column) == []


@pytest.mark.parametrize("header", ['n,"Your\ncomment"', "Timestamp,What did you think of your stay?"])
def test_a_heading_may_have_two_lines_or_be_a_question(header):
    assert read(header + "".join(f"\n2021/03/01 10:00,{text}" for text in TEXTS), 2) == TEXTS


@pytest.mark.parametrize(("cell", "expected"), [("NA", ""), ('"NA"', "NA")])
def test_na_is_missing_where_strings_are_quoted_and_it_is_not(cell, expected):
    table = text_table("t", f'"","label"\n"1","EU"\n"2",{cell}\n', columns=["label"])
    assert next(table.batches(["label"])).columns[0] == table.sample_cells("label") == ["EU", expected]


def test_a_value_matches_a_cell_with_a_decimal_comma():
    content = "mark;text\n3,5;a\n2,0;b\n"
    assert [read(content, where=where) for where in ("mark=3.5", "mark=3,5", "mark!=2")] == [["a"]] * 3


def test_doubled_quotes_show_that_lines_like_rows_are_one_cell():
    assert read('id,text\n1,"open\n2,say ""no"""\n3,last\n') == ['open\n2,say "no"', "last"]


def test_the_first_of_like_sheets_is_read_though_it_has_a_title():
    book = openpyxl.Workbook()
    book.active.append(["Reviews"])
    for sheet, text in zip([book.active, book.create_sheet("Later")], TEXTS, strict=False):
        sheet.append(["year", "text"])
        sheet.append([2020, text])
    content = io.BytesIO()
    book.save(content)
    assert texts_of(sheet_table("t", content.getvalue(), columns=["text"]), "text") == TEXTS[:1]
