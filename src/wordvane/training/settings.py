"""Each method's settings: small, frozen, and checked once."""

from dataclasses import dataclass, fields
from typing import ClassVar, Literal, get_args

from wordvane._util.machine import memory_budget
from wordvane._util.validation import require_choice, require_real, require_whole
from wordvane.corpus.windows import MAX_WINDOW, Weights
from wordvane.embeddings.subwords import MAX_BUCKETS, MAX_NGRAM
from wordvane.embeddings.tables import Table
from wordvane.errors import SettingsError

Weighting = Literal["ppmi", "log", "raw", "log-entropy"]
Direction = Literal["both", "forward", "backward"]

_WHOLE = {
    "dim": (1, 100_000),
    "window": (1, MAX_WINDOW),
    "epochs": (1, 1_000_000),
    "min_count": (1, None),
    "negatives": (1, 10_000),
    "min_n": (1, MAX_NGRAM),
    "max_n": (1, MAX_NGRAM),
    "buckets": (1, MAX_BUCKETS),
    "iterations": (0, 1_000),
}
_REAL = {
    "lr": (1e-9, 1e6),
    "final_lr": (0.0, 1e6),
    "bias_lr": (0.0, 1e6),
    "noise_exponent": (-10.0, 10.0),
    "sample": (0.0, 1.0),
    "x_max": (1e-3, 1e12),
    "alpha": (0.0, 2.0),
    "smoothing": (0.0, 1.0),
    "shift": (1.0, 1e6),
    "exponent": (0.0, 2.0),
}
_CHOICES = {
    "loss": ("negative", "hierarchical", "softmax"),
    "sample_rule": ("paper", "word2vec"),
    "vectors": get_args(Table),
    "architecture": ("skipgram", "cbow"),
    "weights": get_args(Weights),
    "weighting": get_args(Weighting),
    "contexts": ("words", "documents"),
    "direction": get_args(Direction),
    "dynamic_window": (True, False),
    "centre": (True, False),
}
_LEAST_SAMPLE = 1e-8


def _checked(name: str, value: object) -> object:
    """The value as a plain int, float, str or bool."""
    if name == "memory":
        return memory_budget(value)
    if name == "window" and isinstance(value, str):
        require_choice("window, if not a number,", value, ("all",))
        return value
    if name in _WHOLE:
        return require_whole(name, value, *_WHOLE[name])
    if name in _CHOICES:
        require_choice(name, value, _CHOICES[name])
        return _CHOICES[name][_CHOICES[name].index(value)]
    number = require_real(name, value, *_REAL[name])
    if name == "sample" and 0 < number < _LEAST_SAMPLE:
        raise SettingsError(f"sample {number:g} would discard nearly every token. Usual values are 1e-5 to 1e-3.")
    return number


