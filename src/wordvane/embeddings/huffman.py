"""The tree of the hierarchical softmax.

Of V words, the tree has V - 1 inner nodes, numbered from the root by falling weight; node n owns output row n.
It is stored as `links`: first for each inner node and then for each word, 2 * parent + turn, and -1 for the root.
From a node, turn 1 is taken with probability σ(u·v).
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Links = NDArray[np.int64]


def build_tree(counts: NDArray[np.int64]) -> Links:
    """Huffman's tree for counts in falling order, which gives common words short paths."""
    inner = len(counts) - 1
    weights, links = [0] * inner + counts.tolist(), [-1] * (2 * inner + 1)
    leaf, joined = 2 * inner, inner - 1  # the lightest word, and inner node, without a parent
    for node in reversed(range(inner)):
        for turn in (0, 1):
            if leaf >= inner and (joined <= node or weights[leaf] <= weights[joined]):
                child, leaf = leaf, leaf - 1
            else:
                child, joined = joined, joined - 1
            links[child] = 2 * node + turn
            weights[node] += weights[child]
    return np.array(links, np.int64)


def is_tree(links: Links, words: int) -> bool:
    """Whether climbing from any word ends at the root."""
    if links.shape != (2 * words - 1,) or links.dtype != np.int64 or links[0] != -1:
        return False
    return bool(np.all((links[1:] >= 0) & (links[1:] // 2 < np.minimum(np.arange(1, len(links)), words - 1))))


def climb(links: Links) -> Iterator[tuple[NDArray[np.intp], Links, Links]]:
    """For each step up from the words: the words not yet at the root, the nodes they reach, and those nodes' turns."""
    words, reached = np.arange(len(links) // 2 + 1), links[len(links) // 2 :]
    while len(words):
        yield words, reached // 2, reached % 2
        reached = links[reached // 2]
        words, reached = words[reached >= 0], reached[reached >= 0]
