"""Deterministic, resumed, updated and clustered runs, beside plain ones. docs/benchmarks.md has the method."""

import hashlib
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import common
import numpy as np
from common import SCORES, medians, quality, show, show_header, spread

import wordvane as wv
from wordvane._util.parallel import thread_pool
from wordvane.kernels.merging import Damping
from wordvane.training.core import padded
from wordvane.training.core.checkpoints import Checkpoints
from wordvane.training.engines.dask.client import connect
from wordvane.training.word2vec.dask.changes import Changes, merge_changes

sys.path.append(str(common.HERE.parent / "tests"))
from dask_cluster import Cluster
from serial_cluster import shard_corpus

JOBS = ["deterministic", "others", "resume", "threads", "update", "workers", "many", "round", "speed"]
SEEDS, KILLS = (1, 2, 3), 20
CHINESE = ["cwe-analogies", "wordsim240", "wordsim297"]
OTHERS = [wv.CBOW(), wv.FastText(), wv.GloVe(), wv.SVD()]


def timed(source: object, method: object = None, **how: object) -> tuple[wv.Embeddings, float]:
    began = time.perf_counter()
    return wv.train(source, method, **how), time.perf_counter() - began


def scores(model: wv.Embeddings) -> list[float]:
    return quality(model, model.words)


def chinese_scores(model: wv.Embeddings) -> list[float]:
    return [100 * score.value for score in wv.evaluate(model, CHINESE, compose=False).values()]


def bytes_sent(client: object) -> int:
    return sum(client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values())


