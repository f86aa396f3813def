"""The exceptions. Each message says what was found, where, and what to do.

A message names a parameter as Python spells it, between backticks: "Lower `min_count`, or pass `sample=0`." The command
turns those into its options.

    WordvaneError
        SettingsError        also a ValueError
            UnknownKeywordError  also a TypeError
        UnknownWordError     also a KeyError
        InputError
            MissingFileError     also a FileNotFoundError
            NothingToTrainError
            FormatError
                DamagedFileError
        OutputError
            OutputTakenError
        TrainingError
            ClusterError
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any


class WordvaneError(Exception):
    """The base of every error that wordvane raises, so catching it catches them all.

    It is raised as itself when an optional package is not installed. The message then gives the command to install it.
    """


class SettingsError(WordvaneError, ValueError):
    """Raised when an argument or a setting has the wrong type, is out of range, or conflicts with another.

    The call has to change, and not the data. It is also a `ValueError`.
    """


class UnknownKeywordError(SettingsError, TypeError):
    """Raised when a function is given a keyword that it does not take. It is also a `TypeError`, as Python's own is."""


class InputError(WordvaneError):
    """Raised when a corpus, word list, evaluation set, model file or query cannot be read or used.

    A file may be missing, in another encoding, or a table whose column was not named; or a text may be too small to
    learn from. The message names the file and the line where it can.
    """


class NothingToTrainError(InputError):
    """Raised when a corpus has no words, or none that have neighbours."""


class MissingFileError(InputError, FileNotFoundError):
    """Raised when a file or folder to be read is not there. It is also a `FileNotFoundError`."""


class FormatError(InputError):
    """Raised when a model's file is damaged, holds another kind of model, or is in a format that is not read."""


class DamagedFileError(FormatError):
    """Raised when one of wordvane's own files is not as it was saved, as after a copy that was cut off.

    Attributes:
        problem: What is wrong, as a sentence without its full stop.
        advice: What to do about it, likewise.
    """

    def __init__(self, problem: str, advice: str = "Copy or save it again") -> None:
        super().__init__(problem, advice)
        self.problem = problem
        self.advice = advice

    def __str__(self) -> str:
        return f"{self.problem}. {self.advice}."


class OutputError(WordvaneError):
    """Raised when a file cannot be written: its folder is missing or read-only, or a disk is full.

    That may be the disk of the temporary folder, which holds a corpus's ids. A file that was there before is unchanged.
    """


class OutputTakenError(OutputError):
    """Raised when another program wrote the command's output first. The result was saved whole, under another name."""


class TrainingError(WordvaneError):
    """Raised when training cannot give usable vectors, as when it diverges or the model does not fit in memory."""


class ClusterError(TrainingError):
    """Raised when a Dask scheduler or one of its workers cannot be reached or used."""


class UnknownWordError(WordvaneError, KeyError):
    """Raised when a query has a word that the model lacks. It is also a `KeyError`.

    The message gives the cause, if the tokenizer splits or drops the word, or the model's keys carry a prefix or a tag.
    That and near spellings are looked for only when the message or `suggestions` is asked for, so catching it is cheap.

    Attributes:
        word: The word, as the query had it.

    Example:
        >>> model = wv.Embeddings(["violin", "cello"], [[1.0, 0.0], [0.0, 1.0]])
        >>> try:
        ...     model.most_similar("voilin")
        ... except wv.UnknownWordError as error:
        ...     print(error.suggestions)
        ['violin']
    """

    def __init__(
        self,
        word: object,
        suggest: Callable[[], list[str | int]] = list,
        remark: str = "",
        explain: Callable[[list[str | int]], str] | None = None,
    ) -> None:
        """`suggest` finds the near spellings, and `remark` continues "... is not in the vocabulary".

        `explain` is given the suggestions, and returns sentences on the cause, or nothing if it knows of none.
        """
        super().__init__(word)
        self.word = word
        self._suggest = suggest
        self._remark = remark
        self._explain = explain

    @cached_property
    def suggestions(self) -> list[str | int]:
        """Known words that are spelt much like this one, the closest first."""
        return self._suggest()

    @cached_property
    def _cause(self) -> str:
        return self._explain(self.suggestions) if self._explain else ""

    def __str__(self) -> str:
        sentences = [f"{self.word!r} is not in the vocabulary{self._remark}.", self._cause]
        if self.suggestions:
            sentences.append(f"Did you mean {', '.join(map(repr, self.suggestions))}?")
        elif not self._cause:
            sentences.append("If the model was trained, it was absent from the corpus or below the minimum count.")
        return " ".join(filter(None, sentences))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the suggestions and the cause themselves, as the functions that find them hold the vocabulary."""
        return type(self), (self.word, self.suggestions.copy, self._remark), {"_cause": self._cause}
