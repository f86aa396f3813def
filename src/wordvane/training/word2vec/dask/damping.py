"""What changes once more than a few replicas are merged.

Curvature is set below the truth, so merges overshoot, and by more the more copies they add up. Along the mean, where
both tables correct the same error, that would set the loss swinging. Damping it more stops that, but lets the inputs'
mean grow, which blurs cosines. So the mean is handed back to the outputs in the end. fastText's mean grows with
fewer replicas too, so it is always handed back.
"""

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import normalized
from wordvane.kernels.merging import Damping
from wordvane.training.core.padded import block_rows
from wordvane.training.core.row_sample import sample_rows
from wordvane.training.word2vec.tables import WordTables

FEW_LANES = 8
_GROWTH, _MOST = 1 / 3, 2.5  # the curvature along the mean is multiplied by (lanes / few) ** growth, up to that
_BALANCE = 0.3  # of the inputs' second moment along their mean to the outputs', as one process leaves skip-gram's


def shared_damping(found: list[Damping]) -> Damping:
    """From what each lane measured."""
    stiffest = max(found, key=lambda damping: damping.along)
    return stiffest._replace(along=stiffest.along * min(_MOST, max(1, len(found) / FEW_LANES) ** _GROWTH))


def rebalance(tables: WordTables, visits: NDArray[np.floating]) -> None:
    """Shrink the inputs along their mean, and chunk the outputs as much. No input's score with an output changes."""
    inputs, outputs = (table[sample_rows(visits)] for table in (tables.inputs, tables.outputs))
    direction = normalized(inputs.mean(axis=0))
    wanted, present = _BALANCE * np.square(outputs @ direction).sum(), np.square(inputs @ direction).sum()
    if not 0 < wanted < present:
        return
    scale = float(wanted / present) ** 0.25
    for name in tables.trained:
        table, gain = getattr(tables, name), (1 / scale if name == "outputs" else scale) - 1
        for block in np.split(table, range(0, len(table), block_rows(table.shape[1]))):
            block += np.outer(block @ direction, gain * direction)
