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
    def __init__(self, folder, workers, threads=1, **process):
        self.file, self._log, self._processes = Path(folder, "scheduler.json"), Path(folder, "dask.log"), []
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
        how = ["--nthreads", threads, "--no-nanny", "--memory-limit", limit, "--local-directory", self._log.parent]
        return self._start("worker", self.address, *how, **process)

    def replace_workers(self, number=None, **process):
        """Kill the workers that `workers` lists, and start so many new ones; by default as many."""
        for worker in self.workers:
            worker.kill()
        for worker in self.workers:
            worker.wait()
        self.workers = [self.add_worker(**process) for _ in range(len(self.workers) if number is None else number)]

    def wait_for_workers(self, client):
        """Until the scheduler knows those that `workers` lists, and no others."""
        pids = {worker.pid for worker in self.workers}
        while client.run_on_scheduler(lambda dask_scheduler: {w.pid for w in dask_scheduler.workers.values()}) != pids:
            assert all(worker.poll() is None for worker in self.workers), self._log.read_text()
            time.sleep(0.05)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.wait()
