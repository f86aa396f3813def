"""The arrays that a model of prototypes is made of."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats, is_finite
from wordvane.senses.contexts import OFFSETS, Contexts

Longs = NDArray[np.int64]

AFTER_EXAMPLE = b"\xff"  # a byte that UTF-8 never uses


class Inventory(NamedTuple):
    """What a file holds. A word's senses are consecutive rows, and so are the clusters of one that has several."""

    singles: Floats  # (words, dim)
    examined: NDArray[np.uint8]  # (words,)
    sense_bounds: Longs  # (words + 1,)
    vectors: Floats  # (senses, dim)
    uses: Longs  # (senses,)
    cluster_bounds: Longs  # (words + 1,)
    means: NDArray[np.float16]  # (words that have clusters, 3 × context dim)
    centres: NDArray[np.float16]  # (clusters, 3 × context dim)
    cluster_senses: Longs  # (clusters,): from 0 within the word
    cluster_sizes: Longs  # (clusters,)
    example_bounds: Longs  # (senses + 1,)
    examples: NDArray[np.uint8]

    def fits(self, words: int, contexts: Contexts) -> bool:
        (_, dim), (_, width), senses, clusters = (
            self.singles.shape,
            contexts.weighted.shape,
            len(self.uses),
            len(self.centres),
        )
        sense_counts, cluster_counts = np.diff(self.sense_bounds), np.diff(self.cluster_bounds)
        shapes = (
            *((words, dim), (words,), (words + 1,), (senses, dim), (senses,), (words + 1,)),
            *((np.count_nonzero(cluster_counts), 3 * width), (clusters, 3 * width), (clusters,), (clusters,)),
            *((senses + 1,), (self.example_bounds[-1],)),
        )
        return bool(
            shapes == tuple(array.shape for array in self)
            and (len(contexts.weighted), contexts.fillers.shape[::2]) == (words, (len(OFFSETS), width))
            and (self.sense_bounds[0], self.sense_bounds[-1]) == (0, senses)
            and sense_counts.min() >= 1
            and np.all((self.cluster_senses >= 0) & (self.cluster_senses < np.repeat(sense_counts, cluster_counts)))
            and all(map(is_finite, (self.singles, self.vectors, *contexts[:2])))
        )
