"""`wordvane compare`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wordvane
from wordvane._util.wording import percent
from wordvane.cli.shared import options, sentence_options
from wordvane.cli.shared.models import open_vectors
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.output_files import check_output
from wordvane.cli.shared.printing import print_status
from wordvane.cli.shared.results import Column, Number, ResultOptions, Table, Text, percent_range
from wordvane.cli.shared.spelling import with_options

if TYPE_CHECKING:
    from wordvane.evaluation.comparison import Comparison, ModelScore, TaskResult

_PRINTED_COLUMNS: list[Column] = [
    Text("Task and model", "label"),
    Number("Score", "value", percent),
    Number("95% interval", "interval", percent_range),
    Number("Coverage", "coverage", "{:.0%}"),
    Text("Against the highest", "standing"),
]
_SHEET_COLUMNS: list[Column] = [
    Text("Task", "task"),
    Text("Metric", "metric"),
    Text("Model", "model"),
    Number("Score", "value"),
    Number("From", "low"),
    Number("To", "high"),
    Number("Coverage", "coverage"),
    Text("Against the highest", "standing"),
]


def compare(
    model_paths: Annotated[list[str], typer.Argument(metavar="MODEL MODEL...", help="Two or more models.")],
    *,
    tasks: Annotated[
        list[str] | None,
        typer.Option(
            "--task",
            metavar="TASK",
            help="A set as evaluate takes it; sst2, wnut17, weibo or uner-zh; classify:TRAIN[,TEST]; or "
            "ner:TRAIN,DEV,TEST. Repeatable. [default: the usual sets of the language]",
        ),
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="TASK", help="The task that matters. The ranking follows it.")
    ] = None,
    seeds: Annotated[int, typer.Option(help="How often a classifier or a tagger is trained for each model.")] = 3,
    restrict: options.Restrict = 300_000,
    pooling: sentence_options.Pooling = None,
    pairs: sentence_options.Pairs = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    html: Annotated[str | None, typer.Option(metavar="FILE", help="Write a page with charts too.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of the tasks' files. [default: utf-8]")] = None,
    threads: options.Threads = None,
    results: ResultOptions,
    quiet: options.Quiet = False,
) -> None:
    """Score models on the same tasks, and say which differences are more than chance."""
    from wordvane.reports.comparison_page import check_report, write_page

    inputs = [*model_paths, *_possible_files(tasks or [])]
    results.check(*inputs)
    if html is not None:
        check_report(html)
        check_output(html, inputs, results.force)
    # A dict would hide that a model is named twice, which the library refuses when it gets the paths.
    has_duplicates = len(set(model_paths)) < len(model_paths)
    models = model_paths if has_duplicates else {path: _open_model(path) for path in model_paths}
    with Monitor(quiet) as monitor:
        comparison = wordvane.compare(
            models,
            tasks or None,
            by=by,
            seeds=seeds,
            restrict=restrict or None,
            pooling=pooling,
            pairs=pairs,
            text_column=text_column,
            label_column=label_column,
            encoding=encoding,
            threads=threads,
            progress=monitor,
        )
    # Only the advice for want of a ranking names a parameter. Other verdicts name the user's models and tasks.
    verdict = with_options(comparison.verdict) if comparison.by is None else comparison.verdict
    if html is not None:
        write_page(comparison, verdict, html)
        print_status(f"Wrote the report to {html}.")
    _show(comparison, verdict, results)


def _open_model(path: str) -> Any:
    """Open word vectors, and print their notes; or a Transformer."""
    from wordvane.evaluation.comparison import is_transformer

    return wordvane.load(path) if is_transformer(path) else open_vectors(path)


def _possible_files(tasks: list[str]) -> list[str]:
    """Return the names in the tasks that could be files: each whole task, and each part of classify:TRAIN,TEST."""
    names = []
    for task in tasks:
        _, _, files = task.partition(":")
        names += [task, *files.split(",")]
    return [name for name in names if name]


def _standing(task: "TaskResult", model: str) -> str:
    """Describe how far a model is behind the task's best, and whether that is more than chance."""
    gap = task.behind(model)
    if gap is None:
        return "highest"
    judgement = "clearly behind" if gap.is_clear else "no clear difference"
    margin = gap.interval[1] - gap.value
    return f"{judgement}: {-100 * gap.value:.1f} ± {100 * margin:.1f}"


def _task_row(task: "TaskResult") -> dict[str, Any]:
    """Return the printed row that stands above a task's models."""
    description = f"{task.metric} on {task.scored:,} of {task.total:,} {task.items}"
    if not task.scores:
        description += ", too few"
    elif task.tfidf is not None:
        description += f"; tf-idf {percent(task.tfidf)}"
    return {"label": task.name, "standing": description}


def _model_row(task: "TaskResult", score: "ModelScore") -> dict[str, Any]:
    low, high = score.interval
    return {
        "label": f"  {score.model}, {score.pooling} pooling" if score.pooling else f"  {score.model}",
        "task": task.name,
        "metric": task.metric,
        "model": score.model,
        "value": score.value,
        "interval": score.interval,
        "low": low,
        "high": high,
        "coverage": score.coverage,
        "standing": _standing(task, score.model),
    }


def _show(comparison: "Comparison", verdict: str, results: ResultOptions) -> None:
    """Show every model's score under each task, and then the verdict."""
    printed_rows = []
    sheet_rows = []
    for task in comparison.tasks.values():
        model_rows = [_model_row(task, score) for score in task.scores]
        printed_rows += [_task_row(task), *model_rows]
        sheet_rows += model_rows
    tasks = [asdict(task) | {"verdict": task.verdict} for task in comparison.tasks.values()]
    results.show(
        Table(_PRINTED_COLUMNS, printed_rows),
        "",
        verdict,
        sheet=Table(_SHEET_COLUMNS, sheet_rows),
        json=asdict(comparison) | {"tasks": tasks, "ranking": comparison.ranking, "verdict": verdict},
    )
