"""What a tagger is made of, and how it is trained."""

from dataclasses import replace
from typing import Any, Literal, Self

from wordvane._util.settings import BaseSettings, setting, settings_class

_OFF_IN_TEXTBOOK = "on; off in the textbook model"


@settings_class
class Settings(BaseSettings):
    """A tagger's network and its training. The defaults make the most accurate tagger.

    `Settings.textbook()` is the plain window model. Chinese is tagged by character.

    Raises:
        SettingsError: A value has the wrong type, or is out of range.

    Example:
        >>> settings = wv.tagger.Settings(hidden=100, crf=False)
        >>> settings.hidden, settings.window
        (100, 3)
    """

    window: int = setting(
        3, "How many tokens on each side the network sees.", low=0, high=20, default_text="3; 2 in the textbook model"
    )
    hidden: int = setting(300, "The number of hidden units. With 0 the model is linear.", low=0, high=10_000)
    activation: Literal["tanh", "relu"] = setting(
        "relu", "The hidden layer's activation function.", default_text="relu; tanh in the textbook model"
    )
    freeze: bool = setting(False, "Do not fine-tune the word vectors.", flags=("--freeze",))
    capitals: bool = setting(True, "Add an embedding of how a token is capitalized.", default_text=_OFF_IN_TEXTBOOK)
    affixes: bool = setting(
        True,
        "Add embeddings of a token's affixes and shape, and of a Chinese character's position in its word.",
        default_text=_OFF_IN_TEXTBOOK,
    )
    unseen: bool = setting(
        True,
        "Make vectors for unknown words from their n-grams, parts or characters. "
        "A Chinese character also gets its word's vector.",
        default_text=_OFF_IN_TEXTBOOK,
    )
    crf: bool = setting(
        True,
        "Score whole sentences of tags with a CRF, in place of a softmax for each token. "
        "The uses of a capitalized word in one document then vote on each other's type.",
        default_text=_OFF_IN_TEXTBOOK,
    )
    dropout: float = setting(
        0.3, "The share of the inputs that is zeroed in training. Half of the hidden units are too.", low=0, high=0.95
    )
    epochs: int = setting(50, "The most passes over the training data.", low=1, high=10_000)
    patience: int = setting(5, "Stop after so many epochs that do not raise F1 on the dev split.", low=1)
    lr: float = setting(0.002, "Adam's learning rate.", low=1e-7, high=1)

    @classmethod
    def textbook(cls, **changes: Any) -> Self:
        """Return the settings of the plain window model: concatenated word vectors, a tanh layer and a softmax.

        Args:
            changes: Settings to change from that model's.

        Returns:
            The settings.

        Raises:
            SettingsError: A value has the wrong type, or is out of range.

        Example:
            >>> settings = wv.tagger.Settings.textbook(hidden=50)
            >>> settings.window, settings.activation, settings.crf
            (2, 'tanh', False)
        """
        plain = cls(window=2, activation="tanh", capitals=False, affixes=False, unseen=False, crf=False)
        return replace(plain, **changes)

    @classmethod
    def probe(cls) -> Self:
        """Return settings for judging word vectors: the tagger trains quickly, and has little else to go by.

        Returns:
            The settings.

        Example:
            >>> wv.tagger.Settings.probe().freeze
            True
        """
        return cls.textbook(freeze=True, capitals=True, unseen=True, hidden=100, dropout=0.1, epochs=8, lr=0.004)
