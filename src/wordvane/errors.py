"""The exceptions. Each message says what was found, where, and what to do."""

from collections.abc import Callable, Sequence
from functools import cached_property
from numbers import Integral, Real
from typing import Any


class WordvaneError(Exception):
    """Every error that wordvane raises."""


class SettingsError(WordvaneError, ValueError):
    """An argument or a setting that makes no sense."""


class InputError(WordvaneError):
    """A corpus, word list or evaluation set that cannot be read or used."""


class NothingToTrainError(InputError):
    """A corpus with no words, or none that have neighbours."""


class MissingFileError(InputError, FileNotFoundError):
    """A file that is not there."""


class FormatError(InputError):
    """A model file that is damaged, or in a format that is not read."""


class DamagedFileError(FormatError):
    """One of wordvane's own files that is not as it was saved."""

    def __init__(self, problem: str, advice: str = "Copy or save it again") -> None:
        super().__init__(problem, advice)
        self.problem = problem
        self.advice = advice

    def __str__(self) -> str:
        return f"{self.problem}. {self.advice}."


class OutputError(WordvaneError):
    """Something could not be written. What was there before is unchanged."""


class OutputTakenError(OutputError):
    """Another program wrote the output first. The result was saved whole, under another name."""


class TrainingError(WordvaneError):
    """Training cannot give usable vectors."""


class ClusterError(TrainingError):
    """A scheduler or worker that cannot be reached or used."""


class UnknownWordError(WordvaneError, KeyError):
    """A word that the model lacks. Near spellings are looked for only when asked for, so catching it is cheap."""

    def __init__(self, word: object, suggest: Callable[[], list[str | int]] = list, remark: str = "") -> None:
        super().__init__(word)
        self.word, self._suggest, self._remark = word, suggest, remark

    @cached_property
    def suggestions(self) -> list[str | int]:
        return self._suggest()

    def __str__(self) -> str:
        near = ", ".join(map(repr, self.suggestions))
        advice = f"Did you mean {near}?" if near else "It may be absent from the corpus, or below the minimum count."
        return f"{self.word!r} is not in the vocabulary{self._remark}. {advice}"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.word, self.suggestions.copy, self._remark)


def require_choice(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise SettingsError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def require_whole(name: str, value: object, least: int, most: int | None = None) -> int:
    """`value` as a plain int, if it is a whole number in range."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if least <= number and (most is None or number <= most):
            return number
    bounds = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise SettingsError(f"{name} must be a whole number {bounds}, not {value!r}.")


def require_real(name: str, value: object, low: float, high: float) -> float:
    if not isinstance(value, Real) or isinstance(value, bool) or not low <= float(value) <= high:
        raise SettingsError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
    return float(value)
