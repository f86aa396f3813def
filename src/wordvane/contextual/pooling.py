"""A word's vector in a text: the mean of its pieces' hidden states."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from wordvane._util.thread_limits import within_quota
from wordvane.contextual.encoder import Encoder, TokenizedText
from wordvane.contextual.windows import Window, input_ids, own_positions, windows_for
from wordvane.embeddings.search import Floats

_PIECES_PER_BATCH = 2_048


class WordInText(NamedTuple):
    """Where a word is, in a list of texts."""

    text: int
    pieces: range  # empty if the word is to have no vector


def known_pieces(encoder: Encoder, text: TokenizedText, start: int, end: int) -> range:
    """Return the pieces of the characters from `start` up to `end`, or no pieces if the model lacks a character.

    All unknown characters share one piece, so words that differ only in those would get the same vector.
    """
    pieces = text.pieces_within(start, end)
    has_characters = text.spans[pieces, 1] > text.spans[pieces, 0]
    is_unknown = text.ids[pieces] == encoder.unknown_id
    if is_unknown.any() or not has_characters.any():
        return range(0)
    return pieces


def mean_states(encoder: Encoder, layer: int, texts: Sequence[TokenizedText], words: Sequence[WordInText]) -> Floats:
    """Return the mean of each word's pieces' states in that layer: (words, dim). Only the windows needed are run."""
    rows_by_window = _rows_by_window(encoder, texts, words)
    longest_first = sorted(rows_by_window, key=lambda key: key[1].start - key[1].stop)
    inputs = [input_ids(encoder, texts[text], window) for text, window in longest_first]

    means = np.zeros((len(words), encoder.dim), np.float32)
    for (text, window), states in zip(longest_first, _hidden_states(encoder, layer, inputs), strict=True):
        own_states = states[own_positions(encoder, window)]
        for row in rows_by_window[text, window]:
            pieces = words[row].pieces  # some may be owned by the windows before and after
            start = max(0, pieces.start - window.own_start)
            stop = pieces.stop - window.own_start
            means[row] += own_states[start:stop].sum(axis=0) / len(pieces)
    return means


def _rows_by_window(
    encoder: Encoder, texts: Sequence[TokenizedText], words: Sequence[WordInText]
) -> dict[tuple[int, Window], list[int]]:
    """Return, for a text's number and a window of it, the rows of the words of which that window owns a piece."""
    windows = [windows_for(encoder, text) for text in texts]
    own_stops = [np.array([window.own_stop for window in text_windows]) for text_windows in windows]
    rows: dict[tuple[int, Window], list[int]] = {}
    for row, (text, pieces) in enumerate(words):
        owners = np.unique(np.searchsorted(own_stops[text], pieces, "right"))
        for owner in owners.tolist():
            rows.setdefault((text, windows[text][owner]), []).append(row)
    return rows


def _hidden_states(encoder: Encoder, layer: int, inputs: list[list[int]]) -> Iterator[Floats]:
    """Yield each input's states: (length or more, dim). They must come longest first, for little padding in a batch."""
    import torch

    for ids, is_padding in padded_batches(inputs, encoder.padding_id):
        with torch.inference_mode(), within_quota():
            states = encoder.hidden_states(ids.to(encoder.device), is_padding.to(encoder.device), layer)
        yield from states.float().cpu().numpy()


def padded_batches(inputs: list[list[int]], padding_id: int) -> Iterator[tuple[Any, Any]]:
    """Yield the ids of each batch, and which are padding: (batch, length). The inputs must come longest first."""
    import torch

    start = 0
    while start < len(inputs):
        length = len(inputs[start])
        batch = inputs[start : start + max(1, _PIECES_PER_BATCH // length)]
        padded = torch.tensor([ids + [padding_id] * (length - len(ids)) for ids in batch])
        lengths = torch.tensor([len(ids) for ids in batch])
        yield padded, torch.arange(length) >= lengths[:, None]
        start += len(batch)
