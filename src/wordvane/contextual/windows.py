"""Covering a long text with overlapping windows."""

from itertools import pairwise
from typing import NamedTuple


class Window(NamedTuple):
    """The model sees the pieces from `start` to `stop`, and answers for those from `first` to `last`."""

    start: int
    stop: int
    first: int
    last: int


def cover(pieces: int, size: int) -> list[Window]:
    """They overlap by half, and each piece belongs to the window in which it is furthest from the edges."""
    if pieces <= size:
        return [Window(0, pieces, 0, pieces)]
    starts = [*range(0, pieces - size, max(1, size // 2)), pieces - size]
    cuts = [0, *((before + after + size) // 2 for before, after in pairwise(starts)), pieces]
    return [Window(start, start + size, cuts[i], cuts[i + 1]) for i, start in enumerate(starts)]
