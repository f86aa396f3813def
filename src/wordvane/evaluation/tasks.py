"""The tasks of a comparison. Each is read once, and then tries all the models on the same items."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordvane._io.outputs import PathLike
from wordvane._util import metrics
from wordvane.embeddings.embeddings import Embeddings
from wordvane.errors import InputError, SettingsError
from wordvane.evaluation import classification, intervals
from wordvane.evaluation.evaluate import locate
from wordvane.evaluation.named import fetch, named_sets, named_tasks
from wordvane.evaluation.reading import AnalogySet, SimilaritySet, read_set
from wordvane.evaluation.resampling import LEAST_UNITS, Numbers, Statistic, rank_correlation, share_right
from wordvane.evaluation.scoring import Matcher, mark_analogies, pair_cosines
from wordvane.sources.delimited import Column
from wordvane.sources.labelled import Labelled
from wordvane.text.letter_case import caseless


@dataclass(frozen=True)
class Classification:
    """Accuracy of a linear classifier on pooled vectors. The arguments are those of `wordvane.classify`."""

    train: Labelled
    test: Labelled | None = None
    text_column: Column | None = None
    label_column: Column | None = None
    name: str = "classify"


@dataclass(frozen=True)
class Tagging:
    """Entity F1 of a tagger that has only the frozen vectors and capitals to go by, unless `settings` say otherwise."""

    train: Any
    dev: Any
    test: Any
    settings: Any = None
    name: str = "ner"


Task = PathLike | Classification | Tagging


class Conditions(NamedTuple):
    models: Sequence[Embeddings]
    seeds: Sequence[int]
    restrict: int | None
    threads: int | None
    tick: Callable[[], object]  # called after each model or run


class Trial(NamedTuple):
    metric: str
    items: str  # what they are
    total: int
    units: NDArray[np.intp]  # of the items that are scored, as `resampling.estimate` takes them
    statistics: list[list[Statistic]]  # for each model, for each run
    coverage: list[float]
    intervals: list[tuple[float, float]] | None = None  # each model's, as `evaluate` gives it; or else by resampling


class Prepared(NamedTuple):
    name: str
    is_trained: bool
    run: Callable[[Conditions], Trial]


def _similarity(found: SimilaritySet, given: Conditions) -> Trial:
    """Pairs that have a word in common err together, so they are resampled by their words."""
    cosines = [pair_cosines(found, Matcher(model, given.restrict, False, True)) for model in given.models]
    shared = [i for i, row in enumerate(zip(*cosines, strict=True)) if None not in row]
    clusters = intervals.word_clusters(found.pairs[i] for i in shared)
    human = np.array([found.pairs[i][2] for i in shared])
    statistics = []
    own_intervals = []
    for own in cosines:
        values = np.array([own[i] for i in shared], float)
        statistics.append([rank_correlation(human, values)])
        rho = metrics.spearman(human, values)
        own_intervals.append((-1.0, 1.0) if rho is None else intervals.spearman_interval(rho, human, values, clusters))
    return Trial(
        "spearman",
        "pairs",
        len(found.pairs),
        clusters,
        statistics,
        [1 - own.count(None) / len(own) for own in cosines],
        own_intervals,
    )


def _analogies(found: AnalogySet, given: Conditions) -> Trial:
    """The candidates are the words of all models, as fewer would make it easier. Questions share pairs of words."""
    questions = [question for section in found.sections.values() for question in section]
    matchers = [Matcher(model, given.restrict, False, False) for model in given.models]
    covered = [[all(map(matcher.rows, question)) for question in questions] for matcher in matchers]
    is_shared = np.all(covered, axis=0)
    shared = list(compress(questions, is_shared))
    sections = np.repeat(np.arange(len(found.sections)), list(map(len, found.sections.values())))[is_shared]
    clusters = intervals.pair_clusters(shared)
    statistics = []
    own_intervals = []
    for matcher in matchers if shared else ():
        marked = mark_analogies(shared, matcher.within(matchers), "3cosadd")
        is_right = dict(marked)
        marks = np.array([is_right.get(question, False) for question in shared])
        statistics.append([share_right(marks)])
        own_intervals.append(intervals.accuracy_interval(marks, clusters, sections))
    coverage = [float(np.mean(own)) for own in covered]
    return Trial("accuracy", "questions", len(questions), clusters, statistics, coverage, own_intervals)


def _classification(split: classification.Split, given: Conditions) -> Trial:
    statistics, coverage = [], []
    for model in given.models:
        probe, runs = classification.Probe(model, split), []
        for seed in given.seeds:
            runs.append(share_right(probe.predictions(seed) == split.test_labels))
            given.tick()
        statistics.append(runs)
        coverage.append(probe.coverage)
    return Trial(
        "accuracy",
        "texts",
        len(split.test) + split.overlap + split.repeats,
        np.arange(len(split.test))[:, None],
        statistics,
        coverage,
    )


def _entity_f1(tallies: NDArray[np.int64], weights: Numbers) -> Numbers:
    return metrics.f1(*(weights @ tallies).T)


def _tagging(splits: Sequence[Any], settings: Any, given: Conditions) -> Trial:
    from wordvane import tagger

    (train, dev, whole), statistics, coverage = splits, list[list[Statistic]](), []
    seen = {tuple(sentence.tokens) for sentence in train}
    if not (test := [sentence for sentence in whole if tuple(sentence.tokens) not in seen]):
        raise InputError("No sentence is left to test the tagger on: all of them occur in training too.")
    sentences, true, documents = zip(*test, strict=True)
    words = [token for tokens in sentences for token in tokens if any(map(str.isalnum, token))]
    for model in given.models:
        statistics.append([])
        for seed in given.seeds:
            found = tagger.train(train, dev, model, settings, seed=seed, threads=given.threads).spans(
                sentences, documents
            )
            tallies = [
                (len({*wanted} & {*spans}), len(spans), len(wanted)) for wanted, spans in zip(true, found, strict=True)
            ]
            statistics[-1].append(partial(_entity_f1, np.array(tallies)))
            given.tick()
        coverage.append(sum(word in model or caseless(word) in model for word in words) / max(1, len(words)))
    units = intervals.numbered(zip(documents if len(set(documents)) >= LEAST_UNITS else range(len(test))), 1)
    return Trial("f1", "sentences", len(whole), units, statistics, coverage)


def _from_words(task: str) -> Task:
    """`sst2`, `classify:TRAIN[,TEST]` and `ner:TRAIN,DEV,TEST`; anything else names a set."""
    files: list[Any]
    if named := named_tasks().get(task.lower()):
        kind, files, name = named[0], list(map(fetch, named[1])), task.lower()
    elif found := re.fullmatch("(classify|ner):(.+)", task):
        kind, files = found[1], found[2].split(",")
        name = task
    else:
        return task
    if len(files) not in ((3,) if kind == "ner" else (1, 2)):
        raise SettingsError(
            f"Cannot use the task {task!r}. Write classify:TRAIN, classify:TRAIN,TEST or ner:TRAIN,DEV,TEST."
        )
    return (
        Tagging(files[0], files[1], files[2], name=name)
        if kind == "ner"
        else Classification(files[0], (*files, None)[1], name=name)
    )


def prepare(task: Task, encoding: str | None, columns: tuple[Column | None, Column | None]) -> Iterator[Prepared]:
    """Reads its files, so that a bad one is found before any work. `columns` are of texts and labels."""
    task = _from_words(task) if isinstance(task, str) else task
    if isinstance(task, Classification):
        split = classification.read_split(
            task.train, task.test, task.text_column or columns[0], task.label_column or columns[1], encoding
        )
        yield Prepared(task.name, True, partial(_classification, split))
    elif isinstance(task, Tagging):
        from wordvane import tagger

        train = tagger.read_tagged(task.train, encoding=encoding)
        types = sorted({span.type for sentence in train for span in sentence.spans})
        splits = [train, *(tagger.read_tagged(one, encoding=encoding, types=types) for one in (task.dev, task.test))]
        settings = task.settings or tagger.Settings.probe()
        yield Prepared(task.name, True, partial(_tagging, splits, settings))
    elif isinstance(task, str | os.PathLike):
        for name, path in locate(task).items():
            found = read_set(path, None if name in named_sets() else encoding)
            run = partial(_similarity, found) if isinstance(found, SimilaritySet) else partial(_analogies, found)
            yield Prepared(name, False, run)
    else:
        raise SettingsError(f"A task is a name, a file, a Classification or a Tagging, not {task!r:.60}.")
