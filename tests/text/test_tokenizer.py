import pytest

import wordvane as wv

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
    ],
)
def test_senseless_settings(settings):
    with pytest.raises(wv.SettingsError):
        wv.Tokenizer(**settings)
