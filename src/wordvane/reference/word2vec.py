"""Skip-gram and CBOW (Mikolov, Chen et al. 2013).

Both slide a window over the text, and learn vectors by predicting the words in it. Skip-gram predicts each context
word from the centre word, and CBOW predicts the centre word from all context words together.

There are two tables. The input table has the vectors v that predict, and is the result. The output table has the
vectors u that the objective scores them against.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Literal

import numpy as np

from wordvane.errors import InputError, SettingsError
from wordvane.reference.common import Floats, Sentences, TrainedVectors
from wordvane.reference.objectives import (
    Gradients,
    full_softmax,
    hierarchical_softmax,
    huffman_codes,
    negative_sampling,
)
from wordvane.reference.sampling import count_words, keep_probabilities, noise_probabilities

Objective = Callable[[Floats, Floats, int], Gradients]  # takes the hidden vector, the output table and the target
Loss = Literal["negative", "hierarchical", "softmax"]


def skipgram_step(
    inputs: Floats, outputs: Floats, centre: int, context: Sequence[int], objective: Objective, learning_rate: float
) -> list[float]:
    """Train one window by skip-gram: a step of gradient descent for each context word. The tables change in place.

        h        = v_centre
        v_centre ← v_centre - learning_rate ∂loss/∂h
        U        ← U        - learning_rate ∂loss/∂U

    Args:
        inputs: The input table, with a row v for each word.
        outputs: The output table U.
        centre: The id of the word that predicts.
        context: The ids of the words around it, which it predicts in turn.
        objective: A function like `full_softmax`, from (hidden, outputs, target) to the loss and its gradients.
        learning_rate: How far to step.

    Returns:
        The loss of each prediction, before its step.

    Example:
        >>> from functools import partial
        >>> inputs = np.eye(3)
        >>> outputs = np.zeros((3, 3))
        >>> objective = partial(wv.reference.negative_sampling, negatives=[2])
        >>> for _ in range(3):
        ...     print(np.round(wv.reference.skipgram_step(inputs, outputs, 0, [1], objective, learning_rate=1.0), 2))
        [1.39]
        [0.95]
        [0.52]
    """
    losses = []
    for target in context:
        gradients = objective(inputs[centre], outputs, target)
        inputs[centre] -= learning_rate * gradients.hidden
        outputs -= learning_rate * gradients.outputs
        losses.append(gradients.loss)
    return losses


def cbow_step(
    inputs: Floats,
    outputs: Floats,
    centre: int,
    context: Sequence[int],
    objective: Objective,
    learning_rate: float,
    *,
    divide: bool = True,
) -> list[float]:
    """Train one window by CBOW: one step of gradient descent for the whole context. The tables change in place.

        h   = (1 / n) Σ_c v_c,   over the n context words c
        v_c ← v_c - learning_rate (1 / n) ∂loss/∂h
        U   ← U   - learning_rate ∂loss/∂U

    Args:
        inputs: The input table, with a row v for each word.
        outputs: The output table U.
        centre: The id of the word to predict.
        context: The ids of the words around it, at least one.
        objective: A function like `full_softmax`, from (hidden, outputs, target) to the loss and its gradients.
        learning_rate: How far to step.
        divide: Whether the step of v_c has the factor 1 / n, as the true gradient does. word2vec.c, gensim, fastText
            and `wv.train` all leave it out, so their input vectors learn n times as fast.

    Returns:
        A list of the one prediction's loss, before its step.

    Example:
        >>> inputs = np.eye(3)
        >>> outputs = np.zeros((3, 3))
        >>> for _ in range(3):
        ...     print(np.round(wv.reference.cbow_step(inputs, outputs, 1, [0, 2], wv.reference.full_softmax, 1.0), 2))
        [1.1]
        [0.79]
        [0.49]
    """
    hidden = inputs[list(context)].mean(axis=0)
    gradients = objective(hidden, outputs, centre)

    input_gradient = gradients.hidden
    if divide:
        input_gradient = input_gradient / len(context)
    for word in context:
        inputs[word] -= learning_rate * input_gradient
    outputs -= learning_rate * gradients.outputs
    return [gradients.loss]


def train_skipgram(
    sentences: Sentences,
    *,
    dim: int = 10,
    window: int = 2,
    loss: Loss = "negative",
    negatives: int = 5,
    sample: float = 0,
    epochs: int = 5,
    learning_rate: float = 0.05,
    seed: int = 0,
) -> TrainedVectors:
    """Train skip-gram on a toy corpus, by `skipgram_step`. It gets through a few thousand tokens a second.

    Args:
        sentences: A list of tokens for each sentence. A window stays within its sentence.
        dim: How many numbers a vector has.
        window: The farthest that a context word may be from the centre.
        loss: The objective: "negative" sampling, the "hierarchical" softmax, or the full "softmax".
        negatives: How many negatives each prediction draws, in negative sampling.
        sample: The threshold of `keep_probabilities`. With 0 there is no subsampling.
        epochs: How many times to go through the corpus.
        learning_rate: The learning rate at the start. It falls evenly towards 0.
        seed: Fixes the random choices.

    Returns:
        The words, their input vectors, and each epoch's loss.

    Raises:
        InputError: If a sentence is a string, or an epoch finds no two words together.
        SettingsError: If `loss` is none of the three.

    Example:
        >>> sentences = [["cats", "chase", "mice"], ["dogs", "chase", "mice"], ["we", "read", "books"]] * 10
        >>> result = wv.reference.train_skipgram(sentences, window=1, learning_rate=0.2)
        >>> result.losses[-1] < result.losses[0]
        True
        >>> wv.Embeddings(result.words, result.vectors).most_similar("we", k=1)[0][0]
        'books'
    """
    return _train(
        skipgram_step,
        sentences,
        dim=dim,
        window=window,
        loss=loss,
        negatives=negatives,
        sample=sample,
        epochs=epochs,
        learning_rate=learning_rate,
        seed=seed,
    )


def train_cbow(
    sentences: Sentences,
    *,
    dim: int = 10,
    window: int = 2,
    loss: Loss = "negative",
    negatives: int = 5,
    sample: float = 0,
    epochs: int = 5,
    learning_rate: float = 0.05,
    seed: int = 0,
) -> TrainedVectors:
    """Train CBOW on a toy corpus, by `cbow_step`. As in word2vec.c, the context words' gradient is not divided.

    Args:
        sentences: A list of tokens for each sentence. A window stays within its sentence.
        dim: How many numbers a vector has.
        window: The farthest that a context word may be from the centre.
        loss: The objective: "negative" sampling, the "hierarchical" softmax, or the full "softmax".
        negatives: How many negatives each prediction draws, in negative sampling.
        sample: The threshold of `keep_probabilities`. With 0 there is no subsampling.
        epochs: How many times to go through the corpus.
        learning_rate: The learning rate at the start. It falls evenly towards 0.
        seed: Fixes the random choices.

    Returns:
        The words, their input vectors, and each epoch's loss.

    Raises:
        InputError: If a sentence is a string, or an epoch finds no two words together.
        SettingsError: If `loss` is none of the three.

    Example:
        >>> sentences = [["cats", "chase", "mice"], ["dogs", "chase", "mice"], ["we", "read", "books"]] * 10
        >>> result = wv.reference.train_cbow(sentences, window=1, loss="hierarchical", learning_rate=0.2)
        >>> wv.Embeddings(result.words, result.vectors).most_similar("we", k=1)[0][0]
        'books'
    """
    return _train(
        partial(cbow_step, divide=False),
        sentences,
        dim=dim,
        window=window,
        loss=loss,
        negatives=negatives,
        sample=sample,
        epochs=epochs,
        learning_rate=learning_rate,
        seed=seed,
    )


def _train(
    step: Callable[[Floats, Floats, int, Sequence[int], Objective, float], list[float]],
    sentences: Sentences,
    *,
    dim: int,
    window: int,
    loss: Loss,
    negatives: int,
    sample: float,
    epochs: int,
    learning_rate: float,
    seed: int,
) -> TrainedVectors:
    """Run word2vec's training loop, which takes `step` on every window of the corpus in each epoch."""
    random = np.random.default_rng(seed)
    vocabulary = count_words(sentences)
    id_of = {word: row for row, word in enumerate(vocabulary)}
    counts = list(vocabulary.values())
    keep = keep_probabilities(counts, sample)
    objective = _make_objective(loss, counts, negatives, random)

    # One table must start at random: if both were zeros, so would every gradient be.
    inputs = random.uniform(-0.5 / dim, 0.5 / dim, (len(vocabulary), dim))
    outputs = np.zeros((len(vocabulary), dim))

    epoch_losses = []
    for epoch in range(epochs):
        losses = []
        for number, sentence in enumerate(sentences):
            progress = (epoch + number / len(sentences)) / epochs  # from 0 to 1
            ids = [id_of[token] for token in sentence]
            # Subsampling comes first, so a window reaches across the words that it drops.
            kept_ids = [word for word in ids if random.random() < keep[word]]
            for centre, context in _windows(kept_ids, window, random):
                losses += step(inputs, outputs, centre, context, objective, learning_rate * (1 - progress))
        if not losses:
            raise InputError("There is nothing to train on: no sentence has two words left after subsampling.")
        epoch_losses.append(float(np.mean(losses)))
    return TrainedVectors(list(vocabulary), inputs, epoch_losses)


