"""`wordvane.compare`: several models on the same tasks, and which differences are more than chance."""

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wordvane._io.outputs import PathLike, as_path
from wordvane._io.storage import kinds
from wordvane._util import notebook
from wordvane._util.hints import hints_keywords
from wordvane._util.machine import usable_threads
from wordvane._util.thread_limits import thread_limit
from wordvane._util.validation import require_whole
from wordvane._util.wording import percent
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.errors import InputError, SettingsError
from wordvane.evaluation.bootstrap import MIN_CLUSTERS, estimate
from wordvane.evaluation.named import language_of, refuse_data_as_sets
from wordvane.evaluation.sentence_scoring import SentencePooling, TextEmbedder, check_pooling
from wordvane.evaluation.sentence_sets import PairKind, check_pair_kind
from wordvane.evaluation.tasks import Classification, LoadedTask, Tagging, Task, load_tasks
from wordvane.evaluation.trials import Trial, TrialSettings
from wordvane.formats.loading import kind_of_model, load, load_embeddings
from wordvane.progress import Progress, ProgressOption, draws_progress, reporter
from wordvane.sources.table import Column

_BOOTSTRAP_SEED = 0
_ROUNDING_ERROR = 1e-9  # a clear difference exceeds its margin by more than this


@dataclass(frozen=True)
class ModelScore:
    """One model's score on one task.

    Attributes:
        model: The model's name.
        value: The score, as the mean over its runs.
        interval: Its 95% confidence interval, over the choice of items and seeds.
        coverage: The share of the items that the model knows or, for sentences and trained tasks, of their words.
        runs: The score with each seed. A task that trains nothing has one run.
        pooling: On pairs of sentences, how it made their vectors: "frequency", "mean" or its "own" rule.
    """

    model: str
    value: float
    interval: tuple[float, float]
    coverage: float
    runs: tuple[float, ...]
    pooling: str | None = None


@dataclass(frozen=True)
class Difference:
    """How far one model's score on a task lies above another's.

    Attributes:
        better: The name of the model with the higher score.
        worse: The name of the other.
        value: The better model's score less the worse one's.
        interval: Its 95% confidence interval. The intervals of all pairs of models hold at once.
        is_clear: Whether the interval lies above 0.
    """

    better: str
    worse: str
    value: float
    interval: tuple[float, float]
    is_clear: bool


@dataclass(frozen=True)
class TaskResult:
    """All models' scores on one task.

    Attributes:
        name: The task's name.
        metric: "spearman", "accuracy" or "f1".
        items: What the items are: "pairs", "questions", "texts" or "sentences".
        scored: The number of items that all models were scored on.
        total: The number of all items.
        scores: The models' scores, the best first; empty if the models have too few items in common.
        differences: The difference of every pair of models, in the order of `scores`.
        tfidf: On pairs of sentences, what tf-idf of their words scores on the same pairs.
    """

    name: str
    metric: str
    items: str
    scored: int
    total: int
    scores: tuple[ModelScore, ...]
    differences: tuple[Difference, ...]
    tfidf: float | None = None

    @property
    def gaps(self) -> tuple[Difference, ...]:
        """The difference of each other model from the best."""
        return self.differences[: len(self.scores) - 1]

    def behind(self, model: str) -> Difference | None:
        """Return the difference of the model with that name from the best one; None for the best one itself."""
        return next((gap for gap in self.gaps if gap.worse == model), None)

    @property
    def verdict(self) -> str:
        """A sentence or two that say which model is the best, and whether that is clear."""
        if not self.scores:
            return f"The models have too few {self.items} in common to be compared."
        best = self.scores[0].model
        close_models = [gap.worse for gap in self.gaps if not gap.is_clear]
        if not close_models:
            return f"{best} is clearly the best."
        verdict = f"There is no clear difference between {best} and {' or '.join(close_models)}."
        if len(close_models) < len(self.gaps):
            verdict += f" The others are clearly behind {best}."
        return verdict


@dataclass(frozen=True)
class Comparison:
    """The results of `wordvane.compare`. A notebook shows them as a table, and `wordvane.write_report` as a page.

    Attributes:
        models: The models' names, in the order in which they were given.
        tasks: Each task's result, under its name. It has the models' `scores`, their `differences` and a `verdict`.
        by: The name of the task that matters, if one was named or there is only one.
        seeds: How often a classifier or a tagger was trained for each model.
    """

    models: tuple[str, ...]
    tasks: dict[str, TaskResult]
    by: str | None
    seeds: int

    @property
    def ranking(self) -> list[str] | None:
        """The models' names, the best first, on the task that matters; None if no task was named."""
        if self.by is None:
            return None
        return [score.model for score in self.tasks[self.by].scores]

    @property
    def verdict(self) -> str:
        """The verdict of the task that matters, or a request to name one."""
        if self.by is None:
            return "Tasks can disagree, so there is no overall ranking. Name the one that matters with `by`."
        return f"By {self.by}: {self.tasks[self.by].verdict}"

    def _repr_html_(self) -> str:
        rows = [
            [model, *(_table_cell(task, model) for task in self.tasks.values())]
            for model in self.ranking or self.models
        ]
        if any(task.tfidf is not None for task in self.tasks.values()):
            rows.append(["tf-idf", *(percent(task.tfidf) for task in self.tasks.values())])
        legend = "★ is the highest, and ≈ no clear difference from it."
        return notebook.table(f"{self.verdict} {legend}", ("Model", *self.tasks), rows)


