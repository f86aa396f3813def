"""A long job's progress, on standard error."""

import math
import sys
import time
from typing import Any, Self

from wordvane.cli.shared.printing import print_status
from wordvane.progress import Progress

_SECONDS_BETWEEN_LINES = 30  # where there is no terminal to draw a bar on
_MAX_EPOCH_LINES = 20  # small corpora get many epochs, and about this many lines show how the loss falls


def duration(seconds: float) -> str:
    """Format a time to about two digits: "3.5 s", "12 min"."""
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 100:
        return f"{seconds:.0f} s"
    if seconds < 6000:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


def speed(done: int, seconds: float, noun: str) -> str:
    """Format how many things were done in a second: "1.2M tokens/s"."""
    per_second = done / max(seconds, 1e-3)
    if per_second >= 1e6:
        return f"{per_second / 1e6:.1f}M {noun}/s"
    if per_second < 10:
        return f"{per_second:.1f} {noun}/s"
    return f"{per_second:,.0f} {noun}/s"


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
        self._bar: Any = None  # a rich.progress.Progress, on a terminal
        self._said_compiling = False
        self._last_line_time = time.perf_counter()
        self._epochs_shown = 0

        self._start_times = {"reading": time.perf_counter()}  # by stage
        self._seconds: dict[str, float] = {}  # by stage
        self._stage = "reading"
        self._done = 0  # in this stage, at the last report
        self._done_at_start = 0  # more than 0 in a resumed run

    def __enter__(self) -> Self:
        if sys.stderr.isatty() and not self._quiet:
            from rich import progress
            from rich.console import Console

            self._bar = progress.Progress(
                "{task.description}",
                progress.BarColumn(24),
                "{task.fields[status]}",
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._task = self._bar.add_task("Reading", total=None, status="")
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def __call__(self, progress: Progress) -> None:
        if self._quiet:
            return
        if progress.stage == "compiling":
            if not self._said_compiling:
                print_status("Compiling for this processor. That takes some seconds, and only the first time.")
            self._said_compiling = True
            return

        now = time.perf_counter()
        self._time_stage(progress, now)
        status = self._status(progress)
        if self._epoch_lines:
            self._show_new_epochs(progress, status, now)
        if self._bar:
            self._bar.update(
                self._task,
                description=progress.stage.capitalize(),
                completed=progress.tokens,
                total=progress.total,
                status=status,
            )
        elif now - self._last_line_time > _SECONDS_BETWEEN_LINES:
            print_status(f"{progress.stage.capitalize()}: {status}")
            self._last_line_time = now

    def _time_stage(self, progress: Progress, now: float) -> None:
        """Record how long the stage has run. A job can have a stage twice, or resume half way through one."""
        is_new_stage = progress.stage != self._stage or progress.tokens < self._done
        if is_new_stage and progress.stage != "reading":
            self._start_times[progress.stage] = now
            self._done_at_start = progress.tokens
            self._epochs_shown = len(progress.losses)
        self._stage = progress.stage
        self._done = progress.tokens
        self._seconds[progress.stage] = now - self._start_times[progress.stage]

    def _status(self, progress: Progress) -> str:
        """Return how far the stage has got, how fast, and if its total is known, how long is left."""
        seconds = self._seconds[progress.stage]
        done_here = progress.tokens - self._done_at_start
        pace = speed(done_here, seconds, progress.unit)
        if not progress.total:
            return f"{progress.tokens:,} {progress.unit}, {pace}"
        seconds_left = seconds * (progress.total - progress.tokens) / max(1, done_here)
        return f"{100 * progress.tokens // progress.total}%, {pace}, {duration(seconds_left)} left"

    def _show_new_epochs(self, progress: Progress, status: str, now: float) -> None:
        while self._epochs_shown < len(progress.losses):
            self._epochs_shown += 1
            if _deserves_a_line(progress, self._epochs_shown):
                line = _epoch_line(progress, self._epochs_shown)
                print_status(line if self._bar else f"{line}  ({status})")
                self._last_line_time = now

    def seconds(self, *stages: str) -> float:
        """Return how long those stages took together."""
        return sum(self._seconds.get(stage, 0) for stage in stages)
