import pickle
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wordvane as wv
from wordvane.text.tokenizer import find_words, find_words_and_breaks

WORDS = wv.Tokenizer()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hello, World! (It's _fine_.)", "hello world it's fine"),
        ("new_york don't don’t DONʼT", "new_york don't don't don't"),
        ("C++, c#; usb3.0. C++11 a+b x++y", "c++ c# usb3.0 c++11 a b x y"),
        ("3.14 1,000 1,2 end.Next well-known 'quoted' dogs'", "3.14 1,000 1 2 end next well known quoted dogs"),
        ("ＡＢＣ１２３ Ｃ＋＋ ﬁne", "abc123 c++ fine"),
        ("cafe\u0301 CAFÉ Straße ΟΔΟΣ İzmir", "café café straße οδος izmir"),
        ("Привет, мир! हिन्दी भाषा। مرحبا، عالم 안녕 세상", "привет мир हिन्दी भाषा مرحبا عالم 안녕 세상"),
        ("می\u200cخواهم col·lecció", "می\u200cخواهم col·lecció"),
        ("ex\u00adample zero\u200bwidth no\u00a0break Brand™ ©2020", "example zero width no break brand 2020"),
        ("ok👍🏽👨‍👩‍👧🇫🇷🇩🇪 ❤️! 1️⃣ #️⃣ ‼️", "ok 👍🏽 👨‍👩‍👧 🇫🇷 🇩🇪 ❤️ 1️⃣ #️⃣ ‼️"),
        ("我爱北京天安门。", "我 爱 北京 天安门"),
        ("我 爱 猫 和 北京 。", "我 爱 猫 和 北京"),
        ("房间很干净 服务不错", "房间 很 干净 服务 不错"),
        ("房间干净 不错", "房间 干净 不错"),
        ("好评 物流很快 满意", "好评 物流 很快 满意"),
        ("喜欢 机器学习 北京 大学 研究 语言", "喜欢 机器学习 北京 大学 研究 语言"),
        ("10² ½ H₂O", "10² ½ h₂o"),
        ("自然语言处理 是 人工智能 的 分支", "自然语言处理 是 人工智能 的 分支"),
        ("1998年 的 T恤 很 好", "1998年 的 t恤 很 好"),
        ("我在new_york用C++和ＵＳＢ３.０，don't喝café😀", "我 在 new_york 用 c++ 和 usb3.0 don't 喝 café 😀"),
        ("這個房間很乾淨", "這個 房間 很 乾淨"),
        ("東京でラーメンをたべる", "東京 で ラーメン をたべる"),
        ("bad\udc80byte 中\ud800文", "bad byte 中 文"),
    ],
)
def test_words(text, expected):
    assert WORDS(text) == expected.split(" ")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("http://a.com,http://b.com/x,y www.c.com...then", "http://a.com http://b.com/x,y www.c.com then"),
        ("见http://a.com/x，abc和WWW.b.cn；de", "见 http://a.com/x abc 和 www.b.cn de"),
        ("The U.S., the U.S.A and U.S.-led", "the u.s. the u.s.a and u.s. led"),
        ("(i.e., a.m.) Ph.D. B.Sc. т.е. Ｕ．Ｋ．", "i.e. a.m. ph.d. b.sc. т.е. u.k."),
        ("J.R.R.Tolkien, the U.N.'s", "j.r.r. tolkien the u.n.'s"),
        ("A. Lincoln is.It so.I a...b", "a lincoln is it so i a b"),
        ("AT&T's R&D; S&P500, M&Ms", "at&t's r&d s&p500 m&ms"),
        ("cats&dogs a&amp;b x&lt;y you & me", "cats dogs a amp b x lt y you me"),
        ("(https://example.org/A_(b)?c=1&d=2#e).", "https://example.org/a_(b)?c=1&d=2#e"),
        ("[see](http://example.org/), www.example.de.", "see http://example.org/ www.example.de"),
        ("Example.com's example.co.uk/news! it--example.org", "example.com's example.co.uk/news it example.org"),
        ("the end.Communities http:// www. a:b", "the end communities http www a b"),
        ("<Ann.O'Neil+x@mail.example.org>, @ann me@home", "ann.o'neil+x@mail.example.org ann me home"),
        (
            "访问https://example.org/a，或li@example.cn。U.S.和AT&T",
            "访问 https://example.org/a 或 li@example.cn u.s. 和 at&t",
        ),
    ],
)
def test_abbreviations_and_addresses_stay_whole_and_are_found_as_typed(text, expected):
    words = expected.split(" ")
    assert WORDS(text) == words
    assert wv.Tokenizer(keep_case=True)(text.lower()) == words
    model = wv.Embeddings(dict.fromkeys(words), [[1.0]] * len(set(words)), tokenizer=WORDS)
    assert model.tokenize(text) == words
    if text.isascii():
        assert [model.spelling(text[start:end]) for start, end in WORDS.spans(text)] == words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Yes," she said.', "|yes|she said|"),
        ("well-known U.S.-led", "well known u.s. led"),
        ("a - b—c/d--e -f", "a|b|c|d|e|f"),
        ("我，你。他 她", "我|你|他 她"),
        ("50% ok 👍 zero\u200bwidth", "50|ok 👍 zero width"),
        ("one.\ntwo\n", "one|\n two \n"),
    ],
)
def test_punctuation_is_told(text, expected):
    told = " ".join(word or "|" for word in find_words_and_breaks(WORDS, text))
    assert re.sub(r" ?\|[| ]*", "|", told) == expected
    assert "" not in find_words_and_breaks(wv.Tokenizer(rules=1), text)
    assert "" not in find_words_and_breaks(wv.Tokenizer("whitespace"), text)


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*"aSé1.,&@/:-_'()+#中👍 ", "www.", "http://", ".com"]), max_size=14).map("".join))
def test_what_stands_between_two_spaces_can_be_tokenized_on_its_own(text):
    one_to_a_line = "".join(f"{pretoken}\n" for pretoken in text.split())
    assert find_words(WORDS, one_to_a_line) == find_words(WORDS, text)


