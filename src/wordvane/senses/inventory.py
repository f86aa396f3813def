"""The sense inventory: the arrays that a model of prototypes is made of."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats, is_finite
from wordvane.senses.contexts import OFFSETS, Contexts, Longs

_END_OF_EXAMPLE = b"\xff"  # a byte that UTF-8 never uses


def pack_examples(examples: Iterable[str]) -> bytes:
    """Return one sense's examples as `Inventory.examples` holds them."""
    return b"".join(example.encode("utf-8", "replace") + _END_OF_EXAMPLE for example in examples)


class Inventory(NamedTuple):
    """All words' senses. A file stores the arrays under these names.

    A word's senses are consecutive rows: word w has those from `sense_bounds[w]` up to `sense_bounds[w + 1]`. The
    other bounds work alike. Only a word with several senses has clusters.
    """

    singles: Floats  # (words, dim): the words' vectors from before they were split
    examined: NDArray[np.uint8]  # (words,): 1 for a word whose uses were clustered
    sense_bounds: Longs  # (words + 1,)
    vectors: Floats  # (senses, dim)
    uses: Longs  # (senses,): in the whole corpus
    cluster_bounds: Longs  # (words + 1,)
    means: NDArray[np.float16]  # (words that have clusters, context dim): each one's mean context
    centres: NDArray[np.float16]  # (clusters, context dim)
    cluster_senses: Longs  # (clusters,): from 0 within the word
    cluster_sizes: Longs  # (clusters,)
    example_bounds: Longs  # (senses + 1,)
    examples: NDArray[np.uint8]  # from `pack_examples`

    def senses_of_word(self, row: int) -> slice:
        """Return the rows of the senses of the word in that row."""
        return slice(self.sense_bounds[row], self.sense_bounds[row + 1])

    def clusters_of_word(self, row: int) -> slice:
        """Return the rows of the clusters of the word in that row."""
        return slice(self.cluster_bounds[row], self.cluster_bounds[row + 1])

    def examples_of_sense(self, sense_row: int) -> tuple[str, ...]:
        """Return the stored examples of the sense in that row."""
        packed = self.examples[self.example_bounds[sense_row] : self.example_bounds[sense_row + 1]].tobytes()
        return tuple(example.decode("utf-8", "replace") for example in packed.split(_END_OF_EXAMPLE)[:-1])

    def is_consistent(self, words: int, contexts: Contexts) -> bool:
        """Return whether the arrays fit each other, so many words and those contexts. Some misfits raise instead."""
        return self._has_right_shapes(words, contexts) and self._has_valid_values(contexts)

    def _has_right_shapes(self, words: int, contexts: Contexts) -> bool:
        dim = self.singles.shape[1]
        senses = len(self.uses)
        clusters = len(self.centres)
        words_with_clusters = np.count_nonzero(np.diff(self.cluster_bounds))
        expected = {
            "singles": (words, dim),
            "examined": (words,),
            "sense_bounds": (words + 1,),
            "vectors": (senses, dim),
            "uses": (senses,),
            "cluster_bounds": (words + 1,),
            "means": (words_with_clusters, contexts.dim),
            "centres": (clusters, contexts.dim),
            "cluster_senses": (clusters,),
            "cluster_sizes": (clusters,),
            "example_bounds": (senses + 1,),
            "examples": (self.example_bounds[-1],),
        }
        weighted_rows, part_dim = contexts.weighted.shape
        offsets, _, filler_dim = contexts.fillers.shape
        return bool(
            expected == {name: array.shape for name, array in self._asdict().items()}
            and weighted_rows == words
            and offsets == len(OFFSETS)
            and filler_dim == part_dim
        )

    def _has_valid_values(self, contexts: Contexts) -> bool:
        sense_counts = np.diff(self.sense_bounds)
        cluster_counts = np.diff(self.cluster_bounds)
        return bool(
            self.sense_bounds[0] == 0
            and self.sense_bounds[-1] == len(self.uses)
            and sense_counts.min() >= 1
            and np.all(self.cluster_senses >= 0)
            and np.all(self.cluster_senses < np.repeat(sense_counts, cluster_counts))
            and all(map(is_finite, (self.singles, self.vectors, contexts.weighted, contexts.fillers)))
        )
