"""t-SNE in processes of its own, which can be stopped and leave the page's other questions their core.

Run as a program, this turns vectors on standard input into points on standard output.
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

_MOST_RUNNING, _MOST_KEPT = 2, 32
_PATIENCE = 90  # seconds without being asked for, after which a job is dropped. Hidden tabs ask once a minute
_WAIT = 0.5  # seconds that one question waits for the answer


def _packed(array: Floats) -> bytes:
    np.save(packed := io.BytesIO(), array)
    return packed.getvalue()


class _Job:
    def __init__(self, vectors: Floats) -> None:
        self.points: Floats | None = None
        self.began = self.asked = time.monotonic()
        self.ended, threads = threading.Event(), str(max(1, usable_threads(None) - 1))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],  # -P: nothing is imported from the working folder
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads},
        )
        threading.Thread(target=self._follow, args=[_packed(vectors)], daemon=True).start()
        threading.Thread(target=self._drop_if_forgotten, daemon=True).start()

    def _follow(self, given: bytes) -> None:
        try:
            answer = self.process.communicate(given)[0]
            self.points = None if self.process.returncode else np.load(io.BytesIO(answer))
        finally:
            self.ended.set()

    def _drop_if_forgotten(self) -> None:
        while not self.ended.wait(5):
            if time.monotonic() - self.asked > _PATIENCE:
                self.process.kill()


class TsneJobs:
    def __init__(self) -> None:
        self._jobs, self._lock = dict[Hashable, _Job](), threading.Lock()

    def ask(self, key: Hashable, vectors: Callable[[], Floats]) -> Floats | float:
        """The points; or, until they are there, the seconds so far. The first question starts the job."""
        with self._lock:
            if key not in self._jobs:
                self._make_room()
                self._jobs[key] = _Job(vectors())
            job = self._jobs[key]
            job.asked = time.monotonic()
        if not job.ended.wait(_WAIT):
            return time.monotonic() - job.began
        if job.points is None:
            with self._lock:
                self._jobs.pop(key, None)
            raise WordvaneError(
                "t-SNE was stopped, for newer maps or for lack of memory. Try again, or map fewer words."
            )
        return job.points

    def _make_room(self) -> None:
        """The jobs that were asked for longest ago give way."""
        jobs = sorted(self._jobs.items(), key=lambda entry: -entry[1].asked)
        running = [(key, job) for key, job in jobs if job.points is None]
        for key, job in [*running[_MOST_RUNNING - 1 :], *jobs[_MOST_KEPT - 1 :]]:
            job.process.kill()
            self._jobs.pop(key, None)

    def stop(self) -> None:
        with self._lock:
            for job in self._jobs.values():
                job.process.kill()


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    sys.stdout.buffer.write(_packed(tsne(np.load(io.BytesIO(sys.stdin.buffer.read())), seed=1)))
