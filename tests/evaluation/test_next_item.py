from collections import Counter

import numpy as np
import pytest
from gensim.models import Word2Vec

import wordvane as wv

RANDOM = np.random.default_rng(0)
SEQUENCES = [
    ((start + RANDOM.integers(12, size=RANDOM.integers(1, 7))) % 60).tolist() for start in RANDOM.integers(60, size=600)
]


@pytest.fixture(scope="module")
def items():
    return wv.train(wv.Corpus.read(SEQUENCES).without_last(), wv.SkipGram(dim=8, min_count=20), threads=1)


@pytest.mark.parametrize("ranking", ["cosine", "prediction"])
@pytest.mark.parametrize("history", [1, 3])
def test_it_scores_what_the_queries_recommend(items, ranking, history):
    tested, hits, popular_hits, covered = [one for one in SEQUENCES if one[1:]], 0, 0, 0
    popular = [item for item, _ in Counter(item for one in tested for item in one[:-1]).most_common()]
    for *earlier, last in tested:
        popular_hits += last in [item for item in popular if item not in earlier][:5]
        if (known := [item for item in earlier if item in items]) and last in items:
            ranked = (items.most_similar if ranking == "cosine" else items.predict_centre)(known[-history:], 99)
            covered, hits = covered + 1, hits + (last in [item for item, _ in ranked if item not in earlier][:5])
    rate = wv.hit_rate(items, SEQUENCES, k=5, history=history, ranking=ranking)
    assert (rate.value, rate.popular) == (hits / len(tested), popular_hits / len(tested))
    assert rate.covered == covered < rate.total == len(tested)
    assert rate.interval[0] < rate.value < rate.interval[1]


def test_lines_stand_for_integers_and_repeats_can_be_recommended(items, tmp_path):
    (tmp_path / "lines").write_text("\n".join(",".join(map(str, one)) for one in SEQUENCES))
    assert wv.hit_rate(items, tmp_path / "lines") == wv.hit_rate(items, SEQUENCES)
    again = [[items.words[0]] * 2]
    assert (wv.hit_rate(items, again).value, wv.hit_rate(items, again, repeats=True).value) == (0, 1)


def test_equal_scores_are_no_hits():
    assert wv.hit_rate(wv.Embeddings(range(60), np.zeros((60, 2))), SEQUENCES).value == 0


def test_a_model_that_saw_the_answers_is_refused():
    with pytest.raises(wv.InputError, match="seen the answers"):
        wv.hit_rate(wv.train(SEQUENCES, wv.SkipGram(dim=4, epochs=1)), SEQUENCES)


def test_real_histories(data):
    path = data / "tasks" / "sessions" / "amazon_beauty.txt"
    corpus = wv.Corpus.read(path, tokenizer="items").without_last()
    ours, theirs = wv.hit_rate(wv.train(corpus), path), Word2Vec(list(corpus), workers=1).wv
    assert ours.interval[0] > max(
        ours.popular, wv.hit_rate(wv.Embeddings(theirs.index_to_key, theirs.vectors), path).value
    )
