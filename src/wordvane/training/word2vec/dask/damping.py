"""Many-worker damping: what merges need once they add up more than a few replicas.

The curvature is assumed to be lower than it is, so merges overshoot, and by more the more copies they add up. Along the
tables' means, where both tables correct the same error, that would set the loss swinging. So that direction is damped
more. This lets the inputs' mean grow, which blurs their cosines, so `rebalance.py` puts that right in the end.
"""

from wordvane.kernels.merging import Damping

FEW_WORKERS = 8  # up to so many need no more damping than threads do
_FACTOR_EXPONENT = 1 / 3  # the curvature along the mean is multiplied by (workers / FEW_WORKERS) to this power
_MAX_FACTOR = 2.5


def combine_dampings(by_rank: list[Damping]) -> Damping:
    """Return the damping of a merge: the strongest that any rank has measured, and stronger if the ranks are many."""
    strongest = max(by_rank, key=lambda damping: damping.along)
    factor = max(1, len(by_rank) / FEW_WORKERS) ** _FACTOR_EXPONENT
    return strongest._replace(along=strongest.along * min(_MAX_FACTOR, factor))
