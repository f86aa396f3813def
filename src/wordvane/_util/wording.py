"""Words and numbers as people are shown them."""

import re
import unicodedata

# Control characters, line and paragraph separators, marks of direction, and lone surrogates
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """Escape the control characters, so that a word cannot steer a terminal or hide in a figure."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def count(number: int, noun: str) -> str:
    """Return the number with its noun, such as "1 word" or "2,000 words"."""
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def percent(share: float | None) -> str:
    """Return a share from 0 to 1 in percent, without the sign; a dash for None."""
    return "-" if share is None else f"{100 * share:.1f}"


def display_width(text: str) -> int:
    """Return how many cells of a terminal the text takes: two for a Chinese character, none for an accent."""
    width = 0
    for character in text:
        if not unicodedata.combining(character):
            width += 2 if unicodedata.east_asian_width(character) in "WF" else 1
    return width
