"""Describing the contexts of words, and coding vectors by atoms."""

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, kernel, reordering

Floats = NDArray[np.float32]
Ids = NDArray[np.int32]
Longs = NDArray[np.int64]


@inline
def _add(total: Floats, row: Floats, weight: np.float32) -> None:
    for i in range(len(total)):
        total[i] += weight * row[i]


@reordering
def _dot(a: Floats, b: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inline
def _resize(vector: Floats, length: np.float32) -> None:
    squares = _dot(vector, vector)
    scale = length / np.sqrt(squares) if squares > 0 else np.float32(0)
    for i in range(len(vector)):
        vector[i] *= scale


@kernel
def tally_text(
    ids: Ids, start: int, stop: int, units: Longs, last_unit: Longs, unit: int, seen: Longs, counts: Longs,
    bounds: Longs, samples: Longs,
) -> int:  # fmt: skip
    """Count the units that have each word, and spread its slots in `samples` evenly over its uses."""
    for at in range(start, stop):
        word = ids[at]
        if word < 0:
            unit += 1
        elif word < len(units):
            units[word] += last_unit[word] != unit
            last_unit[word] = unit
            if bounds[word + 1] > bounds[word]:
                samples[bounds[word] + seen[word] * (bounds[word + 1] - bounds[word]) // counts[word]] = at
                seen[word] += 1
    return unit


@kernel
def sum_fillers(sums: Floats, ids: Ids, start: int, stop: int, offset: int, vectors: Floats) -> None:
    """Add to each word's row the vectors of the words that have it `offset` places away."""
    step = 1 if offset > 0 else -1
    for at in range(max(start, -offset), min(stop, len(ids) - offset)):
        word, neighbour = ids[at], ids[at + offset]
        if 0 <= word < len(vectors) and 0 <= neighbour < len(sums) and ids[at + step] >= 0:
            _add(sums[neighbour], vectors[word], np.float32(1))


@kernel
def describe(
    out: Floats,
    ids: Ids,
    places: Longs,
    vectors: Floats,
    fillers: Floats,
    nearness: Floats,
    reach: int,
    lengths: Floats,
) -> None:
    """Fill (places, 3, dim) with each place's window, global context and likely fillers, at the three lengths."""
    side = len(fillers) // 2
    for n in range(len(places)):
        at, window, whole, filler = places[n], out[n, 0], out[n, 1], out[n, 2]
        for i in range(len(window)):
            window[i] = whole[i] = filler[i] = 0
        for step in (-1, 1):
            for distance in range(1, reach + 1):
                place = at + step * distance
                if not 0 <= place < len(ids) or ids[place] < 0:
                    break
                word = ids[place]
                if distance <= side and word < fillers.shape[1]:
                    _add(filler, fillers[side + step * distance - (step > 0), word], np.float32(1))
                if word < len(vectors) and word != ids[at]:
                    _add(whole, vectors[word], np.float32(1))
                    if distance <= len(nearness):
                        _add(window, vectors[word], nearness[distance - 1])
        for part in range(3):
            _resize(out[n, part], lengths[part])


@kernel
def sum_clusters(sums: Floats, rows: Floats, labels: Longs) -> None:
    for n in range(len(rows)):
        _add(sums[labels[n]], rows[n], np.float32(1))


@kernel
def choose_clusters(
    nearest: Longs, contexts: Floats, words: Ids, bounds: Longs, centres: Floats, offsets: Floats
) -> None:
    """For each context, the one of its word's clusters with the highest centre·context - offset."""
    for n in range(len(words)):
        top = -np.inf
        for cluster in range(bounds[words[n]], bounds[words[n] + 1]):
            score = _dot(contexts[n], centres[cluster]) - offsets[cluster]
            if cluster == bounds[words[n]] or score > top:
                nearest[n], top = cluster, score


@kernel
def pursue(atoms: Ids, weights: Floats, products: Floats, gram: Floats, left: Floats, factor: Floats) -> None:
    """Orthogonal matching pursuit from the vectors' products with the atoms (Rubinstein et al. 2008).

    It stops before a weight would turn negative. `left` (atoms,) and `factor` (k + 2, k) are scratch: the products of
    the residual; and the Cholesky factor L of the chosen atoms' Gram matrix, then L⁻¹Dx, then the weights on trial.
    """
    most = atoms.shape[1]
    half, trial = factor[most], factor[most + 1]
    for n in range(len(products)):
        for k in range(most):
            atoms[n, k], weights[n, k] = 0, 0
        for k in range(most):
            for a in range(len(left)):
                left[a] = products[n, a]
            for j in range(k):
                _add(left, gram[atoms[n, j]], -weights[n, j])
            best, top = -1, np.float32(1e-4)
            for a in range(len(left)):
                if left[a] > top:
                    best, top = a, left[a]
            if best < 0:
                break
            rest, half[k] = gram[best, best], products[n, best]
            for j in range(k):
                cell = gram[best, atoms[n, j]]
                for i in range(j):
                    cell -= factor[k, i] * factor[j, i]
                factor[k, j] = cell / factor[j, j]
                rest -= factor[k, j] * factor[k, j]
                half[k] -= factor[k, j] * half[j]
            if rest < 1e-4:
                break
            factor[k, k] = np.sqrt(rest)
            half[k] /= factor[k, k]
            least = np.float32(1)
            for j in range(k, -1, -1):
                trial[j] = half[j]
                for i in range(j + 1, k + 1):
                    trial[j] -= factor[i, j] * trial[i]
                trial[j] /= factor[j, j]
                least = min(least, trial[j])
            if least <= 0:
                break
            atoms[n, k] = best
            for j in range(k + 1):
                weights[n, j] = trial[j]
