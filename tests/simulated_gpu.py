"""A GPU simulated on the processor: the functions of `wordvane.kernels.gpu.launch`, as plain loops.

The kernels are tested against these, and these against `wordvane.reference`. Numba compiles the loops, so that they can
train a real corpus at the real batch size. In them, a `ParamState` or the like holds NumPy's views of its tensors.
"""

import math
import sys

import numpy as np
import torch
from numba import njit

from wordvane.kernels.gpu import shapes
from wordvane.kernels.gpu.shapes import (
    BIAS_CHANGE,
    BIAS_CURVATURE,
    BIAS_SQUARES,
    CURVATURE,
    SQUARED_TERMS,
    TILE,
    VECTOR_SQUARES,
)
from wordvane.training.engines.cuda.device import Device

compiled = njit(fastmath=True, error_model="numpy", forceinline=True)


def make_device(free_bytes=math.inf):
    """A `Device` whose kernels are this module's functions."""
    return Device(torch.device("cpu"), sys.modules[__name__], free_bytes)


def _views(group):
    """The same named tuple, with NumPy's view in place of each tensor."""
    return type(group)(*(field.numpy() if isinstance(field, torch.Tensor) else field for field in group))


@compiled
def _dot(a, b):
    total = np.float32(0)
    for d in range(len(a)):
        total += a[d] * b[d]
    return total


@compiled
def _add(row, times, other):
    """row += times * other."""
    for d in range(len(row)):
        row[d] += np.float32(times) * other[d]


@compiled
def _squared_lengths(rows):
    totals = np.zeros(len(rows), np.float32)
    for i in range(len(rows)):
        totals[i] = _dot(rows[i], rows[i])
    return totals


@compiled
def _add_changes(params, rows, changes, curvatures):
    """Add one term to the change of each of those rows, and count it in their step statistics."""
    squared_terms = _squared_lengths(changes)
    for i, row in enumerate(rows):
        _add(params.changes[row], 1, changes[i])
        params.step_stats[row, CURVATURE] += curvatures[i]
        params.step_stats[row, SQUARED_TERMS] += squared_terms[i]


@compiled
def _predicts(batch, token, centre, is_cbow):
    """Whether the token, or in CBOW the mean of its context, predicts the centre."""
    start, stop = batch.starts[centre], batch.stops[centre]
    if is_cbow:
        return token == centre and stop - start > 1
    return start <= token < stop and token != centre


@compiled
def _fit_pairs(inputs, outputs, batch, noise, negatives, is_cbow):
    examples = 0
    loss = 0.0
    for tile, start in enumerate(range(batch.first, batch.last, TILE)):
        tokens = np.arange(start, min(batch.last, start + TILE))
        if is_cbow:
            centres = tokens
            rows = tokens - batch.first
        else:
            centres = np.arange(max(0, start - batch.window), min(len(batch.words), start + TILE + batch.window))
            rows = batch.words[tokens].astype(np.int64)
        targets = np.append(batch.words[centres], noise[tile])
        xs = inputs.table[rows]
        ys = outputs.table[targets]
        scores = xs @ ys.T
        score_changes = np.zeros(scores.shape, np.float32)
        slopes = np.zeros(scores.shape, np.float32)
        for i, token in enumerate(tokens):
            pairs = 0
            for j in range(len(targets)):
                if j >= len(centres):
                    sign = -1
                    weight = pairs * negatives / noise.shape[1]
                elif _predicts(batch, token, centres[j], is_cbow):
                    sign = 1
                    weight = 1.0
                    pairs += 1
                else:
                    continue
                if weight:
                    margin = np.float32(min(80, max(-80, sign * scores[i, j])))
                    error = np.float32(1) / (np.float32(1) + np.exp(margin))
                    score_changes[i, j] = weight * sign * error
                    slopes[i, j] = weight * (error * (1 - error) if margin > 0 else 0.25)
                    loss -= weight * (np.log(error) + margin)
            examples += pairs
        _add_changes(inputs, rows, score_changes @ ys, slopes @ _squared_lengths(ys))
        _add_changes(outputs, targets, score_changes.T @ xs, _squared_lengths(xs) @ slopes)
    return examples, loss


def fit_pairs(inputs, outputs, batch, noise, *, negatives, is_cbow, loss_stats):
    examples_and_loss = _fit_pairs(_views(inputs), _views(outputs), _views(batch), noise.numpy(), negatives, is_cbow)
    loss_stats[:2] += torch.tensor(examples_and_loss)


@compiled
def _average_contexts(means, inputs, batch):
    for centre in range(batch.first, batch.last):
        start, stop = batch.starts[centre], batch.stops[centre]
        means[centre - batch.first] = 0
        for token in range(start, stop):
            if token != centre:
                _add(means[centre - batch.first], 1 / (stop - start - 1), inputs[batch.words[token]])


def average_contexts(means, inputs, batch):
    _average_contexts(means.table.numpy(), inputs.table.numpy(), _views(batch))


