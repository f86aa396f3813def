"""t-SNE in processes of its own, which can be stopped, and which leave a core for the page's other questions.

Run as a program, this module turns vectors on standard input into points on standard output, both as .npy.
"""

import io
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Hashable

import numpy as np

from wordvane._util.machine import usable_threads
from wordvane.analysis.maps import tsne
from wordvane.embeddings.search import Floats
from wordvane.errors import WordvaneError

_MAX_RUNNING = 2  # jobs at one time
_MAX_JOBS = 32  # that are remembered, finished or not
_ABANDONED_AFTER = 90  # seconds without a question, after which a job is killed. Hidden tabs ask once a minute
_ANSWER_WAIT = 0.5  # seconds that one question waits for the points


def _to_npy(array: Floats) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def _from_npy(content: bytes) -> Floats:
    array: Floats = np.load(io.BytesIO(content))
    return array


class _Job:
    """One run of t-SNE, which starts at once. `points` stays None if its process is killed or fails."""

    def __init__(self, vectors: Floats) -> None:
        self.points: Floats | None = None
        self.start_time = time.monotonic()
        self.last_asked = self.start_time
        self.ended = threading.Event()
        threads = str(max(1, usable_threads(None) - 1))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],  # -P: nothing is imported from the working folder
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads},
        )
        threading.Thread(target=self._communicate, args=[_to_npy(vectors)], daemon=True).start()
        threading.Thread(target=self._kill_if_abandoned, daemon=True).start()

    def _communicate(self, vectors: bytes) -> None:
        """Send the vectors to the process, and wait for its points."""
        try:
            output, _ = self.process.communicate(vectors)
            if self.process.returncode == 0:
                self.points = _from_npy(output)
        finally:
            self.ended.set()

    def _kill_if_abandoned(self) -> None:
        while not self.ended.wait(5):
            if time.monotonic() - self.last_asked > _ABANDONED_AFTER:
                self.process.kill()


class TsneJobs:
    """The running and the finished jobs. The page asks for a map again and again, until its job has ended."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, _Job] = {}
        self._lock = threading.Lock()

    def ask(self, key: Hashable, get_vectors: Callable[[], Floats]) -> Floats | float:
        """Return the points or, until they are there, the seconds so far. The first question starts the job."""
        with self._lock:
            if key not in self._jobs:
                self._make_room()
                self._jobs[key] = _Job(get_vectors())
            job = self._jobs[key]
            job.last_asked = time.monotonic()
        if not job.ended.wait(_ANSWER_WAIT):
            return time.monotonic() - job.start_time
        if job.points is None:
            with self._lock:
                self._jobs.pop(key, None)
            raise WordvaneError(
                "t-SNE was stopped, for newer maps or for lack of memory. Try again, or map fewer words."
            )
        return job.points

    def _make_room(self) -> None:
        """Drop the jobs that were asked for longest ago, so that one more is within both limits."""
        newest_first = sorted(self._jobs, key=lambda key: -self._jobs[key].last_asked)
        running = [key for key in newest_first if self._jobs[key].points is None]
        for key in {*running[_MAX_RUNNING - 1 :], *newest_first[_MAX_JOBS - 1 :]}:
            self._jobs.pop(key).process.kill()

    def stop(self) -> None:
        """Kill every job's process."""
        with self._lock:
            for job in self._jobs.values():
                job.process.kill()


def _main() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    vectors = _from_npy(sys.stdin.buffer.read())
    sys.stdout.buffer.write(_to_npy(tsne(vectors, seed=1)))


if __name__ == "__main__":
    _main()
