"""The three objectives of word2vec: ways to score how well a hidden vector predicts a target word.

The hidden vector h is one word's input vector in skip-gram, and the mean of several in CBOW. Each objective compares
it with rows u of the output table, by the dot products u·h, which are called scores. They differ in which rows:

    full softmax           every word's                                V rows, for V words
    negative sampling      the target's, and those of k random words   k + 1 rows
    hierarchical softmax   those of the nodes on a path in a tree      about log₂ V rows
"""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wordvane.reference.common import Floats


class Gradients(NamedTuple):
    """The loss of one prediction, and its gradients.

    Attributes:
        loss: How bad the prediction is, in nats.
        hidden: The gradient for the hidden vector, of shape (dim,).
        outputs: The gradient for the output table, in the table's shape. Rows that were not scored have zeros.
    """

    loss: float
    hidden: Floats
    outputs: Floats


class HuffmanCode(NamedTuple):
    """The path from the root of a binary tree down to one word.

    Attributes:
        nodes: The inner nodes on the path. Node n owns row n of the output table, and the root is node 0.
        bits: The branch, 0 or 1, that the path takes at each of those nodes.
    """

    nodes: list[int]
    bits: list[int]


def sigmoid(scores: ArrayLike) -> Floats:
    """Turn each score into a probability of its own: σ(x) = 1 / (1 + e^-x).

    Args:
        scores: A number, or an array of them.

    Returns:
        Numbers between 0 and 1, in the shape of the scores.

    Example:
        >>> wv.reference.sigmoid([-2, 0, 2]).round(2)
        array([0.12, 0.5 , 0.88])
    """
    log_denominators = np.logaddexp(0, -np.asarray(scores, float))  # log(1 + e^-x), which cannot overflow
    probabilities: Floats = np.exp(-log_denominators)
    return probabilities


def softmax(scores: ArrayLike) -> Floats:
    """Turn scores into probabilities that add up to 1: softmax(x)_i = e^x_i / Σ_j e^x_j.

    Args:
        scores: A vector, or a matrix whose rows are each treated alone.

    Returns:
        The probabilities, in the shape of the scores.

    Example:
        >>> wv.reference.softmax([1, 2, 3]).round(2)
        array([0.09, 0.24, 0.67])
    """
    scores = np.asarray(scores, float)
    # Subtracting the top score changes no ratio, and keeps the powers from overflowing.
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    probabilities: Floats = powers / powers.sum(axis=-1, keepdims=True)
    return probabilities


def full_softmax(hidden: Floats, outputs: Floats, target: int) -> Gradients:
    """Return the loss of picking the target out of all words, and its gradients (Mikolov, Chen et al. 2013).

        P(w | h) = e^(u_w·h) / Σ_v e^(u_v·h)
        loss     = -log P(target | h)

    With the error e_w = P(w | h) - 1 for the target, and e_w = P(w | h) for every other word:

        ∂loss/∂h   = Σ_w e_w u_w
        ∂loss/∂u_w = e_w h

    Every prediction reads and changes every row, which is the cost that the other two objectives avoid.

    Args:
        hidden: The vector h that predicts, of shape (dim,).
        outputs: The output table, of shape (words, dim).
        target: The id of the word to predict.

    Returns:
        The loss and its gradients.

    Example:
        >>> untrained = wv.reference.full_softmax(np.ones(2), np.zeros((4, 2)), target=1)
        >>> round(untrained.loss, 3)  # log 4
        1.386
        >>> untrained.outputs[:, 0]
        array([ 0.25, -0.75,  0.25,  0.25])
    """
    probabilities = softmax(outputs @ hidden)  # (words,)
    loss = -np.log(probabilities[target])

    errors = probabilities.copy()
    errors[target] -= 1
    return Gradients(float(loss), hidden=errors @ outputs, outputs=np.outer(errors, hidden))


def logistic_loss(hidden: Floats, outputs: Floats, rows: Sequence[int], labels: Sequence[int]) -> Gradients:
    """Return the loss of answering some yes-or-no questions by logistic regression, and its gradients.

    Each row u answers yes with the probability σ(u·h), and so no with 1 - σ(u·h) = σ(-u·h).

        loss = -Σ_(rows labelled 1) log σ(u·h) - Σ_(rows labelled 0) log σ(-u·h)

    With the error e = σ(u·h) - label for each row:

        ∂loss/∂h = Σ_rows e u
        ∂loss/∂u = e h

    Negative sampling and the hierarchical softmax are both this loss. They only ask different questions.

    Args:
        hidden: The vector h that predicts, of shape (dim,).
        outputs: The output table, of shape (rows, dim).
        rows: The rows that are asked. One that is listed twice counts twice.
        labels: The right answer for each of those rows: 1 for yes and 0 for no.

    Returns:
        The loss and its gradients.

    Example:
        >>> untrained = wv.reference.logistic_loss(np.ones(2), np.zeros((3, 2)), rows=[0, 2], labels=[1, 0])
        >>> untrained.outputs[:, 0]
        array([-0.5,  0. ,  0.5])
    """
    loss = 0.0
    hidden_gradient = np.zeros(hidden.shape)
    output_gradient = np.zeros(outputs.shape)
    for row, label in zip(rows, labels, strict=True):
        score = outputs[row] @ hidden
        if label == 1:
            loss -= float(np.log(sigmoid(score)))
        else:
            loss -= float(np.log(sigmoid(-score)))

        error = sigmoid(score) - label
        hidden_gradient += error * outputs[row]
        output_gradient[row] += error * hidden
    return Gradients(loss, hidden=hidden_gradient, outputs=output_gradient)


