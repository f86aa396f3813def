"""Vectors in .npy, .npz and Parquet: those that wordvane writes, and those that users make."""

import gzip
import json
import os
import zipfile

import numpy as np
import pytest

import wordvane as wv
from wordvane._io.outputs import protect
from wordvane.errors import OutputTakenError
from wordvane.formats.arrays.batches import VectorBatch
from wordvane.formats.arrays.writing import write_batches

pyarrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")
pandas = pytest.importorskip("pandas")

FORMATS = ["npy", "npz", "parquet"]
WORDS = ["cat", "猫", "ice cream", "007"]
VECTORS = (np.arange(48, dtype=np.float32).reshape(4, 12) - 20) / 8  # float16 holds these exactly


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(path, words=WORDS, vectors=VECTORS):
    for limit in (None, 2, 99):
        model = wv.load(path, limit=limit)
        assert model.words == list(words)[:limit]
        assert model.vectors.dtype == np.float32
        np.testing.assert_array_equal(model.vectors, vectors[:limit])
    return " ".join(model.notes)


def save_table(**columns):
    parquet.write_table(pyarrow.table(columns), "v.parquet", row_group_size=3)
    return "v.parquet"


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "words",
    [WORDS, ["a\nb", " c\r", "", '\0"d\u2028'], [7, -1, 2**63 - 1, 0], [7, "7", 2**70, "x"], [2**64, 1, 2, 3]],
)
def test_keys_and_vectors_come_back(format, words):
    model = wv.Embeddings(words, VECTORS)
    wv.export(model, f"v.{format}", format)
    assert check(f"v.{format}", words) == ""
    assert wv.lost_in(model, format) == []


def test_other_programs_open_what_is_exported(model):
    for format in FORMATS:
        wv.export(model, f"v.{format}", format)
        assert "tokenizer" in wv.lost_in(model, format)[0]
    assert sorted(os.listdir()) == ["v.ids.json", "v.npy", "v.npz", "v.parquet"]
    frame = pandas.read_parquet("v.parquet")
    with np.load("v.npz") as archive, open("v.ids.json", "rb") as ids:
        assert json.load(ids) == archive["words"].tolist() == frame["word"].tolist() == model.words
        for vectors in (np.load("v.npy"), archive["vectors"], np.stack(frame["vector"])):
            assert vectors.dtype == np.float32
            np.testing.assert_array_equal(vectors, model.vectors)


def test_a_key_that_a_format_cannot_hold_is_refused():
    for format, key in [("parquet", "\udcff"), ("npz", "a\0")]:
        model = wv.Embeddings([key], VECTORS[:1])
        with pytest.raises(wv.OutputError, match="cannot hold the key"):
            wv.export(model, "v", format)
        assert os.listdir() == []
    wv.export(wv.Embeddings(["\udcff", "a\0"], VECTORS[:2]), "v.npy", "npy")
    check("v.npy", ["\udcff", "a\0"], VECTORS[:2])


def batches(*ids):
    return (
        VectorBatch([row_id], VECTORS[[row]], {"coverage": np.ones(1, np.float32)}) for row, row_id in enumerate(ids)
    )


@pytest.mark.parametrize("format", [*FORMATS, "wordvane"])
@pytest.mark.parametrize(("last", "kind"), [(4, int), ("007", str), (2**63, str)])
def test_the_last_id_settles_the_type_of_all(format, last, kind):
    write_batches("v", format, batches(1, 2, 3, last), "id")
    assert check("v", list(map(kind, [1, 2, 3, last]))) == ""


@pytest.mark.parametrize("format", FORMATS)
def test_rows_with_repeated_or_missing_ids_are_written_and_then_left_out_of_a_model(format):
    write_batches("v", format, batches(None, "a", "a", "b"), "id")
    model = wv.load("v")
    assert model.words == ["a", "b"]
    np.testing.assert_array_equal(model.vectors, VECTORS[[1, 3]])
    assert len(model.notes) == 2


