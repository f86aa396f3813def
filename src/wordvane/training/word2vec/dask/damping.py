"""Many-worker damping: what merges need once they add up more than a few replicas.

The curvature is assumed to be lower than it is, so merges overshoot, and by more the more copies they add up. Along the
tables' means, where both tables correct the same error, that would set the loss swinging. So that direction is damped
more. This lets the inputs' mean grow, which blurs their cosines, so the means are rebalanced after such a run.
"""

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import normalized
from wordvane.kernels.merging import Damping
from wordvane.training.core.padded import block_rows
from wordvane.training.core.row_sample import sample_rows
from wordvane.training.word2vec.tables import WordTables

FEW_WORKERS = 8  # up to so many need no more damping than threads do
_FACTOR_EXPONENT = 1 / 3  # the curvature along the mean is multiplied by (workers / FEW_WORKERS) to this power
_MAX_FACTOR = 2.5
_BALANCE = 0.3


def combine_dampings(by_rank: list[Damping]) -> Damping:
    """Return the damping of a merge: the strongest that any rank has measured, and stronger if the ranks are many."""
    strongest = max(by_rank, key=lambda damping: damping.along)
    factor = max(1, len(by_rank) / FEW_WORKERS) ** _FACTOR_EXPONENT
    return strongest._replace(along=strongest.along * min(_MAX_FACTOR, factor))


def rebalance(tables: WordTables, visits: NDArray[np.floating]) -> None:
    """Shrink the inputs along their mean, and stretch the outputs as much. No input's score with an output changes."""
    inputs, outputs = (table[sample_rows(visits)] for table in (tables.inputs, tables.outputs))
    direction = normalized(inputs.mean(axis=0))
    wanted = _BALANCE * np.square(outputs @ direction).sum()
    present = np.square(inputs @ direction).sum()
    if not 0 < wanted < present:
        return
    scale = float(wanted / present) ** 0.25
    for name in tables.trained:
        table = getattr(tables, name)
        gain = (1 / scale if name == "outputs" else scale) - 1
        for block in np.split(table, range(0, len(table), block_rows(table.shape[1]))):
            block += np.outer(block @ direction, gain * direction)
