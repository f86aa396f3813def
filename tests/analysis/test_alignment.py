import lzma

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes

import wordvane as wv
from wordvane.sources.word_pairs import read_pairs

RANDOM = np.random.default_rng(0)
VECTORS = RANDOM.normal(size=(1_000, 16))
ROTATION = np.linalg.qr(RANDOM.normal(size=(24, 24)))[0]
ENGLISH = wv.Embeddings([f"e{i}" for i in range(1_000)], VECTORS, tokenizer=wv.Tokenizer())
PAIRS = [(f"e{i}", f"词{i}") for i in range(200)]


def translated(noise, dim=16):
    rotation = np.linalg.qr(ROTATION[:dim, :16])[0].T
    return wv.Embeddings(
        [f"词{i}" for i in range(1_000)],
        5 * (VECTORS + noise * np.random.default_rng(1).normal(size=VECTORS.shape)) @ rotation,
    )


@pytest.mark.parametrize("dim", [16, 24])
def test_a_rotation_is_recovered(dim):
    alignment = wv.align(ENGLISH, translated(0.1, dim), [*PAIRS, ("e0", "词1"), ("unicorn", "词0")])
    np.testing.assert_allclose(alignment.matrix @ alignment.matrix.T, np.eye(16), atol=1e-5)
    result = alignment.precision
    assert (result.at_1, result.at_5, result.held_out, result.fitted, result.unknown) == (1, 1, 40, 160, 1)
    assert alignment.translate("E777")[0][0] == alignment.target.most_similar(alignment.source["e777"])[0][0] == "词777"


def test_held_out_words_are_no_part_of_the_fit():
    unrelated = wv.Embeddings(translated(0).words, RANDOM.normal(size=(1_000, 16)))
    assert wv.align(ENGLISH, unrelated, PAIRS, limit=15).precision.at_5 == 0


def test_the_scores_are_csls_of_scipys_rotation():
    alignment = wv.align(ENGLISH, translated(0.8), dict(PAIRS), rarity=0)
    source = alignment.source.vectors
    target = alignment.target.vectors
    np.testing.assert_allclose(orthogonal_procrustes(source[:200], target[:200])[0], np.eye(16), atol=1e-4)
    cosines = source @ target.T
    scores = 2 * cosines - np.sort(cosines, 1)[:, -10:].mean(1)[:, None] - np.sort(cosines, 0)[-10:].mean(0)
    hits = alignment.translate("e300")
    assert [word for word, _ in hits] == [f"词{i}" for i in np.argsort(-scores[300])[:5]]
    np.testing.assert_allclose([score for _, score in hits], np.sort(scores[300])[::-1][:5], atol=1e-5)
    with_rarity = dict(wv.align(ENGLISH, translated(0.8), PAIRS).translate("e300", 1_000))
    assert [with_rarity["词5"], with_rarity["词700"]] == pytest.approx(
        [scores[300, 5], scores[300, 700] - 0.1 * np.log(2)], abs=1e-5
    )


def test_changed_words_come_before_rare_ones_that_are_only_noisy():
    noise = np.linspace(0.05, 1, 1_000)[:, None] * RANDOM.normal(size=VECTORS.shape)
    noise[[5, 20, 40]] = 0.6 * RANDOM.normal(size=(3, 16))
    changes = wv.align(ENGLISH, wv.Embeddings(ENGLISH.words, (VECTORS + noise) @ ROTATION[:16])).changes()
    assert {change.word for change in changes[:3]} == {"e5", "e20", "e40"}
    assert sum(change.distance > changes[0].distance for change in changes) > 100


@pytest.mark.slow
def test_changes_planted_in_half_of_a_real_corpus(data):
    with lzma.open(data / "corpora" / "en.txt.xz", "rt") as file:
        lines = [line.split() for line, _ in zip(file, range(110_000), strict=False)]
    swaps = {"water": "music", "horse": "theorem", "bishop": "oxygen", "violin": "glacier"}
    swaps |= {b: a for a, b in swaps.items()}
    halves = lines[::2], ([swaps.get(word, word) for word in line] for line in lines[1::2])
    models = [wv.train(half, wv.SkipGram(epochs=5), deterministic=True) for half in halves]
    ranked = [change.word for change in wv.align(*models).changes(min_count=10)]
    assert set(swaps) - {"violin", "glacier"} <= set(ranked[:10])
    # These two occur 60 and 13 times, so the seed moves them between about 6th and 90th of 20,000.
    assert {"violin", "glacier"} <= set(ranked[: len(ranked) // 100])


@pytest.mark.parametrize(
    "content", ["cat 猫\n\ndog 狗\n", 'A list\nEnglish,Chinese\ncat,猫\n"dog",狗,\n', "cat\t猫\tnote\r\ndog\t狗"]
)
def test_dictionaries(content, tmp_path):
    (tmp_path / "file").write_text(content, "utf-8-sig", newline="")
    assert read_pairs(tmp_path / "file") == [("cat", "猫"), ("dog", "狗")]


def test_several_translations_in_a_cell(tmp_path):
    (tmp_path / "file").write_text("cat\t猫, 猫咪\n", "utf-8")
    assert read_pairs(tmp_path / "file") == [("cat", "猫"), ("cat", "猫咪")]


def test_bad_requests(animals, model, tmp_path):
    (tmp_path / "file").write_text("a b\nc d e\n")
    for call, message in [
        (lambda: wv.align(ENGLISH, translated(0), tmp_path / "file"), "line 2"),
        (lambda: wv.align(translated(0), ENGLISH, PAIRS), "other way round"),
        (lambda: wv.align(animals, animals), "share 3 words.*a lower `dim`"),
        (lambda: wv.align(ENGLISH, ENGLISH).changes(min_count=5), "`min_count` needs counts"),
        (lambda: wv.align(ENGLISH, ENGLISH, limit=50), "`limit` applies only"),
        (lambda: wv.align(model, model).changes(min_count=10**6), "Lower `min_count`"),
    ]:
        with pytest.raises(wv.WordvaneError, match=message):
            call()
