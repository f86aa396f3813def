"""How far word2vec's rows get towards their optimum in a round, which says how the changes of their copies combine.

One visit moves a row by learning rate × curvature × its error. The curvature is the sigmoid's derivative times the
second moment of the rows that this one meets in the other table. Those rows share one long mean vector, so the
curvature is far greater along that than across it. A plain sum of the copies' changes overshoots along it and
diverges; their mean wastes nearly all that was learnt across it. So `kernels/merging.py` damps the two parts apart.
"""

import numpy as np
from numpy.typing import NDArray

from wordvane.embeddings.search import Floats
from wordvane.kernels.merging import Damping
from wordvane.kernels.word2vec import REUSE, Paths
from wordvane.training.core.plan import ceil_div
from wordvane.training.core.row_sample import SAMPLE_ROWS, SPREAD_DIRECTIONS, sample_rows
from wordvane.training.word2vec.plan import Word2VecPlan

# The curvature that is assumed, as a share of an untrained model's. A confident model has less, and merges are stable
# with half of what there is. From 0.15 down, the loss rises; with 0.85, the inputs take over the outputs' part of the
# mean, and similarity suffers.
_ASSUMED_SHARE = 0.33
_MAX_FACTOR = 2  # times an untrained model's curvature, if all of the second moment lay in one direction
_SOFTMAX_DERIVATIVE = 2  # stands in for the sigmoid's p(1 - p), summed over all words
_SOFTMAX_NOISE_WEIGHT = 1e-3  # the visits of a row that the full softmax only pushes away


def node_visits(word_visits: NDArray[np.floating], paths: Paths, nodes: int) -> Floats:
    """How often each node of the Huffman tree is visited, from the visits of the words whose paths these are."""
    visits_along_paths = np.repeat(word_visits, np.diff(paths.starts))
    return np.bincount(paths.nodes, visits_along_paths, nodes).astype(np.float32)


class Curvature:
    """Measures the curvature of both tables.

    Attributes:
        noise_weight: Visits are counted in tokens, and one drawn noise word counts for so many.
    """

    def __init__(self, plan: Word2VecPlan) -> None:
        # `derivative` is that of one score's gradient; a sigmoid's is p(1 - p). `targets` is the scores of an example.
        targets: float
        output_visits: NDArray[np.floating] = plan.visits
        self.noise_weight = _SOFTMAX_NOISE_WEIGHT
        if plan.negatives:
            derivative = plan.negatives / (1 + plan.negatives) ** 2  # at p = 1 / (1 + negatives)
            targets = plan.targets
            self.noise_weight = plan.negatives / ceil_div(plan.negatives, REUSE)  # the windows that one draw serves
        elif plan.paths:
            derivative = 1 / 4  # at p = 1 / 2
            output_visits = node_visits(plan.visits, plan.paths, plan.words)
            targets = float(output_visits.sum() / plan.visits.sum())  # the mean length of a path
        else:
            derivative = _SOFTMAX_DERIVATIVE
            targets = 1

        # What one token brings to its input row, and to an output row.
        self._input_derivative = plan.context_size * targets * derivative
        self._output_derivative = plan.examples_per_window * derivative
        self._input_sample = sample_rows(plan.visits)
        self._output_sample = sample_rows(output_visits)
        self._directions = min(SPREAD_DIRECTIONS, plan.settings.dim, plan.words)
        self._inputs_per_example = plan.inputs_per_example

    def measure(self, inputs: Floats, outputs: Floats, learning_rate: float) -> tuple[Damping, Damping]:
        """The damping for the inputs, and that for the outputs."""
        return (
            self._damping(outputs[self._output_sample], learning_rate * self._input_derivative),
            self._damping(inputs[self._input_sample], learning_rate * self._output_derivative),
        )

    def _damping(self, partners: Floats, step: float) -> Damping:
        """The damping of rows that meet `partners`, (sample, stride). It avoids BLAS, whose sums vary by threads."""
        with np.errstate(all="ignore"):  # a run that blows up is stopped by its loss
            mean = partners.mean(axis=0)
            length = max(float((mean * mean).sum()), 1e-30) ** 0.5
            direction = mean / np.float32(length)
            moment = float((partners * partners).sum()) / SAMPLE_ROWS
            moment_along = float(np.square((partners * direction).sum(axis=1)).mean())
        # Averaging a context's rows keeps their mean, and shrinks the rest.
        moment_across = max(0, moment - moment_along) / self._directions / self._inputs_per_example
        max_moment = moment * _MAX_FACTOR / _ASSUMED_SHARE
        scale = step * _ASSUMED_SHARE
        return Damping(direction, scale * moment_along, scale * moment_across, scale * max_moment)
