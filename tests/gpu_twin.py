"""The GPU's kernels as plain loops, with the functions of `wordvane.kernels.gpu.launch`.

Numba compiles the loops, so that they can train a real corpus at the real batch size.
"""

import math

import numpy as np
import torch
from numba import njit

from wordvane.kernels.gpu import shapes
from wordvane.kernels.gpu.shapes import CURVATURE, ENERGY, GRADIENT, GRADIENT_SQUARES, SQUARES, TILE, WEIGHT
from wordvane.training.engines.cuda.device import Device

compiled = njit(fastmath=True, error_model="numpy", forceinline=True)


def card(free=math.inf):
    """Stands in for a GPU."""
    import gpu_twin

    return Device(torch.device("cpu"), gpu_twin, free)


def arrays(tensors):
    return tuple(one.numpy() for one in tensors if isinstance(one, torch.Tensor))


@compiled
def dot(a, b):
    total = np.float32(0)
    for d in range(len(a)):
        total += a[d] * b[d]
    return total


@compiled
def add(row, times, other):
    for d in range(len(row)):
        row[d] += np.float32(times) * other[d]


@compiled
def squares(rows):
    totals = np.zeros(len(rows), np.float32)
    for i in range(len(rows)):
        totals[i] = dot(rows[i], rows[i])
    return totals


@compiled
def hand_in(side, rows, changes, curvatures):
    table_changes, notes, energies = side[1], side[2], squares(changes)
    for i, row in enumerate(rows):
        add(table_changes[row], 1, changes[i])
        notes[row, CURVATURE] += curvatures[i]
        notes[row, ENERGY] += energies[i]


@compiled
def _learn_pairs(inputs, outputs, words, starts, stops, first, last, window, noise, negatives, pooled):
    examples, loss = 0, 0.0
    for tile, start in enumerate(range(first, last, TILE)):
        tokens = np.arange(start, min(last, start + TILE))
        centres = tokens if pooled else np.arange(max(0, start - window), min(len(words), start + TILE + window))
        rows, targets = (
            tokens - first if pooled else words[tokens].astype(np.int64),
            np.append(words[centres], noise[tile]),
        )
        xs, ys = inputs[0][rows], outputs[0][targets]
        scores, steps, slopes = (
            xs @ ys.T,
            np.zeros((len(xs), len(ys)), np.float32),
            np.zeros((len(xs), len(ys)), np.float32),
        )
        for i, token in enumerate(tokens):
            pairs = 0
            for j in range(len(ys)):
                if j >= len(centres):
                    sign, weight = -1, pairs * negatives / noise.shape[1]
                else:
                    low, high, is_itself = starts[centres[j]], stops[centres[j]], token == centres[j]
                    is_linked = is_itself and high - low > 1 if pooled else low <= token < high and not is_itself
                    sign, weight, pairs = 1, 1.0 * is_linked, pairs + is_linked
                if weight:
                    margin = np.float32(min(80, max(-80, sign * scores[i, j])))
                    error = np.float32(1) / (np.float32(1) + np.exp(margin))
                    steps[i, j], slopes[i, j] = (
                        weight * sign * error,
                        weight * (error * (1 - error) if margin > 0 else 0.25),
                    )
                    loss -= weight * (np.log(error) + margin)
            examples += pairs
        hand_in(inputs, rows, steps @ ys, slopes @ squares(ys))
        hand_in(outputs, targets, steps.T @ xs, squares(xs) @ slopes)
    return examples, loss


def learn_pairs(inputs, outputs, batch, noise, negatives, pooled, tally):
    found = _learn_pairs(arrays(inputs), arrays(outputs), *arrays(batch), *batch[3:], noise.numpy(), negatives, pooled)
    tally[:2] += torch.tensor(found)


@compiled
def _pool(means, inputs, words, starts, stops, first, last):
    for centre in range(first, last):
        means[centre - first] = 0
        for token in range(starts[centre], stops[centre]):
            if token != centre:
                add(means[centre - first], 1 / (stops[centre] - starts[centre] - 1), inputs[words[token]])


def pool(means, inputs, batch):
    _pool(means.table.numpy(), inputs.table.numpy(), *arrays(batch), batch.first, batch.last)


