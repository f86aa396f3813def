"""The settings for learning phrases."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from wordvane._util.hints import hints_in_methods
from wordvane._util.validation import require_choice, require_whole
from wordvane.errors import SettingsError

CONNECTORS = tuple("a an and at by for from in of on or the to with without 的".split())  # noqa: SIM905

_DEFAULT_THRESHOLDS = {"npmi": 0.5, "word2phrase": 100.0}
_THRESHOLD_RANGES = {"npmi": (-1, 1), "word2phrase": (0, math.inf)}  # with the low end, and without the high one
_MAX_PASSES = 10


@hints_in_methods
@dataclass(frozen=True, kw_only=True)
class Phrases:
    """Which neighbouring words are joined into one, as in `new_york`.

    With a, b and ab the counts of two words and of their pair, and n the number of tokens, the scores are:

        npmi         ln(ab n / (a b)) / ln(n / ab)    normalized PMI (Bouma 2009), at most 1
        word2phrase  (ab - discount) n / (a b)        Mikolov et al. 2013

    Args:
        score: `npmi` or `word2phrase`.
        threshold: A pair is joined if it scores above this; by default 0.5 for `npmi`, and 100 for `word2phrase`.
        min_count: Rarer pairs are never joined.
        discount: For `word2phrase`; by default one less than `min_count`, so that such a pair can still be joined.
        passes: Each one can join the phrases of the one before: two give `new_york_times`.
        connectors: Words that may stand inside a phrase, as in `bank_of_america`, but never at its ends.

    Raises:
        SettingsError: If a setting is out of range, or does not apply to the score.

    Example:
        >>> texts = ["The Bank of England met.", "Ask the Bank of England."]
        >>> wv.Corpus.read(texts, phrases=wv.Phrases(min_count=2)).phrases
        ['bank_of_england']
    """

    score: Literal["npmi", "word2phrase"] = "npmi"
    threshold: float | None = None
    min_count: int = 5
    discount: int | None = None
    passes: int = 1
    connectors: Iterable[str] = CONNECTORS

    def __post_init__(self) -> None:
        """Check the settings, and store each in one plain form, so that equal settings compare equal."""
        require_choice("score", self.score, tuple(_DEFAULT_THRESHOLDS))
        threshold = _check_threshold(self.threshold, self.score)
        if self.discount is not None and self.score == "npmi":
            raise SettingsError("discount applies only to the word2phrase score. Leave it out.")
        checked = {
            "threshold": threshold,
            "connectors": _check_connectors(self.connectors),
            "min_count": require_whole("min_count", self.min_count, 1),
            "discount": None if self.discount is None else require_whole("discount", self.discount, 0),
            "passes": require_whole("passes", self.passes, 1, _MAX_PASSES),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)  # the class is frozen


def _check_threshold(threshold: object, score: str) -> float:
    """Return the threshold as a float, or the score's default if it is None."""
    if threshold is None:
        return _DEFAULT_THRESHOLDS[score]
    low, high = _THRESHOLD_RANGES[score]
    if not isinstance(threshold, Real) or not low <= float(threshold) < high:
        raise SettingsError(
            f"A threshold for {score} must be from {low} to under {high}, not {threshold!r}. "
            "Usual ones are 0.5 for npmi, and 100 for word2phrase."
        )
    return float(threshold)


def _check_connectors(connectors: object) -> tuple[str, ...]:
    """Return the distinct connectors, sorted."""
    if isinstance(connectors, Iterable) and not isinstance(connectors, str):
        words = tuple(connectors)
        if all(isinstance(word, str) for word in words):
            return tuple(sorted(set(map(str, words))))
    raise SettingsError(f"connectors must be a list of words, not {connectors!r:.60}.")
