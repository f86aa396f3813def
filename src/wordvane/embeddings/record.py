"""What a model remembers of its training."""

from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

from wordvane._util.wording import count

Architecture = Literal["skipgram", "cbow"]


@dataclass(frozen=True)
class MatrixRecord:
    """The matrix that a method such as GloVe or SVD was fitted to. It has a row for each word.

    Attributes:
        columns: How many contexts it has.
        cells: How many of its cells are not zero.
        singular_values: Those that SVD kept, largest first; empty for other methods.
        explained: Each singular value's square, as a share of the sum of the cells' squares.
    """

    columns: int
    cells: int
    singular_values: tuple[float, ...] = ()
    explained: tuple[float, ...] = ()


@dataclass(frozen=True)
class TrainingRecord:
    """How a model was trained. It holds no times, paths or dates, so equal runs give equal files.

    Nothing that reads a record needs a list of the methods or of their settings, so a new one changes nothing here.

    Attributes:
        method: The method's name, such as "skipgram".
        settings: Its settings by name, with every default filled in. None marks one that did not apply.
        seed: The seed of all random choices.
        threads: How many threads trained, over all workers. None in a deterministic run, where they make no difference.
        losses: The mean loss over each epoch's examples, or None for an epoch that had none. SVD has no epochs.
        examples: How many there were in all epochs: pairs for skip-gram, windows for CBOW, cells for GloVe and SVD.
        corpus: The fields of the corpus's `CorpusSummary`.
        matrix: The matrix that was fitted, for a method that starts from co-occurrence counts.
        workers: How many workers of a cluster trained, or None on one machine.
        device: "cpu", or the GPU's device name.
        updates: How many times training was continued with new text. The other fields then describe the last time.
    """

    method: str
    settings: dict[str, Any]
    seed: int
    threads: int | None
    losses: tuple[float | None, ...]
    examples: int
    corpus: dict[str, Any]
    matrix: MatrixRecord | None = None
    workers: int | None = None
    device: str = "cpu"
    updates: int = 0

    @property
    def architecture(self) -> Architecture | None:
        """Which of word2vec's two architectures was trained, "skipgram" or "cbow"; None if the method has neither.

        A method that offers both, as fastText does, records its choice as the setting `architecture`.
        """
        name = self.settings.get("architecture", self.method)
        return name if name in get_args(Architecture) else None

    @property
    def execution_summary(self) -> str:
        """How the training ran, in a few words: "4 threads", "deterministic" or "on a GPU"."""
        if self.device != "cpu":
            return "on a GPU"
        threads = "deterministic" if self.threads is None else count(self.threads, "thread")
        if self.workers:
            return f"{count(self.workers, 'worker')} with {threads} in all"
        return threads

    @classmethod
    def from_json(cls, metadata: dict[str, Any]) -> Self:
        """Make a record from the JSON of its fields, as a file's metadata holds it."""
        fields = _lists_to_tuples(metadata)
        if fields.get("matrix"):
            fields["matrix"] = MatrixRecord(**_lists_to_tuples(fields["matrix"]))
        return cls(**fields)


def _lists_to_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in dict(fields).items()}
