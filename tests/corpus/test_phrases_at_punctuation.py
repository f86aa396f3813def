"""A phrase spans no punctuation, in a corpus or in what a model is asked."""

from dataclasses import replace
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import topic_lines

import wordvane as wv
from wordvane.corpus import id_file, phrases

FILLER = topic_lines(40, 2_000)


@pytest.mark.slow
@given(
    st.lists(
        st.lists(st.lists(st.sampled_from([*"xxyyzw", "of", "of"]), min_size=1, max_size=6), min_size=1, max_size=4),
        min_size=1,
        max_size=9,
    ),
    st.sampled_from([", ", ". ", " (", ") ", " - ", "\u2014", '" "', "; ", "，"]),
    st.integers(1, 3),
)
def test_punctuation_parts_phrases_as_the_end_of_a_unit_does(lines, punctuation, passes):
    settings = wv.Phrases(threshold=-0.2, min_count=1, passes=passes)
    clauses = [" ".join(clause) for line in lines for clause in line]
    texts = [punctuation.join(map(" ".join, line)) for line in lines]
    with mock.patch.multiple(phrases, _CHUNK_TOKENS=7, _JOIN_TOKENS=5):
        corpus = wv.Corpus.read(texts, phrases=settings)
    tokens = [token for unit in corpus for token in unit]
    assert tokens == [token for unit in wv.Corpus.read(clauses, phrases=settings) for token in unit]
    if corpus.joiner:
        vocabulary = corpus.vocabulary(len(corpus.words))
        assert [vocabulary.split(text) for text in texts] == list(corpus)


def test_a_corpus_that_has_been_read_still_knows_its_punctuation():
    texts = [f"{line} (Applause.) Thank New York." for line in FILLER]
    corpus = wv.Corpus.read([*texts, *texts], drop_repeats=True)
    assert corpus.with_phrases(wv.Phrases(passes=3)).phrases == ["thank_new_york"]


def test_a_hyphen_inside_a_word_is_no_break_even_at_the_end_of_a_line():
    corpus = wv.Corpus.read([*FILLER, *["well-known"] * 3, *["well-\nknown"] * 3], unit="paragraph", phrases=True)
    assert corpus.counts[corpus.words.index("well_known")] == 6


def test_a_dropped_stop_word_is_a_break():
    tokenizer = wv.Tokenizer(stop_words=["of"])
    assert wv.Corpus.read([*FILLER, *["Bank of England"] * 9], tokenizer=tokenizer, phrases=True).phrases == []


def test_chinese_punctuation_is_a_break():
    assert wv.Corpus.read([*FILLER, *["谢谢。北京奥运会"] * 9], phrases=wv.Phrases(passes=2)).phrases == ["北京_奥运会"]


def test_token_lists_are_taken_as_they_are():
    assert wv.Corpus.read([*map(str.split, FILLER), *[["applause.", "(thank"]] * 9], phrases=True).phrases == [
        "applause._(thank"
    ]


@pytest.mark.parametrize(("rules", "expected"), [(1, ["new_york"]), (2, ["new", "york"])])
def test_only_a_model_of_the_first_rules_joins_across_punctuation(rules, expected):
    tokenizer = replace(wv.Tokenizer(), rules=rules)
    corpus = wv.Corpus.read([*FILLER, *["New York"] * 9, "new, york"], tokenizer=tokenizer, phrases=True)
    vocabulary = corpus.vocabulary(len(corpus.words))
    assert list(corpus)[-1] == expected
    assert vocabulary.split("New. York") == expected
    assert ("New. York" in vocabulary) == (rules == 1)
    assert vocabulary.split("(New York)") == vocabulary.split("New-York") == ["new_york"]
    assert vocabulary.split(["new", "york"]) == ["new_york"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["attack", "on", "pearl_harbor"]),
        ({"tokenizer": wv.Tokenizer(rules=1)}, ["attack_on_pearl", "harbor"]),
        ({"tokenizer": "whitespace"}, ["attack_on_pearl", "harbor"]),
    ],
)
def test_in_prose_a_phrase_with_connectors_gives_way_to_a_pair(options, expected):
    text = "attack on pearl harbor"
    corpus = wv.Corpus.read(
        [*FILLER, *[text] * 9, "attack on pearl", "attack on pearl of harbor"], phrases=True, **options
    )
    vocabulary = corpus.vocabulary(len(corpus.words))
    stored = vocabulary.from_arrays(*vocabulary.to_arrays())
    assert list(corpus)[-3:] == [expected, ["attack_on_pearl"], ["attack_on_pearl", "of", "harbor"]]
    assert stored.split(text) == expected
    assert stored.split("attack on pearl") == ["attack_on_pearl"]


def test_a_second_pass_joins_what_gave_way():
    corpus = wv.Corpus.read([*FILLER, *["attack on Pearl Harbor"] * 9], phrases=wv.Phrases(passes=2))
    assert corpus.phrases == ["attack_on_pearl_harbor"]


def test_known_phrases_are_joined_in_a_new_text_but_not_across_punctuation(monkeypatch):
    joiner = wv.Corpus.read([*FILLER, *["New York, Hong Kong"] * 9], phrases=True).joiner
    corpus = wv.Corpus.read(["In New York. New, York", "New\nYork or Hong Kong or New York"])
    monkeypatch.setattr(id_file, "_SPAN_SIZE", 8)
    ids, words = phrases.join_known_phrases(
        corpus.ids, corpus.words, breaks=corpus.breaks, joiner=joiner, is_known={"new_york"}.__contains__
    )
    assert list(corpus.with_ids(ids, words, same_documents=True)) == [
        ["in", "new_york", "new", "york"],
        ["new"],
        ["york", "or", "hong", "kong", "or", "new_york"],
    ]
