"""Pooling at compiled speed, for large jobs. A batch of texts takes three steps.

1. The reader of `Corpus.read` turns it into ids, one for each distinct token. Python sees only the new pre-tokens.
2. The tokens that are new get their records, in a table that stays with the model.
3. A kernel adds up each text's records.

Only what is new takes a lock, so threads soon work side by side. The table is in order of first appearance, which
keeps the records of common words together in the processor's cache.
"""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from wordvane.corpus.encoder import AT_SPACES, ListEncoder, as_padded, decode, splitting_for
from wordvane.corpus.pretoken_cache import Bytes, Coded, Ids, LookedUp, PretokenCache, at_least
from wordvane.embeddings.texts.compiled_phrases import CompiledPhrases
from wordvane.embeddings.texts.rules import TALLIES, Means, Rule
from wordvane.kernels import pooling as kernels
from wordvane.kernels.pretokens import DOCUMENT_END, PUNCTUATION, UNIT_END, Splitting, byte_set
from wordvane.kernels.tiles import aligned_zeros
from wordvane.kernels.vector import LINE
from wordvane.sources.sampling import Sequences
from wordvane.text.splitter import FastTextSplitter, Splitter
from wordvane.text.tokenizer import BREAK

_MAX_BYTES = 1 << 28  # of records and tokens. A pooler that holds more is replaced
_BYTES_PER_TOKEN = 100  # in the tables that number it
_FIRST_SLOTS = 1 << 10
_BLANK_SLOT = 1  # which all tokens without a vector share. Slot 0 holds zeros
_RECORDS_AT_A_TIME = 2_048  # whose arrays stay in the cache

_FASTTEXT_SPLITTING = AT_SPACES._replace(is_separator=byte_set(b"\0\t\n\v\f\r "))
_PLAIN_PRETOKEN = r'["(\[]?[A-Za-z]{1,12}[,.;:!?")\]]?'  # as `Splitting` has it


class _SpoiltError(Exception):
    """Another thread was interrupted while it changed the pooler's tables."""


