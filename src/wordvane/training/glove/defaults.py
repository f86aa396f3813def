"""GloVe's defaults."""

from typing import Any

from wordvane.training.core.defaults import CorpusStatistics, sample_threshold_for_counting
from wordvane.training.glove.settings import GloVe


def defaults_for(settings: GloVe, statistics: CorpusStatistics) -> dict[str, Any]:
    """A value for each setting that may be left as None."""
    # 40 epochs up to 0.7M tokens, and 15 from 5M.
    epochs = round(max(15, min(40, 15 * (5e6 / statistics.tokens) ** 0.5)))
    # Where groups of words never meet, as in small and made-up corpora, biases that learn quickly would explain all
    # that a group has in common, and leave its vectors nothing.
    bias_lr = 1.0 if statistics.tokens >= 1_000_000 else 0.02
    return {
        "window": 10,
        "weights": "flat" if settings.window == "all" else "linear",
        "sample": sample_threshold_for_counting(statistics),
        "epochs": epochs,
        "bias_lr": bias_lr,
        "vectors": "sum",
    }
