"""How far word2vec's rows get towards their optimum in a round, which says how the changes of their copies combine.

A visit moves a row by rate × curvature × its error. The curvature is the second moment of the rows that it meets in the
other table. Those share one long mean vector, so a row is far stiffer along that than across it. A plain sum of the
copies' changes overshoots along it and diverges; their mean wastes nearly all that was learnt across it.
"""

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats
from wordvane.kernels.merging import Damping
from wordvane.kernels.word2vec import REUSE, Paths
from wordvane.training.word2vec.plan import Word2VecPlan

_SAMPLE = 128  # rows that stand for a table
# Of the curvature that chance would give. A confident model has less, and merges are stable with half of what there is.
# From 0.15 the loss rises; with 0.85, the inputs take over the outputs' share of the mean, and similarity suffers.
_SHARE = 0.33
_MOST = 2  # times what chance would give, if all of the second moment lay in one direction
DIRECTIONS = 20  # over which the rest of the second moment counts as spread
_SOFTMAX_SLOPE = 2
_UNSEEN = 1e-3  # the visits of a row that the softmax only pushes away


def along_paths(visits: NDArray[np.floating], paths: Paths, nodes: int) -> Floats:
    """Each node's visits, from those of the words whose paths these are."""
    return np.bincount(paths.nodes, np.repeat(visits, np.diff(paths.starts)), nodes).astype(np.float32)


class Curvature:
    """Visits are counted in tokens. A drawn noise word counts for `noise_weight` of them."""

    def __init__(self, steps: Word2VecPlan) -> None:
        negatives, met = (
            steps.recipe.negatives,
            along_paths(steps.visits, steps.paths, steps.words) if steps.paths else None,
        )
        self.noise_weight = negatives / -(-negatives // REUSE) if negatives else _UNSEEN
        self._samples = [sample_rows(steps.visits), sample_rows(steps.visits if met is None else met)]
        self._spread = min(DIRECTIONS, steps.recipe.dim, steps.words)
        # The slopes that one example brings to its input row, and to an output row. A sigmoid's is p(1 - p).
        slope = negatives / (1 + negatives) ** 2 if negatives else _SOFTMAX_SLOPE if met is None else 1 / 4
        targets = steps.targets if negatives else 1 if met is None else float(met.sum() / steps.visits.sum())
        self._slopes = steps.context * targets * slope, (1 if steps.cbow else steps.context) * slope
        self._pooled = steps.context if steps.cbow else 1  # averaging so many words leaves their mean, but little else

    def measure(self, inputs: Floats, outputs: Floats, rate: float) -> tuple[Damping, Damping]:
        """For the inputs and for the outputs. It uses no BLAS, whose sums can depend on its threads."""
        found = []
        for partners, slope in zip((outputs[self._samples[1]], inputs[self._samples[0]]), self._slopes, strict=True):
            with np.errstate(all="ignore"):  # a run that blows up is stopped by its loss
                mean, whole = partners.mean(axis=0), float((partners * partners).sum()) / _SAMPLE
                direction = mean / np.float32(max(float((mean * mean).sum()), 1e-30) ** 0.5)
                along = float(np.square((partners * direction).sum(axis=1)).mean())
            moments = along, max(0, whole - along) / self._spread / self._pooled, whole * _MOST / _SHARE
            found.append(Damping(direction, *(rate * slope * _SHARE * moment for moment in moments)))
        return found[0], found[1]


def sample_rows(weights: NDArray[np.floating]) -> NDArray[np.intp]:
    """A sample of rows, in proportion to their weights."""
    totals = np.cumsum(weights, dtype=float)
    return np.asarray(np.searchsorted(totals, (np.arange(_SAMPLE) + 0.5) / _SAMPLE * totals[-1]))
