"""What the benchmarks share: running wordvane, scoring, and printing."""

import argparse
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import measure
import numpy as np
from xopen import xopen

import wordvane as wv

HERE = Path(__file__).parent
REPEATS = 3
TOPICS = 200  # of a synthetic model
SIMILARITY = ["wordsim353", "simlex999", "men", "rare-words"]
SCORES = ["Analogies", "WordSim", "SimLex", "MEN", "Rare Words"]

Result = tuple[measure.Run, Path]


def quality(model: wv.Embeddings, words: list[Any]) -> list[float]:
    """On the same words for both sides, and so on the same items."""
    shared = wv.Embeddings(words, model[words])
    scores = wv.evaluate(shared, "google-analogies", restrict=30_000) | wv.evaluate(shared, SIMILARITY)
    return [100 * (score.value or 0) for score in scores.values()]


def medians(rows: list[list[float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def show(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def show_header(*names: str) -> None:
    print()
    show(*names)
    show(*["---"] * len(names))


def spread(values: list[float], digits: int = 1) -> str:
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def duration(seconds: float) -> str:
    """A time to three figures, in the unit that suits it."""
    for unit, size in [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)]:
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.0f} ns"


def show_machine(threads: int, peers: list[str]) -> None:
    """Print the processor, the threads, and the versions of wordvane and of these distributions."""
    processor, features = measure.processor()
    vectors = "AVX-512" if "avx512f" in features else "AVX2" if "avx2" in features else "no AVX2"
    versions = ", ".join(f"{name} {version(name)}" for name in ("wordvane", "numba", *peers))
    print(f"{processor} ({vectors}), {threads} threads; {versions}", flush=True)


def show_race(job: str, peer: str, run: measure.Run, theirs: wv.Embeddings, ours: dict[str, list[Result]]) -> None:
    models = {name: [wv.load(path) for _, path in results] for name, results in ours.items()}
    words = [word for word in theirs.words if all(word in each[0] for each in models.values())]
    show(job, peer, run.seconds, "", round(run.peak_mb), *quality(theirs, words))
    for name, results in ours.items():
        runs, scores = [run for run, _ in results], medians([quality(model, words) for model in models[name]])
        typical, times = measure.median(runs), spread([run.seconds for run in runs])
        show("", name, times, f"**{run.seconds / typical.seconds:.1f}×**", round(typical.peak_mb), *scores)


def synthetic_model(count: int, dim: int) -> wv.Embeddings:
    """Return random words, with vectors around random topics."""
    random = np.random.default_rng(0)
    letters = random.integers(ord("a"), ord("z") + 1, (2 * count, 10), np.uint8)
    words = list(dict.fromkeys(row[: 4 + i % 7].tobytes().decode() for i, row in enumerate(letters)))[:count]
    vectors = random.standard_normal((count, dim), np.float32)
    vectors += random.standard_normal((TOPICS, dim), np.float32)[random.integers(TOPICS, size=count)]
    return wv.Embeddings(words, vectors)


@contextmanager
def exploring(path: Path) -> Iterator[str]:
    """Run `wordvane explore` on a model, and give its address."""
    command = [sys.executable, "-m", "wordvane", "explore", path, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def make_parser(description: str | None, jobs: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "english", type=Path, help="lower-case text with spaces between words, so both sides see the same"
    )
    parser.add_argument("--chinese", type=Path, help="raw Chinese text")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--only", nargs="+", choices=jobs, default=jobs)
    return parser


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path, peers: list[str]) -> None:
        self.options, self.folder, self.threads, self.outputs = options, folder, options.threads, 0
        self.english = self.unpack(options.english, "en.txt")
        self.sample = folder / "sample.txt"
        with self.english.open("rb") as lines:
            self.sample.write_bytes(b"".join(islice(lines, 4000)))
        show_machine(self.threads, peers)

    def unpack(self, source: Path, name: str, copies: int = 1) -> Path:
        with xopen(source, "rb") as packed, (self.folder / name).open("wb") as plain:
            plain.writelines([packed.read()] * copies)
        return self.folder / name

    def command(self, command: str, corpus: Path, settings: dict[str, Any], **environment: str) -> Result:
        self.outputs += 1
        output = self.folder / f"ours{self.outputs}"
        flags = [
            f"--no-{name}" if value is False else f"--{name.replace('_', '-')}={value}"
            for name, value in (settings | {"threads": self.threads}).items()
        ]
        return measure.python("-m", "wordvane", *command.split(), corpus, "-o", output, *flags, **environment), output

    def wordvane(self, corpus: Path, settings: dict[str, Any], seed: int = 1, **environment: str) -> Result:
        return self.command("train", corpus, settings | {"seed": seed}, **environment)

    def tidy(self) -> None:
        for output in self.folder.glob("ours*"):
            output.unlink()
