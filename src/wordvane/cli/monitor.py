"""Progress and the closing summary of a training run, on standard error."""

import sys
import time
from typing import TYPE_CHECKING, Any, Self

from wordvane.cli.output import count, note
from wordvane.progress import Progress

if TYPE_CHECKING:
    from wordvane.embeddings.embeddings import Embeddings

_LOG_EVERY = 30  # seconds between lines, where there is no terminal to draw a bar on


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _speed(tokens: int, seconds: float) -> str:
    rate = tokens / max(seconds, 1e-3)
    return f"{rate / 1e6:.1f}M tokens/s" if rate >= 1e6 else f"{rate:,.0f} tokens/s"


class Monitor:
    """A `progress` callback that draws a bar on a terminal, and writes plain lines elsewhere."""

    def __init__(self, quiet: bool = False, epoch_lines: bool = True) -> None:
        self._quiet, self._epoch_lines = quiet, epoch_lines
        self._began = {"reading": time.perf_counter()}
        self._seconds: dict[str, float] = {}
        self._logged, self._epochs_shown, self._said_compiling = time.perf_counter(), 0, False
        self._bar: Any = None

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
        seconds = self._seconds[progress.stage] = now - self._began.setdefault(progress.stage, now)
        status = f"{progress.tokens:,} tokens, {_speed(progress.tokens, seconds)}"
        if progress.total:
            left = seconds * (progress.total - progress.tokens) / max(1, progress.tokens)
            done = 100 * progress.tokens // progress.total
            status = f"{done}%, {_speed(progress.tokens, seconds)}, {_duration(left)} left"
        while self._epoch_lines and self._epochs_shown < len(progress.losses):
            loss, self._epochs_shown = progress.losses[self._epochs_shown], self._epochs_shown + 1
            # Small corpora get many epochs, and about twenty lines tell their story.
            if self._epochs_shown % -(-progress.epochs // 20) == 0 or self._epochs_shown in (1, progress.epochs):
                epoch = f"Epoch {self._epochs_shown:>{len(str(progress.epochs))}}/{progress.epochs}"
                note(f"{epoch}  loss {'-' if loss is None else f'{loss:.4f}'}{'' if self._bar else f'  ({status})'}")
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

    def summarize(self, model: "Embeddings", output: str | None) -> None:
        if self._quiet or model.training is None or model.counts is None:
            return
        record, kept = model.training, int(model.counts.sum())
        corpus, settings = record.corpus, record.settings
        source = count(corpus["files"], "file") if corpus["files"] else count(corpus["documents"], "text")
        units = count(corpus["units"], corpus["unit"] if " " not in corpus["unit"] else "unit")
        loss = (
            f"{settings['negatives']} negatives"
            if settings["negatives"]
            else f"{settings['loss'].replace('softmax', 'full')} softmax"
        )
        distinct = count(corpus["distinct_words"], "word")
        reading = _duration(self._seconds["reading"])
        note(f"Read     {count(corpus['tokens'], 'token')} in {units} from {source}, in {reading}")
        note(
            f"Kept     {len(model):,} of {distinct} (minimum count {settings['min_count']}), "
            f"which are {kept / corpus['tokens']:.1%} of the tokens"
        )
        note(
            f"Trained  {record.method}, dimension {model.dim}, window {settings['window']}, {loss}, "
            f"sample {settings['sample']:g}, rate {settings['lr']:g}"
        )
        note(
            f"         {count(settings['epochs'], 'epoch')} on {count(record.threads, 'thread')} in "
            f"{_duration(self._seconds['training'])}, {_speed(kept * settings['epochs'], self._seconds['training'])}"
        )
        if output:
            note(f"Saved    {output}")
        for remark in corpus["notes"]:
            note(f"Note: {remark}")
