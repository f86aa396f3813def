"""`wordvane convert`."""

from pathlib import Path

import wordvane
from wordvane.cli import options
from wordvane.cli.output import count, note


def convert(
    model: options.Model,
    output: options.Output,
    file_format: options.Format = None,
    vectors: options.Vectors = None,
    encoding: options.Encoding = None,
    force: options.Force = False,
) -> None:
    """Write a model in another format."""
    from wordvane.formats.registry import format_for

    file_format = file_format or format_for(output)
    options.check_output(output, [Path(model).expanduser()], force)
    loaded = options.open_model(model, vectors, encoding)
    if loaded.training and file_format != "wordvane":
        note(f"Note: {file_format} holds words and vectors only: no tokenizer, counts, settings or second table.")
    options.note_losses(loaded, file_format)
    wordvane.export(loaded, output, file_format)
    note(f"Wrote {count(len(loaded), 'word')} × {loaded.dim} to {output} as {file_format}.")
