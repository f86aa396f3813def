"""The defaults of SVD. Smoothing and the exponent follow Levy, Goldberg and Dagan 2015."""

from typing import Any

from wordvane.training.core.defaults import CorpusStatistics, sample_threshold_for_counting
from wordvane.training.svd.settings import SVD


def defaults_for(settings: SVD, statistics: CorpusStatistics) -> dict[str, Any]:
    """A value for each setting that may be left as None, and that applies."""
    defaults: dict[str, Any] = {"vectors": "input"}
    if settings.contexts == "documents":
        defaults |= {"weighting": "log-entropy", "exponent": 1.0}
    else:
        defaults |= {
            "weighting": "ppmi",
            "exponent": 0.5,
            "window": 10,
            "weights": "flat" if settings.window == "all" else "distance",
            "sample": sample_threshold_for_counting(statistics),
        }
    if (settings.weighting or defaults["weighting"]) == "ppmi":
        defaults |= {"smoothing": 0.75, "shift": 1.0}
    return defaults
