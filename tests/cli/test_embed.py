"""`wordvane embed`."""

import json
import os

import numpy as np
import pytest
from command import files, invoke, run

import wordvane as wv

parquet = pytest.importorskip("pyarrow.parquet")

LINES = ["cat", "", "cat dog", "zebra", "dog zebra", " "]
VECTORS = [[2, 0], [0, 0], [1, 2], [0, 0], [0, 4], [0, 0]]
COVERAGE = [1, 0, 1, 0, 0.5, 0]


@pytest.fixture(autouse=True)
def pets(folder):
    wv.Embeddings(["cat", "dog"], [[2, 0], [0, 4]], tokenizer=wv.Tokenizer()).save("pets.wv")
    (folder / "texts.txt").write_text("\n".join(LINES) + "\n")


def embed(*arguments):
    out, err = invoke("embed", "pets.wv", *arguments, "--json")
    return json.loads(out), err


def write_table(folder, ids):
    rows = "".join(f"{row_id},{text},{len(text)}\n" for row_id, text in zip(ids, LINES, strict=True))
    (folder / "texts.csv").write_text(f"sku,text,length\n{rows}")
    return "texts.csv", "--column", "text"


def test_each_format_has_a_row_for_each_line(folder):
    for name in ("v.npy", "v.npz", "v.parquet", "v.wv"):
        summary, _ = embed("texts.txt", "-o", name)
        assert (summary["texts"], summary["zeros"], summary["empty"], summary["coverage"]) == (6, 3, 2, 0.625)
        model = wv.load(name)
        assert (model.words, model.vectors.tolist(), model.notes) == ([1, 2, 3, 4, 5, 6], VECTORS, ())
    assert np.load("v.npy").dtype == np.float32
    assert json.loads((folder / "v.ids.json").read_text()) == [1, 2, 3, 4, 5, 6]
    assert np.load("v.npz")["coverage"].tolist() == COVERAGE
    assert parquet.read_table("v.parquet").to_pydict() == {"id": model.words, "vector": VECTORS, "coverage": COVERAGE}
    assert json.loads(invoke("similar", "v.parquet", "5", "--json")[0])


def test_the_summary_says_what_got_zeros():
    out, _ = invoke("embed", "pets.wv", "texts.txt", "-o", "v.npy")
    assert "6 texts × 2 to v.npy, with their ids in v.ids.json" in out
    assert "62.5%" in out
    assert "3 texts (2 empty, 1 with nothing" in out
    assert invoke("embed", "pets.wv", "texts.txt", "-o", "w.npy", "--quiet") == ("", "")


@pytest.mark.parametrize(
    "ids",
    [
        [1234567890123456789, 1234567890123456788, -1, -2, 0, 7],
        ["1", "2", "3", "4", "7", "007"],
        ["1", "2", "3", "4", "5", str(2**64)],
    ],
)
def test_ids_are_kept_exactly(folder, ids):
    for name in ("v.npy", "v.npz", "v.parquet", "v.wv"):
        summary, _ = embed(*write_table(folder, ids), "--id", "sku", "-o", name)
        assert summary["repeated_ids"] == 0
        assert wv.load(name).words == ids


def test_repeated_and_missing_ids_keep_their_rows(folder):
    table = write_table(folder, [5, 6, 5, "", 7, 5])
    summary, err = embed(*table, "--id", "sku", "-o", "v.parquet")
    assert (summary["repeated_ids"], summary["missing_ids"]) == (2, 1)
    assert "Repeated ids: 2 rows" in err
    written = parquet.read_table("v.parquet").to_pydict()
    assert (written["id"], written["vector"]) == ([5, 6, 5, None, 7, 5], VECTORS)
    with pytest.raises(wv.OutputError, match="text 3 repeats the id 5"):
        embed(*table, "--id", "sku", "-o", "v.wv")


