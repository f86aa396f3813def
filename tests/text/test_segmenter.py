"""Cutting Chinese: the user's words, the two versions of the rules, and telling raw lines from segmented ones."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import pytest

import wordvane as wv
from wordvane.text import chinese, segmenter
from wordvane.text.code_points import to_codes, to_text
from wordvane.text.plain_form import plain_form
from wordvane.text.segmenter import USER_WORD_MARK, Segmenter, get_segmenter
from wordvane.text.user_words import UserWords

PROSE = "房间很干净,服务不错。他说don't worry,我们在café里用USB3.0传文件。\n乾隆年间的T恤不多见\0第二篇很短"


@pytest.mark.parametrize(
    ("user_words", "text", "expected"),
    [
        (["孔明", "贾母"], "孔明曰：善。贾母王夫人", ["孔明", "曰", "善", "贾母", "王夫人"]),
        (["玛丽·贝尔"], "昨天玛丽·贝尔来了", ["昨天", "玛丽·贝尔", "来", "了"]),
        (["玛丽·贝尔"], "昨天瑪麗•貝爾來了", ["昨天", "瑪麗•貝爾", "來", "了"]),
        (["α-淀粉酶"], "加入α-淀粉酶以后", ["加入", "α-淀粉酶", "以后"]),
        (["Blue Lake大厦"], "住在BLUE lake大厦附近", ["住", "在", "blue_lake大厦", "附近"]),
        (["5G网络"], "建设５Ｇ网络", ["建设", "5g网络"]),
        (["New York", "AI"], "He said AI in New York.", ["he", "said", "ai", "in", "new_york"]),
        (["詞向量"], "训练词向量", ["训练", "词向量"]),
        (["孔明", "孔明灯"], "孔明灯孔明", ["孔明灯", "孔明"]),
        (["玛丽·贝尔", "孔明"], "玛丽·贝尔 和 孔明灯 都 在 这里", ["玛丽·贝尔", "和", "孔明灯", "都", "在", "这里"]),
    ],
)
def test_a_users_word_always_wins(user_words, text, expected):
    assert wv.Tokenizer(user_words=user_words)(text) == expected


@pytest.mark.parametrize("text", ["U.S.S.R.", "ai@x.com www.ai.com", "1,000 3.1", "AI's R&AI"])
def test_a_users_word_is_not_cut_out_of_a_longer_token(text):
    assert wv.Tokenizer(user_words=["AI", "1", "U.S."])(text) == wv.Tokenizer()(text)


def test_a_comma_between_letters_parts_words():
    assert wv.Tokenizer(user_words=["iPhone 15"])("iPhone 15，iPad") == ["iphone_15", "ipad"]


def test_a_chinese_alias_is_not_cut_out_of_other_words():
    names = wv.Tokenizer(aliases={"宝玉": "贾宝玉", "操": "曹操", "孔明": "诸葛亮"})
    assert names("甄宝玉，宝玉道，操练，操，孔明曰") == ["甄宝玉", "贾宝玉", "道", "操练", "曹操", "诸葛亮", "曰"]


@pytest.mark.parametrize(("alias", "word"), [("刘备", "刘玄德"), ("劉備", "劉玄德")])
def test_an_alias_is_merged_in_either_script(alias, word):
    assert wv.Tokenizer(aliases={alias: word})("劉備曰：刘备，劉玄德，刘玄德") == [word, "曰", word, word, word]


def test_a_users_word_wins_over_a_learnt_one():
    learnt_words = (("黛玉道", 1_000_000),)
    assert Segmenter((), learnt_words).cut("黛玉道") == ["黛玉道"]
    assert Segmenter(("黛玉",), learnt_words).cut("黛玉道") == ["黛玉", "道"]


def test_a_users_word_never_spans_the_end_of_a_unit_or_a_document():
    assert Segmenter(("New York",)).find_user_words("New\nYork New\0York New\tYork") == [(18, 26)]


def test_a_mark_in_the_text_makes_no_word():
    assert Segmenter(("孔明",)).mark_user_words(f"{USER_WORD_MARK}a,b").split() == ["a,b"]


def find_plainly(words, text):
    """Return the leftmost and longest matches that part no two Latin letters."""

    def may_cut(position):
        return not 0 < position < len(text) or not set(text[position - 1 : position + 1]) <= set("ab")

    spans = []
    start = 0
    while start < len(text):
        ends = [start + len(word) for word in words if text.startswith(word, start)]
        end = max((end for end in ends if may_cut(start) and may_cut(end)), default=None)
        if end:
            spans.append((start, end))
        start = end or start + 1
    return spans


def test_user_words_are_found_as_by_a_plain_search():
    choose = random.Random(0)
    found = 0
    for _ in range(100):
        words = ["".join(choose.choices("天地ab-", k=choose.randint(1, 4))) for _ in range(6)]
        text = "".join(choose.choices("天地ab- ", k=choose.randint(0, 60)))
        spans = UserWords(words).find(to_codes(text), is_raw=True)
        assert spans == find_plainly(words, text)
        found += len(spans)
    assert found > 300


def test_without_words_of_its_own_a_text_is_cut_as_by_the_first_rules():
    assert Segmenter().space_out(PROSE) == chinese.segment(PROSE)


def test_the_first_rules_take_a_users_word_as_a_hint():
    first = get_segmenter(("孔明", "玛丽·贝尔"), rules=1)
    assert first.space_out("孔明曰玛丽·贝尔").split() == ["孔明曰", "玛丽", "·", "贝尔"]
    assert first.cut("孔明曰") == ["孔明曰"]
    assert first.mark_user_words("孔明") == "孔明"
    assert first.find_user_words("孔明") == []


@pytest.mark.parametrize("text", ["", "孔明", "a", "\0\1孔明\ud800𠀀\r\n曰 ", PROSE])
@pytest.mark.parametrize("user_words", [(), ("孔明",)])
def test_no_character_is_lost(text, user_words):
    assert "".join(Segmenter(user_words).cut(text)) == text
    spaced = Segmenter(user_words).space_out(text)
    assert spaced.replace(USER_WORD_MARK, "").replace(" ", "") == text.replace(" ", "")


def test_the_plain_form_simplifies_by_the_word():
    plain, is_han = plain_form(to_codes("乾隆，乾燥的頭髮Ａ⼀\0"))
    assert to_text(plain) == "乾隆,干燥的头发A一\n"
    assert is_han.tolist() == [True, True, False, *[True] * 5, False, True, False]


def test_a_line_is_cut_alike_in_any_company(monkeypatch):
    lines = ["這個問題經過討論已經解決了\n", "孔明曰玄德住在Blue Lake大厦\n", "plain Blue Lake\n", *[PROSE + "\n"] * 30]
    cutter = Segmenter(("孔明", "Blue Lake"), (("玄德", 100_000),))
    with ThreadPoolExecutor(4) as pool:
        one_by_one = "".join(pool.map(cutter.space_out, lines)).split()
    assert one_by_one[:7] == ["這個", "問題", "經過", "討論", "已經", "解決", "了"]
    assert cutter.space_out("".join(lines)).split() == one_by_one
    monkeypatch.setattr(segmenter, "_SLICE_CHARACTERS", 3)
    assert cutter.space_out("".join(lines)).split() == one_by_one


def test_chinese_characters_are_the_same_to_numpy_and_to_a_pattern():
    everything = "".join(map(chr, range(0x33000)))
    codes = to_codes(everything)
    assert to_text(codes[chinese.are_han(codes)]) == "".join(re.findall(f"[{chinese.HAN}]+", everything))


def test_raw_text_is_grouped_as_if_each_line_were_judged(monkeypatch):
    monkeypatch.setattr(chinese, "_SAMPLE_CHARACTERS", 100)  # so that these texts count as long
    kinds = [
        "房间很干净服务不错",
        "我 们 都 很 喜欢 这 个 地方 的 人",
        "我\u3000们\t都 很 喜欢 这 个 地方 人",
        "a b c d e f g h i",
    ]
    choose = random.Random(0)
    for _ in range(100):
        lines = [choose.choice(kinds) + choose.choice(["\n", "\0", "\n\0", "\n" * 30]) for _ in range(6)]
        lines.append(choose.choice(kinds[:3]))
        groups = groupby(lines, lambda line: chinese._is_raw(line, mostly_segmented=False))
        expected = [(is_raw, "".join(group)) for is_raw, group in groups]
        assert list(chinese.group_raw_lines("".join(lines), mostly_segmented=False)) == expected


@pytest.mark.parametrize("learnt_words", [(), (("林黛玉", 900), ("北京", 0))])
def test_a_short_text_is_cut_as_a_long_one_is(learnt_words, monkeypatch):
    chance = random.Random(0)
    pieces = ["我们", "喜欢", "北京大学", "的", "林黛玉", "饕", "学习", "學習", "，", "。", "！", "、", "\n", "a"]
    texts = ["".join(chance.choices(pieces, k=chance.randrange(1, 7))) for _ in range(400)]
    cutter = Segmenter((), learnt_words)
    spaced = list(map(cutter.space_out, texts))
    monkeypatch.setattr(segmenter, "_MAX_SHORT_LENGTH", 0)
    assert list(map(cutter.space_out, texts)) == spaced
