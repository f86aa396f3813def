"""Calibrating an update, so that its words are predicted, and found as neighbours, about as often as after retraining.

Training on the new text alone leaves two biases that training on both texts would not.

Predictions. Negative sampling learns u·v = log P(new word | w) - log(k P(noise)) from the uses of w that it sees.
It does not see the old uses of w, none of which had the new word. So the score is too high by
log(all uses of w / uses of w in the new text), and for a word that the new text lacks nothing holds it down. A known
word that is commoner in the new text than in the old is raised in the same way.

Neighbours. Words that are trained together move towards each other. A new word meets finished vectors that hardly
move, and fits the noise of its few contexts, so it is usually in fewer lists of neighbours than a known word is.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wordvane._util.thread_limits import thread_limit
from wordvane.embeddings.sampling import noise_probabilities
from wordvane.embeddings.search import Floats, RowNumbers, normalized
from wordvane.embeddings.tables import Tables
from wordvane.training.updating.context_weights import context_weights
from wordvane.training.updating.new_text import NewText
from wordvane.training.updating.top_ten import TopTen, mean_at_similar_counts

_RIDGE = 0.1  # of the inputs' mean second moment. It keeps a correction out of directions that they hardly use
_MAX_PEERS = 100_000  # of the model's first words, which the new ones are measured against
_MAX_REGRESSION_ROWS = 20_000  # input vectors in a regression
_MAX_SCALE = 1.5  # the factor by which new output vectors may be lengthened
_SHIFT_LIMITS = (-8.0, 2.0)  # the range of what is added to the new words' scores
_BLEND_LIMITS = (0.0, 0.8)  # the range of the contexts' share in a new word's rows
_MAX_GROUPS = 4  # of new words by their counts, each with a share of its own
_MIN_GROUP_SIZE = 100  # words
_IMPOSSIBLE_SCORE = -1e4  # the score of a word that cannot be predicted


def restore_mean_scores(tables: Tables, old: Tables, counts: NDArray[np.int64], moved: RowNumbers) -> Tables:
    """Return an updated model's tables, in which each known word that moved has its old mean score over all inputs.

    Their output vectors still turn towards the words that they were seen with. How common they have become is left
    to their counts.

    Args:
        tables: Those after the update.
        old: Those before it.
        counts: The words' counts in the old and the new text together.
        moved: The rows of the known words that were trained.
    """
    old_outputs = old.word_outputs()
    moved = moved[old_outputs[moved].any(axis=1)]
    inputs = tables.inputs[:_MAX_PEERS]
    weights = np.sqrt(counts[:_MAX_PEERS])
    outputs = tables.word_outputs().copy()
    with thread_limit(1):  # BLAS's sums can depend on its threads
        mean_input = (weights / weights.sum()).astype(np.float32) @ inputs
        bias = _fit_output_vector(np.ones(len(inputs)), inputs, counts[:_MAX_PEERS])  # adds about 1 to each score
        drifts = (outputs[moved] - old_outputs[moved]) @ mean_input
    outputs[moved] -= drifts[:, None] * bias
    return replace(tables, outputs=outputs)


def calibrate_new_words(
    tables: Tables, counts: NDArray[np.int64] | None, text: NewText, *, noise_exponent: float | None, threads: int
) -> Tables:
    """Return an updated model's tables, with the new words' rows calibrated. The known words' rows stay as they are.

    Args:
        tables: Those after the update, with the new words' rows last, and any origin for centring fixed.
        counts: The words' counts in the old and the new text together, if the model has counts.
        text: The new text.
        noise_exponent: That of the model's noise distribution, if it has output vectors.
        threads: How many to use, which changes no result.
    """
    added = len(text.corpus.words) - len(text.known_rows)
    first_new = len(tables.inputs) - added

    # All the steps work on a subset of the rows: first `known` rows, of the text's known words and of the commonest
    # words, and then the new words' rows.
    peers = np.union1d(text.known_rows, np.arange(min(first_new, _MAX_PEERS)))
    known = len(peers)
    rows = np.concatenate([peers, first_new + np.arange(added)])
    subset_outputs = None if tables.outputs is None else tables.outputs[rows]
    subset = replace(tables, inputs=tables.inputs[rows], outputs=subset_outputs)
    text = text._replace(known_rows=np.searchsorted(peers, text.known_rows))
    if counts is not None:
        counts = np.maximum(1, counts[rows])

    with thread_limit(1):  # BLAS's sums can depend on its threads
        if noise_exponent is None or counts is None:  # such a model predicts nothing
            subset = _blend_with_contexts(subset, known, counts, text, threads=threads)
        else:
            subset = _scale_scores(subset, known, counts)
            subset = _discount_new_text(subset, known, counts, text)
            subset = _blend_with_contexts(subset, known, counts, text, threads=threads)
            subset = _shift_scores(subset, known, counts, noise_exponent, threads=threads)

    inputs = np.concatenate([tables.inputs[:first_new], subset.inputs[known:]])
    if tables.outputs is None:
        return replace(tables, inputs=inputs)
    outputs = np.concatenate([tables.outputs[:first_new], subset.word_outputs()[known:]])
    return replace(tables, inputs=inputs, outputs=outputs)


def _rows_of(text: NewText, known: int, words: int) -> NDArray[np.int64]:
    """The rows of all the text's words, in tables of `words` rows of which the first `known` are known words'."""
    return np.concatenate([text.known_rows, np.arange(known, words)])


def _even_sample(rows: int) -> slice:
    """A slice that takes few enough of so many rows to fit a regression or a covariance quickly."""
    return slice(None, None, math.ceil(rows / _MAX_REGRESSION_ROWS))


def _fit_output_vector(scores: NDArray[np.float64], inputs: Floats, counts: NDArray[np.int64]) -> Floats:
    """The output vector whose products with the inputs come nearest to `scores`, by ridge regression.

    Word2vec has no bias terms, so this is how a word's scores are raised or lowered. A word weighs √count, which is
    about as often as it survives subsampling.
    """
    rows = _even_sample(len(inputs))
    features = inputs[rows].astype(float)
    weighted = features.T * np.sqrt(counts[rows])
    moments = weighted @ features
    penalty = _RIDGE * np.trace(moments) / len(moments) + 1e-12
    return np.linalg.solve(moments + penalty * np.eye(len(moments)), weighted @ scores[rows]).astype(np.float32)


def _add_to_new_outputs(tables: Tables, known: int, change: Floats) -> Tables:
    """The tables with `change`, one vector or a row for each new word, added to the new words' output vectors.

    Where queries use the mean or the sum of a word's two vectors, its input vector gives up as much. Otherwise all
    the new words would gain one direction in common, and become each other's neighbours.
    """
    inputs = tables.inputs.copy()
    outputs = tables.word_outputs().copy()
    change = change * outputs[known:].any(axis=1, keepdims=True)  # a row of zeros stays
    outputs[known:] += change
    if tables.use in ("mean", "sum"):
        inputs[known:] -= change * inputs[known:].any(axis=1, keepdims=True)
    return replace(tables, inputs=inputs, outputs=outputs)


def _scale_scores(tables: Tables, known: int, counts: NDArray[np.int64]) -> Tables:
    """Lengthen the new words' output vectors, if their scores vary less over the inputs than known words' do.

    The missing negative examples would have lowered a new word's scores away from its contexts, and not at them.
    """
    outputs = tables.word_outputs()
    sample = tables.inputs[_even_sample(len(outputs))]
    covariance = np.atleast_2d(np.cov(sample, rowvar=False, bias=True))
    variances = np.einsum("wd,wd->w", outputs @ covariance.astype(np.float32), outputs)
    spreads = np.sqrt(np.maximum(0, variances))
    usual_spreads = mean_at_similar_counts(spreads[:known], counts[:known], counts[known:])
    scale = np.clip(usual_spreads.sum() / max(1e-9, spreads[known:].sum()), 1, _MAX_SCALE)
    return _add_to_new_outputs(tables, known, np.float32(scale - 1) * outputs[known:])


def _discount_new_text(tables: Tables, known: int, counts: NDArray[np.int64], text: NewText) -> Tables:
    """Lower the new words' scores with each word w by log(all uses of w / its uses in the new text), up to a constant.

    The ratio is taken against the uses that w would have if the new text were like the rest. One is added to both, so
    that a text too short to tell anything changes nothing.
    """
    uses = np.zeros(len(counts))
    uses[_rows_of(text, known, len(counts))] = text.corpus.counts
    expected_uses = counts * (uses.sum() / counts.sum())
    log_ratios = np.log((uses + 1) / (expected_uses + 1))
    return _add_to_new_outputs(tables, known, _fit_output_vector(log_ratios, tables.inputs, counts))


def _shift_scores(
    tables: Tables, known: int, counts: NDArray[np.int64], noise_exponent: float, *, threads: int
) -> Tables:
    """Shift all the new words' scores alike, until they are predicted as often as known words of similar counts are."""
    inputs = tables.inputs
    outputs = tables.word_outputs()
    # A prediction's score is u·v + log P(noise). One more column makes that a dot product.
    log_noise = np.log(noise_probabilities(counts, noise_exponent))
    priors = np.where(outputs.any(axis=1), log_noise, _IMPOSSIBLE_SCORE)
    candidates = np.column_stack([outputs, priors.astype(np.float32)])
    queries = np.column_stack([inputs, inputs.any(axis=1).astype(np.float32)])
    bias = _fit_output_vector(np.ones(len(inputs)), inputs, counts)  # adds about 1 to each score

    lists = TopTen(queries, candidates, counts, known=known, threads=threads)
    rows = known + np.flatnonzero(outputs[known:].any(axis=1))
    padded_bias = np.pad(bias, (0, 1))
    shift = lists.solve(rows, lambda x: candidates[rows] + np.float32(x) * padded_bias, _SHIFT_LIMITS)
    return _add_to_new_outputs(tables, known, np.float32(shift) * bias)


