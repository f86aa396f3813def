"""Chinese: telling whether it is segmented, simplifying its characters with OpenCC, and the first rules for cutting it.

Those rules, `cut` and `segment`, serve stored models and must not change. Today's are in `segmenter.py`.

Text is *segmented* if spaces stand between its words, and *raw* if not. A *run* is a sequence of Chinese characters
with nothing else between them: a word in segmented text, and a clause in raw text.
"""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import accumulate, groupby, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.patterns import compile_once
from wordvane.text.code_points import Codes, to_codes

# Ranges for the character classes of regular expressions
HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"  # Chinese characters
KANA = "\u3041-\u30ff"
HANGUL = "\uac00-\ud7a3"
_HALF_WIDTH_KANA = "\uff66-\uff9f"
_SURROGATES = "\ud800-\udfff"

_HAN_CHARACTER = f"[{HAN}]"
# The same as HAN: the start of each range, and the first code point after it
_HAN_BOUNDS = np.array([0x3007, 0x3008, 0x3400, 0x4DC0, 0x4E00, 0xA000, 0xF900, 0xFB00, 0x20000, 0x323B0], np.uint32)
_HAN_RUN = f"[{HAN}]+"
_KANA_RUN = "[\u3041-\u309f][\u3041-\u309f\u30fc]*|[\u30a1-\u30fa\u30fc-\u30ff]+"  # of hiragana, or of katakana
_LINE = "[^\n\0]+[\n\0]*|[\n\0]+"  # with the empty ones after it
_SPACES = (" ", "\t", "\u3000")

_SAMPLE_CHARACTERS = 20_000  # that a judgement looks at
_SAMPLE_PLACES = 20  # over which they are spread, in judging the spacing


def find_han(text: str) -> int:
    """Return the index of the first Chinese character, or -1 if there is none."""
    if text.isascii():
        return -1
    match = compile_once(_HAN_CHARACTER).search(text)
    return match.start() if match else -1


def are_han(codes: Codes) -> NDArray[np.bool_]:
    """Return for each code point whether it is a Chinese character."""
    is_han: NDArray[np.bool_] = np.searchsorted(_HAN_BOUNDS, codes, "right") % 2 == 1
    return is_han


def has_dense_script(word: str) -> bool:
    """Return whether the word has Chinese characters, kana or Hangul, where one character is a syllable or more."""
    return find_han(word) >= 0 or bool(compile_once(f"[{KANA}{HANGUL}]").search(word))


def needs_spaces(text: str) -> bool:
    """Return whether the text has any Chinese character or kana, half-width included."""
    return bool(compile_once(f"[{HAN}{KANA}{_HALF_WIDTH_KANA}]").search(text))


class Spacing(NamedTuple):
    """A judgement of whether Chinese text is segmented."""

    is_segmented: bool
    runs: int  # on which the judgement rests; 0 if there is no Chinese


NO_CHINESE = Spacing(is_segmented=False, runs=0)


def judge_spacing(text: str) -> Spacing:
    """Judge from a sample whether the Chinese in the text is segmented already.

    Words stand next to spaces, and either many are of one character or few are of four. Clauses are neither, even
    where spaces part them.
    """
    start = find_han(text)
    if start < 0:
        return NO_CHINESE
    step = max(_SAMPLE_CHARACTERS, len(text) - start) // _SAMPLE_PLACES
    size = _SAMPLE_CHARACTERS // _SAMPLE_PLACES
    sample = "\n".join(text[position : position + size] for position in range(start, len(text), step))

    if not any(space in sample for space in _SPACES):  # as in most queries, for which NumPy is slow to start
        return Spacing(is_segmented=False, runs=len(compile_once(_HAN_RUN).findall(sample)))

    codes = to_codes(f"\n{sample}\n")
    is_han = are_han(codes)
    is_space = np.logical_or.reduce([codes == ord(space) for space in _SPACES])
    edges = np.flatnonzero(is_han[1:] != is_han[:-1]) + 1
    begins = edges[::2]
    ends = edges[1::2]
    lengths = ends - begins
    runs = len(lengths)
    most_are_spaced = 2 * np.count_nonzero(is_space[begins - 1] | is_space[ends]) > runs
    many_are_short = 7 * np.count_nonzero(lengths == 1) >= runs and lengths.sum() < 4 * runs
    few_are_long = 5 * np.count_nonzero(lengths >= 4) <= runs
    return Spacing(bool(most_are_spaced and (many_are_short or few_are_long)), runs)


def _has_many_spaces(spaces: Any, length: Any) -> Any:
    """Return whether a line has 8 spaces, and one in every 4 characters. The numbers may be arrays, for many lines."""
    return (spaces >= 8) & (4 * spaces >= length)


def _is_raw(line: str, mostly_segmented: bool) -> bool:
    """Return whether a line is raw. It is taken to be like the text around it, unless it plainly is not."""
    if mostly_segmented:
        # A raw line has a run of 6 characters, 8 in all, and 5 a run on average.
        if not compile_once(f"[{HAN}]{{6}}").search(line):
            return False
        lengths = list(map(len, compile_once(_HAN_RUN).findall(line)))
        return sum(lengths) >= max(8, 5 * len(lengths))

    # A segmented line has many spaces, and 8 runs that look like words.
    if not _has_many_spaces(sum(map(line.count, _SPACES)), len(line)):
        return True
    spacing = judge_spacing(line)
    return not spacing.is_segmented or spacing.runs < 8


