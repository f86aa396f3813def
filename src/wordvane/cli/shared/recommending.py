"""The options that `recommend` and `hit-rate` share, so that one scores what the other gives."""

from typing import Annotated, Any, Literal, NamedTuple

import typer

from wordvane.cli.shared import options
from wordvane.errors import SettingsError

Top = Annotated[int, typer.Option("-k", "--top", help="How many items are recommended.")]
Column = Annotated[str | None, typer.Option(metavar="NAME", help="The sequences' column in a table.")]


class RecommendingOptions(NamedTuple):
    """How a history becomes a query, and how items are ranked for it."""

    history: Annotated[
        int | None, typer.Option(help="Only so many of the latest items make the query. [default: all]")
    ] = None
    decay: Annotated[
        float | None,
        typer.Option(help="How much an item counts beside the one after it. [default: 0.45; 1 with --history]"),
    ] = None
    ranking: Annotated[
        Literal["auto", "cosine", "prediction"],
        typer.Option(
            help="By nearness, or by what word2vec predicts. auto: whichever suits the model, with some popularity."
        ),
    ] = "auto"
    repeats: Annotated[bool, typer.Option("--repeats", help="Recommend items that the sequence has already.")] = False
    vectors: options.Vectors = None

    def keywords(self) -> dict[str, Any]:
        """Return the arguments for `recommend` and `hit_rate`. To choose --vectors is to ask for their cosines."""
        if self.vectors and self.ranking == "prediction":
            raise SettingsError("--vectors chooses the table for cosines, and prediction uses both. Leave one out.")
        ranking = "cosine" if self.vectors else self.ranking
        return {"history": self.history, "decay": self.decay, "ranking": ranking, "repeats": self.repeats}