class CompiledPooler:
    """Sums the records of texts' tokens. Threads may share one."""

    def __init__(self, splitter: Splitter, rule: Rule) -> None:
        self._splitter = splitter
        self._rule = rule
        self._lock = threading.Lock()
        self._process = os.getpid()
        self._is_spoilt = False

        self._lists = ListEncoder()
        self._id_of = self._lists.word_ids.dictionary()
        self._phrases = CompiledPhrases(splitter, self._id_of) if splitter.phrases else None
        self._pretokens = PretokenCache(_splitting_of(splitter), self._ids_of_pretokens)

        # By id. The arrays have room to spare, and are replaced when they grow, as other threads may be reading them.
        self._tokens: list[Any] = []
        self._slot_of = np.zeros(1, np.int32)
        self._hashes = np.zeros(1, np.int64)
        self._token_bytes = 0

        stride = -(-(rule.dim + TALLIES) // LINE) * LINE
        self._table = aligned_zeros(_FIRST_SLOTS, stride)
        self._table[_BLANK_SLOT, : len(rule.blank)] = rule.blank
        self._slots_used = _BLANK_SLOT + 1

    @property
    def is_usable(self) -> bool:
        """Whether it may take more texts. After a fork it may not, since a thread that is gone may hold its lock."""
        size = self._token_bytes + self._slots_used * self._table[0].nbytes
        return size < _MAX_BYTES and not self._is_spoilt and self._process == os.getpid()

    def pool(self, texts: Any, out: Means) -> bool:
        """Write the means of strings, of lists of tokens, or of the rows of a matrix of integers.

        Returns False if it cannot take them: a string holds a NUL, or the lists' tokens are not all of one plain type.
        """
        found = self._look_up(texts)
        if found is None:
            return False
        try:
            with self._changing():
                coded = found.cache.complete(found)
                self._take_new_tokens()
            has_nul = np.count_nonzero(coded.codes == DOCUMENT_END) != len(texts)
            return not has_nul and self._pool_coded(coded, out)
        except _SpoiltError:
            return False

    def _look_up(self, texts: Any) -> LookedUp | None:
        """Find the pre-tokens that are known, or return None if the reader cannot take the texts."""
        if not isinstance(texts[0], str):
            found = self._lists.look_up_lists(Sequences(texts, tokens=0))
            return found if isinstance(found, LookedUp) else None
        joined = "\0".join(self._splitter.prepare(texts)).encode("utf-8", "surrogatepass")
        return self._pretokens.look_up(as_padded([joined, b"\0"]))

    def _pool_coded(self, coded: Coded, out: Means) -> bool:
        """Write the means of texts whose pre-tokens all have their codes. Returns as `pool` does."""
        ids = coded.to_ids()
        if self._phrases:
            joined = self._phrases.join(ids)
            if joined is None:
                return False
            ids = joined

        slots = np.empty(len(ids) + kernels.AHEAD, np.int32)
        ends = np.empty(len(ids), np.int32)
        unplaced = np.empty(len(ids), np.int32)
        texts, missing = kernels.find_slots(slots, ends, unplaced, ids, self._slot_of)
        if missing:
            with self._changing():
                self._add_records(unplaced[:missing])
            kernels.find_slots(slots, ends, unplaced, ids, self._slot_of)

        table = self._table  # which is read after the slots, so that it has them all
        total = aligned_zeros(1, table.shape[1])[0]
        kernels.average_records(*out, total, np.empty(len(total)), slots, ends, table)
        if self._rule.has_word_ngrams:
            self._rule.add_text_rows(out, self._hashes.take(ids[ids >= 0]), np.append(0, ends[:texts]))
        return True

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Hold the lock. If the block fails or is interrupted, the tables may disagree, and are never used again."""
        with self._lock:
            if self._is_spoilt:
                raise _SpoiltError
            try:
                yield
            except BaseException:
                self._is_spoilt = True
                raise

    def _ids_of_pretokens(self, spellings: Bytes) -> Ids:
        """Return the ids and marks of pre-tokens that stand one to a line, with UNIT_END after those of each."""
        words = self._splitter.words_of_lines(decode(spellings))
        id_of = self._id_of
        ids = [UNIT_END if word == "\n" else PUNCTUATION if word == BREAK else id_of[word] for word in words]
        return np.fromiter(ids, np.int32, len(ids))

    def _take_new_tokens(self) -> None:
        """Make room for the tokens that the reader has numbered since the last call."""
        known = len(self._tokens)
        new = self._lists.word_ids.words_from(known)
        if not new:
            return
        self._tokens += new
        self._token_bytes += sum(map(sys.getsizeof, new)) + _BYTES_PER_TOKEN * len(new)
        slot_of = at_least(self._slot_of, len(self._tokens))
        slot_of[known : len(self._tokens)] = kernels.NO_SLOT
        self._slot_of = slot_of
        if self._rule.has_word_ngrams:
            hashes = at_least(self._hashes, len(self._tokens))
            hashes[known : len(self._tokens)] = self._rule.hashes(new)
            self._hashes = hashes

    def _add_records(self, ids: Ids) -> None:
        """Give a slot to each of these tokens that still has none."""
        ids = np.sort(ids[self._slot_of[ids] == kernels.NO_SLOT])
        ids = ids[np.diff(ids, prepend=-1) > 0]
        for start in range(0, len(ids), _RECORDS_AT_A_TIME):
            block = ids[start : start + _RECORDS_AT_A_TIME]
            places, values = self._rule.records(list(map(self._tokens.__getitem__, block.tolist())))
            first = self._slots_used
            self._slots_used += len(places)
            if self._slots_used > len(self._table):
                larger = aligned_zeros(4 * self._slots_used, self._table.shape[1])  # untouched pages cost nothing
                larger[:first] = self._table[:first]
                self._table = larger
            self._table[first : self._slots_used, : values.shape[1]] = values
            slots = np.full(len(block), _BLANK_SLOT, np.int32)
            slots[places] = np.arange(first, self._slots_used)
            self._slot_of[block] = slots  # last, so that no thread finds a slot before its record


def _splitting_of(splitter: Splitter) -> Splitting:
    """Return how compiled code is to cut a splitter's texts.

    `The`, `(the` and `the,` can be one entry of its table only if the tokenizer decides about all of them, and no such
    form is a key, which would win over the tokenizer.
    """
    if isinstance(splitter, FastTextSplitter):
        return _FASTTEXT_SPLITTING
    tokenizer = splitter.tokenizer
    splitting = splitting_for(tokenizer) if tokenizer else None
    if tokenizer is None or splitting is None or any(word in splitter.rows for word in tokenizer.replacements):
        return AT_SPACES
    letters = "a-z" if splitting.folds_case else "A-Za-z"
    keys = "\n".join(["", *map(str, splitter.rows), ""])
    has_such_key = re.search(f"\n(?![{letters}]++\n){_PLAIN_PRETOKEN}\n", keys)
    return AT_SPACES if has_such_key else splitting
