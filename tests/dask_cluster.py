"""A real Dask scheduler and workers, as processes on loopback.

Their HTTP servers listen on every interface unless they are given an address, even with --no-dashboard.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """A scheduler and so many workers, which are killed when the `with` block ends. `process` is for `Popen`.

    Attributes:
        address: The scheduler's address.
        file: The scheduler's file, which stands for that.
        scheduler: Its process.
        workers: The processes of the workers that it began with, or of their replacements.
    """

    def __init__(self, folder, workers, threads=1, **process):
        self.file = Path(folder, "scheduler.json")
        self._log = Path(folder, "dask.log")
        self._processes = []
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", self.file)
        while not (self.file.exists() and self.file.read_text().endswith("}")):
            assert self.scheduler.poll() is None, self._log.read_text()
            time.sleep(0.05)
        self.address = json.loads(self.file.read_text())["address"]
        self.workers = [self.add_worker(threads, **process) for _ in range(workers)]

    def _start(self, *arguments, **process):
        with self._log.open("a") as log:
            command = [sys.executable, "-m", "dask", *map(str, arguments), *_LOOPBACK]
            self._processes.append(subprocess.Popen(command, stdout=log, stderr=log, cwd=self._log.parent, **process))
        return self._processes[-1]

    def add_worker(self, threads=1, limit=0, **process):
        """Start a worker with that memory limit, or with none, and return its process."""
        flags = ["--nthreads", threads, "--no-nanny", "--memory-limit", limit, "--local-directory", self._log.parent]
        return self._start("worker", self.address, *flags, **process)

    def replace_workers(self, number=None, **process):
        """Kill the workers that `workers` lists, and start so many new ones; by default as many."""
        for worker in self.workers:
            worker.kill()
        for worker in self.workers:
            worker.wait()
        if number is None:
            number = len(self.workers)
        self.workers = [self.add_worker(**process) for _ in range(number)]

    def wait_for_workers(self, client):
        """Wait until the scheduler knows those that `workers` lists, and no others."""

        def known_pids(dask_scheduler):
            return {worker.pid for worker in dask_scheduler.workers.values()}

        pids = {worker.pid for worker in self.workers}
        while client.run_on_scheduler(known_pids) != pids:
            assert all(worker.poll() is None for worker in self.workers), self._log.read_text()
            time.sleep(0.05)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.wait()
