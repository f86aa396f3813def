"""`wordvane classify`."""

from dataclasses import asdict
from typing import Annotated

import typer

import wordvane
from wordvane._util.wording import count
from wordvane.cli.shared import options
from wordvane.cli.shared.output import note, percents, print_json, print_table


def classify(
    model: options.Model,
    train: Annotated[
        str, typer.Argument(metavar="FILE", help="CSV, TSV, JSON Lines, or lines that begin with a label.")
    ],
    test: Annotated[str | None, typer.Option(metavar="FILE", help="[default: a fifth of FILE, held out]")] = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    seed: Annotated[int, typer.Option(help="Of the folds that choose the classifier's penalty.")] = 1,
    vectors: options.Vectors = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of the labelled files. [default: utf-8]")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Score a model by a linear classifier on the pooled vectors of labelled texts."""
    score = wordvane.classify(
        options.open_model(model, vectors),
        train,
        test,
        text_column=text_column,
        label_column=label_column,
        encoding=encoding,
        seed=seed,
    )
    labels = ", ".join(score.labels[:8]) + ", …" * (len(score.labels) > 8)
    note(f"Trained on {count(score.train, 'text')} with the labels {labels}.")
    note(f"Tested on {score.test:,}, in which {score.coverage:.0%} of the words have vectors.")
    if score.overlap:
        note(f"Note: test texts that also occur in training were left out: {score.overlap:,}.")
    if score.repeats:
        note(f"Note: test texts that repeat another were left out: {score.repeats:,}.")
    if as_json:
        print_json(asdict(score))
        return
    named = {"Word vectors": score.vectors, "Bag of words": score.bag_of_words, "Majority": score.majority}
    rows = [
        (name, f"{100 * one.accuracy:.1f}", percents(one.interval), f"{100 * one.macro_f1:.1f}")
        for name, one in named.items()
    ]
    print_table([("From", "Accuracy", "95% interval", "Macro F1"), *rows], "<>>>")
