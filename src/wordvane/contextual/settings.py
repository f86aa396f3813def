"""The settings of a Transformer that is trained from scratch."""

from wordvane._util.settings import BaseSettings, setting, settings_class
from wordvane.errors import SettingsError


@settings_class
class Settings(BaseSettings):
    """The size of a Transformer, and its training.

    `minutes` and `epochs` are budgets. Training ends when either is used up, with the learning rate down to zero.

    Raises:
        SettingsError: A value has the wrong type or is out of range, or `dim` is not a multiple of `heads`.

    Example:
        >>> settings = wv.contextual.Settings(minutes=30, layers=4)
        >>> settings.layers, settings.dim
        (4, 128)
    """

    minutes: float = setting(10.0, "The time budget, over all parts of a resumed run.", low=1e-3, high=1e6)
    epochs: float = setting(
        40.0, "Stop sooner after so many passes, so that a small corpus is not learnt by heart.", low=1e-6, high=1e6
    )
    dim: int = setting(128, "How many numbers a vector has.", low=8, high=2_048)
    layers: int = setting(3, "The number of Transformer layers.", low=1, high=48)
    heads: int = setting(4, "The number of attention heads in each layer.", low=1, high=64)
    window: int = setting(64, "How many word pieces the model sees at once.", low=8, high=2_048)
    pieces: int = setting(
        4_000,
        "The size of the vocabulary, to which Chinese characters add up to as many again. "
        "A common word is one piece, and a rare one several.",
        low=16,
        high=1_000_000,
    )
    mask: float = setting(0.35, "The share of the pieces that is masked, to be guessed.", low=0.01, high=0.5)
    batch: int = setting(64, "How many windows a step trains on.", low=1, high=65_536)
    lr: float = setting(0.016, "The peak learning rate.", low=1e-6, high=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dim % self.heads:
            raise SettingsError(
                f"The heads divide the dimension among them, so `dim` ({self.dim}) must be a multiple of "
                f"`heads` ({self.heads})."
            )
