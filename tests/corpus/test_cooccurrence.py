import contextlib
import math
import os
import pickle
import resource
import tempfile
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import open_temporary_files, topic_lines

import wordvane as wv
from wordvane._io import storage
from wordvane.corpus import counter
from wordvane.corpus.windows import keep_thresholds

WEIGHTS = {
    "flat": lambda d, _: 1,
    "distance": lambda d, _: 1 / d,
    "linear": lambda d, window: (window - d + 1) / window,
}


def random_bits(seed, position):
    x = (seed + position * 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def plain_cooccurrences(ids, keep, weights, seed=0):
    """A dense matrix. weights[d - 1] is what a pair at distance d counts."""
    matrix = np.zeros((len(keep), len(keep)))
    unit = []
    for position, word in enumerate(ids):
        if word < 0:
            unit = []
        elif word < len(keep) and random_bits(seed, position) % 2**32 <= keep[word]:
            for earlier, weight in zip(reversed(unit), weights, strict=False):
                matrix[word, earlier] += weight
                matrix[earlier, word] += weight
            unit.append(word)
    return matrix


@pytest.fixture(scope="module")
def love():
    return wv.Cooccurrence.count(["I love you.", "I fall in love with you."], window=2)


@pytest.fixture(scope="module")
def big_corpus():
    return wv.Corpus.read(topic_lines(2000, 400_000))


def test_the_textbook_example(love):
    once = "I-love I-you I-fall I-in love-fall love-in love-with you-with fall-in in-with"
    expected = np.zeros((6, 6))
    for pair in [*once.split(), "love-you", "love-you"]:
        a, b = map(love.index, pair.split("-"))
        expected[a, b] += 1
        expected[b, a] += 1
    np.testing.assert_array_equal(love.matrix.toarray(), expected)
    assert (love["love", "you"], love["you", "I"], love["fall", "you"], love.cells) == (2, 1, 0, 22)
    np.testing.assert_array_equal(love.totals, expected.sum(axis=1))


def test_probabilities_and_ratios(love):
    assert love.probability("you", given="love") == 2 / 6
    assert love.contexts("love", k=1) == [("you", 2, 2 / 6)]
    assert sum(context.probability for context in love.contexts("love")) == pytest.approx(1)
    both, only_a, only_b, neither = love.ratios("fall", "with", ["love", "I", "you", "fall"])
    assert both == ("love", 1, 1, 1 / 3, 1 / 3, 1)
    assert (only_a.ratio, only_b.ratio) == (math.inf, 0)
    assert math.isnan(neither.ratio)
    assert [row.word for row in love.ratios("fall", "with")] == ["i", "you"]


def test_an_empty_row_has_no_contexts():
    counts = wv.Cooccurrence.count([["a", "b"], ["alone"], [7, "a"]])
    assert (counts.contexts("alone"), counts.probability("a", given="alone"), counts[7, "a"]) == ([], 0, 1)


@pytest.mark.slow
@given(
    st.lists(st.lists(st.integers(0, 9) | st.integers(0, 150), min_size=2, max_size=40), min_size=1, max_size=6),
    st.integers(1, 20),
    st.sampled_from(list(WEIGHTS)),
    st.sampled_from([30, 100, 500, 10**8]),
    st.sampled_from([1, 0.6]),
    st.booleans(),
)
def test_counts_match_the_plain_form_however_they_are_cut_up(lines, window, weights, memory, chance, triangle):
    corpus = wv.Corpus.read(lines)
    keep = np.full(max(1, len(corpus.words) - 2), chance, float)
    shares = [WEIGHTS[weights](d, window) for d in range(1, window + 1)]
    expected = plain_cooccurrences(corpus.ids.tolist(), keep_thresholds(keep).tolist(), shares, seed=3)
    bands = []
    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(wv.InputError):
        patch.setattr(counter, "_BAND_CELLS", 1)
        counting = counter.CooccurrenceCounter(
            corpus, keep, window, weights, triangle=triangle, memory=memory, threads=2, seed=3
        )
        counting.count(lambda band: band, bands.append, lambda _: None)
    assert [row for band in bands for row in band.rows] == list(range(len(keep)))
    keys = np.concatenate([band.keys for band in bands])
    found = np.zeros_like(expected)
    assert (np.diff(keys) > 0).all()
    found[keys >> 32, keys & 0xFFFFFFFF] = np.concatenate([band.values for band in bands])
    np.testing.assert_allclose(found, np.tril(expected) if triangle else expected, rtol=1e-7)
    assert np.count_nonzero(found) == len(keys)


def test_a_large_vocabulary_is_in_order():
    line = np.random.default_rng(0).permutation(np.arange(30_000) % 10_000)
    counts = wv.Cooccurrence.count([line], window=1)
    assert counts.matrix.has_canonical_format
    assert counts.matrix.sum() == 2 * (len(line) - 1)
    assert all(counts[a, b] >= 1 for a, b in zip(line[:50].tolist(), line[1:51].tolist(), strict=True))


@pytest.mark.slow
def test_the_cells_are_those_of_stanfords_program(samples):
    folder = samples / "glove"
    counts = wv.Cooccurrence.count(
        wv.Corpus.read(folder / "corpus.txt", tokenizer="whitespace", unit="line"), weights="distance", min_count=3
    )
    words = [None, *(line.split()[0] for line in (folder / "vocab.txt").read_text().splitlines())]
    cells = np.fromfile(folder / "cooccurrence.bin", "i4,i4,f8").tolist()
    assert counts.cells == len(cells)
    for a, b, value in cells[1:]:  # it doubles the first cell of a tiny corpus
        assert counts[words[a], words[b]] == pytest.approx(value, rel=1e-12)


@pytest.mark.slow
def test_a_tiny_budget_gives_the_same_file_and_needs_few_open_files(big_corpus, tmp_path):
    wv.Cooccurrence.count(big_corpus, weights="distance", threads=1).save(tmp_path / "free")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    stages = []
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(map(int, os.listdir("/dev/fd"))) + 6, limits[1]))
    try:
        tight = wv.Cooccurrence.count(big_corpus, weights="distance", memory="1MB", threads=3, progress=stages.append)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert stages[-1].stage == "merging"
    tight.save(tmp_path / "tight")
    assert (tmp_path / "free").read_bytes() == (tmp_path / "tight").read_bytes()
    loaded = wv.Cooccurrence.load(tmp_path / "free")
    assert (loaded.matrix != tight.matrix).nnz == 0
    assert loaded.contexts("T1W2") == tight.contexts("t1w2")
    assert (pickle.loads(pickle.dumps(tight)).matrix != tight.matrix).nnz == 0
    assert list(loaded) == tight.words
    assert loaded.settings == {"window": 5, "weights": "distance", "min_count": 2}


