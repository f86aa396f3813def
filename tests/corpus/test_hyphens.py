"""A hyphen at a line's end takes the form that the corpus has elsewhere."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

import wordvane as wv
from wordvane.corpus import hyphens, id_file
from wordvane.sources.documents import DocumentReader
from wordvane.sources.sentences import paragraph_blocks
from wordvane.text.layout import LINE_END_HYPHEN


def read(*texts, **options):
    return wv.Corpus.read(texts, unit="paragraph", **options)


@pytest.mark.parametrize(
    ("broken", "elsewhere", "expected"),
    [
        ("well-\nknown", "It is (Well-known).", "well known"),
        ("well-\nknown", "It is well\u2011known.", "well known"),
        ("exam-\nple", "An example, and an exam.", "example"),
        ("may-\nbe", "It may be, or it may be that it is. Maybe.", "maybe"),
        ("to-\nday", "today, today, to-day", "today"),
        ("to-\nday", "today, to-day, to-day", "to day"),
        ("vice-\npresident's", "the vice-president", "vice president's"),
        ("mother-\nin-\nlaw", "a mother-in-law", "mother in law"),
        ("ex-\nam-\nple", "an example", "example"),
        # The corpus has neither form.
        ("photo-\nsynthesis", "A photo is no synthesis.", "photosynthesis"),
        ("self-\ntaught", "She taught self-control.", "self taught"),
        ("self-\nish", "She taught self-control.", "selfish"),
        ("short-\nand long-term", "Nothing.", "short and long term"),
        ("thous-\nand", "A thousand.", "thousand"),
        # An address is broken only at its own hyphens.
        ("www.my-\nsite.com", "mysite", "www.my-site.com"),
        ("https://x.org/a-\nb", "ab", "https://x.org/a-b"),
        ("ann-\nlee@my-\nsite.org", "annlee", "ann-lee@my-site.org"),
    ],
)
def test_the_rest_of_the_corpus_decides(broken, elsewhere, expected):
    assert next(iter(read(broken, elsewhere))) == expected.split()
    assert list(read(elsewhere, broken))[-1] == expected.split()


def test_a_text_that_breaks_lines_only_at_real_hyphens_keeps_the_unknown_ones():
    assert "mast" in read("half-\nmast", "well-known", *["well-\nknown"] * 10).words
    assert "halfmast" in read("half-\nmast", "example", *["exam-\nple"] * 10).words


def test_case_is_kept_but_does_not_sway_the_judgement():
    corpus = read("Well-\nknown EXAM-\nPLE", "a well-known example", tokenizer=wv.Tokenizer(keep_case=True))
    assert next(iter(corpus)) == ["Well", "known", "EXAMPLE"]


def test_a_broken_stop_word_is_dropped_and_a_broken_alias_is_merged():
    tokenizer = wv.Tokenizer(stop_words=["without"], aliases={"railroad": "railway"})
    corpus = read("with-\nout a rail-\nroad", "with a rail-car out on the road", tokenizer=tokenizer)
    assert next(iter(corpus)) == ["a", "railway"]


def test_a_users_word_or_alias_keeps_its_own_hyphen():
    tokenizer = wv.Tokenizer(user_words=["X-ray"], aliases={"e-mail": "post"})
    assert next(iter(read("an X-\nray by e-\nmail", "xray email", tokenizer=tokenizer))) == [
        "an",
        "x-ray",
        "by",
        "post",
    ]


def test_the_corpus_is_that_of_the_unbroken_text_and_the_summary_says_what_was_done():
    text = "A well-known example. An exam{}ple, well-{}known; an exam{}ple of zebras."
    broken = read(text.format("-\n", "\n", "-\n"))
    whole = read(text.format("", "", ""))
    assert list(broken) == list(whole)
    assert dict(zip(broken.words, broken.counts, strict=True)) == dict(zip(whole.words, whole.counts, strict=True))
    np.testing.assert_array_equal(broken.breaks, whole.breaks)
    assert any("2 removed" in note and "1 kept" in note for note in broken.summary.notes)
    assert not any("Hyphens" in note for note in whole.summary.notes)


def test_repeats_are_found_however_their_lines_were_broken():
    assert len(list(read("an exam-\nple", "an example", drop_repeats=True))) == 1


@pytest.mark.parametrize(
    "text", ["an exam-\nple", "see www.exam-\nple.com/a-\nb", "mail jo-\nhn@exam-\nple.org", "R&D-\nled"]
)
@pytest.mark.parametrize("tokenizer", ["words", "characters", "whitespace", wv.Tokenizer(rules=1)])
def test_no_mark_is_left(text, tokenizer):
    assert LINE_END_HYPHEN not in "".join(read(text, tokenizer=tokenizer).words)


def test_example_sentences_show_no_mark():
    line = "the people of the town went down to the river and they would all of"
    text = f"{line}\n" * 6 + f"{line[:-7]} a well-\nknown {line[:-12]} exam-\nple. It was well-known.\n\n"
    shown = "".join(paragraph_blocks(DocumentReader(), [text * 3]))
    assert shown.count("a well-known the") == shown.count(" example.") == 3


def test_pairs_are_counted_across_spans_but_not_across_units(monkeypatch):
    lines = np.random.default_rng(0).choice(["a", "A", "b", "c"], (30, 9)).tolist()
    corpus = wv.Corpus.read(lines)
    expected = Counter(pair for line in lines for pair in pairwise(map(str.lower, line)))
    pairs = [("a", "b"), ("b", "a"), ("a", "a"), ("b", "z")]
    monkeypatch.setattr(id_file, "_SPAN_SIZE", 7)
    assert hyphens.count_pairs(corpus.ids, corpus.words, pairs) == [expected[pair] for pair in pairs]
