"""`wordvane compare`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

import wordvane
from wordvane._util.wording import printable
from wordvane.cli.shared import options
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.output import note, percents, print_json, print_table
from wordvane.cli.shared.sheet import Sheet

if TYPE_CHECKING:
    from wordvane.evaluation.comparison import TaskResult


def compare(
    models: Annotated[list[str], typer.Argument(metavar="MODEL MODEL...", help="Two or more models.")],
    *,
    task: Annotated[
        list[str] | None,
        typer.Option(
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
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    html: Annotated[str | None, typer.Option(metavar="FILE", help="Write a page with charts too.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of the tasks' files. [default: utf-8]")] = None,
    threads: options.Threads = None,
    sheet: Sheet,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Score models on the same tasks, and say which differences are more than chance."""
    inputs = [*models, *(name for one in task or () for name in (one, *one.partition(":")[2].split(",")) if name)]
    sheet.check(*inputs)
    if html is not None:
        from wordvane.reports.comparison_page import check_report

        check_report(html)
        options.check_output(html, inputs, sheet.force)
    loaded = {name: options.open_model(name) for name in models} if len(set(models)) == len(models) else models
    with Monitor(quiet) as monitor:
        result = wordvane.compare(
            loaded,
            task or None,
            by=by,
            seeds=seeds,
            restrict=restrict or None,
            text_column=text_column,
            label_column=label_column,
            encoding=encoding,
            threads=threads,
            progress=monitor,
        )
    tasks = list(result.tasks.values())
    if html is not None:
        wordvane.write_report(result, html)
        note(f"Wrote the report to {html}.")
    sheet.write(
        ("Task", "Metric", "Model", "Score", "From", "To", "Coverage", "Against the highest"),
        (
            (
                one.name,
                one.metric,
                score.model,
                score.value,
                *score.interval,
                score.coverage,
                _standing(one, score.model),
            )
            for one in tasks
            for score in one.scores
        ),
    )
    if as_json:
        details = [asdict(one) | {"verdict": one.verdict} for one in tasks]
        print_json(asdict(result) | {"tasks": details, "ranking": result.ranking, "verdict": result.verdict})
        return
    rows = [("Task and model", "Score", "95% interval", "Coverage", "Against the highest")]
    for one in tasks:
        rows.append(
            (
                one.name,
                "",
                "",
                "",
                f"{one.metric} on {one.scored:,} of {one.total:,} {one.items}{', too few' * (not one.scores)}",
            )
        )
        rows += [
            (
                f"  {score.model}",
                f"{100 * score.value:.1f}",
                percents(score.interval),
                f"{score.coverage:.0%}",
                _standing(one, score.model),
            )
            for score in one.scores
        ]
    print_table(rows, "<>>><")
    print(f"\n{printable(result.verdict)}")


def _standing(task: "TaskResult", model: str) -> str:
    if (gap := task.behind(model)) is None:
        return "highest"
    margin = gap.interval[1] - gap.value
    return f"{'clearly behind' if gap.is_clear else 'no clear difference'}: {-100 * gap.value:.1f} ± {100 * margin:.1f}"
