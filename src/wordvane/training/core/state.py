"""How far a run has come, and its losses so far."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wordvane.training.core.divergence import diverged
from wordvane.training.core.plan import TrainingPlan

_MAX_LOSS_RATIO = 1_000  # of a chunk's loss to an untrained model's. Beyond it, the run has blown up


class LossStats(NamedTuple):
    """What a kernel reports of the work that it did. To save time, it computes the loss of only some examples."""

    examples: int
    measured: int  # the examples whose loss was computed
    loss: float  # the sum of their losses

    def plus(self, other: "LossStats") -> "LossStats":
        """The statistics of both pieces of work together."""
        return LossStats(self.examples + other.examples, self.measured + other.measured, self.loss + other.loss)


@dataclass
class TrainState:
    """How far a run has come. With the tables, it is all that a checkpoint needs, so it holds only JSON's types.

    Attributes:
        rounds: The rounds that were handed out.
        done: The positions that were trained, over all epochs.
        examples: The examples that those gave.
        losses: The mean loss of each finished epoch; None for an epoch without examples.
        begun: For each later epoch that has begun: [positions, examples measured, the sum of their losses].
            There can be several, since a thread may start on an epoch while another finishes the one before.
    """

    rounds: int = 0
    done: int = 0
    examples: int = 0
    losses: list[float | None] = field(default_factory=list)
    begun: list[list[Any]] = field(default_factory=list)

    def fits(self, plan: TrainingPlan) -> bool:
        """Whether its epochs, finished and begun, add up to the positions that are done, and lie within the plan."""
        in_finished_epochs = len(self.losses) * plan.positions
        in_begun_epochs = sum(positions for positions, _, _ in self.begun)
        return self.done == in_finished_epochs + in_begun_epochs <= plan.total_positions

    def record(self, plan: TrainingPlan, epoch: int, positions: int, stats: LossStats) -> None:
        """Count so many positions of an epoch as trained. It raises `TrainingError` if their loss has blown up."""
        max_loss = _MAX_LOSS_RATIO * max(1, plan.untrained_loss) * stats.measured
        if not stats.loss <= max_loss:  # true of NaN too
            raise diverged(f"the loss blew up in epoch {epoch + 1}", plan.first_learning_rate)
        self.done += positions
        self.examples += stats.examples

        index = epoch - len(self.losses)
        while len(self.begun) <= index:
            self.begun.append([0, 0, 0.0])
        epoch_positions, measured, loss = self.begun[index]
        self.begun[index] = [epoch_positions + positions, measured + stats.measured, loss + stats.loss]

        while self.begun and self.begun[0][0] == plan.positions:  # the oldest epoch is finished
            _, measured, loss = self.begun.pop(0)
            self.losses.append(loss / measured if measured else None)
