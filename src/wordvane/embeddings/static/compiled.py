"""Embedding texts with the kernels."""

import sys

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats
from wordvane.embeddings.static.compiled_tokenizer import CompiledTokenizer, Workspace, code_points
from wordvane.embeddings.texts.embedder import TextVectors
from wordvane.kernels.piece_means import mean_pieces
from wordvane.text.pieces.tokenizer import PieceIds, PieceTokenizer, lengths_of

_MAX_SHORT = 1_536  # characters


class _ShortWorkspace(Workspace):
    """All the arrays for one short text, which are kept from call to call."""

    def __init__(self, dim: int) -> None:
        super().__init__(1, _MAX_SHORT, _MAX_SHORT)
        self.text = np.zeros(1, f"U{_MAX_SHORT}")
        self.code_points = self.text.view(np.uint32)
        self.lengths = np.zeros(1, np.int64)
        self.vectors = np.zeros((1, dim), np.float32)
        self.vector = self.vectors[0]
        self.coverage = np.zeros(1, np.float32)


class CompiledPooler:
    """Takes the means of texts' pieces. Texts that the kernels cannot cut go through `tokenizers`, to the same sums."""

    def __init__(self, pieces: PieceTokenizer, table: Floats) -> None:
        self._pieces = pieces
        self._table = np.ascontiguousarray(table)
        self._tokenizer = CompiledTokenizer.of(pieces)
        rule = pieces.rule
        max_pieces = min(rule.max_pieces or sys.maxsize, sys.maxsize)
        self._rule = (max_pieces, rule.keeps_end, pieces.unknown_id, rule.drops_unknown)
        self._prompt = rule.prompt
        self._max_characters = rule.max_characters or sys.maxsize
        self._spare_workspaces: list[_ShortWorkspace] = []  # a thread takes one out while it uses it

        # The kernels are compiled on this thread, where Ctrl-C reaches, and not on a worker.
        out = TextVectors(np.empty((1, table.shape[1]), np.float32), np.empty(1, np.float32))
        for text in ("a", "😀"):  # whose code points are of different types
            self.pool([text], lengths_of([text]), False, 1, out)

    def pool_short(self, text: str, normalize: bool) -> tuple[Floats, float] | None:
        """Return the vector and the coverage of one text, or None if that takes `pool`."""
        text = (self._prompt + text)[: self._max_characters]
        if self._tokenizer is None or len(text) > _MAX_SHORT:
            return None
        try:
            own = self._spare_workspaces.pop()
        except IndexError:
            own = _ShortWorkspace(self._table.shape[1])
        own.text[0] = text
        own.lengths[0] = len(text)
        found = None
        if not self._tokenizer.split(own.code_points, own.lengths, own):
            mean_pieces(self._table, own.ids, own.counts, *self._rule, normalize, own.vectors, own.coverage)
            found = own.vector.copy(), own.coverage.item()
        self._spare_workspaces.append(own)
        return found

    def pool(
        self, texts: list[str], lengths: NDArray[np.int64], normalize: bool, threads: int, out: TextVectors
    ) -> None:
        """Write the vectors and the coverage of one or more texts, which have these lengths."""
        if self._prompt or lengths.max() > self._max_characters:
            texts = self._pieces.prepare(texts)
            lengths = lengths_of(texts)
        left_over = np.arange(len(texts))
        if self._tokenizer:
            text = code_points("".join(texts))
            workspace = Workspace(len(texts), len(text), int(lengths.max()))
            left = self._tokenizer.split(text, lengths, workspace)
            mean_pieces(self._table, workspace.ids, workspace.counts, *self._rule, normalize, *out)
            if not left:
                return
            left_over = np.flatnonzero(workspace.counts < 0)

        ids, starts = PieceIds.from_lists(self._pieces.encode([texts[i] for i in left_over.tolist()], threads))
        vectors = out.vectors[left_over]
        coverage = out.coverage[left_over]
        mean_pieces(self._table, ids, np.diff(starts), *self._rule, normalize, vectors, coverage)
        out.vectors[left_over] = vectors
        out.coverage[left_over] = coverage
