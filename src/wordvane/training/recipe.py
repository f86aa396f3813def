"""The defaults, which follow the corpus's size. docs/training.md explains them."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.sampling import keep_probabilities
from wordvane.embeddings.tables import Table
from wordvane.errors import InputError
from wordvane.machine import usable_memory
from wordvane.training.padded import memory_needed, too_big
from wordvane.training.settings import Word2Vec

_RATES = {
    ("skipgram", "negative"): 0.05,
    ("skipgram", "hierarchical"): 0.025,
    ("skipgram", "softmax"): 0.025,
    ("cbow", "negative"): 0.05,
    ("cbow", "hierarchical"): 0.05,
    ("cbow", "softmax"): 0.05,
}
_SAMPLE, _LEAST_KEPT = 1e-4, 0.3


@dataclass(frozen=True)
class Recipe:
    """`Word2Vec` with nothing left open."""

    dim: int
    window: int
    epochs: int
    min_count: int
    lr: float
    loss: str
    negatives: int | None
    noise_exponent: float | None
    sample: float
    sample_rule: str
    dynamic_window: bool
    vectors: Table
    centre: bool


def _min_count(tokens: int) -> int:
    return 5 if tokens >= 10_000_000 else 3 if tokens >= 1_000_000 else 2 if tokens >= 20_000 else 1


def _epochs(tokens: int) -> int:
    """15 for 17M tokens, and half as many for each tenfold of that."""
    return int(np.clip(round(15 * (17e6 / tokens) ** 0.3), 3, 200))


def _sample(counts: NDArray[np.int64], rule: str) -> float:
    """The usual threshold suits natural text. Where all words are frequent, it would leave too little to pair up."""
    sample = _SAMPLE
    while keep_probabilities(counts, sample, rule) @ counts < _LEAST_KEPT * counts.sum():
        sample *= 2
    return sample


def complete(method: Word2Vec, all_counts: NDArray[np.int64]) -> tuple[Recipe, NDArray[np.int64]]:
    """The settings with their defaults filled in, and the counts of the words that reach the minimum."""
    min_count = method.min_count or _min_count(int(all_counts.sum()))
    counts = all_counts[all_counts >= min_count]
    if len(counts) < 2:
        advice = "Give more text." if len(all_counts) < 2 else f"Give more text, or lower --min-count to {all_counts[1]} or less."
        raise InputError(
            f"{'Only one word' if len(counts) else 'No word'} reaches the minimum count of {min_count}, "
            f"and training needs two; the commonest occurs {all_counts[0]:,} time{'s' * (all_counts[0] > 1)}. {advice}"
        )
    if memory_needed(len(counts), method.dim) > usable_memory():
        raise too_big(len(counts), method.dim)
    defaults = {
        "min_count": min_count,
        "epochs": _epochs(int(counts.sum())),
        "lr": _RATES[method.name, method.loss],
        "sample": _sample(counts, method.sample_rule),
    }
    if method.loss == "negative":
        defaults |= {"negatives": 5, "noise_exponent": 0.75}
    given = {field.name: getattr(method, field.name) for field in fields(Recipe)}
    return Recipe(**{name: defaults.get(name) if value is None else value for name, value in given.items()}), counts  # type: ignore[arg-type]
