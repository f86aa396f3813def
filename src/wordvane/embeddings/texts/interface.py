"""What `embed` needs of whatever gives texts their vectors: word vectors, a static model or a Transformer."""

from collections.abc import Callable
from typing import Protocol

from wordvane.embeddings.search import Floats
from wordvane.embeddings.texts.batches import Texts
from wordvane.embeddings.texts.embedder import TextVectors


class AnyEmbedder(Protocol):
    """An object with the attributes and methods that `Embedder` describes."""

    @property
    def dim(self) -> int:
        """How many numbers a text's vector has."""

    @property
    def takes_ids(self) -> bool:
        """Whether a line or a cell is a sequence of items' ids, and not prose."""

    @property
    def is_compiled(self) -> bool:
        """Whether several threads gain from giving it batches side by side."""

    def embed_short(self, text: str, normalize: bool) -> tuple[Floats, float]:
        """Return the vector and the coverage of one short string."""

    def embed(
        self,
        texts: Texts,
        *,
        normalize: bool,
        threads: int | None,
        first_position: int = 0,
        report: Callable[[int], object] | None = None,
    ) -> TextVectors:
        """Return the vectors of texts that are in memory."""
