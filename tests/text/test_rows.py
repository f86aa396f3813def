"""Rows of tables and lists as documents: their numbers, their kept cells, and the choice among them."""

import io
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import wordvane as wv
from wordvane.sources import elements
from wordvane.sources.batches import IdMatrix
from wordvane.sources.documents import DocumentReader, require_documents

SPEECHES = pd.DataFrame(
    {
        "year": [1841, 1845, 1849, 1850, 1853],
        "party": ["Whig", "Democratic", "Whig", "Whig", "Democratic"],
        "text": ["Banks first", "Texas next", None, "A compromise", "A purchase"],
    }
)
WRITERS = {
    "csv": lambda path: SPEECHES.to_csv(path, index=False, sep=";"),
    "jsonl": lambda path: SPEECHES.to_json(path, orient="records", lines=True),
    "parquet": SPEECHES.to_parquet,
    "xlsx": lambda path: SPEECHES.to_excel(path, index=False),
}


@pytest.fixture(params=WRITERS)
def speeches(request, tmp_path):
    path = tmp_path / f"speeches.{request.param}"
    WRITERS[request.param](path)
    return path


def test_where_chooses_rows_which_keep_their_numbers_and_cells(speeches):
    corpus = wv.Corpus.read(speeches, column="text", where={"party": "Whig"}, keep_columns="year")
    assert list(corpus) == [["banks", "first"], ["a", "compromise"]]
    assert list(corpus.rows.numbers) == [1, 4]
    assert list(map(int, corpus.rows.cells["year"])) == [1841, 1850]
    layout, chosen, empty = corpus.summary.notes
    assert layout.startswith(f"{speeches.name} was read as ")
    assert chosen == "`where` chose 3 of 5 rows, and left out 2."
    assert empty == "Rows with no text were skipped: 1."


def test_the_summary_gives_the_delimiter_and_the_header(tmp_path):
    for name in "abcde":
        WRITERS["csv"](tmp_path / name)
    notes = wv.Corpus.read(tmp_path, column="text").summary.notes
    assert notes[0] == "a, b, c and 2 more were read as CSV with semicolons and a header."


def test_a_value_need_only_be_in_one_table_of_a_folder(tmp_path):
    SPEECHES[:1].to_csv(tmp_path / "a.csv")
    SPEECHES[1:].to_csv(tmp_path / "b.csv")
    assert list(wv.Corpus.read(tmp_path, column="text", where="year=1851..")) == [["a", "purchase"]]
    with pytest.raises(wv.InputError, match="Tory"):
        wv.Corpus.read(tmp_path, column="text", where="party=Tory")


def test_a_part_of_a_corpus_may_have_no_chosen_row():
    reader = DocumentReader(column="text", where="party=Tory", is_part=True)
    assert list(reader.documents(SPEECHES)) == []
    with pytest.raises(wv.InputError, match="none of the 5 rows"):
        require_documents(reader.stats)


@pytest.mark.parametrize("option", [{"where": "party=Whig"}, {"keep_columns": "party"}])
def test_what_is_no_table_does_not_ignore_the_options_of_one(option):
    for source in (["a text"], np.ones((2, 2), int), io.StringIO("Some prose.\n")):
        with pytest.raises(wv.InputError, match=f"`{next(iter(option))}` does not apply"):
            wv.Corpus.read(source, **option)


def test_examples_and_counts_come_from_the_chosen_rows():
    reading = {"column": "text", "where": "year=1851.."}
    model = wv.Embeddings(["a"], np.ones((1, 2)), tokenizer=wv.Tokenizer())
    assert wv.find_examples(model, "a", SPEECHES, **reading) == {"a": "A purchase"}
    assert sorted(wv.Cooccurrence.count(SPEECHES, min_count=1, **reading).words) == ["a", "purchase"]


def test_hit_rate_takes_the_options_that_its_errors_advise(tmp_path):
    model = wv.Embeddings(["user", "item", "x"], [[1, 0], [1, 0.1], [0, 1]])
    baskets = pd.DataFrame({"split": ["train", "test"], "items": ["user x", "user item"]})
    assert wv.hit_rate(model, baskets, k=1, column="items", where="split=test").value == 1
    (tmp_path / "log").write_bytes(b"user,item\nx,\xff\nx,user\n")
    with pytest.raises(wv.InputError, match="`encoding_errors='replace'`"):
        wv.hit_rate(model, tmp_path / "log")
    with pytest.raises(wv.InputError, match="`plain=True`"):
        wv.hit_rate(model, tmp_path / "log", encoding_errors="replace")
    assert wv.hit_rate(model, tmp_path / "log", encoding_errors="replace", plain=True).total == 3


