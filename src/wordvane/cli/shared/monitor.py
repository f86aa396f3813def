"""A long job's progress, on standard error."""

import sys
import time
from typing import Any, Self

from wordvane.cli.shared.output import note
from wordvane.progress import Progress

_LOG_EVERY = 30  # seconds between lines, where there is no terminal to draw a bar on


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def speed(done: int, seconds: float, unit: str) -> str:
    rate = done / max(seconds, 1e-3)
    return f"{rate / 1e6:.1f}M {unit}/s" if rate >= 1e6 else f"{rate:,.{int(rate < 10)}f} {unit}/s"


class Monitor:
    """A `progress` callback that draws a bar on a terminal, and writes plain lines elsewhere."""

    def __init__(self, quiet: bool = False, epoch_lines: bool = True) -> None:
        self._quiet, self._epoch_lines = quiet, epoch_lines
        self._began = {"reading": time.perf_counter()}
        self._seconds: dict[str, float] = {}
        self._logged, self._epochs_shown, self._said_compiling = time.perf_counter(), 0, False
        self._bar: Any = None
        self._last, self._first = ("reading", 0), 0

    def __enter__(self) -> Self:
        if sys.stderr.isatty() and not self._quiet:
            from rich import progress
            from rich.console import Console

            columns = "{task.description}", progress.BarColumn(24), "{task.fields[status]}"
            self._bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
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
                note("Compiling for this processor. That takes some seconds, and only the first time.")
            self._said_compiling = True
            return
        now = time.perf_counter()
        stage, before = self._last
        # A job can have a stage twice, or resume half way.
        if progress.stage != "reading" and (progress.stage != stage or progress.tokens < before):
            self._began[progress.stage], self._first = now, progress.tokens
            self._epochs_shown = len(progress.losses)
        self._last = progress.stage, progress.tokens
        seconds = self._seconds[progress.stage] = now - self._began[progress.stage]
        pace = speed(progress.tokens - self._first, seconds, progress.unit)
        status = f"{progress.tokens:,} {progress.unit}, {pace}"
        if progress.total:
            left = seconds * (progress.total - progress.tokens) / max(1, progress.tokens - self._first)
            done = 100 * progress.tokens // progress.total
            status = f"{done}%, {pace}, {duration(left)} left"
        while self._epoch_lines and self._epochs_shown < len(progress.losses):
            loss, self._epochs_shown = progress.losses[self._epochs_shown], self._epochs_shown + 1
            # Small corpora get many epochs, and about twenty lines tell their story.
            if (
                progress.scores
                or self._epochs_shown % -(-progress.epochs // 20) == 0
                or self._epochs_shown in (1, progress.epochs)
            ):
                name = "Part" if progress.held_out else "Round" if progress.unit == "rounds" else "Epoch"
                epoch = f"{name} {self._epochs_shown:>{len(str(progress.epochs))}}/{progress.epochs}"
                scored = f"  dev F1 {100 * progress.scores[self._epochs_shown - 1]:.1f}" if progress.scores else ""
                scored += (
                    f"  held-out loss {progress.held_out[self._epochs_shown - 1]:.4f}" if progress.held_out else ""
                )
                scored += "" if self._bar else f"  ({status})"
                note(f"{epoch}  loss {'-' if loss is None else f'{loss:.4f}'}{scored}")
                self._logged = now
        if self._bar:
            self._bar.update(
                self._task,
                description=progress.stage.capitalize(),
                completed=progress.tokens,
                total=progress.total,
                status=status,
            )
        elif now - self._logged > _LOG_EVERY:
            note(f"{progress.stage.capitalize()}: {status}")
            self._logged = now

    def seconds(self, *stages: str) -> float:
        return sum(self._seconds.get(stage, 0) for stage in stages)