@pytest.mark.parametrize("ids", [(1, None), (1, 2, 1), (7, "x", "7")])
def test_a_model_refuses_repeated_or_missing_ids(ids):
    with pytest.raises(wv.OutputError, match=f"text {len(ids)} (has no|repeats the) id"):
        write_batches("v.wv", "wordvane", batches(*ids), "id")
    assert os.listdir() == []


@pytest.mark.parametrize("format", [*FORMATS, "wordvane"])
def test_a_failure_leaves_the_old_files(format, tmp_path):
    write_batches("v", format, batches(1, 2), "id")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    def interrupted():
        yield from batches(5, "six")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_batches("v", format, interrupted(), "id")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_matrix_and_its_ids_take_spare_names_together():
    def overtaken():
        wv.export(wv.Embeddings(WORDS, VECTORS), "other.npy", "npy")
        os.rename("other.npy", "v.npy")
        os.rename("other.ids.json", "v.ids.json")
        yield from batches(1, 2, 3, 4)

    protect("v.npy")
    protect("v.ids.json")
    with pytest.raises(OutputTakenError, match=r"v-2\.npy"):
        write_batches("v.npy", "npy", overtaken(), "id")
    check("v.npy")
    check("v-2.npy", [1, 2, 3, 4])


@pytest.mark.parametrize("dtype", ["<f2", "<f4", ">f4", "<f8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_any_floats_in_any_order(dtype, order):
    matrix = VECTORS.astype(dtype, order=order)
    np.save("v.npy", matrix)
    assert "v.ids.txt" in check("v.npy", range(4))
    np.savez_compressed("v.npz", words=WORDS, vectors=matrix)
    check("v.npz")
    mapped = wv.load("v.npy", mmap=True)
    np.testing.assert_array_equal(mapped.vectors, VECTORS)
    assert ("read into memory" in mapped.notes[-1]) == ((dtype, order) != ("<f4", "C"))


def test_a_mapped_matrix_is_the_file_itself():
    np.save("v.npy", VECTORS)
    model = wv.load("v.npy", mmap=True, limit=3)
    np.load("v.npy", mmap_mode="r+")[0, 0] = 99
    assert model.vectors[0, 0] == 99
    assert len(model) == 3


def test_keys_beside_a_matrix(tmp_path):
    np.save("v.npy", VECTORS)
    (tmp_path / "v.npy.gz").write_bytes(gzip.compress((tmp_path / "v.npy").read_bytes()))
    (tmp_path / "v.ids.txt").write_bytes(("\r\n".join(WORDS) + "\r\n\r\n").encode("utf-8-sig"))
    check("v.npy")
    check("v.npy.gz")
    (tmp_path / "v.ids.txt").write_text("\n".join(["word", *WORDS]), "utf-8")
    with pytest.raises(wv.FormatError, match=r"has 5 keys, but v\.npy has 4 rows"):
        wv.load("v.npy")
    (tmp_path / "v.ids.json").write_text("[1, 2")
    with pytest.raises(wv.FormatError, match="two files of keys"):
        wv.load("v.npy")
    os.remove("v.ids.txt")
    with pytest.raises(wv.FormatError, match="not JSON"):
        wv.load("v.npy")


def test_gensims_side_file_points_to_its_model(tmp_path):
    (tmp_path / "w.model").write_bytes(b"\x80\x04")
    np.save("w.model.wv.vectors.npy", VECTORS)
    with pytest.raises(wv.FormatError, match=r"Load w\.model\."):
        wv.load("w.model.wv.vectors.npy")


@pytest.mark.parametrize(
    "arrays",
    [
        {"vocab": WORDS, "embeddings": VECTORS, "counts": [9, 8, 7, 6], "dim": 12},
        {"arr_0": VECTORS, "arr_1": WORDS},
        {"tokens": [word.encode() for word in WORDS], "W": VECTORS, "config": {"pickled": 1}},
        {"ids": range(4), "words": WORDS, "vectors": VECTORS, "contexts": -VECTORS},
        {"keys": np.array(WORDS)[:, None], "texts": list("abcd"), "X": VECTORS},
        dict(zip(WORDS, VECTORS, strict=True)),
    ],
)
def test_archives_as_users_save_them(arrays):
    np.savez("v.npz", **arrays)
    check("v.npz")


class Trap:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"words": np.array([Trap()] * 4), "vectors": VECTORS}, r"'words' as an array of Python objects.*words, str"),
        ({"vocab": {"a": Trap()}, "vectors": VECTORS}, "'vocab' as an array of Python objects"),
        ({"words": WORDS, "vectors": np.array([Trap()] * 4)}, "'vectors' as an array of Python objects"),
        ({"words": WORDS, "a": VECTORS, "b": VECTORS}, "several sets of vectors: 'a', 'b'"),
        ({"en": WORDS, "zh": WORDS, "vectors": VECTORS}, "several sets of keys: 'en', 'zh'"),
        ({"words": WORDS, "vectors": VECTORS.T}, "transpose"),
        ({"words": WORDS[:3], "labels": [0, 1, 0, 1], "vectors": VECTORS}, "one row for each key"),
        ({"words": WORDS[:3], "labels": list("abab"), "vectors": VECTORS}, "one row for each key"),
        ({"words": WORDS, "vectors": VECTORS.astype(float) * 1e300}, "'cat'.*NaN or infinite"),
        ({"words": WORDS}, "no matrix"),
        ({"vectors": VECTORS[:0]}, "no vectors"),
    ],
)
def test_an_unclear_archive_is_explained(arrays, message):
    np.savez("v.npz", **arrays)
    with pytest.raises(wv.FormatError, match=message):
        wv.load("v.npz")
    assert os.listdir() == ["v.npz"]


