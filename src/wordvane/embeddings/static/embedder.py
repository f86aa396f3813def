"""Embedding texts by a static model's own rule: with or without the kernels, and on threads."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from wordvane._util.compiling import repays_compiling
from wordvane._util.extras import require_packages
from wordvane._util.machine import usable_threads
from wordvane._util.parallel import run_on_threads
from wordvane.embeddings.search import Floats, normalized
from wordvane.embeddings.texts.batches import Texts, as_keys, batch_spans
from wordvane.embeddings.texts.embedder import TextVectors
from wordvane.errors import SettingsError
from wordvane.text.pieces.tokenizer import lengths_of
from wordvane.text.pieces.vocabulary import PieceVocabulary

if TYPE_CHECKING:
    from wordvane.embeddings.static.compiled import CompiledPooler

_TEXT_SIZE = 64  # the work that a text takes beside its characters, in characters
_SECONDS_SAVED_PER_CHARACTER = 5e-7
_SECONDS_PER_PIECE = 1e-6  # that making the kernels' tables takes
_SPANS_PER_BATCH = 3  # smaller ones leave more of the cache to the table, and share a small job among the threads
_ROWS_PER_BLOCK = 4_096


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
        self._vocabulary = vocabulary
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
        if self._compiled and (found := self._compiled.pool_short(text, normalize or self._normalizes)):
            return found
        vectors, coverage = self.embed([text], normalize=normalize, threads=1)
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
            raise SettingsError("A static model takes strings, or lists of words. It does not take a matrix of ids.")
        result = TextVectors(np.empty((len(texts), self.dim), np.float32), np.empty(len(texts), np.float32))
        normalize = normalize or self._normalizes
        lengths = lengths_of(texts)
        sizes = lengths + _TEXT_SIZE
        are_strings = all(issubclass(kind, str) for kind in set(map(type, texts)))
        compiled = (self._compiled or self._compile_if_repaid(int(sizes.sum()))) if are_strings else None
        spans = batch_spans(sizes * _SPANS_PER_BATCH)
        threads = usable_threads(threads) if len(spans) > 1 or (not compiled and len(texts) > 1) else 1

        def embed_span(_: int, span: slice) -> None:
            out = TextVectors(result.vectors[span], result.coverage[span])
            if compiled:
                compiled.pool(texts[span], lengths[span], normalize, threads, out)
            else:
                self._pool_plainly(texts[span], first_position + span.start, normalize, threads, out)

        def reported_spans() -> Iterator[slice]:
            for span in spans:
                if report:
                    report(span.start)
                yield span

        run_on_threads(reported_spans(), embed_span, threads if compiled else 1)
        return result

    def _compile_if_repaid(self, size: int) -> CompiledPooler | None:
        """Make the kernels' tables, if with this job they would have saved more time than making them takes."""
        if self._weights is not None:
            return None
        seconds_saved = size * _SECONDS_SAVED_PER_CHARACTER
        self._seconds_lost += seconds_saved
        if repays_compiling(seconds_saved) and self._seconds_lost >= len(self._table) * _SECONDS_PER_PIECE:
            from wordvane.embeddings.static.compiled import CompiledPooler

            self._compiled = CompiledPooler(self._pieces, self._table)
        return self._compiled

    def _pool_plainly(self, texts: list[Any], position: int, normalize: bool, threads: int, out: TextVectors) -> None:
        """Write the vectors of texts, of which the first has this position. This is the kernels' plain form."""
        pieces = self._pieces
        all_ids = pieces.encode(pieces.prepare([text if isinstance(text, str) else "" for text in texts]), threads)
        for i, (ids, text) in enumerate(zip(all_ids, texts, strict=True)):
            if not isinstance(text, str):
                ids += self._vocabulary.piece_ids(as_keys(text, position + i))  # after those of the prompt
            counted = pieces.counted(ids)
            known = [piece for piece in counted if piece != pieces.unknown_id]
            out.coverage[i] = len(known) / max(1, len(counted))
            out.vectors[i] = self._mean(np.array(known if pieces.rule.drops_unknown else counted, np.intp))
        if normalize:
            out.vectors[:] = normalized(out.vectors)

    def _mean(self, rows: Any) -> Any:
        """Return the weighted mean of some rows, or zeros if they weigh nothing."""
        weights = np.ones(len(rows), np.float32) if self._weights is None else self._weights[rows]
        total = np.zeros(self.dim)
        for start in range(0, len(rows), _ROWS_PER_BLOCK):
            block = slice(start, start + _ROWS_PER_BLOCK)
            total += np.einsum("w,wd->d", weights[block], self._table[rows[block]])
        return total / (weights.sum() or 1)