@compiled
def _scatter_to_contexts(means, inputs, batch):
    tokens = np.arange(max(0, batch.first - batch.window), min(len(batch.words), batch.last + batch.window))
    changes = np.zeros((len(tokens), inputs.table.shape[1]), np.float32)
    curvatures = np.zeros(len(tokens))
    for centre in range(batch.first, batch.last):
        for token in range(batch.starts[centre], batch.stops[centre]):
            if token != centre:
                _add(changes[token - tokens[0]], 1, means.changes[centre - batch.first])
                curvatures[token - tokens[0]] += means.step_stats[centre - batch.first, CURVATURE]
    _add_changes(inputs, batch.words[tokens], changes, curvatures)


def scatter_to_contexts(means, inputs, batch):
    _scatter_to_contexts(_views(means), _views(inputs), _views(batch))


@compiled
def _count_cell(stats, weighted_error, weight, partner_square):
    stats[CURVATURE] += weight * partner_square
    stats[BIAS_CHANGE] += weighted_error
    stats[BIAS_CURVATURE] += weight
    stats[BIAS_SQUARES] += weighted_error**2
    stats[VECTOR_SQUARES] += weighted_error**2 * partner_square


@compiled
def _fit_strips(words, contexts, strips, order, x_max, alpha, loss_stats):
    loss_stats[:] = 0
    for number, strip in enumerate(order):
        i = strips.rows[strip]
        for own, other, is_mirrored in ((words, contexts, False), (contexts, words, True)):
            x = own.table[i]
            change = np.zeros(len(x), np.float32)
            for j, target in zip(strips.columns[strip], strips.targets[strip]):  # noqa: B905
                if j < 0 or (is_mirrored and i == j):
                    continue
                y = other.table[j]
                weight = min(1, (math.exp(target) / x_max) ** alpha)
                error = target - _dot(x, y) - own.adagrad_state[i, 0] - other.adagrad_state[j, 0]
                _add(change, weight * error, y)
                _add(other.changes[j], weight * error, x)
                _count_cell(own.step_stats[i], weight * error, weight, _dot(y, y))
                _count_cell(other.step_stats[j], weight * error, weight, _dot(x, x))
                other.step_stats[j, SQUARED_TERMS] += (weight * error) ** 2 * _dot(x, x)
                loss_stats[number, 0] += 1
                loss_stats[number, 1] += weight * error**2 / 2
            _add(own.changes[i], 1, change)
            own.step_stats[i, SQUARED_TERMS] += _dot(change, change)


def fit_strips(words, contexts, strips, order, *, x_max, alpha, loss_stats):
    _fit_strips(_views(words), _views(contexts), _views(strips), order.numpy(), x_max, alpha, loss_stats.numpy())


@compiled
def _move_rows(params, partner_moments, learning_rates, max_step):
    direction = partner_moments[:-2]
    moment_along, moment_across = partner_moments[-2:]
    for row in range(len(params.table)):
        change = params.changes[row]
        stats = params.step_stats[row]
        if not stats[CURVATURE] and not stats[SQUARED_TERMS]:
            continue
        damping = shapes.DAMPING_FACTOR * learning_rates[row] * stats[CURVATURE]
        change_along = _dot(change, direction)
        max_share = shapes.MAX_OVERSHOOT * stats[SQUARED_TERMS] / max(1e-30, _dot(change, change) - change_along**2)
        share_along = 1 / (1 + damping * moment_along)
        share_across = min(1 / (1 + damping * moment_across), max(max_share, 1 / (1 + damping)))
        change *= learning_rates[row] * share_across
        _add(change, learning_rates[row] * (share_along - share_across) * change_along, direction)
        _add(params.table[row], max_step / max(max_step, _dot(change, change) ** 0.5), change)
        change[:] = 0


def apply_changes(params, partner_moments, learning_rate, bias_learning_rate=0.0, squares_scale=0.0):
    params = _views(params)
    stats = params.step_stats
    learning_rates = np.full(len(params.table), learning_rate)
    max_step = shapes.MAX_SGD_STEP
    if params.adagrad_state is not None:
        max_step = shapes.MAX_ADAGRAD_STEP
        biases, bias_squares, vector_squares = params.adagrad_state.T[:3]
        learning_rates /= np.sqrt(vector_squares)
        bias_rates = bias_learning_rate / np.sqrt(bias_squares)
        bias_damping = shapes.BIAS_DAMPING_FACTOR * bias_rates * stats[:, BIAS_CURVATURE]
        biases += bias_rates * stats[:, BIAS_CHANGE] / (1 + bias_damping)
        bias_squares += stats[:, BIAS_SQUARES]
        vector_squares += squares_scale * stats[:, VECTOR_SQUARES]
    _move_rows(params, partner_moments.numpy(), learning_rates, max_step)
    stats[:] = 0


@compiled
def _sync_subwords(subwords, vectors, words):
    table, starts, shared, copies, gains, synced = subwords
    for word in words:
        change = vectors[word] - synced[word]
        for row in np.append(shared[starts[word] : starts[word + 1]], word):
            _add(table[row], gains[row], change)
    for word in words:
        ngram_rows = shared[starts[word] : starts[word + 1]]
        total = copies[word] * table[word]
        for row in ngram_rows:
            total += table[row]
        vectors[word] = total / (copies[word] + len(ngram_rows))
        synced[word] = vectors[word]


def sync_subwords(subwords, vectors, words):
    _sync_subwords(_views(subwords), vectors.numpy(), words.numpy())
