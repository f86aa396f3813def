"""A long job's progress, on standard error."""

import math
import sys
import time
from typing import Self

from wordvane.cli.shared.printing import print_status
from wordvane.progress import Progress
from wordvane.progress.bars import TerminalBar, share_done
from wordvane.progress.timing import COMPILING_NOTE, StageClock

_SECONDS_BETWEEN_LINES = 30  # where there is no terminal to draw a bar on
_MAX_EPOCH_LINES = 20  # small corpora get many epochs, and about this many lines show how the loss falls


def _deserves_a_line(progress: Progress, epoch: int) -> bool:
    """Return whether an epoch, counted from 1, is among those that are shown."""
    if progress.scores or epoch in (1, progress.epochs):
        return True
    return epoch % math.ceil(progress.epochs / _MAX_EPOCH_LINES) == 0


def _epoch_line(progress: Progress, epoch: int) -> str:
    """Return the losses and scores of a finished epoch, counted from 1."""
    if progress.held_out:
        name = "Part"  # of a Transformer's time budget
    elif progress.unit == "rounds":
        name = "Round"
    else:
        name = "Epoch"
    digits = len(str(progress.epochs))
    loss = progress.losses[epoch - 1]
    fields = [f"{name} {epoch:>{digits}}/{progress.epochs}", "loss -" if loss is None else f"loss {loss:.4f}"]
    if progress.scores:
        fields.append(f"dev F1 {100 * progress.scores[epoch - 1]:.1f}")
    if progress.held_out:
        fields.append(f"held-out loss {progress.held_out[epoch - 1]:.4f}")
    return "  ".join(fields)


class Monitor:
    """A `progress` callback that draws a bar on a terminal, and writes plain lines elsewhere.

    It is a context manager, and the bar is there within its block. It also times the job's stages, for the summary.
    """

    def __init__(self, quiet: bool = False, epoch_lines: bool = True) -> None:
        self._quiet = quiet
        self._epoch_lines = epoch_lines
        self._bar: TerminalBar | None = None
        self._clock = StageClock()
        self._said_compiling = False
        self._last_line_time = time.perf_counter()
        self._epochs_shown = 0

    def __enter__(self) -> Self:
        if sys.stderr.isatty() and not self._quiet:
            self._bar = TerminalBar()
            self._bar.draw("Reading", None, "")
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.close(None)

    def __call__(self, progress: Progress) -> None:
        if self._quiet:
            return
        if progress.stage == "compiling":
            if not self._said_compiling:
                print_status(COMPILING_NOTE)
            self._said_compiling = True
            return

        now = time.perf_counter()
        if self._clock.record(progress):
            self._epochs_shown = len(progress.losses)
        status = self._clock.status(progress)
        if self._epoch_lines:
            self._show_new_epochs(progress, status, now)
        if self._bar:
            self._bar.draw(progress.stage.capitalize(), share_done(progress), status)
        elif now - self._last_line_time > _SECONDS_BETWEEN_LINES:
            print_status(f"{progress.stage.capitalize()}: {status}")
            self._last_line_time = now

    def _show_new_epochs(self, progress: Progress, status: str, now: float) -> None:
        while self._epochs_shown < len(progress.losses):
            self._epochs_shown += 1
            if _deserves_a_line(progress, self._epochs_shown):
                line = _epoch_line(progress, self._epochs_shown)
                print_status(line if self._bar else f"{line}  ({status})")
                self._last_line_time = now

    def seconds(self, *stages: str) -> float:
        """Return how long those stages took together."""
        return self._clock.seconds(*stages)
