"""A linear-chain conditional random field (Lafferty, McCallum and Pereira 2001), over sentences that lie end to end.

A path gives each token a tag. Its score is the sum of its tags' scores and of its transitions' scores, and its
probability is proportional to e^score.

`transitions` is (tags + 1, tags + 1), from a row to a column. Its last row is from a sentence's start, and its last
column to the end. A score of -inf forbids a transition. Sentence s is the tokens from bounds[s] up to bounds[s + 1],
and is not empty.
"""

import math
from typing import Any

from wordvane.kernels.jit import kernel


@kernel
def viterbi(tags: Any, scores: Any, bounds: Any, transitions: Any, totals: Any, origins: Any) -> None:
    """Write each sentence's path with the highest score to `tags`, by the algorithm of Viterbi (1967).

    `totals` and `origins` are scratch space of (longest sentence, tags). totals[t, tag] is the score of the best path
    that has this tag at token t, and origins[t, tag] is that path's tag at t - 1.
    """
    tag_count = scores.shape[1]
    edge = tag_count  # the row of a sentence's start, and the column of its end
    for sentence in range(len(bounds) - 1):
        first = bounds[sentence]
        length = bounds[sentence + 1] - first

        for tag in range(tag_count):
            totals[0, tag] = transitions[edge, tag] + scores[first, tag]
        for t in range(1, length):
            for tag in range(tag_count):
                best = -math.inf
                origin = 0
                for previous in range(tag_count):
                    total = totals[t - 1, previous] + transitions[previous, tag]
                    if total > best:
                        best = total
                        origin = previous
                totals[t, tag] = best + scores[first + t, tag]
                origins[t, tag] = origin

        best = -math.inf
        best_tag = 0
        for tag in range(tag_count):
            total = totals[length - 1, tag] + transitions[tag, edge]
            if total > best:
                best = total
                best_tag = tag

        for t in range(length - 1, -1, -1):
            tags[first + t] = best_tag
            best_tag = origins[t, best_tag]


@kernel
def forward_backward(
    marginals: Any, expected_uses: Any, exp_scores: Any, bounds: Any, exp_transitions: Any, scratch: Any
) -> float:
    """Return log Z, summed over the sentences, by the forward-backward algorithm. Z is the sum of all paths' e^score.

    The gradient of log Z for the scores is each tag's probability at each token, which is written to `marginals`. That
    for the transitions is how often each is expected to be used, which is added to `expected_uses`.

    The scores and transitions are given as their exponentials. `scratch` is (2, tags).
    """
    tag_count = exp_scores.shape[1]
    edge = tag_count  # the row of a sentence's start, and the column of its end
    log_total = 0.0
    for sentence in range(len(bounds) - 1):
        first = bounds[sentence]
        last = bounds[sentence + 1] - 1

        # Forward: marginals[t] is for now P(tag | the tokens up to t). Z is the product of what normalizes those.
        for t in range(first, last + 1):
            total = 0.0
            for tag in range(tag_count):
                if t == first:
                    arriving = exp_transitions[edge, tag]
                else:
                    arriving = 0.0
                    for previous in range(tag_count):
                        arriving += marginals[t - 1, previous] * exp_transitions[previous, tag]
                ending = exp_transitions[tag, edge] if t == last else 1.0
                marginals[t, tag] = arriving * exp_scores[t, tag] * ending
                total += marginals[t, tag]
            for tag in range(tag_count):
                marginals[t, tag] /= total
            log_total += math.log(total)

        # Backward: given the tag at t, the one before it depends only on the tokens before t. So the final marginals
        # at t give those at t - 1.
        for t in range(last, first, -1):
            for tag in range(tag_count):
                arriving = 0.0
                for previous in range(tag_count):
                    arriving += marginals[t - 1, previous] * exp_transitions[previous, tag]
                scratch[0, tag] = marginals[t, tag] / arriving if arriving > 0 else 0.0
            for previous in range(tag_count):
                leaving = 0.0
                for tag in range(tag_count):
                    pair_probability = marginals[t - 1, previous] * exp_transitions[previous, tag] * scratch[0, tag]
                    expected_uses[previous, tag] += pair_probability
                    leaving += pair_probability
                scratch[1, previous] = leaving
            for previous in range(tag_count):
                marginals[t - 1, previous] = scratch[1, previous]

        for tag in range(tag_count):
            expected_uses[edge, tag] += marginals[first, tag]
            expected_uses[tag, edge] += marginals[last, tag]
    return log_total
