"""What a model remembers of its training."""

from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

from wordvane._util.wording import count

Architecture = Literal["skipgram", "cbow"]


@dataclass(frozen=True)
class MatrixRecord:
    """The matrix that GloVe or SVD was fitted to. It has a row for each word."""

    columns: int
    cells: int  # that are not zero
    singular_values: tuple[float, ...] = ()  # SVD's, falling
    explained: tuple[float, ...] = ()  # each one's square, as a share of the sum of the cells' squares


@dataclass(frozen=True)
class TrainingRecord:
    """It holds no times, paths or dates, so equal runs give equal files."""

    method: str
    settings: dict[str, Any]  # with every default filled in
    seed: int
    threads: int | None  # None in a deterministic run, where they make no difference
    losses: tuple[float | None, ...]  # the mean over each epoch's examples, if it had any. SVD has no epochs
    examples: int  # over all epochs: pairs for skip-gram, windows for CBOW, cells for GloVe and SVD
    corpus: dict[str, Any]  # the fields of a CorpusSummary
    matrix: MatrixRecord | None = None
    workers: int | None = None  # on a cluster; `threads` then counts those of all
    device: str = "cpu"
    updates: int = 0  # the times that it went on with new text. The rest describes the last

    @property
    def architecture(self) -> Architecture | None:
        """Which of word2vec's two architectures was trained, "skipgram" or "cbow"; None if the method has neither.

        A method that offers both, as fastText does, records its choice as the setting `architecture`.
        """
        name = self.settings.get("architecture", self.method)
        return name if name in get_args(Architecture) else None

    @property
    def manner(self) -> str:
        if self.device != "cpu":
            return "on a GPU"
        threads = "deterministic" if self.threads is None else count(self.threads, "thread")
        return f"{count(self.workers, 'worker')} with {threads} in all" if self.workers else threads

    @classmethod
    def from_json(cls, facts: dict[str, Any]) -> Self:
        def with_tuples(given: dict[str, Any]) -> dict[str, Any]:
            return {name: tuple(value) if isinstance(value, list) else value for name, value in dict(given).items()}

        facts = with_tuples(facts)
        if facts.get("matrix"):
            facts["matrix"] = MatrixRecord(**with_tuples(facts["matrix"]))
        return cls(**facts)
