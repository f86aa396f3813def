import pytest
from hypothesis import given
from hypothesis import strategies as st

import wordvane as wv
from wordvane.text.uses import find_use


@pytest.mark.parametrize(
    ("word", "sentence", "form", "start"),
    [
        ("bank", "The Bank's riverbank, and banks.", "Bank", 4),
        ("bank", "a ＢＡＮＫ", "ＢＡＮＫ", 2),
        ("new_york", "in New  York today", "New  York", 3),
        ("new york", "in new_york today", "new_york", 3),
        ("don't", "I don’t", "don’t", 2),
        ("café", "a cafe\u0301 here", "cafe\u0301", 2),
        ("c++", "I like c++, not c", "c++", 7),
        ("a.b", "axb a.b", "a.b", 4),
        ("苹果", "这是苹果公司", "苹果", 2),
        ("iphone", "新iPhone发布", "iPhone", 1),
        ("bank", ["bank-note", "bank"], "bank", 10),
        (7, [17, 7, 71], "7", 3),
    ],
)
def test_a_word_is_found_as_it_is_written(word, sentence, form, start):
    use = find_use(word, sentence)
    assert (use.word, use.form, use.start) == (word, form, start)


def test_a_position_indexes_the_sentence():
    text = "bank to bank"
    assert [find_use("bank", text, at).start for at in (0, 3, 8, 11)] == [0, 0, 8, 8]
    assert find_use("bank", text.split(), 2).start == 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("bank", "two banks"), "not in the sentence.*Did you mean 'banks'"),
        (("bank", ""), "not in the sentence"),
        (("bank", "bank to bank"), "2 times.*0, 8 .counting characters"),
        (("bank", ["bank", "to", "bank"]), "0, 2 .counting tokens"),
        (("bank", "bank to bank", 5), "not at position 5.*but at 0, 8"),
        (("bank", "bank", -1), "position must be"),
        ((" ", "a b"), "not blank"),
        ((None, "a b"), "A word is"),
        (("bank", b"bank"), "A sentence is"),
        (("bank", [["bank"]]), "A sentence is"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(wv.WordvaneError, match=message):
        find_use(*arguments)


@given(
    st.lists(st.sampled_from(["Don’t", "1,000", "c++", "ＡＢ", "苹果公司发布", "usb3.0", "x", "，", "-", " ", "\n"]))
)
def test_a_tokenizers_spans_hold_its_words(parts):
    text = " ".join(parts)
    tokenizer = wv.Tokenizer(segment=True)
    assert [tokenizer.fold(text[start:end]) for start, end in tokenizer.spans(text)] == tokenizer(text)


@pytest.mark.parametrize(
    ("tokenizer", "word", "sentence", "start"),
    [
        (wv.Tokenizer("items"), "Mix", "Mix-A,mix Mix", 10),
        (wv.Tokenizer("items"), "Mix", "Mix-A mix", None),
        (wv.Tokenizer("whitespace"), "Mix", "mix Mix", 4),
        (wv.Tokenizer("whitespace"), "bank", "A Bank.", 2),
        (None, "Mix", ["mix", "Mix"], 4),
        (wv.Tokenizer(keep_case=True), "Apple", "apple or Apple?", 9),
        (wv.Tokenizer(keep_case=True), "Apple", "an apple", None),
        (wv.Tokenizer(), " can ", "I can't open the can", 17),
    ],
)
def test_a_word_is_found_as_its_model_sees_words(tokenizer, word, sentence, start):
    if start is None:
        with pytest.raises(wv.InputError, match="not in the sentence"):
            find_use(word, sentence, None, tokenizer)
    else:
        assert find_use(word, sentence, None, tokenizer)[::2] == (word.strip(), start)
