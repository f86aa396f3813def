"""Finding translations by cross-domain similarity local scaling, CSLS (Conneau et al. 2018).

Some words are hubs: near to everything, and so by the cosine everything's translation. CSLS takes from the cosine of a
rotated source word x and a target word y how near each is to the other language anyway:

    CSLS(x, y) = 2 cos(x, y) - r(x) - r(y),   r = the mean cosine with the 10 nearest words of the other side

We add a term to the paper's. A word seldom translates to a much rarer one, and rare words are many, so

    score(x, y) = CSLS(x, y) - rarity · max(0, ln(rank(y) + 100) - ln(rank(x) + 100))
"""

import math
from collections.abc import Iterator

import numpy as np

from wordvane._util.machine import usable_threads
from wordvane.analysis.alignment.procrustes import CentredSpace, has_direction
from wordvane.embeddings.search import Floats, Index, RowNumbers, top_rows

_NEIGHBOURS = 10
_MAX_NEIGHBOUR_CANDIDATES = 10_000  # the other side's first words, among which the neighbours are sought
_RANK_OFFSET = 100  # added to ranks, as the first few say little of frequency
_MAX_CELLS = 1 << 23  # scores held at a time


class CslsIndex:
    """Target words to search by CSLS.

    Args:
        source: The source model's vectors, the commonest first.
        target: Those of the target model.
        rotation: From the source's space to the target's.
        rarity: The weight of the penalty for rarer translations.
    """

    def __init__(self, source: CentredSpace, target: CentredSpace, rotation: Floats, rarity: float) -> None:
        self._targets = target.vectors
        self._common_targets = Index(self._targets[:_MAX_NEIGHBOUR_CANDIDATES])
        self._target_log_ranks = np.log(np.arange(len(self._targets), dtype=np.float32) + _RANK_OFFSET)
        self._rarity = np.float32(rarity)
        common_sources = Index(source.of(slice(_MAX_NEIGHBOUR_CANDIDATES)) @ rotation)
        self._target_hubness = _hubness(self._targets, common_sources)
        self._target_hubness[~has_direction(self._targets)] = np.inf  # so that such a word is never a translation

    def search(self, queries: Floats, ranks: RowNumbers, k: int) -> Iterator[tuple[RowNumbers, Floats]]:
        """Yield the rows and the scores of each query's k best translations; none for a vector of zeros.

        `queries` are rotated source vectors at length 1, and `ranks` their words' ranks in the source model.
        """
        query_hubness = _hubness(queries, self._common_targets)
        batch_size = max(1, _MAX_CELLS // len(self._targets))
        for start in range(0, len(queries), batch_size):
            batch_cosines = queries[start : start + batch_size] @ self._targets.T
            for i, cosines in enumerate(batch_cosines, start):
                csls = 2 * cosines - self._target_hubness - query_hubness[i]
                query_log_rank = np.float32(math.log(ranks[i] + _RANK_OFFSET))
                scores = csls - self._rarity * np.maximum(0, self._target_log_ranks - query_log_rank)
                rows = top_rows(scores, k) if queries[i].any() else np.zeros(0, np.intp)
                yield rows, scores[rows]


def _hubness(vectors: Floats, other_side: Index) -> Floats:
    """Return r for each vector: its mean cosine with its nearest neighbours on the other side."""
    k = min(_NEIGHBOURS, len(other_side.vectors))
    neighbours = other_side.nearest(vectors, k, threads=usable_threads(None))
    return np.asarray(neighbours.scores.reshape(-1, k).mean(axis=1), np.float32)
