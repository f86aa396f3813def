"""The tagger, classification, translation and comparison, on public sets. docs/benchmarks.md has the method."""

import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations
from multiprocessing import get_context
from pathlib import Path

import common
from common import show, show_header, spread

import wordvane as wv
from wordvane import tagger
from wordvane.evaluation.comparison import TaskResult

JOBS = ["tagger", "textbook", "sets", "sentiment", "translation", "methods", "chance"]
SEEDS = (1, 2, 3)
SPLITS = {
    "CoNLL-2003": ["conll2003/eng.train", "conll2003/eng.testa", "conll2003/eng.testb"],
    "WNUT-17": ["wnut17/wnut17train.conll", "wnut17/emerging.dev.conll", "wnut17/emerging.test.annotated"],
    "Weibo": [f"weibo/weiboNER_2nd_conll.{split}" for split in ("train", "dev", "test")],
    "Universal NER Chinese": [f"uner_zh/zh_gsdsimp-ud-{split}.iob2" for split in ("train", "dev", "test")],
}


def train_and_test(
    splits: list[Path], vectors: Path | None, settings: tagger.Settings, seed: int, threads: int
) -> tuple[float, float, float]:
    """Test F1, the seconds of training, and tokens tagged a second."""
    began = time.perf_counter()
    trained = tagger.train(*splits[:2], vectors and wv.load(vectors), settings, seed=seed, threads=threads)
    seconds, sentences = time.perf_counter() - began, tagger.read_tagged(splits[2])
    tokens, _, documents = zip(*sentences, strict=True)
    began = time.perf_counter()
    trained.spans(tokens, documents)
    pace = sum(map(len, tokens)) / (time.perf_counter() - began)
    return 100 * trained.evaluate(sentences).f1, seconds, pace


