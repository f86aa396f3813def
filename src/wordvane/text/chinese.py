"""Chinese: finding the words, and traditional against simplified characters."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import accumulate, islice, pairwise
from typing import Any

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_KANA_RUN = "[\u3041-\u309f][\u3041-\u309f\u30fc]*|[\u30a1-\u30fa\u30fc-\u30ff]+"
_SAMPLE = 20_000  # characters that a judgement looks at


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source)  # on first use: these classes are slow to compile


def find_han(text: str) -> int:
    """Where the first Chinese character is, or -1."""
    found = None if text.isascii() else _pattern(f"[{HAN}]").search(text)
    return found.start() if found else -1


def needs_spaces(text: str) -> bool:
    """Whether there is any Chinese character or kana, half-width included."""
    return bool(_pattern(f"[{HAN}\u3041-\u30ff\uff66-\uff9f]").search(text))


def judge_spacing(text: str) -> tuple[bool, int]:
    """Whether the Chinese in `text` is already cut into words, and on how many runs of characters that rests.

    Words average under two characters and stand between spaces. Clauses are longer, even where spaces part them.
    """
    start = find_han(text)
    if start < 0:
        return False, 0
    runs = list(islice(_pattern(f"[{HAN}]+").finditer(text, start), _SAMPLE // 10))
    lengths = [len(run[0]) for run in runs]
    spaced = sum(any(text[i : i + 1] in (" ", "\t", "\u3000") for i in (run.start() - 1, run.end())) for run in runs)
    short = sum(length <= 2 for length in lengths)
    return 2 * spaced > len(runs) and sum(lengths) < 4 * len(runs) and 3 * short >= len(runs), len(runs)


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def simplify(text: str) -> str:
    """Traditional characters as simplified ones."""
    if find_han(text) < 0:
        return text
    parts = _pattern("([\0\ud800-\udfff])").split(text)  # OpenCC stops at a NUL and refuses surrogates
    parts[::2] = map(_converter().convert, parts[::2])
    return "".join(parts)


def both_scripts(words: Iterable[str]) -> list[tuple[str, str]]:
    """The pairs among `words` that are one word in traditional and in simplified characters."""
    chinese = [word for word in words if find_han(word) >= 0 and "\n" not in word]
    known = set(chinese)
    pairs = zip(chinese, simplify("\n".join(chinese)).split("\n"), strict=False)
    return [(word, simple) for word, simple in pairs if simple != word and simple in known]


@lru_cache(maxsize=4)
def _segmenter(user_words: tuple[str, ...]) -> Any:
    import rjieba

    if not user_words:
        return rjieba
    segmenter = rjieba.Jieba()
    for word in user_words:
        for form in dict.fromkeys((word, word.lower(), word.upper(), simplify(word))):
            segmenter.add_word(form, None, None)
    return segmenter


def _cut(text: str, segmenter: Any) -> list[str]:
    sample = text[find_han(text) :][:_SAMPLE]
    if 50 * sum(a != b for a, b in zip(sample, simplify(sample), strict=False)) > len(sample):
        # The dictionary is in simplified characters: cut those, and the original at the same places.
        simple = simplify(text)
        if len(simple) == len(text):
            return [text[a:b] for a, b in pairwise(accumulate(map(len, segmenter.cut(simple)), initial=0))]
    return list(segmenter.cut(text))


def segment(text: str, user_words: tuple[str, ...] = ()) -> str:
    """`text` with a space at each word boundary next to a Chinese character, and around each run of kana."""
    if find_han(text) >= 0:
        marked = "\x01".join(_cut(_pattern("[\x01\ud800-\udfff]").sub(" ", text), _segmenter(user_words)))
        # The segmenter also cuts `don't` and `café`, which are not its business.
        text = _pattern(f"\x01(?![{HAN}])(?<![{HAN}]\x01)").sub("", marked).replace("\x01", " ")
    return text if text.isascii() else _pattern(_KANA_RUN).sub(r" \g<0> ", text)
