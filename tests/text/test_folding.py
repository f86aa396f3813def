"""Folding makes words equal that only look different, and never changes a spelling."""

import pytest

import wordvane as wv

WORDS = wv.Tokenizer()


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("ㅋㅋㅠㅠ ㄱㅏ 좋아ㅎㅎ", id="Korean letters"),
        pytest.param("ทำ น้ำ", id="Thai"),
        pytest.param("ນ້ຳ ໜ້າ ໝາ", id="Lao"),
        pytest.param("և արև", id="Armenian"),
        pytest.param("\u0675\u0644", id="Kazakh"),
        pytest.param("nº 1ª kʷa tiuⁿ", id="raised letters"),
        pytest.param("ᏣᎳᎩ", id="Cherokee"),
        pytest.param("ג׳ירפה", id="Hebrew"),
        pytest.param("łééchąąʼ", id="a final glottal stop"),
        pytest.param("كَتَبَ كُتُب", id="Arabic vowels"),
    ],
)
def test_a_spelling_is_kept(text):
    assert WORDS(text) == text.split()


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("كتـــاب \u061cقل\u061cم", "كتاب قلم"),
        ("\ufedb\ufe98\ufe8e\ufe8f", "كتاب"),  # the letters' shapes, as a PDF has them
        ("\ufedb\ufe77\ufe98\ufe76\ufe90", "كَتَب"),
        ("น\u0e4d\u0e49\u0e32 ท\u0e4d\u0e32 ທ\u0ecd\u0eb2", "น้ำ ทำ ທຳ"),
        ("\uffbb\uffbb\u3164\u1112\u1161\u11ab", "ㅋㅋ 한"),
        ("ինչո՞ւ", "ինչու"),
        ("ꮳꮃꭹ", "ᏣᎳᎩ"),
        ("Hawai‘i ‘tis мʼясо", "hawai'i tis м'ясо"),
        ("in 2020① №5", "in 2020 1 5"),
        ("北\U000e0100京 北\u00ad京", "北京 北京"),
    ],
)
def test_what_only_shapes_a_word_is_folded_away(written, plain):
    assert WORDS(written) == plain.split()


def test_turkish_has_two_letters_i():
    assert wv.Tokenizer(language="turkish")("IŞIK İzmir I\u0307ki") == ["ışık", "izmir", "iki"]
    assert wv.Tokenizer(language="turkish", keep_case=True)("IŞIK") == ["IŞIK"]
    assert WORDS("IT İzmir") == ["it", "izmir"]