def group_raw_lines(text: str, mostly_segmented: bool) -> Iterator[tuple[bool, str]]:
    """Yield the text in parts of whole lines, each after whether it is raw.

    One text can have both kinds, as corpora get joined end to end.
    """
    if find_han(text) < 0:
        yield not mostly_segmented, text
        return
    judged: Iterator[tuple[bool, str]]
    if mostly_segmented or len(text) < _SAMPLE_CHARACTERS:
        judged = ((_is_raw(line, mostly_segmented), line) for line in compile_once(_LINE).findall(text))
    else:
        judged = _judge_mostly_raw(text)
    for is_raw, group in groupby(judged, itemgetter(0)):
        yield is_raw, "".join(part for _, part in group)


def _judge_mostly_raw(text: str) -> Iterator[tuple[bool, str]]:
    """Yield raw text in parts, each after whether it is raw. Only the lines with many spaces are looked at."""
    codes = to_codes(text)
    blanks = np.flatnonzero((codes <= ord(" ")) | (codes == ord("\u3000")))  # line ends, spaces and control characters
    is_line_end = (codes[blanks] == ord("\n")) | (codes[blanks] == 0)
    line_ends = np.concatenate([[-1], blanks[is_line_end], [len(text)]])
    spaces = np.diff(np.flatnonzero(is_line_end), prepend=-1, append=len(blanks)) - 1  # of each line, at most
    lengths = np.diff(line_ends) - 1

    done = 0
    for start in (line_ends[:-1][_has_many_spaces(spaces, lengths)] + 1).tolist():
        match = compile_once(_LINE).match(text, start)
        assert match  # the line is not empty
        if not _is_raw(match[0], mostly_segmented=False):
            if start > done:
                yield True, text[done:start]
            yield False, match[0]
            done = match.end()
    if done < len(text):
        yield True, text[done:]


@cache
def _simplifier() -> Any:
    """Return OpenCC's converter from traditional to simplified characters."""
    import opencc

    return opencc.OpenCC("t2s")


def simplify(text: str) -> str:
    """Replace traditional characters by simplified ones."""
    if find_han(text) < 0:
        return text
    # OpenCC stops at a NUL and refuses surrogates. Splitting puts those at the odd indexes.
    parts = compile_once(f"([\0{_SURROGATES}])").split(text)
    parts[::2] = map(_simplifier().convert, parts[::2])
    return "".join(parts)


def is_all_han(word: str) -> bool:
    """Return whether a word is of Chinese characters alone."""
    return not word.isascii() and bool(compile_once(_HAN_RUN).fullmatch(word))


@cache
def _traditionalizer() -> Any:
    """Return OpenCC's converter from simplified to traditional characters."""
    import opencc

    return opencc.OpenCC("s2t")


def in_both_scripts(word: str) -> list[str]:
    """Return a word in simplified and in traditional characters, or nothing if it has no Chinese ones."""
    if find_han(word) < 0 or compile_once(f"[\0{_SURROGATES}]").search(word):  # which OpenCC cannot take
        return []
    return [simplify(word), _traditionalizer().convert(word)]


def find_script_pairs(words: Iterable[str]) -> list[tuple[str, str]]:
    """Return the pairs among `words` that are one word, in traditional and in simplified characters."""
    words = [word for word in words if "\n" not in word]
    simplified_words = simplify("\n".join(words)).split("\n")  # in one call, for speed
    known = set(words)
    pairs = zip(words, simplified_words, strict=False)
    return [(word, simplified) for word, simplified in pairs if simplified != word and simplified in known]


@lru_cache(maxsize=4)
def _segmenter(user_words: tuple[str, ...]) -> Any:
    """Return jieba, with the user's words in its dictionary in each form that a text may have them."""
    import rjieba

    if not user_words:
        return rjieba  # the module has `cut` too
    segmenter = rjieba.Jieba()
    for word in user_words:
        for form in dict.fromkeys((word, word.lower(), word.upper(), simplify(word))):
            segmenter.add_word(form, None, None)  # with no count and no tag
    return segmenter


def _is_traditional(text: str) -> bool:
    """Return whether simplifying changes over 2% of a sample of the text."""
    sample = text[find_han(text) :][:_SAMPLE_CHARACTERS]
    changed = sum(before != after for before, after in zip(sample, simplify(sample), strict=False))
    return 50 * changed > len(sample)


def _run_segmenter(text: str, user_words: tuple[str, ...]) -> list[str]:
    """Cut text that has no lone surrogates, which jieba refuses, into parts that add up to it."""
    segmenter = _segmenter(user_words)
    if _is_traditional(text):
        # The dictionary is in simplified characters: cut those, and the original at the same places.
        simplified = simplify(text)
        if len(simplified) == len(text):
            boundaries = accumulate(map(len, segmenter.cut(simplified)), initial=0)
            return [text[start:end] for start, end in pairwise(boundaries)]
    return list(segmenter.cut(text))


def cut(text: str, user_words: tuple[str, ...] = ()) -> list[str]:
    """Cut text into parts that add up to it: Chinese words, and what lies between. Lone surrogates become spaces."""
    return _run_segmenter(compile_once(f"[{_SURROGATES}]").sub(" ", text), user_words)


def segment(text: str, user_words: tuple[str, ...] = ()) -> str:
    """Put a space at each word boundary next to a Chinese character, and around each run of kana."""
    if find_han(text) >= 0:
        # \x01 marks the boundaries, so the text must have none of its own.
        text = compile_once(f"[\x01{_SURROGATES}]").sub(" ", text)
        text = "\x01".join(_run_segmenter(text, user_words))
        # jieba also cuts `don't` and `café`. Marks with no Chinese character on either side are therefore removed.
        text = compile_once(f"\x01(?![{HAN}])(?<![{HAN}]\x01)").sub("", text)
        text = text.replace("\x01", " ")
    if text.isascii():
        return text
    return compile_once(_KANA_RUN).sub(r" \g<0> ", text)
