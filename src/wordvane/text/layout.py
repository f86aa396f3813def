"""Lines, paragraphs and blocks: where a unit of text ends, and where a long text may be cut."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise

from wordvane.errors import InputError
from wordvane.text.chinese import HAN, find_han, judge_spacing

BLOCK = 1 << 19  # characters handled at a time
LONGEST_RUN = 1 << 22  # characters without a space, at most
_STOPS = ".!?。！？…"
_CLOSERS = "\"'”’)]」』）"
# An empty line; or, after a sentence, an indented line that an unindented one follows.
_PARAGRAPH_BREAK = rf"\n\s*\n|\n(?<=[{re.escape(_STOPS + _CLOSERS)}]\n)(?=[ \t\u3000]+\S.*\n\S)"


def _width(line: str) -> int:
    return len(line) if line.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line)


def is_hard_wrapped(text: str) -> bool:
    """Whether this is prose whose lines end where the next word would not fit, and not where a sentence ends."""
    lines = [line.rstrip() for line in text[:100_000].split("\n")]
    breaks = [(line, following.lstrip()) for line, following in pairwise(lines) if line and following]
    if len(breaks) < 2:
        return False
    widths = [_width(line) for line, _ in breaks]
    margin = sorted(widths)[len(widths) * 9 // 10]
    if not 30 <= margin <= 140:
        return False
    next_words = [1 if find_han(following[:1]) == 0 else len(following.split()[0]) for _, following in breaks]
    full = sum(
        0.85 * margin <= width + 1 + word and width <= 1.15 * margin
        for width, word in zip(widths, next_words, strict=True)
    )
    finished = sum(line.rstrip(_CLOSERS).endswith(tuple(_STOPS)) for line, _ in breaks)
    # Lists of ids can be just as even. Prose also has paragraphs, or sentences that end within a line.
    paragraphs = sum(bool(line) and not following for line, following in pairwise("\n".join(lines).strip().split("\n")))
    inner_stops = sum(bool(re.search(r"\w[.!?]['\"”’)]? +\S|[。！？].", line)) for line, _ in breaks)
    prose = 40 * paragraphs >= len(breaks) or 8 * inner_stops >= len(breaks)
    return prose and full >= 0.6 * len(breaks) and finished <= 0.4 * len(breaks)


def join_lines(text: str, keep_paragraphs: bool, mend_words: bool) -> str:
    """`text` with a line feed only at the end of each paragraph, or with none.

    To mend words is to undo a hyphen at a line's end, and to join unsegmented Chinese without a space.
    """
    if mend_words:
        text = re.sub(
            r"[-\u2010\u00ad](?<=[^\W\d_].)[ \t]*\n[ \t]*(?=([^\W\d_]))",
            lambda found: "" if found[1].islower() else found[0],
            text,
        )
        if find_han(text) >= 0 and not judge_spacing(text)[0]:
            text = re.sub(f"(?<=[{HAN}])[ \t]*\n[ \t]*(?=[{HAN}])", "", text)
    paragraphs = re.split(_PARAGRAPH_BREAK, text) if keep_paragraphs else [text]
    return "\n".join(paragraph.replace("\n", " ") for paragraph in paragraphs)


def _last_cut(text: str, at_punctuation: bool) -> int:
    """The last place where `text` can be cut without harm to a word or to `join_lines`, or 0."""
    places = [rf"(?<=[^\s\-\u2010\u00ad{HAN}])\s", r"(?<=\S)[ \t\u3000](?=\S)", r"(?<=\S)\n(?=[ \t]*\n)"]
    if at_punctuation:
        places.append(r"(?<=[。，；！？])\S")
    # Failing those, any space will do: at worst a word that was split over two lines stays split.
    for pattern, reach in (("|".join(places), 200), ("|".join(places), BLOCK), (r"\s", len(text))):
        found = [place.start() for place in re.compile(pattern).finditer(text, max(1, len(text) - reach))]
        if found:
            return found[-1]
    return 0


def blocks(name: str, parts: Iterable[str], at_punctuation: bool) -> Iterator[str]:
    """The same text in blocks, which end between words and do not depend on how the parts were cut."""
    pending, size = "", BLOCK
    for part in parts:
        pending, start = pending + part, 0
        while len(pending) - start > size:
            cut = _last_cut(pending[start : start + size], at_punctuation)
            if cut:
                yield pending[start : start + cut]
                start, size = start + cut, BLOCK
            elif size < LONGEST_RUN:
                size *= 2
            else:
                raise InputError(f"{name} has over {LONGEST_RUN:,} characters in a row without a space. Is it text?")
        pending = pending[start:]
    yield pending