JOBS = {
    "count": lambda corpus, **options: wv.Cooccurrence.count(corpus, memory="1MB", **options),
    "glove": lambda corpus, **options: wv.train(corpus, wv.GloVe(dim=4, memory="1MB"), **options),
    "svd": lambda corpus, **options: wv.train(corpus, wv.SVD(dim=4, memory="1MB"), **options),
}


@pytest.mark.slow
@pytest.mark.parametrize("job", JOBS)
def test_too_little_disk_for_the_spill(job, big_corpus):
    before = open_temporary_files()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    JOBS[job](["a b c d e f a c e b d f"] * 9)  # compiles first, as the cache is a file too
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, limits[1]))
    try:
        with pytest.raises(wv.OutputError, match=f"counts in the temporary folder {tempfile.gettempdir()}.*TMPDIR"):
            JOBS[job](big_corpus)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert open_temporary_files() <= before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("job", "stage"), [("count", "counting"), ("count", "merging"), ("svd", "merging"), ("glove", "training")]
)
def test_ctrl_c_removes_the_temporary_files(job, stage, big_corpus):
    before = open_temporary_files()
    during = set()

    def interrupt(progress):
        if progress.stage == stage and progress.tokens > progress.total / 2:
            during.update(open_temporary_files())
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as held:
        JOBS[job](big_corpus, progress=interrupt)
    assert during - before
    assert open_temporary_files() <= before, held
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("wordvane")]


@pytest.mark.parametrize("job", JOBS)
def test_a_matrix_without_cells(job):
    with pytest.raises(wv.InputError, match=r"no cells: no two words share a line.*widen `unit`, or lower `min_count`"):
        JOBS[job](["a", "b", "c"])


@pytest.mark.parametrize(
    "settings",
    [{"window": 0}, {"weights": "harmonic"}, {"min_count": 0}, {"memory": 256}, {"memory": "lots"}, {"threads": 0}],
    ids=str,
)
def test_senseless_settings_are_found_before_reading(settings):
    with pytest.raises(wv.SettingsError, match=next(iter(settings))):
        wv.Cooccurrence.count("no such file", **settings)


def test_bad_queries(love):
    with pytest.raises(wv.UnknownWordError, match="Did you mean 'love'"):
        love.ratios("lvoe", "you")
    with pytest.raises(wv.SettingsError, match="two words"):
        love["love"]


def test_files_that_are_not_counts_or_are_damaged(love, animals, tmp_path):
    path = tmp_path / "counts"
    with pytest.raises(wv.InputError, match="Cannot read"):
        wv.Cooccurrence.load(path)
    for write, message in [
        (lambda: path.write_text("a b"), "Cooccurrence.count"),
        (lambda: animals.save(path), "holds"),
    ]:
        write()
        with pytest.raises(wv.FormatError, match=message):
            wv.Cooccurrence.load(path)
    love.save(path)
    metadata, arrays = storage.load(path, storage.kinds.COOCCURRENCES)
    for name, value in [("starts", 99), ("columns", 6), ("columns", -1)]:
        broken = arrays[name].copy()
        broken[1] = value
        storage.save(tmp_path / "broken", storage.kinds.COOCCURRENCES, metadata, arrays | {name: broken})
        for query in (lambda counts: counts.matrix, lambda counts: counts.contexts("i")):
            with pytest.raises(wv.FormatError, match="damaged"):
                query(wv.Cooccurrence.load(tmp_path / "broken"))


def test_the_summary(love):
    assert love.summary() == [
        ("Counts", "6 words, with 22 cells"),
        ("First words", "i love you fall in with"),
        ("Tokenizer", "words"),
        ("Window", "2, with flat weights"),
        ("Minimum count", "1"),
    ]
