"""Embedding texts by a static model's own rule: with or without the kernels, and on threads."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from wordvane._util.compiling import repays_compiling
from wordvane._util.extras import require_packages
from wordvane._util.machine import usable_threads
from wordvane._util.parallel import run_on_threads
from wordvane.embeddings.search import Floats
from wordvane.embeddings.static.plain import PlainPooler, is_mostly_spaced
from wordvane.embeddings.texts.batches import Texts, batch_spans, reported_spans
from wordvane.embeddings.texts.embedder import TextVectors
from wordvane.errors import SettingsError
from wordvane.text.pieces.tokenizer import lengths_of
from wordvane.text.pieces.vocabulary import PieceVocabulary

if TYPE_CHECKING:
    from wordvane.embeddings.static.compiled import CompiledPooler

_TEXT_SIZE = 64  # the work that a text takes beside its characters, in characters
_MIN_SIZE_FOR_THREADS = 4_000  # in `tokenizers`
_SECONDS_SAVED_PER_CHARACTER = 5e-7
_SECONDS_SAVED_BY_PRETOKEN = 6e-8  # for a character, where `tokenizers` sees only the new pre-tokens
_SECONDS_SAVED_PER_TEXT = 2e-6
_SECONDS_SAVED_PER_CALL = 1e-5
_SECONDS_PER_PIECE = 1e-6  # that making the kernels' tables takes
_SPANS_PER_BATCH = 3  # smaller ones leave more of the cache to the table, and share a small job among the threads


class StaticEmbedder:
    """Gives texts the means of their pieces' vectors, as `texts.embedder.Embedder` does for words.

    The first texts go through `tokenizers` and NumPy. Once there has been enough work to repay it, all later ones go
    through the kernels, which give the same vectors. Threads may share one.

    Args:
        vocabulary: The model's.
        table: A row for each piece.
        pooling: None for the model's own rule; or "mean", which is that rule without scaling to length 1.
        tokenizer: It must be None.
        weights: One for each piece, to take a weighted mean, which is not scaled to length 1 either.
    """

    takes_ids = False

    def __init__(
        self, vocabulary: PieceVocabulary, table: Floats, pooling: str | None, tokenizer: object, weights: Floats | None
    ) -> None:
        if tokenizer is not None:
            raise SettingsError("A static model cuts texts into its own word pieces. Leave out `tokenizer`.")
        if pooling not in (None, "mean"):
            raise SettingsError(
                f"`pooling={pooling!r}` does not apply to a static model: it has no counts, and the lengths of its "
                "vectors weigh its pieces already. Leave out `pooling`."
            )
        require_packages("static", "A static model", "tokenizers")
        self.dim: int = table.shape[1]
        self._plain = PlainPooler(vocabulary, table, weights)
        self._pieces = vocabulary.pieces
        self._table = table
        self._weights = weights
        self._normalizes = self._pieces.rule.normalizes and pooling is None and weights is None
        self._compiled: CompiledPooler | None = None
        self._seconds_lost = 0.0  # by going without the kernels

    @property
    def is_compiled(self) -> bool:
        """Whether a job has used the kernels."""
        return self._compiled is not None

    def embed_short(self, text: str, normalize: bool) -> tuple[Floats, float]:
        """Return the vector and the coverage of one short string."""
        normalize = normalize or self._normalizes
        compiled = self._compiled or self._compile_if_repaid(_SECONDS_SAVED_PER_CALL + self._seconds_saved([text]))
        return (compiled and compiled.pool_short(text, normalize)) or self._plain.pool_short(text, normalize)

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
            raise SettingsError("A static model takes strings, or lists of words. It does not take a matrix of ids.")
        result = TextVectors(np.empty((len(texts), self.dim), np.float32), np.empty(len(texts), np.float32))
        normalize = normalize or self._normalizes
        lengths = lengths_of(texts)
        sizes = lengths + _TEXT_SIZE
        are_strings = all(issubclass(kind, str) for kind in set(map(type, texts)))
        compiled = (self._compiled or self._compile_if_repaid(self._seconds_saved(texts))) if are_strings else None
        spans = batch_spans(sizes * _SPANS_PER_BATCH if compiled else sizes)
        gains_from_threads = len(spans) > 1 or (not compiled and sizes.sum() >= _MIN_SIZE_FOR_THREADS)
        threads = usable_threads(threads) if gains_from_threads else 1

        def embed_span(_: int, span: slice) -> None:
            out = TextVectors(result.vectors[span], result.coverage[span])
            if compiled:
                compiled.pool(texts[span], lengths[span], normalize, threads, out)
            else:
                self._plain.pool(texts[span], first_position + span.start, normalize, threads, out)

        run_on_threads(reported_spans(spans, report), embed_span, threads if compiled else 1)
        return result

    def _seconds_saved(self, texts: list[str]) -> float:
        """Return about how much sooner the kernels would embed these texts."""
        is_by_pretoken = self._pieces.splits_at_spaces and is_mostly_spaced(texts)
        per_character = _SECONDS_SAVED_BY_PRETOKEN if is_by_pretoken else _SECONDS_SAVED_PER_CHARACTER
        return per_character * sum(map(len, texts)) + _SECONDS_SAVED_PER_TEXT * len(texts)

    def _compile_if_repaid(self, seconds_saved: float) -> CompiledPooler | None:
        """Make the kernels' tables, if with this job they would have saved more time than making them takes."""
        if self._weights is not None:
            return None
        self._seconds_lost += seconds_saved
        if repays_compiling(seconds_saved) and self._seconds_lost >= len(self._table) * _SECONDS_PER_PIECE:
            from wordvane.embeddings.static.compiled import CompiledPooler

            self._compiled = CompiledPooler(self._pieces, self._table)
        return self._compiled
