"""The cache from pre-tokens to the ids of their words. Many threads read it, while one at a time adds to it."""

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels import pretokens as kernels
from wordvane.kernels.pretokens import MISS_COLUMNS, SLACK, UNIT_END, Keys, PretokenTable, Splitting

Ids = NDArray[np.int32]
Bytes = NDArray[np.uint8]

# It is only a cache: once it has grown by either of these sizes, it starts again.
_MAX_PRETOKENS = 1 << 21
_MAX_SPELLING_BYTES = 1 << 26
_BYTES_PER_PRETOKEN = 72  # four slots, its start and its meaning
_QUICK_GROWTH_SLOTS = 1 << 20  # up to which the table grows eightfold, as other threads may wait while it is copied
_MISSES_AT_A_TIME = 1 << 15  # the table must have room for all of them, although most may be the same


class LookedUp(NamedTuple):
    """A text whose pre-tokens have their codes, but for those that the cache lacked."""

    cache: "PretokenCache"
    text: Bytes
    lengths: NDArray[np.int64] | None  # for integers, how many each document has
    codes: Ids
    misses: NDArray[np.int32]
    separators: int  # that the text has
    clearings: int  # of the cache, until then. After another, the codes mean nothing
    is_unfinished: bool = False  # the last document goes on in the next text, so its end is to be left out


class Coded(NamedTuple):
    """A text whose pre-tokens all have their codes, with what those stand for, as `expand_pretokens` takes it."""

    codes: Ids
    meanings: Ids
    expansions: Ids

    def to_ids(self) -> Ids:
        """Replace each pre-token by the ids of its words."""
        room = 4 * len(self.codes)  # pages that are not reached cost nothing
        while True:
            ids = np.empty(room, np.int32)
            size = kernels.expand_pretokens(ids, *self)
            if size >= 0:
                return ids[:size]
            room *= 2


class _View(NamedTuple):
    """What a reader sees of the cache. It is replaced as a whole, so its parts always agree."""

    table: PretokenTable
    known: int  # pre-tokens
    clearings: int


