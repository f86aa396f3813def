"""Semantic change: ranking words by how far their vectors in two aligned models lie apart.

The distance is 1 - cosine after the rotation (Hamilton, Leskovec and Jurafsky 2016). Rare words differ between any two
runs, so a distance is judged against those of words about as frequent, by a robust z-score:

    score = (distance - their median) / (1.4826 · their median absolute deviation)
"""

from collections.abc import Iterable
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._util.validation import require_whole
from wordvane.analysis.alignment.procrustes import common_word_rows
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.search import Floats
from wordvane.errors import InputError, SettingsError
from wordvane.text.vocabulary import Key

_DEFAULT_MIN_COUNT = 20
_MIN_WORDS = 10  # that can be ranked
_BAND_SIZE = 500  # words of like frequency that a word's distance is judged against
_MIN_BANDS = 10  # a small vocabulary gets smaller bands, so as to have this many,
_MIN_BAND_SIZE = 50  # but no smaller than this
_MAD_TO_DEVIATION = 1.4826  # makes the median absolute deviation estimate a normal distribution's standard deviation
_MIN_DEVIATION = 1e-3  # so that models that are the same but for rounding give no large scores


class Change(NamedTuple):
    """How much a word differs between two aligned models.

    Attributes:
        word: The word.
        score: How far its distance lies above those of words as frequent, in their standard deviations.
        distance: 1 - the cosine of its two vectors.
        counts: Its counts in the source and the target model; None if one of them has no counts.
    """

    word: Key
    score: float
    distance: float
    counts: tuple[int, int] | None


def rank_changes(
    source: Embeddings, target: Embeddings, source_vectors: Floats, target_vectors: Floats, min_count: int | None
) -> list[Change]:
    """Return the words of both models, the most changed first. The vectors are the models', aligned and at length 1."""
    pairs = common_word_rows(source, target)
    counts = None
    if source.counts is None or target.counts is None:
        if min_count is not None:
            raise SettingsError("`min_count` needs counts, which one of the models lacks. Leave it out.")
        rarities = pairs.max(axis=1) + 1.0  # files list words by falling count
    else:
        min_count = _DEFAULT_MIN_COUNT if min_count is None else require_whole("min_count", min_count, 1)
        counts = np.column_stack([source.counts[pairs[:, 0]], target.counts[pairs[:, 1]]])
        is_frequent = counts.min(axis=1) >= min_count
        pairs = pairs[is_frequent]
        counts = counts[is_frequent]
        rarities = (1 / counts).sum(axis=1)  # the variance of a difference of two means goes as 1/n + 1/m
    if len(pairs) < _MIN_WORDS:
        raise InputError(f"The models share only {len(pairs)} words that are frequent enough. Lower `min_count`.")

    cosines = np.einsum("wd,wd->w", source_vectors[pairs[:, 0]], target_vectors[pairs[:, 1]])
    distances = np.maximum(0, 1 - cosines)
    scores = _robust_z_scores(distances, np.log(rarities))
    order = np.argsort(-scores, kind="stable")
    words = map(source.words.__getitem__, pairs[order, 0].tolist())
    count_pairs: Iterable[Any] = repeat(None) if counts is None else map(tuple, counts[order].tolist())
    return list(map(Change, words, scores[order].tolist(), distances[order].tolist(), count_pairs))


def _robust_z_scores(distances: Floats, log_rarities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return each word's z-score among words about as rare.

    The words are cut into bands by rarity. The median and the deviation are taken in each band, and interpolated
    between the bands' centres.
    """
    wanted_bands = max(_MIN_BANDS, len(distances) // _BAND_SIZE)
    possible_bands = max(1, len(distances) // _MIN_BAND_SIZE)
    bands = np.array_split(np.argsort(log_rarities, kind="stable"), min(wanted_bands, possible_bands))
    centres = [np.median(log_rarities[band]) for band in bands]
    medians = [np.median(distances[band]) for band in bands]
    residuals = distances - np.interp(log_rarities, centres, medians)
    deviations = [_MAD_TO_DEVIATION * np.median(np.abs(residuals[band])) for band in bands]
    return np.asarray(residuals / np.maximum(_MIN_DEVIATION, np.interp(log_rarities, centres, deviations)))