def _table_cell(task: TaskResult, model: str) -> str:
    """Return a model's score on a task as a notebook shows it, marked if it is the best or close to that."""
    value = next((score.value for score in task.scores if score.model == model), None)
    gap = task.behind(model)
    if value is None or (gap is not None and gap.is_clear):
        return percent(value)
    mark = "★" if gap is None else "≈"
    return f"{mark} {percent(value)}"


@hints_keywords
@draws_progress
def compare(
    models: Mapping[str, TextEmbedder | PathLike] | Iterable[TextEmbedder | PathLike],
    tasks: Task | Iterable[Task] | None = None,
    *,
    by: str | None = None,
    seeds: int = 3,
    restrict: int | None = 300_000,
    pooling: SentencePooling | None = None,
    pairs: PairKind | None = None,
    text_column: Column | None = None,
    label_column: Column | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    progress: ProgressOption = None,
) -> Comparison:
    """Score models on the same items, with paired bootstrap intervals for their differences (Efron 1979).

    Args:
        models: Two or more models or their files; in a dictionary, to name them. On pairs of sentences, a
            Transformer or any other object with `embed` can take part.
        tasks: Names or files of sets, as `evaluate` takes them; named tasks such as "sst2"; a `Classification` or a
            `Tagging`. By default, the usual sets of the first model's language.
        by: The task that matters, or the start of its name. The ranking follows it.
        seeds: How often a classifier or a tagger is trained for each model.
        restrict: For similarity and analogies, use only so many of each model's first words; None for all.
        pooling: For pairs of sentences, how they get their vectors, as in `evaluate`.
        pairs: Whether your files pair "words" or "sentences". By default each file's headings or texts tell.
        text_column: The column of texts, for a classification task that names none.
        label_column: The column of labels, for a classification task that names none.
        encoding: The encoding of the tasks' files, if they have no byte-order mark; UTF-8 by default.
        threads: How many threads to use; by default, as many as the process has processors.
        progress: True for a bar, or a function to call with a `Progress` after each run.

    Returns:
        Each task's scores and differences, and the ranking on the task that matters.

    Raises:
        InputError: A model or a task cannot be read, or the models cover too little of the task that matters.
        SettingsError: There are fewer than two models, a task is there twice, `by` names no single task, or another
            argument is out of range.

    Example:
        >>> from pathlib import Path
        >>> model = wv.load("corpus.wv")
        >>> shuffled = wv.Embeddings(model.words[::-1], model.vectors)
        >>> pairs = zip(model.words[:100], model.words[100:200])
        >>> _ = Path("pairs.txt").write_text("".join(f"{a} {b} {model.similarity(a, b):.1f}\\n" for a, b in pairs))
        >>> result = wv.compare({"trained": model, "shuffled": shuffled}, "pairs.txt")
        >>> result.verdict
        'By pairs.txt: trained is clearly the best.'
    """
    report = reporter(progress)
    seeds = require_whole("seeds", seeds, 1, 100)
    models_by_name = _load_models(models)
    model_names = list(models_by_name)
    if restrict is not None:
        restrict = require_whole("restrict", restrict, 1)

    if tasks is None:
        _require_word_vectors(models_by_name, "the usual sets")
        tasks = language_of(models_by_name[model_names[0]])
    if isinstance(tasks, str | os.PathLike | Classification | Tagging):
        tasks = [tasks]
    refuse_data_as_sets(tasks)
    requests = list(tasks)
    check_pair_kind(pairs, requests)
    loaded_tasks: list[LoadedTask] = []
    for request in requests:
        loaded_tasks += load_tasks(
            request, text_column=text_column, label_column=label_column, encoding=encoding, pairs=pairs
        )
    task_names = [task.name for task in loaded_tasks]
    if not task_names or len(set(task_names)) < len(task_names):
        raise SettingsError(f"Give at least one task, and none twice or under the same name: {', '.join(task_names)}.")
    by = _choose_ranking_task(by, task_names)
    check_pooling(pooling, has_sentences=any(task.has_sentence_pairs for task in loaded_tasks))
    for task in loaded_tasks:
        if not task.has_sentence_pairs:
            _require_word_vectors(models_by_name, task.name)

    total_runs = sum(len(model_names) * seeds if task.needs_training else 1 for task in loaded_tasks)
    finished_runs = itertools.count()

    def report_next_run() -> None:
        report(Progress("comparing", next(finished_runs), total_runs, unit="runs"))

    settings = TrialSettings(
        models=list(models_by_name.values()),
        seeds=range(1, seeds + 1),
        restrict=restrict,
        pooling=pooling,
        threads=threads,
        on_run_finished=report_next_run,
    )
    report_next_run()  # that none has finished yet
    results = {}
    for task in loaded_tasks:
        with thread_limit(usable_threads(threads)):
            result = _rank_models(task.name, task.run(settings), model_names)
        if task.name == by and not result.scores:
            raise InputError(
                f"The models cannot be ranked by {by}: they all cover only {result.scored} of its {result.items}."
            )
        results[task.name] = result
        if not task.needs_training:
            report_next_run()
    return Comparison(models=tuple(model_names), tasks=results, by=by, seeds=seeds)