@dataclass(frozen=True, kw_only=True)
class Method:
    """The settings that every method has. Those left as None are chosen to suit the method and the corpus.

    Args:
        dim: Numbers in a vector.
        window: How far a context reaches on each side. With `all`, every word of a unit counts the same.
        min_count: Rarer words are left out.
        sample: The threshold t for subsampling frequent words; 0 turns it off.
        vectors: What the model answers from: the `input` (word) or `output` (context) table, or their `mean` or `sum`.
        centre: Subtract the mean vector from the vectors that the model answers from.
    """

    name: ClassVar[str]

    dim: int = 100
    window: int | Literal["all"] | None = None
    min_count: int | None = None
    sample: float | None = None
    vectors: Table | None = None
    centre: bool = True

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not None or field.default is not None:
                object.__setattr__(self, field.name, _checked(field.name, value))

    def _leave_out(self, names: tuple[str, ...], reason: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                raise SettingsError(f"{name} applies only to {reason}. Leave it out.")

    def _inputs_only(self, reason: str) -> None:
        if self.vectors not in (None, "input"):
            raise SettingsError(f"{reason}, so vectors must be 'input'.")


@dataclass(frozen=True, kw_only=True)
class Word2Vec(Method):
    """The settings that skip-gram, CBOW and fastText add to those of `Method`.

    Args:
        epochs: Passes over the corpus.
        lr: The starting rate, which falls in a straight line.
        final_lr: Where it ends; at zero by default.
        loss: Negative sampling, hierarchical softmax, or the exact softmax (for small vocabularies).
        negatives: Noise words for each example; 5 by default.
        noise_exponent: Noise words are drawn by count to this power; 0.75 by default.
        sample_rule: A word of frequency f is kept with chance √(t/f) (`paper`) or √(t/f) + t/f (`word2vec`).
        dynamic_window: Draw each window's reach at random, so that near words count more; by default, yes.
        direction: Use one side only: words predict later ones (`forward`), or earlier ones (`backward`).
    """

    epochs: int | None = None
    lr: float | None = None
    final_lr: float | None = None
    loss: Literal["negative", "hierarchical", "softmax"] = "negative"
    negatives: int | None = None
    noise_exponent: float | None = None
    sample_rule: Literal["paper", "word2vec"] = "paper"
    dynamic_window: bool | None = None
    direction: Direction = "both"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.loss != "negative":
            self._leave_out(("negatives", "noise_exponent"), f"negative sampling, not to the {self.loss} loss")
        if self.loss == "hierarchical":
            self._inputs_only("With the hierarchical loss, output rows belong to the tree's nodes")


@dataclass(frozen=True, kw_only=True)
class SkipGram(Word2Vec):
    """Each word predicts the words around it. See `Word2Vec` for the settings."""

    name: ClassVar[str] = "skipgram"


@dataclass(frozen=True, kw_only=True)
class CBOW(Word2Vec):
    """The mean of a context predicts the word at its centre. See `Word2Vec` for the settings."""

    name: ClassVar[str] = "cbow"


@dataclass(frozen=True, kw_only=True)
class FastText(Word2Vec):
    """Word2vec in which a word is the mean of its own row and its character n-grams', so unseen words get vectors.

    Args:
        architecture: What predicts what.
        min_n: The shortest n-grams, in characters; by default it suits the script.
        max_n: The longest.
        buckets: N-grams are hashed to this many numbers, of which only those that occur get a row.
    """

    name: ClassVar[str] = "fasttext"

    centre: bool = False
    architecture: Literal["skipgram", "cbow"] = "skipgram"
    min_n: int | None = None
    max_n: int | None = None
    buckets: int = 2_000_000

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_n and self.max_n and self.min_n > self.max_n:
            raise SettingsError(f"min_n ({self.min_n}) must not exceed max_n ({self.max_n}).")


@dataclass(frozen=True, kw_only=True)
class GloVe(Method):
    """Vectors whose products, with two biases, fit the logarithms of the co-occurrence counts.

    Args:
        epochs: Passes over the cells.
        lr: AdaGrad's rate. It falls to zero over the last quarter of the run.
        bias_lr: The biases' rate.
        x_max: A cell with count x has the weight min(1, (x / x_max) ** alpha).
        alpha: That exponent.
        weights: A pair at distance d counts 1 (`flat`), 1/d (`distance`) or (window - d + 1) / window (`linear`).
        memory: The budget for counting and for the cells, in bytes or as "256MB". The rest goes to disk.
    """

    name: ClassVar[str] = "glove"

    epochs: int | None = None
    lr: float = 0.1
    bias_lr: float | None = None
    x_max: float = 20.0
    alpha: float = 0.75
    weights: Weights | None = None
    memory: int | str | None = None


@dataclass(frozen=True, kw_only=True)
class SVD(Method):
    """The truncated singular value decomposition U S V' of a matrix of counts. Word vectors are U S ** exponent.

    Args:
        contexts: The columns: neighbouring `words`, or `documents` (the corpus's lines, paragraphs or files) for LSA.
        weighting: What the cells hold: `ppmi` by default, or `log-entropy` for documents; `log` is log(1 + count).
        smoothing: For PPMI, context counts are raised to this power; 0.75 by default.
        shift: For PPMI, log(shift) is subtracted from each cell; 1 by default.
        exponent: 0.5 by default, or 1 for documents.
        iterations: Rounds of the randomized solver. More make the smaller singular values more exact.
        weights: A pair at distance d counts 1 (`flat`), 1/d (`distance`) or (window - d + 1) / window (`linear`).
        memory: The budget for counting, in bytes or as "256MB". The weighted matrix must fit in memory besides.
    """

    name: ClassVar[str] = "svd"

    centre: bool = False
    contexts: Literal["words", "documents"] = "words"
    weighting: Weighting | None = None
    smoothing: float | None = None
    shift: float | None = None
    exponent: float | None = None
    iterations: int = 5
    weights: Weights | None = None
    memory: int | str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weighting != "ppmi" and (self.weighting or self.contexts == "documents"):
            self._leave_out(("smoothing", "shift"), "the ppmi weighting")
        if self.contexts == "documents":
            self._leave_out(("window", "weights", "sample", "memory"), "word contexts, not to documents")
            self._inputs_only("With documents for contexts, words have no context vectors")


METHODS: dict[str, type[Method]] = {method.name: method for method in (SkipGram, CBOW, FastText, GloVe, SVD)}
