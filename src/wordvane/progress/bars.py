"""The bar that `progress=True` draws: in a notebook, on a terminal, or as lines in a log."""

import html
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Protocol

from wordvane.progress.reports import OnProgress, Progress
from wordvane.progress.timing import COMPILING_NOTE, StageClock, duration

_WIDTH = 24  # characters
_SECONDS_BETWEEN_FRAMES = 0.2  # in a notebook, whose server limits the rate of messages
_SECONDS_BETWEEN_LINES = 10


class Bar(Protocol):
    """A place to show progress."""

    def draw(self, label: str, share: float | None, status: str) -> None:
        """Show a stage's name, the share of it that is done if that is known, and a few words on its speed."""

    def close(self, summary: str | None) -> None:
        """Stop drawing, and leave a line in the bar's place, or nothing."""


class TerminalBar:
    """A bar on standard error that is redrawn in place. Lines that are printed there meanwhile go above it."""

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        self._display = progress.Progress(
            "{task.description}",
            progress.BarColumn(_WIDTH),
            "{task.fields[status]}",
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._display.add_task("", total=None, status="")
        self._display.start()

    def draw(self, label: str, share: float | None, status: str) -> None:
        total = None if share is None else 1
        self._display.update(self._task, description=label, completed=share or 0, total=total, status=status)

    def close(self, summary: str | None) -> None:
        self._display.stop()
        if summary:
            sys.stderr.write(f"{summary}\n")


class NotebookBar:
    """An HTML bar in a cell's output, which needs no widgets."""

    def __init__(self) -> None:
        self._handle = import_module("IPython.display").display({"text/plain": ""}, raw=True, display_id=True)
        self._last_frame = ("", 0.0)  # its label and its time

    def draw(self, label: str, share: float | None, status: str) -> None:
        last_label, last_time = self._last_frame
        if label == last_label and time.perf_counter() - last_time < _SECONDS_BETWEEN_FRAMES:
            return
        self._last_frame = (label, time.perf_counter())
        value = "" if share is None else f' value="{share:.3f}"'
        markup = f"{html.escape(label)} <progress{value}></progress> {html.escape(status)}"
        self._handle.update({"text/html": markup, "text/plain": _as_line(label, share, status)}, raw=True)

    def close(self, summary: str | None) -> None:
        self._handle.update({"text/plain": summary or ""}, raw=True)


class LogBar:
    """A line on standard error for each stage, and every few seconds, where nothing can be redrawn."""

    def __init__(self) -> None:
        self._labels: set[str] = set()
        self._last_time = time.perf_counter()

    def draw(self, label: str, share: float | None, status: str) -> None:
        if label in self._labels and time.perf_counter() - self._last_time < _SECONDS_BETWEEN_LINES:
            return
        self._labels.add(label)
        self._last_time = time.perf_counter()
        sys.stderr.write(f"{_as_line(label, share, status)}\n")

    def close(self, summary: str | None) -> None:
        if summary:
            sys.stderr.write(f"{summary}\n")


def _as_line(label: str, share: float | None, status: str) -> str:
    """Return a bar in plain characters."""
    if share is None:
        return f"{label}: {status}"
    filled = "#" * round(share * _WIDTH)
    return f"{label} [{filled:<{_WIDTH}}] {status}"


def share_done(progress: Progress) -> float | None:
    """Return how much of the stage is done, from 0 to 1, or None if its total is not known."""
    return min(1, progress.tokens / progress.total) if progress.total else None


def _open_bar() -> Bar:
    """Return the kind of bar that suits where this program runs."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):  # IPython on a terminal has none
        return NotebookBar()
    return TerminalBar() if sys.stderr.isatty() else LogBar()


@contextmanager
def drawing_bar() -> Iterator[OnProgress]:
    """Provide a `progress` callback that draws a bar. If the block ends well, a line with its time is left."""
    bar = _open_bar()
    clock = StageClock()
    latest: Progress | None = None

    def draw(progress: Progress) -> None:
        nonlocal latest
        if progress.stage == "compiling":
            bar.draw("Starting", None, COMPILING_NOTE)
            return
        latest = progress
        clock.record(progress)
        bar.draw(progress.stage.capitalize(), share_done(progress), clock.status(progress))

    summary = None
    try:
        yield draw
        label = latest.stage.capitalize() if latest else "Done"
        summary = _as_line(label, 1, f"100% in {duration(clock.total_seconds())}")
    finally:
        bar.close(summary)
