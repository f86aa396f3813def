"""`wordvane train`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import wordvane
from wordvane.cli import options
from wordvane.cli.info import describe
from wordvane.cli.monitor import Monitor
from wordvane.cli.output import print_json
from wordvane.machine import usable_cores

_AUTO = "[default: to suit the corpus]"


def train(
    corpus: Annotated[
        list[str],
        typer.Argument(metavar="CORPUS...", help="Text files or folders, compressed or not; - is standard input."),
    ],
    output: options.Output,
    method: Annotated[Literal["skipgram", "cbow"], typer.Option(help="What predicts what.")] = "skipgram",
    loss: Annotated[Literal["negative", "hierarchical", "softmax"], typer.Option(help="The objective.")] = "negative",
    dim: Annotated[int, typer.Option(help="Numbers in a vector.")] = 100,
    window: Annotated[int | None, typer.Option(help=f"How far a context reaches on each side. {_AUTO}")] = None,
    dynamic_window: Annotated[
        bool, typer.Option("--dynamic-window/--fixed-window", help="Let near words count more.")
    ] = True,
    epochs: Annotated[int | None, typer.Option(help=f"Passes over the corpus. {_AUTO}")] = None,
    min_count: Annotated[int | None, typer.Option(help=f"Leave out rarer words. {_AUTO}")] = None,
    lr: Annotated[float | None, typer.Option(help="The starting rate. [default: to suit the method]")] = None,
    negatives: Annotated[int | None, typer.Option(help="Noise words for each example. [default: 5]")] = None,
    noise_exponent: Annotated[
        float | None, typer.Option(help="Draw noise by count to this power. [default: 0.75]")
    ] = None,
    sample: Annotated[
        float | None, typer.Option(metavar="T", help=f"Subsample words more frequent than this; 0 for none. {_AUTO}")
    ] = None,
    sample_rule: Annotated[
        Literal["paper", "word2vec"], typer.Option(help="Keep with chance sqrt(t/f), or sqrt(t/f) + t/f.")
    ] = "paper",
    vectors: options.Vectors = None,
    centre: Annotated[
        bool, typer.Option("--centre/--no-centre", "--center/--no-center", help="Subtract the mean vector.")
    ] = True,
    tokenizer: Annotated[
        Literal["words", "whitespace"], typer.Option(help="For raw prose, or for text to be left as it is.")
    ] = "words",
    keep_case: Annotated[bool, typer.Option("--keep-case", help="Do not fold to lower case.")] = False,
    segment: Annotated[
        bool | None,
        typer.Option("--segment/--no-segment", help="Cut Chinese into words. [default: unless it is already]"),
    ] = None,
    user_dict: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Chinese words to keep whole, one a line.")
    ] = None,
    simplify: Annotated[
        bool, typer.Option("--simplify", help="Fold traditional Chinese characters to simplified.")
    ] = False,
    unit: Annotated[
        Literal["auto", "line", "paragraph", "file"],
        typer.Option(help="What windows stay inside. auto: the line, or the paragraph in hard-wrapped prose."),
    ] = "auto",
    encoding: options.Encoding = None,
    encoding_errors: Annotated[
        Literal["strict", "replace"], typer.Option(help="Stop at undecodable bytes, or read on.")
    ] = "strict",
    threads: Annotated[int | None, typer.Option(help="[default: all cores]")] = None,
    seed: Annotated[int, typer.Option(help="With one thread, a seed gives the same bytes.")] = 1,
    file_format: options.Format = None,
    force: options.Force = False,
    quiet: Annotated[bool, typer.Option("-q", "--quiet", help="No progress and no summary.")] = False,
    as_json: options.Json = False,
) -> None:
    """Train word vectors on text."""
    from wordvane.formats.registry import check_export, format_for
    from wordvane.text.files import find_files
    from wordvane.training.recipe import complete
    from wordvane.training.settings import METHODS, check_run

    settings = METHODS[method](
        dim=dim,
        window=window,
        epochs=epochs,
        min_count=min_count,
        lr=lr,
        loss=loss,
        negatives=negatives,
        noise_exponent=noise_exponent,
        sample=sample,
        sample_rule=sample_rule,
        dynamic_window=dynamic_window,
        vectors=vectors,
        centre=centre,
    )
    seed, threads = check_run(seed, usable_cores() if threads is None else threads)
    file_format = file_format or format_for(output)
    files = [file for path in corpus for file in find_files(path)]
    options.check_output(output, [*files, user_dict] if user_dict else files, force)
    user_words = wordvane.read_user_words(user_dict, encoding) if user_dict else []
    splitter = wordvane.Tokenizer(tokenizer, keep_case, segment, simplify, user_words)

    with Monitor(quiet) as monitor:
        text = wordvane.Corpus.read(
            files, tokenizer=splitter, unit=unit, encoding=encoding, encoding_errors=encoding_errors, progress=monitor
        )
        check_export(text.words[: len(complete(settings, text.counts)[1])], dim, output, file_format)
        model = wordvane.train(text, settings, seed=seed, threads=threads, progress=monitor)
    wordvane.export(model, output, file_format)
    monitor.summarize(model, output)
    if as_json:
        print_json(describe(model))
