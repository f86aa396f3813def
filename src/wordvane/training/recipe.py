"""The defaults, which follow the corpus's size and script. docs/training.md explains them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.corpus import Corpus
from wordvane.corpus.id_file import spans
from wordvane.corpus.windows import LARGE, MAX_WINDOW, Weights, frequent_words
from wordvane.embeddings.tables import Table
from wordvane.errors import SettingsError
from wordvane.text.chinese import has_dense_script
from wordvane.text.vocabulary import Key
from wordvane.training.core.padded import require_memory
from wordvane.training.settings import SVD, Direction, FastText, GloVe, Method, Weighting, Word2Vec


@dataclass(frozen=True)
class Recipe:
    """A method's settings with nothing left open. None marks one that does not apply."""

    dim: int
    min_count: int
    vectors: Table
    centre: bool


@dataclass(frozen=True)
class Word2VecRecipe(Recipe):
    window: int
    epochs: int
    lr: float
    loss: str
    negatives: int | None
    noise_exponent: float | None
    sample: float
    sample_rule: str
    dynamic_window: bool
    direction: Direction
    final_lr: float | None


@dataclass(frozen=True)
class FastTextRecipe(Word2VecRecipe):
    architecture: str
    min_n: int
    max_n: int
    buckets: int


@dataclass(frozen=True)
class GloVeRecipe(Recipe):
    window: int
    weights: Weights
    sample: float
    epochs: int
    lr: float
    bias_lr: float
    x_max: float
    alpha: float


@dataclass(frozen=True)
class SVDRecipe(Recipe):
    contexts: str
    weighting: Weighting
    exponent: float
    iterations: int
    window: int | None = None
    weights: Weights | None = None
    sample: float | None = None
    smoothing: float | None = None
    shift: float | None = None


def _epochs(tokens: int) -> int:
    """15 for 17M tokens, halved for each tenfold. Over 20 overfit, but a tiny corpus needs them to learn at all."""
    return round(max(3, min(20, 15 * (17e6 / tokens) ** 0.3), min(200, 2e6 / tokens)))


def _sample(threshold: float, words: int) -> float:
    """In a small vocabulary every word is frequent, and only those well above the average should be thinned."""
    return float(f"{min(1, max(threshold, 2 / words)):.1g}")


def _for_word2vec(method: Word2Vec, counts: NDArray[np.int64], large: bool) -> dict[str, Any]:
    cbow = getattr(method, "architecture", method.name) == "cbow"
    epochs, least_rate = _epochs(int(counts.sum())), 0.035 if cbow else 0.03
    if isinstance(method, FastText):
        # Words learn from each other, so they need fewer epochs, and overfit sooner; but rows take only part of a step.
        epochs = max(3, round(epochs * 2 / 3)) if large else min(epochs, max(20, epochs // 3))
        least_rate = least_rate if cbow else 0.05
    epochs = method.epochs or epochs
    rate = round(min(0.05, max(least_rate, 0.45 / epochs)), 3)  # the fewer the epochs, the higher
    return {
        "epochs": epochs,
        "window": 5 if large else 8,
        "dynamic_window": method.window != "all",
        "final_lr": None,
        "lr": 0.025 if method.loss == "hierarchical" else rate,
        "vectors": "mean" if method.name == "cbow" and method.loss != "hierarchical" else "input",
        "sample": _sample(1e-4 if large else 5e-5, len(counts)),
        "negatives": 5 if method.loss == "negative" else None,
        "noise_exponent": 0.75 if method.loss == "negative" else None,
    }


def _ngram_lengths(method: FastText, words: Sequence[Key], counts: NDArray[np.int64]) -> dict[str, Any]:
    """A Chinese character says about as much as three or four letters."""
    common = counts[:10_000]
    dense = sum(n for n, word in zip(common, words, strict=False) if has_dense_script(str(word))) > common.sum() / 2
    shortest, longest = (1, 3) if dense else (3, 6)
    return {"min_n": min(shortest, method.max_n or shortest), "max_n": max(longest, method.min_n or longest)}


def _sample_for_counts(counts: NDArray[np.int64]) -> float:
    """Counting sees the text once, so what it skips is lost, which a small corpus cannot afford."""
    tokens = counts.sum()
    return _sample(1e-4 if tokens >= 5_000_000 else 1e-3, len(counts)) if tokens >= 1_000_000 else 0.0


def _for_glove(method: GloVe, counts: NDArray[np.int64]) -> dict[str, Any]:
    epochs = round(max(15, min(40, 15 * (5e6 / counts.sum()) ** 0.5)))
    # Where groups of words never meet, as in small and made-up corpora, quick biases would explain all that a group
    # has in common, and leave its vectors nothing.
    bias_lr = 1.0 if counts.sum() >= 1_000_000 else 0.02
    weights, sample = "flat" if method.window == "all" else "linear", _sample_for_counts(counts)
    return {"window": 10, "weights": weights, "sample": sample, "epochs": epochs, "bias_lr": bias_lr, "vectors": "sum"}


def _for_svd(method: SVD, counts: NDArray[np.int64]) -> dict[str, Any]:
    defaults: dict[str, Any] = {"weighting": "log-entropy", "exponent": 1.0, "vectors": "input"}
    if method.contexts == "words":
        defaults |= {"weighting": "ppmi", "exponent": 0.5, "window": 10}
        defaults["weights"] = "flat" if method.window == "all" else "distance"
        defaults["sample"] = _sample_for_counts(counts)
    return defaults | (
        {"smoothing": 0.75, "shift": 1.0} if (method.weighting or defaults["weighting"]) == "ppmi" else {}
    )


def _longest_unit(ids: NDArray[np.int32]) -> int:
    longest, last_end = 0, -1
    for start, span in spans(ids):
        ends = np.concatenate([[last_end], start + np.flatnonzero(span < 0)])
        longest, last_end = max(longest, int(np.diff(ends).max(initial=0)) - 1), int(ends[-1])
    return max(longest, len(ids) - 1 - last_end)


def _whole_window(corpus: Corpus) -> int:
    """One that spans the longest unit."""
    longest = max(corpus.survey(_longest_unit))
    if longest > MAX_WINDOW:
        raise SettingsError(
            f"--window all takes sequences of up to {MAX_WINDOW:,} items, and the longest has {longest:,}. "
            "Give a number, or cut the sequences."
        )
    return max(1, longest - 1)


def complete(
    method: Method, all_counts: NDArray[np.int64], corpus: Corpus | None = None
) -> tuple[Recipe, NDArray[np.int64]]:
    """The settings with their defaults filled in, and the counts of the words that reach the minimum."""
    min_count, counts = frequent_words(all_counts, method.min_count)
    require_memory(len(counts), method.dim)
    # The memory budget changes no result, so it is no part of the recipe.
    given = {name: value for name, value in asdict(method).items() if value is not None and name != "memory"}
    given["min_count"] = min_count
    if method.window == "all" and corpus is not None:
        given["window"] = _whole_window(corpus)
    if isinstance(method, GloVe):
        return GloVeRecipe(**_for_glove(method, counts) | given), counts
    if isinstance(method, SVD):
        return SVDRecipe(**_for_svd(method, counts) | given), counts
    assert isinstance(method, Word2Vec)
    defaults = _for_word2vec(method, counts, all_counts.sum() >= LARGE)
    if isinstance(method, FastText):
        return FastTextRecipe(
            **defaults | _ngram_lengths(method, () if corpus is None else corpus.words, counts) | given
        ), counts
    return Word2VecRecipe(**defaults | given), counts
