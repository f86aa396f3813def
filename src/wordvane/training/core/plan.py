"""How long a run is, and how its learning rate falls.

An epoch passes over positions: the ids of a corpus for word2vec, and the cells of a matrix for GloVe.
"""

from dataclasses import dataclass

_MIN_RATE_SHARE = 1e-4  # the learning rate stops falling this close to its end, as a share of its whole fall


@dataclass(kw_only=True, eq=False)
class TrainingPlan:
    """The sizes and learning rates of a run.

    Attributes:
        epochs: The number of passes.
        positions: The number of positions in one epoch.
        first_learning_rate: The rate at the start.
        last_learning_rate: The rate at the end.
        untrained_loss: The mean loss of a model that knows nothing, by which a run that diverges is recognized.
        progress_per_epoch: What one epoch amounts to, for users: so many tokens, or cells.
        progress_unit: The name of what `progress_per_epoch` counts.
    """

    epochs: int
    positions: int
    first_learning_rate: float
    last_learning_rate: float
    untrained_loss: float
    progress_per_epoch: int
    progress_unit: str

    @property
    def total_positions(self) -> int:
        """The positions of all epochs."""
        return self.epochs * self.positions

    def learning_rate_at(self, done: int) -> float:
        """The learning rate after so many positions. It falls in a straight line, as in Mikolov et al. 2013."""
        share_done = min(1 - _MIN_RATE_SHARE, done / self.total_positions)
        return self.first_learning_rate + (self.last_learning_rate - self.first_learning_rate) * share_done


def ceil_div(size: int, part_size: int) -> int:
    """The number of parts that it takes to hold `size`."""
    return -(-size // part_size)
