"""Embedding texts with a Transformer, whoever trained it."""

from collections.abc import Callable

import numpy as np

from wordvane._util.thread_limits import thread_limit, within_quota
from wordvane.contextual.encoder import Encoder
from wordvane.embeddings.search import Floats, normalized
from wordvane.embeddings.texts.batches import Texts, as_keys
from wordvane.embeddings.texts.embedder import TextVectors
from wordvane.errors import SettingsError
from wordvane.text.uses import Tokens

_TEXTS_PER_BLOCK = 4_096  # that are sorted by length together. More would save little padding


class ContextualEmbedder:
    """Gives texts their vectors, as `embeddings.texts.embedder.Embedder` does for word vectors.

    Args:
        encoder: The Transformer.
        layer: The layer whose states are pooled, or None for the last.
        pooling: None for the model's own rule, or "mean".
        threads: The most to use for one string.
    """

    is_compiled = False  # so a stream's batches are taken one by one. PyTorch has threads of its own

    def __init__(self, encoder: Encoder, layer: int | None, pooling: str | None, threads: int | None) -> None:
        if pooling not in (None, "mean"):
            raise SettingsError(
                f"`pooling={pooling!r}` does not apply to a Transformer. Leave out `pooling` for the model's own rule, "
                "or take `pooling='mean'`."
            )
        self._encoder = encoder
        self.takes_ids = encoder.tokenizer is not None and encoder.tokenizer.kind == "items"
        self._layer = layer
        self._threads = threads
        self._is_mean = pooling == "mean"
        self.dim = encoder.dim if self._is_mean else encoder.text_dim()

    def embed_short(self, text: str, normalize: bool) -> tuple[Floats, float]:
        """Return the vector and the coverage of one string."""
        vectors, coverage = self.embed([text], normalize=normalize, threads=self._threads)
        return vectors[0], float(coverage[0])

    def embed(
        self,
        texts: Texts,
        *,
        normalize: bool,
        threads: int | None,
        first_position: int = 0,
        report: Callable[[int], object] | None = None,
    ) -> TextVectors:
        """Return the vectors of texts that are in memory. The arguments are those of `Embedder.embed`."""
        if isinstance(texts, np.ndarray):
            texts = texts.tolist()
        strings = [
            text if isinstance(text, str) else Tokens(as_keys(text, position))
            for position, text in enumerate(texts, first_position)
        ]
        result = TextVectors(np.empty((len(texts), self.dim), np.float32), np.empty(len(texts), np.float32))
        with within_quota() if threads is None else thread_limit(threads):
            for start in range(0, len(texts), _TEXTS_PER_BLOCK):

                def report_block(done: int, start: int = start) -> None:
                    if report:
                        report(start + done)

                block = slice(start, start + _TEXTS_PER_BLOCK)
                vectors, coverage = self._encoder.embed(strings[block], self._layer, self._is_mean, report_block)
                result.vectors[block] = normalized(vectors) if normalize else vectors
                result.coverage[block] = coverage
        return result
