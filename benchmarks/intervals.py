"""How often the 95% intervals of `evaluate`, `compare` and `stability` hold the truth, by simulation.

Beside each stands the interval that takes questions, pairs or lines to be independent.
"""

import argparse
import csv
import io
import re
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
from common import show, show_header
from scipy.special import ndtr
from xopen import xopen

import wordvane as wv
from wordvane._util import metrics
from wordvane.evaluation import bootstrap as resampling
from wordvane.evaluation import intervals
from wordvane.evaluation.evaluate import locate
from wordvane.evaluation.scoring import Matcher, mark_analogies, pair_cosines
from wordvane.evaluation.word_sets import read_set

JOBS = ["analogies", "similarity", "differences", "stability", "populations"]

Interval = tuple[float, float]
Random = np.random.Generator


def held(found: Iterable[Interval], truth: float) -> float:
    """The percentage of the intervals that hold the truth."""
    return 100 * float(np.mean([low <= truth <= high for low, high in found]))


# Analogies. A drawn set is its questions' marks, their clusters and their sections.


def all_questions(pairs: int) -> np.ndarray:
    """(questions, 2): every ordered choice of two pairs, which is how the published sets are made."""
    return np.argwhere(~np.eye(pairs, dtype=bool))


def joined(sections: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One set from each section's marks and clusters. No two sections share a cluster."""
    starts = np.cumsum([0, *(clusters.max() + 1 for _, clusters in sections)])
    marks = np.concatenate([own for own, _ in sections])
    clusters = np.concatenate([own + start for (_, own), start in zip(sections, starts, strict=False)])
    return marks, clusters, np.repeat(np.arange(len(sections)), [len(own) for own, _ in sections])


def synthetic_analogies(sizes: list[int], levels: list[float], spread: float) -> tuple[Callable, float]:
    """A way to draw sets, and their true accuracy.

    A question is right if its section's level, its two pairs' ease and its own noise sum to more than 0. `spread` is
    the standard deviation of the pairs' ease, which counts half for the question's first pair.
    """

    def draw(random: Random) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sections = []
        for size, level in zip(sizes, levels, strict=True):
            ease = spread * random.normal(size=size)
            questions = all_questions(size)
            sections.append((level + ease[questions] @ [0.5, 1] + random.normal(size=len(questions)) > 0, questions))
        return joined(sections)

    accuracies = ndtr(np.array(levels) / np.sqrt(1 + 1.25 * spread**2))
    return draw, float(np.average(accuracies, weights=[size * (size - 1) for size in sizes]))


def marks_of_all_pairs(model: wv.Embeddings, name: str) -> list[np.ndarray]:
    """For each section of a published set, the model's mark for every ordered choice of two of its covered pairs."""
    matcher = Matcher(model, 30_000, False, False)
    tables = []
    for questions in read_set(locate(name)[name]).sections.values():
        pairs = sorted({question[:2] for question in questions if all(map(matcher.rows, question[:2]))})
        marked = mark_analogies([first + second for first, second in permutations(pairs, 2)], matcher, "3cosadd")
        if len(pairs) >= 8:
            table = np.zeros((len(pairs), len(pairs)), bool)
            table[~np.eye(len(pairs), dtype=bool)] = [is_right for _, is_right in marked]
            tables.append(table)
    return tables


def real_analogies(tables: list[np.ndarray]) -> tuple[Callable, float]:
    """A way to draw sets from a model's real marks, and their true accuracy. Pairs are drawn with replacement."""

    def draw(random: Random) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sections = []
        for table in tables:
            questions = all_questions(len(table))
            first, second = random.integers(len(table), size=len(table))[questions].T
            sections.append((table[first, second][first != second], questions[first != second]))
        return joined(sections)

    weights = [(len(table) - 1) ** 2 for table in tables]  # the questions that a draw has, on average
    return draw, float(np.average([table.sum() / (table.size - len(table)) for table in tables], weights=weights))


def analogy_coverage(draw: Callable, truth: float, trials: int) -> list[float]:
    """The coverage of Wilson's interval for independent questions, and of ours."""
    sets = [draw(random) for random in np.random.default_rng(1).spawn(trials)]
    independent = (metrics.proportion_interval(marks.sum(), len(marks)) for marks, _, _ in sets)
    return [held(independent, truth), held((intervals.accuracy_interval(*one) for one in sets), truth)]


def analogies(model: wv.Embeddings, trials: int) -> None:
    show_header("Analogies", "Independent questions, %", "wordvane, %")
    cases = {
        "Synthetic: 14 sections of 20 to 46 pairs": (list(range(20, 48, 2)), np.linspace(-1.5, 1.5, 14).tolist(), 1),
        "One section of 30 pairs": ([30], [0.3], 1),
        "Of 10 pairs": ([10], [0.3], 1),
        "Of 30 pairs, 5% right": ([30], [-2.5], 1),
        "Of 30 pairs, 95% right": ([30], [2.5], 1),
        "Of 30 pairs that are equally easy": ([30], [0.3], 0),
    }
    for name, case in cases.items():
        show(name, *analogy_coverage(*synthetic_analogies(*case), trials))
    tables = marks_of_all_pairs(model, "google-analogies")
    show("Real: Google's set", *analogy_coverage(*real_analogies(tables), trials))
    sections = np.array([analogy_coverage(*real_analogies([table]), trials) for table in tables])
    show("Its sections, on average", *sections.mean(axis=0).tolist())
    show("Its worst section", *sections.min(axis=0).tolist())


# Similarity. A drawn set is its ratings, its cosines and its clusters.


def synthetic_pairs(words: int, pairs: int, spread: float, random: Random) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each word raises or lowers all its pairs' ratings, and all their cosines, with a standard deviation `spread`."""
    first = random.integers(words, size=pairs)
    clusters = np.column_stack([first, (first + random.integers(1, words, size=pairs)) % words])
    likeness = random.normal(size=pairs)
    ratings, cosines = (
        likeness + 0.6 * random.normal(size=pairs) + spread * random.normal(size=words)[clusters].sum(axis=1)
        for _ in range(2)
    )
    return ratings, cosines, clusters


def spearman_intervals(ratings: np.ndarray, cosines: np.ndarray, clusters: np.ndarray) -> tuple[float, list[Interval]]:
    """The correlation, with its interval for independent pairs and ours."""
    rho = metrics.spearman(ratings, cosines)
    ours = intervals.spearman_interval(rho, ratings, cosines, clusters)
    return rho, [metrics.spearman_interval(rho, len(ratings)), ours]


def similarity_coverage(words: int, pairs: int, spread: float, trials: int) -> list[float]:
    """The coverage of the interval for independent pairs, and of ours."""
    truth = 6 / np.pi * np.arcsin(1 / (1.36 + 2 * spread**2) / 2)  # Spearman's correlation of two normal variables
    randoms = np.random.default_rng(1).spawn(trials)
    found = [spearman_intervals(*synthetic_pairs(words, pairs, spread, random))[1] for random in randoms]
    return [held(kind, truth) for kind in zip(*found, strict=True)]


def halves_agree(model: wv.Embeddings, name: str, trials: int) -> list[float]:
    """How often a published set's two halves, with no word in common, differ by less than their intervals allow."""
    found = read_set(locate(name)[name])
    scored = zip(found.pairs, pair_cosines(found, Matcher(model, None, False, False)), strict=True)
    pairs, cosines = zip(*((pair, cosine) for pair, cosine in scored if cosine is not None), strict=True)
    ratings = np.array([rating for _, _, rating in pairs])
    cosines = np.array(cosines)
    clusters = intervals.word_clusters(pairs)
    agreements = []
    for random in np.random.default_rng(1).spawn(trials):
        sides = random.integers(2, size=clusters.max() + 1)[clusters]
        halves = ((sides == side).all(axis=1) for side in (0, 1))
        (lower, below), (upper, above) = sorted(
            spearman_intervals(ratings[half], cosines[half], clusters[half]) for half in halves
        )
        reaches = [np.hypot(one[1] - lower, upper - other[0]) for one, other in zip(below, above, strict=True)]
        agreements.append([upper - lower <= reach for reach in reaches])
    return (100 * np.mean(agreements, axis=0)).tolist()


def similarity(model: wv.Embeddings, trials: int) -> None:
    show_header("Similarity", "Independent pairs, %", "wordvane, %")
    show("Synthetic: 3,000 pairs of 750 words", *similarity_coverage(750, 3_000, 0.5, trials))
    show("350 pairs of 430 words", *similarity_coverage(430, 350, 0.5, trials))
    show("300 pairs of 40 words", *similarity_coverage(40, 300, 0.5, trials))
    show("3,000 pairs of 750 words that have no effect", *similarity_coverage(750, 3_000, 0, trials))
    for name in ("wordsim353", "simlex999", "men", "rare-words"):
        show(f"Real: halves of {name}", *halves_agree(model, name, trials))


def differences(trials: int) -> None:
    """`compare` on two models that are equally good, so that the true difference is 0."""
    draw, _ = synthetic_analogies([20, 30], [-0.5, 0.5], 1)

    def on_analogies(random: Random) -> tuple[list, np.ndarray]:
        (first, clusters, _), (second, _, _) = draw(random), draw(random)
        return [[resampling.weighted_accuracy(marks)] for marks in (first, second)], clusters

    def on_pairs(random: Random) -> tuple[list, np.ndarray]:
        ratings, cosines, clusters = synthetic_pairs(100, 300, 0.5, random)
        models = (cosines + 0.5 * random.normal(size=clusters.max() + 1)[clusters].sum(axis=1) for _ in range(2))
        return [[resampling.rank_correlation(ratings, own)] for own in models], clusters

    show_header("Differences", "wordvane, %")
    for name, trial in (("Analogies", on_analogies), ("Similarity", on_pairs)):
        found = (resampling.estimate(*trial(random), 0) for random in np.random.default_rng(1).spawn(trials))
        show(name, 100 * float(np.mean([abs(one.runs[0, 0] - one.runs[1, 0]) <= one.margins[0, 1] for one in found])))


# Stability. A corpus is a list of articles, and an article a list of lines.

Articles = list[list[str]]


def synthetic_articles(articles: int, lines: int, random: Random) -> Articles:
    """Lines of ten words of one topic. Each article has its own favourite topics, and its own words for each."""
    topics, words = 6, 60
    usual = np.random.default_rng(0).dirichlet(np.full(words, 0.5), topics)
    corpus = []
    for _ in range(articles):
        own = [random.dirichlet(30 * chances + 0.01) for chances in usual]
        chosen = random.choice(topics, random.integers(lines // 2, 3 * lines // 2), p=random.dirichlet(np.ones(topics)))
        corpus.append([" ".join(f"w{word}" for word in random.choice(words, 10, p=own[topic])) for topic in chosen])
    return corpus


def speeches(path: Path) -> Articles:
    """A table's `text` column, with a sentence on each line."""
    csv.field_size_limit(1 << 24)
    with xopen(path, "rb") as file:
        rows = csv.DictReader(io.StringIO(file.read().decode()))
    return [re.split(r"(?<=[.?!])\s+", row["text"]) for row in rows]


def in_files(articles: Articles, files: int) -> wv.Corpus:
    """The articles' lines, read from so many files. Nothing marks where an article ends within a file."""
    with tempfile.TemporaryDirectory() as folder:
        for number, members in enumerate(np.array_split(np.arange(len(articles)), files)):
            text = "\n".join(line for member in members for line in articles[member])
            Path(folder, f"{number:03}.txt").write_text(text, "utf-8")
        return wv.Corpus.read(Path(folder), unit="line")


def stability_coverage(
    articles: Articles, files: int, method: object, words: list[str], runs: int
) -> tuple[list[float], int]:
    """For the cosines of some words, when the articles are stored in so many files.

    Returns:
        The percentage of runs on resampled whole articles that lie in the interval from drawing lines, in that of the
        default, and in that from other runs on whole articles; the first two intervals' widths as percentages of the
        third's; and the number of pieces that the default drew.
    """
    train = partial(wv.stability.train, method=method, runs=runs, threads=1)
    whole = wv.Corpus.read(["\n".join(lines) for lines in articles], unit="line")
    stored = in_files(articles, files)
    reference = train(whole, resample="documents", seed=2).models
    ways = train(stored, resample="units"), train(stored), train(whole, resample="documents")

    inside = []
    widths = []
    for pair in combinations(words, 2):
        values = np.array([model.similarity(*pair) for model in reference if model[pair].any(axis=1).all()])
        found = [way.similarity(*pair) for way in ways]
        inside.append([np.mean((one.low <= values) & (values <= one.high)) for one in found])
        widths.append([one.high - one.low for one in found])
    mean_widths = np.mean(widths, axis=0)
    figures = [*np.mean(inside, axis=0), *(mean_widths[:2] / mean_widths[2])]
    return [100 * float(figure) for figure in figures], ways[1].metadata["draws"]


def stability(table: Path | None, corpora: int) -> None:
    def report(name: str, draw: Callable[[Random], Articles], files: int, method: object, ranks: slice) -> None:
        results = []
        for random in np.random.default_rng(1).spawn(corpora):
            articles = draw(random)
            words = wv.Corpus.read(line for lines in articles for line in lines).words[ranks]
            results.append(stability_coverage(articles, files, method, words, 20))
        figures, pieces = zip(*results, strict=True)
        show(name, *np.mean(figures, axis=0).tolist(), round(np.median(pieces)))

    show_header("Stability", "Lines, %", "wordvane, %", "Articles, %", "Lines' width", "wordvane's width", "Pieces")
    small = partial(report, method=wv.SkipGram(dim=16, epochs=5), ranks=slice(0, 40, 2))
    small("Synthetic: 200 articles in one file", partial(synthetic_articles, 200, 30), 1)
    small("40 articles in one file", partial(synthetic_articles, 40, 150), 1)
    small("200 articles in 8 files", partial(synthetic_articles, 200, 30), 8)
    small("10 articles in 10 files", partial(synthetic_articles, 10, 600), 10)
    small("Independent lines in one file", partial(synthetic_articles, 3_000, 2), 1)
    if table is None:
        return
    real = speeches(table)

    def some_speeches(count: int, random: Random) -> Articles:
        return [real[number] for number in random.choice(len(real), count, replace=False)]

    large = partial(report, method=wv.SkipGram(dim=32, epochs=10), ranks=slice(100, 1_900, 60))
    large("Real: 60 speeches in one file", partial(some_speeches, 60), 1)
    large("12 speeches in 12 files", partial(some_speeches, 12), 12)


def population_coverage(corpora: list[wv.Corpus], tested: int, method: object, ranks: slice) -> list[float]:
    """How often an interval from one corpus is wide enough to hold the cosine that another, like corpus gives.

    Each other corpus gives one ordinary model. Its cosine counts as held if it lies no further from their mean than
    the interval reaches from its own.

    Returns:
        The percentages for drawing lines, and for the default. The first `tested` corpora give the intervals.
    """
    models = [wv.train(corpus, method, threads=1) for corpus in corpora]
    words = [word for word in models[-1].words if all(word in model for model in models)][ranks]
    pairs = list(combinations(words, 2))
    cosines = np.array([[model.similarity(*pair) for model in models[tested:]] for pair in pairs])
    others = cosines.shape[1]
    deviations = (cosines - cosines.mean(axis=1, keepdims=True)) * np.sqrt(others / (others - 1))
    figures = []
    for resample in ("units", "auto"):
        inside = []
        for corpus in corpora[:tested]:
            runs = wv.stability.train(corpus, method, resample=resample, threads=1)
            found = (runs.similarity(*pair) for pair in pairs)
            inside += [np.abs(own) <= (one.high - one.low) / 2 for one, own in zip(found, deviations, strict=True)]
        figures.append(100 * float(np.mean(inside)))
    return figures


def populations(english: Path, tested: int) -> None:
    show_header("Stability, against other corpora", "Lines, %", "wordvane, %")
    cases = {"Synthetic: 200 articles in one file": (200, 30, 1), "10 articles in 10 files": (10, 600, 10)}
    for name, (articles, lines, files) in cases.items():
        randoms = np.random.default_rng(1).spawn(tested + 30)
        corpora = [in_files(synthetic_articles(articles, lines, random), files) for random in randoms]
        show(name, *population_coverage(corpora, tested, wv.SkipGram(dim=16, epochs=5), slice(0, 40, 2)))

    with xopen(english, "rb") as file:
        lines = file.read().decode().splitlines()
    size = len(lines) // 40
    parts = [in_files([lines[part * size : (part + 1) * size]], 1) for part in np.random.default_rng(1).permutation(40)]
    method = wv.SkipGram(dim=32, epochs=10)
    show("Real: fortieths of the English text", *population_coverage(parts, tested, method, slice(100, None, 60)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english", type=Path, help="text to train the model whose real scores are resampled")
    parser.add_argument("--speeches", type=Path, help="a CSV file with a long document in each row's `text`")
    parser.add_argument("--trials", type=int, default=1_000, help="sets that are drawn for each figure")
    parser.add_argument("--corpora", type=int, default=3, help="corpora that are drawn for each figure of stability")
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    options = parser.parse_args()
    if {"analogies", "similarity"} & set(options.only):
        model = wv.train(options.english, deterministic=True)
    if "analogies" in options.only:
        analogies(model, options.trials)
    if "similarity" in options.only:
        similarity(model, options.trials)
    if "differences" in options.only:
        differences(options.trials // 4)
    if "stability" in options.only:
        stability(options.speeches, options.corpora)
    if "populations" in options.only:
        populations(options.english, options.corpora)


if __name__ == "__main__":
    main()
