"""Pooling without Numba, for small jobs, from dictionaries of the records that were needed lately.

A pre-token, such as `"Well-known,`, has a record too, which is the sum of its words'. So a text whose pre-tokens have
all been seen is only cut at its spaces, and never tokenized.

A record is kept as bytes. Joining a text's makes its matrix sooner than NumPy can gather the same rows from a table.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, chain, compress
from operator import not_
from typing import Any

import numpy as np

from wordvane._util.batch_cache import BatchCache
from wordvane.embeddings.row_sums import number_keys, sum_rows
from wordvane.embeddings.search import Floats
from wordvane.embeddings.texts.rules import TALLIES, WEIGHT, Means, Rule
from wordvane.text.splitter import FastTextSplitter, Splitter
from wordvane.text.tokenizer import BREAK
from wordvane.text.vocabulary import Key

_MAX_BYTES = 1 << 24  # of the records in one dictionary. Beyond that, it starts again
_MAX_BYTES_IF_MAPPED = 1 << 18  # since every process of a server has its own
_BYTES_PER_ENTRY = 150  # besides its record
_MAX_JOINED = 1_024  # records of one text. More are fetched from a table of the distinct ones
_MAX_QUICK_RECORDS = 32  # more are quicker in one batch

_ONES = np.ones(_MAX_JOINED, np.float32)
_FLOAT = np.dtype(np.float32)


class _RecordCache(BatchCache):
    """The records of tokens or of pre-tokens, each of `width` numbers, in at most `max_bytes` of memory."""

    def __init__(self, work_out: Callable[[list[Any]], list[bytes]], width: int, max_bytes: int) -> None:
        super().__init__(work_out, max_bytes // (_FLOAT.itemsize * width + _BYTES_PER_ENTRY))
        self._width = width

    def total(self, keys: Sequence[Key]) -> Floats:
        """Return the sum of the keys' records."""
        size = len(keys)
        if size > _MAX_JOINED:
            return np.asarray(self.totals([keys])[0])
        total: Floats = _ONES[:size].dot(np.ndarray((size, self._width), _FLOAT, self.joined(keys)))
        return total

    def totals(self, key_lists: Iterable[Sequence[Key]], *, ignored: Key | None = None) -> Floats:
        """Return the sum of the records of each list, without those of the key that is `ignored`."""
        distinct, groups = number_keys(key_lists)
        records = self.values(distinct)
        if ignored is not None and ignored in distinct:
            records[distinct.index(ignored)] = bytes(_FLOAT.itemsize * self._width)
        return sum_rows(np.ndarray((len(distinct), self._width), _FLOAT, b"".join(records)), *groups)


class PlainPooler:
    """Sums the records of texts' tokens. Threads may share one."""

    def __init__(self, splitter: Splitter, rule: Rule, *, is_mapped: bool) -> None:
        self._splitter = splitter
        self._rule = rule
        width = rule.dim + TALLIES
        max_bytes = _MAX_BYTES_IF_MAPPED if is_mapped else _MAX_BYTES
        self._tokens = _RecordCache(partial(_token_records, rule), width, max_bytes)
        self._pretokens = _RecordCache(partial(_pretoken_records, splitter, self._tokens), width, max_bytes)
        needs_neighbours = bool(splitter.phrases) or splitter.marks_user_words or rule.has_word_ngrams
        self._uses_pretokens = not needs_neighbours and not isinstance(splitter, FastTextSplitter)

    def total_of_text(self, text: str) -> Floats:
        """Return the sum of the records of a string's tokens."""
        if self._uses_pretokens:
            return self._pretokens.total(text.split())
        return self._tokens.total(self._splitter.split(text))

    def pool(self, texts: list[Any], out: Means) -> None:
        """Write the means of texts that are all strings, or all lists of keys."""
        are_strings = isinstance(texts[0], str)
        if are_strings and self._uses_pretokens:
            _write_means(self._pretokens.totals(map(str.split, texts)), out)
            return
        token_lists = self._splitter.split_each(texts) if are_strings else list(map(self._splitter.join_phrases, texts))
        _write_means(self._tokens.totals(token_lists), out)
        if self._rule.has_word_ngrams:
            starts = np.cumsum([0, *map(len, token_lists)])
            self._rule.add_text_rows(out, self._rule.hashes(list(chain.from_iterable(token_lists))), starts)


def _write_means(totals: Floats, out: Means) -> None:
    """Write the means and the tallies of texts, given the sums of their records."""
    dim = out.vectors.shape[1]
    out.tallies[:] = totals[:, dim:]
    weights = totals[:, dim + WEIGHT, None]
    np.divide(totals[:, :dim], np.where(weights > 0, weights, 1), out=out.vectors)


def _token_records(rule: Rule, tokens: list[Key]) -> list[bytes]:
    """Return the records of distinct tokens."""
    if len(tokens) > _MAX_QUICK_RECORDS:
        return _records_in_one_batch(rule, tokens)
    records: list[Any] = list(map(rule.quick_record, tokens))
    if None not in records:
        return records
    rest = iter(_records_in_one_batch(rule, list(compress(tokens, map(not_, records)))))
    return [record or next(rest) for record in records]


def _records_in_one_batch(rule: Rule, tokens: list[Key]) -> list[bytes]:
    places, values = rule.records(tokens)
    table = np.tile(rule.blank, (len(tokens), 1))
    table[places] = values
    return _rows_as_bytes(table)


def _pretoken_records(splitter: Splitter, tokens: _RecordCache, pretokens: list[str]) -> list[bytes]:
    """Return the sum of the records of each pre-token's words."""
    word_lists = splitter._words_of_each(pretokens)
    if len(pretokens) > _MAX_QUICK_RECORDS:
        return _rows_as_bytes(tokens.totals(word_lists, ignored=BREAK))
    word_lists = [list(filter(None, words)) for words in word_lists]
    records = tokens.values(list(chain.from_iterable(word_lists)))
    starts = accumulate(map(len, word_lists), initial=0)
    return [
        records[start] if len(words) == 1 else tokens.total(words).tobytes()
        for start, words in zip(starts, word_lists, strict=False)
    ]


def _rows_as_bytes(matrix: Floats) -> list[bytes]:
    """Return the bytes of each row."""
    rows: list[bytes] = matrix.view(f"V{matrix.shape[1] * matrix.itemsize}").ravel().tolist()
    return rows
