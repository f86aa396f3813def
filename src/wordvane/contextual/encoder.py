"""What `Contextual` needs of a Transformer, whoever trained it."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from wordvane._io.outputs import PathLike
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import SettingsError
from wordvane.text.tokenizer import Tokenizer


class Cut(NamedTuple):
    """A text in pieces."""

    ids: NDArray[np.int64]
    spans: NDArray[np.int64]  # (pieces, 2): their characters

    @classmethod
    def of(cls, ids: Sequence[int], spans: Sequence[tuple[int, int]]) -> "Cut":
        return cls(np.array(ids, np.int64), np.array(spans, np.int64).reshape(-1, 2))

    def within(self, start: int, end: int) -> range:
        """The pieces that have some of those characters."""
        return range(np.searchsorted(self.spans[:, 1], start, "right"), np.searchsorted(self.spans[:, 0], end))


class Encoder(Protocol):
    """Tensors are PyTorch's: `ids` and `is_padding` are (batch, length), on `device`."""

    dim: int
    layers: int
    heads: int
    window: int  # in pieces, with the opening and the closing
    default_layer: int
    opening: list[int]  # the pieces that are put around a window
    closing: list[int]
    unknown: int | None
    padding: int
    tokenizer: Tokenizer | None  # that finds its words
    device: Any
    facts: dict[str, Any]

    def cut(self, text: str) -> Cut: ...

    def word_spans(self, text: str) -> list[tuple[int, int]]: ...

    def states(self, ids: Any, is_padding: Any, layer: int) -> Any:
        """(batch, length, dim), after so many layers."""

    def attention(self, ids: Any, layer: int) -> Any:
        """(batch, heads, length, length), in that layer, from 1."""

    def table(self) -> NDArray[np.float32]:
        """The embedding matrix, by id."""

    def embeddings(self) -> Embeddings: ...

    def save(self, path: PathLike) -> None: ...


def choose_device(name: str | None) -> Any:
    """By default a CUDA GPU, if there is one."""
    import torch

    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, number = str(name).partition(":")
    if name != "cpu" and (kind != "cuda" or not (number or "0").isdecimal()):
        raise SettingsError(f"device must be 'cpu', 'cuda' or 'cuda:N', not {name!r}.")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise SettingsError(
            f"There is no GPU {name!r}: PyTorch sees {torch.cuda.device_count()}. "
            "Use --device cpu, or install a CUDA build of PyTorch."
        )
    return torch.device(str(name))