def test_an_array_that_is_no_matrix_is_explained():
    for array, message in [({"a": Trap()}, "Python objects"), (VECTORS[0], r"shape \(12,\)"), (WORDS, "a matrix")]:
        np.save("v.npy", array)
        with pytest.raises(wv.FormatError, match=message):
            wv.load("v.npy")
    assert os.listdir() == ["v.npy"]


def test_a_zipped_model_is_no_archive_of_arrays(animals):
    animals.save("model.wv")
    np.save("v.npy", VECTORS)
    with zipfile.ZipFile("both.zip", "w") as archive:
        archive.write("model.wv")
        archive.write("v.npy")
    assert wv.load("both.zip").words == animals.words


@pytest.mark.parametrize("format", FORMATS)
def test_damage_is_an_error_of_ours(format, tmp_path):
    path = tmp_path / f"v.{format}"
    wv.export(wv.Embeddings(WORDS, VECTORS), path, format)
    whole = path.read_bytes()
    for end in (9, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:end])
        with pytest.raises(wv.WordvaneError, match=r"cut off|damaged"):
            wv.load(path)
    errors = 0
    for position in range(0, len(whole), 5):
        path.write_bytes(whole[:position] + b"\xff" + whole[position + 1 :])
        try:
            wv.load(path)
        except wv.WordvaneError:
            errors += 1
    assert errors


@pytest.mark.parametrize(
    "vector_type",
    [pyarrow.list_(pyarrow.float64()), pyarrow.large_list(pyarrow.float32()), pyarrow.list_(pyarrow.float32(), 12)],
)
@pytest.mark.parametrize("key_type", [pyarrow.large_string(), pyarrow.dictionary(pyarrow.int32(), pyarrow.string())])
def test_a_column_of_lists(vector_type, key_type):
    vectors = pyarrow.array(VECTORS.tolist(), vector_type)
    path = save_table(name=pyarrow.array(WORDS, key_type), e=vectors, pieces=[[1]] * 4, price=[0.5] * 4)
    assert "Left out: 'pieces', 'price'" in check(path)


