"""Lines, paragraphs and blocks: where a unit of text ends, and where a long text may be cut."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise

from wordvane.errors import InputError
from wordvane.text.chinese import HAN, find_han, judge_spacing

BLOCK_SIZE = 1 << 19  # characters that are handled at a time
MAX_RUN_LENGTH = 1 << 22  # characters in a row without a space
LINE_END_HYPHEN = "\ufdd0"  # stands for a hyphen that `corpus/hyphens.py` is to judge. Unicode keeps it out of text

_STOPS = ".!?。！？…"  # that end a sentence
_CLOSERS = "\"'”’)]」』）"  # that may follow its stop
_SOFT_HYPHEN = "\u00ad"
_HYPHENS = "-\u2010" + _SOFT_HYPHEN  # ASCII's and Unicode's
_LETTER = r"[^\W\d_]"
_NOT_LETTER = re.compile(r"[\W\d_]")
_MAYBE_WIDE = re.compile("[\u1100-\U0010ffff]")  # no character before these takes two columns

# An empty line; or, after a sentence, an indented line that an unindented one follows.
_PARAGRAPH_BREAK = rf"\n\s*\n|\n(?<=[{re.escape(_STOPS + _CLOSERS)}]\n)(?=[ \t\u3000]+\S.*\n\S)"
_STOP_WITHIN_LINE = re.compile(r"[.!?](?<=\w.)['\"”’)]? +\S|[。！？].")
_BREAK_WITHIN_CHINESE = f"(?<=[{HAN}])[ \t]*\n[ \t]*(?=[{HAN}])"

# What follows a hyphen that is between two letters and at a line's end. An accent may be a character of its own.
_REST_OF_HYPHENATED_BREAK = rf"(?<=(?:{_LETTER}|[\u0300-\u036f]).)[ \t]*\n[ \t\f]*(?={_LETTER})"
_USUAL_HYPHENATED_BREAK = "-\n(?<=[a-z]-\n)(?=[a-z])"
# For each sign of an address, a pattern for the parts of such an address that may hold a `LINE_END_HYPHEN`
_MARKS_IN_ADDRESSES = {
    "www.": r"www\.\S+",
    "://": r"://\S+",
    "@": rf"@\S+|{LINE_END_HYPHEN}(?=[^\s@]{{1,64}}@)",
}
_MAX_PART_LENGTH = 30  # letters on one side of a hyphen that are compared

# Where a text can be cut without harm to a word or to `join_lines`
_SAFE_CUT = "|".join(
    [
        rf"(?<=[^{_HYPHENS}\s{HAN}])\s",  # after a word that cannot go on in the next line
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
    return len(line) + sum(unicodedata.east_asian_width(character) in "WF" for character in _MAYBE_WIDE.findall(line))


def _first_word_length(line: str) -> int:
    """Return how much of a line's start cannot be broken. Chinese can be broken after any character."""
    return 1 if find_han(line[:1]) == 0 else len(line.split(maxsplit=1)[0])