def test_characters_are_words_but_other_scripts_keep_theirs():
    tokenizer = wv.Tokenizer("characters")
    text = "學而時習之，Confucius said 551年"
    assert tokenizer(text) == [*"學而時習之", "confucius", "said", "551", "年"]
    assert [text[start:end].lower() for start, end in tokenizer.spans(text)] == tokenizer(text)
    assert wv.Tokenizer("characters", simplify=True, user_words=["孔子"])("孔子曰學") == ["孔子", "曰", "学"]


@pytest.mark.parametrize("tokenizer", [None, WORDS, wv.Tokenizer("characters")])
def test_a_model_of_characters_cuts_a_text_into_them(tokenizer):
    model = wv.Embeddings(["</s>", *"明月光"], [[9], [1], [2], [6]], tokenizer=tokenizer)
    assert model.embed("明月，月光 cat") == pytest.approx(11 / 4)
    assert model.embed("明月，月光", tokenizer=WORDS) == pytest.approx(11 / 4)


def test_one_longer_word_makes_it_a_model_of_words():
    assert wv.Embeddings([*"明月光", "北京"], [[1]] * 4).tokenize("明月") == ["明月"]
    assert wv.Embeddings([*"明月光", "北京"], [[1]] * 4, tokenizer=WORDS).tokenize("月光") == ["月光"]


def test_a_tokenizer_that_has_been_used_can_be_pickled():
    tokenizer = wv.Tokenizer(user_words=["词向量"], learnt_words=(("黛玉", 900),))
    words = tokenizer("黛玉道词向量")
    copy = pickle.loads(pickle.dumps(tokenizer))
    assert copy == tokenizer != wv.Tokenizer(user_words=["词向量"])
    assert copy("黛玉道词向量") == words


def test_case_can_be_kept():
    assert wv.Tokenizer(keep_case=True)("Paris, ＵＳ") == ["Paris", "US"]


def test_whitespace_changes_nothing():
    assert wv.Tokenizer("whitespace")("Don’t,  ＡＢ\t我爱北京。\u3000x\x01y") == [
        "Don’t,",
        "ＡＢ",
        "我爱北京。",
        "x\x01y",
    ]


def test_traditional_characters_can_be_folded():
    assert wv.Tokenizer(simplify=True)("房間很乾淨，房间很干净") == ["房间", "很", "干净"] * 2


def test_segmenting_can_be_forced_or_forbidden():
    assert wv.Tokenizer(segment=True)("我 爱 自然语言处理") == ["我", "爱", "自然语言", "处理"]
    assert wv.Tokenizer(segment=False)("房间很干净 服务不错") == ["房间很干净", "服务不错"]


def test_a_user_dictionary_changes_only_its_own_tokenizer(tmp_path):
    path = tmp_path / "words.txt"
    path.write_text("# terms\r\n词向量模型 5 n\r\n\r\n维生素Ｋ\r\n", "utf-16")
    tokenizer = wv.Tokenizer(user_words=wv.read_user_words(path))
    assert tokenizer("训练词向量模型需要维生素K") == ["训练", "词向量模型", "需要", "维生素k"]
    assert "词向量模型" not in WORDS("训练词向量模型")


@pytest.mark.parametrize(
    "settings",
    [
        {"kind": "chars"},
        {"kind": "whitespace", "simplify": True},
        {"user_words": "words.txt"},
        {"user_words": [""]},
        {"user_words": ["词"], "segment": False},
        {"kind": "characters", "segment": False},
        {"kind": "items", "language": "turkish"},
        {"language": "tr"},
        {"rules": 3},
        {"rules": 1, "stop_words": True},
        {"stop_words": "stop.txt"},
        {"stop_words": [1]},
        {"aliases": "aliases.txt"},
        {"aliases": ["ab"]},
        {"aliases": {"a": ["b", "c"]}},
        {"learnt_words": ["黛玉"]},
    ],
)
def test_senseless_settings(settings):
    with pytest.raises(wv.SettingsError):
        wv.Tokenizer(**settings)
