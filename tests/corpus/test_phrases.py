from collections import Counter
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import topic_lines

import wordvane as wv
from wordvane.corpus import phrases

NAMES = ["New York", "the New York Times", "Bank of America", "北京 奥运会"]
LINES = [f"{line[:29]} {NAMES[i % 4]} {line[29:]}" if i % 10 < 4 else line for i, line in enumerate(topic_lines(40))]


def plain_joined_phrases(lines, settings):
    """One pass of learning and joining."""
    counts = Counter(word for line in lines for word in line)
    pairs = Counter()

    def candidate(line, start):
        end = start + 1
        while end < len(line) and line[end] in settings.connectors:
            end += 1
        words = tuple(line[start : end + 1])
        return words if end < len(line) and line[start] not in settings.connectors and len(words) <= 5 else None

    def is_phrase(words):
        if not words or pairs[words] < settings.min_count:
            return False
        chance = counts[words[0]] * counts[words[-1]] / counts.total()
        if settings.score == "npmi":
            return np.log(pairs[words] / chance) / np.log(counts.total() / pairs[words]) > settings.threshold
        return (pairs[words] - settings.min_count + 1) / chance > settings.threshold

    pairs.update(candidate(line, start) for line in lines for start in range(len(line)))
    result = []
    for line in lines:
        result.append([])
        start = 0
        while start < len(line):
            words = candidate(line, start) if is_phrase(candidate(line, start)) else line[start : start + 1]
            result[-1].append("_".join(words))
            start += len(words)
    return result


@pytest.fixture(scope="module")
def joined():
    return wv.train(wv.Corpus.read(LINES, phrases=wv.Phrases(passes=2)), wv.SkipGram(dim=8, epochs=1), threads=1)


@pytest.mark.slow
@given(
    st.lists(
        st.lists(st.sampled_from([*"aabbcd", "of", "of", "the", "a_b"]), min_size=1, max_size=14),
        min_size=1,
        max_size=14,
    ),
    st.sampled_from([("npmi", -0.31), ("npmi", 0.11), ("word2phrase", 0.57), ("word2phrase", 1.93)]),
    st.integers(1, 3),
    st.sampled_from([(), ("of", "the")]),
    st.integers(1, 2),
)
def test_learning_and_joining_match_the_twin_however_the_work_is_cut(lines, scoring, min_count, connectors, passes):
    settings = wv.Phrases(
        score=scoring[0], threshold=scoring[1], min_count=min_count, connectors=connectors, passes=passes
    )
    with mock.patch.multiple(phrases, _CHUNK_TOKENS=7, _BAND_TOKENS=9, _JOIN_TOKENS=5, _MEMORY_BYTES=100):
        corpus = wv.Corpus.read(lines, phrases=settings)
    expected = lines
    for _ in range(passes):
        expected = plain_joined_phrases(expected, settings)
    assert list(corpus) == expected
    assert corpus.counts.tolist() == [sum(line.count(word) for line in expected) for word in corpus.words]
    if corpus.joiner:
        assert [corpus.joiner.join(line, lambda _: True) for line in lines] == expected


@pytest.mark.slow
def test_npmi_joins_what_gensim_joins():
    from gensim.models.phrases import Phrases

    lines = list(wv.Corpus.read(LINES))
    connectors = frozenset(["of", "the"])
    theirs = Phrases(lines, min_count=5, threshold=0.3, scoring="npmi", connector_words=connectors)
    ours = wv.Corpus.read(lines, phrases=wv.Phrases(threshold=0.3, connectors=connectors))
    assert "bank_of_america" in ours.phrases
    assert list(ours) == list(theirs[lines])


def test_a_pair_seen_just_the_minimum_number_of_times_can_be_a_phrase():
    lines = [*topic_lines(40), *["hong kong"] * 5]
    assert wv.Corpus.read(lines, phrases=wv.Phrases(score="word2phrase")).phrases == ["hong_kong"]
    assert wv.Corpus.read(lines, phrases=wv.Phrases(score="word2phrase", discount=5)).phrases == []
    assert wv.Corpus.read(lines[:-1], phrases=True).phrases == []


def test_queries_and_texts_find_the_phrases_of_a_saved_model(joined, tmp_path):
    joined.save(tmp_path / "model")
    for model in (wv.load(tmp_path / "model"), joined.shrink(precision="float32")):
        assert set(model.phrases) == {"new_york", "new_york_times", "bank_of_america", "北京_奥运会"}
        for query in ["New York", "NEW  york times", "Bank of America", "北京奥运会"]:
            assert model.words[model.index(query)] in model.phrases
        assert model.tokenize("In New York, the Bank of America.") == ["in", "new_york", "the", "bank_of_america"]
        np.testing.assert_array_equal(model.embed("New York"), model["new_york"])
        assert "new_york" not in dict(model.most_similar("New York", 99))
        assert "New Jersey" not in model


def test_a_phrase_that_the_model_lacks_falls_apart():
    lines = [*topic_lines(40), *["hong kong"] * 5, *["hong", "kong"] * 6]
    model = wv.train(wv.Corpus.read(lines, phrases=True), wv.SkipGram(dim=4, epochs=1, min_count=6))
    assert model.tokenize("Hong Kong") == ["hong", "kong"]


def test_counts_keep_their_phrases(tmp_path):
    wv.Cooccurrence.count(wv.Corpus.read(LINES, phrases=True)).save(tmp_path / "counts")
    assert "New York" in wv.Cooccurrence.load(tmp_path / "counts")


def test_ids_are_never_joined():
    assert list(wv.Corpus.read([[1, 2]] * 9 + [[3, 4]] * 9, phrases=True))[0] == [1, 2]  # noqa: RUF015


@pytest.mark.parametrize(
    "given",
    [{"threshold": 100}, {"score": "pmi"}, {"discount": 5}, {"connectors": "of"}, {"passes": 0}, {"min_count": 0}],
)
def test_senseless_settings(given):
    with pytest.raises(wv.SettingsError, match=next(iter(given))):
        wv.Phrases(**given)
