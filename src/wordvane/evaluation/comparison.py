"""`wordvane.compare`: several models on the same tasks, and which differences are more than chance."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from wordvane._io.outputs import PathLike
from wordvane._util import notebook
from wordvane._util.machine import usable_threads
from wordvane._util.thread_limits import thread_limit
from wordvane._util.validation import require_whole
from wordvane._util.wording import percent
from wordvane.embeddings.embeddings import Embeddings, require_model
from wordvane.errors import InputError, SettingsError
from wordvane.evaluation.evaluate import language_of
from wordvane.evaluation.resampling import LEAST_UNITS, estimate
from wordvane.evaluation.tasks import Classification, Conditions, Tagging, Task, Trial, prepare
from wordvane.formats.loading import load_embeddings
from wordvane.progress import OnProgress, Progress, reporter
from wordvane.sources.delimited import Column


@dataclass(frozen=True)
class ModelScore:
    """`interval` is over items and seeds. `coverage` is of the items or, for a trained task, of the words."""

    model: str
    value: float
    interval: tuple[float, float]
    coverage: float
    runs: tuple[float, ...]


@dataclass(frozen=True)
class Difference:
    """The better model's score less the worse one's. It is clear if its interval lies above 0."""

    better: str
    worse: str
    value: float
    interval: tuple[float, float]
    is_clear: bool


@dataclass(frozen=True)
class TaskResult:
    """`scores` are best first, and empty if the models have too few items in common."""

    name: str
    metric: str
    items: str
    scored: int
    total: int
    scores: tuple[ModelScore, ...]
    differences: tuple[Difference, ...]  # of every pair

    @property
    def gaps(self) -> tuple[Difference, ...]:
        """Of the other models from the best."""
        return self.differences[: len(self.scores) - 1]

    def behind(self, model: str) -> Difference | None:
        """From the best model; None for that one."""
        return next((gap for gap in self.gaps if gap.worse == model), None)

    @property
    def verdict(self) -> str:
        if not self.scores:
            return f"The models have too few {self.items} in common to be compared."
        best, close = self.scores[0].model, [gap.worse for gap in self.gaps if not gap.is_clear]
        if not close:
            return f"{best} is clearly the best."
        rest = "" if len(close) == len(self.scores) - 1 else f" The others are clearly behind {best}."
        return f"There is no clear difference between {best} and {' or '.join(close)}.{rest}"


@dataclass(frozen=True)
class Comparison:
    """`by` names the task that matters, if one was named or there is only one."""

    models: tuple[str, ...]
    tasks: dict[str, TaskResult]
    by: str | None
    seeds: int

    @property
    def ranking(self) -> list[str] | None:
        return None if self.by is None else [score.model for score in self.tasks[self.by].scores]

    @property
    def verdict(self) -> str:
        if self.by is None:
            return "Tasks can disagree, so there is no overall ranking. Name the one that matters with --by."
        return f"By {self.by}: {self.tasks[self.by].verdict}"

    def _repr_html_(self) -> str:
        def cell(task: TaskResult, model: str) -> str:
            gap, value = task.behind(model), next((one.value for one in task.scores if one.model == model), None)
            return ("" if value is None or (gap and gap.is_clear) else "≈ " if gap else "★ ") + percent(value)

        rows = ((model, *(cell(task, model) for task in self.tasks.values())) for model in self.ranking or self.models)
        legend = "★ is the highest, and ≈ no clear difference from it."
        return notebook.table(f"{self.verdict} {legend}", ("Model", *self.tasks), rows)


def _judged(name: str, trial: Trial, models: Sequence[str], seed: int) -> TaskResult:
    facts = name, trial.metric, trial.items, len(trial.units), trial.total
    if len(np.unique(trial.units)) < LEAST_UNITS:
        return TaskResult(*facts, (), ())
    by_run, intervals, margins = estimate(trial.statistics, trial.units, seed)
    if trial.intervals is not None:
        intervals = np.array(trial.intervals)
    values = by_run.mean(axis=1)
    order, scores, differences = np.argsort(-values, kind="stable").tolist(), [], []
    for place, a in enumerate(order):
        runs = tuple(by_run[a].tolist())
        scores.append(ModelScore(models[a], float(values[a]), tuple(intervals[a].tolist()), trial.coverage[a], runs))
        for b in order[place + 1 :]:
            gap, margin = float(values[a] - values[b]), float(margins[a, b])
            differences.append(Difference(models[a], models[b], gap, (gap - margin, gap + margin), gap > margin + 1e-9))
    return TaskResult(*facts, tuple(scores), tuple(differences))


def _named(models: Mapping[str, Embeddings | PathLike] | Iterable[Embeddings | PathLike]) -> dict[str, Embeddings]:
    given = (
        []
        if isinstance(models, str | os.PathLike | Embeddings)
        else list(models.values() if isinstance(models, Mapping) else models)
    )
    names = [os.fspath(one) if isinstance(one, str | os.PathLike) else f"model {i}" for i, one in enumerate(given, 1)]
    names = list(map(str, models)) if isinstance(models, Mapping) else names
    if len(set(names)) < max(2, len(names)):
        raise SettingsError("Give at least two models to compare, each of them once.")
    loaded = [load_embeddings(one) if isinstance(one, str | os.PathLike) else one for one in given]
    for model in loaded:
        require_model(model)
    return dict(zip(names, loaded, strict=True))


def _chosen(by: str | None, names: Sequence[str]) -> str | None:
    if by is None:
        return names[0] if len(names) == 1 else None
    found = [name for name in names if name == by] or [name for name in names if name.lower().startswith(by.lower())]
    if len(found) != 1:
        raise SettingsError(f"--by must name one of the tasks, not {by!r}. They are: {', '.join(names)}.")
    return found[0]


def compare(
    models: Mapping[str, Embeddings | PathLike] | Iterable[Embeddings | PathLike],
    tasks: Task | Iterable[Task] | None = None,
    *,
    by: str | None = None,
    seeds: int = 3,
    restrict: int | None = 300_000,
    text_column: Column | None = None,
    label_column: Column | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    progress: OnProgress | None = None,
) -> Comparison:
    """Score models on the same items, with paired bootstrap intervals for their differences.

    Args:
        models: Models or their files; in a dictionary, to name them.
        tasks: Names or files of sets, as `evaluate` takes them; named tasks such as `sst2`; a `Classification` or a
            `Tagging`. By default, the usual sets of the first model's language.
        by: The task that matters, or the start of its name. The ranking follows it.
        seeds: How often a classifier or a tagger is trained for each model.
        restrict: For similarity and analogies, use only so many of each model's first words.
    """
    report, seeds, named = reporter(progress), require_whole("seeds", seeds, 1, 100), _named(models)
    restrict = None if restrict is None else require_whole("restrict", restrict, 1)
    tasks = language_of(next(iter(named.values()))) if tasks is None else tasks
    wanted = [tasks] if isinstance(tasks, str | os.PathLike | Classification | Tagging) else tasks
    prepared = [one for task in wanted for one in prepare(task, encoding, (text_column, label_column))]
    if not (names := [task.name for task in prepared]) or len(set(names)) < len(names):
        raise SettingsError(f"Give at least one task, and none twice or under the same name: {', '.join(names)}.")
    by, done = _chosen(by, names), count()
    total = sum(len(named) * seeds if task.is_trained else 1 for task in prepared)

    def tick() -> None:
        report(Progress("comparing", next(done), total, unit="runs"))

    tick()
    conditions, results = Conditions(list(named.values()), range(1, seeds + 1), restrict, threads, tick), {}
    for task in prepared:
        with thread_limit(usable_threads(threads)):
            result = results[task.name] = _judged(task.name, task.run(conditions), list(named), 0)
        if task.name == by and not result.scores:
            raise InputError(
                f"The models cannot be ranked by {by}: they all cover only {result.scored} of its {result.items}."
            )
        if not task.is_trained:
            tick()
    return Comparison(tuple(named), results, by, seeds)