def _margin(widths: list[int]) -> int:
    """Return the 90th percentile of the lines' widths."""
    return sorted(widths)[len(widths) * 9 // 10]


def is_hard_wrapped(text: str) -> bool:
    """Return whether this is prose whose lines end where the next word would not fit, and not where a sentence ends."""
    # Every text of a table is judged, so the cheapest tests come first.
    lines = [line.rstrip() for line in text[:_SAMPLE_CHARACTERS].split("\n")]
    # The line breaks within paragraphs, as the lines on both sides
    breaks = [(line, next_line) for line, next_line in pairwise(lines) if line and next_line]
    if len(breaks) < 2 or _margin([len(line) for line, _ in breaks]) > _MAX_MARGIN:
        return False
    stops = tuple(_STOPS)
    sentence_ends = sum(line.rstrip(_CLOSERS).endswith(stops) for line, _ in breaks)
    if sentence_ends > 0.4 * len(breaks):
        return False
    widths = [_width(line) for line, _ in breaks]
    margin = _margin(widths)
    if not _MIN_MARGIN <= margin <= _MAX_MARGIN:
        return False

    # A line is full if the next word would have taken it to about the margin or beyond.
    least = 0.85 * margin - 1
    full_lines = sum(
        width <= 1.15 * margin and (width >= least or width + _first_word_length(next_line.lstrip()) >= least)
        for width, (_, next_line) in zip(widths, breaks, strict=True)
    )
    if full_lines < 0.6 * len(breaks):
        return False

    # Lists of ids can be just as even. Prose also has paragraphs, or sentences that end within a line.
    paragraph_ends = sum(map(bool, lines)) - len(breaks) - 1
    if 40 * paragraph_ends >= len(breaks):
        return True
    return 8 * sum(bool(_STOP_WITHIN_LINE.search(line)) for line, _ in breaks) >= len(breaks)


def join_lines(text: str, *, keep_paragraphs: bool, mend_words: bool, mark_hyphens: bool = False) -> str:
    """Replace the line breaks of a text by spaces.

    Args:
        text: Hard-wrapped prose.
        keep_paragraphs: Leave a line feed between paragraphs.
        mend_words: Join the parts of a word that has a hyphen at a line's end, and join raw Chinese without a space.
        mark_hyphens: Put `LINE_END_HYPHEN` for each hyphen that may or may not belong to its word. By default it
            stays only if this text has the word with a hyphen elsewhere.
    """
    if mend_words:
        if find_han(text) >= 0 and not judge_spacing(text).is_segmented:
            text = re.sub(_BREAK_WITHIN_CHINESE, "", text)
        text = _mark_hyphens(text)
        if not mark_hyphens and LINE_END_HYPHEN in text:
            text = _judge_by_text(text)
    paragraphs = re.split(_PARAGRAPH_BREAK, text) if keep_paragraphs else [text]
    return "\n".join([paragraph.replace("\n", " ") for paragraph in paragraphs])


def _mark_hyphens(text: str) -> str:
    """Close up each word that has a hyphen at a line's end."""
    text = re.sub(_USUAL_HYPHENATED_BREAK, LINE_END_HYPHEN, text)  # a short cut, with no call for each match
    for hyphen in _HYPHENS:  # one at a time, since a pattern that begins with a fixed character is many times as fast
        if hyphen in text:
            text = re.sub(hyphen + _REST_OF_HYPHENATED_BREAK, _replace_hyphenated_break, text)
    if LINE_END_HYPHEN in text:
        for sign, pattern in _MARKS_IN_ADDRESSES.items():  # no hyphen is added to break an address
            if sign in text:
                text = re.sub(pattern, lambda match: match[0].replace(LINE_END_HYPHEN, "-"), text)
    return text


def _replace_hyphenated_break(match: re.Match[str]) -> str:
    """Return what is to stand for a hyphen and the line break after it: nothing, the hyphen, or `LINE_END_HYPHEN`."""
    hyphen = match[0][0]
    if hyphen == _SOFT_HYPHEN:
        return ""
    start, stop = match.span()
    before = match.string[max(0, start - 2) : start]
    after = match.string[stop : stop + 2]
    is_in_capitals = before[-1].isupper() and after.isupper()
    is_after_acronym = before.isalpha() and before.isupper() and len(before) == 2
    # A word's case does not change in its middle, so anti-American and NATO-led keep their hyphens.
    may_be_one_word = is_in_capitals or (after[0].islower() and not is_after_acronym)
    return LINE_END_HYPHEN if may_be_one_word else hyphen


def _judge_by_text(text: str) -> str:
    """Turn each `LINE_END_HYPHEN` into a hyphen if the text has those two words with one, and else remove it."""
    compounds = {letters_around(text, match.start()) for hyphen in _HYPHENS for match in re.finditer(hyphen, text)}
    return re.sub(LINE_END_HYPHEN, lambda match: "-" if letters_around(text, match.start()) in compounds else "", text)


def letters_around(text: str, index: int) -> tuple[str, str]:
    """Return the letters just before text[index] and those just after it, in lower case."""
    backwards = text[max(0, index - _MAX_PART_LENGTH) : index][::-1]
    forwards = text[index + 1 : index + 1 + _MAX_PART_LENGTH]
    before = _NOT_LETTER.split(backwards, 1)[0][::-1]
    after = _NOT_LETTER.split(forwards, 1)[0]
    return before.lower(), after.lower()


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
