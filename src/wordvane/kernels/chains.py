"""A linear-chain CRF over sentences that lie end to end. A path scores its tags' scores plus its transitions.

`transitions` is (tags + 1, tags + 1), from a row to a column. Its last row is from a sentence's start, and its last
column to the end. -inf forbids one. Sentence s is the tokens from bounds[s] up to bounds[s + 1], and is not empty.
"""

import math
from typing import Any

from wordvane.kernels.jit import kernel


@kernel
def best_paths(tags: Any, scores: Any, bounds: Any, transitions: Any, totals: Any, origins: Any) -> None:
    """Viterbi. `totals` and `origins` are scratch space of (longest sentence, tags)."""
    edge = scores.shape[1]
    for sentence in range(len(bounds) - 1):
        first, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        for tag in range(edge):
            totals[0, tag] = transitions[edge, tag] + scores[first, tag]
        for t in range(1, length):
            for tag in range(edge):
                best, origin = -math.inf, 0
                for before in range(edge):
                    if totals[t - 1, before] + transitions[before, tag] > best:
                        best, origin = totals[t - 1, before] + transitions[before, tag], before
                totals[t, tag], origins[t, tag] = best + scores[first + t, tag], origin
        best, last = -math.inf, 0
        for tag in range(edge):
            if totals[length - 1, tag] + transitions[tag, edge] > best:
                best, last = totals[length - 1, tag] + transitions[tag, edge], tag
        for t in range(length - 1, -1, -1):
            tags[first + t], last = last, origins[t, last]


@kernel
def expect_paths(marginals: Any, crossings: Any, odds: Any, bounds: Any, moves: Any, backward: Any) -> float:
    """The forward-backward algorithm, on the exponentials of the scores (`odds`) and of the transitions (`moves`).

    Gives the sum over sentences of the logarithm of all paths' total. Its gradients are the chance of each tag, which
    is written to `marginals`, and the expected uses of each transition, which are added to `crossings`.
    `backward` is scratch space of (2, tags).
    """
    edge, log_total = odds.shape[1], 0.0
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        for t in range(first, last + 1):  # marginals[t] is for now P(tag | the tokens up to t)
            total = 0.0
            for tag in range(edge):
                arriving = moves[edge, tag] if t == first else 0.0
                for before in range(edge if t > first else 0):
                    arriving += marginals[t - 1, before] * moves[before, tag]
                marginals[t, tag] = arriving * odds[t, tag] * (moves[tag, edge] if t == last else 1.0)
                total += marginals[t, tag]
            for tag in range(edge):
                marginals[t, tag] /= total
            log_total += math.log(total)
        for t in range(last, first, -1):  # given the tag at t, the one before depends only on the tokens before
            for tag in range(edge):
                arriving = 0.0
                for before in range(edge):
                    arriving += marginals[t - 1, before] * moves[before, tag]
                backward[0, tag] = marginals[t, tag] / arriving if arriving > 0 else 0.0
            for before in range(edge):
                leaving = 0.0
                for tag in range(edge):
                    both = marginals[t - 1, before] * moves[before, tag] * backward[0, tag]
                    crossings[before, tag] += both
                    leaving += both
                backward[1, before] = leaving
            for before in range(edge):
                marginals[t - 1, before] = backward[1, before]
        for tag in range(edge):
            crossings[edge, tag] += marginals[first, tag]
            crossings[tag, edge] += marginals[last, tag]
    return log_total
