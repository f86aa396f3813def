"""The options that choose a method and its settings."""

import re
from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from wordvane.cli.shared import options, reading
from wordvane.errors import SettingsError

if TYPE_CHECKING:
    from wordvane.training.settings import Method

_AUTO = "[default: to suit the method and the corpus]"
_PREDICTIVE = "skipgram, cbow, fasttext:"


class MethodOptions(NamedTuple):
    """Each is named as its setting is."""

    method: Annotated[
        Literal["skipgram", "cbow", "fasttext", "glove", "svd"], typer.Option(help="How vectors are learnt.")
    ] = "skipgram"
    dim: Annotated[int, typer.Option(help="Numbers in a vector.")] = 100
    window: Annotated[
        str | None, typer.Option(metavar="N|all", help=f"How far a context reaches on each side. {_AUTO}")
    ] = None
    min_count: reading.MinCount = None
    sample: Annotated[
        float | None, typer.Option(metavar="T", help=f"Subsample words more frequent than this; 0 for none. {_AUTO}")
    ] = None
    epochs: Annotated[int | None, typer.Option(help=f"Passes over the corpus; not for svd. {_AUTO}")] = None
    lr: Annotated[float | None, typer.Option(help=f"The starting rate; not for svd. {_AUTO}")] = None
    final_lr: Annotated[float | None, typer.Option(help=f"{_PREDICTIVE} the last rate. [default: 0]")] = None
    vectors: options.Vectors = None
    centre: Annotated[
        bool | None,
        typer.Option(
            "--centre/--no-centre",
            "--center/--no-center",
            help="Subtract the mean vector. [default: on, but for fasttext and svd]",
        ),
    ] = None
    loss: Annotated[
        Literal["negative", "hierarchical", "softmax"] | None,
        typer.Option(help=f"{_PREDICTIVE} the objective. [default: negative]"),
    ] = None
    negatives: Annotated[int | None, typer.Option(help=f"{_PREDICTIVE} noise words for each example. [default: 5]")] = (
        None
    )
    noise_exponent: Annotated[
        float | None, typer.Option(help=f"{_PREDICTIVE} draw noise by count to this power. [default: 0.75]")
    ] = None
    sample_rule: Annotated[
        Literal["paper", "word2vec"] | None,
        typer.Option(help=f"{_PREDICTIVE} keep with chance sqrt(t/f), or sqrt(t/f) + t/f. [default: paper]"),
    ] = None
    dynamic_window: Annotated[
        bool | None,
        typer.Option("--dynamic-window/--fixed-window", help=f"{_PREDICTIVE} let near words count more. [default: on]"),
    ] = None
    direction: Annotated[
        Literal["both", "forward", "backward"] | None,
        typer.Option(help=f"{_PREDICTIVE} forward, words predict only later ones. [default: both]"),
    ] = None
    architecture: Annotated[
        Literal["skipgram", "cbow"] | None, typer.Option(help="fasttext: what predicts what. [default: skipgram]")
    ] = None
    min_n: Annotated[int | None, typer.Option(help="fasttext: the shortest n-grams. [default: by script]")] = None
    max_n: Annotated[int | None, typer.Option(help="fasttext: the longest n-grams. [default: by script]")] = None
    buckets: Annotated[
        int | None, typer.Option(help="fasttext: hash n-grams to so many numbers. [default: 2000000]")
    ] = None
    bias_lr: Annotated[
        float | None, typer.Option(help="glove: the biases' rate. [default: 1; 0.02 on a small corpus]")
    ] = None
    x_max: Annotated[float | None, typer.Option(help="glove: the count that gets full weight. [default: 20]")] = None
    alpha: Annotated[
        float | None, typer.Option(help="glove: smaller counts weigh (x / x_max) to this power. [default: 0.75]")
    ] = None
    weights: Annotated[
        Literal["flat", "distance", "linear"] | None,
        typer.Option(
            help="glove, svd: a pair at distance d counts 1, 1/d, or less in a straight line. "
            "[default: linear for glove, distance for svd]"
        ),
    ] = None
    memory: options.Memory = None
    contexts: Annotated[
        Literal["words", "documents"] | None,
        typer.Option(help="svd: the matrix's columns. documents is LSA, with each --unit as one. [default: words]"),
    ] = None
    weighting: Annotated[
        Literal["ppmi", "log", "raw", "log-entropy"] | None,
        typer.Option(help="svd: what the cells hold. [default: ppmi; log-entropy for documents]"),
    ] = None
    smoothing: Annotated[
        float | None, typer.Option(help="svd: PPMI raises context counts to this power. [default: 0.75]")
    ] = None
    shift: Annotated[float | None, typer.Option(help="svd: PPMI subtracts the log of this. [default: 1]")] = None
    exponent: Annotated[
        float | None, typer.Option(help="svd: scale by singular values to this power. [default: 0.5; 1 for documents]")
    ] = None
    iterations: Annotated[int | None, typer.Option(help="svd: rounds of the randomized solver. [default: 5]")] = None

    def settings(self) -> "Method":
        from wordvane.training.settings import METHODS

        window = int(self.window) if self.window and re.fullmatch(r"-?[0-9]{1,18}", self.window) else self.window
        every: dict[str, Any] = self._asdict() | {"window": window}
        given = {name: value for name, value in every.items() if value is not None}
        method = given.pop("method")
        for name, value in given.items():
            takers = [other for other, kind in METHODS.items() if name in {field.name for field in fields(kind)}]
            if method not in takers:
                option = "fixed-window" if value is False else name.replace("_", "-")
                raise SettingsError(
                    f"--{option} does not apply to {method}, only to {', '.join(takers)}. "
                    "Leave it out, or change --method."
                )
        return METHODS[method](**given)
