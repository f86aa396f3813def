"""What changed bits do to our files, and what their checksums cost. docs/benchmarks.md has the method."""

import argparse
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from unittest import mock

import common
import numpy as np
from common import show, show_header
from gensim.models import KeyedVectors

import wordvane as wv

sys.path.append(str(common.HERE.parent / "tests"))
from bit_flips import flipped, outcomes
from stored_files import write_all

JOBS = ["bits", "checksums"]
REPEATS = 15


def change_bits(folder: Path, bits: int) -> None:
    """Change one bit at a time, anywhere in a small file of each kind, and use the file or resume from it."""
    originals = folder / "originals"
    originals.mkdir()
    write_all(originals)
    paths = sorted(originals.iterdir())
    random = np.random.default_rng(0)
    total = Counter[str]()
    show_header("File", "Bytes", "Outcomes")
    for path in paths:
        content = path.read_bytes()
        chosen = random.choice(8 * len(content), -(-bits // len(paths)), replace=False)
        found = outcomes(path, (flipped(content, bit) for bit in chosen), folder)
        show(path.name, len(content), dict(found))
        total += found
    show("All", "", dict(total))


class NoChecksum:
    """Stands in for the hash, and does nothing."""

    def __init__(self, data: object = None) -> None:
        pass

    def update(self, data: object) -> None:
        pass

    def hexdigest(self) -> str:
        return "0" * 16


def without_checksums() -> AbstractContextManager[object]:
    return mock.patch("wordvane._io.storage.container.xxh3_64", NoChecksum)


def seconds(job: Callable[[Path], object], path: Path, manner: Callable[[], AbstractContextManager[object]]) -> float:
    with manner():
        began = time.perf_counter()
        result = job(path)
        elapsed = time.perf_counter() - began
    del result  # freeing it is no part of the job
    return elapsed


def time_checksums(folder: Path, name: str, model: wv.Embeddings) -> None:
    """Each job with and without the hash, in turn, on files that the system has cached."""
    word = model.words[0]
    jobs: dict[str, Callable[[Path], object]] = {
        "Save": model.save,
        "Load": wv.load,
        "Load and find neighbours": lambda path: wv.load(path).most_similar(word),
        "Map": lambda path: wv.load(path, mmap=True),
        "Map and find neighbours": lambda path: wv.load(path, mmap=True).most_similar(word),
    }
    for label, job in jobs.items():
        pairs = [
            (seconds(job, folder / "checked", nullcontext), seconds(job, folder / "unchecked", without_checksums))
            for _ in range(REPEATS)
        ]
        checked, unchecked = (1e3 * statistics.median(times) for times in zip(*pairs, strict=True))
        show(name, label, checked, unchecked, f"{checked / unchecked - 1:+.0%}")


def time_gensim(folder: Path, name: str, model: wv.Embeddings) -> None:
    theirs = KeyedVectors(model.dim)
    theirs.add_vectors(list(model.words), model.vectors)
    theirs.save(str(folder / "theirs"))
    times = [seconds(lambda path: KeyedVectors.load(str(path)), folder / "theirs", nullcontext) for _ in range(REPEATS)]
    show(name, "Load, by gensim from its own file", "", 1e3 * statistics.median(times), "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english", type=Path, help="text for the trained models")
    parser.add_argument("--bits", type=int, default=100_000)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if "bits" in options.only:
            change_bits(folder, options.bits)
        if "checksums" in options.only:
            corpus = wv.Corpus.read(options.english)
            vectors = np.random.default_rng(0).standard_normal((400_000, 300), np.float32)
            large = wv.Embeddings((f"word{number}" for number in range(len(vectors))), vectors)
            show_header("Model", "Job", "Milliseconds", "Without checksums", "Added")
            time_checksums(folder, "Skip-gram", wv.train(corpus, wv.SkipGram(epochs=1)))
            time_checksums(folder, "fastText", wv.train(corpus, wv.FastText(epochs=1)))
            time_checksums(folder, "400,000 × 300", large)
            time_gensim(folder, "400,000 × 300", large)


if __name__ == "__main__":
    main()
