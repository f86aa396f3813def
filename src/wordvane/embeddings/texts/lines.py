"""Sending some lines of a text one way and the others another, and putting their ids back in the order of the lines."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.pretoken_cache import Ids
from wordvane.kernels.pretokens import UNIT_END
from wordvane.text.code_points import to_codes, to_text

IdsOfLines = Callable[[str], Ids]  # it returns the ids and marks of each line, and UNIT_END after them

_LINE_FEED = 10
_FIRST_USUAL_CHINESE = 0x4E00
_LAST_USUAL_CHINESE = 0x9FFF


def ids_with_clauses_apart(text: str, of_clauses: IdsOfLines, of_others: IdsOfLines) -> Ids:
    """Return the ids of lines, of which `of_clauses` gets those with nothing but the usual Chinese characters."""
    codes = to_codes(text)
    is_end = codes == _LINE_FEED
    is_other = ((codes < _FIRST_USUAL_CHINESE) | (codes > _LAST_USUAL_CHINESE)) & ~is_end
    ends = np.flatnonzero(is_end) + 1
    lengths = np.diff(ends, prepend=0)
    is_clause = ~np.logical_or.reduceat(is_other, ends - lengths)
    if is_clause.all() or not is_clause.any():
        return of_clauses(text) if is_clause[0] else of_others(text)
    is_in_clause = is_clause.repeat(lengths)
    clauses = of_clauses(to_text(codes[is_in_clause]))
    others = of_others(to_text(codes[~is_in_clause]))
    return merge_lines(is_clause, clauses, others)


def merge_lines(is_first: NDArray[np.bool_], first: Ids, second: Ids) -> Ids:
    """Return the lines of two arrays of ids as one, given for each of its lines whether it comes from the first."""
    lengths = np.empty(len(is_first), np.intp)
    lengths[is_first] = np.diff(np.flatnonzero(first == UNIT_END), prepend=-1)
    lengths[~is_first] = np.diff(np.flatnonzero(second == UNIT_END), prepend=-1)
    is_from_first = is_first.repeat(lengths)
    merged = np.empty(len(is_from_first), np.int32)
    merged[is_from_first] = first
    merged[~is_from_first] = second
    return merged
