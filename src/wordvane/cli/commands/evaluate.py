"""`wordvane evaluate`."""

import os
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import wordvane
from wordvane._io.outputs import as_path
from wordvane._util.wording import percent
from wordvane.cli.shared import options
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.output import note, percents, print_json, print_table
from wordvane.cli.shared.sheet import Sheet
from wordvane.errors import MissingFileError, SettingsError

if TYPE_CHECKING:
    from wordvane.embeddings.embeddings import Embeddings
    from wordvane.embeddings.in_context import InContext
    from wordvane.evaluation.scoring import Score


def evaluate(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help="Any model's file; senses or atoms; or a Transformer's file, folder or name."
        ),
    ],
    sets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SET]...",
            help="Files, names such as simlex999, men, google-analogies or wordsim240, or en or zh for a language's "
            "usual sets; scws, wic and senseval2 have words in context. [default: those that suit the model]",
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
    control: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL", help="Single vectors to score beside words in context. [default: the model's own]"
        ),
    ] = None,
    layer: options.Layer = None,
    sheet: Sheet,
    as_json: options.Json = False,
) -> None:
    """Score a model on similarity and analogy sets, or on words in context."""
    sheet.check(model, control, *sets or ())
    loaded = _open(model, sets or [], vectors, layer, encoding)
    with Monitor() as monitor:
        scores = wordvane.evaluate(
            loaded,
            sets or None,
            restrict=restrict or None,
            match_case=match_case,
            unknown=unknown,
            compose=compose,
            method=method,
            encoding=encoding,
            control=None if control is None else options.open_model(control),
            progress=monitor,
        )
    controlled = any(score.control is not None for score in scores.values())
    sheet.write(
        ("Set", "Section", "Metric", "Score", "From", "To", "Covered", "Items", *["Single vector"] * controlled),
        (
            (
                score.name,
                None if part is score else part.name,
                part.metric,
                part.value,
                *(part.interval or (None, None)),
                part.covered,
                part.total,
                *[part.control] * controlled,
            )
            for score in scores.values()
            for part in (score, *score.sections)
        ),
    )
    if as_json:
        print_json([_as_json(score) for score in scores.values()])
    else:
        rows = [("Set", "Metric", "Score", "Single vector", "95% interval", "Covered", "")]
        for score in scores.values():
            rows += [_row(score, ""), *(_row(part, "  ") for part in score.sections if len(score.sections) > 1)]
        print_table((row if controlled else row[:3] + row[4:] for row in rows), "<<>>>>" + ">" * controlled)
    if made := [f"{score.composed:,} in {score.name}" for score in scores.values() if score.composed]:
        note(f"Note: some items have an unseen word, composed from n-grams: {', '.join(made)}.")
    if thin := [score.name for score in scores.values() if score.coverage < 0.5]:
        note(f"Note: the model knows under half of the items in {', '.join(thin)}, so those scores say little.")


def _open(
    model: str, sets: list[str], vectors: options.Vectors, layer: int | None, encoding: str | None
) -> "Embeddings | InContext":
    """A name that is no file is looked for on Hugging Face only if the sets are such as a Transformer takes."""
    from wordvane._io import storage
    from wordvane.contextual.loading import could_be_name
    from wordvane.evaluation.evaluate import use_set_named
    from wordvane.evaluation.use_sets import read_uses

    kind, path = storage.kind_of(model), as_path(model)
    is_name = not path.exists() and could_be_name(model)
    if (
        is_name
        and layer is None
        and not any(use_set_named(one) or (os.path.isfile(one) and read_uses(one, encoding)) for one in sets)
    ):
        raise MissingFileError(
            f"There is no file {model}. For a model on Hugging Face, name a set of words in context, such as wic."
        )
    is_transformer = kind == "transformer" or is_name or (path / "config.json").is_file()
    if layer is not None and not is_transformer:
        raise SettingsError("--layer applies only to a Transformer.")
    if not is_transformer and kind not in ("senses", "atoms"):
        return options.open_model(model, vectors)
    if vectors:
        raise SettingsError("--vectors applies only to an ordinary model.")
    found: InContext = wordvane.contextual.load(model, layer=layer) if is_transformer else wordvane.senses.load(model)
    return found


def _as_json(score: "Score") -> dict[str, Any]:
    return {**asdict(score), "coverage": score.coverage, "sections": [_as_json(part) for part in score.sections]}


def _row(score: "Score", indent: str) -> tuple[str, str, str, str, str, str, str]:
    return (
        indent + score.name,
        "" if indent else score.metric,
        percent(score.value),
        percent(score.control),
        "-" if score.interval is None else percents(score.interval),
        f"{score.covered:,} of {score.total:,}",
        f"{int(100 * score.coverage)}%",
    )