def test_chosen_rows_keep_their_numbers(folder):
    _, err = embed(*write_table(folder, "abcdef"), "--where", "length=7..9", "--normalize", "-o", "v.npz")
    assert "--where chose 2 of 6 rows" in err
    with np.load("v.npz") as written:
        assert written["ids"].tolist() == [3, 5]
        np.testing.assert_allclose(written["vectors"], [np.array([1, 2]) / 5**0.5, [0, 1]], 1e-6)


def test_many_batches_give_the_librarys_vectors(folder, model):
    lines = [" ".join(model.words[number % 7 : number % 11]) for number in range(20_000)]
    (folder / "many.txt").write_text("\n".join(lines) + "\n")
    invoke("embed", "model.wv", "many.txt", "--pooling", "frequency", "--threads", "2", "-o", "v.parquet")
    written = wv.load("v.parquet")
    assert written.words == list(range(1, 20_001))
    np.testing.assert_allclose(written.vectors, model.embed(lines, pooling="frequency"), atol=1e-5)


def test_nothing_is_replaced_without_force_or_by_a_run_that_fails(folder):
    (folder / "v.ids.json").write_text("precious")
    (folder / "bad.txt").write_bytes(b"cat\n" * 600_000 + b"\xff")
    (folder / "empty.txt").touch()
    before = files(folder)
    for arguments, message in [
        ("texts.txt -o v.npy", r"v\.ids\.json exists already"),
        ("texts.txt -o pets.wv --force", "also an input"),
        ("bad.txt -o v.npy --force", "line 600001"),
        ("empty.txt -o v.parquet", "no texts"),
        ("texts.txt -o v.txt", "promises text"),
        ("texts.txt -o v.npy --force --id sku", "no column of ids"),
    ]:
        with pytest.raises(wv.WordvaneError, match=message):
            embed(*arguments.split())
        assert files(folder) == before
    embed("texts.txt", "-o", "v.npy", "--force")
    assert len(wv.load("v.npy")) == 6


def test_convert_spares_the_file_of_keys_too(folder):
    (folder / "v.ids.json").write_text("precious")
    with pytest.raises(wv.OutputError, match="exists already"):
        invoke("convert", "pets.wv", "-o", "v.npy")
    assert "v.npy and v.ids.json" in invoke("convert", "pets.wv", "-o", "v.npy", "--force")[1]


@pytest.mark.slow
@pytest.mark.parametrize("source", [["-"], []])
def test_a_small_job_from_a_pipe_imports_nothing_heavy(source):
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    _, err = run("embed", "pets.wv", *source, "-o", "v.parquet", input="\n".join(LINES).encode(), env=environment)
    assert wv.load("v.parquet").vectors.tolist() == VECTORS
    err += run("similar", "v.parquet", "1", env=environment)[1]
    imported = {line.rpartition("|")[2].strip() for line in err.splitlines()}
    assert "pyarrow.lib" in imported
    assert not imported & {"numba", "torch", "pandas"}


@pytest.mark.parametrize("name", ["v.parquet", "v.npy", "v.wv", "v.npz"])
def test_an_output_among_the_texts_can_be_written_again(folder, name):
    (folder / "notes").mkdir()
    (folder / "notes" / "a.txt").write_text("cat\ndog\n")
    for _ in range(2):
        summary, _ = embed("notes", "-o", f"notes/{name}", "--force")
        assert summary["texts"] == 2


def test_a_table_of_texts_in_a_folder_is_not_replaced(folder):
    (folder / "notes").mkdir()
    parquet.write_table(pytest.importorskip("pyarrow").table({"text": ["cat"]}), "notes/a.parquet")
    with pytest.raises(wv.WordvaneError, match="also an input"):
        embed("notes", "--column", "text", "-o", "notes/a.parquet", "--force")


def test_no_threads_are_refused():
    with pytest.raises(wv.SettingsError, match="threads"):
        embed("texts.txt", "-o", "v.npy", "--threads", "0")


def test_markup_in_lines_is_named(folder):
    (folder / "posts.txt").write_text("<p>cat</p>\n<p>dog</p>\n")
    assert "was taken as part of the texts" in embed("posts.txt", "-o", "v.npy")[1]
