"""From a corpus to windows of pieces with gaps."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.contextual.pieces import EDGE, MASK, SPECIAL, Pieces
from wordvane.corpus.corpus import Corpus
from wordvane.errors import NothingToTrainError

Numbers = NDArray[np.int64]

_LEAST_STRETCHES, _STRETCH = 4, 4  # a stretch is so many windows' worth of words
_HELD_OUT_SHARE, _HELD_OUT_WORDS = 20, 50_000  # every 20th stretch, up to so many words
_BETWEEN_TEST_GAPS = 8
_KEPT, _SWAPPED = 0.05, 0.05  # shares of the gaps that show their own piece, or a random one, in place of the mask


class Batch(NamedTuple):
    ids: Numbers  # (windows, pieces)
    gaps: Numbers  # places in the flattened ids
    answers: Numbers


class Batches:
    """The corpus is cut into stretches, of which some are held out. A window stays inside its stretch."""

    def __init__(self, corpus: Corpus, pieces: Pieces, window: int, seed: int) -> None:
        self._words, self._window, self._seed, self._size = corpus.ids, window, seed, len(pieces)
        cuts = [[piece for piece, _ in pieces.cut(word)] for word in corpus.words] + [[EDGE]] * 2  # -1 and -2 are ends
        self._lengths = np.array(list(map(len, cuts)))
        self._starts, self._pieces = np.cumsum(self._lengths) - self._lengths, np.concatenate(cuts)
        uses = np.append(corpus.counts, [0, corpus.summary.units])
        self.counts = np.bincount(self._pieces, np.repeat(uses, self._lengths), len(pieces))
        self.stretch = _STRETCH * window
        stretches = len(corpus.ids) // self.stretch
        if stretches < _LEAST_STRETCHES:
            raise NothingToTrainError(
                f"The corpus has {len(corpus):,} tokens, and a window of {window} needs at least "
                f"{_LEAST_STRETCHES * self.stretch:,}. A useful Transformer takes millions: add text, or load a "
                "pretrained one."
            )
        held = max(1, min(stretches // _HELD_OUT_SHARE, _HELD_OUT_WORDS // self.stretch))
        self.held_out = ((np.arange(held) + 0.5) * stretches / held).astype(np.int64)
        self._trained = stretches - held
        self._each = math.ceil(_STRETCH * self.counts.sum() / len(corpus.ids))  # windows that cover a stretch
        self.windows = self._trained * self._each  # in an epoch

    def pieces_of(self, words: NDArray[np.integer]) -> Numbers:
        lengths = self._lengths[words]
        within = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        found: Numbers = self._pieces[np.repeat(self._starts[words], lengths) + within]
        return found

    def _stretch(self, number: int) -> Numbers:
        return self.pieces_of(self._words[number * self.stretch : (number + 1) * self.stretch])

    def _training_window(self, number: int, jitter: float) -> Numbers:
        # A step near the golden ratio that shares no factor with their number visits all windows, well mixed.
        step = next(n for n in range(int(0.618 * self.windows), 2 * self.windows + 2) if math.gcd(n, self.windows) == 1)
        trained, part = divmod((number + self._seed) * step % self.windows, self._each)
        skipped = np.searchsorted(self.held_out - np.arange(len(self.held_out)), trained, "right")
        pieces = self._stretch(trained + int(skipped))
        start = int((part + jitter) / self._each * (len(pieces) - self._window + 1))
        return pieces[start : start + self._window]

    def training(self, step: int, size: int, mask: float) -> Batch:
        """It depends on nothing but the seed and the step, so a run can go on from anywhere."""
        random = np.random.default_rng([self._seed, step])
        ids = np.stack([self._training_window(step * size + i, random.random()) for i in range(size)])
        count = max(1, int(mask * ids.size))  # gaps never touch: a step is best spent on guesses that have neighbours
        gaps = np.sort(random.choice(ids.size - count + 1, count, replace=False)) + np.arange(count)
        answers, draws = ids.flat[gaps], random.random(len(gaps))
        others = random.integers(len(SPECIAL), self._size, len(gaps))
        ids.flat[gaps] = np.select([draws < _KEPT, draws < _KEPT + _SWAPPED], [answers, others], MASK)
        return Batch(ids, gaps, answers)

    def test(self, size: int) -> list[Batch]:
        """The held-out text, with every eighth piece masked, so that each gap has its neighbours."""
        windows = [
            pieces[start : start + self._window]
            for pieces in map(self._stretch, self.held_out.tolist())
            for start in range(0, len(pieces) - self._window + 1, self._window)
        ]
        places, batches = np.arange(_BETWEEN_TEST_GAPS // 2, self._window - 1, _BETWEEN_TEST_GAPS), []
        for first in range(0, len(windows), size):
            ids = np.stack(windows[first : first + size])
            gaps = (self._window * np.arange(len(ids))[:, None] + places).ravel()
            answers = ids.flat[gaps]
            ids.flat[gaps] = MASK
            batches.append(Batch(ids, gaps, answers))
        return batches
