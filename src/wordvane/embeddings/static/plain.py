"""Embedding texts with `tokenizers` and NumPy, for jobs that would not repay the kernels."""

from array import array
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordvane._util.batch_cache import BatchCache
from wordvane.embeddings.row_sums import number_keys, sum_rows
from wordvane.embeddings.search import Floats, normalized
from wordvane.embeddings.texts.batches import as_keys
from wordvane.embeddings.texts.embedder import TextVectors
from wordvane.text.pieces.tokenizer import PieceIds, PieceTokenizer, lengths_of
from wordvane.text.pieces.vocabulary import PieceVocabulary

_MAX_PRETOKENS = 1 << 16  # whose pieces are kept
_SAMPLE_TEXTS = 16
_SAMPLE_LENGTH = 200
_MAX_WORD_LENGTH = 16  # on average, in a script with spaces
_ID = np.dtype(np.intc)


class PlainPooler:
    """Takes the means of texts' pieces. Threads may share one.

    If no piece can cross a space, `tokenizers` sees each distinct pre-token once, which is a sixth of English prose.

    Args:
        vocabulary: The model's.
        table: A row for each piece.
        weights: One for each piece, to take a weighted mean.
    """

    def __init__(self, vocabulary: PieceVocabulary, table: Floats, weights: Floats | None) -> None:
        self._vocabulary = vocabulary
        self._pieces = vocabulary.pieces
        self._table = table
        self._weights = weights
        self._pretokens = BatchCache(partial(_ids_as_bytes, self._pieces), _MAX_PRETOKENS)

    def pool_short(self, text: str, normalize: bool) -> tuple[Floats, float]:
        """Return the vector and the coverage of one short string, with as few calls of NumPy as can be."""
        pieces = self._pieces
        [text] = pieces.prepare([text])
        if pieces.splits_at_spaces:
            ids = array(_ID.char, self._pretokens.joined(text.split(" "))).tolist()
        else:
            [ids] = pieces.encode([text])
        ids = pieces.counted(ids)
        unknown = ids.count(pieces.unknown_id)
        coverage = (len(ids) - unknown) / (len(ids) or 1)
        if unknown and pieces.rule.drops_unknown:
            ids = [piece for piece in ids if piece != pieces.unknown_id]

        rows = self._table.take(ids, 0)
        if self._weights is None:
            vector = np.add.reduce(rows) / (len(ids) or 1)
        else:
            weights = self._weights.take(ids)
            vector = weights.dot(rows) / (weights.sum() or 1)
        return normalized(vector) if normalize else vector, coverage

    def pool(self, texts: list[Any], position: int, normalize: bool, threads: int, out: TextVectors) -> None:
        """Write the vectors and the coverage of strings or lists of words, of which the first has this position."""
        pieces = self._pieces
        ids, starts = self._cut(texts, position, threads)
        counts = np.diff(starts)
        owners = np.arange(len(texts)).repeat(counts)  # the text of each piece

        limit = pieces.rule.max_pieces
        if limit is not None and limit < int(counts.max()):
            places = np.arange(len(ids))
            ranks = starts[owners + 1] - 1 - places if pieces.rule.keeps_end else places - starts[owners]
            ids = ids[ranks < limit]
            owners = owners[ranks < limit]
            counts = np.minimum(counts, limit)
        is_known = ids != pieces.unknown_id
        out.coverage[:] = np.bincount(owners, is_known, len(texts)) / np.maximum(counts, 1)
        if pieces.rule.drops_unknown:
            ids = ids[is_known]
            owners = owners[is_known]

        means = self._means(ids, owners, len(texts))
        out.vectors[:] = normalized(means) if normalize else means

    def _cut(self, texts: list[Any], position: int, threads: int) -> PieceIds:
        """Return all the pieces of each text, after those of the prompt."""
        pieces = self._pieces
        strings = pieces.prepare([text if isinstance(text, str) else "" for text in texts])
        lists = [(i, text) for i, text in enumerate(texts) if not isinstance(text, str)]
        if pieces.splits_at_spaces and not lists and is_mostly_spaced(strings):
            return self._cut_by_pretoken(strings, threads)
        all_ids = pieces.encode(strings, threads)
        for i, tokens in lists:
            all_ids[i] += self._vocabulary.piece_ids(as_keys(tokens, position + i))
        return PieceIds.from_lists(all_ids)

    def _cut_by_pretoken(self, texts: list[str], threads: int) -> PieceIds:
        pretokens, groups = number_keys(text.split(" ") for text in texts)
        pieces_of = self._pretokens.values(pretokens, threads=threads)
        ids = np.frombuffer(b"".join(map(pieces_of.__getitem__, groups.rows.tolist())), _ID)
        counts = lengths_of(pieces_of)[groups.rows] // _ID.itemsize
        return PieceIds(ids, np.append(0, counts.cumsum())[groups.starts])

    def _means(self, ids: NDArray[np.int32], owners: NDArray[np.int64], texts: int) -> Floats:
        """Return each text's weighted mean of its pieces' rows, or zeros if they weigh nothing."""
        starts = np.searchsorted(owners, np.arange(texts + 1))
        if self._weights is None:
            sums = sum_rows(self._table, ids, starts)
            weights = np.diff(starts)
        else:
            distinct, rows = np.unique(ids, return_inverse=True)
            sums = sum_rows(self._table[distinct] * self._weights[distinct, None], rows, starts)
            weights = np.bincount(owners, self._weights[ids], texts)
        sums /= np.where(weights > 0, weights, 1).astype(np.float32)[:, None]
        return sums


def is_mostly_spaced(texts: list[str]) -> bool:
    """Return whether a sample of the texts has as many spaces as a script with spaces gives. It only saves time."""
    sample = "".join(text[:_SAMPLE_LENGTH] for text in texts[:: len(texts) // _SAMPLE_TEXTS + 1])
    return _MAX_WORD_LENGTH * sample.count(" ") >= len(sample)


def _ids_as_bytes(pieces: PieceTokenizer, pretokens: list[str], threads: int = 1) -> list[bytes]:
    return [array(_ID.char, ids).tobytes() for ids in pieces.encode(pretokens, threads)]
