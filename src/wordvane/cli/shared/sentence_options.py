"""The options for pairs of sentences, which `evaluate` and `compare` share."""

from typing import Annotated, Literal

import typer

Pooling = Annotated[
    Literal["frequency", "mean", "own"] | None,
    typer.Option(
        help="How sentences get their vectors. [default: frequency, or the own rule of a model made for sentences]"
    ),
]
Pairs = Annotated[
    Literal["words", "sentences"] | None,
    typer.Option(help="What your files pair. [default: as each file's headings or texts show]"),
]
