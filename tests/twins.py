"""Slow, obvious NumPy versions of the kernels."""

from collections import Counter

import numpy as np


def logistic(hidden, outputs, labels):
    """The loss, and its gradients for the hidden vector and the output rows."""
    scores = outputs @ hidden
    errors = 1 / (1 + np.exp(-scores)) - labels
    return np.logaddexp(0, np.where(labels, -scores, scores)).sum(), errors @ outputs, np.outer(errors, hidden)


def softmax(hidden, outputs, labels):
    shares = np.exp(outputs @ hidden) / np.exp(outputs @ hidden).sum()
    return -np.log(shares @ labels), (shares - labels) @ outputs, np.outer(shares - labels, hidden)


def window(inputs, outputs, context, targets, labels, objective, cbow):
    """One window's loss, and its gradients for both tables."""
    loss, input_gradient, output_gradient = 0.0, np.zeros_like(inputs), np.zeros_like(outputs)
    for group in [context] if cbow else [[word] for word in context]:
        part, for_hidden, for_targets = objective(inputs[group].mean(axis=0), outputs[targets], labels)
        loss += part
        np.add.at(input_gradient, group, for_hidden / len(group))
        np.add.at(output_gradient, targets, for_targets)
    return loss, input_gradient, output_gradient


def path(links, word):
    """The nodes from a word up to the root of a tree, and their turns."""
    nodes, turns, link = [], [], links[len(links) // 2 + word]
    while link >= 0:
        nodes.append(link // 2)
        turns.append(link % 2)
        link = links[link // 2]
    return nodes, np.array(turns)


def random_bits(seed, position):
    x = (seed + position * 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def windows(ids, keep, reach, dynamic, seed, flow=0):
    """(centre, context) for every surviving token of a whole corpus."""
    units = [[]]
    for position, word in enumerate(ids):
        bits = random_bits(seed, position)
        if word < 0:
            units.append([])
        elif word < len(keep) and bits % 2**32 <= keep[word]:
            left = 1 + ((bits >> 32) * reach >> 32)
            units[-1].append((word, left, reach + 1 - left) if dynamic else (word, reach, reach))
    return [
        (
            word,
            [
                near
                for near, _, _ in unit[max(0, i - left * (flow >= 0)) : i] + unit[i + 1 : i + 1 + right * (flow <= 0)]
            ],
        )
        for unit in units
        for i, (word, left, right) in enumerate(unit)
    ]


def cooccurrences(ids, keep, weights, seed=0):
    """A dense matrix. weights[d - 1] is what a pair at distance d counts."""
    matrix, unit = np.zeros((len(keep), len(keep))), []
    for position, word in enumerate(ids):
        if word < 0:
            unit = []
        elif word < len(keep) and random_bits(seed, position) % 2**32 <= keep[word]:
            for earlier, weight in zip(reversed(unit), weights, strict=False):
                matrix[word, earlier] += weight
                matrix[earlier, word] += weight
            unit.append(word)
    return matrix


def glove(word, context, biases, target, weight):
    """One cell's loss, and its gradients for the two vectors and for either bias."""
    error = word @ context + sum(biases) - target
    return weight * error**2 / 2, weight * error * context, weight * error * word, weight * error


def ppmi(counts, smoothing, shift):
    contexts = counts.sum(axis=0) ** smoothing
    with np.errstate(divide="ignore", invalid="ignore"):
        pmi = np.log(counts / counts.sum(axis=1, keepdims=True) / (contexts / contexts.sum()))
    return np.where(counts > 0, np.maximum(0, pmi - np.log(shift)), 0)


def log_entropy(counts):
    shares = counts / counts.sum(axis=1, keepdims=True)
    entropy = -(shares * np.log(np.where(counts > 0, shares, 1))).sum(axis=1, keepdims=True)
    return np.log1p(counts) * (1 - entropy / np.log(counts.shape[1]))


def fnv(text):
    """fastText's hash."""
    value = 2166136261
    for byte in text.encode():
        value = (value ^ (byte if byte < 128 else 0xFFFFFF00 + byte)) * 16777619 % 2**32
    return value


def joined_phrases(lines, settings):
    """One pass of learning and joining."""
    counts, pairs = Counter(word for line in lines for word in line), Counter()

    def candidate(line, start):
        end = start + 1
        while end < len(line) and line[end] in settings.connectors:
            end += 1
        words = tuple(line[start : end + 1])
        return words if end < len(line) and line[start] not in settings.connectors and len(words) <= 5 else None

    def is_phrase(words):
        if not words or pairs[words] < settings.min_count:
            return False
        chance = counts[words[0]] * counts[words[-1]] / counts.total()
        if settings.score == "npmi":
            return np.log(pairs[words] / chance) / np.log(counts.total() / pairs[words]) > settings.threshold
        return (pairs[words] - settings.min_count + 1) / chance > settings.threshold

    pairs.update(candidate(line, start) for line in lines for start in range(len(line)))
    result = []
    for line in lines:
        result.append([])
        start = 0
        while start < len(line):
            words = candidate(line, start) if is_phrase(candidate(line, start)) else line[start : start + 1]
            result[-1].append("_".join(words))
            start += len(words)
    return result


def pursuit(vector, atoms, most):
    """Orthogonal matching pursuit, until a weight would turn negative."""
    chosen, weights = [], np.zeros(0, np.float32)
    while len(chosen) < most:
        products = atoms @ (vector - weights @ atoms[chosen])
        trial = [*chosen, int(products.argmax())]
        solved = np.linalg.lstsq(atoms[trial].T, vector, rcond=None)[0]
        if products.max() <= 1e-4 or solved.min() <= 0:
            break
        chosen, weights = trial, solved.astype(np.float32)
    return chosen, weights
