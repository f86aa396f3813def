from collections import Counter

import numpy as np
import pytest
from gensim.models import Word2Vec

import wordvane as wv
from wordvane.gensim.models import Word2Vec as OurWord2Vec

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
    tested = [sequence for sequence in SEQUENCES if len(sequence) > 1]
    recommend = items.most_similar if ranking == "cosine" else items.predict_centre
    hits = 0
    popular_hits = 0
    covered = 0
    popular = [item for item, _ in Counter(item for sequence in tested for item in sequence[:-1]).most_common()]
    for *earlier, last in tested:
        popular_hits += last in [item for item in popular if item not in earlier][:5]
        known = [item for item in earlier if item in items]
        if known and last in items:
            ranked = recommend(known[-history:], 99)
            covered += 1
            hits += last in [item for item, _ in ranked if item not in earlier][:5]
    rate = wv.hit_rate(items, SEQUENCES, k=5, history=history, ranking=ranking)
    assert (rate.value, rate.popular) == (hits / len(tested), popular_hits / len(tested))
    assert rate.covered == covered < rate.total == len(tested)
    assert rate.interval[0] < rate.value < rate.interval[1]


def test_lines_stand_for_integers_and_repeats_can_be_recommended(items, tmp_path):
    (tmp_path / "lines").write_text("\n".join(",".join(map(str, sequence)) for sequence in SEQUENCES))
    assert wv.hit_rate(items, tmp_path / "lines") == wv.hit_rate(items, SEQUENCES)
    again = [[items.words[0]] * 2]
    assert (wv.hit_rate(items, again).value, wv.hit_rate(items, again, repeats=True).value) == (0, 1)


def test_equal_scores_are_no_hits():
    assert wv.hit_rate(wv.Embeddings(range(60), np.zeros((60, 2))), SEQUENCES).value == 0


def test_a_model_that_saw_the_answers_is_refused():
    with pytest.raises(wv.InputError, match=r"seen the answers.*`corpus.without_last\(\)`.*`allow_seen=True`"):
        wv.hit_rate(train_quickly(SEQUENCES), SEQUENCES)


def walks(number, seed, lengths=(8, 9), items=300):
    """Sessions among neighbouring items."""
    random = np.random.default_rng(seed)
    starts = random.integers(items, size=number)
    return [((start + random.integers(30, size=random.integers(*lengths))) % items).tolist() for start in starts]


def train_quickly(source, **reading):
    return wv.train(source, wv.SkipGram(dim=4, epochs=1), threads=1, **reading)


@pytest.mark.parametrize("lengths", [(8, 9), (2, 6), (20, 40)])
def test_any_part_of_the_training_sequences_is_refused(lengths, tmp_path):
    sessions = walks(2_000, 0, lengths)
    train_quickly(sessions).save(tmp_path / "model")
    model = wv.load(tmp_path / "model")
    as_strings = [list(map(str, sequence)) for sequence in sessions[:500]]
    for seen in (sessions[1:], sessions[::-2], sessions[:60], as_strings):
        with pytest.raises(wv.InputError, match="seen the answers"):
            wv.hit_rate(model, seen)


@pytest.mark.parametrize("cut", [slice(-4, None), slice(-2, None), slice(1, None), slice(-1), slice(5)], ids=str)
def test_training_sequences_that_were_cut_shorter_are_refused(cut):
    sessions = walks(2_000, 0, (6, 12), items=3_000)
    with pytest.raises(wv.InputError, match="seen the answers"):
        wv.hit_rate(train_quickly(sessions), [sequence[cut] for sequence in sessions])


@pytest.mark.slow
def test_a_shrunk_model_and_one_from_the_gensim_layer_know_their_sequences(tmp_path):
    sessions = walks(2_000, 0)
    theirs = OurWord2Vec(sessions, vector_size=4, epochs=1)
    theirs.wv.save(tmp_path / "vectors.kv")
    for model in (
        train_quickly(sessions).shrink(precision="int8"),
        theirs.to_embeddings(),
        wv.load(tmp_path / "vectors.kv"),
    ):
        with pytest.raises(wv.InputError, match="seen the answers"):
            wv.hit_rate(model, sessions[:300])
        assert wv.hit_rate(model, sessions[:300], allow_seen=True).total == 300


