"""fastText's defaults, where they differ from word2vec's."""

from typing import Any

from wordvane.text.chinese import has_dense_script
from wordvane.training.core.defaults import CorpusStatistics
from wordvane.training.fasttext.settings import FastText
from wordvane.training.word2vec import defaults as word2vec

# An n-gram's row takes only part of each step, so skip-gram needs a higher rate than it does without n-grams.
# CBOW would overfit a small corpus at that rate.
_MIN_LEARNING_RATES = {"skipgram": 0.05, "cbow": 0.035}
_WORDS_FOR_SCRIPT = 10_000  # the commonest, which decide what script the corpus is in


def _default_epochs(statistics: CorpusStatistics) -> int:
    """Fewer than word2vec's: words learn from each other through their n-grams, and so overfit sooner too."""
    epochs = word2vec.default_epochs(statistics.tokens)
    if statistics.is_large:
        return max(3, round(epochs * 2 / 3))
    return min(epochs, max(20, epochs // 3))


def _ngram_lengths(statistics: CorpusStatistics) -> tuple[int, int]:
    """The shortest and the longest n-grams. A Chinese character says about as much as three or four letters."""
    counts = statistics.counts[:_WORDS_FOR_SCRIPT]
    words_with_counts = zip(statistics.words, counts, strict=False)
    dense_tokens = sum(count for word, count in words_with_counts if has_dense_script(str(word)))
    return (1, 3) if dense_tokens > counts.sum() / 2 else (3, 6)


def defaults_for(settings: FastText, statistics: CorpusStatistics) -> dict[str, Any]:
    """A value for each setting that may be left as None, and that applies."""
    epochs = _default_epochs(statistics)
    shortest, longest = _ngram_lengths(statistics)
    return word2vec.defaults_for_text(settings, statistics) | {
        "epochs": epochs,
        "lr": word2vec.default_learning_rate(settings, epochs, _MIN_LEARNING_RATES[settings.architecture]),
        "vectors": "input",
        # If only one end was given, the other gives way to it.
        "min_n": min(shortest, settings.max_n or shortest),
        "max_n": max(longest, settings.min_n or longest),
    }
