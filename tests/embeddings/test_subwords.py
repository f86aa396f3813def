import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import topic_lines

import wordvane as wv
from wordvane.embeddings.ngrams import buckets_of, hashes_of, ngrams
from wordvane.training.api import forecast

FOOD = ["eating", "cooking", "breakfast", "sandwich"]
MUSIC = ["violin", "trumpet", "melody", "orchestra"]


@pytest.fixture(scope="module")
def subwords():
    random = np.random.default_rng(0)
    lines = [" ".join(random.choice(topic, 8)) for topic in [FOOD, MUSIC] * 500]
    return wv.train(lines, wv.FastText(dim=16, epochs=10, centre=True), threads=1)


def test_the_ngrams_of_eating(subwords):
    expected = {3: "<ea eat ati tin ing ng>", 4: "<eat eati atin ting ing>", 5: "<eati eatin ating ting>"}
    assert {n: " ".join(subwords.ngrams("eating", n)) for n in expected} == expected
    assert subwords.ngrams("EATING") == [*" ".join(expected.values()).split(), "<eatin", "eating", "ating>"]
    assert subwords.ngrams("Né") == ["<né", "né>", "<né>"]
    assert ngrams("ab", 1, 3) == ["a", "b", "<a", "ab", "b>", "<ab", "ab>"]
    with pytest.raises(wv.SettingsError, match="from 3 to 6"):
        subwords.ngrams("eating", 2)


@pytest.mark.parametrize(
    ("word", "length", "bucket"),
    [
        ("a", 1, 2220),
        ("where", 7, 1392596),
        ("é", 1, 1043777),
        ("мир", 3, 743496),
        ("日本語", 3, 35559),
        ("😀", 1, 31496),
    ],
)
def test_known_hashes(word, length, bucket):
    assert bucket in buckets_of(hashes_of([word], length, length)[1], 2_000_000)


@given(
    st.lists(st.text("ab<>\0é语😀", max_size=9) | st.integers(0, 99), max_size=5), st.integers(1, 5), st.integers(0, 9)
)
def test_hashing_matches_the_reference(words, min_n, more):
    starts, hashes = hashes_of(words, min_n, min_n + more)
    assert len(starts) == len(words) + 1
    for i, word in enumerate(words):
        expected = [wv.reference.ngram_hash(gram) for gram in ngrams(word, min_n, min_n + more)]
        assert sorted(hashes.view(np.uint32)[starts[i] : starts[i + 1]]) == sorted(expected)


@pytest.mark.slow
def test_buckets_are_fasttexts_own(tmp_path):
    fasttext = pytest.importorskip("fasttext")
    (tmp_path / "text").write_text("a b\n" * 9)
    peer = fasttext.train_unsupervised(str(tmp_path / "text"), dim=1, minn=1, maxn=4, bucket=99_991, epoch=0, verbose=0)
    for word in ("where", "词向量", "naïve😀"):
        grams, rows = peer.get_subwords(word)
        assert sorted(grams) == sorted(ngrams(word, 1, 4))
        assert (rows - len(peer.words)).tolist() == buckets_of(hashes_of([word], 1, 4)[1], 99_991).tolist()


def test_a_vector_is_the_mean_of_its_rows(subwords):
    table = subwords.data.tables.subwords
    raw = subwords.using(centre=False)
    rows = dict(zip(table.used_buckets.tolist(), table.rows[table.bucket_rows], strict=True))

    def rows_of(word):
        return [rows.get(wv.reference.ngram_hash(gram) % 2_000_000, np.zeros(16)) for gram in subwords.ngrams(word)]

    assert set(rows) == {
        wv.reference.ngram_hash(gram) % 2_000_000 for word in FOOD + MUSIC for gram in subwords.ngrams(word)
    }
    own = table.rows[subwords.index("eating")]
    np.testing.assert_allclose(raw["eating"], np.mean([own, *rows_of("eating")], axis=0), atol=1e-6)
    np.testing.assert_allclose(raw["eatingeating"], np.mean(rows_of("eatingeating"), axis=0), atol=1e-6)


