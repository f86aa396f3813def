"""`wordvane hit-rate`."""

from dataclasses import asdict
from typing import Annotated

import typer

import wordvane
from wordvane.cli.shared import options, reading, recommending
from wordvane.cli.shared.models import open_vectors
from wordvane.cli.shared.printing import print_status
from wordvane.cli.shared.results import Column, Number, ResultOptions, Row, Table, Text


def hit_rate(
    model_path: options.Model,
    sequences: Annotated[str, typer.Argument(metavar="SEQUENCES", help="Lines of item ids, oldest first.")],
    *,
    top: recommending.Top = 10,
    rule: recommending.RecommendingOptions,
    allow_seen: Annotated[
        bool, typer.Option("--allow-seen", help="Score even sequences that the model was trained on.")
    ] = False,
    column: recommending.Column = None,
    where: reading.Where = None,
    plain: reading.Plain = False,
    encoding: options.Encoding = None,
    encoding_errors: reading.EncodingErrors = "strict",
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Score a model of items by how often it recommends a sequence's last one. Train it with --hold-out."""
    model = open_vectors(model_path, rule.vectors, encoding)
    keywords = rule.keywords()
    score = wordvane.hit_rate(
        model,
        sequences,
        k=top,
        allow_seen=allow_seen,
        threads=threads,
        column=column,
        where=where,
        plain=plain,
        encoding=encoding,
        encoding_errors=encoding_errors,
        **keywords,
    )
    columns: list[Column] = [
        Text("Recommended by", "ranking"),
        Number(f"Hit rate at {score.k}", "value", "{:.2%}"),
        Number("95% interval", "interval", "{0[0]:.2%} to {0[1]:.2%}"),
        Text("Covered", "covered", align="right"),
    ]
    label = "the model" if keywords["ranking"] == "auto" else keywords["ranking"]
    covered = f"{score.covered:,} of {score.total:,}"
    rows: list[Row] = [
        {"ranking": label, "value": score.value, "interval": score.interval, "covered": covered},
        {"ranking": "co-occurrence", "value": score.cooccurring},
        {"ranking": "popularity", "value": score.popular},
    ]
    ResultOptions(as_json=as_json).show(Table(columns, rows), json=asdict(score))
    if as_json:
        return
    if 2 * score.covered < score.total:
        print_status("Note: most sequences are misses for unknown items. Was the model trained with --tokenizer items?")
    if model.training and model.training.corpus["units"] > 2 * score.total:
        print_status(
            f"Note: the baselines learn from these {score.total:,} sequences only, and the model had "
            f"{model.training.corpus['units']:,}. For a fair match, train with --hold-out and score them all."
        )
