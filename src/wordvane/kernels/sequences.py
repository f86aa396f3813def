"""Passes over a corpus's ids: listing the candidates for phrases, and joining phrases."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel
from wordvane.kernels.pretokens import PUNCTUATION

# A word's role in phrases. That of a connector, such as "of", is its number from 1.
OUTSIDE = -1  # it is in no phrase
PLAIN = 0  # it may begin or end one


class Roles(NamedTuple):
    """What may be a phrase. A candidate is a plain word, a run of up to `max_connectors` connectors, and a plain word.

    No punctuation stands within it.

    Its key is one integer, (first * runs + run) * len(of_words) + last. Here `first` and `last` are the two words' ids,
    and `run` is the number whose digits are the connectors' roles.
    """

    of_words: NDArray[np.int32]  # the role of each of the commonest words; the rest are outside
    base: int  # of those digits
    max_connectors: int
    runs: int  # how many values `run` can take


class Phrasebook(NamedTuple):
    """The candidates that were accepted as phrases."""

    keys: NDArray[np.int64]  # rising
    starts: NDArray[np.int64]  # those that begin with word w are keys[starts[w]:starts[w + 1]]
    ids: NDArray[np.int32]  # the id that each becomes
    pairs_first: bool  # a phrase with connectors is not joined if its last word begins a phrase without any


@kernel
def list_candidates(keys: Any, ids: Any, breaks: Any, start: int, stop: int, roles: Roles) -> int:
    """Write the keys of the candidates that begin from `start` up to `stop`, and return how many there are.

    `breaks` has a bit for each of the ids, which is set if punctuation stood before that token.
    """
    count = 0
    for position in range(start, stop):
        key, _ = _candidate_at(ids, breaks, position, roles)
        keys[count] = key
        count += key >= 0
    return count


@kernel
def join_phrases(
    joined: Any, ids: Any, breaks: Any, start: int, stop: int, roles: Roles, book: Phrasebook
) -> tuple[int, int]:
    """Copy ids[start:stop] to `joined` with its phrases joined, greedily from the left.

    PUNCTUATION is written before each token that followed some, so `joined` must have room for twice as many ids.

    Returns the number of ids written, and the position to go on from, since the last phrase may run past `stop`.
    """
    count = 0
    position = start
    while position < stop:
        joined[count] = PUNCTUATION  # it is written over unless it is counted, which saves a branch
        count += _break_at(breaks, position)
        word = ids[position]
        joined[count] = word
        if 0 <= word < len(roles.of_words) and book.starts[word] < book.starts[word + 1]:
            key, last = _candidate_at(ids, breaks, position, roles)
            index = _find_phrase(key, word, book)
            may_give_way = book.pairs_first and last > position + 1
            if index >= 0 and not (may_give_way and _is_pair_at(ids, breaks, last, roles, book)):
                joined[count] = book.ids[index]
                position = last
        count += 1
        position += 1
    return count, position


@inline
def _find_phrase(key: int, first_word: int, book: Phrasebook) -> int:
    """Return the index of the key in the book, or -1. Some phrase there begins with `first_word`."""
    # A binary search among the phrases that begin with this word.
    low = book.starts[first_word]
    size = book.starts[first_word + 1] - low
    while size > 1:
        half = size // 2
        is_in_upper_half = book.keys[low + half] <= key
        low += half * is_in_upper_half
        size -= half
    return low if book.keys[low] == key else -1


@inline
def _is_pair_at(ids: Any, breaks: Any, first: int, roles: Roles, book: Phrasebook) -> bool:
    """Return whether the plain word at this position and the next token are a phrase."""
    word = ids[first]
    key, last = _candidate_at(ids, breaks, first, roles)
    return last == first + 1 and book.starts[word] < book.starts[word + 1] and _find_phrase(key, word, book) >= 0


@inline
def _candidate_at(ids: Any, breaks: Any, first: int, roles: Roles) -> tuple[int, int]:
    """Return the key of the candidate that begins at this position, or -1; and the position of its last word."""
    if _role_at(ids, first, roles) != PLAIN:
        return -1, first
    run = 0
    last = first + 1
    role = _role_at(ids, last, roles)
    punctuation = _break_at(breaks, min(last, len(ids) - 1))
    while role > PLAIN and last - first <= roles.max_connectors:
        run = run * roles.base + role
        last += 1
        role = _role_at(ids, last, roles)
        punctuation |= _break_at(breaks, min(last, len(ids) - 1))
    if role != PLAIN:
        return -1, first
    key = (np.int64(ids[first]) * roles.runs + run) * len(roles.of_words) + ids[last]
    return key | -punctuation, last  # without a branch, as -1 has every bit set


@inline
def _break_at(breaks: Any, position: int) -> Any:
    """Return 1 if punctuation stood before the token at this position, and else 0."""
    return (np.int64(breaks[position >> 3]) >> (position & 7)) & 1


@inline
def _role_at(ids: Any, position: int, roles: Roles) -> Any:
    """Return the role of the token at this position. The end of a unit, or of the ids, is outside."""
    word = ids[position] if position < len(ids) else -1
    return roles.of_words[word] if 0 <= word < len(roles.of_words) else OUTSIDE
