"""Timing whole processes, on Linux, and calls within this one."""

import math
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SHORTEST_SAMPLE = 0.01  # seconds; a faster call is repeated to fill them, so that reading the clock costs nothing


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float  # resident, mapped files included; of the process or of its largest child
    own_mb: float  # resident, less mapped files; sampled 50 times a second
    output: str


def python(*arguments: object, **environment: str) -> Run:
    """Run Python with these arguments."""
    command, peaks, ended = [sys.executable, *map(str, arguments)], {"VmHWM": 0, "RssAnon": 0}, threading.Event()

    def watch(pid: int) -> None:
        while not ended.wait(0.02):
            try:
                family = [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
                status = "".join(Path(f"/proc/{member}/status").read_text() for member in family)
            except OSError:  # one has just ended
                continue
            for name, size in re.findall(r"(VmHWM|RssAnon):\s+(\d+)", status):
                peaks[name] = max(peaks[name], int(size))

    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, env=os.environ | environment)
        threading.Thread(target=watch, args=[process.pid], daemon=True).start()
        process.wait()
        seconds = time.perf_counter() - began
        ended.set()
        output.seek(0)
        text = output.read()
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{text}")
    return Run(seconds, peaks["VmHWM"] * 1024 / 1e6, peaks["RssAnon"] * 1024 / 1e6, text)


def median(runs: list[Run]) -> Run:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


@dataclass(frozen=True)
class Timing:
    seconds: float  # of one call: the median of those after the first
    cpu_seconds: float  # the same in processor time, of all threads and of child processes
    first_seconds: float  # of the first call, which also imports, compiles and fills caches


def calls(
    *functions: Callable[[], object], budget: float = 0.5, rounds: int = 3, patience: float = math.inf
) -> list[Timing]:
    """Time each function, in turns, so that a slow spell of the machine falls on all alike.

    After a first call of each, the turns go on for `budget` seconds in all, and for at least `rounds` rounds.
    With no rounds and no budget, the first call is the only one. So it is for a function whose first call takes
    more than `patience` seconds.
    """
    firsts = [_sample(function, 1) for function in functions]
    samples: list[list[tuple[float, float]]] = [[] for _ in functions]
    deadline = time.perf_counter() + budget
    repeated = [side for side in zip(functions, firsts, samples, strict=True) if side[1][0] <= patience]
    rounds_done = 0
    while repeated and (rounds_done < rounds or time.perf_counter() < deadline):
        rounds_done += 1
        for function, first, taken in repeated:
            latest, _ = taken[-1] if taken else first
            repeats = max(1, int(SHORTEST_SAMPLE / latest))
            taken.append(_sample(function, repeats))
    timings = []
    for first, taken in zip(firsts, samples, strict=True):
        wall, cpu = zip(*(taken or [first]), strict=True)
        timings.append(Timing(statistics.median(wall), statistics.median(cpu), first[0]))
    return timings


def _sample(function: Callable[[], object], repeats: int) -> tuple[float, float]:
    """The mean seconds of some calls, by the wall clock and in processor time."""
    cpu_began = _cpu_seconds()
    began = time.perf_counter()
    for _ in range(repeats):
        function()
    return (time.perf_counter() - began) / repeats, (_cpu_seconds() - cpu_began) / repeats


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def processor() -> tuple[str, set[str]]:
    """Its name and its features."""
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    return facts.get("model name", platform.machine()), set(facts.get("flags", "").split())