def test_centring_moves_a_composed_vector_by_the_share_of_its_rows_that_exist(subwords):
    raw = subwords.using(centre=False)
    known = [gram for gram in subwords.ngrams("violinist") if gram in [*subwords.ngrams("violin"), "st>"]]  # breakfast
    shift = (raw["violin"] - subwords["violin"]) * len(known) / len(subwords.ngrams("violinist"))
    np.testing.assert_allclose(subwords["violinist"], raw["violinist"] - shift, atol=1e-6)


def test_unseen_words_work_everywhere_and_are_declared(subwords):
    assert "violinn" not in subwords
    assert list(subwords.composed(["violin", "violinn", "Trumpets", "qqqq", 7])) == ["violinn", "Trumpets"]
    np.testing.assert_array_equal(subwords[["VIOLINN", "melody"]], [subwords["violinn"], subwords["melody"]])
    assert subwords.similarity("violinn", "trumpet") > 0.5 > subwords.similarity("violinn", "sandwiches")
    for hits, composed in [
        (subwords.most_similar("violinn", 3), ("violinn",)),
        (subwords.most_similar("melody", 3), ()),
        (subwords.most_similar("melody", 3, minus="sandwiches"), ("sandwiches",)),
        (subwords.most_similar_each(["eating", "violinn"], 3)[1], ("violinn",)),
        (subwords.analogy("eating", "violinn", "cooking", 3), ("violinn",)),
        (subwords.predict_context("violinn", 3), ("violinn",)),
        (subwords.predict_centre("qqqq violinn trumpets", 3), ("violinn", "trumpets")),
    ]:
        assert {word for word, _ in hits} < set(MUSIC)
        assert hits.composed == composed
        assert ("composed" in repr(hits)) == bool(composed)
    assert subwords.pair_score("violinn", "melody") > subwords.pair_score("violinn", "cooking")
    np.testing.assert_allclose(
        subwords.embed("Violinn, melody qqqq"), subwords[["violinn", "melody"]].mean(axis=0), 1e-5
    )


def test_unseen_candidates(subwords):
    hits = subwords.most_similar("violinn", among=["sandwiches", "trumpets", "Trumpets", "VIOLINN", "cooking"])
    assert (hits[0][0], len(hits)) == ("trumpets", 3)
    assert hits.composed == ("violinn", "trumpets", "sandwiches")


@pytest.mark.parametrize("word", ["qqqq", "", " ", 7, "\ud800"])
def test_a_word_without_any_known_ngram_is_unknown(subwords, word):
    with pytest.raises(wv.UnknownWordError):
        subwords[word]


def test_a_bucket_shared_by_chance_gives_no_vector():
    crowded = wv.train([FOOD + MUSIC] * 9, wv.FastText(dim=2, epochs=1, buckets=5))
    assert list(crowded.composed(["достопримечательность", "violinn"])) == ["violinn"]
    with pytest.raises(wv.UnknownWordError, match="none of its n-grams"):
        crowded["достопримечательность"]


def test_only_the_output_table_composes_nothing(subwords, model):
    assert subwords.using("mean").most_similar("violinn", 1)[0][0] in MUSIC
    np.testing.assert_allclose(
        subwords.using("sum")[["violinn", "violin"]], 2 * subwords.using("mean")[["violinn", "violin"]], atol=1e-6
    )
    with pytest.raises(wv.UnknownWordError, match="no output vectors"):
        subwords.using("output")["violinn"]
    assert subwords.using("output").composed("violinn") == model.composed("t0w1x") == {}
    with pytest.raises(wv.SettingsError, match=r"no n-grams\. Train one with `method='fasttext'`"):
        model.ngrams("t0w1")


def test_evaluation_composes_and_counts_it(subwords, tmp_path):
    (tmp_path / "pairs").write_text("violinn melody 9\nviolin cooking 1\neating sandwiches 8\nqqqq violin 3\n")
    (tmp_path / "analogies").write_text("eating violinn cooking melody\neating violin cooking melodies\n")
    sets = [tmp_path / "pairs", tmp_path / "analogies"]
    assert [(score.covered, score.composed) for score in wv.evaluate(subwords, sets).values()] == [(3, 2), (1, 1)]
    assert [score.covered for score in wv.evaluate(subwords, sets, compose=False).values()] == [1, 0]


