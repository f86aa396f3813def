"""The defaults, which follow the corpus's size. docs/training.md explains them."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.tables import Table
from wordvane.errors import InputError
from wordvane.machine import usable_memory
from wordvane.training.padded import memory_needed, too_big
from wordvane.training.settings import Word2Vec

_LARGE = 10_000_000  # tokens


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
    return 5 if tokens >= _LARGE else 3 if tokens >= 1_000_000 else 2 if tokens >= 20_000 else 1


def _epochs(tokens: int) -> int:
    """15 for 17M tokens, halved for each tenfold. Over 20 overfit, but a tiny corpus needs them to learn at all."""
    return round(max(3, min(20, 15 * (17e6 / tokens) ** 0.3), min(200, 2e6 / tokens)))


def _rate(method: Word2Vec, epochs: int) -> float:
    """The fewer the epochs, the higher."""
    if method.loss == "hierarchical":
        return 0.025
    return round(min(0.05, max(0.035 if method.name == "cbow" else 0.03, 0.45 / epochs)), 3)


def _sample(tokens: int, words: int) -> float:
    """In a small vocabulary every word is frequent, and only those well above the average should be thinned."""
    return float(f"{min(1, max(1e-4 if tokens >= _LARGE else 5e-5, 2 / words)):.1g}")


def _too_few_words(counts: NDArray[np.int64], min_count: int) -> InputError:
    advice = f", or lower --min-count to {counts[1]:,}" if len(counts) > 1 else ""
    return InputError(
        f"{'Only one word' if counts[0] >= min_count else 'No word'} reaches the minimum count of {min_count:,}, and "
        f"training needs two; the highest count is {counts[0]:,}. Give more text{advice}."
    )


def complete(method: Word2Vec, all_counts: NDArray[np.int64]) -> tuple[Recipe, NDArray[np.int64]]:
    """The settings with their defaults filled in, and the counts of the words that reach the minimum."""
    tokens = int(all_counts.sum())
    min_count = method.min_count or _min_count(tokens)
    counts = all_counts[all_counts >= min_count]
    if len(counts) < 2:
        raise _too_few_words(all_counts, min_count)
    if memory_needed(len(counts), method.dim) > usable_memory():
        raise too_big(len(counts), method.dim)
    epochs = method.epochs or _epochs(int(counts.sum()))
    defaults: dict[str, Any] = {
        "min_count": min_count,
        "epochs": epochs,
        "window": 5 if tokens >= _LARGE else 8,
        "lr": _rate(method, epochs),
        "vectors": "mean" if method.name == "cbow" and method.loss != "hierarchical" else "input",
        "sample": _sample(tokens, len(counts)),
        "negatives": 5 if method.loss == "negative" else None,
        "noise_exponent": 0.75 if method.loss == "negative" else None,
    }
    given = {name: value for name, value in asdict(method).items() if value is not None}
    return Recipe(**defaults | given), counts
