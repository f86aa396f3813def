"""Words and numbers as people are shown them."""

import re

_CONTROLS = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """With control characters escaped, so that a word cannot steer a terminal or hide in a figure."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"
