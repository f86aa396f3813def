"""`wordvane classify`."""

from dataclasses import asdict
from typing import Annotated

import typer

import wordvane
from wordvane._util.wording import count, percent
from wordvane.cli.shared import options
from wordvane.cli.shared.models import open_vectors
from wordvane.cli.shared.printing import print_status
from wordvane.cli.shared.results import Column, Number, ResultOptions, Table, Text, percent_range
from wordvane.cli.shared.words import join_first

_COLUMNS: list[Column] = [
    Text("From", "features"),
    Number("Accuracy", "accuracy", percent),
    Number("95% interval", "interval", percent_range),
    Number("Macro F1", "macro_f1", percent),
]


def classify(
    model_path: options.Model,
    train: Annotated[
        str, typer.Argument(metavar="FILE", help="A table of any format, or lines that begin with a label.")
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
    model = open_vectors(model_path, vectors)
    score = wordvane.classify(
        model, train, test, text_column=text_column, label_column=label_column, encoding=encoding, seed=seed
    )
    print_status(f"Trained on {count(score.train, 'text')} with the labels {join_first(score.labels, 8)}.")
    print_status(f"Tested on {score.test:,}, in which {score.coverage:.0%} of the words have vectors.")
    if score.overlap:
        print_status(f"Note: test texts that also occur in training were left out: {score.overlap:,}.")
    if score.repeats:
        print_status(f"Note: test texts that repeat another were left out: {score.repeats:,}.")

    rows = [
        {"features": "Word vectors", **asdict(score.vectors)},
        {"features": "Bag of words", **asdict(score.bag_of_words)},
        {"features": "Majority", **asdict(score.majority)},
    ]
    ResultOptions(as_json=as_json).show(Table(_COLUMNS, rows), json=asdict(score))
