"""Each method's settings: small, frozen, and checked once."""

from dataclasses import dataclass
from numbers import Real
from typing import ClassVar, Literal

from wordvane.embeddings.tables import Table
from wordvane.errors import SettingsError, require_choice, require_whole

_WHOLE = {
    "dim": (1, 100_000),
    "window": (1, 10_000),
    "epochs": (1, 1_000_000),
    "min_count": (1, None),
    "negatives": (1, 10_000),
}
_REAL = {"lr": (1e-9, 1e6), "noise_exponent": (-10.0, 10.0), "sample": (0.0, 1.0)}
_LEAST_SAMPLE = 1e-8


@dataclass(frozen=True, kw_only=True)
class Word2Vec:
    """The settings that skip-gram and CBOW share. Those left as None are chosen to suit the corpus.

    Args:
        dim: Numbers in a vector.
        window: How far a context reaches on each side.
        epochs: Passes over the corpus.
        min_count: Rarer words are left out.
        lr: The starting rate, which falls to zero in a straight line.
        loss: Negative sampling, hierarchical softmax, or the exact softmax (for small vocabularies).
        negatives: Noise words for each example; 5 by default.
        noise_exponent: Noise words are drawn by count to this power; 0.75 by default.
        sample: The threshold t for subsampling frequent words; 0 turns it off.
        sample_rule: A word of frequency f is kept with chance √(t/f) (`paper`) or √(t/f) + t/f (`word2vec`).
        dynamic_window: Draw each window's reach at random, so that near words count more.
        vectors: Which table the model answers from: by default `input`, or `mean` for CBOW. Both are kept.
        centre: Subtract the mean vector from the vectors that the model answers from.
    """

    name: ClassVar[str]

    dim: int = 100
    window: int | None = None
    epochs: int | None = None
    min_count: int | None = None
    lr: float | None = None
    loss: Literal["negative", "hierarchical", "softmax"] = "negative"
    negatives: int | None = None
    noise_exponent: float | None = None
    sample: float | None = None
    sample_rule: Literal["paper", "word2vec"] = "paper"
    dynamic_window: bool = True
    vectors: Table | None = None
    centre: bool = True

    def __post_init__(self) -> None:
        for name, (least, most) in _WHOLE.items():
            if (value := getattr(self, name)) is not None or name == "dim":
                object.__setattr__(self, name, require_whole(name, value, least, most))
        for name, (low, high) in _REAL.items():
            if (value := getattr(self, name)) is not None:
                if not isinstance(value, Real) or isinstance(value, bool) or not low <= float(value) <= high:
                    raise SettingsError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
                object.__setattr__(self, name, float(value))
        if self.sample and self.sample < _LEAST_SAMPLE:
            raise SettingsError(
                f"sample {self.sample:g} would discard nearly every token. Usual values are 1e-5 to 1e-3."
            )
        require_choice("loss", self.loss, ("negative", "hierarchical", "softmax"))
        require_choice("sample_rule", self.sample_rule, ("paper", "word2vec"))
        require_choice("vectors", self.vectors or "input", ("input", "output", "mean"))
        for name in ("dynamic_window", "centre"):
            require_choice(name, getattr(self, name), (True, False))
            object.__setattr__(self, name, bool(getattr(self, name)))
        for name in ("negatives", "noise_exponent"):
            if self.loss != "negative" and getattr(self, name) is not None:
                raise SettingsError(
                    f"{name} applies only to negative sampling, not to the {self.loss} loss. Leave it out."
                )
        if self.loss == "hierarchical" and self.vectors in ("output", "mean"):
            raise SettingsError(
                "With the hierarchical loss, output rows belong to the tree's nodes, so vectors must be 'input'."
            )


@dataclass(frozen=True, kw_only=True)
class SkipGram(Word2Vec):
    """Each word predicts the words around it. See `Word2Vec` for the settings."""

    name: ClassVar[str] = "skipgram"


@dataclass(frozen=True, kw_only=True)
class CBOW(Word2Vec):
    """The mean of a context predicts the word at its centre. See `Word2Vec` for the settings."""

    name: ClassVar[str] = "cbow"


METHODS: dict[str, type[Word2Vec]] = {method.name: method for method in (SkipGram, CBOW)}


def check_run(seed: object, threads: object) -> tuple[int, int]:
    return require_whole("seed", seed, 0), require_whole("threads", threads, 1, 4096)
