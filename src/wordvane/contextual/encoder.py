"""What `Contextual` needs of a Transformer, whoever trained it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from wordvane._io.outputs import PathLike
from wordvane.embeddings.embeddings import Embeddings
from wordvane.embeddings.texts.embedder import TextVectors
from wordvane.errors import SettingsError
from wordvane.text.tokenizer import Tokenizer


class TokenizedText(NamedTuple):
    """A text as word pieces."""

    ids: NDArray[np.int64]  # (pieces,)
    spans: NDArray[np.int64]  # (pieces, 2): where each starts and ends, in characters

    @classmethod
    def from_lists(cls, ids: Sequence[int], spans: Sequence[tuple[int, int]]) -> Self:
        """Make one from plain lists, which may be empty."""
        return cls(np.array(ids, np.int64), np.array(spans, np.int64).reshape(-1, 2))

    def pieces_within(self, start: int, end: int) -> range:
        """Return the positions of the pieces that have some of the characters from `start` up to `end`."""
        first = np.searchsorted(self.spans[:, 1], start, "right")
        stop = np.searchsorted(self.spans[:, 0], end)
        return range(first, stop)


class Encoder(Protocol):
    """A Transformer with its tokenizer. Tensors are PyTorch's: `ids` and `is_padding` are (batch, length)."""

    dim: int
    layers: int
    heads: int
    window: int  # in pieces, the prefix and the suffix included
    default_layer: int
    prefix_ids: list[int]  # the special pieces before a window, such as [CLS]
    suffix_ids: list[int]  # and those after it
    unknown_id: int | None
    padding_id: int
    tokenizer: Tokenizer | None  # which finds words in a sentence, not pieces
    device: Any  # where its tensors are
    metadata: dict[str, Any]

    def tokenize(self, text: str) -> TokenizedText:
        """Split a text into pieces, without prefix or suffix."""

    def word_spans(self, text: str) -> list[tuple[int, int]]:
        """Return where each word of a text starts and ends, in characters."""

    def hidden_states(self, ids: Any, is_padding: Any, layer: int) -> Any:
        """Return the states after so many layers: (batch, length, dim)."""

    def attention(self, ids: Any, layer: int) -> Any:
        """Return the attention weights in that layer, counted from 1: (batch, heads, length, length)."""

    def text_dim(self) -> int:
        """Return how many numbers a text's vector has by the model's own rule."""

    def embed(self, texts: list[str], layer: int | None, is_mean: bool, report: Callable[[int], object]) -> TextVectors:
        """Return the texts' vectors, from that layer or else the last: by the model's own rule, or the plain mean.

        `report` is told from time to time how many texts are done.
        """

    def embedding_matrix(self) -> NDArray[np.float32]:
        """Return the pieces' input vectors, by id."""

    def embeddings(self) -> Embeddings:
        """Return the embedding matrix as an ordinary model, whose words are the pieces' spellings."""

    def save(self, path: PathLike) -> None:
        """Write what `wordvane.contextual.load` opens."""


def choose_device(name: str | None) -> Any:
    """Return PyTorch's device of that name. None means a CUDA GPU if there is one, and otherwise the CPU."""
    import torch

    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name == "cpu":
        return torch.device("cpu")
    kind, _, number = str(name).partition(":")
    number = number or "0"
    if kind != "cuda" or not number.isdecimal():
        raise SettingsError(f"`device` must be 'cpu', 'cuda' or 'cuda:N', not {name!r}.")
    if int(number) >= torch.cuda.device_count():
        raise SettingsError(
            f"There is no GPU {name!r}: PyTorch sees {torch.cuda.device_count()}. "
            "Use `device='cpu'`, or install a CUDA build of PyTorch."
        )
    return torch.device(str(name))
