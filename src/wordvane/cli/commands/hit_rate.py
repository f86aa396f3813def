"""`wordvane hit-rate`."""

from dataclasses import asdict
from typing import Annotated, Literal

import typer

import wordvane
from wordvane.cli.shared import options, reading
from wordvane.cli.shared.models import open_vectors
from wordvane.cli.shared.printing import print_status
from wordvane.cli.shared.results import Column, Number, ResultOptions, Row, Table, Text


def hit_rate(
    model_path: options.Model,
    sequences: Annotated[str, typer.Argument(metavar="SEQUENCES", help="Lines of item ids, oldest first.")],
    top: Annotated[int, typer.Option("-k", "--top", help="How many items are recommended.")] = 10,
    history: Annotated[int, typer.Option(help="How many of the latest items make the query.")] = 1,
    ranking: Annotated[
        Literal["cosine", "prediction"], typer.Option(help="By nearness, or by what word2vec predicts.")
    ] = "cosine",
    repeats: Annotated[bool, typer.Option("--repeats", help="Recommend items that the sequence has already.")] = False,
    allow_seen: Annotated[
        bool, typer.Option("--allow-seen", help="Score even sequences that the model was trained on.")
    ] = False,
    column: Annotated[str | None, typer.Option(metavar="NAME", help="The sequences' column in a table.")] = None,
    where: reading.Where = None,
    plain: reading.Plain = False,
    vectors: options.Vectors = None,
    encoding: options.Encoding = None,
    encoding_errors: reading.EncodingErrors = "strict",
    as_json: options.Json = False,
) -> None:
    """Score a model of items by how often it finds a sequence's last one. Train it with --hold-out."""
    model = open_vectors(model_path, vectors, encoding)
    score = wordvane.hit_rate(
        model,
        sequences,
        k=top,
        history=history,
        ranking=ranking,
        repeats=repeats,
        allow_seen=allow_seen,
        column=column,
        where=where,
        plain=plain,
        encoding=encoding,
        encoding_errors=encoding_errors,
    )
    columns: list[Column] = [
        Text("Recommended by", "ranking"),
        Number(f"Hit rate at {score.k}", "value", "{:.2%}"),
        Number("95% interval", "interval", "{0[0]:.2%} to {0[1]:.2%}"),
        Text("Covered", "covered", align="right"),
    ]
    covered = f"{score.covered:,} of {score.total:,}"
    rows: list[Row] = [
        {"ranking": ranking, "value": score.value, "interval": score.interval, "covered": covered},
        {"ranking": "popularity", "value": score.popular},
    ]
    ResultOptions(as_json=as_json).show(Table(columns, rows), json=asdict(score))
    if not as_json and 2 * score.covered < score.total:
        print_status("Note: most sequences are misses for unknown items. Was the model trained with --tokenizer items?")
