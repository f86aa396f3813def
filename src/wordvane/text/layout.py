"""Lines, paragraphs and blocks: where a unit of text ends, and where a long text may be cut."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise

from wordvane.errors import InputError
from wordvane.text.chinese import HAN, find_han, judge_spacing

BLOCK_SIZE = 1 << 19  # characters that are handled at a time
MAX_RUN_LENGTH = 1 << 22  # characters in a row without a space

_STOPS = ".!?。！？…"  # that end a sentence
_CLOSERS = "\"'”’)]」』）"  # that may follow its stop
_HYPHENS = r"\-\u2010\u00ad"  # for a character class: ASCII's, Unicode's and the soft one
_LETTER = r"[^\W\d_]"

# An empty line; or, after a sentence, an indented line that an unindented one follows.
_PARAGRAPH_BREAK = rf"\n\s*\n|\n(?<=[{re.escape(_STOPS + _CLOSERS)}]\n)(?=[ \t\u3000]+\S.*\n\S)"
_STOP_WITHIN_LINE = r"\w[.!?]['\"”’)]? +\S|[。！？]."
_HYPHENATED_BREAK = rf"[{_HYPHENS}](?<={_LETTER}.)[ \t]*\n[ \t]*(?=({_LETTER}))"  # it captures the next letter
_BREAK_WITHIN_CHINESE = f"(?<=[{HAN}])[ \t]*\n[ \t]*(?=[{HAN}])"

# Where a text can be cut without harm to a word or to `join_lines`
_SAFE_CUT = "|".join(
    [
        rf"(?<=[^\s{_HYPHENS}{HAN}])\s",  # after a word that cannot go on in the next line
        r"(?<=\S)[ \t\u3000](?=\S)",  # a single space within a line
        r"(?<=\S)\n(?=[ \t]*\n)",  # before an empty line
    ]
)
_AFTER_CHINESE_PUNCTUATION = r"(?<=[。，；！？])\S"

_SAMPLE_CHARACTERS = 100_000  # that show whether a text is hard-wrapped
_MIN_MARGIN = 30  # columns at which prose is plausibly wrapped
_MAX_MARGIN = 140


def _width(line: str) -> int:
    """Return the columns that a line takes on a screen, where a Chinese character takes two."""
    if line.isascii():
        return len(line)
    return len(line) + sum(unicodedata.east_asian_width(character) in "WF" for character in line)


def _first_word_length(line: str) -> int:
    """Return how much of a line's start cannot be broken. Chinese can be broken after any character."""
    return 1 if find_han(line[:1]) == 0 else len(line.split()[0])


def is_hard_wrapped(text: str) -> bool:
    """Return whether this is prose whose lines end where the next word would not fit, and not where a sentence ends."""
    lines = [line.rstrip() for line in text[:_SAMPLE_CHARACTERS].split("\n")]
    # The line breaks within paragraphs, as the lines on both sides
    breaks = [(line, next_line.lstrip()) for line, next_line in pairwise(lines) if line and next_line]
    if len(breaks) < 2:
        return False
    widths = [_width(line) for line, _ in breaks]
    margin = sorted(widths)[len(widths) * 9 // 10]  # the 90th percentile
    if not _MIN_MARGIN <= margin <= _MAX_MARGIN:
        return False

    # A line is full if the next word would have taken it to about the margin or beyond.
    full_lines = sum(
        0.85 * margin <= width + 1 + _first_word_length(next_line) and width <= 1.15 * margin
        for width, (_, next_line) in zip(widths, breaks, strict=True)
    )
    sentence_ends = sum(line.rstrip(_CLOSERS).endswith(tuple(_STOPS)) for line, _ in breaks)

    # Lists of ids can be just as even. Prose also has paragraphs, or sentences that end within a line.
    inner_lines = "\n".join(lines).strip().split("\n")
    paragraph_ends = sum(bool(line) and not next_line for line, next_line in pairwise(inner_lines))
    stops_within_lines = sum(bool(re.search(_STOP_WITHIN_LINE, line)) for line, _ in breaks)
    is_prose = 40 * paragraph_ends >= len(breaks) or 8 * stops_within_lines >= len(breaks)
    return is_prose and full_lines >= 0.6 * len(breaks) and sentence_ends <= 0.4 * len(breaks)


def join_lines(text: str, *, keep_paragraphs: bool, mend_words: bool) -> str:
    """Replace the line breaks of a text by spaces.

    Args:
        text: Hard-wrapped prose.
        keep_paragraphs: Leave a line feed between paragraphs.
        mend_words: Undo a hyphen at a line's end if lower case follows, and join raw Chinese without a space.
    """
    if mend_words:
        text = re.sub(_HYPHENATED_BREAK, lambda match: "" if match[1].islower() else match[0], text)
        if find_han(text) >= 0 and not judge_spacing(text).is_segmented:
            text = re.sub(_BREAK_WITHIN_CHINESE, "", text)
    paragraphs = re.split(_PARAGRAPH_BREAK, text) if keep_paragraphs else [text]
    return "\n".join(paragraph.replace("\n", " ") for paragraph in paragraphs)


def _find_last_cut(text: str, at_punctuation: bool) -> int:
    """Return the last index at which the text can be cut, or 0 if there is none."""
    safe_cut = f"{_SAFE_CUT}|{_AFTER_CHINESE_PUNCTUATION}" if at_punctuation else _SAFE_CUT
    attempts = [  # a pattern, and how far back from the end it is looked for
        (safe_cut, 200),  # this nearly always succeeds, and is quick
        (safe_cut, BLOCK_SIZE),
        (r"\s", len(text)),  # at worst, a word that was split over two lines stays split
    ]
    for pattern, reach in attempts:
        cuts = [match.start() for match in re.compile(pattern).finditer(text, max(1, len(text) - reach))]
        if cuts:
            return cuts[-1]
    return 0


def cut_into_blocks(name: str, parts: Iterable[str], *, at_punctuation: bool) -> Iterator[str]:
    """Yield a text in blocks of about `BLOCK_SIZE`, which end between words and do not depend on how it arrived.

    Args:
        name: What to call the text in an error.
        parts: The text, cut anywhere.
        at_punctuation: Also allow a cut after Chinese punctuation, where there is no space.
    """
    pending = ""
    size = BLOCK_SIZE
    for part in parts:
        pending += part
        start = 0
        while len(pending) - start > size:
            cut = _find_last_cut(pending[start : start + size], at_punctuation)
            if cut:
                yield pending[start : start + cut]
                start += cut
                size = BLOCK_SIZE
            elif size < MAX_RUN_LENGTH:
                size *= 2
            else:
                raise InputError(f"{name} has over {MAX_RUN_LENGTH:,} characters in a row without a space. Is it text?")
        pending = pending[start:]
    yield pending
