"""A cluster that loses its workers or its network, its workers' memory, and fastText's quality on it.

Workers have one thread each, so a seed fixes the result, and a disturbed run can be compared with an undisturbed one.
The job `network` needs root on Linux, and runs only if it is asked for.
"""

import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import common
import numpy as np
from common import SCORES, quality, show, show_header
from network import Network

import wordvane as wv
from wordvane.training.engines.dask.client import connect

sys.path.append(str(common.HERE.parent / "tests"))
from dask_cluster import Cluster
from serial_cluster import shard_corpus

JOBS = ["replace", "memory", "fasttext", "network"]
REPLACEMENTS = 10  # runs of each method, in the job replace
SEEDS = (1, 2, 3)
CHINESE_SETS = ["cwe-analogies", "ca8-morphological", "ca8-semantic", "wordsim240", "wordsim297"]

WORKERS = ["worker1", "worker2", "worker3"]
HOSTS = ["scheduler", "client", *WORKERS]
DELAY = 0.01  # seconds, each way
SHORT_CUT = 10  # seconds. Dask gives up on a silent connection after 30
LONG_CUT = 90  # seconds
NETWORK_LINES = 40_000  # of the corpus, in the job network
NETWORK_METHODS = {"fastText": "--method fasttext", "GloVe": "--method glove --epochs 60"}  # long enough to be cut


class Outage(NamedTuple):
    """Two groups of hosts that cannot reach each other for so many seconds.

    Attributes:
        name: What is cut off, for the table.
        hosts: One group.
        peers: The other group.
        seconds: How long it lasts.
        restarts: Whether a worker that ends is started again.
    """

    name: str
    hosts: list[str]
    peers: list[str]
    seconds: float
    restarts: bool = False


OUTAGES = [
    Outage("One worker", ["worker1"], HOSTS, SHORT_CUT),
    Outage("The scheduler", ["scheduler"], HOSTS, SHORT_CUT),
    Outage("One worker", ["worker1"], HOSTS, LONG_CUT),
    Outage("Two workers, from each other", ["worker1"], ["worker2"], LONG_CUT),
    Outage("The client", ["client"], HOSTS, LONG_CUT),
    Outage("The scheduler, with workers that are started again", ["scheduler"], HOSTS, LONG_CUT, restarts=True),
]


def compare(model: wv.Embeddings, undisturbed: wv.Embeddings) -> str:
    """Return the table's word for whether the two models have the same vectors."""
    return "identical" if np.array_equal(model.vectors, undisturbed.vectors) else "DIFFERENT"


def peak_mb(process: subprocess.Popen) -> int:
    """Return the most memory that the process has had resident, mapped files included."""
    [kilobytes] = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return round(int(kilobytes) * 1024 / 1e6)


def english_scores(model: wv.Embeddings) -> list[float]:
    return quality(model, model.words)


def chinese_scores(model: wv.Embeddings) -> list[float]:
    return [100 * score.value for score in wv.evaluate(model, CHINESE_SETS, compose=False).values()]


