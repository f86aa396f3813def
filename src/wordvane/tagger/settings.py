"""What a tagger is made of, and how it is trained."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from wordvane._util.validation import require_choice, require_real, require_whole


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The defaults make a tagger to ship. `Settings.textbook()` is the plain window model.

    Args:
        window: How many tokens on each side a token's window has.
        hidden: The number of hidden units; with 0, the window feeds a linear layer.
        activation: Of those units.
        freeze: Keep the word vectors as they are.
        capitals: Add an embedding of how a token is capitalized.
        affixes: Add embeddings of its first and last letters and of its shape; by character, of its place in its word.
        unseen: Make vectors for unknown words from their n-grams, parts or characters; by character, add the word's.
        crf: Score whole sentences of tags and decode with Viterbi, in place of a softmax for each token. The
            uses of a capitalized word in one document then vote on each other's type.
        dropout: The share of the inputs that is zeroed in training. Half of the hidden units are.
        epochs: At most; training stops once `patience` of them have not raised F1 on the dev split.
        lr: Adam's rate.
    """

    window: int = 3
    hidden: int = 300
    activation: Literal["tanh", "relu"] = "relu"
    freeze: bool = False
    capitals: bool = True
    affixes: bool = True
    unseen: bool = True
    crf: bool = True
    dropout: float = 0.3
    epochs: int = 50
    patience: int = 5
    lr: float = 0.002

    @classmethod
    def textbook(cls, **changes: Any) -> Self:
        """The concatenated vectors of a window, a tanh layer, and a softmax."""
        plain = cls(window=2, activation="tanh", capitals=False, affixes=False, unseen=False, crf=False)
        return replace(plain, **changes)

    @classmethod
    def probe(cls) -> Self:
        """For judging vectors: quick, and with little else to go by."""
        return cls.textbook(freeze=True, capitals=True, unseen=True, hidden=100, dropout=0.1, epochs=8, lr=0.004)

    def __post_init__(self) -> None:
        for name, least, most in (
            ("window", 0, 20),
            ("hidden", 0, 10_000),
            ("epochs", 1, 10_000),
            ("patience", 1, None),
        ):
            object.__setattr__(self, name, require_whole(name, getattr(self, name), least, most))
        require_choice("activation", self.activation, ("tanh", "relu"))
        for name in ("freeze", "capitals", "affixes", "unseen", "crf"):
            require_choice(name, getattr(self, name), (True, False))
            object.__setattr__(self, name, bool(getattr(self, name)))
        for name, low, high in (("dropout", 0, 0.95), ("lr", 1e-7, 1)):
            object.__setattr__(self, name, require_real(name, getattr(self, name), low, high))
