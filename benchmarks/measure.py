"""Timing whole processes, on Linux."""

import os
import platform
import re
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path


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


def processor() -> tuple[str, set[str]]:
    """Its name and its features."""
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    return facts.get("model name", platform.machine()), set(facts.get("flags", "").split())
