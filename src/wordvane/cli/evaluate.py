"""`wordvane evaluate`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import wordvane
from wordvane.cli import options
from wordvane.cli.output import note, percents, print_json, print_table
from wordvane.cli.sheet import Sheet

if TYPE_CHECKING:
    from wordvane.evaluation.scoring import Score


def evaluate(
    model: options.Model,
    sets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SET]...",
            help="Files, names such as simlex999, men, google-analogies or wordsim240, or en or zh for a language's "
            "usual sets. [default: the model's language]",
        ),
    ] = None,
    *,
    restrict: options.Restrict = 300_000,
    match_case: Annotated[bool, typer.Option("--match-case", help="Tell Paris from paris.")] = False,
    unknown: Annotated[
        Literal["skip", "wrong"], typer.Option(help="What an item with an unknown word counts as.")
    ] = "skip",
    compose: Annotated[
        bool, typer.Option("--compose/--no-compose", help="Let a subword model make vectors for unseen words.")
    ] = True,
    method: options.AnalogyMethod = "3cosadd",
    vectors: options.Vectors = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of the sets' files. [default: utf-8]")] = None,
    sheet: Sheet,
    as_json: options.Json = False,
) -> None:
    """Score a model on similarity and analogy sets."""
    sheet.check(model, *sets or ())
    scores = wordvane.evaluate(
        options.open_model(model, vectors),
        sets or None,
        restrict=restrict or None,
        match_case=match_case,
        unknown=unknown,
        compose=compose,
        method=method,
        encoding=encoding,
    )
    sheet.write(
        ("Set", "Section", "Metric", "Score", "From", "To", "Covered", "Items"),
        (
            (
                score.name,
                None if part is score else part.name,
                part.metric,
                part.value,
                *(part.interval or (None, None)),
                part.covered,
                part.total,
            )
            for score in scores.values()
            for part in (score, *score.sections)
        ),
    )
    if as_json:
        print_json([_as_json(score) for score in scores.values()])
    else:
        rows = [("Set", "Metric", "Score", "95% interval", "Covered", "")]
        for score in scores.values():
            rows += [_row(score, ""), *(_row(part, "  ") for part in score.sections if len(score.sections) > 1)]
        print_table(rows, "<<>>>>")
    if made := [f"{score.composed:,} in {score.name}" for score in scores.values() if score.composed]:
        note(f"Note: some items have an unseen word, composed from n-grams: {', '.join(made)}.")
    if thin := [score.name for score in scores.values() if score.coverage < 0.5]:
        note(f"Note: the model knows under half of the items in {', '.join(thin)}, so those scores say little.")


def _as_json(score: "Score") -> dict[str, Any]:
    return {**asdict(score), "coverage": score.coverage, "sections": [_as_json(part) for part in score.sections]}


def _row(score: "Score", indent: str) -> tuple[str, str, str, str, str, str]:
    return (
        indent + score.name,
        "" if indent else score.metric,
        "-" if score.value is None else f"{100 * score.value:.1f}",
        "-" if score.interval is None else percents(score.interval),
        f"{score.covered:,} of {score.total:,}",
        f"{int(100 * score.coverage)}%",
    )
