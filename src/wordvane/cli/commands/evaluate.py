"""`wordvane evaluate`."""

import os
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import wordvane
from wordvane._io.outputs import as_path
from wordvane._util.wording import percent
from wordvane.cli.shared import options, sentence_options
from wordvane.cli.shared.models import open_any_model, open_vectors, unsuitable_model
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.printing import print_status
from wordvane.cli.shared.results import Column, Number, ResultOptions, Table, Text, percent_range
from wordvane.errors import MissingFileError, SettingsError

if TYPE_CHECKING:
    from wordvane.embeddings.embeddings import Embeddings
    from wordvane.embeddings.in_context import InContext
    from wordvane.evaluation.scores import Score

# These are shown only for the sets that have them.
_CONTROL = Number("Single vector", "control", percent)
_TFIDF = Number("tf-idf", "tfidf", percent)
_POOLING = Text("Pooling", "pooling")
_PRINTED_COLUMNS: list[Column] = [
    Text("Set", "set"),
    Text("Metric", "metric"),
    _POOLING,
    Number("Score", "value", percent),
    _CONTROL,
    _TFIDF,
    Number("95% interval", "interval", percent_range),
    Text("Covered", "covered_of_total", align="right"),
    Number("", "coverage", lambda share: f"{int(100 * share)}%"),  # rounded down, so that 100% means all
]
_SHEET_COLUMNS: list[Column] = [
    Text("Set", "set"),
    Text("Section", "section"),
    Text("Metric", "metric"),
    Number("Score", "value"),
    Number("From", "low"),
    Number("To", "high"),
    Number("Covered", "covered"),
    Number("Items", "total"),
    _CONTROL,
    _TFIDF,
    _POOLING,
]


def evaluate(
    model_name: Annotated[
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
            "usual sets; stsb and stsb-zh have pairs of sentences; scws, wic and senseval2 have words in context. "
            "[default: those that suit the model]",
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
    pooling: sentence_options.Pooling = None,
    pairs: sentence_options.Pairs = None,
    vectors: options.Vectors = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of the sets' files. [default: utf-8]")] = None,
    control: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL", help="Single vectors to score beside words in context. [default: the model's own]"
        ),
    ] = None,
    layer: options.Layer = None,
    results: ResultOptions,
) -> None:
    """Score a model on pairs of words or sentences, analogies, or words in context."""
    results.check(model_name, control, *sets or ())
    if _is_hub_name(model_name):
        # A mistyped file's name must not be sent to Hugging Face, so something else must point to a Transformer.
        if layer is None and not any(_suits_transformer(name, encoding, pairs) for name in sets or ()):
            raise MissingFileError(
                f"There is no file {model_name}. "
                "For a model on Hugging Face, name a set of words in context or of sentences, such as wic or stsb."
            )
        model = wordvane.contextual.load(model_name)
    else:
        model = open_any_model(model_name, vectors)
    with Monitor() as monitor:
        scores_by_name = wordvane.evaluate(
            _ready_to_score(model, model_name, vectors, layer),
            sets or None,
            restrict=restrict or None,
            match_case=match_case,
            unknown=unknown,
            compose=compose,
            method=method,
            pooling=pooling,
            pairs=pairs,
            encoding=encoding,
            control=None if control is None else open_vectors(control),
            progress=monitor,
        )
    scores = list(scores_by_name.values())
    _show(scores, results)
    _note_caveats(scores)


def _is_hub_name(model_name: str) -> bool:
    """Return whether the argument is no file, and looks like a model's name on Hugging Face."""
    if as_path(model_name).exists():
        return False
    from wordvane.contextual.loading import could_be_hub_name

    return could_be_hub_name(model_name)


def _suits_transformer(set_name: str, encoding: str | None, pairs: sentence_options.Pairs) -> bool:
    """Return whether a set, given by its name or its file, is of the sort that a Transformer is scored on."""
    from wordvane.evaluation.named import find_set_name, find_use_set_name, locate
    from wordvane.evaluation.sentence_sets import SentencePairs, read_any_set
    from wordvane.evaluation.use_sets import read_uses

    if find_use_set_name(set_name):
        return True
    if not find_set_name(set_name):
        if not os.path.isfile(set_name):
            return False
        if pairs is None and read_uses(set_name, encoding):
            return True
    [(name, path)] = locate(set_name).items()
    return isinstance(read_any_set(name, path, encoding, pairs), SentencePairs)


def _ready_to_score(model: Any, name: str, vectors: options.Vectors, layer: int | None) -> "Embeddings | InContext":
    """Return the model at the chosen layer. It raises if the model cannot be scored, or an option does not apply."""
    from wordvane.embeddings.in_context import InContext

    if not isinstance(model, wordvane.Embeddings | InContext):
        raise unsuitable_model(name)
    if vectors and isinstance(model, InContext):
        raise SettingsError("--vectors applies only to an ordinary model.")
    if layer is None:
        return model
    if not isinstance(model, wordvane.contextual.Contextual):
        raise SettingsError("--layer applies only to a Transformer.")
    return model.using(layer)


def _row(score: "Score") -> dict[str, Any]:
    """Return the cells for a whole set or for one of its sections, all but its name."""
    low, high = score.interval or (None, None)
    return {
        "metric": score.metric,
        "value": score.value,
        "control": score.control,
        "tfidf": score.tfidf,
        "pooling": score.pooling,
        "interval": score.interval,
        "low": low,
        "high": high,
        "covered": score.covered,
        "total": score.total,
        "covered_of_total": f"{score.covered:,} of {score.total:,}",
        "coverage": score.coverage,
    }


def _as_json(score: "Score") -> dict[str, Any]:
    sections = [_as_json(section) for section in score.sections]
    return {**asdict(score), "coverage": score.coverage, "sections": sections}


def _show(scores: "list[Score]", results: ResultOptions) -> None:
    """Show each set's score, and under it those of its sections."""
    printed_rows = []
    sheet_rows = []
    for score in scores:
        whole_set = _row(score) | {"set": score.name}
        printed_rows.append(whole_set)
        sheet_rows.append(whole_set)
        for section in score.sections:
            sheet_rows.append(_row(section) | {"set": score.name, "section": section.name})
            if len(score.sections) > 1:
                printed_rows.append(_row(section) | {"set": f"  {section.name}", "metric": ""})

    optional = {"control": _CONTROL, "tfidf": _TFIDF, "pooling": _POOLING}
    unused = [column for field, column in optional.items() if all(row[field] is None for row in sheet_rows)]
    printed_columns = [column for column in _PRINTED_COLUMNS if column not in unused]
    sheet_columns = [column for column in _SHEET_COLUMNS if column not in unused]
    results.show(
        Table(printed_columns, printed_rows),
        sheet=Table(sheet_columns, sheet_rows),
        json=[_as_json(score) for score in scores],
    )


def _note_caveats(scores: "list[Score]") -> None:
    """Say which scores rest on composed words or on few of their set's items, and how much of sentences is known."""
    composed = [f"{score.composed:,} in {score.name}" for score in scores if score.composed]
    if composed:
        print_status(f"Note: some items have an unseen word, composed from subwords: {', '.join(composed)}.")
    for score in scores:
        if score.token_coverage is not None:
            print_status(f"The model knows {score.token_coverage:.0%} of the tokens in the sentences of {score.name}.")
    poorly_covered = [score.name for score in scores if min(score.coverage, score.token_coverage or 1) < 0.5]
    if poorly_covered:
        names = ", ".join(poorly_covered)
        print_status(f"Note: the model knows under half of the items in {names}, so those scores say little.")
