"""Filling in the settings that were left as None. Each method has its own rules, which docs/training.md explains."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pkgutil import resolve_name
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from wordvane._util.limits import MAX_WINDOW
from wordvane.corpus.corpus import Corpus
from wordvane.corpus.id_file import spans
from wordvane.corpus.windows import LARGE_CORPUS_TOKENS, frequent_words
from wordvane.errors import SettingsError
from wordvane.text.vocabulary import Key
from wordvane.training.core.items import are_items
from wordvane.training.core.padded import require_table_memory
from wordvane.training.settings import Method

AnyMethod = TypeVar("AnyMethod", bound=Method)


class CorpusStatistics(NamedTuple):
    """What a method's defaults may depend on."""

    words: Sequence[Key]  # commonest first
    counts: NDArray[np.int64]  # of the words that reach the minimum count
    tokens: int  # of those words
    is_large: bool  # by all of the corpus's tokens
    are_items: bool = False  # and not the words of a text
    unit_length: float = math.inf  # the mean number of those tokens in a line or a sequence


def resolve(
    method: AnyMethod, all_counts: NDArray[np.int64], corpus: Corpus | None = None
) -> tuple[AnyMethod, NDArray[np.int64]]:
    """The settings with their defaults filled in, and the counts of the words that reach the minimum count.

    A setting that is still None afterwards does not apply. `all_counts` are the counts of all words, commonest first.
    """
    min_count, counts = frequent_words(all_counts, method.min_count)
    require_table_memory(len(counts), method.dim)
    statistics = CorpusStatistics(
        words=() if corpus is None else corpus.words,
        counts=counts,
        tokens=int(counts.sum()),
        is_large=bool(all_counts.sum() >= LARGE_CORPUS_TOKENS),
        are_items=corpus is not None and are_items(corpus.words[: len(counts)], corpus.tokenizer),
        unit_length=math.inf if corpus is None else int(counts.sum()) / max(1, corpus.summary.units),
    )
    defaults = resolve_name(method.implementation.defaults)(method, statistics)
    chosen = {name: value for name, value in defaults.items() if getattr(method, name) is None}
    chosen["min_count"] = min_count
    if method.window == "all" and corpus is not None:
        chosen["window"] = _window_for_whole_units(corpus)
    return replace(method, **chosen), counts


def sample_threshold(usual: float, statistics: CorpusStatistics, times_the_average: float = 2) -> float:
    """The threshold for subsampling, to one significant digit: the usual one, or a higher one for few words.

    In a small vocabulary every word is frequent, and only those well above the average should be thinned out.
    """
    threshold = min(1, max(usual, times_the_average / len(statistics.counts)))
    return float(f"{threshold:.1g}")


def sample_threshold_for_counting(statistics: CorpusStatistics) -> float:
    """The threshold for GloVe and SVD. Counting sees the text once, so a small corpus cannot afford to skip any."""
    if statistics.tokens < 1_000_000:
        return 0.0
    return sample_threshold(1e-4 if statistics.tokens >= 5_000_000 else 1e-3, statistics)


def _longest_unit(ids: NDArray[np.int32]) -> int:
    """The number of tokens in the longest unit. A negative id ends a unit."""
    longest = 0
    last_end = -1
    for start, span in spans(ids):
        ends = np.concatenate([[last_end], start + np.flatnonzero(span < 0)])
        longest = max(longest, int(np.diff(ends).max(initial=0)) - 1)
        last_end = int(ends[-1])
    return max(longest, len(ids) - 1 - last_end)


def _window_for_whole_units(corpus: Corpus) -> int:
    """The window that reaches from one end of the longest unit to the other."""
    longest = max(corpus.map_shards(_longest_unit))
    if longest > MAX_WINDOW:
        raise SettingsError(
            f"`window='all'` takes sequences of up to {MAX_WINDOW:,} items, and the longest has {longest:,}. "
            "Give a number, or cut the sequences."
        )
    return max(1, longest - 1)
