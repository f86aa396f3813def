"""GloVe (Pennington, Socher and Manning 2014).

GloVe first counts how often each word i occurs near each context word j, as X_ij. It then fits a vector w and a bias b
to each word, and another vector c and bias b' to each word as a context, so that

    w_i·c_j + b_i + b'_j ≈ log X_ij,   wherever X_ij > 0
"""

from typing import NamedTuple

import numpy as np

from wordvane.errors import InputError
from wordvane.reference.common import Floats, Sentences, TrainedVectors
from wordvane.reference.counts import cooccurrence_counts
from wordvane.reference.sampling import count_words


class GloVeGradients(NamedTuple):
    """The loss of one cell of the counts, and its gradients.

    Attributes:
        loss: Half the weighted square of the error.
        word: The gradient for the word's vector.
        context: The gradient for the context's vector.
        bias: The gradient for the word's bias, which is also that for the context's.
    """

    loss: float
    word: Floats
    context: Floats
    bias: float


def glove_weight(count: float, x_max: float = 100, alpha: float = 0.75) -> float:
    """Return how much a cell counts in the loss: f(x) = min(1, x / x_max)^α.

    Rare pairs are noisy, so they weigh little. The cap keeps the commonest pairs from outweighing all the rest.

    Args:
        count: The cell's count x.
        x_max: The count from which the weight is 1.
        alpha: The exponent α.

    Returns:
        A weight from 0 to 1.

    Example:
        >>> [round(wv.reference.glove_weight(count), 2) for count in (1, 10, 100, 1000)]
        [0.03, 0.18, 1.0, 1.0]
    """
    return float(min(1, count / x_max) ** alpha)


def glove_loss(
    word: Floats,
    context: Floats,
    word_bias: float,
    context_bias: float,
    count: float,
    *,
    x_max: float = 100,
    alpha: float = 0.75,
) -> GloVeGradients:
    """Return the weighted least-squares loss of one cell, and its gradients.

        error = w·c + b + b' - log X
        loss  = ½ f(X) error²

        ∂loss/∂w = f(X) error c
        ∂loss/∂c = f(X) error w
        ∂loss/∂b = ∂loss/∂b' = f(X) error

    Args:
        word: The word's vector w.
        context: The context's vector c.
        word_bias: The word's bias b.
        context_bias: The context's bias b'.
        count: The cell's count X, above 0.
        x_max: The cap of the weight f, as in `glove_weight`.
        alpha: The exponent of the weight f.

    Returns:
        The loss and its gradients.

    Example:
        >>> wv.reference.glove_loss(np.array([1.0, 0.0]), np.array([2.0, 1.0]), 0, 0, count=1, x_max=1)
        GloVeGradients(loss=2.0, word=array([4., 2.]), context=array([2., 0.]), bias=2.0)
    """
    weight = glove_weight(count, x_max, alpha)
    error = float(word @ context + word_bias + context_bias - np.log(count))
    return GloVeGradients(
        loss=weight * error**2 / 2,
        word=weight * error * context,
        context=weight * error * word,
        bias=weight * error,
    )


def adagrad_step(parameters: Floats, squares: Floats, gradient: Floats, learning_rate: float) -> None:
    """Take one step of AdaGrad (Duchi, Hazan and Singer 2011). The parameters and their squares change in place.

        G ← G + g²
        θ ← θ - learning_rate g / √G

    Each number has its own G. So those of common words, which get many gradients, soon take short steps, while those
    of rare words keep long ones.

    Args:
        parameters: The numbers θ to move.
        squares: The sum G of each number's squared gradients so far. GloVe starts it at 1, so it is never 0.
        gradient: The gradient g, in the same shape.
        learning_rate: How far to step.

    Example:
        >>> parameters = np.zeros(2)
        >>> squares = np.array([1.0, 99.0])
        >>> wv.reference.adagrad_step(parameters, squares, np.array([1.0, 1.0]), learning_rate=1.0)
        >>> parameters.round(2)
        array([-0.71, -0.1 ])
    """
    squares += gradient**2
    parameters -= learning_rate * gradient / np.sqrt(squares)


def train_glove(
    sentences: Sentences,
    *,
    dim: int = 10,
    window: int = 5,
    x_max: float = 10,
    alpha: float = 0.75,
    epochs: int = 20,
    learning_rate: float = 0.2,
    seed: int = 0,
) -> TrainedVectors:
    """Train GloVe on a toy corpus: count its pairs, then take an `adagrad_step` on `glove_loss` for each cell.

    Args:
        sentences: A list of tokens for each sentence. A window stays within its sentence.
        dim: How many numbers a vector has.
        window: How far apart a pair may be. One at distance d counts 1 / d.
        x_max: The cap of `glove_weight`. The paper's 100 is for billions of tokens.
        alpha: The exponent of `glove_weight`.
        epochs: How many times to go through the cells.
        learning_rate: AdaGrad's learning rate.
        seed: Fixes the random choices.

    Returns:
        The words, the sum w + c of each word's two vectors as in the paper, and each epoch's loss.

    Raises:
        InputError: If a sentence is a string, or no sentence has two words.

    Example:
        >>> sentences = [["cats", "chase", "mice"], ["dogs", "chase", "mice"], ["we", "read", "books"]] * 10
        >>> result = wv.reference.train_glove(sentences, dim=4)
        >>> result.vectors.shape
        (7, 4)
        >>> result.losses[-1] < result.losses[0] / 10
        True
    """
    random = np.random.default_rng(seed)
    words = list(count_words(sentences))
    counts = cooccurrence_counts(sentences, words, window, weights="distance")
    cells = np.argwhere(counts > 0)  # (cells, 2): the row and the column of each
    if len(cells) == 0:
        raise InputError("There is nothing to train on: no sentence has two words.")

    # A row of parameters is a vector, followed by its bias.
    shape = (len(words), dim + 1)
    word_rows = random.uniform(-0.5 / dim, 0.5 / dim, shape)
    context_rows = random.uniform(-0.5 / dim, 0.5 / dim, shape)
    word_squares = np.ones(shape)
    context_squares = np.ones(shape)

    epoch_losses = []
    for _ in range(epochs):
        losses = []
        for i, j in random.permutation(cells):
            gradients = glove_loss(
                word=word_rows[i, :dim],
                context=context_rows[j, :dim],
                word_bias=word_rows[i, dim],
                context_bias=context_rows[j, dim],
                count=counts[i, j],
                x_max=x_max,
                alpha=alpha,
            )
            word_gradient = np.append(gradients.word, gradients.bias)
            context_gradient = np.append(gradients.context, gradients.bias)
            adagrad_step(word_rows[i], word_squares[i], word_gradient, learning_rate)
            adagrad_step(context_rows[j], context_squares[j], context_gradient, learning_rate)
            losses.append(gradients.loss)
        epoch_losses.append(float(np.mean(losses)))
    return TrainedVectors(words, word_rows[:, :dim] + context_rows[:, :dim], epoch_losses)
