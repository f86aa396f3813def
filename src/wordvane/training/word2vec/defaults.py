"""The defaults of skip-gram and CBOW."""

from typing import Any

from wordvane.training.core.defaults import CorpusStatistics, sample_threshold
from wordvane.training.word2vec.architectures import ARCHITECTURES
from wordvane.training.word2vec.settings import Word2Vec

_MAX_LEARNING_RATE = 0.05
_HIERARCHICAL_LEARNING_RATE = 0.025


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
