"""The metadata of each kind of file, in its current version. msgspec checks a file's against these classes.

They give names and types. The range of a setting is checked by the class that the setting belongs to.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Settings = dict[str, str | float | int | bool | None]


class Strict(Struct, forbid_unknown_fields=True, kw_only=True):
    """A key that is not declared is an error, as it may be a damaged one."""


class Corpus(Struct):
    """The part of a `CorpusSummary` that is used after loading."""

    tokens: Count
    unit: str
    fingerprint: str
    notes: list[str]


class Matrix(Strict):
    """The matrix that GloVe or SVD factorized."""

    columns: Count
    cells: Count
    singular_values: list[float]
    explained: list[float]


class Training(Strict):
    """A `TrainingRecord`. Any method and any setting may be named, so a new one needs no change here."""

    method: str
    settings: Settings
    seed: Count
    threads: Positive | None
    losses: list[float | None]
    examples: Count
    corpus: Corpus
    matrix: Matrix | None
    workers: Positive | None
    device: str
    updates: Count


class Subwords(Strict):
    """How a model's character n-grams are hashed to its rows."""

    min_n: int
    max_n: int
    buckets: int
    pruned: bool
    encoding: str
    word_ngrams: int


class SequenceFilter(Strict):
    """A filter that remembers which sequences of items a model was trained on."""

    holds: Literal["sequences", "runs"]
    one_in: Positive
    entries: list[Count]
    twins: list[Count]


class Pieces(Strict):
    """How a static model turns a text into word pieces, and their vectors into one. Its tokenizer is an array."""

    drops_unknown: bool
    max_pieces: Positive | None
    max_characters: Positive | None
    keeps_end: bool
    prompt: str
    normalizes: bool
    origin: str


class WithWords(Strict, kw_only=True):
    """The base of every kind that stores a vocabulary."""

    tokenizer: dict[str, Any] | None
    is_imported: bool = False  # whether the words are another tool's


class Embeddings(WithWords):
    """A model of word vectors."""

    training: Training | None
    imported: Settings | None
    use: str
    centre: bool
    pooling: str
    precision: str
    subwords: Subwords | None
    sequence_filters: list[SequenceFilter]
    pieces: Pieces | None


class CountSettings(Strict):
    """How co-occurrences were counted."""

    window: Positive
    weights: str
    min_count: Positive


class Cooccurrences(WithWords):
    """A co-occurrence matrix."""

    settings: CountSettings


class Tagger(Strict):
    """A tagger, with its word vectors as `model`."""

    model: Embeddings
    settings: Settings
    types: list[str]
    history: list[Share]
    by_character: bool
    words: list[str]
    affixes: list[str]


class Senses(WithWords):
    """A model of prototypes."""

    settings: Settings


class Atoms(Embeddings):
    """A dictionary of atoms, with the word vectors that it codes."""

    per_word: Annotated[int, Meta(ge=1, le=50)]
    learnt_from: Positive
    errors: Annotated[list[float], Meta(min_length=1)]


class Resampling(Struct):
    """How the runs of `wordvane.stability.train` were made."""

    method: str
    settings: Settings
    seed: Count
    corpus: Corpus
    resampled: str
    draws: Annotated[int, Meta(ge=2)]


class Stability(WithWords):
    """Many runs' vectors."""

    training: Resampling


class Validation(Strict):
    """One measurement of a Transformer's held-out loss."""

    steps: Positive
    loss: float
    held_out_loss: float


class TransformerTraining(Strict):
    """The record of a Transformer's training."""

    settings: Settings
    seed: Count
    corpus: Corpus
    pieces: Positive
    weights: Positive
    epochs: float
    history: Annotated[list[Validation], Meta(min_length=1)]
    held_out_loss: float


class Transformer(WithWords):
    """A Transformer that wordvane trained."""

    whole: bool
    training: TransformerTraining


class TrainState(Strict):
    """How far a run has come. Each kind of training writes only its own group of fields."""

    # The loop of `wordvane.train`.
    rounds: Count = 0
    done: Count = 0
    examples: Count = 0
    losses: list[float | None] = []
    begun: list[tuple[Count, Count, float]] = []
    # `wordvane.stability.train`: how many of its runs are finished.
    finished: Count = 0
    # `wordvane.contextual.train`.
    steps: Count = 0
    seconds: Annotated[float, Meta(ge=0)] = 0
    history: list[tuple[Count, float, float]] = []
    recent_losses: list[float] = []


class Checkpoint(Strict):
    """An unfinished run of any kind."""

    run: dict[str, Any]  # its identity: what must not change when it is resumed
    state: TrainState
