"""The settings of a Transformer that is trained from scratch."""

from dataclasses import dataclass

from wordvane._util.validation import require_real, require_whole
from wordvane.errors import SettingsError

_WHOLE = {
    "dim": (8, 2_048),
    "layers": (1, 48),
    "heads": (1, 64),
    "window": (8, 2_048),
    "pieces": (16, 1_000_000),
    "batch": (1, 65_536),
}
_REAL = {"minutes": (1e-3, 1e6), "epochs": (1e-6, 1e6), "mask": (0.01, 0.5), "lr": (1e-6, 1.0)}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Training ends when `minutes` or `epochs` is used up, and its rate falls to zero by then.

    Args:
        minutes: The time budget, over all parts of a resumed run.
        epochs: The most passes over the corpus, which keeps a small one from being learnt by heart.
        dim: Numbers in a vector.
        layers: Rounds of attention.
        heads: In each layer.
        window: The pieces that the model sees at once.
        pieces: The size of its vocabulary, to which Chinese characters add up to as many again. Common words are one
            piece, and others several.
        mask: The share of pieces that is hidden, to be guessed.
        batch: Windows in a step.
        lr: The highest rate.
    """

    minutes: float = 10.0
    epochs: float = 40.0
    dim: int = 128
    layers: int = 3
    heads: int = 4
    window: int = 64
    pieces: int = 4_000
    mask: float = 0.35
    batch: int = 64
    lr: float = 0.016

    def __post_init__(self) -> None:
        for name, whole in _WHOLE.items():
            object.__setattr__(self, name, require_whole(name, getattr(self, name), *whole))
        for name, real in _REAL.items():
            object.__setattr__(self, name, require_real(name, getattr(self, name), *real))
        if self.dim % self.heads:
            raise SettingsError(
                f"The heads share the dimension, so dim ({self.dim}) must be a multiple of heads ({self.heads})."
            )