class Clusters(common.Bench):
    """The jobs. Each prints a table."""

    def replace(self) -> None:
        """Kill all workers at a random moment of each run, and start new ones."""
        generator = random.Random(0)
        show_header("Method", "Killed at, % of the run", "Stage", "Vectors", *SCORES)
        with (
            Cluster(self.folder, self.options.workers) as cluster,
            connect(cluster.address, self.options.workers) as client,
        ):
            for method in (wv.SkipGram(), wv.FastText(), wv.GloVe()):
                wv.train(self.sample, replace(method, epochs=1), cluster=client)  # compiles
                began = time.perf_counter()
                undisturbed = wv.train(self.english, method, cluster=client)
                seconds = time.perf_counter() - began
                show(method.name, "never", "", "", *english_scores(undisturbed))
                for _ in range(REPLACEMENTS):
                    stage = None
                    while stage is None:  # or the run was quicker this time, and ended first
                        share = generator.random()
                        model, stage = self.train_with_replacement(share * seconds, method, cluster, client)
                    show("", 100 * share, stage, compare(model, undisturbed), *english_scores(model))

    def train_with_replacement(
        self, seconds: float, method: Any, cluster: Cluster, client: Any
    ) -> tuple[wv.Embeddings, str | None]:
        """Replace all workers so many seconds into a run. Return the model, and the stage that it was then in."""
        stages = ["connecting"]
        killed_in = []

        def kill() -> None:
            killed_in.append(stages[-1])
            cluster.replace_workers()

        cluster.wait_for_workers(client)
        timer = threading.Timer(seconds, kill)
        timer.start()
        model = wv.train(self.english, method, cluster=client, progress=lambda progress: stages.append(progress.stage))
        timer.cancel()
        was_in_time = bool(killed_in)
        timer.join()
        return model, killed_in[0] if was_in_time else None

    def memory(self) -> None:
        """Measure each worker's peak, on workers that are new. Without subsampling there are more cells."""
        show_header("GloVe", "Budget", "Cells", "Each worker's peak, MB")
        jobs = [("A few lines, to compile", self.sample, None), ("A few lines", self.sample, None)]
        jobs += [("The corpus", self.english, memory) for memory in (None, "1GB", "256MB", "64MB")]
        jobs += [("Four copies of it", self.unpack(self.english, "four.txt", 4), "256MB")]
        for name, corpus, memory in jobs:
            with (
                tempfile.TemporaryDirectory() as folder,
                Cluster(folder, self.options.workers) as cluster,
                connect(cluster.address, self.options.workers) as client,
            ):
                model = wv.train(corpus, wv.GloVe(sample=0, epochs=1, memory=memory), cluster=client)
                peaks = ", ".join(str(peak_mb(worker)) for worker in cluster.workers)
            show(name, memory or "default", f"{model.training.matrix.cells:,}", peaks)

    def fasttext(self) -> None:
        """Score fastText as the mean of several seeds, with the workers' tasks run in turn in this process."""

        def table(path: Path, scores_of: Callable[[wv.Embeddings], list[float]], names: list[str]) -> None:
            corpus = wv.Corpus.read(path)
            show_header("fastText, workers", "Last loss", "Analogies by seed", *names)
            for workers in (None, *self.options.serial_workers):
                source = shard_corpus(corpus, workers) if workers else corpus
                losses = []
                scores = []
                for seed in SEEDS:
                    model = wv.train(source, wv.FastText(), seed=seed, threads=1)
                    losses.append(model.training.losses[-1])
                    scores.append(scores_of(model))
                by_seed = ", ".join(f"{seed_scores[0]:.1f}" for seed_scores in scores)
                show(workers, f"{statistics.mean(losses):.2f}", by_seed, *np.mean(scores, axis=0).tolist())

        if self.options.chinese:
            table(self.unpack(self.options.chinese, "zh.txt"), chinese_scores, CHINESE_SETS)
        table(self.english, english_scores, SCORES)

    def network(self) -> None:
        """Run the command with every process at an address of its own, and cut the network during training."""
        corpus = self.folder / "part.txt"
        with self.english.open("rb") as lines:
            corpus.write_bytes(b"".join(islice(lines, NETWORK_LINES)))
        show_header("Method", "Cut off", "For, s", "Workers that ended", "Vectors", "What the command said")
        for name, method in NETWORK_METHODS.items():
            undisturbed, _, _ = self.across_network(corpus, method, None)
            show(name, "Nothing", "", "", "", "")
            for outage in OUTAGES:
                model, ended, notes = self.across_network(corpus, method, outage)
                show("", outage.name, outage.seconds, ended, compare(model, undisturbed), notes)

    def across_network(self, corpus: Path, method: str, outage: Outage | None) -> tuple[wv.Embeddings, int, str]:
        """Train with the method's flags. Return the model, how many workers ended, and the notes about waiting."""
        with (
            tempfile.TemporaryDirectory() as folder,
            Path(folder, "dask.log").open("w") as log,
            Path(folder, "command.log").open("w+") as command_log,
            Network(HOSTS, DELAY) as network,
        ):
            address = f"tcp://{network.addresses['scheduler']}:8786"
            output = Path(folder, "model.wv")

            def dask(host: str, *arguments: object) -> subprocess.Popen:
                flags = ["--host", network.addresses[host], "--no-dashboard"]
                return network.start(host, "-m", "dask", *arguments, *flags, stdout=log, stderr=log, cwd=folder)

            def start_worker(host: str) -> subprocess.Popen:
                return dask(host, "worker", address, "--nthreads", 1, "--local-directory", folder)

            dask("scheduler", "scheduler")
            workers = {host: start_worker(host) for host in WORKERS}
            flags = f"{method} --cluster {address} --workers {len(WORKERS)} --checkpoint-every 15".split()
            command = network.start(
                "client", "-m", "wordvane", "train", corpus, "-o", output, *flags, stderr=command_log
            )
            ended = 0
            cut_at = None
            while command.poll() is None:
                time.sleep(0.1)
                if outage and cut_at is None and Path(f"{output}.checkpoint").exists():
                    time.sleep(2)  # into the rounds after the first checkpoint
                    network.cut(outage.hosts, outage.peers)
                    cut_at = time.monotonic()
                if cut_at and time.monotonic() > cut_at + outage.seconds:
                    network.heal()
                for host in [host for host, worker in workers.items() if worker.poll() is not None]:
                    ended += 1
                    del workers[host]
                    if outage and outage.restarts:
                        workers[host] = start_worker(host)
            command_log.seek(0)
            messages = command_log.read()
            was_disturbed = cut_at is not None and time.monotonic() > cut_at + SHORT_CUT
            if command.returncode or (outage and not was_disturbed):
                sys.exit(f"The command failed, or its training was over before the cut:\n{messages}")
            return wv.load(output), ended, " ".join(re.findall(r"Note: (.*?)\. The run waits", messages))


def main() -> None:
    parser = common.make_parser(__doc__, JOBS)
    parser.set_defaults(only=JOBS[:-1])
    parser.add_argument("--workers", type=int, default=2, help="processes, in the jobs replace and memory")
    parser.add_argument(
        "--serial-workers", type=int, nargs="+", default=[2, 8, 32], help="workers, in the job fasttext"
    )
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that processes and namespaces are cleared away
    with tempfile.TemporaryDirectory() as folder:
        bench = Clusters(options, Path(folder), ["distributed"])
        for job in options.only:
            getattr(bench, job)()


if __name__ == "__main__":
    main()
