"""The exceptions. Each message says what was found, where, and what to do.

A message names a parameter as Python spells it, between backticks: "Lower `min_count`, or pass `sample=0`." The command
turns those into its options.
"""

from collections.abc import Callable
from functools import cached_property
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
