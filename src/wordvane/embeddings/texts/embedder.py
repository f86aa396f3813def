"""Embedding batches of texts by one rule: with or without Numba, and on threads."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wordvane._util.compiling import repays_compiling
from wordvane._util.machine import usable_threads
from wordvane.embeddings.search import Floats, normalized
from wordvane.embeddings.texts.batches import (
    BATCH_SIZE,
    Texts,
    as_keys,
    batch_spans,
    pieces_of,
    reported_spans,
    size_of,
    sizes_of,
)
from wordvane.embeddings.texts.plain import PlainPooler
from wordvane.embeddings.texts.rules import KNOWN, TALLIES, TOKENS, WEIGHT, Means, Rule
from wordvane.text.splitter import Splitter

if TYPE_CHECKING:
    from wordvane.embeddings.texts.compiled import CompiledPooler

MIN_COMPILED_SIZE = 1_500  # characters. Less is quicker without the kernels, even once they are loaded
_SECONDS_SAVED_PER_CHARACTER = 5e-8


class TextVectors(NamedTuple):
    """A vector for each text, of shape (texts, dim), and the share of its tokens that are in the vocabulary."""

    vectors: Floats
    coverage: Floats


class Embedder:
    """Gives texts their vectors, and keeps what it has worked out about their tokens. Threads may share one.

    Args:
        splitter: What finds a text's tokens.
        rule: What each adds to its vector.
        is_mapped: Whether processes share the model, so that each should keep little of its own. Then small jobs never
            add up to a reason for loading Numba.

    Attributes:
        dim: The length of a vector.
        takes_ids: Whether the texts of files are sequences of items' ids, and not prose.
    """

    def __init__(self, splitter: Splitter, rule: Rule, *, is_mapped: bool = False) -> None:
        self._splitter = splitter
        self._rule = rule
        self.dim = rule.dim
        self.takes_ids = splitter.tokenizer is not None and splitter.tokenizer.kind == "items"
        self._plain = PlainPooler(splitter, rule, is_mapped=is_mapped)
        self._is_mapped = is_mapped
        self._size_so_far = 0
        self._compiled: CompiledPooler | None = None

    @property
    def is_compiled(self) -> bool:
        """Whether a job has used the kernels."""
        return self._compiled is not None

    def embed_short(self, text: str, normalize: bool) -> tuple[Floats, float]:
        """Return the vector and the coverage of one short string, with as few calls of NumPy as can be."""
        if self._rule.has_word_ngrams:
            vectors, coverage = self._embed_any([text], normalize, 1, 0, None)
            return vectors[0], float(coverage[0])
        total = self._plain.total_of_text(text)
        dim = self.dim
        tallies = total[dim:].tolist()
        vector = total[:dim] / (tallies[WEIGHT] or 1.0)
        if self._rule.needs_finishing:
            self._rule.finish(Means(vector[None], total[None, dim:]))
        if normalize:
            vector = normalized(vector)
        return vector, tallies[KNOWN] / (tallies[TOKENS] or 1.0)

    def embed(
        self,
        texts: Texts,
        *,
        normalize: bool,
        threads: int | None,
        first_position: int = 0,
        report: Callable[[int], object] | None = None,
    ) -> TextVectors:
        """Return the vectors of texts that are in memory.

        Args:
            texts: As `as_texts` returns them, or a matrix of ids.
            normalize: Whether to scale the vectors to length 1.
            threads: The most to use, or None for all.
            first_position: That of the first text among all the user's, for errors.
            report: It is told, on this thread, how many texts have been started on.
        """
        if len(texts) == 1 and type(texts[0]) is str and len(texts[0]) < MIN_COMPILED_SIZE:
            vector, share = self.embed_short(texts[0], normalize)
            return TextVectors(vector[None], np.array([share], np.float32))
        return self._embed_any(texts, normalize, threads, first_position, report)

    def _embed_any(
        self,
        texts: Texts,
        normalize: bool,
        threads: int | None,
        first_position: int,
        report: Callable[[int], object] | None,
    ) -> TextVectors:
        sizes = sizes_of(texts)
        spans = batch_spans(sizes)
        size = int(sizes.sum())
        is_compiled = self._repays_compiling(size)
        threads = usable_threads(threads) if is_compiled and size > BATCH_SIZE else 1  # plain pooling holds the GIL
        result = TextVectors(np.empty((len(texts), self.dim), np.float32), np.empty(len(texts), np.float32))

        def embed_span(_: int, span: slice) -> None:
            batch = texts[span]
            position = first_position + span.start
            means = Means(result.vectors[span], np.empty((len(batch), TALLIES), np.float32))
            if len(batch) == 1 and size_of(batch[0]) > 2 * BATCH_SIZE:
                self._pool_long(batch[0], means, position, is_compiled, max(1, threads // len(spans)))
            else:
                self._pool(batch, means, position, is_compiled)
            if self._rule.needs_finishing:
                self._rule.finish(means)
            if normalize:
                means.vectors[:] = normalized(means.vectors)
            np.divide(means.tallies[:, KNOWN], np.maximum(means.tallies[:, TOKENS], 1), out=result.coverage[span])

        if len(spans) == 1:
            embed_span(0, spans[0])
        else:
            from wordvane._util.parallel import run_on_threads  # here, as its imports would cost a server 2 MB

            run_on_threads(reported_spans(spans, report), embed_span, threads, partial(self._compile_for, texts))
        return result

    def _repays_compiling(self, size: int) -> bool:
        """Return whether to use the kernels for a job. A character saves about what a word costs to set up."""
        if size < MIN_COMPILED_SIZE:
            return False
        self._size_so_far += size
        seconds_saved = 0 if self._is_mapped and size < BATCH_SIZE // 2 else size * _SECONDS_SAVED_PER_CHARACTER
        return repays_compiling(seconds_saved) and self._size_so_far >= len(self._rule.words)

    def _compile_for(self, texts: Texts) -> None:
        """Have the kernels for such texts compiled on this thread, where Ctrl-C reaches, and not on a worker."""
        if self._compiled is None:
            self._pool([texts[0][:1]] if isinstance(texts, list) else texts[:1, :1], self._new_means(1), 0, True)

    def _new_means(self, texts: int) -> Means:
        return Means(np.empty((texts, self.dim), np.float32), np.empty((texts, TALLIES), np.float32))

    def _pool(self, texts: Texts, out: Means, position: int, is_compiled: bool) -> None:
        """Write the means of a batch, whose first text has this position."""
        is_string = [False] if isinstance(texts, np.ndarray) else _which_are_strings(texts)
        if len(is_string) == 1:
            self._pool_alike(texts, out, range(position, position + len(texts)), is_compiled)
            return
        for places in (np.flatnonzero(is_string), np.flatnonzero(np.logical_not(is_string))):
            means = self._new_means(len(places))
            self._pool_alike([texts[i] for i in places.tolist()], means, (position + places).tolist(), is_compiled)
            out.vectors[places] = means.vectors
            out.tallies[places] = means.tallies

    def _pool_alike(self, texts: Texts, out: Means, positions: range | list[int], is_compiled: bool) -> None:
        """Write the means of texts that are all strings, or all lists."""
        if is_compiled and self._compiled_pooler().pool(texts, out):
            return
        texts = texts.tolist() if isinstance(texts, np.ndarray) else texts
        if not isinstance(texts[0], str):
            texts = list(map(as_keys, texts, positions))
            if is_compiled and self._compiled_pooler().pool(texts, out):
                return
        self._plain.pool(texts, out)

    def _pool_long(self, text: Any, out: Means, position: int, is_compiled: bool, threads: int) -> None:
        """Write the mean of one text from those of its pieces, so that memory does not follow its length."""
        from wordvane._util.parallel import in_order

        def pool_piece(term: tuple[int, Any]) -> Means:
            _, piece = term
            means = self._new_means(1)
            self._pool_alike(piece[None] if isinstance(piece, np.ndarray) else [piece], means, [position], is_compiled)
            return means

        total = np.zeros(self.dim)
        tallies = np.zeros(TALLIES)
        terms = self._signed_pieces(text, position)
        first = next(terms)
        first_means = pool_piece(first)  # on this thread, which compiles what is needed
        with closing(in_order(terms, pool_piece, threads)) as results:
            for (sign, _), means in chain([(first, first_means)], results):
                total += sign * means.vectors[0] * means.tallies[0, WEIGHT]
                tallies += sign * means.tallies[0]
        out.vectors[0] = total / (tallies[WEIGHT] or 1)
        out.tallies[0] = tallies

    def _signed_pieces(self, text: Any, position: int) -> Iterator[tuple[int, Any]]:
        """Yield pieces of a text, each after 1 or -1, such that their sums with those signs add up to the text's.

        For n-grams of words, each piece starts with the last tokens of the one before. Those are then counted twice,
        as are the n-grams among them, so they are subtracted once.
        """
        spans = pieces_of(text, self._splitter)
        if not self._rule.has_word_ngrams or len(spans) == 1:
            yield from ((1, text[span]) for span in spans)
            return
        overlap: list[Any] = []
        for span in spans:
            tokens = self._splitter.split(text[span]) if isinstance(text, str) else as_keys(text[span], position)
            tokens = overlap + tokens
            yield 1, tokens
            if span.start:
                yield -1, overlap
            overlap = self._rule.last_words(tokens)

    def _compiled_pooler(self) -> CompiledPooler:
        """Return the compiled pooler, or a new one if that is full. Threads that have the old one finish there."""
        pooler = self._compiled
        if pooler is None or not pooler.is_usable:
            from wordvane.embeddings.texts.compiled import CompiledPooler

            pooler = CompiledPooler(self._splitter, self._rule)
            self._compiled = pooler
        return pooler


def _which_are_strings(texts: list[Any]) -> list[bool]:
    """Return whether each text is a string; or only one answer, if it is the same for all."""
    kinds = {issubclass(kind, str) for kind in set(map(type, texts))}
    return list(kinds) if len(kinds) == 1 else [isinstance(text, str) for text in texts]