def round_seconds(table: np.ndarray, dim: int, workers: int, threads: int) -> float:
    """What one of so many workers does with a table in a round besides training it, if every row changes."""
    rows, visits = range(len(table) // workers), np.ones(len(table), np.float32)
    damping = Damping(np.eye(table.shape[1], dtype=np.float32)[0], 0.1, 0.01, 1.0)
    began = time.perf_counter()
    with thread_pool(threads) as pool:
        changes = Changes.between(table, padded.copy_table(table, 0, pool), visits, dim, pool)
        # Other parts of its changes stand for those that the others send.
        parts = [changes.within(range(rank * len(rows), (rank + 1) * len(rows))) for rank in range(workers)]
        merge_changes([part._replace(rows=parts[0].rows) for part in parts], rows, damping, pool)
        changes.add_to(padded.copy_table(table, 0, pool), pool)
    return time.perf_counter() - began


class Runs(common.Bench):
    def prepare(self) -> None:
        self.corpus = wv.Corpus.read(self.english)
        for method in (None, *OTHERS):  # compiles
            for deterministic in (False, True):
                wv.train(self.sample, method, deterministic=deterministic)

    def digest(self, model: wv.Embeddings) -> str:
        model.save(self.folder / "saved")
        return hashlib.sha256((self.folder / "saved").read_bytes()).hexdigest()[:8]

    def deterministic(self) -> None:
        kinds = {("Lock-free", 2): [], ("Deterministic", 2): [], ("Deterministic", 1): [], ("Deterministic", 8): []}
        for seed in SEEDS:
            for (name, threads), runs in kinds.items():
                if seed == 1 or threads != 8:
                    model, seconds = timed(self.corpus, seed=seed, threads=threads, deterministic=name != "Lock-free")
                    runs.append((seconds, self.digest(model), scores(model)))
        show_header("Skip-gram", "Threads", "Seconds", "File of seed 1", *SCORES)
        for (name, threads), runs in kinds.items():
            seconds, digests, found = zip(*runs, strict=True)
            show(name, threads, spread(seconds), digests[0], *medians(found))

    def others(self) -> None:
        show_header("Method", "Run", "Seconds", "Files on 1, 2 and 8 threads", *SCORES)
        for method in OTHERS:
            plain, seconds = timed(self.corpus, method, threads=2)
            show(method.name, "Lock-free", seconds, "", *scores(plain))
            runs = [timed(self.corpus, method, threads=threads, deterministic=True) for threads in (2, 1, 8)]
            same = len({self.digest(model) for model, _ in runs}) == 1
            show("", "Deterministic", runs[0][1], "identical" if same else "DIFFERENT", *scores(runs[0][0]))

    def resume(self) -> None:
        def command(output: Path, threads: int) -> list[str]:
            flags = f"--deterministic --epochs 2 --threads {threads} --resume --checkpoint-every 0.2 -q".split()
            return [sys.executable, "-m", "wordvane", "train", str(self.english), "-o", str(output), *flags]

        began, chance, same, kept = time.perf_counter(), random.Random(0), 0, 0
        subprocess.run(command(whole := self.folder / "whole", 2), check=True, capture_output=True)
        seconds = time.perf_counter() - began
        for _ in range(KILLS):
            while True:
                (output := self.folder / "resumed").unlink(missing_ok=True)
                Path(f"{output}.checkpoint").unlink(missing_ok=True)
                with subprocess.Popen(command(output, 2), stderr=subprocess.DEVNULL) as process:
                    time.sleep(chance.uniform(0, seconds))
                    process.kill()
                if not output.exists():  # or it had ended already
                    break
            kept += Path(f"{output}.checkpoint").exists()
            subprocess.run(command(output, chance.choice([2, 8])), check=True, capture_output=True)
            same += output.read_bytes() == whole.read_bytes()
        print(
            f"\nOf {KILLS} killed runs, {kept} had a checkpoint, and {same} ended with the uninterrupted run's bytes."
        )

    def checkpoints(self) -> tuple[wv.Embeddings, float]:
        """A long run, with the share of it that saving took."""
        spent, save = [], Checkpoints.save

        def timed_save(*arguments: object) -> None:
            began = time.perf_counter()
            save(*arguments)
            spent.append(time.perf_counter() - began)

        with mock.patch.object(Checkpoints, "save", timed_save):
            model, seconds = timed(self.english, self.long_job, threads=2, checkpoint=self.folder / "long")
        print(f"\n{len(spent)} checkpoints took {100 * sum(spent) / seconds:.2f}% of a run of {seconds:.0f} s.")
        return model, seconds

    def threads_of(self, corpus: wv.Corpus, method: object) -> list[wv.Embeddings]:
        return [wv.train(corpus, method, threads=threads) for threads in (2, 8, 16, 64)]

    def many_threads(self) -> None:
        show_header("Lock-free threads", *SCORES)
        for model in self.threads_of(self.corpus, None):
            show(model.training.threads, *scores(model))
        tiny = self.corpus.with_ids([self.corpus.ids[self.corpus.ids < 50]], self.corpus.words[:50])
        show_header("50 words, threads", "Last loss", "Cosines' correlation with one thread's, %")
        for method in (wv.SkipGram(epochs=3), wv.CBOW(epochs=3)):
            alone, pairs = wv.train(tiny, method, threads=1), np.triu_indices(50, 1)
            for model in [alone, *self.threads_of(tiny, method)]:
                agreement = np.corrcoef(*(one.similarities(alone.words)[pairs] for one in (alone, model)))[0, 1]
                show(
                    f"{method.name}, {model.training.threads}",
                    f"{model.training.losses[-1]:.3f}",
                    100 * float(agreement),
                )

    def update(self) -> None:
        """Every tenth common word is hidden from the first text, and must join from the second."""
        lines, hidden = self.english.read_text("utf-8").splitlines(), set(self.corpus.words[500:30_000:10])
        cut = len(lines) * 4 // 5
        first = wv.Corpus.read(" ".join(word for word in line.split() if word not in hidden) for line in lines[:cut])
        old, whole = wv.train(first, threads=2), wv.train(self.corpus, threads=2)
        known = [word for word in old.words if word in whole]

        def agreement(model: wv.Embeddings) -> float:
            """Of the hidden words' ten neighbours among common known words, the share that the whole text gives too."""
            words = [word for word in whole.words if word in hidden and model.count(word) != 0 and word in model]
            lists = (one.most_similar_each(words, 10, among=known[:30_000]) for one in (model, whole))
            return 10 * statistics.mean(len(dict(a).keys() & dict(b).keys()) for a, b in zip(*lists, strict=True))

        show_header("Model", "Seconds", *SCORES, "New words' neighbours, %")
        show("The first four fifths", "", *quality(old, known), "")
        starts = {"Updated": (old, ()), "Updated, known words frozen": (old, True)}
        starts["Updated from its vectors alone"] = wv.Embeddings(old.words, old.vectors), ()
        for name, (start, freeze) in starts.items():
            began = time.perf_counter()
            new = wv.update(start, lines[cut:], freeze=freeze, threads=2).model
            show(name, time.perf_counter() - began, *quality(new, known), agreement(new))
        show("All of it, from the start", "", *quality(whole, known), "")

    def on_cluster(self, workers: int, method: object, kill_at: float = 2) -> tuple[wv.Embeddings, float, float]:
        """The model, its seconds, and the MB that a worker sent."""

        def watch(progress: wv.Progress) -> None:
            if progress.stage == "training" and progress.tokens > kill_at * progress.total:
                cluster.workers[0].kill()

        with (
            tempfile.TemporaryDirectory() as folder,
            Cluster(folder, workers) as cluster,
            connect(cluster.address, workers) as client,
        ):
            wv.train(self.sample, type(method)(epochs=1), cluster=client)  # loads the kernels
            before = bytes_sent(client)
            model, seconds = timed(self.english, method, cluster=client, progress=watch)
            return model, seconds, (bytes_sent(client) - before) / 1e6 / workers

    def workers(self) -> None:
        show_header("Method", "Workers", "Seconds", "MB that each sent", *SCORES)
        for method in (wv.SkipGram(), *OTHERS[:3]):
            model, seconds = timed(self.english, method, threads=2)
            show(method.name, "one process", seconds, "", *scores(model))
            for workers in (2, 8):
                model, seconds, sent = self.on_cluster(workers, method)
                show("", workers, seconds, round(sent), *scores(model))
            if method.name == "skipgram":
                model, seconds, _ = self.on_cluster(2, method, kill_at=0.5)
                show("", "2, one killed half way", seconds, "", *scores(model))

    def many(self) -> None:
        def table(corpus: wv.Corpus, counts: dict[object, tuple[int, ...]], judge: Callable, *sets: str) -> None:
            show_header("Method", "Workers, in turn", "Last loss", *sets)
            for method in counts:
                for workers in (1, *counts[method]):
                    model = wv.train(shard_corpus(corpus, workers) if workers > 1 else corpus, method, threads=1)
                    show(method.name, workers, f"{model.training.losses[-1]:.2f}", *judge(model))

        table(self.corpus, {wv.SkipGram(): (32, 64), wv.CBOW(): (32,)}, scores, *SCORES)
        if self.options.chinese:
            corpus = wv.Corpus.read(self.unpack(self.options.chinese, "zh.txt"))
            table(corpus, {wv.SkipGram(): (32,)}, chinese_scores, *CHINESE)

    def round(self) -> None:
        words, dim = 1_000_000, 300
        padded.fill_uniform(table := padded.zeros(words, words, dim), 1, np.random.default_rng(0))
        show_header("One of 32 workers, threads", "Milliseconds a round, for each GB of tables")
        for threads in (1, 2):
            show(threads, spread([1e12 * round_seconds(table, dim, 32, threads) / table.nbytes for _ in range(5)]))
        with Cluster(self.folder, 2) as cluster, connect(cluster.address, 2) as client:
            (sender, taker), size = client.nthreads(), 40_000_000
            parts = client.map(np.ones, [size] * 32, dtype=np.uint8, workers=[sender], pure=False)
            client.gather(client.map(len, parts, workers=[sender], pure=False))
            began = time.perf_counter()
            sent = sum(client.gather(client.map(len, parts, workers=[taker], pure=False)))
            print(f"\nDask moves {sent / 1e9 / (time.perf_counter() - began):.1f} GB a second on loopback.")

    def speed(self) -> None:
        self.long_job = wv.SkipGram(dim=300, negatives=10, epochs=self.options.long_epochs)
        local, seconds = self.checkpoints()
        model, on_workers, sent = self.on_cluster(2, self.long_job)
        show_header("A long job", "Seconds", "Share of the speed, %", "MB that each sent", *SCORES)
        show("2 threads", seconds, "", "", *scores(local))
        show("2 workers", on_workers, 100 * seconds / on_workers, round(sent), *scores(model))


def main() -> None:
    parser = common.make_parser(__doc__, JOBS)
    parser.add_argument("--long-epochs", type=int, default=50, help="of the job that is to take minutes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Runs(options, Path(folder), ["distributed"])
        bench.prepare()
        for job in options.only:
            getattr(bench, "many_threads" if job == "threads" else job)()


if __name__ == "__main__":
    main()
