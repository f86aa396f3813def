"""fastText, GloVe, counting and SVD beside their references, and every method's defaults side by side.

docs/benchmarks.md has the method.
"""

import filecmp
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import measure
import numpy as np
from common import (
    HERE,
    REPEATS,
    SCORES,
    Bench,
    Result,
    make_parser,
    quality,
    show,
    show_header,
    show_race,
    spread,
)

import wordvane as wv
from wordvane._util.metrics import spearman
from wordvane.evaluation.named import fetch, named_sets
from wordvane.evaluation.word_sets import read_set

# The references' settings, spelt out
FASTTEXT = {
    "method": "fasttext",
    "window": 5,
    "epochs": 5,
    "min_count": 5,
    "lr": 0.05,
    "sample": 1e-4,
    "sample_rule": "word2vec",
    "noise_exponent": 0.5,
    "min_n": 3,
    "max_n": 6,
    "centre": False,
}
COUNTING = {"window": 10, "weights": "distance", "min_count": 5}
GLOVE = COUNTING | {
    "method": "glove",
    "alpha": 0.75,
    "sample": 0,
    "x_max": 10,
    "epochs": 15,
    "lr": 0.05,
    "centre": False,
}
SVD = COUNTING | {"method": "svd", "sample": 0, "iterations": 5, "vectors": "input", "centre": False}
STANFORD_COUNTING = {"vocab_count": {"min-count": 5}, "cooccur": {"window-size": 10, "memory": 4}}
STANFORD = STANFORD_COUNTING | {"shuffle": {"memory": 4}, "glove": {"vector-size": 100, "x-max": 10, "iter": 15}}
STANFORD_DEFAULTS = {"glove": {"vector-size": 100}}
BUDGET = {"memory": "256MB"}
RACE_HEADER = ["Job", "Program", "Seconds", "Speed-up", "Peak MB", *SCORES]


def show_steps(stanford: measure.Run) -> None:
    lines = stanford.output.split("\n")
    print("\nStanford's", ", ".join(line for line in lines if line.endswith(" s") or line.startswith("Read ")))


