"""Pooling at compiled speed, for large jobs. A batch of texts takes three steps.

1. `CompiledReader` turns it into ids, and `CompiledPhrases` joins the model's phrases, if it has any.
2. `TokenTable` works out the vectors of the tokens that are new.
3. A kernel takes the mean of each text's vectors.

Only what is new holds a lock for long, so threads soon work side by side. The first two steps have a lock each, so that
one batch's new tokens can be composed while another's are found.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from wordvane._util.frozen import read_only
from wordvane.corpus.pretoken_cache import Ids
from wordvane.embeddings.texts.compiled_phrases import CompiledPhrases
from wordvane.embeddings.texts.compiled_reader import CompiledReader
from wordvane.embeddings.texts.compiled_tokens import TokenTable
from wordvane.embeddings.texts.rules import Means, Rule
from wordvane.kernels.pooling import AHEAD, Terms, average_texts
from wordvane.kernels.pretokens import DOCUMENT_END
from wordvane.text.splitter import Splitter

_MAX_BYTES = 1 << 28  # by which its tables may grow. Then a pooler is replaced


class _SpoiltError(Exception):
    """Another thread was interrupted while it changed the pooler's tables."""


class CompiledPooler:
    """Takes the means of texts. Threads may share one."""

    def __init__(self, splitter: Splitter, rule: Rule) -> None:
        self._rule = rule
        self._vectors = read_only(np.ascontiguousarray(rule.vectors))
        self._lock = threading.Lock()  # for reading texts
        self._entries_lock = threading.Lock()
        self._process = os.getpid()
        self._is_spoilt = False
        self._tokens = TokenTable(splitter, rule)
        self._phrases = CompiledPhrases(splitter, self._tokens) if splitter.phrases else None
        self._reader = CompiledReader(splitter, rule.words, self._tokens)

    @property
    def is_usable(self) -> bool:
        """Whether it may take more texts. After a fork it may not, since a thread that is gone may hold its lock."""
        size = self._tokens.size + self._reader.size
        return size < _MAX_BYTES and not self._is_spoilt and self._process == os.getpid()

    def pool(self, texts: Any, out: Means) -> bool:
        """Write the means of strings, of lists of tokens, or of the rows of a matrix of integers.

        Returns False if it cannot take them, as when a string holds a NUL, or the tokens are of several types.
        """
        try:
            ids = self._ids_of(texts)
        except _SpoiltError:
            return False
        if ids is None:
            return False

        room = len(ids) + AHEAD
        ends = np.empty(len(texts), np.int64)
        terms = Terms(np.empty(room, np.int32), np.empty(room, np.float32), ends, np.empty(self._rule.dim))
        entries = self._tokens.entries
        average_texts(*out, terms, ids, entries, self._vectors, self._tokens.extra_vectors)
        if self._rule.has_word_ngrams:
            is_token = ids >= 0
            ends = is_token.cumsum()[ids == DOCUMENT_END]
            self._rule.add_text_rows(out, self._tokens.hashes.take(ids[is_token]), np.append(0, ends))
        return True

    def _ids_of(self, texts: Any) -> Ids | None:
        """Return the texts as ids that all have their entries, or None if that cannot be done here."""
        found = self._reader.look_up(texts)
        if found is None:
            return None
        with self._changing(self._lock):
            coded = found.cache.complete(found)
        if np.count_nonzero(coded.codes == DOCUMENT_END) != len(texts):  # a NUL has passed for the end of one
            return None
        ids = self._phrases.join(coded.to_ids()) if self._phrases else coded.to_ids()
        if ids is not None:
            missing = self._tokens.missing_rows(ids)
            with self._changing(self._entries_lock):
                self._tokens.fill_in(missing)
        return ids

    @contextmanager
    def _changing(self, lock: threading.Lock) -> Iterator[None]:
        """Hold the lock. If the block fails or is interrupted, the tables may disagree, and are never used again."""
        with lock:
            if self._is_spoilt:
                raise _SpoiltError
            try:
                yield
            except BaseException:
                self._is_spoilt = True
                raise
