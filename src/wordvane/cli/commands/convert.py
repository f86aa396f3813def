"""`wordvane convert`."""

import os
from typing import Annotated, Literal

import typer

from wordvane._util.machine import describe_bytes
from wordvane._util.wording import count
from wordvane.cli.shared import options
from wordvane.cli.shared.models import open_vectors, save_vectors
from wordvane.cli.shared.output_files import check_output, model_files
from wordvane.cli.shared.printing import print_status
from wordvane.errors import SettingsError


def convert(
    model_path: options.Model,
    output: options.Output,
    file_format: options.Format = None,
    limit: Annotated[
        int | None,
        typer.Option("--limit", "--words", metavar="N", help="Keep only the first N words, and their n-grams."),
    ] = None,
    dim: Annotated[int | None, typer.Option(help="Keep only so many of the vectors' main directions.")] = None,
    precision: Annotated[
        Literal["float32", "float16", "int8"] | None, typer.Option(help="How the native file stores a number.")
    ] = None,
    ngrams: Annotated[bool, typer.Option("--ngrams/--no-ngrams", help="Keep a subword model's n-grams.")] = True,
    vectors: options.Vectors = None,
    encoding: options.Encoding = None,
    force: options.Force = False,
) -> None:
    """Write a model in another format, or shrink it."""
    from wordvane.formats.exporting import format_for

    file_format = file_format or format_for(output)
    if precision not in (None, "float32") and file_format != "wordvane":
        raise SettingsError(f"{file_format} holds no {precision}. Leave out --precision, or write the native file.")
    for file in model_files(output, file_format):
        check_output(file, [model_path], force)

    model = open_vectors(model_path, vectors, encoding, limit)
    if limit is not None or dim is not None or precision is not None or not ngrams:
        print_status(
            "Note: a shrunk model only answers queries: it keeps no second table and no record of its training."
        )
        model = model.shrink(words=limit, dim=dim, precision=precision, ngrams=ngrams)
    save_vectors(model, output, file_format)

    size = sum(os.path.getsize(os.path.expanduser(file)) for file in model_files(output, file_format))
    shape = f"{count(len(model), 'word')} × {model.dim}"
    written = " and ".join(model_files(output, file_format)) if file_format == "npy" else output
    print_status(f"Wrote {shape} to {written} as {file_format}, {describe_bytes(size)}.")
