"""Pooling without Numba, for small jobs: one text at a time, from a dictionary of the records that were needed lately.

A record is kept as bytes. Joining a text's makes its matrix sooner than NumPy can gather the same rows from a table.
"""

from collections.abc import Collection, Iterable
from itertools import chain
from typing import Any

import numpy as np

from wordvane.embeddings.search import Floats
from wordvane.embeddings.texts.rules import TALLIES, WEIGHT, Means, Rule
from wordvane.text.splitter import Splitter
from wordvane.text.vocabulary import Key

_MAX_BYTES = 1 << 25  # of the records that are kept. Beyond that, the dictionary starts again
_MAX_BYTES_IF_MAPPED = 1 << 19  # since every process of a server has its own
_BYTES_PER_ENTRY = 150  # besides its record
_MAX_KEPT_LENGTH = 100  # characters of a token
_BLOCK = 512  # tokens whose records are joined at a time
_MAX_QUICK_RECORDS = 32  # more are quicker in one batch

_ONES = np.ones(_BLOCK, np.float32)
_FLOAT = np.dtype(np.float32)


class PlainPooler:
    """Sums the records of texts' tokens. Threads may share one."""

    def __init__(self, splitter: Splitter, rule: Rule, *, is_mapped: bool) -> None:
        self._splitter = splitter
        self._rule = rule
        self._width = rule.dim + TALLIES
        max_bytes = _MAX_BYTES_IF_MAPPED if is_mapped else _MAX_BYTES
        self._max_records = max_bytes // (_FLOAT.itemsize * self._width + _BYTES_PER_ENTRY)
        self._records: dict[Key, bytes] = {}

    def total(self, tokens: list[Key]) -> Floats:
        """Return the sum of the tokens' records."""
        count = len(tokens)
        if count > _BLOCK:
            blocks = (tokens[start : start + _BLOCK] for start in range(0, count, _BLOCK))
            return np.asarray(sum(map(self.total, blocks), np.zeros(self._width)), np.float32)
        records: list[Any] = list(map(self._records.get, tokens))
        try:
            joined = b"".join(records)
        except TypeError:  # one is None
            new = self._learn({token for token, record in zip(tokens, records, strict=True) if record is None})
            joined = b"".join(map(new.get, tokens, records))
        total: Floats = _ONES[:count].dot(np.ndarray((count, self._width), _FLOAT, joined))
        return total

    def pool(self, texts: list[Any], out: Means) -> None:
        """Write the means of texts that are all strings, or all lists of keys."""
        if isinstance(texts[0], str):
            token_lists = self._splitter.split_each(texts)
        else:
            token_lists = list(map(self._splitter.join_phrases, texts))
        totals = np.empty((len(texts), self._width), np.float32)
        done = 0
        for group in _groups_of(token_lists, self._max_records // 2):
            if len(group) > 1:  # new records are much quicker together
                self._learn(set(chain.from_iterable(group)).difference(self._records))
            totals[done : done + len(group)] = list(map(self.total, group))
            done += len(group)

        dim = self._rule.dim
        out.tallies[:] = totals[:, dim:]
        weights = totals[:, dim + WEIGHT, None]
        np.divide(totals[:, :dim], np.where(weights > 0, weights, 1), out=out.vectors)
        if self._rule.has_word_ngrams:
            starts = np.cumsum([0, *map(len, token_lists)])
            self._rule.add_text_rows(out, self._rule.hashes(list(chain.from_iterable(token_lists))), starts)

    def _learn(self, tokens: Collection[Key]) -> dict[Key, bytes]:
        """Work out, keep and return the records of distinct tokens."""
        rule = self._rule
        new: dict[Key, Any] = dict.fromkeys(tokens)
        if len(tokens) <= _MAX_QUICK_RECORDS:
            new = {token: rule.quick_record(token) for token in tokens}
        if None in new.values():
            rest = [token for token, record in new.items() if record is None]
            new.update(dict.fromkeys(rest, rule.blank.tobytes()))
            places, values = rule.records(rest)
            new.update(zip(map(rest.__getitem__, places.tolist()), map(np.ndarray.tobytes, values), strict=True))

        if len(self._records) + len(new) > self._max_records:
            self._records = {}
        for token, record in new.items():
            if not isinstance(token, str) or len(token) <= _MAX_KEPT_LENGTH:
                self._records[token] = record
        return new


def _groups_of(token_lists: Iterable[list[Key]], max_tokens: int) -> Iterable[list[list[Key]]]:
    """Yield the lists in groups of at most so many tokens, but for a longer list, which is alone."""
    group: list[list[Key]] = []
    size = 0
    for tokens in token_lists:
        size += len(tokens)
        if group and size > max_tokens:
            yield group
            group = []
            size = len(tokens)
        group.append(tokens)
    yield group
