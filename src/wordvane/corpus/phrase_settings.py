"""How phrases are learnt."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from wordvane._util.validation import require_choice, require_whole
from wordvane.errors import SettingsError

CONNECTORS = tuple("a an and at by for from in of on or the to with without 的".split())  # noqa: SIM905
_THRESHOLDS = {"npmi": 0.5, "word2phrase": 100.0}


@dataclass(frozen=True, kw_only=True)
class Phrases:
    """Which neighbouring words are joined into one, as in `new_york`.

    With a, b and ab the counts of two words and of their pair, and n the number of tokens:

    Args:
        score: `npmi` is ln(ab n / (a b)) / ln(n / ab), at most 1. `word2phrase` is (ab - discount) n / (a b).
        threshold: A pair is joined if it scores above this; 0.5 for `npmi`, 100 for `word2phrase`.
        min_count: Rarer pairs are never joined.
        discount: For `word2phrase`; by default one less than `min_count`, so that such a pair can still be joined.
        passes: Each one can join the phrases of the one before: two give `new_york_times`.
        connectors: Words that may stand inside a phrase, as in `bank_of_america`, but never at its ends.
    """

    score: Literal["npmi", "word2phrase"] = "npmi"
    threshold: float | None = None
    min_count: int = 5
    discount: int | None = None
    passes: int = 1
    connectors: Iterable[str] = CONNECTORS

    def __post_init__(self) -> None:
        require_choice("score", self.score, tuple(_THRESHOLDS))
        low, high = (-1, 1) if self.score == "npmi" else (0, math.inf)
        threshold = _THRESHOLDS[self.score] if self.threshold is None else self.threshold
        if not isinstance(threshold, Real) or not low <= float(threshold) < high:
            raise SettingsError(
                f"A threshold for {self.score} must be from {low} to under {high}, not {threshold!r}. "
                "Usual ones are 0.5 for npmi, and 100 for word2phrase."
            )
        if self.discount is not None and self.score == "npmi":
            raise SettingsError("discount applies only to the word2phrase score. Leave it out.")
        is_list = isinstance(self.connectors, Iterable) and not isinstance(self.connectors, str)
        connectors = tuple(self.connectors) if is_list else (None,)
        if not all(isinstance(word, str) for word in connectors):
            raise SettingsError(f"connectors must be a list of words, not {self.connectors!r:.60}.")
        checked = {
            "threshold": float(threshold),
            "min_count": require_whole("min_count", self.min_count, 1),
            "discount": None if self.discount is None else require_whole("discount", self.discount, 0),
            "passes": require_whole("passes", self.passes, 1, 10),
            "connectors": tuple(sorted(set(map(str, connectors)))),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