def _windows(ids: list[int], window: int, random: np.random.Generator) -> Iterator[tuple[int, list[int]]]:
    """Yield each word of a sentence with the words around it, if there are any.

    Each window's radius is drawn from 1 to `window`, so near words count more often than far ones.
    """
    for position, centre in enumerate(ids):
        radius = int(random.integers(1, window, endpoint=True))
        before = ids[max(0, position - radius) : position]
        after = ids[position + 1 : position + 1 + radius]
        if before or after:
            yield centre, before + after


def _make_objective(loss: Loss, counts: list[int], negatives: int, random: np.random.Generator) -> Objective:
    """Return the objective that `loss` names, with its tree or its source of negatives."""
    if loss == "softmax":
        return full_softmax

    if loss == "hierarchical":
        return partial(hierarchical_softmax, codes=huffman_codes(counts))

    if loss == "negative":
        noise = noise_probabilities(counts)

        def with_fresh_negatives(hidden: Floats, outputs: Floats, target: int) -> Gradients:
            drawn = random.choice(len(noise), size=negatives, p=noise)
            return negative_sampling(hidden, outputs, target, drawn.tolist())

        return with_fresh_negatives

    raise SettingsError(f"`loss` must be 'negative', 'hierarchical' or 'softmax', not {loss!r}.")