class Benchmark(Bench):
    def around(
        self, peer: Callable[[], measure.Run], **ours: dict[str, Any]
    ) -> tuple[measure.Run, dict[str, list[Result]]]:
        """One run of each of ours, then the peer, then the rest of ours."""
        for settings in ours.values():
            self.wordvane(self.sample, settings)  # warms the compile cache
        results = {name: [self.wordvane(self.english, settings)] for name, settings in ours.items()}
        run = peer()
        for seed in range(2, REPEATS + 1):
            for name, settings in ours.items():
                results[name].append(self.wordvane(self.english, settings, seed))
        return run, results

    def stanford(self, settings: dict[str, Any], programs: Path | None = None) -> measure.Run:
        if not self.options.glove:
            sys.exit("This job needs --glove, the folder that holds Stanford's four programs.")
        arguments = programs or self.options.glove, self.english, self.folder, self.threads, json.dumps(settings)
        return measure.python(HERE / "glove_peer.py", *arguments)

    def fasttext(self) -> None:
        import fasttext

        path = self.folder / "peer.bin"
        run, ours = self.around(
            lambda: measure.python(HERE / "fasttext_peer.py", self.english, path, self.threads),
            wordvane=FASTTEXT,
            defaults={"method": "fasttext"},
        )
        peer = fasttext.load_model(str(path))
        show_header(*RACE_HEADER)
        show_race("fastText", "fasttext", run, wv.Embeddings(peer.words, [peer[word] for word in peer.words]), ours)
        pairs = read_set(fetch(named_sets()["rare-words"]), None).pairs
        a, b = (np.array([peer[pair[side].lower()] for pair in pairs]) for side in (0, 1))
        cosines = (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
        show_header("Program", "File MB", f"Rare Words, all {len(pairs):,} pairs")
        show("fasttext", round(path.stat().st_size / 1e6), 100 * spearman([pair[2] for pair in pairs], cosines))
        for name, results in ours.items():
            scores = [wv.evaluate(wv.load(file), "rare-words", unknown="wrong")["rare-words"] for _, file in results]
            show(name, round(results[0][1].stat().st_size / 1e6), spread([100 * score.value for score in scores]))
        path.unlink()

    def glove(self) -> None:
        run, ours = self.around(
            lambda: self.stanford(STANFORD), wordvane=GLOVE, budget=GLOVE | BUDGET, defaults={"method": "glove"}
        )
        show_header(*RACE_HEADER)
        show_race("GloVe", "Stanford", run, wv.load(self.folder / "vectors.txt"), ours)
        show_steps(run)
        cells = {wv.load(path).training.matrix.cells for _, path in ours["wordvane"] + ours["budget"]}
        print(
            f"Cells, with the budget and without: {cells}; "
            f"the model's file has {ours['budget'][0][1].stat().st_size / 1e6:.0f} MB"
        )

    def glove_defaults(self) -> None:
        run, ours = self.around(
            lambda: self.stanford(STANFORD_DEFAULTS, self.options.glove_fast), defaults={"method": "glove"}
        )
        show_header(*RACE_HEADER)
        show_race("GloVe's defaults", "Stanford", run, wv.load(self.folder / "vectors.txt"), ours)
        show_steps(run)

    def counting(self) -> None:
        settings = COUNTING | {"tokenizer": "whitespace"}
        kinds = {
            "wordvane": settings,
            "256 MB budget": settings | BUDGET,
            "32 MB budget": settings | {"memory": "32MB"},
        }
        self.command("cooccur count", self.sample, settings | {"memory": "1MB"})
        peer, runs, first, same = None, {name: [] for name in kinds}, None, True
        for _ in range(REPEATS):
            for name, given in kinds.items():
                run, path = self.command("cooccur count", self.english, given)
                runs[name].append(run)
                first = first or path
                if path != first:
                    same &= filecmp.cmp(first, path, shallow=False)
                    path.unlink()
            peer = peer or self.stanford(STANFORD_COUNTING)
        show_header("Counting", "Seconds", "Speed-up", "Peak MB")
        show("Stanford", peer.seconds, "", round(peer.peak_mb))
        for name, each in runs.items():
            ratio, peak = peer.seconds / measure.median(each).seconds, max(run.peak_mb for run in each)
            show(name, spread([run.seconds for run in each]), f"**{ratio:.1f}×**", round(peak))
        print(f"\nThe same bytes under every budget: {same}")
        self.compare_cells(wv.Cooccurrence.load(first))

    def compare_cells(self, ours: wv.Cooccurrence) -> None:
        from scipy.sparse import csr_array

        cells = np.fromfile(self.folder / "cooccurrence.bin", [("a", "i4"), ("b", "i4"), ("count", "f8")])
        lines = (self.folder / "vocab.txt").read_text("utf-8").split("\n")[:-1]
        rows = np.array([0, *(ours.index(line.split(" ")[0]) for line in lines)], np.int32)  # its ids start at 1
        theirs = csr_array((cells["count"], (rows[cells["a"]], rows[cells["b"]])), shape=ours.matrix.shape)
        theirs.sum_duplicates()
        same = np.array_equal(theirs.indptr, ours.matrix.indptr) and np.array_equal(theirs.indices, ours.matrix.indices)
        worst = np.abs(theirs.data / ours.matrix.data - 1).max() if same else np.nan
        print(
            f"Cells: ours {ours.cells:,}, Stanford's {len(cells):,}; the same ones: {same}; "
            f"they differ by {worst:.0e} at most"
        )

    def svd(self) -> None:
        path = self.folder / "peer.wv"
        run, ours = self.around(
            lambda: measure.python(
                HERE / "svd_peer.py", self.english, path, self.threads, OPENBLAS_NUM_THREADS=str(self.threads)
            ),
            wordvane=SVD,
            defaults={"method": "svd"},
        )
        show_header(*RACE_HEADER)
        show_race("PPMI and SVD", "scikit-learn", run, wv.load(path), ours)

    def svd_defaults(self) -> None:
        if not self.options.hyperwords:
            sys.exit("This job needs --hyperwords: a Python 2 with its libraries, and the folder of its programs.")
        arguments = *self.options.hyperwords, self.english, self.folder
        run, ours = self.around(
            lambda: measure.python(HERE / "hyperwords_peer.py", *arguments), defaults={"method": "svd"}
        )
        show_header(*RACE_HEADER)
        show_race("SVD's defaults", "hyperwords", run, wv.load(self.folder / "hyperwords.txt"), ours)

    def choice(self) -> None:
        """Every method with its defaults, one run each."""
        methods = {name: {"method": name} for name in ("skipgram", "cbow", "fasttext", "glove", "svd")}
        methods["lsa"] = {"method": "svd", "contexts": "documents"}
        methods = {name: methods[name] for name in self.options.methods or methods}
        chinese = ["cwe-analogies", "ca8-morphological", "ca8-semantic", "wordsim240", "wordsim297"]

        def chinese_quality(model: wv.Embeddings) -> list[float]:
            return [100 * (score.value or 0) for score in wv.evaluate(model, chinese, compose=False).values()]

        languages = [("English", self.english, SCORES, lambda model: quality(model, model.words))]
        if self.options.chinese:
            languages.append(("Chinese", self.unpack(self.options.chinese, "zh.txt"), chinese, chinese_quality))
        for settings in methods.values():
            self.wordvane(self.sample, settings)
        for language, corpus, names, score in languages:
            show_header(language, "Seconds", "Peak MB", "File MB", *names)
            for name, settings in methods.items():
                run, path = self.wordvane(corpus, settings)
                show(name, run.seconds, round(run.peak_mb), round(path.stat().st_size / 1e6), *score(wv.load(path)))


def main() -> None:
    parser = make_parser(__doc__, ["counting", "svd", "svd-defaults", "choice", "fasttext", "glove", "glove-defaults"])
    parser.add_argument("--glove", type=Path, help="the folder with Stanford's vocab_count, cooccur, shuffle and glove")
    parser.add_argument("--glove-fast", type=Path, help="the same built with -Ofast, to shorten glove-defaults")
    parser.add_argument("--hyperwords", type=Path, nargs=2, metavar=("PYTHON2", "FOLDER"), help="for svd-defaults")
    parser.add_argument("--methods", nargs="+", help="for choice, only these")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(options, Path(folder), ["fasttext", "scikit-learn"])
        for name in options.only:
            getattr(benchmark, name.replace("-", "_"))()
            benchmark.tidy()


if __name__ == "__main__":
    main()