class PretokenCache:
    """Numbers pre-tokens, and remembers their words.

    Args:
        splitting: How a text is cut into pre-tokens.
        find_ids: A method of the cache's owner. It is given the new pre-tokens, each followed by a line feed, and
            returns their words' ids and marks, with UNIT_END after those of each; or, if each is one word, the ids.
    """

    def __init__(self, splitting: Splitting, find_ids: Callable[[Bytes], Ids]) -> None:
        self._splitting = splitting
        self._find_ids = weakly(find_ids)
        self._keys = b""
        self._stand_in = -1
        self._key_ids: Ids = np.empty(0, np.int32)
        self._clear(clearings=0)

    @property
    def keys(self) -> Keys:
        """The pre-tokens that it was preloaded with, and their ids."""
        return Keys(self._view.table, self._key_ids)

    @property
    def size(self) -> int:
        """About how many bytes it has grown by since it was preloaded or cleared."""
        table, known, _ = self._view
        spelling_bytes = int(table.starts[known]) - len(self._keys)
        return _BYTES_PER_PRETOKEN * (known - len(self._key_ids)) + spelling_bytes + 4 * self._expansions_used

    @property
    def has_forgotten(self) -> bool:
        """Whether it has ever been cleared, so that a pre-token that is new to it may have come before."""
        return self._view.clearings > 0

    def preload(self, keys: bytes, ids: Ids, unknown_id: int | None = None) -> bool:
        """Start an unused cache with distinct pre-tokens that are one word each. It never forgets them.

        Args:
            keys: Each is followed by a line feed.
            ids: Their words'.
            unknown_id: That of every other pre-token of small ASCII letters and digits, if they all have the same.

        Returns:
            Whether texts can find all of them. They cannot find one that the splitting would trim or fold.
        """
        if unknown_id is not None:
            self._stand_in = len(ids)
            keys += b"\0\n"  # which no pre-token is
            ids = np.append(ids, np.int32(unknown_id))
        self._keys = keys
        self._key_ids = ids
        return self._clear(clearings=0) == 0

    def _clear(self, clearings: int) -> int:
        """Forget all pre-tokens but the keys, and return how many of those the splitting would change.

        The arrays are new ones, as other threads may still be reading the old.
        """
        known = len(self._key_ids)
        table = PretokenTable(np.zeros((1, 2), np.int64), np.empty(0, np.uint8), np.zeros(1, np.int32))
        changed = 0
        if known:
            table = _with_room(table, 0, known + _MISSES_AT_A_TIME, len(self._keys))
            table.spellings[: len(self._keys)] = np.frombuffer(self._keys, np.uint8)
            changed = kernels.insert_spellings(table, known, self._splitting)
        self._view = _View(table, known, clearings)
        self._meanings = self._key_ids  # it has no room to spare, so it is copied before it changes
        self._expansions = np.empty(0, np.int32)
        self._expansions_used = 0
        return changed

    def look_up(self, text: Bytes, lengths: NDArray[np.int64] | None = None) -> LookedUp:
        """Find the codes of the pre-tokens that are known. Any thread may call this at any time.

        Args:
            text: A read-only array of UTF-8 that ends with a separator, or of 8-byte integers; and then SLACK bytes.
            lengths: For integers, how many each document has.
        """
        table, known, clearings = self._view
        content = text[:-SLACK]
        if lengths is None:
            codes = np.empty(len(content) + 1, np.int32)
            misses = np.empty((len(content) // 2, MISS_COLUMNS), np.int32)
            scratch = np.empty(kernels.SCRATCH_SHAPE, np.int64)
            size, missed, separators = kernels.look_up_pretokens(
                codes, misses, scratch, content, self._splitting, table, known, self._stand_in
            )
        else:
            size = len(content) // 8 + len(lengths)
            separators = 0
            codes = np.empty(size, np.int32)
            misses = np.empty((size, MISS_COLUMNS), np.int32)
            missed = kernels.look_up_integers(codes, misses, content, lengths, table, known)
        return LookedUp(self, text, lengths, codes[:size], misses[:missed], separators, clearings)

    def complete(self, found: LookedUp) -> Coded:
        """Add the pre-tokens that were missing, and find their words. Only one thread at a time may call this."""
        table, known, clearings = self._view
        if known - len(self._key_ids) > _MAX_PRETOKENS or table.starts[known] - len(self._keys) > _MAX_SPELLING_BYTES:
            self._clear(clearings + 1)
        if found.clearings != self._view.clearings:
            found = self.look_up(found.text, found.lengths)._replace(is_unfinished=found.is_unfinished)

        table, known, clearings = self._view
        first_new = known
        for start in range(0, len(found.misses), _MISSES_AT_A_TIME):
            misses = found.misses[start : start + _MISSES_AT_A_TIME]
            table = _with_room(table, known, len(misses), len(found.text))
            known = kernels.insert_misses(found.codes, misses, found.text, self._splitting, table, known)
        self._view = _View(table, known, clearings)
        if known > first_new:
            new_spellings = table.spellings[table.starts[first_new] : table.starts[known]]
            self._add_meanings(first_new, known, self._find_ids(new_spellings))
        codes = found.codes[:-1] if found.is_unfinished else found.codes
        return Coded(codes, self._meanings, self._expansions)

    def _add_meanings(self, start: int, stop: int, ids: Ids) -> None:
        """Store what `find_ids` gave for the pre-tokens with the numbers from `start` to `stop`."""
        self._meanings = at_least(self._meanings, stop)
        if ids[-1] != UNIT_END:
            self._meanings[start:stop] = ids
            return
        used = self._expansions_used
        self._expansions_used += len(ids)
        self._expansions = at_least(self._expansions, self._expansions_used)
        self._expansions[used : self._expansions_used] = ids
        kernels.list_meanings(self._meanings[start:stop], self._expansions, used, self._expansions_used)


def weakly(method: Callable[[Bytes], Ids]) -> Callable[[Bytes], Ids]:
    """Return a function that calls the method, but does not keep its object alive.

    Otherwise that object and its tables would be a cycle, and stay in memory until Python's next full collection.
    """
    reference: Any = weakref.WeakMethod(method)
    return lambda spellings: reference()(spellings)


def _with_room(table: PretokenTable, known: int, more: int, more_bytes: int) -> PretokenTable:
    """Return the table or a larger copy, which can take so many more pre-tokens and have half of its slots empty."""
    spellings = at_least(table.spellings, int(table.starts[known]) + more_bytes + more + SLACK)  # with line feeds
    table = table._replace(spellings=spellings, starts=at_least(table.starts, known + more + 1))
    slots_needed = 2 * (known + more)
    if slots_needed <= len(table.slots):
        return table
    size = max(1 << slots_needed.bit_length(), min(8 * len(table.slots), _QUICK_GROWTH_SLOTS))
    larger = table._replace(slots=np.zeros((size, 2), np.int64))
    kernels.copy_slots(larger, table.slots, np.empty(known, np.int32))
    return larger


def at_least(array: NDArray[Any], size: int) -> NDArray[Any]:
    """Return the array if it has this size, and else a copy with room to spare."""
    if size <= len(array):
        return array
    larger = np.empty(2 * size, array.dtype)
    larger[: len(array)] = array
    return larger
