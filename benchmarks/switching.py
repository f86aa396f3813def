"""Loading, neighbours, phrases, and shrinking, beside gensim. docs/benchmarks.md has the method."""

import json
import statistics
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

import common
import measure
import numpy as np
from common import HERE, REPEATS, show, show_header, spread
from gensim.models import KeyedVectors

import wordvane as wv

JOBS = ["load", "neighbours", "phrases", "shrink"]
WORDS, DIM = 400_000, 300


def timed(job: str, side: str, path: Path) -> tuple[float, float, Any]:
    run = measure.python(HERE / "switching_jobs.py", job, side, path)
    seconds, result = json.loads(run.output.splitlines()[-1])
    return seconds, run.peak_mb, result


class Switching(common.Bench):
    @cached_property
    def vectors(self) -> dict[str, Path]:
        """Random words and vectors, as gensim writes them."""
        random, model = np.random.default_rng(0), KeyedVectors(DIM)
        spelt = ("".join(map(chr, random.integers(97, 123, size))) for size in random.integers(4, 12, 2 * WORDS))
        model.add_vectors(list(dict.fromkeys(spelt))[:WORDS], 0.3 * random.standard_normal((WORDS, DIM), np.float32))
        files = {"text": self.folder / "vectors.txt", "binary": self.folder / "vectors.bin"}
        for kind, path in files.items():
            model.save_word2vec_format(str(path), binary=kind == "binary")
        return files

    def race(self, name: str, job: str, path: Path, side: str = "wordvane", peer_runs: int = REPEATS) -> None:
        timed(job, side, self.sample if job == "phrases" else path)  # warms the caches
        ours, theirs = [], []
        for turn in range(REPEATS):
            ours.append(timed(job, side, path))
            theirs += [timed(job, "gensim", path)] if turn < peer_runs else []
        ours_took, theirs_took = ([seconds for seconds, *_ in runs] for runs in (ours, theirs))
        mine, other = ours[0][2], theirs[0][2]
        same = "yes" if mine == other else f"{mine} against {other}"
        if job == "neighbours":
            same = f"{sum(a == b for a, b in zip(mine, other, strict=True)):,} of {len(mine):,} lists"
        gain = statistics.median(theirs_took) / statistics.median(ours_took)
        peaks = [round(max(peak for _, peak, _ in runs)) for runs in (theirs, ours)]
        show(name, f"{statistics.median(theirs_took):.1f}", spread(ours_took, 2), f"**{gain:.1f}×**", *peaks, same)

    def load(self) -> None:
        self.race("Load text", "load", self.vectors["text"], peer_runs=1)
        self.race("Load binary", "load", self.vectors["binary"])

    def neighbours(self) -> None:
        self.race("Neighbours of 1,000 words", "neighbours", self.vectors["binary"])

    def phrases(self) -> None:
        self.race("Learn and join phrases", "phrases", self.english, peer_runs=1)
        self.race("The same, out to Python lists", "phrases", self.english, "lists", peer_runs=1)

    def megabytes(self, model: wv.Embeddings) -> float:
        model.save(self.folder / "sized")
        return (self.folder / "sized").stat().st_size / 1e6

    def shrink(self) -> None:
        show_header("Model", "Stored as", "MB", "Smaller", *common.SCORES)
        trained = wv.train(self.english, wv.SkipGram(dim=DIM), threads=self.threads).shrink()
        for name, model in (("Random", wv.load(self.vectors["binary"])), ("Trained", trained)):
            whole = self.megabytes(model)
            for how in ({"precision": "float32"}, {"precision": "float16"}, {"precision": "int8"}, {"dim": 100}):
                size = self.megabytes(small := model.shrink(**how))
                scores = common.quality(small, small.words) if model is trained else [""] * len(common.SCORES)
                stored = how.get("precision") or f"dimension {how['dim']}"
                show(f"{name}, {len(model):,} × {DIM}", stored, size, f"{whole / size:.2f}×", *scores)


def main() -> None:
    parser = common.make_parser(__doc__, JOBS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Switching(options, Path(folder), ["gensim", "numpy"])
        show_header("Job", "gensim, s", "wordvane, s", "Speed-up", "gensim's peak MB", "Ours", "The same result")
        for job in filter(options.only.__contains__, JOBS):
            getattr(bench, job)()


if __name__ == "__main__":
    main()
