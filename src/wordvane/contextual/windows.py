"""Covering a long text with overlapping windows, each short enough for a Transformer."""

from itertools import pairwise
from typing import NamedTuple

from wordvane.contextual.encoder import Encoder, TokenizedText


class Window(NamedTuple):
    """Some of a text's pieces. Each piece is owned by one window, which alone gives its state."""

    start: int  # the model sees the pieces from here up to `stop`
    stop: int
    own_start: int  # the window owns those from here up to `own_stop`
    own_stop: int


def cover(pieces: int, size: int) -> list[Window]:
    """Return windows that overlap by half. Each piece is owned by the one in which it is furthest from the edges."""
    if pieces <= size:
        return [Window(0, pieces, 0, pieces)]
    last_start = pieces - size
    starts = [*range(0, last_start, max(1, size // 2)), last_start]
    middles_of_overlaps = [(start + next_start + size) // 2 for start, next_start in pairwise(starts)]
    own_bounds = [0, *middles_of_overlaps, pieces]
    return [Window(start, start + size, own_bounds[i], own_bounds[i + 1]) for i, start in enumerate(starts)]


def windows_for(encoder: Encoder, text: TokenizedText) -> list[Window]:
    """Return the windows that cover the text, with room left for the encoder's prefix and suffix."""
    return cover(len(text.ids), encoder.window - len(encoder.prefix_ids) - len(encoder.suffix_ids))


def input_ids(encoder: Encoder, text: TokenizedText, window: Window) -> list[int]:
    """Return what the encoder is given for a window: its pieces between the prefix and the suffix."""
    return [*encoder.prefix_ids, *text.ids[window.start : window.stop].tolist(), *encoder.suffix_ids]


def own_positions(encoder: Encoder, window: Window) -> slice:
    """Return where the window's own pieces are in its `input_ids`."""
    shift = len(encoder.prefix_ids) - window.start
    return slice(window.own_start + shift, window.own_stop + shift)
