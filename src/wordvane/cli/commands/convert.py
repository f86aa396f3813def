"""`wordvane convert`."""

import os
from typing import Annotated, Literal

import typer

import wordvane
from wordvane._util.machine import describe_bytes
from wordvane._util.wording import count
from wordvane.cli.shared import options
from wordvane.cli.shared.output import note
from wordvane.errors import SettingsError


def convert(
    model: options.Model,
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
    for path in options.files_of(output, file_format):
        options.check_output(path, [model], force)
    loaded = options.open_model(model, vectors, encoding, limit)
    if (limit, dim, precision, ngrams) != (None, None, None, True):
        note("Note: a shrunk model only answers queries: it keeps no second table and no record of its training.")
        loaded = loaded.shrink(words=limit, dim=dim, precision=precision, ngrams=ngrams)
    options.note_losses(loaded, file_format)
    wordvane.export(loaded, output, file_format)
    size = describe_bytes(
        sum(os.path.getsize(os.path.expanduser(path)) for path in options.files_of(output, file_format))
    )
    note(f"Wrote {count(len(loaded), 'word')} × {loaded.dim} to {output} as {file_format}, {size}.")
