"""`wordvane train`."""

import re
from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import wordvane
from wordvane.cli import options, reading
from wordvane.cli.info import describe
from wordvane.cli.monitor import Monitor
from wordvane.cli.output import print_json
from wordvane.cli.summary import summarize
from wordvane.errors import SettingsError, require_whole
from wordvane.machine import usable_threads

if TYPE_CHECKING:
    from wordvane.training.settings import Method

_AUTO = "[default: to suit the method and the corpus]"
_PREDICTIVE = "skipgram, cbow, fasttext:"


def train(
    context: typer.Context,
    corpus: reading.Sources,
    output: options.Output,
    *,
    method: Annotated[
        Literal["skipgram", "cbow", "fasttext", "glove", "svd"], typer.Option(help="How vectors are learnt.")
    ] = "skipgram",
    dim: Annotated[int, typer.Option(help="Numbers in a vector.")] = 100,
    window: Annotated[
        str | None, typer.Option(metavar="N|all", help=f"How far a context reaches on each side. {_AUTO}")
    ] = None,
    min_count: reading.MinCount = None,
    sample: Annotated[
        float | None, typer.Option(metavar="T", help=f"Subsample words more frequent than this; 0 for none. {_AUTO}")
    ] = None,
    epochs: Annotated[int | None, typer.Option(help=f"Passes over the corpus; not for svd. {_AUTO}")] = None,
    lr: Annotated[float | None, typer.Option(help=f"The starting rate; not for svd. {_AUTO}")] = None,
    final_lr: Annotated[float | None, typer.Option(help=f"{_PREDICTIVE} the last rate. [default: 0]")] = None,
    vectors: options.Vectors = None,
    centre: Annotated[
        bool | None,
        typer.Option(
            "--centre/--no-centre",
            "--center/--no-center",
            help="Subtract the mean vector. [default: on, but for fasttext and svd]",
        ),
    ] = None,
    loss: Annotated[
        Literal["negative", "hierarchical", "softmax"] | None,
        typer.Option(help=f"{_PREDICTIVE} the objective. [default: negative]"),
    ] = None,
    negatives: Annotated[
        int | None, typer.Option(help=f"{_PREDICTIVE} noise words for each example. [default: 5]")
    ] = None,
    noise_exponent: Annotated[
        float | None, typer.Option(help=f"{_PREDICTIVE} draw noise by count to this power. [default: 0.75]")
    ] = None,
    sample_rule: Annotated[
        Literal["paper", "word2vec"] | None,
        typer.Option(help=f"{_PREDICTIVE} keep with chance sqrt(t/f), or sqrt(t/f) + t/f. [default: paper]"),
    ] = None,
    dynamic_window: Annotated[
        bool | None,
        typer.Option("--dynamic-window/--fixed-window", help=f"{_PREDICTIVE} let near words count more. [default: on]"),
    ] = None,
    direction: Annotated[
        Literal["both", "forward", "backward"] | None,
        typer.Option(help=f"{_PREDICTIVE} forward, words predict only later ones. [default: both]"),
    ] = None,
    architecture: Annotated[
        Literal["skipgram", "cbow"] | None, typer.Option(help="fasttext: what predicts what. [default: skipgram]")
    ] = None,
    min_n: Annotated[int | None, typer.Option(help="fasttext: the shortest n-grams. [default: by script]")] = None,
    max_n: Annotated[int | None, typer.Option(help="fasttext: the longest n-grams. [default: by script]")] = None,
    buckets: Annotated[
        int | None, typer.Option(help="fasttext: hash n-grams to so many numbers. [default: 2000000]")
    ] = None,
    bias_lr: Annotated[
        float | None, typer.Option(help="glove: the biases' rate. [default: 1; 0.02 on a small corpus]")
    ] = None,
    x_max: Annotated[float | None, typer.Option(help="glove: the count that gets full weight. [default: 20]")] = None,
    alpha: Annotated[
        float | None, typer.Option(help="glove: smaller counts weigh (x / x_max) to this power. [default: 0.75]")
    ] = None,
    weights: Annotated[
        Literal["flat", "distance", "linear"] | None,
        typer.Option(
            help="glove, svd: a pair at distance d counts 1, 1/d, or less in a straight line. "
            "[default: linear for glove, distance for svd]"
        ),
    ] = None,
    memory: options.Memory = None,
    contexts: Annotated[
        Literal["words", "documents"] | None,
        typer.Option(help="svd: the matrix's columns. documents is LSA, with each --unit as one. [default: words]"),
    ] = None,
    weighting: Annotated[
        Literal["ppmi", "log", "raw", "log-entropy"] | None,
        typer.Option(help="svd: what the cells hold. [default: ppmi; log-entropy for documents]"),
    ] = None,
    smoothing: Annotated[
        float | None, typer.Option(help="svd: PPMI raises context counts to this power. [default: 0.75]")
    ] = None,
    shift: Annotated[float | None, typer.Option(help="svd: PPMI subtracts the log of this. [default: 1]")] = None,
    exponent: Annotated[
        float | None, typer.Option(help="svd: scale by singular values to this power. [default: 0.5; 1 for documents]")
    ] = None,
    iterations: Annotated[int | None, typer.Option(help="svd: rounds of the randomized solver. [default: 5]")] = None,
    how: reading.Reading,
    hold_out: Annotated[
        bool, typer.Option("--hold-out", help="Leave out each sequence's last item, for wordvane hit-rate.")
    ] = False,
    threads: options.Threads = None,
    seed: Annotated[int, typer.Option(help="With one thread, a seed gives the same bytes.")] = 1,
    file_format: options.Format = None,
    force: options.Force = False,
    quiet: options.Quiet = False,
    as_json: options.Json = False,
) -> None:
    """Train word vectors on text."""
    from wordvane.formats.exporting import check_export, format_for
    from wordvane.training.train import forecast

    settings = _settings(method, context.params | {"window": _window(window)})
    seed, threads = require_whole("seed", seed, 0), usable_threads(threads)
    file_format = file_format or format_for(output)
    with Monitor(quiet) as monitor:
        text = how.read(corpus, options.files_of(output, file_format), force, monitor)
        text = text.without_last() if hold_out else text
        words, rows = forecast(text, settings)
        check_export(text.words[:words], dim, output, file_format, rows, getattr(settings, "buckets", 0))
        model = wordvane.train(text, settings, seed=seed, threads=threads, progress=monitor)
    if not quiet:
        options.note_losses(model, file_format)
    wordvane.export(model, output, file_format)
    if not quiet:
        summarize(model, monitor, output)
    if as_json:
        print_json(describe(model))


def _window(given: str | None) -> int | str | None:
    return int(given) if given and re.fullmatch(r"-?[0-9]{1,18}", given) else given


def _settings(method: str, parameters: dict[str, Any]) -> "Method":
    """From the options that were given. Each is named as its setting is."""
    from wordvane.training.settings import METHODS

    given = {}
    for name, value in parameters.items():
        takers = [other for other, kind in METHODS.items() if name in {field.name for field in fields(kind)}]
        if takers and value is not None:
            if method not in takers:
                option = "fixed-window" if value is False else name.replace("_", "-")
                raise SettingsError(
                    f"--{option} does not apply to {method}, only to {', '.join(takers)}. "
                    "Leave it out, or change --method."
                )
            given[name] = value
    return METHODS[method](**given)