def _load_models(
    models: Mapping[str, TextEmbedder | PathLike] | Iterable[TextEmbedder | PathLike],
) -> dict[str, Any]:
    """Return the models, each under its name: its key in a dictionary, its path, or "model 1" and so on."""
    names = []
    sources = []
    if isinstance(models, Mapping):
        names = list(map(str, models))
        sources = list(models.values())
    elif not isinstance(models, str | os.PathLike | TextEmbedder):  # which are one model, though two are iterable
        for number, source in enumerate(models, 1):
            names.append(os.fspath(source) if isinstance(source, str | os.PathLike) else f"model {number}")
            sources.append(source)
    if len(names) < 2 or len(set(names)) < len(names):
        raise SettingsError("Give at least two models to compare, each of them once.")

    loaded = [_load_model(source) if isinstance(source, str | os.PathLike) else source for source in sources]
    for model in loaded:
        if not isinstance(model, TextEmbedder):
            require_model(model)
    return dict(zip(names, loaded, strict=True))


def _load_model(path: PathLike) -> Any:
    """Open word vectors or a Transformer. A file with any other kind of model is an error."""
    return load(path) if is_transformer(path) else load_embeddings(path)


def is_transformer(path: PathLike) -> bool:
    """Return whether a file or a folder holds a Transformer, of wordvane's own or pretrained."""
    return kind_of_model(as_path(path)) is kinds.TRANSFORMER


def _require_word_vectors(models_by_name: Mapping[str, object], task_name: str) -> None:
    """Raise `SettingsError` if one of the models can only embed texts."""
    for name, model in models_by_name.items():
        if not isinstance(model, Embeddings):
            raise SettingsError(
                f"{name} has no word vectors to score on {task_name}. Compare it on pairs of sentences, such as stsb."
            )


def _choose_ranking_task(by: str | None, task_names: Sequence[str]) -> str | None:
    """Return the name of the task that `by` names or starts. Without `by`, that of the only task, or else None."""
    if by is None:
        return task_names[0] if len(task_names) == 1 else None
    if by in task_names:
        return by
    matches = [name for name in task_names if name.lower().startswith(by.lower())]
    if len(matches) != 1:
        raise SettingsError(f"`by` must name one of the tasks, not {by!r}. They are: {', '.join(task_names)}.")
    return matches[0]


def _rank_models(task_name: str, trial: Trial, model_names: Sequence[str]) -> TaskResult:
    """Return the models' scores on a task, the best first, with the bootstrap's verdict on each difference."""
    unranked = TaskResult(
        name=task_name,
        metric=trial.metric,
        items=trial.items,
        scored=len(trial.clusters),
        total=trial.total,
        scores=(),
        differences=(),
        tfidf=trial.tfidf,
    )
    if len(np.unique(trial.clusters)) < MIN_CLUSTERS:
        return unranked

    estimates = estimate(trial.statistics, trial.clusters, _BOOTSTRAP_SEED)
    intervals = estimates.intervals if trial.intervals is None else np.array(trial.intervals)
    values = estimates.runs.mean(axis=1)
    best_first = np.argsort(-values, kind="stable").tolist()
    scores = [
        ModelScore(
            model=model_names[model],
            value=float(values[model]),
            interval=tuple(intervals[model].tolist()),
            coverage=trial.coverage[model],
            runs=tuple(estimates.runs[model].tolist()),
            pooling=trial.poolings[model] if trial.poolings else None,
        )
        for model in best_first
    ]

    differences = []
    for better, worse in itertools.combinations(best_first, 2):
        gap = float(values[better] - values[worse])
        margin = float(estimates.margins[better, worse])
        difference = Difference(
            better=model_names[better],
            worse=model_names[worse],
            value=gap,
            interval=(gap - margin, gap + margin),
            is_clear=gap > margin + _ROUNDING_ERROR,
        )
        differences.append(difference)
    return replace(unranked, scores=tuple(scores), differences=tuple(differences))
