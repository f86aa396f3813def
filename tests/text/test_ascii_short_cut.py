"""`find_words` takes a short cut on ASCII text, which changes no word."""

import random

import pytest

import wordvane as wv
from wordvane.text.tokenizer import BREAK, find_words, find_words_and_breaks

PARTS = [*"   \n\t\r-.,;:!?'\"()&@#+_/", "the", "U.S.", "c", "C++", "1", "000", "www.", "a.com", "http://", "AT", "s"]


@pytest.mark.parametrize("options", [{}, {"rules": 1}, {"keep_case": True}, {"stop_words": True}])
def test_the_words_are_those_of_the_whole_pattern(options):
    tokenizer = wv.Tokenizer(**options)
    draws = random.Random(0)
    for _ in range(2_000):
        text = "".join(draws.choices(PARTS, k=12))
        expected = [word for word in find_words_and_breaks(tokenizer, text) if word not in ("\n", BREAK)]
        assert find_words(tokenizer, text) == expected, text
