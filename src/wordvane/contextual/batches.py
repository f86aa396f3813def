"""From a corpus to batches for masked language modelling (Devlin et al. 2019): windows of pieces, some masked."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.contextual.pieces import MASK, SEPARATOR, SPECIAL, Pieces
from wordvane.corpus.corpus import Corpus
from wordvane.errors import NothingToTrainError

Longs = NDArray[np.int64]

_WINDOWS_PER_CHUNK = 4  # a chunk has as many words as so many windows have pieces
_MIN_CHUNKS = 4
_HELD_OUT_EVERY = 20  # one chunk in so many is held out
_MAX_HELD_OUT_WORDS = 50_000
_HELD_OUT_MASK_EVERY = 8  # one held-out piece in so many is masked
_UNCHANGED_SHARE = 0.05  # of the masked positions, which show their own piece in place of the mask
_RANDOM_SHARE = 0.05  # of the masked positions, which show a random piece in place of the mask
_GOLDEN_SECTION = 0.618


class Batch(NamedTuple):
    """Windows of pieces, and what the network has to guess in them."""

    ids: Longs  # (windows, pieces)
    masked: Longs  # (masked,): positions in the flattened ids
    targets: Longs  # (masked,): the pieces that were there


def _mixing_stride(size: int) -> int:
    """Return a stride that visits all of `size` items well mixed: near the golden section, and coprime to `size`."""
    candidates = range(int(_GOLDEN_SECTION * size), 2 * size + 2)
    return next(stride for stride in candidates if math.gcd(stride, size) == 1)


class Batches:
    """The batches of a corpus. It is cut into chunks, of which some are held out, and a window stays inside its chunk.

    Attributes:
        counts: (pieces,): how often the corpus has each.
        words_per_chunk: The words in a chunk.
        held_out_chunks: The numbers of the chunks that are held out.
        windows_per_epoch: How many windows cover the other chunks.
    """

    def __init__(self, corpus: Corpus, pieces: Pieces, window: int, seed: int) -> None:
        self._word_ids = corpus.ids
        self._window = window
        self._seed = seed
        self._vocabulary_size = len(pieces)

        # The pieces of all distinct words, end to end. The last two entries serve the ids -2 and -1, which end a unit.
        word_pieces = [[piece for piece, _ in pieces.split(word)] for word in corpus.words]
        word_pieces += [[SEPARATOR], [SEPARATOR]]
        self._pieces = np.concatenate(word_pieces)
        self._lengths = np.array([len(piece_ids) for piece_ids in word_pieces])
        self._starts = np.cumsum(self._lengths) - self._lengths
        word_counts = np.append(corpus.counts, [0, corpus.summary.units])
        self.counts = np.bincount(self._pieces, np.repeat(word_counts, self._lengths), len(pieces))

        self.words_per_chunk = _WINDOWS_PER_CHUNK * window
        chunks = len(corpus.ids) // self.words_per_chunk
        if chunks < _MIN_CHUNKS:
            raise NothingToTrainError(
                f"The corpus has {len(corpus):,} tokens, and a window of {window} needs at least "
                f"{_MIN_CHUNKS * self.words_per_chunk:,}. A useful Transformer takes millions: add text, or load a "
                "pretrained one."
            )
        held_out_count = max(1, min(chunks // _HELD_OUT_EVERY, _MAX_HELD_OUT_WORDS // self.words_per_chunk))
        self.held_out_chunks = ((np.arange(held_out_count) + 0.5) * chunks / held_out_count).astype(np.int64)
        self._training_chunks_before = self.held_out_chunks - np.arange(held_out_count)  # each held-out chunk

        # A word may be several pieces, so covering a chunk can take more than _WINDOWS_PER_CHUNK windows.
        self._windows_to_cover_chunk = math.ceil(_WINDOWS_PER_CHUNK * self.counts.sum() / len(corpus.ids))
        self.windows_per_epoch = (chunks - held_out_count) * self._windows_to_cover_chunk
        self._stride = _mixing_stride(self.windows_per_epoch)

    def pieces_of(self, word_ids: NDArray[np.integer]) -> Longs:
        """Return the pieces of those words, end to end."""
        lengths = self._lengths[word_ids]
        offsets_in_word = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        pieces: Longs = self._pieces[np.repeat(self._starts[word_ids], lengths) + offsets_in_word]
        return pieces

    def _chunk_pieces(self, chunk: int) -> Longs:
        return self.pieces_of(self._word_ids[chunk * self.words_per_chunk : (chunk + 1) * self.words_per_chunk])

    def _training_window(self, number: int, jitter: float) -> Longs:
        """Return the run's window of that number. `jitter`, from 0 to 1, shifts it towards its chunk's next window."""
        shuffled = (number + self._seed) * self._stride % self.windows_per_epoch
        training_chunk, window_in_chunk = divmod(shuffled, self._windows_to_cover_chunk)
        held_out_before = int(np.searchsorted(self._training_chunks_before, training_chunk, "right"))
        pieces = self._chunk_pieces(training_chunk + held_out_before)
        possible_starts = len(pieces) - self._window + 1
        start = int((window_in_chunk + jitter) / self._windows_to_cover_chunk * possible_starts)
        return pieces[start : start + self._window]

    def training_batch(self, step: int, size: int, mask_share: float) -> Batch:
        """Return that step's batch. It depends on nothing but the seed and the step, so a run can resume anywhere."""
        random = np.random.default_rng([self._seed, step])
        ids = np.stack([self._training_window(step * size + i, random.random()) for i in range(size)])

        # Adding 0, 1, 2, ... to sorted positions keeps them from touching: a step is best spent on guesses that have
        # their neighbours.
        count = max(1, int(mask_share * ids.size))
        masked = np.sort(random.choice(ids.size - count + 1, count, replace=False)) + np.arange(count)
        targets = ids.flat[masked]

        draws = random.random(count)
        random_pieces = random.integers(len(SPECIAL), self._vocabulary_size, count)
        conditions = [draws < _UNCHANGED_SHARE, draws < _UNCHANGED_SHARE + _RANDOM_SHARE]
        ids.flat[masked] = np.select(conditions, [targets, random_pieces], default=MASK)
        return Batch(ids, masked, targets)

    def held_out_batches(self, size: int) -> list[Batch]:
        """Return the held-out text in batches, with every eighth piece masked, so that each has its neighbours."""
        windows = []
        for chunk in self.held_out_chunks.tolist():
            pieces = self._chunk_pieces(chunk)
            for start in range(0, len(pieces) - self._window + 1, self._window):
                windows.append(pieces[start : start + self._window])

        masked_in_window = np.arange(_HELD_OUT_MASK_EVERY // 2, self._window - 1, _HELD_OUT_MASK_EVERY)
        batches = []
        for first in range(0, len(windows), size):
            ids = np.stack(windows[first : first + size])
            window_starts = self._window * np.arange(len(ids))
            masked = (window_starts[:, None] + masked_in_window).ravel()
            targets = ids.flat[masked]
            ids.flat[masked] = MASK
            batches.append(Batch(ids, masked, targets))
        return batches
