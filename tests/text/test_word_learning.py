"""Learning a Chinese corpus's own words, from a made-up story."""

import random
from collections import Counter

import numpy as np
import opencc
import pytest

import wordvane as wv
from wordvane.text import word_learning
from wordvane.text.code_points import to_codes
from wordvane.text.ngrams import Ngrams, find_among
from wordvane.text.segmenter import Segmenter
from wordvane.text.word_learning import commonest_learnt, count_learnt, learn_words

NEW_NAMES = ["岚筝", "祁慕樵", "霍尔姆斯塔德"]  # which jieba's dictionary lacks
NAMES = [*NEW_NAMES, "孔明"]  # and one that it has, beside 孔明曰
DEEDS = ["", "", *"曰曰曰道道笑说便也又见问听忙正却才"]
LEADS = ["", "", "", "", *"见向那与对问和叫"]
WORDS = """
我们 今天 天气 已经 回来 房间 里面 没有 东西 大家 一起 吃饭 学校 老师 朋友 喜欢 看书 明白 事情 因为
所以 可是 时候 地方 知道 觉得 应该 可以 出去 走路 山上 河边 树林 声音 颜色 漂亮 安静 慢慢 突然 马上
准备 告诉 希望 记得 忘记 开始 结束 问题 办法 消息 孩子 母亲 父亲 城市 乡下 春天 秋天 晚上 早晨 桌子
窗户 衣服 的 的 的 的 了 了 了 是 在 不 有 就 都 很
"""


def write_story(lines=1800):
    choose = random.Random(0)

    def line():
        speaker = choose.choices([*NAMES, "众人", "他", "她", "客人"], [2, 2, 2, 2, 8, 8, 8, 8])[0]
        speech = "".join(choose.choices(WORDS.split(), k=choose.randint(4, 12)))
        return f"{choose.choice(LEADS)}{speaker}{choose.choice(DEEDS)}：{speech}。"

    return "\n".join(line() for _ in range(lines))


STORY = write_story()


@pytest.fixture(scope="module")
def learnt_words():
    return learn_words(STORY)


def shares_whole(words, text, names):
    counts = Counter(words)
    return [counts[name] / text.count(name) for name in names]


@pytest.mark.slow
def test_names_become_words(learnt_words):
    assert max(shares_whole(Segmenter().cut(STORY), STORY, NAMES)) < 0.9
    assert min(shares_whole(Segmenter((), learnt_words).cut(STORY), STORY, NAMES)) == 1


def test_only_the_names_are_new(learnt_words):
    assert count_learnt(learnt_words) == len(NEW_NAMES)
    assert commonest_learnt(learnt_words, ["的", 7, "孔明", "嵐箏", "祁慕樵", "岚筝"], limit=2) == ["嵐箏", "祁慕樵"]


def test_an_entry_of_a_name_and_a_verb_is_undone_but_not_a_full_name():
    story = STORY.replace("岚筝", "玄德").replace("那玄德", "刘玄德")
    counts = dict(learn_words(story))
    assert counts["孔明曰"] == 0
    assert counts["刘玄德"] > 0


def test_a_longer_name_is_learnt_without_the_word_before_it():
    counts = dict(learn_words(STORY.replace("那霍", "见霍").replace("向霍", "见霍")))
    assert [word for word in counts if "姆斯" in word] == ["霍尔姆斯塔德"]


def test_an_ordinary_entry_with_a_common_word_in_it_stays():
    story = STORY.replace("东西", "游戏") + "\n他买了游戏机。" + "".join(f"\n第{n}台机" for n in range(300))
    counts = dict(learn_words(story))
    assert counts["游戏"] > 0
    assert counts["游戏机"] > 0


def test_traditional_characters_teach_the_same(learnt_words):
    traditional = opencc.OpenCC("s2t").convert(STORY)
    assert traditional != STORY
    assert learn_words(traditional) == learnt_words


def test_the_users_words_are_not_learnt():
    counts = dict(learn_words(STORY, ("岚筝",)))
    assert "岚筝" not in counts
    assert "祁慕樵" in counts


@pytest.mark.parametrize(
    "sample",
    ["", write_story(500), (write_story(100) + "\n") * 50, "no Chinese here\n" * 5000, " ".join(STORY)],
    ids=["empty", "small", "repeated", "English", "segmented"],
)
def test_some_samples_teach_nothing(sample):
    assert learn_words(sample) == ()


def test_lines_that_the_user_calls_raw_are_not_judged():
    spaced = STORY.replace("。", " 我 们 都 在 这 里 看 书 写 字 呢 ")
    assert learn_words(spaced) == ()
    assert learn_words(spaced, is_raw=True) != ()


def test_a_long_sample_is_thinned_and_not_cut_short(monkeypatch):
    monkeypatch.setattr(word_learning, "SAMPLE_CHARACTERS", 2 * len(STORY))
    assert "岚筝" in dict(learn_words("x\n" * len(STORY) + write_story(3600)))


def test_a_text_of_very_many_different_characters():
    choose = random.Random(0)
    noise = "".join(chr(choose.randrange(0x4E00, 0x9FA5)) for _ in range(30_000))
    assert "岚筝" in dict(learn_words(noise + "\n" + STORY))


@pytest.mark.parametrize("sample", ["啊" * 30_000, "啊，" * 30_000, "𠀀𠀁\ud800" * 30_000], ids=["run", "gaps", "rare"])
def test_a_text_of_hardly_any_different_characters(sample):
    assert set(dict(learn_words(sample))) <= {"𠀀𠀁"}


@pytest.mark.parametrize("length", [1, 2, 3, 4])
def test_ngrams_are_counted_as_by_a_plain_loop(length):
    text = "".join(random.Random(0).choices("天地玄黄\0", k=2000))
    padded = f"\0{text}\0"
    ngrams = Ngrams(to_codes(text))
    keys, counts = ngrams.of_length(length)
    spellings = ngrams.spell(keys, length)
    windows = [text[start : start + length] for start in range(len(text) - length + 1)]
    assert dict(zip(spellings, counts, strict=True)) == Counter(window for window in windows if "\0" not in window)

    for offset, neighbours in ((0, ngrams.before(keys, length)), (length + 1, ngrams.after(keys, length))):
        for spelling, entropy in zip(spellings[:20], neighbours.entropy, strict=False):
            starts = [start for start, window in enumerate(windows) if window == spelling]
            kinds = Counter(padded[start + offset].strip("\0") or start for start in starts)  # each gap is its own
            shares = np.array(list(kinds.values())) / len(starts)
            assert entropy == pytest.approx(-(shares * np.log(shares)).sum())


def test_keys_that_only_end_alike_are_told_apart():
    assert find_among(np.array([5, 5 + (1 << 30), 7, 9]), np.array([5, 9])).tolist() == [0, 3]


@pytest.mark.slow
def test_a_query_is_cut_as_the_corpus_was(tmp_path):
    (tmp_path / "story.txt").write_text(STORY, encoding="utf-8")
    corpus = wv.Corpus.read(tmp_path / "story.txt", unit="line")
    wv.train(corpus, dim=8, epochs=1, threads=1).save(tmp_path / "story.wv")
    tokenizer = wv.load(tmp_path / "story.wv").tokenizer
    assert tokenizer("孔明曰：岚筝道") == ["孔明", "曰", "岚筝", "道"]
    assert [tokenizer(line) for line in STORY.split("\n")[:200]] == list(corpus)[:200]
