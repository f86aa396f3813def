"""Passes over a corpus's ids: fingerprints of its documents, and the pairs of words that may be phrases."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.sampling import random_bits

OUTSIDE, PLAIN = -1, 0  # roles: in no phrase, or at either end of one. A connector's role is its number, from 1


@kernel
def hash_documents(hashes: Any, ends: Any, ids: Any, last_mark: int, running: Any) -> int:
    """Write the hash, and the place of the end, of each document that ends in `ids`; and give their number.

    An id up to `last_mark` ends one. running[0] carries an unfinished one to the next call, and is 0 between them.
    """
    count, mixed = 0, running[0]
    for position in range(len(ids)):
        if ids[position] >= 0:
            mixed = random_bits(mixed, ids[position] + 1)
        elif ids[position] <= last_mark and mixed:
            hashes[count], ends[count] = mixed, position
            count, mixed = count + 1, np.uint64(0)
    running[0] = mixed
    return count


class Roles(NamedTuple):
    """A candidate is a word, up to `longest` connectors, and a word. Its key is (first * runs + run) * words + last,
    where `run` has the connectors' numbers for digits, in the base `base`."""

    of_words: NDArray[np.int32]  # of the first `words`; the rest are outside
    base: int
    longest: int
    runs: int


@inline
def _role(ids: Any, position: int, roles: Roles) -> Any:
    word = ids[position] if position < len(ids) else -1
    return roles.of_words[word] if 0 <= word < len(roles.of_words) else OUTSIDE


@inline
def _candidate(ids: Any, first: int, roles: Roles) -> tuple[int, int]:
    """The key of the one that starts here, or -1; and the place of its last word."""
    if _role(ids, first, roles) != PLAIN:
        return -1, first
    last, run, role = first + 1, 0, _role(ids, first + 1, roles)
    while role > PLAIN and last - first <= roles.longest:
        last, run = last + 1, run * roles.base + role
        role = _role(ids, last, roles)
    if role != PLAIN:
        return -1, first
    return (np.int64(ids[first]) * roles.runs + run) * len(roles.of_words) + ids[last], last


@kernel
def list_candidates(keys: Any, ids: Any, start: int, stop: int, roles: Roles) -> int:
    """Write the keys of those that start from `start` up to `stop`, and give their number."""
    count = 0
    for position in range(start, stop):
        keys[count] = _candidate(ids, position, roles)[0]
        count += keys[count] >= 0
    return count


class Phrasebook(NamedTuple):
    keys: NDArray[np.int64]  # rising
    starts: NDArray[np.int64]  # those that begin with word w are keys[starts[w]:starts[w + 1]]
    ids: NDArray[np.int32]  # what each becomes


@kernel
def join_phrases(joined: Any, ids: Any, start: int, stop: int, roles: Roles, book: Phrasebook) -> tuple[int, int]:
    """Copy ids[start:stop] with its phrases joined from the left. Gives the ids written, and where to go on from."""
    count, position = 0, start
    while position < stop:
        joined[count] = word = ids[position]
        if 0 <= word < len(roles.of_words) and book.starts[word] < book.starts[word + 1]:
            key, last = _candidate(ids, position, roles)
            low, size = book.starts[word], book.starts[word + 1] - book.starts[word]
            while size > 1:
                half = size // 2
                low, size = low + half * (book.keys[low + half] <= key), size - half
            if book.keys[low] == key:
                joined[count], position = book.ids[low], last
        count, position = count + 1, position + 1
    return count, position
