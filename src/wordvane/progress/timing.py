"""Timing the stages of a job, to say how fast it goes and how long is left."""

import time

from wordvane.progress.reports import Progress

COMPILING_NOTE = "Compiling for this processor. That takes some seconds, and only the first time."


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


class StageClock:
    """Times a job's stages from its reports. The first stage has run since the clock was made."""

    def __init__(self) -> None:
        self._made = time.perf_counter()
        self._start_times = {"reading": self._made}  # by stage
        self._seconds: dict[str, float] = {}  # by stage
        self._stage = "reading"
        self._done = 0  # in this stage, at the last report
        self._done_at_start = 0  # more than 0 in a resumed run

    def record(self, progress: Progress) -> bool:
        """Take a report, and return whether it starts a stage. A job can have a stage twice, or resume within one."""
        now = time.perf_counter()
        is_new_stage = progress.stage != "reading" and (progress.stage != self._stage or progress.tokens < self._done)
        if is_new_stage:
            is_whole_job = not self._seconds and progress.stage != "training"  # which alone can be resumed
            self._start_times[progress.stage] = self._made if is_whole_job else now
            self._done_at_start = 0 if is_whole_job else progress.tokens
        self._stage = progress.stage
        self._done = progress.tokens
        self._seconds[progress.stage] = now - self._start_times[progress.stage]
        return is_new_stage

    def status(self, progress: Progress) -> str:
        """Return how far the stage of the last report has got, how fast, and if that is known, how long is left."""
        seconds = self._seconds[progress.stage]
        done_here = progress.tokens - self._done_at_start
        pace = speed(done_here, seconds, progress.unit)
        if not progress.total:
            return f"{progress.tokens:,} {progress.unit}, {pace}"
        percent = 100 * progress.tokens // progress.total
        if done_here <= 0:
            return f"{percent}%"
        seconds_left = seconds * (progress.total - progress.tokens) / done_here
        return f"{percent}%, {pace}, {duration(seconds_left)} left"

    def seconds(self, *stages: str) -> float:
        """Return how long those stages took together."""
        return sum(self._seconds.get(stage, 0) for stage in stages)

    def total_seconds(self) -> float:
        """Return how long the job has run."""
        return time.perf_counter() - self._made
