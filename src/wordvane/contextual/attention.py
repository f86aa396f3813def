"""Attention between words, from a Transformer's attention between pieces, as Clark et al. 2019 combine it."""

from typing import NamedTuple

import numpy as np

from wordvane._util import notebook
from wordvane._util.thread_limits import within_quota
from wordvane._util.validation import require_whole
from wordvane.contextual.encoder import Encoder, TokenizedText
from wordvane.contextual.windows import input_ids, own_positions, windows_for
from wordvane.embeddings.search import Floats
from wordvane.errors import InputError

_MAX_WORDS = 2_000  # the weights grow with their square
_MARKS = ("[start]", "[end]")  # the names of the encoder's prefix and suffix


class Attention(NamedTuple):
    """One layer's attention in a sentence.

    Attributes:
        words: The sentence's words.
        sources: The words, and then the marks that the model puts before and after a text.
        weights: (heads, words, sources): how much a word takes from a source. Each row adds up to 1.
    """

    words: list[str]
    sources: list[str]
    weights: Floats

    def of(self, head: int | None = None) -> Floats:
        """Return one head's weights, or the mean of all heads'.

        Args:
            head: Its number, from 1; or None for the mean.

        Returns:
            An array of shape (words, sources).

        Raises:
            SettingsError: There is no such head.

        Example:
            >>> attention = wv.contextual.load("corpus.wvt").attention("the river bank")
            >>> attention.of(head=1).shape
            (3, 5)
        """
        if head is None:
            return np.asarray(self.weights.mean(axis=0))
        return np.array(self.weights[require_whole("head", head, 1, len(self.weights)) - 1])

    def _repr_html_(self) -> str:
        rows = ((word, *row) for word, row in zip(self.words, self.of().tolist(), strict=True))
        return notebook.table("Attention, as the mean of the heads", ("", *self.sources), rows)


def attention_between_words(
    encoder: Encoder, layer: int, text: str, tokenized: TokenizedText, word_spans: list[tuple[int, int]]
) -> Attention:
    """Return a layer's attention by word. A word takes the mean of what its pieces take, and gives their sum."""
    import torch

    word_count = len(word_spans)
    if word_count > _MAX_WORDS:
        raise InputError(f"Attention is given for up to {_MAX_WORDS:,} words, and the text has {word_count:,}. Cut it.")

    # A piece that belongs to no word, such as a space, goes with the next.
    word_ends = [end for _, end in word_spans]
    word_of_piece = np.searchsorted(word_ends, tokenized.spans[:, 0], "right").clip(max=word_count - 1)
    start_column = word_count
    end_column = word_count + 1

    weights = np.zeros((encoder.heads, word_count, word_count + len(_MARKS)), np.float32)
    for window in windows_for(encoder, tokenized):
        with torch.inference_mode(), within_quota():
            ids = torch.tensor([input_ids(encoder, tokenized, window)], device=encoder.device)
            own_rows = encoder.attention(ids, layer)[0, :, own_positions(encoder, window)]
            piece_weights = own_rows.float().cpu().numpy()  # (heads, own pieces, input pieces)
        rows = word_of_piece[window.own_start : window.own_stop]
        columns = [start_column] * len(encoder.prefix_ids)
        columns += word_of_piece[window.start : window.stop].tolist()
        columns += [end_column] * len(encoder.suffix_ids)
        for head in range(encoder.heads):
            np.add.at(weights[head], (rows[:, None], np.array(columns)), piece_weights[head])
    pieces_per_word = np.bincount(word_of_piece, minlength=word_count)
    weights /= pieces_per_word.clip(1)[:, None]

    with_pieces = np.flatnonzero(pieces_per_word)  # one piece can swallow two words, which leaves the second with none
    words = [text[slice(*word_spans[i])] for i in with_pieces]
    weights = weights[:, with_pieces][:, :, [*with_pieces, start_column, end_column]]
    return Attention(words, [*words, *_MARKS], weights)
