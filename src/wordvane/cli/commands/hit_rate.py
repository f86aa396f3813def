"""`wordvane hit-rate`."""

from dataclasses import asdict
from typing import Annotated, Literal

import typer

import wordvane
from wordvane.cli.shared import options
from wordvane.cli.shared.output import note, print_json, print_table


def hit_rate(
    model: options.Model,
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
    vectors: options.Vectors = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Score a model of items by how often it finds a sequence's last one. Train it with --hold-out."""
    loaded = options.open_model(model, vectors, encoding)
    rate = wordvane.hit_rate(
        loaded,
        sequences,
        k=top,
        history=history,
        ranking=ranking,
        repeats=repeats,
        allow_seen=allow_seen,
        column=column,
        encoding=encoding,
    )
    if as_json:
        print_json(asdict(rate))
        return
    interval = " to ".join(f"{end:.2%}" for end in rate.interval)
    rows = [
        ("Recommended by", f"Hit rate at {rate.k}", "95% interval", "Covered"),
        (ranking, f"{rate.value:.2%}", interval, f"{rate.covered:,} of {rate.total:,}"),
        ("popularity", f"{rate.popular:.2%}", "", ""),
    ]
    print_table(rows, "<>>>")
    if 2 * rate.covered < rate.total:
        note("Note: most sequences are misses for unknown items. Was the model trained with --tokenizer items?")
