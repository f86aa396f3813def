"""`wordvane demo`."""

from typing import Annotated

import typer

import wordvane
from wordvane.cli.shared import options
from wordvane.cli.shared.models import save_vectors
from wordvane.cli.shared.monitor import Monitor
from wordvane.cli.shared.output_files import check_output, model_files
from wordvane.cli.shared.printing import print_status
from wordvane.cli.shared.results import Column, ResultOptions, Table, Text, hits_as_json
from wordvane.cli.shared.summary import summarize_training

_WORDS = ("violin", "france", "happy", "wolf", "wine", "physics", "red")
_COLUMNS: list[Column] = [Text("Word", "word"), Text("Neighbours", "neighbours")]


def demo(
    output: Annotated[
        str | None, typer.Option("-o", "--output", metavar="FILE", help="Keep the model in this file.")
    ] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Train on WordNet's definitions, and show some neighbours."""
    from wordvane.formats.exporting import format_for

    if output:
        file_format = format_for(output, has_format_option=False)
        for file in model_files(output, file_format):
            check_output(file, [], force)
    with Monitor(epoch_lines=False) as monitor:
        model = wordvane.train(wordvane.demo_texts(), progress=monitor)
    if output:
        save_vectors(model, output, file_format)
    summarize_training(model, monitor, output)
    if not as_json:
        print_status("")

    answers = dict(zip(_WORDS, model.most_similar_each(_WORDS, k=6), strict=True))
    rows = [{"word": word, "neighbours": [neighbour for neighbour, _ in hits]} for word, hits in answers.items()]
    ResultOptions(as_json=as_json).show(
        Table(_COLUMNS, rows, print_headings=False),
        json={word: hits_as_json(hits) for word, hits in answers.items()},
    )