def negative_sampling(hidden: Floats, outputs: Floats, target: int, negatives: Sequence[int]) -> Gradients:
    """Return the loss of telling the target from random words, and its gradients (Mikolov, Sutskever et al. 2013).

        loss = -log σ(u_target·h) - Σ_(n in negatives) log σ(-u_n·h)

    The question for each word is "did it really occur here?". `logistic_loss` has the gradients' formulas.

    Args:
        hidden: The vector h that predicts, of shape (dim,).
        outputs: The output table, of shape (words, dim).
        target: The id of the word to predict.
        negatives: The ids of a few words drawn from `noise_probabilities`.

    Returns:
        The loss and its gradients.

    Example:
        >>> untrained = wv.reference.negative_sampling(np.ones(2), np.zeros((4, 2)), target=1, negatives=[0, 3])
        >>> round(untrained.loss, 3)  # 3 log 2
        2.079
        >>> untrained.outputs[:, 0]
        array([ 0.5, -0.5,  0. ,  0.5])
    """
    rows = [target, *negatives]
    labels = [1] + [0] * len(negatives)
    return logistic_loss(hidden, outputs, rows, labels)


def hierarchical_softmax(hidden: Floats, outputs: Floats, target: int, codes: Sequence[HuffmanCode]) -> Gradients:
    """Return the loss of finding the target in a binary tree, and its gradients (Morin and Bengio 2005).

    The words are the tree's leaves. A walk from the root takes branch 1 at node n with the probability σ(u_n·h), and
    branch 0 otherwise. It ends at exactly one word, so the words' probabilities add up to 1 with no sum over them.

        P(target | h) = Π_(n on the target's path) σ(±u_n·h),   with + for branch 1 and - for branch 0
        loss          = -log P(target | h)

    The question at each node is "does the path take branch 1?". `logistic_loss` has the gradients' formulas.

    Args:
        hidden: The vector h that predicts, of shape (dim,).
        outputs: The output table, with a row for each inner node. V words need V - 1 rows.
        target: The id of the word to predict.
        codes: Each word's path, from `huffman_codes`.

    Returns:
        The loss and its gradients.

    Example:
        >>> codes = wv.reference.huffman_codes([5, 2, 1])
        >>> hidden = np.array([0.3, -0.8])
        >>> outputs = np.array([[1.0, 0.5], [-0.2, 0.9]])
        >>> losses = [wv.reference.hierarchical_softmax(hidden, outputs, word, codes).loss for word in range(3)]
        >>> np.exp(np.negative(losses)).round(3)  # the three words' probabilities
        array([0.475, 0.165, 0.36 ])
    """
    code = codes[target]
    return logistic_loss(hidden, outputs, rows=code.nodes, labels=code.bits)


def huffman_codes(counts: Sequence[int]) -> list[HuffmanCode]:
    """Build the binary tree in which a token's expected path is shortest, and return each word's path (Huffman 1952).

    Every word starts as a tree of its own. The two trees with the lowest counts are joined under a new node, again and
    again, until one is left. So common words, which are joined last, lie near the root.

    Args:
        counts: How often each word occurs.

    Returns:
        A path for each word.

    Example:
        >>> for code in wv.reference.huffman_codes([5, 2, 1]):
        ...     print(code)
        HuffmanCode(nodes=[0], bits=[1])
        HuffmanCode(nodes=[0, 1], bits=[0, 1])
        HuffmanCode(nodes=[0, 1], bits=[0, 0])
    """
    codes = [HuffmanCode(nodes=[], bits=[]) for _ in counts]

    # A tree is (its count, a number that breaks ties, its words). Ties go as they do in `wv.train`.
    trees = [(count, -word, [word]) for word, count in enumerate(counts)]
    heapq.heapify(trees)

    for node in reversed(range(len(counts) - 1)):  # the last one made is the root, node 0
        joined_count = 0
        joined_words = []
        for bit in (0, 1):
            count, _, words = heapq.heappop(trees)
            joined_count += count
            joined_words += words
            for word in words:
                codes[word].nodes.insert(0, node)
                codes[word].bits.insert(0, bit)
        heapq.heappush(trees, (joined_count, len(counts) - node, joined_words))
    return codes