def test_a_saved_model_composes_the_same_and_its_size_follows_its_data(subwords, tmp_path):
    subwords.save(tmp_path / "m")
    np.testing.assert_array_equal(wv.load(tmp_path / "m")["violinn"], subwords["violinn"])
    assert (tmp_path / "m").stat().st_size < 20_000


@pytest.mark.parametrize(
    ("text", "settings", "lengths"),
    [
        ("the cat sat on 北京", {}, (3, 6)),
        ("我爱北京天安门 ok", {}, (1, 3)),
        ("the cat sat", {"max_n": 2}, (2, 2)),
        ("我爱北京天安门", {"min_n": 4}, (4, 4)),
    ],
)
def test_ngram_lengths_suit_the_script(text, settings, lengths):
    recorded = wv.train([text], wv.FastText(dim=2, epochs=1, **settings)).training.settings
    assert (recorded["min_n"], recorded["max_n"]) == lengths


def test_an_unseen_chinese_word():
    random = np.random.default_rng(0)
    topics = [["火车", "汽车", "车站", "道路"], ["苹果", "水果", "果汁", "香蕉"]]
    model = wv.train([random.choice(topic, 8) for topic in topics * 500], wv.FastText(dim=8), threads=1)
    assert model.similarity("卡车", "道路") > 0.5 > model.similarity("卡车", "香蕉")


def test_integer_ids_have_only_their_own_row():
    model = wv.train([[1, 2, 3]] * 9, wv.FastText(dim=4, epochs=1), threads=1)
    assert model.ngrams(2) == []
    np.testing.assert_array_equal(model.input_vectors, model.data.tables.subwords.rows)
    assert model.composed("two") == {}


def test_the_check_for_disk_space_knows_how_many_rows_there_will_be(topic_corpus):
    method = wv.FastText(dim=2, epochs=1)
    ngram_rows = len(wv.train(topic_corpus, method).data.tables.subwords.rows)
    expected = forecast(topic_corpus, method)
    assert (expected.words, expected.rows) == (40, 80 + ngram_rows)


@pytest.mark.slow
def test_one_huge_token_adds_little_and_still_gets_its_vector(tmp_path):
    lines = topic_lines(4_000, 30_000)
    blob = "".join(np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), 300_000))
    method = wv.FastText(dim=20, epochs=1, min_count=1)
    wv.train(lines, method, threads=1).save(tmp_path / "plain")
    model = wv.train([*lines, f"t0w1 {blob} t0w2"], method, threads=1)
    model.save(tmp_path / "with")
    model.shrink(words=len(model)).save(tmp_path / "shrunk")
    sizes = {path.name: path.stat().st_size for path in tmp_path.iterdir()}
    assert sizes["shrunk"] < sizes["with"] < 1.1 * sizes["plain"] + len(blob)
    assert model.ngrams(blob) == model.ngrams(blob[:1_000])
    updated = wv.update(model, [f"t0w1 {blob} t0w2 novel"] * 5, epochs=1, threads=1).model
    assert updated.similarity(blob, model[blob]) > 0.5
    assert np.linalg.norm(updated[blob]) < 10 * np.linalg.norm(model[blob])


@pytest.mark.slow
@pytest.mark.parametrize(("memory", "message"), [(20e6, r"2,000 words and [\d,]+ n-gram rows"), (9e6, "n-grams of")])
def test_the_memory_check_counts_the_ngrams(memory, message, monkeypatch):
    words = ["".join(letters) for letters in np.random.default_rng(0).choice(list("abcdefghijkl"), (2_000, 30))]
    lines = np.reshape(words, (-1, 10)).tolist()
    monkeypatch.setattr("wordvane._util.memory.usable_memory", lambda: memory)
    wv.train(lines, wv.SkipGram(epochs=1, min_count=1))
    with pytest.raises(wv.TrainingError, match=message):
        wv.train(lines, wv.FastText(dim=200, epochs=1, min_count=1))