def test_a_workbook_is_read_wherever_it_is(tmp_path):
    WRITERS["xlsx"](tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.write(tmp_path / "a.xlsx", "a.xlsx")
    (tmp_path / "~$a.xlsx").write_bytes(b"\0")  # Excel's, while the workbook is open
    expected = list(wv.Corpus.read(SPEECHES, column="text"))
    assert list(wv.Corpus.read(tmp_path, column="text")) == expected * 2
    assert list(wv.Corpus.read(io.BytesIO((tmp_path / "a.xlsx").read_bytes()), column="text")) == expected
    with pytest.raises(wv.InputError, match="Its columns are 'year', 'party', 'text'"):
        wv.Corpus.read(tmp_path / "a.xlsx")


def test_each_list_of_a_row_is_a_document_with_that_row():
    frame = pd.DataFrame({"seen": [[1, 2], [], []], "bought": [[3], [], [4]], "user": list("abc")})
    corpus = wv.Corpus.read(frame, column=["seen", "bought"], keep_columns="user")
    assert list(corpus) == [[1, 2], [3], [4]]
    assert (list(corpus.rows.numbers), list(corpus.rows.cells["user"])) == ([1, 1, 3], ["a", "a", "c"])


TEXTS = [None if i % 7 == 3 else f"text {i}" for i in range(100)]


@pytest.mark.parametrize(
    "make",
    [list, iter, pa.array, lambda texts: pd.Series(texts, index=np.arange(100)[::-1] / 2)],
    ids=["list", "iterator", "arrow", "pandas"],
)
def test_a_list_comes_in_batches_that_are_numbered_by_place(monkeypatch, make):
    monkeypatch.setattr(elements, "_BATCH_SIZE", 200)
    monkeypatch.setattr(elements, "_SLICE_LENGTH", 16)
    batches = list(DocumentReader().batches(make(TEXTS)))
    found = [pair for batch in batches for pair in zip(batch.rows.numbers, batch.texts, strict=True)]
    assert found == [(number, text) for number, text in enumerate(TEXTS, 1) if text]
    assert 1 < len(batches) < 10


def test_long_texts_are_taken_from_a_generator_one_at_a_time():
    texts = iter(["word " * 200_000] * 5)
    next(DocumentReader().batches(texts))
    assert len(list(texts)) == 4


def test_an_array_of_ids_is_handed_over_without_a_copy(monkeypatch):
    monkeypatch.setattr(elements, "_BATCH_SIZE", 6)
    ids = np.arange(15, dtype=np.uint8).reshape(3, 5).T
    batches = list(DocumentReader().batches(ids))
    assert all(isinstance(batch, IdMatrix) and np.shares_memory(batch.ids, ids) for batch in batches)
    assert [list(batch.rows.numbers) for batch in batches] == [[1, 2], [3, 4], [5]]
    assert list(wv.Corpus.read(ids)) == ids.tolist()


SESSIONS = [["101", "102", "103"], ["103"], ["103", "101"]]


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("sep", [",", "\t", ";"])
@pytest.mark.parametrize("index", [False, True])
def test_ragged_sessions_as_pandas_saves_them(tmp_path, header, sep, index):
    frame = pd.DataFrame({0: [101, 103, 103], 1: [102, None, 101], 2: [103, None, None]})
    frame.to_csv(tmp_path / "sessions.csv", header=header, index=index and header, sep=sep)
    corpus = wv.Corpus.read(tmp_path / "sessions.csv", tokenizer="items")
    assert list(corpus) == SESSIONS
    assert "pandas" in corpus.summary.notes[0]


@pytest.mark.parametrize("content", ["0,1,2\n3,4,5\n2,1,0\n", "1.0,1.5,2\n2.0,1.5\n"])
def test_ids_that_only_resemble_what_pandas_adds_stay(content):
    assert list(wv.Corpus.read(io.StringIO(content), tokenizer="items")) == [
        line.split(",") for line in content.split()
    ]


def test_a_dictionary_of_columns_is_a_table():
    corpus = wv.Corpus.read(SPEECHES.to_dict("list"), column="text", where="year=1851..")
    assert list(corpus) == [["a", "purchase"]]


def test_an_example_may_use_an_alias():
    model = wv.Embeddings(["color"], np.ones((1, 2)), tokenizer=wv.Tokenizer(aliases={"colour": "color"}))
    assert wv.find_examples(model, "color", ["Nothing here.", "A fine Colour."]) == {"color": "A fine Colour."}


def test_baskets_in_a_csv_file_may_mostly_have_one_item(tmp_path):
    (tmp_path / "baskets.csv").write_text("milk\nwhole milk\nbeer\nbeer,whole milk\nrye bread\n")
    assert wv.Corpus.read(tmp_path / "baskets.csv", tokenizer="items").words == [
        "whole milk",
        "beer",
        "milk",
        "rye bread",
    ]
