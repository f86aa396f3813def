"""The defaults of skip-gram and CBOW."""

import math
from typing import Any

from wordvane.training.core.defaults import CorpusStatistics, sample_threshold
from wordvane.training.word2vec.architectures import ARCHITECTURES
from wordvane.training.word2vec.settings import Word2Vec

_MAX_LEARNING_RATE = 0.05
_HIERARCHICAL_LEARNING_RATE = 0.025

_WINDOW_FOR_ITEMS = 5
_MIN_LEARNING_RATE_FOR_ITEMS = 0.04
_MAX_LEARNING_RATE_FOR_ITEMS = 0.1
_MIN_STEPS_FOR_AN_ITEM = 40  # the learning rate, times the average item's pairs in all epochs


def default_epochs(tokens: int) -> int:
    """The number of epochs for a corpus of so many tokens.

    tokens   10k   40k   100k to 6M   17M   170M   3B and more
    epochs   200   50    20           15    8      3

    More than 20 overfit, but a tiny corpus needs them to learn at all.
    """
    by_size = min(20, 15 * (17e6 / tokens) ** 0.3)
    for_tiny_corpus = min(200, 2e6 / tokens)
    return round(max(3, by_size, for_tiny_corpus))


def default_learning_rate(settings: Word2Vec, epochs: int, min_learning_rate: float) -> float:
    """The first learning rate: the fewer the epochs, the higher. `epochs` counts unless the settings have their own."""
    if settings.loss == "hierarchical":
        return _HIERARCHICAL_LEARNING_RATE
    by_epochs = 0.45 / (settings.epochs or epochs)
    return round(min(_MAX_LEARNING_RATE, max(min_learning_rate, by_epochs)), 3)


def defaults_for(settings: Word2Vec, statistics: CorpusStatistics) -> dict[str, Any]:
    """A value for each setting that may be left as None, and that applies."""
    defaults = defaults_for_text(settings, statistics)
    if statistics.are_items:
        defaults |= _defaults_for_items(settings, statistics)
    return defaults


def defaults_for_text(settings: Word2Vec, statistics: CorpusStatistics) -> dict[str, Any]:
    """The defaults for a corpus of words."""
    architecture = ARCHITECTURES[settings.architecture]
    epochs = default_epochs(statistics.tokens)
    words_have_outputs = settings.loss != "hierarchical"
    defaults = {
        "epochs": epochs,
        "lr": default_learning_rate(settings, epochs, architecture.min_learning_rate),
        "window": 5 if statistics.is_large else 8,
        "dynamic_window": settings.window != "all",
        "sample": sample_threshold(1e-4 if statistics.is_large else 5e-5, statistics),
        "vectors": "mean" if architecture.averages_context and words_have_outputs else "input",
    }
    if settings.loss == "negative":
        defaults |= {"negatives": 5, "noise_exponent": 0.75}  # as in Mikolov et al. 2013
    return defaults


def _defaults_for_items(settings: Word2Vec, statistics: CorpusStatistics) -> dict[str, Any]:
    """What differs for items. Most occur a few times only, and are to be ranked above thousands of others."""
    epochs = _epochs_for_items(statistics)
    defaults: dict[str, Any] = {
        "epochs": epochs,
        "lr": default_learning_rate(settings, epochs, _MIN_LEARNING_RATE_FOR_ITEMS),
        "window": _WINDOW_FOR_ITEMS,
        "sample": sample_threshold(5e-5, statistics, times_the_average=1),
    }
    if settings.loss != "hierarchical":
        defaults["vectors"] = "mean"  # whose cosines also show which items go together, and not only which are alike
    if settings.loss == "negative":
        defaults["negatives"] = _negatives_for_items(statistics)
        defaults["lr"] = max(defaults["lr"], _learning_rate_for_sparse_items(settings.epochs or epochs, statistics))
    return defaults


def _epochs_for_items(statistics: CorpusStatistics) -> int:
    """The number of epochs, which follows how often the average item occurs.

    occurrences   3    13   50   200   1,000   5,000 and more
    epochs        54   30   18   10    5       3

    A tiny corpus gets more, as text does. A large one gets at most twice as many as text, to bound the time.
    An epoch over short sequences has fewer pairs, so they get more.
    """
    occurrences = statistics.tokens / len(statistics.counts)
    by_occurrences = 30 * (13 / occurrences) ** 0.4
    for_tiny_corpus = min(200, 1e6 / statistics.tokens)
    epochs = min(2 * default_epochs(statistics.tokens), max(3, by_occurrences, for_tiny_corpus))
    for_short_sequences = math.sqrt(_WINDOW_FOR_ITEMS / _neighbours(statistics))
    return round(epochs * for_short_sequences)


def _neighbours(statistics: CorpusStatistics) -> float:
    """About how many other items the window of an item holds."""
    return min(_WINDOW_FOR_ITEMS, max(1, statistics.unit_length - 1))


def _learning_rate_for_sparse_items(epochs: int, statistics: CorpusStatistics) -> float:
    """The learning rate that rare items in short sequences need.

    Negative sampling first learns only how common each item is. With too few or too short steps it never gets further.
    """
    occurrences = statistics.tokens / len(statistics.counts)
    pairs = occurrences * _neighbours(statistics) * epochs
    return round(min(_MAX_LEARNING_RATE_FOR_ITEMS, _MIN_STEPS_FOR_AN_ITEM / pairs), 3)


def _negatives_for_items(statistics: CorpusStatistics) -> int:
    """The number of negatives. More rank better, unless there are few items to rank, but the time grows with them."""
    if statistics.tokens < 1_000_000:
        by_size = 30
    elif statistics.tokens < 10_000_000:
        by_size = 20
    else:
        by_size = 10
    by_items = max(5, len(statistics.counts) // 20)
    return min(by_size, by_items)
