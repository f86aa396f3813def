"""wordvane beside gensim, as whole processes from a text file to saved vectors. docs/benchmarks.md has the method."""

import json
import random
import tempfile
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from pathlib import Path
from typing import Any

import measure
from common import HERE, REPEATS, SCORES, Bench, Result, make_parser, quality, show, show_header, show_race, spread

import wordvane as wv

# gensim's defaults, spelt out
GENSIM_SETTINGS = {
    "dim": 100,
    "window": 5,
    "epochs": 5,
    "min_count": 5,
    "lr": 0.025,
    "sample": 1e-3,
    "sample_rule": "word2vec",
    "vectors": "input",
    "centre": False,
}


@dataclass(frozen=True)
class Race:
    ours: dict[str, Any]
    theirs: dict[str, Any]
    short_lines: bool = False


RACES = {
    "skipgram": Race(GENSIM_SETTINGS, {"sg": 1}),
    "defaults": Race({}, {"sg": 1}),
    "cbow": Race(GENSIM_SETTINGS | {"method": "cbow"}, {"sg": 0}),
    "hierarchical": Race(
        GENSIM_SETTINGS | {"loss": "hierarchical", "epochs": 2}, {"sg": 1, "hs": 1, "negative": 0, "epochs": 2}
    ),
    "short-lines": Race(GENSIM_SETTINGS | {"epochs": 2}, {"sg": 1, "epochs": 2}, short_lines=True),
    "large": Race(
        GENSIM_SETTINGS | {"dim": 300, "negatives": 15, "epochs": 2},
        {"sg": 1, "vector_size": 300, "negative": 15, "epochs": 2},
    ),
}


