"""The loops behind word senses: describing the contexts of words, clustering those, and coding vectors by atoms."""

import numpy as np
from numpy.typing import NDArray

from wordvane.kernels.jit import inline, inline_sum, kernel

Floats = NDArray[np.float32]
Ids = NDArray[np.int32]
Longs = NDArray[np.int64]

_NEGLIGIBLE = 1e-4  # a product with the residual, or a squared length, that is too small to add an atom for


@kernel
def count_units_and_sample(
    ids: Ids,
    start: int,
    stop: int,
    unit_counts: Longs,
    last_unit: Longs,
    unit: int,
    seen: Longs,
    counts: Longs,
    bounds: Longs,
    samples: Longs,
) -> int:
    """Count the units that each word occurs in, and take an even sample of its uses, in ids[start:stop].

    Word w occurs counts[w] times in the corpus, and the positions of its sample go to samples[bounds[w]:bounds[w + 1]].

    Three arguments carry on from one call to the next. `unit` is the number of the current unit, and is returned.
    last_unit[w] is the last one that had word w, and seen[w] is how many of its uses have gone by.
    """
    for position in range(start, stop):
        word = ids[position]
        if word < 0:
            unit += 1
        elif word < len(unit_counts):
            is_new_in_unit = last_unit[word] != unit
            unit_counts[word] += is_new_in_unit
            last_unit[word] = unit
            if bounds[word + 1] > bounds[word]:
                sample_size = bounds[word + 1] - bounds[word]
                samples[bounds[word] + seen[word] * sample_size // counts[word]] = position
                seen[word] += 1
    return unit


@kernel
def sum_fillers(sums: Floats, ids: Ids, start: int, stop: int, offset: int, vectors: Floats) -> None:
    """Add the vector of each token in ids[start:stop] to the row of the word `offset` places away, ±1 or ±2.

    So a row gathers its word's fillers: the words that fill the place at that distance from it, within a unit.
    """
    step = 1 if offset > 0 else -1
    for position in range(max(start, -offset), min(stop, len(ids) - offset)):
        word = ids[position]
        neighbour = ids[position + offset]
        if 0 <= word < len(vectors) and 0 <= neighbour < len(sums) and ids[position + step] >= 0:
            _add(sums[neighbour], vectors[word], np.float32(1))


@kernel
def describe_contexts(
    out: Floats,
    ids: Ids,
    places: Longs,
    vectors: Floats,
    fillers: Floats,
    nearness: Floats,
    reach: int,
    lengths: Floats,
) -> None:
    """Fill `out`, of (places, 3, dim), with three vectors that describe the context of the token at each place.

    - The window is the sum of the nearby words' vectors. One at distance d counts nearness[d - 1].
    - The global context is the sum over the unit, up to `reach` words on each side (Huang et al. 2012).
    - The likely filler is the sum of the neighbours' rows of `fillers`, which has a table for each offset in order.

    The first two leave out the word itself. Each is scaled to its item of `lengths`.
    """
    filler_reach = len(fillers) // 2
    for n in range(len(places)):
        centre = places[n]
        window = out[n, 0]
        global_context = out[n, 1]
        filler = out[n, 2]
        for i in range(len(window)):
            window[i] = 0
            global_context[i] = 0
            filler[i] = 0

        for side in (-1, 1):
            for distance in range(1, reach + 1):
                position = centre + side * distance
                if not 0 <= position < len(ids) or ids[position] < 0:
                    break
                word = ids[position]
                if distance <= filler_reach and word < fillers.shape[1]:
                    table = filler_reach + side * distance - (side > 0)  # there is none for the offset 0
                    _add(filler, fillers[table, word], np.float32(1))
                if word < len(vectors) and word != ids[centre]:
                    _add(global_context, vectors[word], np.float32(1))
                    if distance <= len(nearness):
                        _add(window, vectors[word], nearness[distance - 1])

        for part in range(3):
            _scale_to_length(out[n, part], lengths[part])


@kernel
def sum_clusters(sums: Floats, rows: Floats, labels: Longs) -> None:
    """Add each row to the sum of its cluster: sums[labels[n]] += rows[n]."""
    for n in range(len(rows)):
        _add(sums[labels[n]], rows[n], np.float32(1))


@kernel
def choose_clusters(
    nearest: Longs, contexts: Floats, words: Ids, bounds: Longs, centres: Floats, offsets: Floats
) -> None:
    """Set nearest[n] to the cluster of words[n] with the highest centre·contexts[n] - offset.

    Word w has the clusters from bounds[w] up to bounds[w + 1].
    """
    for n in range(len(words)):
        best_score = -np.inf
        for cluster in range(bounds[words[n]], bounds[words[n] + 1]):
            score = _dot(contexts[n], centres[cluster]) - offsets[cluster]
            if cluster == bounds[words[n]] or score > best_score:  # the first is taken even if its score is NaN
                nearest[n] = cluster
                best_score = score


@kernel
def matching_pursuit(
    atoms: Ids, weights: Floats, products: Floats, gram: Floats, residual: Floats, factor: Floats
) -> None:
    """Write each vector x as a sum of up to k atoms, by orthogonal matching pursuit (Rubinstein et al. 2008).

    The pursuit adds the atom that best matches what is left of x, and then refits all the weights by least squares. It
    stops before a weight would turn negative. `atoms` and `weights` are (vectors, k), with zeros in unused places.

    It needs only `products`, of each vector with each atom, and `gram`, of the atoms with each other. For the chosen
    atoms D, the weights solve D Dᵀ weights = D x, through the Cholesky factor L of D Dᵀ, which grows a row at a time.

    `residual` is scratch space for the product of each atom with what is left of x. `factor` is scratch space of
    (k + 2, k): for L, then L⁻¹ D x, and then the weights on trial.
    """
    max_atoms = atoms.shape[1]
    half_solved = factor[max_atoms]
    trial_weights = factor[max_atoms + 1]
    for n in range(len(products)):
        for k in range(max_atoms):
            atoms[n, k] = 0
            weights[n, k] = 0

        for k in range(max_atoms):
            # Find the atom that best matches what the first k leave of x.
            for atom in range(len(residual)):
                residual[atom] = products[n, atom]
            for j in range(k):
                _add(residual, gram[atoms[n, j]], -weights[n, j])
            best = -1
            best_product = np.float32(_NEGLIGIBLE)
            for atom in range(len(residual)):
                if residual[atom] > best_product:
                    best = atom
                    best_product = residual[atom]
            if best < 0:
                break

            # Give L its row k, and L⁻¹ D x its item k, by forward substitution.
            new_square = gram[best, best]  # the squared length of the part of this atom that the others do not span
            half_solved[k] = products[n, best]
            for j in range(k):
                cell = gram[best, atoms[n, j]]
                for i in range(j):
                    cell -= factor[k, i] * factor[j, i]
                factor[k, j] = cell / factor[j, j]
                new_square -= factor[k, j] * factor[k, j]
                half_solved[k] -= factor[k, j] * half_solved[j]
            if new_square < _NEGLIGIBLE:
                break
            factor[k, k] = np.sqrt(new_square)
            half_solved[k] /= factor[k, k]

            # Solve Lᵀ weights = L⁻¹ D x by back substitution.
            min_weight = np.float32(1)
            for j in range(k, -1, -1):
                trial_weights[j] = half_solved[j]
                for i in range(j + 1, k + 1):
                    trial_weights[j] -= factor[i, j] * trial_weights[i]
                trial_weights[j] /= factor[j, j]
                min_weight = min(min_weight, trial_weights[j])
            if min_weight <= 0:
                break

            atoms[n, k] = best
            for j in range(k + 1):
                weights[n, j] = trial_weights[j]


@inline
def _add(total: Floats, row: Floats, weight: np.float32) -> None:
    """Do total += weight * row."""
    for i in range(len(total)):
        total[i] += weight * row[i]


@inline_sum
def _dot(a: Floats, b: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inline
def _scale_to_length(vector: Floats, length: np.float32) -> None:
    """Scale the vector to this length, in place. Zeros stay zeros."""
    square = _dot(vector, vector)
    scale = length / np.sqrt(square) if square > 0 else np.float32(0)
    for i in range(len(vector)):
        vector[i] *= scale