def test_tables_as_pandas_saves_them():
    wide = pandas.DataFrame(VECTORS, index=WORDS)
    named = wide.add_prefix("dim_")
    lists = pandas.DataFrame({"id": [11, 12, 13, 14], "text": WORDS, "embedding": list(VECTORS.astype(np.float16))})
    for frame, words in [
        (wide, WORDS),
        (named[sorted(named)].reset_index(names="word").assign(score=0.5, count=3), WORDS),
        (wide.reset_index(drop=True), range(4)),
        (wide.set_axis([3, 9, 4, 1]), [3, 9, 4, 1]),
        (wide.set_axis(pandas.RangeIndex(5, 9)), range(5, 9)),
        (lists, range(11, 15)),
        (lists.set_index("id"), range(11, 15)),
        (lists.set_axis([3, 9, 4, 1]).drop(columns="id"), WORDS),
        (lists.astype({"id": float}), range(11, 15)),
    ]:
        frame.to_parquet("v.parquet")
        check("v.parquet", words)
    check(save_table(word=WORDS, x=VECTORS[:, 0], y=VECTORS[:, 1]), vectors=VECTORS[:, :2])


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_id_of_something_else_gives_way_to_the_keys():
    check(save_table(sku=WORDS, brand_id=[1, 2, 3, 3], embedding=list(VECTORS)))
    check(save_table(title=WORDS, shop_ID=list("aabb"), embedding=list(VECTORS)))
    check(save_table(title=WORDS, product_id=[5, 3, 8, 1], brand_id=[1, 1, 2, 2], e=list(VECTORS)), [5, 3, 8, 1])
    assert "rows' numbers" in check(save_table(brand_id=[1, 1, 2, 2], embedding=list(VECTORS)), range(4))
    np.savez("v.npz", names=WORDS, label_ids=[0, 1, 0, 1], X=VECTORS)
    check("v.npz")


@pytest.mark.parametrize(
    ("ids", "vectors"),
    [([1, 2, 3, 3], list(VECTORS)), ([1, 2, 3, None], list(VECTORS)), ([1, 2, 3, 4], [*VECTORS[:3], None])],
)
def test_rows_that_are_left_out_draw_a_warning(ids, vectors):
    with pytest.warns(UserWarning, match="Only 3 of 4 rows of v.parquet"):
        assert wv.load(save_table(id=ids, vector=vectors)).words == [1, 2, 3]


def test_labels_are_no_keys():
    np.savez("v.npz", X=VECTORS, y=[0, 1, 0, 1])
    assert "rows' numbers" in check("v.npz", range(4))
    assert "rows' numbers" in check(save_table(label=list("abab"), vector=list(VECTORS)), range(4))


def test_rows_without_a_vector_are_dropped_with_their_keys():
    model = wv.load(save_table(word=WORDS, vector=[None, [1.0, 2.0], [], [3.0, 4.0]]))
    assert (model.words, model.vectors.tolist()) == (["猫", "007"], [[1, 2], [3, 4]])
    assert "dropped: 2" in model.notes[0]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"word": ["a", "b"], "vector": [[1.0, 2.0], [1.0]]}, "row 2: expected 2 numbers, found 1"),
        ({"word": ["a", "b"], "vector": [[1.0, 2.0], [1.0, None]]}, "'b'.*NaN"),
        ({"word": ["a", "b"], "v0": [1.0, 2.0], "v1": [1, None]}, "'b'.*NaN"),
        ({"word": ["a"], "title": [[1.0]], "body": [[1.0]]}, "several sets of vectors"),
        ({"user_id": [7], "item_id": [9], "vector": [[1.0]]}, "several sets of keys: 'user_id', 'item_id'"),
        ({"cat": [1.0, 2.0], "dog": [3.0, 4.0]}, "a dimension or a word"),
        ({"a0": [1.0], "a1": [1.0], "b0": [1.0], "b1": [1.0]}, "several sets of numbered columns"),
        ({"id": [1], "text": ["a b"], "price": [0.5], "rating": [0.5]}, "use `wv.train` with `column`"),
    ],
)
def test_an_unclear_table_is_explained(columns, message):
    with pytest.raises(wv.FormatError, match=message):
        wv.load(save_table(**columns))


def test_such_files_in_a_corpus_folder_are_not_text(tmp_path):
    (tmp_path / "corpus.txt").write_text("tea and milk\n")
    for format in FORMATS:
        wv.export(wv.Embeddings(WORDS, VECTORS), f"v.{format}", format)
    assert sorted(wv.Corpus.read(tmp_path).words) == ["and", "milk", "tea"]
