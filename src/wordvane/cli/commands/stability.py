"""`wordvane stability`."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import wordvane
from wordvane._io.endings import require_native_name
from wordvane.cli.shared import options, reading
from wordvane.cli.shared.checkpoints import CheckpointOptions
from wordvane.cli.shared.method import MethodOptions
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.printing import print_notes, print_status
from wordvane.cli.shared.results import Column, Number, ResultOptions, Table, Text
from wordvane.cli.shared.words import as_key, look_up_lists
from wordvane.progress.timing import duration

if TYPE_CHECKING:
    from wordvane.stability import Estimate

RunsFile = Annotated[str, typer.Argument(metavar="RUNS", help="A file of wordvane stability train.")]


def _estimate_columns(heading: str, template: str = "{:.3f}") -> list[Column]:
    """Return the columns for the `Estimate` that a row has under "estimate": its mean, its range and its runs."""

    def format_range(estimate: "Estimate") -> str:
        return f"{template.format(estimate.low)} to {template.format(estimate.high)}"

    return [
        Number(heading, "estimate", lambda estimate: template.format(estimate.mean)),
        Number("95% of runs", "estimate", format_range),
        Number("Runs", "estimate", lambda estimate: str(estimate.runs)),
    ]


def train(
    sources: reading.Sources,
    output: options.Output,
    *,
    runs: Annotated[int, typer.Option(help="How many models to train.")] = 20,
    resample: Annotated[
        Literal["auto", "documents", "units"],
        typer.Option(help="Files and rows, or single lines. auto: documents if there are 30, or else blocks of lines."),
    ] = "auto",
    method_options: MethodOptions,
    reading_options: reading.ReadingOptions,
    threads: options.Threads = None,
    seed: Annotated[int, typer.Option(help="Of the draws and of the training.")] = 1,
    deterministic: options.Deterministic = False,
    checkpoints: CheckpointOptions,
    force: options.Force = False,
    quiet: options.Quiet = False,
) -> None:
    """Train several models, each on another draw of the corpus's documents."""
    require_native_name(output, ".runs")
    method = method_options.settings()
    source = reading_options.prepare(sources, [output], force)
    plan = checkpoints.plan(output, force)

    with ExitStack() as until_saved:
        with Monitor(quiet) as monitor:
            corpus = source.read(threads, monitor)
            checkpoint_keywords = until_saved.enter_context(plan.run())
            trained = wordvane.stability.train(
                corpus,
                method,
                runs=runs,
                resample=resample,
                seed=seed,
                threads=threads,
                deterministic=deterministic,
                progress=monitor,
                **checkpoint_keywords,
            )
        trained.save(output)
    if not quiet:
        for label, text in [*trained.summary(), ("Took", duration(monitor.seconds("training"))), ("Saved", output)]:
            print_status(f"{label:<10} {text}")
        print_notes(trained.metadata["corpus"]["notes"])


def similar(runs_path: RunsFile, word: options.Word, top: options.Top = 10, as_json: options.Json = False) -> None:
    """How often each word is among a word's nearest."""
    runs = wordvane.stability.load(runs_path)
    neighbours = runs.neighbours(as_key(runs.models[0], word), top)
    printed = neighbours[: 2 * top]
    columns = [Text("Word", "word"), Number(f"In the top {top}", "share", "{:.0%}"), *_estimate_columns("Cosine")]
    rows = [{"word": hit.word, "share": hit.share, "estimate": hit.cosine} for hit in printed]
    ResultOptions(as_json=as_json).show(
        Table(columns, rows),
        json=[{"word": hit.word, "share": hit.share, "cosine": hit.cosine._asdict()} for hit in neighbours],
    )
    left_out = len(neighbours) - len(printed)
    if left_out and not as_json:
        print_status(f"Note: {left_out:,} more words recur as seldom or less. --json lists them.")


def pair(
    runs_path: RunsFile,
    word: options.Word,
    others: Annotated[list[str], typer.Argument(metavar="OTHER...")],
    as_json: options.Json = False,
) -> None:
    """The cosine of a word with others, and how far it varies."""
    runs = wordvane.stability.load(runs_path)
    key = as_key(runs.models[0], word)
    other_keys = [as_key(runs.models[0], other) for other in others]
    cosines = {other: runs.similarity(key, other) for other in other_keys}
    rows = [{"other": other, "estimate": cosine} for other, cosine in cosines.items()]
    ResultOptions(as_json=as_json).show(
        Table([Text(word, "other"), *_estimate_columns("Cosine")], rows),
        json=[{"word": key, "other": other, **cosine._asdict()} for other, cosine in cosines.items()],
    )


def axis(
    runs_path: RunsFile,
    words: Annotated[list[str], typer.Argument(metavar="WORD...", help="The words, or lists, to place.")],
    *,
    left: options.LeftPole,
    right: options.RightPole,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Words' places between two poles, and how far they vary."""
    runs = wordvane.stability.load(runs_path)
    targets = look_up_lists(runs.models[0], words, "words", encoding)
    left_pole = look_up_lists(runs.models[0], [left], "left words", encoding)
    right_pole = look_up_lists(runs.models[0], [right], "right words", encoding)
    places = runs.place(targets.known, left_pole.known, right_pole.known)

    columns = [Text("Word", "word"), *_estimate_columns("Position", "{:+.3f}"), Text("Side", "side")]
    rows = [{"word": word, "side": _side(place), "estimate": place} for word, place in places.items()]
    records = [{"word": word, "side": _side(place), **place._asdict()} for word, place in places.items()]
    ResultOptions(as_json=as_json).show(
        Table(columns, rows),
        json={"places": records, "unknown": [*targets.unknown, *left_pole.unknown, *right_pole.unknown]},
    )


def _side(position: "Estimate") -> str:
    """Return the side of the axis that a position's whole range lies on."""
    if position.high < 0:
        return "left"
    if position.low > 0:
        return "right"
    return "unclear"


SUBCOMMANDS = {"train": train, "similar": similar, "pair": pair, "axis": axis}