@compiled
def _spread(means, inputs, words, starts, stops, first, last, window):
    tokens = np.arange(max(0, first - window), min(len(words), last + window))
    changes, curvatures = np.zeros((len(tokens), inputs[0].shape[1]), np.float32), np.zeros(len(tokens))
    for centre in range(first, last):
        for token in range(starts[centre], stops[centre]):
            if token != centre:
                add(changes[token - tokens[0]], 1, means[1][centre - first])
                curvatures[token - tokens[0]] += means[2][centre - first, CURVATURE]
    hand_in(inputs, words[tokens], changes, curvatures)


def spread(means, inputs, batch):
    _spread(arrays(means), arrays(inputs), *arrays(batch), *batch[3:])


@compiled
def _note(notes, gradient, weight, partner_square):
    notes[CURVATURE] += weight * partner_square
    notes[GRADIENT] += gradient
    notes[WEIGHT] += weight
    notes[GRADIENT_SQUARES] += gradient**2
    notes[SQUARES] += gradient**2 * partner_square


@compiled
def _fit_strips(words, contexts, rows, columns, targets, order, x_max, alpha, tallies):
    tallies[:] = 0
    for number, strip in enumerate(order):
        i = rows[strip]
        for is_mirrored, (own, other) in enumerate(((words, contexts), (contexts, words))):
            x, change = own[0][i], np.zeros(own[0].shape[1], np.float32)
            for j, target in zip(columns[strip], targets[strip]):  # noqa: B905
                if j >= 0 and not (is_mirrored and i == j):
                    y, weight = other[0][j], min(1, (math.exp(target) / x_max) ** alpha)
                    error = target - dot(x, y) - own[3][i, 0] - other[3][j, 0]
                    add(change, weight * error, y)
                    add(other[1][j], weight * error, x)
                    _note(own[2][i], weight * error, weight, dot(y, y))
                    _note(other[2][j], weight * error, weight, dot(x, x))
                    other[2][j, ENERGY] += (weight * error) ** 2 * dot(x, x)
                    tallies[number, 0] += 1
                    tallies[number, 1] += weight * error**2 / 2
            add(own[1][i], 1, change)
            own[2][i, ENERGY] += dot(change, change)


def fit_strips(words, contexts, strips, order, x_max, alpha, tallies):
    _fit_strips(arrays(words), arrays(contexts), *arrays(strips), order.numpy(), x_max, alpha, tallies.numpy())


@compiled
def _apply(table, changes, notes, profile, rates, longest):
    direction, (along_share, across_share) = profile[:-2], profile[-2:]
    for row in range(len(table)):
        if notes[row, CURVATURE] or notes[row, ENERGY]:
            stiffness, reach = shapes.RIVALS * rates[row] * notes[row, CURVATURE], dot(changes[row], direction)
            limit = shapes.OVERSHOOT * notes[row, ENERGY] / max(1e-30, dot(changes[row], changes[row]) - reach**2)
            along = 1 / (1 + stiffness * along_share)
            across = min(1 / (1 + stiffness * across_share), max(limit, 1 / (1 + stiffness)))
            changes[row] *= rates[row] * across
            add(changes[row], rates[row] * (along - across) * reach, direction)
            add(table[row], longest / max(longest, dot(changes[row], changes[row]) ** 0.5), changes[row])
            changes[row] = 0


def apply(side, profile, rate, bias_rate=0.0, growth=0.0):
    notes, rates = side.notes.numpy(), np.full(len(side.table), rate)
    if side.state is not None:
        biases, bias_squares, squares = side.state.numpy().T[:3]
        rates, bias_rates = rates / np.sqrt(squares), bias_rate / np.sqrt(bias_squares)
        biases += bias_rates * notes[:, GRADIENT] / (1 + shapes.BIAS_RIVALS * bias_rates * notes[:, WEIGHT])
        bias_squares += notes[:, GRADIENT_SQUARES]
        squares += growth * notes[:, SQUARES]
    _apply(*arrays(side[:3]), profile.numpy(), rates, shapes.LONGEST[side.state is not None])
    notes[:] = 0


@compiled
def _settle(table, starts, shared, copies, gains, settled, vectors, words):
    for word in words:
        change = vectors[word] - settled[word]
        for row in np.append(shared[starts[word] : starts[word + 1]], word):
            add(table[row], gains[row], change)
    for word in words:
        rows, total = shared[starts[word] : starts[word + 1]], copies[word] * table[word]
        for row in rows:
            total += table[row]
        vectors[word] = settled[word] = total / (copies[word] + len(rows))


def settle(ngrams, vectors, words):
    _settle(*arrays(ngrams), vectors.numpy(), words.numpy())