class Tasks(common.Bench):
    def model(self, language: str = "en", seed: int = 1, **settings: object) -> Path:
        """Trained once, and kept in --models if that is given."""
        name = "-".join([language, str(seed), *(f"{key}={value}" for key, value in sorted(settings.items()))])
        if not (path := (self.options.models or self.folder) / f"{name}.wv").exists():
            corpus = self.english if language == "en" else self.options.chinese
            self.wordvane(corpus, settings, seed)[1].replace(path)
        return path

    def splits(self, name: str) -> list[Path]:
        return [self.options.tasks / "ner" / file for file in SPLITS[name]]

    def tag(self, rows: list[tuple[str, str, Path | None, tagger.Settings]]) -> None:
        """Untimed, so each run takes one core. Linear and frozen models get one seed."""

        def seeds(settings: tagger.Settings) -> tuple[int, ...]:
            return SEEDS if settings.hidden and not settings.freeze else SEEDS[:1]

        show_header("Set", "Tagger", "Vectors", "Test F1")
        with ProcessPoolExecutor(self.threads, get_context("spawn")) as pool:
            runs = [
                [pool.submit(train_and_test, self.splits(name), vectors, settings, seed, 1) for seed in seeds(settings)]
                for name, _, vectors, settings in rows
            ]
            for (name, kind, vectors, _), results in zip(rows, runs, strict=True):
                show(name, kind, "ours" if vectors else "random", mean_and_range([run.result()[0] for run in results]))

    def tagger(self) -> None:
        show_header("Set", "Test F1", "Seconds to train", "Tokens tagged a second")
        splits, vectors = self.splits("CoNLL-2003"), self.model()
        scores, seconds, paces = zip(
            *(train_and_test(splits, vectors, tagger.Settings(), seed, self.threads) for seed in SEEDS), strict=True
        )
        show("CoNLL-2003", mean_and_range(scores), spread(seconds, 0), spread(paces, 0))

    def textbook(self) -> None:
        kinds = [
            ("tanh, tuned", self.model(), {}),
            ("tanh, tuned", None, {}),
            ("tanh, frozen", self.model(), {"freeze": True}),
            ("linear, tuned", self.model(), {"hidden": 0}),
            ("linear, frozen", self.model(), {"hidden": 0, "freeze": True}),
        ]
        textbook = tagger.Settings.textbook
        self.tag(
            [("CoNLL-2003", kind, vectors, textbook(capitals=True, **changes)) for kind, vectors, changes in kinds]
        )

    def sets(self) -> None:
        languages = {"WNUT-17": "en", "Weibo": "zh", "Universal NER Chinese": "zh"}
        self.tag(
            [
                (name, "default", vectors, tagger.Settings())
                for name, language in languages.items()
                for vectors in (self.model(language), None)
            ]
        )

    def sentiment(self) -> None:
        show_header("Set", "Dimension", "Vectors", "Macro F1", "Bag of words", "Majority", "Test texts", "Left out")
        sst, reviews = "sst2/stsa.binary.{}", "chnsenticorp/{}.tsv"
        wide = self.model(dim=300, window=10, epochs=10)
        for name, files, path in (
            ("SST-2", sst, self.model()),
            ("SST-2", sst, wide),
            ("ChnSentiCorp", reviews, self.model("zh")),
        ):
            model, splits = (
                wv.load(path),
                [self.options.tasks / "sentiment" / files.format(one) for one in ("train", "test")],
            )
            scores = [wv.classify(model, *splits, seed=seed) for seed in SEEDS]
            columns = [
                (one.vectors.accuracy, one.vectors.macro_f1, one.bag_of_words.accuracy, one.majority.accuracy)
                for one in scores
            ]
            show(
                name,
                model.dim,
                *(100 * statistics.fmean(column) for column in zip(*columns, strict=True)),
                scores[0].test,
                scores[0].overlap + scores[0].repeats,
            )

    def translation(self) -> None:
        show_header("Ranking", "Precision at 1", "At 5")
        dictionary = self.options.tasks / "translation" / "en-zh.tsv"
        models = [[wv.load(self.model(language, seed)) for language in ("en", "zh")] for seed in SEEDS]
        for name, options in (("CSLS with rarity, the default", {}), ("Plain CSLS", {"rarity": 0})):
            results = [wv.align(*pair, dictionary, limit=6_000, **options).precision for pair in models]
            show(name, *(mean_and_range([100 * getattr(one, at) for one in results]) for at in ("at_1", "at_5")))

    def methods(self) -> None:
        models = {"skipgram": self.model()} | {
            name: self.model(method=name) for name in ("cbow", "fasttext", "glove", "svd")
        }
        sets = ["google-analogies", "wordsim353", "simlex999", "men", "sst2", wv.Tagging(*self.splits("CoNLL-2003"))]
        result = wv.compare(models, sets, by="ner", threads=self.threads)
        show_header("Method", *result.tasks)
        for name in models:
            show(name, *(marked_score(task, name) for task in result.tasks.values()))
        if self.options.models:
            wv.write_report(result, self.options.models / "methods.html")

    def chance(self) -> None:
        """How often runs of one recipe are found to differ, and whether one epoch is told from five."""
        show_header("Set", "Pairs of 5-epoch runs found to differ", "5 epochs found better than 1")
        runs, short = [self.model(seed=seed, epochs=5) for seed in range(1, 7)], self.model(epochs=1)
        alike, unlike = (
            [wv.compare(pair, "en").tasks for pair in pairs]
            for pairs in (combinations(runs, 2), [(run, short) for run in runs[:3]])
        )
        for name in alike[0]:
            differ = sum(tasks[name].differences[0].is_clear for tasks in alike)
            better = sum((gap := tasks[name].differences[0]).is_clear and gap.worse == str(short) for tasks in unlike)
            show(name, f"{differ} of {len(alike)}", f"{better} of {len(unlike)}")


def marked_score(task: TaskResult, model: str) -> str:
    """Bold for the highest, and ≈ where that is not clearly higher."""
    gap, value = task.behind(model), next(100 * score.value for score in task.scores if score.model == model)
    return f"{'≈ ' * (not gap.is_clear)}{value:.1f}" if gap else f"**{value:.1f}**"


def mean_and_range(values: list[float]) -> str:
    if len(values) == 1:
        return f"{values[0]:.1f}"
    return f"{statistics.fmean(values):.1f} ({min(values):.1f} to {max(values):.1f})"


def main() -> None:
    parser = common.make_parser(__doc__, JOBS)
    parser.add_argument("--tasks", type=Path, required=True, help="a folder with ner/, sentiment/ and translation/")
    parser.add_argument("--models", type=Path, help="a folder that keeps the trained vectors between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.models) as folder:
        bench = Tasks(options, Path(folder), ["torch", "scikit-learn"])
        for job in options.only:
            getattr(bench, job)()


if __name__ == "__main__":
    main()
