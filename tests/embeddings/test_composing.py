"""The quick ways to hash n-grams, find their rows and add them up, against the plain ways."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordvane as wv
from wordvane.embeddings import row_sums, subwords
from wordvane.embeddings.buckets import NO_ROW, BucketIndex
from wordvane.embeddings.ngrams import hash_of, hashes_of, hashes_of_word, ngrams, run_buckets, word_hashes
from wordvane.embeddings.subwords import Subwords
from wordvane.embeddings.tables import Tables

BUCKETS = 5_003
KNOWN = ["where", "there", "词向量", "naïve"]
UNSEEN = ["wherever", "here", "向量", "词向量化", "naïf", "x", "жжж", "😀a", "w\udcffere", "here" * 30]


@given(
    st.lists(st.text(["a", "<", "\0", "é", "语", "😀", "\udc80", "\udcff"], max_size=9), max_size=4),
    st.integers(1, 5),
    st.integers(0, 4),
    st.sampled_from(["utf-8", "gb18030"]),
)
def test_one_word_has_the_hashes_that_it_has_in_a_batch(words, min_n, more, encoding):
    words = [*words, "a" + "\udc80" * 6 + "b"]  # with a "character" of more bytes than UTF-8 allows
    starts, hashes = hashes_of(words, min_n, min_n + more, encoding)
    for i, word in enumerate(words):
        alone = hashes_of_word(word, min_n, min_n + more, encoding)
        assert alone.view(np.int32).tolist() == hashes[starts[i] : starts[i + 1]].tolist()


def test_whole_words_and_their_runs_are_hashed_as_one_at_a_time():
    texts = [["a", "语言", "", "long" * 16], [], ["b"], ["long" * 17, "é", "a"]]
    words = [word for text in texts for word in text]
    hashes = word_hashes(words, "utf-8")
    assert hashes.view(np.uint32).tolist() == list(map(wv.reference.ngram_hash, words))

    expected = []
    for number, text in enumerate(texts):
        for start, word in enumerate(text):
            run_hash = hash_of(word, "utf-8")
            for next_word in text[start + 1 : start + 3]:
                run_hash = (run_hash * 116049371 + hash_of(next_word, "utf-8")) % 2**64
                expected.append((run_hash % BUCKETS, number))
    buckets, owners = run_buckets(hashes, np.cumsum([0, *map(len, texts)]), 3, BUCKETS)
    assert list(zip(buckets.tolist(), owners.tolist(), strict=True)) == expected


@pytest.mark.parametrize("numbers_per_step", [7, 40, 1 << 17])
def test_groups_of_rows_are_added_up(numbers_per_step, monkeypatch):
    monkeypatch.setattr(row_sums, "_NUMBERS_PER_STEP", numbers_per_step)
    random = np.random.default_rng(0)
    table = random.standard_normal((50, 5), np.float32)
    groups = [random.integers(50, size=size) for size in [3, 0, 30, *random.integers(5, size=40), 0]]
    starts = np.cumsum([0, *map(len, groups)])
    sums = row_sums.sum_rows(table, np.concatenate(groups), starts)
    np.testing.assert_allclose(sums, [table[group].sum(axis=0) for group in groups], atol=1e-5)
    assert row_sums.sum_rows(table, np.zeros(0, int), np.zeros(1, int)).shape == (0, 5)


@pytest.mark.parametrize("used_count", [0, 3_000, 100_000])
def test_buckets_have_the_same_rows_before_and_after_their_table_is_made(used_count):
    random = np.random.default_rng(0)
    used = np.sort(random.permutation(100_000)[:used_count]).astype(np.int32)
    rows = random.permutation(used_count).astype(np.int32)
    row_of = dict(zip(used.tolist(), rows.tolist(), strict=True))
    index = BucketIndex(100_000, used, rows)
    for size in (50, 500, 5_000, 50):
        buckets = np.append(random.integers(100_000, size=size), [0, 99_999]).astype(np.int32)
        assert index.find(buckets).tolist() == [row_of.get(bucket, NO_ROW) for bucket in buckets.tolist()]
    assert len(pickle.dumps(index)) < 8 * used_count + 1_000


def make_subwords(kind, min_n):
    """Return n-gram rows as fastText has them, as its pruning leaves them, or as our training does."""
    random = np.random.default_rng(0)
    seen = np.unique(hashes_of(KNOWN, min_n, 4)[1])
    used = np.arange(BUCKETS) if kind == "whole" else np.unique(seen.view(np.uint32) % BUCKETS)
    rows = used if kind == "whole" else random.permutation(len(used))
    return Subwords(
        min_n=min_n,
        max_n=4,
        buckets=BUCKETS,
        used_buckets=used.astype(np.int32),
        bucket_rows=rows.astype(np.int32),
        rows=random.standard_normal((len(used), 6), np.float32),
        seen_hashes=seen if kind == "ours" else None,
        pruned=kind == "pruned",
    )


def plain_vector(table, word, origin):
    row_of = dict(zip(table.used_buckets.tolist(), table.rows[table.bucket_rows], strict=True))
    hashes = [hash_of(gram, "utf-8") for gram in ngrams(word, table.min_n, table.max_n)]
    buckets = [ngram_hash % 2**32 % BUCKETS for ngram_hash in hashes]
    rows = [row_of[bucket] - origin for bucket in buckets if bucket in row_of]
    is_seen = rows if table.seen_hashes is None else np.isin(hashes, table.seen_hashes).any()
    return np.sum(rows, axis=0) / len(rows if table.pruned else hashes) if is_seen else None


@pytest.mark.parametrize("kind", ["whole", "pruned", "ours"])
@pytest.mark.parametrize("min_n", [1, 4])
def test_a_word_gets_the_same_vector_alone_and_in_any_batch(kind, min_n, monkeypatch):
    monkeypatch.setattr(subwords, "_WORDS_PER_BLOCK", 23)
    monkeypatch.setattr(subwords, "repays_compiling", lambda _: False)
    table = make_subwords(kind, min_n)
    origin = np.arange(6, dtype=np.float32)
    for words in (UNSEEN, 2 * UNSEEN, 7 * UNSEEN):
        vectors, has_vector = table.compose_all(words, origin)
        for word, vector, has in zip(words, vectors, has_vector, strict=True):
            expected = plain_vector(table, word, origin)
            alone = table.compose_word(word, origin)
            assert has == (alone is not None) == (expected is not None)
            np.testing.assert_allclose(vector, expected if has else 0, atol=1e-5)
            np.testing.assert_array_equal(vector, alone if has else 0)


def with_kernel(table, monkeypatch):
    """Return a copy of the table that composes through the kernel from its first word on."""
    monkeypatch.setattr(subwords, "repays_compiling", lambda _: True)
    monkeypatch.setattr(subwords, "_SECONDS_TO_LOAD_KERNEL", 0)
    return replace(table)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["whole", "pruned", "ours"])
@pytest.mark.parametrize(("min_n", "encoding"), [(1, "utf-8"), (4, "utf-8"), (2, "gb18030")])
@pytest.mark.parametrize("has_table", [True, False])
def test_the_kernel_gives_the_same_numbers_as_numpy(kind, min_n, encoding, has_table, monkeypatch):
    if not has_table:
        monkeypatch.setattr("wordvane.embeddings.buckets._MAX_TABLE_SIZE", 0)
    table = replace(make_subwords(kind, min_n), encoding=encoding)
    words = [*UNSEEN, *KNOWN, "", "<>", "a\0b", "\udc80x", "a" + "\udc80" * 6 + "b", "\ud800"]
    origin = np.linspace(-1, 1, 6, dtype=np.float32)
    expected, has_vector = table.compose_all(words, origin)
    assert has_vector.any()

    table = with_kernel(table, monkeypatch)
    monkeypatch.setattr(subwords, "hashes_of", None)  # so that NumPy cannot answer
    np.testing.assert_equal(table.compose_all(words, origin), (expected, has_vector))
    for word, vector, has in zip(words, expected, has_vector, strict=True):
        if len(word) < 40:
            np.testing.assert_equal(table.compose_word(word, origin), vector if has else None)
    assert pickle.loads(pickle.dumps(table))._choice.compiled is None


@pytest.mark.parametrize("mmap", [False, True])
def test_the_small_calls_of_a_mapped_model_never_add_up_to_starting_numba(model, mmap, tmp_path, monkeypatch):
    savings = []
    monkeypatch.setattr(subwords, "repays_compiling", savings.append)
    model.save(tmp_path / "model.wv")
    loaded = wv.load(tmp_path / "model.wv", mmap=mmap)
    for _ in range(3_000):
        loaded["wherever"]
    assert savings
    assert any(savings) != mmap


@pytest.fixture
def model():
    plain = wv.Embeddings(KNOWN, np.eye(4, 6), tokenizer=wv.Tokenizer())
    tables = Tables(np.eye(4, 6, dtype=np.float32), subwords=make_subwords("whole", 1))
    return wv.Embeddings.from_data(plain.data._replace(tables=tables))


@pytest.mark.parametrize("space", ["\xa0", "\u3000", "\x1c"])
def test_a_space_at_which_fasttext_does_not_split_is_composed_like_any_word(space):
    table = make_subwords("whole", 1)
    plain = wv.Embeddings(KNOWN, np.eye(4, 6))
    model = wv.Embeddings.from_data(plain.data._replace(tables=Tables(plain.vectors, subwords=table)))
    for vector in (model[space], model[[space]][0]):
        np.testing.assert_allclose(vector, plain_vector(table, space, 0), atol=1e-6)


def test_a_long_list_of_known_and_unseen_words_is_folded_and_kept_in_order(model):
    words = 20 * ["WHERE", "Wherever", "向量", "Ｈere", "there"]
    np.testing.assert_array_equal(model[words], [model[word] for word in words])
    np.testing.assert_array_equal(model["Ｈere"], model["here"])
    assert list(model.composed([*words, " ", 7, None])) == ["Wherever", "向量", "Ｈere"]
    for bad in (" ", "", 7):
        with pytest.raises(wv.UnknownWordError):
            model[[*words, bad]]
        with pytest.raises(wv.UnknownWordError):
            model[bad]


def test_damaged_rows_are_noticed_alone_and_in_a_batch(model):
    model.data.tables.subwords.rows[:] = np.nan
    for query in ("here", ["here"], 50 * ["here"]):
        with pytest.raises(wv.FormatError, match="damaged"):
            model[query]


@pytest.mark.slow
def test_loading_and_composing_import_neither_numba_nor_scipy(model, tmp_path):
    wv.export(model, tmp_path / "model.bin", "fasttext-bin")
    program = (
        "import sys, wordvane as wv; model = wv.load('model.bin'); model['here']; "
        "model[[f'here{i}' for i in range(10_000)]]; assert not {'numba', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