def _blend_with_contexts(
    tables: Tables, known: int, counts: NDArray[np.int64] | None, text: NewText, *, threads: int
) -> Tables:
    """Move each new word towards the words around its uses, until new words are neighbours as often as known ones.

    Words of similar counts move by the same share of the way. None moves away, which would cost accuracy.
    """
    vectors = tables.vectors(None)
    text_vectors = vectors[_rows_of(text, known, len(vectors))]
    weights = context_weights(text.corpus, text_vectors, text.smoothed_counts, len(text.known_rows))
    has_contexts = weights.sum(axis=1) > 0

    def way_to_contexts(table: Floats) -> Floats:
        """The difference from each new word's row to the mean of its contexts' rows. A row of zeros gets none."""
        may_move = has_contexts & table[known:].any(axis=1)
        return np.asarray((weights @ table[text.known_rows] - table[known:]) * may_move[:, None])

    way = way_to_contexts(vectors)

    def directions_at(rows: RowNumbers, share: float) -> Floats:
        return normalized(vectors[rows] + np.float32(share) * way[rows - known])

    if counts is None:
        counts = np.ones(len(vectors), np.int64)
    directions = normalized(vectors)
    lists = TopTen(directions, directions, counts, known=known, threads=threads)
    new_rows = known + np.flatnonzero(vectors[known:].any(axis=1))  # commonest first
    groups = int(np.clip(len(new_rows) // _MIN_GROUP_SIZE, 1, _MAX_GROUPS))
    shares = np.zeros((len(way), 1), np.float32)
    for rows in np.array_split(new_rows, groups):
        shares[rows - known] = lists.solve(rows, partial(directions_at, rows), _BLEND_LIMITS)

    def blend(table: Floats) -> Floats:
        return np.concatenate([table[:known], table[known:] + shares * way_to_contexts(table)])

    outputs = None if tables.outputs is None else blend(tables.outputs)
    return replace(tables, inputs=blend(tables.inputs), outputs=outputs)