@pytest.mark.slow
def test_many_updates_keep_the_first_filters_and_the_latest():
    first = walks(500, 0)
    theirs = OurWord2Vec(first, vector_size=4, epochs=1)
    theirs.train(first, epochs=1)
    assert len(theirs.wv.sequence_filters) == 2
    for seed in range(1, 41):
        latest = walks(50, seed)
        theirs.train(latest, epochs=1)
    assert len(theirs.wv.sequence_filters) == 62
    for seen in (first, latest):
        with pytest.raises(wv.InputError, match="seen the answers"):
            wv.hit_rate(theirs.to_embeddings(), seen)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_a_popular_segment_of_other_sequences_is_scored(seed):
    """Sessions start at items of Zipf's law and mostly take the same turns, so those from item 0 recur the most."""
    random = np.random.default_rng(seed)
    popularity = 1 / np.arange(1, 3_001)
    sessions = [[int(start)] for start in random.choice(3_000, 40_000, p=popularity / popularity.sum())]
    for session in sessions:
        for _ in range(random.geometric(0.4)):
            session.append(int(session[-1] * 7 + random.geometric(0.4)) % 3_000)
    model = train_quickly(sessions[:20_000])
    segment = [session for session in sessions[20_000:] if session[0] == 0]
    assert wv.hit_rate(model, segment).total == len(segment)
    with pytest.raises(wv.InputError, match="seen the answers"):
        wv.hit_rate(model, sessions[:2_000])


def test_the_share_that_was_seen_is_told():
    with pytest.raises(wv.InputError, match=r"about (1[7-9]|2[0-3])% of these"):
        wv.hit_rate(train_quickly(walks(2_000, 0)), walks(400, 0) + walks(2_000, 0)[:400] + walks(1_200, 1))


@pytest.mark.parametrize("tokenizer", ["items", "words"])
def test_ids_from_a_file_are_known_again(tokenizer, tmp_path):
    sessions = walks(2_000, 0)
    (tmp_path / "sessions.txt").write_text("\n".join(" ".join(map(str, sequence)) for sequence in sessions))
    with pytest.raises(wv.InputError, match="seen the answers"):
        wv.hit_rate(train_quickly(tmp_path / "sessions.txt", tokenizer=tokenizer), sessions[:100])


@pytest.mark.slow
def test_a_large_corpus_is_sampled_and_its_filter_stays_small():
    sessions = np.random.default_rng(0).integers(300, size=(200_000, 5))
    model = train_quickly(sessions)
    assert model.data.sequence_filters[0].bits.nbytes <= 1 << 16
    with pytest.raises(wv.InputError, match="seen the answers"):
        wv.hit_rate(model, sessions[-200:])


@pytest.mark.slow
def test_an_update_remembers_both_its_sequences_and_the_earlier_ones():
    first = walks(1_000, 0)
    second = walks(1_000, 1, items=320)
    model = wv.update(train_quickly(first), second, epochs=1).model
    for seen in (first[:200], second[:200]):
        with pytest.raises(wv.InputError, match="seen the answers"):
            wv.hit_rate(model, seen)
    assert wv.hit_rate(model, walks(1_000, 2)).total == 1_000


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("drop_repeats", [False, True])
@pytest.mark.slow
def test_sequences_that_recur_by_chance_are_scored(seed, drop_repeats):
    """Most sessions of two items occur in any large sample, and one session is suddenly all the rage."""
    sessions = walks(20_000, seed, (2, 6))
    model = train_quickly(sessions, drop_repeats=drop_repeats)
    others = walks(5_000, 100 + seed, (2, 6))
    for honest in (
        others,
        others[:20],
        others[:300],
        [sequence for sequence in others if len(sequence) == 2],
        others + sessions[:1] * 2_000,
    ):
        assert wv.hit_rate(model, honest).total == len(honest)
    held_out = train_quickly(wv.Corpus.read(sessions).without_last())
    assert wv.hit_rate(held_out, sessions[:5_000]).total == 5_000


def test_the_filters_hold_little_of_a_sequence_and_prose_gets_none():
    filters = train_quickly(walks(2_000, 0)).data.sequence_filters
    assert [np.unpackbits(bloom.bits).mean() > 0.1 for bloom in filters] == [
        True
    ] * 2  # the share of all else that matches
    assert sum(sum(bloom.entries) for bloom in filters) < 2 * 2_000
    assert train_quickly(["the cat sat on the mat"] * 50).data.sequence_filters == ()


@pytest.mark.slow
def test_real_histories(data):
    path = data / "tasks" / "sessions" / "amazon_beauty.txt"
    corpus = wv.Corpus.read(path, tokenizer="items").without_last()
    ours = wv.hit_rate(wv.train(corpus, threads=1), path)
    theirs = Word2Vec(list(corpus), workers=1).wv
    assert ours.interval[0] > max(
        ours.popular, wv.hit_rate(wv.Embeddings(theirs.index_to_key, theirs.vectors), path).value
    )
