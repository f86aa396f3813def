"""The tree of the hierarchical softmax (Morin and Bengio 2005), built by Huffman's method (Mikolov et al. 2013).

For V words, the tree has V - 1 inner nodes, numbered from the root by falling weight; node n owns output row n.
From a node with the output vector u, turn 1 is taken with probability σ(u·v), and turn 0 otherwise.

The tree is stored as `links`: first for each inner node and then for each word, 2 * parent + turn; and -1 for the root.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Links = NDArray[np.int64]

_ROOT = -1  # the root's link, as it has no parent


def build_tree(counts: NDArray[np.int64]) -> Links:
    """Return the links of Huffman's tree for counts in falling order. It gives common words short paths.

    Each inner node, from the last to the root, joins the two lightest words or nodes that have no parent yet. Words and
    nodes are both in order of weight, so only the lightest of each need be compared.
    """
    inner_nodes = len(counts) - 1
    weights = [0] * inner_nodes + counts.tolist()  # in the order of the links
    links = [_ROOT] * len(weights)
    lightest_word = len(weights) - 1
    lightest_node = inner_nodes - 1
    for parent in reversed(range(inner_nodes)):
        for turn in (0, 1):
            has_word = lightest_word >= inner_nodes
            has_node = lightest_node > parent
            if has_word and (not has_node or weights[lightest_word] <= weights[lightest_node]):
                child = lightest_word
                lightest_word -= 1
            else:
                child = lightest_node
                lightest_node -= 1
            links[child] = 2 * parent + turn
            weights[parent] += weights[child]
    return np.array(links, np.int64)


def is_tree(links: Links, words: int) -> bool:
    """Return whether these are the links of a tree of so many words, in which climbing always ends at the root."""
    if links.shape != (2 * words - 1,) or links.dtype != np.int64 or links[0] != _ROOT:
        return False
    children = np.arange(1, len(links))
    parents = links[1:] // 2
    return bool(np.all((parents >= 0) & (parents < children) & (parents < words - 1)))


def climb(links: Links) -> Iterator[tuple[NDArray[np.intp], Links, Links]]:
    """Climb from all words to the root together.

    Each step yields the words that are not at the root yet, the node that each reaches, and the turn that leads back.
    """
    inner_nodes = len(links) // 2
    words = np.arange(inner_nodes + 1)
    next_links = links[inner_nodes:]
    while len(words):
        nodes, turns = np.divmod(next_links, 2)
        yield words, nodes, turns
        next_links = links[nodes]
        is_climbing = next_links >= 0
        words = words[is_climbing]
        next_links = next_links[is_climbing]