class Benchmark(Bench):
    @cached_property
    def peer_runs(self) -> dict[str, Result]:
        return {}

    @cached_property
    def short_lines(self) -> Path:
        lengths, words = random.Random(0), iter(self.english.read_bytes().split())
        with (self.folder / "short.txt").open("wb") as file:
            while line := list(islice(words, lengths.randint(3, 8))):
                file.write(b" ".join(line) + b"\n")
        return self.folder / "short.txt"

    @cached_property
    def blas(self) -> dict[str, str]:
        """OpenBLAS can mistake a new processor for an old one, so gensim gets whichever kernel trains it fastest."""
        needs = {"Haswell": "avx2", "SkylakeX": "avx512f", "Cooperlake": "avx512_bf16"}
        choices = [{}, *({"OPENBLAS_CORETYPE": core} for core, flag in needs.items() if flag in measure.processor()[1])]
        return min(
            choices, key=lambda choice: min(self.gensim(self.sample, {"sg": 1}, choice)[0].seconds for _ in range(2))
        )

    def gensim(self, corpus: Path, settings: dict[str, Any], blas: dict[str, str]) -> Result:
        output, given = (
            self.folder / f"gensim{len(self.peer_runs)}.bin",
            json.dumps(settings | {"workers": self.threads}),
        )
        return measure.python(HERE / "gensim_peer.py", corpus, output, given, OPENBLAS_NUM_THREADS="1", **blas), output

    def training_alone(self, corpus: Path, settings: dict[str, Any]) -> measure.Run:
        return measure.python(
            HERE / "training_alone.py", corpus, self.folder / "alone.wv", self.threads, json.dumps(settings)
        )

    def race(self, name: str) -> None:
        race = RACES[name]
        corpus, key = self.short_lines if race.short_lines else self.english, repr((race.theirs, race.short_lines))
        self.wordvane(self.sample, race.ours | {"epochs": 1})  # warms the compile cache
        ours = [self.wordvane(corpus, race.ours)]
        if key not in self.peer_runs:
            self.peer_runs[key] = self.gensim(corpus, race.theirs, self.blas)
        ours += [self.wordvane(corpus, race.ours, seed) for seed in range(2, REPEATS + 1)]
        peer, path = self.peer_runs[key]
        show_race(name, "gensim", peer, wv.load(path), {"wordvane": ours})
        self.tidy()

    def kernel(self) -> None:
        if not self.options.yardstick:
            return
        self.wordvane(self.sample, {"epochs": 1})
        pairs = [
            (
                float(measure.python("-B", self.options.yardstick, self.english).output),
                float(self.training_alone(self.english, GENSIM_SETTINGS).output),
            )
            for _ in range(REPEATS)
        ]
        theirs, ours = map(list, zip(*pairs, strict=True))
        ratios = spread([a / b for a, b in pairs])
        print(f"Training alone: yardstick {spread(theirs)} s, wordvane {spread(ours)} s, {ratios}×")

    def chinese(self) -> None:
        if not self.options.chinese:
            return
        corpus = self.unpack(self.options.chinese, "zh.txt")
        runs = [self.wordvane(corpus, {}, seed) for seed in range(1, REPEATS + 1)]
        results = [wv.evaluate(wv.load(path), "zh") for _, path in runs]
        print(f"Chinese, defaults: {spread([run.seconds for run, _ in runs])} s, {runs[0][0].peak_mb:.0f} MB")
        for name, score in results[0].items():
            values = spread([100 * (result[name].value or 0) for result in results])
            print(f"  {name}: {values}, covering {score.covered:,} of {score.total:,}")

    def tied(self) -> None:
        corpus = wv.Corpus.read(self.english)
        show_header("Method", "Tables", "Last loss", *SCORES)
        for method, tied in product(("skipgram", "cbow"), (False, True)):
            model = wv.train(corpus, method, tied=tied, threads=self.threads)
            show(method, "one" if tied else "two", f"{model.training.losses[-1]:.2f}", *quality(model, model.words))

    def scale(self) -> None:
        self.wordvane(self.sample, {"epochs": 1})
        tenfold, settings = self.unpack(self.english, "tenfold.txt", copies=10), GENSIM_SETTINGS | {"epochs": 1}
        pairs = [
            (self.training_alone(self.english, settings), self.training_alone(tenfold, settings | {"min_count": 50}))
            for _ in range(REPEATS)
        ]
        tenfold.unlink()
        for label, runs in zip(("The corpus", "Ten times the corpus"), zip(*pairs, strict=True), strict=True):
            epoch, memory = spread([float(run.output) for run in runs], 2), max(run.own_mb for run in runs)
            print(f"{label}: {epoch} s an epoch, {memory:.0f} MB besides mapped files")

    def start(self) -> None:
        self.wordvane(self.sample, {"epochs": 1})
        warm = self.wordvane(self.sample, {"epochs": 1})[0]
        cold = [
            self.wordvane(self.sample, {"epochs": 1}, NUMBA_CACHE_DIR=str(self.folder / f"cache{i}"))[0]
            for i in range(REPEATS)
        ]
        says = all("Compiling" in run.output for run in cold) and "Compiling" not in warm.output
        print(f"First run's compiling: {spread([run.seconds - warm.seconds for run in cold])} s; it says so: {says}")
        model = self.wordvane(self.english, {"epochs": 1})[1]
        queries = [measure.python("-m", "wordvane", "similar", model, "king").seconds for _ in range(5)]
        print(f"wordvane similar: {spread(queries, 2)} s")


def main() -> None:
    others = ["kernel", "chinese", "tied", "scale", "start"]
    parser = make_parser(__doc__, [*RACES, *others])
    parser.add_argument("--yardstick", type=Path, help="a Python script that trains on a corpus and prints its seconds")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(options, Path(folder), ["gensim"])
        if races := [name for name in options.only if name in RACES]:
            print(f"gensim's BLAS kernel: {benchmark.blas.get('OPENBLAS_CORETYPE', 'its own choice')}")
            show_header("Job", "Program", "Seconds", "Speed-up", "Peak MB", *SCORES)
            for name in races:
                benchmark.race(name)
            print()
        for name in options.only:
            if name in others:
                getattr(benchmark, name)()


if __name__ == "__main__":
    main()
