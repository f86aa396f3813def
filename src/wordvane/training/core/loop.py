"""The training loop. It reports progress, keeps checkpoints and stops the run; an engine does the training."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict
from typing import Protocol

from wordvane.progress import OnProgress, Progress
from wordvane.training.core.checkpoints import Arrays, Checkpoints
from wordvane.training.core.divergence import diverged
from wordvane.training.core.plan import TrainingPlan
from wordvane.training.core.state import TrainState

_REPORT_SECONDS = 0.1  # between two reports of progress


class Engine(Protocol):
    """What the loop needs of an engine.

    Attributes:
        threads: How many threads it trains on, for the model's record.
        pauses_quickly: Whether Ctrl-C can wait for it to pause, so that a checkpoint is kept.
    """

    threads: int
    pauses_quickly: bool

    def advance(self, state: TrainState, pause: threading.Event, abandon: threading.Event) -> None:
        """Train at least one round from where `state` stands, and go on for a while or until `pause` is set.

        When it returns, the tables match the state. Once `abandon` is set they need not, as the run is being stopped.
        """


def run(
    engine: Engine, plan: TrainingPlan, arrays: Arrays, progress: OnProgress, checkpoints: Checkpoints
) -> TrainState:
    """Train to the end of the plan, from the checkpoint if there is one.

    The engine works on another thread, so that this one can call `progress` and notice Ctrl-C. Any exception stops it.

    Args:
        engine: What trains.
        plan: The run's sizes.
        arrays: All that the engine changes, by name. A checkpoint holds these and the state.
        progress: Called on this thread, ten times a second.
        checkpoints: Where the run is kept.
    """
    state = TrainState(**checkpoints.restore(arrays))
    if not state.fits(plan):
        raise checkpoints.mismatch_error()
    pause = threading.Event()
    abandon = threading.Event()

    progress(_progress_of(state, plan))
    with ThreadPoolExecutor(1, "wordvane") as pool:
        while state.done < plan.total_positions:
            pause.clear()
            advancing = None
            rounds_before = state.rounds
            try:
                advancing = pool.submit(engine.advance, state, pause, abandon)
                while wait([advancing], _REPORT_SECONDS).not_done:
                    progress(_progress_of(state, plan))
                    if checkpoints.is_due():
                        pause.set()
                advancing.result()
                progress(_progress_of(state, plan))
            except BaseException:
                pause.set()
                if not engine.pauses_quickly:
                    abandon.set()
                elif advancing and checkpoints.is_worth_saving() and not advancing.exception():  # waits for the pause
                    checkpoints.save(asdict(state), arrays)
                raise
            if state.rounds == rounds_before:  # positions are left but no round is, so the checkpoint was wrong
                raise checkpoints.mismatch_error()
            if state.done < plan.total_positions and checkpoints.is_due():
                checkpoints.save(asdict(state), arrays)

    last_loss = state.losses[-1]
    if last_loss is not None and last_loss > 2 * plan.untrained_loss:
        raise diverged(f"its last loss, {last_loss:.3g}, is worse than an untrained model's", plan.first_learning_rate)
    return state


def _progress_of(state: TrainState, plan: TrainingPlan) -> Progress:
    return Progress(
        stage="training",
        tokens=state.done * plan.progress_per_epoch // plan.positions,
        total=plan.epochs * plan.progress_per_epoch,
        epochs=plan.epochs,
        losses=tuple(state.losses),
        unit=plan.progress_unit,
    )
