"""What `embed` makes of tables, records and open files."""

import io
import warnings

import numpy as np
import pytest

import wordvane as wv

WORDS = ["cat", "dog", "p", "b", "amp", "1", "Star Wars", "text"]
MODEL = wv.Embeddings(WORDS, np.eye(len(WORDS)), tokenizer=wv.Tokenizer())
RECORDS = [{"id": 1, "text": "cat"}, {"id": 2, "text": "dog"}]


@pytest.mark.parametrize("container", [list, iter])
def test_records_need_a_column(container):
    with pytest.raises(wv.WordvaneError, match="`column`"):
        MODEL.embed(container(RECORDS))
    assert MODEL.embed(container(RECORDS), column="text").tolist() == MODEL.embed(["cat", "dog"]).tolist()


def test_a_dictionarys_keys_are_not_taken_for_texts():
    with pytest.raises(wv.SettingsError, match=r"\.values\(\)"):
        MODEL.embed({"cat": "dog"})
    assert MODEL.embed({"cat": ["dog"]}, column="cat").tolist() == MODEL.embed(["dog"]).tolist()


@pytest.mark.parametrize("container", [list, iter, lambda rows: np.array(rows, object)])
@pytest.mark.parametrize("rows", [[("the cat",), ("A dog.",)], [(1, "the cat"), (2, "a dog")], [("猫在这里。",)]])
def test_rows_that_are_taken_for_tokens_get_a_warning(container, rows):
    with pytest.warns(UserWarning, match="table's rows"):
        MODEL.embed(container(rows))


def test_tokens_with_spaces_get_no_warning_if_they_are_known():
    with warnings.catch_warnings(action="error"):
        MODEL.embed([["Star Wars", "The Matrix"], ["zebra"], ["Star Wars"]])


@pytest.mark.parametrize("plain_rows", [0, 3_000])
def test_a_row_with_markup_has_the_vector_of_its_string(plain_rows, tmp_path):
    texts = ["cat"] * plain_rows + ["<p>the <b>cat</b> sat</p>", "<p>dog &amp; cat</p>"] * 3
    (tmp_path / "texts.txt").write_text("\n".join(texts))
    (tmp_path / "texts.csv").write_text("\n".join(["text", *texts]))
    expected = MODEL.embed(texts)
    np.testing.assert_array_equal(MODEL.embed(tmp_path / "texts.txt"), expected)
    np.testing.assert_array_equal(MODEL.embed(tmp_path / "texts.csv", column="text"), expected)


def test_an_open_file_gives_a_vector_a_line_though_it_is_a_table():
    lines = ["id,text\n", "1,cat\n", "2,dog\n"]
    np.testing.assert_array_equal(MODEL.embed(io.StringIO("".join(lines))), MODEL.embed(lines))
    np.testing.assert_array_equal(MODEL.embed(io.StringIO("".join(lines)), column="text"), MODEL.embed(["cat", "dog"]))
