"""Chinese: finding the words, and traditional against simplified characters."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import accumulate, groupby, pairwise
from typing import Any

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_KANA_RUN = "[\u3041-\u309f][\u3041-\u309f\u30fc]*|[\u30a1-\u30fa\u30fc-\u30ff]+"
_SPACES = (" ", "\t", "\u3000")
_SAMPLE = 20_000  # characters that a judgement looks at


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source)  # on first use: these classes are slow to compile


def find_han(text: str) -> int:
    """Where the first Chinese character is, or -1."""
    found = None if text.isascii() else _pattern(f"[{HAN}]").search(text)
    return found.start() if found else -1


def has_dense_script(word: str) -> bool:
    """Whether it has Chinese characters, kana or Hangul, where one character is a syllable or more."""
    return find_han(word) >= 0 or bool(_pattern("[\u3041-\u30ff\uac00-\ud7a3]").search(word))


def needs_spaces(text: str) -> bool:
    """Whether there is any Chinese character or kana, half-width included."""
    return bool(_pattern(f"[{HAN}\u3041-\u30ff\uff66-\uff9f]").search(text))


def judge_spacing(text: str) -> tuple[bool, int]:
    """Whether the Chinese in `text` is already cut into words, and on how many runs of characters that rests.

    Words stand between spaces, and either many are of one character or few are of four. Clauses are neither, even
    where spaces part them.
    """
    start = find_han(text)
    if start < 0:
        return False, 0
    step = max(_SAMPLE, len(text) - start) // 20
    sample = "\n".join(text[at : at + _SAMPLE // 20] for at in range(start, len(text), step))
    runs = list(_pattern(f"[{HAN}]+").finditer(sample))
    lengths = [len(run[0]) for run in runs]
    spaced = sum(any(sample[i : i + 1] in _SPACES for i in (run.start() - 1, run.end())) for run in runs)
    many_short = 7 * lengths.count(1) >= len(runs) and sum(lengths) < 4 * len(runs)
    few_long = 5 * sum(length >= 4 for length in lengths) <= len(runs)
    return 2 * spaced > len(runs) and (many_short or few_long), len(runs)


def _is_raw(line: str, mostly_segmented: bool) -> bool:
    """As the text around it, unless the line is plainly otherwise: corpora get joined end to end."""
    if mostly_segmented:
        lengths = list(map(len, _pattern(f"[{HAN}]+").findall(line))) if _pattern(f"[{HAN}]{{6}}").search(line) else []
        return sum(lengths) >= max(8, 5 * len(lengths))
    if 4 * sum(map(line.count, _SPACES)) < max(32, len(line)):
        return True
    segmented, runs = judge_spacing(line)
    return not segmented or runs < 8


def raw_parts(text: str, mostly_segmented: bool) -> Iterator[tuple[bool, str]]:
    """`text` in parts of whole lines, each with whether it is still to be cut into words."""
    if find_han(text) < 0:
        yield not mostly_segmented, text
        return
    lines = _pattern("[^\n\0]+[\n\0]*|[\n\0]+").findall(text)
    for raw, group in groupby(lines, lambda line: _is_raw(line, mostly_segmented)):
        yield raw, "".join(group)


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


def cut(text: str, user_words: tuple[str, ...] = ()) -> list[str]:
    """`text` in pieces that add up to it: Chinese words, and whatever lies between. Lone surrogates become spaces."""
    return _cut(_pattern("[\ud800-\udfff]").sub(" ", text), _segmenter(user_words))


def segment(text: str, user_words: tuple[str, ...] = ()) -> str:
    """`text` with a space at each word boundary next to a Chinese character, and around each run of kana."""
    if find_han(text) >= 0:
        marked = "\x01".join(_cut(_pattern("[\x01\ud800-\udfff]").sub(" ", text), _segmenter(user_words)))
        # The segmenter also cuts `don't` and `café`, which are not its business.
        text = _pattern(f"\x01(?![{HAN}])(?<![{HAN}]\x01)").sub("", marked).replace("\x01", " ")
    return text if text.isascii() else _pattern(_KANA_RUN).sub(r" \g<0> ", text)
