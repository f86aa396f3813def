"""Two recommenders that need no vectors, to set beside a model's hit rate. Neither sees any sequence's last item.

Both take sequences of items' numbers, of which the last is the one to find.
"""

from itertools import islice, pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from wordvane.recommending.histories import Histories

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# These were the best on Amazon Beauty, without its last items.
_WINDOW = 10  # the furthest that two items may be apart. A pair at distance d counts 1 / √d
_BACKWARD_WEIGHT = 0.4  # of an item that came before, where one that came after has 1
_SOURCE_EXPONENT = 0.25  # a pair's count is divided by its items' counts, to these powers
_TARGET_EXPONENT = 0.1
_DECAY = 0.6  # of an item in the history, beside the one after it
_MAX_AGE = 20  # beyond which an item's weight is under 0.00004

_MAX_NEIGHBOURS = 500  # of an item, so that a popular one does not make every history slow
_BATCH_SIZE = 2_048  # sequences


def count_popular_hits(sequences: Histories, k: int, repeats: bool) -> int:
    """Count the sequences whose last item is among the k that are commonest before the last items."""
    earlier = sequences.without_last()
    commonest_first = _commonest_first(earlier).tolist()
    rows = earlier.rows.tolist()
    hits = 0
    for (start, stop), last in zip(pairwise(earlier.starts.tolist()), sequences.last_rows.tolist(), strict=True):
        excluded = set() if repeats else set(rows[start:stop])
        hits += last in islice((item for item in commonest_first if item not in excluded), k)
    return hits


def _commonest_first(histories: Histories) -> NDArray[np.intp]:
    """Return the items that occur, by descending count; and ties in order of first appearance."""
    items, first_places, counts = np.unique(histories.rows, return_index=True, return_counts=True)
    return items[np.lexsort((first_places, -counts))]


def count_cooccurring_hits(sequences: Histories, k: int, repeats: bool) -> int:
    """Count the sequences whose last item is among the k that occur most with their earlier ones.

    This is item-based nearest neighbours (Deshpande and Karypis 2004), with weights for order, distance and recency.
    Popularity breaks ties, and fills a list that would be short.
    """
    items = int(sequences.rows.max()) + 1
    earlier = sequences.without_last()
    commonest_first = _commonest_first(earlier)
    places = np.full(items, items)  # each item's place by popularity; one that never occurred has none
    places[commonest_first] = np.arange(len(commonest_first))

    neighbours = _neighbours(earlier, items)
    ages = np.repeat(earlier.starts[1:] - 1, earlier.lengths) - np.arange(len(earlier.rows))
    is_recent = ages <= _MAX_AGE
    queries = _as_matrix(earlier.only(is_recent), _DECAY ** ages[is_recent], items)
    ruled_out = _as_matrix(earlier, np.full(len(earlier.rows), 0.0 if repeats else -np.inf), items)
    ruled_out.eliminate_zeros()

    last_items = sequences.last_rows
    hits = 0
    for start in range(0, len(last_items), _BATCH_SIZE):
        batch = slice(start, start + _BATCH_SIZE)
        scores = queries[batch] @ neighbours + ruled_out[batch]
        ranks = _ranks(scores, last_items[batch], places)
        hits += int(np.count_nonzero(ranks < k))
    return hits


def _as_matrix(histories: Histories, values: NDArray[np.float64], items: int) -> "csr_array":
    """Return (histories, items), with the sum of the values of each item's occurrences."""
    from scipy.sparse import csr_array

    shape = (len(histories.lengths), items)
    matrix = csr_array((values, histories.rows, histories.starts), shape=shape, copy=True)
    matrix.sum_duplicates()
    return matrix


def _neighbours(histories: Histories, items: int) -> "csr_array":
    """Return (items, items): how strongly each item speaks for each other."""
    from scipy.sparse import csr_array

    rows = histories.rows
    owners = np.repeat(np.arange(len(histories.lengths)), histories.lengths)
    following = csr_array((items, items))
    for distance in range(1, _WINDOW + 1):
        firsts = np.flatnonzero(owners[:-distance] == owners[distance:])
        weights = np.full(len(firsts), distance**-0.5)
        at_distance = csr_array((weights, (rows[firsts], rows[firsts + distance])), shape=(items, items))
        following = following + at_distance

    pairs = csr_array(following + _BACKWARD_WEIGHT * following.T)
    counts = np.bincount(rows, minlength=items)
    pairs.data /= np.repeat(counts, np.diff(pairs.indptr)) ** _SOURCE_EXPONENT
    pairs.data /= counts[pairs.indices] ** _TARGET_EXPONENT
    for item in np.flatnonzero(np.diff(pairs.indptr) > _MAX_NEIGHBOURS):
        strengths = pairs.data[pairs.indptr[item] : pairs.indptr[item + 1]]
        strengths[np.argsort(-strengths, kind="stable")[_MAX_NEIGHBOURS:]] = 0
    pairs.eliminate_zeros()
    return pairs


def _ranks(scores: "csr_array", wanted: NDArray[np.intp], places: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return for each row of scores how many items come before the wanted one; infinity if it is never recommended.

    A score is positive, or -inf for an item that is ruled out, or absent. `places` orders items of equal scores.
    """
    sequences = len(wanted)
    owners = np.repeat(np.arange(sequences), np.diff(scores.indptr))
    is_wanted = scores.indices == wanted[owners]
    wanted_scores = np.bincount(owners[is_wanted], scores.data[is_wanted], sequences)
    is_commoner = places[scores.indices] < places[wanted][owners]
    to_beat = wanted_scores[owners]
    is_ahead = (scores.data > to_beat) | ((scores.data == to_beat) & is_commoner)
    ranks = np.bincount(owners, is_ahead, sequences).astype(float)

    # An item without a score also comes after all the commoner items that have none.
    commoner_without_score = places[wanted] - np.bincount(owners, is_commoner, sequences)
    ranks += np.where(wanted_scores == 0, commoner_without_score, 0)
    ranks[(wanted_scores < 0) | (places[wanted] == len(places))] = np.inf
    return ranks
